"""Which tensors no rounding can have touched, as far as the graph alone shows."""

from __future__ import annotations

from collections.abc import Collection

from .formats import holds
from .graph import MOVES, Graph, Node, Ref

_KEEP_VALUES = {"abs", "neg", "amax", "amin", "maximum", "minimum", "relu", "assay::bits"}


def exact_refs(graph: Graph, rounded: Collection[Ref] = ()) -> set[Ref]:
    """`rounded` are inexact, whatever they come from."""
    exact = {ref for ref in graph.sources if ref not in rounded}
    for node in graph.nodes:
        if exact.issuperset(node.operands):
            exact.update(r for r in node.outputs if r not in rounded and _is_exact(node, r))
    return exact


def _is_exact(node: Node, result: Ref) -> bool:
    dtype = result.dtype
    if not dtype.is_floating_point:
        return True
    if node.name == "_to_copy":
        # Rounding to fp8 is the job itself, and has one answer.
        return dtype.itemsize == 1 or holds(dtype, node.args["self"].dtype)
    return node.name in MOVES or node.name in _KEEP_VALUES or node.name in ("full", "empty")
