"""Judging one result in a user's own test."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..frameworks.arrays import is_array, is_tensor, to_host, why_unreadable
from .calling import named_outputs
from .declarations import tolerance_of
from .judging import Referee
from .references import UnjudgedError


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
    operations at their own types, unless `rtol` or `atol` is given. `accuracy` is "f32", "tf32",
    "f16" or "bf16", as for a variant. A bound too wide to say anything fails too.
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

    outputs = named_outputs(got)
    tensors = [x for x in arrays.values() or outputs.values() if is_tensor(x)]
    device = next((str(x.device) for x in tensors if x.is_cuda), "cpu")
    referee = Referee(run, list(arrays.values()), device, tolerance_of(rtol, atol), bool(tensors))
    try:
        verdict = referee.judge(outputs, accuracy)
    except UnjudgedError as error:
        raise AssertionError(f"unjudged: {error}") from None
    if verdict["status"] == "wrong":
        raise AssertionError(f"wrong: {referee.explain(outputs, accuracy, verdict['reason'])}")
    if verdict["status"] != "pass":
        raise AssertionError(f"{verdict['status']}: {verdict['reason']}")
