"""Arrays that lie within tuples, lists and dicts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..frameworks.arrays import is_array
from .calling import named_outputs


def is_leaf(value: Any) -> bool:
    """NumPy's scalars are numbers."""
    return is_array(value) and not hasattr(value, "is_integer") and not isinstance(value, type)


def members_of(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, (tuple, list)):
        return list(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
    return []


def holds_leaves(value: Any) -> bool:
    return any(is_leaf(member) or holds_leaves(member) for _, member in members_of(value))


def add_leaves(found: dict[str, Any], value: Any, name: str) -> None:
    if is_leaf(value):
        plain = re.sub(r"\W", "_", name, flags=re.ASCII)
        while plain in found:
            plain += "_"
        found[plain] = value
    for key, member in members_of(value):
        add_leaves(found, member, f"{name}_{key}" if name else str(key))


def flattened(value: Any, name: str) -> dict[str, Any]:
    """Its arrays in order, each under `name` and the keys that lead to it."""
    found: dict[str, Any] = {}
    add_leaves(found, value, name)
    return found


def rebuilt(value: Any, leaves: Iterator[Any]) -> Any:
    """The same, with the next of `leaves` in the place of each array."""
    if is_leaf(value):
        return next(leaves)
    if not holds_leaves(value):
        return value
    if isinstance(value, Mapping):
        return {key: rebuilt(member, leaves) for key, member in value.items()}
    members = [rebuilt(member, leaves) for member in value]
    return type(value)(*members) if hasattr(value, "_fields") else type(value)(members)


def outputs_of(result: Any) -> dict[str, Any]:
    """Named as a problem's are. A None among them is left out."""
    found: dict[str, Any] = {}
    for name, output in named_outputs(result).items():
        if members_of(output):
            add_leaves(found, output, name)
        elif output is not None:
            found[name] = output
    return found
