"""The scoreboard, on kernels whose faults are known."""

import json
import subprocess
import sys
import textwrap

import pytest
import torch
from conftest import ROOT

sys.path.insert(0, str(ROOT))

from scripts.scoreboard.evidence import error_in, overwrites_its_result
from scripts.scoreboard.peers import PEERS, peer_accepts
from scripts.scoreboard.stages import as_laid_out, peer_verdict
from scripts.scoreboard.subjects import GPUEMU, Subject, chosen_values


def draw():
    return [torch.randn(1000)]


def one_element_off(x):
    return x.relu() + (torch.arange(1000) == 7)


@pytest.mark.parametrize(
    ("kernel", "accepted_by"),
    [
        (torch.relu, set(PEERS)),
        (lambda x: x.relu() + 5e-5, {"KernelBench", "SOL-ExecBench"}),
        (lambda x: x.relu() + 5e-3, {"SOL-ExecBench"}),
        (one_element_off, {"SOL-ExecBench"}),
        (lambda x: x.relu().double(), set()),
    ],
)
def test_each_peer_has_its_own_tolerance(kernel, accepted_by):
    subject = Subject(kernel, torch.relu, draw)
    assert {peer for peer in PEERS if peer_accepts(peer, subject)} == accepted_by


def test_a_peer_rejects_a_kernel_that_raises():
    assert (
        peer_verdict("KernelBench", Subject(torch.linalg.inv, torch.relu, draw))["accepts"] is False
    )


def test_an_error_counts_only_where_the_reference_does_better():
    exact = torch.linspace(1, 2, 100, dtype=torch.float64)
    own = exact.float()
    assert error_in(own, own, exact, True) == ""
    assert "times the reference's error" in error_in(own * 1.001, own, exact, True)
    assert error_in(own * 1.001, own, exact, False) == ""
    assert "100 of 100 elements are far off" in error_in(own * 2, own, exact, False)
    assert error_in(own * 2, own * torch.inf, exact, False) == ""


def test_a_result_in_a_kept_buffer_is_a_fault():
    out = torch.empty(1000)
    assert overwrites_its_result(Subject(out.copy_, torch.clone, draw))
    assert not overwrites_its_result(Subject(torch.clone, torch.clone, draw))


def test_any_index_of_a_tie_will_do_but_only_once():
    x, values = torch.tensor([[1.0, 1, 1]]), torch.ones(1, 2)
    first, other, twice = (
        chosen_values([x], [values, torch.tensor([indices])])
        for indices in ([0, 1], [2, 0], [1, 1])
    )
    assert all(map(torch.equal, first, other))
    assert not all(map(torch.equal, first, twice))


def test_a_recorded_input_keeps_its_layout():
    x = torch.randn(100)[1:61].view(6, 10).T[::2]
    copy = as_laid_out(x)
    assert torch.equal(copy, x)
    assert (copy.stride(), copy.data_ptr() % 16) == (x.stride(), x.data_ptr() % 16)


def test_the_table_counts_what_each_check_rejects(tmp_path):
    kernels = {"right": "np.maximum(x, 0)", "clipped": "np.clip(x, 0, 20)", "broken": "x +"}
    schema = {
        "dims": [{"name": "N", "candidates": [256]}],
        "inputs": [{"name": "x", "dims": ["N"]}],
    }
    for name, expression in kernels.items():
        folder = tmp_path / GPUEMU / name
        folder.mkdir(parents=True)
        (folder / "meta.json").write_text(json.dumps({"reference": "relu/", "op_schema": schema}))
        text = f"""
            import numpy as np
            def run(inputs):
                x = inputs["x"]
                return {expression}
        """
        (folder / "kernel.py").write_text(textwrap.dedent(text))
    command = [sys.executable, "-m", "scripts.scoreboard", tmp_path / "log", tmp_path]
    ran = subprocess.run(
        [*command, "--only", "gpuemu"], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert "| wrong on other ordinary inputs | 1 | 1 | 0 | 0 | 0 |" in ran.stdout
    assert "| right | 1 | 0 | 0 | 0 | 0 |" in ran.stdout
    assert "left out: gpuemu-corpus/broken: check: SyntaxError" in ran.stdout
