"""Giving a KernelBench solution its model's weights, and those values that can tell a mistake."""

from __future__ import annotations

import zlib
from typing import Any

import torch


def weights_of(model: Any) -> dict[str, Any]:
    return {**dict(model.named_parameters()), **dict(model.named_buffers())}


def vary_constants(model: Any) -> None:
    """A norm begins with weights of 1 and a bias of 0, where leaving them out changes nothing.

    A constant buffer stays, since it may be a mask, unless it is a norm's statistic.
    """
    learned = dict(model.named_parameters())
    for name, tensor in weights_of(model).items():
        adjustable = name in learned or name.endswith(("running_mean", "running_var"))
        if not adjustable or not tensor.is_floating_point() or tensor.numel() == 0:
            continue
        constant = tensor.flatten()[0].item()
        if (tensor == constant).all():
            generator = torch.Generator().manual_seed(zlib.crc32(name.encode()))
            offsets = torch.rand(tensor.shape, generator=generator) - 0.5
            tensor.copy_(constant + (constant or 1) * offsets)


def counterparts(model: Any, solution: Any) -> dict[str, Any]:
    """By the model's names, the solution's tensor for each weight.

    That is the one of the same name and size. Failing that, it is one that began with the same
    values: by preference one whose name ends alike, and otherwise the first.
    """
    own, left = weights_of(model), weights_of(solution)
    found = {
        name: left.pop(name)
        for name, tensor in own.items()
        if name in left and left[name].squeeze().shape == tensor.squeeze().shape
    }
    for same_ending in (True, False):
        for name, tensor in own.items():
            candidates = (
                other
                for other, theirs in left.items()
                if (other.endswith(name.rpartition(".")[2]) or not same_ending)
                and torch.equal(theirs.flatten().cpu().to(tensor.dtype), tensor.flatten().cpu())
            )
            if name not in found and (other := next(candidates, None)):
                found[name] = left.pop(other)
    return found


def settle_weights(model: Any, solution: Any = None) -> None:
    """Both have just been built from one seed, and need no gradients."""
    targets = counterparts(model, solution) if solution is not None else {}
    vary_constants(model)
    own = weights_of(model)
    for name, target in targets.items():
        target.copy_(own[name].reshape(target.shape))
