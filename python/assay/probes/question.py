"""Judging a variant on a probe: the reference is the witness, and only a gross error counts."""

from __future__ import annotations

import math
import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..api.block_outputs import with_zeros_like
from ..api.judging import ANYTHING, Referee
from ..api.own_checks import CheckingReferee
from ..api.references import UnjudgedError
from ..frameworks.arrays import PAIRS, as_bytes, converted_like, dtype_name, is_floating, library_of
from . import kinks

Arrays = Mapping[str, Any]

# A gross error is past so many bounds, and past this share of its element or of an ordinary one.
GROSS_BOUNDS = 4
GROSS_SHARE = 2**-5
PIECE_ELEMENTS = 2**25


def pieces_of(x: Any, like: Any) -> Iterator[Any]:
    flat = x.reshape(-1)
    for first in range(0, len(flat), PIECE_ELEMENTS):
        yield converted_like(flat[first : first + PIECE_ELEMENTS], like, "float64")


def ordinary_size(x: Any) -> float:
    """The root mean square of what is finite."""
    xp = library_of(x)
    norms = [float(xp.linalg.norm(xp.where(xp.isfinite(one), one, 0))) for one in pieces_of(x, x)]
    return math.hypot(*norms) / math.sqrt(max(math.prod(x.shape), 1))


def agree(got: Any, witness: Any) -> bool:
    """So closely that no error between them can be gross. Then nothing need be solved."""
    if tuple(got.shape) != tuple(witness.shape):
        return False
    got = converted_like(got, witness)
    if dtype_name(got) == dtype_name(witness) and (got == witness).all():
        return True
    if not is_floating(dtype_name(witness)):
        return False
    xp, ordinary = library_of(witness), ordinary_size(witness)
    for ours, theirs in zip(pieces_of(got, witness), pieces_of(witness, witness), strict=True):
        close = abs(ours - theirs) < abs(theirs).clip(ordinary, None) * (GROSS_SHARE / 2)
        if not (close | (ours == theirs) | (xp.isnan(ours) & xp.isnan(theirs))).all():
            return False
    return True


@dataclass
class Miss:
    share: float  # of what is allowed
    text: str


def number_text(element: Any) -> str:
    number = float(element)
    return "NaN" if math.isnan(number) else f"{number:.{10 if number % 1 == 0 else 4}g}"


def index_text(flat_index: int, part: Any) -> str:
    index: list[int] = []
    for extent in reversed(part.value.shape):
        flat_index, place = divmod(flat_index, extent)
        index.insert(0, place)
    if index:
        index[part.dim] += part.first
    return f"[{', '.join(map(str, index))}]" if index else ""


class Question:
    def __init__(
        self, referee: Referee, witness: Arrays, changed: Collection[int], keeps_nan: bool
    ) -> None:
        """`witness` is the reference's answer at its own types. `changed` are inputs' positions."""
        self.referee, self.witness = referee, witness
        self.changed, self.keeps_nan = changed, keeps_nan

    def judge(self, outputs: Arrays, accuracy: str) -> str | None:
        """Why they are wrong; empty if they are not, and None if the probe is void."""
        outputs = {name: as_bytes(x) for name, x in outputs.items()}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # NumPy's, about what is not finite
            if all(agree(outputs[name], theirs) for name, theirs in self.witness.items()):
                return ""
            if isinstance(self.referee, CheckingReferee):
                return None if self.referee.check(self.witness) else self.referee.check(outputs)
            try:
                reason = self.worst_miss(outputs, accuracy, gross=True)
                if reason and self.changed:
                    reason = self.worst_miss(outputs, accuracy, gross=True, at_kinks=True)
                reason = reason or self.lost_nan(outputs)
                return None if reason and self.worst_miss(self.witness, accuracy, False) else reason
            except UnjudgedError:
                return None

    def lost_nan(self, outputs: Arrays) -> str:
        """How far a NaN spreads depends on the order of the work, but it may not vanish."""
        if not self.keeps_nan or self.referee.unspecified:
            return ""
        for name, theirs in self.witness.items():
            if (theirs != theirs).any() and not (outputs[name] != outputs[name]).any():
                return f"no NaN in {name}, unlike the reference's"
        return ""

    def worst_miss(
        self, outputs: Arrays, accuracy: str, gross: bool, at_kinks: bool = False
    ) -> str:
        referee = self.referee
        answer = referee.solved(accuracy).answer
        outputs = referee.comparable(outputs, accuracy)
        sizes = {name: ordinary_size(x) if gross else 0 for name, x in self.witness.items()}
        free = kinks.excused(referee, self.changed, outputs) if at_kinks else {}
        worst = Miss(1, "")
        for part in answer.parts([outputs[name] for name in referee.names]):
            name = referee.names[part.position]
            if 0 in part.value.shape:
                continue
            got = part.of(outputs[name])
            if referee.dtypes.get(name) == PAIRS:
                got = with_zeros_like(got, part.value)
            got = converted_like(got, part.value, "float64")
            shares = self.shares(got, part, name, sizes[name] if gross else None)
            if name in free and part.position not in answer.tied:  # which knows its right indices
                shares = library_of(got).where(converted_like(part.of(free[name]), got), 0, shares)
            shares = shares.reshape(-1)
            at = int(shares.argmax())
            if float(shares[at]) > worst.share:
                found, wanted = (number_text(x.reshape(-1)[at]) for x in (got, part.value))
                text = f"{found} in {name}{index_text(at, part)} instead of {wanted}"
                worst = Miss(float(shares[at]), text)
        return worst.text

    def shares(self, got: Any, part: Any, name: str, ordinary: float | None) -> Any:
        """Each error over what is allowed: its bound, or with an `ordinary` size a gross error."""
        xp, witness = library_of(got), self.witness[name]
        value = converted_like(part.value, got, "float64")
        bound = self.referee.judged_by(part)[0].get("bounds", xp.zeros_like(value))
        # NaN is no answer, and nor is what the output's type cannot hold.
        free = (bound == ANYTHING) | ~xp.isfinite(bound) | xp.isnan(value) | (got == value)
        allowed = bound if ordinary is None else GROSS_BOUNDS * bound
        if is_floating(dtype_name(witness)):
            largest = float(xp.finfo(witness.dtype).max)
            free |= xp.isfinite(value) & (abs(value) + bound > largest)
            if ordinary is not None:
                size = abs(value).clip(ordinary, None)
                allowed = xp.maximum(allowed, GROSS_SHARE * size)
                # Rounding has left nothing of such an element, unless only underflow is meant.
                free |= (bound > size) & (bound > float(xp.finfo(witness.dtype).tiny) ** 0.5)
        shares = abs(got - value) / allowed
        return xp.where(free, 0, xp.where(xp.isnan(shares), math.inf, shares))
