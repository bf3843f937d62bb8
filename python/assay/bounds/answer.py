"""A reference's true values, with a bound for each element."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ..tracing import NoRule, Part, Traced
from .running import NoBoundError, Reference
from .together import Together


class Answer:
    def __init__(
        self,
        function: Callable[..., Any],
        inputs: Sequence[Tensor],
        *,
        accuracy: str = "f32",
        device: str = "cpu",
        tolerance: tuple[float, float] | None = None,
    ) -> None:
        self.kind, self.bytes_moved = "plain", 0.0
        self.flops: dict[str, float] = {}
        self._traced: Traced | None = None
        self._kept: list[Part] = []
        if tolerance is None:
            try:
                self._traced = traced = Traced(function, inputs, accuracy=accuracy, device=device)
                self._kept = list(traced.parts())
            except NoRule as error:
                raise NoBoundError(str(error)) from None
            self.shapes, self.dtypes = traced.shapes, traced.dtypes
            self.kind = "statistical" if traced.statistical else "worst-case"
            self.bytes_moved, self.flops = traced.bytes_moved, traced.flops
            return
        outputs = Reference(function, inputs, torch.device(device)).exactly()
        self.shapes, self.dtypes = [tuple(x.shape) for x in outputs.values], outputs.dtypes
        for at, x in enumerate(outputs.values):
            bound = tolerance[1] + tolerance[0] * x.abs() if x.is_floating_point() else None
            self._kept.append(Part(at, 0, 0, x, bound))

    def parts(self, got: Sequence[Tensor] | None = None) -> Iterator[Part]:
        for part in self._kept:
            if got is not None and self._traced and part.position in self._traced.tied:
                whole = part.value.new_zeros(self.shapes[part.position])
                for other in self._kept:
                    if other.position == part.position:
                        other.of(whole).copy_(other.value)
                whole = self._traced.settle(part.position, whole, got[part.position])
                yield replace(part, value=part.of(whole))
            else:
                yield part

    def together(self) -> Together:
        return Together()
