"""The files that users' code reads, late imports among them, so that --resume can see an edit."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import PACKAGE

PACKAGES = {Path(sysconfig.get_path(name)) for name in ("purelib", "platlib")}
SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/run", "/var", "/usr")
CACHES = ("/.cache/", "/.triton/", "/.cupy/", "/.nv/", "/.git/", "/torchinductor_")
TEMPORARY, STARTED_S = Path(os.environ.get("TMPDIR") or "/tmp"), time.time()
INTERPRETER = (PACKAGE, sysconfig.get_path("stdlib"), *map(str, PACKAGES))


def is_under(file: str, folders: tuple[str, ...]) -> bool:
    return any(file.startswith(folder.rstrip("/") + "/") for folder in folders)


def is_bytecode_elsewhere(file: str) -> bool:
    return bool(sys.pycache_prefix and is_under(file, (sys.pycache_prefix,)))


def is_temporary(file: Path) -> bool:
    """Such as what a compiler has just written for Triton, and which is about to be removed."""
    return file.parent == TEMPORARY and file.stat().st_mtime > STARTED_S


def matters(file: str) -> bool:
    """Not the system's own, nor a cache. Of an installed package, its first file stands for all."""
    if is_under(file, INTERPRETER):
        return file.endswith("/__init__.py") and Path(file).parent.parent in PACKAGES
    places = (str(Path.cwd()), *sys.path)
    own = [one for one in places if one != "/" and is_under(file, (one,))]
    inside = file.removeprefix(max(own, key=len, default=""))
    return not any(one in inside for one in CACHES) and (bool(own) or not is_under(file, SYSTEM))


class Reads:
    """An audit hook, from before the first script is imported."""

    def __init__(self) -> None:
        self.follower: int | None = None  # the process that reports
        self.seen: set[str] = set()
        self.unreported: list[str] = []
        self.report: Callable[[str], object] = self.unreported.append

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self.note(arguments[0], reads=arguments[2] & os.O_ACCMODE == os.O_RDONLY)
        elif event == "import":  # it names a file only for a compiled extension
            self.note(arguments[1])
        elif event == "ctypes.dlopen":
            self.note(arguments[0])

    def note(self, given: Any, reads: bool = True) -> None:
        """What the process has written itself is no input of the run."""
        if not isinstance(given, (str, bytes, os.PathLike)):
            return
        with contextlib.suppress(OSError, ValueError):
            file = os.path.abspath(os.fsdecode(given))  # noqa: PTH100 - quick, and follows no link
            if reads and ("/__pycache__/" in file or is_bytecode_elsewhere(file)):
                file = importlib.util.source_from_cache(file)
            if file in self.seen or (reads and not (matters(file) and Path(file).is_file())):
                return
            self.seen.add(file)
            if reads and self.follower in (None, os.getpid()) and not is_temporary(Path(file)):
                self.report(file)

    def follow(self, report: Callable[[str], object]) -> None:
        self.report, self.follower = report, os.getpid()
        for file in self.unreported:
            report(file)
