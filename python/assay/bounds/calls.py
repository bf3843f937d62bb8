"""One ATen operation, with its operands in float64 and the types that the reference declares."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..tracing.graph import Arguments, leaves, name_of, replace
from .twins import is_real, widest


@dataclass(frozen=True)
class Schema:
    """What is needed of an operation's schema, which is slow to read."""

    name: str  # the same for `add`, `add_` and `_foreach_add_`
    defaults: Arguments
    positional: int
    written: tuple[str, ...]
    returned: tuple[str | None, ...]  # for each result, the written argument that it is
    only_views: bool
    composite: bool
    pointwise: bool
    random: bool

    def invoke(self, op: Any, args: Arguments) -> Any:
        named = list(args.items())
        return op(*(x for _, x in named[: self.positional]), **dict(named[self.positional :]))


_HIDDEN_VIEWS = {"_unsafe_view", "unsafe_split", "unsafe_split_with_sizes", "record_stream"}


@functools.cache
def schema_of(op: Any) -> Schema:
    name, formals = name_of(op), op._schema.arguments
    written = {
        min(formal.alias_info.before_set, default=formal.name): formal.name
        for formal in formals
        if formal.alias_info is not None and formal.alias_info.is_write
    }
    returned = [
        written.get(min(result.alias_info.before_set, default="")) if result.alias_info else None
        for result in op._schema.returns
    ]
    composite = torch._C.DispatchKey.CompositeImplicitAutograd
    return Schema(
        name.removeprefix("_foreach_").removesuffix("_"),
        {formal.name: formal.default_value for formal in formals},
        sum(not formal.kwarg_only for formal in formals),
        tuple(written.values()),
        tuple(returned),
        op.is_view or name in _HIDDEN_VIEWS or name == "set_" or torch.Tag.inplace_view in op.tags,
        op.namespace == "aten"
        and torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), composite),
        torch.Tag.pointwise in op.tags,
        torch.Tag.nondeterministic_seeded in op.tags,
    )


@dataclass
class Call:
    op: Any
    schema: Schema
    declared: Arguments  # as the reference gave them
    args: Arguments  # their twins
    dtypes: list[torch.dtype | None]  # declared, for each result; None where it is no tensor
    origins: dict[str, frozenset[torch.dtype]]  # by argument: see Twin
    inexact: bool  # whether any operand is. The arithmetic sets it for the results.
    layout: Any = None  # what the operation returned, for the nesting of its results

    @property
    def name(self) -> str:
        return self.schema.name

    @property
    def dtype(self) -> torch.dtype:
        """That of the first result that is rounded."""
        return next(dtype for dtype in self.dtypes if dtype is not None and is_real(dtype))

    def run(self, /, **changed: Any) -> list[Any]:
        """The results, then whatever else it wrote, with nothing rounded."""
        args = {**self.args, **changed}
        try:
            self.layout = _STAND_INS.get(self.name, _plain)(self, args)
        except torch.OutOfMemoryError:
            raise
        except (RuntimeError, TypeError, AssertionError, ValueError):
            self.layout = self._as_declared(args)
        return flat_results(self.schema, self.layout, args)

    def _as_declared(self, args: Arguments) -> Any:
        """For an operation without a float64 form. The reference's own mistakes are raised here."""
        narrow = {name: _like(args[name], given) for name, given in self.declared.items()}
        result = self.schema.invoke(self.op, narrow)
        for name in self.schema.written:
            for wide, x in zip(leaves([args[name]]), leaves([narrow[name]]), strict=True):
                if wide is not None:
                    wide.copy_(x)
        device = next((x.device for x in leaves(args.values()) if torch.is_tensor(x)), None)
        return replace(result, Tensor, lambda x: x.to(device, widest(x.dtype)))


def flat_results(schema: Schema, result: Any, args: Arguments) -> list[Any]:
    others = [args[name] for name in schema.written if name not in schema.returned]
    return leaves([result, *others] if schema.returned else others)


def _like(wide: Any, given: Any) -> Any:
    if isinstance(given, (list, tuple)):
        return [_like(*pair) for pair in zip(wide, given, strict=True)]
    return wide.to(given.device, given.dtype) if torch.is_tensor(given) else given


def _signature(arg: Any) -> Any:
    if isinstance(arg, Tensor):
        return arg.dtype, arg.dim() == 0
    if isinstance(arg, (list, tuple)):
        return tuple(map(_signature, arg))
    return arg if isinstance(arg, (bool, str, torch.dtype)) else type(arg)


_KNOWN_DTYPES: dict[Any, list[torch.dtype | None]] = {}


def declared_dtypes(op: Any, args: Arguments) -> list[torch.dtype | None]:
    """Of the results. PyTorch is asked once for each mixture of operand types."""
    key = op, torch.get_default_dtype(), *map(_signature, args.values())
    if key not in _KNOWN_DTYPES:
        schema, results = schema_of(op), None
        with suppress(Exception):
            meta = replace(args, Tensor, lambda x: torch.empty_like(x, device="meta"))
            meta.update({"device": torch.device("meta")} if "device" in meta else {})
            results = flat_results(schema, schema.invoke(op, meta), meta)
        if results is None:  # their sizes depend on the data
            copies = replace(args, Tensor, Tensor.clone)
            results = flat_results(schema, schema.invoke(op, copies), copies)
        dtypes = [x.dtype if torch.is_tensor(x) else None for x in results]
        if any("List" in str(result.type) for result in op._schema.returns):
            return dtypes  # their number may depend on the sizes
        _KNOWN_DTYPES[key] = dtypes
    return _KNOWN_DTYPES[key]


def _plain(call: Call, args: Arguments) -> Any:
    """With float64 as the default type, for `arange` and for the quotient of two integers."""
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        return call.schema.invoke(call.op, args)
    finally:
        torch.set_default_dtype(default)


def is_fp8(dtype: torch.dtype | None) -> bool:
    return dtype is not None and dtype.is_floating_point and dtype.itemsize == 1


def is_half(dtype: torch.dtype) -> bool:
    return bool(dtype.is_floating_point and dtype.itemsize == 2)


def _cast(call: Call, args: Arguments) -> Any:
    """A cast to fp8 still rounds, since that is what it is there for. It saturates."""
    y, dtype = _plain(call, args), call.dtypes[0]
    if is_fp8(dtype):
        largest = torch.finfo(dtype).max
        y.copy_(y.clamp(-largest, largest).to(dtype))
    return y


def _nan_to_num(call: Call, args: Arguments) -> Any:
    if not call.declared["self"].is_floating_point():
        return _plain(call, args)
    limits = torch.finfo(call.dtype)
    ends = {"posinf": limits.max, "neginf": limits.min}
    return _plain(call, {**args, **{end: ends[end] for end in ends if args[end] is None}})


def _convolution(call: Call, args: Arguments) -> Any:
    """Without cuDNN, a GPU takes the images and the groups one at a time."""
    enabled = torch._C._get_cudnn_enabled()
    torch._C._set_cudnn_enabled(True)
    try:
        return _plain(call, args)
    finally:
        torch._C._set_cudnn_enabled(enabled)


def _spread_scale(scale: Tensor, shape: torch.Size) -> Tensor:
    """One for the tensor, for each row or column, or for each block."""
    if scale.numel() == 1:
        return scale.reshape(())
    if scale.dim() != 2:
        raise NotImplementedError
    for dim, (blocks, size) in enumerate(zip(scale.shape, shape, strict=True)):
        if 1 < blocks < size:
            width = 1 << (-(-size // blocks) - 1).bit_length()
            scale = scale.repeat_interleave(width, dim).narrow(dim, 0, size)
    return scale


def _scaled_mm(call: Call, args: Arguments) -> Any:
    if is_fp8(call.dtype):
        raise NotImplementedError
    a, b = args["self"], args["mat2"]
    a, b = a * _spread_scale(args["scale_a"], a.shape), b * _spread_scale(args["scale_b"], b.shape)
    return a @ b if args["bias"] is None else a @ b + args["bias"]


def _softmax(call: Call, args: Arguments) -> Any:
    return _plain(call, {**args, "half_to_float": False})


def _probabilities(call: Call, args: Arguments) -> Any:
    """An error can take one past 1, which on a GPU would end the process."""
    return _plain(call, {**args, **{name: args[name].clamp(0, 1) for name in ("self", "target")}})


def _zeros(call: Call, args: Arguments) -> Any:
    """Autograd's own have no memory."""
    return torch.zeros(args["size"], dtype=widest(call.dtypes[0]), device=args["device"])


def _only_as_declared(call: Call, args: Arguments) -> Any:
    raise NotImplementedError


_STAND_INS: dict[str, Callable[[Call, Arguments], Any]] = {
    "_to_copy": _cast,
    "copy": _cast,
    "nan_to_num": _nan_to_num,
    "convolution": _convolution,
    "convolution_backward": _convolution,
    "_scaled_mm": _scaled_mm,
    "_softmax": _softmax,
    "_log_softmax": _softmax,
    "binary_cross_entropy": _probabilities,
    "_efficientzerotensor": _zeros,
    "nextafter": _only_as_declared,
    "topk": lambda call, args: _plain(call, {**args, "sorted": True}),
}
