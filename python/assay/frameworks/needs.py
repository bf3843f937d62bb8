"""What assay needs of PyTorch and the other libraries: their versions, the GPU, and precision."""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.metadata
import platform
import re
import sys

from ..errors import MachineError

# Earlier ones trace some operations wrongly.
OLDEST_TORCH = (2, 8)


def versions() -> dict[str, str]:
    """Of Python, and of each library that is imported, or that a variant may yet import."""
    found = {"python": platform.python_version()}
    for name in ("torch", "triton", "numpy", "cupy", "numba"):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            version = getattr(sys.modules.get(name), "__version__", None)
            found[name] = str(version or importlib.metadata.version(name))
    return found


def require_tracing() -> None:
    version = importlib.import_module("torch").__version__
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_TORCH:
        raise MachineError(
            f"PyTorch {version} is too old to derive a bound from a reference. Install "
            f"{OLDEST_TORCH[0]}.{OLDEST_TORCH[1]} or later, or give a plain tolerance"
        )


@functools.cache
def require_gpu(framework: str, gpu: int | None = None) -> None:
    """Makes the GPU current, if it is given. Raises MachineError if the library cannot use it."""
    named = {"torch": "PyTorch", "cupy": "CuPy", "numba": "Numba"}.get(framework, framework)
    try:
        library = importlib.import_module(framework)
        named += f" {library.__version__}"
        if framework == "torch":
            if gpu is not None:
                library.cuda.init()
                library.cuda.set_device(gpu)
            library.ones(1, device="cuda").item()  # a build may have no code for this card
        elif framework == "numba":
            importlib.import_module("numba.cuda").select_device(gpu)
    except Exception as error:
        raise MachineError(
            f"there is a GPU, but {named} of {sys.executable} cannot use it: "
            f"{str(error).strip()}. Install a build for this card and driver, or pass --device cpu"
        ) from None


@functools.cache
def torch_has_gpu() -> bool:
    try:
        require_gpu("torch")
    except MachineError:
        return False
    return True


def has_compiled() -> bool:
    """Whether torch.compile has run."""
    dynamo = sys.modules.get("torch._dynamo")
    return bool(dynamo and (dynamo.utils.counters["stats"] or dynamo.utils.counters["frames"]))


def forget_compiled() -> None:
    """Only if there is any, since this imports all of torch.compile's compiler."""
    if has_compiled():
        sys.modules["torch._dynamo"].reset()


def set_precision(tf32: bool) -> None:
    """PyTorch's switches belong to the process, and by default let cuDNN use TF32.

    It has an older and a newer set of them, and torch.compile fails where the two disagree.
    """
    torch = sys.modules["torch"]
    torch.set_float32_matmul_precision("high" if tf32 else "highest")
    cudnn, matmul = torch.backends.cudnn, torch.backends.cuda.matmul
    cudnn.allow_tf32 = tf32
    if hasattr(cudnn, "conv"):
        cudnn.conv.fp32_precision = cudnn.rnn.fp32_precision = "tf32" if tf32 else "ieee"
        on_cpu = torch.backends.mkldnn
        on_cpu.conv.fp32_precision = on_cpu.rnn.fp32_precision = "ieee"
    matmul.allow_bf16_reduced_precision_reduction = False
    matmul.allow_fp16_reduced_precision_reduction = False
    if hasattr(matmul, "allow_fp16_accumulation"):
        matmul.allow_fp16_accumulation = False
