"""Runs a reference several times, rounded at random, and learns each element's error from that."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ..tracing import TooLarge
from ..tracing.formats import ROUNDING_RMS, is_narrow, underflow, unit
from ..tracing.memory import available_bytes
from .calls import is_fp8
from .costs import OUTPUT_TENSORS
from .decisions import TURNING_RUNS, Decisions
from .dice import Dice
from .kernel import Kernel
from .pooling import pooled_variance, row_mean
from .precision import Precision, coarsest, working_unit
from .products import counting
from .running import Reference, refusing_for_memory
from .twins import component, is_real
from .widening import Arithmetic

RUNS, LEAST_RUNS = 8, 6
# An element's variance may be half of the truth, where its own runs happened to be quiet. This is
# 12 standard deviations even then.
DEVIATIONS = 17
# A kernel may turn other choices than the runs did. It gets so many of the jumps that its row saw.
JUMPS = 5
# No arithmetic is held to less than this many u of the working type, and the storing of its result.
LEAST_UNITS = 1.5
# How many of an output's values are looked at, to count the distinct ones.
COUNTED_VALUES = 2**13


@dataclass
class Scales:
    """For the tests of all elements together. The tensors have the output's shape."""

    weight: Tensor  # 1 over the deviation; 0 where an element takes no part
    own: Tensor  # the deviation by its own runs alone, times `weight`
    distinct: int  # equal values have equal errors, and so count once
    size_spread: float  # the relative standard deviation of the runs' root mean squares
    lean_spread: float  # the root mean square of the runs' leans


@dataclass
class Sampled:
    value: Tensor
    bound: Tensor | None
    scales: Scales | None = None  # None for what is exact, and for integers


class Sample:
    """The exact run is made at once, and raises NoBoundError."""

    def __init__(self, reference: Reference, accuracy: str) -> None:
        self._reference, self._accuracy, self._decisions = reference, accuracy, Decisions()
        self.flops: dict[str, float] = {}
        self.exact = reference.exactly(counting(self._decisions.recording(), accuracy, self.flops))
        self._outputs: list[Sampled] | None = None

    def outputs(self) -> list[Sampled]:
        if self._outputs is None:
            with refusing_for_memory(self._reference.device):
                self._outputs = self._estimate()
            self._decisions = Decisions()  # which frees what they recorded
        return self._outputs

    def _estimate(self) -> list[Sampled]:
        exact, free = self.exact, available_bytes(self._reference.device)
        if (needed := 8 * OUTPUT_TENSORS * sum(value.numel() for value in exact.values)) > free:
            raise TooLarge(needed, free)
        errors, jumps = self._errors(), self._jumps()
        return [
            _rounded(value, dtype, self._accuracy, errors.pop(0), jump)
            if is_real(dtype)
            else _whole(value, errors.pop(0), jump, self._decisions.turned_a_pick)
            for value, dtype, jump in zip(exact.values, exact.dtypes, jumps, strict=True)
        ]

    def _differences(self, arithmetic: Arithmetic) -> list[Tensor | None]:
        """Of one run from the exact one. None where it says nothing; a NaN means anything."""
        differences: list[Tensor | None] = [None] * len(self.exact.values)
        try:
            other = self._reference.run(arithmetic)
        except (RuntimeError, AssertionError, IndexError, ValueError):
            return differences  # an error broke a check, as that a matrix is positive definite
        for at, (x, value) in enumerate(zip(other.values, self.exact.values, strict=False)):
            if x.shape == value.shape:
                wide = value.dtype if value.is_complex() else torch.float64
                same = (x == value) | (x.isnan() & value.isnan())
                differences[at] = (x.to(wide) - value.to(wide)).masked_fill_(same, 0)
        return differences

    def _errors(self) -> list[list[Tensor]]:
        dtypes, device = self.exact.dtypes, self._reference.device
        narrow = all(is_narrow(dtype) for dtype in dtypes if is_real(dtype))
        errors: list[list[Tensor]] = [[] for _ in dtypes]
        for run in range(RUNS):
            kernel = Kernel(Precision(self._accuracy, narrow, Dice(run, RUNS, device)))
            differences = self._differences(self._decisions.following(kernel))
            for kept, error in zip(errors, differences, strict=True):
                kept.extend([] if error is None else [error])
        return errors

    def _jumps(self) -> list[Tensor | None]:
        jumps: list[Tensor | None] = [None] * len(self.exact.values)
        for run in range(TURNING_RUNS if self._decisions.any_open() else 0):
            dice = Dice(RUNS + run, RUNS, self._reference.device)
            for at, difference in enumerate(self._differences(self._decisions.turning(run, dice))):
                if difference is not None:
                    jump, before = difference.abs().nan_to_num_(math.inf, math.inf), jumps[at]
                    jumps[at] = jump if before is None else torch.maximum(before, jump)
        return jumps


def _whole(value: Tensor, errors: list[Tensor], jump: Tensor | None, anywhere: bool) -> Sampled:
    """An output of integers. An index that is in doubt may be any."""
    moves = [error.abs() for error in errors] + ([] if jump is None else [jump])
    bound = torch.stack(moves).amax(0) if moves else None
    if bound is None or not bound.any():
        return Sampled(value, None)
    return Sampled(value, bound.masked_fill_(bound > 0, math.inf) if anywhere else bound)


def _rounded(
    value: Tensor, dtype: torch.dtype, accuracy: str, errors: list[Tensor], jump: Tensor | None
) -> Sampled:
    size = value.abs().nan_to_num_(0, 0, 0)
    if len(errors) < LEAST_RUNS:
        return Sampled(value, size.fill_(math.inf))
    own = torch.zeros_like(size)
    for error in errors:
        own.add_(error.abs().square_(), alpha=1 / len(errors))
    own.nan_to_num_(math.inf, math.inf)
    variance = pooled_variance(own, size)
    coarse = coarsest(accuracy, dtype)
    if not is_fp8(dtype) and (coarse != component(dtype) or bool(own.any())):
        relative = ROUNDING_RMS * unit(coarse) + LEAST_UNITS * working_unit(dtype)
        least = size.mul(relative).add_(underflow(coarse)).square_()
        own, variance = torch.maximum(own, least), torch.maximum(variance, least)
    deviation, own = variance.sqrt_(), own.sqrt_()
    bound = deviation * DEVIATIONS
    if jump is not None and bool((turned := jump > deviation / 1000).any()):
        jump = jump.masked_fill_(~turned, 0)
        typical = row_mean(jump.square()).sqrt().mul_(turned)
        bound += jump + JUMPS * typical
        jump = torch.maximum(jump, typical)
        deviation, own = deviation.hypot(jump), own.hypot(jump)
    # An infinity or a NaN that every run gave is exact.
    bound.masked_fill_(~value.isfinite() & bound.isfinite(), 0)
    weight = deviation.reciprocal().nan_to_num_(0, 0, 0).mul_(value.isfinite())
    if value.is_complex() or not weight.any():
        return Sampled(value, bound)
    return Sampled(value, bound, _scales(value, weight, (own * weight).nan_to_num_(0), errors))


def _scales(value: Tensor, weight: Tensor, own: Tensor, errors: list[Tensor]) -> Scales:
    direction, sizes, leans = value.sign().nan_to_num_(0), [], []
    for error in errors:
        z = (error * weight).nan_to_num_(0, 0, 0)
        sizes.append(torch.linalg.vector_norm(z))
        leans.append(z.mul_(direction).sum())
    size, lean = torch.stack(sizes), torch.stack(leans) / own.sum()
    # An odd stride meets every column.
    stride = value.numel() // COUNTED_VALUES | 1
    counted = value.flatten()[::stride][weight.flatten()[::stride] > 0]
    return Scales(
        weight,
        own,
        len(counted.float().unique()),
        float((size.std() / size.mean()).nan_to_num(0)),
        float(lean.square().mean().sqrt().nan_to_num(0)),
    )
