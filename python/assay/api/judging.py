"""Judging outputs where the reference's answer is, a part at a time, by the harness's judge."""

from __future__ import annotations

import functools
import importlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..accuracies import ACCURACIES, require_accuracy
from ..frameworks.arrays import (
    PAIRS,
    SCALES,
    as_bytes,
    as_declared,
    buffer_of,
    converted_like,
    dtype_name,
    in_c_order,
    is_array,
    is_floating,
    is_tensor,
    library_of,
    on_gpu,
    to_host,
    why_unreadable,
)
from ..library import library
from .block_outputs import scales_allowed
from .elements import Elements, place_of, sample_of
from .references import PlainAnswer, Tolerance, UnjudgedError, torch_answer

Arrays = Mapping[str, Any]
Verdict = dict[str, Any]  # a status and a reason, and the errors that a case has in results.json

FINE_RESOLUTION = 0.05
ANYTHING = -(2.0**900)  # the harness's bound for an element that is no part of the answer


def ask_judge(step: str, **request: Any) -> Verdict:
    answer = dict(json.loads(library().assay_judge(json.dumps({"step": step, **request}).encode())))
    if "error" in answer:
        raise RuntimeError(answer["error"])
    return answer


@functools.cache
def judges_on(device: str) -> bool:
    """Not if assay was built without CUDA, or without code for this card."""
    try:
        with importlib.import_module("torch").cuda.device(device):
            ask_judge("try_gpu")
    except RuntimeError:
        return False
    return True


def lent(arrays: Arrays) -> dict[str, Any]:
    return {name: {**buffer_of(x), "on_gpu": on_gpu(x)} for name, x in arrays.items()}


def tally(arrays: Arrays, **request: Any) -> None:
    values = arrays["values"]
    if on_gpu(values) and values.is_floating_point() and judges_on(str(values.device)):
        held = {name: in_c_order(x) for name, x in arrays.items()}
        cuda = importlib.import_module("torch").cuda
        with cuda.device(values.device):
            cuda.current_stream().synchronize()
            ask_judge("add", **request, **lent(held))
    else:
        held = {name: in_c_order(to_host(x)) for name, x in arrays.items()}
        ask_judge("add", **request, **lent(held))


def wrong(reason: str) -> Verdict:
    return {"status": "wrong", "reason": reason}


@dataclass
class Solved:
    answer: Any
    samples: dict[str, Elements] = field(default_factory=dict)  # once it has been gone through
    resolution: dict[str, float] = field(default_factory=dict)  # of the test of all together

    def is_fine_together(self) -> bool:
        """Whether that test says enough of outputs whose single elements have wide bounds."""
        return all(
            self.resolution.get(name, 1) <= FINE_RESOLUTION and one.kept["bounds"].isfinite().all()
            for name, one in self.samples.items()
            if "bounds" in one.kept
        )


@dataclass
class Referee:
    function: Callable[..., Arrays]  # takes the inputs, and gives the outputs by name
    inputs: Sequence[Any]
    device: str = "cpu"
    tolerance: Tolerance | None = None
    in_torch: bool = True
    unordered: Sequence[str] = ()
    unspecified: Arrays = field(default_factory=dict)  # masks, by output
    names: list[str] = field(default_factory=list, init=False)
    dtypes: dict[str, str] = field(default_factory=dict, init=False)  # by output
    known: dict[str, Solved] = field(default_factory=dict, init=False)

    @functools.cached_property
    def input_samples(self) -> Arrays:
        floating = [x for x in self.inputs if is_floating(dtype_name(x))]
        return {str(i): sample_of(x) for i, x in enumerate(floating)}

    def solved(self, accuracy: str) -> Solved:
        """Raises UnjudgedError, and whatever the reference does."""
        require_accuracy(accuracy)
        if accuracy in self.known:
            return self.known[accuracy]
        function, names = self.function, self.names  # no cycle may keep an answer's memory
        dtypes, given = self.dtypes, list(map(dtype_name, self.inputs))

        def flat(*arrays: Any) -> tuple[Any, ...]:
            outputs = function(*map(as_declared, arrays, given))
            if any("complex" in dtype_name(x) for x in outputs.values() if is_array(x)):
                raise UnjudgedError("the reference gives complex numbers: return their two parts")
            names[:] = outputs
            dtypes.update({name: dtype_name(x) for name, x in outputs.items() if is_array(x)})
            return tuple(map(as_bytes, outputs.values()))

        options = {"accuracy": accuracy, "device": self.device, "tolerance": self.tolerance}
        self.known[accuracy] = Solved(
            torch_answer(flat, list(map(as_bytes, self.inputs)), **options)
            if self.in_torch
            else PlainAnswer(flat, self.inputs, self.tolerance)
        )
        return self.known[accuracy]

    def judged_by(self, part: Any) -> tuple[dict[str, Any], Any]:
        """Its values and any bounds, and a mask of the elements that may hold anything."""
        value, bound, arrays = part.value, part.bound, library_of(part.value)
        name = self.names[part.position]
        if self.dtypes.get(name) == SCALES and not self.tolerance:
            value, bound = scales_allowed(value, bound)
        free = self.unspecified.get(name)
        if free is not None:
            free = converted_like(part.of(free), value)
            if bound is None:
                bound = arrays.zeros_like(value, dtype=arrays.float64)
            bound = arrays.where(free, ANYTHING, bound)
        bounds = {} if bound is None else {"bounds": arrays.broadcast_to(bound, value.shape)}
        return {"values": value, **bounds}, free

    def elements(self, accuracy: str, names: Sequence[str] | None = None) -> dict[str, Elements]:
        """Every one, of the outputs with these names or of all."""
        answer = self.solved(accuracy).answer
        shapes = dict(zip(self.names, answer.shapes, strict=True))
        found = {name: Elements(shapes[name], whole=True) for name in names or shapes}
        for part in answer.parts():
            if (name := self.names[part.position]) in found:
                found[name].add(part, **self.judged_by(part)[0])
        return found

    def go_through(self, accuracy: str, outputs: Arrays | None = None) -> dict[str, Any]:
        """Samples the answer, and tallies any outputs. Gives what is found of all together."""
        solved = self.solved(accuracy)
        answer, samples = solved.answer, dict[str, Elements]()
        together = answer.together() if self.in_torch else None
        for part in answer.parts(outputs and [outputs[name] for name in self.names]):
            name, shape = self.names[part.position], list(answer.shapes[part.position])
            arrays, free = self.judged_by(part)
            if not solved.samples:
                samples.setdefault(name, Elements(shape, whole=False)).add(part, **arrays)
            got, floating = part.value, is_floating(dtype_name(part.value))
            if outputs is not None:
                got = converted_like(
                    part.of(outputs[name]), part.value, "float64" if floating else ""
                )
                declared = answer.dtypes[part.position] if self.in_torch else outputs[name].dtype
                dtype = str(declared if floating else part.value.dtype).removeprefix("torch.")
                dtype = PAIRS if self.dtypes.get(name) == PAIRS else dtype
                where = {"name": name, "shape": shape, "place": place_of(part, shape)}
                tally({**arrays, "output": got}, dtype=dtype, **where)
            if together is not None and floating:
                together.add(part, got, free)
        findings = together.findings() if together is not None else {}
        found = {self.names[position]: one for position, one in findings.items()}
        if not solved.samples:
            solved.samples = samples
            solved.resolution = {name: one.resolution for name, one in found.items()}
        return found

    def misfit(self, outputs: Arrays, answer: Any) -> str:
        if outputs.keys() != set(self.names):
            return f"got {list(outputs)}, expected the arrays {self.names}"
        for name, shape in zip(self.names, answer.shapes, strict=True):
            if not is_array(outputs[name]):
                return f"{name} is a {type(outputs[name]).__name__}, not an array"
            if "complex" in dtype_name(outputs[name]):
                return f"{name} holds complex numbers, unlike the reference's"
            if lack := why_unreadable(outputs[name]):
                return f"{name} is {lack}"
            if tuple(outputs[name].shape) != tuple(shape):
                return f"{name} has the shape {tuple(outputs[name].shape)}, expected {tuple(shape)}"
        return ""

    def comparable(self, outputs: Arrays, accuracy: str) -> Arrays:
        """In the reference's library, and where their order is free, in the reference's order."""
        outputs = {name: of_library(as_bytes(x), self.in_torch) for name, x in outputs.items()}
        if unordered := [name for name in self.unordered if name in outputs]:
            values = {
                name: one.kept["values"] for name, one in self.elements(accuracy, unordered).items()
            }
            outputs |= importlib.import_module(".orders", __package__).in_order_of(
                values, outputs, self.unspecified
            )
        return outputs

    def judge(self, outputs: Arrays, accuracy: str = "f32") -> Verdict:
        solved = self.solved(accuracy)
        if reason := self.misfit(outputs, solved.answer):
            return wrong(reason)
        outputs = self.comparable(outputs, accuracy)
        ask_judge("begin")
        findings = self.go_through(accuracy, outputs)
        samples = elements_lent(solved.samples)
        verdict = ask_judge("end", inputs=lent(self.input_samples), **samples)
        if verdict["status"] == "unjudged" and verdict["unchecked"] and solved.is_fine_together():
            verdict |= {"status": "pass", "reason": ""}
        for name, finding in findings.items():
            if finding.used > 1 and verdict["status"] != "wrong":
                verdict |= wrong(f"{name}: each element is within its bound, but {finding.reason}")
                verdict["bound_used"] = min(finding.used, 1e300)
        return verdict

    def explain(self, outputs: Arrays, accuracy: str, reason: str) -> str:
        """Tells a loss of digits from a bug, by judging wrong outputs in the wider classes."""
        wider = ACCURACIES[ACCURACIES.index(accuracy) + 1 :]
        answer = self.solved(accuracy).answer
        if self.tolerance or not self.in_torch or not wider or self.misfit(outputs, answer):
            return reason

        @functools.cache
        def status_as(name: str) -> str:
            try:
                return str(self.judge(outputs, name)["status"])
            finally:
                self.known.pop(name, None)

        if status_as(wider[-1]) == "wrong":
            return f"{reason}. No accuracy class allows that, so the logic is wrong"
        fitting = next((name for name in wider if status_as(name) == "pass"), None)
        if fitting is None:
            return reason
        return f'it loses digits, and would pass with accuracy="{fitting}": {reason}'


def of_library(array: Any, in_torch: bool) -> Any:
    if is_tensor(array):
        array = array.detach()
        return (
            array
            if in_torch
            else (array.double() if array.is_floating_point() else array).cpu().numpy()
        )
    array = in_c_order(to_host(array))
    return importlib.import_module("torch").tensor(array) if in_torch else array


def elements_lent(elements: Mapping[str, Elements]) -> dict[str, Any]:
    return {
        kind: lent({name: one.kept[kind] for name, one in elements.items() if kind in one.kept})
        for kind in ("values", "bounds")
    }
