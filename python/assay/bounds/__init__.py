"""What a PyTorch reference's outputs should be, and how closely. See docs/sampled-bound.md."""

from ..tracing import Part
from .answer import Answer
from .running import NoBoundError
from .together import Finding, Together

__all__ = ["Answer", "Finding", "NoBoundError", "Part", "Together"]
