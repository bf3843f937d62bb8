"""assay.assert_close as the accuracy check of Triton's autotuner, which alone looks only at time.

python examples/autotune.py
"""

from typing import Any

import assay
import torch
import triton
import triton.language as tl
from torch import Tensor

# A block that is shorter than a row leaves the rest of it out. That is quick, and wrong.
CONFIGS = [
    triton.Config({"block": block}, num_warps=warps) for block in (1024, 8192) for warps in (4, 8)
]


@triton.jit
def softmax_row(x: tl.tensor, out: tl.tensor, columns: int, block: tl.constexpr) -> None:
    column = tl.arange(0, block)
    inside = column < columns
    at = tl.program_id(0).to(tl.int64) * columns + column
    row = tl.load(x + at, inside, float("-inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(out + at, powers / tl.sum(powers), inside)


def right_ones(configs: list[Any], arguments: dict[str, Any], **launch: Any) -> list[Any]:
    """Runs each configuration once, before any is timed. They share one solved reference."""
    x, right = arguments["x"], []
    for config in configs:
        out = torch.full_like(x, torch.nan)  # so that none passes on the work of the one before
        softmax_row[launch["grid"]](x, out, arguments["columns"], **config.all_kwargs())
        try:
            assay.assert_close(out, torch.softmax, x, kwargs={"dim": -1}, msg=str(config))
            right.append(config)
        except AssertionError as error:
            print(f"rejected {error}")
    if not right:
        raise ValueError("no configuration gives the right answer")
    return right


tuned = triton.autotune(
    CONFIGS, key=["columns"], prune_configs_by={"early_config_prune": right_ones}
)(softmax_row)


def softmax(x: Tensor) -> Tensor:
    x = x.contiguous()
    out = torch.empty_like(x)
    tuned[(len(x),)](x, out, x.shape[1])
    return out


if __name__ == "__main__":
    softmax(torch.randn(4096, 8192, device="cuda", dtype=torch.bfloat16))
    print(f"chose {tuned.best_config}")
