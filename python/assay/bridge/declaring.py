"""A Python problem or variant in the harness's terms."""

from __future__ import annotations

import contextlib
import sys
from dataclasses import replace
from typing import Any

from ..api.calling import parameters_in
from ..api.declarations import Problem, Variant
from ..errors import UsageError
from ..frameworks.arrays import form_of, is_array, is_tensor
from .workloads import Description, Forms, Workload


def try_describing(workload: Workload) -> Description | None:
    """None if the user's code fails. Solving then meets that again, and reports it."""
    try:
        return workload.describe()
    except UsageError as error:
        raise UsageError(f"{workload.problem.name}: {error}") from None
    except Exception:
        return None


def forms_in(described: Description | None) -> Forms:
    return {**described.inputs, **described.outputs} if described else {}


def doubled_forms(problem: Problem, params: dict[str, Any], param: str) -> Forms:
    """Where a description costs no arithmetic, of all arrays; otherwise of the inputs alone."""
    workload = Workload(problem, {**params, param: 2 * params[param]}, has_gpu=False)
    with contextlib.suppress(Exception):
        made = {
            name: value for name, value in workload.make_inputs("meta").items() if is_array(value)
        }
        if all(map(is_tensor, made.values())):
            with contextlib.suppress(Exception):
                return forms_in(workload.describe_on("meta"))
        return {name: form_of(value) for name, value in made.items()}
    return {}


def extents_of(
    problem: Problem, defaults: dict[str, Any], forms: Forms
) -> dict[str, list[int | str]]:
    """Each extent as the parameter that it equals, or else as its size at the defaults."""
    sizes = {name: value for name, value in defaults.items() if isinstance(value, int)}
    extents: dict[str, list[int | str]] = {
        name: list(form["shape"]) for name, form in forms.items()
    }
    for param, size in sizes.items():
        if not any(size in form["shape"] for form in forms.values() if size > 0):
            continue
        # Where two parameters are equal, changing one tells them apart.
        shared = list(sizes.values()).count(size) > 1
        moved = doubled_forms(problem, defaults, param) if shared else forms
        for name in moved.keys() & forms.keys():
            for axis, extent in enumerate(moved[name]["shape"][: len(extents[name])]):
                if forms[name]["shape"][axis] == size and extent == (2 * size if shared else size):
                    extents[name][axis] = param
    return extents


def problem_declared(problem: Problem) -> dict[str, Any]:
    """All that can be said without running its code."""
    return {
        "name": problem.name,
        "about": (problem.inputs.__doc__ or "a problem in Python").strip().partition("\n")[0],
        "params": [one.declared() for one in problem.parameters],
        "has_trial": problem.own_trial is not None,
        "suites": {name: problem.suite(name) for name in problem.suites},
    }


def other_choices(problem: Problem, defaults: dict[str, Any], has_gpu: bool) -> list[Description]:
    """A phase has arrays of its own, and a choice may decide whether an input is changed."""
    found = []
    for one in problem.parameters:
        for value in list(one.choices or ())[1:]:
            workload = Workload(problem, {**defaults, one.name: value}, has_gpu)
            if workload.is_backward:
                found.append(try_describing(workload))
            elif "torch" in sys.modules and not problem.inputs_are_scratch:
                with contextlib.suppress(Exception):
                    found.append(workload.describe_on("meta"))
    return [one for one in found if one]


def other_arrays(default: Workload, described: Description) -> list[Description]:
    """At sizes where there are more of them. Of the inputs alone, if the reference needs values."""
    found: list[Description] = []
    for params in default.problem.with_other_arrays(described.constants):
        workload = default.resized(params)
        with contextlib.suppress(Exception):
            made = workload.make_inputs("meta").items()
            inputs = {name: form_of(value) for name, value in made if is_array(value)}
            if not any(inputs.keys() <= one.inputs.keys() for one in [described, *found]):
                found.append(replace(described, inputs=inputs))
                found.append(workload.describe_on("meta"))
    return found


def arrays_declared(problem: Problem, has_gpu: bool) -> dict[str, Any]:
    defaults = {one.name: one.default for one in problem.parameters}
    default = Workload(problem, defaults, has_gpu)
    described = try_describing(default)
    forms = forms_in(described) or {"out": {"dtype": "float32", "shape": [0]}}
    extents = extents_of(problem, defaults, forms)
    every = [described, *other_arrays(default, described)] if described else []
    every += other_choices(problem, defaults, has_gpu) if described else []
    for name, form in forms_in(every[-1] if problem.backward and every else None).items():
        like = name.removeprefix("grad_")
        extents.setdefault(name, extents.get(like) or list(form["shape"]))
    absent = {name: form for one in every for name, form in forms_in(one).items()}
    types = {
        one.default: one.name
        for one in problem.parameters
        if one.choices and "float" in str(one.default)
    }
    return {
        "defaults": defaults,
        "forms": forms,
        "arrays": [
            {
                "name": name,
                "input": any(name in one.inputs for one in every),
                "output": not every or any(name in one.outputs for one in every),
                "dtype": form["dtype"],
                "dtype_param": types.get(form["dtype"], ""),
                "extents": extents.get(name, [0]),
            }
            for name, form in {**absent, **forms}.items()
        ],
    }


def variant_declared(variant: Variant, key: tuple[str, int]) -> dict[str, Any]:
    wanted = parameters_in(variant.function)
    for name in variant.settings:
        if name not in wanted:
            raise UsageError(
                f"{variant.name} does not take '{name}', so tuning it would change nothing"
            )
    return {
        "key": key,
        "problem": variant.problem,
        "name": variant.name,
        "idea": variant.idea,
        "accuracy": variant.accuracy,
        "device": variant.device,
        "tuning": variant.tuning,
        "assumes": list(variant.assumes),
        "is_solution": variant.solution_file is not None,
        "has_origin": variant.origin is not None,
    }
