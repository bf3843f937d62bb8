"""GPU MODE's files as they are: a task.yml with its reference, and submissions."""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib
import importlib.util
import inspect
import random
import re
import sys
from collections.abc import Callable, Mapping
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from ..api.declarations import Variant
from ..errors import Unsupported, UsageError
from ..frameworks.seeding import IMPORT_SEED, seeded
from .doubles import without_doubles
from .files import Record, module_from, path_within, plain_name, text_of, yaml_record
from .listed import ListedProblem, Params, listed_solution
from .model_files import nodes_in
from .structures import Hollow, mapped, taken_apart

# Some problems add the seed to their values, which a large one would swamp.
SEED_BITS = 14
# In every byte of what the problem leaves empty: a finite number of any type, and far from zero.
STALE_BYTE = 0x5B
GPU_PACKAGES = ("triton", "helion", "cutlass", "cuda", "cupy", "numba", "tilelang")
NEEDS_GPU = re.compile(
    rf"^\s*(import|from) ({'|'.join(GPU_PACKAGES)})\b|\bcuda_sources\b".encode(), re.MULTILINE
)


class Stale(TorchFunctionMode):
    """An output buffer among the inputs must be the same each time, and hold no earlier answer."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        leaves_empty = (torch.empty, torch.empty_like, torch.empty_strided, torch.Tensor.new_empty)
        if func in leaves_empty and not result.is_meta:
            result.untyped_storage().fill_(STALE_BYTE)
        return result


class TaskModules:
    """A finder, by which the task's files import each other as if they lay in one folder."""

    def __init__(self, task: Record, folder: Path) -> None:
        self.paths: dict[str, Path] = {}
        self.imported: dict[str, ModuleType] = {}
        for file in task.records("files"):
            name, source = path_within(file.get("name", str)), file.get("source", str)
            if Path(source).is_absolute():
                raise UsageError(f"the source path {source!r} leaves its folder")
            if source != "@SUBMISSION@" and name.suffix == ".py":
                self.paths[name.stem] = (folder / source).resolve()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.paths:
            return None
        if not self.paths[name].is_file():
            raise UsageError(f"the task's {name}.py is {self.paths[name]}, which does not exist")
        return importlib.util.spec_from_file_location(name, self.paths[name])

    def enter(self) -> None:
        sys.meta_path[:] = [self, *(one for one in sys.meta_path if type(one) is not TaskModules)]
        for name in self.paths:
            sys.modules.pop(name, None)
        sys.modules.update(self.imported)

    def reference(self) -> ModuleType:
        if "reference" not in self.paths:
            raise UsageError("the task's files have no reference.py")
        self.enter()
        with seeded(IMPORT_SEED):
            module = importlib.import_module("reference")
        self.imported = {name: sys.modules[name] for name in self.paths if name in sys.modules}
        for name in ("generate_input", "ref_kernel"):
            if not hasattr(module, name):
                raise UsageError(
                    f"its reference.py has no {name}. A task that only its own eval.py can run is "
                    "not supported"
                )
        return module


def nodes_of(function: str, nodes: list[ast.AST]) -> list[ast.AST]:
    found = [x for x in nodes if isinstance(x, ast.FunctionDef) and x.name == function]
    return [node for one in found for node in ast.walk(one)]


def unpacked_names(nodes: list[ast.AST]) -> list[str]:
    """What ref_kernel calls the members of its argument."""
    for node in nodes_of("ref_kernel", nodes):
        match node:
            case ast.Assign([ast.Tuple(members)], ast.Name()):
                names = map(ast.unparse, members)
                return [name.strip("_") or f"data_{i}" for i, name in enumerate(names)]
    return []


def checks_properties(nodes: list[ast.AST]) -> bool:
    """Whether no answer is compared with the reference's, as where eigenvectors have any sign."""
    uses = [x for x in nodes if isinstance(x, ast.Name) and x.id == "ref_kernel"]
    return bool(nodes_of("check_implementation", nodes)) and not uses


def workloads_in(task: Record, key: str, generate: Callable[..., Any]) -> list[Params]:
    """With every argument but the seed. Those that differ only in that are one."""
    signature = inspect.signature(generate)
    found: list[Params] = []
    seed = {"seed": 0} if "seed" in signature.parameters else {}
    for one in task.records(key, []):
        try:
            bound = signature.bind(**{**one.members, **seed})
        except TypeError as error:
            raise UsageError(f"{one.place} does not fit generate_input: {error}") from None
        bound.apply_defaults()
        found.append({name: x for name, x in bound.arguments.items() if name != "seed"})
    return found


def as_variant(kernel: Callable[[Any], Any]) -> Callable[..., Any]:
    def launch(structure: Hollow, **tensors: Any) -> Any:
        with torch.no_grad():
            result = kernel(structure.filled(tensors))
        if any(x.dtype == torch.float64 for x in tensors.values()):
            return result
        # A reference may work in float64 and leave its result so. GPU MODE compares no types.
        return mapped(
            result, torch.Tensor, lambda y, _: y.float() if y.dtype == torch.float64 else y
        )

    return launch


def building_beside_inputs(reference: Callable[..., Any]) -> Callable[..., Any]:
    """One that builds its modules at each call would draw their weights on the CPU, for seconds."""

    @functools.wraps(reference)
    def placed(structure: Hollow, **tensors: Any) -> Any:
        with torch.device(next(iter(tensors.values())).device):
            return reference(structure, **tensors)

    return placed


def objection_of(check: Callable[..., Any], inputs: Params, outputs: Mapping[str, Any]) -> str:
    """The check returns a message, or whether all is well and a message."""
    tensors = {name: x.clone() for name, x in inputs.items() if torch.is_tensor(x)}
    device = next(iter(tensors.values())).device
    results = tuple(y.to(device, copy=True) for y in outputs.values())
    said = check(inputs["structure"].filled(tensors), results[0] if "out" in outputs else results)
    is_right, message = said if isinstance(said, tuple) else (not said, said)
    return "" if is_right else f"check_implementation says: {message}"


def said_by(submission: Path) -> Record:
    """The constants that it makes attributes of custom_kernel."""
    said = {}
    for node in nodes_in(submission) or []:
        match node:
            case ast.Assign([ast.Attribute(ast.Name("custom_kernel"), name)], value):
                with contextlib.suppress(ValueError, TypeError):
                    said[name] = ast.literal_eval(value)
    return Record(said, "custom_kernel")


class Task(ListedProblem):
    # Its own examples replay CUDA graphs, each of which has one place for its result.
    results_are_scratch = True

    def __init__(self, path: Path) -> None:
        task = yaml_record(path)
        if task.get("multi_gpu", bool, False):
            raise UsageError("multi_gpu tasks are not supported")
        if (language := task.get("lang", str, "py")) != "py":
            raise UsageError(
                f'tasks with lang "{language}" are not supported, only those with "py"'
            )
        self.modules = TaskModules(task, path.parent)
        module = self.modules.reference()
        self.generate = module.generate_input
        nodes = nodes_in(self.modules.paths["reference"]) or []
        self.names = unpacked_names(nodes)
        tests, benchmarks = (workloads_in(task, x, self.generate) for x in ("tests", "benchmarks"))
        if not tests and not benchmarks:
            raise UsageError('it has no "tests" and no "benchmarks"')
        name = plain_name(path.parent.name if path.stem == "task" else path.stem)
        reference = as_variant(module.ref_kernel)
        super().__init__(name, reference, [path], tests or benchmarks, benchmarks or tests)
        code = text_of(self.modules.paths["reference"])
        self.for_bounds = without_doubles(reference, code)
        if "nn.Module" in code:
            self.for_bounds = building_beside_inputs(self.for_bounds)
        if checks_properties(nodes):
            self.own_check = lambda inputs: functools.partial(
                objection_of, module.check_implementation, inputs
            )

    def make_inputs(self, /, **params: Any) -> dict[str, Any]:
        """A task from GPU MODE"""
        if "seed" in inspect.signature(self.generate).parameters:
            params["seed"] = random.getrandbits(SEED_BITS)  # which assay has seeded
        with Stale():
            data = self.generate(**params)
        reserved = {"structure", "tensors", "out", *(f"out{i}" for i in range(10))}
        structure, tensors = taken_apart(data, self.names, reserved)
        self.domain |= dict.fromkeys(structure.held_as_bytes(), "fixed")  # as all fp8 is
        return {"structure": structure, **tensors}

    def with_other_arrays(self, made: Mapping[str, Any]) -> list[Params]:
        """A list or a dict may be longer at other sizes, as one of experts' weights is."""
        data = made["structure"].value
        members = data if isinstance(data, tuple) else [data]
        return self.listed if any(isinstance(one, (list, dict)) for one in members) else []

    def submission(self, path: Path, name: str, has_gpu: bool) -> Variant:
        def load() -> Callable[..., Any]:
            self.modules.enter()
            try:
                module = module_from(path)
            except ModuleNotFoundError as error:
                if error.name not in GPU_PACKAGES:
                    raise
                raise Unsupported(f"it needs Python's package {error.name}") from None
            if not hasattr(module, "custom_kernel"):
                raise UsageError(f"{path.name} defines no custom_kernel")
            return as_variant(module.custom_kernel)

        device = "gpu" if has_gpu or NEEDS_GPU.search(path.read_bytes()) else "cpu"
        return listed_solution(
            self.name, name, load, said_by(path), file=path, device=device, idea="the submission"
        )
