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
