"""Outputs that may come in any one order along their last axis."""

from __future__ import annotations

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


def in_order_of(values: Mapping[str, Tensor], got: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """`got`, all moved alike so that each element meets its like in `values`.

    Integers decide first. One that the other side lacks, as after a tie, takes a place left over.
    """
    ours, theirs = [], []
    for name in sorted(values, key=lambda name: values[name].is_floating_point()):
        value = values[name]
        given = got[name].detach().to(value.device)
        if value.numel() == 0:
            return {}
        if value.is_floating_point():
            ours.append(value)
            theirs.append(given.double())
        else:
            value, given, last = value.long(), given.long(), torch.iinfo(torch.int64).max
            ours.append(value.where(is_among(value, given), last))
            theirs.append(given.where(is_among(given, value), last))
    order = sorting(theirs).gather(-1, sorting(ours).argsort(-1))
    return {name: got[name].detach().to(order.device).gather(-1, order) for name in values}
