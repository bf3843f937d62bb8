"""Finding the native part: inside a wheel, in an installed prefix, or in a checkout's build."""

from __future__ import annotations

import ctypes
import functools
import os
import signal
import sys
from pathlib import Path

from .cuda_runtime import MAJORS, Runtime, find_runtime, from_pip

PACKAGE = Path(__file__).resolve().parent
NATIVE = PACKAGE / "_native"

hosting: Path | None = None  # the folder of the library that this process runs inside, if any


@functools.cache
def runtime() -> Runtime | None:
    """None too unless this is the wheel of scripts/wheel: any other build knows its toolkit."""
    return find_runtime() if hosting is None and (NATIVE / "cpu").is_dir() else None


def native_folder() -> Path:
    checkout = PACKAGE.parent.parent
    cuda = runtime()
    places = [
        hosting,
        NATIVE / (f"cuda{cuda.major}" if cuda else "cpu"),
        NATIVE,
        checkout / os.environ.get("ASSAY_BUILD_DIR", "build"),
        checkout.parent.parent / "lib",
    ]
    for place in places:
        if place is not None and (place / "libassay.so").is_file():
            return place
    raise ImportError(
        "libassay.so was not found: run `pip install .` or scripts/run in the checkout"
    )


@functools.cache
def library() -> ctypes.CDLL:
    if cuda := runtime():
        cuda.load()
    loaded = ctypes.CDLL(str(native_folder() / "libassay.so"))
    for function in (loaded.assay_judge, loaded.assay_examine, loaded.assay_render):
        function.restype = ctypes.c_char_p
    return loaded


def program_environment() -> dict[str, str]:
    """It makes this interpreter the one for .py files, and shows what pip has put beside it."""
    variables = dict(os.environ)
    variables["ASSAY_PYTHON"] = variables.get("ASSAY_PYTHON") or sys.executable
    if (cuda := runtime()) and cuda.folders:
        folders = [*map(str, cuda.folders), variables.get("LD_LIBRARY_PATH")]
        variables["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    if not os.access(Path(variables.get("CUDA_HOME", os.devnull), "bin/nvcc"), os.X_OK):
        tools = [str(folder) for major in MAJORS for folder in from_pip(major, "bin")]
        variables["PATH"] = os.pathsep.join([*os.get_exec_path(), *tools])
    return variables


def run_program() -> None:
    """The `assay` command of a wheel."""
    try:
        program = native_folder() / "assay"
    except ImportError as error:
        print(f"assay: {error}", file=sys.stderr)
        sys.exit(3)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(program, [str(program), *sys.argv[1:]], program_environment())
