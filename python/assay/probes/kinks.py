"""Where a reference jumps at its input, as at a tie or a kink, a kernel may take either side."""

from __future__ import annotations

import contextlib
import importlib
import math
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from ..api.judging import Referee
from ..frameworks.arrays import (
    as_bytes,
    converted_like,
    dtype_name,
    is_floating,
    is_tensor,
    library_of,
)
from .patterns import finite, lines_of

Arrays = Mapping[str, Any]

# Of an ordinary element: far below the rounding of float32, and far above that of float64.
NUDGE = 2**-27
JUMP = 2**-10
# Up, down, towards the first, towards the last, and twice at random; by the place, from 0 to 1.
DIRECTIONS: list[Callable[[Any, Any, int], Any]] = [
    lambda xp, place, count: 1,
    lambda xp, place, count: -1,
    lambda xp, place, count: -place,
    lambda xp, place, count: place,
    lambda xp, place, count: xp.sin(place * count * 12.9898),
    lambda xp, place, count: xp.sin(place * count * 78.233),
]


def nudged(x: Any, direction: Callable[[Any, Any, int], Any]) -> Any:
    xp, count = library_of(x), math.prod(x.shape)
    where = {"device": x.device} if is_tensor(x) else {}
    place = xp.arange(1, count + 1, dtype=xp.float64, **where).reshape(x.shape) / count
    size = float(abs(finite(x)).mean()) or 1
    return converted_like(x, x, "float64") + NUDGE * size * direction(xp, place, count)


def answers_nearby(referee: Referee, positions: Collection[int]) -> Iterator[Arrays]:
    def flat(*arrays: Any) -> list[Any]:
        return list(map(as_bytes, referee.function(*arrays).values()))

    for direction in DIRECTIONS:
        inputs = [
            nudged(x, direction) if at in positions and is_floating(dtype_name(x)) else x
            for at, x in enumerate(referee.inputs)
        ]
        if referee.in_torch:
            running = importlib.import_module("..bounds.running", __package__)
            device = importlib.import_module("torch").device(referee.device)
            values = running.Reference(flat, inputs, device).run().values
        else:
            values = flat(*(x.copy() for x in inputs))
        yield dict(zip(referee.names, map(finite, values), strict=True))


def either_side(answers: list[Any], got: Any) -> Any:
    """A mask of the elements that jump, and that `got` has on one side or between."""
    xp = library_of(got)
    stack = xp.stack(answers)
    low, high = xp.amin(stack, 0), xp.amax(stack, 0)
    slack = JUMP * float(abs(stack).max())
    jumps = high - low > JUMP * (abs(high) + float(abs(stack).mean()))
    # A tie moves a share between the elements of a line, and a kernel may choose any of them.
    totals = xp.stack([lines_of(one).sum(-1) for one in answers])
    weight = lines_of(abs(high)).sum(-1)
    is_shared = lines_of(jumps).any(-1) & (xp.amax(totals, 0) - xp.amin(totals, 0) <= JUMP * weight)
    keeps_total = abs(lines_of(got).sum(-1) - totals[0]) <= 2**-5 * lines_of(abs(answers[0])).sum(
        -1
    )
    free = xp.where(is_shared[:, None], keeps_total[:, None], lines_of(jumps)).reshape(got.shape)
    reach = float((high - low).max()) + 32 * slack
    return free & (got >= float(low.min()) - reach) & (got <= float(high.max()) + reach)


def excused(referee: Referee, positions: Collection[int], outputs: Arrays) -> dict[str, Any]:
    """By output. `positions` are those of the inputs that a probe has changed."""
    # Too large, or it takes no float64.
    with contextlib.suppress(Exception):
        answers = list(answers_nearby(referee, positions))
        return {
            name: either_side(
                [one[name] for one in answers], converted_like(outputs[name], y, "float64")
            )
            for name, y in answers[0].items()
            if 0 not in y.shape
        }
    return {}
