"""Serves the parent from this interpreter, and answers the engine's calls."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any

from .. import library
from ..errors import failure_of
from ..frameworks.needs import require_tracing
from .loading import Loaded
from .reads import Reads
from .verbs import Verbs


class Callbacks:
    """Nothing may be raised through C, and an answer must outlive its call."""

    def __init__(self, verbs: Verbs) -> None:
        self.verbs = verbs
        self.kept = ctypes.create_string_buffer(1)
        self.requests = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(self.request)
        self.launches = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int64)(self.launch)

    def keep(self, answer: Any) -> int:
        text = json.dumps(answer or {}, ensure_ascii=False)
        self.kept = ctypes.create_string_buffer(text.encode(errors="replace"))
        return ctypes.addressof(self.kept)

    def request(self, text: bytes) -> int:
        try:
            arguments = json.loads(text)
            return self.keep(getattr(self.verbs, arguments.pop("verb"))(**arguments))
        except BaseException as error:
            return self.keep(failure_of(error))

    def launch(self, handle: int) -> int | None:
        try:
            self.verbs.launches[handle].run()
        except BaseException as error:
            return self.keep(failure_of(error))
        return None


def import_tracer() -> None:
    """Here once, rather than in every worker. Whatever fails is met again where it is needed."""
    with contextlib.suppress(Exception):
        require_tracing()
        importlib.import_module("..bounds", __package__)
        importlib.import_module("torch._dynamo")


def main(libassay: str, files: list[str]) -> None:
    library.hosting = Path(libassay).parent
    # Then torch.cuda.is_available() leaves CUDA alone, and this process can still fork.
    os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
    sys.stdout = sys.stderr  # which a worker that is killed has written already

    # The user's frameworks come first: they may need newer copies of the libraries that both use.
    reads = Reads()
    sys.addaudithook(reads)
    gc.disable()  # collecting is a third of PyTorch's import, and finds nothing
    loaded = Loaded(files)
    if "torch" in sys.modules and loaded.problems and not loaded.refusal:
        import_tracer()
    gc.freeze()  # forks then share these pages
    gc.enable()

    # Global, since compiled plug-ins look for its symbols there.
    harness = ctypes.CDLL(libassay, ctypes.RTLD_GLOBAL)
    callbacks = Callbacks(
        Verbs(loaded, lambda: reads.follow(lambda one: harness.assay_file_read(os.fsencode(one))))
    )
    harness.assay_attach(callbacks.requests, callbacks.launches)
    host = os.getpid()
    harness.assay_serve()
    if os.getpid() != host:
        os._exit(0)  # what the files do at exit, such as removing a folder, is the host's to do
