"""The arithmetic of one run: each operation loses what it might in a right kernel.

Each result is rounded to the type that the reference declares for it. All runs but one round on a
number line that is stretched at random. So each has other errors, while equal values still round
alike, as they do in a kernel. With u the error of one rounding in float32, there is also:

- for a library function, 2u, and u in each operand; 2u absolute where the usual formula passes
  through 1, as tanh from exp does;
- for a sum, the error of adding up to 32,768 terms one after another;
- for a product, that of a sum, the drift of tensor cores towards zero, operands in 16 bits where
  the data came from 16, and Winograd's and Fourier's errors;
- for a norm, softmax or scan, errors that a whole row shares;
- for attention's gradient, the error of taking each row's sum from the stored output;
- for index_add and scatter_add, one rounding to the result's type for each addition;
- for anything else that computes, a sum's error in its operands and in its results.

The class tf32 cuts the float32 operands of products. f16 and bf16 do that too, and round every
operand and result to their type, and a few partial sums.
"""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import torch
from torch import Tensor

from ..tracing.formats import holds, is_narrow, unit
from ..tracing.graph import leaves, replace
from . import operations
from .calls import Call, is_fp8
from .dice import fits
from .precision import Precision, working_unit
from .products import PRODUCTS, multiply
from .shared_errors import ROWS, accumulate, softmax_backward
from .twins import component, is_real

# CUDA's library functions are within about 2 ulps, and so have a deviation of no more than this.
FUNCTION_UNITS = 2


class Kernel:
    def __init__(self, precision: Precision) -> None:
        self._precision, self._dice = precision, precision.dice
        self._last_product: Call | None = None

    def __call__(self, call: Call) -> list[Any]:
        if not any(dtype is not None and is_real(dtype) for dtype in call.dtypes):
            return call.run()
        if self._precision.held and not any(call.origins.values()):
            # Positions keep their type until they meet data. In 16 bits they could not count.
            return Kernel(dataclasses.replace(self._precision, accuracy="tf32"))(call)
        if _accumulates(call):
            return self._stored(call, accumulate(call, self._precision), spare_exact=True)
        if _moves(call):
            return self._moved(call)
        if call.name in PRODUCTS:
            self._last_product = call if call.name in ("mm", "bmm") else None
            return self._stored(call, multiply(call, self._precision))
        self._hold_operands(call)
        if call.name in operations.ARITHMETIC:
            return self._stored(call, call.run(), spare_exact=not call.inexact)
        if call.name == "div" and call.args.get("rounding_mode"):
            return call.run()
        if call.name == "_softmax_backward_data":
            return self._stored(call, softmax_backward(call, self._precision, self._last_product))
        if call.name in ROWS:
            return self._stored(call, ROWS[call.name](call, self._precision))
        if call.schema.pointwise or call.name in operations.POINTWISE:
            return self._stored(call, self._function(call))
        return self._stored(call, self._sum(call))

    def _moved(self, call: Call) -> list[Any]:
        """Exact, but for a cast, and for a Python number that the type does not have."""
        results, dtype = call.run(), component(call.dtype)
        given = leaves(x for name, x in call.declared.items() if name not in _POSITIONS)
        narrows = any(torch.is_tensor(x) and not holds(dtype, component(x.dtype)) for x in given)
        numbers = any(isinstance(x, (int, float)) and _loss(x, dtype) for x in given)
        numbers = numbers or bool(call.args.get("decimals"))
        if call.name in _TO_WHOLE and not numbers:  # every kernel that chooses alike has that one
            call.inexact = False
        if is_fp8(dtype) or call.name == "view" or not (narrows or numbers):
            return results
        return self._stored(call, results, spare_exact=True, held=False)

    def _hold_operands(self, call: Call) -> None:
        held = self._precision.held
        for name, arg in call.args.items():
            if held and name not in _LABELS | _UPDATED and _is_rounded(arg):
                call.args[name] = self._precision.narrowed(arg, held)
        number = call.args.get("other")
        if isinstance(number, (int, float)):  # a kernel may round it first
            loss = _loss(number, self._precision.coarsest(call.dtype))
            call.args["other"] = number + self._dice.sign() * loss if loss else number

    def _function(self, call: Call) -> list[Any]:
        """Errors in the operands stand for those of the steps within, and for their cancelling."""
        dice, dtype = self._dice, call.dtype
        step, fine = self._precision.step(dtype), working_unit(dtype)
        delicate = call.name in operations.DELICATE
        first = next((x for x in call.args.values() if torch.is_tensor(x)), None)
        absolute = operations.ABSOLUTE.get(call.name)
        size = first.abs() if absolute and absolute.times_operand and first is not None else 1
        if "backward" in call.name and first is not None:
            size = first.abs()
        results = call.run(**({} if delicate else self._perturbed(call, fine)))
        for at, y in enumerate(results):
            if not _is_rounded(y):
                continue
            # An approximation errs the same way over a whole range.
            noisy = dice.scaled(y, FUNCTION_UNITS * fine, bias=dice.sign() * fine)
            if call.name == "pow":  # the fast form is an exponential of p·ln x
                noisy = dice.shifted(noisy, y.abs().xlogy(y.abs()).mul_(fine))
            if absolute is not None:
                spread = step if absolute.composed else 0
                noisy = dice.shifted(noisy, size * max(spread, FUNCTION_UNITS * fine))
                noisy = noisy.abs_() if absolute.positive and not y.is_complex() else noisy
            results[at] = noisy
        return results

    def _sum(self, call: Call) -> list[Any]:
        """And any operation of which nothing else is known, such as an FFT or a factorisation."""
        operands = [x for x in leaves(call.args.values()) if torch.is_tensor(x)]
        count = max((size for x in operands for size in x.shape), default=1)
        if operands and (call.name in operations.REDUCTIONS or call.name == "prod"):
            count = _reduced(operands[0], call.args.get("dim"))
        elif "backward" in call.name or "loss" in call.name or "pool" in call.name:
            count = max((x.numel() for x in operands), default=1)
        elif any(name in call.name for name in operations.INTERPOLATIONS):
            count *= count
        dtype = call.dtype
        spread = self._precision.of_sum(dtype, count)
        if call.name in operations.STEPWISE:
            spread = math.hypot(spread, self._precision.storing(dtype))
        # Each factor of a product adds one rounding, whatever the size of the others.
        results = call.run(
            **self._perturbed(call, self._precision.step(dtype) if call.name == "prod" else spread)
        )
        return [self._dice.scaled(y, spread) if _is_rounded(y) else y for y in results]

    def _perturbed(self, call: Call, spread: float) -> dict[str, Any]:
        # A factorisation mixes its rows, so each element feels the size of the others.
        mixes = "linalg" in call.name and call.name not in operations.REDUCTIONS

        def perturb(x: Tensor) -> Tensor:
            if not _is_rounded(x):
                return x
            if mixes and x.dim() > 1 and x.numel():
                typical = x.abs().square().mean((-2, -1), keepdim=True).sqrt()
                x = self._dice.shifted(x, typical * (x != 0) * working_unit(call.dtype))
            return self._dice.scaled(x, spread)

        spared = {*call.schema.written, *_POSITIONS, *_LABELS} - {"self"}
        return {
            name: replace(x, Tensor, perturb) for name, x in call.args.items() if name not in spared
        }

    def _stored(
        self, call: Call, results: list[Any], *, spare_exact: bool = False, held: bool = True
    ) -> list[Any]:
        for at, (y, declared) in enumerate(zip(results, call.dtypes, strict=True)):
            if declared is None or is_fp8(declared) or not _is_rounded(y):
                continue
            dtype = component(declared)
            coarse = self._precision.coarsest(dtype) if held else dtype
            stored = self._dice.stored(y, coarse)
            if call.name in operations.AT_MOST_ONE and not y.is_complex():
                stored.clamp_(-1, 1)
            if spare_exact:
                exact = fits(y, coarse)
                if exact.all():
                    continue
                stored = torch.where(exact, y, stored)
            results[at], call.inexact = _overflowed(stored, dtype), True
        return results


# Arguments that say where, and not what.
_POSITIONS = frozenset({"index", "indices", "size", "dim", "pad", "mask", "condition", "k"})
_TO_WHOLE = frozenset({"floor", "ceil", "trunc", "round"})
# A loss refuses these where they are a little more than 1.
_LABELS = frozenset({"target", "is_target"})
# A batch norm writes to these, though its schema does not say so.
_UPDATED = frozenset({"running_mean", "running_var"})


def _is_rounded(x: Any) -> bool:
    return torch.is_tensor(x) and is_real(x.dtype)


def _moves(call: Call) -> bool:
    if call.name in ("abs", "sgn"):
        return not call.args["self"].is_complex()
    return call.name in operations.MOVES and call.args.get("reduce") is None


def _accumulates(call: Call) -> bool:
    if call.name in ("index_put", "_index_put_impl", "_unsafe_index_put"):
        return bool(call.args["accumulate"])
    return call.name in ("index_add", "scatter_add")


def _reduced(x: Tensor, dim: Any) -> int:
    dims = [dim] if isinstance(dim, int) else dim
    return math.prod(x.shape[d] for d in dims) if dims and x.dim() else int(x.numel())


def _loss(number: float, dtype: torch.dtype) -> float:
    """Of a Python number in `dtype`, or in float32 if only that can hold it."""
    if not abs(number) <= torch.finfo(dtype).max:
        return _loss(number, torch.float32) if is_narrow(dtype) else 0.0
    return abs(float(torch.tensor(number, dtype=torch.float64, device="cpu").to(dtype)) - number)


def _overflowed(y: Tensor, dtype: torch.dtype) -> Tensor:
    if y.is_complex() or dtype == torch.float64 or not y.numel():
        return y
    limit = torch.finfo(dtype).max * (1 + 2 * unit(dtype))
    if (
        y.device.type == "cpu"
        and -limit <= float((ends := y.aminmax()).min)
        and float(ends.max) <= limit
    ):
        return y  # a GPU would lose more by waiting for the answer
    return torch.where(y.abs() > limit, y * math.inf, y)
