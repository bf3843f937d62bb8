"""Giving a variant the same elements at other strides, or from an address one element off."""

from __future__ import annotations

import importlib
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..errors import Unsupported
from ..frameworks.arrays import ELEMENT_BYTES, Buffer, as_bytes, buffer_of, span_of, view

Manner = Mapping[str, Any]

PHRASES = {
    "transposed": "has its last two axes swapped in memory",
    "middle swapped": "has its two middle axes swapped in memory",
    "channels last": "has its second axis last in memory",
    "sliced": "is the first half of each row of a wider array",
    "every other": "is every other element of a larger array",
    "in C order": "is in C order",
    "broadcast": "is broadcast",
    "shifted": "starts one element past an aligned address",
}
# Of all bits set, around and between the elements: NaN, or -1.
MARGIN_BYTES = 4096


def layouts_for(shape: Sequence[int], has_strides: bool) -> Iterator[str]:
    long = [axis - len(shape) for axis, extent in enumerate(shape) if extent > 1]
    if -1 in long and -2 in long:
        yield "transposed"
    if -2 in long and -3 in long:
        yield "middle swapped"
    if len(shape) > 3 and len(long) > 1 and shape[1] > 1:
        yield "channels last"
    if len(long) > 1:
        yield "sliced"
    if long:
        yield "every other"
    if has_strides:
        yield "in C order"


def strides_in(manner: Manner, shape: Sequence[int], given: Sequence[int] | None) -> list[int]:
    name, order = manner["name"], list(range(len(shape)))  # from the outermost in memory
    if name == "shifted" and given:
        return list(given)
    if name in ("transposed", "middle swapped"):
        order.append(order.pop(-2 if name == "transposed" else -3))
    if name == "middle swapped":
        order.append(order.pop(-2))
    if name == "channels last":
        order.append(order.pop(1))
    strides, step = [0] * len(shape), 2 if name == "every other" else 1
    for axis in reversed(order):
        if axis not in manner.get("axes", ()):
            strides[axis] = step
            step *= shape[axis] * (2 if name == "sliced" and axis == order[-1] else 1)
    return strides


class Rearranged:
    """A copy of one of the harness's buffers."""

    def __init__(self, buffer: Buffer, manner: Manner, framework: str, gpu: int) -> None:
        library = "torch" if "torch" in sys.modules else "cupy" if gpu >= 0 else "numpy"
        shape, step = buffer["shape"], ELEMENT_BYTES[buffer["dtype"]]
        strides = strides_in(manner, shape, buffer.get("strides"))
        # A kernel that takes it for dense finds memory there.
        span = span_of(shape, strides)
        count = max(span, math.prod(shape)) * step + 2 * MARGIN_BYTES
        try:
            xp = importlib.import_module(library)
        except ImportError:
            raise Unsupported("assay needs PyTorch or CuPy to lay out an array on a GPU") from None
        where = {"device": f"cuda:{gpu}" if gpu >= 0 else "cpu"} if library == "torch" else {}
        self.memory = xp.full((count,), 255, dtype=xp.uint8, **where)
        start = buffer_of(self.memory)["address"] + MARGIN_BYTES
        start += -start % 256 + (step if manner["name"] == "shifted" else 0)
        moved = {**buffer, "address": start, "strides": strides}
        once = (*(slice(None if stride else 1) for stride in strides), ...)
        self.copy, self.original = (
            as_bytes(view(one, library, gpu))[once] for one in (moved, buffer)
        )
        self.copy[...] = self.original
        self.array = view(moved, framework, gpu)
        if manner["name"] == "shifted" and framework == "torch":  # as a slice would tell it
            whole = {**buffer, "address": start - step, "shape": [span + 1], "strides": None}
            self.array = view(whole, framework, gpu).as_strided(shape, strides, 1)

    def copy_back(self) -> None:
        """So that the harness sees what the variant has written."""
        self.original[...] = self.copy
