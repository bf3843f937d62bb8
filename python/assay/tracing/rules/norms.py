"""Variances, and the step that layer, group, batch and instance norms have in common."""

from __future__ import annotations

import math
from dataclasses import replace

from ..graph import reduced_dims
from ..tracked import Parts, Tracked, nan_to
from .arithmetic import add, divide, multiply
from .elementwise import as_tracked, converted
from .functions import monotone
from .holding import held
from .step import Step, rule
from .sums import dropping, total


def _deviations(x: Tracked, dims: list[int], step: Step) -> Tracked:
    """From the mean, for squaring. The terms' errors move the mean, but a sum of squares is at its
    least about the mean, and does not feel that. The mean's own roundings do count, since Welford's
    method uses a running mean."""
    mean = held(total(Tracked(x.value, x.dtype), dims, x.dtype, mean=True), [], step.held)
    return held(add(x, mean, x.dtype, -1), [x, mean], step.held)


@rule("var")
def _variance(step: Step) -> Tracked:
    x, dtype = step.args["self"], step.dtype
    dims = reduced_dims(step.args, len(x.shape))
    deviations = _deviations(x, dims, step)
    squares = total(multiply(deviations, deviations, dtype), dims, dtype, held=step.held)
    count = max(math.prod(x.shape[d] for d in dims) - step.args["correction"], 0)
    return dropping(divide(squares, as_tracked(count, dtype, step.device), dtype), dims, step)


@rule("assay::normalize")
def _normalize(step: Step) -> Tracked:
    """(x - mean) / √(variance + eps)."""
    given, dtype, stored = step.args["self"], step.dtype, step.args["stored"]
    dims = reduced_dims(step.args, len(given.shape))
    shared = [key for key in given.parts if key.shared.intersection(dims)]
    x = replace(given, parts=Parts({k: part for k, part in given.parts.items() if k not in shared}))

    deviations = _deviations(x, dims, step)
    squares = multiply(deviations, deviations, dtype)
    variance = held(total(squares, dims, dtype, mean=True, held=step.held), [], step.held)
    del squares
    variance = add(variance, step.operand("eps"), dtype)
    scale = held(converted(monotone("rsqrt", variance, dtype), stored), [], step.held)
    if x.parts or stored != dtype or step.held:
        mean = held(
            converted(total(x, dims, dtype, mean=True, held=step.held), stored), [], step.held
        )
        deviations = held(add(x, mean, dtype, -1), [x, mean], step.held)
    y = multiply(deviations, scale, dtype)
    del deviations

    # A norm removes what moves or scales a whole row, and passes on the rest. Taken through the
    # mean and the variance, a shared error would instead count three times, in every layer. What is
    # left where an error moves or scales half of the row is half of that, everywhere.
    parts = Parts(y.parts)
    given.took_statistical |= bool(shared)
    for key in shared:
        own = given.full(key).pow(2 / key.power)
        left = (y.value.square() + 1).mul_(own.mean(dims, keepdim=True) / 2)
        left = left.maximum(own).mul_((scale.value + scale.radius()).square())
        parts.add(key, nan_to(left.pow_(key.power / 2), math.inf))
    return replace(y, parts=parts)
