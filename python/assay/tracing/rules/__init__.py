"""How each operation's error follows from its operands'. Importing a module enters its rules."""

from . import (
    arithmetic,
    bits,
    constants,
    decisions,
    functions,
    indexing,
    moves,
    norms,
    picks,
    pools,
    products,
    softmax,
    sums,
)
from .step import RULES, Step

__all__ = [
    "RULES",
    "Step",
    "arithmetic",
    "bits",
    "constants",
    "decisions",
    "functions",
    "indexing",
    "moves",
    "norms",
    "picks",
    "pools",
    "products",
    "softmax",
    "sums",
]
