"""Matrix products and convolutions."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from ..formats import is_narrow, unit, working_type
from ..multipliers import Multiplier, Rounding
from ..refusals import NoRule
from ..tracked import ALONE, CEILING, RANDOM, Key, Kind, Parts, Tracked, long_dims, nan_to
from . import contractions
from .arithmetic import add
from .carrying import Carried, plus
from .contractions import Contraction
from .elementwise import with_own_error
from .holding import held, held_sum
from .moves import reshaped
from .step import Step, rule
from .summation import MOST_DEPTH, SUM_UNITS, summed

# Winograd's F(4, 3) makes its last output from six products, weighted by 0, 1, -1, 8, -8 and 1.
# By the rows of its three matrices, their squares add up to this many times a plain sum's.
WINOGRAD_GAIN = (2 * 34 / 12 + 2 * 64 * 10 * 21 / 576 + 42) / 3
# The roundings of the three transforms, each counted as so many more terms of the sum.
WINOGRAD_DEPTH, FOURIER_DEPTH = 6, 60


def _rounded_operand(x: Tracked, rounding: Rounding | None) -> Tracked:
    if rounding is None:
        return x
    shared = long_dims(x.shape) if rounding.biased else ALONE
    return with_own_error(x, [x], rounding.unit, rounding.underflow, [shared])


def _truncation(parts: Parts, y: Tensor, squares: Tensor, count: int, how: Multiplier) -> None:
    """Tensor cores cut each partial sum towards zero, so their errors add up instead of cancelling.

    The k-th partial sum is k/n of y, and a random walk of size q. What is lost from the first is
    the same share of every result. 32 is for the alignment of the terms within one instruction.
    """
    drift = (count / 2 + 32) * unit(torch.float32) + how.drift
    parts.add(Key(Kind.RANDOM, long_dims(y.shape)), (y * drift).square_())
    parts.add(RANDOM, squares * drift**2)
    if how.drift:
        parts.add(CEILING, (squares * count).sqrt_().mul_(how.drift))


def _transforms(parts: Parts, step: Step, squares: Tensor, count: int) -> None:
    """A transform sums over the channels alone, but larger numbers, taken from a whole tile."""
    kernel = step.args["weight"].shape[2:]
    channels = count // math.prod(kernel)
    winograd = kernel == (3, 3)
    gain, depth = (WINOGRAD_GAIN**2, WINOGRAD_DEPTH) if winograd else (1, FOURIER_DEPTH)
    tile = squares
    for dim, size in enumerate(kernel, 2):
        if size > 1:
            lines = tile.reshape(math.prod(tile.shape[:dim]), 1, tile.shape[dim], -1)
            tile = torch.nn.functional.avg_pool2d(
                lines, (2 * size + 1, 1), 1, (size, 0), count_include_pad=False
            ).reshape(tile.shape)
    variance = tile * (gain * ((channels + depth) / 2) * (SUM_UNITS * unit(step.dtype)) ** 2)
    parts.add(RANDOM, variance)
    parts.add(CEILING, variance.sqrt())


class RunningProduct:
    """A sum of products, whose terms may come a few at a time."""

    def __init__(self, of: Contraction, how: Multiplier | None) -> None:
        assert how is not None
        self._of, self._how = of, how
        self._left, self._right = Carried(of.left), Carried(of.right)
        self._sums: list[Tensor] = []  # of the terms, and of their squares or an integer's sizes
        self._parts = Parts()

    def operands(self, a: Tracked, b: Tracked) -> tuple[Tracked, Tracked]:
        """As they reach the multiplier."""
        return _rounded_operand(a, self._how.left), _rounded_operand(b, self._how.right)

    def add(self, a: Tracked, b: Tracked) -> None:
        if a.parts:
            # The product of the two errors goes with the first.
            size = b.real.abs() + b.radius() if b.parts else b.real.abs()
            self._left.add(self._parts, a, b.real, size)
        if b.parts:
            self._right.add(self._parts, b, a.real, a.real.abs())
        times, measure = (
            self._of.left.times,
            torch.square if a.dtype.is_floating_point else torch.abs,
        )
        sums = [times(a.real, b.real), times(measure(a.real), measure(b.real))]
        self._sums = plus(self._sums, sums)

    def total(self, step: Step, bias: Tracked | None) -> Tracked:
        (value, squares), parts, count = self._sums, self._parts, self._of.count
        self._parts = Parts()
        self._left.finish(parts)
        self._right.finish(parts)
        if step.dtype.is_floating_point:
            _own_terms(parts, step, value, squares.clamp_(min=0), bias, count)
        # A convolution by transforms can come out a little below zero.
        parts = Parts({key: nan_to(part, math.inf).clamp_(min=0) for key, part in parts.items()})
        if step.dtype.is_floating_point:
            units = 2 if self._how.truncates else 1
            # A product may be stored before its bias is added. That rounding is one more than the
            # reference declares, so it is allowed once, where hard errors count twice.
            stored = 1 if bias is None else 0.5
            y = summed(
                Tracked(value, step.dtype, parts), squares, count, units=units, stored=stored
            )
            y = held_sum(y, squares, count, step.held, product=True)
            y = y if bias is None else held(y, [], step.held)
        elif value.numel() and float(squares.max()) >= 2**53:
            raise NoRule(f"no rule for {step.name} of integers whose sums exceed 2^53")
        else:
            y = Tracked(value.round_().long().to(step.dtype), step.dtype, parts)
        return y if bias is None else add(y, bias, step.dtype)


def _product(step: Step, a: Tracked, b: Tracked, bias: Tracked | None, of: Contraction) -> Tracked:
    running = RunningProduct(of, step.multiplier)
    running.add(*running.operands(a, b))
    return running.total(step, bias)


def _own_terms(
    parts: Parts, step: Step, value: Tensor, squares: Tensor, bias: Tracked | None, count: int
) -> None:
    """What a product can lose beyond a plain sum."""
    how, u = step.multiplier, unit(working_type(step.dtype))
    assert how is not None
    if how.truncates:
        _truncation(parts, value, squares, count, how)
    wide_convolution = step.name == "convolution" and not is_narrow(step.dtype)
    if wide_convolution and contractions.transformable(step.args) and value.numel():
        _transforms(parts, step, squares, count)
    if bias is not None:
        # A kernel may start from the bias, which is then in every partial sum.
        size = bias.value.abs()
        depth = min(count, MOST_DEPTH)
        parts.add(RANDOM, (value.abs() + size).mul_(size * (depth * (SUM_UNITS * u) ** 2)))
        parts.add(CEILING, size * (count * u))
        if how.truncates:
            parts.add(Key(Kind.RANDOM, long_dims(value.shape)), (size * (count * u)).square_())


def matrices(step: Step) -> tuple[Tracked, Tracked, Tracked | None]:
    """The two factors, and the bias."""
    if step.name == "addmm":
        return step.args["mat1"], step.args["mat2"], step.args["self"]
    return step.args["self"], step.args["mat2"], None


@rule("mm", "bmm", "addmm")
def _matrix_product(step: Step) -> Tracked:
    a, b, bias = matrices(step)
    return _product(step, a, b, bias, contractions.matrix_product(a.shape[-1]))


@rule("convolution")
def _convolution(step: Step) -> Tracked:
    x, weight, bias = (step.args[name] for name in ("input", "weight", "bias"))
    if bias is not None:
        bias = reshaped(bias, (*bias.shape, *[1] * (len(x.shape) - 2)))
    return _product(step, x, weight, bias, contractions.convolution(step.args))
