"""Making what a user's code draws the same in every process."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# It is not the run's seed: `assay check` must find the weights that `assay simulate` had.
IMPORT_SEED = 7919


def seed_numpy(module: Any, seed: int) -> None:
    module.seed(seed)
    # Where default_rng() gets its entropy.
    module.bit_generator.randbits = random.Random(seed).getrandbits


SEEDERS: dict[str, Callable[[Any, int], object]] = {
    "numpy.random": seed_numpy,
    "torch": lambda torch, seed: torch.manual_seed(seed),
}


class SeedOnImport:
    """A finder that seeds a library as soon as it has been imported."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.finding = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in SEEDERS or self.finding:
            return None
        self.finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.finding = False
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_seed(module: ModuleType) -> None:
            drawn = random.getstate()  # a script that finds the library imported must draw the same
            execute(module)
            random.setstate(drawn)
            SEEDERS[name](module, self.seed)

        spec.loader.exec_module = execute_and_seed  # type: ignore[method-assign]
        return spec


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The generators of Python, NumPy and PyTorch, also where those are imported only within."""
    random.seed(seed)
    for name, seeder in SEEDERS.items():
        if name in sys.modules:
            seeder(sys.modules[name], seed)
    os.environ.setdefault("CUPY_SEED", str(IMPORT_SEED))  # seeding it would start the GPU
    finder = SeedOnImport(seed)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
