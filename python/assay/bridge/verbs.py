"""The verbs that the harness calls."""

from __future__ import annotations

import contextlib
import importlib
import itertools
import json
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

from ..api.declarations import Problem, Variant
from ..api.judging import Verdict
from ..api.parameters import Value
from ..api.references import UnjudgedError
from ..errors import UsageError, failure_of, users_traceback
from ..frameworks.arrays import Buffer
from ..frameworks.needs import forget_compiled, require_gpu
from ..probes.layouts import Manner
from .declaring import arrays_declared, forms_in, try_describing
from .launches import BackwardLaunch, Launch, needs_of
from .loading import Loaded
from .probing import ProbeVerbs
from .solving import Buffers, Solution, generate, giving_back_gpu_memory
from .workloads import Forms, Workload

Params = Mapping[str, Value]


class Verbs(ProbeVerbs):
    def __init__(self, loaded: Loaded, follow_reads: Callable[[], None], shelf: Any = None) -> None:
        super().__init__()
        self.shelf = shelf
        self.loaded = loaded
        self.load = loaded.load
        self.follow_reads = follow_reads
        self.workloads: dict[str, Workload] = {}
        self.last_prepared = ""
        self.launches: dict[int, Launch] = {}
        self.solutions: dict[int, tuple[str, Solution]] = {}  # each with its problem
        self.numbers = itertools.count()
        self.tenants: dict[tuple[str, int], Any] = {}  # the solutions whose code has run here
        self.patches: Any = None  # theirs
        self.tried: set[tuple[int, Workload]] = set()  # by a variant's id

    def fork(self) -> dict[str, int]:
        variants = (one for script in self.loaded.scripts.values() for one in script.variants)
        if not self.shelf and any(one.solution_file for one in variants):  # for their workers
            with contextlib.suppress(ImportError, OSError):
                self.shelf = importlib.import_module(".shelf", __package__).Shelf()
        return {"id": os.fork()}

    def entered(self, problem: str) -> Problem:
        declared, file = self.loaded.problems[problem]
        self.loaded.scripts[file].namespace.enter()
        return declared

    def workload(self, problem: str, params: Params) -> Workload:
        declared = self.entered(problem)
        key = json.dumps([problem, params], sort_keys=True)
        if key not in self.workloads:
            self.workloads[key] = Workload(declared, params, self.loaded.has_gpu)
        return self.workloads[key]

    # Problems.

    def arrays(self, problem: str) -> dict[str, Any]:
        return arrays_declared(self.entered(problem), self.loaded.has_gpu)

    def describe(self, problem: str, params: Params) -> Forms:
        return forms_in(try_describing(self.workload(problem, params)))

    def side(self, problem: str, params: Params) -> dict[str, bool]:
        workload = self.workload(problem, params)
        described, forced = try_describing(workload), self.loaded.reference_side
        if described is None or described.framework != "torch" or forced == "cpu":
            return {"on_gpu": False}
        if forced == "gpu":
            require_gpu("torch")
        return {"on_gpu": workload.uses_gpu()}

    def generate(self, problem: str, params: Params, seed: int, inputs: Buffers) -> None:
        with giving_back_gpu_memory():
            generate(self.workload(problem, params), seed, inputs)

    def solve(
        self, problem: str, params: Params, accuracy: str, inputs: Buffers, outputs: list[str]
    ) -> dict[str, Any]:
        workload = self.workload(problem, params)
        tolerance = self.loaded.tolerance or workload.problem.tolerance
        devices = ["cuda", "cpu"] if self.side(problem, params)["on_gpu"] else ["cpu"]
        # By default, a reference that cannot run on the GPU or does not fit there has the CPU.
        devices = devices[:1] if self.loaded.reference_side else devices
        for device in devices:
            with giving_back_gpu_memory():
                try:
                    solution = Solution(
                        workload, inputs, outputs, accuracy, tolerance, device, self.shelf
                    )
                except UnjudgedError as error:
                    return {"unjudged": str(error)}
                except Exception as error:
                    if device != devices[-1]:
                        continue
                    if failure_of(error)["error"] in ("memory", "machine"):
                        raise
                    cause = str(error) if isinstance(error, UsageError) else users_traceback(error)
                    return {"unjudged": f"a mistake in the problem: {cause}"}
            break
        number = next(self.numbers)
        self.solutions[number] = problem, solution
        return {"answer": number, **solution.summary()}

    def solution(self, answer: int) -> Solution:
        problem, solution = self.solutions[answer]
        self.entered(problem)  # its reference may run again
        return solution

    def elements(self, answer: int, whole: bool) -> dict[str, Any]:
        return self.solution(answer).elements(whole)

    def judge(self, answer: int, outputs: Buffers) -> Verdict:
        with giving_back_gpu_memory():
            return self.solution(answer).judge(outputs)

    def explain(self, answer: int, outputs: Buffers, reason: str) -> dict[str, str]:
        with giving_back_gpu_memory():
            return {"reason": self.solution(answer).explain(outputs, reason)}

    def forget(self, answer: int) -> None:
        if self.solutions.pop(answer)[1].referee.device == "cuda":
            sys.modules["torch"].cuda.empty_cache()

    # Variants.

    def workload_of(self, key: tuple[str, int], params: Params) -> Workload | None:
        """None for a compiled problem."""
        variant = self.loaded.scripts[key[0]].variants[key[1]]
        problem = self.loaded.key_of(variant.problem, old=key[0] in self.loaded.old_files)
        return self.workload(problem, params) if problem else None

    def needs(self, key: tuple[str, int], params: Params) -> dict[str, Any]:
        return needs_of(self.loaded.scripts[key[0]].variants[key[1]], self.workload_of(key, params))

    def origin(self, key: tuple[str, int], params: Params) -> dict[str, list[str]]:
        origin = self.loaded.scripts[key[0]].variants[key[1]].origin
        assert origin is not None
        return {"origin": origin(params)}

    def prepare(
        self, key: tuple[str, int], params: Params, arrays: list[Buffer], gpu: int, for_probe: bool
    ) -> dict[str, Any]:
        script = self.loaded.scripts[key[0]]
        variant = script.variants[key[1]]
        # After a few shapes torch.compile falls back to eager, and after two it stops specialising.
        # For the many sizes of probes, that is as well.
        workload_key = "probes" if for_probe else json.dumps([variant.problem, params])
        if self.last_prepared not in ("", workload_key) and not (
            for_probe or self.loaded.is_callers
        ):
            forget_compiled()
        self.last_prepared = workload_key
        workload = self.workload_of(key, params)
        kind = BackwardLaunch if workload and workload.is_backward else Launch
        handle = next(self.numbers)
        namespace = self.tenants.get((key[0], key[1]), script.namespace)
        if workload and workload.problem.own_trial and not for_probe:
            self.stand_trial(variant, namespace, workload, gpu)
        self.launches[handle] = kind(variant, namespace, workload, params, arrays, gpu)
        return {"handle": handle}

    def stand_trial(self, variant: Variant, namespace: Any, workload: Workload, gpu: int) -> None:
        """Once. The baseline is the reference, which is slow, and has been checked in its way."""
        is_baseline = variant is self.loaded.baselines.get(variant.problem)
        if not is_baseline and (id(variant), workload) not in self.tried:
            launches = importlib.import_module(".lone_launches", __package__)
            launches.stand_trial(variant, namespace, workload, gpu, self.lift_patches)
            self.tried.add((id(variant), workload))

    def lift_patches(self) -> None:
        """Wherever a solution's code may just have run."""
        if self.patches:
            self.patches.lift()

    def arrange(self, handle: int, manner: Manner) -> None:
        self.launches[handle].arrange(manner)

    def lead_in(self, handle: int) -> None:
        self.launches[handle].lead_in()

    def gather(self, handle: int) -> dict[str, Any]:
        if self.patches:
            self.patches.require_own_kernels()
        return self.launches[handle].gather()

    def release(self, handle: int) -> None:
        self.launches[handle].release()

    def drop(self, handle: int) -> None:
        del self.launches[handle]

    # Solutions. Only these need PyTorch.

    def load_solution(self, key: tuple[str, int], gpu: int, cache: str) -> None:
        file, number = key
        if (file, number) not in self.tenants:
            solutions = importlib.import_module(".solutions", __package__)
            script = self.loaded.scripts[file]
            if self.shelf:
                self.shelf.seal()
            self.patches = self.patches or solutions.Patches()
            self.tenants[file, number] = solutions.Tenant(
                script.variants[number], script.namespace, self.patches
            )
        self.tenants[file, number].load(gpu, cache)

    def operations(self, key: tuple[str, int], params: Params, gpu: int) -> dict[str, bool]:
        tenant, workload = self.tenants[key[0], key[1]], self.workload_of(key, params)
        with giving_back_gpu_memory():
            return {"only_of_reference": tenant.calls_only_reference(workload, gpu)}
