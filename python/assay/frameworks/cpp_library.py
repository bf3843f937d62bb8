"""Which libstdc++ the process gets, where the interpreter has one of its own, as conda's has.

The first to be loaded serves libassay and every framework, and only the newer will do for both.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

from ..library import native_folder

NAME = "libstdc++.so.6"


def is_loaded() -> bool:
    try:
        ctypes.CDLL(NAME, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def copy_of_libassay() -> list[Path]:
    try:
        listed = subprocess.check_output(
            ["ldd", native_folder() / "libassay.so"], stderr=subprocess.DEVNULL
        )
    except (ImportError, OSError, subprocess.CalledProcessError):
        return []
    found = re.findall(rf"{re.escape(NAME)} => (/.*) \(", os.fsdecode(listed))
    return [Path(one) for one in found]


def version_of(copy: Path) -> list[int]:
    """The name is a link to a file such as libstdc++.so.6.0.30."""
    return [int(number) for number in re.findall(r"\d+", copy.resolve().name)]


def load_the_newer() -> None:
    own = Path(sys.base_prefix, "lib", NAME)
    if own.exists() and not is_loaded():
        with contextlib.suppress(OSError):  # whatever needs the library will say what is wrong
            ctypes.CDLL(str(max([own, *copy_of_libassay()], key=version_of)))
