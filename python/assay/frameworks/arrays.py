"""The harness's buffers as a framework's arrays, and the other way round."""

from __future__ import annotations

import ctypes
import importlib
import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import Unsupported
from .dlpack import Bytes

Buffer = Mapping[str, Any]  # address, dtype and shape; perhaps strides, and on_gpu

# Two fp4 numbers in each element. PyTorch can do little but view them, so assay works on the bytes.
PAIRS = "float4_e2m1fn_x2"
SCALES = "float8_e8m0fnu"  # powers of two

ELEMENT_BYTES = {
    **dict.fromkeys(["int8", "uint8", "bool", "float8_e4m3fn", "float8_e5m2", SCALES, PAIRS], 1),
    **dict.fromkeys(["float16", "bfloat16"], 2),
    **dict.fromkeys(["float32", "int32"], 4),
    **dict.fromkeys(["float64", "int64"], 8),
}

INDICES = ("int32", "int64")


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_array(value: Any) -> bool:
    return hasattr(value, "dtype") and hasattr(value, "shape")


def dtype_name(array: Any) -> str:
    return str(array.dtype).removeprefix("torch.")


def is_floating(dtype: str) -> bool:
    return "float" in dtype and dtype != PAIRS


def as_bytes(array: Any) -> Any:
    """A uint8 view of pairs of fp4, and anything else as it is."""
    are_pairs = is_tensor(array) and dtype_name(array) == PAIRS
    return array.view(sys.modules["torch"].uint8) if are_pairs else array


def as_declared(array: Any, dtype: str) -> Any:
    """Undoes as_bytes()."""
    return array.view(getattr(sys.modules["torch"], PAIRS)) if dtype == PAIRS else array


def moved(tensor: Any, device: Any, copy: bool = False) -> Any:
    return as_declared(as_bytes(tensor).to(device, copy=copy), dtype_name(tensor))


def form_of(array: Any) -> dict[str, Any]:
    return {"dtype": dtype_name(array), "shape": [int(extent) for extent in array.shape]}


def bytes_of(buffer: Buffer) -> int:
    return int(math.prod(buffer["shape"])) * ELEMENT_BYTES[buffer["dtype"]]


def span_of(shape: Sequence[int], strides: Sequence[int]) -> int:
    """The elements of memory from the first of such an array to its last."""
    return 1 + sum((n - 1) * stride for n, stride in zip(shape, strides, strict=True))


def view(buffer: Buffer, framework: str, gpu: int = -1) -> Any:
    """An array that shares the buffer's memory."""
    address, dtype, shape = buffer["address"], buffer["dtype"], buffer["shape"]
    step, strides = ELEMENT_BYTES[dtype], buffer.get("strides")
    size = bytes_of(buffer)
    if strides:
        size = step * span_of(shape, strides)
    if framework == "torch":
        torch = importlib.import_module("torch")
        gpu = torch.cuda.current_device() if buffer.get("on_gpu") else gpu
        device = f"cuda:{gpu}" if gpu >= 0 else "cpu"
        tensor = torch.empty(shape if size == 0 else 0, dtype=getattr(torch, dtype), device=device)
        if size > 0:
            storage = torch.from_dlpack(Bytes(address, size, gpu)).untyped_storage()
            tensor.set_(storage, 0, shape, strides or ())
        return tensor
    if dtype == "bfloat16" or dtype.startswith(("float8", "float4")):
        raise Unsupported(f"{framework} has no arrays of {dtype}")
    numpy = importlib.import_module("numpy")
    strides = strides and tuple(stride * step for stride in strides)
    if framework == "numpy":
        return numpy.ndarray(shape, dtype, (ctypes.c_char * size).from_address(address), 0, strides)
    if framework == "cupy":
        cupy = importlib.import_module("cupy")
        if size == 0:
            return cupy.empty(shape, dtype)
        return cupy.ndarray(shape, dtype, cupy.from_dlpack(Bytes(address, size, gpu)).data, strides)
    # Numba takes no DLPack.
    interface = {
        "data": (address, False),
        "shape": tuple(shape),
        "strides": strides,
        "typestr": numpy.dtype(dtype).str,
        "version": 3,
    }
    return importlib.import_module("numba.cuda").from_cuda_array_interface(interface, sync=False)


def strides_of(array: Any) -> list[int] | None:
    """In elements. None for C order, and for an axis that runs backwards."""
    if is_tensor(array):
        return None if array.is_contiguous() else list(array.stride())
    if not hasattr(array, "flags") or array.flags.c_contiguous or min(array.strides) < 0:
        return None
    return [stride // array.itemsize for stride in array.strides]


def at_strides(array: Any, strides: list[int] | None) -> Any:
    """A copy of a tensor, if there are strides. Along one of 0, it repeats the first element."""
    if not strides or not is_tensor(array):
        return array
    spread = array.new_empty_strided(array.shape, strides)
    once = tuple(slice(None if stride else 1) for stride in strides)
    as_bytes(spread)[once] = as_bytes(array)[once]
    return spread


def copied(array: Any) -> Any:
    return moved(array, array.device, copy=True) if is_tensor(array) else array.copy()


def along(array: Any, axis: int, place: Any) -> Any:
    """A view: `place` is an index, a slice or None."""
    return array[(slice(None),) * axis + (place, ...)]


def library_of(array: Any) -> Any:
    """Of a tensor or of a NumPy array."""
    return importlib.import_module("torch" if is_tensor(array) else "numpy")


def converted_like(array: Any, like: Any, dtype: str = "") -> Any:
    """On the device of `like`, which is of the same library, and in `dtype` if that is given."""
    if not is_tensor(like):
        return array.astype(dtype, copy=False) if dtype else array
    there = array.to(like.device)
    return there.to(getattr(library_of(like), dtype)) if dtype else there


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
        return moved(array, "cpu")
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
        return as_declared(as_bytes(array.detach().resolve_neg()).contiguous(), dtype_name(array))
    if not on_gpu(array):
        return importlib.import_module("numpy").asarray(array, order="C")
    if array.__cuda_array_interface__.get("strides") is None:
        return array
    return importlib.import_module("cupy").ascontiguousarray(array)


def store(array: Any, buffer: Buffer) -> None:
    """Copies an array of any framework and device to a buffer of the same form."""
    if is_tensor(array):
        as_bytes(view(buffer, "torch")).copy_(as_bytes(array.detach()))
    elif buffer.get("on_gpu"):
        store(importlib.import_module("torch").tensor(in_c_order(to_host(array))), buffer)
    else:
        view(buffer, "numpy")[...] = to_host(array)
