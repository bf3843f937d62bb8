"""Whether what a variant has returned can be its outputs."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from typing import Any

from ..errors import OutputError, WrongShapeError, WrongTypeError
from ..frameworks.arrays import (
    INDICES,
    Buffer,
    converted_like,
    form_of,
    is_array,
    on_gpu,
    why_unreadable,
)


def by_name(result: Any, names: list[str]) -> dict[str, Any]:
    if result is None:
        raise OutputError("it returned None, and takes no `out` to write to")
    if isinstance(result, Mapping):
        if result.keys() != set(names):
            raise OutputError(f"it returned {list(result)}, and the outputs are {names}")
        return dict(result)
    values = list(result) if isinstance(result, (tuple, list)) else [result]
    if len(values) != len(names):
        raise WrongShapeError(f"it returned {len(values)} values, and the outputs are {names}")
    return dict(zip(names, values, strict=True))


def in_other_width(indices: Any, dtype: str) -> Any:
    """What int32 cannot hold stays wrong in it, and does not wrap to a right index."""
    if dtype == "int32":
        indices = indices.clip(-(2**31), 2**31 - 1)
    return converted_like(indices, indices, dtype)


def checked(array: Any, wanted: Buffer, for_gpu: bool) -> Any:
    name = wanted["name"]
    if isinstance(array, (int, float)) and not for_gpu:
        array = importlib.import_module("numpy").asarray(array, wanted["dtype"])
    if not is_array(array):
        raise OutputError(f"it returned {type(array).__name__} for {name}, not an array")
    if lack := why_unreadable(array):
        raise OutputError(f"it returned {name} as {lack}")
    if {form_of(array)["dtype"], wanted["dtype"]} == set(INDICES) and hasattr(array, "clip"):
        array = in_other_width(array, wanted["dtype"])
    form = form_of(array)
    late = wanted["shape"] == [-1] and len(form["shape"]) == 1
    if form["dtype"] != wanted["dtype"] or (form["shape"] != wanted["shape"] and not late):
        fits = form["shape"] == wanted["shape"] or late
        raise (WrongTypeError if fits else WrongShapeError)(
            f"it returned {name} as {form['dtype']} of shape {tuple(form['shape'])}, "
            f"expected {wanted['dtype']} of shape {tuple(wanted['shape'])}"
        )
    if on_gpu(array) != for_gpu:
        raise OutputError(f"it returned {name} on the {'CPU' if for_gpu else 'GPU'}")
    return array
