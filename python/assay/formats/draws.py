"""The tensors that a definition's workload leaves to chance."""

from __future__ import annotations

import contextlib
import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

WIDEST_INTEGER = 1024
LARGEST_FP8 = 2
PIECE_ELEMENTS = 2**28


def random_tensor(shape: Sequence[int], dtype: Any) -> Any:
    """In the ranges that both projects use. The last extent of fp4 counts numbers, not pairs."""
    name = str(dtype)
    if "float4" in name:
        pairs = [*shape[:-1], *(extent // 2 for extent in shape[-1:])]
        return torch.randint(256, pairs, dtype=torch.uint8).view(dtype)
    if "e8m0" in name:  # the powers of two from 1/8 to 4
        return torch.randint(124, 130, shape, dtype=torch.uint8).view(dtype)
    if "float8" in name:
        x = torch.empty(shape, dtype=dtype)
        for piece in x.view(-1).split(PIECE_ELEMENTS):  # in float32, all of it may not fit
            piece.copy_(torch.randn(piece.shape).clamp_(-LARGEST_FP8, LARGEST_FP8))
        return x
    if dtype.is_floating_point:
        return torch.randn(shape, dtype=dtype)
    if dtype == torch.bool:
        return torch.randint(2, shape, dtype=dtype)
    info = torch.iinfo(dtype)
    low, high = max(info.min, -WIDEST_INTEGER), min(info.max + 1, WIDEST_INTEGER)
    return torch.randint(low, high, shape, dtype=dtype)


def fixed_number(name: str, dtype: Any) -> float:
    generator = random.Random(name)
    if dtype.is_floating_point:
        return generator.gauss(0, 1)
    number = generator.randrange(-WIDEST_INTEGER, WIDEST_INTEGER)
    return number > 0 if dtype == torch.bool else number


@contextlib.contextmanager
def shifting_seeds() -> Iterator[None]:
    """Code that seeds PyTorch with a constant would make the decoy the same as the input."""
    original, shift = torch.manual_seed, torch.initial_seed()
    torch.manual_seed = lambda seed: original((seed + shift) % 2**64)
    try:
        yield
    finally:
        torch.manual_seed = original


def between(low: float, high: float, like: Any) -> Any:
    return low + (high - low) * torch.rand_like(like)


def causal_mask(x: Any) -> Any:
    return torch.full_like(x, torch.finfo(x.dtype).min).triu(1)


def meaning_of(name: str, shape: Sequence[int], about: str) -> Callable[[Any], Any] | None:
    """What turns normal numbers into such an input. SOL-ExecBench too goes by these words."""

    def named(pattern: str) -> bool:
        return re.fullmatch(pattern, name) is not None

    is_square = len(shape) > 1 and shape[-1] == shape[-2]
    is_causal = named("attention_mask|causal_mask") or (
        "attention mask" in about and "causal" in about
    )
    is_binary = named("(x|text|aspect_ratio|drop|attention)_mask") or (
        named(".*_mask")
        and re.search(r"binary|\{0, 1\}|0 or 1|1\.0 for valid|0\.0 for masked", about)
    )
    is_shares = named("(attn|attention|routing)_weights") or (
        "softmax" in about and "output" in about
    )
    is_matrix = len(shape) > 1 and named(r"(weight|.*_(weights?|projs?|weight_matrix))\d*")
    meanings: list[tuple[Any, Callable[[Any], Any]]] = [
        # Not exactly 1 and 0, with which a kernel could leave them out.
        (named(r".*norm\d*_weight"), lambda x: between(0.5, 1.5, x)),
        (named(r".*norm\d*_bias"), lambda x: between(-0.5, 0.5, x)),
        (is_square and is_causal, causal_mask),
        (is_binary, lambda x: (x > 0).to(x.dtype)),
        (named("cos|cos_cached|rope_cos"), torch.cos),
        (named("sin|sin_cached|rope_sin"), torch.sin),
        (named(r"(.*_)?(r?std|var|variance)\d*"), lambda x: x.abs() + 0.1),
        (named("A"), lambda x: between(-1, -0.001, x)),
        (named("A_log"), lambda x: between(-5, -1, x)),
        (named("A_cumsum"), lambda x: between(-0.1, 0, x).cumsum(-1)),
        (named("g"), lambda x: between(-5, 0, x)),
        (is_shares, lambda x: x.softmax(-1)),
        (is_matrix, lambda x: x / math.sqrt(max(shape[-1], 1))),
    ]
    return next((change for applies, change in meanings if applies), None)
