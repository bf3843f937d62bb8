"""Which tokens a top-k and top-p filter leaves, and whether many draws fit what it leaves."""

from __future__ import annotations

import math

import torch
from torch import Tensor

FLOAT32_UNIT = 2.0**-24
# Of calling a right kernel wrong, in one call of misfit_of().
FALSE_ALARM = 5e-10
# The places at which the draws are counted cut the probability into so many equal parts.
PARTS = 32
ORDERS = ("likeliest", "first")


class Law:
    """Top-k first, then top-p of what is left. A token on the edge of either may stay or go.

    Each row has its own k and p. A k outside the vocabulary filters nothing, nor does a p of 1.
    """

    def __init__(
        self, probs: Tensor, top_k: Tensor | None = None, top_p: Tensor | None = None
    ) -> None:
        self.probs, length = probs, probs.shape[-1]
        ones = probs.new_ones(len(probs), 1, dtype=torch.float64)
        k = (length * ones if top_k is None else top_k[:, None]).long()
        k = torch.where((k > 0) & (k < length), k, length)
        p = ones if top_p is None else top_p[:, None].double()
        p = torch.where(p < 1, p, math.inf)

        ordered, self.order = probs.sort(descending=True)
        # For each token, how many are likelier, and how many are at least as likely.
        likelier, with_ties = (
            torch.searchsorted(-ordered, -probs.contiguous(), right=right)
            for right in (False, True)
        )
        sums = torch.nn.functional.pad(ordered.double().cumsum(-1), (1, 0))
        total = sums.gather(-1, k)
        # What a sum of k terms can lose in float32. Without top-k, a kernel need not renormalise.
        self.slack = (k + 16).double() * FLOAT32_UNIT + (total - 1).abs() * (k == length)
        # A kernel that filters by a threshold keeps all that tie with the k-th.
        with_edge = sums.gather(-1, with_ties.gather(-1, self.order.gather(-1, k - 1)))
        least = sums.gather(-1, likelier) / with_edge
        most = (sums.gather(-1, with_ties) - probs) / total
        in_nucleus = (likelier == 0) | ((p > 0) & (least <= p + self.slack))
        self.possible = (likelier < k) & in_nucleus & (probs > 0)
        self.certain = (with_ties <= k) & ((with_ties == 1) | (most < p - self.slack))

    def shares(self) -> Tensor:
        """Of the draws that fall on certain tokens, which no choice at the edge changes."""
        kept = self.probs.double() * self.certain
        return kept / kept.sum(-1, keepdim=True)

    def stray_in(self, tokens: Tensor) -> str:
        """Names one that may not be drawn. `tokens` has a row of draws for each row."""
        tokens = tokens.to(self.probs.device, torch.int64)
        within = tokens.clamp(0, self.probs.shape[-1] - 1)
        strays = ((tokens != within) | ~self.possible.gather(-1, within)).nonzero()
        if not len(strays):
            return ""
        row, draw = strays[0].tolist()
        token, probs = int(tokens[row, draw]), self.probs[row]
        if not 0 <= token < len(probs):
            return f"it draws {token} in row {row}, and the vocabulary has {len(probs)} tokens"
        return (
            f"it draws token {token} in row {row}, which is number "
            f"{int((probs > probs[token]).sum()) + 1} by probability, and the filter leaves "
            f"{int(self.possible[row].sum())}"
        )

    def places_of(self, tokens: Tensor, generator: torch.Generator) -> Tensor:
        """For each of ORDERS, how far through the probability each draw of a certain token lies.

        A right kernel's are independent, and spread evenly from 0 to 1.
        """
        tokens, shares = tokens.to(self.probs.device, torch.int64), self.shares()
        by_rank = shares.gather(-1, self.order).cumsum(-1)
        ends = [torch.empty_like(shares).scatter_(-1, self.order, by_rank), shares.cumsum(-1)]
        own = shares.gather(-1, tokens)
        back = own * torch.empty_like(own).uniform_(generator=generator)
        counts = self.certain.gather(-1, tokens)
        return torch.stack([(one.gather(-1, tokens) - back)[counts] for one in ends]).cpu()


def misfit_of(places: Tensor, slack: float) -> str:
    """Why these are not spread evenly, even with each count's chance off by `slack`.

    Each count is binomial, and by Chernoff's bound it is as far out as it is found, on that side,
    with a chance below exp(-draws * divergence).
    """
    draws = places.shape[-1]
    cuts = torch.arange(1, PARTS, dtype=torch.float64, device="cpu") / PARTS
    found = (places[:, None, :] < cuts[:, None]).sum(-1).double() / max(draws, 1)
    due = found.clamp(cuts - slack, cuts + slack)
    divergence = found.xlogy(found / due) + (1 - found).xlogy((1 - found) / (1 - due))
    surprise = draws * divergence.nan_to_num(0)
    if surprise.max() <= math.log(2 * found.numel() / FALSE_ALARM):
        return ""
    order, cut = divmod(int(surprise.argmax()), len(cuts))
    return (
        f"its draws do not follow the probabilities: {float(found[order, cut]):.0%} of {draws} "
        f"fall on the {ORDERS[order]} tokens that should get {float(cuts[cut]):.0%}"
    )
