"""Outputs that may come in any one order along their last axis."""

from __future__ import annotations

import math
from collections.abc import Mapping

import torch
from torch import Tensor


def is_among(numbers: Tensor, others: Tensor) -> Tensor:
    """Row by row."""
    ordered = others.sort(-1).values.contiguous()
    at = torch.searchsorted(ordered, numbers.contiguous()).clamp_(max=others.shape[-1] - 1)
    return ordered.gather(-1, at) == numbers


def sorting(keys: list[Tensor]) -> Tensor:
    """By the first key, and among equals by the next."""
    order = keys[-1].argsort(dim=-1, stable=True)
    for key in reversed(keys[:-1]):
        order = order.gather(-1, key.gather(-1, order).argsort(dim=-1, stable=True))
    return order


def in_order_of(
    values: Mapping[str, Tensor], got: Mapping[str, Tensor], free: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """`got`, all moved alike so that each element meets its like in `values`.

    Integers decide first, and then the widest type. An integer that the other side lacks, as after
    a tie, takes a place left over. The places that `free` masks stay as they are.
    """
    ours, theirs, wide = [], [], {}
    for name in sorted(values, key=lambda n: (values[n].is_floating_point(), -got[n].itemsize)):
        value = values[name]
        if value.numel() == 0:
            return {}
        given = got[name].to(value.device)
        wide[name] = given = given.double() if given.is_floating_point() else given.long()
        if value.is_floating_point():
            value, last = value.to(got[name].dtype).double(), math.inf
        else:
            value, given, last = value.long(), given.long(), torch.iinfo(torch.int64).max
        if name in free:
            value, given = (x.masked_fill(free[name].to(x.device), last) for x in (value, given))
        if not value.is_floating_point():
            value, given = (
                value.where(is_among(value, given), last),
                given.where(is_among(given, value), last),
            )
        ours.append(value)
        theirs.append(given)
    order = sorting(theirs).gather(-1, sorting(ours).argsort(-1))
    return {name: given.gather(-1, order) for name, given in wide.items()}
