"""The changes that probes make to a floating array, in place. It is in C order."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

from ..frameworks.arrays import along, library_of
from .patterns import lines_of, rows_of
from .traits import Traits

Change = Mapping[str, Any]

# A prime, so that it meets every column of the usual widths.
RARE = 509
UNEVEN_POWERS = (0, -8, 4, -3, 2, -6, 1, -1, 3, -5, -2, -7, -4)


def chosen_rows(x: Any) -> list[Any]:
    """Every fourth and the last."""
    rows = rows_of(x)
    return [rows[1:-1:4], rows[-1:]]


def rare_elements(x: Any, change: Change) -> Any:
    """Elsewhere in each input, so that two do not multiply."""
    flat = x.reshape(-1)
    return flat[(3 + 7 * change["place"]) % min(len(flat), RARE) :: RARE]


def scaled(x: Any, change: Change, traits: Traits) -> None:
    x *= 2.0 ** change["power"]


def outliers(x: Any, change: Change, traits: Traits) -> None:
    rare_elements(x, change)[...] *= 2.0 ** change["power"]


def uneven_rows(x: Any, change: Change, traits: Traits) -> None:
    for first, power in enumerate(UNEVEN_POWERS):
        rows_of(x)[first :: len(UNEVEN_POWERS)] *= 2.0**power


def heavy_end(x: Any, change: Change, traits: Traits) -> None:
    axis = change["axis"] % x.ndim if "axis" in change else x.shape.index(change["extent"])
    largest = float(library_of(x).finfo(x.dtype).max)
    factor = 2.0 ** min(math.ceil(math.log2(x.shape[axis])), int(math.log2(largest) / 2))
    # A probe of a size must not fail for large values.
    if "axis" in change and all(traits.allows(factor * end) for end in traits.seen):
        along(x, axis, -1)[...] *= factor
    else:
        along(x, axis, slice(-1))[...] /= factor


def negative_rows(x: Any, change: Change, traits: Traits) -> None:
    """Away from zero, so that a maximum which starts at 0 shows."""
    for rows in chosen_rows(x):
        rows[...] = -4 * abs(rows) - traits.size


def ties(x: Any, change: Change, traits: Traits) -> None:
    xp, step = library_of(x), 2.0 ** round(math.log2(traits.size)) / 2
    x /= step
    # Away from zero, where that is not allowed.
    rounding = xp.round if traits.allows(0) else xp.ceil if traits.seen[1] > 0 else xp.floor
    rounding(x, out=x)
    x *= step


def ends(x: Any, change: Change, traits: Traits) -> None:
    if traits.low is not None:
        rare_elements(x, change)[...] = traits.low
    if traits.high is not None:
        x.reshape(-1)[::RARE] = traits.high


def shifted(x: Any, change: Change, traits: Traits) -> None:
    x += float(change["value"])


def rows_near(x: Any, change: Change, traits: Traits) -> None:
    """They keep a few bits of spread, since a norm of a constant row turns on its last bit."""
    value, step = float(change["value"]), float(library_of(x).finfo(x.dtype).eps)
    for rows in chosen_rows(x):
        rows[...] = rows / traits.size * max(traits.size, 4 * step * abs(value)) + value


def rows_at(x: Any, change: Change, traits: Traits) -> None:
    for rows in chosen_rows(x):
        rows[...] = float(change["value"])


def row_starts_at(x: Any, change: Change, traits: Traits) -> None:
    """A running maximum then begins with nothing else."""
    lines = lines_of(x)
    lines[(len(lines) - 1) % 4 :: 4, : max(lines.shape[1] * 3 // 4, 1)] = float(change["value"])


def elements_at(x: Any, change: Change, traits: Traits) -> None:
    rare_elements(x, change)[...] = float(change["value"])


def one_at(x: Any, change: Change, traits: Traits) -> None:
    flat = x.reshape(-1)
    flat[len(flat) * 5 // 8] = float(change["value"])


def broadcast(x: Any, change: Change, traits: Traits) -> None:
    for axis in change["axes"]:
        along(x, axis, slice(1, None))[...] = along(x, axis, slice(1))


CHANGES: dict[str, Callable[[Any, Change, Traits], None]] = {
    "scaled": scaled,
    "outliers": outliers,
    "uneven rows": uneven_rows,
    "heavy end": heavy_end,
    "negative rows": negative_rows,
    "zero rows": rows_at,
    "ties": ties,
    "ends": ends,
    "shifted": shifted,
    "rows near": rows_near,
    "rows at": rows_at,
    "row starts at": row_starts_at,
    "elements at": elements_at,
    "one at": one_at,
    "broadcast": broadcast,
}


def suits(change: Change, shape: tuple[int, ...], traits: Traits) -> bool:
    name = change["name"]
    if name not in CHANGES or traits.kind not in ("free", "patterned"):
        return False
    if name == "scaled":  # one that is clipped all over would be a constant
        return change["power"] < 0 or any(end and traits.allows(2 * end) for end in traits.seen)
    if traits.kind == "patterned" or (
        "value" in change and not traits.allows(float(change["value"]))
    ):
        return False
    if name == "heavy end" and "extent" in change:
        return change["extent"] > 1 and change["extent"] in shape
    return {
        "uneven rows": len(shape) > 1,
        "heavy end": len(shape) > (change.get("axis") == -1),
        "negative rows": traits.allows(-traits.size) and traits.size > 0,
        "ties": traits.size > 0,
        "ends": traits.has_domain,
    }.get(name, True)


def make_change(x: Any, change: Change, traits: Traits) -> bool:
    """Zeros that make a pattern stay, and so does whatever is not finite."""
    xp = library_of(x)
    keeps = traits.keeps_zeros and change["name"] != "broadcast"
    kept = (x == 0) | ~xp.isfinite(x) if keeps else None
    before = x[kept] if keeps else None
    CHANGES[change["name"]](x, change, traits)
    if math.isfinite(float(change.get("value", 0))) and change["name"] != "broadcast":
        largest = float(xp.finfo(x.dtype).max)
        low = -largest if traits.low is None else traits.low
        xp.clip(x, low, largest if traits.high is None else traits.high, out=x)
    if keeps:
        x[kept] = before
    return True
