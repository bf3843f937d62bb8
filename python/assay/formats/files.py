"""Reading other projects' files, with errors that say where the mistake is."""

from __future__ import annotations

import importlib.util
import json
import re
import sys
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

from ..errors import UsageError
from ..frameworks.seeding import IMPORT_SEED, seeded

KIND_NAMES = {str: "a string", int: "an integer", bool: "true or false", list: "a list"}
REQUIRED = object()


def plain_name(name: str) -> str:
    return re.sub(r"\W", "_", name, flags=re.ASCII)


class Record:
    """An object of a JSON or YAML file."""

    def __init__(self, members: Any, place: str) -> None:
        if not isinstance(members, Mapping) or not all(isinstance(key, str) for key in members):
            raise UsageError(f"{place} must be an object with named members")
        self.members, self.place = dict(members), place

    def get(self, key: str, kind: type, default: Any = REQUIRED) -> Any:
        value = self.members.get(key)
        if value is None and default is REQUIRED:
            raise UsageError(f'{self.place} has no "{key}"')
        if value is not None and kind is not object and type(value) is not kind:
            raise UsageError(f'"{key}" of {self.place} must be {KIND_NAMES[kind]}')
        return default if value is None else value

    def strings(self, key: str, default: Any = REQUIRED) -> list[str]:
        values = self.get(key, list, default)
        if not all(isinstance(value, str) for value in values):
            raise UsageError(f'"{key}" of {self.place} must be a list of strings')
        return list(values)

    def record(self, key: str, default: Any = REQUIRED) -> Record:
        return Record(self.get(key, object, default), f'"{key}" of {self.place}')

    def by_name(self, key: str) -> dict[str, Record]:
        found = self.record(key)
        return {name: found.record(name) for name in found.members}

    def records(self, key: str, default: Any = REQUIRED) -> list[Record]:
        return [
            Record(one, f'entry {number} in "{key}" of {self.place}')
            for number, one in enumerate(self.get(key, list, default), 1)
        ]


def text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"cannot read {path}: {error}") from None


def json_record(text: str, place: str) -> Record:
    try:
        return Record(json.loads(text), place)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{place} is not JSON: {error}") from None


def json_lines(path: Path) -> list[Record]:
    lines = enumerate(text_of(path).split("\n"), 1)
    return [json_record(line, f"line {n} of {path.name}") for n, line in lines if line.strip()]


def yaml_record(path: Path) -> Record:
    import yaml

    try:
        return Record(yaml.safe_load(text_of(path)), path.name)
    except (yaml.YAMLError, RecursionError) as error:
        raise UsageError(f"{path.name} is not YAML: {error}") from None


def path_within(name: str) -> PurePosixPath:
    """A file's place in the folder that a problem or a solution is put into."""
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in name:
        raise UsageError(f"the source path {name!r} leaves its folder")
    return path


def module_from(path: Path, **marks: Any) -> ModuleType:
    """Runs the file, under its own name if no other module has that."""
    name = path.stem if path.stem.isidentifier() else "script"
    while name in sys.modules:
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    vars(module).update(marks)
    # From the source, since cached bytecode misses an edit within the same second.
    with seeded(IMPORT_SEED):
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module
