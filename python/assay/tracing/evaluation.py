"""Runs the rules over the graph, piece by piece."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from .graph import Graph, Node, Ref, leaves, replace
from .memory import Plan
from .multipliers import Multiplier
from .overflow import Overflows
from .rules import RULES, Step
from .rules.moves import moved
from .ties import Candidates, joined
from .tracked import Tracked
from .work import FlopCounter


@dataclass(frozen=True)
class Piece:
    first: int
    count: int
    rows: int

    def length(self, size: int) -> int:
        return size // self.rows * self.count

    def start(self, size: int) -> int:
        return size // self.rows * self.first

    def of(self, tensor: Tensor, dim: int) -> Tensor:
        size = tensor.shape[dim]
        return tensor.narrow(dim, self.start(size), self.length(size))


class Evaluation:
    def __init__(
        self, graph: Graph, plan: Plan, multipliers: dict[Node, Multiplier], device: torch.device
    ) -> None:
        self.statistical = False
        self.counter = FlopCounter(graph, multipliers)
        self._graph, self._plan, self._split = graph, plan, plan.split
        self._multipliers, self._device = multipliers, device
        self._overflows = Overflows(graph)
        self._used = {*graph.outputs, *graph.users()}
        self._candidates: dict[Node, list[Candidates]] = defaultdict(list)
        # By the tensor, and the dimension along which it is cut; None for a whole one.
        self._live: dict[tuple[Ref, int | None], Tracked] = {}

    def outputs(self, pickers: set[Node]) -> Iterator[tuple[int, Tracked, Piece | None]]:
        """Yields each output by its position: whole, or in pieces. Keeps `pickers`' candidates."""
        graph, split = self._graph, self._split
        later = [node for node in graph.nodes if node in split.cuts]
        held = {*graph.outputs, *(ref for node in later for ref in node.operands)}
        self._run([node for node in graph.nodes if node not in split.cuts], held, None, pickers)
        for position, ref in enumerate(graph.outputs):
            if ref not in split.dims:
                yield position, self._fetch(ref, None, None), None
        for first in range(0, split.rows if later else 0, self._plan.rows_per_piece):
            piece = Piece(first, min(self._plan.rows_per_piece, split.rows - first), split.rows)
            self._run(later, set(graph.outputs), piece, pickers)
            for position, ref in enumerate(graph.outputs):
                if ref in split.dims:
                    yield position, self._live[ref, split.dims[ref]], piece
            self._live = {key: x for key, x in self._live.items() if key[1] is None}

    def candidates(self, picker: Node) -> Candidates | None:
        pieces = self._candidates[picker]
        return joined(pieces, self._split.cuts.get(picker, {}).get("self", 0)) if pieces else None

    def _run(
        self, nodes: list[Node], held: set[Ref], piece: Piece | None, pickers: set[Node]
    ) -> None:
        uses = Counter(ref for node in nodes for ref in node.operands)
        for node in nodes:
            candidates = self._apply(node, piece)
            if node in pickers:
                self._candidates[node] += candidates
            uses.subtract(node.operands)
            for ref, dim in list(self._live):
                if uses[ref] <= 0 and ref not in held and (piece is None or dim is not None):
                    del self._live[ref, dim]

    def _apply(self, node: Node, piece: Piece | None) -> list[Candidates]:
        cuts, along = self._split.cuts.get(node, {}), self._split.dims.get(node.outputs[0])
        args = {
            name: self._fetch_all(arg, cuts.get(name), piece) for name, arg in node.args.items()
        }
        shape = list(node.outputs[0].shape)
        if piece is not None and along is not None:
            shape[along] = piece.length(shape[along])
        wants_indices = node.outputs[-1] in self._used
        step = Step(
            node, args, tuple(shape), self._device, self._multipliers.get(node), wants_indices
        )
        self.counter.watch(node, args)
        for ref, y in zip(node.results, leaves([RULES[node.name](step)]), strict=False):
            if ref in self._used and ref is not None:
                assert y.shape == step.shape, f"{node.name} gave {y.shape} for {step.shape}"
                self._live[ref, along] = self._overflows.marked(ref, y)
        self.statistical |= any(
            x.took_statistical for x in leaves(args.values()) if isinstance(x, Tracked)
        )
        return step.candidates

    def _fetch_all(self, arg: object, dim: int | None, piece: Piece | None) -> object:
        return replace(arg, Ref, lambda ref: self._fetch(ref, dim, piece))

    def _fetch(self, ref: Ref, dim: int | None, piece: Piece | None) -> Tracked:
        if (ref, dim) not in self._live:
            if ref.node is None:
                tensor = self._graph.sources[ref].detach()
                if piece is not None and dim is not None:
                    tensor = piece.of(tensor, dim)
                self._live[ref, dim] = Tracked.exact(tensor.to(self._device), ref.dtype)
            else:
                assert piece is not None and dim is not None
                whole = self._live[ref, None]
                self._live[ref, dim] = moved(whole, lambda t: piece.of(t, dim), lambda dims: dims)
        return self._live[ref, dim]
