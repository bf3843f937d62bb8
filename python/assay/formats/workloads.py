"""Finding and reading the workloads of a definition."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..errors import UsageError
from .files import Record, json_lines

SOURCES = ("random", "scalar", "safetensors", "custom")


class Row:
    """One line: a workload itself in SOL-ExecBench, and within a trace in FlashInfer-Bench."""

    def __init__(self, line: Record, path: Path) -> None:
        self.path = path
        self.is_bare = "workload" not in line.members
        self.definition = line.get("definition", str, "")
        self.record = line if self.is_bare else line.record("workload")
        self.record.get("uuid", str)
        axes = self.record.record("axes")
        self.axes: dict[str, int] = {name: axes.get(name, int) for name in axes.members}
        if min(self.axes.values(), default=0) < 0:
            raise UsageError(f"{axes.place} has a size below 0")
        self.sources = self.record.by_name("inputs")
        for source in self.sources.values():
            if (kind := source.get("type", str)) not in SOURCES:
                raise UsageError(f'{source.place}: inputs of type "{kind}" are not supported')
            if kind == "scalar" and not isinstance(source.get("value", object), (int, float)):
                raise UsageError(f'"value" of {source.place} must be a number, true or false')

    def kind_of(self, name: str) -> str:
        return self.sources[name].get("type", str) if name in self.sources else "random"


def rows_in(path: Path) -> list[Row]:
    rows = [Row(line, path) for line in json_lines(path)]
    if not rows:
        raise UsageError(f"{path.name} has no workload")
    return rows


def usual_places(definition: Path) -> list[Path]:
    """Beside it, or at the same place under `workloads` as it has under `definitions`."""
    own = definition.with_suffix(".jsonl")
    trees = [folder for folder in definition.parents if folder.name == "definitions"]
    return [
        own,
        definition.with_name("workload.jsonl"),
        *(tree.with_name("workloads") / own.relative_to(tree) for tree in trees[:1]),
    ]


def rows_of(name: str, definition: Path, given: Sequence[Row]) -> list[Row]:
    """Those that were given for it, or else those in its usual place. Each once."""
    rows = [row for row in given if row.definition in ("", name)]
    if not rows:
        places = usual_places(definition)
        found = next((rows_in(place) for place in places if place.is_file()), [])
        rows = [row for row in found if row.definition in ("", name)]
        if not rows:
            raise UsageError(
                f"{name} has no workloads. Give their file with --with, or put it at "
                + " or ".join(map(str, places[1:]))
            )
    return list({repr(row.record.members): row for row in rows}.values())
