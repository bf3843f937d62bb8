"""Importing a user's file, and taking what it declares."""

from __future__ import annotations

import functools
import importlib
import sys
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from ..api import declarations
from ..api.declarations import Problem, Variant
from ..errors import PACKAGE
from ..formats.files import module_from
from ..formats.suites import Suites
from .namespaces import INSTALLED, Namespace, file_of, namespace_of


@dataclass
class Script:
    path: Path
    module: ModuleType
    modules: list[str]  # the files that it, and the scripts before it, may run code from
    problems: list[Problem] = field(default_factory=list)
    variants: list[Variant] = field(default_factory=list)
    imported_before: bool = False  # by an earlier script, which then has its declarations
    is_late: bool = False  # a KernelBench solution, which only its own worker imports
    is_of_suite: bool = False  # another project's file, which a reader has read

    @functools.cached_property
    def namespace(self) -> Namespace:
        return namespace_of(self.path.parent)

    @property
    def has_model(self) -> bool:
        return hasattr(self.module, "Model") and hasattr(self.module, "get_inputs")

    @property
    def has_solution(self) -> bool:
        return self.is_late or hasattr(self.module, "ModelNew")


def module_files() -> list[str]:
    """Of an installed package only its first file, which a new version replaces too."""
    files = {str(path) for path in Path(PACKAGE).rglob("*.py")}
    for name, module in list(sys.modules.items()):
        file = file_of(module)
        if file and ("." not in name or not file.startswith(INSTALLED)):
            files.add(file)
    return sorted(files | {file_of(one.module) for one in Namespace.seen.values()} - {""})


def late_script(file: str) -> Script:
    path = Path(file).resolve()
    return Script(path, ModuleType(path.stem), [*module_files(), str(path)], is_late=True)


def import_script(file: str) -> Script:
    path = Path(file).resolve()
    # One that an earlier script has imported has declared its things already.
    for module in list(sys.modules.values()):
        if file_of(module) == str(path) and not vars(module).get("__assay_script__"):
            return Script(path, module, module_files(), imported_before=True)
    namespace_of(path.parent).enter()
    module = module_from(path, __assay_script__=True)
    script = Script(path, module, module_files())
    if script.has_model and not declarations.declared:
        importlib.import_module("..formats.kernelbench", __package__).ModelProblem(module, path)
    script.problems = [one for one in declarations.declared if isinstance(one, Problem)]
    script.variants = [one for one in declarations.declared if isinstance(one, Variant)]
    declarations.declared.clear()
    return script


def read_script(file: str, suites: Suites) -> Script:
    path = Path(file).resolve()
    namespace_of(path.parent).enter()
    problem = suites.read(Path(file))
    declarations.declared.clear()
    files = sorted({*module_files(), *map(str, problem.files if problem else [])})
    problems: list[Problem] = [problem] if problem else []
    return Script(path, ModuleType(path.stem), files, problems, is_of_suite=True)
