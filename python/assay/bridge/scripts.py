"""Importing a user's file, and taking what it declares."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import sys
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from ..api import declarations
from ..api.declarations import Problem, Variant
from ..errors import PACKAGE
from ..frameworks.seeding import IMPORT_SEED, seeded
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
    name = path.stem if path.stem.isidentifier() else "script"
    while name in sys.modules:
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    vars(module)["__assay_script__"] = True
    # From the source, since cached bytecode misses an edit within the same second.
    with seeded(IMPORT_SEED):
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))

    script = Script(path, module, module_files())
    if script.has_model and not declarations.declared:
        importlib.import_module("..formats.kernelbench", __package__).ModelProblem(module, path)
    script.problems = [one for one in declarations.declared if isinstance(one, Problem)]
    script.variants = [one for one in declarations.declared if isinstance(one, Variant)]
    declarations.declared.clear()
    return script
