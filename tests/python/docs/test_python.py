"""The Python blocks, run on the CPU. Those of a page share their names, as in one file."""

import contextlib
import io
import re
import types

import assay
import numpy as np
import pytest
import torch
from assay.api import declarations

from .manual import assert_shown, blocks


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
    page = run_page("README.md", my_softmax=lambda x: x.log_softmax(-1).exp())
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
    scores, tokens = page.router.inputs().values()
    assert page.padding(scores, tokens).keys() == page.route(scores, tokens).keys()


def printed_by(page):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        return run_page(page), printed.getvalue()


def check_checking():
    page, printed = printed_by("check-a-kernel.md")
    failure, table = blocks("text", "check-a-kernel.md")
    with pytest.raises(AssertionError) as raised:
        page.test_softmax()
    assert_shown(failure.text, str(raised.value))
    assert_shown(table.text, printed)


def check_timing():
    _, printed = printed_by("time-a-kernel.md")
    [table] = blocks("text", "time-a-kernel.md")
    assert_shown(table.text.replace("kernel time  host time", ""), printed)  # those are a GPU's


def check_backward():
    page, printed = printed_by("check-a-backward.md")
    [table] = blocks("text", "check-a-backward.md")
    assert_shown(table.text, printed)
    assert page.results["mine"].status == "pass"
    source = blocks("python", "check-a-backward.md")[0].text
    mended = re.sub(r"  # lacks a factor: (.*)", r" * (\1)", source).replace('"cuda"', '"cpu"')
    names = {}
    exec(mended, names)
    assert names["results"]["mine"].backward.time_s > 0


def check_traced_bound():
    assert run_page("traced-bound.md").solution.bounds[0].isfinite().all()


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
    "check-a-kernel.md": check_checking,
    "time-a-kernel.md": check_timing,
    "check-a-backward.md": check_backward,
    "traced-bound.md": check_traced_bound,
    "inputs.md": check_inputs,
}
# These have only whole files, which test_commands.py runs for their output.
RUN_AS_FILES = ("read-a-failure.md", "gate-a-pull-request.md")


@pytest.mark.parametrize(
    "page", dict.fromkeys(one.page for one in blocks("python") if one.page not in RUN_AS_FILES)
)
def test_the_python_of_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(declarations, "declared", [])
    torch.manual_seed(1)
    CHECKS[page]()
