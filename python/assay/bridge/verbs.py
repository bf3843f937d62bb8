"""The verbs that the harness calls."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

from ..api.declarations import Problem
from ..api.parameters import Value
from ..api.references import NoBoundError, Reference, Solved, solve, work_of
from ..errors import failure_of, users_traceback
from ..frameworks.arrays import Buffer, bytes_of, form_of, store, view
from ..frameworks.needs import require_gpu, require_tracing
from ..frameworks.seeding import seeded
from .declaring import arrays_declared, forms_in, try_describing
from .launches import Launch
from .loading import Loaded
from .workloads import Forms, Workload

Params = Mapping[str, Value]
Buffers = Mapping[str, Buffer]

# The input's, its old version's and two decoys', in two classes.
MOST_KEPT_TIES = 8


class Verbs:
    def __init__(self, loaded: Loaded, follow_reads: Callable[[], None]) -> None:
        self.loaded = loaded
        self.load = loaded.load
        self.follow_reads = follow_reads
        self.workloads: dict[str, Workload] = {}
        self.last_prepared = ""
        self.launches: dict[int, Launch] = {}
        self.ties: dict[int, Solved] = {}
        self.numbers = itertools.count()

    def fork(self) -> dict[str, int]:
        return {"id": os.fork()}

    def entered(self, problem: str) -> Problem:
        declared, file = self.loaded.problems[problem]
        self.loaded.scripts[file].namespace.enter()
        return declared

    def workload(self, problem: str, params: Params) -> Workload:
        declared = self.entered(problem)
        key = json.dumps([problem, params], sort_keys=True)
        if key not in self.workloads:
            self.workloads[key] = Workload(declared, params)
        return self.workloads[key]

    # Problems.

    def arrays(self, problem: str) -> dict[str, Any]:
        return arrays_declared(self.entered(problem))

    def describe(self, problem: str, params: Params) -> Forms:
        return forms_in(try_describing(self.workload(problem, params)))

    def generate(self, problem: str, params: Params, seed: int, inputs: Buffers) -> None:
        workload = self.workload(problem, params)
        workload.describe()
        with seeded(seed):
            made = workload.make_inputs("cpu")
        for name, value in workload.describe().constants.items():
            if isinstance(value, (int, float, str, list, tuple)) and repr(made[name]) != repr(
                value
            ):
                raise ValueError(
                    f"{name} must follow from the parameters alone, or else be an array"
                )
        for name, buffer in inputs.items():
            if form_of(made[name]) != {"dtype": buffer["dtype"], "shape": buffer["shape"]}:
                raise ValueError(
                    f"the type and shape of {name} must follow from the parameters alone"
                )
            store(made[name], buffer)

    def solve(
        self,
        problem: str,
        params: Params,
        accuracy: str,
        inputs: Buffers,
        values: Buffers,
        bounds: Buffers,
    ) -> dict[str, Any]:
        try:
            solved = self.run_reference(self.workload(problem, params), inputs, accuracy)
            for name, buffer in values.items():
                if list(solved.values[name].shape) != buffer["shape"]:
                    raise ValueError(f"the shape of {name} must follow from the parameters alone")
                store(solved.values[name], buffer)
        except NoBoundError as error:
            return {"unjudged": str(error)}
        except Exception as error:
            if failure_of(error)["error"] in ("memory", "machine"):
                raise
            return {"unjudged": f"a mistake in the problem: {users_traceback(error)}"}
        for name, bound in solved.bounds.items():
            store(bound, bounds[name])
        forms = forms_in(self.workload(problem, params).describe())
        answer = {
            "exact": [name for name in values if name not in solved.bounds],
            "statistical": solved.statistical,
            "plain_tolerance": solved.plain_tolerance,
            "work": work_of(solved, sum(map(bytes_of, forms.values()))),
        }
        if solved.settle:
            answer["ties"] = number = next(self.numbers)
            self.ties = dict([*self.ties.items(), (number, solved)][-MOST_KEPT_TIES:])
        del solved
        if self.loaded.gpu_reference and "torch" in sys.modules:
            sys.modules["torch"].cuda.empty_cache()  # the harness needs that memory next
        return answer

    def posed(self, workload: Workload, inputs: Buffers) -> tuple[Reference, list[Any]]:
        """The reference as a function of the arrays alone, and those."""
        framework = workload.describe().framework
        workload.problem.reference_for(workload.params)

        def reference(*arrays: Any) -> dict[str, Any]:
            return workload.run_reference(
                workload.arguments(dict(zip(inputs, arrays, strict=True)))
            )

        return reference, [view(one, framework) for one in inputs.values()]

    def run_reference(self, workload: Workload, inputs: Buffers, accuracy: str) -> Solved:
        tolerance = self.loaded.tolerance or workload.problem.tolerance
        device = "cuda" if self.loaded.gpu_reference else "cpu"
        if device == "cuda" and workload.describe().framework == "torch":
            require_gpu("torch")
        return solve(*self.posed(workload, inputs), tolerance, accuracy, device)

    def identify(self, problem: str, params: Params, inputs: Buffers) -> dict[str, str]:
        """Empty where the reference cannot be traced. Solving it then says why, if that matters."""
        workload = self.workload(problem, params)
        with contextlib.suppress(Exception):
            if workload.describe().framework == "torch":
                require_tracing()
                from ..tracing.fingerprint import fingerprint

                reference, arrays = self.posed(workload, inputs)
                digest = fingerprint(lambda *given: tuple(reference(*given).values()), arrays)
                return {"identity": f"{digest} {workload.problem.tolerance}"}
        return {"identity": ""}

    def settle(self, ties: int, outputs: Buffers, values: Buffers) -> None:
        settle = self.ties[ties].settle
        assert settle is not None
        for name, value in settle(
            {name: view(one, "torch") for name, one in outputs.items()}
        ).items():
            store(value, values[name])

    # Variants.

    def prepare(
        self, key: tuple[str, int], params: Params, arrays: list[Buffer], gpu: int
    ) -> dict[str, Any]:
        script = self.loaded.scripts[key[0]]
        variant = script.variants[key[1]]
        # After a few shapes torch.compile falls back to eager, and after two it stops specialising.
        workload_key = json.dumps([variant.problem, params])
        if self.last_prepared not in ("", workload_key) and "torch._dynamo" in sys.modules:
            sys.modules["torch._dynamo"].reset()
        self.last_prepared = workload_key
        problem = self.loaded.key_of(variant.problem, old=key[0] in self.loaded.old_files)
        workload = self.workload(problem, params) if problem else None
        handle = next(self.numbers)
        self.launches[handle] = Launch(variant, script.namespace, workload, params, arrays, gpu)
        return {"handle": handle}

    def gather(self, handle: int) -> dict[str, Any]:
        return self.launches[handle].gather()

    def release(self, handle: int) -> None:
        self.launches[handle].release()

    def drop(self, handle: int) -> None:
        del self.launches[handle]
