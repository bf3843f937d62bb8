"""References that work in float64 to be accurate, which they do not ask of a kernel."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map


class Float32(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.Tensor.double:
            func = torch.Tensor.float
        if func is not torch.Tensor.view:
            args, kwargs = tree_map(
                lambda x: torch.float32 if x is torch.float64 else x, (args, kwargs)
            )
        return func(*args, **(kwargs or {}))


def has_doubles(inputs: Any) -> bool:
    return any(torch.is_tensor(x) and x.dtype == torch.float64 for x in tree_leaves(inputs))


def without_doubles(reference: Callable[..., Any], code: str) -> Callable[..., Any]:
    """Its bound is then that of float32, unless an input is float64. Its values stay exact."""

    @functools.wraps(reference)
    def narrowed(*positional: Any, **named: Any) -> Any:
        if has_doubles((positional, named)):
            return reference(*positional, **named)
        with Float32():
            return reference(*positional, **named)

    return narrowed if re.search(r"\.(float64|double)\b", code) else reference
