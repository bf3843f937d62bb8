"""Samples a traced reference no further than it needs, and narrows the bounds that are wide."""

from __future__ import annotations

import functools
from dataclasses import replace

import torch
from torch import Tensor

from ..tracing import Part, TooLarge
from ..tracing.accuracy import HELD_TYPES
from ..tracing.formats import unit
from ..tracing.graph import Graph
from ..tracing.memory import available_bytes
from .costs import MOST_EXCESS, excess, first_rows, needed_bytes
from .precision import coarsest
from .running import Reference
from .sample import DEVIATIONS, Sample, Sampled

# The traced bound knows the worst of each element, and the runs only what they met. So it stands
# unless it is typically this many times the sampled one, or the second where that is dear to have.
WIDE_RATIO, DEAR_RATIO = 2, 8
# Without runs to compare with, it is wide where it is typically more than this share of the values,
# or so many u of the output's type.
WIDE_SHARE, WIDE_UNITS = 1 / 8, 2**13
# How many of a part's elements say what is typical.
LOOKED_AT = 2**14


class Narrowing:
    """Each output's first part decides, once and for all, how that output is treated."""

    def __init__(self, reference: Reference, graph: Graph, accuracy: str) -> None:
        self._reference, self._graph, self._accuracy = reference, graph, accuracy
        self._excess = excess(graph, reference.device)
        self._sampled: dict[int, Sampled | None] = {}
        self._wide: set[int] = set()
        self.used = False  # whether any element took the sampled bound

    def fits(self) -> bool:
        """Whether there is room to sample all of it."""
        return needed_bytes(self._graph) < available_bytes(self._reference.device)

    def sampled(self, position: int) -> Sampled | None:
        """That output, or its first rows, once a part of it has been here."""
        return self._sampled.get(position)

    def narrowed(self, part: Part) -> Part:
        if part.bound is None or not part.value.numel():
            return part
        if part.position not in self._sampled:
            self._decide(part, part.bound.expand(part.value.shape))
        sampled = self._sampled[part.position]
        if sampled is None or sampled.value.shape != self._graph.outputs[part.position].shape:
            return part
        # Where no run erred at all, a kernel with another formula still may.
        wide = part.position in self._wide and sampled.scales is not None
        if not wide and part.bound.isfinite().all():
            return part
        # The two values differ where they have settled a tie differently.
        value = part.of(sampled.value)
        bound = (value.double() - part.value.double()).abs_().masked_fill_(value == part.value, 0)
        if sampled.bound is not None:
            bound += part.of(sampled.bound)
        smaller = (bound < part.bound) & (part.bound.isinf() | wide)
        self.used |= bool(smaller.any())
        return replace(part, bound=torch.where(smaller, bound, part.bound))

    def _decide(self, part: Part, bound: Tensor) -> None:
        at, sampled = part.position, None
        cheap = self._excess <= 1
        if not cheap and self._first_rows is not None and _agrees(part, self._first_rows[at]):
            sampled = self._first_rows[at]
            # A 16-bit class leaves single elements so much room that the other rows need the
            # tests of all together too.
            held = HELD_TYPES[self._accuracy] is not None and self._excess <= MOST_EXCESS
            wants_whole = _ratio(bound, sampled) > DEAR_RATIO or (
                held and self._looks_wide(part, bound)
            )
        else:
            wants_whole = self._excess <= MOST_EXCESS or self._looks_wide(part, bound)
        if wants_whole and self._whole is not None:
            sampled = self._whole[at]
            self._wide.update([at] if _ratio(bound, sampled) > WIDE_RATIO else [])
        self._sampled[at] = sampled

    def _looks_wide(self, part: Part, bound: Tensor) -> bool:
        dtype = self._graph.outputs[part.position].dtype
        if not dtype.is_floating_point:
            return False
        share = min(WIDE_SHARE, WIDE_UNITS * unit(coarsest(self._accuracy, dtype)))
        return _typical(bound) > share * _typical(part.value.abs())

    @functools.cached_property
    def _whole(self) -> list[Sampled] | None:
        return self._sample(self._reference) if self.fits() else None

    @functools.cached_property
    def _first_rows(self) -> list[Sampled] | None:
        given, device = self._reference.inputs, self._reference.device
        inputs = first_rows(self._graph, given, device, whole_fits=self.fits())
        try:
            return self._sample(replace(self._reference, inputs=inputs)) if inputs else None
        except Exception:  # the reference has its sizes written into it
            return None

    def _sample(self, reference: Reference) -> list[Sampled] | None:
        try:
            outputs = Sample(reference, self._accuracy).outputs()
        except TooLarge:
            return None
        ranks = [len(ref.shape) for ref in self._graph.outputs]
        return outputs if ranks == [output.value.dim() for output in outputs] else None


def _corner(a: Tensor, b: Tensor) -> tuple[slice, ...]:
    return tuple(slice(min(pair)) for pair in zip(a.shape, b.shape, strict=True))


def _agrees(part: Part, sampled: Sampled) -> bool:
    """Whether the first rows alone give what they do among the rest. A sum over rows does not."""
    corner = _corner(part.value, sampled.value)
    gaps = (part.value[corner].double() - sampled.value[corner].double()).abs_()
    room = 0 if sampled.bound is None else sampled.bound[corner] / DEVIATIONS
    return float((gaps > room).float().mean()) < 0.1


def _ratio(bound: Tensor, sampled: Sampled) -> float:
    """Of the traced bound of an output's first part to the sampled one."""
    if sampled.bound is None:
        return 0.0
    corner = _corner(bound, sampled.bound)
    return _typical(bound[corner] / sampled.bound[corner])


def _typical(x: Tensor) -> float:
    """The median of what is not zero."""
    some = x.flatten()[:: x.numel() // LOOKED_AT | 1]
    some = some[some > 0]
    return float(some.median()) if len(some) else 0.0
