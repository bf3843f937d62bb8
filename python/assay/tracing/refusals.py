"""The reasons why a reference gets no bound."""

from __future__ import annotations


class NoRule(Exception):  # noqa: N818
    """The reference uses an operation whose error is not known, or cannot be traced."""


class TooLong(NoRule):
    """The reference has more small operations than the caller would have traced."""


class TooLarge(Exception):  # noqa: N818
    """The work does not fit in memory, even in pieces."""

    def __init__(self, needed_bytes: float, available_bytes: float) -> None:
        super().__init__(needed_bytes, available_bytes)
        self.needed_bytes = needed_bytes
        self.available_bytes = available_bytes

    def __str__(self) -> str:
        return (
            f"the traced bound needs {_size(self.needed_bytes)} of memory, "
            f"and {_size(self.available_bytes)} is available"
        )


def _size(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:.3g} MB"
