"""A function's backward, through its own autograd."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor


class Writable(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """A leaf's own memory, as a tensor that may be changed in place."""

    @staticmethod
    def forward(ctx: Any, leaf: Tensor) -> Tensor:
        return leaf.detach()

    @staticmethod
    def backward(ctx: Any, *gradient: Tensor) -> Tensor:
        return gradient[0]


def gradients(
    outputs: Sequence[Tensor], leaves: Mapping[str, Tensor], incoming: Sequence[Tensor]
) -> dict[str, Tensor]:
    """On this thread, whose ranges and settings are the variant's."""
    with torch.autograd.set_multithreading_enabled(False):
        found = torch.autograd.grad(
            outputs, list(leaves.values()), incoming, materialize_grads=True
        )
    return {f"grad_{name}": one for name, one in zip(leaves, found, strict=True)}
