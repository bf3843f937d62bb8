"""The least arithmetic that any kernel for the reference needs."""

from __future__ import annotations

import math
from collections import defaultdict

import torch

from .graph import PRODUCTS, RESHAPES, SOFTMAXES, Arguments, Graph, Node, Ref
from .layers import per_dim
from .masks import MASKED_BELOW
from .multipliers import Multiplier, factors
from .rules.contractions import transformable
from .rules.step import ELEMENTWISE

# Winograd's F(4, r) makes four outputs from r + 3 products, in each dimension.
WINOGRAD_OUTPUTS = 4


class FlopCounter:
    """Counts products alone, and of those not what a mask lets a kernel skip."""

    def __init__(self, graph: Graph, multipliers: dict[Node, Multiplier]) -> None:
        self._multipliers = multipliers
        # Tensors that differ only element by element share their masks.
        self._leaders: dict[Ref, Ref] = {}
        # For each masking node: the argument that is its mask, and the value that keeps an element.
        self._masks: dict[Node, tuple[str, bool]] = {}
        self._kept: dict[Node, list[float]] = defaultdict(lambda: [0.0, 0.0])
        data = {ref for ref in graph.sources if ref.dtype.is_floating_point and ref.numel > 1}
        computed: set[Ref] = set()
        for node in graph.nodes:
            result = node.outputs[0]
            if node.name in ELEMENTWISE | RESHAPES | SOFTMAXES | {"permute"}:
                for ref in node.operands:
                    if ref.numel == result.numel:
                        self._leaders[self._leader(ref)] = self._leader(result)
            self._note_mask(node, data, computed)
            if data.intersection(node.operands):
                data.update(node.outputs)
            if node.name in PRODUCTS or computed.intersection(node.operands):
                computed.update(node.outputs)

    def _note_mask(self, node: Node, data: set[Ref], computed: set[Ref]) -> None:
        if node.name == "where" and node.args["condition"] not in data:
            first, second = (node.args[name] in data for name in ("self", "other"))
            if first != second:
                self._masks[node] = "condition", first
        elif node.name == "add" and len(node.operands) == 2:
            given = [name for name in ("self", "other") if node.args[name] not in computed]
            if len(given) == 1:
                self._masks[node] = given[0], True

    def _leader(self, ref: Ref) -> Ref:
        while self._leaders.get(ref, ref) is not ref:
            ref = self._leaders[ref]
        return ref

    def watch(self, node: Node, args: Arguments) -> None:
        if node in self._masks:
            name, keeps = self._masks[node]
            mask = args[name].value
            kept = mask == keeps if mask.dtype == torch.bool else mask > MASKED_BELOW
            self._kept[node][0] += float(kept.sum())
            self._kept[node][1] += kept.numel()

    def flops(self) -> dict[str, float]:
        shares: dict[Ref, float] = defaultdict(lambda: 1.0)
        for node, (kept, seen) in self._kept.items():
            leader = self._leader(node.outputs[0])
            shares[leader] = min(shares[leader], kept / seen if seen else 1)
        flops: dict[str, float] = defaultdict(float)
        for node, multiplier in self._multipliers.items():
            leaders = {self._leader(ref) for ref in (*factors(node), node.outputs[0])}
            share = math.prod(shares[leader] for leader in leaders)
            flops[multiplier.unit] += 2 * _multiplications(node, multiplier) * share
        return dict(flops)


def _multiplications(node: Node, multiplier: Multiplier) -> float:
    left, right = factors(node)
    result = node.outputs[0]
    if node.name != "convolution":
        return result.numel * left.shape[-1]
    args, kernel = node.args, right.shape[2:]
    dense, sparse = (result, left) if args["transposed"] else (left, result)
    settings = (per_dim(args[name], len(kernel)) for name in ("stride", "padding", "dilation"))
    count = float(left.shape[0] * right.shape[0] * right.shape[1])
    for n, m, k, s, p, d in zip(dense.shape[2:], sparse.shape[2:], kernel, *settings, strict=False):
        # The taps that do not fall on the padding.
        firsts = [max(0, -((tap * d - p) // s)) for tap in range(k)]
        lasts = [min(m - 1, (n - 1 + p - tap * d) // s) for tap in range(k)]
        count *= sum(max(0, last - first + 1) for first, last in zip(firsts, lasts, strict=True))
        if multiplier.unit in ("fp32", "fp64") and transformable(args):
            count *= (WINOGRAD_OUTPUTS + k - 1) / (WINOGRAD_OUTPUTS * k)
    return count
