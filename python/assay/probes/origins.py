"""Which inputs are made from the same random numbers, as a weight and its packed copy are."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ..frameworks.torch_modes import storage_of

# These take only a shape from their argument.
LIKE = ("_like", "new_empty", "new_zeros", "new_ones", "new_full")


class Origins(TorchDispatchMode):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.draws: defaultdict[int, set[int]] = defaultdict(set)  # by storage
        self.escaped: set[int] = set()  # into Python's numbers, from which anything may follow
        self.numbers = itertools.count()

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        given = [] if any(part in op.name() for part in LIKE) else tree_leaves((args, kwargs))
        read = [self.draws[storage_of(x)] for x in given if torch.is_tensor(x)]
        draws = set[int]().union(*read)
        if isinstance(result, (int, float)):
            self.escaped |= draws
        if torch.Tag.nondeterministic_seeded in op.tags:
            draws.add(next(self.numbers))
        elif not read:
            draws |= self.escaped
        for x in filter(torch.is_tensor, tree_leaves(result)):
            self.draws[storage_of(x)] = draws
        return result


class Reads(TorchDispatchMode):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.storages: set[int] = set()

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        given = filter(torch.is_tensor, tree_leaves((args, kwargs)))
        self.storages.update(map(storage_of, given))
        return op(*args, **(kwargs or {}))


def reads_all(function: Callable[..., Any], inputs: Sequence[Any]) -> bool:
    """An input that the reference passes over may be made from the others, as a saved mean is."""
    copies = [x.detach().clone() for x in inputs]
    with Reads() as reads, torch.no_grad():
        function(*copies)
    return all(storage_of(x) in reads.storages for x in copies)


def coupled_inputs(make: Callable[[], Mapping[str, Any]]) -> set[str]:
    """Parts of one tensor, such as q, k and v from one draw, are not."""
    with Origins() as origins:
        made = make()
    storages = {name: storage_of(x) for name, x in made.items() if torch.is_tensor(x)}
    coupled = set()
    for first, second in itertools.combinations(storages, 2):
        if storages[first] == storages[second]:
            overlap = made[first].storage_offset() == made[second].storage_offset()
        else:
            overlap = bool(origins.draws[storages[first]] & origins.draws[storages[second]])
        coupled |= {first, second} if overlap else set()
    return coupled
