"""Which of its inputs a reference writes to."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterator, Mapping
from typing import Any

from ..errors import UsageError
from ..frameworks.arrays import is_tensor


@contextlib.contextmanager
def noting_changes(arrays: Mapping[str, Any]) -> Iterator[list[str]]:
    """The list is filled at the end. No two of the arrays may share their memory."""
    changed: list[str] = []
    tensors = {name: x for name, x in arrays.items() if is_tensor(x)}
    contents = {name: x.tobytes() for name, x in arrays.items() if name not in tensors}
    written = set()
    if tensors:
        modes = importlib.import_module("..frameworks.torch_modes", __package__)
        storages = {name: modes.storage_of(x) for name, x in tensors.items()}
        with modes.Writes() as writes:
            yield changed
        for name, storage in storages.items():
            if modes.storage_of(tensors[name]) != storage:
                raise UsageError(f"the reference gives {name} other memory: use {name}.copy_()")
        written = {name for name, storage in storages.items() if storage in writes.storages}
    else:
        yield changed
    written |= {name for name, before in contents.items() if arrays[name].tobytes() != before}
    changed += [name for name in arrays if name in written]
