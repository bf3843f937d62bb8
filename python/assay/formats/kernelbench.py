"""KernelBench's files as they are: one defines Model and its inputs, another ModelNew."""

from __future__ import annotations

import ast
import contextlib
import copy
import functools
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from ..accuracies import require_accuracy
from ..api.declarations import Problem, Variant, names_in
from ..api.parameters import choice, parameter
from ..errors import UsageError
from ..frameworks.seeding import seeded
from .files import plain_name
from .model_files import attributes_in
from .solutions import solution
from .weights import settle_weights

WEIGHT_SEED = 42
OPTIONS = ("accuracy", "assumes")


def constants_in(statement: ast.stmt) -> list[str]:
    """The names that it sets to something that depends on no other name."""
    if not isinstance(statement, (ast.Assign, ast.AnnAssign)):
        return []
    if statement.value is None or any(
        isinstance(node, ast.Name) for node in ast.walk(statement.value)
    ):
        return []
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    return [
        node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)
    ]


class Latest:
    """One model for all problems, since weights may take gigabytes."""

    def __init__(self) -> None:
        self.key: object = None
        self.model: Any = None

    def get(self, key: object, make: Callable[[], Any]) -> Any:
        if self.key != key:
            self.key = self.model = None
            self.model, self.key = make(), key
        return self.model


as_drawn, as_reference = Latest(), Latest()


class ModelProblem(Problem):
    """The file's integers are parameters, and the model is the reference.

    The weights belong to the model, and ModelNew gets the same. As in KernelBench it is in training
    mode, so that batch norms take the batch's own statistics; but dropout is off, since a random
    result has no right answer.
    """

    inputs_are_scratch = True
    draws_on_gpu = True

    def __init__(self, module: ModuleType, path: Path) -> None:
        super().__init__(plain_name(path.stem), lambda: None, module.Model)
        self.path = path
        self.statements = ast.parse(path.read_bytes(), path).body
        names = dict.fromkeys(
            name for statement in self.statements for name in constants_in(statement)
        )
        sizes = {
            name: getattr(module, name)
            for name in names
            if type(getattr(module, name, None)) is int
        }
        self.inputs = self.make_inputs
        self.parameters = [
            *(
                parameter(name, size)
                for name, size in sizes.items()
                if name not in ("dtype", "init")
            ),
            parameter("dtype", torch.float32),
            choice("init", "own", ["signed"]),
        ]
        # The other sizes depend on each other in ways that only the model knows.
        least = "" if b"BatchNorm" in path.read_bytes() else "1,"  # which needs a second value
        batch = f"batch_size={least}3 " if "batch_size" in sizes else ""
        both = "init=own,signed"
        self.suites = {
            "smoke": f"{batch.replace(',3', '')}{both}",
            "standard": both,
            "full": both,
            "awkward": batch + both,
            "sanitized": None,
            "own_sizes": both,
        }

    def scope(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """The file run again, so that sizes which it derives follow the parameters."""
        scope: dict[str, Any] = {"__name__": self.name, "__file__": str(self.path)}
        for statement in self.statements:
            exec(compile(ast.Module([statement], []), self.path, "exec"), scope)
            own = set(constants_in(statement)) - {"dtype", "init"}
            scope.update({name: params[name] for name in own & params.keys()})
        return scope

    def make_inputs(self, **params: Any) -> dict[str, Any]:
        """A model from KernelBench"""
        made = self.scope(params)["get_inputs"]()
        inputs = {}
        for i, value in enumerate(made):
            floating = torch.is_tensor(value) and value.is_floating_point()
            signed = torch.randn_like(value) if floating and params["init"] == "signed" else value
            inputs[f"x{i}"] = signed.to(params["dtype"]) if floating else value
        return inputs

    def build(self, model_class: Any, params: Mapping[str, Any], device: str) -> Any:
        def made(kind: Any) -> Any:
            with seeded(WEIGHT_SEED):
                return kind(*scope["get_init_inputs"]()).requires_grad_(False)

        scope, sizes = self.scope(params), without(params, "init", "dtype")
        # Drawing the weights takes far longer than copying them.
        original = copy.deepcopy(as_drawn.get((self, sizes), lambda: made(scope["Model"])))
        model = made(model_class) if model_class else original
        settle_weights(original, model if model_class else None)
        return without_dropout(model).to(device, params["dtype"])

    def reference_for(self, params: Mapping[str, Any]) -> Callable[..., Any]:
        with torch.utils._python_dispatch._disable_current_modes():
            if torch.empty(0).is_meta:  # only shapes are wanted, and weights may take gigabytes
                scope = self.scope(params)
                model = scope["Model"](*scope["get_init_inputs"]()).requires_grad_(False)
                return functools.partial(run_model, without_dropout(model).to(params["dtype"]))
            return functools.partial(run_model, self.reference_model(params))

    def reference_model(self, params: Mapping[str, Any]) -> Any:
        """It is built for real, also within a trace."""
        with torch._C.DisableTorchFunction():
            key = self, without(params, "init")
            return as_reference.get(key, lambda: self.build(None, params, "cpu"))

    def build_reference(self, params: Mapping[str, Any], device: str) -> None:
        """Its weights would otherwise be copied to the GPU for each run, and each piece of one."""
        try:
            self.reference_model(params).to(device)
        except torch.OutOfMemoryError:
            self.reference_model(params).cpu()

    def preparing(self, model_class: Any, device: str) -> Callable[..., Any]:
        kept = weakref.WeakValueDictionary[str, Any]()

        def prepare(params: Mapping[str, Any]) -> Callable[..., Any]:
            """The probes use the model that was timed, and it goes when they all have."""
            key = repr(params)
            model = kept.get(key)
            if model is None:
                model = kept[key] = self.build(
                    model_class, params, "cuda" if device == "gpu" else "cpu"
                )
            return functools.partial(run_model, model)

        return prepare

    def baseline(self, device: str) -> Variant:
        return Variant(
            self.name,
            "Model",
            self.preparing(None, device),
            device,
            arrays="torch",
            idea="the problem's own model, in eager PyTorch",
            prepares=True,
            assumes=["given_sizes"],
        )

    def solution_in(
        self, path: Path, name: str, imported: Callable[[], ModuleType], device: str
    ) -> Variant:
        """It is written for the file's sizes, and can say more as a variant does."""
        accuracy, assumes = "", list[str]()
        with contextlib.suppress(UsageError, ValueError):  # loading it says what is wrong
            accuracy, assumes = options_in(attributes_in(path))

        def load() -> Callable[..., Any]:
            model_class = getattr(imported(), "ModelNew", None)
            if model_class is None:
                raise UsageError("it defines no ModelNew")
            given = {key: getattr(model_class, key) for key in OPTIONS if hasattr(model_class, key)}
            if options_in(given) != (accuracy, assumes):
                raise UsageError(
                    "accuracy and assumes are read before the file runs, so write them in the "
                    'class ModelNew as constants, such as accuracy = "tf32"'
                )
            return self.preparing(model_class, device)

        return solution(
            self.name,
            name,
            load,
            file=path,
            device=device,
            accuracy=accuracy,
            prepares=True,
            assumes=["given_sizes", *assumes],
        )


def options_in(attributes: Mapping[str, Any]) -> tuple[str, list[str]]:
    if accuracy := attributes.get("accuracy", ""):
        require_accuracy(accuracy)
    return accuracy or "", names_in("assumes", attributes.get("assumes", []))


def without(params: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in params.items() if name not in names}


def without_dropout(model: Any) -> Any:
    for layer in model.modules():
        if "Dropout" in type(layer).__name__:
            layer.eval()
    return model


def run_model(model: Any, *inputs: Any) -> Any:
    with torch.no_grad():
        return model(*inputs)
