"""Runs the rules over the graph, stage by stage and piece by piece."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import torch

from .accuracy import Holding
from .graph import Node, Ref, leaves, replace
from .joins import Gathering, Piece, Reduction, pieces_of, reduction_for
from .memory import Plan
from .multipliers import Multiplier
from .overflow import Overflows
from .pieces import Place, Stage
from .rules import RULES, Step
from .rules.holding import held
from .rules.moves import moved
from .ties import Candidates, joined
from .tracked import Tracked
from .work import FlopCounter


@dataclass
class Setting:
    """What the evaluations of one pass share."""

    device: torch.device
    multipliers: dict[Node, Multiplier]
    holding: Holding
    overflows: Overflows
    counter: FlopCounter
    pickers: set[Node]  # whose candidates are kept
    candidates: dict[Node, Candidates] = field(default_factory=dict)
    statistical: bool = False


class Evaluation:
    def __init__(self, plan: Plan, setting: Setting) -> None:
        self._graph, self._split, self._setting = plan.graph, plan.split, setting
        self._pieces = pieces_of(plan.split.layout, plan.rows_per_piece)
        self._used = {*plan.graph.outputs, *plan.graph.users()}
        self._live: dict[Place, Tracked] = {}
        self._reductions: dict[Node, Reduction] = {}
        self._candidates: dict[Node, dict[Piece | None, Candidates]] = {}

    def outputs(self) -> Iterator[tuple[Ref, Tracked, Piece | None]]:
        """Yields each distinct output: whole, or in pieces."""
        split = self._split
        whole = [ref for ref in dict.fromkeys(self._graph.outputs) if ref not in split.dims]
        for stage in split.stages:
            self._run(stage.whole, {*whole, *split.needed_after(stage)}, None)
            if stage.pieces or stage.outputs:
                yield from self._in_pieces(stage)
        for ref in whole:
            yield ref, self._fetch(ref, None, None), None
        for picker, pieces in self._candidates.items():
            dim = split.cuts.get(picker, {}).get("self", 0)
            self._setting.candidates[picker] = joined(list(pieces.values()), dim)

    def _in_pieces(self, stage: Stage) -> Iterator[tuple[Ref, Tracked, Piece | None]]:
        dims = self._split.dims
        gatherings = {ref: Gathering(ref, dims[ref]) for ref in stage.gathered}
        for piece in self._pieces:
            self._run(stage.pieces, {*stage.gathered, *stage.outputs}, piece)
            for ref, gathering in gatherings.items():
                gathering.add(self._live[ref, dims[ref]], piece)
            for ref in stage.outputs:
                yield ref, self._fetch(ref, dims[ref], piece), piece
            self._live = {place: x for place, x in self._live.items() if place[1] is None}
        self._live.update({(ref, None): g.whole() for ref, g in gatherings.items()})
        while self._reductions:
            node, reduction = self._reductions.popitem()
            self._store(node.outputs[0], reduction.whole(), [])

    def _run(self, nodes: list[Node], kept: set[Ref], piece: Piece | None) -> None:
        uses = Counter(ref for node in nodes for ref in node.operands)

        def free() -> None:
            for ref, dim in list(self._live):
                if uses[ref] <= 0 and ref not in kept and (piece is None or dim is not None):
                    del self._live[ref, dim]

        free()
        for node in nodes:
            self._apply(node, piece)
            uses.subtract(node.operands)
            free()

    def _apply(self, node: Node, piece: Piece | None) -> None:
        setting, result = self._setting, node.outputs[0]
        cuts, along = self._split.cuts.get(node, {}), self._split.dims.get(result)
        args = {
            name: self._fetch_all(arg, cuts.get(name), piece) for name, arg in node.args.items()
        }
        operands = [x for x in leaves(args.values()) if isinstance(x, Tracked)]
        shape = list(result.shape)
        if piece is not None and along is not None:
            shape[along] = piece.length(shape[along])
        step = Step(
            node,
            args,
            tuple(shape),
            setting.device,
            setting.multipliers.get(node),
            wants_indices=node.outputs[-1] in self._used,
            held=setting.holding.dtype if result in setting.holding.data else None,
        )
        setting.counter.watch(node, args)
        if piece is not None and along is None:
            if node not in self._reductions:
                self._reductions[node] = reduction_for(step, cuts)
            self._reductions[node].add(step)
        else:
            for ref, y in zip(node.results, leaves([RULES[node.name](step)]), strict=False):
                if ref in self._used and ref is not None:
                    assert y.shape == step.shape, f"{node.name} gave {y.shape} for {step.shape}"
                    self._store(ref, y, operands)
        if node in setting.pickers and step.candidates:
            self._candidates.setdefault(node, {})[piece] = step.candidates[0]
        setting.statistical |= any(x.took_statistical for x in operands)

    def _store(self, ref: Ref, y: Tracked, operands: list[Tracked]) -> None:
        y = self._setting.overflows.marked(ref, y)
        self._live[ref, self._split.dims.get(ref)] = self._held(ref, y, operands)

    def _held(self, ref: Ref, y: Tracked, operands: list[Tracked]) -> Tracked:
        holding = self._setting.holding
        return held(y, operands, holding.dtype) if ref in holding.rounded else y

    def _fetch_all(self, arg: object, dim: int | None, piece: Piece | None) -> object:
        return replace(arg, Ref, lambda ref: self._fetch(ref, dim, piece))

    def _fetch(self, ref: Ref, dim: int | None, piece: Piece | None) -> Tracked:
        if (ref, dim) not in self._live:
            if ref.node is None:
                tensor = self._graph.sources[ref].detach()
                if piece is not None and dim is not None:
                    tensor = piece.of(tensor, dim)
                x = Tracked.exact(tensor.to(self._setting.device), ref.dtype)
                self._live[ref, dim] = self._held(ref, x, [])
            else:
                assert piece is not None and dim is not None
                whole = self._live[ref, None]
                self._live[ref, dim] = moved(whole, lambda t: piece.of(t, dim), lambda dims: dims)
        return self._live[ref, dim]
