"""A reference's float64 values and their bounds: traced for PyTorch, or a plain tolerance."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..frameworks.arrays import dtype_name, is_floating, is_tensor
from ..frameworks.needs import require_tracing

WAY_OUT = "Give a plain tolerance instead: rtol= and atol=, or --tolerance RTOL,ATOL"

# Takes the arrays, and gives the outputs by name.
Reference = Callable[..., Mapping[str, Any]]


class NoBoundError(Exception):
    """Nothing can be judged. The message has the way out."""


@dataclass
class Solved:
    values: dict[str, Any]
    bounds: dict[str, Any]  # without the outputs that must match exactly
    statistical: bool = False
    plain_tolerance: str = ""
    bytes_moved: float = 0  # 0 where only the arrays' sizes are known
    flops: Mapping[str, float] = field(default_factory=dict)
    # Gives the values to judge these outputs against, where several indices are right.
    settle: Callable[[Mapping[str, Any]], dict[str, Any]] | None = None


def traced(reference: Reference, inputs: Sequence[Any], accuracy: str, device: str) -> Solved:
    require_tracing()
    tracing = importlib.import_module("..tracing", __package__)
    names: list[str] = []

    def flat(*arrays: Any) -> tuple[Any, ...]:
        outputs = reference(*arrays)
        names[:] = outputs
        return tuple(outputs.values())

    try:
        solution = tracing.solve(flat, inputs, accuracy=accuracy, device=device)
    except tracing.NoRule as error:
        raise NoBoundError(f"no bound can be derived: {error}. {WAY_OUT}") from None

    def settle(got: Mapping[str, Any]) -> dict[str, Any]:
        return dict(
            zip(names, solution.settle([got[name].to(device) for name in names]), strict=True)
        )

    return Solved(
        dict(zip(names, solution.values, strict=True)),
        {
            name: bound
            for name, bound in zip(names, solution.bounds, strict=True)
            if bound is not None
        },
        solution.statistical,
        bytes_moved=solution.bytes_moved,
        flops=solution.flops,
        settle=settle if solution.has_ties else None,
    )


def in_float64(reference: Reference, inputs: Sequence[Any], device: str) -> Mapping[str, Any]:
    """On copies, since a reference may write to its inputs."""
    if not any(map(is_tensor, inputs)):
        return reference(
            *(x.astype("float64" if is_floating(dtype_name(x)) else x.dtype) for x in inputs)
        )
    modes = importlib.import_module("..frameworks.torch_modes", __package__)
    widened = modes.Widened(device)
    copies = [widened.move(x).clone() for x in inputs]
    with modes.torch.device(device), widened:
        return {name: widened.move(value) for name, value in reference(*copies).items()}


def solve(
    reference: Reference,
    inputs: Sequence[Any],
    tolerance: tuple[float, float] | None,
    accuracy: str = "f32",
    device: str = "cpu",
) -> Solved:
    if tolerance is None and any(map(is_tensor, inputs)):
        return traced(reference, inputs, accuracy, device)
    outputs = in_float64(reference, inputs, device)
    values = {
        name: value.detach() if is_tensor(value) else value for name, value in outputs.items()
    }
    floating = [name for name, value in values.items() if is_floating(dtype_name(value))]
    if not floating:
        return Solved(values, {})
    if tolerance is None:
        raise NoBoundError(f"only a PyTorch reference can be traced for its bound. {WAY_OUT}")
    rtol, atol = tolerance
    bounds = {name: atol + rtol * abs(values[name]) for name in floating}
    return Solved(values, bounds, plain_tolerance=f"rtol {rtol:g}, atol {atol:g}")


def work_of(solved: Solved, array_bytes: float) -> dict[str, Any]:
    """As the harness's Work."""
    units = {unit: flops for unit, flops in solved.flops.items() if flops > 0}
    flops, moved = sum(units.values()), solved.bytes_moved or array_bytes
    return {
        "items": [{"unit": "FLOP", "count": flops} if flops else {"unit": "bytes", "count": moved}],
        "bytes": moved,
        "fp32_instructions": units.pop("fp32", 0) / 2,
        "fp64_instructions": units.pop("fp64", 0) / 2,
        "flops": flops,
        "per": "",
        "unit_flops": units,
    }
