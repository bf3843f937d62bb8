"""The verbs by which the harness makes and judges a Python problem's probes."""

from __future__ import annotations

import contextlib
import functools
import importlib
import itertools
import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from typing import Any, cast

from ..api.calling import parameters_in
from ..api.parameters import Value
from ..frameworks.arrays import (
    Buffer,
    as_bytes,
    buffer_of,
    in_c_order,
    is_array,
    on_gpu,
    to_host,
    view,
)
from ..probes import catalog, huge, layouts, patterns
from ..probes.catalog import Probe
from ..probes.floats import Change
from ..probes.question import Question
from ..probes.traits import Provenance, Traits, traits_of
from .loading import Loaded
from .solving import Buffers, drawn, giving_back_gpu_memory, masks_of, referee_for, witness_of
from .workloads import Workload, placed_on

Params = Mapping[str, Value]


def viewed(workload: Workload, buffers: Buffers) -> dict[str, Any]:
    described = workload.describe()
    return {name: as_bytes(view(buffers[name], described.framework)) for name in described.inputs}


def provenance_in(workload: Workload, device: str) -> Provenance:
    described = workload.describe()
    if described.framework != "torch":
        # An input that the reference does not name may be made from any other.
        named = parameters_in(workload.problem.reference_for(workload.params))
        unread = set(described.inputs) - set(named) if set(named) & set(described.inputs) else ()
        why = f"it may have to agree with {' and '.join(sorted(unread))}"
        return Provenance({name: why for name in described.inputs if unread and name not in unread})
    origins = importlib.import_module("..probes.origins", __package__)

    def traced(place: str) -> Provenance:
        def forward(inputs: Mapping[str, Any]) -> None:
            with placed_on(place):
                workload.forward(inputs)

        make = functools.partial(workload.make_inputs, place if place == "meta" else None)
        return cast("Provenance", origins.provenance_of(make, forward))

    with contextlib.suppress(Exception):
        return traced("meta")
    with workload.problem.seeding(0):
        return traced(device)


def run_without_values(workload: Workload, strides: Mapping[str, list[int]]) -> None:
    """Raises whatever the reference does, also where it needs values or is NumPy's."""
    made = workload.make_inputs("meta")
    if not all(x.is_meta for x in made.values() if is_array(x)):
        raise TypeError("its inputs are not PyTorch's")
    for name in strides.keys() & made.keys():
        made[name] = made[name].new_empty_strided(made[name].shape, strides[name])
    with placed_on("meta"):
        workload.forward(made)


def worked_out(workload: Workload) -> float | None:
    """The elements of the inputs and of all that the forward makes of them, if that can be told."""
    with contextlib.suppress(Exception):
        cost = importlib.import_module("..probes.cost", __package__)
        return float(cost.elements_made_by(lambda: run_without_values(workload, {})))
    return None


def input_elements(workload: Workload) -> float:
    for device in ("meta", "cpu"):
        with contextlib.suppress(Exception):
            made = workload.make_inputs(device).values()
            return float(sum(math.prod(x.shape) for x in made if is_array(x)))
    return 0  # it has no such input, which making the probe will find


def cost_of(workload: Workload) -> float:
    return worked_out(workload) or input_elements(workload)


def layout_probes(
    workload: Workload, family: str, arrays: dict[str, Any], traits: dict[str, Traits]
) -> Iterator[Probe]:
    described = workload.describe()
    can_tell = described.framework == "torch" and worked_out(workload) is not None
    for name, x in arrays.items():
        shape, given = list(x.shape), described.strides.get(name)
        names = ["shifted"] if family == "alignment" else layouts.layouts_for(shape, bool(given))
        manners: list[dict[str, Any]] = [{"name": one, "input": name} for one in names]
        long = [axis for axis, extent in enumerate(shape) if extent > 1]
        change = catalog.aimed({"name": "broadcast"}, arrays, {name: traits[name]})
        if family == "layouts" and long and change["inputs"] and name not in described.changed:
            # The gradient of a sum is one number.
            choices = [long[:1], *([long] if name in described.incoming.values() else [])]
            manners += [{"name": "broadcast", "input": name, "axes": axes} for axes in choices]
        for manner in manners if 0 not in shape else []:
            try:
                if can_tell:
                    run_without_values(workload, {name: layouts.strides_in(manner, shape, given)})
            except Exception:
                continue  # the reference is the witness
            own = {**change, "axes": manner["axes"]} if "axes" in manner else None
            yield Probe(f"{name} {layouts.PHRASES[manner['name']]}", own, manner)


class ProbeVerbs:
    loaded: Loaded
    workloads: dict[str, Workload]
    workload: Callable[[str, Params], Workload]
    entered: Callable[[str], Any]
    side: Callable[[str, Params], dict[str, bool]]

    def __init__(self) -> None:
        # Each with its problem, and with what takes its outputs from the harness's.
        self.questions: dict[int, tuple[str, Question, Callable[[str, Buffer], Any]]] = {}
        self.question_numbers = itertools.count()
        self.provenances: dict[tuple[Value, ...], Provenance] = {}
        self.distinct: list[str] = []  # the indices that must stay so, of the last given input
        self.shown: dict[str, Any] = {}  # until the harness has copied it

    def device_for(self, problem: str, params: Params) -> str:
        return "cuda" if self.side(problem, params)["on_gpu"] else "cpu"

    def traits_in(self, problem: str, params: Params, arrays: dict[str, Any]) -> dict[str, Traits]:
        workload = self.workload(problem, params)
        numbers = [*workload.params.values(), *workload.describe().constants.values()]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # It is taken to be the same at any size.
            key = problem, *(x for x in params.values() if not isinstance(x, int))
            if key not in self.provenances:
                self.provenances[key] = provenance_in(workload, self.device_for(problem, params))
            constants = [x for x in numbers if isinstance(x, int)]
            return traits_of(arrays, workload.problem.domain, self.provenances[key], constants)

    def list_probes(
        self, problem: str, params: Params, family: str, inputs: Buffers, axes: list[str]
    ) -> dict[str, Any]:
        workload = self.workload(problem, params)
        with giving_back_gpu_memory():
            arrays = viewed(workload, inputs)
            if family == "huge":
                probes = huge.huge_probes(workload, axes, self.device_for(problem, params), cost_of)
                return {"probes": list(map(asdict, probes))}
            traits = self.traits_in(problem, params, arrays)
            if family in ("layouts", "alignment"):
                probes = list(layout_probes(workload, family, arrays, traits))
            else:
                probes = catalog.probes_of(family, arrays, traits)
        stores = any(
            one.stores_by_index for key, one in self.provenances.items() if key[0] == problem
        )
        self.distinct = [
            name for name, one in traits.items() if stores and one.kind == "permutable"
        ]
        return {"probes": list(map(asdict, probes))}

    def milder(self, problem: str, params: Params, change: Change) -> dict[str, Any]:
        return {"probes": list(map(asdict, catalog.milder(change)))}

    def harsher(self, problem: str, params: Params, change: Change) -> dict[str, Any]:
        return {"probes": list(map(asdict, catalog.harsher(change)))}

    def cost(self, problem: str, params: Params) -> dict[str, Any]:
        workload = self.workload(problem, params)
        elements = worked_out(workload)
        of_arrays_alone = elements is None
        return {
            "elements": input_elements(workload) if of_arrays_alone else elements,
            "of_arrays_alone": of_arrays_alone,
        }

    def foresee(self, problem: str, params: Params, change: Change) -> None:
        large = self.workload(problem, params)
        stretch, factor = huge.stretch_in(change, large)
        large.known = stretch.by(factor).known

    def alter(
        self, problem: str, params: Params, change: Change, inputs: Buffers
    ) -> dict[str, bool]:
        workload = self.workload(problem, params)
        arrays = viewed(workload, inputs)
        with giving_back_gpu_memory(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if change["name"] == "far end":
                stretch, factor = huge.stretch_in(change, workload)
                if not any(map(on_gpu, arrays.values())):
                    made = cost_of(stretch.small) - input_elements(stretch.small)
                    stretch.require_host_memory(stretch.factor_to_be_huge(), made)
                stretch.place(drawn(stretch.small, huge.SEED), arrays, factor, change["indices"])
                return {"altered": True}
            if "inputs" not in change:
                change = catalog.aimed(change, arrays, self.traits_in(problem, params, arrays))
            altered = catalog.apply(change, arrays)
            incoming = workload.describe().incoming
            masks = masks_of(workload, arrays, self.device_for(problem, params)) if incoming else {}
            for output in masks.keys() & incoming.keys():  # nothing may depend on those
                gradient = arrays[incoming[output]]
                gradient.masked_fill_(masks[output].to(gradient.device), 0)
        return {"altered": altered or "extent" in change}

    def pose(
        self,
        problem: str,
        params: Params,
        change: Change | None,
        inputs: Buffers,
        outputs: list[str],
        is_of_sizes: bool,
    ) -> dict[str, int]:
        workload = self.workload(problem, params)
        framework, device = workload.describe().framework, self.device_for(problem, params)
        stretch, judged = None, outputs
        if change and change["name"] == "far end":
            stretch, judged = huge.stretch_in(change, workload)[0], change["outputs"]
            workload = stretch.small
        with giving_back_gpu_memory():
            arrays = drawn(workload, huge.SEED) if stretch else viewed(workload, inputs)
            if is_of_sizes and any(map(patterns.hides_a_row_by_chance, arrays.values())):
                raise ValueError("that is for the probes of what is empty")
            if not all(
                patterns.are_distinct(arrays[name].reshape(1, -1)) for name in self.distinct
            ):
                raise ValueError("indices collide at this size, so it has no one answer")
            tolerance = self.loaded.tolerance or workload.problem.tolerance
            referee = referee_for(workload, arrays, outputs, tolerance, device)
            witness = witness_of(workload, dict(zip(arrays, referee.inputs, strict=True)), device)
        if any(0 in x.shape for x in arrays.values()) and any(
            (y != y).any() for y in witness.values()
        ):
            raise ValueError("it has no answer, as a mean of nothing has none")
        witness = {name: arrays[name] for name in outputs if name in arrays} | witness

        def taken(name: str, buffer: Buffer) -> Any:
            if stretch is None:
                return view(buffer, framework)
            return (
                stretch.far_end(name, view(buffer, framework)) if name in judged else witness[name]
            )

        number = next(self.question_numbers)
        changed = [list(arrays).index(name) for name in (change or {}).get("inputs", ())]
        keeps_nan = bool(change and change.get("value") == "nan")
        self.questions[number] = problem, Question(referee, witness, changed, keeps_nan), taken
        return {"question": number}

    def judge_probe(self, question: int, accuracy: str, outputs: Buffers) -> dict[str, Any]:
        problem, posed, taken = self.questions[question]
        self.entered(problem)
        with giving_back_gpu_memory():
            got = {name: taken(name, outputs[name]) for name in posed.witness}
            reason = posed.judge(got, accuracy)
        return {"void": reason is None, "reason": reason or ""}

    def probe_answer(self, question: int) -> dict[str, Any]:
        witness = self.questions[question][1].witness
        self.shown = {name: in_c_order(to_host(x)) for name, x in witness.items()}
        return {name: buffer_of(x) for name, x in self.shown.items()}

    def drop_question(self, question: int) -> None:
        with giving_back_gpu_memory():
            del self.questions[question]
