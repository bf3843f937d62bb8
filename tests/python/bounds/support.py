"""Judging an answer by its elements and by all of them together, as the harness does."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from assay.bounds import Answer, Finding
from torch.utils._pytree import tree_leaves


@dataclass
class Verdict:
    apart: float  # the largest share of its bound that an element uses
    findings: dict[int, Finding]

    @property
    def together(self):
        return max((finding.used for finding in self.findings.values()), default=0.0)

    @property
    def passes(self):
        return max(self.apart, self.together) <= 1


def answer_of(function, *inputs, **options):
    """Where new tensors are made, which the `device` fixture sets."""
    device = str(torch.get_default_device())
    return Answer(lambda *x: tuple(tree_leaves(function(*x))), inputs, device=device, **options)


def judge(answer, outputs):
    outputs = [x.detach() for x in tree_leaves(outputs)]
    together, most = answer.together(), 0.0
    for part in answer.parts(outputs):
        got, value = part.of(outputs[part.position]).double(), part.value.double()
        bound = torch.zeros(()) if part.bound is None else part.bound
        assert (bound >= 0).all()
        free = (got == value) | (got.isnan() & value.isnan()) | bound.isinf()
        shares = ((got - value).abs() / bound).nan_to_num(math.inf).masked_fill(free, 0)
        most = max(most, float(shares.max()) if shares.numel() else 0)
        together.add(part, got, None)
    return Verdict(most, together.findings())


def eager(function, *inputs, **options):
    return judge(answer_of(function, *inputs, **options), function(*(x.clone() for x in inputs)))


def whole(answer, field, position=0):
    """The values or the bounds of one output."""
    result = torch.full(answer.shapes[position], math.nan, dtype=torch.float64)
    for part in answer.parts():
        if part.position == position:
            part.of(result).copy_(0 if getattr(part, field) is None else getattr(part, field))
    return result


def untraced(function):
    """The same function, with a step that cannot be traced."""

    def hidden(*inputs):
        torch.ones(1).nonzero()
        return function(*inputs)

    return hidden
