"""What a solution replaces in PyTorch, in assay or in the problem holds only while its code runs.

The reference and the judge share its process. This undoes assignments and switches, and is no
defence against code that goes looking through that process's memory.
"""

from __future__ import annotations

import builtins
import importlib
import operator
import os
import pkgutil
import sys
from collections.abc import Callable, Hashable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

import torch
from torch.utils import _python_dispatch

from ..errors import PACKAGE, OutputError
from .namespaces import users_place

ABSENT = object()
LIBRARIES = ("assay", "torch", "numpy", "builtins", "contextlib", "functools", "json", "math")
JUDGING = ("api", "bounds", "bridge", "frameworks", "probes", "tracing")
# PyTorch's compilers rebind their own functions, and neither a reference nor the judge runs them.
COMPILERS = ("torch._dynamo", "torch._inductor", "torch._functorch", "torch.fx")
# These run between any two launches, so they are looked through after each. The rest wait until
# something is solved or judged.
NEAR = ("assay.bridge", "assay.frameworks", "json")
NEAR_ALONE = ("builtins", "torch", "torch.nn.functional")
# Those of PyTorch's dispatcher under which a kernel changes an ordinary tensor's results.
DISPATCH_KEYS = ("CPU", "CUDA", "Composite", "Autograd")


class Switch(NamedTuple):
    get: Callable[[], Any]
    set: Callable[[Any], Any]


def stack_of(modes: Callable[[], Any], pop: Callable[[], Any], push: Callable[..., Any]) -> Switch:
    def replace(wanted: list[Any]) -> None:
        for _ in modes():
            pop()
        for mode in wanted:
            push(mode)

    return Switch(modes, replace)


def contents_of(hooks: dict[Any, Any]) -> Switch:
    def replace(wanted: dict[Any, Any]) -> None:
        hooks.clear()
        hooks.update(wanted)

    return Switch(hooks.copy, replace)


def switches() -> list[Switch]:
    """The default device is one of the modes."""
    calls, operations, layers = torch.overrides, _python_dispatch, torch.nn.modules.module
    enabled, enable = torch.is_autocast_enabled, torch.set_autocast_enabled
    return [
        Switch(os.getcwd, os.chdir),
        Switch(torch.get_default_dtype, torch._C._set_default_dtype),
        Switch(torch.is_grad_enabled, torch._C._set_grad_enabled),
        Switch(lambda: enabled("cpu"), lambda on: enable("cpu", on)),
        Switch(lambda: enabled("cuda"), lambda on: enable("cuda", on)),
        stack_of(calls._get_current_function_mode_stack, calls._pop_mode, calls._push_mode),
        stack_of(
            operations._get_current_dispatch_mode_stack, operations._pop_mode, operations._push_mode
        ),
        contents_of(layers._global_forward_hooks),
        contents_of(layers._global_forward_pre_hooks),
    ]


class Attributes:
    """Those of one module or class, as they were."""

    def __init__(self, owner: Any, is_assays: bool) -> None:
        self.owner, self.now = owner, vars(owner)
        self.is_constant = is_assays and isinstance(owner, ModuleType)  # its numbers too
        self.known = dict(self.now)

    def set(self, name: str, value: Any) -> None:
        if value is not ABSENT:
            setattr(self.owner, name, value)
        elif name in self.now:
            delattr(self.owner, name)

    def is_patched(self, name: str) -> bool:
        """Any other change is state, which a library may keep up as it likes."""
        old = self.known.get(name, ABSENT)
        if old is ABSENT:  # it may hide another
            outer = self.owner.__mro__[1:] if isinstance(self.owner, type) else [builtins]
            return any(name in vars(one) for one in outer)
        is_code = callable(old) or hasattr(type(old), "__get__") or isinstance(old, ModuleType)
        return is_code or (self.is_constant and not name.startswith("__"))

    def restored(self) -> dict[str, Any]:
        """Undoes the patches, and returns them."""
        now, known = self.now, self.known
        if len(now) == len(known) and all(map(operator.is_, now.values(), known.values())):
            return {}
        found = {
            name: now.get(name, ABSENT)
            for name in {*now, *known}
            if now.get(name, ABSENT) is not known.get(name, ABSENT) and self.is_patched(name)
        }
        for name in found:
            self.set(name, known.get(name, ABSENT))
        self.known = dict(now)
        return found


def watched() -> Iterator[tuple[Attributes, bool]]:
    """Each with whether it is near. What assay imports late must be there before a solution."""
    for one in pkgutil.walk_packages([PACKAGE], "assay."):
        if one.name.split(".")[1] in JUDGING:
            importlib.import_module(one.name)
    yield Attributes(torch.ops.aten, is_assays=False), False
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        is_watched = top in LIBRARIES or users_place(name, module)
        if not is_watched or name.startswith(COMPILERS) or not isinstance(module, ModuleType):
            continue
        is_near = name in NEAR_ALONE or name.startswith(NEAR)
        yield Attributes(module, top == "assay"), is_near
        for value in list(vars(module).values()):
            if issubclass(type(value), type) and getattr(value, "__module__", "") == name:
                yield Attributes(value, top == "assay"), is_near or value is torch.Tensor


class Patches:
    """Made before any solution's code has run in this process."""

    def __init__(self) -> None:
        found = list(watched())
        self.near = [one for one, is_near in found if is_near]
        self.far = [one for one, is_near in found if not is_near]
        self.switches = {one: one.get() for one in switches()}
        self.kernels = set(torch.library._impls)
        self.replaced: dict[Hashable, dict[Attributes, dict[str, Any]]] = {}  # by solution
        self.switched: dict[Hashable, dict[Switch, Any]] = {}
        self.last: Hashable = None  # the solution that has run since all was looked through
        self.in_force = False

    def apply(self, solution: Hashable) -> None:
        """Inside the clock, so it looks for nothing."""
        if self.in_force:
            return
        self.last, self.in_force = solution, True
        for attributes, values in self.replaced.get(solution, {}).items():
            for name, value in values.items():
                attributes.set(name, value)
        for switch, value in self.switched.get(solution, {}).items():
            switch.set(value)

    def lift(self) -> None:
        """After a solution's code has run."""
        if not self.in_force:
            return
        self.in_force = False
        self.restore([*self.near, *self.replaced.pop(self.last, {})])
        now = {one: one.get() for one in self.switches}
        self.switched[self.last] = {one: x for one, x in now.items() if x != self.switches[one]}
        for switch in self.switched[self.last]:
            switch.set(self.switches[switch])

    def lift_all(self) -> None:
        """Before anything is solved or judged."""
        self.lift()
        if self.last is not None:
            self.restore(self.far)
            self.last = None

    def restore(self, all_attributes: list[Attributes]) -> None:
        replaced = self.replaced.setdefault(self.last, {})
        for attributes in all_attributes:
            if values := attributes.restored():
                replaced.setdefault(attributes, {}).update(values)

    def require_own_kernels(self) -> None:
        """One that is registered with the dispatcher cannot be taken out between two turns."""
        if len(torch.library._impls) == len(self.kernels):
            return
        for kernel in sorted(torch.library._impls - self.kernels):
            library, operation, key = kernel.split("/")
            if library == "aten" and (not key or key.startswith(DISPATCH_KEYS)):
                raise OutputError(
                    f"it replaces PyTorch's kernel for {operation}, which the reference and the "
                    "judge would then run too"
                )
        self.kernels = set(torch.library._impls)
