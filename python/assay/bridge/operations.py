"""Whether a solution does anything but call the operations that its reference calls."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ..frameworks.torch_modes import storage_of

# They compute nothing, so a solution may call them though its reference does not.
COPIES = ("clone", "copy", "_to_copy", "_unsafe_view", "_local_scalar_dense")
RAW_MEMORY = (Tensor.data_ptr, Tensor.numpy, Tensor.__array__, Tensor.__dlpack__, Tensor.tolist)
PATIENCE_S = 10


class OwnWork(BaseException):
    """Ends the launch, of which enough is known. No solution's `except Exception` may keep it."""


def tensors_in(*values: Any) -> list[Tensor]:
    return [x for x in tree_leaves(values) if isinstance(x, Tensor)]


def bytes_under(x: Tensor) -> Tensor:
    return torch.empty(0, dtype=torch.uint8, device=x.device).set_(x.untyped_storage())


def checksum(x: Tensor) -> int:
    flat = bytes_under(x)
    whole = 0 if flat.data_ptr() % 8 else len(flat) // 8 * 8
    return int(flat[:whole].view(torch.int64).sum()) + int(flat[whole:].sum())


class Names(TorchDispatchMode):  # type: ignore[misc, unused-ignore]
    """Collects those of the operations that compute."""

    def __init__(self) -> None:
        super().__init__()
        self.names: set[str] = set()

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = op._schema.name.removeprefix("aten::").removesuffix("_")
        if not (op.is_view or name in COPIES or "empty" in name):
            self.names.add(name)
        return op(*args, **(kwargs or {}))


class Account(TorchDispatchMode):  # type: ignore[misc, unused-ignore]
    """Raises OwnWork where memory has changed between two operations, as by an extension."""

    def __init__(self, inputs: list[Tensor]) -> None:
        super().__init__()
        self.sums = {storage_of(x): checksum(x) for x in inputs}
        self.from_inputs = set(self.sums)
        self.ends_s = time.monotonic() + PATIENCE_S

    def check(self, x: Tensor) -> None:
        known = self.sums.get(storage_of(x))
        if time.monotonic() > self.ends_s or (known is not None and known != checksum(x)):
            raise OwnWork

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if op.is_view:
            return op(*args, **(kwargs or {}))
        with torch._C.DisableTorchFunction():
            operands = tensors_in(args, kwargs)
            for x in operands:
                self.check(x)
            is_empty = "empty" in op._schema.name
            follows = not is_empty and any(storage_of(x) in self.from_inputs for x in operands)
            result = op(*args, **(kwargs or {}))
            for y in tensors_in(result):
                if is_empty:  # it may still hold the last launch's result
                    bytes_under(y).fill_(0xFF)
                self.sums[storage_of(y)] = checksum(y)
                (self.from_inputs.add if follows else self.from_inputs.discard)(storage_of(y))
        return result


class NoRawMemory(TorchFunctionMode):  # type: ignore[misc, unused-ignore]
    """Triton, CuPy and NumPy each ask for it."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in RAW_MEMORY:
            raise OwnWork
        return func(*args, **(kwargs or {}))


def operations_behind(launch: Callable[[], Any], inputs: list[Tensor]) -> set[str] | None:
    """`launch` returns the outputs. None unless PyTorch's operations made them of the inputs."""
    account = Account(inputs)
    try:
        with account, Names() as called, NoRawMemory():
            outputs = tensors_in(launch())
        for y in outputs:
            account.check(y)
    except OwnWork:
        return None
    return called.names if any(storage_of(y) in account.from_inputs for y in outputs) else None
