"""A Python problem's input and its answer, on the GPU or the CPU, as the harness asks for them."""

from __future__ import annotations

import contextlib
import math
import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..api.calling import call, named_outputs
from ..api.judging import Referee, Verdict, elements_lent
from ..api.own_checks import CheckingReferee
from ..api.references import Tolerance, work_of
from ..errors import UsageError
from ..frameworks.arrays import (
    Buffer,
    along,
    as_bytes,
    at_strides,
    bytes_of,
    dtype_name,
    form_of,
    in_c_order,
    is_array,
    is_floating,
    is_tensor,
    store,
    view,
)
from .workloads import Workload, placed_on, require_among

if TYPE_CHECKING:
    from .shelf import Shelf

Buffers = Mapping[str, Buffer]

# Giving back less than this would only make a variant allocate its memory again.
WORTH_FREEING = 2**30


@contextlib.contextmanager
def giving_back_gpu_memory() -> Iterator[None]:
    """The harness allocates its own, and cannot use what PyTorch has cached."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    before = cuda.memory_reserved() if cuda and cuda.is_initialized() else 0
    try:
        yield
    finally:
        if cuda and cuda.is_initialized():
            cuda.synchronize()
            if cuda.memory_reserved() - before > WORTH_FREEING:
                cuda.empty_cache()


def drawn(workload: Workload, seed: int) -> dict[str, Any]:
    """Every input array, a backward's incoming gradients among them. Pairs of fp4 are bytes."""
    described = workload.describe()
    with workload.problem.seeding(seed):
        made = workload.problem.for_seed(workload.make_inputs(), seed)
        device = "cuda" if described.incoming and workload.uses_gpu() else "cpu"
        masks = masks_of(workload, made, device) if described.incoming else {}
        for output, name in described.incoming.items():
            torch, form = sys.modules["torch"], described.inputs[name]
            gradient = torch.randn(form["shape"], device=device)
            if output in masks:  # nothing may depend on what is unspecified
                gradient.masked_fill_(masks[output].to(device), 0)
            made[name] = gradient.to(getattr(torch, form["dtype"]))
    for name, value in described.constants.items():
        if isinstance(value, (int, float, str, list, tuple)) and repr(made[name]) != repr(value):
            raise ValueError(f"{name} must follow from the parameters alone, or else be an array")
    for name, form in described.inputs.items():
        if form_of(made[name]) != form:
            raise ValueError(f"the type and shape of {name} must follow from the parameters alone")
    return {
        name: as_bytes(made[name].detach()) if is_tensor(made[name]) else made[name]
        for name in described.inputs
    }


def generate(workload: Workload, seed: int, inputs: Buffers) -> None:
    for name, array in drawn(workload, seed).items():
        if name not in inputs:
            raise ValueError(f"the type and shape of {name} must follow from the parameters alone")
        store(array, inputs[name])


def laid_out(name: str, array: Any, strides: list[int] | None) -> Any:
    """As the variants get it."""
    for axis, stride in enumerate(strides or []):
        first = along(array, axis, slice(1))
        if stride == 0 and ((array != first) & (array == array)).any():  # NaN aside
            raise UsageError(f"inputs() broadcasts {name} along axis {axis}, where this one varies")
    return at_strides(array, strides)


def masks_of(workload: Workload, arrays: Mapping[str, Any], device: str) -> dict[str, Any]:
    """What the problem leaves unspecified of the forward's outputs, by name."""
    function, forward = workload.problem.unspecified, workload.describe().forward
    if function is None:
        return {}
    with placed_on(device):
        given = call(function, workload.arguments(arrays), workload.params)
    masks = named_outputs(given)
    if not isinstance(given, Mapping):
        if len(masks) > len(forward):
            raise UsageError(f"unspecified gives {len(masks)} masks for {list(forward)}")
        masks = dict(zip(forward, masks.values(), strict=False))
    require_among("unspecified", masks, forward, "outputs")
    return {
        name: spread_over(mask, name, workload) for name, mask in masks.items() if mask is not None
    }


def spread_over(mask: Any, name: str, workload: Workload) -> Any:
    described = workload.describe()
    shape, library = described.forward[name]["shape"], sys.modules[described.framework]
    with contextlib.suppress(TypeError, ValueError, RuntimeError):
        if is_array(mask) and dtype_name(mask) == "bool":
            return library.broadcast_to(mask, shape)
    raise UsageError(
        f"unspecified must give None for {name}, or a {described.framework} array of bool that "
        f"broadcasts to {tuple(shape)}"
    )


def free_elements(workload: Workload, arrays: Mapping[str, Any], device: str) -> dict[str, Any]:
    if not workload.is_backward:
        return masks_of(workload, arrays, device)
    # The inputs that the forward changes were judged with it.
    everywhere = sys.modules["torch"].tensor(True)
    return {name: everywhere.expand(arrays[name].shape) for name in workload.describe().changed}


def referee_for(
    workload: Workload,
    inputs: Mapping[str, Any],
    outputs: list[str],
    tolerance: Tolerance | None,
    device: str,
) -> Referee:
    """`outputs` are the harness's, which has an input among them if any workload changes it."""
    described = workload.describe()
    arrays = {
        name: laid_out(name, as_bytes(x), described.strides.get(name)) for name, x in inputs.items()
    }
    for name in set(described.changed) - set(outputs):
        raise UsageError(
            f"the reference changes {name} with these parameters, but not with its defaults. "
            "Let it clone() that input, or change it always"
        )
    unchanged = [name for name in outputs if name in arrays and name not in described.outputs]
    workload.problem.build_reference(workload.params, device)

    def reference(*given: Any) -> dict[str, Any]:
        named = dict(zip(arrays, given, strict=True))
        return {**workload.run_reference(named), **{name: named[name] for name in unchanged}}

    has_floats = any(is_floating(form["dtype"]) for form in described.outputs.values())
    if workload.problem.own_check and not (tolerance and has_floats):
        check = workload.problem.own_check(workload.arguments(arrays))
        return CheckingReferee(reference, list(arrays.values()), device, (0, 0), check=check)
    return Referee(
        reference,
        list(arrays.values()),
        device,
        tolerance,
        described.framework == "torch",
        workload.problem.unordered,
        free_elements(workload, arrays, device),
    )


def witness_of(workload: Workload, inputs: Mapping[str, Any], device: str) -> dict[str, Any]:
    """The reference's outputs at its own types. The inputs stay as they are."""
    described = workload.describe()
    spoilt = inputs if workload.problem.inputs_are_scratch else described.changed
    arrays = {
        name: x.to(device, copy=name in spoilt) if is_tensor(x) else x.copy()
        for name, x in inputs.items()
    }
    with placed_on(device), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        outputs = workload.run_reference(arrays)
    if {name: form_of(y)["shape"] for name, y in outputs.items()} != {
        name: form["shape"] for name, form in described.outputs.items()
    }:
        raise ValueError("the reference's outputs must follow from the parameters alone")
    return {
        name: as_bytes(y.detach()) if is_tensor(y) else in_c_order(y) for name, y in outputs.items()
    }


class Solution:
    """One input's answer in one accuracy class."""

    def __init__(
        self,
        workload: Workload,
        inputs: Buffers,
        outputs: list[str],
        accuracy: str,
        tolerance: Tolerance | None,
        device: str,
        shelf: Shelf | None,
    ) -> None:
        self.accuracy = accuracy
        described = workload.describe()
        self.framework = described.framework
        arrays = {name: view(inputs[name], self.framework) for name in described.inputs}
        self.referee = referee = referee_for(workload, arrays, outputs, tolerance, device)
        self.array_bytes = sum(
            map(bytes_of, [*described.inputs.values(), *described.outputs.values()])
        )
        key = None
        if shelf and referee.in_torch:
            key = shelf.key_of(
                lambda *given: witness_of(workload, dict(zip(arrays, given, strict=True)), device),
                referee,
                [accuracy, outputs],
                self.array_bytes,
            )
        if shelf and key and (found := shelf.find(key)):
            referee.names, referee.dtypes, self.solved = found
            referee.known[accuracy] = self.solved
        else:
            self.solved = referee.solved(accuracy)
            forms = {**described.inputs, **described.outputs}
            for name, shape in zip(referee.names, self.solved.answer.shapes, strict=True):
                if name not in outputs or list(shape) != forms[name]["shape"]:
                    raise ValueError(f"the shape of {name} must follow from the parameters alone")
            referee.go_through(accuracy)
            elements = sum(map(math.prod, self.solved.answer.shapes))
            if (
                shelf
                and key
                and shelf.takes(elements)
                and (finished := self.solved.answer.finished())
            ):
                solved = replace(self.solved, answer=finished)
                shelf.put(key, (referee.names, referee.dtypes, solved))
        self.whole: Any = None  # until the harness has copied it

    def summary(self) -> dict[str, Any]:
        answer, tolerance = self.solved.answer, self.referee.tolerance
        plain = tolerance and any("bounds" in one.kept for one in self.solved.samples.values())
        stated = "rtol {:g}, atol {:g}".format(*tolerance) if tolerance and plain else ""
        if isinstance(self.referee, CheckingReferee):
            stated = "that of the problem's own check"
        return {
            "on_gpu": self.referee.device == "cuda",
            "has_own_check": isinstance(self.referee, CheckingReferee),
            "kind": answer.kind,
            "plain_tolerance": stated,
            "resolution": {n: x for n, x in self.solved.resolution.items() if math.isfinite(x)},
            "work": work_of(answer.flops, answer.bytes_moved or self.array_bytes),
        }

    def elements(self, whole: bool) -> dict[str, Any]:
        self.whole = self.referee.elements(self.accuracy) if whole else None
        return elements_lent(self.whole or self.solved.samples)

    def viewed(self, outputs: Buffers) -> dict[str, Any]:
        self.whole = None
        return {name: view(outputs[name], self.framework) for name in self.referee.names}

    def judge(self, outputs: Buffers) -> Verdict:
        return self.referee.judge(self.viewed(outputs), self.accuracy)

    def explain(self, outputs: Buffers, reason: str) -> str:
        return self.referee.explain(self.viewed(outputs), self.accuracy, reason)
