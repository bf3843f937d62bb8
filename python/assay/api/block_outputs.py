"""What is particular about judging pairs of fp4, and e8m0 scales."""

from __future__ import annotations

from typing import Any


def with_zeros_like(pairs: Any, wanted: Any) -> Any:
    """Of bytes. Each zero gets the sign that `wanted` has in its place: both are one number."""
    for shift in (0, 4):
        is_zero = (pairs & (7 << shift)) == 0
        pairs = pairs ^ ((pairs ^ wanted.to(pairs.device)) & (8 << shift)) * is_zero
    return pairs


def scales_allowed(value: Any, bound: Any) -> tuple[Any, Any]:
    """A bound that reaches the next scale up would take in zero, and with it every lesser scale.

    So it allows as many steps down as up. Gives the middle of that range, and half its length.
    """
    high = value + bound
    low, is_open = value * value / high, (bound >= value) & high.isfinite()
    return ((low + high) / 2).where(is_open, value), ((high - low) / 2).where(is_open, bound)
