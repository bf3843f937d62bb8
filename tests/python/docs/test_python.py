"""The Python blocks, run on the CPU. Those of a page share their names, as in one file."""

import types

import assay
import numpy as np
import pytest
import torch
from assay.api import declarations

from .manual import blocks


class RowKernel:
    """Stands for the reader's Triton kernel."""

    def __getitem__(self, grid):
        return lambda x, out, columns, num_warps: out.copy_(torch.softmax(x, -1))


def run_page(page, **readers_own):
    names = dict(readers_own)
    for block in blocks("python", page):
        source = "\n" * (block.line - 1) + block.text.replace('device="cuda"', 'device="cpu"')
        exec(compile(source, page, "exec"), names)
    return types.SimpleNamespace(**names)


def check_readme():
    page = run_page("README.md")
    with pytest.raises(AssertionError, match="NaN in out"):
        page.test_softmax()
    x = page.inputs(count=1000)["x"]
    assay.assert_close(page.eager(x), page.silu.reference, x)


def check_python():
    page = run_page("python.md", row_kernel=RowKernel())
    x = page.inputs(rows=3, columns=33)["x"]
    out = torch.zeros_like(x)
    page.mine(x, out=out, warps=4)
    for got in (page.eager(x), out):
        assay.assert_close(got, page.softmax.reference, x)
    a, b = torch.randn(3, 7), torch.randn(5, 7)
    assay.assert_close(page.matmul(a, b), lambda a, b: (a[:, None] * b).sum(-1), a, b)
    x, residual = page.fused.inputs(rows=3)
    assay.assert_close(page.reuses_x(x.clone(), residual.clone()), page.add_and_norm, x, residual)
    assert page.gate.suite("standard") == ["phase=forward,backward"]
    scores, tokens = page.router.inputs().values()
    assert page.padding(scores, tokens).keys() == page.route(scores, tokens).keys()


def check_calls():
    with pytest.raises(AssertionError, match=r"wrong \(naive\): NaN in out"):
        run_page("calls.md").test_softmax()


def check_probes():
    page = run_page("probes.md")
    x = page.inputs(rows=3)["x"]
    assay.assert_close(page.mine(x), page.softmax.reference, x)
    assert page.mine(128 * x).isnan().any()


def check_traced_bound():
    assert run_page("traced-bound.md").solution.bounds[0].isfinite().all()


def check_sampled_bound():
    assert run_page("sampled-bound.md").together.findings()[0].used > 1


def check_inputs():
    saved = {}
    safetensors = types.SimpleNamespace(
        torch=types.SimpleNamespace(save_file=lambda tensors, filename: saved.update(tensors))
    )
    u, v = torch.rand(2, 6, 8)
    run_page("inputs.md", np=np, safetensors=safetensors, u=u, v=v)
    assert list(np.load("start.npz")) == list(saved) == ["u", "v"]


CHECKS = {
    "README.md": check_readme,
    "python.md": check_python,
    "calls.md": check_calls,
    "probes.md": check_probes,
    "traced-bound.md": check_traced_bound,
    "sampled-bound.md": check_sampled_bound,
    "inputs.md": check_inputs,
}


@pytest.mark.parametrize("page", dict.fromkeys(block.page for block in blocks("python")))
def test_the_python_of_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(declarations, "declared", [])
    torch.manual_seed(1)
    CHECKS[page]()
