"""Shows what failed in a run of `meson test`, and counts its single test cases.

usage: count_tests.py TESTLOG.JSON EXIT-STATUS-OF-MESON
"""

from __future__ import annotations

import json
import sys
from collections import Counter
from pathlib import Path
from typing import TypedDict
from xml.etree import ElementTree

TAIL_LINES = 100


class Program(TypedDict, total=False):
    """A line of Meson's log."""

    name: str
    command: list[str]
    result: str
    returncode: int
    stdout: str
    stderr: str


def report_of(program: Program) -> Path:
    """Where GoogleTest or pytest was told to write its XML."""
    named = next(word for word in program["command"] if word.endswith(".xml"))
    return Path(named.removeprefix("--gtest_output=xml:"))


def outcome_of(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    completed = case.get("result", "completed") == "completed" and case.find("skipped") is None
    return "passed" if completed else "skipped"


def show_case(case: ElementTree.Element) -> None:
    print(f"\nFAILED {case.get('classname')}.{case.get('name')}")
    for failure in [*case.iter("failure"), *case.iter("error")]:
        print(failure.text)


def show_program(program: Program, why: str) -> None:
    print(f"\nFAILED {program['name']}: {why}")
    for output in (program.get("stdout", ""), program.get("stderr", "")):
        for line in output.splitlines()[-TAIL_LINES:]:
            print(line)


def count(program: Program) -> Counter[str]:
    counts: Counter[str] = Counter()
    if program["result"] == "SKIP":
        return Counter(skipped=1)
    # Also after a crash, a time-out or a sanitizer's report, none of which fails a case.
    trouble = ""
    if program["result"] != "OK":
        trouble = f"{program['result']}, exit status {program['returncode']}"

    report = report_of(program)
    try:
        for case in ElementTree.parse(report).iter("testcase"):
            counts[outcome_of(case)] += 1
            if outcome_of(case) == "failed":
                show_case(case)
    except (OSError, ElementTree.ParseError):
        trouble = trouble or f"it ended without writing {report}"

    if trouble and not counts["failed"]:
        show_program(program, trouble)
        counts["failed"] = 1
    return counts


def main(log: Path, meson_status: int) -> int:
    counts: Counter[str] = Counter()
    lines = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    for line in lines:
        counts += count(json.loads(line))

    if not counts:
        print("\nFAILED: no test was run")
        counts["failed"] = 1
    elif meson_status != 0 and not counts["failed"]:
        print(f"\nFAILED: meson test exited with status {meson_status}")
        counts["failed"] = 1
    print(f"\n{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2])))
