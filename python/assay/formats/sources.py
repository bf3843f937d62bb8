"""A solution.json of SOL-ExecBench or FlashInfer-Bench: its sources, and how they are loaded."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import importlib
import importlib.machinery
import importlib.util
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

from ..api.declarations import Variant
from ..errors import Unsupported, UsageError
from .definitions import Definition
from .files import Record, path_within, text_of
from .listed import listed_solution

# Those that need a package of their own, by what they import.
PACKAGES = {
    "triton": "triton",
    "cute_dsl": "cutlass",
    "cutile": "cuda.tile",
    "tilelang": "tilelang",
    "cudnn_frontend": "cudnn",
}
COMPILED = {"cpp", "cuda", "cuda_cpp", "cublas", "cutlass"}
ON_GPU = {*PACKAGES, *COMPILED} - {"cpp"}
COMPILED_SUFFIXES = (".cu", ".cpp", ".cc", ".cxx", ".c")


def package(name: str, need: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise Unsupported(f"{need} needs Python's package {error.name}") from None


def content_of(source: Record, folder: Path) -> str:
    """One without a content is a file beside the solution's."""
    name = source.get("path", str)
    if (content := source.get("content", str, None)) or not (folder / name).exists():
        return str(source.get("content", str) if content is None else content)
    if not (folder / name).resolve().is_relative_to(folder):
        raise UsageError(f"the source path {name!r} leaves its folder")
    return text_of(folder / name)


class Sources:
    def __init__(self, record: Record, path: Path) -> None:
        self.path, self.spec = path, record.record("spec")
        self.name, self.definition = record.get("name", str), record.get("definition", str)
        # SOL-ExecBench's has a list, and FlashInfer-Bench's one language.
        self.is_sol = "languages" in self.spec.members
        self.languages = set(
            self.spec.strings("languages") if self.is_sol else [self.spec.get("language", str)]
        )
        self.contents: dict[PurePosixPath, str] = {}
        for source in record.records("sources"):
            name = path_within(source.get("path", str))
            if name in self.contents:
                raise UsageError(f"it has two sources called {name}")
            self.contents[name] = content_of(source, path.parent)
        entry, _, self.symbol = self.spec.get("entry_point", str).partition("::")
        self.entry = path_within(entry)
        if self.entry not in self.contents or not self.symbol:
            raise UsageError("its entry_point must be FILE::FUNCTION, with one of its sources")
        self.options = self.spec.record("compile_options", {})
        digest = hashlib.sha256(repr((self.contents, self.spec.members)).encode()).hexdigest()
        self.module_name = f"solution_{digest[:16]}"

    def write(self) -> Path:
        """Where PyTorch keeps what it builds, and only once, so that nothing is built twice."""
        root = os.environ.get("TORCH_EXTENSIONS_DIR") or extensions().get_default_build_root()
        folder = Path(root).absolute() / f"{self.module_name}_sources"
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=folder.parent))
            for name, content in self.contents.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_text(content, "utf-8")
            try:
                draft.rename(folder)
            except OSError:  # another process was first
                shutil.rmtree(draft)
        return folder

    def imported(self, folder: Path) -> Any:
        """Its files may import each other by their names, or as members of one package."""
        sys.path[:0] = [str((folder / self.entry).parent), str(folder)]
        spec = importlib.machinery.ModuleSpec(self.module_name, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[self.module_name] = importlib.util.module_from_spec(spec)
        parts = self.entry.with_suffix("").parts
        module = importlib.import_module(".".join([self.module_name, *parts]))
        # Under `assay ab` the other version has files of the same names.
        for name, other in list(sys.modules.items()):
            file = vars(other).get("__file__") if isinstance(other, ModuleType) else None
            if str(file).startswith(str(folder)) and not name.startswith(self.module_name):
                del sys.modules[name]
        return module

    def compiled(self, folder: Path) -> Any:
        files = [str(folder / name) for name in self.contents if name.suffix in COMPILED_SUFFIXES]
        needs = self.languages | set(self.spec.strings("dependencies", []))
        includes, libraries = [str(folder)], self.options.strings("ld_flags", [])
        if "cutlass" in needs:
            cutlass = Path(os.environ.get("CUTLASS_DIR", "/usr/local/cutlass"))
            if not (cutlass / "include").is_dir():
                raise Unsupported(f"CUTLASS is not in {cutlass}: set CUTLASS_DIR")
            includes += [str(cutlass / "include"), str(cutlass / "tools/util/include")]
        if with_cuda := self.languages != {"cpp"}:
            toolkit = extensions().CUDA_HOME
            if toolkit is None:
                raise Unsupported("there is no CUDA toolkit to compile it: set CUDA_HOME")
            libraries += [f"-L{toolkit}/lib64", f"-L{toolkit}/lib64/stubs", "-lcuda", "-lcublas"]
        flags = {
            "extra_cflags": self.options.strings("cflags", []),
            "extra_cuda_cflags": self.options.strings("cuda_cflags", []),
            "extra_ldflags": libraries,
            "extra_include_paths": includes,
        }
        binding = self.spec.get("binding", str, "torch" if self.is_sol else "tvm-ffi")
        if binding == "torch":
            return extensions().load(self.module_name, files, with_cuda=with_cuda, **flags)
        if binding != "tvm-ffi":
            raise Unsupported(f'the binding "{binding}" is not supported')
        return package("tvm_ffi.cpp", "the binding tvm-ffi").load(
            self.module_name,
            cpp_files=[file for file in files if not file.endswith(".cu")],
            cuda_files=[file for file in files if file.endswith(".cu")],
            build_directory=str(folder.with_name(self.module_name)),
            **flags,
        )

    def function(self) -> Any:
        for language in sorted(self.languages - {"pytorch", "python"} - COMPILED):
            if language not in PACKAGES:
                raise Unsupported(f'the language "{language}" is not supported')
            package(PACKAGES[language], f'the language "{language}"')
        folder = self.write()
        if not self.languages & COMPILED:
            module = self.imported(folder)
        else:
            try:
                module = self.compiled(folder)
            except RuntimeError as error:  # it holds all that the build has printed
                lines = str(error).replace(f"{folder}/", "").splitlines()
                errors = [line for line in lines if re.search(r"\berror[: ]", line)]
                raise UsageError("\n".join(["it did not compile:", *(errors or lines)])) from None
        if not hasattr(module, self.symbol):
            raise UsageError(f"{self.entry} defines no {self.symbol}")
        return getattr(module, self.symbol)

    def variant(self, problem: Definition, name: str, has_gpu: bool) -> Variant:
        writes = self.spec.get("destination_passing_style", bool, True)

        def load() -> Callable[..., Any]:
            return (problem.writing if writes else problem.returning)(self.function())

        late = listed_solution(
            problem.name,
            name,
            load,
            self.spec,
            file=self.path,
            device="gpu" if has_gpu or self.languages & ON_GPU else "cpu",
            idea=f"a solution in {' and '.join(sorted(self.languages))}",
        )
        origin = functools.partial(problem.origin, self.name)
        return dataclasses.replace(late, origin=origin, gets_zeros=writes and self.is_sol)


def extensions() -> Any:
    return importlib.import_module("torch.utils.cpp_extension")
