"""assay run --watch."""

import signal
import subprocess

import pytest

PROBLEM = """
    import assay, numpy as np
    from helper import double

    twice = assay.Problem("twice", lambda: np.random.rand(64), lambda x: 2 * x, rtol=1e-9)
    twice.variant(lambda x: double(x), name="mine", device="cpu")
    """
COMPILED = """
    #include <assay/assay.hpp>
    #include "factor.hpp"
    assay::CpuLaunch prepare(assay::Bind& bind) {
      return [x = bind.array<double>("x"), out = bind.array<double>("out")] {
        for (int i = 0; i < 64; ++i) out[i] = kFactor * x[i];
      };
    }
    const assay::Register compiled{{.problem = "twice", .name = "compiled"}, prepare};
    """
WAITING = "waiting for a file"


@pytest.fixture
def watching(assay_program):
    """Starts it, and gives a function that returns what it prints up to some words."""
    started = []

    def start(words):
        process = subprocess.Popen(
            [assay_program.build / "assay", "run", "--watch", "--samples", "2", *words.split()],
            cwd=assay_program.folder,
            env=assay_program.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        started.append(process)

        def until(last):
            text = ""
            for line in process.stdout:
                text += line
                if last in line:
                    return text
            raise AssertionError(f"it has ended:\n{text}")

        return until

    yield start
    started[0].send_signal(signal.SIGINT)
    started[0].communicate()
    assert started[0].returncode == 128 + signal.SIGINT


def test_it_outlives_a_syntax_error_a_crash_and_a_hang(assay_program, watching):
    def save(body):
        assay_program.write("helper.py", f"import os, time\ndef double(x):\n    {body}\n")

    assay_program.write("p.py", PROBLEM)
    save("return x + x")
    until = watching("--with p.py --out o")
    assert "1 passed" in until(WAITING)
    save("return x - x")
    assert "since the last table: mine was pass" in until(WAITING)
    save("return x +")
    assert "SyntaxError" in until(WAITING)
    save("os.abort()")
    assert "SIGABRT" in until(WAITING)
    save("print('stuck', flush=True); time.sleep(3600)")
    until("stuck")
    save("return x + x")
    text = until(WAITING)
    assert "that run is dropped" in text
    assert text.count("verdict") == 1
    assert "mine was crashed" in text
    save("return 2 * x")
    assert "% from" in until(WAITING)
    assert "1 same" in assay_program("compare o o").stdout


def test_a_header_is_watched(assay_program, watching):
    assay_program.write("p.py", PROBLEM)
    assay_program.write("helper.py", "def double(x): return x + x")
    assay_program.write("k.cpp", COMPILED)
    assay_program.write("factor.hpp", "constexpr int kFactor = 2;")
    until = watching("--with p.py --with k.cpp")
    assert "2 passed" in until(WAITING)
    assay_program.write("factor.hpp", "constexpr int kFactor = 3;")
    assert "compiled was pass" in until(WAITING)


def test_the_solved_reference_is_kept_until_it_means_something_else(assay_program, watching):
    def save(factor="2", weight="3.0", given="0"):
        assay_program.write(
            "p.py",
            f"""
            import assay, torch
            from assay.bounds import Answer

            solve = Answer.__init__
            Answer.__init__ = lambda *given, **named: print("solving") or solve(*given, **named)
            w = torch.full([64], {weight})
            p = assay.Problem("p", lambda: torch.randn(64) + {given}, lambda x: {factor} * x * w)
            p.variant(lambda x: 6 * x, name="mine", device="cpu")
            """,
        )

    def outcome():
        text = until(WAITING)
        return "solving" in text, "1 passed" in text

    assay_program.write("p.py", "import torch")
    until = watching("--with p.py --out o --no-probes --device cpu")
    until(WAITING)
    for change, solves, passes in [
        ({}, True, True),
        ({"factor": "(2)"}, False, True),
        ({"factor": "2.5"}, True, False),
        ({"weight": "3.5"}, True, False),
        ({"given": "1"}, True, True),
        ({}, False, True),
    ]:
        save(**change)
        assert outcome() == (solves, passes), change
