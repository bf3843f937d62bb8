"""Masks, and attention as a fast kernel computes it."""

from __future__ import annotations

import math
from collections.abc import Callable

import pytest
import torch
from torch import Tensor
from torch.nn import functional

from .support import bound_of, eager_uses, gradients, solve, used, width

LENGTH, DEPTH = 256, 64


def future(ahead: int = 0) -> Tensor:
    return torch.ones(LENGTH, LENGTH, dtype=torch.bool).triu(1 + ahead)


def flash(q: Tensor, k: Tensor, v: Tensor, *, ahead: int = 0, scale_first: bool = False) -> Tensor:
    """A running softmax over blocks of keys, whose weights are rounded for the second product."""
    scale = DEPTH**-0.5 * math.log2(math.e)
    scores = (q * scale).float() @ k.float().mT if scale_first else q.float() @ k.float().mT * scale
    scores = scores.masked_fill(future(ahead), -math.inf)
    top, total, out = torch.tensor(-1e30), torch.tensor(0.0), torch.tensor(0.0)
    for block, values in zip(scores.split(64, -1), v.split(64, -2), strict=True):
        before, top = top, torch.maximum(top, block.amax(-1, keepdim=True))
        weights, shrink = (block - top).exp2(), (before - top).exp2()
        total = total * shrink + weights.sum(-1, keepdim=True)
        out = out * shrink + weights.to(v.dtype).float() @ values.float()
    return (out / total.clamp(min=1e-30)).to(v.dtype)


def by_hand(mask: Callable[[Tensor], Tensor], *, wide: bool) -> Callable[..., Tensor]:
    def reference(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        a, b, c = (x.float() if wide else x for x in (q, k, v))
        return (mask(a @ b.mT * DEPTH**-0.5).softmax(-1) @ c).to(v.dtype)

    return reference


def lowest(scores: Tensor) -> Tensor:
    return future().to(scores.dtype) * torch.finfo(scores.dtype).min


REFERENCES: dict[str, Callable[..., Tensor]] = {
    "is_causal": lambda *qkv: functional.scaled_dot_product_attention(*qkv, is_causal=True),
    "attn_mask": lambda *qkv: functional.scaled_dot_product_attention(*qkv, attn_mask=~future()),
    "masked_fill": by_hand(lambda s: s.masked_fill(future(), -math.inf), wide=False),
    "where": by_hand(lambda s: torch.where(future(), -1e4, s), wide=True),
    "added": by_hand(lambda s: s + torch.full(s.shape[-2:], -math.inf).triu(1), wide=True),
    "lowest": by_hand(lambda s: s + lowest(s), wide=False),
}


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.usefixtures("device")
def test_flash_attention_passes_and_a_mask_off_by_one_fails(name: str, dtype: torch.dtype) -> None:
    q, k, v = torch.randn(3, 1, 2, LENGTH, DEPTH).to(dtype)
    solution = solve(REFERENCES[name], [q, k, v])
    assert used(solution, flash(q, k, v)) <= 1
    assert used(solution, REFERENCES[name](q, k, v)) <= 1
    assert used(solution, flash(q, k, v, ahead=1)) > 10
    assert used(solution, flash(q, k, v, ahead=-1)) > 10
    assert width(solution) < (1e-4 if dtype == torch.float32 else 0.15)
    # Two products, of which a kernel needs the lower triangle.
    assert sum(solution.flops.values()) == 2 * 2 * 2 * DEPTH * LENGTH * (LENGTH + 1) / 2


@pytest.mark.parametrize("offset", [0, 1])
def test_queries_may_be_scaled_before_the_product(offset: float) -> None:
    q, k, v = (torch.randn(3, 1, 2, LENGTH, DEPTH) + offset).bfloat16()
    solution = solve(REFERENCES["is_causal"], [q, k, v])
    assert used(solution, flash(q, k, v, scale_first=True)) <= 1
    assert used(solution, flash(q, k, v) * 1.1) > 1


def test_a_masked_probability_is_exactly_zero() -> None:
    x = torch.randn(LENGTH, LENGTH)
    solution = solve(lambda x: (x * 3).masked_fill(future(), -math.inf).softmax(-1), [x])
    assert not solution.values[0][future()].any()
    assert not bound_of(solution)[future()].any()
    assert width(solution) < 1e-5


def test_a_row_that_is_all_masked_follows_pytorch() -> None:
    keep, x = torch.tensor([[False, False], [True, False]]), torch.randn(1, 2, 2)
    attention = solve(lambda x: functional.scaled_dot_product_attention(x, x, x, keep), [x])
    assert attention.values[0][0].tolist() == [[0, 0], x[0, 0].tolist()]
    plain = solve(lambda x: x.masked_fill(~keep, -math.inf).softmax(-1), [x])
    assert plain.values[0][0].isnan().tolist() == [[True, True], [False, False]]
    assert eager_uses(lambda x: x.masked_fill(~keep, -math.inf).logsumexp(-1), x) <= 1


def test_a_softmax_that_forgets_the_largest_overflows_and_fails() -> None:
    x = torch.randn(4, 64) * 50
    solution = solve(lambda x: x.softmax(-1), [x])
    assert used(solution, x.softmax(-1)) <= 1
    assert used(solution, x.exp() / x.exp().sum(-1, keepdim=True)) > 1


def flash_backward(do: Tensor, q: Tensor, k: Tensor, v: Tensor, *, ahead: int = 0) -> list[Tensor]:
    """Each row's sum comes from the stored output, and the products take rounded operands."""
    dtype, out = q.dtype, flash(q, k, v).float()
    do, q, k, v = (x.float() for x in (do, q, k, v))
    p = (q @ k.mT * DEPTH**-0.5).masked_fill(future(ahead), -math.inf).softmax(-1)
    ds = (p * (do @ v.mT - (do * out).sum(-1, keepdim=True))).to(dtype).float()
    grads = ds @ k * DEPTH**-0.5, ds.mT @ q * DEPTH**-0.5, p.to(dtype).float().mT @ do
    return [x.to(dtype) for x in grads]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
@pytest.mark.usefixtures("device")
def test_flash_attentions_backward_passes_and_a_mask_off_by_one_fails(dtype: torch.dtype) -> None:
    do, q, k, v = torch.randn(4, 1, 2, LENGTH, DEPTH).to(dtype)
    # Large values make the output's rounding count, since the true gradients do not depend on them.
    inputs, reference = [do, q, k, v + 8], gradients(REFERENCES["is_causal"])
    solution = solve(reference, inputs)
    assert used(solution, flash_backward(*inputs)) <= 1
    assert used(solution, reference(*inputs)) <= 1
    assert used(solution, flash_backward(*inputs, ahead=1)) > 10
    # Five products, as a flash kernel has.
    assert sum(solution.flops.values()) == 5 * 2 * 2 * DEPTH * LENGTH * (LENGTH + 1) / 2
