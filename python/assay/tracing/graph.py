"""A traced function: ATen operations in the order in which they ran."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

Shape = tuple[int, ...]
Arguments = dict[str, Any]

# These keep the elements, and their order.
RESHAPES = frozenset(
    {"alias", "clone", "detach", "squeeze", "unsqueeze", "view", "_unsafe_view", "lift_fresh_copy"}
)
NEAREST = frozenset(
    name for n in (1, 2, 3) for name in (f"upsample_nearest{n}d", f"_upsample_nearest_exact{n}d")
)
# Each element of these is one of an operand's.
MOVES = (
    RESHAPES
    | NEAREST
    | {"permute", "expand", "slice", "select", "flip", "roll", "repeat", "diagonal", "unfold"}
    | {"gather", "index", "_unsafe_index", "index_select", "as_strided", "cat", "where"}
    | {"slice_scatter", "select_scatter", "diagonal_scatter"}
)
SOFTMAXES = frozenset({"_softmax", "_safe_softmax", "_log_softmax", "logsumexp"})
PRODUCTS = frozenset({"mm", "bmm", "addmm", "convolution"})


@dataclass(eq=False)
class Ref:
    """A tensor of the trace. A source, which is an input or a constant, has no node."""

    shape: Shape
    dtype: torch.dtype
    strides: Shape
    offset: int = 0
    node: Node | None = field(default=None, repr=False)

    @property
    def numel(self) -> int:
        return math.prod(self.shape)


@dataclass(eq=False)
class Node:
    op: Any
    args: Arguments  # every argument of the schema, by name; tensors are Refs
    label: str  # the operation that the user called, of which this may be one step
    results: list[Ref | None] = field(default_factory=list)

    @property
    def name(self) -> str:
        return name_of(self.op)

    @property
    def is_random(self) -> bool:
        return is_random(self.op, self.args)

    @property
    def operands(self) -> list[Ref]:
        return [leaf for leaf in leaves(self.args.values()) if isinstance(leaf, Ref)]

    @property
    def outputs(self) -> list[Ref]:
        return [ref for ref in self.results if ref is not None]


@dataclass
class Graph:
    sources: dict[Ref, torch.Tensor] = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)
    outputs: list[Ref] = field(default_factory=list)
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))  # of every node
    in_place: frozenset[int] = frozenset()  # the positions of outputs that lie in a source's memory

    @property
    def mutates(self) -> bool:
        return any(node.op._schema.is_mutable for node in self.nodes)

    def users(self) -> dict[Ref, list[Node]]:
        users: dict[Ref, list[Node]] = defaultdict(list)
        for node in self.nodes:
            for ref in node.operands:
                users[ref].append(node)
        return users

    def needed_for(self, outputs: Sequence[Ref]) -> Graph:
        """The part that leads to `outputs`. Changes made in place are not followed."""
        live = set(outputs)
        nodes = []
        for node in reversed(self.nodes):
            if live.intersection(node.outputs):
                nodes.append(node)
                live.update(node.operands)
        sources = {ref: tensor for ref, tensor in self.sources.items() if ref in live}
        return Graph(sources, nodes[::-1], list(outputs), self.device)

    def replay(self, sources: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        """Runs the operations as they are, on these tensors for the sources."""
        moved = (x.to(self.device) for x in sources)
        tensors: dict[Ref | None, Any] = dict(zip(self.sources, moved, strict=True))
        for node in self.nodes:
            result = invoke(node.op, replace(node.args, Ref, tensors.__getitem__))
            tensors.update(zip(node.results, leaves([result]), strict=False))
        return [tensors[ref] for ref in self.outputs]


def name_of(op: Any) -> str:
    """`add` for aten.add.Tensor. Other libraries' operations keep their prefix."""
    return str(op._schema.name).removeprefix("aten::")


def is_random(op: Any, args: Arguments) -> bool:
    """Fused attention and the like have the tag even where they draw nothing."""
    off = any(args.get(name, True) == 0 for name in ("dropout_p", "train", "training"))
    return torch.Tag.nondeterministic_seeded in op.tags and not off


def leaves(items: Iterable[Any]) -> list[Any]:
    flat = []
    for item in items:
        flat += leaves(item) if isinstance(item, (list, tuple)) else [item]
    return flat


def replace(item: Any, kind: type, function: Callable[[Any], Any]) -> Any:
    """`item`, with `function` applied to whatever in its lists and dicts is of `kind`."""
    if isinstance(item, kind):
        return function(item)
    if isinstance(item, dict):
        return {name: replace(inner, kind, function) for name, inner in item.items()}
    if type(item) in (list, tuple):
        return type(item)(replace(inner, kind, function) for inner in item)
    return item


def bind(op: Any, args: Sequence[Any], kwargs: Arguments) -> Arguments:
    formals = op._schema.arguments
    given = {**{formal.name: arg for formal, arg in zip(formals, args, strict=False)}, **kwargs}
    return {formal.name: given.get(formal.name, formal.default_value) for formal in formals}


def invoke(op: Any, args: Arguments) -> Any:
    formals = op._schema.arguments
    positional = [args[formal.name] for formal in formals if not formal.kwarg_only]
    return op(*positional, **{f.name: args[f.name] for f in formals if f.kwarg_only})


def reduced_dims(args: Arguments, rank: int) -> list[int]:
    """The dimensions that `dim` names, counted from the end. None, or [], names them all."""
    dim = args.get("dim")
    named = [dim] if isinstance(dim, int) else dim or range(rank)
    return sorted(d % rank - rank for d in named) if rank else []
