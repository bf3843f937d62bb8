"""A traced reference, which gives its true values and their bounds a part at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..accuracies import require_accuracy
from .accuracy import find_holding
from .evaluation import Evaluation, Setting
from .memory import Plan, available_bytes, keep_freed_memory, make_plans
from .multipliers import choose_multipliers
from .overflow import Overflows
from .ties import Tie, find_ties
from .trace import trace
from .tracked import Tracked, nan_to
from .traffic import bytes_moved
from .work import FlopCounter


@dataclass
class Part:
    """A range of one output along `dim`. Its tensors may be views of the inputs: only read them."""

    position: int  # of the output, in pytree order
    dim: int
    first: int
    value: Tensor  # float64, or an integer output's own type
    bound: Tensor | None  # broadcasts to `value`; None for integers that must match

    def of(self, whole: Tensor) -> Tensor:
        """The same place in a tensor of the output's shape."""
        if not whole.dim():
            return whole
        return whole.narrow(self.dim, self.first, self.value.shape[self.dim])


class Traced:
    """Traces `function(*inputs)`, to be run in float64 on `device` with an error beside it.

    Raises NoRule, and whatever `function` itself raises. The inputs are read at each pass.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        inputs: Sequence[Tensor],
        *,
        accuracy: str = "f32",
        device: str = "cpu",
        most_steps: float = math.inf,
    ) -> None:
        require_accuracy(accuracy)
        for position, x in enumerate(inputs):
            if not torch.is_tensor(x):
                raise TypeError(f"input {position} must be a tensor, not {type(x).__name__}")
        self.device = torch.device(device)
        self.graph = trace(function, inputs, most_steps)
        self.shapes = [ref.shape for ref in self.graph.outputs]
        self.dtypes = [ref.dtype for ref in self.graph.outputs]
        self._ties = find_ties(self.graph)
        self._multipliers = choose_multipliers(self.graph, accuracy)
        self._holding = find_holding(self.graph, accuracy)
        self.tied = frozenset(self._ties)  # the positions that may have several right answers
        # These are known after one complete pass.
        self.statistical = False  # whether any element took less than twice the worst case
        self.bytes_moved = 0.0
        self.flops: dict[str, float] = {}  # by unit: fp32, fp64, tf32, tensor16, tensor8, tensor4

    @property
    def ties(self) -> dict[int, Tie]:
        return {at: tie for at, tie in self._ties.items() if tie.candidates is not None}

    @property
    def has_ties(self) -> bool:
        return bool(self.ties)

    def settle(self, position: int, value: Tensor, got: Tensor) -> Tensor:
        """The whole output to judge `got` against: it adopts the indices that are right too."""
        return self._ties[position].adopt(value, got) if position in self._ties else value

    def plans(self, memory_bytes: float | None = None, kept_bytes: float = 0) -> list[Plan]:
        """Raises TooLarge. `kept_bytes` is what the caller will hold of the parts."""
        budget = available_bytes(self.device) if memory_bytes is None else memory_bytes
        # The intervals of the candidates for each index are kept too, and copied once.
        kept_bytes += 32 * sum(tie.picker.args["self"].numel for tie in self._ties.values())
        return make_plans(self.graph, self._holding.rounded, self.device, budget, kept_bytes)

    def parts(self, memory_bytes: float | None = None, kept_bytes: float = 0) -> Iterator[Part]:
        """One pass, which covers each element of each output once. Raises TooLarge at once."""
        return self._without_gradients(self._pass(self.plans(memory_bytes, kept_bytes)))

    def _without_gradients(self, parts: Iterator[Part]) -> Iterator[Part]:
        """A mode that was held across a `yield` would apply to the caller too."""

        def following() -> Part | None:
            with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
                return next(parts, None)

        return iter(following, None)

    def _pass(self, plans: list[Plan]) -> Iterator[Part]:
        keep_freed_memory()
        setting = Setting(
            self.device,
            self._multipliers,
            self._holding,
            Overflows(self.graph),
            FlopCounter(self.graph, self._multipliers),
            {tie.picker for tie in self._ties.values()},
        )
        for plan in plans:
            for ref, y, piece in Evaluation(plan, setting).outputs():
                positions = [at for at, output in enumerate(self.graph.outputs) if output is ref]
                dim = plan.split.dims.get(ref, 0)
                first = 0 if piece is None else piece.start(ref.shape[dim])
                bound = _zero(y) if positions[0] in self._ties or not y.parts else _bound(y)
                setting.statistical |= y.took_statistical
                for position in positions:
                    yield Part(position, dim, first, y.value, bound)
                del y, bound
        for tie in self._ties.values():
            tie.candidates = setting.candidates.get(tie.picker)
        self.statistical, self.flops = setting.statistical, setting.counter.flops()
        self.bytes_moved = self.bytes_moved or bytes_moved(self.graph)


def _zero(y: Tracked) -> Tensor | None:
    return y.value.new_zeros(()) if y.dtype.is_floating_point else None


def _bound(y: Tracked) -> Tensor:
    radius = nan_to(y.radius(), math.inf)
    if y.dtype == torch.bool:
        return radius.floor_().clamp_(max=1)
    return radius if y.dtype.is_floating_point else radius.floor_()
