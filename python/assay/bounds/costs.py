"""How much of a traced reference is worth sampling, and on which of its inputs' rows."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from ..tracing.graph import PRODUCTS, RESHAPES, Graph, Node
from ..tracing.multipliers import factors
from ..tracing.pieces import Split, splits

# The elements that one run may compute, where the traced bound is tight. All of the runs then take
# about half a second on one core, and a few hundredths of one on a GPU.
CPU_ELEMENTS, GPU_ELEMENTS = 2**21, 2**25
# What cannot be cut down to that is still sampled, up to this many times as much.
MOST_EXCESS = 64
# Rounding one element costs as much as this many terms of a product.
TERMS_PER_ELEMENT = 256
# A run holds so many float64 tensors of its largest size, and a sample so many of each output's.
WORKING_TENSORS, OUTPUT_TENSORS = 8, 18

_FREE = RESHAPES | {"permute", "expand", "slice", "select"}


def _largest(node: Node) -> int:
    if node.name in _FREE:
        return 0
    read = node.operands if node.name in PRODUCTS else node.operands[:1]
    return max(ref.numel for ref in [*node.outputs, *read])


def _elements(node: Node) -> int:
    if node.name not in PRODUCTS:
        return _largest(node)
    left, right = factors(node)
    terms = right.numel // max(right.shape[0], 1) if node.name == "convolution" else left.shape[-1]
    return _largest(node) + node.outputs[0].numel * terms // TERMS_PER_ELEMENT


def needed_bytes(graph: Graph) -> float:
    """To sample all of it."""
    largest = max(map(_largest, graph.nodes), default=0)
    sources, outputs = (sum(ref.numel for ref in refs) for refs in (graph.sources, graph.outputs))
    return 8.0 * (WORKING_TENSORS * largest + OUTPUT_TENSORS * outputs + 2 * sources)


def _budget(device: torch.device) -> int:
    return CPU_ELEMENTS if device.type == "cpu" else GPU_ELEMENTS


def excess(graph: Graph, device: torch.device) -> float:
    """What sampling all of it costs, over what is always spent."""
    outputs = sum(ref.numel for ref in graph.outputs)
    return (sum(map(_elements, graph.nodes)) + outputs) / _budget(device)


def first_rows(
    graph: Graph, inputs: Sequence[Tensor], device: torch.device, *, whole_fits: bool
) -> list[Tensor] | None:
    """The inputs, cut down to a size that is cheap to sample, if the largest output allows it."""
    whole, options = excess(graph, device), []
    largest = max(graph.outputs, key=lambda ref: ref.numel)
    for split in splits(graph):
        rows = max(1, int(split.rows / whole))
        if largest in split.dims and (first := _cut(graph, split, inputs, rows)) is not None:
            uncut = sum(_elements(node) for node in graph.nodes if node not in split.cuts)
            options.append((whole * rows / split.rows + uncut / _budget(device), first))
    # The leading dimension is the likeliest to be a batch, which a reference lets change.
    enough = min(MOST_EXCESS, 4 * max(1, min((cost for cost, _ in options), default=0)))
    if whole_fits and whole <= min(MOST_EXCESS, enough):
        return None  # all of it costs little more
    return next((first for cost, first in options if cost <= enough), None)


def _cut(graph: Graph, split: Split, inputs: Sequence[Tensor], rows: int) -> list[Tensor] | None:
    """None unless each input is either cut along one dimension, or needed whole."""
    wanted: dict[int, set[int | None]] = {}
    for node in graph.nodes:
        for ref, dim in split.reads(node):
            if ref.node is None:
                wanted.setdefault(id(graph.sources[ref]), set()).add(dim)
    first = []
    for x in inputs:
        dim, *others = wanted.get(id(x), {None})
        if others:
            return None
        first.append(x if dim is None else x.narrow(dim, 0, x.shape[dim] // split.rows * rows))
    return first if any(a is not b for a, b in zip(first, inputs, strict=True)) else None
