"""How a PyTorch problem makes its inputs and uses them, which says more than their values do."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ..frameworks.arrays import copied
from ..frameworks.torch_modes import storage_of
from .traits import Provenance

# These take only a shape from their first argument.
BLIND = ("_like", "new_", "normal_", "uniform_", "random_", "exponential_", "zero_")
# Stands for all that comes from Python's lists, from NumPy, or from before.
UNSEEN = -1


def tensors_read(op: Any, args: Any, kwargs: Any) -> list[Any]:
    is_blind = any(part in op.name() for part in BLIND)
    return list(filter(torch.is_tensor, tree_leaves((args[is_blind:], kwargs))))


class Draws(TorchDispatchMode):  # type: ignore[misc, unused-ignore]
    """Follows which random numbers each tensor is made from."""

    def __init__(self) -> None:
        super().__init__()
        self.draws: dict[int, set[int]] = {}  # by storage
        self.escaped: set[int] = set()  # into Python's numbers, from which anything may follow
        self.of_randint: set[int] = set()  # the storages that hold its numbers, as they came
        self.numbers = itertools.count()

    def of(self, x: Any) -> set[int]:
        return self.draws.get(storage_of(x), {UNSEEN, *self.escaped} if x.dim() else self.escaped)

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        read = tensors_read(op, args, kwargs)
        draws = set[int]().union(*map(self.of, read))
        name = op.overloadpacket.__name__
        is_randint = name == "randint" or (
            (op.is_view or name == "_to_copy") and storage_of(args[0]) in self.of_randint
        )
        result = op(*args, **(kwargs or {}))
        if isinstance(result, (int, float)):
            self.escaped |= draws
        if torch.Tag.nondeterministic_seeded in op.tags:
            draws.add(next(self.numbers))
        elif not read:
            draws |= self.escaped
        for x in filter(torch.is_tensor, tree_leaves(result)):
            if op._schema.is_mutable and storage_of(x) in self.draws and x._base is not None:
                draws |= self.of(x)  # the rest of it is as it was
            self.draws[storage_of(x)] = draws
            (self.of_randint.add if is_randint else self.of_randint.discard)(storage_of(x))
        return result


class Uses(TorchDispatchMode):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.read: set[int] = set()
        self.stores_by_index = False

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.read.update(map(storage_of, tensors_read(op, args, kwargs)))
        name = op.overloadpacket.__name__.strip("_")
        adds = name.startswith("index_put") and len(args) > 3 and args[3]
        self.stores_by_index |= name.startswith(("index_put", "index_copy", "put")) and not adds
        self.stores_by_index |= name == "scatter" and torch.is_tensor(args[3])
        return op(*args, **(kwargs or {}))


def provenance_of(
    make: Callable[[], Mapping[str, Any]], reference: Callable[[Mapping[str, Any]], Any]
) -> Provenance:
    with Draws() as draws:
        made = make()
    tensors = {name: x for name, x in made.items() if torch.is_tensor(x)}
    copies = {
        name: copied(x.detach().requires_grad_(x.requires_grad)) for name, x in tensors.items()
    }
    with Uses() as uses:
        reference({**made, **copies})
    unread = {name for name, x in copies.items() if storage_of(x) not in uses.read}
    # A kernel may work out a constant for itself.
    frozen = {name: "" for name, x in tensors.items() if not draws.of(x)}
    for (one, x), (other, y) in itertools.permutations(tensors.items(), 2):
        # Parts of one tensor, such as q, k and v from one draw, have nothing in common.
        are_parts = storage_of(x) == storage_of(y) and x.storage_offset() != y.storage_offset()
        # A formula holds for any floats that it reads. Integers must often agree with each other.
        must_agree = {one, other} & unread or not (x.is_floating_point() or y.is_floating_point())
        if must_agree and not are_parts and draws.of(x) & draws.of(y):
            frozen[one] = f"it may have to agree with {other}"
    repeatable = {name for name, x in tensors.items() if storage_of(x) in draws.of_randint}
    return Provenance(frozen, set() if uses.stores_by_index else repeatable, uses.stores_by_index)
