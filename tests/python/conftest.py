"""Running the built program on Python files, as a user would."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("ASSAY_BUILD_DIR", "build")
sys.path.insert(0, str(ROOT / "python"))


class Program:
    root = ROOT
    build = BUILD

    def __init__(self, folder):
        self.folder = folder
        self.environment = {
            **os.environ,
            "ASSAY_PYTHON": sys.executable,
            "ASSAY_CACHE": str(folder / "cache"),
        }
        self.environment.pop("PYTHONPATH", None)

    def write(self, name, text):
        (self.folder / name).write_text(textwrap.dedent(text))

    def __call__(self, words):
        command = [BUILD / "assay", *words.split()]
        ran = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        print(f"$ assay {words}\n{ran.stderr}{ran.stdout}")  # pytest shows it beside a failure
        return ran

    def cases(self, words):
        """Those of a command that writes results."""
        self.last = self(f"{words} --out o --overwrite")
        assert self.last.returncode in (0, 1), self.last.stderr
        return json.loads((self.folder / "o/results.json").read_text())["cases"]

    def expect(self, words, expected):
        """`expected` maps a variant, or problem/variant, to its status and a part of its reason."""
        cases = self.cases(words)
        found = {
            **{case["variant"]: case for case in cases},
            **{f"{case['problem']}/{case['variant']}": case for case in cases},
        }
        misses = {
            name: (found[name]["status"], found[name].get("reason"))
            for name, (status, cause) in expected.items()
            if found[name]["status"] != status or cause not in found[name].get("reason", "")
        }
        assert not misses
        assert all(case["status"] == "pass" for case in cases if "time_s" in case)
        return found


@pytest.fixture
def assay_program(tmp_path):
    return Program(tmp_path)


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def declare(request, assay_program):
    """Writes a file in which add(problem, name, function) makes a variant on that side."""
    head = f"""
        import assay, torch
        import torch.nn.functional as F

        def add(problem, name, function, **options):
            problem.variant(function, name=name, device="{request.param}", **options)
        """
    return lambda text: assay_program.write("p.py", textwrap.dedent(head) + textwrap.dedent(text))


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a GPU; `-m gpu` runs only these")
    config.addinivalue_line("markers", "alone: goes by times, which other processes would disturb")


def pytest_collection_modifyitems(items):
    share = os.environ.get("ASSAY_TEST_PART")
    if share == "alone":
        items[:] = [item for item in items if item.get_closest_marker("alone")]
    elif share:
        part, parts = map(int, share.split("/"))
        items[:] = [item for item in items if not item.get_closest_marker("alone")][part::parts]


def pytest_sessionfinish(session, exitstatus):
    # What `-k` selects may all be in the other parts.
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and "ASSAY_TEST_PART" in os.environ:
        session.exitstatus = pytest.ExitCode.OK


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        if os.environ.get("ASSAY_REQUIRE_GPU", "0") not in ("", "0"):
            pytest.fail("a GPU is required, but PyTorch finds none")
        pytest.skip("PyTorch finds no GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    """The default for new tensors, with the precision that the harness gives a variant."""
    from assay.frameworks.needs import set_precision

    set_precision(tf32=False)
    with torch.device(request.param):
        yield request.param
