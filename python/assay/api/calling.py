"""Giving a user's function the arguments that it names."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

Parameter = inspect.Parameter
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def parameters_in(function: Callable[..., Any]) -> Mapping[str, Parameter]:
    """Empty for a built-in function, which does not tell."""
    try:
        return inspect.signature(getattr(function, "forward", function)).parameters
    except ValueError:
        return {}


def arguments_for(
    function: Callable[..., Any], inputs: Mapping[str, Any], offered: Mapping[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """The inputs go by name if it knows their names, or else in order. `offered` go by name."""
    wanted = parameters_in(function)
    known = {**offered, **inputs}
    slots = [name for name, one in wanted.items() if one.kind in POSITIONAL]
    by_name = any(name in wanted for name in inputs) and all(
        name in known or wanted[name].default is not Parameter.empty for name in slots
    )
    # f(x, weight=None) must get the inputs x and w.
    renamed = [slot for slot, name in zip(slots, inputs, strict=False) if slot != name]
    if renamed and all(slot not in known and wanted[slot].default is None for slot in renamed):
        by_name = by_name and len(slots) < len(inputs)
    if not by_name:
        taken = slots[: len(inputs)]
        return list(inputs.values()), {
            name: value for name, value in offered.items() if name in wanted and name not in taken
        }
    first = [name for name, one in wanted.items() if one.kind is Parameter.POSITIONAL_ONLY]
    takes_any = any(one.kind is Parameter.VAR_KEYWORD for one in wanted.values())
    return [known[name] for name in first if name in known], {
        name: value
        for name, value in known.items()
        if (name in wanted or (takes_any and name in inputs)) and name not in first
    }


def call(
    function: Callable[..., Any], inputs: Mapping[str, Any], offered: Mapping[str, Any]
) -> Any:
    positional, named = arguments_for(function, inputs, offered)
    return function(*positional, **named)


def named_outputs(result: Any) -> dict[str, Any]:
    """One output is `out`, a tuple's are `out0`, `out1`..., and a dict's keep their names."""
    if isinstance(result, Mapping):
        return {str(name): value for name, value in result.items()}
    if isinstance(result, (tuple, list)):
        return {f"out{i}": value for i, value in enumerate(result)}
    return {"out": result}
