"""Guard zones and poison for what a Python variant allocates."""

from __future__ import annotations

import contextlib
import functools
import inspect
import math
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from ..errors import PACKAGE, OutputError

GUARD_BYTES = 16 << 10
# Guarded memory is not used again within a call. Past this, allocations are left alone.
MOST_BYTES = 2**32
MOST_ARRAYS = 2000


@dataclass
class Guarded:
    memory: Any  # bytes, with both zones
    element_bytes: int
    name: str


def place_of_caller() -> str:
    libraries = [sys.modules.get(name) for name in ("torch", "numpy", "cupy")]
    folders = (
        PACKAGE,
        *(str(Path(one.__file__).parent) for one in libraries if one and one.__file__),
    )
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename.startswith(folders):
        frame = frame.f_back
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}" if frame else "an unknown line"


class Allocations:
    """Of one call. Each new array, and the zones around it, hold the byte `poison`."""

    def __init__(self, poison: int, on_gpu: bool) -> None:
        self.poison, self.on_gpu = poison, on_gpu
        self.arrays: list[Guarded] = []
        self.bytes = 0

    def takes(self, size: int) -> bool:
        return size > 0 and self.bytes < MOST_BYTES and len(self.arrays) < MOST_ARRAYS

    def guard(self, memory: Any, element_bytes: int, shape: Sequence[int] | None = None) -> None:
        memory[...] = self.poison
        self.bytes += len(memory)
        form = "" if shape is None else f" of shape {tuple(shape)}"
        name = f"the array{form} that it allocates at {place_of_caller()}"
        self.arrays.append(Guarded(memory, element_bytes, name))

    def check(self) -> None:
        for one in self.arrays:
            after, before = one.memory[-GUARD_BYTES:], one.memory[:GUARD_BYTES]
            for zone, side in ((after, "after the end of"), (before, "before the start of")):
                if (zone != self.poison).any():
                    damaged = [i for i, byte in enumerate(zone.tolist()) if byte != self.poison]
                    gap = damaged[0] if zone is after else GUARD_BYTES - 1 - damaged[-1]
                    count = gap // one.element_bytes + 1
                    raise OutputError(f"wrote {count} element{'s' * (count > 1)} {side} {one.name}")

    @contextlib.contextmanager
    def guarding(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if hasattr(getattr(sys.modules.get("torch"), "library", None), "get_kernel"):
                stack.enter_context(self.guarding_torch(sys.modules["torch"]))
            if "cupy" in sys.modules and self.on_gpu:
                stack.enter_context(self.guarding_cupy(sys.modules["cupy"]))
            for name in ("empty", "zeros") if "numpy" in sys.modules and not self.on_gpu else ():
                for maker in (name, f"{name}_like"):
                    plain = getattr(sys.modules["numpy"], maker)
                    guarded = functools.partial(self.numpy_array, plain, name == "zeros")
                    stack.enter_context(mock.patch(f"numpy.{maker}", guarded))
            yield

    @contextlib.contextmanager
    def guarding_torch(self, torch: Any) -> Iterator[None]:
        """In the dispatcher, which C++ extensions use too, and which torch.compile does not see."""
        key, operations = "CUDA" if self.on_gpu else "CPU", ("empty.memory_format", "empty_strided")
        plain = {name: torch.library.get_kernel(f"aten::{name}", key) for name in operations}

        def allocate(name: str, keys: Any, *args: Any, **options: Any) -> Any:
            tensor = plain[name].call_boxed(keys, *args, **options)
            size = tensor.untyped_storage().nbytes()
            if not self.takes(size) or options.get("pin_memory"):
                return tensor
            if self.on_gpu and torch.cuda.is_current_stream_capturing():
                return tensor
            memory = plain[operations[0]].call_boxed(
                keys, [size + 2 * GUARD_BYTES], dtype=torch.uint8, device=tensor.device
            )
            self.guard(memory, tensor.element_size(), tensor.shape)
            inside = memory.untyped_storage()[GUARD_BYTES:-GUARD_BYTES]
            return tensor.set_(inside, 0, tensor.shape, tensor.stride())

        with torch.library._scoped_library("aten", "IMPL") as library:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # that a kernel is replaced
                for name in operations:
                    library.impl(name, functools.partial(allocate, name), key, with_keyset=True)
            yield

    def guarding_cupy(self, cupy: Any) -> Any:
        plain = cupy.cuda.get_allocator()

        def allocate(size: int) -> Any:
            if not self.takes(size):
                return plain(size)
            whole = size + 2 * GUARD_BYTES
            pointer = plain(whole)
            self.guard(cupy.ndarray((whole,), cupy.uint8, pointer), math.gcd(size, 4))
            return pointer + GUARD_BYTES

        return cupy.cuda.using_allocator(allocate)

    def numpy_array(
        self, plain: Callable[..., Any], zeros: bool, *args: Any, **options: Any
    ) -> Any:
        numpy, array = sys.modules["numpy"], plain(*args, **options)
        if (
            type(array) is not numpy.ndarray
            or array.dtype.hasobject
            or not self.takes(array.nbytes)
        ):
            return array
        memory = numpy.ndarray(array.nbytes + 2 * GUARD_BYTES, numpy.uint8)
        self.guard(memory, array.itemsize, array.shape)
        if zeros:
            memory[GUARD_BYTES:-GUARD_BYTES] = 0
        return numpy.ndarray(array.shape, array.dtype, memory, GUARD_BYTES, array.strides)
