"""Solving a few rows at a time, in little memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pytest
import torch
from assay.tracing import TooLarge, Traced
from torch import Tensor
from torch.nn import functional

from .support import bound_of, gradients, solve, used


def attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)


def norm(x: Tensor, w: Tensor) -> Tensor:
    return functional.layer_norm(x, w.shape, w)


def loss_and_gradient(x: Tensor, targets: Tensor) -> tuple[Tensor, ...]:
    x = x.detach().requires_grad_()
    loss = functional.cross_entropy(x.flatten(0, -2), targets)
    return loss, *torch.autograd.grad(loss, x)


def add_and_norm(x: Tensor, residual: Tensor) -> tuple[Tensor, ...]:
    residual.add_(x)
    return x.copy_(functional.rms_norm(residual, x.shape[-1:])), residual, x


@pytest.mark.parametrize(
    ("reference", "shape"),
    [
        (lambda x: functional.layer_norm(x, (128,)).mT.flatten(1), (61, 8, 128)),
        (lambda x: functional.group_norm(functional.conv1d(x, x[:8, :, :1]), 2), (61, 8, 128)),
        (lambda x: attention(x, x, x), (1, 256, 8)),
        (lambda x: x.softmax(0) * torch.arange(512), (128, 512)),
        (lambda x: (x * 3 / x[0].sum(), x[1].sum()), (512, 128)),
        (lambda x: x.exp().view(-1, 16).cumsum(1).view(512, 128).topk(2), (512, 128)),
        (lambda x: (x.exp() * x[0].exp()).mean(), (511, 128)),
        (lambda x: x * 3 / (x * 3).abs().amax(), (512, 128)),
        (lambda x: gradients(norm)(x.flip(1), x, x[0]), (512, 128)),
        (lambda x: loss_and_gradient(x, torch.arange(256)), (256, 256)),
        (lambda x: gradients(attention)(x, x, x[:, :2], x[:, 2:4]), (1, 16, 64, 4)),
        (lambda x: gradients(attention)(x, x, x, x.flip(2)), (2, 2, 128, 4)),
        (lambda x: (x.exp() * x[0].exp()).bfloat16().T @ x.softmax(1).bfloat16(), (8192, 8)),
        (lambda x: loss_and_gradient(x, torch.arange(256)), (2, 128, 256)),
        (lambda x: add_and_norm(x.clone(), x * 3), (512, 128)),
        (lambda x: (x.exp(), x.flatten()[:60_000].exp()), (512, 128)),
    ],
)
@pytest.mark.usefixtures("device")
def test_pieces_give_the_same_solution(
    reference: Callable[[Tensor], Any], shape: tuple[int, ...]
) -> None:
    x = torch.randn(shape)
    whole, pieces = solve(reference, [x]), solve(reference, [x], memory_bytes=4e6)
    torch.testing.assert_close(pieces.values, whole.values, rtol=1e-12, atol=1e-12)
    for position, bound in enumerate(whole.bounds):
        if bound is not None:
            assert 0.9 < (bound_of(pieces, position) / bound).nanmedian() < 1.2
    assert pieces.flops == whole.flops
    assert used(pieces, reference(x)) <= 1


def test_the_parts_cover_each_output_once_at_every_pass() -> None:
    x = torch.randn(64, 32)
    traced = Traced(lambda x: (x.mul_(2), x, x.sum(0), x > 0), [x])
    for memory_bytes in (1e5, 1e9):
        seen = [torch.zeros(shape) for shape in traced.shapes]
        for part in traced.parts(memory_bytes):
            assert torch.is_grad_enabled()
            part.of(seen[part.position]).add_(1)
            if part.position < 2:
                assert torch.equal(part.value, 2 * part.of(x).double())
        assert all((counts == 1).all() for counts in seen)


def large(*shape: int, dtype: torch.dtype = torch.bfloat16) -> Tensor:
    return torch.empty(shape, dtype=dtype, device="meta")


ROWS, HEADS, FEWER = large(16384, 4096), large(1, 32, 8192, 128), large(1, 8, 8192, 128)


@pytest.mark.parametrize(
    ("reference", "inputs", "memory_bytes"),
    [
        (gradients(attention), [HEADS, HEADS.clone(), HEADS.clone(), HEADS.clone()], 40e9),
        (gradients(attention), [HEADS, HEADS.clone(), FEWER, FEWER.clone()], 40e9),
        (gradients(attention), [large(4, 16, 4096, 128) for _ in range(4)], 24e9),
        (loss_and_gradient, [large(4, 2048, 128256), large(8192, dtype=torch.int64)], 1e9),
        (gradients(norm), [ROWS, ROWS.clone(), large(4096)], 1e8),
        (add_and_norm, [ROWS, ROWS.clone()], 1e8),
        (loss_and_gradient, [large(8192, 128256), large(8192, dtype=torch.int64)], 1e8),
    ],
)
def test_a_language_models_kernels_fit(
    reference: Callable[..., Any], inputs: list[Tensor], memory_bytes: float
) -> None:
    (plan,) = Traced(reference, inputs, device="cuda").plans(memory_bytes)
    assert plan.needed_bytes <= memory_bytes


def test_what_cannot_be_split_is_refused_before_anything_is_allocated() -> None:
    huge = torch.ones(()).expand(10**6, 10**6)
    traced = Traced(lambda x: x.exp().cumsum(0).cumsum(1), [huge])
    with pytest.raises(TooLarge, match=r"needs \d+\.\d GB of memory, and 1\.0 GB is available"):
        traced.parts(memory_bytes=1e9)
    with pytest.raises(TooLarge):
        solve(torch.exp, [huge])
