"""Tries the traced bound on problems in KernelBench's form: see docs/results.md.

usage: survey_bound.py LOG [--device DEVICE] [--memory-gb N] [FILE...]

Each file adds two lines to LOG, for float32 and bfloat16, unless it has been judged there already.
Several processes may share a log. Without files, the log is summed up.
"""

from __future__ import annotations

import argparse
import copy
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

from assay.api.references import Solved
from assay.api.testing import verdict_on
from assay.bridge.scripts import import_script
from assay.formats.kernelbench import ModelProblem, run_model
from assay.frameworks.needs import set_precision
from assay.tracing import Solution, solve

MOST_BATCH = 4
PIECE = 2**24
Row = dict[str, Any]


def share_used(got: Any, solution: Solution) -> float:
    """The largest error over its bound."""
    want, bound = solution.settle([got])[0].flatten(), solution.bounds[0]
    if bound is None:
        return 0.0 if torch.equal(got.flatten(), want) else float("inf")
    most = 0.0
    pieces = (x.flatten().split(PIECE) for x in (got, want, bound))
    for ours, right, room in zip(*pieces, strict=True):
        free = (ours == right) | (ours.isnan() & right.isnan()) | room.isinf()
        shares = ((ours - right).abs() / room).nan_to_num(float("inf"))
        most = max(most, float(shares.masked_fill(free, 0).max()))
    return most


def why_unjudged(solution: Solution, inputs: list[Any]) -> str:
    """The harness's own opinion of the bound's width, from a sample of the elements."""
    value, bound = solution.values[0].flatten(), solution.bounds[0]
    if bound is None:
        return ""
    at = torch.randint(len(value), [2**16]) if len(value) > 2**16 else slice(None)
    verdict = verdict_on(
        {"out": value[at].to(solution.dtypes[0])},
        Solved({"out": value[at]}, {"out": bound.flatten()[at]}),
        {f"x{i}": x.flatten()[: 2**12] for i, x in enumerate(inputs)},
    )
    return str(verdict["reason"]) if verdict["status"] == "unjudged" else ""


def coarsened(model: Any, inputs: list[Any], coarsen: Callable[[Any], Any]) -> Any:
    """The answer when the weights and the inputs have passed through `coarsen`."""
    model, inputs = copy.deepcopy(model), copy.deepcopy(inputs)
    for x in [*model.state_dict().values(), *inputs]:
        if torch.is_tensor(x) and x.is_floating_point():
            x.copy_(coarsen(x))
    return run_model(model, *inputs)


def wrong_answers(
    model: Any, inputs: list[Any], right: Any, narrow: bool
) -> Iterator[tuple[str, Any]]:
    yield "zeros", torch.zeros_like(right)
    if right.is_floating_point():
        yield "scaled", right * (1.05 if narrow else 1.001)
    if narrow:
        yield (
            "4 bits",
            coarsened(model, inputs, lambda x: ((x.view(torch.int16) + 8) & -16).view(x.dtype)),
        )
        return
    yield "half", coarsened(model, inputs, torch.Tensor.half)
    set_precision(tf32=True)
    yield "tf32", coarsened(model, inputs, lambda x: x)


def trial(problem: ModelProblem, dtype: Any, init: str, options: argparse.Namespace) -> Row:
    params: dict[str, Any] = {one.name: one.default for one in problem.parameters}
    if "batch_size" in params:
        params["batch_size"] = min(params["batch_size"], MOST_BATCH)
    params.update(dtype=dtype, init=init)
    model = problem.build(None, params, options.device)
    inputs = list(problem.make_inputs(**params).values())
    tensors = [x for x in inputs if torch.is_tensor(x)]

    def reference(*given: Any) -> Any:
        rest = iter(given)
        return run_model(model, *(next(rest) if torch.is_tensor(x) else x for x in inputs))

    set_precision(tf32=False)
    memory = options.memory_gb and options.memory_gb * 1e9
    solution = solve(reference, tensors, device=options.device, memory_bytes=memory)
    right = coarsened(model, inputs, lambda x: x)
    return {
        "unjudged": why_unjudged(solution, tensors),
        "used": share_used(right, solution),
        "wrong": {
            name: share_used(wrong, solution)
            for name, wrong in wrong_answers(model, inputs, right, dtype != torch.float32)
            if not torch.equal(wrong.nan_to_num(), right.nan_to_num())
        },
    }


def read(log: Path) -> dict[tuple[str, str], Row]:
    rows = map(json.loads, log.read_text().splitlines() if log.exists() else [])
    return {(row["file"], row["dtype"]): row for row in rows}


def survey(file: Path, options: argparse.Namespace) -> None:
    name = f"{file.parent.name}/{file.stem}"
    (problem,) = import_script(str(file)).problems
    assert isinstance(problem, ModelProblem)
    for dtype in ("float32", "bfloat16"):
        if "trials" in read(options.log).get((name, dtype), {}):
            continue
        row: Row = {"file": name, "dtype": dtype}
        try:
            row["trials"] = {
                init: trial(problem, getattr(torch, dtype), init, options)
                for init in ("own", "signed")
            }
        except Exception as error:
            row["error"] = f"{type(error).__name__}: {error}"[:200]
        with options.log.open("a") as log:
            log.write(json.dumps(row) + "\n")
        torch.cuda.empty_cache()


def sum_up(dtype: str, rows: list[Row]) -> None:
    judged = rejected = 0
    caught: list[bool] = []
    for row in sorted(rows, key=lambda row: row["file"]):
        trials = row.get("trials", {})
        usable = [one for one in trials.values() if not one["unjudged"]]
        if not usable:
            print(f"  unjudged: {row['file']}: {row.get('error') or trials['own']['unjudged']}")
            continue
        judged += 1
        if (used := max(one["used"] for one in usable)) > 1:
            rejected += 1
            print(f"  rejected: {row['file']}: {used:.3g} of the bound")
        caught += [share > 1 for one in usable for share in one["wrong"].values()]
    print(
        f"{dtype}: {judged} of {len(rows)} judged, eager PyTorch rejected on {rejected}, "
        f"{sum(caught)} of {len(caught)} wrong answers caught"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--device", default="cuda")
    parser.add_argument(
        "--memory-gb", type=float, help="for one reference; by default what is free"
    )
    options = parser.parse_intermixed_args()
    torch.set_default_device(options.device)
    for file in options.files:
        survey(file, options)
    for dtype in () if options.files else ("float32", "bfloat16"):
        sum_up(dtype, [row for row in read(options.log).values() if row["dtype"] == dtype])


if __name__ == "__main__":
    main()
