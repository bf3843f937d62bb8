"""The verbs that the harness calls: plugins/python/ is the other side."""

from __future__ import annotations

import contextlib
import itertools
import json
import re
import sys
from collections.abc import Callable, Mapping
from typing import Any

from .arrays import Buffer, bytes_of, form_of, store, view
from .declarations import tolerance_of
from .declaring import describe_in_time, forms_in, problem_declared, variant_declared
from .errors import UsageError, failure_of, users_traceback
from .frameworks import require_gpu, require_tracing, versions
from .launches import Launch
from .parameters import Value
from .references import NoBoundError, Reference, Solved, solve, work_of
from .scripts import Script
from .seeding import seeded
from .workloads import Forms, Workload

Params = Mapping[str, Value]
Buffers = Mapping[str, Buffer]

# The input's, its old version's and two decoys', in two classes.
MOST_KEPT_TIES = 8
OLD_VERSIONS = ("version=old", "version=old_problems")


def parse_tolerance(text: str) -> tuple[float, float] | None:
    try:
        rtol, atol = map(float, text.split(",")) if text else (None, None)
    except ValueError:
        raise UsageError(f"--tolerance takes RTOL,ATOL, such as 1e-4,1e-5, not '{text}'") from None
    return tolerance_of(rtol, atol)


class Bridge:
    def __init__(self, scripts: Mapping[str, Script], follow_reads: Callable[[], None]) -> None:
        self.scripts = scripts
        self.follow_reads = follow_reads
        # A solution may keep its own copy of the Model that another file has given.
        if any(one.has_model and not one.has_solution for one in scripts.values()):
            for script in scripts.values():
                script.problems = [] if script.has_solution else script.problems
        # By a key, since `assay ab` has two of one name.
        self.problems = {
            f"{number} in {file}": (one, file)
            for file, script in scripts.items()
            for number, one in enumerate(script.problems)
        }
        self.old_files: set[str] = set()
        self.settings: Mapping[str, Any] = {}
        self.adopted: set[str] = set()
        self.workloads: dict[str, Workload] = {}
        self.last_prepared = ""
        self.launches: dict[int, Launch] = {}
        self.ties: dict[int, Solved] = {}
        self.numbers = itertools.count()

    def workload(self, problem: str, params: Params) -> Workload:
        declared, file = self.problems[problem]
        self.scripts[file].namespace.enter()
        key = json.dumps([problem, params], sort_keys=True)
        if key not in self.workloads:
            self.workloads[key] = Workload(declared, params)
        return self.workloads[key]

    def key_of(self, name: str, old: bool = False) -> str | None:
        """That of the first problem of this name, which is the new version's, or else of the old."""
        keys = [key for key, (one, _) in self.problems.items() if one.name == name]
        of_old = [key for key in keys if old and self.problems[key][1] in self.old_files]
        return next(iter(of_old + keys), None)

    # Loading.

    def survey(self, file: str) -> dict[str, Any]:
        script = self.scripts[file]
        return {
            "modules": script.modules,
            "versions": versions(),
            "follows_device": script.has_model or script.has_solution,
        }

    def adopt(self, file: str, settings: Mapping[str, Any]) -> None:
        self.settings = settings
        script = self.scripts[file]
        if settings["version"] in OLD_VERSIONS:
            self.old_files.add(file)
        if file in self.adopted or script.variants:
            return
        self.adopted.add(file)
        # KernelBench's models run wherever the run does.
        device = "gpu" if settings["has_gpu"] else "cpu"
        models: list[Any] = [
            one
            for key, (one, _) in self.problems.items()
            if hasattr(one, "variant_of") and key == self.key_of(one.name)
        ]
        # The baseline is the first variant, whichever of the files comes first.
        for model in models:
            if model.name not in self.adopted and (script.has_solution or model in script.problems):
                self.adopted.add(model.name)
                script.variants.append(model.variant_of("Model", None, device))
        if script.has_solution:
            if len(models) != 1:
                raise UsageError(
                    f"{file} defines ModelNew, so it needs one --with file that defines Model"
                )
            name = (
                "ModelNew"
                if script.problems
                else re.sub(r"\W", "_", script.path.stem, flags=re.ASCII)
            )
            name = "ModelNew" if settings["version"] else name
            script.variants.append(models[0].variant_of(name, script.module.ModelNew, device))

    def declare(self, file: str, settings: Mapping[str, Any]) -> dict[str, Any]:
        parse_tolerance(settings["tolerance"])
        self.adopt(file, settings)
        script = self.scripts[file]
        script.namespace.enter()
        if not script.problems and not script.variants and not script.imported_before:
            raise UsageError(f"{file} registers no problem and no variant")
        return {
            "settings": settings,
            "problems": [
                {"key": key, **problem_declared(one, settings["timeout_s"])}
                for key, (one, home) in self.problems.items()
                if home == file
            ],
            "variants": [variant_declared(one, (file, i)) for i, one in enumerate(script.variants)],
        }

    # Problems.

    def describe(self, problem: str, params: Params) -> Forms:
        return forms_in(
            describe_in_time(self.workload(problem, params), self.settings["timeout_s"])
        )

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
        if self.settings["gpu_reference"] and "torch" in sys.modules:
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
        tolerance = parse_tolerance(self.settings["tolerance"]) or workload.problem.tolerance
        device = "cuda" if self.settings["gpu_reference"] else "cpu"
        if device == "cuda" and workload.describe().framework == "torch":
            require_gpu("torch")
        return solve(*self.posed(workload, inputs), tolerance, accuracy, device)

    def identify(self, problem: str, params: Params, inputs: Buffers) -> dict[str, str]:
        """Empty where the reference cannot be traced. Solving it then says why, if that matters."""
        workload = self.workload(problem, params)
        with contextlib.suppress(Exception):
            if workload.describe().framework == "torch":
                require_tracing()
                from .tracing.fingerprint import fingerprint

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
        script = self.scripts[key[0]]
        variant = script.variants[key[1]]
        # After a few shapes torch.compile falls back to eager, and after two it stops specialising.
        workload_key = json.dumps([variant.problem, params])
        if self.last_prepared not in ("", workload_key) and "torch._dynamo" in sys.modules:
            sys.modules["torch._dynamo"].reset()
        self.last_prepared = workload_key
        problem = self.key_of(variant.problem, old=key[0] in self.old_files)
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
