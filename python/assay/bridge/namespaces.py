"""Which of the user's modules a script gets, where two folders or revisions have one of a name."""

from __future__ import annotations

import functools
import importlib.util
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import ClassVar

INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def file_of(module: object) -> str:
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return file if isinstance(file, str) else ""


def users_place(name: str, module: object) -> Path | None:
    """The file, or the folder of a package without one. None unless the module is the user's."""
    spec = vars(module).get("__spec__") if isinstance(module, ModuleType) else None
    folders = getattr(getattr(spec, "submodule_search_locations", None), "_path", None)
    place = file_of(module) or (folders[0] if folders else "")
    ours = name.partition(".")[0] in ("assay", "__main__")
    return Path(place).resolve() if place and not ours and not place.startswith(INSTALLED) else None


@dataclass(eq=False)
class Seen:
    name: str
    module: ModuleType
    place: Path
    importer: Namespace


class Namespace:
    """That of the scripts in one folder. Scripts share all modules that they have no rival of.

    A folder may lie in a git revision that `assay ab` has unpacked, which an empty .git marks.
    Whatever its scripts import from the repository then comes from that revision.
    """

    current: ClassVar[Namespace | None] = None
    seen: ClassVar[dict[int, Seen]] = {}  # by the module's id
    modules_counted: ClassVar[int] = 0

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        marker = next(iter(gits_above(folder)), None)
        self.revision = (
            marker.parent if marker and marker.is_file() and not marker.read_bytes() else None
        )
        self.repository = next((git.parent for git in gits_above(Path.cwd())), None)
        self.rivals: dict[Seen, bool] = {}

    def in_revision(self, place: Path) -> Path | None:
        if not self.revision or not self.repository or not place.is_relative_to(self.repository):
            return None
        earlier = self.revision / place.relative_to(self.repository)
        return earlier if earlier.exists() and earlier.resolve() != place else None

    def has_rival_of(self, one: Seen) -> bool:
        if one.importer is self or (self.revision and "__assay_script__" in vars(one.module)):
            return False
        theirs = one.importer.revision
        if theirs and (one.place.is_relative_to(theirs) or one.importer.in_revision(one.place)):
            return True
        if self.in_revision(one.place):
            return True
        top = self.folder / one.name.partition(".")[0]
        beside = [place for place in (top, top.with_suffix(".py")) if place.exists()]
        return bool(beside) and not any(map(one.place.is_relative_to, beside))

    def note_imports(self) -> None:
        if len(sys.modules) == Namespace.modules_counted:
            return
        for name, module in list(sys.modules.items()):
            if id(module) not in self.seen and (place := users_place(name, module)):
                self.seen[id(module)] = Seen(name, module, place, self)

    def enter(self) -> None:
        """Before any of a script's code runs, since a function may import too."""
        left = Namespace.current
        if left is self:
            return
        Namespace.current = self
        if left:
            left.note_imports()
            if left.revision:
                sys.meta_path.remove(left)
                sys.path.remove(str(left.folder))
        if self.revision:
            sys.meta_path.insert(0, self)
        if str(self.folder) in sys.path:
            sys.path.remove(str(self.folder))
        sys.path.insert(0, str(self.folder))

        for one in self.seen.values():
            if one not in self.rivals:
                self.rivals[one] = self.has_rival_of(one)
            if self.rivals[one] and sys.modules.get(one.name) is one.module:
                del sys.modules[one.name]
        for one in self.seen.values():
            if not self.rivals[one]:
                sys.modules.setdefault(one.name, one.module)
        Namespace.modules_counted = len(sys.modules)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """As Python's own finders do, but with the revision's file in place of today's."""
        specs = (one.find_spec(name, path, target) for one in sys.meta_path if one is not self)
        spec = next(filter(None, specs), None)
        if not spec or not spec.has_location or name.partition(".")[0] == "assay":
            return spec
        earlier = self.in_revision(Path(str(spec.origin)).resolve())
        moved = importlib.util.spec_from_file_location(name, earlier) if earlier else None
        if moved and moved.submodule_search_locations:
            # What git does not track, such as a built extension, is only in today's folder.
            moved.submodule_search_locations += spec.submodule_search_locations or []
        return moved or spec


def gits_above(folder: Path) -> list[Path]:
    return [place / ".git" for place in (folder, *folder.parents) if (place / ".git").exists()]


@functools.cache
def namespace_of(folder: Path) -> Namespace:
    return Namespace(folder)
