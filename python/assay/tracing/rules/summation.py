"""The error that a sum makes itself, and what it does to the errors of its terms."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from ..formats import ROUNDING_VARIANCE, is_narrow, underflow, unit, working_type
from ..graph import Shape
from ..tracked import ALONE, CEILING, RANDOM, Dims, Key, Kind, Parts, Tracked, nan_to
from .elementwise import with_own_error

# No kernel adds more terms than this one after another: longer sums are split.
MOST_DEPTH = 2**15
# A sum's roundings reach this many u, for each square root of the squares of its partial sums.
SUM_UNITS = 8
# Up to this many terms, twice the sum of their worst cases is less than their statistical reach.
FEW_TERMS = ROUNDING_VARIANCE / 4


def summed(
    y: Tracked,
    squares: Tensor,
    count: float | Tensor,
    *,
    units: float = 1,
    shared: Dims = ALONE,
    stored: float = 1,
) -> Tracked:
    """Adds the roundings of a sum of `count` terms, whose squares add up to `squares`, q².

    Each partial sum is rounded. With the terms in no particular order, the k-th of n is k/n of the
    sum y and a random walk of k/n of q², so their squares add up to n·y²/3 + n·q²/2. One more of
    each is for the terms' own rounding, and for a last scaling. `units` is what one addition loses,
    and `stored` how many times the storing of the result counts.
    """
    u = unit(working_type(y.dtype))
    terms = torch.as_tensor(count, dtype=torch.float64, device=squares.device)
    depth = terms.clamp(max=MOST_DEPTH)
    variance = (squares * (depth / 2 + 1)).add_(y.value.square().mul_(depth / 3 + 1))
    # Without the floor, the square of a float64 error could underflow and pass for no error.
    variance.mul_((SUM_UNITS * u) ** 2).add_(torch.finfo(torch.float64).tiny)
    # No partial sum exceeds the sum of the terms' sizes, and that is at most √n·q.
    worst = squares.sqrt().mul_(terms.sqrt() * (terms * units * u))
    # Each term and each partial sum may underflow.
    worst.add_(terms * torch.finfo(working_type(y.dtype)).tiny)
    variance.add_((terms * torch.finfo(working_type(y.dtype)).tiny) ** 2)
    parts = Parts(y.parts)
    parts.add(Key(Kind.RANDOM, shared), nan_to(variance, math.inf))
    parts.add(CEILING, nan_to(worst, math.inf))
    # Sums are made in the working type. All that is left is to store the result.
    relative = u + (stored * unit(y.dtype) if is_narrow(y.dtype) else 0)
    return with_own_error(replace(y, parts=parts), [], relative, underflow(y.dtype))


def through_weights(
    x: Tracked, apply: Callable[[Tensor], Tensor], weight: float | Tensor, dims: Dims, spread: Dims
) -> Parts:
    """The errors of `apply(x)`, a sum along `dims` with weights from 0 to `weight`.

    One term reaches several results along `spread`, which then share its error.
    """
    parts = Parts()
    for key in x.parts:
        part = x.full(key)
        if key.kind is not Kind.RANDOM:
            part = apply(part)
        elif key.shared & dims:
            part = apply(part.sqrt()).square_()
        else:
            part = apply(part) * weight
        parts.add(Key(key.kind, key.shared | spread), part)
    return parts


def _total(part: Tensor, over: Dims) -> Tensor:
    return part.sum(sorted(over), keepdim=True) if over else part


def added_together(x: Tracked, key: Key, dims: Dims) -> Tensor:
    """The first half of what a sum along `dims` does to an error: where it is shared, it adds up.

    A variance comes back as its root, if any did.
    """
    together = dims & key.shared
    part = x.full(key)
    return _total(part.sqrt() if together and key.kind is Kind.RANDOM else part, together)


def add_apart(parts: Parts, key: Key, reach: Tensor, dims: Dims, shape: Shape) -> None:
    """The second half: along the other dimensions, it cancels. `shape` is that of all the terms."""
    apart = dims - key.shared
    random = RANDOM._replace(shared=key.shared - dims)
    if key.kind is Kind.RANDOM:
        parts.add(random, _total(reach.square() if dims & key.shared else reach, apart))
    elif key.kind is Kind.CEILING or math.prod(shape[d] for d in apart) <= FEW_TERMS:
        parts.add(Key(key.kind, key.shared - dims), _total(reach, apart))
    else:
        parts.add(random, _total(reach.square(), apart).mul_(ROUNDING_VARIANCE))
        parts.add(CEILING, _total(reach, apart))
