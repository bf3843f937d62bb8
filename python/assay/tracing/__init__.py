"""A bound for each element, derived from a PyTorch reference. See docs/traced-bound.md."""

from .refusals import NoRule, TooLarge, TooLong
from .solution import Solution, solve
from .traced import Part, Traced

__all__ = ["NoRule", "Part", "Solution", "TooLarge", "TooLong", "Traced", "solve"]
