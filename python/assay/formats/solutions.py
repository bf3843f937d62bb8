"""A solution: a variant whose code is imported or compiled late, in a worker of its own.

A reader of another project's files adds `solution(...)` to its script's variants, and runs none of
the solution's code itself. That code may then crash, hang or fail to compile at its own cost alone.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from ..api.declarations import Variant
from .files import plain_name


def solution(
    problem: str,
    name: str,
    load: Callable[[], Callable[..., Any]],
    *,
    file: Path,
    device: str,
    idea: str = "the solution",
    accuracy: str = "",
    prepares: bool = False,
    destroys: Sequence[str] = (),
    assumes: Sequence[str] = (),
) -> Variant:
    """`load` imports or compiles the solution in `file`, and returns the function to launch.

    That function gets PyTorch tensors, as any variant's does. With `prepares` it takes the
    workload's parameters instead, and returns the one to launch.

    `load` is called once in each process that needs the solution, and never in the host. The first
    may be there only to compile, beside those of other solutions, so it should leave what it builds
    on the disk: torch.utils.cpp_extension does, in a folder that is this solution's alone. What it
    raises is the verdict of the solution's cases; assay.Unsupported skips them.
    """
    return Variant(
        problem,
        name,
        functools.cache(load),
        device,
        accuracy,
        "torch",
        idea,
        prepares=prepares,
        destroys=destroys,
        assumes=assumes,
        solution_file=file,
    )


def solution_name(file: Path, all_files: Iterable[Path]) -> str:
    """After the file, with as many of its folders as tell it from the others and the baseline."""

    def named(path: Path, parts: int) -> str:
        return plain_name("_".join(path.with_suffix("").parts[-parts:]))

    files = list(dict.fromkeys([*all_files, file]))
    for parts in range(1, len(file.parts)):
        taken = {"Model", "reference", *(named(one, parts) for one in files if one != file)}
        if named(file, parts) not in taken:
            return named(file, parts)
    return f"{named(file, 1)}_{files.index(file) + 1}"
