"""Tensors within tuples, dicts and objects: taking them out by name, and putting others back."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from .files import plain_name

# AMD's fp8 types, which PyTorch converts on any device.
AS_BYTES = (torch.float8_e4m3fnuz, torch.float8_e5m2fnuz)


@dataclasses.dataclass(frozen=True)
class Slot:
    name: str
    dtype: Any = None  # of a tensor that assay holds as bytes

    def tensor_in(self, tensors: Mapping[str, Any]) -> Any:
        return tensors[self.name].view(self.dtype) if self.dtype else tensors[self.name]


@dataclasses.dataclass(frozen=True)
class Hollow:
    """Stands for a value. It is no tuple or dict, and so assay passes it on as it is."""

    value: Any

    def filled(self, tensors: Mapping[str, Any]) -> Any:
        """With containers and objects of its own, which the caller may change."""
        return mapped(self.value, Slot, lambda slot, _: slot.tensor_in(tensors))

    def held_as_bytes(self) -> list[str]:
        slots: list[Slot] = []
        mapped(self.value, Slot, lambda slot, _: slots.append(slot))
        return [slot.name for slot in slots if slot.dtype]


def mapped(value: Any, kind: type, change: Callable[[Any, str], Any], name: str = "") -> Any:
    """A copy, with `change(leaf, its name)` for each leaf of this kind."""
    if isinstance(value, kind):
        return change(value, name)
    if isinstance(value, (tuple, list)):
        members = [mapped(one, kind, change, f"{name}_{i}") for i, one in enumerate(value)]
        return type(value)(*members) if hasattr(value, "_fields") else type(value)(members)
    is_object = dataclasses.is_dataclass(type(value)) or isinstance(value, torch.nn.Module)
    if not is_object and not isinstance(value, dict):
        return value
    other = copy.copy(value)
    held = vars(other) if is_object else other
    for key, member in list(held.items()):
        inner = name if key in ("_buffers", "_parameters", "_modules") else f"{name}_{key}"
        held[key] = mapped(member, kind, change, inner)
    return other


def taken_apart(value: Any, names: Sequence[str], reserved: set[str]) -> tuple[Hollow, Any]:
    """And its tensors by name. `names` are for the members of a tuple, if there are as many."""
    tensors: dict[str, Any] = {}

    def take(tensor: Any, path: str) -> Slot:
        first, mark, rest = path.removeprefix("_").partition("_")
        is_named = isinstance(value, (tuple, list)) and len(value) == len(names)
        name = plain_name(names[int(first)] + mark + rest if is_named else f"data{path}")
        while name in tensors or name in reserved:
            name += "_"
        if tensor.dtype in AS_BYTES:
            tensors[name] = tensor.detach().view(torch.uint8)
            return Slot(name, tensor.dtype)
        tensors[name] = tensor.detach()
        return Slot(name)

    return Hollow(mapped(value, torch.Tensor, take)), tensors
