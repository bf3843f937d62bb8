"""The classes of accuracy of a Python problem. NumPy's problems need them too, without PyTorch."""

from __future__ import annotations

ACCURACIES = ("f32", "tf32", "f16", "bf16")  # each allows more than the one before


def require_accuracy(accuracy: str) -> None:
    if accuracy not in ACCURACIES:
        raise ValueError(f"the accuracy must be one of {', '.join(ACCURACIES)}, not {accuracy!r}")
