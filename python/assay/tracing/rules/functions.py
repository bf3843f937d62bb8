"""Library functions: a secant through value ± error, and what the library itself loses."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ..formats import is_narrow, unit, working_type
from ..tracked import Tracked, nan_to
from .arithmetic import discrete, multiply
from .elementwise import Term, carry, rounded
from .step import Step, rule


class Monotone(NamedTuple):
    ulps: float  # the CUDA math library's documented error; an ulp is at most 2u
    low: float = -math.inf  # the ends of the domain
    high: float = math.inf


MONOTONE = {
    "sqrt": Monotone(1, 0),
    "rsqrt": Monotone(2, 0),
    "exp": Monotone(2),
    "exp2": Monotone(2),
    "expm1": Monotone(1),
    "log": Monotone(1, 0),
    "log2": Monotone(1, 0),
    "log10": Monotone(2, 0),
    "log1p": Monotone(1, -1),
    "sigmoid": Monotone(3.5),  # exp, a sum and a division
    "tanh": Monotone(2),
    "sinh": Monotone(3),
    "asin": Monotone(2, -1, 1),
    "acos": Monotone(2, -1, 1),
    "atan": Monotone(2),
    "asinh": Monotone(3),
    "acosh": Monotone(4, 1),
    "atanh": Monotone(3, -1, 1),
    "erf": Monotone(2),
    "erfc": Monotone(4),
    "erfinv": Monotone(2, -1, 1),
}
# The fast exponential is 2^(x·log2 e), and rounds that product: 1.173·|x| ulps, as CUDA documents.
EXPONENT_UNITS = 2 * 1.173
# Errors that do not shrink with the result, in u. As hard errors, they count twice.
ABSOLUTE_UNITS = {
    # PyTorch's CPU erf is 1 - p(t)·exp(-x²), after Abramowitz and Stegun: 2.5u from the fit, and
    # the roundings of five terms of about 1.
    "erf": 7.5,
    # As 2·sigmoid(2x) - 1, or from exp: near zero, the 7u of a sigmoid's half, doubled.
    "tanh": 3.5,
    # As tanh(x/2)/2 + 1/2: far below zero, half of the 7u of that tanh.
    "sigmoid": 1.75,
}
# Softplus as log(1 + exp(x)): u from the sum, and the 6u that CUDA's fast logarithm has near 1.
SOFTPLUS_UNITS = 3.5


def _secant(
    function: Callable[[Tensor], Tensor], at: Tensor, y: Tensor, radius: Tensor, domain: Monotone
) -> Tensor:
    """For a monotone function, the ends of the interval are the furthest from `y`."""
    up = function((at + radius).clamp_(max=domain.high)).sub_(y).abs_()
    down = function((at - radius).clamp_(min=domain.low)).sub_(y).abs_()
    slope = nan_to(torch.maximum(up, down).div_(radius), math.inf)
    return slope.masked_fill_(radius.isinf(), math.inf)


def monotone(name: str, x: Tracked, dtype: torch.dtype, absolute_units: float = 0) -> Tracked:
    function, domain = getattr(torch, name), MONOTONE[name]
    value = function(x.value)
    terms = [(x, _secant(function, x.value, value, x.radius(), domain))] if x.parts else []
    units = 2 * domain.ulps
    if name in ("exp", "sigmoid"):
        # A sigmoid feels its exponential's relative error only where it is small.
        exponent = x.value.abs() if name == "exp" else x.value.abs().mul_(1 - value)
        units = exponent.nan_to_num_(0, 0).mul_(EXPONENT_UNITS).add_(units)
    absolute = absolute_units * unit(working_type(dtype))
    return rounded(carry(value, dtype, terms), [x], units, absolute=absolute)


@rule(*MONOTONE, elementwise=True)
def _monotone(step: Step) -> Tracked:
    inner = step.node.args["self"].node
    softplus = step.name == "log1p" and inner is not None and inner.name == "exp"
    absolute = SOFTPLUS_UNITS if softplus else ABSOLUTE_UNITS.get(step.name, 0)
    return monotone(step.name, step.operand("self"), step.dtype, absolute)


@rule("sin", "cos", "tan", "cosh", elementwise=True)
def _wave(step: Step) -> Tracked:
    """These turn, so the slope is the largest that the derivative can be over the interval."""
    x = step.operand("self")
    terms: list[Term] = []
    if x.parts:
        radius = x.radius()
        if step.name == "cosh":
            slope = (x.value.abs() + radius).sinh_()
        elif step.name == "tan":
            slope = (x.value.cos().abs_() - radius).clamp_(min=0).pow_(-2)
        else:
            derivative = x.value.cos() if step.name == "sin" else x.value.sin()
            slope = (derivative.abs_() + radius).clamp_(max=1)
        terms.append((x, slope))
    y = carry(step.call(self=x.value), step.dtype, terms)
    return rounded(y, [x], 2 * (4 if step.name == "tan" else 2))


@rule("pow", elementwise=True)
def _pow(step: Step) -> Tracked:
    power = step.args["exponent"]
    if not step.dtype.is_floating_point:
        return discrete(step)
    x, p = step.operand("self"), step.operand("exponent")
    if power == 2:
        return multiply(x, x, step.dtype)
    value = x.value.pow(p.value)
    terms: list[Term] = []
    if x.parts:
        # Monotone in |x|. An odd power changes less across zero than it does away from it.
        slope = _secant(
            lambda t: t.pow(p.value), x.value.abs(), value.abs(), x.radius(), Monotone(0, 0)
        )
        terms.append((x, slope))
    if p.parts:
        log = x.value.abs().log_().abs_()
        terms.append((p, nan_to(value.abs() * log * (log * p.radius()).exp_(), 0)))
    if power in (-2, -1, -0.5, 0, 0.5, 1, 3, 4):
        units = 4.0  # a few products and a division, or a root
        if power in (-2, 3) and is_narrow(step.dtype):
            units += unit(step.dtype) / unit(torch.float32)  # PyTorch stores the square first
    else:
        # 4 ulps in the library; the fast form is an exponential of p·ln x.
        units = value.abs().log_().abs_().nan_to_num_(0, 0).mul_(EXPONENT_UNITS).add_(8)
    return rounded(carry(value, step.dtype, terms), [x, p], units)


@rule("atan2", elementwise=True)
def _atan2(step: Step) -> Tracked:
    rise, run = step.operand("self"), step.operand("other")
    y = Tracked(torch.atan2(rise.value, run.value), step.dtype)
    if rise.parts or run.parts:
        distance = torch.hypot(rise.value, run.value) - rise.radius() - run.radius()
        slope = distance.clamp_(min=0).reciprocal_()
        y = carry(y.value, step.dtype, [(rise, slope), (run, slope)])
        # The angle jumps by 2π across the negative axis.
        y = y.unknown_at((rise.value.abs() < rise.radius()) & (run.value < 0))
    return rounded(y, [rise, run], 2 * 3)
