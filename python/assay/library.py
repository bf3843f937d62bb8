"""Finding the native part: inside a wheel, in an installed prefix, or in a checkout's build."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

hosting: Path | None = None  # the folder of the library that this process runs inside, if any


def native_folder() -> Path:
    checkout = PACKAGE.parent.parent
    places = [
        hosting,
        PACKAGE / "_native",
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
    loaded = ctypes.CDLL(str(native_folder() / "libassay.so"))
    for function in (loaded.assay_judge, loaded.assay_examine, loaded.assay_render):
        function.restype = ctypes.c_char_p
    return loaded


def run_program() -> None:
    """The `assay` command of a wheel. It makes this interpreter the one for .py files."""
    if not os.environ.get("ASSAY_PYTHON"):
        os.environ["ASSAY_PYTHON"] = sys.executable
    program = native_folder() / "assay"
    os.execv(program, [str(program), *sys.argv[1:]])
