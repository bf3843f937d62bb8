"""The user's files: importing them, once, and telling the harness what each declares."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..api.declarations import Problem, Variant, tolerance_of
from ..errors import MachineError, UsageError, users_traceback
from ..formats.model_files import solutions_among
from ..formats.solutions import solution_name
from ..formats.suites import Suites
from ..frameworks.needs import versions
from .declaring import problem_declared, variant_declared
from .scripts import Script, import_script, late_script, read_script


def parse_tolerance(text: str) -> tuple[float, float] | None:
    try:
        rtol, atol = map(float, text.split(",")) if text else (None, None)
    except ValueError:
        raise UsageError(f"--tolerance takes RTOL,ATOL, such as 1e-4,1e-5, not '{text}'") from None
    return tolerance_of(rtol, atol)


def refusal_of(file: str, error: BaseException) -> Exception:
    cause = str(error) if isinstance(error, UsageError) else users_traceback(error)
    if not isinstance(error, ModuleNotFoundError):
        return UsageError(cause)
    return MachineError(
        f"cannot load {file}: {cause}\n"
        f"The interpreter is {sys.executable}; ASSAY_PYTHON names another."
    )


class Loaded:
    def __init__(self, files: list[str]) -> None:
        self.waiting = list(dict.fromkeys(files))
        self.suites = Suites(self.waiting)
        self.scripts: dict[str, Script] = {}
        self.refusal: Exception | None = None  # for the first file that did not import
        # By a key, since `assay ab` has two of one name. Each with its file.
        self.problems: dict[str, tuple[Problem, str]] = {}
        self.old_files: set[str] = set()
        self.baselines: dict[str, Variant] = {}  # by problem
        self.tolerance: tuple[float, float] | None = None
        self.has_gpu = False
        self.reference_side = ""  # "cpu" or "gpu", where that is forced
        self.is_callers = False  # the process is a user's own, and what it has compiled must stay

    def import_files(self) -> None:
        files, self.waiting = self.waiting, []
        late = solutions_among(files)
        for file in files:
            try:
                if self.suites.has(Path(file)):
                    self.scripts[file] = read_script(file, self.suites)
                else:
                    self.scripts[file] = late_script(file) if file in late else import_script(file)
            except BaseException as error:
                self.refusal = refusal_of(file, error)
                break
        # A solution may keep its own copy of the Model that another file has given.
        if any(one.has_model and not one.has_solution for one in self.scripts.values()):
            for script in self.scripts.values():
                script.problems = [] if script.has_solution else script.problems
        self.problems = {
            f"{number} in {file}": (one, file)
            for file, script in self.scripts.items()
            for number, one in enumerate(script.problems)
        }

    def key_of(self, name: str, old: bool = False) -> str | None:
        """Of the first problem of this name, which is the new version's, or else of the old."""
        keys = [key for key, (one, _) in self.problems.items() if one.name == name]
        of_old = [key for key in keys if old and self.problems[key][1] in self.old_files]
        return next(iter(of_old + keys), None)

    @property
    def device(self) -> str:
        return "gpu" if self.has_gpu else "cpu"

    def add_baseline(self, script: Script, problem: Any) -> None:
        """It is the first variant, whichever of the problem's files comes first."""
        if problem.name not in self.baselines:
            self.baselines[problem.name] = problem.baseline(self.device)
            script.variants.append(self.baselines[problem.name])

    def newest(self) -> list[Any]:
        return [one for key, (one, _) in self.problems.items() if key == self.key_of(one.name)]

    def add_of_suite(self, script: Script, path: Path, is_versioned: bool) -> None:
        own = script.problems
        problem = own[0] if own else self.suites.problem_for(path, self.newest())
        script.variants = []
        self.add_baseline(script, problem)
        script.variants += self.suites.variants_in(path, problem, self.has_gpu, is_versioned)

    def add_models(self, script: Script, is_versioned: bool) -> None:
        """KernelBench's, which run wherever the run does."""
        models = [one for one in self.newest() if hasattr(one, "solution_in")]
        for model in models:
            if script.has_solution or model in script.problems:
                self.add_baseline(script, model)
        if not script.has_solution:
            return
        if len(models) != 1:
            raise UsageError("it defines ModelNew, so it needs one --with file that defines Model")
        solutions = [one.path for one in self.scripts.values() if one.has_solution]
        own = solution_name(script.path, solutions)
        name = "ModelNew" if script.problems or is_versioned else own

        def imported() -> Any:
            return (import_script(str(script.path)) if script.is_late else script).module

        script.variants.append(models[0].solution_in(script.path, name, imported, self.device))

    def load(
        self, file: str, is_versioned: bool, is_old: bool, settings: Mapping[str, Any]
    ) -> dict[str, Any]:
        if self.waiting:
            self.import_files()
        if self.refusal and file not in self.scripts:
            raise self.refusal
        if self.refusal:  # what this one declares may depend on that
            return {"problems": [], "variants": [], "versions": {}, "modules": []}
        self.tolerance = parse_tolerance(settings["tolerance"])
        self.has_gpu, self.reference_side = settings["has_gpu"], settings["reference_side"]
        script = self.scripts[file]
        if is_old:
            self.old_files.add(file)
        if script.is_of_suite:
            self.add_of_suite(script, Path(file), is_versioned)
        elif not script.variants:
            self.add_models(script, is_versioned)
        script.namespace.enter()
        if not (script.problems or script.variants or script.imported_before or script.is_of_suite):
            raise UsageError("it registers no problem and no variant")
        return {
            "problems": [
                {"key": key, **problem_declared(one)}
                for key, (one, home) in self.problems.items()
                if home == file
            ],
            "variants": [variant_declared(one, (file, i)) for i, one in enumerate(script.variants)],
            "versions": versions(),
            "modules": script.modules,
        }
