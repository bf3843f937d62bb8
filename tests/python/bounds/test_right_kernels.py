"""Right kernels pass the sampled bound alone, and a small error in them does not."""

import pytest
import torch
from assay.bounds import costs
from torch.nn import functional

from . import hardware
from .support import answer_of, judge, untraced, whole


def check(reference, inputs, right, error, **options):
    """`right` passes, and fails when it is off by the share `error`."""
    given = answer_of(untraced(reference), *inputs, **options)
    assert judge(given, right).passes
    assert not judge(given, [x.double() * (1 + error) for x in right]).passes


@pytest.mark.parametrize("make", [torch.rand, torch.randn])
def test_tensor_cores_may_truncate_a_long_sum(make, device):
    a, b = make(16, 4096).half(), make(4096, 16).half()
    check(lambda a, b: a.float() @ b.float(), [a, b], [hardware.tensor_core_product(a, b)], 1e-3)


def test_a_chain_of_tf32_products_passes_only_in_its_class(device):
    x, weights = torch.rand(32, 64), torch.rand(8, 64, 64) / 32

    def chain(x, weights, multiply=torch.matmul):
        for weight in weights:
            x = multiply(x, weight)
        return x

    got = chain(x, weights, lambda a, b: (hardware.cut(a, 10) @ hardware.cut(b, 10)).float())
    check(chain, [x, weights], [got], 0.1, accuracy="tf32")
    assert not judge(answer_of(untraced(chain), x, weights), got).passes


def test_fp8_tensor_cores_may_keep_few_bits(device):
    a, b = (torch.rand(shape).mul(400).to(torch.float8_e4m3fn) for shape in [(16, 512), (512, 16)])
    scales = torch.rand(16, 4) + 0.5

    def reference(a, b, scales):
        return (a.float() * scales.repeat_interleave(128, 1)) @ b.float()

    check(reference, [a, b, scales], [hardware.fp8_product(a, b, scales)], 0.03)


def attention(q, k, v, dy):
    leaves = [x.requires_grad_() for x in (q, k, v)]
    y = functional.scaled_dot_product_attention(*leaves, is_causal=True)
    return y, *torch.autograd.grad(y, leaves, dy)


@pytest.mark.parametrize("sharpness", [1, 8])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_flash_attention_and_its_gradients_pass(dtype, sharpness, device):
    inputs = [torch.randn(1, 2, 96, 32).mul(size).to(dtype) for size in (sharpness, 1, 1, 1)]
    check(attention, inputs, hardware.flash_attention(*inputs), 0.05)


def test_a_16_bit_class_holds_the_last_head_of_attentions_gradients(monkeypatch, device):
    monkeypatch.setattr(costs, "CPU_ELEMENTS", 2**17)
    monkeypatch.setattr(costs, "GPU_ELEMENTS", 2**17)
    inputs = list(torch.randn(4, 1, 8, 128, 32).bfloat16())
    given = answer_of(lambda *x: attention(*x)[1:], *inputs, accuracy="bf16")
    _, dq, dk, dv = hardware.flash_attention(*inputs)
    assert judge(given, [dq, dk, dv]).passes
    scaled, short = dq.clone(), dk.clone()
    scaled[:, -1] *= 1.15
    short[:, -1, -1] = 0
    assert not judge(given, [scaled, dk, dv]).passes
    assert not judge(given, [dq, short, dv]).passes


@pytest.mark.parametrize(
    ("reference", "kernel"),
    [
        (torch.tanh, lambda x: 2 * torch.sigmoid(2 * x) - 1),
        (torch.sigmoid, lambda x: 0.5 * torch.tanh(x / 2) + 0.5),
        (functional.softplus, lambda x: (1 + x.exp()).log()),
        (functional.elu, lambda x: torch.where(x > 0, x, x.exp() - 1)),
        (torch.exp, lambda x: torch.exp2(x * 1.4426950408889634)),
    ],
)
def test_a_function_may_use_its_usual_formula_on_rows_of_any_scale(reference, kernel, device):
    x = torch.randn(64, 64) * torch.logspace(-3, 0.7, 64)[:, None]
    check(reference, [x], [kernel(x)], 1e-4)


@pytest.mark.parametrize("terms", [lambda: torch.rand(2048, 32), lambda: torch.randn(2048, 32)])
def test_a_sum_may_be_a_plain_loop(terms, device):
    x = terms()
    check(lambda x: (x.sum(0), x.cumsum(0)), [x], [(sums := hardware.loop_sum(x))[-1], sums], 1e-4)


@pytest.mark.parametrize("make", [torch.rand, torch.randn])
def test_a_running_sum_in_16_bits_passes_only_in_its_class(make, device):
    x = make(1024, 32).bfloat16()
    got = hardware.loop_sum(x)
    assert judge(answer_of(untraced(lambda x: x.cumsum(0)), x, accuracy="bf16"), got).passes
    assert not judge(answer_of(untraced(lambda x: x.cumsum(0)), x), got).passes


def test_a_16_bit_class_allows_lost_digits_and_not_a_lost_term(device):
    a, b = torch.randn(32, 256), torch.randn(256, 32)
    given = answer_of(untraced(torch.matmul), a, b, accuracy="bf16")
    assert judge(given, (a.bfloat16() @ b.bfloat16()).float()).passes
    assert not judge(given, a[:, 1:] @ b[1:]).passes


def test_a_group_norm_may_store_its_statistics_in_16_bits(device):
    x = (torch.randn(8, 8, 64) + 4).bfloat16()
    groups = x.float().view(8, 2, -1)
    mean, scale = groups.mean(2, True), groups.var(2, correction=0, keepdim=True).rsqrt()
    got = ((groups - mean.bfloat16()) * scale.bfloat16()).view_as(x).bfloat16()
    check(lambda x: functional.group_norm(x, 2), [x], [got], 0.1)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_equal_values_which_all_err_alike_pass(dtype, device):
    for number in torch.rand(10).tolist():
        x = torch.full((256,), number, dtype=dtype)
        assert judge(answer_of(lambda x: (x * x + 0.1).exp(), x), (x * x + 0.1).exp()).passes


@pytest.mark.parametrize("dim", [0, 1])
def test_a_loud_row_does_not_hide_an_error_in_a_quiet_one(dim, device):
    a, b = torch.randn(64, 64) * torch.logspace(0, 3, 64)[:, None], torch.randn(64, 64)
    given = answer_of(untraced(lambda a, b: (a @ b).movedim(0, dim)), a, b)
    got = a @ b
    assert judge(given, got.movedim(0, dim)).passes
    got[0] *= 1.0001
    assert judge(given, got.movedim(0, dim)).apart > 1


@pytest.mark.parametrize("make", [torch.rand, torch.randn])
def test_a_long_scan_in_16_bits_goes_by_blocks_and_may_lose_none(make, device):
    x, reference = make(4, 32767).bfloat16(), lambda x: x.cumsum(1)
    got, given = hardware.block_scan(x, 1024), answer_of(reference, x, accuracy="bf16")
    assert not judge(answer_of(reference, x), got).passes
    assert judge(given, got).passes
    assert judge(given, x.float().cumsum(1).bfloat16()).passes
    lacking = x.index_fill(1, torch.arange(1024, 2048), 0)
    for wrong in (torch.zeros_like(x), got - x, hardware.block_scan(lacking, 1024)):
        assert not judge(given, wrong).passes
    check(reference, [x], [got], -0.5, accuracy="bf16")


@pytest.mark.parametrize("make", [torch.rand, torch.randn])
def test_the_bound_of_a_long_scan_in_16_bits_is_well_below_its_values(make, device):
    given = answer_of(lambda x: x.cumsum(1), make(4, 32768).bfloat16(), accuracy="bf16")
    assert whole(given, "bound").mean() < whole(given, "value").abs().mean() / 4
