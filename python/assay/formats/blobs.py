"""The inputs that a definition's workload takes from safetensors files."""

from __future__ import annotations

import importlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from ..errors import MachineError, UsageError
from .files import Record

LFS_POINTER = b"version https://git-lfs"


def blob_path(named: str, workloads: Path) -> Path:
    """It is relative to the root of the data set, which lies somewhere above the workloads."""
    parts = Path(named).parts
    places = [folder / named for folder in workloads.parents]
    if root := os.environ.get("FLASHINFER_TRACE_DIR"):  # SOL-ExecBench's name for that root
        places += [Path(root, *parts[first:]) for first in range(len(parts))]
    for place in places:
        if place.is_file():
            return place
    raise UsageError(
        f"{named} is not in {workloads.parent}, a folder above it, or $FLASHINFER_TRACE_DIR"
    )


def stored_tensor(source: Record, workloads: Path, shape: Sequence[int], dtype: Any) -> Any:
    path, key = blob_path(source.get("path", str), workloads), source.get("tensor_key", str)
    try:
        safetensors = importlib.import_module("safetensors")
    except ModuleNotFoundError:
        raise MachineError(f"reading {path} needs Python's package safetensors") from None
    with path.open("rb") as file:
        if file.read(len(LFS_POINTER)) == LFS_POINTER:
            raise UsageError(f"{path} is only a pointer to its contents: run git lfs pull")
    try:
        with torch.device("cpu"), safetensors.safe_open(path, "pt") as tensors:
            tensor = tensors.get_tensor(key)
    except safetensors.SafetensorError as error:
        raise UsageError(f"cannot read {key} from {path}: {error}") from None
    if list(tensor.shape) != list(shape) or tensor.dtype != dtype:
        raise UsageError(
            f"{key} in {path} is {tensor.dtype} of shape {tuple(tensor.shape)}, and the definition "
            f"needs {dtype} of shape {tuple(shape)}"
        )
    return tensor
