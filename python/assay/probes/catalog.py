"""The probes of each family that change values, what they are called, and their milder forms."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from ..frameworks.arrays import dtype_name, is_floating, library_of
from . import floats, integers
from .floats import Change
from .traits import Traits

Arrays = Mapping[str, Any]

# A right kernel works in float32 at least. This leaves it room there for a factor of 2^24, so that
# it may add up its products in any order, and scale them afterwards.
LARGEST = 2.0**104

VALUES: list[Change] = [
    {"name": "scaled", "power": 6},
    {"name": "scaled", "power": -10},
    {"name": "outliers", "power": 10},
    {"name": "zero rows", "value": 0},
    {"name": "negative rows"},
    {"name": "uneven rows"},
    {"name": "heavy end", "axis": 0},
    {"name": "heavy end", "axis": -1},
    {"name": "ties"},
    {"name": "repeated", "step": 2},
    {"name": "repeated", "step": 1},
    {"name": "multiples", "plus": 0},
    {"name": "multiples", "plus": 1},
    {"name": "sorted"},
    {"name": "ends"},
    {"name": "least"},
]
EMPTY: list[Change] = [
    {"name": "one empty"},
    {"name": "hidden row", "hides": False},
    {"name": "hidden row", "hides": True},
]
# JSON has no such numbers.
INFINITIES: list[Change] = [
    {"name": "row starts at", "value": "-inf"},
    {"name": "rows at", "value": "-inf"},
    {"name": "one at", "value": "inf"},
]
NAN: list[Change] = [{"name": "one at", "value": "nan"}]

PHRASES = {
    "scaled": "{inputs} {are} {factor}",
    "outliers": "a few elements of {inputs} are {factor}",
    "zero rows": "some rows of {inputs} are zero",
    "negative rows": "some rows of {inputs} are all negative",
    "uneven rows": "the rows of {inputs} differ in scale",
    "heavy end": "the last slice of {inputs} along axis {axis} outweighs the rest",
    "ties": "{inputs} {are} rounded coarsely, so that many elements are equal, zero or a half",
    "repeated": "many elements of {inputs} are equal",
    "multiples": "the elements of {inputs} are at, or just past, multiples of a power of two",
    "sorted": "{inputs} {are} sorted",
    "ends": "some elements of {inputs} are at the ends of their range",
    "least": "the last element of {inputs} is the least of its domain",
    "one empty": "a length in {inputs} is 0",
    "hidden row": "a row of {inputs} hides or shows everything",
    "shifted": "the mean of {inputs} is near {value:g}",
    "rows near": "some rows of {inputs} are near {value:g}",
    "rows at": "some rows of {inputs} are all {value:g}",
    "row starts at": "some rows of {inputs} begin with {value:g}",
    "elements at": "a few elements of {inputs} are {value:g}",
    "one at": "one element of {inputs} is {value:g}",
}


@dataclass
class Probe:
    """As the harness takes it."""

    text: str
    change: Change | None = None
    manner: Mapping[str, Any] | None = None
    params: Mapping[str, int] = field(default_factory=dict)  # those that differ
    advice: str = ""
    growth: float = 0
    obstacle: str = ""  # why it cannot be tried


def maker_of(x: Any, traits: Traits) -> Any:
    return floats if is_floating(dtype_name(x)) and traits.kind != "mask" else integers


def aimed(change: Change, arrays: Arrays, traits: Mapping[str, Traits]) -> Change:
    """With the inputs that it suits, and their traits, so that it is the same at any size."""
    suited = {
        name: asdict(one)
        for name, one in traits.items()
        if maker_of(arrays[name], one).suits(change, tuple(arrays[name].shape), one)
    }
    return {**change, "inputs": suited}


def apply(change: Change, arrays: Arrays) -> bool:
    """Whether anything has changed."""
    changed = False
    for name, fields in change["inputs"].items():
        x, traits = arrays[name], Traits(**fields)
        placed = {**change, "place": list(arrays).index(name)}
        changed |= 0 not in x.shape and maker_of(x, traits).make_change(x, placed, traits)
    return changed


def advice_on(change: Change) -> str:
    inputs = {name: Traits(**fields) for name, fields in change["inputs"].items()}
    is_larger = change.get("power", 0) > 0

    def domain_of(traits: Traits) -> str:
        low, high = traits.seen
        limit = 2.0 ** math.ceil(math.log2(max(-low, high, 1e-30)))
        if not is_larger or (traits.high is not None and not traits.has_domain):
            return '"fixed"'
        return f"({-limit if low < 0 else low:.3g}, {limit if high > 0 else high:.3g})"

    entries = ", ".join(f'"{name}": {domain_of(one)}' for name, one in inputs.items())
    are = "is" if len(inputs) == 1 else "are"
    like = "that large" if is_larger else "like that"
    has_one = any(one.has_domain for one in inputs.values())
    step = "narrow the problem's" if has_one else "add to the problem"
    return f"If {' and '.join(inputs)} {are} never {like}, {step}: domain={{{entries}}}"


def described(change: Change) -> Probe:
    names, power = list(change["inputs"]), change.get("power", 0)
    text = PHRASES[change["name"]].format(
        inputs=" and ".join(names),
        are="is" if len(names) == 1 else "are",
        factor=f"{2 ** abs(power)} times {'larger' if power > 0 else 'smaller'}",
        axis=change.get("axis"),
        value=float(change.get("value", 0)),
    )
    return Probe(text, change, advice=advice_on(change))


def extremes_for(x: Any, traits: Traits) -> Iterator[Change]:
    if not is_floating(dtype_name(x)) or traits.kind != "free" or traits.size == 0:
        return
    limits = library_of(x).finfo(x.dtype)
    # As far above the spread as leaves a few of its bits, but no further than in float32.
    mean = 2.0 ** round(math.log2(traits.size * min(0.5 / float(limits.eps), 2048)))
    yield {"name": "shifted", "value": mean if traits.allows(mean) else -mean}
    limit = min(0.875 * float(limits.max), LARGEST)
    for value in (1e4, -1e4, limit, -limit):
        yield {"name": "rows near", "value": value}
        yield {"name": "elements at", "value": value}


def probes_of(family: str, arrays: Arrays, traits: Mapping[str, Traits]) -> list[Probe]:
    """Values change in all inputs at once, and the rest in one at a time."""
    changes = [aimed(change, arrays, traits) for change in VALUES if family == "values"]
    for name, one in traits.items():
        extremes = extremes_for(arrays[name], one)
        lists = {"empty": EMPTY, "extremes": extremes, "infinities": INFINITIES, "nan": NAN}
        changes += [aimed(change, arrays, {name: one}) for change in lists.get(family, [])]
    probes = [described(change) for change in changes if change["inputs"]]
    reasons = [f"{name}, since {one.why_fixed}" for name, one in traits.items() if one.why_fixed]
    if reasons and family == "values":
        probes.append(Probe("", obstacle=f"those of {'; '.join(reasons)}. A domain lets it vary"))
    return probes


def harsher(change: Change) -> list[Probe]:
    power = change.get("power", 0)
    return [described({**change, "power": power + 4})] if power > 0 else []


def milder(change: Change) -> list[Probe]:
    inputs, power = change["inputs"], change.get("power", 0)
    changes = [{**change, "inputs": {name: inputs[name]}} for name in inputs if len(inputs) > 1]
    step = 1 if power > 0 else -1
    changes += [{**change, "power": less} for less in range(step, power or step, step)]
    value = float(change.get("value", 0))
    smaller = (math.copysign(10.0**digits, value) for digits in (1, 2, 3, 5, 10, 20, 30))
    changes += [{**change, "value": x} for x in smaller if abs(x) < abs(value) < math.inf]
    return [described(one) for one in changes]
