"""What a given input shows about the values that it may take. A probe keeps all of that."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from ..api.declarations import Domain
from ..frameworks.arrays import (
    along,
    converted_like,
    dtype_name,
    is_floating,
    is_tensor,
    library_of,
)

Kind = Literal[
    "fixed",
    "free",
    "patterned",  # floats that are symmetric, repeated or in order: all must change alike
    "permutable",  # integers that are distinct
    "counts",  # integers that add up to a size
    "by rows",  # integers that are distinct within each row
    "offsets",  # integers that rise from 0
    "mask",
]

SAMPLED_ROWS = 64
# A float at least so far below zero hides what it is added to.
HIDING = -1e4


@dataclass
class Traits:
    """It goes into a probe's file, which is JSON."""

    kind: Kind
    low: float | None = None  # None where there is no limit
    high: float | None = None
    seen: tuple[float, float] = (0, 0)
    size: float = 0  # of an ordinary element
    keeps_zeros: bool = False
    has_domain: bool = False

    def allows(self, value: float) -> bool:
        if math.isnan(value):
            return not self.has_domain
        if math.isinf(value) and self.has_domain:
            return False
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)


def rows_of(x: Any) -> Any:
    """A view. A vector's rows are its elements."""
    return x.reshape(-1, x.shape[-1] if x.ndim > 1 else 1)


def lines_of(x: Any) -> Any:
    """A view along the last axis. A vector is one line."""
    return x.reshape(-1, x.shape[-1] if x.ndim else 1)


def sorted_lines(lines: Any) -> Any:
    return lines.sort(-1).values if is_tensor(lines) else library_of(lines).sort(lines, -1)


def is_normalised(lines: Any) -> bool:
    """As probabilities, their logarithms, or unit vectors are."""
    xp = library_of(lines)
    forms = (lines, lines * lines, xp.exp(lines.clip(None, 1)))
    return any(bool((abs(form.sum(-1) - 1) < 0.02).all()) for form in forms)


def has_pattern(x: Any, lines: Any) -> bool:
    for axis, extent in enumerate(x.shape):
        first, second, middle = (along(x, axis, i % extent) for i in (0, 1, extent // 2))
        if extent > 1 and any(
            (first == sign * y).all() for y in (second, middle) for sign in (1, -1)
        ):
            return True
    steps = lines[:, 1:] - lines[:, :-1]
    if math.prod(steps.shape) > 4 and ((steps >= 0).all() or (steps <= 0).all()):
        return True
    if x.ndim < 2 or x.shape[-1] != x.shape[-2] or x.shape[-1] < 2:
        return False
    corner = lines[: x.shape[-1], : len(lines)]
    slack = float(abs(corner).max()) / 64
    return any(bool((abs(corner - sign * corner.T) <= slack).all()) for sign in (1, -1))


def within(limit: float, x: Any, towards: float) -> float | None:
    """The limit of a domain, rounded inwards to the type of x."""
    if math.isinf(limit):
        return None
    xp = library_of(x)
    held = xp.asarray(limit, dtype=x.dtype)
    if not math.isfinite(held) or (float(held) - limit) * towards < 0:
        held = xp.nextafter(held, xp.asarray(towards, dtype=x.dtype))
    return float(held)


def traits_of_floats(x: Any, domain: tuple[float, float] | None) -> Traits:
    xp = library_of(x)
    low, high = float(x.min()), float(x.max())
    hides, is_finite = low <= HIDING and high <= 0, math.isfinite(low + high)
    if not is_finite:
        finite = xp.where(xp.isfinite(x), x, 0)
        low, high = float(finite.min()), float(finite.max())
    lines = converted_like(lines_of(x)[:SAMPLED_ROWS], x, "float64")
    lines = xp.where(xp.isfinite(lines), lines, 0)
    size = math.sqrt(float((lines * lines).mean()))
    keeps_zeros = not is_finite or int((lines == 0).sum()) * 64 > math.prod(lines.shape)
    traits = Traits("patterned" if has_pattern(x, lines) else "free")
    traits.seen, traits.size, traits.keeps_zeros = (low, high), size, keeps_zeros
    if domain is not None:
        traits.low, traits.high = within(domain[0], x, math.inf), within(domain[1], x, -math.inf)
        traits.has_domain = True
        return traits
    if low == high or (x == x.round()).all() or (x.ndim and is_normalised(lines)):
        traits.kind = "mask" if hides else "fixed"  # as labels and counts are, in any type
    least = float(xp.finfo(x.dtype).tiny)
    if low >= 0:
        traits.low, traits.high = min(low, least), high if high <= 1 else None
    elif high <= 0:
        traits.high = max(high, -least)
    return traits


def traits_of_integers(
    x: Any, domain: tuple[float, float] | None, extents: Collection[int]
) -> Traits:
    low, high = int(x.min()), int(x.max())
    traits = Traits("free", low, high, (low, high), has_domain=domain is not None)
    if domain is not None:
        limits = library_of(x).iinfo(x.dtype)
        traits.low = math.ceil(max(domain[0], limits.min)) if domain[0] > -math.inf else low
        traits.high = math.floor(min(domain[1], limits.max)) if domain[1] < math.inf else high

    def are_distinct(lines: Any) -> bool:
        ordered = sorted_lines(lines)
        return bool(((ordered[:, 1:] != ordered[:, :-1]) | (ordered[:, 1:] < 0)).all())

    flat = x.reshape(-1)
    sample = lines_of(x)[:SAMPLED_ROWS]
    rises = int((sample[:, 1:] >= sample[:, :-1]).sum()) / max(math.prod(sample[:, 1:].shape), 1)
    if domain is None and (low == high or rises > 0.75):
        is_offsets = x.ndim == 1 and low == 0 and rises == 1 and high in extents
        traits.kind = "offsets" if is_offsets else "fixed"
    elif low >= 0 and int(flat.sum()) in extents:
        traits.kind = "counts"
    elif high - max(low, 0) + 1 >= int((flat >= 0).sum()) and are_distinct(flat[None]):
        traits.kind = "permutable"
    elif x.ndim > 1 and x.shape[-1] > 1 and are_distinct(sample):
        traits.kind = "by rows"
    return traits


def is_padded(x: Any) -> bool:
    """A table whose rows end in negative numbers, at places that another input may give."""
    if is_floating(dtype_name(x)) or dtype_name(x) == "bool" or x.ndim < 2 or 0 in x.shape:
        return False
    hidden = lines_of(x) < 0
    return bool(hidden.any() and (hidden[:, 1:] >= hidden[:, :-1]).all())


def hides_a_row_by_chance(x: Any) -> bool:
    """As a random mask does where its rows are short."""
    is_short_mask = dtype_name(x) == "bool" and x.ndim > 0 and 0 not in x.shape and x.shape[-1] < 32
    return is_short_mask and not lines_of(x).any(-1).all()


def traits_of(
    arrays: dict[str, Any], domains: dict[str, Domain], coupled: Collection[str]
) -> dict[str, Traits]:
    """`coupled` are made from one another, so that none can change alone."""
    extents = {extent for x in arrays.values() for extent in x.shape}
    any_padded = any(map(is_padded, arrays.values()))
    found = {}
    for name, x in arrays.items():
        dtype, domain = dtype_name(x), domains.get(name)
        if (
            domain == "fixed"
            or 0 in x.shape
            or "float8" in dtype
            or (name in coupled and not domain)
        ):
            found[name] = Traits("fixed")
        elif dtype == "bool":
            found[name] = Traits("mask")
        elif is_floating(dtype):
            found[name] = traits_of_floats(x, domain)
        elif any_padded and not domain:
            found[name] = Traits("fixed")
        else:
            found[name] = traits_of_integers(x, domain, extents)
    return found
