"""For one operation: which elements of its operands the needed elements of its result come from."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TypeAlias

import torch
from torch import Tensor

from .graph import RESHAPES, SOFTMAXES, Node, Ref, invoke, leaves, reduced_dims
from .masks import Masks, both, fits, reshaped
from .rules.step import ELEMENTWISE

# A pattern, as in masks.py; None where every element is needed, or may be.
Need: TypeAlias = Tensor | None

_ALONG_DIMS = SOFTMAXES | {"sum", "mean", "var", "amax", "amin", "assay::normalize"}


def either(first: Need, second: Need) -> Need:
    if first is None or second is None or not fits(first.shape, second.shape):
        return None
    return first | second


def needs_of(node: Node, need: Need, masks: Masks) -> Iterator[tuple[str, Ref, Need]]:
    """Each operand, with the name of its argument."""
    kept, start = masks.kept(node), 0
    for name, arg in node.args.items():
        for ref in leaves([arg]):
            if not isinstance(ref, Ref):
                continue
            if not ref.numel or not node.outputs[0].numel:
                yield name, ref, None
            elif node.name in ELEMENTWISE:
                yield name, ref, _unbroadcast(both(need, kept.get(name)), ref)
            elif node.name in ("mm", "bmm", "addmm"):
                yield name, ref, _of_factor(node, name, need, masks)
            elif node.name == "cat":
                dim = node.args["dim"]
                if need is None or need.shape[dim] == 1:
                    yield name, ref, need
                else:
                    yield name, ref, need.narrow(dim, start, ref.shape[dim])
                start += ref.shape[dim]
            else:
                yield name, ref, _of_self(node, need, masks) if name == "self" else None


def _any(need: Tensor, dims: list[int]) -> Tensor:
    for dim in dims:
        need = need.any(dim, keepdim=True) if need.shape[dim] > 1 else need
    return need


def _unbroadcast(need: Need, ref: Ref) -> Need:
    if need is None:
        return None
    rank = len(ref.shape)
    need = _any(need, [d for d in range(-need.dim(), 0) if d < -rank or ref.shape[d] == 1])
    return need.reshape(need.shape[need.dim() - rank :])


def _of_factor(node: Node, name: str, need: Need, masks: Masks) -> Need:
    """A row or a column that makes a needed result, but not where the other factor is all zeros."""
    left = "mat1" if node.name == "addmm" else "self"
    if name not in (left, "mat2"):
        return _unbroadcast(need, node.args[name])
    other, along = ("mat2", -1) if name == left else (left, -2)
    present = masks.present(node.args[other])
    return both(
        None if need is None else _any(need, [along]),
        None if present is None else _any(present, [along]).mT,
    )


def _of_self(node: Node, need: Need, masks: Masks) -> Need:
    source, result = node.args["self"], node.outputs[0]
    if node.name in ("slice", "select", "index_select", "index"):
        return _of_table(node, need, masks)
    if need is None:
        return None
    if node.name in RESHAPES:
        return reshaped(need, result.shape, source.shape)
    if node.name == "permute":
        order = [dim % need.dim() for dim in node.args["dims"]]
        return need.permute([order.index(dim) for dim in range(need.dim())])
    if node.name in _ALONG_DIMS:
        dims = reduced_dims(node.args, len(source.shape))
        for dim in reversed(dims if need.dim() < len(source.shape) else []):
            need = need.unsqueeze(dim)
        return _any(need, dims)
    if node.name in ("slice_scatter", "select_scatter", "index_put", "index_copy", "scatter"):
        return need
    return None


def _of_table(node: Node, need: Need, masks: Masks) -> Need:
    """For a lookup along one dimension, at places that are known."""
    source, result = node.args["self"], node.outputs[0]
    if (lookup := _lookup(node, masks)) is None:
        return None
    dim, places = lookup
    if need is None:
        need = places.new_ones([1] * len(result.shape), dtype=torch.bool)
    before, after = need.shape[:dim], need.shape[dim + places.dim() :]
    if not fits([*before, max(source.shape[dim], places.numel()), *after]):
        return None
    need = need.expand((*before, *places.shape, *after))
    need = need.reshape(math.prod(before), -1, math.prod(after))
    counts = need.new_zeros((len(need), source.shape[dim], need.shape[2]), dtype=torch.int32)
    counts.index_add_(1, places.flatten().long() % source.shape[dim], need.int())
    return (counts > 0).view(*before, source.shape[dim], *after)


def _lookup(node: Node, masks: Masks) -> tuple[int, Tensor] | None:
    args, shape = node.args, node.args["self"].shape
    if node.name == "index":
        given = [(dim, index) for dim, index in enumerate(args["indices"]) if index is not None]
        single = len(given) == 1 and given[0][1].dtype.itemsize > 1
        places = masks.value(given[0][1]) if single else None
        return None if places is None else (given[0][0], places)
    if not shape or not fits([shape[args["dim"]]]):
        return None
    dim = args["dim"] % len(shape)
    if node.name == "index_select":
        places = masks.value(args["index"])
        return None if places is None else (dim, places.view(-1))
    every = torch.arange(shape[dim], device=masks.device)
    return dim, invoke(node.op, {**args, "self": every, "dim": 0})
