"""Judging one result in a user's own test."""

from __future__ import annotations

import importlib
import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from ..accuracies import require_accuracy
from ..frameworks.arrays import is_array, is_tensor, to_host, why_unreadable
from .calling import named_outputs
from .declarations import tolerance_of
from .judging import Arrays, Referee
from .nesting import flattened, members_of, rebuilt
from .references import Tolerance, UnjudgedError


def assert_close(
    got: Any,
    reference: Callable[..., Any],
    *inputs: Any,
    kwargs: Mapping[str, Any] | None = None,
    accuracy: str = "f32",
    rtol: float | None = None,
    atol: float | None = None,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raises AssertionError unless `got` is `reference(*inputs, **kwargs)`, up to rounding.

    The reference runs in float64, where its inputs are. Each element's bound is derived from its
    operations at their own types, unless `rtol` or `atol` is given. `accuracy` is "f32", "tf32",
    "f16" or "bf16", as for a variant. A bound too wide to say anything fails too. `msg` goes before
    the reason, or is a function that makes the message from it.

    Arrays may lie within tuples, lists and dicts. The last answer of a PyTorch reference is kept,
    and used again while the reference does the same operations on the same numbers.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    check_arguments(got, reference, kwargs, msg)
    require_accuracy(accuracy)
    tolerance = tolerance_of(rtol, atol)
    call = ReferenceCall(reference, inputs, kwargs or {})
    with generators_restored():
        try:
            failure = failure_of(got, call, accuracy, tolerance)
        except UnjudgedError as error:
            failure = f"unjudged: {error}"
    if failure:
        raise AssertionError(
            msg(failure) if callable(msg) else f"{msg}: {failure}" if msg else failure
        )


def forget_answer() -> None:
    """Frees the memory of the answer that assert_close has kept."""
    if reuse := sys.modules.get(f"{__package__}.reuse"):
        reuse.forget()


def check_arguments(got: Any, reference: Any, kwargs: Any, msg: Any) -> None:
    form = "assert_close(got, reference, *inputs)"
    if callable(got):
        raise TypeError(f"{form} takes the result to judge first, not a function")
    if not callable(reference):
        raise TypeError(
            f"{form} takes a function as the reference, not a {type(reference).__name__}: the "
            "bound comes from its operations. Pass, for example, lambda x: x.softmax(-1), and x"
        )
    if not split_outputs(got)[0]:
        hint = ". If the kernel writes its result, pass that array" if got is None else ""
        raise TypeError(f"got is a {type(got).__name__} without any array{hint}")
    by_name = isinstance(kwargs, Mapping) and all(isinstance(name, str) for name in kwargs)
    if kwargs is not None and not by_name:
        raise TypeError("kwargs must be a dict of the reference's arguments, by their names")
    if not (msg is None or isinstance(msg, str) or callable(msg)):
        raise TypeError(f"msg must be a string or a function, not a {type(msg).__name__}")


def split_outputs(result: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arrays within it by name, and the other values but None."""
    arrays: dict[str, Any] = {}
    others: dict[str, Any] = {}
    waiting = list(named_outputs(result).items())[::-1]
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, (Mapping, tuple, list)):
            # By position in a named tuple too: a kernel may give a plain one for it.
            members = members_of(value if isinstance(value, Mapping) else list(value))
            waiting += [(f"{name}_{key}", member) for key, member in reversed(members)]
        elif value is not None:
            while name in arrays or name in others:
                name += "_"
            (arrays if is_array(value) else others)[name] = value
    return arrays, others


class ReferenceCall:
    """The reference as a function of its arrays alone, which gives its arrays by name."""

    def __init__(
        self, reference: Callable[..., Any], inputs: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        self._reference, self._arguments = reference, (inputs, dict(kwargs))
        self._leaves: list[Any] = []
        for name, argument in [*((f"input{i}", x) for i, x in enumerate(inputs)), *kwargs.items()]:
            for path, array in flattened(argument, name).items():
                if lack := why_unreadable(array):
                    raise TypeError(f"{path} is {lack}")
                # No reference can compute with Numba's arrays.
                self._leaves.append(to_host(array) if hasattr(array, "copy_to_host") else array)
        # Beside tensors, the arrays of another library are constants.
        self._varies = is_tensor if any(map(is_tensor, self._leaves)) else is_array
        self.inputs = list(filter(self._varies, self._leaves))
        self.others: dict[str, Any] | None = None  # of its first run: a later may have fewer rows

    def __call__(self, *given: Any) -> Arrays:
        rest = iter(given)
        leaves = (next(rest) if self._varies(x) else x for x in self._leaves)
        inputs, kwargs = rebuilt(self._arguments, leaves)
        result = self._reference(*inputs, **kwargs)
        arrays, others = split_outputs(result)
        if not arrays:
            raise TypeError(f"the reference returns a {type(result).__name__} without any array")
        if self.others is None:
            self.others = others
        return arrays


def failure_of(got: Any, call: ReferenceCall, accuracy: str, tolerance: Tolerance | None) -> str:
    outputs, others = split_outputs(got)
    arrays = call.inputs or list(outputs.values())
    if not call.inputs and not any(map(is_tensor, arrays)):  # only the reference can tell
        arrays = list(call().values())
    tensors = list(filter(is_tensor, arrays))
    if not tensors:  # one run in float64 is all that it costs, so nothing is kept
        referee = Referee(call, call.inputs, "cpu", tolerance, in_torch=False)
        return judged(referee, outputs, accuracy) or mismatch(others, call.others or {})
    device = next((str(x.device) for x in tensors if x.is_cuda), "cpu")
    reuse = importlib.import_module(".reuse", __package__)
    kept, failure = reuse.take(call, call.inputs, device, tolerance, accuracy), ""
    if not kept.has_passed(outputs):
        failure = judged(kept.referee, outputs, accuracy)
        kept.learn_meaning(accuracy)
        if not failure:
            kept.note_pass(outputs)
    reuse.put_back(kept)
    return failure or mismatch(others, call.others or {})


def judged(referee: Referee, outputs: Arrays, accuracy: str) -> str:
    """Empty for a pass."""
    verdict = referee.judge(outputs, accuracy)
    if verdict["status"] == "wrong":
        return f"wrong: {referee.explain(outputs, accuracy, verdict['reason'])}"
    return "" if verdict["status"] == "pass" else f"{verdict['status']}: {verdict['reason']}"


def mismatch(got: Mapping[str, Any], expected: Mapping[str, Any]) -> str:
    """Among the outputs that are no arrays."""
    for name in {**expected, **got}:
        if got.get(name) != (value := expected.get(name)):
            hint = ". Only an array is allowed any rounding" if isinstance(value, float) else ""
            return f"wrong: {name} is {got.get(name)!r}, expected {value!r}{hint}"
    return ""


@contextmanager
def generators_restored() -> Iterator[None]:
    """A reference may seed them, or draw from them."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        if numpy := sys.modules.get("numpy.random"):
            stack.callback(numpy.set_state, numpy.get_state(legacy=False))
        if torch := sys.modules.get("torch"):
            gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
            stack.enter_context(torch.random.fork_rng(list(gpus)))
        yield
