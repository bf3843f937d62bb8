"""The classes of accuracy, and which tensors a kernel of a 16-bit class may round."""

from __future__ import annotations

from dataclasses import dataclass

import torch

from .formats import holds
from .graph import MOVES, Graph, Ref

# The type in which each class may hold any intermediate value.
HELD_TYPES = {"f32": None, "tf32": None, "f16": torch.float16, "bf16": torch.bfloat16}


@dataclass(frozen=True)
class Holding:
    dtype: torch.dtype | None = None
    data: frozenset[Ref] = frozenset()  # whatever comes from a floating-point source
    rounded: frozenset[Ref] = frozenset()  # those that may be rounded once more than is declared


def find_holding(graph: Graph, accuracy: str) -> Holding:
    """Positions and other numbers that come from no data keep their type until they meet some.

    In 16 bits they could name the wrong element.
    """
    if (dtype := HELD_TYPES[accuracy]) is None:
        return Holding()
    data = {ref for ref in graph.sources if ref.dtype.is_floating_point}
    made = set(data)
    for node in graph.nodes:
        if data.intersection(node.operands):
            made.update(ref for ref in node.operands if ref not in data)
            data.update(node.outputs)
            widens = node.name == "_to_copy" and _widens(node.args["self"], node.outputs[0])
            made.update(() if widens or node.name in MOVES else node.outputs)
    # Bits are only read of exact data.
    read = graph.needed_for([n.outputs[0] for n in graph.nodes if n.name == "assay::bits"])
    made.difference_update(read.sources, *(node.outputs for node in read.nodes))
    rounded = (ref for ref in made if ref.dtype.is_floating_point and not holds(dtype, ref.dtype))
    return Holding(dtype, frozenset(data), frozenset(r for r in rounded if r.dtype.itemsize > 1))


def _widens(before: Ref, after: Ref) -> bool:
    return bool(after.dtype.is_floating_point) and holds(after.dtype, before.dtype)
