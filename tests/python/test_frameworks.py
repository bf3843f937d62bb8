"""What assay assumes of PyTorch, and what it says where that does not hold."""

import json
import platform

import assay
import pytest
import torch
from assay.errors import MachineError
from assay.frameworks.needs import require_gpu, set_precision

SILU = """
    import assay, torch
    inputs = lambda count=2**22: torch.randn(count)
    silu = assay.Problem("silu", inputs, lambda x: x * torch.sigmoid(x))
    silu.variant(lambda x: torch.nn.functional.silu(x), name="eager")
"""


@pytest.mark.parametrize("tf32", [False, True])
@pytest.mark.parametrize("chosen", ["high", "medium", "highest"])
def test_the_old_and_the_new_switches_agree_whatever_the_user_chose(chosen, tf32):
    torch.set_float32_matmul_precision(chosen)
    torch.backends.cuda.matmul.allow_fp16_accumulation = True
    set_precision(tf32)
    try:
        # torch.compile asks for this, and it raises where they disagree.
        assert torch.get_float32_matmul_precision() == ("high" if tf32 else "highest")
        assert torch.backends.cuda.matmul.allow_tf32 == torch.backends.cudnn.allow_tf32 == tf32
        assert torch.backends.cudnn.conv.fp32_precision == ("tf32" if tf32 else "ieee")
        assert not torch.backends.cuda.matmul.allow_fp16_accumulation
    finally:
        set_precision(tf32=False)


def test_a_pytorch_that_is_too_old_to_trace_is_refused(assay_program, monkeypatch):
    monkeypatch.setattr(torch, "__version__", "2.6.0+cu124")
    x = torch.ones(3)
    with pytest.raises(RuntimeError, match=r"2\.6\.0\+cu124 is too old"):
        assay.assert_close(x + x, lambda x: 2 * x, x)
    on_cpu = SILU.replace('name="eager"', 'name="eager", device="cpu"')
    assay_program.write("old.py", on_cpu + "    torch.__version__ = '2.4.1'")
    ran = assay_program("run --with old.py")
    assert (ran.returncode, "2.4.1 is too old" in ran.stderr) == (3, True)


def test_a_gpu_that_pytorch_cannot_use_is_named_with_the_cause(monkeypatch):
    def init():
        raise RuntimeError("The NVIDIA driver is too old")

    monkeypatch.setattr(torch.cuda, "init", init)
    with pytest.raises(MachineError, match="cannot use it: The NVIDIA driver is too old"):
        require_gpu.__wrapped__("torch", 0)


@pytest.mark.gpu
def test_that_is_exit_3_even_beside_a_case_that_passes(assay_program):
    more = """
    silu.variant(lambda x: torch.nn.functional.silu(x), name="host", device="cpu")
    def refuse(): raise AssertionError("Torch not compiled with CUDA enabled")
    torch.cuda.init = refuse
    """
    assay_program.write("silu.py", SILU + more)
    ran = assay_program("run --with silu.py")
    assert (ran.returncode, "not compiled with CUDA" in ran.stderr) == (3, True)


def test_gpu_variants_alone_on_the_cpu_are_exit_3_and_the_versions_are_recorded(assay_program):
    assay_program.write("silu.py", SILU)
    ran = assay_program("validate --with silu.py --device cpu --out o")
    assert (ran.returncode, "nothing was checked" in ran.stderr) == (3, True)
    context = json.loads((assay_program.folder / "o/results.json").read_text())["context"]
    assert context["details"]["python"] == platform.python_version()
    assert context["details"]["torch"] == torch.__version__


@pytest.mark.gpu
@pytest.mark.alone
def test_kernel_time_is_in_seconds_after_torchs_profiler_has_run(assay_program):
    more = """
    profiled = []
    @silu.variant
    def profiles(x):
        if not profiled:
            with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
                profiled.append(x.sum().item())
        return torch.nn.functional.silu(x)
    """
    assay_program.write("silu.py", SILU + more)
    for case in assay_program.cases("run --with silu.py --set count=2^25"):
        assert case["busy_s"] == pytest.approx(case["time_s"], rel=0.1)


@pytest.mark.gpu
def test_a_triton_setting_that_does_not_fit_is_skipped(assay_program):
    pytest.importorskip("triton")
    more = """
    import triton, triton.language as tl
    @triton.jit
    def kernel(x, out):
        at = tl.program_id(0) * 4096 + tl.arange(0, 4096)
        tl.store(out + at, tl.load(x + at) / (1 + tl.exp(-tl.load(x + at))))
    @silu.variant(tune={"warps": [4, 64]})
    def tuned(x, out, warps): kernel[(len(x) // 4096,)](x, out, num_warps=warps)
    """
    assay_program.write("silu.py", SILU + more)
    verdicts = {"tuned[warps=4]": ("pass", ""), "tuned[warps=64]": ("skipped", "does not launch")}
    assay_program.expect("run --with silu.py --tolerance 1e-5,1e-6", verdicts)
