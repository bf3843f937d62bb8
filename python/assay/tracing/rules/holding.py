"""What it costs to hold a value in 16 bits, in the classes of accuracy that allow it.

The allowances stop where a bug would pass with them. On randn, one lost term is still caught among
4,096 of a product, or 1,024 of a plain sum.

PyTorch's bfloat16 cumsum of 32,768 terms of rand should reach 16,384. Emulated, it reaches about
15,600 on 4 rows, in blocks of 1,024, which passes as bf16; and 4,096 on 32,768 rows, in blocks of
32, which is wrong. The first loses more than a block's worth itself. So on rand only an early lost
block is caught, and on randn a late one too.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ..formats import ROUNDING_RMS, underflow, unit
from ..tracked import ALONE, CEILING, RANDOM, Key, Kind, Parts, Tracked, nan_to
from .elementwise import repeating_dims, with_own_error
from .summation import SUM_UNITS

# A sum's partial results may be stored this many times on the way to each total, as those of
# several blocks are. A bound for a whole loop in 16 bits would exceed the terms that it can lose.
STORED_STEPS = 4
# Tensor cores can keep a float16 sum, which each instruction rounds after adding this many terms.
INSTRUCTION_TERMS = 16
# A scan may round at every step up to the first of these over u terms: 1,024 in bfloat16. A longer
# one would lose most of its terms, so it goes by blocks, of which it has at most the second over u.
SERIAL_LOSS, BLOCKS_LOSS = 4, 1 / 8
# The errors of such a row are one random walk, and not a new draw for each of its many elements.
WALK_SIGMAS = 7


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


def scan_block(length: int, dim: int, dtype: torch.dtype) -> int:
    """How many terms a scan in `dtype` joins in one tree, before it carries their total on.

    PyTorch's takes them one by one along any dimension but the last, which is -1.
    """
    if dim != -1 or length * unit(dtype) <= SERIAL_LOSS:
        return 1
    return 1 << math.ceil(math.log2(length * unit(dtype) / BLOCKS_LOSS))


def carry_steps(sums: Tensor, dim: int, block: int) -> tuple[Tensor, Tensor]:
    """Where a scan rounds the value that it carries on, and what it adds to that there.

    At worst the carry joins a block's first term, and so passes through each level of its tree.
    """
    places = torch.arange(sums.shape[dim], device=sums.device)
    count = places % block + 1
    rounds = (count & (count - 1) == 0).view(-1, *[1] * (-1 - dim))
    from_zero = torch.cat([torch.zeros_like(sums.narrow(dim, 0, 1)), sums], dim)
    before = from_zero.index_select(dim, places + 1 - (count + 1) // 2)
    return rounds, torch.where(rounds, sums - before, 0)


def held_scan(
    y: Tracked, terms: Tensor, following: Tensor, dim: int, dtype: torch.dtype | None
) -> Tracked:
    """A running sum that is held in `dtype`. `following` is the size of each next term."""
    if dtype is None or not terms.numel():
        return y
    u, size, block = unit(dtype), y.value.abs(), scan_block(terms.shape[dim], dim, dtype)
    rounds, added = carry_steps(y.value, dim, block)
    squares = torch.where(rounds, size.square(), 0).cumsum(dim).add_(following.square())
    # Each level of a tree rounds the sums of its branches, and a result's own way off the carry's.
    levels = math.log2(block)
    if levels:
        squares += (terms.square().cumsum(dim) + size.cummax(dim).values.square()) * levels
    variance = squares.mul_(((WALK_SIGMAS * ROUNDING_RMS if levels else SUM_UNITS) * u) ** 2)
    # No partial sum, in any order, exceeds the sum of the terms' sizes.
    worst = terms.abs().cumsum(dim).cumsum(dim).add_(following).mul_(u)
    # What is below half an ulp of the running value is lost whole, and such losses need not cancel.
    lost = torch.where(added.abs() <= u * size, added, 0).cumsum(dim).abs_()
    parts = Parts(y.parts)
    parts.add(Key(Kind.RANDOM, frozenset({dim})), nan_to(variance, math.inf))
    parts.add(CEILING, nan_to(worst, math.inf))
    return replace(y, parts=parts).with_jump(nan_to(lost, math.inf))
