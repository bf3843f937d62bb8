"""A float64 twin for the memory of each tensor that a reference touches.

The reference itself sees only tensors of the types that it declares, so autograd, views and
`x.dtype` work as they always do. The arithmetic is done on the twins.
"""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..frameworks.arrays import span_of
from ..frameworks.torch_modes import storage_as

BYTES = frozenset({torch.int8, torch.uint8})
# From this size on, what is exact is widened only where it is read, as one expert's weights are.
LAZY_ELEMENTS = 2**22


@dataclass
class Twin:
    # The whole storage; a complex number takes two elements. None while the tensor itself will do.
    flat: Tensor | None
    dtype: torch.dtype  # as declared, for one element of `flat`
    origins: frozenset[torch.dtype]  # the types of the data behind it
    inexact: bool = False  # whether a right kernel may hold other numbers


def is_real(dtype: torch.dtype) -> bool:
    """Whether `dtype` is rounded, as floating and complex types are."""
    return bool(dtype.is_floating_point or dtype.is_complex)


def component(dtype: torch.dtype) -> torch.dtype:
    return dtype.to_real() if dtype.is_complex else dtype


def widest(dtype: torch.dtype) -> torch.dtype:
    if dtype.is_complex:
        return torch.complex128
    return torch.float64 if dtype.is_floating_point else dtype


def origins_of(dtype: torch.dtype) -> frozenset[torch.dtype]:
    """Wider integers are positions, and not data."""
    return frozenset({dtype} if dtype.is_floating_point or dtype in BYTES else ())


def _may_be_lazy(x: Tensor) -> bool:
    return bool(
        x.is_floating_point() and x.untyped_storage().nbytes() >= LAZY_ELEMENTS * x.itemsize
    )


def _is_small_part(x: Tensor) -> bool:
    is_plain = x.is_floating_point() and x.numel() > 0
    return bool(
        is_plain and 2 * span_of(x.shape, x.stride()) * x.itemsize <= x.untyped_storage().nbytes()
    )


class Twins:
    """Tensors that were there before the run are only read, and never written."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        # A twin goes when the last view of its tensor does.
        self._twins: weakref.WeakKeyDictionary[Any, Twin] = weakref.WeakKeyDictionary()
        self._own: weakref.WeakSet[Any] = weakref.WeakSet()

    def owns(self, x: Tensor) -> bool:
        return x.untyped_storage() in self._own

    def twin(self, x: Tensor) -> Twin:
        storage, dtype = x.untyped_storage(), component(x.dtype)
        twin = self._twins.get(storage)
        if twin is None:
            origins = origins_of(dtype) if storage.nbytes() > dtype.itemsize else frozenset()
            twin = self._twins[storage] = Twin(None, dtype, origins)
            if not _may_be_lazy(x):
                self._whole(x, twin)
        if twin.flat is None:
            twin.dtype = dtype
            return twin
        if twin.dtype != dtype:  # its bits are read as another type
            bits = storage_as(twin.flat.to(twin.dtype, copy=True), dtype)
            twin.flat, twin.dtype = bits.to(widest(dtype)), dtype
        if (missing := storage.nbytes() // dtype.itemsize - twin.flat.numel()) > 0:  # resized
            twin.flat = torch.cat([twin.flat, twin.flat.new_zeros(missing)])
        return twin

    def _widened(self, x: Tensor) -> Tensor:
        """A copy. In one step, PyTorch would widen it on the host, and move twice the bytes."""
        return x.to(self.device).to(widest(x.dtype), copy=True)

    def _whole(self, x: Tensor, twin: Twin) -> Tensor:
        if twin.flat is None:
            twin.flat = self._widened(storage_as(x, twin.dtype))
        return twin.flat

    def is_lazy(self, x: Tensor) -> bool:
        return self.twin(x).flat is None

    def view(self, x: Tensor) -> Tensor:
        """As wide(), but never a copy."""
        self._whole(x, self.twin(x))
        return self.wide(x)

    def wide(self, x: Tensor) -> Tensor:
        """The same view of the twin, or a copy of a small part of a lazy one."""
        twin, offset = self.twin(x), x.storage_offset()
        if twin.flat is None and _is_small_part(x):
            span = storage_as(x, x.dtype).narrow(0, offset, span_of(x.shape, x.stride()))
            flat, offset = self._widened(span), 0
        else:
            flat = self._whole(x, twin)
        if x.is_complex():
            flat = torch.view_as_complex(flat[: flat.numel() // 2 * 2].view(-1, 2))
        view = flat.as_strided(x.shape, x.stride(), offset)
        view = view.conj() if x.is_conj() else view
        return torch._neg_view(view) if x.is_neg() else view

    def declare(self, wide: Tensor, dtype: torch.dtype, device: torch.device) -> Tensor:
        """A new tensor, whose twin is `wide`. It holds the rounded values, for `tolist()`."""
        wide = wide.resolve_conj().resolve_neg().to(self.device, widest(dtype))
        if wide.storage_offset() or (0 in wide.stride() and wide.numel() > 1):
            wide = wide.clone()
        x = torch.empty_strided(wide.shape, wide.stride(), dtype=dtype, device=device).copy_(wide)
        flat = storage_as(wide, component(wide.dtype))
        self._twins[x.untyped_storage()] = Twin(flat, component(dtype), frozenset())
        self._own.add(x.untyped_storage())
        return x

    def adopt(self, x: Tensor, origins: frozenset[torch.dtype]) -> Tensor:
        """A new tensor that holds its values exactly, and so gets a lazy twin."""
        self._twins[x.untyped_storage()] = Twin(None, x.dtype, origins)
        self._own.add(x.untyped_storage())
        return x

    def copy_of(self, given: Tensor) -> Tensor:
        if _may_be_lazy(given):
            x = self.adopt(given.detach().clone(), origins_of(given.dtype))
            return x.requires_grad_(given.requires_grad)
        wide = self._widened(given.detach())
        x = self.declare(wide, given.dtype, given.device)
        if x.numel() > 1:
            self.twin(x).origins = origins_of(component(x.dtype))
        return x.requires_grad_(given.requires_grad)

    def write(self, x: Tensor, wide: Tensor) -> None:
        if x.shape != wide.shape:  # as `out=` may
            x.resize_(wide.shape)
        target = self.view(x)
        if target.data_ptr() != wide.data_ptr():
            target.copy_(wide)
        if self.owns(x):
            x.copy_(wide)

    def forget(self, x: Tensor) -> None:
        """Another library may now write to `x`, so it is read afresh."""
        if self.owns(x):
            self._twins.pop(x.untyped_storage(), None)
