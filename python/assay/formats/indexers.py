"""FlashInfer-Bench's top-k indexers, whose tokens may come in any order, from a packed cache."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor

from .draws import random_tensor

CACHE = "k_index_cache_fp8"
INPUTS = ("q_index_fp8", CACHE, "weights", "seq_lens", "block_table")
SCALE_BYTES = 4
# Of the sum of the terms' sizes. Hopper's fp8 tensor cores keep 13 bits after the point, and cut.
SCORE_ERROR = 2.0**-12


def random_cache(shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    """A page has all of its keys in fp8, and then a scale in float32 for each."""
    pages, tokens, width = shape[0], shape[1], shape[-1] - SCALE_BYTES
    keys = random_tensor([pages, tokens * width], torch.float8_e4m3fn)
    scales = 0.5 + torch.rand(pages, tokens, dtype=torch.float32)
    return torch.cat([keys.view(dtype), scales.view(dtype)], -1).view(*shape)


def scored(inputs: Mapping[str, Tensor], row: int) -> tuple[Tensor, Tensor, Tensor]:
    """The tokens of one sequence, each one's score, and how far off a right kernel may have it."""
    queries, cache, weights, lengths, table = (inputs[name] for name in INPUTS)
    length, page_tokens, width = int(lengths[row]), cache.shape[1], queries.shape[-1]
    pages = table[row, : -(-length // page_tokens)].long()
    tokens = pages[:, None] * page_tokens + torch.arange(page_tokens, device=pages.device)
    packed, key_bytes = cache[pages].flatten(1), page_tokens * width
    keys = packed[:, :key_bytes].contiguous().view(torch.float8_e4m3fn).double().view(-1, width)
    keys *= packed[:, key_bytes:].contiguous().view(torch.float32).view(-1, 1)
    query, weight = queries[row].double(), weights[row].double()
    scores = weight @ (query @ keys[:length].T).relu()
    sizes = keys[:length].abs() @ (weight.abs() @ query.abs())
    return tokens.flatten()[:length], scores, SCORE_ERROR * sizes


def check_for(inputs: Mapping[str, Tensor]) -> Callable[[Mapping[str, Tensor]], str]:
    rows = [scored(inputs, row) for row in range(len(inputs["seq_lens"]))]
    return functools.partial(objection_of, rows)


def objection_of(
    rows: Sequence[tuple[Tensor, Tensor, Tensor]], outputs: Mapping[str, Tensor]
) -> str:
    """A place that is left over holds -1."""
    (indices,) = outputs.values()
    for row, (tokens, scores, errors) in enumerate(rows):
        given = indices[row].to(tokens.device, torch.int64)
        given, due = given[given != -1], min(len(given), len(tokens))
        if len(strays := given[~torch.isin(given, tokens)]):
            return f"row {row} has token {int(strays[0])}, which is not of its sequence"
        is_chosen = torch.isin(tokens, given)
        if len(given) != due or int(is_chosen.sum()) < due:
            return (
                f"row {row} has {len(given)} tokens, {len(given.unique())} of them distinct, "
                f"and should have {due}"
            )
        if due in (0, len(tokens)):
            continue
        most, worst = (scores + errors).where(is_chosen, torch.inf).min(0)
        least, best = (scores - errors).where(~is_chosen, -torch.inf).max(0)
        if least > most:
            return (
                f"row {row} has token {int(tokens[worst])}, which scores {scores[worst]:.4g}, and "
                f"lacks token {int(tokens[best])}, which scores {scores[best]:.4g}"
            )
    return ""
