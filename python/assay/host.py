"""Runs the program inside this interpreter, and answers its calls."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any, NoReturn

from . import library
from .bridge import Bridge
from .errors import UsageError, failure_of, users_traceback
from .reads import Reads
from .scripts import import_script

BAD_INPUT = 2
MACHINE_LACKS = 3


class Callbacks:
    """Nothing may be raised through C, and an answer must outlive its call."""

    def __init__(self, bridge: Bridge) -> None:
        self.bridge = bridge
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
            # The program's own standard output holds results alone.
            with contextlib.redirect_stdout(sys.stderr):
                return self.keep(getattr(self.bridge, arguments.pop("verb"))(**arguments))
        except BaseException as error:
            return self.keep(failure_of(error))

    def launch(self, handle: int) -> int | None:
        try:
            self.bridge.launches[handle].run()
        except BaseException as error:
            return self.keep(failure_of(error))
        return None


def c_strings(words: list[str]) -> Any:
    return (ctypes.c_char_p * (len(words) + 1))(*map(os.fsencode, words), None)


def refuse(file: str, error: BaseException) -> NoReturn:
    cause = str(error) if isinstance(error, UsageError) else users_traceback(error)
    lacking = isinstance(error, ModuleNotFoundError)
    hint = f"\nThe interpreter is {sys.executable}; ASSAY_PYTHON names another." if lacking else ""
    print(f"assay: cannot load {file}: {cause}{hint}", file=sys.stderr)
    sys.exit(MACHINE_LACKS if lacking else BAD_INPUT)


def main(argv: list[str]) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    end = 4 + int(argv[3])
    program, files, arguments = argv[1], argv[4:end], argv[end:]
    library.hosting = Path(argv[2]).parent

    # The user's frameworks come first: they may need newer copies of the libraries that both use.
    scripts = {}
    reads = Reads()
    sys.addaudithook(reads)
    for file in dict.fromkeys(files):
        try:
            with contextlib.redirect_stdout(sys.stderr):
                scripts[file] = import_script(file)
        except BaseException as error:
            refuse(file, error)

    # Global, since compiled plug-ins look for its symbols there.
    harness = ctypes.CDLL(argv[2], ctypes.RTLD_GLOBAL)
    callbacks = Callbacks(
        Bridge(scripts, lambda: reads.follow(lambda one: harness.assay_file_read(os.fsencode(one))))
    )
    command = c_strings([sys.executable, *argv[:end]])
    harness.assay_host(callbacks.requests, callbacks.launches, os.fsencode(program), command)
    status = ctypes.CDLL(str(library.hosting / "libassay_program.so")).assay_main(
        len(arguments) + 1, c_strings([program, *arguments])
    )
    sys.exit(status)
