"""Running a user's PyTorch code somewhere else, or in another type, than it asks for."""

from __future__ import annotations

from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map


def is_device(value: Any) -> bool:
    return isinstance(value, torch.device) or (isinstance(value, str) and value.startswith("cuda"))


class Placed(TorchFunctionMode):
    """All tensors are made on one device, so that code which says "cuda" runs without a GPU.

    On "meta" nothing is computed, and only shapes and types come out.
    """

    def __init__(self, device: str) -> None:
        super().__init__()
        self.device = torch.device(device)

    def move(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor) and value.device != self.device and value.dim() > 0:
            return value.to(self.device)
        return self.device if is_device(value) else value

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (torch.Tensor.cuda, torch.Tensor.cpu):
            return self.move(args[0])
        return func(*tree_map(self.move, args), **tree_map(self.move, kwargs or {}))


class Widened(Placed):
    """And all floating tensors are float64, the ones that a reference closes over too.

    A cast to fp8 still rounds, since that is what it is there for.
    """

    def move(self, value: Any) -> Any:
        if isinstance(value, torch.dtype) and value.is_floating_point and value.itemsize > 1:
            return torch.float64
        value = super().move(value)
        return (
            value.double()
            if isinstance(value, torch.Tensor) and value.is_floating_point()
            else value
        )

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        narrows = func in (torch.Tensor.float, torch.Tensor.half, torch.Tensor.bfloat16)
        return super().__torch_function__(
            torch.Tensor.double if narrows else func, types, args, kwargs
        )
