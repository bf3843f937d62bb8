"""The structure that an array may have, and that a kernel may rely on."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from ..frameworks.arrays import along, converted_like, dtype_name, is_tensor, library_of

SAMPLED_LINES = 64


def rows_of(x: Any) -> Any:
    """A view. A vector's rows are its elements."""
    return x.reshape(-1, x.shape[-1] if x.ndim > 1 else 1)


def lines_of(x: Any) -> Any:
    """A view along the last axis. A vector is one line."""
    return x.reshape(-1, x.shape[-1] if x.ndim else 1)


def sorted_lines(lines: Any) -> Any:
    return lines.sort(-1).values if is_tensor(lines) else library_of(lines).sort(lines, -1)


def finite(x: Any) -> Any:
    xp, wide = library_of(x), converted_like(x, x, "float64")
    return xp.where(xp.isfinite(wide), wide, 0)


def sampled_lines(x: Any) -> Iterator[Any]:
    """The first few along each axis."""
    for axis in range(x.ndim):
        lines = library_of(x).moveaxis(x, axis, -1)
        while lines.ndim > 2 and math.prod(lines.shape[1:-1]) >= SAMPLED_LINES:
            lines = lines[0]
        if x.shape[axis] > 1:
            yield finite(
                lines_of(lines[:SAMPLED_LINES] if lines.ndim > 1 else lines)[:SAMPLED_LINES]
            )


def is_normalised(x: Any) -> bool:
    """As probabilities, their logarithms, or unit vectors are."""
    for lines in sampled_lines(x):
        forms = (lines, lines * lines, library_of(x).exp(lines.clip(None, 1)))
        if any(bool((abs(form.sum(-1) - 1) < 0.02).all()) for form in forms):
            return True
    return False


def is_in_order(x: Any) -> bool:
    """Along some axis, at least in stretches, or by its first column."""
    for lines in sampled_lines(x):
        for some in (lines, lines[:1]):
            ups, downs = (int((sign * (some[:, 1:] - some[:, :-1]) > 0).sum()) for sign in (1, -1))
            steps = math.prod(some[:, 1:].shape)
            is_enough = steps >= (2 if some.shape == lines.shape and x.ndim == 1 else 8)
            # Among random numbers, the difference has a deviation of at most the root of this.
            if abs(ups - downs) > 5 * math.sqrt(steps / 3) or (
                is_enough and (ups == 0) != (downs == 0)
            ):
                return True
    return False


def repeats_along_an_axis(x: Any) -> bool:
    for axis, extent in enumerate(x.shape):
        first, second, middle = (along(x, axis, i % extent) for i in (0, 1, extent // 2))
        alike = ((first == sign * y).all() for y in (second, middle) for sign in (1, -1))
        if extent > 1 and (first != 0).any() and any(alike):
            return True
    return False


def corner_of(x: Any) -> Any:
    """Of its first matrix, if that is square."""
    if x.ndim < 2 or x.shape[-1] != x.shape[-2] or x.shape[-1] < 2:
        return None
    count = min(x.shape[-1], SAMPLED_LINES)
    return finite(lines_of(x)[:count, :count])


def is_symmetric(x: Any) -> bool:
    if (corner := corner_of(x)) is None:
        return False
    slack = float(abs(corner).max()) / 64
    return any(bool((abs(corner - sign * corner.T) <= slack).all()) for sign in (1, -1))


def has_unit_diagonal(x: Any) -> bool:
    corner = corner_of(x)
    return corner is not None and bool((corner.diagonal() == 1).all())


def has_pattern_of_zeros(x: Any) -> bool:
    zeros = lines_of(x) == 0
    return int(library_of(x).count_nonzero(zeros)) * 64 > math.prod(x.shape) or (
        zeros.shape[-1] > 1 and bool(zeros.all(-1).any())
    )


def are_distinct(lines: Any) -> bool:
    """But for negative ones, which are padding."""
    ordered = sorted_lines(lines)
    return bool(((ordered[:, 1:] != ordered[:, :-1]) | (ordered[:, 1:] < 0)).all())


def is_padded(x: Any) -> bool:
    """A table whose rows end in negative numbers, at places that another input may give."""
    hidden = lines_of(x) < 0
    return x.ndim > 1 and bool(hidden.any() and (hidden[:, 1:] >= hidden[:, :-1]).all())


def is_triangular(mask: Any) -> bool:
    """As a causal one is, whatever stands for hidden in it."""
    if (corner := corner_of(mask)) is None:
        return False
    xp, count = library_of(mask), len(corner)
    is_like_top = lines_of(mask)[:count, :count] == lines_of(mask)[0, count - 1]
    return any(bool((is_like_top == (xp.triu(xp.ones_like(corner), k) == 1)).all()) for k in (0, 1))


def hides_a_row_by_chance(x: Any) -> bool:
    """As a random mask does where its rows are short."""
    is_short_mask = dtype_name(x) == "bool" and x.ndim > 0 and 0 not in x.shape and x.shape[-1] < 32
    return is_short_mask and not lines_of(x).any(-1).all()
