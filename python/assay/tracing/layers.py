"""Decompositions of the layers of networks: norms, losses, cells, and convolutions' gradients."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .formats import working_type
from .graph import Arguments

aten = torch.ops.aten


def _wide(x: Tensor) -> Tensor:
    return x.to(working_type(x.dtype))


def _normalize(
    x: Tensor, dims: Sequence[int], eps: float, stored: torch.dtype
) -> tuple[Tensor, Tensor, Tensor]:
    """Also gives the mean and the scale, which only a gradient uses."""
    mean, variance = x.mean(dims, keepdim=True), x.var(dims, correction=0, keepdim=True)
    return torch.ops.assay.normalize(x, dims, eps, stored), mean, (variance + eps).rsqrt()


def _affine(x: Tensor, a: Arguments, shape: Sequence[int]) -> Tensor:
    if a["weight"] is not None:
        x = x * a["weight"].view(shape)
    if a.get("bias") is not None:
        x = x + a["bias"].view(shape)
    return x.to(a["input"].dtype)


def _layer_norm(a: Arguments) -> tuple[Tensor, ...]:
    x, shape = _wide(a["input"]), a["normalized_shape"]
    y, mean, scale = _normalize(x, list(range(-len(shape), 0)), a["eps"], x.dtype)
    return _affine(y, a, shape), mean, scale


def _per_channel(x: Tensor) -> list[int]:
    return [-1] + [1] * (x.dim() - 2)


def _group_norm(a: Arguments) -> tuple[Tensor, ...]:
    """PyTorch stores the statistics in the input's type, and normalises by what it stored."""
    x = a["input"]
    groups = _wide(x).reshape(a["N"], a["group"], a["C"] // a["group"] * a["HxW"])
    y, mean, scale = _normalize(groups, [2], a["eps"], x.dtype)
    return _affine(y.view(x.shape), a, _per_channel(x)), mean.squeeze(2), scale.squeeze(2)


def _batch_norm(a: Arguments) -> tuple[Tensor | None, ...]:
    x, shape = _wide(a["input"]), _per_channel(a["input"])
    running = a.get("running_mean"), a.get("running_var")
    if not a.get("training"):
        mean, variance = (_wide(r).view(shape) for r in running)
        scale = (variance + a["eps"]).rsqrt()
        # Kernels fold the mean into a shift, so that these two terms are rounded apart.
        y = _affine(x * scale - mean * scale, a, shape)
        return y, mean.view(-1), scale.view(-1), *running
    dims = [0, *range(2, x.dim())]
    # As in a group norm, the statistics may be stored in the parameters' type.
    stored = next(t for t in (a["weight"], *running, a["input"]) if t is not None).dtype
    y, mean, scale = _normalize(x, dims, a["eps"], stored)
    variance, rate = x.var(dims, correction=1), a["momentum"]
    updated = [
        None if old is None else ((1 - rate) * _wide(old) + rate * new.view(-1)).to(old.dtype)
        for old, new in zip(running, (mean, variance), strict=True)
    ]
    return _affine(y, a, shape), mean.view(-1), scale.view(-1), *updated


def _reduced(losses: Tensor, reduction: int) -> Tensor:
    return losses if reduction == 0 else losses.mean() if reduction == 1 else losses.sum()


def _huber(a: Arguments) -> Tensor:
    """Unlike most, the kernels of the losses round every step to the input's type."""
    gap = (a["self"] - a["target"]).abs()
    if "delta" in a:
        knee = a["delta"]
        losses = torch.where(gap < knee, 0.5 * gap * gap, knee * (gap - 0.5 * knee))
    else:
        knee = a["beta"]
        losses = torch.where(gap < knee, 0.5 * gap * gap / knee, gap - 0.5 * knee)
    return _reduced(losses, a["reduction"])


def _elu(x: Tensor, alpha: float, scale: float, input_scale: float) -> Tensor:
    """Kernels write exp - 1 where PyTorch has expm1."""
    wide = _wide(x)
    below = ((wide * input_scale).exp() - 1) * (alpha * scale)
    return torch.where(wide > 0, wide * scale, below).to(x.dtype)


def _gates(a: Arguments, side: str) -> Tensor:
    gates, bias = _wide(a[f"{side}_gates"]), a[f"{side}_bias"]
    return gates if bias is None else gates + bias


def _lstm_cell(a: Arguments) -> tuple[Tensor, ...]:
    take, keep, new, show = (_gates(a, "input") + _gates(a, "hidden")).chunk(4, 1)
    gates = take.sigmoid(), keep.sigmoid(), new.tanh(), show.sigmoid()
    cell = gates[1] * a["cx"] + gates[0] * gates[2]
    return tuple(t.to(a["cx"].dtype) for t in (gates[3] * cell.tanh(), cell, torch.cat(gates, 1)))


def _gru_cell(a: Arguments) -> tuple[Tensor, ...]:
    given, hidden, old = _gates(a, "input").chunk(3, 1), _gates(a, "hidden").chunk(3, 1), a["hx"]
    reset, keep = (given[0] + hidden[0]).sigmoid(), (given[1] + hidden[1]).sigmoid()
    new = (given[2] + reset * hidden[2]).tanh()
    saved = torch.cat([reset, keep, new, _wide(old), hidden[2]], 1)
    return (new + keep * (old - new)).to(old.dtype), saved.to(old.dtype)


def per_dim(setting: Sequence[int], rank: int) -> list[int]:
    """A stride or a padding may be given once for all dimensions."""
    return list(setting) * (rank if len(setting) == 1 else 1)


def _cropped(x: Tensor, sizes: Sequence[int]) -> Tensor:
    corner = (..., *map(slice, sizes))
    return x[corner]


def _convolution_backward(a: Arguments) -> tuple[Tensor | None, ...]:
    grad, x, weight, groups = a["grad_output"], a["input"], a["weight"], a["groups"]
    rank, kernel = x.dim() - 2, weight.shape[2:]
    stride, padding, dilation = (per_dim(a[s], rank) for s in ("stride", "padding", "dilation"))
    # `dense` is the side that a plain convolution reads, and `sparse` the one that it writes.
    dense, sparse = (grad, x) if a["transposed"] else (x, grad)
    unread = [
        n + 2 * p - d * (k - 1) - 1 - s * (m - 1)
        for n, m, k, s, p, d in zip(
            dense.shape[2:], sparse.shape[2:], kernel, stride, padding, dilation, strict=True
        )
    ]
    extra = [0] * rank if a["transposed"] else unread
    grad_x = aten.convolution(
        grad, weight, None, stride, padding, dilation, not a["transposed"], extra, groups
    )
    # The weights' gradient sums over the batch, so batch and channels change places.
    swapped = dense.unflatten(1, (groups, -1)).transpose(0, 2).flatten(1, 2)
    taps = aten.convolution(
        swapped, sparse.transpose(0, 1), None, dilation, padding, stride, False, [0] * rank, groups
    )
    grad_weight = _cropped(taps, kernel).transpose(0, 1)
    if not a["transposed"]:
        return grad_x, grad_weight, grad.sum([0, *range(2, grad.dim())])
    return _cropped(grad_x, x.shape[2:]), grad_weight, grad.sum([0, *range(2, rank + 2)])


TABLE: dict[str, Callable[[Arguments], Any]] = {
    "native_layer_norm": _layer_norm,
    "native_group_norm": _group_norm,
    "native_batch_norm": lambda a: _batch_norm(a)[:3],
    "_native_batch_norm_legit": lambda a: _batch_norm(a)[:3],
    "_native_batch_norm_legit_no_training": lambda a: _batch_norm(a)[:3],
    "_native_batch_norm_legit_functional": _batch_norm,
    "mse_loss": lambda a: _reduced((a["self"] - a["target"]).square(), a["reduction"]),
    "elu": lambda a: _elu(a["self"], a["alpha"], a["scale"], a["input_scale"]),
    "celu": lambda a: _elu(a["self"], a["alpha"], 1, 1 / a["alpha"]),
    "smooth_l1_loss": _huber,
    "huber_loss": _huber,
    "_thnn_fused_lstm_cell": _lstm_cell,
    "_thnn_fused_gru_cell": _gru_cell,
    "convolution_backward": _convolution_backward,
}
