"""Matrix products and convolutions, as the fastest hardware that may run them rounds them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..tracing.accuracy import HELD_TYPES
from ..tracing.formats import TF32_UNIT, holds, is_narrow, unit
from ..tracing.multipliers import FP8_DRIFT
from ..tracing.rules.contractions import transformable
from ..tracing.rules.holding import INSTRUCTION_TERMS
from ..tracing.rules.products import FOURIER_DEPTH, WINOGRAD_DEPTH, WINOGRAD_GAIN
from .calls import Call, is_fp8, is_half
from .dice import fits
from .precision import Precision, sum_spread
from .twins import component
from .widening import Arithmetic


class Factors(NamedTuple):
    names: tuple[str, ...]
    bias: str | None = None


PRODUCTS = {
    **dict.fromkeys(["mm", "bmm", "_grouped_mm"], Factors(("self", "mat2"))),
    **dict.fromkeys(["baddbmm", "addbmm"], Factors(("batch1", "batch2"), "self")),
    "addmm": Factors(("mat1", "mat2"), "self"),
    "addmv": Factors(("mat", "vec"), "self"),
    "mv": Factors(("self", "vec")),
    "dot": Factors(("self", "tensor")),
    "_scaled_mm": Factors(("self", "mat2"), "bias"),
    "convolution": Factors(("input", "weight"), "bias"),
    "convolution_backward": Factors(("grad_output", "input", "weight")),
}
# A drift is the same in every result, so the test of all together meets it undiminished. This many
# deviations, which is that test's limit, are the traced bound's whole allowance.
DRIFT_DEVIATIONS = 3
# A float32 product made of three in TF32 leaves the tensor cores after at most so many terms.
STAGED_TERMS = 128
# Cutting loses half an ulp more than rounding does, on average this many u.
CUT_UNITS = 0.72


def multiply(call: Call, precision: Precision) -> list[Any]:
    factors, dice, dtype = PRODUCTS[call.name], precision.dice, call.dtype
    operands = {name: _operand(call, name, precision) for name in factors.names}
    count = _terms(call)
    spread, drift = precision.of_sum(dtype, count), _drift(call, count, precision)
    if precision.held == torch.float16:  # tensor cores can keep their sum in it
        spread = max(spread, precision.step(dtype) * math.sqrt(count / INSTRUCTION_TERMS / 2))
    # An error in each term of one factor is an error of that share of the root of their squares.
    first = factors.names[0]
    operands[first] = dice.scaled(operands[first], math.hypot(spread, drift, _transforms(call)))
    bias = _bias(call)
    results = call.run(**operands)
    for at, y in enumerate(results):
        if y is not None:
            results[at] = dice.scaled(y, spread, bias=dice.lean() * drift)
    if bias is not None and is_narrow(precision.coarsest(dtype)):
        # The product may be stored before its bias is added.
        results[0] = dice.shifted(results[0], (results[0] - bias).abs() * precision.storing(dtype))
    return results


def _terms(call: Call) -> int:
    if not call.name.startswith("convolution"):
        return int(call.args[PRODUCTS[call.name].names[0]].shape[-1])
    weight = call.args["weight"].shape
    channels = weight[0] // call.args["groups"] if call.args["transposed"] else weight[1]
    if call.name == "convolution":
        return int(channels * math.prod(weight[2:]))
    grad = call.args["grad_output"]
    return int(max(max(weight[:2]) * math.prod(weight[2:]), grad.numel() // max(grad.shape[1], 1)))


def _bias(call: Call) -> Tensor | None:
    bias = call.args.get(PRODUCTS[call.name].bias or "")
    if bias is None or call.args.get("beta") == 0:
        return None
    if call.name == "convolution":
        return bias.view(-1, *[1] * (call.args["weight"].dim() - 2))
    return bias * call.args.get("beta", 1)


def _sixteen_bits(call: Call, precision: Precision) -> torch.dtype | None:
    """The type in which a kernel may multiply. A reference widens data where a kernel would not."""
    names = PRODUCTS[call.name].names
    declared = component(call.declared[names[0]].dtype)
    if declared == torch.float64:
        return precision.held
    sides = [call.origins[name] for name in names]
    narrow = [t for side in sides for t in side if is_half(t)]
    quantised = [any(t.itemsize == 1 for t in side) for side in sides]
    if precision.narrow_outputs:
        narrow = narrow or [torch.bfloat16] * any(quantised)
    # The scales of 8-bit data are often in float32.
    elif not all(
        scaled or all(map(is_half, side)) for side, scaled in zip(sides, quantised, strict=True)
    ):
        narrow = []
    narrow += [t for t in (declared, precision.held) if t and is_half(t)]
    return max(narrow, key=unit, default=None)


def _operand(call: Call, name: str, precision: Precision) -> Tensor:
    x, declared = call.args[name], component(call.declared[name].dtype)
    narrow = _sixteen_bits(call, precision)
    if narrow and holds(narrow, declared):
        return x
    if declared == torch.float32 and precision.accuracy != "f32" and narrow != torch.bfloat16:
        # TF32 has float16's bits, and tensor cores drop the rest.
        cut = precision.dice.rounded(x, torch.float16)
        cut.mul_(1 + precision.dice.lean() * CUT_UNITS * TF32_UNIT)
        return cut if x.is_complex() else torch.where(fits(x, torch.float16), x, cut)
    if narrow is None or (is_narrow(declared) and unit(declared) >= unit(narrow)):
        return x
    return precision.narrowed(x, narrow)


def _drift(call: Call, count: int, precision: Precision) -> float:
    """Tensor cores cut each partial sum towards zero."""
    names = PRODUCTS[call.name].names
    if component(call.dtype) == torch.float64:
        return 0.0
    fp8 = all(any(map(is_fp8, call.origins[name])) for name in names)
    quantised = all(any(t.itemsize == 1 for t in call.origins[name]) for name in names)
    if not quantised and precision.accuracy == "f32" and _sixteen_bits(call, precision) is None:
        if call.name != "bmm":  # in float32 only attention uses them, and it is batched
            return 0.0
        count = min(count, STAGED_TERMS)
    return ((count / 2 + 32) * unit(torch.float32) + fp8 * FP8_DRIFT) / DRIFT_DEVIATIONS


def _transforms(call: Call) -> float:
    """Winograd's and Fourier's, which sum over the channels alone, but larger numbers."""
    if not call.name.startswith("convolution") or is_narrow(call.dtype):
        return 0.0
    if not transformable(call.args):
        return 0.0
    kernel = tuple(call.args["weight"].shape[2:])
    gain, depth = (WINOGRAD_GAIN, WINOGRAD_DEPTH) if kernel == (3, 3) else (1, FOURIER_DEPTH)
    return gain * sum_spread(call.dtype, _terms(call) / math.prod(kernel) + depth)


def counting(arithmetic: Arithmetic, accuracy: str, flops: dict[str, float]) -> Arithmetic:
    """Adds the products to `flops`, each under the fastest unit that its data may use."""

    def count(call: Call) -> list[Any]:
        results = arithmetic(call)
        if call.name in PRODUCTS and any(t and t.is_floating_point for t in call.dtypes):
            pipe = _pipe(call, accuracy)
            flops[pipe] = flops.get(pipe, 0) + 2.0 * _multiplications(call, results)
        return results

    return count


def _multiplications(call: Call, results: list[Any]) -> int:
    if not call.name.startswith("convolution"):
        return int(results[0].numel() * _terms(call))
    result = call.args.get("grad_output", results[0])
    written = call.args["input"] if call.args["transposed"] else result
    passes = sum(y is not None for y in results[:2])
    return int(passes * written.numel() * math.prod(call.args["weight"].shape[1:]))


def _pipe(call: Call, accuracy: str) -> str:
    origins = [call.origins[name] for name in PRODUCTS[call.name].names]
    if call.dtype == torch.float64 and not HELD_TYPES[accuracy]:
        return "fp64"
    if all(any(map(is_fp8, types)) for types in origins):
        return "tensor8"
    if HELD_TYPES[accuracy] or any(is_narrow(t) for types in origins for t in types):
        return "tensor16"
    return "tf32" if accuracy == "tf32" else "fp32"
