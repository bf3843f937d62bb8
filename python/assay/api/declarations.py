"""What a user's file declares: problems, and variants of them or of compiled ones."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any, Literal, TypeVar, overload

from ..errors import UsageError
from ..frameworks.seeding import seeded
from .parameters import Parameter, choice, choice_name, parameters_of

Function = TypeVar("Function", bound=Callable[..., Any])
Framework = Literal["torch", "numpy", "cupy", "numba"]
Named = Mapping[str, Any]
Sizes = str | Sequence[str] | None
Domain = tuple[float, float] | Literal["fixed"]

MOST_COMBINATIONS = 256
# The sizes of the default `smoke` workload are at most this.
SMALL = 256


@dataclass
class Variant:
    problem: str
    name: str
    function: Callable[..., Any]
    device: str = "gpu"  # or "cpu"
    accuracy: str = ""
    arrays: Framework | None = None
    idea: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)  # one combination of `tune`
    prepares: bool = False  # the function takes the parameters, and returns the one to launch
    destroys: Sequence[str] = ()
    assumes: Sequence[str] = ()
    solution_file: Path | None = None  # with one, `function` only loads the real function
    gets_zeros: bool = False  # in the outputs that it writes, before each launch
    # For the parameters, what another project's files call the case: see Origin in results.hpp.
    origin: Callable[[Mapping[str, Any]], list[str]] | None = None

    @property
    def tuning(self) -> str:
        return ",".join(f"{name}={label(value)}" for name, value in sorted(self.settings.items()))


# In the order of their declarations, until the file that is being imported takes them.
declared: list[Problem | Variant] = []


def label(value: Any) -> str:
    """It becomes part of a case's id, and so of file names."""
    return re.sub(r"[^\w.+-]+", "_", choice_name(value), flags=re.ASCII).strip("_")


def names_in(option: str, given: Any) -> list[str]:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
        raise UsageError(f'{option} takes a list of names, such as ["x"], not {given!r}')
    return list(dict.fromkeys(names))


def combinations_of(tune: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    for name, values in tune.items():
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise UsageError(f"tune needs a list of values for '{name}'")
    if math.prod(map(len, tune.values())) > MOST_COMBINATIONS:
        raise UsageError(f"tune is past the limit of {MOST_COMBINATIONS} combinations")
    return [dict(zip(tune, values, strict=True)) for values in itertools.product(*tune.values())]


def variant(
    problem: str,
    *,
    name: str | None = None,
    device: str = "gpu",
    accuracy: str = "",
    tune: Mapping[str, Sequence[Any]] | None = None,
    arrays: Framework | None = None,
    destroys: Sequence[str] = (),
    assumes: Sequence[str] = (),
) -> Callable[[Function], Function]:
    """Makes a function a variant of `problem`, which may be written in Python or in C++.

    It gets the arrays, and any parameter or key of `tune` that it names. It returns its outputs, or
    writes them to `out`. `device` is "gpu" or "cpu". `accuracy` is one of the problem's classes,
    such as "tf32". `arrays` is the library whose arrays it gets, if not the one that it uses.
    `destroys` names the inputs that it may overwrite. `assumes` names what it needs and does not
    check, such as "contiguous"; probes that break that are not tried.
    """
    if not isinstance(problem, str):
        raise UsageError('assay.variant takes the name of a problem: @assay.variant("gemm")')
    if device not in ("gpu", "cuda", "cpu"):
        raise UsageError(f'a variant\'s device is "gpu" or "cpu", not {device!r}')
    if arrays not in (None, "torch", "numpy", "cupy", "numba"):
        raise UsageError(f"arrays must be torch, numpy, cupy or numba, not {arrays!r}")

    spoilt, assumed = names_in("destroys", destroys), names_in("assumes", assumes)

    def declare(function: Function) -> Function:
        own_name = name or getattr(function, "__name__", "<lambda>")
        if own_name == "<lambda>":
            raise UsageError("a variant that has no name of its own needs name=")
        idea = (inspect.getdoc(function) or "").partition("\n")[0].rstrip(".")
        side = "cpu" if device == "cpu" else "gpu"
        plain = Variant(
            problem, own_name, function, side, accuracy, arrays, idea, {}, False, spoilt, assumed
        )
        declared.extend(replace(plain, settings=one) for one in combinations_of(tune or {}))
        return function

    return declare


class Problem:
    """A job for kernels: its inputs, and a reference that gives the right outputs.

    `inputs` returns the arrays by name, and its keyword defaults are the problem's parameters.
    `reference` takes those arrays, and returns one array, a tuple or a dict. Each element's bound
    is derived from a PyTorch reference; `rtol` and `atol` replace that by a plain tolerance, which
    a NumPy reference needs. The suites are settings such as "rows=1,33 columns=7".

    An input that the reference changes is an output too. `backward` names the inputs whose
    gradients are judged and timed, in a phase of their own. `unordered` names the outputs that may
    come in any one order along their last axis. `unspecified` takes the inputs, and gives for each
    output a mask of the elements that may hold anything. `domain` gives, by input, the range in
    which probes keep its values, or "fixed".
    """

    inputs_are_scratch = False  # then one that the reference changes is no output
    results_are_scratch = False  # then a later call may overwrite what a variant has returned
    # In the place of a bound. Given the inputs, it gives what says why outputs are wrong, if so.
    own_check: Callable[[Named], Callable[[Named], str]] | None = None
    # Where outputs are random: given a solution to launch at will and an input, why it is wrong.
    own_trial: Callable[[Callable[[Named], Named], Named], str] | None = None
    draws_on_gpu = False  # whether `inputs` makes its tensors there by default, if there is one

    def __init__(
        self,
        name: str,
        inputs: Callable[..., Any],
        reference: Callable[..., Any],
        *,
        rtol: float | None = None,
        atol: float | None = None,
        smoke: Sizes = None,
        standard: Sizes = None,
        full: Sizes = None,
        awkward: Sizes = None,
        backward: Sequence[str] = (),
        unordered: Sequence[str] = (),
        unspecified: Callable[..., Any] | None = None,
        domain: Mapping[str, Domain] | None = None,
    ) -> None:
        if not callable(inputs) or not callable(reference):
            raise UsageError(f"the inputs and the reference of {name} must be functions")
        self.name = name
        self.inputs = inputs
        self.reference = reference
        self.tolerance = tolerance_of(rtol, atol)
        self.backward = names_in("backward", backward)
        self.unordered = names_in("unordered", unordered)
        if unspecified is not None and not callable(unspecified):
            raise UsageError("unspecified takes a function of the inputs, which gives masks")
        self.unspecified = unspecified
        self.domain = domains_in({} if domain is None else domain)
        self.parameters = parameters_of(inputs)
        if self.backward:
            self.parameters.append(choice("phase", "forward", ["backward"]))
        self.suites = {
            "smoke": smoke,
            "standard": standard,
            "full": full,
            "awkward": awkward,
            "sanitized": None,
            "own_sizes": [],
        }
        declared.append(self)

    @overload
    def variant(self, function: Function, /, **options: Any) -> Function: ...
    @overload
    def variant(self, /, **options: Any) -> Callable[[Function], Function]: ...
    def variant(self, function: Any = None, /, **options: Any) -> Any:
        """As assay.variant, with or without its options."""
        declare = variant(self.name, **options)
        return declare if function is None else declare(function)

    def reference_for(self, params: Mapping[str, Any]) -> Callable[..., Any]:
        return self.reference

    def build_reference(self, params: Mapping[str, Any], device: str) -> None:
        """Before it is solved on that device, and outside any trace."""

    def stated_outputs(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Tensors without values, if it can tell them where its reference needs values to run."""
        return {}

    def with_other_arrays(self, made: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
        """The parameters at which it may have arrays that `made`, its default input, lacks."""
        return []

    def seeding(self, seed: int) -> contextlib.AbstractContextManager[None]:
        return seeded(seed)

    def for_seed(self, made: dict[str, Any], seed: int) -> dict[str, Any]:
        """For a problem whose `inputs` draws nothing."""
        return made

    def suite(self, name: str) -> list[str]:
        if not self.backward:
            return self.sizes(name)
        both = "phase=forward,backward"
        return [
            one if "phase=" in one else f"{one} {both}".strip() for one in self.sizes(name) or [""]
        ]

    def sizes(self, name: str) -> list[str]:
        given = self.suites[name]
        if given is not None:
            return [given] if isinstance(given, str) else list(given)
        if name == "full":
            return self.sizes("standard")
        if name == "sanitized":
            return self.sizes("awkward") or small_workloads(self.parameters, odd=True)
        return small_workloads(self.parameters, odd=False) if name == "smoke" else []


def tolerance_of(rtol: float | None, atol: float | None) -> tuple[float, float] | None:
    if rtol is None and atol is None:
        return None
    pair = (float(rtol or 0), float(atol or 0))
    if not all(0 <= one < math.inf for one in pair):
        raise UsageError(f"rtol and atol must be finite and not negative, not {rtol} and {atol}")
    return pair


def small_workloads(parameters: list[Parameter], odd: bool) -> list[str]:
    """All sizes small, and then each in turn odd."""
    sizes = {one.name: one.default for one in parameters if isinstance(one.default, int)}
    small = {name: min(size, SMALL) for name, size in sizes.items()}
    workloads = [small]
    for name, size in sizes.items() if odd else []:
        workloads += [{**small, name: other} for other in (1, 33, 1031) if other < size]
    return [" ".join(f"{name}={size}" for name, size in one.items()) for one in workloads]


def domains_in(given: Any) -> dict[str, Domain]:
    usage = 'domain takes a range or "fixed" for each input, such as {"p": (0, 1)}'
    if not isinstance(given, Mapping):
        raise UsageError(f"{usage}, not {given!r}")
    domains: dict[str, Domain] = {}
    for name, domain in given.items():
        match domain:
            case "fixed":
                domains[name] = "fixed"
            case (Real() as low, Real() as high) if float(low) <= float(high):
                domains[name] = (float(low), float(high))
            case _:
                raise UsageError(f"{usage}, not {domain!r} for {name}")
    return domains
