"""Operations that pick elements by their order. Close candidates may change places."""

from __future__ import annotations

import torch
from torch import Tensor

from ..graph import reduced_dims
from ..ties import Candidates
from ..tracked import Parts, Tracked
from .moves import reshaped
from .step import Step, rule
from .sums import dropping


def _candidates(x: Tracked, dim: int, count: int, *, largest: bool) -> Candidates:
    """Intervals, turned round if need be so that the first to be picked is the highest."""
    middle = x.real if largest else -x.real
    if not x.parts:
        return Candidates(middle, middle, dim, count)
    radius = x.radius()
    return Candidates(middle - radius, middle + radius, dim, count)


def extreme_along(x: Tracked, dims: list[int], *, largest: bool) -> Tracked:
    """The largest error among those that may be the extreme. Keeps the dimensions."""
    value = (torch.amax if largest else torch.amin)(x.value, dims, keepdim=True)
    parts = Parts()
    if x.parts:
        field = _candidates(x, 0, 1, largest=largest)
        beaten = field.high < field.low.amax(dims, keepdim=True)
        for key, part in x.parts.items():
            parts.add(key, torch.where(beaten, 0, part).amax(dims, keepdim=True))
    return Tracked(value, x.dtype, parts, x.lineage)


def _indices(step: Step, indices: Tensor, candidates: Candidates) -> Tracked:
    step.candidates.append(candidates)
    return Tracked(indices, torch.int64).unknown_at(candidates.ambiguous())


@rule("amax", "amin")
def _amax(step: Step) -> Tracked:
    x = step.args["self"]
    dims = reduced_dims(step.args, len(x.shape))
    return dropping(extreme_along(x, dims, largest=step.name == "amax"), dims, step)


def _line(step: Step) -> tuple[Tracked, int]:
    x = step.args["self"]
    if step.args["dim"] is None or not x.shape:
        return reshaped(x, (x.value.numel(),)), -1
    return x, reduced_dims(step.args, len(x.shape))[0]


@rule("max", "min", "argmax", "argmin")
def _argmax(step: Step) -> Tracked | tuple[Tracked, Tracked | None]:
    (x, dim), largest = _line(step), step.name.endswith("max")
    indices = None
    if step.wants_indices:
        first = (torch.max if largest else torch.min)(x.value, dim, keepdim=True).indices
        indices = _indices(step, first, _candidates(x, dim, 1, largest=largest))
        indices = dropping(indices, [dim], step)
        if step.name.startswith("arg"):
            return indices
    return dropping(extreme_along(x, [dim], largest=largest), [dim], step), indices


@rule("topk", "sort")
def _topk(step: Step) -> tuple[Tracked, Tracked | None]:
    x, dim = _line(step)
    if step.name == "topk":
        count, largest = step.args["k"], step.args["largest"]
        # With sorted=False no order is defined, so this one is as right as any.
        value, order = x.value.topk(count, dim, largest)
    else:
        count, largest = x.shape[dim], step.args["descending"]
        value, order = x.value.sort(dim=dim, descending=largest, stable=True)
    candidates = _candidates(x, dim, count, largest=largest)
    y = Tracked(value, x.dtype)
    if x.parts:
        # The k-th value lies between the k-th of the intervals' low ends and the k-th of the high.
        low, high = candidates.places()
        middle = y.real if largest else -y.real
        y = y.with_jump(torch.maximum(high - middle, middle - low).nan_to_num(0, torch.inf))
    if not step.wants_indices:
        return reshaped(y, step.shape), None
    if step.args.get("stable") and not x.parts:
        indices = Tracked(order, torch.int64)
    else:
        indices = _indices(step, order, candidates)
    return reshaped(y, step.shape), reshaped(indices, step.shape)
