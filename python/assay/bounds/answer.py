"""A reference's true values, and for each element the smaller of the traced and sampled bounds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from ..accuracies import require_accuracy
from ..tracing import NoRule, Part, TooLarge, TooLong, Traced
from ..tracing.memory import available_bytes
from .narrowing import Narrowing
from .running import Outputs, Reference
from .sample import Sample, Sampled
from .together import Together
from .twins import is_real

# The share of the free memory that the parts may take, and be kept for the next pass.
KEPT_SHARE = 0.2
# The elements of one part, where the whole output is at hand.
PART_ELEMENTS = 2**24
# A reference with more small operations than this, as one that loops over tokens and heads, is only
# sampled. It would be sampled anyway, and tracing it takes twice as long again.
MOST_STEPS = 256


@dataclass
class Finished:
    """An Answer that needs its reference no more, and so can be pickled."""

    kind: str
    bytes_moved: float
    flops: dict[str, float]
    shapes: list[tuple[int, ...]]
    dtypes: list[torch.dtype]
    kept: list[Part]
    sampled: list[Sampled | None]
    tied = ()

    def parts(self, got: Sequence[Tensor] | None = None) -> Iterator[Part]:
        return iter(self.kept)

    def together(self) -> Together:
        return Together(self.sampled.__getitem__)


class Answer:
    """Raises NoBoundError, TooLarge, and whatever `function` itself raises.

    The inputs, and the tensors that `function` captures, are never written. They are read again at
    each pass if the parts are too large to keep. With a `tolerance` of (rtol, atol), that is the
    bound.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        inputs: Sequence[Tensor],
        *,
        accuracy: str = "f32",
        device: str = "cpu",
        tolerance: tuple[float, float] | None = None,
    ) -> None:
        require_accuracy(accuracy)
        # These are known after one complete pass.
        self.kind = "plain" if tolerance else "calibrated"
        self.bytes_moved = 0.0
        self.flops: dict[str, float] = {}
        self._reference = Reference(function, inputs, torch.device(device))
        self._accuracy, self._tolerance = accuracy, tolerance
        self._traced: Traced | None = None
        self._narrowing: Narrowing | None = None
        self._sample: Sample | None = None
        self._kept: list[Part] | None = None
        self._tied: dict[int, Tensor] = {}  # whole outputs
        self._exact: Outputs | None = None
        if tolerance is not None:
            with suppress(TooLarge):  # a trace may still give the values, a part at a time
                self._exact = self._reference.exactly()
        if self._exact is None:
            with suppress(NoRule):
                self._traced = self._trace(MOST_STEPS if tolerance is None else math.inf)
        if self._traced is not None:
            self._narrowing = Narrowing(self._reference, self._traced.graph, accuracy)
            self.shapes, self.dtypes = self._traced.shapes, self._traced.dtypes
            return
        exact = self._exact or self._whole_sample().exact
        self.shapes, self.dtypes = [tuple(x.shape) for x in exact.values], exact.dtypes

    def parts(self, got: Sequence[Tensor] | None = None) -> Iterator[Part]:
        """Each element of each output once. Values adopt `got`'s indices where those are right."""
        yield from self._pass() if self._kept is None else self._kept
        # Which indices are right is known only at the end of a pass.
        for position, whole in self._tied.items():
            assert self._traced is not None
            value = whole if got is None else self._traced.settle(position, whole, got[position])
            exact = value.new_zeros(()) if value.is_floating_point() else None
            yield Part(position, 0, 0, value, exact)

    @property
    def tied(self) -> list[int]:
        """After a pass, the positions of the outputs whose right indices it can tell."""
        return list(self._tied)

    def together(self) -> Together:
        return Together(self._sampled)

    def finished(self) -> Finished | None:
        """None where ties make the right indices depend on those that are judged."""
        parts = list(self.parts())
        sampled = [self._sampled(position) for position in range(len(self.shapes))]
        facts = self.kind, self.bytes_moved, self.flops, self.shapes, self.dtypes
        return None if self._tied else Finished(*facts, parts, sampled)

    def _trace(self, most_steps: float) -> Traced | None:
        """None if it has been sampled instead."""
        function, inputs = self._reference.function, self._reference.inputs
        device = str(self._reference.device)
        try:
            return Traced(
                function, inputs, accuracy=self._accuracy, device=device, most_steps=most_steps
            )
        except TooLong:
            with suppress(TooLarge):  # a trace can be worked out in pieces
                # Only a trace knows which indices tie.
                if all(map(is_real, self._whole_sample().exact.dtypes)):
                    self._whole_sample().outputs()
                    return None
        self._sample = None
        return self._trace(math.inf)

    def _sampled(self, position: int) -> Sampled | None:
        if self._sample is not None and self._tolerance is None:
            return self._sample.outputs()[position]
        return None if self._narrowing is None else self._narrowing.sampled(position)

    def _whole_sample(self) -> Sample:
        if self._sample is None:
            self._sample = Sample(self._reference, self._accuracy)
            self.flops = self._sample.flops
        return self._sample

    def _pass(self) -> Iterator[Part]:
        if self._tolerance is not None:
            yield from (_with_tolerance(part, *self._tolerance) for part in self._values())
        elif self._traced is None:
            yield from self._sampled_parts({})
        else:
            yield from self._traced_parts(self._traced)

    def _values(self) -> Iterator[Part]:
        if self._traced is not None:
            return self._traced.parts()
        values = (self._exact or self._whole_sample().exact).values
        return (part for position, value in enumerate(values) for part in _cut(position, value))

    def _sampled_parts(self, given: dict[int, tuple[int, int]]) -> Iterator[Part]:
        """But for what is `given` already: by position, a dimension and how far along it."""
        for position, sampled in enumerate(self._whole_sample().outputs()):
            dim, first = given.get(position, (0, 0))
            if position not in given or (sampled.value.dim() and first < sampled.value.shape[dim]):
                for part in _cut(position, sampled.value, dim, first):
                    bound = None if sampled.bound is None else part.of(sampled.bound)
                    yield replace(part, bound=bound)

    def _traced_parts(self, traced: Traced) -> Iterator[Part]:
        assert self._narrowing is not None
        size_bytes = 16 * sum(map(math.prod, self.shapes))
        keeps = size_bytes < KEPT_SHARE * available_bytes(self._reference.device)
        kept: list[Part] = []
        given: dict[int, tuple[int, int]] = {}
        try:
            for found in traced.parts(kept_bytes=size_bytes if keeps else 0):
                if found.position in traced.tied:
                    self._keep_tied(found)
                    continue
                part = self._narrowing.narrowed(found)
                length = part.value.shape[part.dim] if part.value.dim() else 1
                given[part.position] = part.dim, part.first + length
                kept += [part] if keeps else []
                yield part
                del found, part
        except (NoRule, TooLarge) as refusal:  # some rules refuse only once they see the data
            if isinstance(refusal, TooLarge) and not self._narrowing.fits():
                raise
            self._tied.clear()
            yield from self._sampled_parts(given)
            return
        self._kept = kept if keeps else None
        self.bytes_moved, self.flops = traced.bytes_moved, traced.flops
        if not self._narrowing.used:
            self.kind = "statistical" if traced.statistical else "worst-case"

    def _keep_tied(self, part: Part) -> None:
        if part.position not in self._tied:
            self._tied[part.position] = part.value.new_empty(self.shapes[part.position])
        part.of(self._tied[part.position]).copy_(part.value)


def _cut(position: int, value: Tensor, dim: int = 0, start: int = 0) -> Iterator[Part]:
    """Into parts of a size that the judge has room to work on."""
    if not value.dim() or not value.numel():
        yield Part(position, 0, 0, value, None)
        return
    length = value.shape[dim]
    step = max(1, length * PART_ELEMENTS // value.numel())
    for first in range(start, length, step):
        yield Part(position, dim, first, value.narrow(dim, first, min(step, length - first)), None)


def _with_tolerance(part: Part, rtol: float, atol: float) -> Part:
    if not is_real(part.value.dtype):
        return replace(part, bound=None)
    # An infinity must match.
    return replace(part, bound=part.value.abs().nan_to_num_(0, 0, 0).mul_(rtol).add_(atol))
