"""Judging a definition that draws a token for each row, where no one answer is the right one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..api.references import UnjudgedError
from .token_laws import Law, misfit_of

Inputs = Mapping[str, Tensor]

FILTERS = ("top_k", "top_p")
# Of each of the three trials. They stop at a count and never at a time, so that verdicts repeat.
GPU_DRAWS, CPU_DRAWS, MOST_LAUNCHES = 4096, 512, 512
# A peaked input has so many likely tokens, each this share of the one before, and a faint rest.
LIKELY_TOKENS, DECAY, REST = 8, 0.55, 0.1
PEAKED_INPUTS = 8
LEVEL_TOKENS = 100  # where there is no top-k
# Not one that a solution would choose: its draws must not follow those of the trial.
SEED = 0x3C6EF372


def generator_for(given: Inputs) -> torch.Generator:
    return torch.Generator(given["probs"].device).manual_seed(SEED)


def peaked_like(given: Inputs, rows: int, generator: torch.Generator) -> dict[str, Tensor]:
    """The filters leave two to five tokens, so that a few hundred draws tell a mistake."""
    length, device = given["probs"].shape[-1], generator.device
    likely = min(LIKELY_TOKENS, length)

    def uniform(*shape: int) -> Tensor:
        return torch.rand(shape, generator=generator, dtype=torch.float64, device=device)

    ranks = torch.arange(likely, dtype=torch.float64, device=device)
    head = (1 - DECAY) * DECAY**ranks
    probs = uniform(rows, length) * (2 * REST / length)
    probs.scatter_(-1, probs.topk(likely).indices, head.expand(rows, -1))
    probs /= probs.sum(-1, keepdim=True)
    top_k = (3 + 3 * uniform(rows, 1)).long().clamp(max=likely)
    sums = probs.topk(likely).values.cumsum(-1)
    if "top_k" in given:
        sums = sums / sums.gather(-1, top_k - 1)
    # Well inside the last token that it leaves.
    last = (1 + (top_k - 1) * uniform(rows, 1)).long().clamp(max=likely - 1)
    ends = sums.gather(-1, (last - 1).clamp(min=0)), sums.gather(-1, last)
    top_p = torch.lerp(*ends, 0.25 + uniform(rows, 1) / 2)
    made = {"probs": probs, "top_k": top_k[:, 0], "top_p": top_p[:, 0]}
    return {name: made[name].to(x.device, x.dtype) for name, x in given.items()}


def level_like(given: Inputs, generator: torch.Generator) -> dict[str, Tensor]:
    """Twice as many likely tokens as the given top-k leaves, so that the filter is what counts."""
    probs = given["probs"]
    noise = torch.rand(probs.shape, generator=generator, device=generator.device)
    likely = 2 * given["top_k"][:, None] if "top_k" in given else LEVEL_TOKENS
    weights = (1 + noise) * (noise.argsort(-1) < likely) + noise * (REST / probs.shape[-1])
    return {**given, "probs": (weights / weights.sum(-1, keepdim=True)).to(probs.dtype)}


class Weights(TorchFunctionMode):
    """Collects the rows that are drawn from."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Tensor] = []

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (torch.multinomial, Tensor.multinomial) and args:
            self.rows.extend(torch.atleast_2d(args[0] / args[0].sum(-1, keepdim=True)))
        return func(*args, **(kwargs or {}))


class Sampling:
    def __init__(self, reference: Callable[..., Any], names: Sequence[str]) -> None:
        """`names` are those of its inputs: probs, and any of FILTERS."""
        self.reference, self.names = reference, names
        self.is_understood = False

    def one_answer(self, *inputs: Tensor) -> Any:
        """The same each time. One seed for all inputs would often draw the same token."""
        probs = inputs[self.names.index("probs")]
        torch.manual_seed(int(probs.argmax(-1).sum()))
        return self.reference(*inputs)

    def require_understood(self, given: Inputs) -> None:
        """Only the inputs' names say what the filter is, so the reference must bear that out."""
        inputs = peaked_like(given, PEAKED_INPUTS, generator_for(given))
        with Weights() as weights:
            self.reference(*inputs.values())
        due = Law(**inputs).shares().sort(descending=True).values
        found = [row.sort(descending=True).values for row in weights.rows]
        if len(found) != len(due) or any(
            (row - ours[: len(row)]).abs().max() > 0.01
            for row, ours in zip(found, due, strict=True)
        ):
            raise UnjudgedError(
                "the reference is random, and does not draw from probs after top_k and then top_p"
            )
        self.is_understood = True

    def check_for(self, inputs: Inputs) -> Callable[[Inputs], str]:
        """Of each launch."""
        if not self.is_understood:
            self.require_understood(inputs)
        return functools.partial(stray_of, Law(**inputs))

    def trial(self, launch: Callable[[Inputs], Inputs], given: Inputs) -> str:
        rows, generator = len(given["probs"]), generator_for(given)
        if not rows:
            return ""
        draws = GPU_DRAWS if given["probs"].is_cuda else CPU_DRAWS
        launches = min(-(-draws // rows), MOST_LAUNCHES)
        peaked = [peaked_like(given, rows, generator) for _ in range(min(PEAKED_INPUTS, launches))]
        trials: dict[str, Sequence[Inputs]] = {
            "": [given],
            ", where a few tokens are likely": peaked,
            ", where many tokens are likely": [level_like(given, generator)],
        }
        for where, inputs in trials.items():
            places, slack = [], 0.0
            for one in inputs:
                drawn = [launch(one).values() for _ in range(-(-launches // len(inputs)))]
                law, tokens = Law(**one), torch.stack([x for (x,) in drawn], -1)
                if stray := law.stray_in(tokens):
                    return stray + where
                places.append(law.places_of(tokens, generator))
                slack = max(slack, float(law.slack.max()))
            if misfit := misfit_of(torch.cat(places, -1), slack):
                return misfit + where
        return ""


def stray_of(law: Law, outputs: Inputs) -> str:
    (tokens,) = outputs.values()
    return law.stray_in(tokens[:, None])
