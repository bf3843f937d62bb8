"""Each family of rules: the true value is PyTorch's in float64, and its own answer is in bounds."""

from __future__ import annotations

import math
from collections.abc import Callable

import pytest
import torch
from assay.tracing.rules.functions import MONOTONE
from torch import Tensor
from torch.nn import functional

from .support import FLOATS, bound_of, eager_uses, solve, used, width


def rows() -> Tensor:
    return torch.tensor([3, 0, 0, 2])


OPERATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "arithmetic": lambda x: (2 - x * x.flip(0) + 0.1) / (x.abs() + 1),
    "clamp": lambda x: torch.maximum(x.clamp(-0.3, 0.7), x.flip(1)).relu(),
    "gelu": functional.gelu,
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
    "activations": lambda x: functional.mish(functional.silu(functional.elu(x))),
    "softplus": functional.softplus,
    "waves": lambda x: x.sin() + x.cos() + (x / 8).tan() + x.cosh(),
    "powers": lambda x: x.pow(3) + x.abs().pow(0.3) + 2**x,
    "atan2": lambda x: torch.atan2(x.abs(), x.flip(0)),
    "remainder": lambda x: x.fmod(8),
    "softmax": lambda x: x.softmax(1),
    "logsumexp": lambda x: x.logsumexp(-1),
    "variance": lambda x: x.std(-1) + x.var(-1, correction=0),
    "norm": lambda x: x / x.norm(dim=(1, 2), keepdim=True),
    "rms_norm": lambda x: functional.rms_norm(x, (12,), eps=1e-6),
    "group_norm": lambda x: functional.group_norm(x, 2),
    "instance_norm": functional.instance_norm,
    "extremes": lambda x: x.amax(1) - x.min(1).values,
    "sort": lambda x: x.sort(-1).values,
    "cumsum": lambda x: x.abs().cumsum(2),
    "cumprod": lambda x: x.cumprod(1),
    "prod": lambda x: x.prod(1),
    "average": lambda x: functional.avg_pool2d(x, 3, 2, 1, count_include_pad=False),
    "adaptive": lambda x: functional.adaptive_avg_pool2d(x.abs(), (3, 5)),
    "max_pool": lambda x: functional.max_pool2d(x, 3, 2, 1, ceil_mode=True),
    "unfold": lambda x: x.unfold(3, 4, 2).sum(-1),
    "im2col": lambda x: functional.unfold(x, 3, padding=1),
    "pads": lambda x: functional.pad(functional.pad(x, (1, 2, 2, 1), "reflect"), (1, 1), value=0.1),
    "moves": lambda x: torch.cat([x.roll(1, 2), x.mT.mT.repeat(1, 2, 1, 1)], 1).diagonal(0, 1, 2),
    "triangle": lambda x: x.triu(1),
    "index": lambda x: x[:, rows()] + x.index_select(0, rows())[:, :4],
    "index_add": lambda x: x.abs().index_add(0, rows(), x.abs()),
    "scatter": lambda x: x.flatten(1).scatter(1, rows()[:, None], 0.3),
    "scatter_max": lambda x: x[:, 0, 0, 0].scatter_reduce(0, rows(), x[:, 1, 0, 0], "amax"),
    "einsum": lambda x: torch.einsum("abij,abkj->abik", x, x.flip(0)),
    "convolution": lambda x: functional.conv2d(x, x[:, :3, :3, :2], x[:, 0, 0, 0], 2, 1, groups=2),
}


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.usefixtures("device")
def test_pytorch_passes_and_a_scaled_answer_does_not(name: str) -> None:
    def reference(x: Tensor) -> Tensor:
        return OPERATIONS[name](x * 1.25)  # so that there is an error to carry

    for dtype, scale in [(torch.float64, 1e-11), (torch.float32, 1e-4), (torch.float16, 0.03)]:
        x = torch.randn(4, 6, 10, 12).to(dtype)
        solution, answer = solve(reference, [x]), reference(x)
        torch.testing.assert_close(solution.values[0], reference(x.double()), rtol=1e-9, atol=1e-12)
        assert used(solution, answer) <= 1
        assert used(solution, answer * (1 + scale)) > 1


@pytest.mark.parametrize("name", MONOTONE)
@pytest.mark.usefixtures("device")
def test_library_functions_over_many_binades(name: str) -> None:
    x = torch.randn(20_000) * torch.logspace(-6, 1, 20_000)
    for dtype in FLOATS:
        assert eager_uses(getattr(torch, name), x.to(dtype).clamp(-10, 10)) <= 1


def test_a_fast_exponential_passes() -> None:
    x = torch.linspace(-80, 80, 10_000)
    assert used(solve(torch.exp, [x]), torch.exp2(x * math.log2(math.e))) <= 1


def test_the_tanh_form_of_gelu_is_not_gelu() -> None:
    x = torch.randn(1000)
    assert used(solve(functional.gelu, [x]), functional.gelu(x, approximate="tanh")) > 1


def test_a_product_of_many_factors_holds_in_any_order() -> None:
    x = 1 + 0.01 * torch.randn(16, 1024)
    solution, tree = solve(lambda x: x.cumprod(1), [x]), x.clone()
    for step in range(10):
        tree[:, 2**step :] = tree[:, 2**step :] * tree[:, : -(2**step)]
    assert used(solution, tree) <= 1
    assert width(solution) < 2e-5


def test_a_product_that_underflows_may_stay_zero() -> None:
    x = torch.tensor([1e-30, 1e-30, 1e30, 1e30])
    assert used(solve(lambda x: x.cumprod(0), [x]), torch.tensor([1e-30, 0, 0, 0])) <= 1


def test_subnormals_may_be_flushed_in_float32_but_not_in_float16() -> None:
    assert used(solve(torch.square, [torch.tensor([1e-20])]), torch.zeros(1)) <= 1
    small = torch.tensor([3e-3], dtype=torch.float16)
    assert eager_uses(torch.square, small) <= 1
    assert used(solve(torch.square, [small]), torch.zeros(1)) > 1


def test_nothing_is_known_after_an_overflow_on_the_way() -> None:
    x = torch.tensor([3.0, 300.0], dtype=torch.float16)
    solution = solve(lambda x: (x * x).sqrt(), [x])
    assert solution.values[0].tolist() == [3, 300]
    assert bound_of(solution).isinf().tolist() == [False, True]


def test_an_output_that_overflows_keeps_its_true_value() -> None:
    solution = solve(torch.square, [torch.tensor([300.0], dtype=torch.float16)])
    assert solution.values[0].item() == 90_000
    assert bound_of(solution).item() < 100


def test_nothing_is_known_near_a_pole() -> None:
    x = torch.tensor([1 / 3, 1.0])
    assert bound_of(solve(lambda x: 1 / (x * 3 - 1), [x])).isinf().tolist() == [True, False]


@pytest.mark.usefixtures("device")
def test_infinities_and_nan_in_the_input_pass_through() -> None:
    x = torch.tensor([math.inf, -math.inf, math.nan, 1.0])
    solution = solve(lambda x: (x * 3).exp() + 1, [x])
    assert solution.values[0][:2].tolist() == [math.inf, 1]
    assert solution.values[0][2].isnan()
    assert bound_of(solution).isfinite().all()


def test_unwritten_memory_is_unknown() -> None:
    def reference(x: Tensor) -> Tensor:
        out = torch.empty(3)
        out[:2] = x
        return out

    assert bound_of(solve(reference, [torch.ones(2)])).tolist() == [0, 0, math.inf]


def test_a_value_that_overflows_before_a_relu_is_unknown_there_alone() -> None:
    solution = solve(lambda x: (2 * x).relu(), [torch.tensor([40000.0, 3.0]).half()])
    assert solution.values[0].tolist() == [80000, 6]
    assert bound_of(solution).isinf().tolist() == [True, False]


def exclusive(x: Tensor) -> Tensor:
    return functional.pad(x.cumsum(-1)[..., :-1], (1, 0))


FORMULAS: dict[str, tuple[Callable[[Tensor], Tensor], Callable[[Tensor], Tensor]]] = {
    "tanh_from_exp": (torch.tanh, lambda x: ((2 * x).exp() - 1) / ((2 * x).exp() + 1)),
    "tanh_from_one_exp": (torch.tanh, lambda x: 1 - 2 / ((2 * x).exp() + 1)),
    "tanh_from_sigmoid": (torch.tanh, lambda x: 2 * (2 * x).sigmoid() - 1),
    "sigmoid_from_tanh": (torch.sigmoid, lambda x: (x / 2).tanh() / 2 + 0.5),
    "silu_from_tanh": (functional.silu, lambda x: x * ((x / 2).tanh() / 2 + 0.5)),
    "softplus": (functional.softplus, lambda x: (1 + x.exp()).log()),
    "mish": (functional.mish, lambda x: x * (1 + x.exp()).log().tanh()),
    "elu": (functional.elu, lambda x: torch.where(x > 0, x, x.exp() - 1)),
    "exclusive_scan": (exclusive, lambda x: x.cumsum(-1) - x),
    "shifted_scan": (
        lambda x: functional.pad(x[..., :-1], (1, 0)).cumsum(-1),
        lambda x: x.cumsum(-1) - x,
    ),
}


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.usefixtures("device")
def test_a_usual_formula_passes_in_float32_but_not_from_float16(name: str) -> None:
    reference, formula = FORMULAS[name]
    x = torch.randn(256, 32) * torch.logspace(-6, 0.7, 256)[:, None]
    solution = solve(reference, [x])
    assert used(solution, formula(x)) <= 1
    assert used(solution, formula(x.half().float())) > 10


def test_a_reference_that_asks_for_log1p_or_expm1_gets_their_accuracy() -> None:
    x = torch.rand(64) * 1e-4
    assert used(solve(torch.log1p, [x]), (1 + x).log()) > 10
    assert used(solve(torch.expm1, [x]), x.exp() - 1) > 10


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
@pytest.mark.parametrize("how", [{"scale_factor": 2}, {"scale_factor": 1.7}, {"size": (9, 41)}])
@pytest.mark.usefixtures("device")
def test_nearest_interpolation_is_a_copy(mode: str, how: dict[str, object]) -> None:
    x = torch.randn(2, 3, 14, 10)
    solution = solve(lambda x: functional.interpolate(x, mode=mode, **how), [x])
    assert torch.equal(solution.values[0], functional.interpolate(x, mode=mode, **how).double())
    assert not bound_of(solution).any()


@pytest.mark.parametrize("accuracy", ["f32", "bf16"])
@pytest.mark.usefixtures("device")
def test_the_bits_of_exact_data_are_exact(accuracy: str) -> None:
    def reference(x: Tensor) -> list[Tensor]:
        return [(x.view(torch.int32) >> 23) & 255, x.abs().view(torch.uint8)]

    x = torch.tensor([1.0, -6.0])
    solution = solve(reference, [x], accuracy=accuracy)
    assert solution.values[0].tolist() == [127, 129]
    assert solution.values[1].tolist() == [0, 0, 0x80, 0x3F, 0, 0, 0xC0, 0x40]
    assert solution.bounds == [None, None]


def test_an_unsorted_topk_is_taken_as_sorted() -> None:
    solution = solve(lambda x: x.topk(2, sorted=False), [torch.tensor([2.0, 1.0, 3.0])])
    assert [value.tolist() for value in solution.values] == [[3, 2], [2, 0]]
