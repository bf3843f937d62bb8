"""The changes that probes make to indices, lengths and masks, in place."""

from __future__ import annotations

import math
from typing import Any

from ..frameworks.arrays import copied, dtype_name
from .floats import Change
from .patterns import lines_of, sorted_lines
from .traits import Traits


def repeated(x: Any, change: Change, traits: Traits) -> None:
    items = lines_of(x) if traits.kind == "by rows" else x.reshape(-1)
    items[1 :: change["step"]] = items[:1]


def multiples(x: Any, change: Change, traits: Traits) -> None:
    """As lengths that fill their last page are. Whichever was the larger stays so."""
    step = 2 ** max(int(math.log2(traits.seen[1])) - 2, 1)
    x[...] = (x // step * step + change["plus"]).clip(int(traits.seen[0]), int(traits.seen[1]))


def in_order(x: Any, change: Change, traits: Traits) -> None:
    lines_of(x)[...] = sorted_lines(lines_of(x))


def at_ends(x: Any, change: Change, traits: Traits) -> None:
    """The first and the last. Where values must be distinct, two change places.

    The least also comes alone: -1 may wrap round to the greatest, whose store would hide that.
    """
    lines = x.reshape(1, -1) if traits.kind == "permutable" else lines_of(x)
    ends = [(0, traits.low), (-1, traits.high)] if change["name"] == "ends" else [(-1, traits.low)]
    for place, end in ends:
        line = lines[place]
        if traits.kind != "free":
            line[line == end] = int(line[place])
        line[place] = end


def one_empty(x: Any, change: Change, traits: Traits) -> None:
    flat = x.reshape(-1)
    if traits.kind == "offsets":
        spans = flat[2:] - flat[:-2]
        if spans.min() <= traits.size:
            first = int(spans.argmin())
            flat[first + 1] = flat[first]
        return
    if traits.kind == "counts":
        flat[-1] += flat[0]
    flat[0] = 0


def hidden_row(x: Any, change: Change, traits: Traits) -> None:
    lines = lines_of(x)
    lines[len(lines) // 2] = change["hides"] if dtype_name(x) == "bool" else float(x.min())


CHANGES = {
    "repeated": repeated,
    "multiples": multiples,
    "sorted": in_order,
    "ends": at_ends,
    "least": at_ends,
    "one empty": one_empty,
    "hidden row": hidden_row,
}
KINDS = {
    "repeated": ("free", "by rows"),
    "multiples": ("free",),
    "sorted": ("free", "by rows", "permutable", "counts"),
    "ends": ("free", "by rows", "permutable"),
    "least": ("free", "by rows", "permutable"),
    "one empty": ("free", "permutable", "counts", "offsets"),
    "hidden row": ("mask",),
}


def suits(change: Change, shape: tuple[int, ...], traits: Traits) -> bool:
    if traits.kind not in KINDS.get(change["name"], ()):
        return False
    if change["name"] == "least":
        return traits.has_domain
    if change["name"] == "multiples":
        return traits.seen[0] >= 0 and traits.seen[1] >= 16
    if change["name"] != "one empty" or traits.kind == "offsets":
        return True
    return traits.seen[0] > 0 and (traits.allows(0) or not traits.has_domain)


def make_change(x: Any, change: Change, traits: Traits) -> bool:
    """Whether it has changed anything."""
    before = copied(x)
    CHANGES[change["name"]](x, change, traits)
    return bool((x != before).any())
