"""Under --watch, and for solutions, solved references outlive the worker that solved them.

They lie in nameless files, which later processes inherit, so nothing is left behind.
"""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import torch

from ..api.judging import Arrays, Referee
from ..api.reuse import memory_of
from ..api.transcript import transcribe

FILES = 64
MOST_BYTES = 2**31  # of all together
# Past this, telling that a question is the same takes longer than solving it on a GPU.
MOST_QUESTION_BYTES = 2**27
# An answer takes about 50 bytes for each.
MOST_ELEMENTS = 2**23
KEY_BYTES = 32


def path_of(file: IO[bytes]) -> Path:
    """Opening this gives a position of one's own."""
    return Path(f"/proc/self/fd/{file.fileno()}")


class Shelf:
    def __init__(self) -> None:
        self.files: list[IO[bytes]] = [tempfile.TemporaryFile() for _ in range(FILES)]  # noqa: SIM115

    def seal(self) -> None:
        """Before a solution's code runs in this process: no other may get an answer from it."""
        for at, file in enumerate(self.files):
            with file:
                self.files[at] = path_of(file).open("rb")

    def key_of(
        self, run: Callable[..., Arrays], referee: Referee, settings: list[Any], array_bytes: int
    ) -> bytes | None:
        """Of the operations of `run`, and all that they read and give. None if that is too much."""
        transcript = transcribe(run, referee.inputs) if array_bytes < MOST_QUESTION_BYTES else None
        if transcript is None:
            return None
        # The gaps of these may hold anything.
        dense = [
            x.clone(memory_format=torch.contiguous_format)
            for x in (*referee.inputs, *transcript.results, *referee.unspecified.values())
        ]
        memory = list(map(memory_of, [*dense, *transcript.captured]))
        if sum(x.nbytes for x in memory) > MOST_QUESTION_BYTES:
            return None
        facts = [*settings, referee.device, referee.tolerance, list(referee.unspecified)]
        digest = hashlib.sha256(repr([facts, transcript.steps, list(map(len, memory))]).encode())
        for x in memory:
            digest.update(x.cpu().numpy())
        return digest.digest()

    def find(self, key: bytes) -> Any:
        for file in self.files:
            if os.pread(file.fileno(), KEY_BYTES, 0) == key:
                os.utime(file.fileno())
                with path_of(file).open("rb") as stream:
                    stream.seek(KEY_BYTES)
                    return torch.load(stream, weights_only=False)
        return None

    def takes(self, elements: int) -> bool:
        return self.files[0].writable() and elements <= MOST_ELEMENTS

    def put(self, key: bytes, value: Any) -> None:
        """In place of those that were used longest ago. A full disk only means solving again."""
        paths = sorted(map(path_of, self.files), key=lambda path: path.stat().st_mtime_ns)
        with suppress(OSError, RuntimeError), paths[0].open("wb") as stream:
            stream.write(bytes(KEY_BYTES))
            torch.save(value, stream)
            stream.seek(0)
            stream.write(key)  # last, since a save may end the worker at any moment
        for path in paths[1:]:
            if sum(one.stat().st_size for one in paths) > MOST_BYTES:
                os.truncate(path, 0)
