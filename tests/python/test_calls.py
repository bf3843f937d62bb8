"""assay.run and assay.validate, in this process."""

import gc
import json
import os
import random
import signal
import sys
import weakref
from pathlib import Path

import assay
import numpy as np
import pytest
import torch
from assay.errors import UsageError

QUICK = {"samples": 2}


def softmax(x):
    return x.softmax(-1)


def naive(x):
    return x.exp() / x.exp().sum(-1, keepdim=True)


def test_run_times_what_is_right_and_says_why_the_rest_is_not(device, tmp_path, assay_program):
    x = torch.randn(16, 200)
    variants = {"naive": naive, "right": lambda x: (x - x.logsumexp(-1, True)).exp()}
    results = assay.run(variants, softmax, x, **QUICK)
    assert [case.status for case in results.values()] == ["wrong", "pass"]
    assert results["naive"].time_s is None
    assert "times larger" in results["naive"].reason
    assert results["right"].time_s > 0
    assert (results["right"].host_s is not None) == (device == "cuda")
    assert "left to the command" in results["right"].probes["memory"]["note"]
    assert "wrong (naive)" in str(results)
    assert "<table>" in results._repr_html_()

    results.save(tmp_path / "out")
    assert "right" in assay_program("report out --format md").stdout
    assert "1 same" in assay_program("compare out out softmax/right").stdout
    with pytest.raises(UsageError, match="overwrite=True"):
        results.save(tmp_path / "out")
    results.save(tmp_path / "out", overwrite=True)
    assert json.loads((tmp_path / "out/results.json").read_text())["cases"][1]["time_s"] > 0


def test_validate_changes_axes_of_equal_length_together(device):
    a, b = torch.randn(12, 16), torch.randn(16, 20)
    results = assay.validate(lambda a, b: (b.T @ a.T).T, torch.matmul, a, b)
    assert results["variant"].probes["sizes"]["held"] > 100

    def by_fours(a, b):
        whole = len(b) // 4 * 4
        return a[:, :whole] @ b[:whole]

    with pytest.raises(AssertionError, match=r"wrong \(by_fours\).* where x0_dim1 is 1\."):
        assay.validate(by_fours, torch.matmul, a, b)
    assay.validate(by_fours, torch.matmul, a, b, assumes=["given_sizes"])


def test_indices_stay_within_their_table_at_every_size(device):
    table, ids = torch.randn(50, 4), torch.randint(50, (30,))
    results = assay.validate(
        lambda w, ids: w.index_select(0, ids), lambda w, ids: w[ids], table, ids
    )
    assert results["variant"].probes["sizes"]["standing"] == "holds"


def test_inputs_may_be_nested_and_the_reference_a_module(device):
    norm = torch.nn.BatchNorm1d(8)
    state = {name: x.clone() for name, x in norm.state_dict().items()}
    x = torch.randn(32, 8)
    assert assay.run(norm, norm, x, **QUICK)["BatchNorm1d"].status == "pass"
    assert all(torch.equal(x, state[name]) for name, x in norm.state_dict().items())

    def reference(pair, scale=1.0, *, bias):
        return {"sum": (pair["a"] + pair["rest"][0]) * scale + bias, "both": (pair["a"], None)}

    def unscaled(pair, scale, bias):
        return reference(pair, bias=bias)

    inputs = {"a": torch.randn(40), "rest": [torch.randn(40), "a label"]}
    kwargs = {"scale": 3.0, "bias": torch.randn(40)}
    results = assay.run([reference, unscaled], reference, inputs, kwargs=kwargs, **QUICK)
    assert [case.status for case in results.values()] == ["pass", "wrong"]


def test_a_variants_options_hold(device):
    def scaled(x, *, out, factor):
        out.copy_(x.mul_(factor))

    x = torch.randn(99)
    options = {"tune": {"factor": [2, 3]}, "destroys": ["x"], **QUICK}
    results = assay.run(scaled, lambda x: 2 * x, x, **options)
    found = {name: case.status for name, case in results.items()}
    assert found == {"scaled[factor=2]": "pass", "scaled[factor=3]": "wrong"}


def test_the_backward_is_checked_and_timed_apart(device):
    class Doubled(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: 3 * x)
        backward = staticmethod(lambda ctx, dy: 2 * dy)

    x = torch.randn(50, requires_grad=True)
    variants = {"right": lambda x: x + 2 * x, "doubled": Doubled.apply}
    results = assay.run(variants, lambda x: 3 * x, x, **QUICK)
    assert results["right"].backward.time_s > 0
    assert (results["doubled"].status, results["doubled"].backward.status) == ("pass", "wrong")
    assert x.grad is None
    assert assay.run(torch.argmax, torch.argmax, x, **QUICK)["argmax"].backward is None


def test_the_callers_tensors_settings_and_generators_stay(device):
    def state():
        return (
            torch.get_float32_matmul_precision(),
            torch.backends.cudnn.allow_tf32,
            torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction,
            torch.is_grad_enabled(),
            torch.get_rng_state().tolist(),
            torch.cuda.get_rng_state().tolist() if device == "cuda" else None,
            random.getstate(),
            np.random.get_state()[1].tolist(),
            signal.getsignal(signal.SIGINT),
            list(sys.path),
            x.tolist(),
        )

    x = torch.randn(64, requires_grad=True)
    torch.set_float32_matmul_precision("high")
    torch.backends.cudnn.allow_tf32 = True
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = True
    before = state()
    assay.run(lambda x: x.mul_(2), lambda x: x.mul_(2), x, **QUICK)
    assert state() == before


def test_ctrl_c_stops_a_call_and_the_next_one_works(device):
    calls = []

    def impatient(x):
        calls.append(1)
        if len(calls) == 3:
            os.kill(os.getpid(), signal.SIGINT)
        return softmax(x)

    x = torch.randn(8, 8)
    with pytest.raises(KeyboardInterrupt):
        assay.validate(impatient, softmax, x)
    assert len(calls) == 3
    assert assay.run(impatient, softmax, x, **QUICK)["impatient"].status == "pass"


def test_nothing_of_a_call_is_kept(device):
    class Variant:
        def __call__(self, x):
            return softmax(x)

    variant, x = Variant(), torch.randn(8, 8)
    kept = [weakref.ref(variant), weakref.ref(x)]
    assay.run(variant, softmax, x, **QUICK)
    del variant, x
    gc.collect()
    assert [one() for one in kept] == [None, None]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_numpy_needs_a_tolerance():
    x = np.random.default_rng(1).normal(size=(9, 30))
    with pytest.raises(UsageError, match="rtol= and atol="):
        assay.validate(np.tanh, np.tanh, x)
    with pytest.raises(AssertionError, match="NaN"):
        assay.validate(lambda x: np.sinh(x) / np.cosh(x), np.tanh, x, rtol=1e-9)
    before = x.copy()
    assay.run(lambda x: x.sort(), lambda x: x.sort(), x, rtol=1e-9, **QUICK)
    assert (x == before).all()


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((torch.ones(3), softmax, torch.ones(3)), {}, "call assay.assert_close"),
        ((softmax, torch.ones(3), torch.ones(3)), {}, "the reference is a Tensor"),
        ((lambda: 1, lambda: 1), {}, "no array among the inputs"),
        ((softmax, softmax, torch.ones(3)), {"dim": 1}, "go into kwargs="),
        ((softmax, softmax, torch.ones(3), np.ones(3)), {}, "of one library and on one device"),
        (([softmax, softmax], softmax, torch.ones(3)), {}, "two variants have one name"),
        (({"a b": softmax}, softmax, torch.ones(3)), {}, "letters, digits and '_'"),
        ((softmax, softmax, torch.ones(3)), {"accuracy": "f8"}, "no accuracy class 'f8'"),
        ((softmax, softmax, torch.ones(3)), {"samples": 0}, "samples must be"),
    ],
)
def test_bad_arguments_are_named(arguments, options, cause):
    with pytest.raises(UsageError, match=cause):
        assay.run(*arguments, **options)


@pytest.mark.gpu
def test_cupy_and_numba_kernels():
    cupy = pytest.importorskip("cupy")
    cuda = pytest.importorskip("numba.cuda")
    np.row_stack = np.vstack  # numba-cuda 0.30 needs it

    @cuda.jit
    def kernel(x, out):
        i = cuda.grid(1)
        if i < len(x):
            out[i] = 2 * x[i]

    def in_numba(x, out):
        kernel[len(x) // 64 + 1, 64](x, out)

    x = cupy.random.randn(5000, dtype=cupy.float32)
    assay.validate(lambda x: x + x, lambda x: cupy.multiply(x, 2), x, rtol=1e-6)
    tensor = torch.randn(5000, device="cuda")
    assert assay.run(in_numba, lambda x: 2 * x, tensor, arrays="numba")["in_numba"].time_s > 0


def test_a_notebook_shows_the_table(assay_program, monkeypatch):
    nbclient = pytest.importorskip("nbclient")
    cells = pytest.importorskip("nbformat").v4
    monkeypatch.setenv("PYTHONPATH", str(assay_program.root / "python"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    sources = [
        "import assay, torch\ndef mine(x):\n    return x + x",
        "assay.run(mine, lambda x: 2 * x, torch.randn(100), samples=2)",
    ]
    notebook = cells.new_notebook(cells=[cells.new_code_cell(one) for one in sources])
    nbclient.NotebookClient(notebook, kernel_name="python3").execute()
    shown = notebook.cells[1].outputs[-1]["data"]["text/html"]
    assert ">mine<" in shown
    assert ">pass<" in shown
