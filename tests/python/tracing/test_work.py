"""Bytes and FLOPs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pytest
import torch
from torch import Tensor, nn
from torch.nn import functional

from .support import solve


def test_inputs_constants_and_outputs_move_once() -> None:
    layer, x = nn.Linear(8, 4), torch.randn(16, 8)
    solution = solve(lambda x, unused: layer(x + x).half(), [x, torch.ones(99)])
    assert solution.bytes_moved == 4 * (16 * 8 + 8 * 4 + 4) + 2 * 16 * 4
    assert solution.flops == {"fp32": 2 * 16 * 8 * 4}


def test_of_a_table_only_the_rows_looked_up_move() -> None:
    solution = solve(functional.embedding, [torch.tensor([1, 5]), torch.randn(1000, 8)])
    assert solution.bytes_moved == 2 * 8 + 2 * (4 * 2 * 8)
    assert solution.flops == {}


@pytest.mark.parametrize(
    ("stored", "working", "accuracy", "unit"),
    [
        (torch.float64, torch.float64, "tf32", "fp64"),
        (torch.float32, torch.float32, "tf32", "tf32"),
        (torch.bfloat16, torch.bfloat16, "f32", "tensor16"),
        (torch.float16, torch.float32, "f32", "tensor16"),
        (torch.float8_e4m3fn, torch.float32, "f32", "tensor8"),
        (torch.int8, torch.int32, "f32", "tensor8"),
    ],
)
def test_a_product_counts_for_the_fastest_unit_that_it_may_use(
    stored: torch.dtype, working: torch.dtype, accuracy: str, unit: str
) -> None:
    a, b = torch.ones(2, 3).to(stored), torch.ones(3, 5).to(stored)
    solution = solve(lambda a, b: a.to(working) @ b.to(working), [a, b], accuracy=accuracy)
    assert solution.flops == {unit: 60}


@pytest.mark.parametrize("convolve", [functional.conv2d, functional.conv_transpose2d])
def test_a_convolution_counts_the_products_that_are_not_padding(convolve: Any) -> None:
    x, w = torch.ones(2, 4, 9, 7), torch.ones(4, 4, 3, 2)
    solution = solve(lambda x, w: convolve(x, w, stride=2, padding=(2, 1)), [x, w])
    # With nothing but ones, each output counts its own products.
    assert solution.flops == {"fp32": 2 * convolve(x, w, stride=2, padding=(2, 1)).sum().item()}


def test_a_float32_convolution_counts_as_winograds() -> None:
    solution = solve(functional.conv2d, [torch.ones(1, 2, 6, 6), torch.ones(3, 2, 3, 3)])
    assert solution.flops == {"fp32": 2 * 2 * 3 * 6 * 6}


def test_a_tensor_that_is_two_outputs_moves_once() -> None:
    assert solve(lambda x: (y := x + 1, y), [torch.ones(8)]).bytes_moved == 2 * 4 * 8


def test_of_an_input_that_is_changed_in_place_only_the_change_moves() -> None:
    def append(cache: Tensor, rows: Tensor, new: Tensor) -> Tensor:
        cache[rows] = new
        return cache

    inputs = [torch.ones(100, 8), torch.tensor([3, 7]), torch.ones(2, 8)]
    assert solve(append, inputs).bytes_moved == 8 * 2 + 2 * (4 * 2 * 8)
    copied = solve(lambda cache, *rest: append(cache.clone(), *rest), inputs)
    assert copied.bytes_moved > 2 * 4 * 100 * 8


HIDE: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "masked_fill": lambda s, dead: s.masked_fill(dead, -torch.inf),
    "where": lambda s, dead: torch.where(~dead, s, -1e9),
    "added": lambda s, dead: s + torch.zeros(dead.shape).masked_fill(dead, -torch.inf),
}


@pytest.mark.parametrize("name", HIDE)
@pytest.mark.usefixtures("device")
def test_keys_and_values_past_the_length_do_not_move(name: str) -> None:
    def decode(q: Tensor, k: Tensor, v: Tensor, length: Tensor) -> Tensor:
        return HIDE[name](q @ k.T, torch.arange(len(k)) >= length).softmax(-1) @ v

    q, (k, v) = torch.randn(4, 16), torch.randn(2, 64, 16)
    for live in (5, 64):
        moved = solve(decode, [q, k, v, torch.tensor([live])]).bytes_moved
        assert moved == 8 + 4 * 16 * (2 * 4 + 2 * live)


@pytest.mark.usefixtures("device")
def test_a_paged_decode_moves_only_its_live_tokens() -> None:
    def decode(q: Tensor, cache: Tensor, table: Tensor, lengths: Tensor) -> Tensor:
        k, v = (half[table].flatten(1, 2).transpose(1, 2) for half in cache.unbind())
        live = torch.arange(k.shape[2]) < lengths[:, None, None, None]
        return functional.scaled_dot_product_attention(q, k, v, live, enable_gqa=True)

    q, cache = torch.randn(3, 4, 1, 8).half(), torch.randn(2, 40, 4, 2, 8).half()
    table, lengths = torch.randperm(40)[:24].view(3, 8), torch.tensor([1, 6, 30])
    small = 2 * 2 * q.numel() + 8 * (table.numel() + lengths.numel())
    assert solve(decode, [q, cache, table, lengths]).bytes_moved == small + 2 * 37 * (2 * 2 * 8)


def test_a_causal_mask_spares_no_key() -> None:
    inputs = list(torch.randn(3, 2, 16, 8))
    causal = solve(lambda *x: functional.scaled_dot_product_attention(*x, is_causal=True), inputs)
    assert causal.bytes_moved == 4 * 4 * 2 * 16 * 8
