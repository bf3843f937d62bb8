"""The tests of all the elements together, which see a small error that is everywhere."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from ..tracing import Part
from .sample import DEVIATIONS, Sampled, Scales

# The limits, in deviations. Each grows by so many of the spreads that the runs themselves show.
SIZE_LIMIT, SIZE_SPREADS = 3, 20
LEAN_LIMIT, LEAN_SPREADS = 1, 8
# Among fewer distinct values than this, one that the runs underrate would decide. So none is held
# to a bound this many times narrower than its own.
FEW_VALUES, MOST_NARROWING = 16, 3


@dataclass
class Finding:
    used: float  # the largest statistic over its limit; above 1 fails
    reason: str  # for a failure
    resolution: float  # the least error, as a share of every element, that would be caught


class _Sums(NamedTuple):
    """Over the elements that count, each in its own deviations."""

    elements: float
    squares: float  # of the errors, with the far ones cut short: those are for the bound to judge
    uncut_squares: float
    outwards: float  # the errors, counted away from zero
    own: float  # see Scales
    value_squares: float
    value_sizes: float


class Together:
    def __init__(self, sampled: Callable[[int], Sampled | None]) -> None:
        """`sampled` gives an output by its position: all of it, or only its first rows."""
        self._sampled = sampled
        self._sums: dict[int, tuple[Scales, Tensor]] = {}

    def add(self, part: Part, got: Tensor, ignored: Tensor | None) -> None:
        sampled = self._sampled(part.position)
        if sampled is None or (scales := sampled.scales) is None:
            return
        if (places := _overlap(part, sampled.value)) is None:
            return
        in_part, in_sample = places
        value, weight, got = sampled.value[in_sample], scales.weight[in_sample], got[in_part]
        # The two float64 values differ where they have settled a tie differently, or where the
        # first rows alone give another answer than they do among the rest.
        counts = (weight > 0) & got.isfinite() & ((part.value[in_part] - value).abs_() * weight < 3)
        if part.bound is not None:
            bound = part.bound.expand(part.value.shape)[in_part]
            counts &= bound.isfinite()
            if scales.distinct < FEW_VALUES:
                weight = torch.minimum(weight, MOST_NARROWING * DEVIATIONS / bound)
        if ignored is not None:
            counts &= ~ignored.expand(part.value.shape)[in_part]
        weight = weight * counts
        uncut, size = ((got - value) * weight).nan_to_num_(0), (value * weight).nan_to_num_(0)
        z, own = uncut.clamp(-DEVIATIONS, DEVIATIONS), scales.own[in_sample] * counts
        terms = counts, z.square(), uncut.square_(), z * size.sign(), own, size.square(), size.abs()
        sums = torch.stack([term.sum(dtype=torch.float64) for term in terms])
        before = self._sums.get(part.position)
        self._sums[part.position] = scales, sums if before is None else sums + before[1]

    def findings(self) -> dict[int, Finding]:
        found = {
            position: _finding(scales, _Sums(*sums.tolist()))
            for position, (scales, sums) in self._sums.items()
        }
        return {at: finding for at, finding in found.items() if finding is not None}


def _overlap(part: Part, sample: Tensor) -> tuple[tuple[slice, ...], tuple[slice, ...]] | None:
    """Where the part and the sample, which starts at the output's first element, both lie."""
    in_part, in_sample = [], []
    for dim, (length, sampled) in enumerate(zip(part.value.shape, sample.shape, strict=True)):
        first = part.first if dim == part.dim % sample.dim() else 0
        if (count := min(length, sampled - first)) <= 0:
            return None
        in_part.append(slice(count))
        in_sample.append(slice(first, first + count))
    return tuple(in_part), tuple(in_sample)


def _finding(scales: Scales, sums: _Sums) -> Finding | None:
    distinct = min(sums.elements, scales.distinct)
    if not distinct or not sums.own:
        return None
    size, lean = math.sqrt(sums.squares / sums.elements), sums.outwards / sums.own
    size_limit = SIZE_LIMIT + SIZE_SPREADS * max(scales.size_spread, (2 * distinct) ** -0.5)
    lean_limit = LEAN_LIMIT + LEAN_SPREADS * max(scales.lean_spread, distinct**-0.5)
    resolution = math.inf
    if sums.value_squares:
        by_size = size_limit * math.sqrt(sums.elements / sums.value_squares)
        resolution = min(by_size, lean_limit * sums.own / sums.value_sizes)
    reason = ""
    if size > size_limit or (distinct < FEW_VALUES and abs(lean) > lean_limit):
        times = math.sqrt(sums.uncut_squares / sums.elements)
        reason = f"its errors together are {times:.3g} times what rounding explains"
    elif lean < -lean_limit:
        reason = "its errors lean towards zero, as those of a cast that truncates do"
    elif lean > lean_limit:
        reason = "its errors lean away from zero, as those of a factor that is too large do"
    return Finding(max(size / size_limit, abs(lean) / lean_limit), reason, resolution)
