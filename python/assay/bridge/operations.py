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

from ..frameworks.torch_modes import storage_as, storage_of

# They compute nothing, so a solution may call them though its reference does not.
COPIES = ("clone", "copy", "_to_copy", "_unsafe_view", "_local_scalar_dense")
RAW_MEMORY = (Tensor.data_ptr, Tensor.numpy, Tensor.__array__, Tensor.__dlpack__, Tensor.tolist)
PATIENCE_S = 10


def tensors_in(*values: Any) -> list[Tensor]:
    return [x for x in tree_leaves(values) if isinstance(x, Tensor) and x.layout == torch.strided]


def bytes_under(x: Tensor) -> Tensor:
    return storage_as(x, torch.uint8)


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
    """Notices where memory has changed between two operations, as by an extension.

    It raises nothing, since a launcher in C may be the caller.
    """

    def __init__(self, inputs: list[Tensor]) -> None:
        super().__init__()
        self.sums = {storage_of(x): checksum(x) for x in inputs}
        self.from_inputs = set(self.sums)
        self.ends_s = time.monotonic() + PATIENCE_S
        self.is_whole = True  # the operations explain all that has happened

    def check(self, tensors: list[Tensor]) -> bool:
        self.is_whole = (
            self.is_whole
            and time.monotonic() < self.ends_s
            and all(self.sums[storage_of(x)] == checksum(x) for x in tensors if self.knows(x))
        )
        return self.is_whole

    def knows(self, x: Tensor) -> bool:
        return storage_of(x) in self.sums

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        with torch._C.DisableTorchFunction():
            operands = tensors_in(args, kwargs)
            if op.is_view or not self.check(operands):
                return op(*args, **(kwargs or {}))
            is_empty = "empty" in op._schema.name
            follows = not is_empty and any(storage_of(x) in self.from_inputs for x in operands)
            result = op(*args, **(kwargs or {}))
            for y in tensors_in(result):
                if is_empty:  # it may still hold the last launch's result
                    bytes_under(y).fill_(0xFF)
                self.sums[storage_of(y)] = checksum(y)
                (self.from_inputs.add if follows else self.from_inputs.discard)(storage_of(y))
        return result


class RawUses(TorchFunctionMode):  # type: ignore[misc, unused-ignore]
    """Triton, CuPy and NumPy each ask for a tensor's memory."""

    def __init__(self, account: Account) -> None:
        super().__init__()
        self.account = account

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.account.is_whole &= func not in RAW_MEMORY
        return func(*args, **(kwargs or {}))


def operations_behind(launch: Callable[[], Any], inputs: list[Tensor]) -> set[str] | None:
    """`launch` returns the outputs. None unless PyTorch's operations made them of the inputs."""
    account = Account(inputs)
    with account, Names() as called, RawUses(account):
        outputs = tensors_in(launch())
    follows = any(storage_of(y) in account.from_inputs for y in outputs)
    return called.names if follows and account.check(outputs) else None
