"""For one operation: which share of each operand a share of its result needs."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .graph import NEAREST, RESHAPES, SOFTMAXES, Node, Ref, Shape, reduced_dims
from .rules.step import ELEMENTWISE
from .ties import PICKERS

# For each argument that is cut with the result, the dimension along which. The rest stay whole.
Cuts = dict[str, int]

_RUNNING = frozenset({"sum", "mean", "amax", "amin"})
_ALONG_DIMS = SOFTMAXES | PICKERS | _RUNNING | {"var", "prod", "cumsum", "cumprod"}
_ALONG_DIMS |= {"assay::normalize", "slice", "select", "cat", "slice_scatter", "index_select"}


@dataclass(frozen=True)
class Rows:
    """What the pieces divide. In [batch, length, width] the rows may run along the length; where
    the first two are merged, they then come in `batches` runs, and a piece has a share of each."""

    count: int
    batches: int = 1

    def runs_in(self, size: int) -> int:
        return self.batches if size % (self.batches * self.count) == 0 else 1

    def before(self, shape: Shape, dim: int) -> int:
        """How many times the rows come round, in the order of the elements."""
        return math.prod(shape[:dim]) * self.runs_in(shape[dim])


def reducing_cuts(node: Node, ref: Ref, dim: int) -> Cuts | None:
    """For a node that removes `dim` of its operand `ref`, and can take it a piece at a time."""
    rank = len(ref.shape)
    if node.name in ("mm", "bmm", "addmm"):
        cuts = {"mat1" if node.name == "addmm" else "self": rank - 1, "mat2": rank - 2}
        return cuts if any(node.args[n] is ref and at == dim for n, at in cuts.items()) else None
    removes = node.name in _RUNNING and dim - rank in reduced_dims(node.args, rank)
    return {"self": dim} if removes else None


def cuts_for(node: Node, dim: int, rows: Rows) -> Cuts | None:
    """None if the result's elements along `dim` depend on each other, or may."""
    name, args, shape = node.name, node.args, node.outputs[0].shape
    if name in ELEMENTWISE:
        return _broadcast(node, list(args), dim)
    if name in RESHAPES:
        # The same share of a dimension is the same elements if as many come before it.
        source = args["self"].shape
        for at, size in enumerate(source):
            if rows.before(source, at) == rows.before(shape, dim) and size % rows.count == 0:
                return {"self": at}
        return None
    if name == "permute":
        return {"self": args["dims"][dim] % len(shape)}
    if name in ("mm", "bmm", "addmm"):
        left = "mat1" if name == "addmm" else "self"
        cuts = _broadcast(node, ["self"], dim) if name == "addmm" else {}
        cuts.update({left: dim} if dim != len(shape) - 1 else {})
        cuts.update({"mat2": dim} if dim != len(shape) - 2 else {})
        return cuts
    if name == "assay::output_rounding":
        names = ["self", "gradient", "upstream"] + (["values"] if dim < len(shape) - 2 else [])
        return dict.fromkeys(names, dim)
    if name == "convolution":
        return {"input": 0} if dim == 0 else None
    if "pool" in name:
        planes = len(shape) - (2 if "2d" in name else 3)
        tensors = [key for key, arg in args.items() if isinstance(arg, Ref)]
        return dict.fromkeys(tensors, dim) if dim < planes else None
    if (worked := _last_dims(node)) is not None:
        return {"self": dim} if dim < len(shape) - worked else None
    if name in ("gather", "scatter", "scatter_add"):
        alike = all(ref.shape[dim : dim + 1] == (shape[dim],) for ref in node.operands)
        free = alike and dim != args["dim"] % len(shape)
        return {key: dim for key in ("self", "index", "src") if key in args} if free else None
    if name in ("flip", "roll"):
        moved = [d % len(shape) for d in args["dims"]]
        return {"self": dim} if moved and dim not in moved else None
    if name == "select_scatter":
        at = args["dim"] % len(shape)
        return None if dim == at else {"self": dim, "src": dim - (dim > at)}
    if name == "index_select" and dim == args["dim"] % len(shape):
        return {"index": 0}
    if name in ("index", "index_put"):
        return _beside_indices(node, dim)
    return _beside_dims(node, dim) if name in _ALONG_DIMS else None


def _last_dims(node: Node) -> int | None:
    """How many dimensions it works along, for an operation that takes the last few."""
    if node.name == "constant_pad_nd":
        return len(node.args["pad"]) // 2
    if node.name in NEAREST:
        return len(node.args["output_size"])
    return 1 if node.name == "assay::bits" else None


def _broadcast(node: Node, names: list[str], dim: int) -> Cuts:
    cuts = {}
    for name in names:
        if isinstance(ref := node.args[name], Ref):
            at = dim + len(ref.shape) - len(node.outputs[0].shape)
            if at >= 0 and ref.shape[at] > 1:
                cuts[name] = at
    return cuts


def _beside_indices(node: Node, dim: int) -> Cuts | None:
    """Along a dimension that comes after all those that are indexed."""
    indices, back = node.args["indices"], dim - len(node.outputs[0].shape)
    rank = len(node.args["self"].shape)
    if rank + back < sum(_dims_taken(index) for index in indices):
        return None
    return {
        "self": rank + back,
        **(_broadcast(node, ["values"], dim) if "values" in node.args else {}),
    }


def _dims_taken(index: Ref | None) -> int:
    """A mask takes as many dimensions as it has."""
    return len(index.shape) if index is not None and index.dtype.itemsize == 1 else 1


def _beside_dims(node: Node, dim: int) -> Cuts | None:
    rank = len(node.operands[0].shape)
    if node.name == "cat" and any(len(ref.shape) != rank for ref in node.operands):
        return None
    worked = [d + rank for d in reduced_dims(node.args, rank)]
    if len(node.outputs[0].shape) < rank:
        dim = [d for d in range(rank) if d not in worked][dim]
    names = [key for key in ("self", "tensors", "src") if key in node.args]
    return None if dim in worked else dict.fromkeys(names, dim)
