"""A close choice may go either way, and the others may not."""

import pytest
import torch
from torch.nn import functional

from .support import answer_of, eager, judge, untraced, whole


def mixture(x, router, experts, *, normalise=True):
    weights, chosen = (x @ router).float().softmax(-1).topk(2)
    weights = weights / weights.sum(-1, keepdim=True) if normalise else weights
    y = torch.zeros_like(x)
    for number, expert in enumerate(experts):
        tokens, places = torch.where(chosen == number)
        if len(tokens):
            part = functional.silu(x[tokens] @ expert) * weights[tokens, places, None].to(x.dtype)
            y.index_add_(0, tokens, part)
    return y


def test_a_token_in_doubt_may_go_to_either_expert_and_no_other_may(device):
    x, router, experts = torch.randn(512, 32), torch.randn(32, 6) / 8, torch.randn(6, 32, 32) / 4
    # For these tokens, three experts have large scores, which bfloat16 can hardly tell apart.
    x[:16, 0], router[0] = 1000, torch.tensor([0.1, 0.1, 0.1, 0, 0, 0])
    x[16:, 0], experts[:, 0] = 0, 0
    inputs = [tensor.bfloat16() for tensor in (x, router, experts)]
    given, got = answer_of(mixture, *inputs), mixture(*inputs)
    value, bound = whole(given, "value"), whole(given, "bound")
    assert (got - value).abs().max() > 0.2, "no token went the other way"
    assert judge(given, got).passes
    assert judge(given, mixture(*(x.float() for x in inputs)).bfloat16()).passes
    assert (bound.amax(1) < 0.3).float().mean() > 0.8
    assert not judge(given, mixture(*inputs, normalise=False)).passes
    got[bound.amax(1).argmin()] = 0
    assert not judge(given, got).passes


def test_equal_candidates_may_come_in_any_order(device):
    x, table = torch.tensor([[1.0, 2.0, 2.0], [3.0, 2.0, 1.0]]), torch.randn(3, 32)
    given = answer_of(untraced(lambda x, table: table[x.argmax(1)]), x, table)
    passes = [judge(given, table[rows]).passes for rows in ([1, 0], [2, 0], [1, 1])]
    assert passes == [True, True, False]


def test_an_index_in_doubt_is_free_and_the_rest_must_match(device):
    def reference(a, b):
        return (a @ b).topk(2).indices

    a, b = torch.randn(512, 32).bfloat16(), torch.randn(32, 8).bfloat16()
    given = answer_of(untraced(reference), a, b)
    assert judge(given, reference(a, b)).passes
    assert not judge(given, reference(a, b).flip(1)).passes


def to_fp8(x):
    return (x * (448 / x.abs().amax(-1, keepdim=True))).to(torch.float8_e4m3fn).float()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("quantise", [to_fp8, lambda x: (x * 3.3).round().to(torch.int8).float()])
def test_a_quantised_value_may_land_on_either_side(quantise, dtype, device):
    def reference(x, weight):
        return (q := quantise(x / 3)), q @ weight

    x, weight = torch.randn(256, 64).to(dtype), torch.randn(64, 32)
    given = answer_of(untraced(reference), x, weight)
    assert judge(given, reference(x, weight)).passes
    assert not judge(given, reference(x.roll(1, 1), weight)).passes


@pytest.mark.parametrize("gate", [torch.relu, lambda x: functional.max_pool1d(x, 2), torch.abs])
def test_a_gradient_may_jump_at_a_kink(gate, device):
    def gradient(x, weight, bias):
        x.requires_grad_()
        return torch.autograd.grad(gate(x @ weight + bias).sum(), x)

    inputs = [torch.randn(shape).bfloat16() for shape in [(1024, 16), (16, 32), 32]]
    assert eager(untraced(gradient), *inputs).passes


def test_a_turned_index_stays_in_its_table(device):
    x = torch.tensor([0.0001, 0.5, 0.99]).bfloat16()
    assert eager(untraced(lambda x, table: table[(x * 3.01 + 1).long()]), x, torch.randn(4)).passes
