"""An array past 2^31 elements: a small workload at the far end of one axis, with zeros before it.

The reference then solves only the small one. A trial at a few times its size shows which outputs
keep their elements that way.
"""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..bridge.solving import drawn, witness_of
from ..bridge.workloads import Description, Forms, Workload
from ..frameworks.arrays import (
    INDICES,
    along,
    bytes_of,
    converted_like,
    dtype_name,
    is_floating,
    is_tensor,
    library_of,
)
from .catalog import Probe
from .floats import Change
from .question import agree

Arrays = Mapping[str, Any]

HUGE_ELEMENTS = 2**31
SMALL_ELEMENTS = 2**22
LEAST_SLICES = 256  # so that the sizes stay multiples of any tile that they were
TRIAL_FACTOR = 8
REHEARSAL_SHARE = 128
SEED = 1


def forms_of(described: Description) -> Forms:
    return {**described.inputs, **described.outputs}


def zeros_for(x: Any, shape: list[int]) -> Any:
    return x.new_zeros(shape) if is_tensor(x) else library_of(x).zeros(shape, x.dtype)


@dataclass
class Stretch:
    """Of the `small` workload, along the axes that follow the parameter `size`."""

    small: Workload
    size: str
    axes: dict[str, int]  # by array
    doubling: list[str]  # the constants that follow it too

    @classmethod
    def of(cls, small: Workload, size: str) -> Stretch | None:
        one, two = small.describe(), small.resized({size: 2 * small.params[size]}).describe()
        axes = {}
        for name, form in forms_of(one).items():
            pairs = list(zip(form["shape"], forms_of(two)[name]["shape"], strict=True))
            moved = [axis for axis, (first, second) in enumerate(pairs) if first != second]
            if len(moved) > 1 or any(pairs[axis][1] != 2 * pairs[axis][0] for axis in moved):
                return None
            if moved:
                axes[name] = moved[0]
        doubling = [
            name for name, x in one.constants.items() if repr(x) != repr(two.constants[name])
        ]
        if any(two.constants[name] != 2 * one.constants[name] for name in doubling):
            return None
        return cls(small, size, axes, doubling) if axes and not one.strides else None

    def by(self, factor: int) -> Workload:
        known = self.small.describe()

        def longer(forms: Forms) -> Forms:
            return {
                name: form | {"shape": self.shape_of(name, form["shape"], factor)}
                for name, form in forms.items()
            }

        large = self.small.resized({self.size: factor * self.small.params[self.size]})
        large.known = replace(
            known,
            inputs=longer(known.inputs),
            outputs=longer(known.outputs),
            constants=known.constants
            | {name: factor * known.constants[name] for name in self.doubling},
        )
        return large

    def shape_of(self, name: str, shape: list[int], factor: int) -> list[int]:
        return [n * factor if axis == self.axes.get(name) else n for axis, n in enumerate(shape)]

    def far_end(self, name: str, large: Any) -> Any:
        if name not in self.axes:
            return large
        count = forms_of(self.small.describe())[name]["shape"][self.axes[name]]
        return along(large, self.axes[name], slice(-count, None))

    def counts(self) -> dict[str, int]:
        forms = forms_of(self.small.describe())
        return {name: math.prod(forms[name]["shape"]) for name in self.axes}

    def repeated(self) -> list[str]:
        """Lengths and indices, among which 0 may be no valid one.

        In a huge array, an offset that wraps would find the same elements again.
        """
        inputs, counts = self.small.describe().inputs, self.counts()
        return [
            name
            for name in inputs.keys() & counts.keys()
            if not is_floating(inputs[name]["dtype"]) and 2 * counts[name] < max(counts.values())
        ]

    def place(self, small: Arrays, large: Arrays, factor: int, indices: list[str]) -> None:
        """`indices` point into the axis."""
        for name, given in small.items():
            x = converted_like(given, large[name])
            if name in indices:
                x = library_of(x).where(x < 0, x, x + (factor - 1) * self.small.params[self.size])
            if name in self.repeated():
                axis = self.axes[name]
                folded = [*x.shape[:axis], factor, *x.shape[axis:]]
                large[name].reshape(folded)[...] = along(x, axis, None)
            else:
                self.far_end(name, large[name])[...] = x

    def kept_outputs(self, indices: list[str], device: str) -> list[str]:
        small = drawn(self.small, SEED)
        large = {n: zeros_for(x, self.shape_of(n, x.shape, TRIAL_FACTOR)) for n, x in small.items()}
        self.place(small, large, TRIAL_FACTOR, indices)
        found = witness_of(self.by(TRIAL_FACTOR), large, device)
        # Repeated indices may collide in an output that they share.
        collides = any(dtype_name(small[n]) in INDICES for n in self.axes if n in small)
        return [
            name
            for name, y in witness_of(self.small, small, device).items()
            if (name in self.axes or not collides) and agree(self.far_end(name, found[name]), y)
        ]

    def indices(self) -> list[str]:
        """The integer inputs whose values reach as far as the size does."""
        count = self.small.params[self.size]
        first = drawn(self.small, SEED)
        second = drawn(self.small.resized({self.size: TRIAL_FACTOR * count}), SEED)
        return [
            name
            for name, x in first.items()
            if dtype_name(x) in INDICES
            and 0 not in x.shape
            and x.max() < count <= second[name].max()
        ]

    def factor_to_be_huge(self) -> int:
        """All of the small workload lies past 2^31 then, in the largest arrays."""
        counts = self.counts().values()
        return -(-HUGE_ELEMENTS // min(n for n in counts if 2 * n >= max(counts))) + 1

    def require_host_memory(self, factor: int, temporaries: float) -> None:
        """Zeros that are only read take none."""
        outputs = self.small.describe().outputs
        written = sum(bytes_of(form) for name, form in outputs.items() if name in self.axes)
        needed = factor * (2 * written + 8 * temporaries)
        if needed > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2:
            raise MemoryError(f"it may take {needed / 1e9:.3g} GB of host memory")


def small_enough(given: Workload, size: str) -> Workload:
    count = given.params[size]
    largest = max(math.prod(form["shape"]) for form in forms_of(given.describe()).values())
    while largest > SMALL_ELEMENTS and count % (2 * LEAST_SLICES) == 0:
        count, largest = count // 2, largest // 2
    return given.resized({size: count})


def probes_along(
    given: Workload, size: str, device: str, cost: Callable[[Workload], float]
) -> Iterator[Probe]:
    small = small_enough(given, size)
    stretch = Stretch.of(small, size)
    count = small.params[size]
    if stretch is None or cost(small.resized({size: 2 * count})) > 2.1 * cost(small):
        return
    indices, factor = stretch.indices(), stretch.factor_to_be_huge()
    outputs = stretch.kept_outputs(indices, device)
    if not outputs or (indices and factor * count >= 2**31):
        return
    change = {
        "name": "far end",
        "size": size,
        "count": count,
        "indices": indices,
        "outputs": outputs,
    }
    rehearsal = max(factor // REHEARSAL_SHARE, 2)
    for times, growth in ((rehearsal, 0.0), (factor, factor / rehearsal)):
        text = f"{size} is {times * count}" + ", and an array has over 2^31 elements" * (growth > 0)
        yield Probe(text, change, params={size: times * count}, growth=growth)


def huge_probes(
    given: Workload, sizes: list[str], device: str, cost: Callable[[Workload], float]
) -> list[Probe]:
    probes: list[Probe] = []
    for size in sizes:
        with contextlib.suppress(Exception):  # the problem has no such workload
            probes += probes_along(given, size, device, cost)
    return probes


def stretch_in(change: Change, large: Workload) -> tuple[Stretch, int]:
    """With its factor."""
    stretch = Stretch.of(large.resized({change["size"]: change["count"]}), change["size"])
    if stretch is None:
        raise ValueError(f"no axis follows {change['size']}")
    return stretch, large.params[change["size"]] // change["count"]
