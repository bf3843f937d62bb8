"""A Python problem at given parameters: its inputs, and the forms of all its arrays."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..api.calling import POSITIONAL, call, named_outputs, parameters_in
from ..api.declarations import Problem
from ..api.parameters import Value
from ..errors import UsageError
from ..frameworks.arrays import ELEMENT_BYTES, form_of, is_array, is_tensor

Forms = dict[str, dict[str, Any]]  # by array: its dtype and shape


@contextlib.contextmanager
def placed_on(device: str) -> Iterator[None]:
    if "torch" not in sys.modules:
        yield
        return
    import torch

    from ..frameworks.torch_modes import Placed

    with torch.device(device), Placed(device):
        yield


def holds_arrays(value: Any) -> bool:
    if hasattr(value, "state_dict"):
        return bool(value.state_dict())
    members = list(value.values()) if isinstance(value, Mapping) else value
    return isinstance(members, (list, tuple)) and any(
        is_tensor(one) or (is_array(one) and one.shape) or holds_arrays(one) for one in members
    )


@dataclass
class Description:
    inputs: Forms
    outputs: Forms
    constants: dict[str, Any]  # what inputs() returns beside arrays
    order: list[str]  # of both
    framework: str  # "torch" or "numpy"
    with_gradients: list[str]  # the inputs that require one


class Workload:
    def __init__(self, problem: Problem, params: Mapping[str, Value]) -> None:
        self.problem = problem
        self.params = {one.name: one.python_value(params[one.name]) for one in problem.parameters}
        self.known: Description | None = None

    def make_inputs(self, device: str) -> dict[str, Any]:
        with placed_on(device):
            made = self.problem.inputs(**self.params)
        if isinstance(made, Mapping):
            return dict(made)
        # Without names of their own, they take those of the reference's arguments.
        arrays = list(made) if isinstance(made, (tuple, list)) else [made]
        wanted = parameters_in(self.problem.reference_for(self.params))
        names = [name for name, one in wanted.items() if one.kind in POSITIONAL]
        names += [f"x{i}" for i in range(len(names), len(arrays))]
        return dict(zip(names, arrays, strict=False))

    def run_reference(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        return named_outputs(call(self.problem.reference_for(self.params), inputs, self.params))

    def describe(self) -> Description:
        """Without computing anything, unless the user's code needs values."""
        if self.known is None:
            try:
                self.known = self.describe_on("meta" if "torch" in sys.modules else "cpu")
            except Exception:
                if "torch" not in sys.modules:
                    raise
            self.known = self.known or self.describe_on("cpu")
        return self.known

    def describe_on(self, device: str) -> Description:
        inputs = self.make_inputs(device)
        arrays = {name: form_of(value) for name, value in inputs.items() if is_array(value)}
        framework = "torch" if any(map(is_tensor, inputs.values())) else "numpy"
        for name, value in inputs.items():
            if name not in arrays and holds_arrays(value):
                raise UsageError(
                    f"the input {name} is a {type(value).__name__} that holds arrays. "
                    "Return each under a name of its own"
                )
        with placed_on(device):
            outputs = self.run_reference(inputs)
        for name, value in outputs.items():
            if not is_array(value):
                raise UsageError(
                    f"the reference gives {type(value).__name__} for {name}, not an array"
                )
            if name in inputs:
                raise UsageError(f"'{name}' is the name of an input, so no output can have it")
        forms = {name: form_of(value) for name, value in outputs.items()}
        for name, form in {**arrays, **forms}.items():
            if form["dtype"] not in ELEMENT_BYTES:
                raise UsageError(
                    f"{name} holds {form['dtype']}; assay takes {', '.join(ELEMENT_BYTES)}"
                )
        constants = {name: value for name, value in inputs.items() if name not in arrays}
        with_gradients = [name for name in arrays if getattr(inputs[name], "requires_grad", False)]
        return Description(arrays, forms, constants, list(inputs), framework, with_gradients)

    def arguments(self, arrays: Mapping[str, Any]) -> dict[str, Any]:
        """All that inputs() returns, in its order, with these arrays."""
        described = self.describe()
        given = {name: arrays.get(name, described.constants.get(name)) for name in described.order}
        for name in described.with_gradients:
            if is_tensor(given[name]):
                given[name] = given[name].detach().requires_grad_()
        return given
