"""Matrix products and convolutions."""

from __future__ import annotations

import math
from dataclasses import replace

import torch
from torch import Tensor

from ..formats import ROUNDING_VARIANCE, is_narrow, unit, working_type
from ..multipliers import Multiplier, Rounding
from ..refusals import NoRule
from ..tracked import ALONE, CEILING, RANDOM, Key, Kind, Parts, Tracked, long_dims, nan_to
from . import contractions
from .arithmetic import add
from .contractions import Contraction, Side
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


def _carry(parts: Parts, x: Tracked, side: Side, other: Tensor, other_size: Tensor) -> None:
    """Adds what becomes of the errors of `x`, one of the operands."""
    worst = x.parts.total(Kind.HARD, Kind.CEILING)
    assert worst is not None
    parts.add(CEILING, side.times(worst.expand(x.shape), other_size))

    # Weights of either sign make errors cancel, whether the terms share them or not...
    variances, sharing = Parts(), Parts()
    for key in x.parts.keys() - {CEILING}:
        hard, summed_over = key.kind is Kind.HARD, bool(key.shared & side.summed)
        variance = x.parts[key].square() * ROUNDING_VARIANCE if hard else x.parts[key]
        # A shared error times a sum of weights is a product of two normal variables, whose tail is
        # longer. The bias of a rounding is left to _coherent().
        variances.add(
            Key(Kind.RANDOM, ALONE if hard and summed_over else side.kept(key.shared)),
            2 * variance if summed_over and not hard else variance,
        )
        if summed_over:
            sharing.add(key, x.parts[key])
    other_squares = other_size.square()
    for key, variance in variances.items():
        parts.add(key, side.times(variance.expand(x.shape), other_squares))
    if sharing:
        _coherent(parts, replace(x, parts=sharing), side, other, other_squares)
    # ...but results that use the same element, with weights of one sign, share its error.
    if (common := side.common(other)) is not None:
        shared = frozenset().union(side.reused, *(key.shared for key in variances))
        variance = variances.total(Kind.RANDOM)
        assert variance is not None
        parts.add(Key(Kind.RANDOM, shared), side.times(variance.expand(x.shape), common.square()))


def _coherent(parts: Parts, x: Tracked, side: Side, other: Tensor, other_squares: Tensor) -> None:
    """An error that the terms share moves them all one way, as a mean's does, or scales them all,
    as a denominator's does. Then it meets the signed sum of the weights, or of the products."""
    for kind in (Kind.HARD, Kind.RANDOM):
        if (part := x.parts.total(kind)) is None:
            continue
        reach = (2 * part if kind is Kind.HARD else part.sqrt()).expand(x.shape)
        shifted = side.times(reach, other).square_()
        scaled = side.times(reach.copysign(x.real), other).square_()
        apart = side.times(reach.square(), other_squares)
        variance = torch.maximum(shifted, scaled)
        if kind is Kind.HARD:
            # Either sum may cancel by chance, where the errors follow neither pattern exactly.
            variance = torch.maximum(variance, apart)
        else:
            # _carry() has counted this much already.
            variance = variance.sub_(apart, alpha=2).clamp_(min=0)
        shared = frozenset().union(*(key.shared for key in x.parts if key.kind is kind))
        parts.add(Key(Kind.RANDOM, side.kept(shared) | side.reused), variance)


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


def _product(step: Step, a: Tracked, b: Tracked, bias: Tracked | None, of: Contraction) -> Tracked:
    how = step.multiplier
    assert how is not None
    a, b = _rounded_operand(a, how.left), _rounded_operand(b, how.right)
    value, parts = of.left.times(a.real, b.real), Parts()
    if a.parts:
        # The product of the two errors goes with the first.
        size = b.real.abs() + b.radius() if b.parts else b.real.abs()
        _carry(parts, a, of.left, b.real, size)
    if b.parts:
        _carry(parts, b, of.right, a.real, a.real.abs())
    if step.dtype.is_floating_point:
        squares = of.left.times(a.value.square(), b.value.square()).clamp_(min=0)
        _own_terms(parts, step, value, squares, bias, of.count)
    # A convolution by transforms can come out a little below zero.
    parts = Parts({key: nan_to(part, math.inf).clamp_(min=0) for key, part in parts.items()})
    if step.dtype.is_floating_point:
        units = 2 if how.truncates else 1
        # A product may be stored before its bias is added. That rounding is one more than the
        # reference declares, so it is allowed once, where hard errors count twice.
        stored = 1 if bias is None else 0.5
        y = summed(Tracked(value, step.dtype, parts), squares, of.count, units=units, stored=stored)
        y = held_sum(y, squares, of.count, step.held, product=True)
        y = y if bias is None else held(y, [], step.held)
    elif value.numel() and float(of.left.times(a.real.abs(), b.real.abs()).max()) >= 2**53:
        raise NoRule(f"no rule for {step.name} of integers whose sums exceed 2^53")
    else:
        y = Tracked(value.round_().long().to(step.dtype), step.dtype, parts)
    return y if bias is None else add(y, bias, step.dtype)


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


@rule("mm", "bmm", "addmm")
def _matrix_product(step: Step) -> Tracked:
    bias = step.args["self"] if step.name == "addmm" else None
    a, b = step.args["self" if bias is None else "mat1"], step.args["mat2"]
    return _product(step, a, b, bias, contractions.matrix_product(a.shape[-1]))


@rule("convolution")
def _convolution(step: Step) -> Tracked:
    x, weight, bias = (step.args[name] for name in ("input", "weight", "bias"))
    if bias is not None:
        bias = reshaped(bias, (*bias.shape, *[1] * (len(x.shape) - 2)))
    return _product(step, x, weight, bias, contractions.convolution(step.args))
