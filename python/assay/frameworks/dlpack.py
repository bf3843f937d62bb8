"""A DLPack capsule of memory that the harness owns, so that frameworks take it without a copy."""

from __future__ import annotations

import ctypes
from typing import Any

CPU, CUDA = 1, 2
UNSIGNED = 1


class ManagedTensor(ctypes.Structure):
    """DLManagedTensor, with its nested structs flattened, and the one extent that it points to."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("extent", ctypes.c_int64),
    )


NAME = b"dltensor"
new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
libc = ctypes.CDLL(None)
libc.calloc.restype = ctypes.c_void_p


class Bytes:
    """One axis of uint8, which every framework and version takes, to be viewed as the real type."""

    def __init__(self, address: int, count: int, gpu: int) -> None:
        self.address, self.count, self.gpu = address, count, gpu

    def __dlpack_device__(self) -> tuple[int, int]:
        return (CUDA, self.gpu) if self.gpu >= 0 else (CPU, 0)

    def __dlpack__(self, **_: Any) -> Any:
        # The consumer frees the struct, perhaps after the interpreter has gone.
        place = libc.calloc(1, ctypes.sizeof(ManagedTensor))
        tensor = ManagedTensor.from_address(place)
        tensor.data, tensor.extent = self.address, self.count
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        tensor.ndim, tensor.code, tensor.bits, tensor.lanes = 1, UNSIGNED, 8, 1
        tensor.shape = place + ManagedTensor.extent.offset
        tensor.deleter = ctypes.cast(libc.free, ctypes.c_void_p)
        return new_capsule(place, NAME, None)
