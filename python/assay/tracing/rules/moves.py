"""Operations that only move data: the errors make the same move."""

from __future__ import annotations

import math
from collections.abc import Callable

import torch
from torch import Tensor

from ...frameworks.arrays import span_of
from ..graph import NEAREST, RESHAPES, Shape, leaves, replace
from ..refusals import NoRule
from ..tracked import ALONE, Dims, Key, Parts, Tracked, lineage_of, long_dims
from .elementwise import as_tracked, carry
from .step import Step, rule


def moved(x: Tracked, move: Callable[[Tensor], Tensor], follow: Callable[[Dims], Dims]) -> Tracked:
    """`follow` says along which dimensions an error is shared afterwards."""
    parts = Parts()
    for key in x.parts:
        parts.add(Key(key.kind, follow(key.shared)), move(x.full(key)))
    return Tracked(move(x.value), x.dtype, parts, x.lineage)


def reshaped(x: Tracked, shape: Shape) -> Tracked:
    def span(of: Shape, dim: int) -> tuple[int, int]:
        """The distances, in the flat order, that steps along `dim` cover."""
        return math.prod(of[dim:][1:]), math.prod(of[dim:])

    def follow(shared: Dims) -> Dims:
        spans = [span(x.shape, dim) for dim in shared]
        return frozenset(
            dim
            for dim in long_dims(shape)
            if any(low < span(shape, dim)[1] and span(shape, dim)[0] < high for low, high in spans)
        )

    return moved(x, lambda t: t.reshape(shape), follow)


def without_dims(shared: Dims, dropped: list[int]) -> Dims:
    return frozenset(d + sum(gone > d for gone in dropped) for d in shared if d not in dropped)


@rule(*RESHAPES)
def _reshape(step: Step) -> Tracked:
    x: Tracked = step.args["self"]
    return x if x.shape == step.shape else reshaped(x, step.shape)


@rule("expand", elementwise=True)
def _expand(step: Step) -> Tracked:
    x = step.args["self"]
    return carry(x.value.expand(step.shape), step.dtype, [(x, None)])


@rule("permute")
def _permute(step: Step) -> Tracked:
    rank = len(step.shape)
    order = [dim % rank - rank for dim in step.args["dims"]]
    return moved(
        step.args["self"],
        lambda t: t.permute(order),
        lambda shared: frozenset(order.index(dim) - rank for dim in shared),
    )


@rule("select")
def _select(step: Step) -> Tracked:
    rank = len(step.shape) + 1
    dropped = [step.args["dim"] % rank - rank]
    return moved(step.args["self"], lambda t: step.call(self=t), lambda s: without_dims(s, dropped))


@rule(
    *("slice", "flip", "roll"),
    *(f"{kind}_pad{rank}d" for kind in ("reflection", "replication") for rank in (1, 2, 3)),
)
def _within_dims(step: Step) -> Tracked:
    return moved(step.args["self"], lambda t: step.call(self=t), lambda shared: shared)


@rule("diagonal", "unfold", "repeat", "as_strided", "im2col")
def _across_dims(step: Step) -> Tracked:
    """All but a diagonal may copy an element, and its error, to places that are hard to follow."""
    x, everywhere = step.args["self"], long_dims(step.shape)
    copies = math.prod(step.shape) > x.value.numel() or step.name == "as_strided"
    if step.name == "as_strided":
        _check_strides(step)
        x = moved(x, lambda t: t.clone(memory_format=torch.contiguous_format), lambda dims: dims)
    return moved(x, lambda t: step.call(self=t), lambda s: everywhere if s or copies else ALONE)


@rule(*NEAREST)
def _nearest(step: Step) -> Tracked:
    """PyTorch's own float32 kernel says which element each one copies."""
    x, sizes = step.args["self"], step.args["output_size"]
    picks = {}
    for dim in range(-len(sizes), 0):
        line = [size if d == dim else 1 for d, size in enumerate(x.shape, -len(x.shape))]
        places = torch.arange(x.shape[dim], dtype=torch.float32, device=step.device).view(line)
        wanted = [size if d == dim else 1 for d, size in enumerate(sizes, -len(sizes))]
        picks[dim] = step.call(self=places, output_size=wanted).flatten().long()

    def move(tensor: Tensor) -> Tensor:
        for dim, index in picks.items():
            tensor = tensor.index_select(dim, index)
        return tensor

    return moved(x, move, lambda shared: shared.union(picks))


def _check_strides(step: Step) -> None:
    ref, args = step.node.args["self"], step.args
    dense = all(ref.strides[d] == math.prod(ref.shape[d:][1:]) for d in long_dims(ref.shape))
    end = (args["storage_offset"] or 0) + span_of(args["size"], args["stride"])
    if not dense or ref.offset or end > ref.numel:
        raise NoRule("no rule for as_strided, but within a whole, contiguous tensor")


def merged(step: Step, names: list[str], follow: Callable[[Dims], Dims]) -> Tracked:
    """For operations that fill their result from the arguments `names`."""
    data = {
        name: replace(step.args[name], Tracked, lambda x: as_tracked(x, step.dtype, step.device))
        for name in names
    }
    operands = leaves(data.values())
    parts = Parts()
    for key in dict.fromkeys(key for x in operands for key in x.parts):
        part = step.call(**replace(data, Tracked, lambda x, key=key: x.full(key)))  # type: ignore[misc]
        parts.add(Key(key.kind, follow(key.shared)), part)
    value = step.call(**replace(data, Tracked, lambda x: x.value))
    return Tracked(value, step.dtype, parts, lineage_of(operands))


@rule("cat")
def _cat(step: Step) -> Tracked:
    return merged(step, ["tensors"], lambda shared: shared)


@rule("slice_scatter")
def _slice_scatter(step: Step) -> Tracked:
    return merged(step, ["self", "src"], lambda shared: shared)


@rule("select_scatter", "diagonal_scatter")
def _scatter_across_dims(step: Step) -> Tracked:
    return merged(step, ["self", "src"], lambda shared: long_dims(step.shape) if shared else ALONE)


@rule("constant_pad_nd")
def _pad(step: Step) -> Tracked:
    x, fill = step.args["self"], step.operand("value")
    y = moved(x, lambda t: step.call(self=t, value=0), lambda shared: shared)
    if step.args["value"] != 0:
        y.value = step.call()
    if fill.parts:
        return y.with_jump(step.call(self=torch.zeros_like(x.value), value=1) * fill.radius())
    return y
