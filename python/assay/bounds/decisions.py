"""Choices that a rounding can turn: comparisons, top-k, and casts to integers or to fp8.

A turned choice moves a few results a long way. Left to chance, it would be missed in most runs,
and would swamp the neighbours' variance in the rest. So the rounded runs all choose as the exact
one did, and measure how close each choice was. Further runs then turn those that were close.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..tracing.formats import unit
from .calls import Call, is_fp8
from .dice import Dice
from .pooling import pooled_variance
from .widening import Arithmetic

# A choice is close within this many deviations. Two candidates for one place each have their own.
CLOSE_DEVIATIONS, CANDIDATE_DEVIATIONS = 7, 5
# Two turned choices can cancel in a result, but hardly in each of so many runs.
TURNING_RUNS = 6

_COMPARISONS = {"eq", "ne", "lt", "le", "gt", "ge"}
_PICKS = {"topk", "sort", "argmax", "argmin", "max", "min"}
# The result depends on the operand only through the choice.
_STEPS = {"floor", "ceil", "trunc", "round", "sign", "sgn", "signbit", "heaviside", "view"}
_STEPS |= {"floor_divide", "bucketize", "searchsorted", "histc", "threshold_backward"}
_STEPS |= {"leaky_relu_backward", "hardtanh_backward", "hardsigmoid_backward"}
# These pass its errors on as well, so the rounded runs are left to choose for themselves.
_JUMPS = {"frac", "fmod", "remainder", "frexp", "hardshrink", "threshold", "relu"}
_QUOTIENTS = {"div", "floor_divide"}


@dataclass
class _Site:
    exact: Tensor  # what decides, in the exact run
    squares: Tensor  # of its errors in the rounded runs
    always: bool  # whether even exact data leaves a choice
    runs: int = 0
    deviation: Tensor | None = None


def _deciding(call: Call) -> str | None:
    """The name of the argument that decides, if the operation makes a choice."""
    name, key = call.name, "src" if call.name == "copy" else "self"
    x: Any = call.declared.get(key)
    if not torch.is_tensor(x):
        return None
    other: Any = call.declared.get("other") if name in _COMPARISONS else None
    if not (x.is_floating_point() or (torch.is_tensor(other) and other.is_floating_point())):
        return None
    if name in ("_to_copy", "copy"):
        dtype = call.dtypes[0]
        assert dtype is not None
        chooses = is_fp8(dtype) or not (dtype.is_floating_point or dtype.is_complex)
    elif name == "relu" or "max_pool" in name:  # only their gradients jump
        chooses = x.requires_grad and "backward" not in name
    elif name in _PICKS:
        chooses = "dim" in call.args and x.dim() > 0
    else:
        chooses = name in _COMPARISONS | _STEPS | _JUMPS or bool(call.args.get("rounding_mode"))
    return key if chooses and x.numel() else None


def _picks(call: Call) -> bool:
    return call.name in _PICKS or "max_pool" in call.name


def _operand(call: Call, key: str) -> Tensor:
    x = call.args[key]
    if call.name not in _COMPARISONS:
        return x
    other = call.args["other"]
    return torch.where(x == other, 0, x - other)


def _decided_by(call: Call, key: str, operand: Tensor, arithmetic: Arithmetic) -> list[Any]:
    if _picks(call):
        results, chosen = arithmetic(call), call.run(self=operand)
        if call.name in ("topk", "sort"):
            results[0] = call.args["self"].gather(call.args["dim"], chosen[1])
        return [*results[:-1], chosen[-1]]
    if call.name in _COMPARISONS:
        other = call.args["other"]
        call.args["other"] = operand.new_zeros(()) if torch.is_tensor(other) else 0
    call.args[key] = operand.clone() if key in call.schema.written else operand
    return arithmetic(call)


class Decisions:
    def __init__(self) -> None:
        self._sites: dict[tuple[str, int], _Site] = {}
        self.turned_a_pick = False

    def _at_each(
        self, choose: Callable[[Call, str, tuple[str, int]], list[Any]], otherwise: Arithmetic
    ) -> Arithmetic:
        seen: Counter[str] = Counter()

        def arithmetic(call: Call) -> list[Any]:
            if (key := _deciding(call)) is None:
                return otherwise(call)
            seen[call.name] += 1
            return choose(call, key, (call.name, seen[call.name]))

        return arithmetic

    def recording(self) -> Arithmetic:
        def record(call: Call, key: str, place: tuple[str, int]) -> list[Any]:
            x = _operand(call, key).clone()
            ties = _picks(call) and not call.args.get("stable")
            self._sites[place] = _Site(x, torch.zeros_like(x), ties or is_fp8(call.dtypes[0]))
            return call.run()

        return self._at_each(record, Call.run)

    def following(self, kernel: Arithmetic) -> Arithmetic:
        def follow(call: Call, key: str, place: tuple[str, int]) -> list[Any]:
            site, x = self._sites.get(place), _operand(call, key)
            if site is None or site.exact.shape != x.shape:  # the reference's own `if` has turned
                return kernel(call)
            site.squares += (x - site.exact).square_().nan_to_num_(0, 0, 0)
            if call.name in _QUOTIENTS:  # which may be rounded first, unless of whole numbers
                site.squares += (
                    (x * (x != x.round()) * unit(call.dtype) / 2).square_().nan_to_num_(0, 0, 0)
                )
            site.runs += 1
            if call.name in _JUMPS:
                return kernel(call)
            return _decided_by(call, key, site.exact, kernel)

        return self._at_each(follow, kernel)

    def any_open(self) -> bool:
        return any(site.always or bool(site.squares.any()) for site in self._sites.values())

    def turning(self, run: int, dice: Dice) -> Arithmetic:
        """Exact arithmetic, in which what decides is pushed up, then down, then either way."""

        def turn(call: Call, key: str, place: tuple[str, int]) -> list[Any]:
            if (site := self._sites.get(place)) is None:
                return call.run()
            x = _operand(call, key)
            deviation = _deviation(site, x)
            if _picks(call):
                self.turned_a_pick = True
                return _decided_by(call, key, _contested(call, deviation, run, dice), Call.run)
            direction = dice.normal(x).sign_() if run >= 2 else 1 - 2 * run
            pushed = x + CLOSE_DEVIATIONS * deviation * direction
            if call.name in ("eq", "ne"):
                pushed = torch.where(x != 0, x * (x.abs() > CLOSE_DEVIATIONS * deviation), pushed)
            if call.name == "relu":
                pushed = torch.where((pushed > 0) == (x > 0), x, pushed)
            if is_fp8(dtype := call.dtypes[0]):  # past its range, only some casts saturate
                pushed.masked_fill_(x.abs() > torch.finfo(dtype).max * (1 + 2**-5), math.nan)
            return _decided_by(call, key, pushed, Call.run)

        return self._at_each(turn, _within_tables)


def _within_tables(call: Call) -> list[Any]:
    """A turned index may leave its table, which on a GPU would end the process."""
    args = call.args
    if call.name == "embedding":
        args["indices"] = args["indices"].clamp(0, len(args["weight"]) - 1)
    elif {"self", "dim", "index"} <= args.keys() and torch.is_tensor(args["index"]):
        args["index"] = args["index"].clamp(
            0, torch.atleast_1d(args["self"]).shape[args["dim"]] - 1
        )
    elif "index" in call.name and isinstance(args.get("indices"), list):
        dim, indices = 0, []
        for index in args["indices"]:
            counts = index is not None and index.dtype in (torch.int32, torch.int64)
            size = args["self"].shape[dim]
            indices.append(index.clamp(-size, size - 1) if counts else index)
            dim += 1 if counts or index is None else index.dim()
        args["indices"] = indices
    return call.run()


def _deviation(site: _Site, x: Tensor) -> Tensor:
    if site.deviation is None:
        own = site.squares / max(site.runs, 1)
        site.deviation = pooled_variance(own, site.exact).sqrt_().mul_(own > 0)
    if site.exact.shape == x.shape:
        return site.deviation
    # An earlier choice has changed its size, as a router does an expert's tokens.
    return site.deviation.square().mean().sqrt()


def _contested(call: Call, deviation: Tensor, run: int, dice: Dice) -> Tensor:
    """The operand of a pick, with some candidates held back and the rest helped on."""
    x, reach = call.args["self"], CANDIDATE_DEVIATIONS * deviation
    if not call.args.get("stable"):  # equal candidates may come in any order
        reach = reach + x.abs().nan_to_num_(0, 0, 0).mul_(2.0**-48).add_(1e-300)
    if not call.args.get("largest", call.args.get("descending", "max" in call.name)):
        reach = -reach
    if run > 3:
        return x + dice.normal(x).sign_() * reach
    # Every other one of the chosen, which tries their order; then all; then their successors too.
    push = torch.ones_like(x, memory_format=torch.contiguous_format)
    _hold_back(push, call, x, slice(run, None, 2) if run < 2 else slice(None))
    if run == 3:
        _hold_back(push, call, x + push * reach, slice(None))
    return x + push * reach


def _hold_back(push: Tensor, call: Call, operand: Tensor, places: slice) -> None:
    chosen = call.run(self=operand)[-1]
    if "max_pool" in call.name:
        plane = -3 if "3d" in call.name else -2
        push.flatten(plane).scatter_(-1, chosen.flatten(plane), -1)
    elif (dim := call.args["dim"]) is None:
        push.view(-1)[chosen] = -1
    else:
        chosen = chosen if chosen.dim() == push.dim() else chosen.unsqueeze(dim)
        push.movedim(dim, -1).scatter_(-1, chosen.movedim(dim, -1)[..., places], -1)
