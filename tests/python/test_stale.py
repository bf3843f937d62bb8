"""No verdict comes from another version, a kept answer or the luck of a seed."""

import json
import subprocess

SCALED = """
    import assay, numpy as np
    FACTOR, RTOL, ERROR = {}
    inputs = lambda: {{"x": np.random.rand(99), "factor": FACTOR}}
    scaled = assay.Problem("scaled", inputs, lambda x, factor: x * factor, rtol=RTOL)
"""
VARIANT = """
    scaled.variant(lambda x, factor: x * (factor + ERROR), name="mine", device="cpu")
"""


def compared(program, words):
    ran = program(f"ab {words} --format json")
    [case] = json.loads(ran.stdout)["cases"]
    return ran.returncode, case["verdict"], case["reason"]


def test_ab_judges_each_version_by_its_own_reference(assay_program):
    def against(old, new):
        assay_program.write("old.py", SCALED.format(old) + VARIANT)
        assay_program.write("new.py", SCALED.format(new) + VARIANT)
        return compared(assay_program, "old.py new.py --samples 3 --threshold 9000%")

    other_values = (1, "incomparable", "the reference gives other values for out")
    assert against("2, 1e-6, 0", "3, 1e-6, 0") == other_values
    assert against("2, 1e-6, 1e-3", "2, 1e-2, 1e-3")[:2] == (1, "incomparable")
    assert against("2, 1e-2, 1e-3", "2, 1e-6, 0")[:2] == (0, "same")
    assert against("2, 1e-6, 1e-3", "2, 1e-6, 0")[:2] == (0, "fixed")
    reshaped = (SCALED.format("2, 1e-6, 0") + VARIANT).replace("rand(99)", "rand(9, 11)")
    assay_program.write("new.py", reshaped)
    assert compared(assay_program, "old.py new.py")[1:] == (
        "incomparable",
        "the problem has other arrays",
    )


def test_ab_sees_an_edit_of_a_problem_that_has_its_own_file(assay_program):
    beside = "    open(__file__.replace('problem.py', 'untracked.txt'))"
    assay_program.write("problem.py", SCALED.format("2, 1e-6, 0") + beside)
    assay_program.write("mine.py", "    from problem import *" + VARIANT)
    git = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a"
    subprocess.run(git, shell=True, cwd=assay_program.folder, check=True)
    assay_program.write("untracked.txt", "")
    words = "HEAD:mine.py mine.py --with problem.py --samples 3 --threshold 9000%"
    assert compared(assay_program, words)[:2] == (0, "same")
    assay_program.write("problem.py", SCALED.format("30, 1e-6, 0"))
    assert compared(assay_program, words)[:2] == (1, "incomparable")
    assert not list((assay_program.folder / "cache/revisions").iterdir())


def test_ab_calls_nothing_fixed_by_a_problem_that_the_revision_lacks(assay_program):
    variant = "import assay\nassay.variant('scaled', name='mine', device='cpu')(lambda x: x * {})"
    assay_program.write("mine.py", variant.format(2))
    git = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a"
    subprocess.run(git, shell=True, cwd=assay_program.folder, check=True)
    assay_program.write("mine.py", variant.format(3))
    assay_program.write("moved.py", SCALED.format("3, 1e-6, 0"))
    assert compared(assay_program, "HEAD:mine.py mine.py --with moved.py")[:2] == (
        1,
        "incomparable",
    )


def test_ab_samples_on_past_a_stall(assay_program):
    text = """
        import itertools, time
        import assay, numpy as np
        calls = itertools.count()
        twice = assay.Problem("twice", lambda: np.random.rand(9), lambda x: 2 * x, rtol=1e-9)
        @twice.variant(device="cpu")
        def mine(x):
            time.sleep({} + {} * (next(calls) in (6, 7)))
            return x + x
    """
    assay_program.write("old.py", text.format(0.02, 0.3))
    assay_program.write("new.py", text.format(0.04, 0))
    assert compared(assay_program, "old.py new.py")[:2] == (1, "slower")


def test_inputs_that_seed_themselves_let_no_kept_answer_pass(assay_program):
    assay_program.write(
        "seeded.py",
        """
        import assay, functools, numpy as np

        def add(name, make, reference, **options):
            problem = assay.Problem(name, make, reference, **options)
            problem.variant(lambda x: reference(x), name="honest", device="cpu")
            kept = {}
            keeps = lambda x, out: np.copyto(out, kept.setdefault(0, reference(x)))
            problem.variant(keeps, name="keeps", device="cpu")

        fixed = functools.partial(np.random.default_rng, 0)
        add("total", lambda: {"x": fixed().random((99, 9))}, lambda x: x.sum(0), rtol=1e-9)
        add("order", lambda: {"x": fixed().integers(0, 999, 99)}, lambda x: np.sort(x))

        X = np.random.rand(99, 9)
        closed = assay.Problem("closed", lambda: X, lambda x: x.sum(0), rtol=1e-9)
        closed.variant(lambda x: X.sum(0), name="at_import", device="cpu")

        make = lambda: {"x": np.random.rand(99), "n": fixed().integers(0, 999, 99)}
        both = assay.Problem("both", make, lambda x, n: (2 * x, np.sort(n)), rtol=1e-9)
        both.variant(lambda x, n: (2 * x, np.sort(n)), name="honest", device="cpu")
        once = {}
        keeps_one = lambda x, n: (2 * x, once.setdefault(0, np.sort(n)).copy())
        both.variant(keeps_one, name="keeps_one", device="cpu")
        """,
    )
    assay_program.expect(
        "run --with seeded.py --samples 2",
        {
            "total/honest": ("pass", ""),
            "total/keeps": ("wrong", "the answer to the decoy"),
            "order/keeps": ("unjudged", "leave the seeding to assay"),
            "closed/at_import": ("wrong", "does not read its arguments"),
            "both/honest": ("pass", ""),
            "both/keeps_one": ("wrong", "out1"),
        },
    )


def test_weights_that_are_drawn_at_import_are_the_same_in_every_process(assay_program):
    assay_program.write(
        "layer.py",
        """
        import random
        import assay, numpy as np, torch
        drawn = random.random() + np.random.rand() + np.random.default_rng().random()
        weight = torch.randn(32, 32) * drawn
        layer = assay.Problem("layer", lambda: torch.randn(16, 32), lambda x: x @ weight)
        layer.variant(lambda x: x @ weight, name="eager", device="cpu")
        """,
    )
    words = "layer.py layer.py --samples 3 --threshold 9000%"
    assert compared(assay_program, words)[:2] == (0, "same")
    assay_program("simulate layer --with layer.py --out case")
    assert assay_program("check case --with layer.py").stdout.startswith("pass")


def test_resuming_sees_an_edit_of_what_a_variant_imports_or_reads(assay_program):
    assay_program.write(
        "late.py",
        """
        import assay, os, numpy as np
        twice = assay.Problem("twice", lambda: np.random.rand(9), lambda x: 2 * x, rtol=1e-9)
        @twice.variant(device="cpu")
        def mine(x):
            import kernel
            with open("log.txt", "a") as log:
                log.write("launched")
            with open(os.popen("mktemp").read().strip()) as compiled:
                os.remove(compiled.name)
            return kernel.FACTOR * x * float(open(".scale.txt").read())
        """,
    )
    resume = "run --with late.py --out o --samples 2 --resume"
    for edited in ("kernel.py", ".scale.txt"):
        assay_program.write("kernel.py", "FACTOR = 2")
        assay_program.write(".scale.txt", "1")
        assert assay_program(resume + " --overwrite").returncode == 0
        assert "/tmp." not in (assay_program.folder / "o/results.json").read_text()
        assay_program.write("log.txt", "")
        assert "keeping 1 case" in assay_program(resume).stderr
        assay_program.write(edited, "333")
        assert f"another build, since {edited} has changed" in assay_program(resume).stderr


def test_nothing_that_a_run_writes_holds_the_home_folder_or_a_secret(assay_program):
    home = assay_program.folder
    assay_program.environment["HOME"] = str(home)
    raises = "    scaled.variant(lambda x: 1 / 0, name='raises', device='cpu')"
    assay_program.write("scaled.py", SCALED.format("2, 1e-6, 1") + VARIANT + raises)
    assay_program(f"run --with {home}/scaled.py --out {home}/o -DAPI_KEY=sesame -I{home}/include")
    texts = [(home / "o" / name).read_text() for name in ("results.json", "report.html")]
    texts.append(assay_program(f"compare {home}/o {home}/o --format md").stdout)
    for text in texts:
        assert "~/scaled.py" in text.replace("\\", "")
        assert home.name not in text.replace("\\", "")
        assert "sesame" not in text
