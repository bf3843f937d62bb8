"""Judging one result in a user's own test."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

from ..frameworks.arrays import (
    buffer_of,
    dtype_name,
    in_c_order,
    is_array,
    is_floating,
    is_tensor,
    to_host,
    why_unreadable,
)
from ..library import library
from .calling import named_outputs
from .declarations import tolerance_of
from .references import NoBoundError, Solved, solve


def on_host(arrays: Mapping[str, Any]) -> dict[str, Any]:
    return {name: in_c_order(to_host(array)) for name, array in arrays.items()}


def verdict_on(
    outputs: Mapping[str, Any], solved: Solved, inputs: Mapping[str, Any]
) -> dict[str, Any]:
    """The harness's own: a status and a reason."""
    if outputs.keys() != solved.values.keys() or not all(map(is_array, outputs.values())):
        reason = f"got {list(outputs)}, expected the arrays {list(solved.values)}"
        return {"status": "wrong", "reason": reason}
    for name, array in outputs.items():
        if lack := why_unreadable(array):
            return {"status": "wrong", "reason": f"{name} is {lack}"}
    alike = all(outputs[name].shape == value.shape for name, value in solved.values.items())
    values = solved.settle(outputs) if solved.settle and alike else solved.values
    types = {
        name: dtype_name(value if name not in solved.bounds else outputs[name])
        for name, value in values.items()
    }
    for name, value in values.items():
        if is_floating(dtype_name(value)) != is_floating(dtype_name(outputs[name])):
            reason = f"{name} holds {dtype_name(outputs[name])}, unlike the reference's"
            return {"status": "wrong", "reason": reason}

    groups = {
        "inputs": {name: x for name, x in inputs.items() if is_floating(dtype_name(x))},
        "outputs": outputs,
        "values": values,
        "bounds": solved.bounds,
    }
    held = {group: on_host(members) for group, members in groups.items()}
    request = {
        group: {name: buffer_of(x) for name, x in members.items()}
        for group, members in held.items()
    }
    return dict(json.loads(library().assay_judge(json.dumps({**request, "types": types}).encode())))


def assert_close(
    got: Any,
    reference: Callable[..., Any],
    *inputs: Any,
    accuracy: str = "f32",
    rtol: float | None = None,
    atol: float | None = None,
) -> None:
    """Raises AssertionError unless `got` is what `reference(*inputs)` gives, up to rounding.

    The reference runs in float64, where its inputs are. Each element's bound is derived from its
    operations at their own types, unless `rtol` or `atol` is given. With the accuracy "tf32",
    float32 products may cut their operands to TF32. A bound too wide to say anything fails too.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    arrays = {f"input{i}": x for i, x in enumerate(inputs) if is_array(x)}
    for name, array in arrays.items():
        if lack := why_unreadable(array):
            raise TypeError(f"{name} is {lack}")
        if hasattr(array, "copy_to_host"):  # no reference can compute with Numba's arrays
            arrays[name] = to_host(array)

    def run(*given: Any) -> dict[str, Any]:
        rest = iter(given)
        return named_outputs(reference(*(next(rest) if is_array(x) else x for x in inputs)))

    device = next((str(x.device) for x in inputs if is_tensor(x) and x.is_cuda), "cpu")
    try:
        solved = solve(run, list(arrays.values()), tolerance_of(rtol, atol), accuracy, device)
    except NoBoundError as error:
        raise AssertionError(f"unjudged: {error}") from None

    verdict = verdict_on(named_outputs(got), solved, arrays)
    if verdict["status"] != "pass":
        raise AssertionError(f"{verdict['status']}: {verdict['reason']}")
