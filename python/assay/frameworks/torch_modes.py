"""Running a user's PyTorch code elsewhere or more plainly than it asks, and seeing its writes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from .arrays import moved
from .block_scaled import block_scaled_product, has_block_scales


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
            return moved(value, self.device)
        return self.device if is_device(value) else value

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (torch.Tensor.cuda, torch.Tensor.cpu):
            return self.move(args[0])
        if func is torch.Tensor.numpy and args[0].is_cuda:  # its .cpu() has left it there
            return func(args[0].cpu(), **(kwargs or {}))
        args, kwargs = tree_map(self.move, args), tree_map(self.move, kwargs or {})
        if func is torch._scaled_mm and has_block_scales(args, kwargs):  # which few cards can run
            return block_scaled_product(args, kwargs)
        return func(*args, **kwargs)


class Writes(TorchDispatchMode):  # type: ignore[misc, unused-ignore]
    """Notes the memory that is written to, also through `.data`, which no version counter shows."""

    def __init__(self) -> None:
        super().__init__()
        self.storages: set[int] = set()

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        formals = op._schema.arguments
        given = dict(zip((one.name for one in formals), args, strict=False)) | (kwargs or {})
        written = [one.name for one in formals if one.alias_info and one.alias_info.is_write]
        if given.get("training") and "running_mean" in given:  # a batch norm's schema hides these
            written += ["running_mean", "running_var"]
        if torch.Tag.inplace_view not in op.tags:
            tensors = filter(torch.is_tensor, tree_leaves([given.get(name) for name in written]))
            self.storages.update(map(storage_of, tensors))
        return op(*args, **(kwargs or {}))


def storage_of(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def storage_as(tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """All of its storage, as a flat tensor of that type."""
    return torch.empty(0, dtype=dtype, device=tensor.device).set_(tensor.untyped_storage())


@contextmanager
def plain_backends() -> Iterator[None]:
    """A vendor's fused attention or RNN has no float64 form, and hides its arithmetic."""
    with ExitStack() as stack:
        stack.enter_context(sdpa_kernel(SDPBackend.MATH))
        stack.enter_context(torch.autograd.set_multithreading_enabled(False))
        for backend in ("cudnn", "mkldnn"):
            enable = getattr(torch._C, f"_set_{backend}_enabled")
            stack.callback(enable, getattr(torch._C, f"_get_{backend}_enabled")())
            enable(False)
        yield
