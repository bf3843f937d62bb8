"""The parent runs no code of a user's, and the host imports each file once."""

import json
from pathlib import Path

import pytest

PASS = ("pass", "")
CRASH = ("crashed", "SIGSEGV")

TWICE = """
import ctypes, assay, numpy as np
print("importing")
twice = assay.Problem("twice", lambda n=8: {"x": np.random.rand(n)}, lambda x: 2 * x, rtol=1e-9)
for name in ("first", "second"):
    twice.variant(lambda x: ctypes.string_at(0), name=name, device="cpu")
twice.variant(lambda x: x + x, name="third", device="cpu")
"""
VERDICTS = {"first": CRASH, "second": CRASH, "third": PASS}


@pytest.mark.parametrize("head", ["", "import torch; torch.ones(999, 999).exp().sum()"])
def test_a_worker_after_a_crash_imports_nothing_again(assay_program, head):
    assay_program.write("twice.py", head + TWICE)
    assay_program.expect("run --with twice.py --samples 2", VERDICTS)
    assert assay_program.last.stderr.count("importing") == 1
    assert "importing" not in assay_program.last.stdout


@pytest.mark.gpu
@pytest.mark.parametrize(("use", "imports"), [("cuda.is_available()", 1), ("ones(1).cuda()", 3)])
def test_only_a_file_that_uses_cuda_is_imported_again(assay_program, use, imports):
    on_gpu = 'twice.variant(lambda x: x + x, name="fourth", arrays="torch")'
    assay_program.write("twice.py", f"import torch; torch.{use}{TWICE}{on_gpu}")
    assay_program.expect("validate --with twice.py --set n=8", {**VERDICTS, "fourth": PASS})
    assert assay_program.last.stderr.count("importing") == imports


def test_a_file_that_leaves_a_thread_running_gets_fresh_processes(assay_program):
    head = "import concurrent.futures as f; pool = f.ThreadPoolExecutor(1); pool.submit(int)"
    assay_program.write(
        "twice.py", head + TWICE.replace("x + x", "pool.submit(sum, [x, x]).result()")
    )
    assay_program.expect("run --with twice.py --samples 2 --timeout 20", VERDICTS)
    assert assay_program.last.stderr.count("importing") == 3
    assert assay_program.last.stderr.count("loads the files again, since a thread") == 1


def test_what_a_file_does_at_exit_is_done_once_and_last(assay_program):
    head = "import os, tempfile; kept = tempfile.TemporaryDirectory(dir='.', prefix='kept')"
    assay_program.write("twice.py", head + TWICE.replace("x + x", "os.listdir(kept.name) or x + x"))
    assay_program.expect("run --with twice.py --samples 2", VERDICTS)
    assert not list(Path(assay_program.folder).glob("kept*"))


def test_a_reference_that_crashes_costs_only_its_own_cases(assay_program):
    broken = """
broken = assay.Problem("broken", lambda: {"x": np.ones(3)}, lambda x: ctypes.string_at(0), rtol=1)
broken.variant(lambda x: x, name="mine", device="cpu")
"""
    assay_program.write("two.py", TWICE + broken)
    assert assay_program("validate twice/third --with two.py").returncode == 0
    verdicts = {"broken/mine": ("unjudged", "SIGSEGV"), "twice/third": PASS}
    assay_program.expect("validate broken twice/third --with two.py", verdicts)
    assert assay_program.last.returncode == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [("import ctypes; ctypes.string_at(0)", "SIGSEGV"), ("import os; os._exit(0)", "code 0")],
)
def test_a_file_that_ends_its_process_while_it_is_imported_is_refused(assay_program, line, cause):
    assay_program.write("bad.py", line)
    ran = assay_program("run --with bad.py")
    assert ran.returncode == 2
    assert cause in ran.stderr
    assert "bad.py" in ran.stderr


def test_three_variants_may_each_have_the_most_settings(assay_program):
    tuned = """
for name in "abc":
    tune = {"ROWS_OF_A_BLOCK": range(16), "COLUMNS_OF_A_BLOCK": range(16)}
    declare = twice.variant(name=name, device="cpu", tune=tune)
    declare(lambda x, ROWS_OF_A_BLOCK, COLUMNS_OF_A_BLOCK: x + x)
"""
    assay_program.write("tuned.py", TWICE + tuned)
    [problem] = json.loads(assay_program("list twice --json --with tuned.py").stdout)["problems"]
    assert len(problem["variants"]) == 3 + 3 * 256
    last = "c[COLUMNS_OF_A_BLOCK=15,ROWS_OF_A_BLOCK=15]"
    assay_program.expect(f"validate twice/{last} --with tuned.py", {last: PASS})


def test_a_pytorch_without_bytecode_gets_it_in_the_cache_and_a_users_module_does_not(assay_program):
    (assay_program.folder / "site/torch").mkdir(parents=True)
    assay_program.write("site/torch/__init__.py", "")
    assay_program.write("helper.py", "")
    assay_program.write("twice.py", "import torch, helper" + TWICE)
    assay_program.environment.pop("PYTHONPYCACHEPREFIX", None)
    site = str(assay_program.folder / "site")
    assay_program.environment |= {"PYTHONPATH": site, "PYTHONDONTWRITEBYTECODE": "1"}
    assay_program("list --with twice.py")
    assert list((assay_program.folder / "cache/bytecode").rglob("site/torch/__init__.*.pyc"))
    assert not list(assay_program.folder.rglob("helper.*.pyc"))


def test_resuming_sees_an_edit_of_a_module_whose_bytecode_is_elsewhere(assay_program):
    assay_program.write("helper.py", "")
    assay_program.write("twice.py", TWICE.replace("x + x", "__import__('helper') and x + x"))
    assay_program.environment.pop("PYTHONDONTWRITEBYTECODE", None)
    assay_program.environment["PYTHONPYCACHEPREFIX"] = str(assay_program.folder / "bytecode")
    words = "run twice/third --with twice.py --samples 2"
    for _ in "12":  # the second reads the bytecode alone
        assay_program.expect(words, {"third": PASS})
    assay_program.write("helper.py", "edited = True")
    assert "helper.py has changed" in assay_program(f"{words} --out o --resume").stderr
