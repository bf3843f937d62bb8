"""Keeps the last reference that was solved, for as long as it would be solved the same.

Contents are compared, since a raw kernel writes to a tensor without a trace in its version.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from ..frameworks.arrays import at_strides, is_tensor, strides_of, why_unreadable
from ..frameworks.torch_modes import storage_as
from ..tracing.memory import available_bytes
from .judging import Arrays, Referee
from .references import Tolerance
from .transcript import Transcript, transcribe

# The share of the free memory that may stay in use between two calls.
KEPT_SHARE = 0.2
# For each element of an output: six float64 tensors of the bounds, and two outputs.
ELEMENT_BYTES = 64
INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}

Function = Callable[..., Arrays]


def bits_of(x: Tensor) -> Tensor:
    """As integers, so that a NaN equals itself and the two zeros differ."""
    x = x.detach().resolve_conj().resolve_neg()
    x = torch.view_as_real(x) if x.is_complex() else x
    return x.view(INTEGERS[x.element_size()])


def identical(these: Sequence[Tensor], those: Sequence[Tensor]) -> bool:
    return len(these) == len(those) and all(
        (a.dtype, a.shape, a.device) == (b.dtype, b.shape, b.device)
        and torch.equal(bits_of(a), bits_of(b))
        for a, b in zip(these, those, strict=True)
    )


def memory_of(x: Tensor) -> Tensor:
    """All of its storage, which a view of it may reach."""
    return storage_as(x, torch.int8 if x.untyped_storage().nbytes() % 8 else torch.int64)


def copies_of(inputs: Sequence[Tensor]) -> list[Tensor]:
    """With their strides. A tensor that is given twice is copied once."""

    def copy_of(x: Tensor) -> Tensor:
        strides = strides_of(x)
        copy = at_strides(x.detach(), strides) if strides else x.detach().clone()
        return copy.requires_grad_(x.requires_grad)

    copies = {key: copy_of(x) for key, x in {id(x): x for x in inputs}.items()}
    return [copies[id(x)] for x in inputs]


def copied_bytes(tensors: Sequence[Tensor]) -> int:
    """At most. A copy has the gaps of its original."""
    return sum(x.untyped_storage().nbytes() for x in tensors)


def circumstances(inputs: Sequence[Tensor]) -> list[Any]:
    """What may change an answer, beside the reference's operations and the data."""
    first = {id(x): position for position, x in enumerate(inputs)}
    forms = [(first[id(x)], x.stride(), x.requires_grad) for x in inputs]
    modes = torch.is_grad_enabled(), torch.is_inference_mode_enabled(), torch.get_default_dtype()
    return [forms, modes]


@dataclass
class Relay:
    """The reference of the call in progress. Between calls none is held, nor what it holds."""

    function: Function | None

    def __call__(self, *inputs: Tensor) -> Arrays:
        assert self.function is not None
        return self.function(*inputs)


class Meaning:
    """A reference's transcript, with copies of what may change under it."""

    def __init__(self, transcript: Transcript) -> None:
        self._steps, self._captured = transcript.steps, transcript.captured
        self._results = [x.clone() for x in transcript.results]
        self._storages = [x.untyped_storage() for x in self._captured]
        self._contents = [memory_of(x).clone() for x in self._captured]

    def is_that_of(self, function: Function, inputs: Sequence[Tensor]) -> bool:
        # The answer may still read the tensors that were captured then, which need not be today's.
        held = zip(self._captured, self._storages, strict=True)
        if any(x.untyped_storage() is not storage for x, storage in held):
            return False
        now = transcribe(function, copies_of(inputs))
        if now is None or now.steps != self._steps or not identical(now.results, self._results):
            return False
        return len(now.captured) == len(self._captured) and all(
            identical([memory_of(x)], [contents])
            for new, old, contents in zip(now.captured, self._captured, self._contents, strict=True)
            for x in ([old] if new.untyped_storage() is old.untyped_storage() else [old, new])
        )


@dataclass
class Kept:
    referee: Referee
    relay: Relay
    key: list[Any]
    room_bytes: float  # negative unless the referee has copies of the inputs
    meaning: Meaning | None = None
    passed: dict[str, Tensor] = field(default_factory=dict)  # the last outputs that did

    def answers(self, function: Function, inputs: Sequence[Tensor]) -> bool:
        assert self.meaning is not None
        return identical(inputs, self.referee.inputs) and self.meaning.is_that_of(function, inputs)

    def has_passed(self, outputs: Arrays) -> bool:
        return (
            bool(outputs)
            and list(outputs) == list(self.passed)
            and are_dense_tensors(outputs)
            and identical(list(outputs.values()), list(self.passed.values()))
        )

    def note_pass(self, outputs: Arrays) -> None:
        if self.meaning is not None and are_dense_tensors(outputs):
            self.passed = {}
            with suppress(torch.OutOfMemoryError):
                self.passed = {name: x.detach().clone() for name, x in outputs.items()}

    def learn_meaning(self, accuracy: str) -> None:
        """Unless it is known, or too much would have to be kept."""
        if self.meaning is not None:
            return
        shapes, inputs = self.referee.solved(accuracy).answer.shapes, self.referee.inputs
        room_bytes = self.room_bytes - ELEMENT_BYTES * sum(torch.Size(s).numel() for s in shapes)
        with suppress(torch.OutOfMemoryError):
            found = transcribe(self.relay, copies_of(inputs)) if room_bytes > 0 else None
            # What it captured is held too, even when the caller has let go of it.
            if found is not None and 2 * copied_bytes(found.captured) < room_bytes:
                self.meaning = Meaning(found)


def are_dense_tensors(outputs: Arrays) -> bool:
    return all(is_tensor(x) and not why_unreadable(x) for x in outputs.values())


_last: list[Kept] = []  # at most one. A call takes it out, so that no two threads share it.


def take(
    function: Function,
    inputs: Sequence[Tensor],
    device: str,
    tolerance: Tolerance | None,
    accuracy: str,
) -> Kept:
    """The kept one if it is for the same question, and otherwise one that has solved nothing."""
    key = [device, tolerance, accuracy, *circumstances(inputs)]
    with suppress(IndexError, torch.OutOfMemoryError):
        kept = _last.pop()
        if kept.key == key and kept.answers(function, inputs):
            kept.relay.function = function
            return kept
        del kept  # its memory is free for the next
    room_bytes = KEPT_SHARE * available_bytes(torch.device(device)) - copied_bytes(inputs)
    relay = Relay(function)
    referee = Referee(relay, copies_of(inputs) if room_bytes > 0 else inputs, device, tolerance)
    return Kept(referee, relay, key, room_bytes)


def put_back(kept: Kept) -> None:
    kept.relay.function = None
    if kept.meaning is not None:
        if kept.referee.device != "cpu":  # the next call may read the copies on another stream
            torch.cuda.current_stream(kept.referee.device).synchronize()
        _last[:] = [kept]


def forget() -> None:
    _last.clear()
