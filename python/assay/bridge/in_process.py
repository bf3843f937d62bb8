"""Running the engine in the caller's own process."""

from __future__ import annotations

import contextlib
import json
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from .. import library
from ..api.declarations import Problem, Variant
from ..errors import MachineError, UsageError
from ..frameworks.needs import versions
from .callbacks import TIDYING, Callbacks
from .declaring import problem_declared, variant_declared
from .loading import Loaded
from .namespaces import Namespace
from .scripts import Script
from .verbs import Verbs

ERRORS = {"input": UsageError, "machine": MachineError, "crash": AssertionError}
KEY = "the call"

engine_lock = threading.Lock()


class CallersNamespace(Namespace):
    def __init__(self) -> None:
        """The caller's modules are as the caller has them."""

    def enter(self) -> None:
        pass


class Interruptible(Callbacks):
    """Ctrl-C is raised only within a verb, since nothing may be raised through the engine."""

    def __init__(self, verbs: Verbs) -> None:
        super().__init__(verbs)
        self.is_within = False
        self.interrupted = False

    def on_signal(self, *_: object) -> None:
        self.interrupted = True
        if self.is_within:
            self.is_within = False
            raise KeyboardInterrupt

    @contextlib.contextmanager
    def handling_signal(self) -> Iterator[None]:
        is_ours = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if is_ours:
            signal.signal(signal.SIGINT, self.on_signal)
        try:
            yield
        finally:
            if is_ours:
                signal.signal(signal.SIGINT, signal.default_int_handler)
        if self.interrupted:
            raise KeyboardInterrupt

    def perform(self, verb: str, arguments: dict[str, Any]) -> Any:
        if self.interrupted and verb not in TIDYING:
            raise KeyboardInterrupt
        try:
            self.is_within = verb not in TIDYING
            return super().perform(verb, arguments)
        finally:
            self.is_within = False

    def run(self, handle: int) -> None:
        try:
            self.is_within = True
            super().run(handle)
        finally:
            self.is_within = False

    def failure(self, error: BaseException) -> dict[str, str]:
        self.interrupted |= isinstance(error, KeyboardInterrupt)
        stop = {"error": "machine", "message": "interrupted"}
        return stop if self.interrupted else super().failure(error)


def examine(problem: Problem, variants: list[Variant], gpu: int | None, **job: Any) -> bytes:
    """The text of results.json."""
    if library.hosting is not None:
        raise UsageError("a file that is given to --with declares an assay.Problem instead")
    loaded = Loaded([])
    loaded.scripts[KEY] = script = Script(Path(), ModuleType(KEY), [], [problem], variants)
    script.namespace = CallersNamespace()
    loaded.problems[KEY] = problem, KEY
    loaded.has_gpu, loaded.is_callers = gpu is not None, True
    request = {
        "problem": {"key": KEY, **problem_declared(problem)},
        "variants": [variant_declared(one, (KEY, i)) for i, one in enumerate(variants)],
        "device": "cpu" if gpu is None else str(gpu),
        "versions": versions(),
        **job,
    }
    if not engine_lock.acquire(blocking=False):
        raise UsageError("another call of assay.run or assay.validate is under way")
    callbacks = Interruptible(Verbs(loaded, lambda: None))
    try:
        with callbacks.handling_signal():
            library.library().assay_attach(callbacks.requests, callbacks.launches)
            text = bytes(library.library().assay_examine(json.dumps(request).encode()))
    finally:
        vars(callbacks).clear()  # its functions refer to it, and it to the caller's arrays
        engine_lock.release()
    if text.startswith(b'{"error"'):
        failure = json.loads(text)
        raise ERRORS.get(failure["error"], RuntimeError)(failure["message"])
    return text
