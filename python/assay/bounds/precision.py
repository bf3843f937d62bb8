"""What an accuracy class lets a kernel do, and the dice that decide it in one run."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ..tracing.accuracy import HELD_TYPES
from ..tracing.formats import ROUNDING_RMS, SIGMAS, unit, working_type
from ..tracing.rules.holding import STORED_STEPS
from ..tracing.rules.summation import MOST_DEPTH, SUM_UNITS
from .dice import Dice, fits
from .twins import component


def coarsest(accuracy: str, dtype: torch.dtype) -> torch.dtype:
    """In which a value that is declared as `dtype` may be held on the way."""
    return max(component(dtype), HELD_TYPES[accuracy] or component(dtype), key=unit)


@dataclass
class Precision:
    accuracy: str
    narrow_outputs: bool  # whether the reference gives nothing wider than 16 bits
    dice: Dice

    @property
    def held(self) -> torch.dtype | None:
        return HELD_TYPES[self.accuracy]

    def coarsest(self, dtype: torch.dtype) -> torch.dtype:
        return coarsest(self.accuracy, dtype)

    def storing(self, dtype: torch.dtype) -> float:
        """The relative standard deviation of storing a value that is declared as `dtype`."""
        return ROUNDING_RMS * unit(self.coarsest(dtype))

    def step(self, dtype: torch.dtype) -> float:
        """That of one step within an operation."""
        return ROUNDING_RMS * unit(self.held) if self.held else working_unit(dtype)

    def of_sum(self, dtype: torch.dtype, count: float) -> float:
        """As sum_spread(), with the partial sums that a 16-bit class may store."""
        stored = min(max(count - 1, 0), STORED_STEPS) if self.held else 0
        return math.hypot(sum_spread(dtype, count), self.step(dtype) * math.sqrt(stored / 2))

    def narrowed(self, x: Tensor, dtype: torch.dtype) -> Tensor:
        """An operand, on its way into 16 bits. Data that has no more bits than that stays."""
        if x.is_complex():
            return self.dice.rounded(x, dtype)
        return torch.where(fits(x, dtype), x, self.dice.rounded(x, dtype))


def working_unit(dtype: torch.dtype) -> float:
    return unit(working_type(component(dtype)))


def sum_spread(dtype: torch.dtype, count: float) -> float:
    """As a relative error of each term, and of the result, this gives the traced bound's variance
    of a sum whose terms are added one after another."""
    return SUM_UNITS / SIGMAS * working_unit(dtype) * math.sqrt(min(count, MOST_DEPTH) / 2 + 2)
