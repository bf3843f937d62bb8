"""The least traffic that any kernel for the reference needs: what it must read, and write."""

from __future__ import annotations

from collections import defaultdict

from .graph import RESHAPES, Graph, Node, Ref
from .masks import Masks
from .needs import Need, either, needs_of

# Which elements these read may be unknown, but not how many.
_LOOKUPS = {"gather", "index", "index_select", "diagonal"}
# These change a part of `self`.
_WRITES = {"slice_scatter", "select_scatter", "index_put", "index_copy", "scatter"}


def bytes_moved(graph: Graph) -> float:
    updates = {graph.outputs[at]: _updates(graph.outputs[at]) for at in graph.in_place}
    total = 0.0
    wanted = set(graph.outputs)
    for ref in set(graph.outputs):
        if writes := updates.get(ref):
            # The rest of an input that is changed in place stays where it is.
            total += min(ref.numel, sum(map(_written, writes))) * ref.dtype.itemsize
            wanted.remove(ref)
            wanted.update(r for node in writes for r in node.operands if r is not node.args["self"])
        else:
            total += ref.numel * ref.dtype.itemsize
    return total + sum(count * ref.dtype.itemsize for ref, count in _reads(graph, wanted).items())


def _updates(ref: Ref) -> list[Node]:
    """The writes that make `ref` of a source, if it is made by nothing else."""
    writes = []
    while (node := ref.node) is not None:
        adds = node.args.get("accumulate") or node.args.get("reduce")
        if adds or node.name not in _WRITES | RESHAPES:
            return []
        writes += [node] if node.name in _WRITES else []
        ref = node.args["self"]
    return writes


def _written(node: Node) -> int:
    names = ["index"] if node.name == "scatter" else ["src", "source", "values"]
    return int(next(node.args[name].numel for name in names if name in node.args))


def _reads(graph: Graph, wanted: set[Ref]) -> dict[Ref, float]:
    """How many elements of each source the `wanted` tensors depend on."""
    masks = Masks(graph)
    needs: dict[Ref, Need] = dict.fromkeys(wanted)
    looked_up: dict[Ref, float] = defaultdict(float)
    for node in reversed(graph.nodes):
        asked = [needs.pop(ref) for ref in node.outputs if ref in needs]
        if not asked:
            continue
        need = asked[0] if len(asked) == 1 else None
        for name, ref, of_operand in needs_of(node, need, masks):
            if of_operand is None and name == "self" and node.name in _LOOKUPS:
                table = ref
                while table.node is not None and table.node.name in RESHAPES | {"permute"}:
                    table = table.node.args["self"]
                if table.node is None:
                    looked_up[table] += node.outputs[0].numel * _share(need)
                    continue
            needs[ref] = either(needs[ref], of_operand) if ref in needs else of_operand
    reads = {}
    for ref in graph.sources:
        need, distinct = needs.get(ref), ref.numel
        for dim, (size, stride) in enumerate(zip(ref.shape, ref.strides, strict=True)):
            if size and not stride:
                distinct //= size
                need = None if need is None else need.any(dim, keepdim=True)
        direct = round(distinct * _share(need)) if ref in needs else 0
        reads[ref] = min(distinct, direct + looked_up[ref])
    return reads


def _share(need: Need) -> float:
    return 1 if need is None else int(need.count_nonzero()) / max(need.numel(), 1)
