"""Problems in Python: their references, bounds and mistakes, in every command."""

import json
import subprocess

import numpy as np

SOFTMAX = """
    import assay, torch

    def inputs(rows=5, columns=300, dtype=torch.float32):
        return {"x": torch.randn(rows, columns, dtype=dtype, device="cuda")}

    problem = assay.Problem("softmax", inputs, lambda x: torch.softmax(x, -1))
    problem.variant(lambda x: torch.softmax(x, -1), name="eager", device="cpu")
"""


def test_a_cpp_variant_joins_a_python_problem(assay_program):
    assay_program.write("softmax.py", SOFTMAX)
    assay_program.write(
        "softmax.cpp",
        """
        #include <assay/assay.hpp>
        template <int kSkipped>
        assay::CpuLaunch prepare(assay::Bind& bind) {
          return [n = bind.params().integer("columns"), rows = bind.params().integer("rows"),
                  x = bind.array<float>("x"), out = bind.array<float>("out")] {
            for (long row = 0; row < rows * n; row += n) {
              double sum = 0, top = x[row];
              for (long i = row; i < row + n; ++i) top = std::fmax(top, x[i]);
              for (long i = row + kSkipped; i < row + n; ++i) sum += std::exp(x[i] - top);
              for (long i = row; i < row + n; ++i) out[i] = std::exp(x[i] - top) / sum;
            }
          };
        }
        const assay::Register loop{{.problem = "softmax", .name = "loop"}, prepare<0>};
        const assay::Register lossy{{.problem = "softmax", .name = "lossy"}, prepare<1>};
        """,
    )
    verdicts = {
        "eager": ("pass", ""),
        "loop": ("pass", ""),
        "lossy": ("wrong", "outside the bound"),
    }
    found = assay_program.expect(
        "run --with softmax.cpp --with softmax.py --set rows=7 --samples 3", verdicts
    )
    assert found["loop"]["id"] == "softmax/loop/columns=300/rows=7"
    assert found["loop"]["baseline"] in ("eager", "loop")


def test_every_command_takes_a_python_file(assay_program):
    assay_program.write("softmax.py", SOFTMAX)
    listed = json.loads(assay_program("list softmax --json --with softmax.py").stdout)["problems"][
        0
    ]
    assert [array["shape"] for array in listed["arrays"]] == [["rows", "columns"]] * 2
    assert " 0 survived" in assay_program("audit --with softmax.py").stdout
    assert (
        assay_program("simulate softmax --with softmax.py --set rows=2 --out case").returncode == 0
    )
    assert assay_program("check case --with softmax.py").stdout.startswith("pass")

    (assay_program.folder / "own").mkdir()
    np.save(
        assay_program.folder / "own/x.npy", np.linspace(-1, 1, 12, dtype=np.float16).reshape(3, 4)
    )
    [case] = assay_program.cases("validate softmax --with softmax.py --input own")
    assert (case["id"], case["status"]) == ("softmax/eager/columns=4/dtype=float16/rows=3", "pass")


def test_resuming_notices_an_edit(assay_program):
    assay_program.write("helper.py", "FACTOR = 2")
    assay_program.write(
        "twice.py",
        """
        import assay, helper, numpy as np
        problem = assay.Problem("twice", lambda: np.random.rand(9), lambda x: 2 * x, rtol=1e-9)
        problem.variant(lambda x: helper.FACTOR * x, name="mine", device="cpu")
        """,
    )
    resume = "run --with twice.py --out o --resume"
    assert assay_program(resume).returncode == 0
    assert "keeping 1 case" in assay_program(resume).stderr
    assay_program.write("helper.py", "FACTOR = 30")
    assert "another build" in assay_program(resume).stderr


def test_several_outputs_ties_gradients_and_what_has_no_rule(assay_program):
    assay_program.write(
        "many.py",
        """
        import assay, torch

        def add(name, reference, variants, make=lambda: {"x": torch.randn(6, 40)}, **options):
            problem = assay.Problem(name, make, reference, **options)
            for variant, function in variants.items():
                problem.variant(function, name=variant, device="cpu")

        def into(x, out):
            out["low"].copy_(x.amin(1))
            out["high"].copy_(x.amax(1))
        ends = lambda x: {"low": x.amin(1), "high": x.amax(1)}
        add("ends", ends, {"dict": ends, "out": into, "swapped": lambda x: (x.amax(1), x.amin(1))})

        last = lambda x: x.shape[1] - 1 - (x * 3).flip(1).argmax(1)
        second = lambda x: x.topk(3).indices[:, 2]
        add("best", lambda x: (x * 3).argmax(1), {"last": last, "second": second},
            make=lambda: {"x": torch.randn(6, 20).repeat(1, 2)})

        def gradient(x):
            x = x.detach().requires_grad_()
            return torch.autograd.grad(x.tanh().sum(), x)[0]
        slopes = {"by_hand": lambda x: 1 - x.tanh() ** 2, "off": lambda x: 1 - x.tanh()}
        add("gradient", gradient, slopes)

        spectrum = lambda x: torch.fft.rfft(x).abs()
        add("no_rule", spectrum, {"same": spectrum})
        add("plain", spectrum, {"same": spectrum}, rtol=1e-4, atol=1e-5)
        add("broken", lambda x: x.no_such_method(), {"same": lambda x: x})
        """,
    )
    found = assay_program.expect(
        "run --with many.py --samples 2",
        {
            "ends/dict": ("pass", ""),
            "ends/out": ("pass", ""),
            "ends/swapped": ("wrong", "low"),
            "best/last": ("pass", ""),
            "best/second": ("wrong", ""),
            "gradient/by_hand": ("pass", ""),
            "gradient/off": ("wrong", ""),
            "no_rule/same": ("pass", ""),
            "plain/same": ("pass", ""),
            "broken/same": ("unjudged", "no_such_method"),
        },
    )
    assert found["no_rule/same"]["bound_kind"] == "calibrated"
    assert found["plain/same"]["plain_tolerance"] == "rtol 0.0001, atol 1e-05"


def test_numpy_needs_a_tolerance_and_a_hanging_reference_times_out(assay_program):
    assay_program.write(
        "plain.py",
        """
        import assay, numpy as np

        def inputs(count=50): return {"x": np.random.rand(count).astype(np.float32)}
        def hang(x):
            while True: pass
        problems = [("hangs", hang, {}), ("bare", np.sqrt, {}), ("root", np.sqrt, {"rtol": 1e-6})]
        for name, reference, options in problems:
            assay.Problem(name, inputs, reference, **options).variant(np.sqrt, device="cpu")
        """,
    )
    verdicts = {
        "hangs/sqrt": ("timeout", "time-out of 1 s"),
        "bare/sqrt": ("unjudged", "only from a PyTorch reference"),
        "root/sqrt": ("pass", ""),
    }
    assay_program.expect("run --with plain.py --timeout 1 --samples 2", verdicts)
    assay_program.expect(
        "run bare --with plain.py --timeout 1 --tolerance 1e-6,0", {"sqrt": ("pass", "")}
    )


def test_a_file_that_cannot_work_is_refused_by_cause(assay_program):
    problem = "import assay, numpy as np\np = assay.Problem('p', lambda n=3: np.ones(n), np.sqrt)\n"
    for text, code, cause in [
        ("def broken(:", 2, "SyntaxError"),
        ("x = 1", 2, "registers no problem"),
        ("import no_such_package", 3, "ASSAY_PYTHON"),
        ("import assay\nassay.Problem('p', lambda rows: 1, abs)", 2, "'rows' needs a default"),
        ("import assay\nassay.variant('gem', name='v')(abs)", 2, "Did you mean 'gemm'"),
        (
            problem + "p.variant(lambda x: x, name='v', tune={'block': [1]})",
            2,
            "does not take 'block'",
        ),
        (problem + "p.variant(np.sqrt, accuracy='loose')", 2, "no accuracy class 'loose'"),
    ]:
        assay_program.write("bad.py", text)
        ran = assay_program("list --with bad.py")
        assert ran.returncode == code
        assert cause in ran.stderr
    assay_program.environment["ASSAY_PYTHON"] = "no-such-python"
    assert assay_program("list --with bad.py").returncode == 3


def test_ab_gives_each_version_its_own_modules(assay_program):
    for version, factor in (("old", 2), ("new", 3)):
        (assay_program.folder / version).mkdir()
        assay_program.write(f"{version}/helper.py", f"FACTOR = {factor}")
        assay_program.write(
            f"{version}/twice.py",
            """
            import assay, helper, numpy as np
            problem = assay.Problem("twice", lambda: np.random.rand(9), lambda x: 2 * x, rtol=1e-9)
            problem.variant(lambda x: helper.FACTOR * x, name="mine", device="cpu")
            """,
        )
    assert "broken" in assay_program("ab old/twice.py new/twice.py --samples 3").stdout
    assert "fixed" in assay_program("ab new/twice.py old/twice.py --samples 3").stdout
    assert assay_program("ab old/twice.py old/twice.py --threshold 900%").returncode == 0


def test_ab_takes_every_import_of_the_old_version_from_its_revision(assay_program):
    for folder in ("bench", "src/kernels", "src/spread"):
        (assay_program.folder / folder).mkdir(parents=True)
    assay_program.environment["PYTHONPATH"] = str(assay_program.folder / "src")
    modules = ("bench/beside.py", "src/kernels/__init__.py", "src/spread/part.py")
    assay_program.write(
        "bench/problem.py",
        """
        import assay, numpy as np
        twice = assay.Problem("twice", lambda: np.random.rand(9), lambda x: 2 * x, rtol=1e-9)
        """,
    )
    assay_program.write(
        "bench/variants.py",
        """
        import kernels
        from problem import twice
        from spread import part

        twice.variant(lambda x: kernels.FACTOR * x, name="package", device="cpu")
        twice.variant(lambda x: part.FACTOR * x, name="spread", device="cpu")

        @twice.variant(device="cpu")
        def late(x):
            from beside import FACTOR
            return FACTOR * x
        """,
    )
    for module in modules:
        assay_program.write(module, "FACTOR = 2")
    git = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a"
    subprocess.run(git, shell=True, cwd=assay_program.folder, check=True)
    for module in modules:
        assay_program.write(module, "FACTOR = 30")
    files = "HEAD:bench/variants.py bench/variants.py --with bench/problem.py"
    assert assay_program(f"ab {files} --samples 3 --out o").returncode == 1
    for side, status in (("old", "pass"), ("new", "wrong")):
        cases = json.loads((assay_program.folder / "o" / side / "results.json").read_text())[
            "cases"
        ]
        assert [case["status"] for case in cases] == [status] * 3


def test_inputs_arrive_as_the_user_means_them(assay_program):
    assay_program.write(
        "inputs.py",
        """
        import assay, random, torch
        from torch.nn import functional

        def add(name, make, reference, variants, **options):
            problem = assay.Problem(name, make, reference, **options)
            for variant, function in variants.items():
                problem.variant(function, name=variant, device="cpu")

        norm = lambda: {"input": torch.randn(40), "normalized_shape": (40,), "w": torch.randn(40)}
        add("norm", norm, functional.layer_norm, {
            "keywords": lambda input, **rest: functional.layer_norm(input, (40,), rest["w"]),
            "no_weight": lambda input: functional.layer_norm(input, (40,))})

        slope = lambda x: torch.autograd.grad(x.sin().sum(), x)[0]
        add("slope", lambda: torch.randn(40, requires_grad=True), slope, {"autograd": slope})

        def into(x, out):
            out["y"].copy_(2 * x)
        add("lone", lambda: torch.randn(40), lambda x: {"y": 2 * x}, {"into": into})

        drawn = lambda: {"x": torch.randn(40), "factor": random.random()}
        add("drawn", drawn, lambda x, factor: x * factor, {"same": lambda x, factor: x * factor})

        cast = lambda x: (x * 3).to(torch.float8_e4m3fn).float()
        casts = {"cast": cast, "none": lambda x: x * 3}
        add("traced", lambda: torch.randn(400), cast, casts)
        add("plain", lambda: torch.randn(400), cast, casts, rtol=1e-4)
        """,
    )
    right = ["norm/keywords", "slope/autograd", "lone/into", "traced/cast", "plain/cast"]
    assay_program.expect(
        "run --with inputs.py --samples 2",
        {
            **dict.fromkeys(right, ("pass", "")),
            **dict.fromkeys(["norm/no_weight", "traced/none", "plain/none"], ("wrong", "")),
            "drawn/same": ("unjudged", "factor must follow from the parameters alone"),
        },
    )


def test_a_case_folder_of_a_problem_with_sizes_alone_is_checked(assay_program):
    assay_program.write(
        "twice.py",
        """
        import assay, numpy as np
        inputs = lambda count=9, offset=0: np.random.rand(count) + offset
        problem = assay.Problem("twice", inputs, lambda x: 2 * x, rtol=1e-9)
        problem.variant(lambda x: x + x, name="mine", device="cpu")
        """,
    )
    assay_program("simulate twice --with twice.py --set count=5 --set offset=-3 --out case")
    assert assay_program("check case --with twice.py").stdout.startswith("pass")


def test_arrays_inside_a_list_are_refused_by_name(assay_program):
    assay_program.write(
        "listed.py",
        """
        import assay, numpy as np
        assay.Problem("listed", lambda: {"xs": [np.ones(2), np.ones(2)]}, sum, rtol=1e-9)
        """,
    )
    assert "xs is a list that holds arrays" in assay_program("audit --with listed.py").stderr
