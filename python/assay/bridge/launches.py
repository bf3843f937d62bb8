"""A Python variant on one workload, ready to be called any number of times."""

from __future__ import annotations

import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..api.calling import arguments_for
from ..api.declarations import Variant
from ..errors import OutputError
from ..frameworks.arrays import (
    Buffer,
    buffer_of,
    fills_its_memory,
    form_of,
    in_c_order,
    is_array,
    on_gpu,
    view,
    why_unreadable,
)
from ..frameworks.needs import require_gpu, set_precision
from ..frameworks.ownership import is_scratch
from .namespaces import Namespace
from .workloads import Workload

# The libraries that a function may use, and whose arrays it then wants.
FRAMEWORKS = {
    "torch": "torch",
    "triton": "torch",
    "cupy": "cupy",
    "numba": "numba",
    "numba_cuda": "numba",
}


def framework_of(variant: Variant, problems_own: str | None) -> str:
    """By the global names that the function uses, then by the problem, then by the process."""
    if variant.arrays:
        return variant.arrays
    function = inspect.unwrap(variant.function)
    scope = getattr(function, "__globals__", {})
    used = [scope.get(name) for name in (function.__code__.co_names if scope else ())]
    homes = {
        (one.__name__ if inspect.ismodule(one) else type(one).__module__).partition(".")[0]
        for one in used
    }
    options = ["torch", "cupy", "numba"] if variant.device == "gpu" else ["torch", "numpy"]
    wanted = {FRAMEWORKS.get(home, home) for home in homes}
    for candidates in (wanted, {problems_own}, sys.modules):
        for option in options:
            if option in candidates:
                return option
    return "torch" if variant.device == "gpu" else "numpy"


def as_out(outputs: dict[str, Any], compiled: bool) -> Any:
    """In the form in which a reference would return them."""
    if list(outputs) == ["out"] or (compiled and len(outputs) == 1):
        return next(iter(outputs.values()))
    return (
        tuple(outputs.values())
        if all(f"out{i}" in outputs for i in range(len(outputs)))
        else outputs
    )


class Launch:
    def __init__(
        self,
        variant: Variant,
        namespace: Namespace,
        workload: Workload | None,
        params: Mapping[str, Any],
        arrays: Sequence[Buffer],
        gpu: int,
    ) -> None:
        """`workload` is None for a compiled problem."""
        self.namespace = namespace
        self.on_gpu = gpu >= 0
        self.tf32 = self.on_gpu and variant.accuracy == "tf32"
        self.outputs = {one["name"]: one for one in arrays if one["output"]}
        framework = framework_of(variant, workload.describe().framework if workload else None)
        if self.on_gpu:
            require_gpu(framework, gpu)
        views = {one["name"]: view(one, framework, gpu) for one in arrays if -1 not in one["shape"]}
        inputs = {one["name"]: views[one["name"]] for one in arrays if one["input"]}
        targets = {name: views[name] for name in self.outputs if name in views}
        if workload:
            inputs, params = workload.arguments(inputs), workload.params

        namespace.enter()
        function: Callable[..., Any] = (
            variant.function(params) if variant.prepares else variant.function
        )
        offered = {
            **params,
            **variant.settings,
            **targets,
            "out": as_out(targets, workload is None),
        }
        positional, named = arguments_for(function, inputs, offered)
        self.call = functools.partial(function, *positional, **named)
        self.writes = "out" in named or any(
            name in named and name not in inputs for name in targets
        )
        self.in_place = all(one["input"] for one in self.outputs.values())
        self.returned: Any = None
        self.copies: list[Any] = []
        self.release()

    def run(self) -> None:
        self.namespace.enter()
        if self.tf32 and "torch" in sys.modules:
            set_precision(tf32=True)
        try:
            self.returned = self.call()
        except BaseException:
            self.release()
            raise

    def returned_outputs(self) -> dict[str, Any]:
        result = self.returned
        if self.writes or (result is None and self.in_place):
            return {}
        if result is None:
            raise OutputError("it returned None, and takes no `out` to write to")
        if isinstance(result, Mapping):
            if result.keys() != self.outputs.keys():
                raise OutputError(
                    f"it returned {list(result)}, and the outputs are {list(self.outputs)}"
                )
            return dict(result)
        values = list(result) if isinstance(result, (tuple, list)) else [result]
        if len(values) != len(self.outputs):
            raise OutputError(
                f"it returned {len(values)} values, and the outputs are {list(self.outputs)}"
            )
        return dict(zip(self.outputs, values, strict=True))

    def checked(self, name: str, array: Any) -> Any:
        wanted = self.outputs[name]
        if isinstance(array, (int, float)) and not self.on_gpu:
            array = importlib.import_module("numpy").asarray(array, wanted["dtype"])
        if not is_array(array):
            raise OutputError(f"it returned {type(array).__name__} for {name}, not an array")
        if lack := why_unreadable(array):
            raise OutputError(f"it returned {name} as {lack}")
        form = form_of(array)
        late = wanted["shape"] == [-1] and len(form["shape"]) == 1
        if form["dtype"] != wanted["dtype"] or (form["shape"] != wanted["shape"] and not late):
            raise OutputError(
                f"it returned {name} as {form['dtype']} of shape {tuple(form['shape'])}, "
                f"expected {wanted['dtype']} of shape {tuple(wanted['shape'])}"
            )
        if on_gpu(array) != self.on_gpu:
            raise OutputError(f"it returned {name} on the {'CPU' if self.on_gpu else 'GPU'}")
        return array

    def gather(self) -> dict[str, Any]:
        """Where the returned outputs are, and the memory to poison once they are copied."""
        arrays = {
            name: self.checked(name, array) for name, array in self.returned_outputs().items()
        }
        ordered = {name: in_c_order(array) for name, array in arrays.items()}
        self.copies = list(ordered.values())
        dense = [
            array for array in arrays.values() if len(array.shape) > 0 and fills_its_memory(array)
        ]
        return {
            "outputs": [{"name": name, **buffer_of(array)} for name, array in ordered.items()],
            "blocks": [buffer_of(array) for array in (*dense, *self.copies) if is_scratch(array)],
        }

    def release(self) -> None:
        """Outside the clock. The next launch may be another variant's."""
        self.returned, self.copies = None, []
        if "torch" in sys.modules:
            set_precision(tf32=False)
