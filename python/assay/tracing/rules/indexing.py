"""Reading and writing through indices. Where an index is in doubt, nothing is known."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor

from ..graph import leaves
from ..refusals import NoRule
from ..tracked import ALONE, Dims, Key, Kind, Parts, Tracked, long_dims
from .arithmetic import multiply
from .elementwise import as_tracked, carry
from .holding import held_sum
from .moves import merged, moved
from .step import Step, rule
from .summation import summed


def _indices(step: Step) -> list[Tracked]:
    given = leaves([step.args.get("index"), step.args.get("indices")])
    return [index for index in given if index is not None]


def _everywhere(step: Step) -> Callable[[Dims], Dims]:
    return lambda shared: long_dims(step.shape) if shared else ALONE


@rule("gather", "index_select", "index", "_unsafe_index")
def _read(step: Step) -> Tracked:
    x, indices = step.args["self"], _indices(step)
    # The result's dimensions that run over the indices. An index may repeat along those.
    if "dim" in step.args:
        rank = max(len(x.shape), 1)
        along = frozenset({step.args["dim"] % rank - rank})
        y = moved(x, lambda t: step.call(self=t), lambda shared: shared | along)
    else:
        rank = len(step.shape)
        slots = [slot for slot, index in enumerate(step.args["indices"]) if index is not None]
        first = slots[0] if slots[-1] - slots[0] < len(slots) else 0
        along = frozenset(first + d - rank for d in range(rank - len(x.shape) + len(slots)))
        y = moved(x, lambda t: step.call(self=t), lambda shared: _everywhere(step)(shared) | along)
    for index in indices:
        if index.parts:
            doubt = index.doubtful()
            if step.name != "gather":
                doubt = doubt.reshape(*doubt.shape, *[1] * (-1 - max(along, default=-1)))
            y = y.unknown_at(doubt)
    return y


def _with_doubtful_indices(step: Step, y: Tracked) -> Tracked:
    """An index in doubt may have written anywhere along its dimension."""
    for index in _indices(step):
        if index.parts:
            doubt = index.doubtful()
            if step.name.startswith("scatter"):
                doubt = doubt.any(step.args["dim"], keepdim=True)
            fits = step.name.startswith("scatter") and all(
                size in (1, whole) for size, whole in zip(doubt.shape, y.shape, strict=False)
            )
            y = y.unknown_at(doubt if fits and index.value.numel() > 1 else doubt.any())
    return y


def _accumulate(step: Step, base: Tensor, terms: Tensor) -> Tensor:
    if "indices" in step.args:
        return step.call(self=base, values=terms, accumulate=True)
    dim, index = step.args["dim"], step.args["index"].value
    if step.name.startswith("scatter"):
        return base.scatter_add(dim, index, terms)
    return base.index_add(dim, index, terms)


@rule("scatter", "scatter_add", "index_put", "_unsafe_index_put", "index_add", "index_copy")
def _write(step: Step) -> Tracked:
    if step.args.get("reduce") not in (None, "add"):
        raise NoRule(f"no rule for {step.name} with reduce={step.args['reduce']!r}")
    name = next(name for name in ("src", "source", "values", "value") if name in step.args)
    base, source = step.args["self"], step.operand(name)
    if name == "value":
        source = carry(source.value.expand(step.args["index"].shape), step.dtype, [(source, None)])
    if step.args.get("alpha", 1) != 1:
        source = multiply(
            source, as_tracked(step.args["alpha"], step.dtype, step.device), step.dtype
        )
    counts = _accumulate(step, torch.zeros_like(base.real), torch.ones_like(source.real))
    if step.name.endswith("_add") or step.args.get("accumulate") or step.args.get("reduce"):
        y = _added(step, base, source, counts + 1)
    elif name == "value":
        y = moved(base, lambda t: t.masked_fill(counts > 0, 0), lambda shared: shared)
        y.value = step.call()
        if source.parts:
            y = y.with_jump(torch.where(counts > 0, source.radius(), 0))
    else:
        y = merged(step, ["self", name], _everywhere(step))
        # Of several writes to one place, any may be the last.
        if source.value.numel() > 1:
            y = y.unknown_at(counts > 1)
    return _with_doubtful_indices(step, y)


@rule("scatter_reduce")
def _scatter_extreme(step: Step) -> Tracked:
    """The error is at most the largest among those that meet."""
    if step.args["reduce"] not in ("amax", "amin"):
        raise NoRule(f"no rule for scatter_reduce with reduce={step.args['reduce']!r}")
    base, source = step.args["self"], step.args["src"]
    parts = Parts()
    for key in {**base.parts, **source.parts}:
        part = step.call(self=base.full(key), src=source.full(key), reduce="amax")
        parts.add(Key(key.kind, _everywhere(step)(key.shared)), part)
    return _with_doubtful_indices(step, Tracked(step.call(), step.dtype, parts))


def _added(step: Step, base: Tracked, source: Tracked, counts: Tensor) -> Tracked:
    parts = Parts()
    for key in {**base.parts, **source.parts}:
        # A broadcast source gives the same error to all that it reaches.
        shared = bool(key.shared) or ("indices" in step.args and not source.shape)
        if key.kind is Kind.RANDOM and shared:
            part = _accumulate(step, base.full(key).sqrt(), source.full(key).sqrt()).square_()
        else:
            part = _accumulate(step, base.full(key), source.full(key))
        parts.add(Key(key.kind, long_dims(step.shape) if shared else ALONE), part)
    value = _accumulate(step, base.value, source.value.to(base.value.dtype))
    if not step.dtype.is_floating_point:
        return Tracked(value, step.dtype, parts)
    squares = _accumulate(step, base.value.square(), source.value.square())
    y = summed(Tracked(value, step.dtype, parts), squares, counts)
    return held_sum(y, squares, counts, step.held)
