"""assay.validate and assay.run: the commands of those names, on example inputs."""

from __future__ import annotations

import importlib
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..errors import UsageError
from ..frameworks.settings import settings_kept
from . import declarations
from .calling import parameters_in
from .declarations import Variant
from .examples import Arguments, ExampleProblem, gpu_of, plain_name
from .nesting import outputs_of
from .results import Results

Function = Callable[..., Any]
Functions = Function | Mapping[str, Function] | Sequence[Function]

OF_VARIANTS = ("accuracy", "assumes", "destroys", "tune", "arrays")
OF_PROBLEMS = ("rtol", "atol", "backward", "unordered", "unspecified", "domain")


def by_name(variants: Functions) -> dict[str, Function]:
    if isinstance(variants, Mapping):
        named = dict(variants)
    else:
        functions: list[Any] = list(variants) if isinstance(variants, (list, tuple)) else [variants]
        named = {plain_name(one, f"variant{i or ''}"): one for i, one in enumerate(functions)}
        if len(named) < len(functions):
            raise UsageError("two variants have one name: give them in a dict, under others")
    for name, function in named.items():
        if not callable(function):
            raise UsageError(
                f"{name} is a {type(function).__name__}, and a variant is a function. "
                "To check a result that you have, call assay.assert_close"
            )
    if not named:
        raise UsageError("there is no variant")
    return named


def gradients_wanted(reference: Function, arguments: Arguments) -> list[str]:
    names = [name for name, x in arguments.arrays.items() if getattr(x, "requires_grad", False)]
    if not names or not sys.modules["torch"].is_grad_enabled():
        return []
    with settings_kept(None, [reference]):
        copies = (x.clone() for x in arguments.arrays.values())
        outputs = outputs_of(arguments.taking_arrays(reference)(*copies))
    return names if any(getattr(y, "requires_grad", False) for y in outputs.values()) else []


def declare_variant(
    problem: ExampleProblem, arguments: Arguments, name: str, function: Function, **options: Any
) -> None:
    wanted = parameters_in(function)
    offered = [one for one in options.get("tune") or () if one in wanted]
    out = wanted.get("out")
    is_free = out and "out" not in arguments.given[1] and out.default is inspect.Parameter.empty
    if is_free and list(wanted).index("out") >= len(arguments.given[0]):
        offered.append("out")
    device = "cpu" if problem.gpu is None else "gpu"
    declare = declarations.variant(
        problem.name, name=name, device=device, **{"arrays": problem.library, **options}
    )
    declare(arguments.taking_arrays(function, offered))


def examined(
    variants: Functions,
    reference: Function,
    inputs: Sequence[Any],
    kwargs: Mapping[str, Any] | None,
    options: dict[str, Any],
    **job: Any,
) -> Results:
    functions = by_name(variants)
    if not callable(reference):
        raise UsageError(f"the reference is a {type(reference).__name__}, and must be a function")
    for option in options.keys() - {*OF_VARIANTS, *OF_PROBLEMS}:
        raise UsageError(
            f"there is no option {option}. Arguments for the functions go into kwargs={{...}}"
        )
    arguments = Arguments(reference, inputs, kwargs or {})
    if not arguments.arrays:
        raise UsageError(
            "there is no array among the inputs. Give the functions their arrays as arguments, so "
            "that assay can call them with others"
        )
    of_problem = {name: options.pop(name) for name in OF_PROBLEMS if name in options}
    if "backward" not in of_problem:
        of_problem["backward"] = gradients_wanted(reference, arguments)
    if callable(of_problem.get("unspecified")):
        of_problem["unspecified"] = arguments.taking_arrays(of_problem["unspecified"], named=False)
    engine = importlib.import_module("..bridge.in_process", __package__)
    first = len(declarations.declared)
    with settings_kept(gpu_of(arguments.arrays), [reference, *functions.values()]):
        try:
            problem = ExampleProblem(reference, arguments, of_problem)
            for name, function in functions.items():
                declare_variant(problem, arguments, name, function, **options)
            made = [one for one in declarations.declared[first:] if isinstance(one, Variant)]
        finally:
            del declarations.declared[first:]
        return Results(engine.examine(problem, made, problem.gpu, **job))


def run(
    variants: Functions,
    reference: Function,
    *inputs: Any,
    kwargs: Mapping[str, Any] | None = None,
    samples: int | None = None,
    warm: bool = False,
    probes: bool = True,
    **options: Any,
) -> Results:
    """Checks each variant against `reference(*inputs, **kwargs)`, and times those that are right.

    `variants` is a function, a list of them, or a dict by name. `options` are those of a variant
    (accuracy, assumes, destroys, tune, arrays) and of a problem (rtol, atol, backward, unordered,
    unspecified, domain). If an input requires a gradient, the backward is checked and timed too.
    """
    if samples is not None and not (isinstance(samples, int) and 1 <= samples <= 100_000):
        raise UsageError(f"samples must be a whole number from 1 to 100000, not {samples!r}")
    job = {"timed": True, "samples": samples or 0, "warm": bool(warm), "probes": bool(probes)}
    return examined(variants, reference, inputs, kwargs, options, **job)


def failure_of(results: Results, message: str) -> AssertionError:
    error = AssertionError(message)
    vars(error)["results"] = results
    return error


def validate(
    variants: Functions,
    reference: Function,
    *inputs: Any,
    kwargs: Mapping[str, Any] | None = None,
    **options: Any,
) -> Results:
    """Looks for an input on which a variant is wrong, and raises AssertionError with the smallest.

    The arguments are those of assay.run. Nothing is timed. The error has the `results` too, unless
    a fault of the GPU has ended the search.
    """
    __tracebackhide__ = True
    job = {"timed": False, "samples": 0, "warm": False, "probes": True}
    results = examined(variants, reference, inputs, kwargs, options, **job)
    failures = [
        f"{case.status} ({case.variant}{', backward' * (case is not first)}): {case.reason}"
        for first in results.values()
        for case in (first, first.backward)
        if case
        and case.status != "pass"
        and not (case.status == "skipped" and "tuning" in vars(case))
    ]
    if failures:
        raise failure_of(results, "\n".join(failures))
    return results
