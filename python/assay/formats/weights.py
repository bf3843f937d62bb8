"""Giving a KernelBench solution its model's weights, and those values that can tell a mistake."""

from __future__ import annotations

import zlib
from typing import Any

import torch


def weights_of(model: Any) -> dict[str, Any]:
    return {**dict(model.named_parameters()), **dict(model.named_buffers())}


def is_constant(tensor: Any) -> bool:
    flat = tensor.flatten()
    return bool(len(flat) > 0 and flat[0] == flat[-1] and (flat == flat[0]).all())


def vary_constants(model: Any) -> None:
    """A norm begins with weights of 1 and a bias of 0, where leaving them out changes nothing.

    A constant buffer stays, since it may be a mask, unless it is a norm's statistic.
    """
    learned = dict(model.named_parameters())
    for name, tensor in weights_of(model).items():
        adjustable = name in learned or name.endswith(("running_mean", "running_var"))
        if adjustable and tensor.is_floating_point() and is_constant(tensor):
            constant = tensor.flatten()[0].item()
            generator = torch.Generator().manual_seed(zlib.crc32(name.encode()))
            offsets = torch.rand(tensor.shape, generator=generator, device="cpu") - 0.5
            tensor.copy_(constant + (constant or 1) * offsets)


def hold_same(first: Any, second: Any, in_any_order: bool = False) -> bool:
    ones, others = (one.flatten().cpu().to(first.dtype) for one in (first, second))
    if in_any_order and not torch.equal(ones, others):
        ones, others = ones.sort().values, others.sort().values
    return bool(torch.equal(ones, others))


def counterparts(model: Any, solution: Any) -> dict[str, Any]:
    """By the model's names, the solution's tensors that are to get those weights."""
    own, left = weights_of(model), weights_of(solution)
    found = {}

    def match_by_value(names: list[str]) -> None:
        for name in names:
            if other := next((key for key, one in left.items() if hold_same(own[name], one)), None):
                found[name] = left.pop(other)

    # A layer that was inlined may have taken the name of another weight.
    match_by_value([name for name in own if name not in left and not is_constant(own[name])])
    for name, tensor in own.items():
        if (
            name not in found
            and name in left
            and left[name].squeeze().shape == tensor.squeeze().shape
        ):
            found[name] = left.pop(name)
    match_by_value([name for name in own if name not in found])
    # One that has these values already may have rearranged them, as by a transpose.
    return {
        name: target
        for name, target in found.items()
        if is_constant(own[name]) or not hold_same(own[name], target, in_any_order=True)
    }


def settle_weights(model: Any, solution: Any = None) -> None:
    """Both have just been built from one seed, and need no gradients."""
    targets = counterparts(model, solution) if solution is not None else {}
    vary_constants(model)
    own = weights_of(model)
    for name, target in targets.items():
        target.copy_(own[name].reshape(target.shape))
