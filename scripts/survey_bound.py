"""Tries the bounds on problems in KernelBench's form: see docs/results.md.

usage: survey_bound.py LOG [--device DEVICE] [--compile] [--most-size N] [FILE...]

Each file adds two lines to LOG, for float32 and bfloat16, unless it has been judged there already.
Several processes may share a log. Without files, the log is summed up.
"""

from __future__ import annotations

import argparse
import copy
import json
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

from assay.api.judging import Referee
from assay.bridge.scripts import import_script
from assay.formats.kernelbench import ModelProblem, run_model
from assay.frameworks.needs import set_precision

MOST_BATCH = 4
Row = dict[str, Any]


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


def right_verdict(referee: Referee, answer: Any) -> Row:
    """One that is rejected is tried again in the widest class."""
    verdict = referee.judge({"out": answer})
    row = {"status": verdict["status"], "used": verdict.get("bound_used")}
    if verdict["status"] == "wrong":
        row["as_bf16"] = referee.judge({"out": answer}, accuracy="bf16")["status"]
    return {**row, "reason": verdict.get("reason", "")[:200]}


def built(
    problem: ModelProblem, dtype: Any, init: str, options: argparse.Namespace, batch: int | None
) -> tuple[Any, list[Any]]:
    params: dict[str, Any] = {one.name: one.default for one in problem.parameters}
    for name, size in params.items():
        if isinstance(size, int):
            most = batch if batch and name == "batch_size" else options.most_size
            params[name] = min(size, most or size)
    params.update(dtype=dtype, init=init)
    torch.manual_seed(0)
    return problem.build(None, params, options.device), list(problem.make_inputs(**params).values())


def units_apart(answer: Any, right: Any) -> float:
    """The root mean square of the difference, over that of `right`, in u of its type."""
    share = (answer.float() - right.float()).norm() / right.float().norm()
    return float(share / (torch.finfo(right.dtype).eps / 2 if right.is_floating_point() else 1))


def trial(problem: ModelProblem, dtype: Any, init: str, options: argparse.Namespace) -> Row:
    set_precision(tf32=False)
    model, inputs = built(problem, dtype, init, options, MOST_BATCH)
    try:
        eager = coarsened(model, inputs, lambda x: x)
    except (torch.OutOfMemoryError, NotImplementedError):
        raise
    except RuntimeError:  # its shapes fit each other only at its own batch
        model, inputs = built(problem, dtype, init, options, None)
        eager = coarsened(model, inputs, lambda x: x)

    def reference(*given: Any) -> dict[str, Any]:
        rest = iter(given)
        return {"out": run_model(model, *(next(rest) if torch.is_tensor(x) else x for x in inputs))}

    referee = Referee(reference, [x for x in inputs if torch.is_tensor(x)], device=options.device)
    right = {"eager": right_verdict(referee, eager)}
    if options.compile:
        torch.compiler.reset()
        compiled = run_model(torch.compile(copy.deepcopy(model)), *copy.deepcopy(inputs))
        right["compiled"] = right_verdict(referee, compiled)
    wrong, off = {}, {}
    for name, answer in wrong_answers(model, inputs, eager, dtype != torch.float32):
        if not torch.equal(answer.nan_to_num(), eager.nan_to_num()):
            wrong[name] = referee.judge({"out": answer})["status"]
            off[name] = units_apart(answer, eager)
    return {"right": right, "wrong": wrong, "off": off}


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
    judged = 0
    rejected: Counter[str] = Counter()
    caught: list[bool] = []
    for row in sorted(rows, key=lambda row: row["file"]):
        file, trials = row["file"], row.get("trials", {})
        usable = [one for one in trials.values() if one["right"]["eager"]["status"] != "unjudged"]
        if not usable:
            reason = row.get("error") or trials["own"]["right"]["eager"]["reason"]
            print(f"  unjudged: {file}: {reason}")
            continue
        judged += 1
        rights = [pair for one in usable for pair in one["right"].items()]
        rights.sort(key=lambda pair: pair[1].get("as_bf16") != "pass")  # the worse one stands
        for name, verdict in {name: v for name, v in rights if v["status"] == "wrong"}.items():
            outcome = "passes only as bf16" if verdict["as_bf16"] == "pass" else "is rejected"
            rejected[f"{name} {outcome}"] += 1
            print(f"  {name} {outcome}: {file}: {verdict['reason']}")
        caught += [status == "wrong" for one in usable for status in one["wrong"].values()]
        missed = [
            f"{name}, {one.get('off', {}).get(name, math.nan):.3g}u from eager"
            for one in usable
            for name, status in one["wrong"].items()
            if status != "wrong"
        ]
        if missed:
            print(f"  missed: {file}: {'; '.join(missed)}")
    rejections = ", ".join(f"{what} on {count}" for what, count in sorted(rejected.items()))
    print(
        f"{dtype}: {judged} of {len(rows)} judged, {sum(caught)} of {len(caught)} wrong answers "
        f"caught, {rejections or 'no right answer rejected'}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--compile", action="store_true", help="also try torch.compile's answer")
    parser.add_argument("--most-size", type=int, help="cuts every size down to this, for a CPU")
    options = parser.parse_intermixed_args()
    torch.set_default_device(options.device)
    for file in options.files:
        survey(file, options)
    for dtype in () if options.files else ("float32", "bfloat16"):
        sum_up(dtype, [row for row in read(options.log).values() if row["dtype"] == dtype])


if __name__ == "__main__":
    main()
