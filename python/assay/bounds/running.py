"""Runs a reference in float64, whatever types it declares and whatever it does with them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from ..frameworks.torch_modes import plain_backends
from ..tracing import TooLarge
from ..tracing.memory import FREE_SHARE, available_bytes
from .calls import Call
from .twins import Twins, is_real
from .widening import Arithmetic, RawMemory, Widening


class NoBoundError(Exception):
    """The reference is random, so no answer is the right one."""


@dataclass
class Outputs:
    values: list[Tensor]  # float64, or an integer output's own type
    dtypes: list[torch.dtype]
    draws: list[str] = field(default_factory=list)  # the random operations that it used


@dataclass
class Reference:
    function: Callable[..., Any]
    inputs: Sequence[Tensor]
    device: torch.device

    def run(self, arithmetic: Arithmetic = Call.run) -> Outputs:
        with _generators_restored(), refusing_for_memory(self.device):
            return self._run(arithmetic)

    def exactly(self, arithmetic: Arithmetic = Call.run) -> Outputs:
        """Also raises NoBoundError. Numbers that are drawn and then overwritten do no harm."""
        with _generators_restored(), refusing_for_memory(self.device):
            outputs = self._run(arithmetic)
            for _ in range(3 if outputs.draws else 0):
                if not all(map(_same, outputs.values, self._run(Call.run).values)):
                    raise NoBoundError(
                        f"the reference is random: it calls {', '.join(outputs.draws)}. Put its "
                        "modules in eval(), or make the random numbers an input"
                    )
        return outputs

    def _run(self, arithmetic: Arithmetic) -> Outputs:
        twins = Twins(self.device)
        mode = Widening(twins, arithmetic)
        try:
            inputs = [twins.copy_of(x) for x in self.inputs]
            with plain_backends(), RawMemory(twins), mode:
                outputs = tree_leaves(self.function(*inputs))
        finally:
            for leaf, grad in mode.gradients.values():
                leaf.grad = grad
        for x in outputs:
            if not torch.is_tensor(x):
                raise TypeError(f"the reference must return tensors, not {type(x).__name__}")
        values = [twins.wide(x).resolve_conj().resolve_neg() for x in outputs]
        return Outputs(values, [x.dtype for x in outputs], list(mode.draws))


@contextmanager
def refusing_for_memory(device: torch.device) -> Iterator[None]:
    """What was needed is not known then, but it was more than all that there was."""
    before = available_bytes(device)
    try:
        yield
    except torch.OutOfMemoryError:
        raise TooLarge(before / FREE_SHARE, before) from None


def _same(a: Tensor, b: Tensor) -> bool:
    """A GPU's atomic sums differ from run to run, in their last bits."""
    if a.shape != b.shape or not is_real(a.dtype):
        return bool(torch.equal(a, b))
    return bool(torch.allclose(a, b, rtol=1e-9, atol=1e-12, equal_nan=True))


def _generators_restored() -> Any:
    gpus = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    return torch.random.fork_rng(gpus)
