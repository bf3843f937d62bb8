"""Breaks operations into those that have rules. PyTorch's own table does most of it.

Each decomposition here is written with the roundings that PyTorch's kernels make, which its table
leaves out, or to keep an operation from turning into strides or a sum into many.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table

from ..frameworks.block_scaled import in_plain_operations, is_block_scaled
from . import layers, operations  # noqa: F401
from .formats import is_narrow, working_type
from .graph import NEAREST, Arguments, bind, is_random, name_of
from .refusals import NoRule
from .rules import RULES

aten = torch.ops.aten
SCALE_BLOCK = 128  # the elements that share a scale of _scaled_mm, along one dimension


def expose(op: Any, args: Sequence[Any], kwargs: Arguments) -> Any:
    """Opens up operations whose schemas hide that they alias or change a tensor."""
    if is_block_scaled(op, args, kwargs):
        return in_plain_operations(op, args, kwargs)
    if op is aten.native_batch_norm.default and args[3] is not None and args[5]:
        return aten._native_batch_norm_legit(*args)
    if op is aten._thnn_fused_gru_cell.default:  # fake tensors cannot run it
        return layers.TABLE[name_of(op)](bind(op, args, kwargs))
    if name_of(op) in NEAREST and op._overloadname == "default":
        return NotImplemented  # its decomposition finds the indices by arithmetic that rounds
    if name_of(op) in NEAREST:
        return op._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
    if op.has_kernel_for_dispatch_key(torch._C.DispatchKey.CompositeImplicitAutograd):
        return op.decompose(*args, **kwargs)
    return NotImplemented


def lower(op: Any, args: Sequence[Any], kwargs: Arguments) -> Any:
    name = name_of(op)
    # A random result does no harm where it is overwritten, as a new module's weights may be.
    if op._schema.is_mutable or is_random(op, bind(op, args, kwargs)):
        return NotImplemented
    if name in TABLE:
        return TABLE[name](bind(op, args, kwargs))
    if name in RULES:
        return NotImplemented
    if op in decomposition_table and op.namespace == "aten":
        return decomposition_table[op](*args, **kwargs)
    return expose(op, args, kwargs)


def _view(a: Arguments) -> Any:
    """A decomposition may leave other strides than the operation did, which a view may not fit."""
    x, size = a["self"], a.get("size")
    if size is None:
        return x.clone() if a["dtype"] == x.dtype else torch.ops.assay.bits(x, a["dtype"])
    return NotImplemented if x.is_contiguous() else x.contiguous().view(size)


def _transposed(x: Tensor, first: int, second: int) -> Tensor:
    order = list(range(x.dim()))
    if order:
        order[first], order[second] = order[second], order[first]
    return x.permute(order)


def _filled(value: float | None) -> Callable[[Arguments], Tensor]:
    """For factories. `zeros_like(x)` must not make the result depend on x."""

    def decompose(a: Arguments) -> Tensor:
        like = a.get("self")
        size = a.get("size", () if like is None else like.shape)
        dtype = a.get("dtype") or (torch.get_default_dtype() if like is None else like.dtype)
        device = a.get("device") or (None if like is None else like.device)
        fill: Any = next((a[name] for name in ("fill_value", "s", "value") if name in a), value)
        if fill is None:
            return torch.empty(size, dtype=dtype, device=device)
        if torch.is_tensor(fill):
            return fill.to(device, dtype).expand(size).clone()
        return torch.full(size, fill, dtype=dtype, device=device)

    return decompose


def _spread(root: bool, with_mean: bool) -> Callable[[Arguments], Any]:
    """Only a variance in the working type, with its correction given, has a rule."""

    def decompose(a: Arguments) -> Any:
        dtype, dims, keep = a["self"].dtype, a["dim"], a["keepdim"]
        if not (root or with_mean or is_narrow(dtype) or a["correction"] is None):
            return NotImplemented
        x = a["self"].to(working_type(dtype))
        correction = 1 if a["correction"] is None else a["correction"]
        variance = aten.var.correction(x, dims, correction=correction, keepdim=keep)
        spread = (variance.sqrt() if root else variance).to(dtype)
        return (spread, x.mean(dims, keepdim=keep).to(dtype)) if with_mean else spread

    return decompose


def _vector_norm(a: Arguments) -> Tensor:
    dtype, order = a["dtype"] or a["self"].dtype, a["ord"]
    x, over = a["self"].to(working_type(dtype)), (a["dim"] or [], a["keepdim"])
    if math.isinf(order):
        return (torch.amax if order > 0 else torch.amin)(x.abs(), *over).to(dtype)
    if order in (0, 1):
        return (x.abs() if order else (x != 0).to(x.dtype)).sum(*over).to(dtype)
    if order == 2:
        return x.square().sum(*over).sqrt().to(dtype)
    return x.abs().pow(order).sum(*over).pow(1 / order).to(dtype)


def _scaled(x: Tensor, factor: float) -> Tensor:
    return x if factor == 1 else x * (factor if x.is_floating_point() else int(factor))


def _product_plus(a: Arguments) -> Any:
    """addmm, baddbmm and addmv. Only a plain addmm has a rule."""
    left, right = list(a.values())[1:3]
    if right.dim() == 2 and a["beta"] == a["alpha"] == 1:
        return NotImplemented
    product = _scaled(left @ right, a["alpha"])
    return product if a["beta"] == 0 else product + _scaled(a["self"], a["beta"])


def _dequantised(x: Tensor, scale: Tensor) -> Tensor:
    """Along each dimension there is one scale, or one for each element, or for each block."""
    if scale.dtype != torch.float32 or (scale.dim() != 2 and scale.numel() > 1):
        raise NoRule("no rule for _scaled_mm with such scales")
    for dim, (size, count) in enumerate(zip(x.shape, scale.shape, strict=False)):
        if count not in (1, size):
            if count != -(-size // SCALE_BLOCK):
                raise NoRule(f"no rule for _scaled_mm with {count} scales for {size} elements")
            scale = scale.repeat_interleave(SCALE_BLOCK, dim).narrow(dim, 0, size)
    return x.float() * scale


def _scaled_mm(a: Arguments) -> Tensor:
    if a["scale_result"] is not None:
        raise NoRule("no rule for _scaled_mm with a scale for its result")
    product = _dequantised(a["self"], a["scale_a"]) @ _dequantised(a["mat2"], a["scale_b"])
    return (product if a["bias"] is None else product + a["bias"]).to(
        a["out_dtype"] or a["self"].dtype
    )


def _triangle(upper: bool) -> Callable[[Arguments], Tensor]:
    def decompose(a: Arguments) -> Tensor:
        x = a["self"]
        rows, columns = (torch.arange(n, device=x.device) for n in x.shape[-2:])
        above = columns - rows[:, None] - a["diagonal"]
        return torch.where(above >= 0 if upper else above <= 0, x, x.new_zeros(()))

    return decompose


def _truth(every: bool) -> Callable[[Arguments], Tensor]:
    def decompose(a: Arguments) -> Tensor:
        x, dims = a["self"], a.get("dim")
        count = (x == 0 if every else x != 0).sum(dims, a.get("keepdim", False))
        return (count == 0 if every else count > 0).to(x.dtype if x.dtype == torch.uint8 else bool)

    return decompose


def _extreme(largest: bool) -> Callable[[Arguments], Any]:
    def decompose(a: Arguments) -> Any:
        if "other" in a:
            return (torch.maximum if largest else torch.minimum)(a["self"], a["other"])
        return NotImplemented if "dim" in a else (torch.amax if largest else torch.amin)(a["self"])

    return decompose


def _embedding(a: Arguments) -> Tensor:
    rows = a["weight"].index_select(0, a["indices"].reshape(-1))
    return rows.view(*a["indices"].shape, a["weight"].shape[1])


def _scatter_reduce(a: Arguments) -> Any:
    if a["reduce"] not in ("sum", "mean"):
        return NotImplemented
    base, at = a["self"], (a["dim"], a["index"])
    total = (base if a["include_self"] else base.scatter(*at, 0)).scatter_add(*at, a["src"])
    if a["reduce"] == "sum":
        return total
    ones = torch.ones_like(a["index"])
    counts = ones.new_full(base.shape, int(a["include_self"])).scatter_add(*at, ones).clamp(min=1)
    return total.div(counts, rounding_mode=None if base.is_floating_point() else "floor")


def _hypot(a: Arguments) -> Tensor:
    dtype = torch.result_type(a["self"], a["other"])
    x, y = (a[name].to(working_type(dtype)) for name in ("self", "other"))
    return (x.square() + y.square()).sqrt().to(dtype)


def _rounded_quotient(a: Arguments, rounding: str | None) -> Any:
    if rounding is None or not torch.result_type(a["self"], a["other"]).is_floating_point:
        return NotImplemented
    return getattr(torch, rounding)(a["self"] / a["other"])


def _remainder(rounding: str) -> Callable[[Arguments], Any]:
    def decompose(a: Arguments) -> Any:
        x, divisor = a["self"], a["other"]
        dtype = torch.result_type(x, divisor)
        if not dtype.is_floating_point or not torch.is_tensor(x):
            return NotImplemented
        x = x.to(working_type(dtype))
        return (x - divisor * x.div(divisor, rounding_mode=rounding)).to(dtype)

    return decompose


def _lerp(a: Arguments) -> Tensor:
    start = a["self"].to(working_type(a["self"].dtype))
    return (start + a["weight"] * (a["end"] - start)).to(a["self"].dtype)


TABLE: dict[str, Callable[[Arguments], Any]] = {
    **layers.TABLE,
    "view": _view,
    "_unsafe_view": lambda a: a["self"].reshape(a["size"]),
    "_reshape_alias": lambda a: a["self"].reshape(a["size"]),
    "t": lambda a: _transposed(a["self"], 0, -1),
    "transpose": lambda a: _transposed(a["self"], a["dim0"], a["dim1"]),
    "split_with_sizes": lambda a: [
        a["self"].narrow(a["dim"], sum(a["split_sizes"][:i]), size)
        for i, size in enumerate(a["split_sizes"])
    ],
    "unbind": lambda a: [a["self"].select(a["dim"], i) for i in range(a["self"].shape[a["dim"]])],
    "copy": lambda a: a["src"].to(a["self"]).expand(a["self"].shape).clone(),
    "embedding": _embedding,
    "scatter_reduce": _scatter_reduce,
    "hypot": _hypot,
    "div": lambda a: _rounded_quotient(a, a.get("rounding_mode")),
    "floor_divide": lambda a: _rounded_quotient(a, "floor"),
    "fmod": _remainder("trunc"),
    "remainder": _remainder("floor"),
    **dict.fromkeys(["zeros", "zeros_like", "new_zeros", "zero"], _filled(0)),
    **dict.fromkeys(["ones", "ones_like", "new_ones"], _filled(1)),
    **dict.fromkeys(["full_like", "new_full", "scalar_tensor", "fill"], _filled(None)),
    **dict.fromkeys(["empty_like", "empty_strided", "empty_permuted"], _filled(None)),
    **dict.fromkeys(["new_empty", "new_empty_strided"], _filled(None)),
    "var": _spread(root=False, with_mean=False),
    "var_mean": _spread(root=False, with_mean=True),
    "std": _spread(root=True, with_mean=False),
    "std_mean": _spread(root=True, with_mean=True),
    "linalg_vector_norm": _vector_norm,
    "dot": lambda a: (a["self"][None] @ a["tensor"][:, None]).view(()),
    "mv": lambda a: (a["self"] @ a["vec"][:, None]).view(-1),
    "_int_mm": lambda a: a["self"].int() @ a["mat2"].int(),
    "_scaled_mm": _scaled_mm,
    **dict.fromkeys(["addmm", "baddbmm", "addmv"], _product_plus),
    "triu": _triangle(upper=True),
    "tril": _triangle(upper=False),
    "all": _truth(every=True),
    "any": _truth(every=False),
    "max": _extreme(largest=True),
    "min": _extreme(largest=False),
    "lerp": _lerp,
}
