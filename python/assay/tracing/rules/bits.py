"""Reading the bits of exact data as another type."""

from __future__ import annotations

import torch

from ..tracked import Tracked
from .step import Step, rule


@rule("assay::bits")
def _bits(step: Step) -> Tracked:
    x = step.args["self"]
    y = Tracked.exact(step.call(self=x.value.to(x.dtype)), step.dtype)
    # A NaN has many patterns, and float64 does not keep them apart.
    doubt = (x.radius() > 0) | x.value.isnan()
    before, after = x.dtype.itemsize, step.dtype.itemsize
    if before > after:
        doubt = torch.repeat_interleave(doubt, before // after, -1)
    elif before < after:
        doubt = doubt.unflatten(-1, (-1, after // before)).any(-1)
    return y.unknown_at(doubt)
