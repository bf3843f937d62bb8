"""The interface: what a reference may do, and what comes back."""

import math

import pytest
import torch
from assay.bounds import NoBoundError, answer, costs, narrowing, sample, twins, widening
from torch.nn import functional

from .support import answer_of, eager, judge, untraced, whole

WAYS = pytest.mark.parametrize("options", [{}, {"tolerance": (1e-5, 1e-5)}], ids=["bound", "plain"])


def backward(x):
    x.requires_grad_()
    (x * x).sin().backward(torch.ones_like(x))
    return x.grad


REFERENCES = {
    "in place": lambda x: x.mul_(3).add_(1)[1:].t_(),
    "out=": lambda x: torch.add(x, x / 3, out=torch.empty(0)),
    "backward": backward,
    "torch.func": torch.func.vmap(torch.func.grad(lambda row: row.sin().sum())),
    "a module inside": lambda x: torch.nn.LayerNorm(x.shape[-1])(x),
    "bits": lambda x: (x.view(torch.int32) >> 23) & 255,
    "a size from the data": lambda x: x[x > 0] * x.sum().item(),
    "a list of numbers": lambda x: torch.cat(x.split((x[:2, 0] * 0 + 2).long().tolist())) / 3,
    "complex": lambda x: torch.fft.irfft(torch.fft.rfft(x).conj() * 3),
    "a factorisation": lambda x: torch.linalg.cholesky(x @ x.T),
    "inference mode": torch.inference_mode()(lambda x: functional.linear(x, x)),
    "numpy": lambda x: torch.from_numpy((x * 2).cpu().numpy() * 2).to(x.device),
}


@WAYS
@pytest.mark.parametrize("name", REFERENCES)
def test_a_reference_may_use(name, options, device):
    x = torch.randn(4, 16)
    before = x.clone()
    assert eager(untraced(REFERENCES[name]), x, **options).passes
    assert torch.equal(x, before) and not x.requires_grad


def test_values_are_in_float64_whatever_the_reference_declares(device):
    x = torch.randn(64).bfloat16()
    given = answer_of(
        lambda x: (x.float() / 3).to(x.dtype) + torch.arange(64) / 7, x, tolerance=(1, 2)
    )
    expected = x.double() / 3 + torch.arange(64, dtype=torch.float64) / 7
    assert torch.allclose(whole(given, "value"), expected, rtol=1e-14, atol=1e-14)
    assert torch.allclose(whole(given, "bound"), 2 + expected.abs())
    assert (given.kind, given.dtypes, given.shapes) == ("plain", [torch.float32], [(64,)])
    assert not judge(given, expected).findings


def test_what_a_reference_captures_is_left_alone(device):
    norm, x = torch.nn.BatchNorm1d(8), torch.randn(32, 8)

    def gradient():
        norm(x).square().sum().backward()
        return norm.weight.grad

    state = torch.get_rng_state()
    given = answer_of(untraced(gradient))
    assert torch.allclose(whole(given, "value"), torch.tensor(64.0).double(), rtol=1e-3)
    assert norm.weight.grad is None and not norm.running_mean.any() and not norm.num_batches_tracked
    assert torch.equal(state, torch.get_rng_state())


def test_inputs_may_be_on_another_device(device):
    x = torch.randn(64, device="cpu")
    given = answer_of(lambda x: x[x > 0] / 3, x)
    assert all(part.value.device.type == device for part in given.parts())
    assert judge(given, (x[x > 0] / 3).to(device)).passes


@WAYS
def test_only_randomness_leaves_no_bound(options, device):
    with pytest.raises(NoBoundError, match=r"random: it calls .*eval\(\)"):
        answer_of(functional.dropout, torch.randn(64), **options)

    def overwritten(x):
        layer = torch.nn.Linear(8, 8, bias=False).requires_grad_(False)
        layer.weight.copy_(x)
        return layer(x)

    assert eager(overwritten, torch.randn(8, 8), **options).passes


@WAYS
def test_a_mistake_in_the_reference_passes_through(options):
    with pytest.raises(RuntimeError, match="cannot be multiplied"):
        answer_of(lambda x: x @ x, torch.randn(2, 3), **options)


@pytest.mark.parametrize("wrap", [lambda f: f, untraced], ids=["traced", "untraced"])
def test_each_pass_covers_each_element_once_with_the_same_numbers(wrap, monkeypatch, device):
    monkeypatch.setattr(answer, "KEPT_SHARE", 0)
    monkeypatch.setattr(answer, "PART_ELEMENTS", 100)
    given = answer_of(wrap(lambda x: (x.exp(), x.sum(), x.argmax(1))), torch.randn(32, 16))
    seen = [torch.zeros(shape) for shape in given.shapes]
    for part in given.parts():
        part.of(seen[part.position]).add_(1)
    assert all((count == 1).all() for count in seen)
    assert torch.equal(whole(given, "bound"), whole(given, "bound"))


def test_values_adopt_an_index_that_is_right_too(device):
    given = answer_of(lambda x: x.argmax(), torch.tensor([1.0, 3.0, 3.0]))
    assert [judge(given, torch.tensor(index)).passes for index in range(3)] == [False, True, True]


def test_a_rule_that_refuses_on_seeing_the_data_leaves_it_to_the_runs(device):
    assert eager(lambda x: (x + 1, x.round(decimals=1)), torch.randn(64)).passes


def test_the_kind_says_which_bound_was_used(device):
    def kind(function):
        given = answer_of(function, torch.randn(16, 256))
        list(given.parts())
        return given.kind

    assert kind(lambda x: x * x) == "worst-case"
    assert kind(lambda x: x @ x.T) == "statistical"
    assert kind(lambda x: torch.fft.rfft(x).abs()) == "calibrated"


def test_products_are_counted_without_a_trace(device):
    given = answer_of(untraced(lambda x: x @ x.T), torch.randn(8, 32).bfloat16())
    assert given.flops == {"tensor16": 2 * 8 * 8 * 32}


def test_a_large_output_is_tested_on_its_first_rows(monkeypatch, device):
    monkeypatch.setattr(costs, "CPU_ELEMENTS", 2**12)
    monkeypatch.setattr(costs, "GPU_ELEMENTS", 2**12)
    x, rows = torch.randn(256, 1024), []
    given = answer_of(lambda x: rows.append(len(x)) or x.bfloat16(), x)
    assert judge(given, x.bfloat16()).passes
    assert not judge(given, (x.view(torch.int32) & -65536).view(x.dtype)).passes
    assert rows.count(256) == 1  # the trace


def test_the_first_rows_are_tested_where_a_cheap_whole_has_no_room(monkeypatch, device):
    monkeypatch.setattr(costs, "CPU_ELEMENTS", 2**14)
    monkeypatch.setattr(costs, "GPU_ELEMENTS", 2**14)
    monkeypatch.setattr(narrowing, "available_bytes", lambda device: 0)
    x = torch.randn(16, 1024)
    given = answer_of(lambda x: x.bfloat16(), x)
    assert judge(given, x.bfloat16()).passes
    assert not judge(given, (x.view(torch.int32) & -65536).view(x.dtype)).passes


def test_moved_data_and_special_values_are_exact(device):
    x = torch.randn(1, 2, 4, 4)
    x[0, 0, 0, :2] = torch.tensor([math.inf, math.nan])
    moved = answer_of(untraced(lambda x: functional.interpolate(x, scale_factor=2).relu()), x)
    assert not whole(moved, "bound").any()
    bound = whole(answer_of(untraced(lambda x: x / 3), x), "bound")
    assert not bound[~x.isfinite()].any() and bound.max() < 1e-5


def test_nothing_is_known_after_an_overflow(device):
    x = torch.tensor([40000.0, 1.0]).half()
    bound = whole(answer_of(untraced(lambda x: 2 * x / 3), x), "bound")
    assert bound[0].isinf() and bound[1] < 0.01


def by_heads(x):
    return torch.stack([(row * 3).exp() / 7 for row in x])


@pytest.mark.parametrize(("rows", "kind"), [(8, "worst-case"), (90, "calibrated")])
def test_a_long_loop_is_only_sampled(rows, kind, device):
    x = torch.randn(rows, 32)
    given = answer_of(by_heads, x)
    assert judge(given, by_heads(x)).passes and given.kind == kind
    assert not judge(given, by_heads(x) * (1 + 1e-4)).passes


def test_a_long_loop_is_traced_if_there_is_no_room_to_sample_it(monkeypatch):
    monkeypatch.setattr(sample, "available_bytes", lambda device: 0)
    x = torch.randn(90, 32)
    given = answer_of(by_heads, x)
    assert judge(given, by_heads(x)).passes and given.kind == "worst-case"


def test_a_long_loop_that_gives_indices_is_traced():
    x = torch.randn(90, 32)
    given = answer_of(lambda x: by_heads(x).argmax(-1), x)
    list(given.parts())
    assert given.tied == [0]


def one_expert(x, weights, scales):
    return x.float() @ (weights.float() * scales)[2].T


def changes_an_expert(x, weights, scales):
    wide = weights.float()
    wide[1] *= 3
    return x.float() @ (wide[1] + wide[2]).T


def at_an_offset(x, weights, scales):
    return x.float() @ torch.as_strided_copy(weights.float()[1], (64, 8), (8, 1), 3000)


@pytest.mark.parametrize("reference", [one_expert, changes_an_expert, at_an_offset])
def test_weights_that_are_widened_late_or_in_pieces_get_the_same_answer(
    reference, monkeypatch, device
):
    weights = torch.randn(6, 40, 64).to(torch.float8_e4m3fn)
    inputs = torch.randn(50, 64).bfloat16(), weights, torch.rand(6, 40, 1)
    plain = answer_of(untraced(reference), *inputs)
    values, bounds = whole(plain, "value"), whole(plain, "bound")
    monkeypatch.setattr(twins, "LAZY_ELEMENTS", 2)
    monkeypatch.setattr(widening, "PIECE_ELEMENTS", 3000)
    lazy = answer_of(untraced(reference), *inputs)
    assert torch.equal(whole(lazy, "value"), values)
    assert torch.allclose(whole(lazy, "bound"), bounds, rtol=1e-9, atol=0)


def test_a_lazy_tensor_is_changed_in_place(monkeypatch):
    def changes_twice(x):  # on a GPU these two additions would race
        wide = x.float()
        torch._foreach_add_([wide[1], wide[1]], 1)
        return wide[1]

    monkeypatch.setattr(twins, "LAZY_ELEMENTS", 2)
    given = answer_of(untraced(changes_twice), torch.zeros(6, 8, dtype=torch.bfloat16))
    assert whole(given, "value").tolist() == [2] * 8


def test_only_the_expert_that_is_read_is_widened():
    weights, held = torch.randn(4, 2**10, 2**10), twins.Twins(torch.device("cpu"))
    own = held.copy_of(weights)
    assert torch.equal(held.wide(own[3].T), weights[3].T.double()) and held.is_lazy(own)
