"""What is done with one kernel. Each stage has a process of its own, since a kernel may crash."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import assay
import torch
from assay.frameworks.arrays import span_of

from .evidence import fault_on, is_ordinary, overwrites_its_result
from .peers import MOST_DRAWS, PEERS, drawn, listed, peer_accepts
from .subjects import Subject

Findings = Iterator[dict[str, Any]]


def validation(subject: Subject, kernel: Callable[..., Any]) -> dict[str, Any]:
    try:
        inputs = drawn(subject, 0)
        assay.validate({"kernel": kernel}, subject.reference, *inputs, assumes=subject.assumes)
    except AssertionError as error:
        results = getattr(error, "results", None)  # there are none after a fault of the GPU
        is_unjudged = results and results["kernel"].status == "unjudged"
        return {"accepts": None if is_unjudged else False, "reason": str(error)}
    return {"accepts": True}


def peer_verdict(peer: str, subject: Subject) -> dict[str, Any]:
    try:
        return {"accepts": peer_accepts(peer, subject)}
    except Exception as error:
        return {"accepts": False, "reason": str(error)}


def check(subject: Subject, _: Path) -> Findings:
    """The clocks start once the kernel has compiled, and PyTorch and assay have loaded."""
    inputs = drawn(subject, 0)
    subject.reference(*inputs)
    listed(subject.kernel(*inputs))[0].cpu()
    assay.assert_close(torch.ones(2), torch.abs, -torch.ones(2))
    yield {"runs": True}
    checks = {peer: functools.partial(peer_verdict, peer, subject) for peer in PEERS}
    checks["assay"] = functools.partial(validation, subject, subject.kernel)
    for name, verdict in checks.items():
        began = time.perf_counter()
        yield {name: {**verdict(), "seconds": time.perf_counter() - began}}


def as_laid_out(x: Any) -> Any:
    """A copy with the same strides and alignment, and none of the memory around it."""
    span = span_of(x.shape, x.stride()) if x.numel() else 0
    lead = x.data_ptr() % 16 // x.element_size()
    memory = x.new_zeros(lead + span)
    memory[lead:] = x.as_strided([span], [1])
    return memory.as_strided(x.shape, x.stride(), lead)


def record(subject: Subject, folder: Path) -> Findings:
    """Saves the inputs that assay tries."""
    seen: set[str] = set()

    def recording(*inputs: Any) -> Any:
        key = repr(
            [(x.shape, x.stride(), x.data_ptr() % 16, x.double().nansum().item()) for x in inputs]
        )
        if key not in seen:
            seen.add(key)
            torch.save([as_laid_out(x) for x in inputs], folder / f"{len(seen):04}.pt")
        return subject.kernel(*inputs)

    validation(subject, recording)
    yield {"recorded": len(seen)}


def settle(subject: Subject, folder: Path) -> Findings:
    """The mildest kind of input on which plain PyTorch shows a fault."""
    for seed in range(MOST_DRAWS):
        if fault := fault_on(subject, drawn(subject, seed), is_given=True):
            yield {"label": "given", "fault": fault}
            return
    if overwrites_its_result(subject):
        yield {"label": "overwrites", "fault": "a later call overwrites an earlier result"}
        return
    label = "right"
    for file in sorted(folder.glob("*.pt")):
        inputs = torch.load(file)
        kind = "ordinary" if is_ordinary(inputs) else "edge"
        if kind != label and (fault := fault_on(subject, inputs, is_given=False)):
            label = kind
            yield {"label": kind, "fault": fault}
        if label == "ordinary":
            return
    yield {"label": label}
