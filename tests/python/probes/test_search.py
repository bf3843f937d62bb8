"""The search for a breaking input, through the program: what it finds."""

import json
import subprocess
import sys

PASS = ("pass", "")


def standings(case):
    return {name: family.get("standing") for name, family in case["probes"].items()}


def test_a_time_holds_for_ordinary_values(assay_program, declare):
    declare(
        """
        def rows(rows=32, columns=200, dtype=torch.float32):
            return {"x": torch.randn(rows, columns, dtype=dtype)}

        p = assay.Problem("softmax", rows, lambda x: x.softmax(-1))
        add(p, "right", lambda x: (x - x.logsumexp(-1, keepdim=True)).exp())
        add(p, "no_maximum", lambda x: x.exp() / x.exp().sum(-1, keepdim=True))
        def modest(x):
            assert x.abs().max() < 80, "too large"
            return x.exp() / x.exp().sum(-1, keepdim=True)
        add(p, "modest", modest)

        p = assay.Problem("bounded", rows, lambda x: x.softmax(-1), domain={"x": (-8, 8)})
        add(p, "no_maximum", lambda x: x.exp() / x.exp().sum(-1, keepdim=True))

        p = assay.Problem("largest", rows, lambda x: x.amax(-1))
        add(p, "from_zero", lambda x: x.amax(-1).clamp(min=0))

        def norm(x, epsilon):
            return (x * torch.rsqrt(x.float().square().mean(-1, True) + epsilon)).to(x.dtype)
        p = assay.Problem("norm", lambda: rows(dtype=torch.bfloat16), lambda x: norm(x, 1e-5))
        add(p, "epsilon", lambda x: norm(x, 1e-6))

        def table():
            return {"w": torch.randn(50, 8), "ids": torch.randint(1, 50, (40,))}
        p = assay.Problem("lookup", table, lambda w, ids: w[ids], domain={"ids": (-1, 49)})
        add(p, "clamps", lambda w, ids: w[ids.clamp(min=0)])

        def slots():
            return {"key": torch.randn(8), "slot": torch.randperm(64)[:8]}
        def stored(key, slot, spare):
            return key.new_zeros(64 + spare).index_put((slot,), key)[:64]
        p = assay.Problem("cache", slots, lambda *x: stored(*x, 1), domain={"slot": (-1, 63)})
        add(p, "wraps", lambda *x: stored(*x, 0))
        """
    )
    found = assay_program.expect(
        "run --with p.py --samples 1",
        {
            "softmax/right": PASS,
            "softmax/no_maximum": ("wrong", "times larger. It passes on your own input."),
            "softmax/modest": PASS,
            "bounded/no_maximum": PASS,
            "largest/from_zero": ("wrong", "some rows of x are all negative"),
            "norm/epsilon": ("wrong", "times smaller"),
            "cache/wraps": ("wrong", "of slot"),
            "lookup/clamps": ("wrong", "at the ends of their range"),
        },
    )
    assert "-1" in found["cache/wraps"]["reason"].partition("slot = [")[2].partition("]")[0]
    failure = found["softmax/no_maximum"]
    assert "smallest: x = [[" in failure["reason"]
    assert 'domain={"x": (-' in failure["reason"]
    assert standings(found["softmax/right"]) == {"memory": "holds", "values": "holds"}
    assert standings(found["softmax/modest"])["values"] == "refuses"
    assert "refuses (modest): values" in assay_program.last.stdout

    script = assay_program.folder / failure["saved_to"] / "reproduce.py"
    assert f"repeat: python {failure['saved_to']}/reproduce.py" in assay_program.last.stdout
    again = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert again.returncode == 1
    assert failure["reason"].partition(", where")[0] in again.stdout

    cases = assay_program.cases("run softmax/no_maximum --with p.py --samples 1 --no-probes")
    assert cases[0]["status"] == "pass"
    assert "no probes: only the given input" in assay_program.last.stdout
    assert json.loads((assay_program.folder / "o/results.json").read_text())["context"]["no_probes"]
    assert not script.parent.exists()


def test_validate_tries_every_family_that_is_not_assumed_away(assay_program, declare):
    declare(
        """
        def rows(rows=16, columns=64):
            return {"x": torch.randn(rows, columns)}

        p = assay.Problem("top", rows, lambda x: x.amax(-1))
        def both(name, function, word):
            add(p, name, function, assumes=[] if word == "given_sizes" else ["int32_offsets"])
            add(p, f"{name}_says_so", function, assumes=[word, "int32_offsets"])

        both("fours", lambda x: x[:, : max(x.shape[1] // 4 * 4, 1)].amax(-1), "given_sizes")
        both("divides", lambda x: x.amax(-1) + 0 // len(x), "nonempty")
        def dense(x):
            return x.as_strided(x.shape, (x.shape[1], 1)).amax(-1)
        both("dense", dense, "contiguous")
        both("aligned", lambda x: x.amax(-1) * (x.data_ptr() % 16 == 0), "aligned")
        both("sentinel", lambda x: x.where(x.isinf(), x.clamp(min=-1e30)).amax(-1), "moderate")
        both("lowest", lambda x: x.clamp(min=torch.finfo().min).amax(-1), "finite")
        both("skips_nan", lambda x: x.masked_fill(x.isnan(), -torch.inf).amax(-1), "no_nan")

        def checked(x):
            if x.shape[1] % 4:
                raise ValueError("whole vectors only")
            return x.view(len(x), -1, 4).amax((1, 2)) if len(x) else x.sum(-1)
        add(p, "checked", checked, assumes=["int32_offsets"])
        """
    )
    faults = {
        "fours": ("wrong", 'assumes=["given_sizes"]', "sizes"),
        "divides": ("crashed", "where rows is 0", "empty"),
        "dense": ("wrong", "swapped in memory", "layouts"),
        "aligned": ("wrong", "one element past an aligned address", "alignment"),
        "sentinel": ("wrong", 'assumes=["moderate"]', "extremes"),
        "lowest": ("wrong", "instead of -inf", "infinities"),
        "skips_nan": ("wrong", "no NaN in out", "nan"),
    }
    expected = {name: fault[:2] for name, fault in faults.items()}
    expected |= {f"{name}_says_so": PASS for name in faults} | {"checked": PASS}
    found = assay_program.expect("validate --with p.py", expected)
    for name, (_, _, family) in faults.items():
        assert [one for one, word in standings(found[name]).items() if word == "fails"] == [family]
        assert standings(found[f"{name}_says_so"])[family] == "assumes"
    assert "whole vectors only" in found["checked"]["probes"]["sizes"]["note"]
    assert found["checked"]["probes"]["sizes"]["held"] > 10


def test_masks_lengths_gradients_and_far_offsets(assay_program, declare):
    declare(
        """
        def masked():
            return {"x": torch.randn(8, 40), "mask": torch.rand(8, 40) < 0.8}
        def mean(x, mask, least):
            return (x * mask).sum(-1) / mask.sum(-1).clamp(min=least)
        p = assay.Problem("masked", masked, lambda x, mask: mean(x, mask, 1))
        add(p, "right", lambda x, mask: mean(x, mask, 1))
        add(p, "wrong", lambda x, mask: mean(x, mask, 0))

        def counted():
            return {"total": torch.randn(30), "count": torch.randint(1, 9, (30,))}
        p = assay.Problem("counted", counted, lambda total, count: total / count.clamp(min=1))
        add(p, "wrong", lambda total, count: total / count)

        class Dense(torch.autograd.Function):
            forward = staticmethod(lambda ctx, x: 3 * x)
            backward = staticmethod(lambda ctx, dy: 3 * dy.as_strided((6, 10), (10, 1)))
        p = assay.Problem(
            "triple", lambda: {"x": torch.randn(6, 10)}, lambda x: 3 * x, backward=["x"],
            awkward="phase=backward",
        )
        add(p, "wrong", lambda x: Dense.apply(x))

        def paged(pages=256):
            return {"pool": torch.randint(-99, 99, (pages, 512), dtype=torch.int8),
                    "page": torch.randint(pages, (8,))}
        def gather(pool, page, kind):
            start = (page.to(kind) * 512).long()
            return pool.reshape(-1)[start[:, None] + torch.arange(512, device=page.device)]
        p = assay.Problem("paged", paged, lambda pool, page: pool[page], awkward="pages=256")
        add(p, "right", lambda pool, page: gather(pool, page, torch.int64))
        add(p, "wrong", lambda pool, page: gather(pool, page, torch.int32))
        """
    )
    found = assay_program.expect(
        "validate --with p.py",
        {
            "masked/right": PASS,
            "masked/wrong": ("wrong", "a row of mask hides"),
            "counted/wrong": ("wrong", "a length in count is 0"),
            "triple/wrong": ("wrong", "grad_out has its last two axes swapped"),
            "paged/right": PASS,
            "paged/wrong": ("wrong", "over 2^31 elements"),
        },
    )
    assert standings(found["paged/right"])["huge"] == "holds"


def test_a_check_refuses_and_a_silent_fault_is_told_before_a_loud_one(assay_program, declare):
    declare(
        """
        p = assay.Problem("twice", lambda rows=6: torch.randn(rows, 10), lambda x: 2 * x)
        def limited(x, message):
            if len(x) > 99:
                raise RuntimeError(message)
            return 2 * x
        add(p, "checks", lambda x: limited(x, "too many rows"))
        add(p, "launch", lambda x: limited(x, "CUDA error 9"))
        def dense(x):
            x.max()
            return 2 * x.as_strided(x.shape, (10, 1))
        add(p, "dense", dense)
        """
    )
    found = assay_program.expect(
        "validate --with p.py",
        {
            "checks": PASS,
            "launch": ("crashed", "CUDA error 9"),
            "dense": ("wrong", "last two axes swapped"),
        },
    )
    assert standings(found["checks"])["sizes"] == "refuses"
    assert "It also fails empty: RuntimeError" in found["dense"]["reason"]


def test_what_a_variant_allocates_is_guarded(assay_program, declare):
    declare(
        """
        p = assay.Problem("twice", lambda: torch.randn(256), lambda x: 2 * x)
        def beside(array, offset):
            from assay.frameworks.arrays import buffer_of, view
            place = {"address": array.data_ptr() + 4 * offset, "shape": [1]}
            return view(buffer_of(array) | place, "torch", 0 if array.is_cuda else -1)

        def overruns(x):
            spare = torch.empty_like(x)
            # Only memory under guard is safe to damage.
            if not spare.untyped_storage().resizable():
                beside(spare, 257).fill_(1)
            return 2 * x
        add(p, "overruns", overruns)

        def reads_first(x):
            total = torch.empty(256, device=x.device)
            if total.untyped_storage().resizable():
                total.zero_()  # as fresh memory may happen to be
            return total.add_(x, alpha=2)
        add(p, "reads_first", reads_first)

        kept = {}
        add(p, "one_buffer", lambda x: kept.setdefault("y", torch.empty_like(x)).copy_(2 * x))
        add(p, "grows", lambda x: torch.empty(1, device=x.device).resize_(256).copy_(2 * x))
        add(p, "zeros", lambda x: torch.zeros_like(x).add_(x, alpha=2))
        """
    )
    assay_program.expect(
        "run --with p.py --samples 1",
        {
            "overruns": (
                "wrong",
                "wrote 2 elements after the end of the array of shape (256,)",
            ),
            "reads_first": ("wrong", "what it allocates is guarded and poisoned"),
            "one_buffer": ("wrong", "a later call changed the out that an earlier one returned"),
            "grows": PASS,
            "zeros": PASS,
        },
    )


def test_numpy_problems_are_probed_too(assay_program):
    assay_program.write(
        "p.py",
        """
        import ctypes, time
        import assay, numpy as np

        def softmax(x, largest):
            powers = np.exp(x - largest)
            return powers / powers.sum(-1, keepdims=True)

        def right(x):
            return softmax(x, x.max(-1, keepdims=True))

        def inputs(rows=8, columns=64):
            return np.random.randn(rows, columns).astype("f4")

        p = assay.Problem("softmax", inputs, right, rtol=1e-4, atol=1e-7)
        p.variant(right, device="cpu")
        p.variant(lambda x: softmax(x, 0), name="no_maximum", device="cpu")

        @p.variant(device="cpu")
        def peeks(x):
            ctypes.string_at(x.ctypes.data + x.nbytes, 4)
            return right(x)

        @p.variant(device="cpu")
        def overruns(x):
            spare = np.empty(16, "f4")
            if spare.base is not None:
                ctypes.memset(spare.ctypes.data - 4, 1, 4)
            return right(x)

        answers = {}
        @p.variant(device="cpu")
        def remembers(x):
            if x.tobytes() not in answers:
                time.sleep(0.05)
                answers[x.tobytes()] = right(x)
            return answers[x.tobytes()].copy()
        """,
    )
    assay_program.expect(
        "run --with p.py --samples 3",
        {
            "right": PASS,
            "no_maximum": ("wrong", "times larger"),
            "peeks": ("wrong", "reads or writes past the end of x"),
            "overruns": ("wrong", "1 element before the start of the array of shape (16,)"),
            "remembers": ("wrong", "it keeps answers from launch to launch"),
        },
    )
    found = assay_program.expect("validate softmax/right --with p.py", {"right": PASS})
    assert found["right"]["probes"]["sizes"]["held"] > 50


def test_mistaken_declarations_are_refused_by_name(assay_program):
    def refusal(problem, variant=""):
        assay_program.write(
            "p.py",
            f"""
            import assay, numpy as np
            p = assay.Problem("p", lambda: np.ones(4), lambda x: x + 1, atol=1, {problem})
            p.variant(lambda x: x + 1, name="v", device="cpu", {variant})
            """,
        )
        ran = assay_program("run --with p.py")
        assert ran.returncode == 2
        return ran.stderr

    assert "domain names 'y', and the inputs are x" in refusal('domain={"y": (0, 1)}')
    assert "not (1, 0) for x" in refusal('domain={"x": (1, 0)}')
    assert "it assumes 'dense', and the assumptions are given_sizes" in refusal(
        "", 'assumes="dense"'
    )
