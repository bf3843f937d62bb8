"""Which hardware a right kernel may use for each product, and what that does to the operands."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import cast

import torch

from .accuracy import HELD_TYPES
from .formats import TF32_UNIT, holds, is_narrow, underflow, unit
from .graph import PRODUCTS, RESHAPES, Graph, Node, Ref
from .nibbles import decoded_refs, is_8_bits

_MOVES = RESHAPES | {"permute", "expand", "slice", "select", "_to_copy"}
_REPEATS = _MOVES | {"repeat", "index", "index_select", "gather", "reciprocal"}
_BYTES = (torch.int8, torch.uint8)
# Hopper's 8-bit tensor cores keep 13 bits after the point, and hand on to float32 every 128 terms.
FP8_DRIFT = 128 / 2 * 2.0**-13
# No format gives fewer elements than this a scale of their own.
LEAST_BLOCK = 16


@dataclass(frozen=True)
class Rounding:
    unit: float
    underflow: float
    biased: bool  # whether neighbours may be rounded alike


@dataclass(frozen=True)
class Multiplier:
    unit: str  # the fastest that it may run on: a key of Solution.flops
    truncates: bool  # whether it may run on floating-point tensor cores
    left: Rounding | None = None  # of an operand, on its way in
    right: Rounding | None = None
    # The share of a sum that an accumulator narrower than float32 may lose.
    drift: float = field(default=0, kw_only=True)


def factors(node: Node) -> tuple[Ref, Ref]:
    if node.name == "convolution":
        return node.args["input"], node.args["weight"]
    return node.args["mat1" if node.name == "addmm" else "self"], node.args["mat2"]


def choose_multipliers(graph: Graph, accuracy: str) -> dict[Node, Multiplier]:
    decoded = decoded_refs(graph)
    origins = _origins(graph, decoded)
    outputs = [ref.dtype for ref in graph.outputs if ref.dtype.is_floating_point]
    narrow_outputs = all(map(is_narrow, outputs))
    attention = _attention_products(graph)
    held = HELD_TYPES[accuracy] is not None
    chosen = {}
    for node in graph.nodes:
        if node.name not in PRODUCTS:
            continue
        operands, dtype = factors(node), node.outputs[0].dtype
        stored = [stored_as(ref) for ref in operands]
        quantised = [_quantised(ref).dtype for ref in operands]
        packed = [_is_4_bits(ref, decoded) for ref in operands]
        # A reference widens 16-bit data to float32 where a kernel would not.
        narrow = [t for ref in operands for t in origins[ref] if is_narrow(t) and t.itemsize == 2]
        only_narrow = all(t.itemsize <= 2 for ref in operands for t in origins[ref])
        if dtype == torch.float64 and not held:
            chosen[node] = Multiplier("fp64", truncates=False)
        elif all(t in _BYTES for t in quantised):
            # With scales, the reference is itself a floating-point product.
            chosen[node] = Multiplier(
                "tensor8", truncates=any(r.dtype not in _BYTES for r in stored)
            )
        elif not dtype.is_floating_point:
            chosen[node] = Multiplier("fp32", truncates=False)
        elif all(t.itemsize == 1 and is_narrow(t) for t in quantised):
            chosen[node] = Multiplier("tensor8", truncates=True, drift=FP8_DRIFT)
        elif all(packed):
            chosen[node] = Multiplier("tensor4", truncates=True)
        elif any(packed) and any(t.itemsize == 1 and is_narrow(t) for t in quantised):
            chosen[node] = Multiplier("tensor8", truncates=True, drift=FP8_DRIFT)
        elif all(ref.dtype.itemsize <= 2 for ref in stored):
            chosen[node] = Multiplier("tensor16", truncates=True)
        elif narrow and (only_narrow or narrow_outputs):
            roundings = [_to_narrow(ref, max(narrow, key=unit)) for ref in stored]
            if all(map(_is_scaled, stored)):
                # Attention is traced with a root of its scale on each side. A kernel scales one.
                roundings[1] = None
            chosen[node] = Multiplier("tensor16", True, *roundings)
        elif accuracy != "f32":
            # Tensor cores drop the bits that TF32 lacks, which shrinks every operand. The 16-bit
            # classes allow this too, beside the rounding that their operands come with.
            cut = Rounding(TF32_UNIT, underflow(dtype), biased=True)
            roundings = [None if ref.dtype.itemsize <= 2 else cut for ref in stored]
            chosen[node] = Multiplier("tensor16" if held else "tf32", True, *roundings)
        elif node in attention:
            # PyTorch's float32 attention makes each product from three on the tensor cores.
            chosen[node] = Multiplier("tf32", truncates=True)
        else:
            chosen[node] = Multiplier("fp32", truncates=False)
    return chosen


def _origins(graph: Graph, decoded: set[Ref]) -> dict[Ref, frozenset[torch.dtype]]:
    """The floating types of the data behind each tensor, since it was last stored narrow."""
    origins = {}
    for ref in graph.sources:
        data = ref.dtype.is_floating_point and ref.numel > 1
        origins[ref] = frozenset({ref.dtype} if data else ())
    for node in graph.nodes:
        # The type of a scale says nothing of the 8-bit data that it multiplies.
        scaled = _scaled(node)
        behind = [scaled] if scaled and is_8_bits(_quantised(scaled)) else node.operands
        inherited = frozenset().union(*(origins[ref] for ref in behind))
        if decoded.intersection(node.outputs):  # nor does the type of a table
            inherited = frozenset()
        for ref in node.outputs:
            origins[ref] = frozenset({ref.dtype}) if is_narrow(ref.dtype) else inherited
    return origins


def _quantised(ref: Ref) -> Ref:
    """The 8-bit data of which `ref` is a scaled copy, or else how `ref` is stored.

    A kernel applies such scales to its sums of products.
    """
    inner: Ref | None = ref
    while inner is not None and inner.dtype.is_floating_point and inner.dtype.itemsize > 1:
        node = inner.node
        if node is None:
            break
        inner = node.args["self"] if node.name in _MOVES else _scaled(node)
    return inner if inner and is_8_bits(inner) else stored_as(ref)


def _is_4_bits(ref: Ref, decoded: set[Ref]) -> bool:
    """Whether `ref` is a scaled copy of such data."""
    inner: Ref | None = ref
    while inner is not None and inner not in decoded and inner.node is not None:
        inner = inner.node.args["self"] if inner.node.name in _MOVES else _scaled(inner.node)
    return inner in decoded


def _scaled(node: Node) -> Ref | None:
    """What `node` multiplies or divides by a scale."""
    if node.name not in ("mul", "div"):
        return None
    first, second = node.args["self"], node.args["other"]
    for x, scale in [(first, second), (second, first)][: 2 if node.name == "mul" else 1]:
        whole = isinstance(x, Ref) and x.numel == node.outputs[0].numel
        if whole and (not isinstance(scale, Ref) or _count(scale) <= max(x.numel / LEAST_BLOCK, 1)):
            return cast(Ref, x)
    return None


def _count(scale: Ref) -> int:
    """How many numbers there were before they were repeated."""
    count = scale.numel
    while scale.node is not None and scale.node.name in _REPEATS:
        scale = scale.node.args["self"]
        count = min(count, scale.numel)
    return count


def stored_as(ref: Ref) -> Ref:
    """The tensor of which `ref` is only a moved or widened copy."""
    while ref.node is not None and ref.node.name in _MOVES:
        inner: Ref = ref.node.args["self"]
        if ref.dtype.is_floating_point and not holds(ref.dtype, inner.dtype):
            break
        if not ref.dtype.is_floating_point and inner.dtype.itemsize > ref.dtype.itemsize:
            break
        ref = inner
    return ref


def _to_narrow(ref: Ref, dtype: torch.dtype) -> Rounding | None:
    if holds(dtype, ref.dtype):
        return None
    # Scaling 16-bit data by a number leaves its bits as varied as they were.
    return Rounding(unit(dtype), underflow(dtype), biased=not _is_scaled(ref))


def _is_scaled(ref: Ref) -> bool:
    """Whether `ref` is narrow data, widened and multiplied by a number."""
    node = ref.node
    if node is None or node.name not in ("mul", "div") or len(node.operands) != 1:
        return False
    return is_narrow(stored_as(node.operands[0]).dtype) and not is_narrow(ref.dtype)


def _attention_products(graph: Graph) -> set[Node]:
    """The products on either side of a _safe_softmax, which only scaled_dot_product_attention
    uses, and on either side of its gradient."""
    products = set()
    weights: set[Ref] = set()  # and whatever is made of them before the next product
    for node in graph.nodes:
        if node.name == "_safe_softmax":
            weights.update(node.outputs)
            products.update(_product_behind(node.args["self"]))
        elif node.name in PRODUCTS:
            products.update([node] if weights.intersection(factors(node)) else [])
        elif weights.intersection(node.operands):
            weights.update(node.outputs)
            if node.name == "assay::output_rounding":
                products.update(_product_behind(node.args["gradient"]))
    return products


def _product_behind(ref: Ref) -> list[Node]:
    node = ref.node
    while node is not None and node.name not in PRODUCTS and node.operands:
        node = node.operands[0].node
    return [node] if node else []
