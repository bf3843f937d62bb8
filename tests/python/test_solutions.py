"""Many solutions of one problem, each of which answers for itself alone."""

import json
import os
import textwrap
from pathlib import Path

import pytest
from assay.formats.solutions import solution_name

PROBLEM = """
    import torch

    class Model(torch.nn.Module):
        def forward(self, x):
            return torch.tanh(x) + x

    rows = 8

    def get_inputs():
        return [torch.randn(rows, 40)]

    def get_init_inputs():
        return []
"""
RIGHT, WRONG = "torch.tanh(x) + x", "x + x"
QUICKLY = "--set init=own --samples 2 --no-probes"


def write(program, solutions, problem=PROBLEM):
    """Each is what it returns, and what it does when it is imported. Gives the arguments."""
    program.write("problem.py", problem)
    for name, (returned, first) in solutions.items():
        (program.folder / name).parent.mkdir(exist_ok=True)
        model = f"class ModelNew(torch.nn.Module):\n    def forward(self, x): return {returned}\n"
        program.write(f"{name}.py", f"import os, time, torch\n{textwrap.dedent(first)}\n{model}")
    return " ".join(f"--with {name}.py" for name in ["problem", *solutions])


def test_a_solution_that_cannot_be_loaded_or_run_costs_only_its_own_case(assay_program):
    files = write(
        assay_program,
        {
            "cut_short": (RIGHT, "def f(:"),
            "lacks": (RIGHT, "import no_such_module"),
            "aborts": (RIGHT, "os.abort()"),
            "exits": (RIGHT, "raise SystemExit(0)"),
            "declines": (RIGHT, "import assay\nraise assay.Unsupported('it needs a B200')"),
            "blames": (RIGHT, "import assay.errors\nraise assay.errors.MachineError('no nvcc')"),
            "crashes": ("os.abort()", ""),
            "wrong": (WRONG, ""),
            "right": (RIGHT, ""),
        },
    )
    assay_program.write("empty.py", "")
    assay_program.expect(
        f"run {files} --with empty.py {QUICKLY}",
        {
            "Model": ("pass", ""),
            "empty": ("crashed", "it defines no ModelNew"),
            "cut_short": ("crashed", "SyntaxError"),
            "lacks": ("crashed", "No module named 'no_such_module'"),
            "aborts": ("crashed", "while loading"),
            "exits": ("crashed", "SystemExit"),
            "declines": ("skipped", "it needs a B200"),
            "blames": ("unjudged", "no nvcc"),
            "crashes": ("crashed", "while warming up"),
            "wrong": ("wrong", "outside the bound"),
            "right": ("pass", ""),
        },
    )
    assert assay_program.last.returncode == 1
    assert "1 of 10 solutions right (10%)" in assay_program.last.stdout


def test_a_solution_that_hangs_while_it_is_imported_times_out(assay_program):
    files = write(assay_program, {"hangs": (RIGHT, "time.sleep(600)"), "other": (RIGHT, "1 / 0")})
    assay_program.expect(
        f"run problem/hangs problem/other {files} {QUICKLY} --timeout 2",
        {"hangs": ("timeout", "10 s while loading"), "other": ("crashed", "ZeroDivisionError")},
    )


def test_patches_hold_for_the_solution_and_not_for_the_reference_or_the_judge(assay_program):
    blind = "j.Referee.judge = lambda *_: dict(status='pass', reason='')"
    files = write(
        assay_program,
        {
            "of_torch": (WRONG, "torch.tanh = lambda x: x"),
            "while_running": (f"setattr(torch, 'tanh', lambda x: x) or {WRONG}", ""),
            "of_a_method": (WRONG, "torch.Tensor.__add__ = lambda y, x: x * 2"),
            "of_the_judge": (WRONG, f"import assay.api.judging as j\n{blind}"),
            "of_a_bound": (WRONG, "import assay.tracing.tracked as t\nt.Tracked.radius = None"),
            "by_hook": (
                WRONG,
                "torch.nn.modules.module.register_module_forward_hook(lambda _, x, y: x[0] * 2)",
            ),
            "of_a_kernel": (
                RIGHT,
                """
                library = torch.library.Library("aten", "IMPL")
                for key in ("CPU", "CUDA"): library.impl("tanh", torch.clone, key)
                """,
            ),
            "for_itself": (
                "torch.sin(x) + x",
                "torch.sin = torch.tanh\ntorch.set_default_dtype(torch.float16)\nos.chdir('/')",
            ),
            "right": (RIGHT, ""),
        },
    )
    # The second workload is solved in a worker that has loaded the solution.
    cases = assay_program.cases(f"run {files} --samples 2 --no-probes")
    assert len(cases) == 20
    for case in cases:
        is_right = case["variant"] in ("Model", "for_itself", "right")
        cause = "kernel for tanh" if case["variant"] == "of_a_kernel" else "outside the bound"
        assert case["status"] == ("pass" if is_right else "wrong"), case["id"]
        assert is_right or cause in case["reason"], case["id"]


def test_each_solution_has_one_worker_and_one_folder_to_build_in(assay_program):
    note = """
        folder = os.environ["TORCH_EXTENSIONS_DIR"]
        assert not os.path.exists(folder + "/extension/lock")
        os.makedirs(folder + "/extension", exist_ok=True)
        open(folder + "/extension/lock", "w").close()
        with open(__file__ + ".log", "a") as log: print(os.getpid(), folder, file=log)
    """
    files = write(assay_program, {"a/kernel": (RIGHT, note), "b/kernel": (RIGHT, note)})
    cases = assay_program.cases(f"validate {files} --no-probes")
    assert [(one["variant"], one["status"]) for one in cases] == 2 * [
        (name, "pass") for name in ("Model", "a_kernel", "b_kernel")
    ]
    logs = [(assay_program.folder / name / "kernel.py.log").read_text().split() for name in "ab"]
    # One process to compile it, and one for both workloads.
    assert len({*logs[0][::2], *logs[1][::2]}) == 4 == len(logs[0][::2] + logs[1][::2])
    assert logs[0][1] == logs[0][3] != logs[1][1] == logs[1][3]
    assert "2 of 2 solutions right (100%)\n" in assay_program.last.stdout


def test_solutions_share_the_answers_of_workers_that_have_run_none_of_them(assay_program):
    problem = PROBLEM.replace(
        "return torch.tanh",
        """if type(x).__name__ == "FakeTensor": print("traced")
            return torch.tanh""",
    )
    files = write(assay_program, {"a": (RIGHT, ""), "b": (RIGHT, "")}, problem)
    # An input and a decoy for each workload. Once a has run, its worker keeps what it solves.
    for variants, traces in (("problem", 4), ("problem/a problem/b", 6)):
        cases = assay_program.cases(f"run {variants} {files} --samples 2 --no-probes")
        assert {case["status"] for case in cases} == {"pass"}
        assert assay_program.last.stderr.count("traced") == traces


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it takes two cores")
def test_solutions_are_loaded_side_by_side(assay_program):
    meet = "open('{}', 'w').close()\nwhile not os.path.exists('{}'): time.sleep(0.01)"
    files = write(
        assay_program, {"a": (RIGHT, meet.format("x", "y")), "b": (RIGHT, meet.format("y", "x"))}
    )
    assay_program.expect(f"run {files} {QUICKLY} --timeout 30", dict.fromkeys("ab", ("pass", "")))


def test_a_solution_that_only_calls_the_references_operations_is_marked(assay_program):
    unseen = """
        def extension(x):  # as one in C++, whose writes no mode sees
            y = torch.empty_like(x)
            with torch.utils._python_dispatch._disable_current_modes():
                torch.tanh(x, out=y)
            return y
    """
    files = write(
        assay_program,
        {
            "copied": (RIGHT, ""),
            "reworded": ("x.contiguous().clone().tanh_().add_(x).view(x.shape)", ""),
            "other_operations": ("torch.addcmul(x, x.tanh(), torch.ones_like(x))", ""),
            "by_pointer": (f"x.data_ptr() and {RIGHT}", ""),
            "by_extension": ("extension(x) + x", unseen),
        },
    )
    cases = assay_program.cases(f"run {files} {QUICKLY}")
    assert all(case["status"] == "pass" for case in cases)
    marked = [case["variant"] for case in cases if case.get("only_reference_operations")]
    assert marked == ["copied", "reworded"]
    assert "no kernel of its own (copied, reworded)" in assay_program.last.stdout
    assert "2 of the right ones only call the reference's operations" in assay_program.last.stdout


@pytest.mark.gpu
def test_on_a_gpu_triton_is_a_kernel_of_its_own_and_a_fault_costs_one_case(assay_program):
    pytest.importorskip("triton")
    kernel = """
        import triton, triton.language as tl

        @triton.jit
        def add(y, x, count, far):
            at = tl.program_id(0) * 64 + tl.arange(0, 64)
            total = tl.load(y + at, at < count) + tl.load(x + at, at < count)
            tl.store(y + at + far, total, at < count)

        def added(y, x, far):
            add[(triton.cdiv(x.numel(), 64),)](y, x, x.numel(), far)
            return y
    """
    files = write(
        assay_program,
        {
            "faults": ("added(x.tanh(), x, 2**40)", kernel),
            "own": ("added(x.tanh(), x, 0)", kernel),
            "copied": (RIGHT, "torch.set_default_device('cuda')"),
        },
    )
    found = assay_program.expect(
        f"run {files} --require-gpu --samples 2 --no-probes",
        {"faults": ("crashed", ""), "own": ("pass", ""), "copied": ("pass", "")},
    )
    marks = [found[name].get("only_reference_operations") for name in ("own", "copied")]
    assert marks == [None, True]


def test_a_mistake_in_what_a_solution_declares_is_its_own(assay_program):
    files = write(
        assay_program,
        {
            "declares": (f"{RIGHT}\n    accuracy: str = 'tf32'\nModelNew.assumes = ['finite']", ""),
            "no_class": (f"{RIGHT}\n    accuracy = 'f8'", ""),
            "no_assumption": (f"{RIGHT}\n    assumes = ['luck']", ""),
            "worked_out": (f"{RIGHT}\n    accuracy = 'tf' + str(32)", ""),
        },
    )
    found = assay_program.expect(
        f"run {files} {QUICKLY}",
        {
            "declares": ("pass", ""),
            "no_class": ("crashed", "not 'f8'"),
            "no_assumption": ("crashed", "it assumes 'luck'"),
            "worked_out": ("crashed", "as constants"),
        },
    )
    assert found["declares"]["accuracy"] == "tf32"


def test_shards_share_out_the_solutions_and_each_times_the_baseline(assay_program):
    files = write(assay_program, {"a": (RIGHT, ""), "b": (WRONG, ""), "c": (RIGHT, "1 / 0")})
    for shard, expected in enumerate([["Model", "a", "c"], ["Model", "b"]]):
        assay_program(f"run {files} {QUICKLY} --shard {shard}/2 --out o")
        results = json.loads((assay_program.folder / f"o/results-{shard}-of-2.json").read_text())
        assert [case["variant"] for case in results["cases"]] == expected
    assert "1 of 3 solutions right" in assay_program("report o --format md").stdout


def test_solutions_get_names_that_differ():
    paths = [Path(one) for one in ("/r/a/k.py", "/r/b/k.py", "/r/Model.py", "/x-y.py", "/x_y.py")]
    names = [solution_name(one, paths) for one in paths]
    assert names == ["a_k", "b_k", "r_Model", "x_y_4", "x_y_5"]


def test_words_in_a_solution_do_not_make_it_a_file_of_declarations(assay_program):
    patches = "torch.tanh = lambda x: x  # assay's Problem gets this variant"
    files = write(assay_program, {"patches": (RIGHT, patches)})
    assay_program.expect(f"run {files} {QUICKLY}", {"patches": ("wrong", "")})


def test_resuming_sees_that_what_a_solution_could_not_import_is_mended(assay_program):
    files = write(assay_program, {"mine": (RIGHT, "import helper")})
    assay_program.write("helper.py", "def f(:")
    assay_program.expect(f"run {files} {QUICKLY}", {"mine": ("crashed", "SyntaxError")})
    assay_program.write("helper.py", "")
    assert (
        "helper.py has changed" in assay_program(f"run {files} {QUICKLY} --out o --resume").stderr
    )
