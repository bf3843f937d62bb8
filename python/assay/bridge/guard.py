"""Calling a Python variant under guard: what it allocates, and what it has returned before."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

from ..errors import OutputError
from ..frameworks.arrays import Buffer, buffer_of, bytes_of, copied, is_tensor
from ..probes.allocations import Allocations

# NaN or -1, zero, and a huge value. A write shows against at least one.
POISONS = (0xFF, 0, 0x7B)


def is_within(array: Any, buffers: Iterable[Buffer]) -> bool:
    address = buffer_of(array)["address"]
    return any(0 <= address - one["address"] < bytes_of(one) for one in buffers if one["address"])


class Guard:
    """Over the calls of one variant. Between two, it holds on to the first one's result."""

    def __init__(self, on_gpu: bool, keeps_results: bool) -> None:
        self.on_gpu, self.keeps_results = on_gpu, keeps_results
        self.poisons = itertools.cycle(POISONS)
        self.allocations: Allocations | None = None  # of the call that is under way
        self.earlier: dict[str, tuple[Any, Any]] = {}  # each output, and a copy of it

    def begin(self) -> None:
        self.allocations = Allocations(next(self.poisons), self.on_gpu)

    def end(self, returned: Mapping[str, Any], lent: Iterable[Buffer]) -> bool:
        """Whether it holds on to what was `returned`. `lent` are the harness's buffers."""
        allocations, earlier = self.allocations, self.earlier
        self.allocations, self.earlier = None, {}
        if allocations is None:
            return False
        allocations.check()
        for name, (array, copy) in earlier.items():
            if ((array != copy) & (copy == copy)).any():
                raise OutputError(
                    f"a later call changed the {name} that an earlier one returned. Return a new "
                    "array each time, or take `out`"
                )
        for name, array in returned.items() if self.keeps_results else ():
            if (is_tensor(array) or hasattr(array, "copy")) and not is_within(array, lent):
                kept = array.detach() if is_tensor(array) else array
                self.earlier[name] = kept, copied(kept)
        return True
