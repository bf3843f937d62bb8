"""Whether the memory of an array that a variant returned may be written over."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .arrays import buffer_of, bytes_of, is_tensor, on_gpu


def is_private_and_writable(start: int, end: int) -> bool:
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        span, rights = line.split(maxsplit=2)[:2]
        low, high = (int(one, 16) for one in span.split(b"-"))
        if low < end and start < high and rights[1::2] != b"wp":
            return False
    return True


def is_scratch(array: Any) -> bool:
    """Not if it is read-only, or a file or other memory that is shared with another program."""
    if is_tensor(array):
        if array.is_cuda or (array.untyped_storage().resizable() and not array.is_shared()):
            return True
    elif on_gpu(array):
        return not array.__cuda_array_interface__["data"][1]
    elif array.__array_interface__["data"][1]:
        return False
    elif array.flags.owndata:
        return True
    buffer = buffer_of(array)
    return is_private_and_writable(buffer["address"], buffer["address"] + bytes_of(buffer))
