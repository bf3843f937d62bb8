"""Copies on the host of an answer's elements: all of them, or a sample of a large output's."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..frameworks.arrays import in_c_order, is_tensor, library_of, to_host

SAMPLE = 2**16


def place_of(part: Any, shape: Sequence[int]) -> dict[str, int]:
    """Where a part lies in its output: in runs of equal length, a stride apart."""
    inner = math.prod(shape[part.dim + 1 :])
    return {
        "run": max(math.prod(part.value.shape[part.dim :]), 1),
        "stride": math.prod(shape[part.dim :]),
        "offset": part.first * inner,
    }


def on_cpu(like: Any) -> dict[str, str]:
    """For a factory of its library, whatever default device the user has set."""
    return {"device": "cpu"} if is_tensor(like) else {}


def sampled_positions(like: Any, count: int) -> Any:
    """One from each of SAMPLE equal ranges, at no regular step: a row's length might share it."""
    number = library_of(like).arange(SAMPLE, **on_cpu(like))
    return number * count // SAMPLE + number * 2654435761 % 2147483647 % (count // SAMPLE)


def sample_of(array: Any) -> Any:
    flat = array.reshape(-1)
    return in_c_order(to_host(flat[:: max(len(flat) // SAMPLE, 1) | 1]))


class Elements:
    """Of one output. A sample is flat, and always of the same positions."""

    def __init__(self, shape: Sequence[int], whole: bool) -> None:
        self.shape = tuple(shape)
        count = math.prod(shape)
        self.sampled = not whole and count > SAMPLE
        self.positions: Any = None
        self.kept: dict[str, Any] = {}  # the values, and the bounds if there are any

    def add(self, part: Any, **arrays: Any) -> None:
        """`arrays` have the part's shape."""
        library = library_of(part.value)
        if self.sampled:
            if self.positions is None:
                self.positions = sampled_positions(part.value, math.prod(self.shape))
            place = place_of(part, self.shape)
            within = self.positions % place["stride"] - place["offset"]
            here = (within >= 0) & (within < place["run"])
            at = (self.positions // place["stride"] * place["run"] + within)[here]
        for name, array in arrays.items():
            if name not in self.kept:
                shape = (SAMPLE,) if self.sampled else self.shape
                self.kept[name] = library.zeros(shape, dtype=array.dtype, **on_cpu(array))
            if self.sampled:
                there = at.to(array.device) if is_tensor(at) else at
                self.kept[name][here] = to_host(library.take(array, there))
            else:
                part.of(self.kept[name])[...] = to_host(array)
