"""Sums and products along dimensions, whole and running."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from ..formats import underflow, unit, working_type
from ..graph import Shape, reduced_dims
from ..tracked import ALONE, CEILING, Dims, Key, Kind, Parts, Tracked, nan_to
from .carrying import plus
from .elementwise import rounded
from .holding import held_scan, held_sum
from .moves import moved, reshaped, without_dims
from .step import Step, rule
from .summation import SUM_UNITS, add_apart, added_together, summed, through_weights


def total(
    x: Tracked,
    dims: list[int],
    dtype: torch.dtype,
    *,
    mean: bool = False,
    held: torch.dtype | None = None,
) -> Tracked:
    """Keeps the dimensions."""
    if not dims or math.prod(x.shape[d] for d in dims) == 1:
        return x if x.dtype == dtype else Tracked(x.value.to(dtype), dtype, x.parts, x.lineage)
    running = RunningSum(x.shape, frozenset(dims), dtype)
    running.add(x)
    return running.total(mean=mean, held=held)


class RunningSum:
    """A sum along `dims` of a tensor of `shape`, which may come in pieces along `cut`."""

    def __init__(
        self, shape: Shape, dims: Dims, dtype: torch.dtype, cut: int | None = None
    ) -> None:
        self._shape, self._dims, self._dtype, self._cut = shape, dims, dtype, cut
        self._sums: list[Tensor] = []  # of the terms, and of their squares
        self._parts = Parts()
        self._open = Parts()  # errors that the pieces share, which add up before they are squared

    def add(self, x: Tracked) -> None:
        for key in x.parts:
            reach = added_together(x, key, self._dims)
            if self._cut in key.shared:
                self._open.add(key, reach)
            else:
                add_apart(self._parts, key, reach, self._dims, self._shape)
        dims, floating = sorted(self._dims), self._dtype.is_floating_point
        sums = [x.value.sum(dims, keepdim=True, dtype=None if floating else self._dtype)]
        sums += [x.value.square().sum(dims, keepdim=True)] if floating else []
        self._sums = plus(self._sums, sums)

    def total(self, *, mean: bool, held: torch.dtype | None) -> Tracked:
        parts = Parts(self._parts)
        for key, reach in self._open.items():
            add_apart(parts, key, reach, self._dims, self._shape)
        if not self._dtype.is_floating_point:
            return Tracked(self._sums[0], self._dtype, parts)
        (value, squares), count = self._sums, math.prod(self._shape[d] for d in self._dims)
        if mean:
            value, squares = value / count, squares / count**2
            parts = Parts({key: part / max(count, 1) ** key.power for key, part in parts.items()})
        y = summed(Tracked(value, self._dtype, parts), squares, count)
        return held_sum(y, squares, count, held)


def dropping(y: Tracked, dims: list[int], step: Step) -> Tracked:
    if y.shape == step.shape:
        return y
    return moved(y, lambda t: t.reshape(step.shape), lambda shared: without_dims(shared, dims))


@rule("sum", "mean")
def _sum(step: Step) -> Tracked:
    x = step.operand("self")
    dims = reduced_dims(step.args, len(x.shape))
    y = total(x, dims, step.dtype, mean=step.name == "mean", held=step.held)
    return dropping(y, dims, step)


def _counts(x: Tracked, dim: int) -> Tensor:
    """How many terms each element of a running sum has."""
    counts = torch.arange(1, x.shape[dim] + 1, dtype=torch.float64, device=x.value.device)
    return counts.view(-1, *[1] * (-1 - dim))


@rule("cumsum")
def _cumsum(step: Step) -> Tracked:
    x = step.operand("self")
    if not x.shape:
        return total(x, [], step.dtype)
    (dim,) = reduced_dims(step.args, len(x.shape))
    along = frozenset({dim})
    parts = through_weights(x, lambda t: t.cumsum(dim), 1, along, along)
    if not step.dtype.is_floating_point:
        return Tracked(x.value.cumsum(dim, dtype=step.dtype), step.dtype, parts)
    y = Tracked(x.value.cumsum(dim), step.dtype, parts)
    following = _following(x.value, dim)
    squares = x.value.square().cumsum(dim).add_(following.square())
    y = summed(y, squares, _counts(x, dim), shared=along)
    return held_scan(y, x.value, following, dim, step.held)


def _following(terms: Tensor, dim: int) -> Tensor:
    """The size of each next term. An exclusive scan may add that, and take it off again.

    The reference may have cut off the one after the last, for which the largest stands in.
    """
    size = terms.abs().nan_to_num_(0, 0)
    if not size.numel():
        return size
    return torch.cat([size.narrow(dim, 1, size.shape[dim] - 1), size.amax(dim, keepdim=True)], dim)


def _running_product(x: Tracked, dim: int, dtype: torch.dtype, held: torch.dtype | None) -> Tracked:
    along, working = frozenset({dim}), working_type(dtype)
    # The running value's type. Its range matters only where the reference declares it too.
    running = held or working
    largest = torch.finfo(dtype if held == dtype else working).max if dtype.is_floating_point else 0
    value = x.value.cumprod(dim)
    size, counts = value.abs().double(), _counts(x, dim)
    y = Tracked(value if dtype.is_floating_point else value.to(dtype), dtype)
    if x.parts:
        # Every factor at the far end of its interval. Unlike relative errors, this survives a zero.
        furthest = (x.real.abs() + x.radius()).cumprod(dim)
        y = y.with_jump(nan_to((furthest - size).abs_(), math.inf))
    if not dtype.is_floating_point:
        return y
    # In any order, each of the multiplications rounds the whole product.
    worst = size * (counts * unit(running))
    variance = (size * (SUM_UNITS * unit(running))).square_().mul_(counts)
    y.parts.add(Key(Kind.RANDOM, along), variance.add_(torch.finfo(torch.float64).tiny))
    y.parts.add(CEILING, worst)
    # A product that has underflowed stays zero, while the true one may grow again.
    logs = x.value.abs().clamp_(min=underflow(running)).log_().cumsum(dim)
    growth = (logs - logs.cummin(dim).values).exp_()
    y.parts.add(Key(Kind.HARD, along), nan_to(growth, math.inf).mul_(underflow(running)))
    y = rounded(y, [], 1, shared=ALONE)
    # And one that has overflowed stays infinite.
    return y.unknown_at((size > largest).cumsum(dim) > 0)


@rule("cumprod", "prod")
def _product(step: Step) -> Tracked:
    x = step.operand("self")
    if step.args.get("dim") is None or not x.shape:
        x, dim = reshaped(x, (x.value.numel(),)), -1
    else:
        (dim,) = reduced_dims(step.args, len(x.shape))
    if x.shape[dim] == 0:
        return Tracked.exact(
            torch.ones(step.shape, dtype=step.dtype, device=step.device), step.dtype
        )
    y = _running_product(x, dim, step.dtype, step.held)
    if step.name == "prod":
        y = moved(y, lambda t: t.narrow(dim, x.shape[dim] - 1, 1), lambda shared: shared)
    return dropping(y, [dim], step)
