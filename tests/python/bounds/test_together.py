"""Small errors that are everywhere, which no one element shows."""

import pytest
import torch
from torch.nn import functional

from .support import answer_of, judge, whole


def truncate(x):
    return (x.view(torch.int32) >> 16).to(torch.int16).view(torch.bfloat16)


def test_a_cast_that_truncates_leans_towards_zero(device):
    x = torch.randn(2**14)
    given = answer_of(lambda x: x.bfloat16(), x)
    assert judge(given, x.bfloat16()).passes
    verdict = judge(given, truncate(x))
    assert verdict.apart <= 1 < verdict.together
    assert "towards zero" in verdict.findings[0].reason


def test_the_resolution_is_the_least_error_that_is_caught(device):
    given = answer_of(torch.matmul, torch.randn(64, 64).half(), torch.randn(64, 64).half())
    value = whole(given, "value")
    resolution = judge(given, value).findings[0].resolution
    assert resolution < 2**-10
    assert judge(given, value * (1 + 0.95 * resolution)).passes
    assert not judge(given, value * (1 + 1.05 * resolution)).passes


def test_ignored_elements_may_hold_anything(device):
    x = torch.randn(2**12)
    given = answer_of(lambda x: x / 3, x)
    together, ignored = given.together(), torch.arange(len(x)) % 2 == 0
    for part in given.parts():
        together.add(part, part.of((x / 3).masked_fill(ignored, 7)).double(), part.of(ignored))
    assert together.findings()[0].used < 1


def test_exact_elements_are_left_to_the_bound(device):
    x = torch.randn(256)
    assert not judge(answer_of(lambda x: x.flip(0), x), x.flip(0)).findings


def test_one_number_has_a_resolution_too(device):
    x = torch.rand(256).bfloat16()
    verdict = judge(answer_of(lambda x: x.exp().mean(), x), x.exp().mean())
    assert verdict.passes and 2**-8 < verdict.findings[0].resolution < 0.05


def test_a_weight_gradient_is_held_to_its_last_rows(device):
    def gradient(x, dy):
        h, weight = x.float(), torch.ones_like(x[0]).requires_grad_()
        y = weight * (h * torch.rsqrt(h.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype)
        return torch.autograd.grad(y, weight, dy)[0]

    x, dy = torch.randn(2, 2048, 64).bfloat16()
    given = answer_of(gradient, x, dy)
    assert judge(given, gradient(x, dy)).passes
    assert not judge(given, gradient(x[:-2], dy[:-2])).passes
    assert not judge(given, gradient(x, dy) * 1.05).passes


def test_long_float32_attention_may_not_halve_its_inputs(device):
    attend = functional.scaled_dot_product_attention
    inputs = [torch.randn(1, 1, count, 8) for count in (8, 16384, 16384)]
    given = answer_of(attend, *inputs)
    assert judge(given, attend(*inputs)).passes
    assert not judge(given, attend(*(x.half().float() for x in inputs))).passes


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_deep_network_is_held_to_each_layer(dtype, device):
    def network(x, weights):
        for weight in weights:
            x = x + functional.gelu(functional.layer_norm(x, [32]) @ weight)
        return x

    x, weights = torch.randn(16, 32).to(dtype), (torch.randn(12, 32, 32) / 4).to(dtype)
    given = answer_of(network, x, weights)
    assert judge(given, network(x, weights)).passes
    assert judge(given, network(x, weights[:-1])).apart > 1
