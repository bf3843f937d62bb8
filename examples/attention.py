"""Causal attention in bfloat16: a Triton kernel against PyTorch's own.

assay run --with examples/attention.py
"""

import assay
import torch
import triton
import triton.language as tl
from torch import Tensor

WIDTH = 64  # of a head


# The problem.
def inputs(heads: int = 32, tokens: int = 1024) -> dict[str, Tensor]:
    return {name: torch.randn(1, heads, tokens, WIDTH, dtype=torch.bfloat16) for name in "qkv"}


def reference(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)


problem = assay.Problem("attention", inputs, reference)

# The variants.
# cuDNN, which it may call, takes any address for an aligned one.
problem.variant(reference, name="pytorch", assumes=["aligned"])


@triton.jit
def attend(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    tokens: int,
    width: tl.constexpr,
    block: tl.constexpr,
) -> None:
    head = tl.program_id(1).to(tl.int64) * tokens * width + tl.arange(0, width)[None, :]
    first = (tl.num_programs(0) - 1 - tl.program_id(0)) * block  # the longest rows start first
    rows = first + tl.arange(0, block)
    queries = tl.load(q + head + rows[:, None] * width, rows[:, None] < tokens, 0.0)
    largest = tl.full([block], -float("inf"), tl.float32)
    total = tl.zeros([block], tl.float32)
    sums = tl.zeros([block, width], tl.float32)
    for start in range(0, first + block, block):
        columns = start + tl.arange(0, block)
        at, inside = head + columns[:, None] * width, columns[:, None] < tokens
        scores = tl.dot(queries, tl.trans(tl.load(k + at, inside, 0.0))) * width**-0.5
        scores = tl.where(columns[None, :] <= rows[:, None], scores, -float("inf"))
        # The sums so far are rescaled whenever the largest score grows.
        grown = tl.maximum(largest, tl.max(scores, 1))
        weights, shrink = tl.exp(scores - grown[:, None]), tl.exp(largest - grown)
        total = total * shrink + tl.sum(weights, 1)
        sums = tl.dot(weights.to(tl.bfloat16), tl.load(v + at, inside, 0.0), sums * shrink[:, None])
        largest = grown
    tl.store(out + head + rows[:, None] * width, sums / total[:, None], rows[:, None] < tokens)


@problem.variant(name="triton", assumes=["contiguous", "finite"])
def flash(q: Tensor, k: Tensor, v: Tensor, *, out: Tensor, heads: int, tokens: int) -> None:
    """The scores never leave the chip."""
    if heads > 65535:
        raise assay.Unsupported("the heads must fit a grid's second dimension")
    attend[(triton.cdiv(tokens, 64), heads)](q, k, v, out, tokens, WIDTH, 64)
