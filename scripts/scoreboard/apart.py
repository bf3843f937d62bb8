"""Taking a kernel through its stages, so that a crash or a hang costs only that stage."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import signal
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import cast

import torch

from . import stages
from .subjects import Subject
from .table import Record, is_disputed, rejects

Stage = Callable[[Subject, Path], stages.Findings]

WEIGHT_SEED = 1000  # no input's, or the two would be drawn alike
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__, "torch._dynamo", "triton", "assay.bridge.in_process"])


def in_child(stage: Stage, load: Callable[[], Subject], folder: Path, parent: Connection) -> None:
    os.setsid()  # its compilers end with it
    try:
        torch.manual_seed(WEIGHT_SEED)
        with torch.no_grad():
            for finding in stage(load(), folder):
                parent.send(finding)
    except Exception as error:
        parent.send({"error": f"{stage.__name__}: {type(error).__name__}: {str(error)[-300:]}"})


def findings_of(stage: Stage, load: Callable[[], Subject], folder: Path, seconds: float) -> Record:
    reader, writer = PROCESSES.Pipe(duplex=False)
    child = PROCESSES.Process(target=in_child, args=(stage, load, folder, writer))
    child.start()
    writer.close()
    found: Record = {}
    end = time.monotonic() + seconds
    with contextlib.suppress(EOFError):
        while reader.poll(max(end - time.monotonic(), 0)):
            found |= reader.recv()
        found["error"] = f"{stage.__name__}: over {seconds:g} s"
        os.killpg(cast("int", child.pid), signal.SIGKILL)
    child.join()
    if child.exitcode:
        found.setdefault("error", f"{stage.__name__}: it ended with {child.exitcode}")
    return found


def examined(name: str, load: Callable[[], Subject], seconds: float) -> Record:
    """A kernel counts as right if all accept it, or if plain PyTorch can show no fault."""
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        record = {"name": name, **findings_of(stages.check, load, Path(scratch), seconds)}
        if rejects("assay", record):
            record |= findings_of(stages.record, load, Path(scratch), seconds)
        if record.get("runs") and is_disputed(record):
            record["label"] = "unsettled"
            record |= findings_of(stages.settle, load, Path(scratch), seconds)
        else:
            record["label"] = "right"
    return record | {"seconds": time.monotonic() - began}
