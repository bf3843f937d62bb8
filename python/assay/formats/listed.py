"""What GPU MODE's problems and the definitions have in common: their files list their sizes."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..accuracies import require_accuracy
from ..api.declarations import Problem, Variant, label
from ..api.parameters import Parameter
from ..errors import UsageError
from .files import Record
from .solutions import solution

Params = Mapping[str, Any]

BASELINE = "eager"
# Their harnesses give a solution nothing else.
PROMISED = ("given_sizes", "contiguous", "aligned", "finite")


def parameter_for(name: str, values: Sequence[Any]) -> Parameter:
    """The first is the default."""
    if all(type(value) is int for value in values):
        return Parameter(name, values[0])
    if all(type(value) in (int, float) for value in values):
        return Parameter(name, float(values[0]))
    choices = {label(value) or "none": value for value in values}
    return Parameter(name, next(iter(choices)), choices)


def listed_solution(
    problem: str, name: str, load: Callable[[], Any], said: Record, **options: Any
) -> Variant:
    """`said` is what it says of itself, as a variant would. A mistake there is its own alone."""

    def stated() -> dict[str, Any]:
        accuracy = said.get("accuracy", str, "f32")
        require_accuracy(accuracy)
        return {"accuracy": accuracy, "assumes": said.strings("assumes", PROMISED)}

    def checked_load() -> Any:
        stated()
        return load()

    with contextlib.suppress(UsageError, ValueError):
        options |= stated()
    return solution(problem, name, checked_load, **options)


class ListedProblem(Problem):
    # Their harnesses judge only the outputs, and give each call a copy of the inputs.
    inputs_are_scratch = True

    def __init__(
        self,
        name: str,
        reference: Callable[..., Any],
        files: Sequence[Path],
        checked: Sequence[Params],
        timed: Sequence[Params],
    ) -> None:
        """`checked` are the workloads of `validate`, with the default first."""
        super().__init__(name, lambda: None, reference)
        self.inputs = self.make_inputs
        self.files = files
        self.for_bounds = reference  # which the baseline need not follow in its types
        self.listed = [*checked, *timed]
        self.parameters = [
            parameter_for(name, [one[name] for one in self.listed]) for name in checked[0]
        ]
        self.suites |= {
            "smoke": self.settings_of(checked[:1]),
            "standard": self.settings_of(timed),
            "awkward": self.settings_of(checked),
        }

    def settings_of(self, workloads: Sequence[Params]) -> list[str]:
        def text(one: Parameter, value: Any) -> str:
            return f"{one.name}={(label(value) or 'none') if one.choices else value}"

        return [" ".join(text(one, row[one.name]) for one in self.parameters) for row in workloads]

    def reference_for(self, params: Params) -> Callable[..., Any]:
        return self.for_bounds

    def make_inputs(self, /, **params: Any) -> dict[str, Any]:
        raise NotImplementedError

    def baseline(self, device: str) -> Variant:
        idea = "the problem's own reference, in eager PyTorch"
        return Variant(
            self.name, BASELINE, self.reference, device, "", "torch", idea, assumes=PROMISED
        )
