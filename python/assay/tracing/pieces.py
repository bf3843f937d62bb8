"""Finds what can be solved a few rows at a time, and in which order."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from .cuts import Cuts, Rows, cuts_for, reducing_cuts
from .graph import Graph, Node, Ref, leaves
from .ties import PICKERS

# Each stage computes again the pieces that it needs of earlier ones, so there are only so many.
MOST_STAGES = 3
# The cuts spread from the largest output, and from the largest tensors of so many shapes.
MOST_SEEDS = 3
# A tensor this small, and this many times smaller than the largest, is not worth another stage.
SLIGHT_ELEMENTS, SLIGHT_SHARE = 2**16, 64

# A tensor, and the dimension along which it is cut; None for a whole one.
Place = tuple[Ref, "int | None"]


@dataclass
class Stage:
    """Some nodes run whole, and then others for each piece."""

    whole: list[Node] = field(default_factory=list)
    pieces: list[Node] = field(default_factory=list)
    gathered: list[Ref] = field(default_factory=list)  # put together again, for later stages
    outputs: list[Ref] = field(default_factory=list)  # given out a piece at a time


@dataclass
class Split:
    """A piece is a range of `rows`, and the same share of one dimension of each tensor in `dims`.

    A node that has cuts, but whose result is not in `dims`, reduces the pieces as they come.
    """

    rows: int = 1
    batches: int = 1  # as in Rows
    dims: dict[Ref, int] = field(default_factory=dict)
    cuts: dict[Node, Cuts] = field(default_factory=dict)
    stages: list[Stage] = field(default_factory=list)

    @property
    def layout(self) -> Rows:
        return Rows(self.rows, self.batches)

    def reads(self, node: Node) -> list[Place]:
        cuts = self.cuts.get(node, {})
        named = ((name, ref) for name, arg in node.args.items() for ref in leaves([arg]))
        return [(ref, cuts.get(name)) for name, ref in named if isinstance(ref, Ref)]

    def needs_whole(self, place: Place) -> bool:
        """Whether this is a whole tensor, or has to be cut from one. A source is only read."""
        ref, dim = place
        return dim is None or (ref.node is not None and self.dims.get(ref) != dim)

    def needed_after(self, stage: Stage) -> set[Ref]:
        """The whole tensors that the pieces of `stage`, or any later stage, read."""
        later = self.stages[[other is stage for other in self.stages].index(True) + 1 :]
        nodes = stage.pieces + [node for other in later for node in other.whole + other.pieces]
        return {place[0] for node in nodes for place in self.reads(node) if self.needs_whole(place)}


def unsplit(graph: Graph) -> Split:
    return Split(stages=[Stage(list(graph.nodes))])


def splits(graph: Graph, *, across_batches: bool = False) -> Iterator[Split]:
    """One for each dimension of a few large tensors, the leading one first.

    With `across_batches`, also those in which a piece of some tensor is not one range.
    """
    computed = [ref for node in graph.nodes for ref in node.outputs]
    largest = max((ref.numel for ref in computed), default=0)
    by_shape = {ref.shape: ref for ref in reversed(computed) if ref.numel == largest}
    seeds = sorted(graph.outputs, key=lambda ref: -ref.numel)[:1]
    seeds += list(by_shape.values())[:MOST_SEEDS]
    starts = [(seed, dim, Rows(size)) for seed in seeds for dim, size in enumerate(seed.shape)]
    if across_batches:
        batched = (seed for seed in seeds if len(seed.shape) > 2 and seed.shape[0] > 1)
        starts += [(seed, 1, Rows(seed.shape[1], seed.shape[0])) for seed in batched]
    users = graph.users()
    tried: set[tuple[Ref, int, Rows]] = set()
    for seed, dim, rows in starts:
        if rows.count > 1 and (seed, dim, rows) not in tried:
            split = _spread(users, seed, dim, rows)
            tried.update((ref, at, rows) for ref, at in split.dims.items())
            _keep_whole_what_gains_nothing(graph, split)
            _schedule(graph, split)
            if split.dims and _gives_ranges(graph, split):
                yield split


def _gives_ranges(graph: Graph, split: Split) -> bool:
    """The pieces of an output, and of what an index picks among, are put side by side."""
    picked = [node.outputs[0] for node in split.cuts if node.name in PICKERS]
    cut = (ref for ref in [*graph.outputs, *picked] if ref in split.dims)
    return all(split.layout.runs_in(ref.shape[split.dims[ref]]) == 1 for ref in cut)


def _spread(users: dict[Ref, list[Node]], seed: Ref, dim: int, rows: Rows) -> Split:
    """Cuts whatever makes or uses a tensor that is cut. The largest tensors have the first say."""
    split, order = Split(rows.count, rows.batches), itertools.count()
    queue, seen = [(0, next(order), seed, dim)], set()
    while queue:
        _, _, ref, dim = heapq.heappop(queue)
        if ref in seen:
            continue
        seen.add(ref)
        if ref.node is None:
            split.dims[ref] = dim
        for node in [ref.node, *users[ref]]:
            if node is not None and node not in split.cuts and _cut(split, node, ref, dim):
                made = [(result, split.dims.get(result)) for result in node.outputs]
                for other, at in [*made, *split.reads(node)]:
                    if at is not None:
                        heapq.heappush(queue, (-other.numel, next(order), other, at))
    return split


def _cut(split: Split, node: Node, ref: Ref, dim: int) -> bool:
    """Cuts `node` so that it makes or uses `ref` along `dim`, if it can be."""
    for along, size in enumerate(node.outputs[0].shape):
        if size and size % split.rows == 0 and (ref.node is not node or along == dim):
            cuts = cuts_for(node, along, split.layout)
            if cuts is None:
                continue
            used = (at == dim and ref in leaves([node.args[name]]) for name, at in cuts.items())
            if ref.node is node or any(used):
                split.cuts[node] = cuts
                split.dims.update(dict.fromkeys(node.outputs, along))
                return True
    if ref.node is not node and (cuts := reducing_cuts(node, ref, dim)) is not None:
        split.cuts[node] = cuts
    return node in split.cuts


def _uncut(split: Split, node: Node) -> None:
    del split.cuts[node]
    for ref in node.outputs:
        split.dims.pop(ref, None)


def _keep_whole_what_gains_nothing(graph: Graph, split: Split) -> None:
    """A tensor that is needed whole is made whole, unless its pieces come from larger tensors."""
    behind: dict[Node | None, int] = {}
    for node in graph.nodes:
        cut = (ref for ref, dim in split.reads(node) if dim is not None and ref in split.dims)
        behind[node] = max((max(ref.numel, behind.get(ref.node, 0)) for ref in cut), default=0)
    slight = min(SLIGHT_ELEMENTS, max(behind.values(), default=0) // SLIGHT_SHARE)
    whole: set[Ref] = set()
    for node in reversed(graph.nodes):
        wanted = [ref.numel for ref in node.outputs if ref in whole]
        if node in split.cuts and wanted and behind[node] <= max(*wanted, slight):
            _uncut(split, node)
        whole.update(place[0] for place in split.reads(node) if split.needs_whole(place))


def _stage_numbers(graph: Graph, split: Split) -> dict[Node, int]:
    """What needs all the pieces of a tensor waits for the next stage."""
    numbers: dict[Node, int] = {}
    for node in graph.nodes:
        numbers[node] = max(
            (
                numbers[ref.node] + (ref.node in split.cuts and split.needs_whole((ref, dim)))
                for ref, dim in split.reads(node)
                if ref.node is not None
            ),
            default=0,
        )
    return numbers


def _schedule(graph: Graph, split: Split) -> None:
    numbers = _stage_numbers(graph, split)
    first = max((numbers[node] for node in split.cuts), default=0) + 1 - MOST_STAGES
    if first > 0:
        for node in [node for node in split.cuts if numbers[node] < first]:
            _uncut(split, node)
        numbers = _stage_numbers(graph, split)
    split.stages = [Stage() for _ in range(max(numbers.values(), default=0) + 1)]
    whole = {p[0] for node in graph.nodes for p in split.reads(node) if split.needs_whole(p)}
    for ref in dict.fromkeys(graph.outputs):
        if ref in split.dims:
            split.stages[0 if ref.node is None else numbers[ref.node]].outputs.append(ref)
    for node in graph.nodes:
        stage = split.stages[numbers[node]]
        if node in split.cuts:
            stage.gathered += [ref for ref in node.outputs if ref in whole and ref in split.dims]
        else:
            stage.whole.append(node)
    for number, stage in enumerate(split.stages):
        wanted = {*stage.gathered, *stage.outputs}
        for node in reversed(graph.nodes):
            reduces = node in split.cuts and node.outputs[0] not in split.dims
            if numbers[node] == number if reduces else wanted.intersection(node.outputs):
                stage.pieces.append(node)
                wanted.update(p[0] for p in split.reads(node) if not split.needs_whole(p))
        stage.pieces.reverse()
