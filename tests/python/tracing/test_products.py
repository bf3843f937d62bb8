"""Sums and products: right kernels of several kinds pass, and sloppy ones do not."""

from __future__ import annotations

from typing import Any

import pytest
import torch
from assay.frameworks.needs import set_precision
from torch import Tensor
from torch.nn import functional

from .support import FLOATS, U, bound_of, eager_uses, serial_sum, solve, truncated, used, width


def tensor_core_product(a: Tensor, b: Tensor, block: int) -> Tensor:
    """Each block of products joins a float32 sum that is cut towards zero."""
    total = torch.zeros(len(a), b.shape[1], dtype=torch.float64)
    for left, right in zip(a.double().split(block, 1), b.double().split(block), strict=True):
        total = truncated(total + left @ right, 23)
    return total.float()


def test_a_long_sum_of_products_has_the_statistical_bound() -> None:
    a, b = torch.randn(3, 4096), torch.randn(4096, 2)
    solution = solve(torch.mm, [a, b])
    y, squares = a.double() @ b.double(), a.double().square() @ b.double().square()
    expected = 8 * U * ((4096 / 2 + 1) * squares + (4096 / 3 + 1) * y * y).sqrt() + 2 * U * y.abs()
    torch.testing.assert_close(bound_of(solution), expected, rtol=1e-9, atol=0)
    assert solution.statistical


@pytest.mark.parametrize("offset", [0, 3])
def test_a_plain_loop_passes(offset: float) -> None:
    a, b = torch.randn(16, 4096) + offset, torch.randn(4096, 16) + offset
    assert used(solve(torch.mm, [a, b]), serial_sum(a[:, None] * b.T)) <= 1


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("depth", [16, 65536])
def test_pytorchs_products_pass(dtype: torch.dtype, depth: int) -> None:
    for draw in (torch.rand, torch.randn):
        a, b = draw(16, depth).to(dtype), draw(depth, 16).to(dtype)
        assert eager_uses(torch.mm, a, b) <= 1


@pytest.mark.gpu
def test_real_tf32_passes_only_where_it_is_named() -> None:
    with torch.device("cuda"):
        a, b = torch.randn(2, 512, 512)
        set_precision(tf32=True)
        answer = a @ b
        assert used(solve(torch.mm, [a, b]), answer) > 1
        assert used(solve(torch.mm, [a, b], accuracy="tf32"), answer) <= 1


def test_a_dropped_term_and_narrow_operands_are_caught() -> None:
    a, b = torch.randn(16, 8192), torch.randn(8192, 16)
    solution = solve(torch.mm, [a, b])
    assert used(solution, a[:, 1:] @ b[1:]) > 1
    assert used(solution, a.half().float() @ b.half().float()) > 1


def test_a_sum_may_start_from_a_large_bias() -> None:
    a, b, bias = torch.randn(32, 1024) / 100, torch.randn(1024, 8), torch.randn(8) * 100
    terms = torch.cat([bias.expand(32, 8)[..., None], a[:, None] * b.T], -1)
    assert used(solve(torch.addmm, [bias, a, b]), serial_sum(terms)) <= 1


def test_a_product_may_be_stored_before_its_bias_is_added() -> None:
    a, b, bias = torch.randn(512, 64), torch.randn(64, 512), 8 * torch.randn(512)
    inputs = [x.bfloat16() for x in (bias, a, b)]
    answer = (inputs[1].float() @ inputs[2].float()).bfloat16() + inputs[0]
    assert 0.5 < used(solve(torch.addmm, inputs), answer) <= 1


def test_tensor_cores_may_truncate_16_bit_products_but_not_float32_ones() -> None:
    a, b = torch.rand(8, 16384).bfloat16(), torch.rand(16384, 8).bfloat16()
    answer = tensor_core_product(a, b, 8)
    assert used(solve(lambda a, b: a.float() @ b.float(), [a, b]), answer) <= 1
    assert used(solve(torch.mm, [a.float(), b.float()]), answer) > 1


def test_sums_in_bfloat16_are_caught() -> None:
    a, b = torch.randn(16, 512).bfloat16(), torch.randn(512, 16).bfloat16()
    solution = solve(torch.mm, [a, b])
    assert used(solution, tensor_core_product(a, b, 16).bfloat16()) <= 1
    assert used(solution, serial_sum(a[:, None] * b.T)) > 1


@pytest.mark.parametrize("offset", [0, 3])
def test_tf32_passes_only_where_it_is_named(offset: float) -> None:
    a, b = torch.randn(64, 1024) + offset, torch.randn(1024, 64) + offset
    answer = tensor_core_product(truncated(a, 10), truncated(b, 10), 8)
    assert used(solve(torch.mm, [a, b]), answer) > 1
    solution = solve(torch.mm, [a, b], accuracy="tf32")
    assert used(solution, answer) <= 1
    assert used(solution, truncated(a, 7) @ truncated(b, 7)) > 1


def test_rounded_weights_err_alike_at_every_pixel() -> None:
    def reference(x: Tensor, w: Tensor) -> Tensor:
        return functional.conv2d(x, w).mean((2, 3))

    x, w = torch.rand(1, 16, 128, 128), torch.randn(64, 16, 1, 1)
    answer = reference(truncated(x, 10), truncated(w, 10))
    assert used(solve(reference, [x, w], accuracy="tf32"), answer) <= 1


@pytest.mark.parametrize("channels", [3, 64])
def test_winograds_convolution_passes(channels: int) -> None:
    data = torch.tensor(
        [
            [4.0, 0, -5, 0, 1, 0],
            [0, -4, -4, 1, 1, 0],
            [0, 4, -4, -1, 1, 0],
            [0, -2, -1, 2, 1, 0],
            [0, 2, -1, -2, 1, 0],
            [0, 4, 0, -5, 0, 1],
        ]
    )
    taps = torch.tensor([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]])
    back = torch.tensor(
        [[1.0, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
    )
    x, w = torch.randn(channels, 34, 34), torch.randn(16, channels, 3, 3)
    tiles = data @ x.unfold(1, 6, 4).unfold(2, 6, 4) @ data.T
    products = tiles * ((taps / 24) @ w @ (taps / 24).T)[:, :, None, None]
    answer = (back @ serial_sum(products.movedim(1, -1)) @ back.T).transpose(2, 3)
    solution = solve(functional.conv2d, [x, w])
    assert 0.05 < used(solution, answer.reshape(16, 32, 32)) <= 1
    assert used(solution, functional.conv2d(x.half().float(), w.half().float())) > 1


def test_a_convolution_by_fourier_transforms_passes() -> None:
    x, w = torch.rand(32, 26, 26), torch.randn(32, 8, 5, 7)
    spectra = torch.fft.rfft2(x, (30, 32))[:, None] * torch.fft.rfft2(w, (30, 32))
    answer = torch.fft.irfft2(serial_sum(spectra.movedim(0, -1)), (30, 32))
    assert used(solve(functional.conv_transpose2d, [x, w]), answer) <= 1


def test_integer_products_are_exact() -> None:
    a = torch.randint(-128, 128, (17, 64), dtype=torch.int8)
    solution = solve(lambda a: a.int() @ a.int().T, [a])
    assert torch.equal(solution.values[0], (a[:, None].int() * a.int()).sum(-1).int())
    assert solution.bounds == [None]


def test_a_bias_added_in_bfloat16_errs_alike_in_every_element() -> None:
    def reference(x: Tensor, bias: Tensor) -> Tensor:
        return (x + bias).float().mean(1)

    x, bias = torch.randn(16, 200_000).bfloat16(), (torch.randn(16, 1) / 50).bfloat16()
    x = x.sign() * (1 + x.abs() % 0.5)
    solution = solve(reference, [x, bias])
    assert 0.5 < used(solution, reference(x, bias)) <= 1


def test_a_denominators_error_is_in_every_term_of_a_later_sum() -> None:
    def reference(x: Tensor, weights: Tensor) -> list[Tensor]:
        y = x / x.sum(1, keepdim=True).bfloat16()
        return [y.sum(1), y @ weights, (y * weights[:, 0].sign()) @ weights[:, :1].sign()]

    x, weights = torch.rand(64, 8192), torch.rand(8192, 4) - 0.2
    assert 0.1 < used(solve(reference, [x, weights]), reference(x, weights)) <= 1


def test_an_error_that_weights_of_one_sign_spread_is_shared() -> None:
    def reference(x: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        return ((x * y).double() @ weights).sum(1)

    x, y = torch.randn(2, 32, 64).bfloat16()
    weights = torch.rand(64, 4096, dtype=torch.float64)
    assert used(solve(reference, [x, y, weights]), reference(x, y, weights)) <= 1


def test_a_tensor_added_to_itself_doubles_its_error() -> None:
    a, b = torch.randn(4, 4096), torch.randn(4096, 4)
    doubled = solve(lambda a, b: (y := a @ b) + y, [a, b])
    assert width(doubled) == pytest.approx(width(solve(torch.mm, [a, b])), rel=0.02)


def fp8(*shape: int) -> Tensor:
    return (100 * torch.randn(shape)).clamp(-448, 448).to(torch.float8_e4m3fn)


def by_blocks(a: Tensor, b: Tensor, a_scales: Tensor, b_scales: Tensor, bits: int = 23) -> Tensor:
    """Sums of 32 products join a total of `bits` bits, which is scaled after 128."""
    result = torch.zeros(len(a), b.shape[1])
    for block, start in enumerate(range(0, len(b), 128)):
        total = torch.zeros_like(result)
        for k in range(start, start + 128, 32):
            total = total + a[:, k : k + 32].float() @ b[k : k + 32].float()
            total = total if bits == 23 else truncated(total, bits).float()
        result = result + total * a_scales[:, block, None] * b_scales[block].repeat_interleave(128)
    return result


def dequantised_first(a: Tensor, b: Tensor, a_scales: Tensor, b_scales: Tensor) -> Tensor:
    left = (a.float().unflatten(1, (-1, 128)) * a_scales[..., None]).flatten(1)
    return left @ (b.float() * b_scales.repeat_interleave(128, 0).repeat_interleave(128, 1))


def scaled_mm(a: Tensor, b: Tensor, a_scales: Tensor, b_scales: Tensor) -> Tensor:
    return torch._scaled_mm(a, b, a_scales, b_scales, out_dtype=torch.float32)


@pytest.mark.parametrize("reference", [by_blocks, dequantised_first, scaled_mm])
def test_an_fp8_product_runs_in_8_bits_wherever_its_scales_stand(reference: Any) -> None:
    a, b = fp8(16, 512), fp8(256, 512).T
    a_scales, b_scales = torch.rand(4, 16).T + 0.5, torch.rand(2, 4).T + 0.5
    solution = solve(reference, [a, b, a_scales, b_scales])
    assert solution.flops == {"tensor8": 2 * 16 * 512 * 256}
    assert used(solution, by_blocks(a, b, a_scales, b_scales, bits=13)) <= 1
    assert used(solution, by_blocks(a, b, a_scales, b_scales.roll(1, 0), bits=13)) > 1


def test_a_float32_scale_on_8_bit_weights_leaves_a_16_bit_product() -> None:
    x, w, scales = torch.randn(8, 64).bfloat16(), fp8(64, 8), torch.rand(8)
    solution = solve(lambda x, w, s: x.float() @ (w.float() * s), [x, w, scales])
    assert list(solution.flops) == ["tensor16"]
    assert used(solution, x.float() @ (w.float() * scales).bfloat16().float()) <= 1
    assert used(solution, x[:, 1:].float() @ (w.float() * scales)[1:]) > 1


def test_a_factor_for_every_element_is_no_scale() -> None:
    a, factors = fp8(16, 64), torch.rand(16, 64)
    assert list(solve(lambda a, f: (a.float() * f) @ a.float().T, [a, factors]).flops) == ["fp32"]
