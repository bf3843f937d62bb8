"""The harness's buffers as a framework's arrays, and the other way round."""

from __future__ import annotations

import ctypes
import importlib
import math
import sys
from collections.abc import Mapping
from typing import Any

from ..errors import Unsupported
from .dlpack import Bytes

Buffer = Mapping[str, Any]  # address, dtype and shape

ELEMENT_BYTES = {
    **dict.fromkeys(["int8", "uint8", "bool", "float8_e4m3fn", "float8_e5m2"], 1),
    **dict.fromkeys(["float16", "bfloat16"], 2),
    **dict.fromkeys(["float32", "int32"], 4),
    **dict.fromkeys(["float64", "int64"], 8),
}


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_array(value: Any) -> bool:
    return hasattr(value, "dtype") and hasattr(value, "shape")


def dtype_name(array: Any) -> str:
    return str(array.dtype).removeprefix("torch.")


def is_floating(dtype: str) -> bool:
    return "float" in dtype


def form_of(array: Any) -> dict[str, Any]:
    return {"dtype": dtype_name(array), "shape": [int(extent) for extent in array.shape]}


def bytes_of(buffer: Buffer) -> int:
    return int(math.prod(buffer["shape"])) * ELEMENT_BYTES[buffer["dtype"]]


def view(buffer: Buffer, framework: str, gpu: int = -1) -> Any:
    """An array that shares the buffer's memory."""
    address, dtype, shape, size = (
        buffer["address"],
        buffer["dtype"],
        buffer["shape"],
        bytes_of(buffer),
    )
    if framework == "torch":
        torch = importlib.import_module("torch")
        device = f"cuda:{gpu}" if gpu >= 0 else "cpu"
        tensor = torch.empty(shape if size == 0 else 0, dtype=getattr(torch, dtype), device=device)
        if size > 0:
            tensor.set_(torch.from_dlpack(Bytes(address, size, gpu)).untyped_storage(), 0, shape)
        return tensor
    if dtype == "bfloat16" or dtype.startswith("float8"):
        raise Unsupported(f"{framework} has no arrays of {dtype}")
    numpy = importlib.import_module("numpy")
    if framework == "numpy":
        return numpy.ndarray(shape, dtype, (ctypes.c_char * size).from_address(address))
    if framework == "cupy":
        cupy = importlib.import_module("cupy")
        if size == 0:
            return cupy.empty(shape, dtype)
        return cupy.from_dlpack(Bytes(address, size, gpu)).view(dtype).reshape(shape)
    # Numba takes no DLPack.
    interface = {
        "data": (address, False),
        "shape": tuple(shape),
        "typestr": numpy.dtype(dtype).str,
        "version": 3,
    }
    return importlib.import_module("numba.cuda").from_cuda_array_interface(interface, sync=False)


def on_gpu(array: Any) -> bool:
    return bool(array.is_cuda) if is_tensor(array) else hasattr(array, "__cuda_array_interface__")


def why_unreadable(array: Any) -> str:
    """What it is, if it has no elements in memory that assay can reach."""
    if not is_tensor(array):
        known = any(hasattr(array, name) for name in ("__array__", "__cuda_array_interface__"))
        return "" if known else f"a {type(array).__name__}, whose elements assay cannot reach"
    if array.device.type not in ("cpu", "cuda"):
        return f"a tensor on the device {array.device.type}, where assay can read no values"
    if array.is_nested or array.layout != sys.modules["torch"].strided:
        return "a sparse or nested tensor, where a dense one is needed"
    if array.numel() > 0 and (type(array).__name__ == "FakeTensor" or array.data_ptr() == 0):
        return f"a {type(array).__name__} without memory of its own"
    return ""


def to_host(array: Any) -> Any:
    """The array itself if it is there, and otherwise a copy."""
    if is_tensor(array):
        return array.cpu()
    if not on_gpu(array):
        return array
    for name in ("get", "copy_to_host", "__array__"):  # CuPy's, Numba's and JAX's
        if hasattr(array, name):
            return getattr(array, name)()
    raise TypeError(f"assay cannot copy a {type(array).__name__} from the GPU: pass a copy of it")


def buffer_of(array: Any) -> dict[str, Any]:
    """Where the array starts."""
    if is_tensor(array):
        address = array.data_ptr()
    elif on_gpu(array):
        address = array.__cuda_array_interface__["data"][0]
    else:
        address = array.__array_interface__["data"][0]
    return {"address": address or 0, **form_of(array)}


def fills_its_memory(array: Any) -> bool:
    """Whether it has no gaps and no repeats, with its axes in any order."""
    if not is_tensor(array) and not hasattr(array, "strides"):
        return False
    strides = array.stride() if is_tensor(array) else array.strides
    step = 1 if is_tensor(array) else array.dtype.itemsize
    for stride, extent in sorted(zip(strides, array.shape, strict=True)):
        if extent > 1 and stride != step:
            return False
        step *= extent
    return True


def in_c_order(array: Any) -> Any:
    """The array itself if it is, and otherwise a copy on its own device."""
    if is_tensor(array):
        return array.detach().resolve_neg().contiguous()
    if not on_gpu(array):
        return importlib.import_module("numpy").asarray(array, order="C")
    if array.__cuda_array_interface__.get("strides") is None:
        return array
    return importlib.import_module("cupy").ascontiguousarray(array)


def store(array: Any, buffer: Buffer) -> None:
    """Copies an array of any framework and device to a buffer of the same form on the host."""
    if is_tensor(array):
        view(buffer, "torch").copy_(array.detach())
    else:
        view(buffer, "numpy")[...] = to_host(array)
