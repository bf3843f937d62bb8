"""Pairs of fp4 and e8m0 scales, as inputs and as outputs."""

import inspect
import json
import struct

import assay
import numpy as np
import pytest
import torch
from assay.bounds import Answer

if not hasattr(torch, "float4_e2m1fn_x2"):
    pytest.skip("this PyTorch has no fp4", allow_module_level=True)

FP4, E8M0, E4M3 = torch.float4_e2m1fn_x2, torch.float8_e8m0fnu, torch.float8_e4m3fn


def pairs(*shape):
    return torch.randint(0, 256, shape, dtype=torch.uint8).view(FP4)


def scales(*shape, dtype=E8M0):
    return torch.randn(shape).mul(1.5).exp2().to(dtype)


def by_table(x):
    table = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
    x = x.view(torch.uint8)
    return table[torch.stack([x & 15, x >> 4], -1).flatten(-2).long()]


def by_bits(x):
    """The specification's formula: an exponent of two bits with a bias of 1, and one more bit."""
    codes = x.view(torch.uint8).repeat_interleave(2, -1).int()
    codes[..., 1::2] >>= 4
    exponent, fraction = (codes >> 1) & 3, (codes & 1) / 2
    size = torch.where(exponent == 0, fraction, (1 + fraction) * (1 << exponent) / 2)
    return torch.where((codes & 8) != 0, -size, size)


def scaled(values, s):
    return values * s.float().repeat_interleave(values.shape[-1] // s.shape[-1], -1)


def tiled(s):
    """Element by element, as cuBLAS documents the layout."""
    rows, columns = torch.arange(s.shape[0])[:, None], torch.arange(s.shape[1])
    across = -(-s.shape[1] // 4)
    tile = rows // 128 * across + columns // 4
    places = tile * 512 + rows % 32 * 16 + rows % 128 // 32 * 4 + columns % 4
    flat = torch.zeros(-(-s.shape[0] // 128) * across * 512, dtype=torch.uint8)
    flat[places] = s.view(torch.uint8)
    return flat.view(s.dtype)


def with_table(a, b, sa, sb):
    return scaled(by_table(a), sa) @ scaled(by_table(b), sb).T


def with_bits(a, b, sa, sb):
    return scaled(by_bits(a), sa) @ scaled(by_bits(b), sb).T


def with_scaled_mm(a, b, sa, sb):
    return torch._scaled_mm(a, b.T, tiled(sa), tiled(sb), out_dtype=torch.float32)


def untraceable(a, b, sa, sb):
    return with_scaled_mm(a[:], b.clone(), sa, sb) * (sa.float().sum().item() > 0)


def on_tensor_cores(a, b, sa, sb):
    """Each instruction's sum is cut towards zero."""
    left, right = scaled(by_bits(a), sa).double(), scaled(by_bits(b), sb).double()
    total = 0
    for one, other in zip(left.split(16, 1), right.split(16, 1), strict=True):
        total = ((total + one @ other.T).view(torch.int64) & -(1 << 29)).view(torch.float64)
    return total.float()


def nibbles_swapped(x):
    return ((x.view(torch.uint8) >> 4) | (x.view(torch.uint8) << 4)).view(FP4)


@pytest.mark.parametrize(
    ("reference", "dtype"),
    [
        (with_table, E8M0),
        (with_bits, E4M3),
        (with_scaled_mm, E8M0),
        (with_scaled_mm, E4M3),
        (untraceable, E8M0),
    ],
)
def test_a_product_of_fp4_passes_on_tensor_cores_and_fails_with_one_slip(device, reference, dtype):
    torch.manual_seed(0)
    blocks = 480 // (32 if dtype == E8M0 else 16)
    given = a, b, sa, sb = (
        *(pairs(130, 240), pairs(16, 240)),
        *(scales(130, blocks, dtype=dtype), scales(16, blocks, dtype=dtype)),
    )
    assay.assert_close(on_tensor_cores(*given), reference, *given)
    one_scale = sb.clone()
    one_scale.view(torch.uint8)[3, -1] += 4
    for slip in ((nibbles_swapped(a), b, sa, sb), (a, b, sa, one_scale)):
        with pytest.raises(AssertionError, match="wrong"):
            assay.assert_close(on_tensor_cores(*slip), reference, *given)


@pytest.mark.parametrize("reference", [with_table, with_bits, with_scaled_mm])
def test_a_product_of_fp4_is_traced_and_counted_as_one(reference):
    a, sa = pairs(16, 64).view(torch.uint8), scales(16, 4)
    answer = Answer(lambda a, s: reference(a.view(FP4), a.view(FP4), s, s), [a, sa])
    (part,) = answer.parts()
    exact = scaled(by_bits(a), sa).double()
    assert torch.equal(part.value, exact @ exact.T)
    assert answer.flops == {"tensor4": 2 * 16 * 16 * 128}


def test_fp8_may_have_block_scales_and_too_few_of_them_are_refused():
    a, s = torch.randn(32, 64).to(E4M3), scales(32, 2)
    exact = scaled(a.float(), s)
    assay.assert_close(exact @ exact.T, with_scaled_mm, a, a, s, s)
    with pytest.raises(AssertionError, match="wrong"):
        assay.assert_close(exact @ exact.T, with_scaled_mm, a, a, s, scales(32, 2))
    with pytest.raises((RuntimeError, ValueError), match="scal"):
        assay.assert_close(exact, lambda a, s: torch._scaled_mm(a, a.T, s, s), a, s)


def test_fp4_weights_may_be_multiplied_in_16_bits():
    x, w, s = torch.randn(8, 256).bfloat16(), pairs(16, 128), scales(16, 8)
    answer = Answer(
        lambda x, w, s: x.float() @ scaled(by_table(w), s).T, [x, w.view(torch.uint8), s]
    )
    list(answer.parts())
    assert list(answer.flops) == ["tensor16"]


def test_pairs_are_not_converted_as_if_they_were_numbers():
    with pytest.raises((TypeError, NotImplementedError), match=r"(?i)float4_e2m1fn_x2"):
        assay.assert_close(torch.zeros(4), lambda x: x.float(), pairs(4))


def quantise(x, rounding=torch.floor, signed_zero=True, last_edge=5):
    blocks = x.float().unflatten(-1, (-1, 32))
    exponent = rounding(blocks.abs().amax(-1, keepdim=True).clamp(min=1e-30).log2()) - 2
    y = (blocks * torch.exp2(-exponent)).flatten(-2)
    codes = sum((y.abs() > edge).to(torch.uint8) for edge in (0.25, 1.25, 2.5, last_edge))
    codes = codes + sum((y.abs() >= edge).to(torch.uint8) for edge in (0.75, 1.75, 3.5))
    codes = codes | ((y < 0) & ((codes > 0) | signed_zero)).to(torch.uint8) << 3
    packed = codes[..., ::2] | codes[..., 1::2] << 4
    return packed.view(FP4), (exponent[..., 0] + 127).to(torch.uint8).view(E8M0)


def to_scale(x):
    return (x * 0.3).to(E8M0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_pairs_and_scales_are_judged_as_outputs(device, dtype):
    torch.manual_seed(0)
    x = torch.randn(64, 256).to(dtype)
    packed, s = quantise(x)
    assay.assert_close((packed, s), quantise, x)
    assay.assert_close(quantise(x, signed_zero=False), quantise, x)
    with pytest.raises(AssertionError, match=r"out0\[\d+, \d+\] = \(.*4.*\), expected \(.*6"):
        assay.assert_close(quantise(x, last_edge=5.1), quantise, x)
    for step in (-1, 1):
        other = s.clone()
        other.view(torch.uint8)[5, 3] += step % 256
        with pytest.raises(AssertionError, match=r"wrong: out1: 1 of 512 .* out1\[5, 3\]"):
            assay.assert_close((packed, other), quantise, x)


def test_a_scale_halfway_may_be_either_neighbour_and_no_other():
    x = torch.cat([torch.tensor([5.0]), torch.full((63,), 4.0)])  # 1.5, and 1.2
    got = torch.ones(64)
    for first in (1, 2):
        got[0] = first
        assay.assert_close(got.to(E8M0), to_scale, x)
    got[0] = 0.125
    with pytest.raises(AssertionError, match="wrong"):
        assay.assert_close(got.to(E8M0), to_scale, x)


def test_a_call_tries_other_layouts_and_sizes_of_pairs(device):
    def reference(x):
        return by_table(x), x.view(torch.uint8).clone().view(FP4)

    def dense_only(x):
        return by_bits(x.as_strided(x.shape, (x.shape[1], 1))), x.view(torch.uint8).clone().view(
            FP4
        )

    assay.validate(
        lambda x: (by_bits(x), x.view(torch.uint8).clone().view(FP4)), reference, pairs(8, 24)
    )
    with pytest.raises(AssertionError, match=r"in memory|wider array|every other"):
        assay.validate(dense_only, reference, pairs(8, 24))


def with_functions(text):
    functions = (pairs, scales, by_table, by_bits, scaled, tiled, nibbles_swapped, quantise)
    names = "FP4, E8M0 = torch.float4_e2m1fn_x2, torch.float8_e8m0fnu"
    return "\n".join([names, *map(inspect.getsource, functions), inspect.cleandoc(text)])


def test_a_problem_takes_strided_pairs_and_is_probed(assay_program, declare):
    declare(
        with_functions("""
        def inputs(m=16):
            return pairs(m, 32), pairs(32, 16).T, scales(m, 2), scales(16, 2)

        def reference(a, b, sa, sb):
            return torch._scaled_mm(a, b.T, tiled(sa), tiled(sb), out_dtype=torch.bfloat16)

        def right(a, b, sa, sb):
            assert a.dtype == FP4 and sa.dtype == E8M0
            return (scaled(by_bits(a), sa) @ scaled(by_bits(b), sb).T).bfloat16()

        p = assay.Problem("p", inputs, reference)
        add(p, "right", right)
        add(p, "swapped", lambda a, b, sa, sb: right(nibbles_swapped(a), b, sa, sb))
        add(p, "few_rows", lambda a, b, sa, sb: right(a, b, sa, sb) * (len(a) % 8 == 0))
        """)
    )
    found = assay_program.expect(
        "validate --with p.py",
        {
            "right": ("pass", ""),
            "swapped": ("wrong", "outside"),
            "few_rows": ("wrong", "where m is"),
        },
    )
    held = {name for name, one in found["right"]["probes"].items() if one["standing"] == "holds"}
    assert held >= {"values", "sizes", "layouts"}


def test_a_failure_is_saved_and_read_again_and_safetensors_count_numbers(assay_program, declare):
    declare(
        with_functions("""
        def inputs(rows=4):
            return {"x": pairs(rows, 16), "s": scales(rows, 1)}

        def reference(x, s):
            return quantise(scaled(by_table(x), s) * 0.7)

        p = assay.Problem("p", inputs, reference)
        add(p, "right", lambda x, s: quantise(scaled(by_bits(x), s) * 0.7, signed_zero=False))
        add(p, "up", lambda x, s: quantise(scaled(by_bits(x), s) * 0.7, rounding=torch.ceil))
        """)
    )
    expected = {"right": ("pass", ""), "up": ("wrong", "outside the bound")}
    saved = assay_program.expect("run --with p.py --samples 2", expected)["up"]["saved_to"]
    x, s = (np.load(assay_program.folder / saved / f"input/{name}.npy") for name in "xs")
    assert (x.dtype.str, x.shape, s.dtype.str) == ("|V1", (4, 16), "|V1")
    assert "outside the bound" in assay_program(f"check {saved} --with p.py").stdout

    header = json.dumps(
        {
            "x": {"dtype": "F4", "shape": [2, 32], "data_offsets": [0, 32]},
            "s": {"dtype": "F8_E8M0", "shape": [2, 1], "data_offsets": [32, 34]},
        }
    ).encode()
    data = struct.pack("<Q", len(header)) + header + x[:2].tobytes() + s[:2].tobytes()
    (assay_program.folder / "in.safetensors").write_bytes(data)
    found = assay_program.expect("run --with p.py --samples 2 --input in.safetensors", expected)
    assert found["right"]["params"] == {"rows": 2}
