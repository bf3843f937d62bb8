"""What a rule is given, and the table of rules."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import torch
from torch import Tensor

from ..graph import Arguments, Node, Shape, invoke, replace
from ..multipliers import Multiplier
from ..ties import Candidates
from ..tracked import Tracked
from .elementwise import as_tracked


@dataclass
class Step:
    node: Node
    args: Arguments  # the node's, with a Tracked for each tensor
    shape: Shape  # of the first result; a piece's is smaller than the node's
    device: torch.device
    multiplier: Multiplier | None  # for a product
    wants_indices: bool  # whether anything uses the result that holds indices
    held: torch.dtype | None  # the 16-bit type in which the steps within it may be stored
    candidates: list[Candidates] = field(default_factory=list)  # left by a rule that picks indices

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def dtype(self) -> torch.dtype:
        return self.node.outputs[0].dtype

    def operand(self, name: str, dtype: torch.dtype | None = None) -> Tracked:
        """A tensor or a number, as an operation in `dtype` takes it."""
        return as_tracked(self.args[name], dtype or self.dtype, self.device)

    def call(self, /, **changes: Any) -> Tensor:
        """The operation itself, on the true values but for `changes`."""
        return invoke(self.node.op, {**replace(self.args, Tracked, lambda x: x.value), **changes})


Rule = Callable[[Step], Any]  # returns a Tracked, or a tuple with one or None for each result
SomeRule = TypeVar("SomeRule", bound=Rule)

RULES: dict[str, Rule] = {}
# The operations whose every element comes from the same element of their broadcast operands.
ELEMENTWISE: set[str] = set()


def rule(*names: str, elementwise: bool = False) -> Callable[[SomeRule], SomeRule]:
    def enter(function: SomeRule) -> SomeRule:
        RULES.update(dict.fromkeys(names, function))
        ELEMENTWISE.update(names if elementwise else ())
        return function

    return enter
