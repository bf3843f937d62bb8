"""How many elements a PyTorch reference works out, without working them out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ..frameworks.torch_modes import plain_backends

# A product does about so many multiplications in the time of one element of anything else.
PRODUCT_SPEED = 64


class Counting(TorchDispatchMode):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.elements = 0.0

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        if not op.is_view:
            made = sum(x.numel() for x in tree_leaves(result) if torch.is_tensor(x))
            is_product = op.overloadpacket.__name__ in ("mm", "bmm", "addmm", "baddbmm")
            self.elements += made * (1 + (args[-1].shape[-2] / PRODUCT_SPEED if is_product else 0))
        return result


def elements_made_by(function: Callable[[], Any]) -> float:
    """`function` works on the device "meta"."""
    with plain_backends(), Counting() as counting:
        function()
    return float(counting.elements)
