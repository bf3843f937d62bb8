"""Pooling and its gradients, and other sums over windows."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from ..layers import per_dim
from ..refusals import NoRule
from ..tracked import ALONE, Dims, Parts, Tracked, long_dims
from .holding import held_sum
from .step import Step, rule
from .summation import summed, through_weights


def _window(step: Step) -> tuple[list[int], list[int], Dims]:
    """The kernel, the stride, and the dimensions that they run along."""
    rank = 2 if "2d" in step.name else 3
    kernel = per_dim(step.args["kernel_size"], rank)
    return kernel, per_dim(step.args["stride"] or kernel, rank), frozenset(range(-rank, 0))


def _weighted(
    step: Step, name: str, weight: float | Tensor, count: float, dims: Dims, spread: Dims
) -> Tracked:
    def apply(tensor: Tensor) -> Tensor:
        return step.call(**{name: tensor})

    if (step.args.get("divisor_override") or 1) < 0:
        raise NoRule(f"no rule for {step.name} with a negative divisor")
    x = step.args[name]
    y = Tracked(apply(x.value), step.dtype, through_weights(x, apply, weight, dims, spread))
    squares = apply(x.value.square()) * weight
    return held_sum(summed(y, squares, count), squares, count, step.held)


@rule("avg_pool2d", "avg_pool3d")
def _average(step: Step) -> Tracked:
    kernel, stride, dims = _window(step)
    x = step.args["self"]
    ones = x.value.new_ones(1, *x.shape[-len(kernel) :])
    weight = step.call(self=ones) / step.call(self=ones, divisor_override=1).clamp_(min=1)
    overlap = frozenset(d for d in dims if stride[d] < kernel[d])
    return _weighted(step, "self", weight, math.prod(kernel), dims, overlap)


@rule("_adaptive_avg_pool2d", "_adaptive_avg_pool3d")
def _adaptive_average(step: Step) -> Tracked:
    sizes, shape = step.args["output_size"], step.args["self"].shape
    dims = frozenset(range(-len(sizes), 0))
    overlap = frozenset(d for d in dims if shape[d] % sizes[d])
    least = math.prod(max(shape[d] // sizes[d], 1) for d in dims)
    most = math.prod(shape[d] // sizes[d] + 2 * (d in overlap) for d in dims)
    return _weighted(step, "self", 1 / least, most, dims, overlap)


@rule("avg_pool2d_backward", "avg_pool3d_backward")
def _average_gradient(step: Step) -> Tracked:
    kernel, stride, dims = _window(step)
    count = math.prod(-(-size // every) for size, every in zip(kernel, stride, strict=True))
    # No weight is above the sum of those that meet in one element.
    weight = step.call(grad_output=torch.ones_like(step.args["grad_output"].value))
    return _weighted(step, "grad_output", weight, count + 1, dims, dims)


@rule("_adaptive_avg_pool2d_backward", "_adaptive_avg_pool3d_backward")
def _adaptive_average_gradient(step: Step) -> Tracked:
    grad = step.args["grad_output"]
    dims = frozenset(range(-2 if "2d" in step.name else -3, 0))
    count = math.prod(grad.shape[d] // step.shape[d] + 2 for d in dims)
    weight = step.call(grad_output=torch.ones_like(grad.value))
    return _weighted(step, "grad_output", weight, count, dims, dims)


@rule("unfold_backward", "col2im")
def _overlap_and_add(step: Step) -> Tracked:
    name = "self" if step.name == "col2im" else "grad_in"
    x = step.args[name]
    counts = step.call(**{name: torch.ones_like(x.value)})
    spread = long_dims(step.shape) if any(key.shared for key in x.parts) else ALONE
    return _weighted(step, name, 1, counts, long_dims(x.shape), spread)


@rule("max_pool2d_with_indices", "max_pool3d_with_indices")
def _max_pool(step: Step) -> tuple[Tracked, Tracked | None]:
    """The error is at most the largest in the window."""
    x = step.args["self"]
    kernel, stride, _ = _window(step)
    value, indices = step.call(self=x.real)
    parts = Parts()
    for key in x.parts:
        parts.add(key, step.call(self=x.full(key))[0].clamp_(min=0))
    y = Tracked(
        value if x.dtype.is_floating_point else value.to(x.dtype), x.dtype, parts, x.lineage
    )
    if not step.wants_indices:
        return y, None
    chosen = Tracked(indices, torch.int64)
    return y, chosen.unknown_at(_contested(step, x, kernel, stride)) if x.parts else chosen


def _contested(step: Step, x: Tracked, kernel: list[int], stride: list[int]) -> Tensor:
    """The windows in which errors decide the winner. Of exact equals, the first wins."""
    rank, radius = len(kernel), x.radius().expand(x.shape)
    padding, dilation = (per_dim(step.args[name], rank) for name in ("padding", "dilation"))
    spans = [(size - 1) * gap + 1 for size, gap in zip(kernel, dilation, strict=True)]
    # The far side has room for the windows that ceil_mode adds.
    margins = [n for d in range(-1, -rank - 1, -1) for n in (padding[d], padding[d] + stride[d])]
    high = torch.nn.functional.pad(x.real + radius, margins, value=-math.inf)
    for d in range(-rank, 0):
        at = len(x.shape) + d
        high = high.unfold(at, spans[d], stride[d])[..., :: dilation[d]].narrow(
            at, 0, step.shape[d]
        )
    floor = step.call(self=x.real - radius)[0]
    rivals = (high >= floor.view(*floor.shape, *[1] * rank)).sum(list(range(-rank, 0)))
    return (rivals > 1) & (step.call(self=radius)[0] > 0)


@rule("max_pool2d_with_indices_backward", "max_pool3d_with_indices_backward")
def _max_pool_gradient(step: Step) -> Tracked:
    kernel, stride, dims = _window(step)
    count = math.prod(kernel)
    y = _weighted(step, "grad_output", 1, count, dims, ALONE)
    grad, indices = step.args["grad_output"], step.args["indices"]
    if not indices.parts:
        return y
    # Where the winner is in doubt, any element of the window may gain or lose the gradient.
    rank = len(kernel)
    padding, dilation = (per_dim(step.args[name], rank) for name in ("padding", "dilation"))
    stake = torch.where(indices.doubtful(), grad.value.abs() + grad.radius(), 0)
    planes, window = stake.reshape(-1, 1, *stake.shape[-rank:]), stake.new_ones(1, 1, *kernel)
    none = [0] * rank
    jump = torch.convolution(planes, window, None, stride, none, dilation, True, none, 1)
    margins = [
        n
        for d in range(-1, -rank - 1, -1)
        for n in (-padding[d], step.shape[d] + padding[d] - jump.shape[d])
    ]
    return y.with_jump(torch.nn.functional.pad(jump, margins).reshape(step.shape).clamp_(min=0))
