"""Checks and times GPU kernels against a double-precision reference. See docs/python.md."""

from .api.declarations import Problem, variant
from .api.testing import assert_close
from .errors import Unsupported

__all__ = ["Problem", "Unsupported", "assert_close", "variant"]
