"""Which of a wheel's builds is chosen, and what it is given, with stand-ins for the libraries."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PIP_FOLDERS = {12: "nvidia/cuda_runtime/lib", 13: "nvidia/cu13/lib"}
# This machine's own toolkit and driver are kept out of it.
PREAMBLE = """
import sys, pathlib
from assay import cuda_runtime, library
sys.base_prefix = "conda"
cuda_runtime.USUAL_TOOLKIT = pathlib.Path("usual")
cuda_runtime.major_of_driver = lambda: {driver}
can_load = cuda_runtime.can_load
cuda_runtime.can_load = lambda name, *mode: bool(mode) and can_load(name, *mode)
"""


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.add("site/assay/__init__.py")
        for name in ("library.py", "cuda_runtime.py"):
            shutil.copy(ROOT / "python/assay" / name, folder / "site/assay")
        for part in ("cpu", "cuda12", "cuda13"):
            self.add(f"site/assay/_native/{part}/libassay.so")
            self.add(
                f"site/assay/_native/{part}/assay", f"#!/bin/sh\nexport PART={part}; export -p"
            )

    def add(self, name, text=""):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(0o755)
        return file

    def add_runtime(self, major, site="site"):
        return self.add(f"{site}/{PIP_FOLDERS[major]}/libcudart.so.{major}")

    def add_torch(self, cuda, site="site"):
        self.add(f"{site}/torch/__init__.py", "raise SystemExit('importing it takes seconds')")
        self.add(f"{site}/torch/version.py", f"debug = False\ncuda: Optional[str] = {cuda!r}\n")

    def python(self, program, driver=None, **variables):
        return subprocess.run(
            [sys.executable, "-S", "-c", PREAMBLE.format(driver=driver) + program],
            cwd=self.folder,
            env={"PYTHONPATH": "site:other", "PATH": str(self.folder / "bin"), **variables},
            capture_output=True,
            text=True,
            check=False,
        )

    def command(self, **options):
        """The variables with which the `assay` command starts the program."""
        ran = self.python("library.run_program()", **options)
        assert ran.returncode == 0, ran.stderr
        pairs = (line.removeprefix("export ").partition("=") for line in ran.stdout.splitlines())
        return {name: value.strip("'\"") for name, _, value in pairs}


def build(file, source, *flags, name=None):
    command = ["c++", "-shared", "-o", file, f"-Wl,-soname,{name or file.name}", "-xc", "-", *flags]
    subprocess.run(command, input=source, text=True, check=True)


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(
    ("torch", "runtimes", "driver", "part"),
    [
        ("12.6", [12, 13], 13, "cuda12"),
        ("13.0", [12, 13], 12, "cuda13"),
        ("11.8", [12], 12, "cuda12"),
        (None, [12, 13], 13, "cuda13"),
        (None, [12, 13], 12, "cuda12"),
        (None, [12, 13], None, "cuda13"),
        (None, [13], 12, "cuda13"),
        (None, [], 13, "cpu"),
        ("13.0", [], 13, "cpu"),
    ],
)
def test_the_build_follows_pytorch_and_then_the_driver(machine, torch, runtimes, driver, part):
    machine.add_torch(torch)
    for major in runtimes:
        machine.add_runtime(major)
    assert machine.command(driver=driver)["PART"] == part


def test_the_libraries_beside_pytorch_come_first(machine):
    machine.add_torch("12.8", "other")
    own, pytorchs = machine.add_runtime(12), machine.add_runtime(12, "other")
    cupti = machine.add("other/nvidia/cuda_cupti/lib/libcupti.so.12")
    machine.add("usual/targets/x86_64-linux/lib/libcudart.so.12")
    folders = machine.command(LD_LIBRARY_PATH="/users")["LD_LIBRARY_PATH"].split(":")
    assert folders == [*(str(file.parent) for file in (pytorchs, cupti, own)), "/users"]


@pytest.mark.parametrize("top", ["conda", "usual", "home", "linked"])
def test_a_toolkit_serves_where_pip_has_brought_no_runtime(machine, top):
    runtime = machine.add(f"{top}/targets/x86_64-linux/lib/libcudart.so.12")
    machine.add(f"{top}/lib/libtinfo.so.6")
    (machine.folder / "bin").mkdir()
    (machine.folder / "bin/nvcc").symlink_to(machine.add("linked/bin/nvcc"))
    given = machine.command(CUDA_HOME="home")
    assert (given["PART"], given["LD_LIBRARY_PATH"]) == ("cuda12", str(runtime.parent))


def test_a_variable_chooses_the_release_or_is_refused(machine):
    machine.add_torch("13.0")
    machine.add_runtime(13)
    for value, cause in (("12", "'cuda-toolkit[cudart,cupti]==12.*'"), ("x", "takes 12 or 13")):
        ran = machine.python("library.run_program()", ASSAY_CUDA=value)
        assert (ran.returncode, len(ran.stderr.splitlines())) == (3, 1)
        assert cause in ran.stderr
    machine.add_runtime(12)
    assert machine.command(ASSAY_CUDA="12")["PART"] == "cuda12"


def test_pips_nvcc_comes_after_the_path_and_cuda_home(machine):
    nvcc = machine.add("site/nvidia/cu13/bin/nvcc")
    assert machine.command(PATH="/users")["PATH"] == f"/users:{nvcc.parent}"
    machine.add("home/bin/nvcc")
    assert machine.command(PATH="/users", CUDA_HOME="home")["PATH"] == "/users"


def test_a_build_from_the_sources_keeps_its_own_toolkit(machine):
    native = machine.folder / "site/assay/_native"
    shutil.copytree(native / "cuda12", native, dirs_exist_ok=True)
    for part in ("cpu", "cuda12", "cuda13"):
        shutil.rmtree(native / part)
    machine.add_runtime(13)
    given = machine.command()
    assert given["ASSAY_PYTHON"] == sys.executable
    assert "LD_LIBRARY_PATH" not in given


def test_a_call_loads_the_runtime_that_the_loader_would_not_find(machine):
    runtime = machine.add_runtime(12)
    build(runtime, "int release() { return 1234; }")
    calls = (f"void assay_{name}() {{}}" for name in ("judge", "examine", "render"))
    source = "int release(); int asked() { return release(); }" + "".join(calls)
    build(machine.folder / "site/assay/_native/cuda12/libassay.so", source, "-xnone", runtime)
    assert machine.python("print(library.library().asked())").stdout == "1234\n"


def test_a_plug_in_gets_its_own_nvccs_runtime_though_that_has_only_a_versioned_name(
    machine, assay_program
):
    nvcc = shutil.which("nvcc")
    if not nvcc or "cublas" not in assay_program("list gemm").stdout:
        pytest.skip("this build has no CUDA")
    headers = machine.add("pip/include/cuda.txt").parent
    runtime = machine.add("pip/lib/libcudart.so.12")
    build(
        runtime, "int release() { return 1234; }", name="libcudart.so.12.own"
    )  # not the harness's
    shutil.copy(runtime, f"{runtime}.own")
    script = f"""#!/bin/sh
        [ "$1" = --dryrun ] && echo '#$ INCLUDES="-I{headers}"' || exec '{nvcc}' "$@" """
    wrapper = machine.add("pip/bin/nvcc", script)
    assay_program.environment["PATH"] = f"{wrapper.parent}:{assay_program.environment['PATH']}"
    source = """#include <cstdio>
        extern "C" int release();
        int printed = fprintf(stderr, "release %d\\n", release());"""
    assay_program.write("own.cu", source)
    assert "release 1234" in assay_program("list --with own.cu").stderr
