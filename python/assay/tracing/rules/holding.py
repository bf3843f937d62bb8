"""What it costs to hold a value in 16 bits, in the classes of accuracy that allow it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ..formats import underflow, unit
from ..tracked import ALONE, CEILING, RANDOM, Key, Kind, Parts, Tracked, nan_to
from .elementwise import repeating_dims, with_own_error
from .summation import SUM_UNITS

# A sum's partial results may be stored this many times on the way to each total, as those of
# several blocks are. A bound for a whole loop in 16 bits would exceed the terms that it can lose.
STORED_STEPS = 4
# Tensor cores can keep a float16 sum, which each instruction rounds after adding this many terms.
INSTRUCTION_TERMS = 16


def held(y: Tracked, operands: Sequence[Tracked], dtype: torch.dtype | None) -> Tracked:
    """One rounding to `dtype`. An input has no operands, and its roundings are independent."""
    if dtype is None:
        return y
    halves = {ALONE, repeating_dims(y, operands) if operands else ALONE}
    return replace(with_own_error(y, [y], unit(dtype), underflow(dtype), halves), peak=y.peak)


def held_sum(
    y: Tracked,
    squares: Tensor,
    count: float | Tensor,
    dtype: torch.dtype | None,
    *,
    product: bool = False,
) -> Tracked:
    """The roundings of `summed`, for the few partial sums that are stored in `dtype`."""
    if dtype is None:
        return y
    terms, u = torch.as_tensor(count, dtype=torch.float64, device=squares.device), unit(dtype)
    steps = (terms - 1).clamp(0, STORED_STEPS)
    if product and dtype == torch.float16:
        steps = steps.maximum(terms / INSTRUCTION_TERMS)
    variance = (squares / 2 + y.value.square() / 3).mul_(steps * (SUM_UNITS * u) ** 2)
    parts = Parts(y.parts)
    # A total that is not finite is so in any type.
    parts.add(RANDOM, variance.nan_to_num_(0, 0))
    parts.add(CEILING, (squares * terms).sqrt_().mul_(steps * u).nan_to_num_(0, 0))
    return replace(y, parts=parts)


def held_scan(
    y: Tracked, terms: Tensor, following: Tensor, dim: int, dtype: torch.dtype | None
) -> Tracked:
    """A running sum that is rounded at every step. `following` is the size of each next term."""
    if dtype is None:
        return y
    u, size, along = unit(dtype), y.value.abs(), frozenset({dim})
    variance = (size.square().cumsum(dim) + following.square()).mul_((SUM_UNITS * u) ** 2)
    # No partial sum, in any order, exceeds the sum of the terms' sizes.
    worst = terms.abs().cumsum(dim).cumsum(dim).add_(following).mul_(u)
    # A term below half an ulp of the running value is lost whole, and such losses need not cancel.
    lost = torch.where(terms.abs() <= u * size, terms, 0).cumsum(dim).abs_()
    parts = Parts(y.parts)
    parts.add(Key(Kind.RANDOM, along), nan_to(variance, math.inf))
    parts.add(CEILING, nan_to(worst, math.inf))
    return replace(y, parts=parts).with_jump(nan_to(lost, math.inf))
