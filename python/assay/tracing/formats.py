"""What each floating-point type loses."""

from __future__ import annotations

import torch

# Errors that are independent and of mean zero are given this many standard deviations.
SIGMAS = 12
# A rounding of at most h is spread evenly, with variance h²/3. This times h² is its reach, squared.
ROUNDING_VARIANCE = SIGMAS**2 / 3
# The root mean square of a rounding's relative error, in u: 1/√3 at the foot of a binade, half of
# that at its top.
ROUNDING_RMS = 0.425
# TF32 keeps 10 bits after the point. Truncation loses twice this, as all hard errors may.
TF32_UNIT = 2.0**-11


def is_narrow(dtype: torch.dtype) -> bool:
    """Whether arithmetic on `dtype` is done in float32, and only stored in `dtype`."""
    return bool(dtype.is_floating_point and dtype.itemsize < 4)


def working_type(dtype: torch.dtype) -> torch.dtype:
    return torch.float32 if is_narrow(dtype) else dtype


def unit(dtype: torch.dtype) -> float:
    """u, the largest relative error of rounding to `dtype`."""
    if not dtype.is_floating_point:
        return 0.0
    # In float64 the true value is itself rounded, as much as the kernel's.
    return float(torch.finfo(dtype).eps) / (1 if dtype == torch.float64 else 2)


def underflow(dtype: torch.dtype) -> float:
    """The largest absolute error of storing a number that is too small for u to hold."""
    if not dtype.is_floating_point:
        return 0.0
    tiny = float(torch.finfo(dtype).tiny)
    # Subnormals of float32 and below may be flushed to zero. Those of float16 are normal there.
    return tiny if tiny <= torch.finfo(torch.float32).tiny else tiny * unit(dtype)


def holds(wide: torch.dtype, dtype: torch.dtype) -> bool:
    """Whether the floating type `wide` has every value of `dtype`."""
    if dtype == torch.bool:
        return True
    if not dtype.is_floating_point:
        return bool(torch.iinfo(dtype).max <= 2 / torch.finfo(wide).eps)
    outer, inner = torch.finfo(wide), torch.finfo(dtype)
    # The least e8m0 scale is a subnormal of float32.
    least = 2 * inner.tiny if inner.eps == 1 and wide != dtype else inner.tiny
    return bool(outer.eps <= inner.eps and outer.max >= inner.max and outer.tiny <= least)
