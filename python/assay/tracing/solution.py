"""The true values of a reference, and how far from them a right kernel can be."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from .ties import Tie
from .traced import Traced


@dataclass
class Solution:
    values: list[Tensor]  # in pytree order; float64, or an integer output's own type
    bounds: list[Tensor | None]  # on |got - value|; None for integers that must match
    dtypes: list[torch.dtype]  # as the reference declares them
    bytes_moved: float
    flops: dict[str, float]  # by unit: fp32, fp64, tf32, tensor16, tensor8
    statistical: bool  # whether any element took less than twice the worst case
    _ties: dict[int, Tie] = field(default_factory=dict, repr=False)

    @property
    def has_ties(self) -> bool:
        return bool(self._ties)

    def settle(self, got: Sequence[Tensor]) -> list[Tensor]:
        """The values to judge `got` against: they adopt its indices where those are right too."""
        if len(got) != len(self.values):
            raise ValueError(f"got {len(got)} outputs, and the reference has {len(self.values)}")
        values = list(self.values)
        for position, tie in self._ties.items():
            values[position] = tie.adopt(values[position], got[position])
        return values


def solve(
    function: Callable[..., Any],
    inputs: Sequence[Tensor],
    *,
    accuracy: str = "f32",
    device: str = "cpu",
    memory_bytes: float | None = None,
) -> Solution:
    """All the parts of a `Traced`, put together.

    Raises NoRule and TooLarge, and whatever `function` itself raises.
    """
    traced = Traced(function, inputs, accuracy=accuracy, device=device)
    parts = traced.parts(memory_bytes, kept_bytes=16 * sum(map(math.prod, traced.shapes)))
    values = [
        torch.empty(shape, dtype=torch.float64 if dtype.is_floating_point else dtype, device=device)
        for shape, dtype in zip(traced.shapes, traced.dtypes, strict=True)
    ]
    bounds: list[Tensor | None] = [None] * len(values)
    for part in parts:
        value, bound = values[part.position], bounds[part.position]
        part.of(value).copy_(part.value)
        if part.bound is not None:
            if bound is None:
                bound = bounds[part.position] = torch.zeros_like(value, dtype=torch.float64)
            part.of(bound).copy_(part.bound)
        del part
    work = traced.bytes_moved, traced.flops
    return Solution(values, bounds, traced.dtypes, *work, traced.statistical, traced.ties)
