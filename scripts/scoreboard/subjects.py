"""Public kernels, each with a reference and a way to draw its inputs."""

from __future__ import annotations

import functools
import importlib
import importlib.machinery
import importlib.util
import json
import math
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

F = torch.nn.functional


@dataclass
class Subject:
    kernel: Callable[..., Any]
    reference: Callable[..., Any]
    draw: Callable[[], list[Any]]
    assumes: list[str] = field(default_factory=list)
    # From inputs and outputs, what must agree where several outputs are right.
    meaning: Callable[[list[Any], list[Any]], list[Any]] = lambda _, outputs: outputs


def module_at(path: Path, name: str) -> ModuleType:
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.machinery.ModuleSpec(name, loader, origin=str(path))
    spec.has_location = True
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


GPUEMU = Path("gpuemu-corpus/gpuemu_corpus/data")
# The corpus's own references are programs that read JSON.
GPUEMU_REFERENCES: dict[str, Callable[..., Any]] = {
    "attention": lambda q, k, v: (q @ k.T / math.sqrt(q.shape[1])).softmax(-1) @ v,
    "elu": F.elu,
    "gelu": lambda x: F.gelu(x, approximate="tanh"),
    "l2norm": lambda x: x * (x.square().sum(-1, keepdim=True) + 1e-12).rsqrt(),
    "layernorm": lambda x: F.layer_norm(x, x.shape[-1:], eps=1e-5),
    "leaky_relu": lambda x: F.leaky_relu(x, 0.01),
    "matmul": lambda a, b: a @ b,
    "relu": lambda x: x.relu(),
    "rmsnorm": lambda x: x * (x.square().mean(-1, keepdim=True) + 1e-5).rsqrt(),
    "sigmoid": lambda x: x.sigmoid(),
    "silu": F.silu,
    "softmax": lambda x: x.softmax(-1),
    "tanh": lambda x: x.tanh(),
}


def gpuemu(folder: Path) -> Subject:
    """It takes NumPy's arrays, of the sizes that its listed ones span.

    The given size is the largest power of two among those, as a benchmark's would be.
    """
    meta = json.loads((folder / "meta.json").read_text(encoding="utf-8"))
    listed = {one["name"]: one["candidates"] for one in meta["op_schema"]["dims"]}
    axes = {one["name"]: one["dims"] for one in meta["op_schema"]["inputs"]}
    given = {axis: max(n for n in sizes if n & (n - 1) == 0) for axis, sizes in listed.items()}
    run = module_at(folder / "kernel.py", folder.name).run

    def kernel(*inputs: Any) -> Any:
        arrays = {name: x.numpy() for name, x in zip(axes, inputs, strict=True)}
        for name, x in arrays.items():
            for axis, extent in zip(axes[name], x.shape, strict=True):
                if not min(listed[axis]) <= extent <= max(listed[axis]):
                    raise ValueError(f"the corpus does not claim {axis} = {extent}")
        return torch.from_numpy(run(arrays))

    return Subject(
        kernel,
        GPUEMU_REFERENCES[meta["reference"].split("/")[0].removesuffix("_triton")],
        lambda: [torch.randn([given[axis] for axis in shape]) for shape in axes.values()],
    )


def rms_norm(x: Any, weight: Any) -> Any:
    wide = x.float()
    return weight * (wide * (wide.square().mean(-1, keepdim=True) + 1e-6).rsqrt()).to(x.dtype)


ROWS, ROW = (512, 2048), (2048,)
# By the name of Liger's function: the reference, the inputs' shapes, and further arguments.
LIGER: dict[str, tuple[Callable[..., Any], list[tuple[int, ...]], list[float]]] = {
    "RMSNorm": (rms_norm, [ROWS, ROW], [1e-6]),
    "LayerNorm": (lambda x, w, b: F.layer_norm(x, w.shape, w, b, 1e-5), [ROWS, ROW, ROW], [1e-5]),
    "SiLUMul": (lambda a, b: F.silu(a) * b, [ROWS, ROWS], []),
    "GELUMul": (lambda a, b: F.gelu(a, approximate="tanh") * b, [ROWS, ROWS], []),
    "Softmax": (lambda x: x.softmax(-1), [ROWS], []),
    "ReLUSquared": (lambda x: x.relu().square(), [ROWS], []),
    "DyT": (lambda x, alpha, w, b: w * (alpha * x).tanh() + b, [ROWS, (1,), ROW, ROW], []),
}


def liger(name: str) -> Subject:
    reference, shapes, further = LIGER[name]
    function = getattr(importlib.import_module("liger_kernel.ops"), f"Liger{name}Function")
    return Subject(
        lambda *inputs: function.apply(*inputs, *further),
        reference,
        lambda: [torch.randn(shape, device="cuda", dtype=torch.bfloat16) for shape in shapes],
    )


CONTEST = Path("kernelbench.com")
# For each problem one of its listed shapes, and how many solutions to take.
CONTEST_PROBLEMS = {
    "01_fp8_gemm": ({}, 22),
    "03_paged_attention": ({}, 28),
    "05_topk_bitonic": ({}, 6),
    "07_w4a16_gemm": ({"N": 4096}, 26),
}


def chosen_values(inputs: list[Any], outputs: list[Any]) -> list[Any]:
    """Among equal values any index will do, but only once."""
    values, indices = outputs
    inside = indices.long().clamp(0, inputs[0].shape[-1] - 1)
    repeats = (inside.sort().values.diff() == 0).sum(-1) + (inside != indices).sum(-1)
    return [values, inputs[0].gather(-1, inside), repeats.to(values.dtype)]


def contest(problem: Path, solution: Path) -> Subject:
    """It may assume what assay lets a solution of SOL-ExecBench's assume."""
    sys.path.insert(0, str(problem))
    stated = module_at(problem / "reference.py", "reference")
    vars(stated).update(CONTEST_PROBLEMS[problem.name][0])
    solved = module_at(solution, "solution")
    with torch.device("cuda"):
        reference = stated.Model(*stated.get_init_inputs()).eval().requires_grad_(False)
        kernel = solved.Model(*stated.get_init_inputs()).eval().requires_grad_(False)
    kernel.load_state_dict(reference.state_dict())

    def draw() -> list[Any]:
        with torch.device("cuda"):
            return [x.cuda() for x in stated.get_inputs()]

    subject = Subject(kernel, reference, draw, ["given_sizes", "contiguous", "aligned", "finite"])
    if "topk" in problem.name:
        subject.meaning = chosen_values
    return subject


def contest_solutions(runs: Path, problem: str) -> list[Path]:
    """The first in Triton, by name, and those written for an H100 before the rest.

    One that autotunes or compiles an extension takes minutes to start.
    """
    pattern = f"*_{problem}_solution.py.txt"
    files = [*sorted(runs.glob(f"h100/{pattern}")), *sorted(runs.glob(pattern))]
    texts: dict[str, Path] = {}
    for file in files:
        texts.setdefault(file.read_text(encoding="utf-8"), file)
    slow = re.compile("autotune|cutlass|cpp_extension|nvcc|nvrtc")
    quick = [file for text, file in texts.items() if "triton.jit" in text and not slow.search(text)]
    return quick[: CONTEST_PROBLEMS[problem][1]]


def subjects_in(folder: Path) -> dict[str, Callable[[], Subject]]:
    """By source and name. `folder` holds the checkouts, and Liger is installed."""
    found: dict[str, Callable[[], Subject]] = {}
    for name in LIGER if importlib.util.find_spec("liger_kernel") else ():
        found[f"Liger/{name}"] = functools.partial(liger, name)
    for meta in sorted((folder / GPUEMU).glob("*/meta.json")):
        found[f"gpuemu-corpus/{meta.parent.name}"] = functools.partial(gpuemu, meta.parent)
    for name in CONTEST_PROBLEMS:
        problem = folder / CONTEST / "benchmarks/hard/problems-h100" / name
        for file in contest_solutions(folder / CONTEST / "public/runs", name):
            run = file.name.removesuffix("_solution.py.txt")
            found[f"kernelbench.com/{run}"] = functools.partial(contest, problem, file)
    return found
