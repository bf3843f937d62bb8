"""What a product makes of the errors of one operand. Its terms may come a few at a time."""

from __future__ import annotations

import torch
from torch import Tensor

from ..formats import ROUNDING_VARIANCE
from ..tracked import ALONE, CEILING, Dims, Key, Kind, Parts, Tracked
from .contractions import Side


def plus(sums: list[Tensor], more: list[Tensor]) -> list[Tensor]:
    """In place, so neither may hold a tensor that is anyone else's."""
    return [a.add_(b) for a, b in zip(sums, more, strict=True)] if sums else more


class Carried:
    def __init__(self, side: Side) -> None:
        self._side = side
        # For the errors that the terms share: the sums of _add_coherent(), and along what they do.
        self._coherent: dict[Kind, list[Tensor]] = {}
        self._shared: dict[Kind, Dims] = {}

    def add(self, parts: Parts, x: Tracked, other: Tensor, other_size: Tensor) -> None:
        side, worst = self._side, x.parts.total(Kind.HARD, Kind.CEILING)
        assert worst is not None
        parts.add(CEILING, side.times(worst.expand(x.shape), other_size))

        # Weights of either sign make errors cancel, whether the terms share them or not...
        variances, sharing = Parts(), Parts()
        for key in x.parts.keys() - {CEILING}:
            hard, summed_over = key.kind is Kind.HARD, bool(key.shared & side.summed)
            variance = x.parts[key].square() * ROUNDING_VARIANCE if hard else x.parts[key]
            # A shared error times a sum of weights is a product of two normal variables, whose tail
            # is longer. The bias of a rounding is left to _add_coherent().
            variances.add(
                Key(Kind.RANDOM, ALONE if hard and summed_over else side.kept(key.shared)),
                2 * variance if summed_over and not hard else variance,
            )
            if summed_over:
                sharing.add(key, x.parts[key])
        other_squares = other_size.square()
        for key, variance in variances.items():
            parts.add(key, side.times(variance.expand(x.shape), other_squares))
        self._add_coherent(sharing, x, other, other_squares)
        # ...but results that use the same element, with weights of one sign, share its error.
        if (common := side.common(other)) is not None:
            shared = frozenset().union(side.reused, *(key.shared for key in variances))
            variance = variances.total(Kind.RANDOM)
            assert variance is not None
            spread = side.times(variance.expand(x.shape), common.square())
            parts.add(Key(Kind.RANDOM, shared), spread)

    def _add_coherent(self, sharing: Parts, x: Tracked, other: Tensor, squares: Tensor) -> None:
        """An error that the terms share moves them all one way, as a mean's does, or scales them
        all, as a denominator's does. Then it meets the signed sum of the weights, or of the
        products."""
        times = self._side.times
        for kind in (Kind.HARD, Kind.RANDOM):
            if (part := sharing.total(kind)) is None:
                continue
            reach = (2 * part if kind is Kind.HARD else part.sqrt()).expand(x.shape)
            shifted, scaled = times(reach, other), times(reach.copysign(x.real), other)
            sums = [shifted, scaled, times(reach.square(), squares)]
            self._coherent[kind] = plus(self._coherent.get(kind, []), sums)
            dims = (key.shared for key in sharing if key.kind is kind)
            self._shared[kind] = self._shared.get(kind, ALONE).union(*dims)

    def finish(self, parts: Parts) -> None:
        for kind, shared in self._shared.items():
            shifted, scaled, apart = self._coherent.pop(kind)
            variance = torch.maximum(shifted.square_(), scaled.square_())
            if kind is Kind.HARD:
                # Either sum may cancel by chance, where the errors follow neither pattern exactly.
                variance = torch.maximum(variance, apart)
            else:
                # add() has counted this much already.
                variance = variance.sub_(apart, alpha=2).clamp_(min=0)
            parts.add(Key(Kind.RANDOM, self._side.kept(shared) | self._side.reused), variance)
