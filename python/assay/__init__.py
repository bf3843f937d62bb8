"""Checks and times GPU kernels against a double-precision reference. See docs/python.md."""

from .api.declarations import Problem, variant
from .errors import Unsupported
from .api.testing import assert_close

__all__ = ["Problem", "Unsupported", "assert_close", "variant"]
