"""Judging an answer against a solution, and rounding as narrower hardware does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from assay import tracing
from assay.tracing import Solution
from torch import Tensor
from torch.utils._pytree import tree_leaves

U = 2.0**-24
FLOATS = [torch.float32, torch.bfloat16, torch.float16]


def solve(function: Callable[..., Any], inputs: Sequence[Tensor], **options: Any) -> Solution:
    """Where new tensors are made, which the `device` fixture sets."""
    return tracing.solve(function, inputs, device=str(torch.get_default_device()), **options)


def used(solution: Solution, answer: Any) -> float:
    """The largest share of its bound that an element uses. Above 1, the answer is wrong."""
    got = [x.detach() for x in tree_leaves(answer)]
    most = 0.0
    for x, value, bound in zip(got, solution.settle(got), solution.bounds, strict=True):
        assert x.shape == value.shape
        limit = torch.zeros(()) if bound is None else bound
        assert (limit >= 0).all()
        same = (x.double() == value) | (x.double().isnan() & value.isnan()) | limit.isinf()
        share = ((x.double() - value.double()).abs() / limit).nan_to_num(torch.inf)
        if not same.all():
            most = max(most, float(share[~same].max()))
    return most


def eager_uses(function: Callable[..., Any], *inputs: Tensor) -> float:
    return used(solve(function, inputs), function(*(x.clone() for x in inputs)))


def bound_of(solution: Solution, position: int = 0) -> Tensor:
    bound = solution.bounds[position]
    assert bound is not None
    return bound


def width(solution: Solution, position: int = 0) -> float:
    """A typical bound, as a share of a typical value."""
    return float(bound_of(solution, position).mean() / solution.values[position].abs().mean())


def gradients(function: Callable[..., Tensor]) -> Callable[..., tuple[Tensor, ...]]:
    """Takes the result's gradient first, and gives one for each floating-point input."""

    def reference(upstream: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
        given = [x.detach().requires_grad_(x.is_floating_point()) for x in inputs]
        leaves = [x for x in given if x.requires_grad]
        return tuple(torch.autograd.grad(function(*given), leaves, upstream))

    return reference


def truncated(x: Tensor, bits: int) -> Tensor:
    """Cut towards zero, to `bits` bits after the point."""
    fraction, exponent = torch.frexp(x.double())
    return torch.ldexp((fraction * 2.0 ** (bits + 1)).trunc(), exponent - bits - 1)


def serial_sum(terms: Tensor) -> Tensor:
    """Along the last dimension, one after another, in the terms' own type."""
    total = torch.zeros_like(terms[..., 0])
    for term in terms.unbind(-1):
        total = total + term
    return total
