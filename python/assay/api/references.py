"""A reference's float64 values and their bounds, in whichever library it is written."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..frameworks.arrays import dtype_name, in_c_order, is_floating, to_host
from ..frameworks.needs import require_tracing

Tolerance = tuple[float, float]  # rtol and atol


class UnjudgedError(Exception):
    """Nothing can be judged. The message has the way out."""


@dataclass
class WholeOutput:
    """As a Part of assay.bounds."""

    position: int
    value: Any
    bound: Any
    dim: int = 0
    first: int = 0

    def of(self, whole: Any) -> Any:
        return whole


class PlainAnswer:
    """As the Answer of assay.bounds, for NumPy and the libraries like it."""

    kind = "plain"
    bytes_moved = 0.0
    tied = ()

    def __init__(
        self, function: Callable[..., Any], inputs: Sequence[Any], tolerance: Tolerance | None
    ) -> None:
        copies = (x.astype("float64" if is_floating(dtype_name(x)) else x.dtype) for x in inputs)
        self.outputs = []
        for position, output in enumerate(function(*copies)):
            value, bound = in_c_order(to_host(output)), None
            if is_floating(dtype_name(value)):
                if tolerance is None:
                    raise UnjudgedError(
                        "a bound can be derived only from a PyTorch reference. Give a plain "
                        "tolerance instead: rtol= and atol=, or --tolerance RTOL,ATOL"
                    )
                value = value.astype("float64")
                bound = tolerance[1] + tolerance[0] * abs(value)
            self.outputs.append(WholeOutput(position, value, bound))
        self.shapes = [one.value.shape for one in self.outputs]
        self.flops: dict[str, float] = {}

    def parts(self, got: Sequence[Any] | None = None) -> Iterator[WholeOutput]:
        return iter(self.outputs)


def torch_answer(function: Callable[..., Any], inputs: Sequence[Any], **options: Any) -> Any:
    if options["tolerance"] is None:
        require_tracing()
    bounds = importlib.import_module("..bounds", __package__)
    try:
        return bounds.Answer(function, inputs, **options)
    except bounds.NoBoundError as error:
        raise UnjudgedError(str(error)) from None


def work_of(by_unit: Mapping[str, float], moved: float) -> dict[str, Any]:
    """As the harness's Work."""
    units = {unit: flops for unit, flops in by_unit.items() if flops > 0}
    flops = sum(units.values())
    return {
        "items": [{"unit": "FLOP", "count": flops} if flops else {"unit": "bytes", "count": moved}],
        "bytes": moved,
        "fp32_instructions": units.pop("fp32", 0) / 2,
        "fp64_instructions": units.pop("fp64", 0) / 2,
        "flops": flops,
        "per": "",
        "unit_flops": units,
    }
