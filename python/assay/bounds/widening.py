"""Sends each ATen operation of a reference to the float64 twins of its tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from ..frameworks.block_scaled import in_plain_operations, is_block_scaled, is_of_pairs
from ..tracing import TooLarge
from ..tracing.formats import holds, is_narrow
from ..tracing.graph import Arguments, leaves, replace
from ..tracing.memory import available_bytes
from .calls import Call, Schema, declared_dtypes, flat_results, schema_of
from .twins import BYTES, Twins, component, is_real, origins_of, widest

# Carries out one operation, and gives what Call.run() would.
Arithmetic = Callable[[Call], list[Any]]
# A result needs room for so many more of its size: its noise, and its tensor of the declared type.
ROOM_FOR_RESULT, LEAST_CHECKED_BYTES = 3, 2**27
# A larger product of weights and scales is made in pieces, since rounding it takes six copies.
PIECE_ELEMENTS = 2**26
TESTS = frozenset({"eq", "ne", "lt", "le", "gt", "ge", "any", "all", "_local_scalar_dense"})


class RawMemory(TorchFunctionMode):  # type: ignore[misc]
    """Notices where NumPy or a kernel is handed a tensor's memory."""

    def __init__(self, twins: Twins) -> None:
        super().__init__()
        self._twins = twins

    def __torch_function__(
        self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Arguments | None = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        if function in (Tensor.data_ptr, Tensor.numpy, Tensor.__array__, Tensor.__dlpack__):
            self._twins.forget(args[0])
        return result


class Widening(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, twins: Twins, arithmetic: Arithmetic) -> None:
        super().__init__()
        self._twins, self._arithmetic = twins, arithmetic
        self.draws: dict[str, None] = {}
        # The captured tensors that take gradients, with what their `.grad` was.
        self.gradients: dict[int, tuple[Tensor, Tensor | None]] = {}

    def __torch_dispatch__(
        self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: Arguments | None = None
    ) -> Any:
        schema, kwargs = schema_of(op), kwargs or {}
        if schema.composite:  # these arrive whole under inference_mode()
            with self:
                return op.decompose(*args, **kwargs)
        if is_block_scaled(op, args, kwargs):
            with self:
                return in_plain_operations(op, args, kwargs)
        given = {**schema.defaults, **dict(zip(schema.defaults, args, strict=False)), **kwargs}
        tensors = [x for x in leaves(given.values()) if isinstance(x, Tensor)]
        with torch._C.DisableTorchFunction():
            if any(x.layout != torch.strided for x in tensors) or "sparse" in schema.name:
                return op(*args, **kwargs)
            for x in tensors:
                if x.requires_grad and x.is_leaf and id(x) not in self.gradients:
                    self._set_gradient_aside(x)
            reads_bits = op is torch.ops.aten.view.dtype and given["self"].is_floating_point()
            if reads_bits and not is_of_pairs(given["self"]):
                self._round_for_bits(given["self"], given["dtype"])
            if schema.only_views or op.namespace in ("profiler", "prim"):
                return op(*args, **kwargs)
            if self._only_tests_integers(schema, tensors):  # as a loop over experts does often
                y = op(*args, **kwargs)
                return self._twins.adopt(y, frozenset()) if torch.is_tensor(y) else y
            with torch.autocast(self._twins.device.type, enabled=False):
                return self._compute(op, schema, given, tensors)

    def _only_tests_integers(self, schema: Schema, tensors: list[Tensor]) -> bool:
        """The run's own integers hold what their twins do, so those need not be asked."""
        return (
            schema.name in TESTS
            and not schema.written
            and all(not is_real(x.dtype) and self._twins.owns(x) for x in tensors)
        )

    def _set_gradient_aside(self, x: Tensor) -> None:
        if not self._twins.owns(x):
            self.gradients[id(x)] = x, x.grad
            x.grad = None

    def _round_for_bits(self, x: Tensor, dtype: torch.dtype) -> None:
        """The bits are those of the declared type, which is a rounding like any to an integer."""
        if x.dtype != dtype and 0 not in x.stride():
            op = torch.ops.aten.view.dtype
            call = self._call(op, schema_of(op), {"self": x, "dtype": dtype}, [x.dtype])
            call.op = lambda wide, _: wide.to(x.dtype).double()
            self._twins.write(x, self._arithmetic(call)[0])

    def _call(
        self, op: Any, schema: Schema, given: Arguments, dtypes: list[torch.dtype | None]
    ) -> Call:
        args, origins, inexact = {}, {}, False
        for name, arg in given.items():
            if isinstance(arg, (Tensor, list, tuple)):
                twins = [self._twins.twin(x) for x in leaves([arg]) if isinstance(x, Tensor)]
                origins[name] = frozenset().union(*(twin.origins for twin in twins))
                inexact = inexact or any(twin.inexact for twin in twins)
                in_place = name in schema.written or schema.name.startswith("as_strided")
                args[name] = replace(
                    arg, Tensor, self._twins.view if in_place else self._twins.wide
                )
            else:
                args[name] = widest(arg) if isinstance(arg, torch.dtype) else arg
        if "device" in args:
            args["device"] = self._twins.device
        if "pin_memory" in args:
            args["pin_memory"] = False
        if "non_blocking" in args:
            args["non_blocking"] = False
        return Call(op, schema, given, args, dtypes, origins, inexact)

    def _compute(self, op: Any, schema: Schema, given: Arguments, tensors: list[Tensor]) -> Any:
        if schema.random:
            return self._draw(op, schema, given)
        dtypes = declared_dtypes(op, given)
        if op is torch.ops.aten._to_copy.default and self._is_exact_cast(given["self"], dtypes[0]):
            origins = _origins(schema.name, [self._twins.twin(given["self"]).origins], dtypes[0])
            return self._twins.adopt(schema.invoke(op, given), origins)
        if op is torch.ops.aten.mul.Tensor and _is_large_scaling(given["self"], given["other"]):
            return self._scaled_in_pieces(given["self"], given["other"], dtypes)
        call = self._call(op, schema, given, dtypes)
        results = self._arithmetic(call)
        if "empty" in schema.name:
            results[0].zero_()
        return self._declare(call, results, _device_of(given, tensors))

    def _is_exact_cast(self, x: Tensor, dtype: Any) -> bool:
        widens = x.is_floating_point() and dtype.is_floating_point and dtype.itemsize > x.itemsize
        return bool(widens and self._twins.is_lazy(x) and holds(dtype, x.dtype))

    def _scaled_in_pieces(self, x: Tensor, scales: Tensor, dtypes: list[Any]) -> Tensor:
        op, twins = torch.ops.aten.mul.Tensor, self._twins
        wide = torch.empty(x.shape, dtype=torch.float64, device=twins.device)
        self._check_room(wide)
        rows, inexact = max(1, PIECE_ELEMENTS // x[0].numel()), False
        pieces = (one.split(rows) for one in (wide, x, scales.expand(len(x), *scales.shape[1:])))
        for target, piece, its_scales in zip(*pieces, strict=True):
            call = self._call(op, schema_of(op), {"self": piece, "other": its_scales}, dtypes)
            target.copy_(self._arithmetic(call)[0])
            inexact |= call.inexact
        y = twins.declare(wide, dtypes[0], x.device)
        twin = twins.twin(y)
        twin.origins, twin.inexact = _origins("mul", call.origins.values(), y.dtype), inexact
        return y

    def _draw(self, op: Any, schema: Schema, given: Arguments) -> Any:
        """In the declared types, so that a reference that seeds itself gets its own numbers."""
        self.draws[schema.name] = None
        narrow = replace(given, Tensor, lambda x: self._twins.wide(x).to(x.device, x.dtype))
        result = schema.invoke(op, narrow)
        for name in schema.written:
            self._twins.write(given[name], narrow[name])
        return given[schema.returned[0]] if schema.returned[0] else result

    def _declare(self, call: Call, results: list[Any], device: torch.device) -> Any:
        schema, declared = call.schema, []
        many = len(schema.returned) > 1
        nested = [
            call.declared[name] if name else replace(part, Tensor, lambda _: None)
            for name, part in zip(
                schema.returned, call.layout if many else [call.layout], strict=False
            )
        ]
        targets = flat_results(schema, nested, call.declared)
        operands = {
            x.untyped_storage()._cdata for x in leaves(call.args.values()) if torch.is_tensor(x)
        }
        for y, target, dtype in zip(results, targets, call.dtypes, strict=True):
            if not torch.is_tensor(y):
                declared.append(y)
                continue
            self._check_room(y)
            if (x := target) is None:
                fresh = y.clone() if y.untyped_storage()._cdata in operands else y
                x = self._twins.declare(fresh, call.dtype if dtype is None else dtype, device)
            else:
                self._twins.write(x, y)
            twin = self._twins.twin(x)
            twin.origins |= _origins(call.name, call.origins.values(), component(x.dtype))
            twin.inexact |= call.inexact and is_real(x.dtype)
            declared.append(x)
        rest = iter(declared)
        return _nested_like(call.layout, rest) if schema.returned else None

    def _check_room(self, y: Tensor) -> None:
        needed = ROOM_FOR_RESULT * y.numel() * y.element_size()
        on_host = self._twins.device.type == "cpu"  # which kills a process, and does not raise
        if (
            on_host
            and needed > LEAST_CHECKED_BYTES
            and needed > (free := available_bytes(y.device))
        ):
            raise TooLarge(needed, free)


def _nested_like(layout: Any, items: Iterator[Any]) -> Any:
    if isinstance(layout, (list, tuple)):
        parts = [_nested_like(part, items) for part in layout]
        return parts if isinstance(layout, list) else tuple(parts)
    return next(items)


def _device_of(given: Arguments, tensors: list[Tensor]) -> torch.device:
    """Where PyTorch would have put the result."""
    if given.get("device") is not None:
        return given["device"]
    devices = [x.device for x in tensors]
    return next((d for d in devices if d.type != "cpu"), torch.device("cpu"))


def _is_large_scaling(x: Any, scales: Any) -> bool:
    if not (torch.is_tensor(x) and torch.is_tensor(scales)) or x.numel() <= 2 * PIECE_ELEMENTS:
        return False
    spreads = x.dim() == scales.dim() and torch.broadcast_shapes(x.shape, scales.shape) == x.shape
    is_plain = x.is_floating_point() and scales.is_floating_point() and x.is_contiguous()
    return bool(spreads and is_plain)


def _origins(
    name: str, of_operands: Iterable[frozenset[torch.dtype]], dtype: torch.dtype
) -> frozenset[torch.dtype]:
    """Data counts as 16-bit once it is stored so, and as 8-bit until it has been multiplied."""
    inherited = frozenset().union(*of_operands)
    bytes_behind = frozenset(t for t in inherited if t.itemsize == 1)
    if not dtype.is_floating_point:
        return origins_of(dtype) | (bytes_behind & BYTES if dtype != torch.bool else frozenset())
    if bytes_behind and (name.endswith("mm") or name == "convolution"):
        inherited, bytes_behind = inherited - bytes_behind | {dtype}, frozenset()
    return bytes_behind | {dtype} if is_narrow(dtype) else inherited
