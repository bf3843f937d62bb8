"""The C++ fragments and tables, against the public headers. test_commands.py builds whole files."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from .manual import ROOT, blocks, file_name, prose, rows, section, spans

HEADERS = ROOT / "include"

# What a fragment takes for granted, with @ in its place. Any other stands at file scope.
IN_PROBLEM = 'const Problem problem{.name = "mine",\n@};'
IN_SOLVE = """void solve(const Workload& workload, Expected& expected, const TrackedOutput& y,
  std::span<const float> x, std::span<const float> row,
  int columns, int count, float scale, int i) {
@}"""
CONTEXTS = {
    ("own-kernel.md", "Code that you have already"): (
        "void launch(const float* x, float* y, int count, Stream stream);\n@"
    ),
    ("reference.md", "Register"): "Launch prepare(Bind&);\n@",
    ("reference.md", "Variant"): """__global__ void build(float*) {}
        __global__ void query(float*) {}
        Launch prepare(unsigned blocks, float* p) {\n@}""",
    ("reference.md", "Bind"): "void prepare(Bind& bind, std::int64_t count) {\n@}",
    ("reference.md", "Parameters"): IN_PROBLEM,
    ("reference.md", "Suites"): IN_PROBLEM,
    ("bounds.md", "Short sums"): IN_SOLVE,
    ("bounds.md", "Long sums"): IN_SOLVE,
    ("bounds.md", "Accuracy classes"): IN_PROBLEM,
    ("bounds.md", "Integer outputs"): IN_SOLVE,
}


def fragments(cuda):
    for block in blocks("cpp"):
        is_cuda = "<<<" in block.text or "__global__" in block.text
        if is_cuda == cuda and block.page != "bring-cpp.md" and not file_name(block):
            context = CONTEXTS.get((block.page, block.heading), "@")
            yield context.replace("@", f'#line {block.line} "{block.page}"\n{block.text}')


def tables():
    """Each struct filled in the order of its table, with functions of the signatures shown."""
    for heading in ("Variant", "Problem", "Work", "Tables and simulations"):
        struct = heading if " " not in heading else None
        fields = []
        for names, meaning in rows(section("reference.md", heading)):
            fields += spans(names)
            if signature := re.match(r"`([\w:]+\(.*?\))`:", meaning):
                member = f"{struct or 'Problem'}{{}}.{spans(names)[0]}"
                shown = f"std::function<{signature[1]}>"
                yield f"static_assert(std::is_same_v<decltype({member}), {shown}>);"
        if struct:
            yield f"const {struct} filled{{{', '.join(f'.{name} = {{}}' for name in fields)}}};"
    for example, _ in rows(section("reference.md", "Arrays")):
        yield f"const ArraySpec array{spans(example)[0]};"
    for layout, _ in rows(section("reference.md", "Layouts")):
        yield f"static_assert(std::is_constructible_v<{spans(layout)[0]}, Bind&>);"


def compile_together(command, header, pieces, file):
    scopes = [f"namespace piece{i} {{\n{piece}\n}}\n" for i, piece in enumerate(pieces)]
    assert scopes
    file.write_text(f"#include <assay/{header}>\nusing namespace assay;\n{''.join(scopes)}")
    ran = subprocess.run(
        [*command, "-std=c++20", f"-I{HEADERS}", file],
        cwd=file.parent,
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stderr


def test_the_fragments_and_tables_compile(tmp_path):
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    command = [*compiler, "-fsyntax-only", "-fopenmp", "-pedantic-errors"]
    compile_together(command, "assay.hpp", [*tables(), *fragments(cuda=False)], tmp_path / "a.cpp")


def test_the_cuda_fragments_compile(tmp_path):
    places = [os.environ["PATH"], f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin"]
    nvcc = shutil.which("nvcc", path=os.pathsep.join(places))
    if not nvcc:
        pytest.skip("there is no nvcc")
    compile_together([nvcc, "-ptx"], "assay.cuh", fragments(cuda=True), tmp_path / "a.cu")


def names_in(*headers):
    """In their code, and in that of the public headers which they include."""
    names, waiting, seen = set(), list(headers), set()
    while waiting:
        if (header := waiting.pop()) not in seen:
            seen.add(header)
            text = (HEADERS / header).read_text()
            waiting += re.findall(r'#include "(.*)"', text)
            names.update(re.findall(r"\w+", re.sub(r"//.*", "", text)))
    return names


def names_shown(text):
    """Less strings, commands, CUDA's own names, and the arguments of calls."""
    for span in spans(text):
        if not span.startswith(("assay ", "--", "<assay/", ".c")):
            code = re.sub(r'"[^"]*"|(?<=\w)\([\w, ]*\)|\b__\w+', "", span)
            yield from re.findall(r"\b[A-Za-z]\w*", code)


NOT_OF_THE_INTERFACE = {
    "CUDA's": "cudaStream_t float4",
    "choices": "bfloat16 float16 float64 float8_e4m3fn float8_e5m2 int8 int32 int64 uint8",
    "block-scaled choices": "float4_e2m1fn_x2 float8_e8m0fnu",
    "printed": "bound_kind calibrated case copy crashed GB inf plain rate stated worst wrong",
    "of examples": "f found K L out q rows",
}


def test_every_name_that_is_shown_is_in_the_header_that_is_said_to_have_it():
    usual, further = prose("reference.md").split("\n## Further headers\n")
    missing = set(names_shown(usual + prose("bounds.md"))) - names_in("assay/assay.cuh")
    tables = re.findall(r"^\| in `<(.*?)>`(.*?)(?:\n\n|\Z)", further, re.MULTILINE | re.DOTALL)
    assert tables
    for header, table in tables:
        missing |= set(names_shown(table)) - names_in(header)
    assert not missing - set(" ".join(NOT_OF_THE_INTERFACE.values()).split())
