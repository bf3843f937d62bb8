"""Definitions, workloads and solutions in the form of SOL-ExecBench and FlashInfer-Bench."""

import copy
import json

import pytest
import torch
from assay.errors import Unsupported, UsageError
from assay.formats.draws import meaning_of, random_tensor
from assay.formats.suites import Suites
from safetensors.torch import save_file

REFERENCE = """
import torch

def run(x, picks, scale):
    rows = torch.stack([x[int(pick)] for pick in picks]) * scale
    return torch.cat([rows, -rows], -1), rows.sum(-1)

def make(sizes, device):
    torch.manual_seed(0)
    x = torch.rand(sizes["rows"], sizes["both"] // 2, device=device)
    return {"x": x, "picks": torch.arange(sizes["count"], device=device), "scale": 3.0}
"""

DEFINITION = {
    "name": "pick-1.0",
    "axes": {
        "rows": {"type": "var"},
        "count": {"type": "var"},
        "width": {"type": "const", "value": 24},
        "both": {"type": "expr", "expression": "2 * width"},
    },
    "inputs": {
        "x": {"shape": ["rows", "width"], "dtype": "float32"},
        "picks": {"shape": ["count"], "dtype": "int64"},
        "scale": {"shape": None, "dtype": "float32"},
    },
    "outputs": {
        "signed": {"shape": ["count", "both"], "dtype": "float32"},
        "sums": {"shape": ["count"], "dtype": "float32"},
    },
    "custom_inputs_entrypoint": "make",
    "reference": REFERENCE,
}

RETURNS = """
import torch
def run(x, picks, scale):
    rows = x[picks] * scale
    return torch.cat([rows, -rows], -1), rows.sum(-1)
"""

ADDS = """
import torch
from helper import picked
from .helper import picked as same
def run(x, picks, scale, signed, sums):
    signed.copy_(torch.cat([picked(x, picks, scale), -same(x, picks, scale)], -1))
    sums += picked(x, picks, scale).sum(-1)
"""
HELPER = "def picked(x, picks, scale):\n    return x[picks] * scale"


def workload(uuid, scale, key="first"):
    stored = {"type": "safetensors", "path": "./blob/picks.safetensors", "tensor_key": key}
    inputs = {"x": {"type": "random"}, "picks": stored, "scale": {"type": "scalar", "value": scale}}
    return {"uuid": uuid, "axes": {"rows": 9, "count": 3}, "inputs": inputs}


def solution(name, sources, **spec):
    spec = {"entry_point": f"{next(iter(sources))}::run", **spec}
    listed = [{"path": path, "content": content} for path, content in sources.items()]
    return {"name": name, "definition": DEFINITION["name"], "spec": spec, "sources": listed}


def returning(name, text):
    return solution(name, {"main.py": text}, languages=["pytorch"], destination_passing_style=False)


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def given(folder, *solutions):
    for number, one in enumerate(solutions):
        write(folder / f"s{number}.json", one)
    return " ".join(f"--with s{number}.json" for number in range(len(solutions)))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "blob").mkdir()
    picks = {"first": torch.tensor([8, 0, 5]), "second": torch.tensor([1, 2, 1])}
    save_file(picks, tmp_path / "blob/picks.safetensors")
    write(tmp_path / "pick/definition.json", DEFINITION)
    write(tmp_path / "pick/workload.jsonl", workload("a", 0.5))
    return tmp_path


def read(path):
    return Suites([str(path)]).read(path)


def test_each_solution_gets_its_verdict_and_its_trace_record(assay_program, folder):
    files = given(
        folder,
        returning("returns v1.0", RETURNS),
        solution("gets_zeros", {"main.py": ADDS, "helper.py": HELPER}, languages=["pytorch"]),
        solution("gets_none", {"main.py": ADDS, "helper.py": HELPER}, language="python"),
        returning("one_short", RETURNS.replace("rows.sum(-1)", "rows.sum(-1)[1:]")),
        returning("in_double", RETURNS.replace("rows.sum(-1)", "rows.sum(-1).double()")),
        returning("raises", RETURNS.replace("* scale", "* scale[0]")),
        returning("broken", "def run(:"),
        solution("in_fortran", {"main.f": "END"}, language="fortran"),
    )
    found = assay_program.expect(
        f"run {files} --with pick/definition.json --samples 2 --no-probes",
        {
            "pick_1_0/eager": ("pass", ""),
            "returns_v1_0": ("pass", ""),
            "gets_zeros": ("pass", ""),
            "gets_none": ("wrong", "sums"),
            "in_fortran": ("skipped", 'the language "fortran" is not supported'),
        },
    )
    for _ in range(2):  # it replaces its own file
        ran = assay_program("report o --out traces.jsonl")
        assert (ran.returncode, "no record for 1 case" in ran.stderr) == (0, True)
    records = list(map(json.loads, (folder / "traces.jsonl").read_text().splitlines()))
    assert all(one["definition"] == "pick-1.0" for one in records)
    assert all(one["workload"] == workload("a", 0.5) for one in records)
    evaluations = {one["solution"]: one["evaluation"] for one in records}
    assert {
        name: (one["status"], one["correctness"] is not None, one["performance"] is not None)
        for name, one in evaluations.items()
    } == {
        "returns v1.0": ("PASSED", True, True),
        "gets_zeros": ("PASSED", True, True),
        "gets_none": ("INCORRECT_NUMERICAL", True, False),
        "one_short": ("INCORRECT_SHAPE", False, False),
        "in_double": ("INCORRECT_DTYPE", False, False),
        "raises": ("RUNTIME_ERROR", False, False),
        "broken": ("COMPILE_ERROR", False, False),
    }
    own_s, eager_s = found["gets_zeros"]["time_s"], found["eager"]["time_s"]
    assert evaluations["gets_zeros"]["performance"] == pytest.approx(
        {
            "latency_ms": own_s * 1e3,
            "reference_latency_ms": eager_s * 1e3,
            "speedup_factor": eager_s / own_s,
        }
    )


def test_workloads_of_the_same_axes_keep_their_own_inputs(assay_program, folder):
    custom = {name: {"type": "custom"} for name in DEFINITION["inputs"]}
    rows = workload("a", 2), workload("b", 2, "second"), {**workload("c", 0), "inputs": custom}
    write(folder / "mine.jsonl", *rows)
    files = given(
        folder, returning("fixed", RETURNS.replace("x[picks] * scale", "x[[1, 2, 1]] * 2"))
    )
    cases = assay_program.cases(
        f"run {files} --with pick/definition.json --with mine.jsonl --samples 2"
    )
    assert {
        json.loads(case["origin"]["workload"])["uuid"]: case["status"]
        for case in cases
        if case["variant"] == "fixed"
    } == {"a": "wrong", "b": "pass", "c": "wrong"}
    assert [case["status"] for case in cases if case["variant"] == "eager"] == ["pass"] * 3


def test_results_without_a_solution_have_no_traces(assay_program):
    ran = assay_program(f"report {assay_program.root}/docs/h100-results.json --format trace")
    assert (ran.returncode, "no case has a trace record" in ran.stderr) == (2, True)


def test_workloads_are_found_in_a_data_sets_tree_and_as_windows_saves_them(folder):
    definition = write(folder / "definitions/op/pick.json", DEFINITION)
    lines = [
        json.dumps({"definition": name, "solution": None, "workload": workload(name, scale)})
        for name, scale in (("another", 1), ("pick-1.0", 4))
    ]
    text = "\r\n\r\n".join(lines) + "\r\n"
    write(folder / "workloads/op/pick.jsonl").write_bytes(text.encode("utf-8-sig"))
    made = read(definition).inputs(rows=9, count=3)
    assert (made["x"].shape, made["picks"].tolist(), made["scale"]) == ((9, 24), [8, 0, 5], 4)


def test_custom_inputs_follow_the_seed_though_they_set_their_own(folder):
    custom = {name: {"type": "custom"} for name in DEFINITION["inputs"]}
    write(folder / "pick/workload.jsonl", {**workload("a", 0), "inputs": custom})
    problem = read(folder / "pick/definition.json")

    def drawn(seed):
        with problem.seeding(seed):
            return problem.inputs(rows=9, count=3)["x"]

    assert drawn(1).equal(drawn(1))
    assert not drawn(1).equal(drawn(2))


def changed(record, path, value):
    record = inner = copy.deepcopy(record)
    *keys, last = path.split("/")
    for key in keys:
        inner = inner[int(key) if key.isdigit() else key]
    inner[last] = value
    return record


@pytest.mark.parametrize(
    ("file", "path", "value", "cause"),
    [
        ("definition.json", "inputs/x/dtype", "int16", "the dtype int16 is not supported"),
        ("definition.json", "inputs/x/shape", ["depth"], "axis depth, which is not defined"),
        ("definition.json", "axes/rows/type", "ragged", 'type "ragged" are not supported'),
        ("definition.json", "axes/both/expression", "width / 5", "4.8 is no size"),
        ("definition.json", "axes/both/expression", "depth", "the axis both is depth"),
        ("definition.json", "reference", "pass", "defines no function run"),
        ("definition.json", "inputs", dict(sorted(DEFINITION["inputs"].items())), "in the order"),
        ("definition.json", "name", "dsa_topk_indexer_h64", "a top-k indexer needs the inputs"),
        ("definition.json", "name", 3, '"name" of definition.json must be a string'),
        ("workload.jsonl", "axes", {"rows": 9}, "line 1 of workload.jsonl gives no size for"),
        ("workload.jsonl", "axes/count", 4, r"shape \(3,\), and the definition needs .*\(4,\)"),
        ("workload.jsonl", "inputs/x/type", "pickle", 'type "pickle" are not supported'),
        ("workload.jsonl", "inputs/y", {"type": "random"}, "the input y, which pick-1.0 lacks"),
        ("workload.jsonl", "inputs/picks/path", "absent.safetensors", "absent.safetensors is not"),
        ("workload.jsonl", "inputs/picks/tensor_key", "third", "cannot read third from"),
    ],
)
def test_a_mistake_in_a_definition_or_a_workload_is_named(folder, file, path, value, cause):
    target = folder / "pick" / file
    write(target, changed(json.loads(target.read_text()), path, value))

    def first_input():
        problem = read(folder / "pick/definition.json")
        return problem.inputs(**{one.name: one.default for one in problem.parameters})

    with pytest.raises(UsageError, match=cause):
        first_input()


@pytest.mark.parametrize("path", ["../main.py", "a/../../main.py", "/main.py", "link.py"])
def test_a_source_that_leaves_its_folder_is_refused(folder, path):
    (folder / "main.py").write_text(RETURNS)
    (folder / "pick/link.py").symlink_to(folder / "main.py")
    record = solution("escapes", {path: "" if path == "link.py" else RETURNS}, language="python")
    with pytest.raises(UsageError, match="leaves its folder"):
        read(write(folder / "pick/solution.json", record))


def variant_in(folder, record):
    paths = [folder / "pick/definition.json", write(folder / "pick/solution.json", record)]
    suites = Suites(list(map(str, paths)))
    problem, _ = map(suites.read, paths)
    problem = suites.problem_for(paths[1], [problem])
    return suites.variants_in(paths[1], problem, has_gpu=False, is_versioned=False)[0]


def test_a_solution_is_of_its_definition_and_runs_only_when_it_is_loaded(folder, monkeypatch):
    monkeypatch.setenv("TORCH_EXTENSIONS_DIR", str(folder / "built"))
    monkeypatch.syspath_prepend(folder)  # which puts the path back afterwards
    (folder / "pick/main.py").write_text("raise KeyError('beside')")
    variant = variant_in(folder, returning("without_content", ""))
    with pytest.raises(KeyError, match="beside"):
        variant.function()
    with pytest.raises(UsageError, match="for the definition another"):
        variant_in(folder, returning("mine", RETURNS) | {"definition": "another"})
    with pytest.raises(Unsupported, match='the binding "swig" is not supported'):
        variant_in(
            folder, solution("mine", {"a.cpp": "1"}, language="cpp", binding="swig")
        ).function()


def test_inputs_are_drawn_as_their_names_and_types_say():
    x = torch.randn(16, 16)
    assert meaning_of("rstd", x.shape, "")(x).min() > 0
    assert meaning_of("q_proj_weight", x.shape, "")(x).equal(x / 4)
    assert meaning_of("p", x.shape, "the softmax's output")(x).sum(-1).allclose(torch.ones(16))
    assert (meaning_of("causal_mask", x.shape, "")(x) == 0).equal(torch.ones(16, 16).tril() > 0)
    assert meaning_of("hidden_states", x.shape, "") is None
    assert random_tensor([3, 32], torch.float4_e2m1fn_x2).shape == (3, 16)
    assert random_tensor([99], torch.float8_e8m0fnu).float().max() <= 4


TRITON = """
import triton
import triton.language as tl

@triton.jit
def pick(x, picks, scale, signed, sums):
    i, at = tl.program_id(0), tl.arange(0, 32)
    row = tl.load(x + tl.load(picks + i) * 24 + at, at < 24, 0.0) * scale
    tl.store(signed + i * 48 + at, row, at < 24)
    tl.store(signed + i * 48 + 24 + at, -row, at < 24)
    tl.store(sums + i, tl.sum(row, 0))

def run(x, picks, scale, signed, sums):
    pick[(len(picks),)](x, picks, scale, signed, sums)
"""

KERNEL = """
#include <cstdint>
__global__ void pick(const float* x, const int64_t* picks, float scale, float* both, float* sums) {
  const float value = x[picks[blockIdx.x] * WIDTH + threadIdx.x] * scale;
  both[blockIdx.x * 2 * WIDTH + threadIdx.x] = value;
  both[blockIdx.x * 2 * WIDTH + WIDTH + threadIdx.x] = -value;
  atomicAdd(sums + blockIdx.x, value);
}
void launch(int n, const float* x, const int64_t* picks, float scale, float* both, float* sums) {
  pick<<<n, WIDTH>>>(x, picks, scale, both, sums);
}
"""

BINDING = """
#include <torch/extension.h>
void launch(int, const float*, const int64_t*, float, float*, float*);
void run(at::Tensor x, at::Tensor picks, double scale, at::Tensor both, at::Tensor sums) {
  launch(picks.numel(), x.data_ptr<float>(), picks.data_ptr<int64_t>(), scale,
         both.data_ptr<float>(), sums.data_ptr<float>());
}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("run", &run); }
"""


@pytest.mark.gpu
def test_solutions_in_triton_and_cuda(assay_program, folder):
    options = {"languages": ["cuda_cpp"], "compile_options": {"cuda_cflags": ["-DWIDTH=24"]}}
    files = given(
        folder,
        solution("in_triton", {"main.py": TRITON}, language="triton"),
        solution("unscaled", {"main.py": TRITON.replace(" * scale", "")}, language="triton"),
        solution("in_cuda", {"main.cpp": BINDING, "src/kernel.cu": KERNEL}, **options),
        solution("no_width", {"kernel.cu": KERNEL}, languages=["cuda_cpp"]),
    )
    assay_program.expect(
        f"run --with pick/definition.json {files} --samples 2",
        {
            "in_triton": ("pass", ""),
            "unscaled": ("wrong", "outside the bound"),
            "in_cuda": ("pass", ""),
            "no_width": ("crashed", "WIDTH"),
        },
    )


def test_a_function_that_names_the_inputs_in_another_order_gets_each_by_its_name(folder):
    listed = {name: DEFINITION["inputs"][name] for name in ("scale", "x", "picks")}
    problem = read(write(folder / "pick/definition.json", {**DEFINITION, "inputs": listed}))
    x, picks = torch.randn(9, 24), torch.tensor([4])
    assert torch.equal(problem.reference(2.0, x, picks)["sums"], 2 * x[picks].sum(-1))
    by_places = problem.returning(lambda a, b, c: (a * b, c))
    assert torch.equal(by_places(2.0, x, picks)["signed"], 2 * x)
