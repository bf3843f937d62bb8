"""What pairs of fp4 and block-scaled products mean, in operations that run on any device.

The encodings are those of the OCP Microscaling Formats specification, version 1.0.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map

from .arrays import PAIRS, SCALES, as_bytes, dtype_name

# None where PyTorch is too old to have them.
PAIRS_TYPE = getattr(torch, PAIRS, None)
FP4_SIZES = (0, 0.5, 1, 1.5, 2, 3, 4, 6)
# By the type of the scales, the numbers that share one: MX's formats, and NVFP4.
BLOCKS = {SCALES: 32, "float8_e4m3fn": 16}
# torch._scaled_mm takes its scales in tiles of 4 x 32 rows and 4 columns, each as [32, 4, 4].
TILE_ROWS, TILE_COLUMNS = 128, 4
PRODUCT_ARGUMENTS = ("input", "mat2", "scale_a", "scale_b", "bias", "scale_result", "out_dtype")


def unpacked(pairs: Tensor) -> Tensor:
    """In float32, and twice as long. The first of a pair is in the low bits."""
    table = torch.tensor([*FP4_SIZES, *(-size for size in FP4_SIZES)], dtype=torch.float32)
    both = as_bytes(pairs)
    codes = torch.stack([both & 15, both >> 4], -1).flatten(-2)
    return table.to(pairs.device)[codes.long()]


def dequantised(x: Tensor, tiles: Tensor) -> Tensor:
    """The blocks lie along the rows of x."""
    values = unpacked(x) if dtype_name(x) == PAIRS else x.float()
    (rows, length), block = values.shape, BLOCKS[dtype_name(tiles)]
    down, across = -(-rows // TILE_ROWS), -(-length // (block * TILE_COLUMNS))
    if tiles.numel() != (count := down * across * TILE_ROWS * TILE_COLUMNS):
        raise ValueError(
            f"torch._scaled_mm needs {count} scales for {rows} rows of {length} numbers, "
            f"not {tiles.numel()}"
        )
    scales = tiles.float().reshape(down, across, 32, 4, TILE_COLUMNS).permute(0, 3, 2, 1, 4)
    scales = scales.reshape(down * TILE_ROWS, across * TILE_COLUMNS)[:rows]
    return values * scales[:, :, None].expand(-1, -1, block).flatten(1)[:, :length]


def has_block_scales(args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    """Of a call of torch._scaled_mm."""
    scales = args[2] if len(args) > 2 else kwargs.get("scale_a")
    return torch.is_tensor(scales) and dtype_name(scales) in BLOCKS and "out" not in kwargs


def block_scaled_product(args: Sequence[Any], kwargs: Mapping[str, Any]) -> Tensor:
    """As torch._scaled_mm, on a card that has it."""
    given = {**dict(zip(PRODUCT_ARGUMENTS, args, strict=False)), **kwargs}
    left, right = given["input"], given["mat2"]
    product = dequantised(left, given["scale_a"]) @ dequantised(right.T, given["scale_b"]).T
    if given.get("bias") is not None:
        product = product + given["bias"]
    return product.to(given.get("out_dtype") or left.dtype)


def is_of_pairs(value: Any) -> bool:
    return (
        PAIRS_TYPE is not None and (value.dtype if torch.is_tensor(value) else value) is PAIRS_TYPE
    )


def in_bytes(value: Any) -> Any:
    """A tensor, or a type."""
    if not is_of_pairs(value):
        return value
    return as_bytes(value) if torch.is_tensor(value) else torch.uint8


def on_bytes(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Carries out an operation that moves pairs of fp4, or makes room for them."""
    typed = [x for x in tree_leaves((args, kwargs)) if isinstance(x, (Tensor, torch.dtype))]
    if op._schema.name in ("aten::_to_copy", "aten::copy_") and not all(map(is_of_pairs, typed)):
        raise TypeError(f"PyTorch converts nothing to or from {PAIRS}: use .view(torch.uint8)")
    result = op(*tree_map(in_bytes, args), **tree_map(in_bytes, dict(kwargs)))
    return tree_map(
        lambda y: y.view(PAIRS_TYPE) if torch.is_tensor(y) and y.dtype == torch.uint8 else y, result
    )


def is_block_scaled(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    """Whether it is such a product, or more than a view of pairs."""
    if op is torch.ops.aten._scaled_mm.default:
        return has_block_scales(args, kwargs)
    given = [*args, *kwargs.values()]
    given += [x for one in given if isinstance(one, (list, tuple)) for x in one[:1]]
    return any(map(is_of_pairs, given)) and op.namespace == "aten" and not op.is_view


def in_plain_operations(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """For one that is_block_scaled(). A dispatch mode then meets pairs only in views."""
    if op is torch.ops.aten._scaled_mm.default:
        return block_scaled_product(args, kwargs)
    return on_bytes(op, args, kwargs)
