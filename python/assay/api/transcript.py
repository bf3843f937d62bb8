"""What a PyTorch function does in one run at its own types, to tell whether it means the same."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from ..bounds.calls import schema_of
from ..frameworks.arrays import why_unreadable
from ..tracing.graph import Arguments, is_random, leaves
from ..tracing.memory import available_bytes

# The arguments, other than tensors, of which repr() tells everything.
PLAIN = (int, float, complex, str, torch.dtype, torch.device, torch.layout, torch.memory_format)
# The host kills a process that is out of memory. So a large result must leave room for a few more.
LARGE_BYTES, ROOM_FOR_RESULT = 2**27, 3


class UnrepeatableError(Exception):
    """The run would change something of the caller's, or cannot be written down."""


@dataclass
class Transcript:
    steps: list[Any]  # each operation with its arguments, and last the outputs
    captured: list[Tensor]  # one for each storage that it read, but was not given and did not make
    results: list[Tensor]  # they show what was computed outside PyTorch's operations


class Listening(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, inputs: Sequence[Tensor]) -> None:
        super().__init__()
        self.steps: list[Any] = []
        self.captured: dict[int, Tensor] = {}  # by the number of the storage
        self.gradients: dict[int, tuple[Tensor, Tensor | None]] = {}  # as the caller had them
        self.refused = False  # the function may catch the exception
        self._numbers: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._count = 0
        self.described(inputs, own=True)

    def require(self, condition: bool) -> None:
        if not condition:
            self.refused = True
            raise UnrepeatableError

    def number_of(self, x: Tensor, own: bool = False) -> int:
        """Storages are numbered as they are first met, so that two runs can be compared."""
        self.require(not why_unreadable(x) and not x.is_quantized)
        storage = x.untyped_storage()
        if storage not in self._numbers:
            self._numbers[storage] = self._count = self._count + 1
            if not own:
                self.captured[self._count] = x
        return self._numbers[storage]

    def described(self, value: Any, own: bool = False) -> Any:
        if isinstance(value, (list, tuple)):
            return [self.described(member, own) for member in value]
        if not isinstance(value, Tensor):
            self.require(value is None or isinstance(value, PLAIN))
            return repr(value)  # 0.0 == -0.0, and 1 == 1.0
        number, signs = self.number_of(value, own), (value.is_conj(), value.is_neg())
        place = value.device, value.storage_offset(), value.shape, value.stride()
        return number, value.dtype, place, signs

    def __torch_dispatch__(
        self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: Arguments | None = None
    ) -> Any:
        schema, kwargs = schema_of(op), kwargs or {}
        if op.namespace in ("profiler", "prim"):
            return op(*args, **kwargs)
        if schema.composite:  # these arrive whole under inference_mode(), and hide their writes
            with self:
                return op.decompose(*args, **kwargs)
        if op is torch.ops.aten.lift_fresh.default:  # a new constant, which may then be written
            op = torch.ops.aten.clone.default
        given = {**schema.defaults, **dict(zip(schema.defaults, args, strict=False)), **kwargs}
        with torch._C.DisableTorchFunction():
            self.steps.append((op, self.described(list(given.values()))))
            self._protect_caller(op, given)
            result = op(*args, **kwargs)
            self.steps.append(self.described(result, own=True))
            for x in filter(torch.is_tensor, leaves([result])):
                if not x.is_cuda and (size := x.untyped_storage().nbytes()) > LARGE_BYTES:
                    self.require(ROOM_FOR_RESULT * size < available_bytes(x.device))
        return result

    def _protect_caller(self, op: Any, given: Arguments) -> None:
        self.require(not is_random(op, given))
        written = [given[name] for name in schema_of(op).written]
        if given.get("training"):  # a batch norm's schema hides these
            written += [given.get("running_mean"), given.get("running_var")]
        for x in filter(torch.is_tensor, leaves(written)):
            self.require(self.number_of(x) not in self.captured)
        for x in filter(torch.is_tensor, leaves(given.values())):
            takes_gradient = x.requires_grad and x.is_leaf and id(x) not in self.gradients
            if takes_gradient and self.number_of(x) in self.captured:
                self.gradients[id(x)], x.grad = (x, x.grad), None


def transcribe(
    function: Callable[..., Mapping[str, Tensor]], inputs: Sequence[Tensor]
) -> Transcript | None:
    """It may write to `inputs`. None if it raises, draws, or would write to any other tensor."""
    mode = Listening(inputs)
    try:
        with torch.autograd.set_multithreading_enabled(False), mode:
            outputs = function(*inputs)
        mode.steps.append([(name, mode.described(x)) for name, x in outputs.items()])
        results = [x.detach() for x in outputs.values()]
    except Exception:  # a mistake of its own is raised when it is solved
        return None
    finally:
        for leaf, gradient in mode.gradients.values():
            leaf.grad = gradient
    return None if mode.refused else Transcript(mode.steps, list(mode.captured.values()), results)
