"""Files in GPU MODE's form."""

import dataclasses
import sys
import textwrap

import pytest
import torch
from assay.errors import Unsupported, UsageError
from assay.formats.gpu_mode import Task
from assay.formats.structures import taken_apart

TASK = """
    files:
      - {name: submission.py, source: "@SUBMISSION@"}
      - {name: task.py, source: task.py}
      - {name: utils.py, source: ../common.py}
      - {name: reference.py, source: reference.py}
    lang: py
    tests:
      - {size: 33, seed: 1}
      - {size: 33, seed: 2}
      - {size: 50, seed: 3, terms: 3}
    benchmarks:
      - {size: 2000, seed: 4}
"""

REFERENCE = """
    import torch
    from utils import DEVICE

    def generate_input(size, seed, terms=1):
        dice = torch.Generator(DEVICE).manual_seed(seed)
        x, *parts = (torch.randn(size, generator=dice, device=DEVICE) for _ in range(terms + 1))
        return x, {f"part.{i}": y for i, y in enumerate(parts)}, {"scale": 2}, torch.empty_like(x)

    def ref_kernel(data):
        x, parts, config, output = data
        return (x * config["scale"] + sum(parts.values())).double().cumsum(0)
"""

SUBMISSION = """
    import torch
    from task import input_t

    def custom_kernel(data: input_t):
        x, parts, config, output = data
        terms = x * config["scale"] + sum(parts.values())
        for shift in (2**i for i in range(len(x).bit_length())):  # a scan in float32
            terms[shift:] += terms[:-shift].clone()
        return output.copy_(terms)
"""

EIGENVECTORS = """
    import torch
    from utils import DEVICE

    def generate_input(size, seed, terms=1):
        x = torch.randn(size, size, device=DEVICE)
        return x + x.T

    def ref_kernel(data):
        return tuple(torch.linalg.eigh(data))

    def check_implementation(data, output):
        values, vectors = output
        miss = (vectors * values @ vectors.T - data).abs().max()
        return bool(miss <= 1e-3 * data.abs().max()), "it is another matrix"
"""


@pytest.fixture
def task(assay_program):
    (assay_program.folder / "scan").mkdir()
    assay_program.write("common.py", f"DEVICE = '{'cuda' if torch.cuda.is_available() else 'cpu'}'")
    assay_program.write("scan/task.py", "input_t = tuple")
    assay_program.write("scan/task.yml", TASK)
    assay_program.write("scan/reference.py", REFERENCE)
    return assay_program.folder / "scan/task.yml"


@pytest.fixture
def own_imports(monkeypatch):
    """A task that is read in this process leaves none of its modules behind."""
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    yield
    for name in ("task", "utils", "reference"):
        sys.modules.pop(name, None)


def test_benchmarks_are_timed_and_a_submission_answers_only_for_itself(assay_program, task):
    submissions = {
        "right": SUBMISSION,
        "returns": SUBMISSION.replace("output.copy_(terms)", "terms"),
        "adds_to_output": SUBMISSION.replace("output.copy_", "output.add_"),
        "in_half": SUBMISSION.replace("(terms)", "(terms.half())"),
        "says_half": SUBMISSION.replace("(terms)", "(terms.half())")
        + "    custom_kernel.accuracy = 'f16'",
        "broken": "def custom_kernel(:",
    }
    for name, text in submissions.items():
        (task.parent / name).mkdir()
        assay_program.write(f"scan/{name}/submission.py", text)
    files = " ".join(f"--with scan/{name}/submission.py" for name in submissions)
    found = assay_program.expect(
        f"run {files} --with scan/task.yml --samples 2 --no-probes",
        {
            "scan/eager": ("pass", ""),
            "right_submission": ("pass", ""),
            "returns_submission": ("pass", ""),
            "adds_to_output_submission": ("wrong", "outside the bound"),
            "in_half_submission": ("wrong", 'would pass with accuracy="f16"'),
            "says_half_submission": ("pass", ""),
            "broken_submission": ("crashed", "SyntaxError"),
        },
    )
    assert found["right_submission"]["params"] == {"size": 2000, "terms": 1}
    assert found["right_submission"]["baseline"] == "eager"


def test_tests_are_validated_also_where_one_has_more_tensors(assay_program, task):
    assay_program.write(
        "two_terms.py", SUBMISSION.replace("parts.values()", "[*parts.values()][:2]")
    )
    ran = assay_program("validate --with scan/task.yml --with two_terms.py")
    assert ran.returncode == 1
    assert "4 cases: 3 passed, 1 wrong" in ran.stdout
    assert "scan/two_terms/size=50/terms=3" in ran.stdout


def test_a_check_of_properties_takes_the_place_of_the_bound(assay_program, task):
    assay_program.write("scan/reference.py", EIGENVECTORS)
    head = "import torch\ndef custom_kernel(x):\n    values, vectors = torch.linalg.eigh(x)\n"
    assay_program.write("other_signs.py", head + "    return values, -vectors")
    assay_program.write("transposed.py", head + "    return values, vectors.T")
    files = "--with scan/task.yml --with other_signs.py --with transposed.py"
    found = assay_program.expect(
        f"run {files} --suite smoke --samples 2",
        {"other_signs": ("pass", ""), "transposed": ("wrong", "it is another matrix")},
    )
    assert "own check" in found["other_signs"]["plain_tolerance"]
    assert "resolution" not in found["other_signs"]["reference"]


def test_a_submission_may_return_the_same_tensor_each_time(assay_program, task):
    keeps = SUBMISSION.replace("output.copy_", "kept.setdefault(len(x), output.clone()).copy_")
    assay_program.write("keeps.py", keeps + "    kept = {}")
    command = "run --with scan/task.yml --with keeps.py --suite smoke --samples 2"
    assay_program.expect(command, {"keeps": ("pass", "")})


def test_a_reference_builds_its_modules_where_its_inputs_are(assay_program, task, own_imports):
    result = '(x * config["scale"] + sum(parts.values())).double().cumsum(0)'
    layer = "torch.nn.Linear(2, 2).weight  # an nn.Module"
    assay_program.write("scan/reference.py", REFERENCE.replace(result, layer))
    problem = Task(task)
    inputs = problem.inputs(size=4, terms=1)
    elsewhere = {name: x.to("meta") if torch.is_tensor(x) else x for name, x in inputs.items()}
    assert problem.for_bounds(**elsewhere).is_meta and problem.reference(**elsewhere).is_cpu


def test_a_submission_needs_its_task(assay_program):
    assay_program.write("submission.py", SUBMISSION)
    ran = assay_program("run --with submission.py")
    assert (ran.returncode, "needs one --with task.yml" in ran.stderr) == (2, True)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("lang: py", "lang: cu", 'lang "cu" are not supported'),
        ("lang: py", "multi_gpu: true", "multi_gpu tasks are not supported"),
        ("lang: py", "lang: [", "task.yml is not YAML"),
        ("name: task.py", "name: ../task.py", "'../task.py' leaves its folder"),
        ("source: task.py", "source: /task.py", "'/task.py' leaves its folder"),
        ("../common.py", "absent.py", "absent.py, which does not exist"),
        ("source: reference.py", "source: task.py", "has no generate_input"),
        ("size: 50", "length: 50", 'entry 3 in "tests" of task.yml does not fit generate_input'),
    ],
)
@pytest.mark.usefixtures("own_imports")
def test_a_task_that_cannot_run_is_refused_by_its_cause(task, old, new, cause):
    task.write_text(task.read_text().replace(old, new))
    with pytest.raises(UsageError, match=cause):
        Task(task)


@pytest.mark.usefixtures("own_imports")
def test_lists_and_words_are_choices_in_a_file_as_windows_saves_it(task):
    text = textwrap.dedent(TASK).replace("terms: 3", "terms: [3, 4]").replace("\n", "\r\n")
    task.write_bytes(text.encode("utf-8-sig"))
    problem = Task(task)
    assert problem.suite("awkward")[1:] == ["size=33 terms=1", "size=50 terms=3_4"]
    assert problem.parameters[1].python_value("3_4") == [3, 4]


@pytest.mark.usefixtures("own_imports")
def test_a_kernel_language_that_is_not_installed_is_no_fault_of_a_submission(task, monkeypatch):
    monkeypatch.setitem(sys.modules, "helion", None)
    path = task.with_name("in_helion.py")
    for module, error in (("helion", Unsupported), ("made_up_name", ModuleNotFoundError)):
        path.write_text(f"import {module}")
        with pytest.raises(error, match=module):
            Task(task).submission(path, "mine", has_gpu=True).function()


def test_objects_among_the_inputs_are_made_afresh_for_each_call():
    @dataclasses.dataclass
    class Config:
        weight: torch.Tensor

    cache = torch.nn.Module()
    cache.register_buffer("rows", torch.zeros(2))
    cache.length = 1
    hollow, tensors = taken_apart((Config(torch.ones(3)), cache), ["config", "cache"], set())
    assert list(tensors) == ["config_weight", "cache_rows"]
    others = {"config_weight": torch.ones(1), "cache_rows": torch.ones(5)}
    hollow.filled(others)[1].length += 1
    config, again = hollow.filled(others)
    assert (len(config.weight), len(again.rows), again.length) == (1, 5, 1)
    assert len(cache.rows) == 2


TRITON = """
    import triton
    import triton.language as tl

    @triton.jit
    def scan(x, part, out, count, BLOCK: tl.constexpr):
        at = tl.arange(0, BLOCK)
        terms = 2 * tl.load(x + at, at < count, 0.0) + tl.load(part + at, at < count, 0.0)
        tl.store(out + at, tl.cumsum(terms, 0), at < count)

    def custom_kernel(data):
        x, parts, _, output = data
        scan[(1,)](x, parts["part.0"], output, len(x), triton.next_power_of_2(len(x)))
        return output
"""

INLINE_CUDA = '''
    from torch.utils.cpp_extension import load_inline

    SOURCE = """
    __global__ void serial(const float* x, const float* part, float* out, int count) {
      float sum = 0;
      for (int i = 0; i < count; ++i) out[i] = sum += 2 * x[i] + part[i];
    }
    void scan(torch::Tensor x, torch::Tensor part, torch::Tensor out) {
      serial<<<1, 1>>>(x.data_ptr<float>(), part.data_ptr<float>(), out.data_ptr<float>(),
                       x.numel());
    }
    """
    DECLARED = "void scan(torch::Tensor x, torch::Tensor part, torch::Tensor out);"
    built = load_inline("scan", DECLARED, cuda_sources=SOURCE, functions=["scan"])

    def custom_kernel(data):
        x, parts, _, output = data
        built.scan(x, parts["part.0"], output)
        return output
'''


@pytest.mark.gpu
@pytest.mark.usefixtures("task")
def test_submissions_in_triton_and_inline_cuda(assay_program):
    assay_program.write("in_triton.py", TRITON)
    assay_program.write("in_cuda.py", INLINE_CUDA)
    assay_program.write("unscaled.py", TRITON.replace("2 * tl", "tl"))
    files = "--with scan/task.yml --with in_triton.py --with in_cuda.py --with unscaled.py"
    found = assay_program.expect(
        f"run {files} --suite smoke --samples 2",
        {"in_triton": ("pass", ""), "in_cuda": ("pass", ""), "unscaled": ("wrong", "")},
    )
    assert found["in_cuda"]["on_gpu"]


def test_amds_fp8_is_held_as_bytes_and_given_back_as_it_was():
    x = torch.tensor([[1.0, -2.0], [0.5, 240.0]]).to(torch.float8_e4m3fnuz).T
    structure, tensors = taken_apart((x, torch.ones(2)), ["a", "b"], set())
    assert tensors["a"].dtype == torch.uint8 and structure.held_as_bytes() == ["a"]
    again = structure.filled(tensors)[0]
    assert again.stride() == (1, 2) and again.float().tolist() == [[1, 0.5], [-2, 240]]
