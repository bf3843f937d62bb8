"""Eight runs say little about one element's variance, so it borrows from its neighbours."""

from __future__ import annotations

import torch
from torch import Tensor

# A row shorter than this is joined with the next few.
LEAST_ROW = 32
# A row, or a column, with fewer inexact elements than this cannot vouch for being a quiet one.
LEAST_IN_ROW, LEAST_IN_COLUMN = 8, 32


def as_rows(x: Tensor) -> Tensor:
    *outer, columns = x.shape or (1,)
    for size in reversed(outer):
        if 0 < columns < LEAST_ROW:
            fewest = -(-2 * LEAST_ROW // columns)
            columns *= next((n for n in range(fewest, 8 * fewest) if size % n == 0), size)
    return x.reshape(x.numel() // max(columns, 1), columns)


def row_mean(x: Tensor) -> Tensor:
    """Of the elements that are positive and finite, at the shape of `x`."""
    rows = as_rows(x).nan_to_num(0, 0, 0)
    means = rows.sum(1, keepdim=True) / (rows > 0).sum(1, keepdim=True).clamp_(min=1)
    return means.expand(rows.shape).reshape(x.shape)


def pooled_variance(own: Tensor, value: Tensor) -> Tensor:
    """Half its own, and half what is usual in its row and column, or for a value of its size.

    Exact elements, such as a ReLU's zeros, do not count among the neighbours.
    """
    rows = as_rows(own).nan_to_num(0, 0, 0)
    inexact = rows > 0
    counts, totals = inexact.sum(1, keepdim=True), rows.sum(1, keepdim=True)
    by_row, overall = totals / counts.clamp(min=1), totals.sum() / counts.sum().clamp(min=1)
    by_row = torch.where(counts < LEAST_IN_ROW, by_row.clamp(min=overall), by_row)

    counts = inexact.sum(0, keepdim=True)
    gain = (rows / by_row).nan_to_num_(0, 0, 0).sum(0, keepdim=True) / counts.clamp(min=1)
    gain = torch.where(counts < LEAST_IN_COLUMN, gain.clamp(min=1), gain)

    squares = as_rows(value).square().nan_to_num_(0, 0, 0).mul_(inexact)
    by_size = squares.mul_((totals / squares.sum(1, keepdim=True)).nan_to_num_(0, 0, 0))
    return torch.maximum(by_size, by_row * gain).view(own.shape).add_(own).div_(2)
