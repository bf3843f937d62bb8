"""Right kernels that rely on what their input shows, and which no probe may fail."""

import assay
import torch

PASS = ("pass", "")


def test_what_the_given_input_shows_is_kept(assay_program, declare):
    declare(
        """
        def packed():
            w = torch.randn(16, 24)
            return {"x": torch.randn(8, 16), "w": w, "sums": w.sum(0)}
        p = assay.Problem("packed", packed, lambda x, w: (x + 1) @ w)
        add(p, "uses_sums", lambda x, w, sums: x @ w + sums)

        def halves():
            return {"x": torch.randn(8, 32), "cos": torch.randn(8, 16).repeat(1, 2)}
        p = assay.Problem("halves", halves, lambda x, cos: x * cos)
        add(p, "reads_one", lambda x, cos: x * cos[:, :16].repeat(1, 2))

        def triangle():
            a = torch.randn(24, 24)
            return {"lower": torch.randn(24, 24).tril(), "both": a + a.T}
        p = assay.Problem("triangle", triangle, lambda lower, both: lower + both)
        add(p, "reads_half", lambda lower, both: lower.tril() + both.T)

        def shares():
            return {"p": torch.randn(16, 9).softmax(-1), "y": torch.rand(16, 9)}
        p = assay.Problem("shares", shares, lambda p, y: p.sum(-1, True) * y)
        add(p, "relies", lambda p, y: p.sum(-1, True).clamp(0.5, 2) * y.clamp(0, 1))

        def slots():
            return {"key": torch.randn(20), "slot": torch.randperm(64)[:20]}
        def added(key, slot):
            return key.new_zeros(64).index_add(0, slot, key)
        p = assay.Problem("slots", slots, added)
        add(p, "stores", lambda key, slot: key.new_zeros(64).index_copy(0, slot, key))

        def lengths():
            count = torch.randint(1, 30, (12,))
            mask = torch.arange(30) < count[:, None]
            return {"x": torch.randn(12, 30), "count": count, "mask": mask}
        p = assay.Problem("lengths", lengths, lambda x, mask: x * mask)
        add(p, "counts", lambda x, count: x * (torch.arange(30, device=x.device) < count[:, None]))

        # Where the reference overflows at its own types, nothing is asked of a variant.
        def spills(x):
            return x.exp() / x.exp().sum(-1, True)
        p = assay.Problem("spills", lambda: torch.randn(8, 40), spills)
        add(p, "alike", lambda x: x.exp() * x.exp().sum(-1, True).reciprocal())
        """
    )
    cases = assay_program.cases("run --with p.py --samples 1")
    assert [case.get("reason") for case in cases] == [None] * 7
    assert all(case["probes"]["values"]["standing"] == "holds" for case in cases)


def test_structure_that_takes_a_closer_look_is_kept_too(assay_program, declare):
    declare(
        """
        import itertools

        def listed():
            lengths = [17, 5, 30, 9]
            ends = list(itertools.accumulate(lengths))
            lengths, ends = torch.tensor(lengths), torch.tensor(ends)
            return {"x": torch.randn(4), "lengths": lengths, "ends": ends}
        p = assay.Problem("listed", listed, lambda x, lengths: x * lengths.cumsum(0))
        add(p, "by_ends", lambda x, ends: x * ends)

        def padded():
            return torch.randn(200, 8).index_fill(0, torch.tensor(101), 0)
        p = assay.Problem("padded", padded, lambda x: 2 * x)
        add(p, "skips", lambda x: (2 * x).index_fill(0, torch.tensor(101, device=x.device), 0))

        def classes():
            return {"x": torch.randn(4, 6), "p": torch.randn(4, 5, 6).softmax(1)}
        p = assay.Problem("classes", classes, lambda x, p: x * p.sum(1))
        add(p, "relies", lambda x, p: x * p.sum(1).clamp(0.5, 2))

        def falling():
            return {"x": torch.randn(9), "n": torch.randint(99, (9,)).sort(descending=True).values}
        p = assay.Problem("falling", falling, lambda x, n: x * n.max())
        add(p, "first", lambda x, n: x * n[0])
        """
    )
    cases = assay_program.cases("run --with p.py --samples 1")
    assert [case.get("reason") for case in cases] == [None] * 4
    assert "lengths, since it may have to agree with ends" in cases[0]["probes"]["values"]["note"]


def test_either_side_of_a_tie_or_a_kink_is_right(assay_program, declare):
    declare(
        """
        def rows():
            return {"x": torch.randn(16, 12)}

        backward = {"backward": ["x"], "standard": "phase=backward"}
        p = assay.Problem("relu", rows, torch.relu, **backward)
        add(p, "clamps", lambda x: x.clamp(min=0))

        class ToAll(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                ctx.chosen = x == x.amax(-1, True)
                return x.amax(-1)
            backward = staticmethod(lambda ctx, dy: ctx.chosen * dy[:, None])
        p = assay.Problem("top", rows, lambda x: x.amax(-1), **backward)
        add(p, "to_one", lambda x: x.max(-1).values)
        add(p, "to_all", lambda x: ToAll.apply(x))

        def gate(x, values, places):
            return torch.zeros_like(x).scatter(1, places[:, :2], values[:, :2].softmax(-1))
        p = assay.Problem("gate", rows, lambda x: gate(x, *x.topk(2)))
        add(p, "first", lambda x: gate(x, *x.sort(descending=True, stable=True)))

        def tokens():
            return {"dy": torch.randn(8), "ids": torch.randint(5000, (8,))}
        p = assay.Problem("embed", tokens, lambda dy, ids: dy.new_zeros(5000).index_add(0, ids, dy))
        add(p, "stores", lambda dy, ids: dy.new_zeros(5000).index_copy(0, ids, dy))
        """
    )
    verdicts = {
        "clamps": PASS,
        "to_one": PASS,
        "to_all": ("wrong", "in grad_x"),
        "first": PASS,
        "stores": ("wrong", "many elements of ids are equal"),
    }
    assay_program.expect("run --with p.py --samples 1", verdicts)


def test_nothing_is_wrong_where_the_bound_is_wider_than_the_answer():
    def gives_up(x):
        return torch.where(x.abs() < 1e20, (3 * x).sin(), torch.nan)

    torch.manual_seed(0)
    x = torch.randn(8, 512)
    results = assay.validate(gives_up, lambda x: (3 * x).sin(), x, assumes=["given_sizes"])
    assert results["gives_up"].probes["extremes"]["standing"] == "holds"


def test_a_kernel_has_room_to_scale_its_sums_afterwards():
    torch.manual_seed(0)
    steps, scale = torch.randint(-8, 8, (512, 64)).float(), 2.0**-10
    weight, x = steps * scale, torch.randn(4, 512)
    results = assay.validate(
        {"late": lambda x: (x @ steps) * scale}, lambda x: x @ weight, x, assumes=["given_sizes"]
    )
    assert results["late"].probes["extremes"]["standing"] == "holds"
