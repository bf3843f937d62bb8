"""The scoreboard, from a log with one record for each kernel."""

from __future__ import annotations

import collections
import statistics
from collections.abc import Iterator
from typing import Any

from .peers import PEERS

Record = dict[str, Any]

CHECKS = ["assay", *PEERS]
LABELS = {
    "given": "wrong on the given kind of input",
    "ordinary": "wrong on other ordinary inputs",
    "edge": "wrong only at an edge",
    "overwrites": "overwriting an earlier result",
    "right": "right",
    "unsettled": "too slow or broken to settle",
}


def rejects(check: str, record: Record) -> bool:
    return record.get(check, {}).get("accepts") is False


def is_disputed(record: Record) -> bool:
    return not all(record.get(check, {}).get("accepts") for check in CHECKS)


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def table_of(records: list[Record]) -> Iterator[str]:
    counted = [one for one in records if one.get("runs")]
    yield row("rejected, of the kernels that are", "kernels", *CHECKS)
    yield "|---|" + "---:|" * (1 + len(CHECKS))
    for label, words in LABELS.items():
        these = [one for one in counted if one["label"] == label]
        if these:
            yield row(words, len(these), *(sum(rejects(by, one) for one in these) for by in CHECKS))
    silent = (sum(one.get(by, {}).get("accepts") is None for one in counted) for by in CHECKS)
    yield row("no verdict", "", *silent)
    seconds = ([one[by]["seconds"] for one in counted if by in one] or [0] for by in CHECKS)
    yield row("median seconds", "", *(f"{statistics.median(all_):.2g}" for all_ in seconds))
    sources = collections.Counter(one["name"].split("/")[0] for one in counted)
    yield f"\n{len(counted)} kernels: " + ", ".join(f"{n} of {x}" for x, n in sources.items())
    for one in records:
        if one not in counted:
            yield f"left out: {one['name']}: {one.get('error')}"
        elif rejects("assay", one) != (one["label"] != "right"):
            yield f"assay errs on {one['name']}: {one.get('fault') or one.get('assay')}"
