"""How long a user waits for a verdict, beside Triton's timer and PyTorch's comparison.

It needs a GPU, PyTorch and Triton.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import triton
import triton.language as tl

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "python"))

import assay  # noqa: E402
from assay.library import native_folder  # noqa: E402

ROWS, COLUMNS = 4096, 8192


@triton.jit
def softmax_row(x: tl.tensor, y: tl.tensor, columns: int, block: tl.constexpr) -> None:
    column = tl.arange(0, block)
    at = tl.program_id(0).to(tl.int64) * columns + column
    row = tl.load(x + at, column < columns, -float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(y + at, powers / tl.sum(powers), column < columns)


def mine(x: Any) -> Any:
    if x.shape[1] > 2 * COLUMNS:
        raise ValueError("a row must fit in registers")
    x, block = x.contiguous(), triton.next_power_of_2(x.shape[1])
    y = torch.empty_like(x)
    softmax_row[(len(x),)](x, y, x.shape[1], max(block, 1024), num_warps=8)
    return y


def reference(x: Any) -> Any:
    return x.softmax(-1)


def inputs() -> Any:
    return torch.randn(ROWS, COLUMNS, device="cuda", dtype=torch.bfloat16)


def seconds_of(function: Callable[..., Any], *arguments: Any) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    function(*arguments)
    torch.cuda.synchronize()
    return time.perf_counter() - start


def show(name: str, times_s: list[float]) -> None:
    """The first of them compiles and imports."""
    print(f"{name}: {statistics.median(times_s[1:]):.3g} s; the first took {times_s[0]:.3g} s")


def time_calls() -> None:
    x = inputs()
    found: list[Any] = []
    show(
        "assay.run",
        [seconds_of(lambda: found.append(assay.run(mine, reference, x))) for _ in range(4)],
    )
    print(found[-1])
    show("do_bench", [seconds_of(triton.testing.do_bench, lambda: mine(x)) for _ in range(4)])
    show("assay.validate", [seconds_of(assay.validate, mine, reference, x) for _ in range(2)])
    fresh = [inputs() for _ in range(4)]
    show("assert_close", [seconds_of(assay.assert_close, mine(y), reference, y) for y in fresh])
    # A result that has passed already would not be judged again.
    x = fresh[-1]
    results = [reference(x), mine(x)] * 2
    show("again", [seconds_of(assay.assert_close, y, reference, x) for y in results])
    compare = torch.testing.assert_close
    show("torch.testing", [seconds_of(lambda: compare(mine(x), reference(x))) for _ in range(4)])


def command(*words: str | Path) -> list[str | Path]:
    return [native_folder() / "assay", "run", "--out", "out", "--overwrite", "--with", *words]


def compare_with_command() -> None:
    Path("softmax.py").write_text(
        f"import sys; sys.path.append({str(ROOT / 'scripts')!r})\n"
        "import assay; from benchmark_calls import inputs, mine, reference\n"
        "assay.Problem('softmax', inputs, reference).variant(mine)\n"
    )
    subprocess.run(command("softmax.py"), capture_output=True, check=True)
    case = json.loads(Path("out/results.json").read_text())["cases"][0]
    own = assay.run(mine, reference, inputs())["mine"]
    print(f"the command: {case['status']}, {case['time_s'] * 1e6:.2f} µs")
    print(f"the call: {own.status}, {own.time_s * 1e6:.2f} µs, {own.host_s * 1e6:.1f} on the host")


def time_command(example: Path) -> None:
    def seconds_to_run(words: list[Any]) -> float:
        return seconds_of(lambda: subprocess.run(words, capture_output=True, check=True))

    importing_s = seconds_to_run([sys.executable, "-c", "import torch, triton"])
    show(
        "the command, beyond the imports",
        [seconds_to_run(command(example)) - importing_s for _ in "12"],
    )
    print(json.loads(Path("out/results.json").read_text())["context"]["details"]["wall_time"])


def time_watching(example: Path) -> None:
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command(example, "--watch"), **pipes) as process:

        def read_until(words: str) -> None:
            next(line for line in process.stdout or () if words in line)

        times_s = []
        for _ in range(3):
            times_s.append(seconds_of(read_until, "verdict"))
            read_until("waiting")
            example.touch()
        process.send_signal(signal.SIGINT)
        process.communicate()
    show("--watch, from a save to its table", times_s)


def watch_memory(calls: int) -> None:
    def used() -> str:
        host_bytes = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf(
            "SC_PAGE_SIZE"
        )
        free, total = torch.cuda.mem_get_info()
        return f"{host_bytes / 1e6:.0f} MB on the host, {(total - free) / 1e6:.0f} on the GPU"

    x = inputs()[:4, :64].clone()
    for call in range(calls + 1):
        assay.run(mine, reference, x, samples=1)
        if call % max(calls // 4, 1) == 0:
            print(f"after {call} further calls: {used()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leaks", type=int, metavar="CALLS", help="watch the memory instead")
    options = parser.parse_args()
    print(torch.cuda.get_device_name())
    if options.leaks:
        watch_memory(options.leaks)
        return
    os.environ["ASSAY_PYTHON"] = sys.executable
    time_calls()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        compare_with_command()
        example = Path(shutil.copy(ROOT / "examples/attention.py", folder))
        time_command(example)
        time_watching(example)


if __name__ == "__main__":
    main()
