"""Chooses pieces that fit in memory, before any is allocated."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import torch

from .graph import PRODUCTS, RESHAPES, Graph, Node, Ref
from .pieces import Split, splits
from .refusals import TooLarge
from .ties import Tie

FREE_SHARE = 0.8
# In float64 tensors: a computed value with its parts, and a rule's temporaries for each operand.
INEXACT_TENSORS, WORKING_TENSORS = 8, 9
# The elements of a piece's largest tensor. On the CPU, a piece that stays in the caches is twice as
# fast, and PyTorch gives a thread no less than 2^15. A GPU needs enough to hide its launches.
THREAD_PIECE, LEAST_PIECE, GPU_PIECE = 2**15, 2**18, 2**26

_VIEWS = RESHAPES | {"permute", "expand", "slice", "select", "full", "empty"}


@dataclass
class Plan:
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


def make_plan(
    graph: Graph, ties: list[Tie], device: torch.device, memory_bytes: float, kept_bytes: float
) -> Plan:
    # The intervals of the candidates for each index are kept too, and copied once.
    kept = kept_bytes + 32 * sum(tie.picker.args["self"].numel for tie in ties)
    whole = Plan(Split(), 1, kept + _peaks(graph, Split(), device)[0])
    plans = []
    for split in splits(graph):
        before, held, piece = _peaks(graph, split, device)
        row_bytes = piece / split.rows
        rows = min(
            _fastest_rows(split, device), int((memory_bytes - kept - held) / max(row_bytes, 1))
        )
        rows = max(rows, 1)
        plans.append(Plan(split, rows, kept + max(before, held + rows * row_bytes)))
    fitting = [plan for plan in [*plans, whole] if plan.needed_bytes <= memory_bytes]
    if not fitting:
        raise TooLarge(min(plan.needed_bytes for plan in [*plans, whole]), memory_bytes)
    # Leading dimensions give contiguous pieces, so a later one must save much to be chosen.
    least = min(plan.needed_bytes for plan in fitting) - kept
    return next(plan for plan in fitting if plan.needed_bytes - kept <= 4 * least)


def _fastest_rows(split: Split, device: torch.device) -> int:
    on_cpu = max(THREAD_PIECE * torch.get_num_threads(), LEAST_PIECE)
    cut, whole = [1], [on_cpu if device.type == "cpu" else GPU_PIECE]
    for node, cuts in split.cuts.items():
        cut += [ref.numel for ref in node.outputs]
        for name, ref in node.args.items():
            if isinstance(ref, Ref):
                # Each piece squares a product's whole operand again, which must not dominate.
                (cut if name in cuts else whole).append(ref.numel)
    return min(split.rows, split.rows * max(whole) // max(cut))


def _peaks(graph: Graph, split: Split, device: torch.device) -> tuple[float, float, float]:
    """Bytes: the peak before the pieces, what is held through them, and the peak of all as one."""
    exact = set(graph.sources)
    sizes = {ref: 8.0 * ref.numel for ref in graph.sources}
    working = {}
    for node in graph.nodes:
        if node.name in _VIEWS and exact.issuperset(node.operands):
            exact.update(node.outputs)
        for ref in node.outputs:
            sizes[ref] = 8.0 * ref.numel * (1 if ref in exact else INEXACT_TENSORS)
        for ref in [*node.operands, *node.outputs]:
            tensors = 0 if node.name in _VIEWS else 2 if ref in exact else WORKING_TENSORS
            working[node, ref] = 8.0 * ref.numel * tensors * (1.5 if node.name in PRODUCTS else 1)
        if node.name == "convolution" and device.type == "cpu":
            # In float64 the CPU copies out every window, and multiplies matrices.
            weight, transposed = node.args["weight"], node.args["transposed"]
            sparse = node.args["input"] if transposed else node.outputs[0]
            copies = node.args["groups"] * weight.numel / max(weight.shape[0] * sparse.shape[1], 1)
            working[node, node.outputs[0]] += 8.0 * sparse.numel * copies

    def peak(nodes: list[Node], counted: set[Ref], kept: set[Ref]) -> float:
        uses = Counter(ref for node in nodes for ref in node.operands)
        live: set[Ref] = set()
        most = 0.0
        for node in nodes:
            touched = counted.intersection([*node.operands, *node.outputs])
            live |= touched
            temporary = max((working[node, ref] for ref in touched), default=0)
            most = max(most, temporary + sum(sizes[ref] for ref in live))
            uses.subtract(node.operands)
            live -= {ref for ref in touched if uses[ref] <= 0 and ref not in kept}
        return most

    first = [node for node in graph.nodes if node not in split.cuts]
    later = [node for node in graph.nodes if node in split.cuts]
    cut, held, temporary = set(split.dims), set(graph.outputs) - set(split.dims), 0.0
    for node in later:
        for ref in node.operands:
            whole = [name for name, arg in node.args.items() if arg is ref]
            is_cut = not whole or whole[0] in split.cuts[node]
            if is_cut:
                cut.add(ref)
            else:
                temporary = max(temporary, working[node, ref])
            if ref not in split.dims and (ref.node is not None or not is_cut):
                held.add(ref)
    before = max(peak(first, set(sizes), held), sum(sizes[ref] for ref in held))
    return before, temporary + sum(sizes[ref] for ref in held), peak(later, cut, set(graph.outputs))
