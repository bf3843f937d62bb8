"""A problem's parameters, from the keyword defaults of its inputs function."""

from __future__ import annotations

import inspect
import sys
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import UsageError

Value = int | float | str  # as the harness has it

FLOATING_TYPES = ("float32", "bfloat16", "float16", "float64")


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Value
    choices: Mapping[str, Any] | None = None  # the default first, each with its Python value
    least: int = 0  # of a size

    def declared(self) -> dict[str, Any]:
        choices = {"choices": list(self.choices)} if self.choices else {}
        return {"name": self.name, "default": self.default, "least": self.least, **choices}

    def python_value(self, value: Value) -> Any:
        return self.choices[str(value)] if self.choices else type(self.default)(value)


def choice_name(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value).removeprefix("torch.")


def choice(name: str, default: Any, others: typing.Iterable[Any]) -> Parameter:
    return Parameter(name, choice_name(default), {choice_name(x): x for x in (default, *others)})


def parameter(name: str, default: Any, annotation: Any = None) -> Parameter:
    torch = sys.modules.get("torch")
    if typing.get_origin(annotation) is typing.Literal:
        return choice(name, default, typing.get_args(annotation))
    if isinstance(default, bool):
        return choice(name, default, [not default])
    if isinstance(default, (int, float)):
        return Parameter(name, float(default) if annotation is float else default)
    if torch is not None and isinstance(default, torch.dtype):
        floating = [getattr(torch, kind) for kind in FLOATING_TYPES[:3]]
        return choice(name, default, floating if default in floating else [])
    if isinstance(default, str):
        return choice(name, default, [])
    raise UsageError(
        f"the parameter '{name}' needs a default: a number, a bool, a string or a torch.dtype"
    )


def parameters_of(inputs: Callable[..., Any]) -> list[Parameter]:
    try:
        declared = inspect.signature(inputs, eval_str=True).parameters
    except NameError:  # an annotation that only a type checker can see
        declared = inspect.signature(inputs).parameters
    return [parameter(name, one.default, one.annotation) for name, one in declared.items()]
