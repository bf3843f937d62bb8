"""What a given input shows about the values that it may take. A probe keeps all of that."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ..api.declarations import Domain
from ..frameworks.arrays import INDICES, as_bytes, dtype_name, is_floating, library_of
from . import patterns
from .patterns import lines_of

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

SAMPLED_ELEMENTS = 2**16
# A float at least so far below zero hides what it is added to.
HIDING = -1e4


@dataclass
class Traits:
    """It goes into a probe's file, which is JSON."""

    kind: Kind
    low: float | None = None  # None where there is no limit
    high: float | None = None
    seen: tuple[float, float] = (0, 0)
    size: float = 0  # of an ordinary element; of offsets, the longest that a length may be
    keeps_zeros: bool = False
    has_domain: bool = False
    why_fixed: str = ""  # where the user may not expect that

    def allows(self, value: float) -> bool:
        if math.isnan(value):
            return not self.has_domain
        if math.isinf(value) and self.has_domain:
            return False
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)


@dataclass
class Provenance:
    """What the problem's own code says of its inputs."""

    frozen: dict[str, str] = field(default_factory=dict)  # each with a reason, if that is of use
    repeatable: set[str] = field(default_factory=set)  # if they are distinct, that is by chance
    stores_by_index: bool = False  # where indices repeat, the answer may then depend on an order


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
    flat = x.reshape(-1)
    sample = patterns.finite(flat[:: len(flat) // SAMPLED_ELEMENTS | 1])
    tests = (patterns.repeats_along_an_axis, patterns.is_in_order, patterns.is_symmetric)
    traits = Traits("patterned" if low < high and any(test(x) for test in tests) else "free")
    traits.seen, traits.size = (low, high), math.sqrt(float((sample * sample).mean()))
    traits.keeps_zeros = not is_finite or (low < high and patterns.has_pattern_of_zeros(x))
    if domain is not None:
        traits.low, traits.high = within(domain[0], x, math.inf), within(domain[1], x, -math.inf)
        traits.has_domain = True
        return traits
    if low == high or ((sample == sample.round()).all() and (x == x.round()).all()):
        # Labels and counts may be of any type.
        traits.kind = "mask" if hides and not patterns.is_triangular(x) else "fixed"
    elif patterns.is_normalised(x) or patterns.has_unit_diagonal(x):
        traits.kind, traits.why_fixed = "fixed", "it is normalised"
    least = float(xp.finfo(x.dtype).tiny)
    if low >= 0:
        traits.low, traits.high = min(low, least), high if high <= 1 else None
    elif high <= 0:
        traits.high = max(high, -least)
    return traits


def traits_of_integers(
    x: Any, domain: tuple[float, float] | None, extents: Collection[int], repeatable: bool
) -> Traits:
    low, high = int(x.min()), int(x.max())
    traits = Traits("free", low, high, (low, high), has_domain=domain is not None)
    if domain is not None:
        limits = library_of(x).iinfo(x.dtype)
        traits.low = math.ceil(max(domain[0], limits.min)) if domain[0] > -math.inf else low
        traits.high = math.floor(min(domain[1], limits.max)) if domain[1] < math.inf else high
    flat = x.reshape(-1)
    if repeatable:
        return traits
    may_be_distinct = high - max(low, 0) + 1 >= int((flat >= 0).sum())
    if domain is None and (low == high or patterns.is_in_order(x)):
        traits.kind = "fixed"
        if x.ndim == 1 and len(x) > 2 and high in extents and x[0] == 0 and (x[1:] >= x[:-1]).all():
            traits.kind = "offsets"
    elif low >= 0 and int(flat.sum()) in extents:
        traits.kind = "counts"
    elif may_be_distinct and patterns.are_distinct(flat[None]):
        traits.kind = "permutable"
    elif x.ndim > 1 and x.shape[-1] > 1 and patterns.are_distinct(lines_of(x)[:64]):
        traits.kind = "by rows"
    return traits


def traits_of(
    arrays: Mapping[str, Any],
    domains: Mapping[str, Domain],
    provenance: Provenance,
    constants: Collection[int] = (),
) -> dict[str, Traits]:
    arrays = {name: as_bytes(x) for name, x in arrays.items()}
    extents = {extent for x in arrays.values() for extent in x.shape}
    filled = {name: x for name, x in arrays.items() if 0 not in x.shape}
    any_padded = any(patterns.is_padded(x) for x in filled.values() if dtype_name(x) in INDICES)
    found = {}
    for name, x in arrays.items():
        dtype, domain = dtype_name(x), domains.get(name)
        if domain == "fixed" or name not in filled or "float8" in dtype:
            found[name] = Traits("fixed")
        elif name in provenance.frozen and not domain:
            found[name] = Traits("fixed", why_fixed=provenance.frozen[name])
        elif dtype == "bool":
            found[name] = Traits("fixed" if patterns.is_triangular(x) else "mask")
        elif is_floating(dtype):
            found[name] = traits_of_floats(x, domain)
        elif any_padded and not domain:
            found[name] = Traits("fixed", why_fixed="a table of the problem is padded")
        else:
            found[name] = traits_of_integers(x, domain, extents, name in provenance.repeatable)
        if found[name].kind == "offsets":  # a constant may be a limit on the lengths between them
            longest = int((x[1:] - x[:-1]).max())
            found[name].size = min((n for n in constants if n >= longest), default=int(x[-1]))
    return found
