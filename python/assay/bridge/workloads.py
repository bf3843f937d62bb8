"""A Python problem at given parameters: its inputs, and the forms of all its arrays."""

from __future__ import annotations

import contextlib
import copy
import importlib
import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..api.calling import POSITIONAL, call, named_outputs, parameters_in
from ..api.declarations import Problem
from ..api.parameters import Value
from ..errors import UsageError
from ..frameworks.arrays import (
    ELEMENT_BYTES,
    as_declared,
    at_strides,
    form_of,
    is_array,
    is_tensor,
    moved,
    strides_of,
)
from ..frameworks.needs import torch_has_gpu
from .changes import noting_changes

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


def require_among(option: str, names: Collection[str], known: Collection[str], kind: str) -> None:
    for name in names:
        if name not in known:
            raise UsageError(f"{option} names '{name}', and the {kind} are {', '.join(known)}")


@dataclass
class Description:
    inputs: Forms
    outputs: Forms
    constants: dict[str, Any]  # what inputs() returns beside arrays
    order: list[str]  # of both
    framework: str  # "torch" or "numpy"
    with_gradients: list[str]  # the inputs that require one
    strides: dict[str, list[int]]  # of the inputs that are not in C order
    changed: list[str]  # the inputs that are outputs too
    returned: dict[str, str]  # what the forward returns, each with the changed input that it is
    forward: Forms = field(default_factory=dict)  # its outputs, in either phase
    incoming: dict[str, str] = field(default_factory=dict)  # a backward's, by what is returned


class Workload:
    def __init__(self, problem: Problem, params: Mapping[str, Value], has_gpu: bool) -> None:
        self.problem = problem
        self.params = {one.name: one.python_value(params[one.name]) for one in problem.parameters}
        self.is_backward = bool(problem.backward) and self.params["phase"] == "backward"
        self.has_gpu = has_gpu
        self.known: Description | None = None

    def resized(self, sizes: Mapping[str, Any]) -> Workload:
        other = copy.copy(self)
        other.params, other.known = {**self.params, **sizes}, None
        return other

    def uses_gpu(self) -> bool:
        return self.has_gpu and "torch" in sys.modules and torch_has_gpu()

    def make_inputs(self, device: str | None = None) -> dict[str, Any]:
        """By default where they say, if that can be."""
        params = dict(self.params)
        if self.problem.backward:
            del params["phase"]
        placing: Any = contextlib.nullcontext()
        if device is not None or not self.uses_gpu():
            placing = placed_on(device or "cpu")
        elif self.problem.draws_on_gpu:
            placing = sys.modules["torch"].device("cuda")
        with placing:
            made = self.problem.inputs(**params)
        if isinstance(made, Mapping):
            return dict(made)
        # Without names of their own, they take those of the reference's arguments.
        arrays = list(made) if isinstance(made, (tuple, list)) else [made]
        wanted = parameters_in(self.problem.reference_for(self.params))
        names = [name for name, one in wanted.items() if one.kind in POSITIONAL]
        names += [f"x{i}" for i in range(len(names), len(arrays))]
        return dict(zip(names, arrays, strict=False))

    def forward(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        result = call(self.problem.reference_for(self.params), inputs, self.params)
        return {} if result is None else named_outputs(result)

    def run_reference(self, arrays: Mapping[str, Any]) -> dict[str, Any]:
        described = self.describe()
        given = self.arguments(arrays)
        if not self.is_backward:
            return {**self.forward(given), **{name: given[name] for name in described.changed}}
        leaves = {name: given[name].detach().requires_grad_() for name in self.problem.backward}
        with sys.modules["torch"].enable_grad():
            given |= {n: x.clone() if n in described.changed else x for n, x in leaves.items()}
            outputs = self.forward(given)
        found = importlib.import_module("..frameworks.gradients", __package__).gradients(
            [outputs[name] for name in described.incoming],
            leaves,
            [arrays[name] for name in described.incoming.values()],
        )
        return {**found, **{name: given[name].detach() for name in described.changed}}

    def describe(self) -> Description:
        """Without computing anything, unless the user's code needs values."""
        if self.known is None:
            devices = ["meta", "cuda"] if "torch" in sys.modules else []
            for device in devices:
                with contextlib.suppress(Exception):
                    if device == "meta" or self.uses_gpu():
                        self.known = self.describe_on(device)
                        break
            self.known = self.known or self.describe_on("cpu")
        return self.known

    def describe_on(self, device: str) -> Description:
        inputs = self.make_inputs(device if device == "meta" else None)
        arrays = {name: value for name, value in inputs.items() if is_array(value)}
        for name, value in inputs.items():
            if name not in arrays and holds_arrays(value):
                raise UsageError(
                    f"the input {name} is a {type(value).__name__} that holds arrays. "
                    "Return each under a name of its own"
                )
        require_among("backward", self.problem.backward, arrays, "inputs")
        forms = {name: form_of(value) for name, value in arrays.items()}
        strides = {name: found for name, x in arrays.items() if (found := strides_of(x))}
        with_gradients = [name for name in arrays if getattr(inputs[name], "requires_grad", False)]
        # Apart, since two may be views of one tensor.
        for name, x in arrays.items():
            if is_tensor(x):
                apart = at_strides(moved(x.detach(), device, copy=True), strides.get(name))
                arrays[name] = apart.requires_grad_(x.requires_grad)
        for name in self.problem.backward:
            if not (is_tensor(arrays[name]) and arrays[name].is_floating_point()):
                raise UsageError(f"backward names '{name}', which is no floating PyTorch tensor")
            arrays[name] = arrays[name].requires_grad_().clone()
        with placed_on(device), noting_changes(arrays) as changed:
            try:
                outputs = self.forward({**inputs, **arrays})
            except Exception:
                outputs = self.problem.stated_outputs(self.params) if device == "meta" else {}
                if not outputs:
                    raise
        if self.problem.inputs_are_scratch:
            changed = []
        described = Description(
            forms,
            {
                **self.forms_of(outputs, inputs | arrays, changed),
                **{name: forms[name] for name in changed},
            },
            {name: value for name, value in inputs.items() if name not in arrays},
            list(inputs),
            "torch" if any(map(is_tensor, [*arrays.values(), *outputs.values()])) else "numpy",
            with_gradients,
            strides,
            changed,
            {n: next((c for c in changed if arrays[c] is y), "") for n, y in outputs.items()},
        )
        described.forward = described.outputs
        self.check(described)
        incoming = [f"grad_{name}" for name in outputs if self.problem.backward]
        require_among("domain", self.problem.domain, [*arrays, *incoming], "inputs")
        return self.backward_of(described, outputs) if self.is_backward else described

    @staticmethod
    def forms_of(
        outputs: Mapping[str, Any], inputs: Mapping[str, Any], changed: list[str]
    ) -> Forms:
        if not outputs and not changed:
            raise UsageError("the reference returns nothing, and changes no input")
        for name, value in outputs.items():
            if not is_array(value):
                raise UsageError(
                    f"the reference gives {type(value).__name__} for {name}, not an array"
                )
            if name in inputs and not (name in changed and value is inputs[name]):
                raise UsageError(f"'{name}' is the name of an input, so no output can have it")
        return {name: form_of(value) for name, value in outputs.items()}

    def check(self, described: Description) -> None:
        for name, form in {**described.inputs, **described.outputs}.items():
            if form["dtype"] not in ELEMENT_BYTES:
                raise UsageError(
                    f"{name} holds {form['dtype']}; assay takes {', '.join(ELEMENT_BYTES)}"
                )
        unordered = self.problem.unordered
        require_among("unordered", unordered, described.outputs, "outputs")
        shapes = {tuple(described.outputs[name]["shape"]) for name in unordered}
        if len(shapes) > 1 or () in shapes or (shapes and described.framework != "torch"):
            raise UsageError("unordered needs PyTorch tensors of one shape, with at least one axis")

    def backward_of(self, forward: Description, outputs: Mapping[str, Any]) -> Description:
        incoming = {name: f"grad_{name}" for name, y in outputs.items() if y.requires_grad}
        if not incoming:
            raise UsageError(f"no output has a gradient for {', '.join(self.problem.backward)}")
        if set(incoming) & set(self.problem.unordered):
            raise UsageError("an output cannot both be unordered and take an incoming gradient")
        found = {f"grad_{name}": forward.inputs[name] for name in self.problem.backward}
        for name in [*incoming.values(), *found]:
            if (
                name in forward.inputs
                or name in forward.outputs
                or name in found.keys() & incoming.values()
            ):
                raise UsageError(f"backward needs the name '{name}' for a gradient")
        return replace(
            forward,
            inputs={**forward.inputs, **{own: forward.outputs[of] for of, own in incoming.items()}},
            outputs={**found, **{name: forward.inputs[name] for name in forward.changed}},
            incoming=incoming,
        )

    def arguments(self, arrays: Mapping[str, Any]) -> dict[str, Any]:
        """All that inputs() returns, in its order, with these arrays."""
        described = self.describe()
        given = {name: arrays.get(name, described.constants.get(name)) for name in described.order}
        for name in described.inputs.keys() & arrays.keys() & given.keys():
            given[name] = as_declared(given[name], described.inputs[name]["dtype"])
        for name in described.with_gradients:
            if is_tensor(given[name]):
                given[name] = given[name].detach().requires_grad_()
        return given
