"""What a PyTorch reference's outputs should be, and how closely. See docs/sampled-bound.md.

To judge an output `got` by hand, element by element and then all together:

    answer = Answer(reference, inputs)
    together = answer.together()
    for part in answer.parts():
        assert ((part.of(got) - part.value).abs() <= part.bound).all()
        together.add(part, part.of(got), None)
    findings = together.findings()
"""

from ..tracing import Part
from .answer import Answer
from .running import NoBoundError
from .together import Finding, Together

__all__ = ["Answer", "Finding", "NoBoundError", "Part", "Together"]
