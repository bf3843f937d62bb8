"""A solution in its worker: loading it, and finding out whether it has a kernel of its own."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch

from ..api.declarations import Variant
from ..errors import OutputError
from ..frameworks.arrays import at_strides, buffer_of
from ..frameworks.needs import has_compiled, require_gpu
from .launches import Launch
from .namespaces import Namespace
from .operations import Names, operations_behind
from .patches import Patches
from .solving import drawn, witness_of
from .workloads import Workload


@contextlib.contextmanager
def building_in(folder: Path) -> Iterator[None]:
    """Solutions often give their extensions one name, and PyTorch would build them in one place."""
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["TORCH_EXTENSIONS_DIR"] = str(folder)
    with (folder / "loading").open("w") as file:
        with contextlib.suppress(OSError):  # not every file system has locks
            fcntl.flock(file, fcntl.LOCK_EX)
        # PyTorch would wait for ever for one that a killed worker has left.
        for lock in folder.glob("*/lock"):
            lock.unlink()
        yield


def inputs_on(device: str, workload: Workload) -> dict[str, Any]:
    strides = workload.describe().strides
    return {
        name: at_strides(x.to(device, copy=True), strides.get(name))
        for name, x in drawn(workload, 0).items()
    }


class Tenant(Namespace):
    """A solution, in the place of its script's namespace: entering it puts its patches in force."""

    def __init__(self, variant: Variant, namespace: Namespace, patches: Patches) -> None:
        self.variant, self.namespace, self.patches = variant, namespace, patches
        self.is_loaded = False
        self.tried: set[Workload] = set()

    def enter(self) -> None:
        self.namespace.enter()
        self.patches.apply(self)

    def load(self, gpu: int, cache: str) -> None:
        """`cache` is the folder for all solutions' builds, if there is one."""
        if not self.is_loaded:
            if gpu >= 0:
                require_gpu("torch", gpu)
            name = repr((sys.executable, self.variant.solution_file, self.variant.name))
            own = hashlib.sha256(name.encode()).hexdigest()[:32]
            home = contextlib.nullcontext(cache) if cache else tempfile.TemporaryDirectory()
            with home as folder, building_in(Path(folder) / own):
                self.enter()
                try:
                    self.variant.function()
                finally:
                    self.patches.lift_all()
            self.is_loaded = True
        self.patches.require_own_kernels()

    def calls_only_reference(self, workload: Workload, gpu: int) -> bool:
        """False where that cannot be told. torch.compile makes kernels, but not while watched."""
        if has_compiled() or workload.is_backward:
            return False
        device = "cuda" if gpu >= 0 else "cpu"
        try:
            inputs = inputs_on(device, workload)
            own = self.operations_on(inputs, workload, gpu)
            self.patches.lift_all()
            if own is None:
                return False
            with Names() as references:
                witness_of(workload, inputs, device)
        except Exception:
            return False
        return own.issubset(references.names)

    def stand_trial(self, workload: Workload, gpu: int) -> None:
        """Once, where the problem has a trial of its own. Raises OutputError if it fails."""
        if workload.problem.own_trial is None or workload in self.tried:
            return
        given = inputs_on("cuda" if gpu >= 0 else "cpu", workload)
        launch = self.launch_on({name: x.clone() for name, x in given.items()}, workload, gpu)

        def launched(inputs: Mapping[str, Any]) -> dict[str, Any]:
            self.patches.lift()
            for name, x in inputs.items():
                launch.inputs[name].copy_(x)
            launch.lead_in()
            launch.run()
            self.patches.lift()
            if launch.on_gpu:  # it may have a stream of its own, which the examination finds
                torch.cuda.synchronize()
            launch.gather()
            outputs = launch.targets if launch.writes else launch.returned_outputs()
            return {name: y.clone() for name, y in outputs.items()}

        try:
            reason = workload.problem.own_trial(launched, given)
        finally:
            self.patches.lift()
            launch.release()
        if reason:
            raise OutputError(reason)
        self.tried.add(workload)

    def launch_on(self, inputs: dict[str, Any], workload: Workload, gpu: int) -> Launch:
        """Outside the harness, and so without its guards."""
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
        launch = Launch(self.variant, self, workload, {}, arrays, gpu)
        launch.owned = [*inputs.values(), *outputs.values()]
        return launch

    def operations_on(
        self, inputs: dict[str, Any], workload: Workload, gpu: int
    ) -> set[str] | None:
        launch = self.launch_on(inputs, workload, gpu)
        changed = [launch.inputs[name] for name in workload.describe().changed]
        written = launch.offered["out"] if launch.writes else None
        return operations_behind(
            lambda: (launch.bound(), written, changed), list(launch.inputs.values())
        )
