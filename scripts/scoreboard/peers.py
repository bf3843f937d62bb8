"""The checks that the field uses, with their own tolerances and numbers of draws."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from .subjects import Subject


def listed(outputs: Any) -> list[Any]:
    return list(outputs) if isinstance(outputs, (tuple, list)) else [outputs]


def kernelbench_accepts(got: Any, expected: Any) -> bool:
    tolerance = 1e-4 if expected.dtype == torch.float32 else 1e-2
    return bool(torch.allclose(expected, got, rtol=tolerance, atol=tolerance))


def sol_execbench_accepts(got: Any, expected: Any) -> bool:
    got, expected = got.float(), expected.float()
    is_finite = got.isfinite().all() and expected.isfinite().all()
    share = torch.isclose(got, expected, rtol=1e-2, atol=1e-2).double().mean()
    return bool(is_finite and (got.any() or not expected.any()) and share >= 0.99)


def torch_accepts(got: Any, expected: Any) -> bool:
    try:
        torch.testing.assert_close(got, expected)
    except AssertionError:
        return False
    return True


# How many inputs each draws, and what it asks of an output that has the right shape and type.
PEERS: dict[str, tuple[int, Callable[[Any, Any], bool]]] = {
    "KernelBench": (5, kernelbench_accepts),
    "SOL-ExecBench": (10, sol_execbench_accepts),
    "torch.testing": (1, torch_accepts),
}
MOST_DRAWS = max(draws for draws, _ in PEERS.values())


def drawn(subject: Subject, seed: int) -> list[Any]:
    torch.manual_seed(seed)
    return subject.draw()


def peer_accepts(peer: str, subject: Subject) -> bool:
    draws, accepts = PEERS[peer]
    for seed in range(draws):
        inputs = drawn(subject, seed)
        expected = listed(subject.reference(*inputs))
        for got, wanted in zip(listed(subject.kernel(*inputs)), expected, strict=True):
            if (got.shape, got.dtype) != (wanted.shape, wanted.dtype) or not accepts(got, wanted):
                return False
    return True
