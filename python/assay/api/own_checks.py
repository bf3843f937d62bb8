"""Judging by a problem's own check, where the right answers are too many to compare with one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from .judging import Arrays, Referee, Verdict, wrong


@dataclass
class CheckingReferee(Referee):
    """The reference gives only the outputs' forms, and one right answer to show."""

    # Why the outputs are wrong, or else nothing.
    check: Callable[[Arrays], str] = field(kw_only=True)

    def judge(self, outputs: Arrays, accuracy: str = "f32") -> Verdict:
        reason = self.misfit(outputs, self.solved(accuracy).answer) or self.check(outputs)
        return wrong(reason) if reason else {"status": "pass", "reason": ""}
