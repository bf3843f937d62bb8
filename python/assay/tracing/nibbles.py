"""Which tensors a reference has decoded from packed numbers of 4 bits, by a table or by shifts."""

from __future__ import annotations

import torch

from .graph import PRODUCTS, Graph, Node, Ref

# Both numbers for each byte.
LARGEST_TABLE = 512


def _takes_apart(node: Node) -> bool:
    if node.name in ("index", "index_select", "gather"):
        return bool(node.args["self"].dtype.is_floating_point) and _is_table(node.args["self"])
    return node.name in ("bitwise_and", "bitwise_right_shift", "__rshift__")


def _is_table(ref: Ref) -> bool:
    return ref.numel <= LARGEST_TABLE and ref.dtype.itemsize > 1


def decoded_refs(graph: Graph) -> set[Ref]:
    """Each is made of bytes and tables alone, and so are its scales if it has been scaled."""
    of_bytes = {ref for ref in graph.sources if is_8_bits(ref)}
    tables = {ref for ref in graph.sources if _is_table(ref)}
    decoded: set[Ref] = set()
    for node in graph.nodes:
        data = [ref for ref in node.operands if ref not in tables]
        if node.name in PRODUCTS:
            continue
        if not data:
            tables.update(filter(_is_table, node.outputs))
        elif of_bytes.issuperset(data):
            of_bytes.update(node.outputs)
            if _takes_apart(node) or decoded.intersection(data):
                decoded.update(node.outputs)
        of_bytes.update(filter(is_8_bits, node.outputs))
    return decoded


def is_8_bits(ref: Ref) -> bool:
    return bool(ref.dtype.itemsize == 1 and ref.dtype != torch.bool)
