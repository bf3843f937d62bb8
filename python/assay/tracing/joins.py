"""Pieces of a tensor, and putting them together again: side by side, or by a reduction."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Protocol

import torch
from torch import Tensor

from .cuts import Cuts, Rows
from .graph import PRODUCTS, Ref, Shape, reduced_dims
from .rules import Step
from .rules.contractions import matrix_product
from .rules.moves import reshaped
from .rules.picks import extreme_along
from .rules.products import RunningProduct, matrices
from .rules.sums import RunningSum, dropping
from .tracked import Key, Parts, Tracked


@dataclass(frozen=True)
class Piece:
    first: int
    count: int
    rows: Rows

    def start(self, size: int) -> int:
        return size // self.rows.count * self.first

    def length(self, size: int) -> int:
        return size // self.rows.count * self.count

    def of(self, tensor: Tensor, dim: int) -> Tensor:
        dim %= tensor.dim()
        return self._runs(tensor, dim).flatten(dim, dim + 1)

    def put(self, whole: Tensor, dim: int, piece: Tensor) -> None:
        dim %= whole.dim()
        runs = self._runs(whole, dim)
        runs.copy_(piece.reshape(runs.shape))

    def _runs(self, tensor: Tensor, dim: int) -> Tensor:
        """A view, in which `dim` is two: the runs, and the piece's share of each."""
        runs = tensor.unflatten(dim, (self.rows.runs_in(tensor.shape[dim]), -1))
        size = runs.shape[dim + 1]
        return runs.narrow(dim + 1, self.start(size), self.length(size))


def pieces_of(rows: Rows, most: int) -> list[Piece]:
    """Of nearly one size, so that the last is not a single row."""
    count = -(-rows.count // most)
    ends = [rows.count * number // count for number in range(count + 1)]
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
        piece.put(self._value, self._dim, x.value)
        for key, part in _among_others(x, self._dim).parts.items():
            if key not in self._parts:
                self._parts[key] = part.new_zeros(self._ref.shape)
            piece.put(self._parts[key], self._dim, part.expand(x.shape))
        self._lineage |= x.lineage

    def whole(self) -> Tracked:
        assert self._value is not None
        return Tracked(self._value, self._ref.dtype, self._parts, frozenset(self._lineage))


class Reduction(Protocol):
    """Takes the dimension that an operation removes a piece at a time."""

    def add(self, step: Step) -> None: ...

    def whole(self) -> Tracked: ...


def reduction_for(step: Step, cuts: Cuts) -> Reduction:
    """`step` is that of the first piece."""
    if step.name in PRODUCTS:
        return _Product(step)
    shape = step.node.args["self"].shape
    dims = reduced_dims(step.args, len(shape))
    if step.name in ("amax", "amin"):
        return _Extreme(step, dims)
    return _Sum(step, shape, dims, cuts["self"] - len(shape))


class _Product:
    def __init__(self, step: Step) -> None:
        self._step, self._bias = replace(step, args={}), matrices(step)[2]
        count = step.node.args["mat2"].shape[-2]
        self._product = RunningProduct(matrix_product(count), step.multiplier)

    def add(self, step: Step) -> None:
        a, b = self._product.operands(*matrices(step)[:2])
        self._product.add(_among_others(a, -1), _among_others(b, -2))

    def whole(self) -> Tracked:
        return self._product.total(self._step, self._bias)


class _Sum:
    def __init__(self, step: Step, shape: Shape, dims: list[int], cut: int) -> None:
        self._step, self._dims, self._cut = replace(step, args={}), dims, cut
        self._sum = RunningSum(shape, frozenset(dims), step.dtype, cut)

    def add(self, step: Step) -> None:
        self._sum.add(_among_others(step.operand("self"), self._cut))

    def whole(self) -> Tracked:
        y = self._sum.total(mean=self._step.name == "mean", held=self._step.held)
        return dropping(y, self._dims, self._step)


class _Extreme:
    def __init__(self, step: Step, dims: list[int]) -> None:
        self._step, self._dims = replace(step, args={}), dims
        self._best: Tracked | None = None

    def add(self, step: Step) -> None:
        largest = step.name == "amax"
        y = extreme_along(step.args["self"], self._dims, largest=largest)
        self._best = y if self._best is None else _either(self._best, y, largest=largest)

    def whole(self) -> Tracked:
        assert self._best is not None
        return dropping(self._best, self._dims, self._step)


def _either(a: Tracked, b: Tracked, *, largest: bool) -> Tracked:
    """The extreme of two, with the larger error of those that may be it."""
    parts = Parts({k: torch.stack([a.full(k), b.full(k)]) for k in {**a.parts, **b.parts}})
    both = Tracked(torch.stack([a.value, b.value]), a.dtype, parts, a.lineage | b.lineage)
    return reshaped(extreme_along(both, [-len(both.shape)], largest=largest), a.shape)
