"""What solve() takes, returns, leaves alone and refuses."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import pytest
import torch
from assay.tracing import NoRule, Traced, solve
from torch import Tensor, nn

from .support import U, bound_of, eager_uses, used


def test_one_rounding_is_bounded_by_twice_its_worst_case() -> None:
    a, b = torch.randn(100), torch.randn(100)
    solution = solve(torch.add, [a, b])
    exact = a.double() + b.double()
    assert torch.equal(solution.values[0], exact)
    torch.testing.assert_close(bound_of(solution), 2 * U * exact.abs(), rtol=1e-9, atol=1e-37)
    assert not solution.statistical


def test_outputs_come_flat_in_pytree_order() -> None:
    x = torch.randn(3, dtype=torch.bfloat16)
    solution = solve(lambda x: {"b": (x.flip(0), x > 0), "a": [torch.arange(3)]}, [x])
    assert [value.dtype for value in solution.values] == [torch.float64, torch.bool, torch.int64]
    assert solution.dtypes == [torch.bfloat16, torch.bool, torch.int64]
    assert bound_of(solution).tolist() == [0, 0, 0]
    assert solution.bounds[1:] == [None, None]
    assert not solution.has_ties


def test_a_reference_may_change_its_inputs_but_solve_does_not() -> None:
    def reference(x: Tensor) -> Tensor:
        x[1:] += 1
        x.t()[0].mul_(2)
        return x

    x = torch.zeros(2, 2, dtype=torch.float64)
    assert solve(reference, [x]).values[0].tolist() == [[0, 0], [2, 1]]
    solve(lambda x: x, [x]).values[0].fill_(7)
    assert not x.any()


def test_a_captured_module_keeps_its_statistics_and_gradients() -> None:
    norm = nn.BatchNorm1d(4)

    def reference(x: Tensor) -> list[Tensor]:
        norm(x).pow(3).sum().backward()
        return [norm.weight.grad, norm.running_mean, norm.running_var]

    x = torch.randn(32, 4)
    solution = solve(reference, [x])
    assert norm.weight.grad is None
    assert not norm.running_mean.any()
    assert norm.num_batches_tracked == 0
    assert used(solution, reference(x)) <= 1


def test_what_a_reference_caches_stays_usable() -> None:
    @functools.cache
    def ramp(count: int) -> Tensor:
        return torch.arange(count) * 2.0

    first = solve(lambda x: x + ramp(len(x)), [torch.ones(3)])
    assert ramp(3).tolist() == [0, 2, 4]
    again = solve(lambda x: x + ramp(len(x)), [torch.ones(3)])
    assert first.values[0].tolist() == again.values[0].tolist() == [1, 3, 5]


def test_sizes_may_be_read_from_exact_tensors() -> None:
    def reference(x: Tensor, ends: Tensor) -> Tensor:
        return torch.stack([x[:end].sum() for end in ends.cumsum(0).tolist()])

    assert solve(reference, [torch.ones(9), torch.tensor([2, 3])]).values[0].tolist() == [2, 5]


def test_the_references_own_exception_propagates() -> None:
    def reference(x: Tensor) -> Tensor:
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        solve(reference, [torch.ones(1)])
    with pytest.raises(RuntimeError, match="cannot be multiplied"):
        solve(torch.mm, [torch.ones(2, 3), torch.ones(2, 3)])


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        (torch.lgamma, "lgamma"),
        (torch.linalg.inv, "linalg_inv"),
        (lambda x: torch.fft.rfft(x).abs(), "fft"),
        (lambda x: nn.functional.dropout(x, 0.5), "random"),
        (lambda x: x[x > 0], "depends on the data"),
        (lambda x: x if x.sum() > 0 else -x, "Python number"),
        (lambda x: torch.from_numpy(x.numpy() + 1), "cannot be traced"),
        (lambda x: (x * 3).view(torch.int32), "bits"),
        (lambda x: 1.0, "must return tensors"),
    ],
)
def test_what_has_no_rule_is_named(reference: Callable[[Tensor], Any], reason: str) -> None:
    with pytest.raises(NoRule, match=reason):
        solve(reference, [torch.randn(4, 4)])


def test_an_operation_that_no_output_needs_has_no_say() -> None:
    assert eager_uses(lambda x: (x.lgamma(), x * 3)[1], torch.rand(4)) <= 1


def test_bad_arguments_are_refused() -> None:
    with pytest.raises(ValueError, match="f32, tf32, f16, bf16"):
        solve(torch.exp, [torch.ones(1)], accuracy="f8")
    with pytest.raises(TypeError, match="input 1"):
        solve(torch.add, [torch.ones(1), 2])
    with pytest.raises(ValueError, match="got 0 outputs"):
        solve(torch.exp, [torch.ones(1)]).settle([])


@pytest.mark.parametrize("shape", [(0, 4), (4, 0), (1, 1)])
def test_empty_and_single_elements(shape: tuple[int, int]) -> None:
    def reference(x: Tensor) -> list[Tensor]:
        y = x * 3
        return [y.softmax(-1), y.sum(0), y @ y.T, y.cumsum(1), y.half().relu(), y.cumprod(0)]

    assert eager_uses(reference, torch.randn(shape)) <= 1


def test_randomness_is_named_before_a_missing_rule() -> None:
    with pytest.raises(NoRule, match="is random"):
        Traced(lambda x: x.lgamma() + torch.rand(3), [torch.ones(3)])


def by_backward(x: Tensor, dy: Tensor) -> Tensor:
    x.requires_grad_()
    (x * x).backward(dy)
    return x.grad


@pytest.mark.parametrize(
    "reference",
    [
        by_backward,
        lambda x, dy: torch.autograd.grad(x.requires_grad_() * x, x, dy),
        lambda x, dy: torch.func.vjp(torch.square, x)[1](dy),
        lambda x, dy: torch.func.grad(lambda x: (x * x * dy).sum())(x),
    ],
)
@pytest.mark.usefixtures("device")
def test_each_way_to_write_a_gradient_traces(reference: Callable[..., Any]) -> None:
    x = torch.tensor([1.0, 2.0])
    assert solve(reference, [x, torch.tensor([3.0, 5.0])]).values[0].tolist() == [6, 20]
    assert x.grad is None
    assert not x.requires_grad


@pytest.mark.usefixtures("device")
def test_a_module_may_be_built_and_converted_inside_the_reference() -> None:
    def reference(x: Tensor, weight: Tensor) -> Tensor:
        norm = nn.LayerNorm(2, eps=0).to(x.device, x.dtype)
        norm.weight.data = weight
        return norm(x)

    inputs = [torch.tensor([1.0, 3.0]).half(), torch.tensor([5.0, 7.0]).half()]
    assert solve(reference, inputs).values[0].tolist() == [-5, 7]


@pytest.mark.usefixtures("device")
def test_converting_a_captured_module_leaves_the_real_one_alone() -> None:
    layer, x = nn.Linear(4, 2), torch.ones(4).double()
    weight = layer.weight

    def reference(x: Tensor) -> Tensor:
        layer.to(x.device, x.dtype)
        return torch.func.grad(lambda x: layer(x).sum())(x)

    solution = solve(reference, [x])
    torch.testing.assert_close(solution.values[0], weight.detach().cpu().double().sum(0))
    assert layer.weight is weight
    assert weight.dtype == torch.float32


def test_random_weights_that_are_overwritten_do_no_harm() -> None:
    def reference(x: Tensor, weight: Tensor) -> Tensor:
        layer = nn.Linear(2, 1, bias=False)
        layer.load_state_dict({"weight": weight})
        return layer(x)

    assert solve(reference, [torch.ones(2), torch.tensor([[2.0, 3.0]])]).values[0].item() == 5


@pytest.mark.parametrize("other", ["meta", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_inputs_and_captured_tensors_may_be_on_different_devices(other: str) -> None:
    for given, captured in [("cpu", other), (other, "cpu")]:
        layer = nn.Linear(4, 3, device=captured)

        def reference(x: Tensor, layer: nn.Module = layer, captured: str = captured) -> Tensor:
            return layer(x) + torch.arange(3, device=captured)

        traced = Traced(reference, [torch.ones(2, 4, device=given)])
        assert traced.shapes == [(2, 3)]
        if other == "cuda":
            expected = reference(torch.ones(2, 4, device=captured)).detach().cpu().double()
            torch.testing.assert_close(next(traced.parts()).value, expected, rtol=0, atol=1e-5)
