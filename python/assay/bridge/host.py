"""Serves the parent from this interpreter, and answers the engine's calls."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import importlib
import os
import re
import sys
from pathlib import Path

from .. import library
from ..frameworks.needs import require_tracing
from .callbacks import Callbacks
from .loading import Loaded
from .reads import Reads
from .verbs import Verbs


def import_tracer() -> None:
    """Here once, rather than in every worker."""
    require_tracing()
    importlib.import_module("..bounds", __package__)
    importlib.import_module("torch._dynamo")


def import_frameworks_of(files: list[str]) -> None:
    """By their text, which need not compile. Whatever fails is met again when they are imported."""
    text = b"\n".join(Path(file).read_bytes() for file in files)
    for name in ("numpy", "torch", "triton", "cupy", "numba"):
        if re.search(rb"^(import|from) [\w., ]*\b%b\b" % name.encode(), text, re.MULTILINE):
            with contextlib.suppress(Exception):
                importlib.import_module(name)


def main(libassay: str, files: list[str]) -> None:
    """After `--later`, the files are imported only by the forks, each time afresh."""
    is_stem = files[0] == "--later"
    files = files[is_stem:]
    library.hosting = Path(libassay).parent
    # Then torch.cuda.is_available() leaves CUDA alone, and this process can still fork.
    os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
    sys.stdout = sys.stderr  # which a worker that is killed has written already

    # The user's frameworks come first: they may need newer copies of the libraries that both use.
    reads = Reads()
    sys.addaudithook(reads)
    gc.disable()  # collecting is a third of PyTorch's import, and finds nothing
    loaded = Loaded(files)
    if is_stem:
        import_frameworks_of(files)
    else:
        loaded.import_files()
    shelf = None
    if "torch" in sys.modules and (is_stem or (loaded.problems and not loaded.refusal)):
        with contextlib.suppress(Exception):  # which is met again where the tracer is needed
            import_tracer()
            shelf = importlib.import_module(".shelf", __package__).Shelf() if is_stem else None
    sys.dont_write_bytecode |= is_stem  # which would hide a second edit within the same second
    gc.freeze()  # forks then share these pages
    gc.enable()

    # Global, since compiled plug-ins look for its symbols there.
    harness = ctypes.CDLL(libassay, ctypes.RTLD_GLOBAL)

    def follow_reads() -> None:
        reads.follow(lambda one: harness.assay_file_read(os.fsencode(one)))

    callbacks = Callbacks(Verbs(loaded, follow_reads, shelf))
    harness.assay_attach(callbacks.requests, callbacks.launches)
    host = os.getpid()
    harness.assay_serve()
    if os.getpid() != host:
        os._exit(0)  # what the files do at exit, such as removing a folder, is the host's to do
