"""Files in KernelBench's form."""

import textwrap
import weakref
from types import ModuleType

import torch
from assay.formats.kernelbench import ModelProblem
from assay.formats.weights import settle_weights
from torch import nn

PROBLEM = """
    import torch
    from torch import nn

    class Model(nn.Module):
        def __init__(self, features, hidden):
            super().__init__()
            self.linear = nn.Linear(features, hidden)
            self.norm, self.drop = nn.BatchNorm1d(hidden), nn.Dropout()

        def forward(self, x):
            return self.drop(self.norm(self.linear(x.abs())))

    batch_size = 16
    features, hidden = 24, 8
    shape = (features,)

    def get_inputs():
        return [torch.rand(batch_size, *shape)]

    def get_init_inputs():
        return [features, hidden]
"""

SOLUTION = """
    import torch
    from torch import nn

    class ModelNew(nn.Module):
        def __init__(self, features, hidden):
            super().__init__()
            self.linear = nn.Linear(features, hidden)
            self.shift = nn.Parameter(torch.zeros(hidden))
            self.scale = nn.Parameter(torch.ones(hidden))

        def forward(self, x):
            y = x.abs() @ self.linear.weight.T + self.linear.bias
            y = (y - y.mean(0)) * (y.var(0, unbiased=False) + 1e-5).rsqrt()
            return y * self.scale + self.shift
"""


def test_sizes_are_parameters_the_model_is_the_baseline_and_signed_inputs_are_tried(assay_program):
    assay_program.write("7_Linear-Norm.py", PROBLEM)
    assay_program.write("right.py", SOLUTION)
    assay_program.write("no_abs.py", SOLUTION.replace("x.abs()", "x"))
    files = "--with right.py --with 7_Linear-Norm.py --with no_abs.py"
    cases = assay_program.cases(f"run {files} --set features=30 --samples 2")
    assert {(case["variant"], case["params"]["init"]): case["status"] for case in cases} == {
        **{
            (variant, init): "pass"
            for variant in ("Model", "right", "no_abs")
            for init in ("own", "signed")
        },
        ("no_abs", "signed"): "wrong",
    }
    assert {case["baseline"] for case in cases} == {"Model"}
    assert cases[0]["id"] == "7_Linear_Norm/Model/batch_size=16/features=30/hidden=8"


def test_a_solution_may_keep_the_model_and_a_batch_norm_gets_a_batch(assay_program):
    assay_program.write("problem.py", PROBLEM)
    assay_program.write("right.py", PROBLEM + SOLUTION)
    cases = assay_program.cases("validate --with problem.py --with right.py")
    assert {(case["variant"], case["status"]) for case in cases} == {
        ("Model", "pass"),
        ("right", "pass"),
    }


def test_a_solution_gets_the_weights_by_name_and_must_use_those_of_a_norm(assay_program):
    assay_program.write("problem.py", PROBLEM)
    first = "self.unused = nn.Linear(3, 3); self.linear = "
    assay_program.write("reordered.py", SOLUTION.replace("self.linear = ", first))
    assay_program.write("no_scale.py", SOLUTION.replace("y * self.scale", "y"))
    assay_program.write("no_shift.py", SOLUTION.replace(" + self.shift", ""))
    names = ("problem", "reordered", "no_scale", "no_shift")
    assay_program.expect(
        "run --samples 1 " + " ".join(f"--with {name}.py" for name in names),
        {"reordered": ("pass", ""), "no_scale": ("wrong", ""), "no_shift": ("wrong", "")},
    )


def test_weights_that_a_solution_renames_or_rearranges_are_found():
    model = nn.Sequential(nn.Linear(4, 4), nn.LayerNorm(4), nn.LayerNorm(4), nn.Linear(4, 4))
    model.bias = nn.Parameter(torch.randn(4))
    solution = nn.Sequential(nn.Linear(4, 4))
    solution[0].load_state_dict({"weight": model[0].weight.T, "bias": model[0].bias})
    renamed = {
        "gamma": model[1].weight,
        "weight": model[2].weight,
        "bias": model[3].bias,
        "extra": model.bias,
    }
    for name, tensor in renamed.items():
        setattr(solution, name, nn.Parameter(tensor.clone()))
    settle_weights(model.requires_grad_(False), solution.requires_grad_(False))
    assert torch.equal(solution[0].weight, model[0].weight.T)
    assert all(torch.equal(getattr(solution, name), one) for name, one in renamed.items())
    assert not torch.equal(solution.gamma, solution.weight)


def test_constant_weights_vary_alike_whatever_the_default_device():
    plain, elsewhere = (nn.LayerNorm(4).requires_grad_(False) for _ in range(2))
    settle_weights(plain, None)
    with torch.device("meta"):
        settle_weights(elsewhere, None)
    assert torch.equal(plain.weight, elsewhere.weight)


def test_a_solution_alone_asks_for_its_problem(assay_program):
    assay_program.write("right.py", SOLUTION)
    assert "needs one --with file that defines Model" in assay_program("run --with right.py").stderr


def test_weights_are_drawn_only_for_the_sizes_that_run(assay_program):
    huge = PROBLEM.replace("features, hidden = 24, 8", "features, hidden = 1048576, 1048576")
    assay_program.write("problem.py", huge)
    words = "run --with problem.py --set features=24 --set hidden=8 --samples 1 --no-probes"
    assay_program.expect(words, {"Model": ("pass", "")})


def test_only_the_latest_problem_keeps_its_weights_and_where_it_is_solved(tmp_path):
    def problem_in(name):
        (tmp_path / name).write_text(textwrap.dedent(PROBLEM))
        module = ModuleType(name)
        exec(textwrap.dedent(PROBLEM), vars(module))
        return ModelProblem(module, tmp_path / name)

    first, second = problem_in("first.py"), problem_in("second.py")
    params = {"dtype": torch.float32, "init": "own"}
    first.build_reference(params, "meta")
    weight = weakref.ref(first.reference_model(params).linear.weight)
    assert weight().is_meta
    assert second.reference_model(params).linear.weight.is_cpu
    assert weight() is None
