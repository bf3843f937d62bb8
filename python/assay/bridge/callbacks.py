"""The two functions through which the engine calls into Python."""

from __future__ import annotations

import ctypes
import json
from typing import Any

from ..errors import failure_of
from .verbs import Verbs

# The engine calls these while it tidies up, where it could do nothing about a failure.
TIDYING = ("drop", "forget", "drop_question")
# These come with every launch, and neither solve nor judge.
OF_A_LAUNCH = ("arrange", "lead_in", "gather", "release")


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
        self.verbs.lift_patches()
        arguments = json.loads(text)
        verb = arguments.pop("verb")
        try:
            if self.verbs.patches and verb not in OF_A_LAUNCH:
                self.verbs.patches.lift_all()
            answer = self.perform(verb, arguments)
            self.verbs.lift_patches()
            return self.keep(answer)
        except BaseException as error:
            self.verbs.lift_patches()
            return self.keep(None if verb in TIDYING else self.failure(error))

    def perform(self, verb: str, arguments: dict[str, Any]) -> Any:
        return getattr(self.verbs, verb)(**arguments)

    def run(self, handle: int) -> None:
        self.verbs.launches[handle].run()

    def failure(self, error: BaseException) -> dict[str, str]:
        return failure_of(error)

    def launch(self, handle: int) -> int | None:
        try:
            self.run(handle)
        except BaseException as error:
            self.verbs.lift_patches()
            return self.keep(self.failure(error))
        return None
