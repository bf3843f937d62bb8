"""Chooses pieces that fit in memory, before any is allocated."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import torch

from .exactness import exact_refs
from .graph import PRODUCTS, RESHAPES, Graph, Node, Ref
from .pieces import Split, splits, unsplit
from .refusals import TooLarge

FREE_SHARE = 0.8
# In float64 tensors: a computed value with its parts, and a rule's temporaries for each operand.
INEXACT_TENSORS, WORKING_TENSORS = 8, 9
# What a product whose terms come in pieces keeps beside its result.
RUNNING_TENSORS = 8
# The elements of a piece's largest tensor. On the CPU, a piece that stays in the caches is twice as
# fast, and PyTorch gives a thread no less than 2^15. A GPU needs enough to hide its launches.
THREAD_PIECE, LEAST_PIECE, GPU_PIECE = 2**15, 2**18, 2**24

_VIEWS = RESHAPES | {"permute", "expand", "slice", "select", "full", "empty"}


@dataclass
class Plan:
    graph: Graph  # of the outputs that it solves
    split: Split
    rows_per_piece: int
    needed_bytes: float


def available_bytes(device: torch.device) -> float:
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return FREE_SHARE * float(torch.cuda.mem_get_info(device)[0] + cached)
    free = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    if (report := Path("/proc/meminfo")).exists():
        lines = report.read_text().splitlines()
        free += [int(line.split()[1]) * 1024 for line in lines if line.startswith("MemAvailable:")]
    # A container's limit does not show in the figures above.
    if (limit := Path("/sys/fs/cgroup/memory.max")).exists():
        free += [int(word) for word in limit.read_text().split() if word.isdigit()]
    return FREE_SHARE * min(free)


def keep_freed_memory() -> None:
    """glibc returns freed memory to the system, to be faulted in again for the next piece, unless
    it has seen a large block freed. This one is never touched, and saves a quarter of the time."""
    torch.empty(30 << 20, dtype=torch.uint8, device="cpu")


def make_plans(
    graph: Graph, rounded: Collection[Ref], device: torch.device, budget: float, kept_bytes: float
) -> list[Plan]:
    """One for all the outputs, or else one for each. `kept_bytes` are in use all along."""
    sizes = _Sizes(graph, rounded, device)
    plans = [_best_plan(graph, sizes, budget - kept_bytes)]
    if kept_bytes + plans[0].needed_bytes > budget and len(set(graph.outputs)) > 1:
        alone = (graph.needed_for([ref]) for ref in dict.fromkeys(graph.outputs))
        apart = [_best_plan(part, sizes, budget - kept_bytes) for part in alone]
        plans = min(plans, apart, key=_most_bytes)
    if kept_bytes + _most_bytes(plans) > budget:
        raise TooLarge(kept_bytes + _most_bytes(plans), budget)
    return plans


def _most_bytes(plans: list[Plan]) -> float:
    return max(plan.needed_bytes for plan in plans)


def _best_plan(graph: Graph, sizes: _Sizes, budget: float) -> Plan:
    """The least, if none fits."""
    whole = Plan(graph, unsplit(graph), 1, sizes.peaks(graph, unsplit(graph))[0])
    refs = [*graph.sources, *(ref for node in graph.nodes for ref in node.outputs)]
    piece_size = _piece_size(sizes.device)
    if whole.needed_bytes <= budget and all(ref.numel <= piece_size for ref in refs):
        return whole
    plans = []
    for split in splits(graph, across_batches=True):
        between, stages = sizes.peaks(graph, split)
        fitting_rows = (int((budget - held) / max(row, 1)) for held, row in stages)
        rows = max(min(_fastest_rows(split, piece_size), *fitting_rows), 1)
        needed = max(between, *(held + rows * row for held, row in stages))
        plans.append(Plan(graph, split, rows, needed))
    plans.sort(key=lambda plan: sum(bool(stage.pieces) for stage in plan.split.stages))
    plans.append(whole)
    least = min(plans, key=lambda plan: plan.needed_bytes)
    # Fewer stages are less work, and leading dimensions give contiguous pieces. So a later plan
    # must save much to be chosen.
    enough = min(budget, 4 * least.needed_bytes)
    return next((plan for plan in plans if plan.needed_bytes <= enough), least)


def _piece_size(device: torch.device) -> int:
    on_cpu = max(THREAD_PIECE * torch.get_num_threads(), LEAST_PIECE)
    return on_cpu if device.type == "cpu" else GPU_PIECE


def _fastest_rows(split: Split, piece_size: int) -> int:
    cut, whole = [1, *(ref.numel for ref in split.dims)], [piece_size]
    for node in split.cuts:
        # Each piece squares a product's whole operand again, or adds to its whole result. That
        # must not dominate.
        for ref, dim in [*split.reads(node), (node.outputs[0], split.dims.get(node.outputs[0]))]:
            (whole if dim is None else cut).append(ref.numel)
    return min(split.rows, split.rows * max(whole) // max(cut))


class _Sizes:
    """The bytes of each tensor with its errors, and of the temporaries of a rule that uses it."""

    def __init__(self, graph: Graph, rounded: Collection[Ref], device: torch.device) -> None:
        self.device = device
        self._exact = exact_refs(graph, rounded)

    def _stored(self, ref: Ref) -> float:
        if ref not in self._exact:
            return 8.0 * ref.numel * INEXACT_TENSORS
        return float(ref.numel * (8 if ref.dtype.is_floating_point else ref.dtype.itemsize))

    def _working(self, node: Node, ref: Ref) -> float:
        exact = 2 if node.name in PRODUCTS else 4
        tensors = 0 if node.name in _VIEWS else exact if ref in self._exact else WORKING_TENSORS
        size = 8.0 * ref.numel * tensors * (1.5 if node.name in PRODUCTS else 1)
        if node.name == "convolution" and self.device.type == "cpu" and ref.node is node:
            # In float64 the CPU copies out every window, and multiplies matrices.
            weight = node.args["weight"]
            sparse = node.args["input"] if node.args["transposed"] else ref
            copies = node.args["groups"] * weight.numel / max(weight.shape[0] * sparse.shape[1], 1)
            size += 8.0 * sparse.numel * copies
        return size

    def _peak(self, steps: list[tuple[Node, set[Ref]]], live: set[Ref], kept: set[Ref]) -> float:
        """Each node comes with the tensors that count. Leaves in `live` what is still there."""
        uses = Counter(ref for node, _ in steps for ref in node.operands)
        live.intersection_update({*kept, *uses})
        most = total = sum(map(self._stored, live))
        for node, touched in steps:
            total += sum(map(self._stored, touched - live))
            live |= touched
            most = max(most, total + max((self._working(node, ref) for ref in touched), default=0))
            uses.subtract(node.operands)
            done = {ref for ref in touched if uses[ref] <= 0 and ref not in kept}
            total -= sum(map(self._stored, done))
            live -= done
        return most

    def peaks(self, graph: Graph, split: Split) -> tuple[float, list[tuple[float, float]]]:
        """The peak between pieces; and for each stage, what is held, and what each row adds."""
        outputs = {ref for ref in graph.outputs if ref not in split.dims}
        live: set[Ref] = set()
        between, stages = 0.0, []
        for stage in split.stages:
            steps = [(node, {*node.operands, *node.outputs}) for node in stage.whole]
            between = max(between, self._peak(steps, live, outputs | split.needed_after(stage)))
            steps, temporary, running = [], 0.0, 0.0
            for node in stage.pieces:
                made = [(ref, split.dims.get(ref)) for ref in node.outputs]
                places = [*split.reads(node), *made]
                steps.append((node, {ref for ref, dim in places if dim is not None}))
                whole = [ref for ref, dim in places if dim is None]
                temporary = max([temporary, *(self._working(node, ref) for ref in whole)])
                live.update(whole)
                if node.name in PRODUCTS and node.outputs[0] not in split.dims:
                    running += 8.0 * RUNNING_TENSORS * node.outputs[0].numel
            live.update(stage.gathered)
            sources = {ref for ref in stage.outputs if ref.node is None}
            cut = self._peak(steps, sources, {*stage.gathered, *stage.outputs})
            stages.append((temporary + running + sum(map(self._stored, live)), cut / split.rows))
        return max(between, sum(map(self._stored, live | outputs))), stages
