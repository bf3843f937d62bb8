"""Turns a function into a graph that changes nothing in place and has a rule for every node."""

from __future__ import annotations

import dataclasses
import logging
import math
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch._subclasses.fake_tensor import (
    DataDependentOutputException,
    DynamicOutputShapeException,
    UnsupportedOperatorException,
)
from torch.utils._pytree import tree_leaves

from ..frameworks.block_scaled import in_bytes
from ..frameworks.torch_modes import plain_backends
from . import attention, decompositions
from .exactness import exact_refs
from .graph import Graph, Ref, invoke, leaves, replace
from .recorder import Recorder, StandIns
from .refusals import NoRule
from .rules import RULES

# PyTorch's decompositions may work in place, so the last two passes may need repeating.
MOST_ROUNDS = 4
_LIMITS = (DataDependentOutputException, DynamicOutputShapeException, UnsupportedOperatorException)


def trace(
    function: Callable[..., Any], inputs: Sequence[torch.Tensor], most_steps: float = math.inf
) -> Graph:
    # The inputs' device decides what autocast does, and what the function sees as `x.device`.
    devices = (x.device for x in inputs if x.device.type not in ("cpu", "meta"))
    device, failure = next(devices, torch.device("cpu")), None
    recorder = Recorder(decompositions.expose, device, most_steps)
    try:
        with _tracing(), _modules_convertible():
            _record(recorder, function, inputs)
    except Exception as error:
        traceback.clear_frames(error.__traceback__)
        failure = error
    recorder.release()
    if failure is None:
        return dataclasses.replace(_lowered(recorder.graph), in_place=recorder.graph.in_place)
    if isinstance(failure, NoRule):
        raise failure
    # Only a real run tells the function's own mistake, which it raises, from a limit of tracing.
    if not isinstance(failure, _LIMITS):
        function(*(x.detach().clone().requires_grad_(x.requires_grad) for x in inputs))
    raise _untraceable(failure) from failure


def _untraceable(error: Exception) -> NoRule:
    if isinstance(error, DynamicOutputShapeException):
        return NoRule(f"no rule for {error.func}: the size of its result depends on the data")
    if isinstance(error, (UnsupportedOperatorException, DataDependentOutputException)):
        return NoRule(f"no rule for {error.func}")
    reason = str(error).strip().partition("\n")[0]
    return NoRule(f"the reference cannot be traced: {type(error).__name__}: {reason}")


@contextmanager
def _tracing() -> Iterator[None]:
    """Fake tensors log an exception before they raise it."""
    log = logging.getLogger("torch._subclasses.fake_tensor")
    with plain_backends(), ExitStack() as stack:
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        yield


@contextmanager
def _modules_convertible() -> Iterator[None]:
    """Module.to() would put fake parameters in a real module. This converts their stand-ins."""

    def convert(module: Any, function: Callable[..., torch.Tensor], recurse: bool = True) -> Any:
        with torch.no_grad():
            for tensor in [*module.parameters(recurse), *module.buffers(recurse)]:
                tensor.data = function(tensor)
        return module

    apply, torch.nn.Module._apply = torch.nn.Module._apply, convert
    try:
        yield
    finally:
        torch.nn.Module._apply = apply


def _record(
    recorder: Recorder, function: Callable[..., Any], inputs: Sequence[torch.Tensor]
) -> None:
    with recorder.recording():
        stand_ins = [recorder.stand_in(x) for x in inputs]
        with StandIns(recorder):
            outputs = tree_leaves(function(*stand_ins))
        for output in outputs:
            if not torch.is_tensor(output):
                raise NoRule(f"the reference must return tensors, not {type(output).__name__}")
        refs = recorder.graph.outputs = [recorder.ref(output) for output in outputs]
        in_place = (at for at, ref in enumerate(refs) if recorder.is_in_a_source(ref))
        recorder.graph.in_place = frozenset(in_place)


def _lowered(graph: Graph) -> Graph:
    try:
        with _tracing(), torch.no_grad(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for _ in range(MOST_ROUNDS):
                if graph.mutates:
                    graph = _functional(graph)
                graph = _decomposed(graph.needed_for(graph.outputs))
                if not graph.mutates:
                    graph = graph.needed_for(graph.outputs)
                    break
    except NoRule:
        raise
    except Exception as error:
        raise _untraceable(error) from error
    _check_rules(graph)
    return graph


def _check_rules(graph: Graph) -> None:
    if random := next((node for node in graph.nodes if node.is_random), None):
        raise NoRule(f"no rule for {random.name}: its result is random. Is a module not in eval()?")
    exact = exact_refs(graph)
    for node in graph.nodes:
        if node.name == "assay::bits" and node.args["self"] not in exact:
            raise NoRule("no rule for viewing the bits of a computed number as another type")
        if node.name not in RULES:
            within = "" if node.label == node.name else f", a step of {node.label}"
            raise NoRule(f"no rule for {node.name}{within}")
    for ref in [*graph.sources, *(ref for node in graph.nodes for ref in node.outputs)]:
        if ref.dtype.is_complex:
            raise NoRule("no rule for complex numbers")


def _functional(graph: Graph) -> Graph:
    recorder = Recorder(decompositions.expose, graph.device)
    with recorder.recording():
        sources = [recorder.stand_in(x) for x in graph.sources.values()]
        outputs = torch.func.functionalize(graph.replay)(sources)
        recorder.graph.outputs = [recorder.ref(output) for output in outputs]
    # All that still works in place is the copying back of changed sources, which comes last.
    return recorder.graph


def _decomposed(graph: Graph) -> Graph:
    """From here on, pairs of fp4 are bytes."""
    recorder = Recorder(decompositions.lower, graph.device)
    sources = {ref: in_bytes(x) for ref, x in graph.sources.items()}
    with recorder.recording():
        tensors = {ref: recorder.stand_in(x) for ref, x in sources.items()}
        for node in graph.nodes:
            recorder.label = node.label
            if (product := attention.weights_gradient(node)) is not None:
                result = attention.softmax_gradient(node, product, tensors, recorder.ref)
            else:
                args = replace(node.args, torch.dtype, in_bytes)
                result = invoke(node.op, replace(args, Ref, tensors.__getitem__))
            for ref, tensor in zip(node.results, leaves([result]), strict=False):
                if ref is not None and tensor is not None:
                    # The type of a norm's statistics differs from one device to another. A layer
                    # norm's are in 16 bits only on the CPU, which is not for a kernel to copy.
                    wide = node.name == "native_layer_norm" and ref not in graph.outputs
                    tensors[ref] = tensor if wide else tensor.to(in_bytes(ref.dtype))
        recorder.graph.outputs = [recorder.ref(tensors[ref]) for ref in graph.outputs]
    return recorder.graph
