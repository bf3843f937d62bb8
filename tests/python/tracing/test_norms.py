"""Norms and their gradients, with the faults that kernels for them really have."""

from __future__ import annotations

from collections.abc import Callable

import pytest
import torch
from assay.tracing import Solution
from torch import Tensor, nn
from torch.nn import functional

from .support import FLOATS, eager_uses, gradients, serial_sum, solve, used, width


def layer_norm(x: Tensor, *, lost: int = 0, eps: float = 1e-5) -> Tensor:
    centred = x.float() - x.float().mean(-1, keepdim=True)
    variance = centred.square().sum(-1, keepdim=True) / (x.shape[-1] - lost)
    return (centred / (variance + eps).sqrt()).to(x.dtype)


def solved(x: Tensor) -> Solution:
    return solve(lambda x: functional.layer_norm(x, x.shape[-1:]), [x])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.usefixtures("device")
def test_right_layer_norms_pass(dtype: torch.dtype) -> None:
    x = (torch.randn(16, 8192) + torch.arange(16)[:, None]).to(dtype)
    solution = solved(x)
    assert used(solution, layer_norm(x)) <= 1
    assert used(solution, functional.layer_norm(x, (8192,))) <= 1


def test_a_plain_loop_and_welfords_method_pass() -> None:
    x = torch.randn(64, 4096) + 2
    solution = solved(x)
    centred = x - serial_sum(x)[:, None] / 4096
    assert used(solution, centred * (serial_sum(centred**2)[:, None] / 4096 + 1e-5).rsqrt()) <= 1
    mean, squares = torch.zeros(2, 64, 1)
    for count, column in enumerate(x.split(1, 1), 1):
        step = column - mean
        mean = mean + step / count
        squares = squares + step * (column - mean)
    assert used(solution, (x - mean) * (squares / 4096 + 1e-5).rsqrt()) <= 1


@pytest.mark.parametrize("columns", [4096, 8192])
def test_a_variance_over_n_minus_one_is_caught(columns: int) -> None:
    x = torch.randn(8, columns)
    assert used(solved(x), layer_norm(x, lost=1)) > 4


@pytest.mark.parametrize("columns", [4096, 8192])
def test_a_missing_epsilon_is_caught_on_small_inputs(columns: int) -> None:
    x = torch.randn(8, columns)
    assert used(solved(x / 4), layer_norm(x / 4, eps=0)) > 4
    # At a variance of 1 it moves the answer by 5e-6, which a plain loop's roundings come near.
    assert used(solved(x), layer_norm(x, eps=0)) <= 1


def test_bfloat16_shows_those_faults_only_on_short_rows_and_tiny_inputs() -> None:
    long, short, tiny = torch.randn(8, 4096), torch.randn(64, 64), torch.randn(8, 4096) / 100
    long, short, tiny = long.bfloat16(), short.bfloat16(), tiny.bfloat16()
    assert used(solved(long), layer_norm(long, lost=1, eps=0)) <= 1
    assert used(solved(short), layer_norm(short, lost=1)) > 1
    assert used(solved(tiny), layer_norm(tiny, eps=0)) > 4


def test_a_variance_from_the_mean_of_squares_is_caught_where_it_cancels() -> None:
    x = torch.randn(8, 256) + 1000
    mean = x.mean(-1, keepdim=True)
    variance = x.square().mean(-1, keepdim=True) - mean.square()
    assert used(solved(x), (x - mean) * (variance + 1e-5).rsqrt()) > 1


def test_a_group_norm_may_store_its_statistics_in_bfloat16() -> None:
    x = (torch.randn(8, 4, 4096) + 3).bfloat16()
    groups = x.float().view(8, 2, -1)
    mean = groups.mean(-1, keepdim=True).bfloat16()
    scale = (groups.var(-1, correction=0, keepdim=True) + 1e-5).rsqrt().bfloat16()
    answer = ((groups - mean) * scale).view(x.shape).bfloat16()
    assert used(solve(lambda x: functional.group_norm(x, 2), [x]), answer) <= 1
    pooled = solve(lambda x: functional.group_norm(x, 2).mean(-1), [x])
    assert used(pooled, answer.mean(-1)) <= 1


@pytest.mark.usefixtures("device")
def test_the_bound_stays_narrow_through_a_deep_network() -> None:
    layer = nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
    network, x = nn.TransformerEncoder(layer, 6).eval(), torch.randn(2, 16, 128)
    solution = solve(network, [x])
    assert used(solution, network(x)) <= 1
    assert width(solution) < 2e-4


@pytest.mark.usefixtures("device")
def test_a_recurrent_layer_passes() -> None:
    with torch.backends.cudnn.flags(enabled=False):  # cuDNN's own is less accurate
        assert eager_uses(nn.LSTM(8, 16, 2), torch.randn(6, 2, 8)) <= 1


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (lambda x, w, b: functional.layer_norm(x, (256,), w, b), [(512, 256), (256,), (256,)]),
        (lambda x, w: functional.gelu(x @ w).log_softmax(-1), [(16, 32), (32, 8)]),
        (lambda x, w: functional.conv2d(x, w, None, 2, 1, 1, 2), [(2, 4, 10, 9), (6, 2, 3, 3)]),
        (lambda x, w: functional.conv_transpose1d(x, w, None, 3, 1, 2), [(2, 4, 9), (4, 5, 3)]),
        (lambda x: functional.avg_pool2d(functional.max_pool2d(x * 3, 2), 2, 1), [(2, 8, 8)]),
        (lambda w: functional.embedding(torch.tensor([1, 1, 3]), w), [(5, 8)]),
        (lambda x: x.unfold(0, 4, 1), [(32,)]),
        (lambda q: functional.scaled_dot_product_attention(q, q, q, is_causal=True), [(2, 32, 8)]),
    ],
)
@pytest.mark.usefixtures("device")
def test_gradients(function: Callable[..., Tensor], shapes: list[tuple[int, ...]]) -> None:
    inputs = [torch.randn(shape) for shape in shapes]
    inputs.insert(0, torch.randn_like(function(*inputs)))
    reference = gradients(function)
    solution, answer = solve(reference, inputs), reference(*inputs)
    torch.testing.assert_close(solution.values, list(reference(*(x.double() for x in inputs))))
    assert used(solution, answer) <= 1
    for position in range(len(answer)):
        scaled = [x * (1.0002 if i == position else 1) for i, x in enumerate(answer)]
        assert used(solution, scaled) > 1


def test_a_pooled_gradient_may_go_to_either_of_two_close_winners() -> None:
    reference = gradients(lambda x: functional.max_pool1d(x.exp(), 2))
    x = torch.tensor([[0.0, 1e-9, 0.0, 1.0]])
    solution = solve(reference, [torch.ones(1, 2), x])
    assert used(solution, torch.tensor([[1, 0, 0, torch.e]])) <= 1
    assert used(solution, torch.tensor([[0, 1, 0, torch.e]])) <= 1
    assert used(solution, torch.tensor([[0.0, 1, 1, 0]])) > 1
