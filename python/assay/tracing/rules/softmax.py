"""Softmax and its relatives. The largest element cancels out of these, and so does its error."""

from __future__ import annotations

import math
from dataclasses import replace

import torch

from ..formats import ROUNDING_VARIANCE, unit, working_type
from ..graph import reduced_dims
from ..tracked import CEILING, RANDOM, Parts, Tracked, nan_to
from .arithmetic import add, divide
from .elementwise import converted
from .functions import monotone
from .holding import held
from .step import Step, rule
from .sums import dropping, total


def _exponentials(
    x: Tracked, dims: list[int], dtype: torch.dtype, step: Step
) -> tuple[Tracked, Tracked, Tracked]:
    """The largest element, the others less that, and their exponentials."""
    largest = x.value.amax(dims, keepdim=True) if x.value.numel() else x.value.sum(dims, True)
    shift = Tracked(largest.nan_to_num(0, 0, 0), dtype)
    shifted = held(add(x, shift, dtype, -1), [x, shift], step.held)
    return shift, shifted, held(monotone("exp", shifted, dtype), [shifted], step.held)


@rule("_softmax", "_safe_softmax", "_log_softmax")
def _softmax(step: Step) -> Tracked:
    x, working = step.operand("self"), working_type(step.dtype)
    dims = reduced_dims(step.args, len(x.shape))
    _, shifted, powers = _exponentials(x, dims, working, step)
    denominator = held(total(powers, dims, working, held=step.held), [], step.held)
    if step.name == "_log_softmax":
        logarithm = held(monotone("log", denominator, working), [], step.held)
        return converted(add(shifted, logarithm, working, -1), step.dtype)
    del shifted
    if step.name == "_safe_softmax":
        # Attention gives zeros, not NaN, for a row that is all masked.
        empty = (x.value == -math.inf).all(dims, keepdim=True)
        denominator = replace(denominator, value=denominator.value.masked_fill(empty, 1))
    y = divide(powers, denominator, working)
    # A mask's zeros are exact.
    masked = x.value == -math.inf
    if masked.any():
        masked &= x.radius().isfinite()
        y.parts = Parts({key: torch.where(masked, 0, part) for key, part in y.parts.items()})
    return converted(y, step.dtype)


@rule("logsumexp")
def _logsumexp(step: Step) -> Tracked:
    """PyTorch has no fused kernel for this, so it stores each step in the result's type."""
    x = step.operand("self")
    dims = reduced_dims(step.args, len(x.shape))
    if all(x.shape[dim] == 1 for dim in dims):
        return dropping(x, dims, step)
    shift, _, powers = _exponentials(x, dims, step.dtype, step)
    denominator = held(total(powers, dims, step.dtype, held=step.held), [], step.held)
    logarithm = held(monotone("log", denominator, step.dtype), [], step.held)
    y = add(logarithm, shift, step.dtype)
    return dropping(y, dims, step)


@rule("assay::output_rounding")
def _output_rounding(step: Step) -> Tracked:
    """What the sum of dO·O gains from the rounding of O, and of the weights that made O."""
    weights, gradient, upstream, values = (
        step.args[name].real for name in ("self", "gradient", "upstream", "values")
    )
    u = max(unit(step.args["stored"]), unit(step.held or step.dtype))
    parts = Parts()
    for terms in (upstream * (weights @ values.mT), weights * gradient):
        variance = terms.square().sum(-1, keepdim=True).mul_(ROUNDING_VARIANCE * u**2)
        parts.add(RANDOM, nan_to(variance, math.inf))
        parts.add(CEILING, nan_to(terms.abs_().sum(-1, keepdim=True).mul_(u), math.inf))
    return Tracked(weights.new_zeros(step.shape), step.dtype, parts)
