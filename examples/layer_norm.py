"""Layer norm in eager PyTorch, torch.compile and Triton. layer_norm.cu adds one in CUDA.

assay run --with examples/layer_norm.py --with examples/layer_norm.cu
"""

import assay
import torch
import triton
import triton.language as tl
from torch import Tensor

EPSILON = 1e-5


# The problem. Rows of every scale, since in a quiet one the epsilon counts.
def inputs(rows: int = 4096, columns: int = 4096) -> dict[str, Tensor]:
    x = torch.randn(rows, columns) * torch.logspace(-2, 1, rows)[:, None]
    return {"x": x, "weight": torch.randn(columns), "bias": torch.randn(columns)}


def reference(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return torch.nn.functional.layer_norm(x, weight.shape, weight, bias, EPSILON)


problem = assay.Problem("layer_norm", inputs, reference)

# The variants.
problem.variant(reference, name="eager")
problem.variant(torch.compile(reference), name="compiled")


@triton.jit
def normalise_row(
    x: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    out: tl.tensor,
    columns: int,
    epsilon: float,
    block: tl.constexpr,
) -> None:
    column = tl.arange(0, block)
    inside = column < columns
    at = tl.program_id(0).to(tl.int64) * columns + column
    row = tl.load(x + at, inside, 0.0)
    centred = tl.where(inside, row - tl.sum(row) / columns, 0.0)
    variance = tl.sum(centred * centred) / columns
    scaled = centred * tl.rsqrt(variance + epsilon) * tl.load(weight + column, inside)
    tl.store(out + at, scaled + tl.load(bias + column, inside), inside)


@problem.variant(name="triton", tune={"warps": [4, 8]}, assumes=["contiguous"])
def one_pass(x: Tensor, weight: Tensor, bias: Tensor, *, out: Tensor, warps: int) -> None:
    """A program a row, which stays in registers."""
    rows, columns = x.shape
    if columns > 16384:
        raise assay.Unsupported("a row must fit in registers")
    block = triton.next_power_of_2(columns)
    normalise_row[(rows,)](x, weight, bias, out, columns, EPSILON, block, num_warps=warps)
