"""What a problem and a variant can say: changed inputs, gradients, orders, padding and strides."""

import assay
import pytest
import torch
from assay.api import declarations
from assay.bridge.workloads import Workload
from assay.errors import UsageError

PASS, OUTSIDE = ("pass", ""), ("wrong", "outside the bound")


def test_changed_inputs_strides_orders_and_padding(assay_program, declare):
    declare(
        """
        def normed(x, residual):
            residual.add_(x)
            return residual * torch.rsqrt((residual * residual).mean(-1, keepdim=True) + 1e-6)

        p = assay.Problem("fused", lambda: (torch.randn(9, 33), torch.randn(9, 33)), normed)
        add(p, "right", normed)
        add(p, "unstored", lambda x, residual: normed(x, residual.clone()))
        def spoil(x, residual):
            return normed(x, residual) + 0 * x.zero_()
        add(p, "spoils", spoil)
        add(p, "may_spoil", spoil, destroys=["x"])
        add(p, "misspelt", spoil, destroys=["y"])

        p = assay.Problem("double", lambda: torch.randn(40, 7).T, lambda x: x.mul_(2))
        add(p, "same", lambda x: x.mul_(2))
        add(p, "silent", lambda x: x.mul_(2).sum().item() * 0 or None)
        add(p, "apart", lambda x: x * 2)

        def spread():
            return {"x": torch.randn(8, 40)[:, ::2], "row": torch.randn(20).expand(8, 20)}
        p = assay.Problem("strided", spread, lambda x, row: x + row)
        add(p, "follows", lambda x, row: x + row * (x.stride() + row.stride() == (40, 2, 0, 1)))
        add(p, "ignores", lambda x, row: x.as_strided((8, 20), (20, 1)) + row)

        def step(p, g):
            p.data.add_(g, alpha=-0.1)
            return g.sum()
        p = assay.Problem("step", lambda: (torch.randn(30), torch.randn(30)), step)
        add(p, "steps", step)
        add(p, "stays", lambda p, g: g.sum())

        def copied(x):
            return x.contiguous().mul_(2) + x
        p = assay.Problem("copied", lambda: torch.randn(9, 7).T, copied)
        add(p, "thrice", lambda x: 3 * x)
        add(p, "four_times", lambda x: 4 * x)

        def route(x):
            weights, ids = x.softmax(-1).topk(4)
            return {"ids": ids, "weights": weights}
        p = assay.Problem("route", lambda: torch.randn(50, 16), route, unordered=["ids", "weights"])
        def moved(x, ids, weights):
            found = route(x)
            return {"ids": found["ids"][:, ids].int(), "weights": found["weights"][:, weights]}
        add(p, "shuffled", lambda x: moved(x, [2, 0, 3, 1], [2, 0, 3, 1]))
        add(p, "unpaired", lambda x: moved(x, [2, 0, 3, 1], [0, 1, 2, 3]))
        add(p, "repeated", lambda x: moved(x, [0, 0, 1, 2], [0, 0, 1, 2]))
        add(p, "wrapped", lambda x: {**route(x), "ids": route(x)["ids"] + 2**32})

        def past(x, length):
            return torch.arange(x.shape[1], device=x.device) >= length[:, None]
        def ragged():
            return {"x": torch.randn(16, 64), "length": torch.randint(2, 65, (16,))}
        p = assay.Problem("padded", ragged, lambda x, length: 2 * x, unspecified=past)
        def masked(x, length, *, out):
            out.copy_(torch.where(past(x, length), out, 2 * x))
        add(p, "masked", masked)
        add(p, "short", lambda x, length, out: masked(x, length - 1, out=out))
        """
    )
    assay_program.expect(
        "run --with p.py --samples 3",
        {
            "right": PASS,
            "unstored": ("wrong", "residual: 297 of 297 elements outside the bound"),
            "spoils": ("wrong", 'add to the variant: destroys=["x"]'),
            "may_spoil": PASS,
            "misspelt": ("crashed", "destroys names 'y', and the inputs are x, residual"),
            "same": PASS,
            "silent": PASS,
            "apart": ("wrong", "x: 280 of 280"),
            "follows": PASS,
            "ignores": OUTSIDE,
            "steps": PASS,
            "stays": ("wrong", "p: 30 of 30"),
            "thrice": PASS,
            "four_times": OUTSIDE,
            "shuffled": PASS,
            "unpaired": OUTSIDE,
            "repeated": OUTSIDE,
            "wrapped": OUTSIDE,
            "masked": PASS,
            "short": OUTSIDE,
        },
    )


def test_a_backward_is_judged_and_timed_alone(assay_program, declare):
    declare(
        """
        calls = []

        class Scale(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x, w, share, spoils):
                calls.append("forward")
                ctx.save_for_backward(x, w)
                ctx.share, ctx.spoils = share, spoils
                return x * w

            @staticmethod
            def backward(ctx, dy):
                assert calls.pop() == "forward"
                x, w = ctx.saved_tensors
                dw = (dy * x).sum(0) * ctx.share
                return dy.mul_(w) if ctx.spoils else dy * w, dw, None, None

        def inputs(rows=64):
            return {"x": torch.randn(rows, 24), "w": torch.randn(24)}
        p = assay.Problem("scale", inputs, lambda x, w: x * w, backward=["x", "w"])
        add(p, "right", lambda x, w: Scale.apply(x, w, 1, False))
        add(p, "off", lambda x, w: Scale.apply(x, w, 1.05, False))
        add(p, "spoils", lambda x, w: Scale.apply(x, w, 1, True))
        add(p, "may_spoil", lambda x, w: Scale.apply(x, w, 1, True), destroys=["grad_out"])
        add(p, "in_place", lambda x, w: x.mul_(w), destroys=["x"])
        add(p, "detached", lambda x, w: (x * w).detach())

        def padding(x):
            return torch.arange(8, device=x.device)[:, None] >= 5
        def rows():
            return torch.randn(8, 24)
        p = assay.Problem("padded", rows, lambda x: x.tanh(), backward=["x"], unspecified=padding)
        add(p, "skips", lambda x: F.pad(x[:5].tanh(), (0, 0, 0, 3)))

        def by_grad(x, dy):
            x.requires_grad_()
            (x * x).backward(dy)
            return x.grad
        p = assay.Problem("idiom", lambda: {"x": torch.randn(99), "dy": torch.randn(99)}, by_grad)
        add(p, "by_grad", by_grad)
        add(p, "by_func", lambda x, dy: torch.func.vjp(torch.square, x)[1](dy)[0])
        """
    )
    cases = assay_program.cases("run --with p.py --samples 3")
    backward = {one["variant"]: one for one in cases if one["params"].get("phase") == "backward"}
    others = [one for one in cases if one not in backward.values()]
    assert [one["status"] for one in others] == ["pass"] * 9
    causes = {
        "off": "grad_w: 24 of 24",
        "spoils": 'destroys=["grad_out"]',
        "detached": "no out that autograd can follow",
    }
    for name, case in backward.items():
        assert case["status"] == ("wrong" if name in causes else "pass"), case
        assert causes.get(name, "") in case.get("reason", "")
    assert backward["right"]["reference"]["resolution"].keys() == {"grad_x", "grad_w"}
    assert len(backward) == 7


def test_a_failure_says_what_kind_it_is(assay_program, declare):
    declare(
        """
        def pair():
            return {"a": torch.randn(64, 12), "b": torch.randn(12, 64)}
        p = assay.Problem("product", pair, lambda a, b: a @ b)
        narrow = lambda a, b: (a.bfloat16() @ b.bfloat16()).float()
        add(p, "narrow", narrow)
        add(p, "declared", narrow, accuracy="bf16")
        add(p, "short", lambda a, b: a[:, 1:] @ b[1:], accuracy="f16")

        p = assay.Problem("cast", lambda: torch.randn(2**17), lambda x: x.bfloat16())
        add(p, "rounds", lambda x: x.bfloat16())
        add(p, "truncates", lambda x: (x.view(torch.int32) >> 16).short().view(torch.bfloat16))

        def logits():
            return {"x": torch.randn(4096, 200).bfloat16(), "t": torch.randint(200, (4096,))}
        p = assay.Problem("loss", logits, lambda x, t: F.cross_entropy(x, t))
        add(p, "no_target", lambda x, t: x.float().logsumexp(-1).mean().bfloat16())

        def huge():
            return torch.cat([torch.tensor([40000.0]), torch.randn(999)]).half()
        p = assay.Problem("overflow", huge, lambda x: (2 * x).relu())
        add(p, "inf", lambda x: (2 * x).relu())

        p = assay.Problem("positive", lambda: torch.randn(300), lambda x: x[x > 0].square().sum())
        add(p, "masks", lambda x: x.relu().square().sum())
        add(p, "takes_all", lambda x: x.square().sum())

        p = assay.Problem("random", lambda: torch.randn(300), lambda x: F.dropout(x))
        add(p, "drops", lambda x: F.dropout(x))
        """
    )
    found = assay_program.expect(
        "run --with p.py --samples 3",
        {
            "narrow": ("wrong", 'it loses digits, and would pass with accuracy="'),
            "declared": PASS,
            "short": ("wrong", "the logic is wrong"),
            "rounds": PASS,
            "truncates": ("wrong", "truncates"),
            "no_target": ("unjudged", "the right answer to another input would pass too"),
            "inf": PASS,
            "masks": PASS,
            "takes_all": OUTSIDE,
            "drops": ("unjudged", "random"),
        },
    )
    finest = {
        name: found[name]["reference"]["resolution"]["out"] for name in ("narrow", "declared")
    }
    assert finest["narrow"] < 1e-4 < finest["declared"] < 0.05
    assert "resolution (declared): out " in assay_program.last.stdout


@pytest.mark.parametrize(
    ("reference", "options", "cause"),
    [
        (lambda r: {"r": r.add_(1).tanh()}, {}, "'r' is the name of an input"),
        (lambda r: setattr(r, "data", r + 1), {}, r"use r\.copy_"),
        (lambda r: None, {}, "returns nothing, and changes no input"),
        (lambda r: r + 1, {"backward": ["x"]}, "backward names 'x', and the inputs are r"),
        (lambda r: r.detach() + 1, {"backward": ["r"]}, "no output has a gradient for r"),
        (lambda r: r + 1, {"unordered": ["ids"]}, "the outputs are out"),
    ],
)
def test_a_contract_that_cannot_be_judged_is_refused(monkeypatch, reference, options, cause):
    monkeypatch.setattr(declarations, "declared", [])
    problem = assay.Problem("p", lambda: torch.randn(4), reference, **options)
    with pytest.raises(UsageError, match=cause):
        Workload(problem, {"phase": "backward"}, has_gpu=False).describe()


@pytest.mark.gpu
@pytest.mark.parametrize("flag", ["", "--cpu-reference"])
def test_inputs_may_be_drawn_on_the_gpu_and_the_results_say_where_it_was_solved(
    assay_program, flag
):
    assay_program.write(
        "p.py",
        """
        import assay, torch

        def inputs(rows=3000):
            generator = torch.Generator("cuda").manual_seed(torch.initial_seed())
            return torch.randn(rows, 7001, device="cuda", generator=generator)

        p = assay.Problem("scaled", inputs, lambda x: 3 * x)
        p.variant(lambda x: 3 * x, name="right")
        p.variant(lambda x: 3 * x, name="on_cpu", device="cpu")

        @p.variant
        def one_off(x):
            y = 3 * x
            y[2999, 77] += 1
            return y
        """,
    )
    place = "1 of 21003000 elements outside the bound, all in the last row and column 77"
    found = assay_program.expect(
        f"run --with p.py --samples 3 {flag}",
        {
            "right": PASS,
            "on_cpu": PASS,
            "one_off": ("wrong", f"{place}; the worst is out[2999, 77]"),
        },
    )
    assert found["right"]["reference"].get("on_gpu", False) == (not flag)
