"""Which release of CUDA a wheel works with, and where that one's libraries lie.

Nothing here imports PyTorch, which takes seconds.
"""

from __future__ import annotations

import ctypes
import importlib.util
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

MAJORS = (13, 12)
# NVIDIA's packages for CUDA 12 have a folder each. Later ones share one.
PACKAGES_OF_12 = ("cuda_runtime", "cuda_cupti", "cublas", "cufft", "cuda_nvrtc", "nvjitlink")
USUAL_TOOLKIT = Path("/usr/local/cuda")


@dataclass(frozen=True)
class Runtime:
    major: int
    folders: list[Path]  # none where the loader finds the libraries by itself

    def load(self) -> None:
        """The loader then gives these to whatever asks for their names."""
        for name in (f"libcudart.so.{self.major}", f"libcupti.so.{self.major}"):
            found = [folder / name for folder in self.folders if (folder / name).exists()]
            if found and not can_load(name, os.RTLD_NOLOAD):
                ctypes.CDLL(str(found[0]))


def can_load(name: str, mode: int = os.RTLD_LOCAL) -> bool:
    try:
        ctypes.CDLL(name, mode)
    except OSError:
        return False
    return True


def readable(folders: Iterable[Path]) -> list[Path]:
    return [folder.absolute() for folder in folders if os.access(folder, os.R_OK | os.X_OK)]


def torch_folder() -> Path | None:
    spec = importlib.util.find_spec("torch")
    return Path(spec.origin).parent if spec and spec.origin else None


def major_of_torch() -> int | None:
    folder = torch_folder()
    if folder is None or not (folder / "version.py").exists():
        return None
    found = re.search(rb"^cuda\b.*= *['\"](\d+)\.", (folder / "version.py").read_bytes(), re.M)
    return int(found[1]) if found else None


def major_of_driver() -> int | None:
    """Asking does not start CUDA, so the process can still fork."""
    if not can_load("libcuda.so.1"):
        return None
    version = ctypes.c_int()
    ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    return version.value // 1000


def from_pip(major: int, kind: str) -> list[Path]:
    """The `lib` or `bin` folders of NVIDIA's packages, first those that lie beside PyTorch."""
    torch = torch_folder()
    sites = dict.fromkeys([*([torch.parent] if torch else []), *map(Path, sys.path)])
    packages = PACKAGES_OF_12 if major == 12 else (f"cu{major}",)
    folders = (site / "nvidia" / one / kind for site in sites for one in packages)
    return readable(folders)


def installations(major: int) -> Iterator[list[Path]]:
    """The folders of each that there may be, the best first."""
    yield from_pip(major, "lib")
    nvcc = shutil.which("nvcc")
    beside_nvcc = nvcc and Path(nvcc).resolve().parent.parent
    for top in (sys.base_prefix, beside_nvcc, os.environ.get("CUDA_HOME"), USUAL_TOOLKIT):
        if top:
            folders = [*Path(top).glob("targets/*/lib"), Path(top, "extras/CUPTI/lib64")]
            # Only that of pip's nvcc: a prefix's own `lib` has much that is not CUDA's.
            folders += [Path(top, "lib")] if Path(top).match("nvidia/cu*") else []
            yield readable(folders)


def runtime_of(major: int) -> Runtime | None:
    name = f"libcudart.so.{major}"
    for folders in installations(major):
        if any((folder / name).exists() for folder in folders):
            return Runtime(major, folders)
    return Runtime(major, []) if can_load(name) else None


def find_runtime() -> Runtime | None:
    """That of ASSAY_CUDA, or else of PyTorch, or else the newest that the driver can run."""
    if wanted := os.environ.get("ASSAY_CUDA"):
        if wanted not in map(str, MAJORS):
            raise ImportError(f"ASSAY_CUDA takes 12 or 13, not '{wanted}'")
        if runtime := runtime_of(int(wanted)):
            return runtime
        raise ImportError(
            f"ASSAY_CUDA is {wanted}, and libcudart.so.{wanted} was not found: "
            f"pip install 'cuda-toolkit[cudart,cupti]=={wanted}.*'"
        )
    of_torch = major_of_torch()
    if of_torch in MAJORS and (runtime := runtime_of(of_torch)):
        return runtime
    newest = major_of_driver() or MAJORS[0]
    # One that is too new comes last, and then says that it is.
    return next(filter(None, map(runtime_of, sorted(MAJORS, key=lambda one: one > newest))), None)
