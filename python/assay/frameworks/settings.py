"""Putting back what the engine changes in a process that is its caller's."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterable, Iterator
from typing import Any

# In the order in which they can be put back: an older switch also sets the newer ones.
TORCH_SWITCHES = (
    "cudnn.allow_tf32",
    "cuda.matmul.allow_bf16_reduced_precision_reduction",
    "cuda.matmul.allow_fp16_reduced_precision_reduction",
    "cuda.matmul.allow_fp16_accumulation",
    "cuda.matmul.fp32_precision",
    "cudnn.conv.fp32_precision",
    "cudnn.rnn.fp32_precision",
    "mkldnn.matmul.fp32_precision",
    "mkldnn.conv.fp32_precision",
    "mkldnn.rnn.fp32_precision",
)


def keep_torch(stack: contextlib.ExitStack, torch: Any, gpu: int | None) -> None:
    """It refuses to tell an older switch where the newer ones disagree with it."""
    for path in reversed(TORCH_SWITCHES):
        *owners, name = path.split(".")
        with contextlib.suppress(AttributeError, RuntimeError):
            owner = torch.backends
            for one in owners:
                owner = getattr(owner, one)
            stack.callback(setattr, owner, name, getattr(owner, name))
    with contextlib.suppress(RuntimeError):
        stack.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
    stack.enter_context(torch.enable_grad())
    for kind in ("cpu", "cuda"):
        if torch.is_autocast_enabled(kind):
            stack.enter_context(torch.autocast(kind, enabled=False))
    if gpu is not None:
        torch.cuda.synchronize(gpu)
        stack.enter_context(torch.cuda.device(gpu))
        stack.enter_context(torch.cuda.stream(torch.cuda.default_stream(gpu)))
    stack.callback(torch.set_rng_state, torch.get_rng_state())
    if gpu is not None:
        stack.callback(torch.cuda.set_rng_state, torch.cuda.get_rng_state(gpu), gpu)


def keep_buffers(stack: contextlib.ExitStack, module: Any) -> None:
    """Such as the statistics that a batch norm updates in each call."""
    for buffer in module.buffers():
        stack.callback(buffer.data.copy_, buffer.detach().clone())


@contextlib.contextmanager
def settings_kept(gpu: int | None, functions: Iterable[Any]) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            keep_torch(stack, torch, gpu)
            for function in functions:
                if isinstance(function, torch.nn.Module):
                    keep_buffers(stack, function)
        yield
