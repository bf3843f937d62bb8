"""The classes f16 and bf16: digits may be lost there, but no terms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import pytest
import torch
from torch import Tensor
from torch.nn import functional

from .support import gradients, serial_sum, solve, truncated, used

pytestmark = pytest.mark.usefixtures("device")
CLASSES = [("f16", torch.float16), ("bf16", torch.bfloat16)]


def needs_class(
    accuracy: str, reference: Callable[..., Any], inputs: Sequence[Tensor], right: Any, wrong: Any
) -> None:
    assert used(solve(reference, inputs), right) > 1
    solution = solve(reference, inputs, accuracy=accuracy)
    assert used(solution, right) <= 1
    assert used(solution, wrong) > 1


def serial_scan(x: Tensor, join: Callable[[Tensor, Tensor], Tensor] = torch.add) -> Tensor:
    running = [x[0]]
    for row in x[1:]:
        running.append(join(running[-1], row))
    return torch.stack(running)


@pytest.mark.parametrize(("accuracy", "dtype"), CLASSES)
@pytest.mark.parametrize("draw", [torch.randn, torch.rand, lambda *shape: torch.full(shape, 0.7)])
def test_a_scan_may_keep_its_running_value(accuracy: str, dtype: torch.dtype, draw: Any) -> None:
    x = draw(1024, 8).to(dtype)
    right = serial_scan(x)
    needs_class(accuracy, lambda x: x.cumsum(0), [x], right, right - x)
    assert used(solve(lambda x: x.cumsum(0), [x], accuracy=accuracy), x.cumsum(0)) <= 1


@pytest.mark.parametrize(("accuracy", "dtype"), CLASSES)
def test_so_may_a_running_product(accuracy: str, dtype: torch.dtype) -> None:
    x = (1 + torch.randn(128, 8) / 8).to(dtype)
    right = serial_scan(x, torch.mul)
    needs_class(accuracy, lambda x: x.cumprod(0), [x], right, right / x)


@pytest.mark.parametrize(("accuracy", "dtype"), CLASSES)
def test_a_product_may_round_its_operands(accuracy: str, dtype: torch.dtype) -> None:
    def reference(a: Tensor, b: Tensor) -> Tensor:
        return torch.einsum("bik,kj->bij", a, b)

    a, b = torch.randn(2, 16, 256), torch.randn(256, 32)
    right = reference(a.to(dtype), b.to(dtype))
    needs_class(accuracy, reference, [a, b], right, reference(a[..., 1:], b[1:]))
    assert list(solve(reference, [a, b], accuracy=accuracy).flops) == ["tensor16"]


def test_f16_allows_tf32_and_a_float16_accumulator_but_not_bfloat16() -> None:
    a, b = torch.rand(16, 2048), torch.randn(2048, 16)
    solution = solve(torch.mm, [a, b], accuracy="f16")
    assert used(solution, truncated(a, 10) @ truncated(b, 10)) <= 1
    blocks = a.view(16, -1, 16).transpose(0, 1) @ b.view(-1, 16, 16)
    assert used(solution, serial_sum(blocks.movedim(0, -1).half())) <= 1
    x = torch.randn(256)
    assert used(solve(torch.exp, [x], accuracy="f16"), x.bfloat16().exp()) > 1


def test_a_sum_may_join_a_few_stored_parts() -> None:
    x = torch.randn(64, 256).bfloat16()
    right = serial_sum(x.view(64, 4, 64).sum(-1))
    needs_class("bf16", lambda x: x.sum(1), [x], right, x[:, 1:].sum(1))


def test_a_layer_norms_backward_may_use_stored_statistics() -> None:
    def backward(lost: int) -> list[Tensor]:
        wide, g = x.float(), dy.float() * w
        scale = (wide.var(-1, correction=0, keepdim=True) + 1e-5).rsqrt().bfloat16()
        unit = (wide - wide.mean(-1, keepdim=True).bfloat16()) * scale
        dx = (g - g.mean(-1, keepdim=True) - unit * (g * unit).mean(-1, keepdim=True)) * scale
        return [dx.bfloat16(), (dy * unit)[lost:].sum(0).bfloat16()]

    (dy, x), w = torch.randn(2, 64, 128).bfloat16(), torch.randn(128).bfloat16()
    reference = gradients(lambda x, w: functional.layer_norm(x, (128,), w))
    needs_class("bf16", reference, [dy, x, w], backward(0), backward(1))


def test_a_norm_and_a_softmax_may_hold_every_step() -> None:
    def reference(x: Tensor) -> list[Tensor]:
        return [functional.layer_norm(x, (64,)), x.softmax(-1)]

    x = torch.randn(64, 64) + 1
    short = x.bfloat16()
    centred, powers = short - short.mean(-1, keepdim=True), (short - short.amax(-1, True)).exp()
    norm = centred * centred.square().mean(-1, keepdim=True).rsqrt()
    softmax = powers / powers.sum(-1, keepdim=True)
    needs_class("bf16", reference, [x], [norm, softmax], [norm.roll(1, 0), softmax])
    needs_class("bf16", reference, [x], [norm, softmax], [norm, softmax.roll(1, 1)])


def test_a_position_is_not_rounded_to_the_wrong_element() -> None:
    def reference(x: Tensor) -> Tensor:
        return x[(torch.arange(1000.0) * 2 + 0.5).long()]

    x = torch.randn(2001)
    needs_class("bf16", reference, [x], x[:-1:2].bfloat16(), x[1::2])
