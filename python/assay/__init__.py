"""Checks and times GPU kernels against a double-precision reference. See docs/python.md."""

from .api.calls import run, validate
from .api.declarations import Problem, variant
from .api.testing import assert_close, forget_answer
from .errors import Unsupported

__all__ = ["Problem", "Unsupported", "assert_close", "forget_answer", "run", "validate", "variant"]
