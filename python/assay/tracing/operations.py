"""Operations that ATen lacks. Decompositions use them to say what only a rule can allow for."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

_LIBRARY = torch.library.Library("assay", "FRAGMENT")


def _define(schema: str, function: Callable[..., Tensor]) -> None:
    """`function` gives the shapes on fake tensors, and the values where a graph is replayed."""
    _LIBRARY.impl(_LIBRARY.define(schema), function, "CompositeExplicitAutograd")


def _normalize(x: Tensor, dims: Sequence[int], eps: float, _stored: torch.dtype) -> Tensor:
    scale = (x.var(dims, correction=0, keepdim=True) + eps).rsqrt()
    return ((x - x.mean(dims, keepdim=True)) * scale).contiguous()


# `stored` is the type of the statistics.
_define("normalize(Tensor self, int[] dim, float eps, ScalarType stored) -> Tensor", _normalize)
# view(dtype), under a name that no reshape has.
_define(
    "bits(Tensor self, ScalarType dtype) -> Tensor",
    lambda x, dtype: x.clone(memory_format=torch.contiguous_format).view(dtype),
)
# A zero for each row of an attention's weights. See attention.py.
_define(
    "output_rounding(Tensor self, Tensor gradient, Tensor upstream, Tensor values,"
    " ScalarType stored) -> Tensor",
    lambda weights, *_: weights.new_zeros((*weights.shape[:-1], 1)),
)
