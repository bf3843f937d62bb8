"""Launching a Python variant outside the harness, and so without its guards."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import torch

from ..api.declarations import Variant
from ..errors import OutputError
from ..frameworks.arrays import at_strides, buffer_of
from .launches import Launch
from .namespaces import Namespace
from .solving import drawn
from .workloads import Workload


def inputs_on(device: str, workload: Workload) -> dict[str, Any]:
    strides = workload.describe().strides
    return {
        name: at_strides(x.to(device, copy=True), strides.get(name))
        for name, x in drawn(workload, 0).items()
    }


def launch_on(
    inputs: dict[str, Any], variant: Variant, namespace: Namespace, workload: Workload, gpu: int
) -> Launch:
    described, device = workload.describe(), "cuda" if gpu >= 0 else "cpu"
    outputs = {
        name: inputs[name]
        if name in inputs
        else torch.zeros(form["shape"], dtype=getattr(torch, form["dtype"]), device=device)
        for name, form in described.outputs.items()
    }
    forms = described.inputs | described.outputs
    arrays = [
        {"name": name, "input": name in inputs, "output": name in outputs}
        | {**buffer_of(x), **forms[name], "strides": list(x.stride())}
        for name, x in (inputs | outputs).items()
    ]
    launch = Launch(variant, namespace, workload, {}, arrays, gpu)
    launch.owned = [*inputs.values(), *outputs.values()]
    return launch


def stand_trial(
    variant: Variant, namespace: Namespace, workload: Workload, gpu: int, lift: Callable[[], None]
) -> None:
    """The problem's own, which raises OutputError. `lift` undoes what a solution has patched."""
    assert workload.problem.own_trial is not None
    given = inputs_on("cuda" if gpu >= 0 else "cpu", workload)
    held = {name: x.clone() for name, x in given.items()}
    launch = launch_on(held, variant, namespace, workload, gpu)

    def launched(inputs: Mapping[str, Any]) -> dict[str, Any]:
        lift()
        for name, x in inputs.items():
            held[name].copy_(x)
        if variant.gets_zeros:
            launch.lead_in()
        launch.run()
        lift()
        if launch.on_gpu:  # it may have a stream of its own, which the examination finds
            torch.cuda.synchronize()
        launch.gather()
        outputs = launch.targets if launch.writes else launch.returned_outputs()
        return {name: torch.as_tensor(y).clone() for name, y in outputs.items()}

    try:
        reason = workload.problem.own_trial(launched, given)
    finally:
        lift()
        launch.release()
    if reason:
        raise OutputError(reason)
