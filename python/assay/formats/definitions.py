"""A definition of SOL-ExecBench or FlashInfer-Bench, with its workloads, as a problem."""

from __future__ import annotations

import collections
import json
import linecache
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from ..api.calling import parameters_in
from ..errors import UsageError
from ..frameworks.arrays import ELEMENT_BYTES
from ..frameworks.seeding import IMPORT_SEED, seeded
from . import indexers
from .blobs import stored_tensor
from .doubles import without_doubles
from .draws import fixed_number, meaning_of, random_tensor, shifting_seeds
from .files import Record, plain_name
from .listed import ListedProblem, Params
from .sampling import FILTERS, Sampling
from .workloads import Row, rows_of

TYPE_NAMES = {"float4_e2m1": "float4_e2m1fn_x2", "float8_e8m0": "float8_e8m0fnu"}
# The parameter that tells apart workloads with the same axes.
INSTANCE = "instance"


class Tensor:
    """An input or an output. One without a shape is a Python number."""

    def __init__(self, record: Record, axes: Mapping[str, Record]) -> None:
        self.is_number = record.members.get("shape") is None
        self.extents = record.strings("shape", [])
        self.about = record.get("description", str, "").lower()
        for extent in self.extents:
            if extent not in axes and not extent.isdecimal():
                raise UsageError(f"{record.place} has the axis {extent}, which is not defined")
        given = record.get("dtype", str)
        name = TYPE_NAMES.get(given, given)
        self.dtype = getattr(torch, name, None)
        if not isinstance(self.dtype, torch.dtype) or not (self.is_number or name in ELEMENT_BYTES):
            raise UsageError(f"{record.place}: the dtype {given} is not supported")

    def shape(self, sizes: Mapping[str, int]) -> list[int]:
        return [sizes[extent] if extent in sizes else int(extent) for extent in self.extents]


def scope_of(code: str, path: Path) -> dict[str, Any]:
    name = f"{path}::reference"
    linecache.cache[name] = len(code), None, code.splitlines(keepends=True), name  # for tracebacks
    scope = {"__name__": "reference"}
    with seeded(IMPORT_SEED):
        exec(compile(code, name, "exec", dont_inherit=True), scope)
    return scope


class Definition(ListedProblem):
    """The variable axes are the parameters."""

    draws_on_gpu = True

    def __init__(self, record: Record, path: Path, given: Sequence[Row]) -> None:
        self.own_name = record.get("name", str)
        self.operation = record.get("op_type", str, "")
        self.axes = record.by_name("axes")
        for axis in self.axes.values():
            if (kind := axis.get("type", str)) not in ("const", "var", "expr"):
                raise UsageError(f'{axis.place}: axes of type "{kind}" are not supported')
        self.variable = [name for name, one in self.axes.items() if one.members["type"] == "var"]
        self.ins, self.outs = (
            {name: Tensor(one, self.axes) for name, one in record.by_name(key).items()}
            for key in ("inputs", "outputs")
        )
        # FlashInfer-Bench too goes by this name, and has its judge outside the definition.
        self.is_indexer = self.own_name.startswith("dsa_topk_indexer")
        if self.is_indexer and set(self.ins) != set(indexers.INPUTS):
            raise UsageError(f"a top-k indexer needs the inputs {', '.join(indexers.INPUTS)}")
        scope = scope_of(record.get("reference", str), path)
        maker = record.get("custom_inputs_entrypoint", str, "")
        for name in filter(None, ("run", maker)):
            if not callable(scope.get(name)):
                raise UsageError(f"its reference defines no function {name}")
        self.make_custom = scope.get(maker)
        # As after a tool has sorted the keys. A compiled solution gets the inputs by their places.
        takes = list(parameters_in(scope["run"]))
        if set(takes) == set(self.ins) and takes != list(self.ins) == sorted(takes):
            raise UsageError(f'its "inputs" must be in the order of run({", ".join(takes)})')

        rows = rows_of(self.own_name, path, given)
        self.rows: dict[tuple[int, ...], list[Row]] = collections.defaultdict(list)
        listed = [self.add(row) for row in rows]
        if all(one[INSTANCE] == "1" for one in listed):
            listed = [{name: one[name] for name in self.variable} for one in listed]
        smallest = sorted(listed, key=lambda one: math.prod(one[x] for x in self.variable))
        files = [path, *dict.fromkeys(row.path for row in rows)]
        super().__init__(
            plain_name(self.own_name), self.returning(scope["run"]), files, smallest, listed
        )
        if all(one.dtype != torch.float64 for one in self.outs.values()):
            self.for_bounds = without_doubles(self.reference, record.get("reference", str))
        stored = [x for x in self.ins if any(row.kind_of(x) == "safetensors" for row in rows)]
        self.domain = dict.fromkeys(map(self.input_name, stored), "fixed")
        if self.is_indexer:
            self.own_check, self.domain[indexers.CACHE] = indexers.check_for, "fixed"
        if self.draws_tokens(record.get("reference", str)):
            sampling = Sampling(self.reference, list(self.ins))
            self.for_bounds, self.domain["probs"] = sampling.one_answer, "fixed"
            self.own_check, self.own_trial = sampling.check_for, sampling.trial

    def draws_tokens(self, code: str) -> bool:
        """One for each row of probs, with filters that have a number for each row."""
        extents = self.ins["probs"].extents if "probs" in self.ins else []
        others = [*(self.ins[x] for x in FILTERS if x in self.ins), *self.outs.values()]
        return (
            self.operation == "sampling"
            and "multinomial" in code
            and (len(extents), len(self.outs), len(others)) == (2, 1, len(self.ins))
            and extents[0] in self.variable
            and all(one.extents == extents[:1] for one in others)
        )

    def add(self, row: Row) -> Params:
        place = row.record.place
        for name in set(self.variable) - set(row.axes):
            raise UsageError(f"{place} gives no size for the axis {name}")
        for name in set(row.sources) - set(self.ins):
            raise UsageError(f"{place} has the input {name}, which {self.own_name} lacks")
        if self.make_custom is None and "custom" in map(row.kind_of, self.ins):
            raise UsageError(f"{place} has custom inputs, but there is no custom_inputs_entrypoint")
        self.sizes_at(row.axes)
        alike = self.rows[tuple(row.axes[name] for name in self.variable)]
        alike.append(row)
        return {**{name: row.axes[name] for name in self.variable}, INSTANCE: str(len(alike))}

    def row_at(self, params: Params) -> Row | None:
        alike = self.rows.get(tuple(params[name] for name in self.variable), [])
        position = int(params.get(INSTANCE, 1)) - 1
        return alike[position] if position < len(alike) else None

    def origin(self, solution: str, params: Params) -> list[str]:
        row = self.row_at(params)
        return [self.own_name, solution, json.dumps(row.record.members)] if row else ["", "", ""]

    def sizes_at(self, params: Params) -> dict[str, int]:
        sizes = {name: params[name] for name in self.variable}
        kinds = {name: axis.members["type"] for name, axis in self.axes.items()}
        sizes |= {x: self.axes[x].get("value", int) for x in kinds if kinds[x] == "const"}
        for name in (x for x in kinds if kinds[x] == "expr"):
            expression = self.axes[name].get("expression", str)
            try:
                size = eval(expression, {"__builtins__": {}}, sizes)
                sizes[name] = int(size)
            except Exception as error:
                raise UsageError(f"the axis {name} is {expression}: {error}") from None
            if size != sizes[name] or size < 0:
                raise UsageError(f"the axis {name} is {expression}, and {size} is no size")
        return sizes

    def input_name(self, name: str) -> str:
        """`out` is where a variant writes."""
        return plain_name(name) + ("_" if name in ("out", "inputs") else "")

    def drawn(self, name: str, shape: list[int], row: Row) -> Any:
        tensor = self.ins[name]
        if tensor.is_number:  # which must be the same for every seed
            return fixed_number(name, tensor.dtype)
        if self.is_indexer and name == indexers.CACHE:
            return indexers.random_cache(shape, tensor.dtype)
        x = random_tensor(shape, tensor.dtype)
        if self.operation == "sampling" and name == "probs":
            return x.softmax(-1)
        goes_by_name = row.is_bare and x.is_floating_point() and x.element_size() > 1
        change = meaning_of(name, shape, tensor.about) if goes_by_name else None
        return change(x) if change else x

    def make_inputs(self, /, **params: Any) -> dict[str, Any]:
        """A definition from SOL-ExecBench or FlashInfer-Bench"""
        row = self.row_at(params) or next(iter(self.rows.values()))[0]
        sizes, device = self.sizes_at(params), torch.empty(0).device
        kinds = {name: row.kind_of(name) for name in self.ins}
        made = {x: row.sources[x].members["value"] for x in kinds if kinds[x] == "scalar"}
        custom = {}
        if self.make_custom and "custom" in kinds.values():
            with shifting_seeds():
                custom = self.make_custom(sizes | made, device)
        for name, kind in kinds.items():
            shape, dtype = self.ins[name].shape(sizes), self.ins[name].dtype
            if kind == "random":
                made[name] = self.drawn(name, shape, row)
            elif kind == "custom" and name not in custom:
                raise UsageError(f"custom_inputs_entrypoint gives no {name}")
            elif kind == "custom":
                made[name] = custom[name]
            elif kind == "safetensors" and device.type == "meta":
                made[name] = torch.empty(shape, dtype=dtype)
            elif kind == "safetensors":
                made[name] = stored_tensor(row.sources[name], row.path, shape, dtype).to(device)
        return {self.input_name(name): made[name] for name in self.ins}

    def stated_outputs(self, params: Params) -> dict[str, Any]:
        sizes = self.sizes_at(params)
        return {
            plain_name(name): torch.empty(one.shape(sizes), dtype=one.dtype, device="meta")
            for name, one in self.outs.items()
        }

    def outputs_in(self, result: Any, inputs: Sequence[Any]) -> Any:
        """By name, with tensors for numbers. What does not fit the definition stays as it is."""
        if isinstance(result, Mapping) and result.keys() >= self.outs.keys():
            result = [result[name] for name in self.outs]
        values = result if isinstance(result, (tuple, list)) else [result]
        if result is None or isinstance(result, Mapping) or len(values) != len(self.outs):
            return result
        named = {}
        for (name, one), value in zip(self.outs.items(), values, strict=True):
            named[plain_name(name)] = value
            if isinstance(value, (int, float)):
                device = next((x.device for x in inputs if torch.is_tensor(x)), None)
                named[plain_name(name)] = torch.tensor(value, dtype=one.dtype, device=device)
        return named

    def in_listed_order(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """One that names all the inputs, but in another order, gets each by its name."""
        listed = list(self.ins)
        takes = list(parameters_in(function))[: len(listed)]
        if takes == listed or set(takes) != set(listed):
            return function
        places = [listed.index(name) for name in takes]
        return lambda *given: function(*(given[at] for at in places), *given[len(places) :])

    def returning(self, function: Callable[..., Any]) -> Callable[..., Any]:
        function = self.in_listed_order(function)

        def launch(*inputs: Any) -> Any:
            with torch.no_grad():
                return self.outputs_in(function(*inputs), inputs)

        return launch

    def writing(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """For one that takes its outputs after its inputs."""
        function = self.in_listed_order(function)

        def launch(*inputs: Any, out: Any) -> None:
            held = out.values() if isinstance(out, Mapping) else out
            with torch.no_grad():
                function(*inputs, *([out] if torch.is_tensor(out) else held))

        return launch
