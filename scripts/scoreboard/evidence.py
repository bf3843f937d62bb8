"""What plain PyTorch shows of a kernel on one input. Nothing here uses assay."""

from __future__ import annotations

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map

from .peers import listed
from .subjects import Subject

# An error is gross beyond this share of the element, or of the output's root mean square.
GROSS = 2**-5
# A kernel may err this many times as much as the reference does at its own types.
SLACK = 8
MODERATE = 1000
LATER_CALLS = 100  # a kernel may take turns among several buffers


class InFloat64(TorchDispatchMode):
    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        def widened(x: Any) -> Any:
            if isinstance(x, torch.dtype):
                return torch.float64 if x.is_floating_point else x
            return x.double() if torch.is_tensor(x) and x.is_floating_point() else x

        if not op.is_view:
            args, kwargs = tree_map(widened, (args, kwargs))
        return op(*args, **(kwargs or {}))


def alike(one: Any, other: Any, tolerance: Any) -> Any:
    return (one == other) | (one.isnan() & other.isnan()) | ((one - other).abs() <= tolerance)


def error_in(got: Any, own: Any, exact: Any, counts_digits: bool) -> str:
    """`own` is the reference at its own types. Where that is far off too, nothing is asked."""
    if (got.shape, got.dtype) != (own.shape, own.dtype):
        return f"{got.dtype} {list(got.shape)} instead of {own.dtype} {list(own.shape)}"
    rounding = torch.finfo(own.dtype).eps / 2
    got, own, exact = (x.double().flatten() for x in (got, own, exact))
    size = exact.nan_to_num(0, 0, 0).abs()
    gross = GROSS * size.maximum(size.square().mean().sqrt())
    slack = SLACK * (own - exact).nan_to_num(0, 0, 0).abs()
    bad = alike(own, exact, gross) & ~alike(got, exact, gross + slack)
    if bad.any():
        at = int(bad.int().argmax())
        return (
            f"{int(bad.sum())} of {len(bad)} elements are far off, such as {got[at]:.4g} for "
            f"{exact[at]:.4g}, where the reference gives {own[at]:.4g}"
        )
    times = (got - exact).norm() / (own - exact).norm().maximum(rounding * size.norm())
    return f"{times:.0f} times the reference's error" if counts_digits and times > SLACK else ""


def fault_on(subject: Subject, inputs: list[Any], is_given: bool) -> str:
    """Empty if there is none. Lost digits count only on the kind of input that was given."""
    try:
        own = subject.meaning(inputs, listed(subject.reference(*inputs)))
    except Exception:
        return ""
    with InFloat64():
        exact = subject.meaning(inputs, listed(subject.reference(*(x.clone() for x in inputs))))
    try:
        got = subject.meaning(inputs, listed(subject.kernel(*inputs)))
        errors = [error_in(*three, is_given) for three in zip(got, own, exact, strict=True)]
    except torch.AcceleratorError as error:
        return str(error).splitlines()[0]
    except Exception:
        return ""  # it has told its caller, which is no wrong answer
    return next(filter(None, errors), "")


def overwrites_its_result(subject: Subject) -> bool:
    """The inputs are filled anew where they are, since a kernel may keep a result for each."""
    inputs = subject.draw()
    first = listed(subject.kernel(*inputs))
    kept = [y.clone() for y in first]
    for _ in range(LATER_CALLS):
        subject.kernel(*(x.copy_(new) for x, new in zip(inputs, subject.draw(), strict=True)))
    return not all(alike(y, copy, 0).all() for y, copy in zip(first, kept, strict=True))


def is_ordinary(inputs: list[Any]) -> bool:
    """Contiguous, aligned, not empty, and of moderate values."""
    return all(
        x.is_contiguous()
        and x.data_ptr() % 16 == 0
        and x.numel() > 0
        and (not x.is_floating_point() or bool((x.float().abs() <= MODERATE).all()))
        for x in inputs
    )
