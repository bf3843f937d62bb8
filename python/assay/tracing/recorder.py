"""Records the ATen operations of a function that runs on fake tensors."""

from __future__ import annotations

import gc
import math
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import torch
from torch._C import _functorch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode, unset_fake_temporarily
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from .graph import Arguments, Graph, Node, Ref, bind, leaves, name_of, replace
from .refusals import NoRule, TooLong

aten = torch.ops.aten
# Carries out an operation by others, or returns NotImplemented to have it recorded as it is.
Rewrite = Callable[[Any, Sequence[Any], Arguments], Any]
# Tracing an operation with fewer results than this takes longer than working it out.
SMALL_ELEMENTS = 2**17


class Recorder(TorchDispatchMode):
    """Gives each real tensor a fake stand-in, so that nothing real is computed or changed.

    Every fake tensor is on `device`, wherever the real one is or the function asks for it.
    """

    def __init__(
        self, rewrite: Rewrite, device: torch.device, most_steps: float = math.inf
    ) -> None:
        """Raises TooLong past `most_steps` small operations, views aside."""
        super().__init__()
        self._steps_left = most_steps
        self.graph = Graph(device=device)
        self.label: str | None = None
        self._rewrite = rewrite
        self._paused = False
        # Keyed by id(), so each entry holds on to its tensor.
        self._refs: dict[int, tuple[Ref, torch.Tensor]] = {}
        self._stand_ins: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}
        self._storages: dict[Ref, int] = {}
        self._written: set[int] = set()

    @contextmanager
    def recording(self) -> Iterator[None]:
        with FakeTensorMode(allow_fallback_kernels=False), self:
            yield

    def stand_in(self, tensor: torch.Tensor) -> torch.Tensor:
        # torch.func wraps tensors. What is inside reaches __torch_dispatch__ unwrapped.
        if isinstance(tensor, FakeTensor) or _functorch.is_functorch_wrapped_tensor(tensor):
            return tensor
        if id(tensor) not in self._stand_ins:
            if tensor.layout != torch.strided or tensor.is_quantized or tensor.is_nested:
                raise NoRule("no rule for sparse, nested or quantized tensors")
            self._paused = True
            with torch._C._DisableFuncTorch():
                fake = torch.empty_strided(
                    tensor.shape,
                    tensor.stride(),
                    dtype=tensor.dtype,
                    device=self.graph.device,
                    requires_grad=tensor.requires_grad,
                )
            self._paused = False
            self._stand_ins[id(tensor)] = fake, tensor
            self.graph.sources[self._name(fake, None)] = tensor
        return self._stand_ins[id(tensor)][0]

    def ref(self, tensor: torch.Tensor) -> Ref:
        return self._refs[id(self.stand_in(tensor))][0]

    def rebind(self, fake: torch.Tensor, data: torch.Tensor) -> None:
        """Follows `fake.data = data`, which is no operation."""
        self._refs[id(fake)] = self.ref(data), fake

    def is_in_a_source(self, ref: Ref) -> bool:
        return any(self._storages[ref] == self._storages[source] for source in self.graph.sources)

    def release(self) -> None:
        """Makes real the fake tensors that the function has kept, as it may in a cache.

        They would break its next call. Each gets what a real call would have left there.
        """
        watched = [(ref, weakref.ref(fake)) for ref, fake in self._refs.values()]
        self._refs.clear()
        self._stand_ins.clear()
        if any(alive() is not None for _, alive in watched):
            gc.collect()
        kept = {ref: fake for ref, alive in watched if (fake := alive()) is not None}
        if not kept:
            return
        part = self.graph.needed_for(list(kept))
        if self.graph.mutates:
            part = Graph(self.graph.sources, self.graph.nodes, list(kept), self.graph.device)
        with torch.no_grad():
            sources = [x.clone() if part.mutates else x for x in part.sources.values()]
            for fake, real in zip(kept.values(), part.replay(sources), strict=True):
                _become(fake, real.detach())

    def __torch_dispatch__(
        self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: Arguments | None = None
    ) -> Any:
        if self._paused or op is torch.ops.prim.device.default:
            return op(*args, **(kwargs or {}))
        args, named = replace((tuple(args), kwargs or {}), torch.Tensor, self.stand_in)
        if op is aten._local_scalar_dense.default:
            return self._number(args[0])
        if "device" in named:
            named["device"] = self.graph.device
        if op is aten.lift_fresh.default:
            op = aten.clone.default
        with self:
            result = self._rewrite(op, args, named)
        return self._record(op, args, named) if result is NotImplemented else result

    def _record(self, op: Any, args: Sequence[Any], kwargs: Arguments) -> Any:
        bound = replace(bind(op, args, kwargs), torch.Tensor, self.ref)
        node = Node(op, bound, self.label or name_of(op))
        result = op(*args, **kwargs)
        for leaf in leaves([result]):
            node.results.append(self._name(leaf, node) if torch.is_tensor(leaf) else None)
        for formal in op._schema.arguments:
            if formal.alias_info is not None and formal.alias_info.is_write:
                self._written.update(self._storages[r] for r in leaves([bound[formal.name]]) if r)
        if node.outputs or op._schema.is_mutable:
            self.graph.nodes.append(node)
            if not op.is_view and sum(ref.numel for ref in node.outputs) < SMALL_ELEMENTS:
                self._steps_left -= 1
        if self._steps_left < 0:
            raise TooLong("the reference has too many small operations")
        return result

    def _name(self, fake: torch.Tensor, node: Node | None) -> Ref:
        with torch._C.DisableTorchFunction():
            ref = Ref(tuple(fake.shape), fake.dtype, fake.stride(), fake.storage_offset(), node)
            self._storages[ref] = fake.untyped_storage()._cdata
        self._refs[id(fake)] = ref, fake
        return ref

    def _number(self, fake: torch.Tensor) -> Any:
        """Answers item() and `if tensor`, where no rounding can have touched the number."""
        part = self.graph.needed_for([self.ref(fake)])
        refs = [*part.sources, *(ref for node in part.nodes for ref in node.outputs)]
        rounded = any(
            ref.dtype.is_floating_point and not (node.op.is_view or node.name == "clone")
            for node in part.nodes
            for ref in node.outputs
        )
        if any(node.is_random for node in part.nodes):
            raise NoRule("the reference cannot be traced: it branches on a random number")
        if rounded or any(self._storages[ref] in self._written for ref in refs):
            raise NoRule(
                "the reference cannot be traced: it turns a computed tensor into a Python number, "
                "as item() and `if tensor` do. Use tensor operations, such as torch.where"
            )
        with unset_fake_temporarily(), torch._C.DisableTorchFunction():
            return part.replay(list(part.sources.values()))[0].item()


def _become(fake: torch.Tensor, real: torch.Tensor) -> None:
    """As torch.utils.swap_tensors, which refuses a tensor that is weakly referred to."""
    # PyTorch cannot swap a tensor that an autograd graph holds. That one stays fake.
    with suppress(RuntimeError):
        torch._C._swap_tensor_impl(fake, real)
        fake.__class__, real.__class__ = real.__class__, fake.__class__
        fake.__dict__, real.__dict__ = real.__dict__, fake.__dict__


class StandIns(TorchFunctionMode):
    """Swaps captured tensors before autograd sees them, so that `.grad` is the stand-in's."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder = recorder

    def __torch_function__(
        self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Arguments | None = None
    ) -> Any:
        args, named = replace((tuple(args), kwargs or {}), torch.Tensor, self._recorder.stand_in)
        result = function(*args, **named)
        if function == torch.Tensor.data.__set__:
            self._recorder.rebind(*args)
        return result
