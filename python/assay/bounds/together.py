"""The tests of all the elements of an output together."""

from __future__ import annotations

from dataclasses import dataclass

from torch import Tensor

from ..tracing import Part


@dataclass
class Finding:
    used: float
    reason: str
    resolution: float


class Together:
    def add(self, part: Part, got: Tensor, ignored: Tensor | None) -> None:
        pass

    def findings(self) -> dict[int, Finding]:
        return {}
