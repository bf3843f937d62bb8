"""Runs assay and the field's checks on public kernels, and counts who catches what.

It needs a GPU, PyTorch, Triton and Liger, and a folder with checkouts of
sarkar-dipankar/gpuemu-corpus and Infatoshi/kernelbench.com. Their code runs as you.
"""

from __future__ import annotations

import argparse
import json
import re
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from .apart import examined
from .subjects import subjects_in
from .table import table_of


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.scoreboard", description=__doc__)
    parser.add_argument("log", type=Path, help="a line of JSON for each kernel; it is continued")
    parser.add_argument("checkouts", type=Path, nargs="?", help="without it, the log is summed up")
    parser.add_argument("--only", default="", metavar="REGEX", help="the kernels whose names match")
    parser.add_argument("--jobs", type=int, default=1, help="kernels at once")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for a kernel's stage")
    options = parser.parse_args()
    lines = options.log.read_text(encoding="utf-8").splitlines() if options.log.exists() else []
    records = {one["name"]: one for one in map(json.loads, lines)}
    subjects = subjects_in(options.checkouts.resolve()) if options.checkouts else {}
    with ThreadPoolExecutor(options.jobs) as pool, options.log.open("a", encoding="utf-8") as log:
        pending = [
            pool.submit(examined, name, load, options.timeout)
            for name, load in subjects.items()
            if name not in records and re.search(options.only, name)
        ]
        for done in as_completed(pending):
            record = done.result()
            records[record["name"]] = record
            print(json.dumps(record), file=log, flush=True)
    print(*table_of([records[name] for name in sorted(records)]), sep="\n")


if __name__ == "__main__":
    main()
