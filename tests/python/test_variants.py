"""Python variants get the guards that compiled ones do."""

import numpy as np
import pytest

UNRULY = """
    import os, time
    import assay, torch

    def inputs(rows=33, columns=64):
        return {"x": torch.randn(rows, columns), "scale": 2.0}

    problem = assay.Problem("twice", inputs, lambda x, scale: scale * x + 1)
    variant = problem.variant(device="DEVICE")

    @variant
    def returns(x, scale): return scale * x + 1
    @variant
    def writes(x, *, out, columns):
        torch.add(torch.ones(columns, device=x.device), x, alpha=2, out=out)
    @variant
    def transposed(x, scale): return (2 * x.T + 1).contiguous().T
    @variant
    def empty(x, scale):
        2 * x + 1
        return torch.empty_like(x) + 0 if x.is_cpu else torch.empty_like(x)
    kept = {}
    @variant
    def keeps(x, scale):
        if kept.get("first") != float(x[0, 0]):
            kept.update(first=float(x[0, 0]), answer=2 * x + 1)
        return kept["answer"]
    @variant
    def half_written(x, *, out): out[1:] = 2 * x[1:] + 1
    @variant
    def changes_input(x, scale): return x.mul_(2).add_(1)
    @variant
    def other_type(x, scale): return (2 * x + 1).double()
    @variant
    def other_shape(x, scale): return (2 * x + 1).flatten()
    @variant
    def nothing(x, scale): pass
    def helper(): raise KeyError("no luck")
    @variant
    def raises(x, scale): helper()
    @variant
    def declines(x, scale): raise assay.Unsupported("not today")
    @variant
    def aborts(x, scale): os.abort()
    @variant
    def on_meta(x, scale): return torch.empty_like(x, device="meta")
    @variant
    def sparse(x, scale): return (2 * x + 1).to_sparse()
    @problem.variant(device="DEVICE", tune={"factor": [2, 3, None]})
    def tuned(x, *, factor): return factor * x + 1
"""

VERDICTS = {
    "returns": ("pass", ""),
    "writes": ("pass", ""),
    "transposed": ("pass", ""),
    "half_written": ("wrong", "never written"),
    "changes_input": ("wrong", "changed the read-only input x"),
    "other_type": ("wrong", "as float64 of shape (33, 64), expected float32"),
    "other_shape": ("wrong", "of shape (2112,)"),
    "nothing": ("wrong", "returned None"),
    "raises": ("crashed", "in helper"),
    "declines": ("skipped", "not today"),
    "aborts": ("crashed", "SIGABRT"),
    "tuned[factor=2]": ("pass", ""),
    "tuned[factor=3]": ("wrong", "outside the bound"),
    "tuned[factor=None]": ("crashed", "TypeError"),
    "on_meta": ("wrong", "on the device meta"),
    "sparse": ("wrong", "sparse"),
    "empty": ("wrong", ""),
    "keeps": ("wrong", ""),
}


def check_unruly(program, device, more="", more_verdicts=None):
    program.write("unruly.py", UNRULY.replace("DEVICE", device) + more)
    found = program.expect(
        "run --with unruly.py --samples 10", {**VERDICTS, **(more_verdicts or {})}
    )
    assert "KeyError: 'no luck'" in found["raises"]["reason"]
    assert "launches.py" not in found["raises"]["reason"]
    assert found["returns"]["work"]["bytes"] == 2 * 4 * 33 * 64
    assert found["returns"]["checked_launches"] > 10
    assert found["returns"]["layout"] == "returned" != found["writes"]["layout"]
    return found


def test_each_fault_is_named_on_the_cpu(assay_program):
    check_unruly(assay_program, "cpu")


@pytest.mark.gpu
def test_each_fault_is_named_on_the_gpu_and_every_framework_runs(assay_program):
    pytest.importorskip("cupy")
    pytest.importorskip("numba")
    more = """
    import cupy, numpy
    from numba import cuda

    numpy.row_stack = numpy.vstack  # numba-cuda 0.30 needs it, and NumPy 2.5 has dropped it

    side = torch.cuda.Stream
    @variant
    def side_stream(x, *, out):
        with torch.cuda.stream(kept.setdefault("side", side())):
            torch.add(2 * x, 1, out=out)
    @variant
    def in_cupy(x, scale): return cupy.add(2 * x, 1)
    @cuda.jit
    def kernel(x, out):
        row, column = cuda.blockIdx.x, cuda.threadIdx.x
        out[row, column] = 2 * x[row, column] + 1
    @variant
    def in_numba(x, out, rows, columns): kernel[rows, columns](x, out)
    """
    verdicts = {
        "side_stream": ("wrong", "another stream"),
        "in_cupy": ("pass", ""),
        "in_numba": ("pass", ""),
    }
    found = check_unruly(assay_program, "gpu", more, verdicts)
    assert all(found[name]["gated"] for name in ("returns", "writes", "in_cupy", "in_numba"))


def test_read_only_results_pass_and_forks_and_a_lack_of_memory_crash(assay_program):
    assay_program.write(
        "odd.py",
        """
        import multiprocessing, os
        import assay, numpy as np

        inputs = lambda count=2**20: np.random.rand(count)
        variant = assay.Problem("twice", inputs, lambda x: 2 * x, rtol=1e-9).variant(device="cpu")

        def mapped(x, mode):
            np.save(f"{mode}.npy", 2 * x)
            return np.load(f"{mode}.npy", mmap_mode=mode)
        @variant
        def read_only(x): return mapped(x, "r")
        @variant
        def shared(x): return mapped(x, "r+")
        @variant
        def greedy(x): return np.empty(2**55)
        @variant
        def pooled(x):
            multiprocessing.get_context("fork").Pool(1).apply(abs, [1])
            os.abort()
        """,
    )
    verdicts = {
        "read_only": ("pass", ""),
        "shared": ("pass", ""),
        "greedy": ("crashed", "out of memory"),
        "pooled": ("crashed", "SIGABRT"),
    }
    assay_program.expect("run --with odd.py --samples 2 --timeout 30 --no-probes", verdicts)
    kept = np.load(assay_program.folder / "r+.npy")
    assert kept.min() > 0
    assert kept.max() < 2


def test_variants_of_compiled_problems_work_in_place_and_size_their_outputs(assay_program):
    assay_program.write(
        "mine.py",
        """
        import assay, numpy as np

        @assay.variant("particles", device="cpu")
        def in_place(particles, *, dt, gravity):
            particles[:, 5] += np.float32(gravity) * np.float32(dt)
            particles[:, :3] += particles[:, 4:7] * np.float32(dt)

        @assay.variant("particles", device="cpu")
        def returned(particles, *, dt, gravity):
            copy = np.array(particles)
            in_place(copy, dt=dt, gravity=gravity)
            return copy

        @assay.variant("radius_search", device="cpu")
        def pairs(points, spheres):
            distances = np.linalg.norm(spheres[:, None, :3] - points.astype(float), axis=2)
            inside = distances <= spheres[:, 3:]
            offsets = np.append(0, inside.sum(1).cumsum())
            return {"offsets": offsets, "indices": inside.nonzero()[1].astype(np.int32)}
        """,
    )
    names = ["particles/in_place", "particles/returned", "radius_search/pairs"]
    assay_program.expect(
        f"run {' '.join(names)} --with mine.py --suite smoke", dict.fromkeys(names, ("pass", ""))
    )


def test_a_launch_that_was_still_setting_up_is_not_the_only_sample(assay_program):
    assay_program.write(
        "p.py",
        """
        import time
        import assay, torch

        problem = assay.Problem("twice", lambda: {"x": torch.randn(256)}, lambda x: 2 * x)
        delays_s = [0.5, 0.5]

        @problem.variant(device="cpu")
        def sets_up_twice(x):
            if delays_s:
                time.sleep(delays_s.pop())
            return x + x
        """,
    )
    (case,) = assay_program.cases("run --with p.py --samples 1 --no-probes")
    assert case["time_s"] < 0.5


def test_the_starters_pass_as_written(assay_program):
    for name in ("soft", "gray_scott/mine", "gemm/ours", "wave/blank"):
        assert assay_program(f"new {name} --python --cpu").returncode == 0
    files = " ".join(f"--with {name}.py" for name in ("soft", "mine", "ours", "blank"))
    verdicts = dict.fromkeys(
        ["soft/eager", "soft/mine", "gray_scott/mine", "gemm/ours"], ("pass", "")
    )
    selectors = "soft gray_scott/mine gemm/ours wave/blank"
    assay_program.expect(
        f"run {selectors} {files} --suite smoke",
        {**verdicts, "blank": ("skipped", "must return psi")},
    )


@pytest.mark.gpu
def test_the_gpu_starters_pass_as_written(assay_program):
    for name in ("soft", "gray_scott/mine", "gemm/ours"):
        assert assay_program(f"new {name} --python").returncode == 0
    files = " ".join(f"--with {name}.py" for name in ("soft", "mine", "ours"))
    names = ["soft/eager", "soft/mine", "gray_scott/mine", "gemm/ours"]
    assay_program.expect(
        f"run {' '.join(names)} {files} --suite smoke", dict.fromkeys(names, ("pass", ""))
    )
