"""The random roundings of one run."""

from __future__ import annotations

import math
import random
from collections.abc import Collection

import torch
from torch import Tensor

from ..tracing.formats import unit

# Not one that a user would choose: noise that equals the data does not cancel in a sum.
SEED = 0x6A09E667
_FRACTION_BITS = 52


class Dice:
    def __init__(self, run: int, runs: int, device: torch.device) -> None:
        self._random = random.Random(run)
        self._generator = torch.Generator(device).manual_seed(SEED + run)
        self._device, self._always_shrinks = device, run % 2 == 0
        # Rounding on a stretched number line gives each run other errors, and yet equal values
        # round alike, and a small term is lost against a large one, as they are in a kernel.
        # The first run keeps the true line, on which the inputs lie: there, adding a bias to them
        # drops the same bits from each.
        self._stretch = 2 ** ((run + self._random.uniform(-0.4, 0.4)) / runs) if run else 1

    def sign(self) -> int:
        return self._random.choice((-1, 1))

    def lean(self) -> int:
        """Of a truncation. In half of the runs they all add up; in the rest they may cancel."""
        return -1 if self._always_shrinks else self.sign()

    def normal(self, like: Tensor, shared: Collection[int] = ()) -> Tensor:
        """One number for each element, or for each line along the dimensions `shared`."""
        dims = {dim % like.dim() for dim in shared} if like.dim() else ()
        shape = [1 if dim in dims else size for dim, size in enumerate(like.shape)]
        # Single precision is five times as fast on a CPU.
        dtype = torch.complex64 if like.is_complex() else torch.float32
        noise = torch.randn(shape, generator=self._generator, device=self._device, dtype=dtype)
        return noise.to(like.dtype)

    def scaled(
        self, x: Tensor, spread: float, shared: Collection[int] = (), bias: float = 0
    ) -> Tensor:
        """`x` with a relative error, whose standard deviation is `spread`."""
        factors = self.normal(x, shared).mul_(spread).add_(1 + bias)
        # A view may follow, so the result is laid out as `x` is.
        return factors.mul_(x) if factors.shape == x.shape and x.is_contiguous() else x * factors

    def shifted(self, x: Tensor, spread: float | Tensor, shared: Collection[int] = ()) -> Tensor:
        """`x` with an absolute error."""
        if isinstance(spread, Tensor):
            spread = spread.nan_to_num(0, 0, 0)
        return x + self.normal(x, shared) * spread

    def rounded(self, x: Tensor, dtype: torch.dtype) -> Tensor:
        """To as many bits as `dtype` has, whatever its range."""
        if x.is_complex() or dtype == torch.float64:
            return self.scaled(x, unit(dtype))
        return self._to_bits(x * self._stretch, dtype)

    def stored(self, x: Tensor, dtype: torch.dtype) -> Tensor:
        """As rounded(), and small numbers lose what they do in `dtype`."""
        if x.is_complex() or dtype == torch.float64:
            return self.rounded(x, dtype)
        stretched, limits = x * self._stretch, torch.finfo(dtype)
        if dtype == torch.float16:
            # Against this number, float64 has the spacing of float16's subnormals.
            large = 1.5 * 2.0**_FRACTION_BITS * limits.tiny * limits.eps
            stretched.add_(large).sub_(large)
        return self._to_bits(stretched, dtype)

    def _to_bits(self, stretched: Tensor, dtype: torch.dtype) -> Tensor:
        dropped = _FRACTION_BITS + round(math.log2(torch.finfo(dtype).eps))
        bits = stretched.view(torch.int64)
        if self._stretch == 1:  # only here are there ties, which go to the even number
            bits.add_((bits >> dropped).bitwise_and_(1).sub_(1))
        bits.add_(1 << dropped - 1).bitwise_and_(-1 << dropped)
        return stretched.div_(self._stretch)


def fits(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Where `dtype` holds `x` exactly."""
    return x.to(dtype.to_complex() if x.is_complex() else dtype) == x
