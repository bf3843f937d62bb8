"""Pieces of a tensor, and putting them together again: side by side, or by a reduction."""

from __future__ import annotations

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from .graph import Ref, Shape, reduced_dims
from .rules import Step
from .rules.moves import reshaped
from .rules.picks import extreme_along
from .rules.sums import RunningSum, dropping
from .tracked import Key, Parts, Tracked


@dataclass(frozen=True)
class Piece:
    first: int
    count: int
    rows: int

    def start(self, size: int) -> int:
        return size // self.rows * self.first

    def length(self, size: int) -> int:
        return size // self.rows * self.count

    def of(self, tensor: Tensor, dim: int) -> Tensor:
        size = tensor.shape[dim]
        return tensor.narrow(dim, self.start(size), self.length(size))


def pieces_of(rows: int, most: int) -> list[Piece]:
    """Of nearly one size, so that the last is not a single row."""
    count = -(-rows // most)
    ends = [rows * number // count for number in range(count + 1)]
    return [Piece(ends[at], ends[at + 1] - ends[at], rows) for at in range(count)]


def _among_others(x: Tracked, dim: int) -> Tracked:
    """A single row cannot tell which errors it shares with its neighbours, so it may be any."""
    if x.shape[dim] > 1:
        return x
    parts, y = Parts(), replace(x)
    for key, part in x.parts.items():
        parts.add(Key(key.kind, key.shared | {dim}), part)
    y.parts = parts  # past the tidying, which would drop a dimension of one element
    return y


class Gathering:
    def __init__(self, ref: Ref, dim: int) -> None:
        self._ref, self._dim = ref, dim - len(ref.shape)
        self._value: Tensor | None = None
        self._parts = Parts()
        self._lineage: set[object] = set()

    def add(self, x: Tracked, piece: Piece) -> None:
        if self._value is None:
            self._value = x.value.new_empty(self._ref.shape)
        piece.of(self._value, self._dim).copy_(x.value)
        for key, part in _among_others(x, self._dim).parts.items():
            if key not in self._parts:
                self._parts[key] = part.new_zeros(self._ref.shape)
            piece.of(self._parts[key], self._dim).copy_(part)
        self._lineage |= x.lineage

    def whole(self) -> Tracked:
        assert self._value is not None
        return Tracked(self._value, self._ref.dtype, self._parts, frozenset(self._lineage))


class Reduction:
    """A sum, a mean or an extreme of a tensor of `shape`, which comes in pieces along `dim`."""

    def __init__(self, step: Step, shape: Shape, dim: int) -> None:
        self._step, self._dim = replace(step, args={}), dim - len(shape)
        self._dims = reduced_dims(step.args, len(shape))
        self._sum = RunningSum(shape, frozenset(self._dims), step.dtype, self._dim)
        self._extreme: Tracked | None = None

    def add(self, step: Step) -> None:
        x = step.operand("self")
        if step.name in ("sum", "mean"):
            self._sum.add(_among_others(x, self._dim))
            return
        largest = step.name == "amax"
        y = extreme_along(x, self._dims, largest=largest)
        if self._extreme is not None:
            y = _either(self._extreme, y, largest=largest)
        self._extreme = y

    def whole(self) -> Tracked:
        step = self._step
        y = self._extreme or self._sum.total(mean=step.name == "mean", held=step.held)
        return dropping(y, self._dims, step)


def _either(a: Tracked, b: Tracked, *, largest: bool) -> Tracked:
    """The extreme of two, with the larger error of those that may be it."""
    parts = Parts({k: torch.stack([a.full(k), b.full(k)]) for k in {**a.parts, **b.parts}})
    both = Tracked(torch.stack([a.value, b.value]), a.dtype, parts, a.lineage | b.lineage)
    return reshaped(extreme_along(both, [-len(both.shape)], largest=largest), a.shape)
