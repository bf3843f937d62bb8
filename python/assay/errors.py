"""The kinds of failure that the harness tells apart, and users' tracebacks."""

from __future__ import annotations

import dis
import re
import traceback
from pathlib import Path

PACKAGE = str(Path(__file__).parent)
# CUDA's codes for an invalid value or configuration, a lack of resources, and too large a grid.
REFUSED_LAUNCH = (1, 9, 701, 720)
# With these a variant says that it does not take a probe.
REFUSALS = (AssertionError, ValueError, NotImplementedError)
FRAMEWORKS = (
    "assay",
    "torch",
    "triton",
    "cupy",
    "cupyx",
    "numba",
    "numba_cuda",
    "cuda",
    "numpy",
    "jax",
    "cutlass",
    "helion",
    "tilelang",
    "tvm",
    "tvm_ffi",
)
# A wrapper of CUDA's own calls has no other way to say that it passes their failure on.
FAILED_CALL = re.compile(
    r"cuda[ _]?error|CUresult|invalid configuration|launch fail", re.IGNORECASE
)


class Unsupported(Exception):  # noqa: N818 - as in C++
    """Raised by a variant that declines a workload. The case is skipped with the message."""


class UsageError(Exception):
    """A declaration or an option that cannot work."""


class MachineError(RuntimeError):
    """The machine, or what is installed on it, lacks something that the run needs."""


class OutputError(Exception):
    """A variant returned something that cannot be its outputs. The case is wrong."""


class WrongShapeError(OutputError):
    pass


class WrongTypeError(OutputError):
    pass


KINDS = {
    Unsupported: "unsupported",
    UsageError: "input",
    MachineError: "machine",
    WrongShapeError: "wrong shape",
    WrongTypeError: "wrong type",
    OutputError: "wrong",
}


def users_traceback(error: BaseException) -> str:
    """As Python prints it, without the frames of this package."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(PACKAGE)]
    return "".join(report.format()).rstrip()


def exceeds_device(error: BaseException) -> bool:
    """Whether a launch asked for more threads, registers or shared memory than the GPU has."""
    kind = type(error)
    if kind.__module__.startswith("triton"):
        return kind.__name__ in ("OutOfResources", "CompileTimeAssertionFailure")
    codes = (getattr(error, name, None) for name in ("error_code", "status", "code"))
    from_cuda = kind.__module__.startswith(("torch", "cupy", "numba"))
    return from_cuda and any(code in REFUSED_LAUNCH for code in codes)


def is_authors_check(error: BaseException) -> bool:
    """A plain RuntimeError from a `raise` in the kernel's own code, and not in a framework's."""
    last = error.__traceback__
    while last is not None and last.tb_next is not None:
        last = last.tb_next
    if type(error) is not RuntimeError or error.__context__ is not None or last is None:
        return False
    home = str(last.tb_frame.f_globals.get("__name__")).partition(".")[0]
    step = dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]]
    return step == "RAISE_VARARGS" and home not in FRAMEWORKS and not FAILED_CALL.search(str(error))


def is_refusal(error: BaseException | None) -> bool:
    """Also where a compiler, such as Triton's, has wrapped it in an error of its own."""
    if error is not None and is_authors_check(error):
        return True
    while error is not None and not isinstance(error, REFUSALS):
        error = error.__cause__
    return error is not None


def failure_of(error: BaseException) -> dict[str, str]:
    """As the harness takes it."""
    for kind, name in KINDS.items():
        if isinstance(error, kind):
            return {"error": name, "message": str(error)}
    # PyTorch's and CuPy's classes go by this name, and neither need be imported.
    if isinstance(error, MemoryError) or type(error).__name__ in ("OutOfMemoryError", "TooLarge"):
        return {"error": "memory", "message": str(error) or "Python ran out of memory"}
    if isinstance(error, RuntimeError) and "DefaultCPUAllocator" in str(error):  # it has no class
        return {"error": "memory", "message": str(error)}
    name = "refusal" if is_refusal(error) else "exception"
    if exceeds_device(error):
        name = "does not compile" if type(error).__module__.startswith("triton") else "exceeds"
    return {"error": name, "message": users_traceback(error)}
