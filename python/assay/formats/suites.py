"""The given files of GPU MODE, SOL-ExecBench and FlashInfer-Bench, and what each adds."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..api.declarations import Variant
from ..errors import UsageError
from .files import json_record, plain_name, text_of
from .listed import BASELINE, ListedProblem
from .model_files import declares_itself, nodes_in
from .solutions import solution_name
from .workloads import Row, rows_in

TASKS = (".yml", ".yaml")


def reader(name: str) -> Any:
    """Each imports PyTorch, which other files may do without."""
    return importlib.import_module(f".{name}", __package__)


class Suites:
    """No code of a solution runs here."""

    def __init__(self, files: Sequence[str]) -> None:
        self.paths = [Path(file) for file in files]
        self.solutions: dict[Path, Any] = {}

    def has(self, path: Path) -> bool:
        if path.suffix != ".py":
            return True
        text = path.read_bytes()
        has_task = any(one.suffix in TASKS for one in self.paths)
        looks_so = b"custom_kernel" in text and b"from task import" in text
        has_task = has_task and b"class Model" not in text  # which is KernelBench's
        return (has_task or looks_so) and not declares_itself(nodes_in(path) or [])

    @functools.cached_property
    def rows(self) -> list[Row]:
        return [
            row for one in self.paths if one.suffix == ".jsonl" for row in rows_in(one.resolve())
        ]

    def read(self, path: Path) -> ListedProblem | None:
        """The problem in the file, if it is one's."""
        problem = None
        if path.suffix in TASKS:
            problem = reader("gpu_mode").Task(path.resolve())
        elif path.suffix == ".json":
            record = json_record(text_of(path), path.name)
            if "sources" in record.members or "spec" in record.members:
                self.solutions[path] = reader("sources").Sources(record, path.resolve())
            elif "axes" in record.members or "reference" in record.members:
                problem = reader("definitions").Definition(record, path.resolve(), self.rows)
            else:
                raise UsageError("it is neither a definition nor a solution")
        return problem

    def name_of(self, path: Path) -> str:
        """Its own, and where others have that too, its file's and its folders'."""
        places = {one: one.resolve() for one in self.paths if one.suffix == ".py"}
        for one, sources in self.solutions.items():
            places[one] = one.resolve().with_suffix("") / plain_name(sources.name)
        return solution_name(places[path], [Path(BASELINE), *places.values()])

    def problem_for(self, path: Path, problems: Sequence[Any]) -> Any:
        """That of a solution or of workloads."""
        if path.suffix == ".py":
            tasks = [one for one in problems if hasattr(one, "submission")]
            if len(tasks) != 1:
                raise UsageError("it is a submission, so it needs one --with task.yml")
            return tasks[0]
        definitions = {one.own_name: one for one in problems if hasattr(one, "own_name")}
        if path in self.solutions:
            wanted = {self.solutions[path].definition}
        else:
            wanted = {row.definition for row in rows_in(path)}
        if wanted == {""} and len(definitions) > 1:
            raise UsageError("its workloads name no definition, and several are given")
        for name, one in definitions.items():
            if wanted & {name, ""}:
                return one
        raise UsageError(f"it needs a further --with, for the definition {max(wanted)}".rstrip())

    def variants_in(
        self, path: Path, problem: Any, has_gpu: bool, is_versioned: bool
    ) -> list[Variant]:
        sources = self.solutions.get(path)
        if sources is None and path.suffix != ".py":
            return []
        name = "solution" if is_versioned else self.name_of(path)
        if sources:
            return [sources.variant(problem, name, has_gpu)]
        return [problem.submission(path.resolve(), name, has_gpu)]
