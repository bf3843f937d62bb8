"""A problem that is only a reference and example inputs, as assay.run and assay.validate get."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, cast

from ..errors import UsageError
from ..frameworks.arrays import (
    INDICES,
    as_bytes,
    as_declared,
    copied,
    dtype_name,
    is_floating,
    is_tensor,
    library_of,
    on_gpu,
    to_host,
)
from ..probes import catalog
from ..probes.traits import Provenance, Traits, traits_of
from .calling import POSITIONAL, parameters_in
from .declarations import Problem
from .nesting import flattened, members_of, outputs_of, rebuilt
from .parameters import Parameter


def plain_name(function: Any, default: str) -> str:
    name = getattr(function, "__name__", type(function).__name__)
    return name if re.fullmatch(r"\w+", name, re.ASCII) else default


def library_name(array: Any) -> str:
    return (
        "torch" if is_tensor(array) else type(array).__module__.partition(".")[0].partition("_")[0]
    )


def numbers_in(value: Any) -> Iterator[int]:
    if isinstance(value, int):
        yield value
    for _, member in members_of(value):
        yield from numbers_in(member)


class Arguments:
    """Those of the caller, in which other arrays can take the place of the examples."""

    def __init__(self, reference: Any, inputs: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        names = [name for name, one in parameters_in(reference).items() if one.kind in POSITIONAL]
        names += ["x" if len(inputs) == 1 else f"x{i}" for i in range(len(names), len(inputs))]
        self.given = (tuple(inputs), dict(kwargs))
        self.arrays = flattened({**dict(zip(names, inputs, strict=False)), **kwargs}, "")

    def taking_arrays(
        self, function: Any, offered: Sequence[str] = (), named: bool = True
    ) -> Callable[..., Any]:
        """It takes the arrays in order, and passes on what is `offered` by name."""

        def adapted(*arrays: Any, **more: Any) -> Any:
            inputs, kwargs = rebuilt(self.given, iter(arrays))
            result = function(*inputs, **kwargs, **more)
            return outputs_of(result) or None if named else result

        kinds = inspect.Parameter
        wanted = [kinds("arrays", kinds.VAR_POSITIONAL)]
        wanted += [kinds(name, kinds.KEYWORD_ONLY) for name in offered]
        vars(adapted)["__signature__"] = inspect.Signature(wanted)
        adapted.__doc__ = function.__doc__ if inspect.isfunction(function) else None
        return adapted


def resized(x: Any, shape: list[int]) -> Any:
    """Its elements again and again, with its axes in the same order in memory."""
    xp, dtype, x = library_of(x), dtype_name(x), as_bytes(x)
    order = sorted(range(x.ndim), key=lambda axis: -x.stride(axis)) if is_tensor(x) else []
    for axis in sorted(range(x.ndim), key=lambda axis: shape[axis] / max(x.shape[axis], 1)):
        if shape[axis] != x.shape[axis]:
            where = {"device": x.device} if is_tensor(x) else {}
            places = xp.arange(shape[axis], **where) % x.shape[axis]
            x = x.index_select(axis, places) if is_tensor(x) else x.take(places, axis)
    if not is_tensor(x):
        return x
    x = x.permute(order).contiguous().permute([order.index(axis) for axis in range(x.ndim)])
    return as_declared(x, dtype)


def on_the_gpu(reference: Callable[..., Any], library: str) -> Callable[..., Any]:
    """It takes and gives NumPy's arrays, as the harness has a reference that is not PyTorch's."""
    upload = sys.modules["cupy"].asarray if library == "cupy" else lambda x: x

    def adapted(*arrays: Any) -> Any:
        copies = [upload(x) for x in arrays]
        outputs = reference(*copies)
        for x, copy in zip(arrays, copies, strict=True):
            x[...] = to_host(copy)
        return outputs and {name: to_host(y) for name, y in outputs.items()}

    return adapted


class ExampleProblem(Problem):
    """Axes of equal length are one size."""

    def __init__(self, reference: Any, arguments: Arguments, options: dict[str, Any]) -> None:
        arrays = arguments.arrays
        self.library = library_name(next(iter(arrays.values())))
        self.examples = {n: x.detach() if is_tensor(x) else to_host(x) for n, x in arrays.items()}
        adapted = arguments.taking_arrays(reference)
        if self.library not in ("torch", "numpy"):
            adapted = on_the_gpu(adapted, self.library)
        self.gpu = gpu_of(arrays)
        super().__init__(plain_name(reference, "kernel"), lambda: None, adapted, **options)
        if self.library != "torch" and self.tolerance is None:
            raise UsageError(
                f"the inputs are {self.library}'s, and a bound can be derived only where they and "
                "the reference are PyTorch's. Give a plain tolerance instead: rtol= and atol="
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.traits = traits_of(self.examples, self.domain, self.provenance())
        self.sizes_by_extent = self.free_sizes(set(numbers_in(arguments.given)))
        self.parameters = [*self.sizes_by_extent.values(), *self.parameters]
        self.inputs = self.at_sizes
        self.own_seed: int | None = None

    def provenance(self) -> Provenance:
        """It also raises what the reference does, where the caller can see that."""
        if self.library != "torch":
            self.reference(*(x.copy() for x in self.examples.values()))
            return Provenance()
        origins = importlib.import_module("..probes.origins", __package__)
        found = origins.provenance_of(
            lambda: self.examples, lambda made: self.reference(*made.values())
        )
        return cast("Provenance", found)

    def free_sizes(self, numbers: set[int]) -> dict[int, Parameter]:
        """Not one that an argument repeats, or that an input's structure depends on."""
        pinned, least = numbers | {0, 1}, {}
        for name, x in self.examples.items():
            traits, floating = self.traits[name], is_floating(dtype_name(x))
            if traits.kind == "patterned":
                pinned |= set(x.shape[-1:])
            elif traits.kind not in ("free", "mask") and not floating:
                whole = as_bytes(x)
                pinned |= (
                    {*x.shape, int(whole.max()), int(whole.sum())} if 0 not in x.shape else set()
                )
            elif traits.kind == "fixed" and "float8" not in dtype_name(x):
                pinned |= set(x.shape[-1:]) if traits.seen[0] != traits.seen[1] else set()
            if dtype_name(x) in INDICES and 0 not in x.shape:
                least[name] = int(x.max())  # an index past an axis is a fault of the GPU
        sizes: dict[int, Parameter] = {}
        for name, x in self.examples.items():
            for axis, extent in enumerate(x.shape):
                floor = max((min(n + 1, extent) for n in least.values() if n <= extent), default=0)
                if extent not in pinned:
                    sizes.setdefault(extent, Parameter(f"{name}_dim{axis}", extent, least=floor))
        return sizes

    def at_sizes(self, **sizes: int) -> dict[str, Any]:
        """The examples of a call"""
        extents = {extent: sizes[one.name] for extent, one in self.sizes_by_extent.items()}
        made = {}
        for name, x in self.examples.items():
            shape = [extents.get(extent, extent) for extent in x.shape]
            # Where only shapes are wanted, indexing a tensor gives one without elements.
            here = x[...] if is_tensor(x) else x.copy()
            made[name] = here if shape == list(x.shape) else resized(here, shape)
        return made

    @contextlib.contextmanager
    def seeding(self, seed: int) -> Iterator[None]:
        """Only a backward's incoming gradient is drawn. Other GPUs' generators are left alone."""
        if self.library == "torch":
            torch = sys.modules["torch"]
            torch.default_generator.manual_seed(seed)
            if self.gpu is not None:
                torch.cuda.manual_seed(seed)
        yield

    def for_seed(self, made: dict[str, Any], seed: int) -> dict[str, Any]:
        """The first seed gives the examples. Any other gives a decoy."""
        self.own_seed = seed if self.own_seed is None else self.own_seed
        if seed == self.own_seed:
            return made
        return {name: decoy_of(name, x, self.traits[name]) for name, x in made.items()}


def decoy_of(name: str, x: Any, traits: Traits) -> Any:
    if traits.kind in ("fixed", "mask", "offsets"):
        return x
    axis = next((axis for axis, extent in enumerate(x.shape) if extent > 1), None)
    rolls = axis is not None and traits.kind != "patterned" and not traits.keeps_zeros
    other = library_of(x).roll(as_bytes(x), 1, axis) if rolls else copied(x)
    if is_floating(dtype_name(x)):
        catalog.apply(
            {"name": "scaled", "power": -1, "inputs": {name: asdict(traits)}}, {name: other}
        )
    return as_declared(other, dtype_name(x))


def gpu_of(arrays: Mapping[str, Any]) -> int | None:
    def place_of(x: Any) -> tuple[str, int | None]:
        index = x.device.index if is_tensor(x) else getattr(getattr(x, "device", None), "id", 0)
        return library_name(x), index if on_gpu(x) else None

    places = {name: place_of(x) for name, x in arrays.items()}
    if len(set(places.values())) > 1:
        found = (
            f"{n} is {kind}'s on {'the CPU' if gpu is None else f'GPU {gpu}'}"
            for n, (kind, gpu) in places.items()
        )
        raise UsageError(f"the inputs must be of one library and on one device: {', '.join(found)}")
    return next(iter(places.values()))[1]
