"""A solution in its worker: loading it, and finding out whether it has a kernel of its own."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..api.declarations import Variant
from ..frameworks.needs import has_compiled, require_gpu
from .lone_launches import inputs_on, launch_on
from .namespaces import Namespace
from .operations import Names, operations_behind
from .patches import Patches
from .solving import witness_of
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


class Tenant(Namespace):
    """A solution, in the place of its script's namespace: entering it puts its patches in force."""

    def __init__(self, variant: Variant, namespace: Namespace, patches: Patches) -> None:
        self.variant, self.namespace, self.patches = variant, namespace, patches
        self.is_loaded = False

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

    def operations_on(
        self, inputs: dict[str, Any], workload: Workload, gpu: int
    ) -> set[str] | None:
        launch = launch_on(inputs, self.variant, self, workload, gpu)
        changed = [launch.inputs[name] for name in workload.describe().changed]
        written = launch.offered["out"] if launch.writes else None
        return operations_behind(
            lambda: (launch.bound(), written, changed), list(launch.inputs.values())
        )
