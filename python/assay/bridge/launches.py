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
from ..frameworks.arrays import Buffer, buffer_of, fills_its_memory, in_c_order, is_tensor, view
from ..frameworks.needs import require_gpu, set_precision
from ..frameworks.ownership import is_scratch
from ..probes.layouts import Manner, Rearranged
from .guard import Guard
from .namespaces import Namespace
from .returns import by_name, checked
from .workloads import Workload, require_among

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


def needs_of(variant: Variant, workload: Workload | None) -> dict[str, Any]:
    """What the harness must know before it binds the arrays."""
    described = workload.describe() if workload else None
    scratch = workload and described and workload.problem.inputs_are_scratch and described.inputs
    return {
        "strides": described.strides if described else {},
        "destroys": list(scratch or variant.destroys),
        "lead_in": variant.gets_zeros or bool(workload and workload.is_backward),
    }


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
        self.namespace, self.workload = namespace, workload
        self.gpu, self.on_gpu = gpu, gpu >= 0
        self.guard = Guard(self.on_gpu, not (workload and workload.problem.results_are_scratch))
        self.moved: tuple[str, Any, Rearranged] | None = None  # with the array that it stands for
        self.tf32 = self.on_gpu and variant.accuracy == "tf32"
        require_among(
            "destroys", variant.destroys, [one["name"] for one in arrays if one["input"]], "inputs"
        )
        described = workload.describe() if workload else None
        self.framework = framework = framework_of(
            variant, described.framework if described else None
        )
        if self.on_gpu:
            require_gpu(framework, gpu)
        if described:  # each phase lacks some
            arrays = [x for x in arrays if x["name"] in {**described.inputs, **described.outputs}]
        views = {one["name"]: view(one, framework, gpu) for one in arrays if -1 not in one["shape"]}
        self.buffers = {one["name"]: one for one in arrays}
        self.inputs = {one["name"]: views[one["name"]] for one in arrays if one["input"]}
        self.outputs = {one["name"]: one for one in arrays if one["output"]}
        # What it returns, each with the input that is the same array if there is one.
        self.returns = {name: name if name in self.inputs else "" for name in self.outputs}
        if described:
            self.returns = described.returned
        self.overwritten = {*variant.destroys, *self.outputs}
        self.targets = targets = {name: views[name] for name in self.returns if name in views}

        namespace.enter()
        params = workload.params if workload else params
        function = variant.function() if variant.solution_file else variant.function
        self.function: Callable[..., Any] = function(params) if variant.prepares else function
        self.offered = {
            **params,
            **variant.settings,
            **targets,
            "out": as_out(targets, not workload),
        }
        self.returned: Any = None
        self.copies: list[Any] = []
        self.owned: list[Any] = []  # the memory behind `arrays`, where that is not the harness's
        given = workload.arguments(self.inputs) if workload else self.inputs
        named = arguments_for(self.function, given, self.offered)[1]
        self.writes = any(name in named and name not in self.inputs for name in ("out", *targets))
        self.bind()
        self.release()

    def bind(self) -> None:
        """To arrays without a gradient or a history."""
        self.given = {name: x.detach() if is_tensor(x) else x for name, x in self.inputs.items()}
        self.leaves = {}
        if self.workload:
            self.given = self.workload.arguments(self.given)
            for name in [] if self.writes else self.workload.problem.backward:
                if not is_tensor(self.given[name]):
                    continue
                self.leaves[name] = leaf = self.given[name].requires_grad_()
                if name in self.overwritten:
                    self.given[name] = autograd().Writable.apply(leaf)
        positional, named = arguments_for(self.function, self.given, self.offered)
        self.bound = functools.partial(self.function, *positional, **named)

    def arrange(self, manner: Manner) -> None:
        """For the next call, which is a probe's."""
        if manner["name"] == "guarded":
            self.guard.begin()
            return
        name = manner["input"]
        # What it may write to cannot be broadcast, nor be another array than its `out`.
        if name in self.overwritten and ("axes" in manner or self.writes):
            return
        moved = Rearranged(self.buffers[name], manner, self.framework, self.gpu)
        self.moved, self.inputs[name] = (name, self.inputs[name], moved), moved.array
        self.bind()

    def within_settings(self, function: Callable[[], Any]) -> Any:
        self.namespace.enter()
        if self.tf32 and "torch" in sys.modules:
            set_precision(tf32=True)
        try:
            if self.guard.allocations is None:  # inside the clock
                return function()
            with self.guard.allocations.guarding():
                return function()
        except BaseException:
            self.release()
            raise

    def lead_in(self) -> None:
        """Outside the clock, for a variant that gets zeros."""
        for target in self.targets.values():
            target.untyped_storage().fill_(0)

    def run(self) -> None:
        self.returned = self.within_settings(self.bound)

    def returned_outputs(self) -> dict[str, Any]:
        if (
            self.writes
            or not self.returns
            or (self.returned is None and all(self.returns.values()))
        ):
            found = {name: self.inputs[same] for name, same in self.returns.items() if same}
        else:
            found = by_name(self.returned, list(self.returns))
        if not self.workload and not self.writes:
            return found
        # An input must be changed where it is, whatever is returned.
        return {name: x for name, x in found.items() if name not in self.inputs}

    def gather(self) -> dict[str, Any]:
        """Where the returned outputs are, and the memory to poison once they are copied."""
        try:
            return self.gathered()
        except BaseException:
            self.release()
            raise

    def gathered(self) -> dict[str, Any]:
        arrays = {
            name: checked(array, self.outputs[name], self.on_gpu)
            for name, array in self.returned_outputs().items()
        }
        if self.moved:
            self.moved[2].copy_back()
        is_held = self.guard.end(arrays, self.buffers.values())
        ordered = {name: in_c_order(array) for name, array in arrays.items()}
        self.copies = list(ordered.values())
        dense = [
            array for array in arrays.values() if len(array.shape) > 0 and fills_its_memory(array)
        ]
        return {
            "outputs": [{"name": name, **buffer_of(array)} for name, array in ordered.items()],
            "blocks": [
                buffer_of(x) for x in (*dense, *self.copies) if not is_held and is_scratch(x)
            ],
        }

    def release(self) -> None:
        """Outside the clock. The next launch may be another variant's."""
        self.returned, self.copies = None, []
        self.guard.allocations, moved, self.moved = None, self.moved, None
        if moved:
            self.inputs[moved[0]] = moved[1]
        if moved or any(getattr(x, "requires_grad", False) for x in self.given.values()):
            self.bind()
        if "torch" in sys.modules:
            set_precision(tf32=False)


class BackwardLaunch(Launch):
    """The forward runs before the clock starts, and only its gradients are timed and judged."""

    def lead_in(self) -> None:
        assert self.workload is not None
        incoming = self.workload.describe().incoming
        result = self.within_settings(self.bound)
        outputs = {} if self.writes else by_name(result, list(self.returns))
        for name in incoming:
            if not getattr(outputs.get(name), "requires_grad", False):
                raise OutputError(
                    f"it returns no {name} that autograd can follow. If it has no backward, let it "
                    'take `phase`, and raise assay.Unsupported where that is "backward"'
                )
        self.backward = functools.partial(
            autograd().gradients,
            [outputs[name] for name in incoming],
            self.leaves,
            [self.inputs[name] for name in incoming.values()],
        )

    def run(self) -> None:
        self.returned = self.within_settings(self.backward)

    def returned_outputs(self) -> dict[str, Any]:
        return dict(self.returned)

    def release(self) -> None:
        vars(self).pop("backward", None)  # and the forward's results with it
        super().release()


def autograd() -> Any:
    return importlib.import_module("..frameworks.gradients", __package__)
