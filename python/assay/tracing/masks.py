"""The masks of a reference, and the zeros that they leave. These come from no arithmetic on data.

A pattern is a tensor of truth values that broadcasts to a tensor's shape, and has its rank.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from .graph import RESHAPES, SOFTMAXES, Graph, Node, Ref, Shape

# An additive mask is -inf, the type's lowest value, or a number like this.
MASKED_BELOW = -1e4
# No pattern is worked out that has more elements than this.
LARGEST_PATTERN = 2**27

_PASSES_ON = RESHAPES | {"_to_copy", "expand", "permute"}


class Masks:
    def __init__(self, graph: Graph) -> None:
        self._graph, self.device = graph, graph.device
        self._data = {ref for ref in graph.sources if ref.dtype.is_floating_point and ref.numel > 1}
        self._given = set(graph.sources)  # and their views
        for node in graph.nodes:
            if self._data.intersection(node.operands):
                self._data.update(node.outputs)
            if node.name in _PASSES_ON | {"slice", "select"} and node.args["self"] in self._given:
                self._given.update(node.outputs)
        self._scores: set[Ref] = set()  # what is only on its way into a softmax
        users = graph.users()
        for node in reversed(graph.nodes):
            for ref in node.outputs:
                if ref not in graph.outputs and all(map(self._takes_scores, users[ref])):
                    self._scores.add(ref)

    def _takes_scores(self, node: Node) -> bool:
        if node.name in SOFTMAXES - {"_log_softmax"}:
            return True
        return node.name in _PASSES_ON | {"add", "where"} and node.outputs[0] in self._scores

    def value(self, ref: Ref, *, or_given: bool = False) -> Tensor | None:
        """Of a tensor that comes from positions and lengths alone, and is not too large."""
        if ref in self._data and not (or_given and ref in self._given):
            return None
        part = self._graph.needed_for([ref])
        refs = [*part.sources, *(made for node in part.nodes for made in node.outputs)]
        if any(r.numel > LARGEST_PATTERN for r in refs) or any(
            n.name == "empty" for n in part.nodes
        ):
            return None
        return part.replay([x.detach() for x in part.sources.values()])[0]

    def kept(self, node: Node) -> dict[str, Tensor]:
        """For the arguments of `node` that a mask hides in part, the pattern of what it keeps."""
        rank = len(node.outputs[0].shape)
        if node.name == "where" and (condition := self.value(node.args["condition"])) is not None:
            return {"self": _compact(condition, rank), "other": ~_compact(condition, rank)}
        if node.name == "add" and len(node.operands) == 2 and node.outputs[0] in self._scores:
            for name, other in (("other", "self"), ("self", "other")):
                if (mask := self.value(node.args[name], or_given=True)) is not None:
                    return {other: _compact(mask, rank) > MASKED_BELOW}
        return {}

    def present(self, ref: Ref, *, scores: bool = False) -> Tensor | None:
        """The pattern outside which `ref` is zero, or masked if it holds `scores`."""
        node = ref.node
        if node is None:
            return None
        if node.name in ("_softmax", "_safe_softmax") and not scores:
            return self.present(node.args["self"], scores=True)
        if node.name in _PASSES_ON:
            inner = node.args["self"]
            if (pattern := self.present(inner, scores=scores)) is None or node.name == "_to_copy":
                return pattern
            if node.name == "permute":
                return pattern.permute(node.args["dims"])
            if node.name == "expand":
                return _compact(pattern, len(ref.shape))
            return reshaped(pattern, inner.shape, ref.shape)
        if node.name == "where" or (node.name == "add" and scores):
            return self._left_by(node, scores=scores)
        return None

    def _left_by(self, node: Node, *, scores: bool) -> Tensor | None:
        kept = self.kept(node)
        for name, other in (("self", "other"), ("other", "self")):
            if name not in kept or not isinstance(node.args[name], Ref):
                continue
            if node.name == "where":
                fill = node.args[other]
                fill = self.value(fill) if isinstance(fill, Ref) else torch.as_tensor(fill)
                if fill is None or not (fill <= MASKED_BELOW if scores else fill == 0).all():
                    continue
            earlier = self.present(node.args[name], scores=scores)
            return both(
                kept[name], None if earlier is None else _compact(earlier, kept[name].dim())
            )
        return None


def _compact(tensor: Tensor, rank: int) -> Tensor:
    """Without its repeats, at this rank."""
    once = tuple(slice(None) if stride else slice(1) for stride in tensor.stride())
    return tensor[once][(None,) * (rank - tensor.dim())]


def fits(*shapes: Sequence[int]) -> bool:
    return math.prod(torch.broadcast_shapes(*shapes)) <= LARGEST_PATTERN


def both(first: Tensor | None, second: Tensor | None) -> Tensor | None:
    """None is true everywhere. The result may be true in more places, where it would be large."""
    if first is None or second is None:
        return second if first is None else first
    return first & second if fits(first.shape, second.shape) else first


def reshaped(pattern: Tensor, old: Shape, new: Shape) -> Tensor | None:
    """Dimensions are merged or split in groups, and only a group that varies is written out."""
    if not math.prod(old):
        return None
    starts = [[math.prod(shape[:at]) for at in range(len(shape) + 1)] for shape in (old, new)]
    edges = sorted(set(starts[0]) & set(starts[1]))

    def group(side: int, at: int) -> int:
        return sum(edge <= starts[side][at] for edge in edges)

    varying = {group(0, at) for at, size in enumerate(pattern.shape) if size > 1}
    before, after = (
        [size if group(side, at) in varying else 1 for at, size in enumerate(shape)]
        for side, shape in enumerate((old, new))
    )
    return pattern.expand(before).reshape(after) if fits(before) else None
