"""Operations whose rows share an error, which no later sum cancels: norms, softmax and scans."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch

from ..tracing.formats import underflow
from ..tracing.rules.holding import carry_steps, scan_block
from .calls import Call, is_half
from .precision import Precision, sum_spread


def _norm(call: Call, precision: Precision) -> list[Any]:
    """The mean and the scale have the errors of sums, and of the type that they are stored in."""
    x, dice, dtype = call.args["input"], precision.dice, call.dtype
    step = precision.step(dtype)
    y, mean, scale, *rest = call.run(input=dice.scaled(x, step))
    if not x.numel():
        return [y, mean, scale, *rest]
    weight, bias = call.args["weight"], call.args["bias"]
    stored = precision.storing(dtype)
    channels = [-1] + [1] * (x.dim() - 2)
    if call.name == "native_layer_norm":
        centre, factor, stored = mean, scale, step
    else:
        weight, bias = (t if t is None else t.view(channels) for t in (weight, bias))
        centre, factor = mean, scale
        if "batch" in call.name and not call.args.get("training"):
            centre = call.args["running_mean"]
            factor = (call.args["running_var"] + call.args["eps"]).rsqrt()

    count = x.numel() / centre.numel()
    summed = sum_spread(dtype, count)
    spread = math.hypot(summed, stored)
    # In units of the normalised values, whose squares have a mean of 1.
    shift = ((centre * factor * spread).square() + summed**2 / count).sqrt() * dice.normal(centre)
    stretch = dice.normal(factor) * spread
    if call.name == "native_group_norm":
        each = x.shape[1] // call.args["group"]
        shift, stretch = (
            t.view(len(x), -1).repeat_interleave(each, 1).view(len(x), *channels)
            for t in (shift, stretch)
        )
    elif "batch" in call.name:
        shift, stretch = shift.view(channels), stretch.view(channels)
    if call.args.get("training") and call.args.get("running_mean") is not None:
        # The operation has updated these in place.
        size = (mean.square() + scale.pow(-2) / count).sqrt() * call.args["momentum"]
        running_mean, running_var = call.args["running_mean"], call.args["running_var"]
        running_mean.copy_(dice.shifted(dice.scaled(running_mean, stored), size * spread))
        running_var.copy_(dice.scaled(running_var, spread))
    scaled = y if bias is None else y - bias
    error = dice.normal(y).mul_(2 * step).add_(stretch).mul_(scaled)
    y = error.add_(shift if weight is None else shift * weight).add_(y)
    return [y, dice.scaled(mean, summed), dice.scaled(scale, summed), *rest]


def _softmax(call: Call, precision: Precision) -> list[Any]:
    x, dice, dtype, dim = call.args["self"], precision.dice, call.dtype, call.args["dim"]
    step = precision.step(dtype)
    # The fast exponential rounds its argument again, and that is taken from the largest.
    (y,) = call.run(self=dice.scaled(x, 2 * step))
    denominator = precision.of_sum(dtype, x.shape[dim] if x.dim() else 1)
    if call.name == "_log_softmax":
        return [dice.shifted(dice.scaled(y, step), denominator, [dim])]
    return [dice.scaled(y, denominator, [dim])]


def softmax_backward(call: Call, precision: Precision, product: Call | None) -> list[Any]:
    """Each row needs the sum of p·dp. Where dp is the `product` dO·Vᵀ, flash attention takes that
    of dO·O, from the output that it has stored."""
    grad, p, dim = call.args["grad_output"], call.args["output"], call.args["dim"]
    dice, dtype = precision.dice, call.dtype
    terms, summed = grad * p, precision.of_sum(dtype, p.shape[dim] if p.dim() else 1)
    variance = (terms.square().sum(dim, True) + terms.sum(dim, True).square()) * summed**2
    if product is not None and p.dim() and dim % p.dim() == p.dim() - 1:
        upstream, values = product.args["self"], product.args["mat2"].mT
        shape = (*upstream.shape[:-1], values.shape[-2])
        if math.prod(shape) == p.numel() and shape[-1] == p.shape[-1]:
            stored = max(map(precision.storing, {dtype, *filter(is_half, product.origins["mat2"])}))
            squares = (p.reshape(shape) @ values).mul_(upstream).square_().sum(-1)
            variance += squares.view(variance.shape) * stored**2
    (y,) = call.run(grad_output=dice.scaled(grad, precision.step(dtype)))
    return [dice.shifted(y, p * variance.sqrt_(), [dim])]


def _logsumexp(call: Call, precision: Precision) -> list[Any]:
    """PyTorch has no fused kernel for this, so it stores each step in the result's type."""
    x, dice, dtype = call.args["self"], precision.dice, call.dtype
    (y,) = call.run()
    count = max(x.numel() / max(y.numel(), 1), 1)
    stored = precision.storing(dtype) * (2 + math.log(count))
    return [dice.shifted(y, math.hypot(stored, precision.of_sum(dtype, count)))]


def _scan(call: Call, precision: Precision) -> list[Any]:
    x, dice, dtype, dim = call.args["self"], precision.dice, call.dtype, call.args["dim"]
    if not x.dim():
        return call.run()
    # In a product, each factor adds one rounding. Results further on share the errors before them.
    summed = sum_spread(dtype, x.shape[dim])
    terms = dice.scaled(x, precision.step(dtype) if call.name == "cumprod" else summed)
    (y,) = call.run(self=terms)
    if "log" in call.name:
        return [dice.shifted(dice.scaled(y, summed), precision.of_sum(dtype, x.shape[dim]))]
    y = dice.scaled(dice.scaled(y, summed), summed, [dim])
    if call.name == "cumprod":  # one that has underflowed may stay zero
        lost = (y.abs() < underflow(precision.coarsest(dtype))).cumsum(dim) > 0
        return [y.masked_fill_(lost, 0) if dice.lean() < 0 else y]
    if precision.held is None or not x.numel():
        return [y]
    # The running sum may be held in 16 bits. Equal terms then lose alike, and small ones all.
    dim = dim % x.dim() - x.dim()
    block = scan_block(x.shape[dim], dim, precision.held)
    step = dice.rounded(y, precision.held) + carry_steps(x.cumsum(dim), dim, block)[1]
    y = y + (dice.rounded(step, precision.held) - step).nan_to_num_(0, 0, 0).cumsum(dim)
    if block == 1:
        return [y]
    # Each level of a block's tree rounds the sums of its branches, and a result's own way.
    levels = precision.step(dtype) * math.sqrt(math.log2(block))
    return [dice.scaled(y + (dice.scaled(x, levels) - x).nan_to_num_(0, 0, 0).cumsum(dim), levels)]


def accumulate(call: Call, precision: Precision) -> list[Any]:
    """`index_add` and its like. Their atomic additions round to the result's own type."""
    dice, dtype = precision.dice, call.dtype
    name = next(name for name in ("source", "src", "values") if name in call.args)
    ones = {"self": torch.zeros_like(call.args["self"]), name: torch.ones_like(call.args[name])}
    counts = call.run(**ones, **({"alpha": 1} if "alpha" in call.args else {}))[0].real
    most = float(counts.max()) if counts.numel() else 0.0
    atomics = precision.storing(dtype) * math.sqrt(max(most - 1, 0) / 2)
    spread = math.hypot(sum_spread(dtype, most), atomics)
    (y,) = call.run(**{name: dice.scaled(call.args[name], spread)})
    return [torch.where(counts > 0, dice.scaled(y, spread), y)]


ROWS: dict[str, Callable[[Call, Precision], list[Any]]] = {
    **dict.fromkeys(["native_layer_norm", "native_group_norm", "native_batch_norm"], _norm),
    **dict.fromkeys(["_native_batch_norm_legit", "_native_batch_norm_legit_no_training"], _norm),
    **dict.fromkeys(["_softmax", "_safe_softmax", "_log_softmax"], _softmax),
    **dict.fromkeys(["cumsum", "cumprod", "logcumsumexp", "_logcumsumexp"], _scan),
    "logsumexp": _logsumexp,
}
