"""assay.assert_close solves a reference once while it means the same, and no longer."""

import gc
import weakref

import assay
import pytest
import torch
import torch.nn.functional as F  # noqa: N812
from assay.api import judging, reuse
from assay.api.testing import forget_answer


@pytest.fixture
def x(device):
    torch.manual_seed(1)
    return torch.randn(16, 32)


@pytest.fixture(autouse=True)
def solves(monkeypatch):
    """Those in the class f32. Explaining a failure solves in the others."""
    found, solve = [], judging.torch_answer

    def counted(*arguments, **options):
        found.extend([1] if options["accuracy"] == "f32" else [])
        return solve(*arguments, **options)

    monkeypatch.setattr(judging, "torch_answer", counted)
    forget_answer()
    yield found
    forget_answer()


def assert_wrong(*arguments, **options):
    with pytest.raises(AssertionError, match=r"^wrong"):
        assay.assert_close(*arguments, **options)


def test_new_functions_and_equal_inputs_share_one_answer(x, solves):
    x[0, 0] = torch.nan
    for got in (x.softmax(-1), x.double().softmax(-1).float(), x.softmax(-1)):
        assay.assert_close(got, lambda a: a.softmax(-1), x.clone())
        assert_wrong(got * 1.001, lambda a: a.softmax(-1), x)
    assert len(solves) == 1


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_a_module_is_solved_once(x, solves, mode):
    module = torch.nn.Sequential(torch.nn.Linear(32, 8), torch.nn.Dropout(), torch.nn.GELU()).eval()
    with mode():
        for _ in range(2):
            assay.assert_close(module(x), module, x)
    assert len(solves) == 1


@pytest.mark.parametrize(
    "view", [lambda x: x.T, lambda x: x[1:, ::2], lambda x: x[0].expand(3, -1), lambda x: x[0, 0]]
)
def test_a_view_is_solved_once(x, solves, view):
    for _ in range(2):
        assay.assert_close(view(x).exp(), torch.exp, view(x))
    assert len(solves) == 1


def test_an_output_that_has_passed_is_not_judged_again_until_it_changes(x, monkeypatch):
    got = x.exp()
    assay.assert_close(got, torch.exp, x)
    with monkeypatch.context() as patch:
        patch.delattr(judging.Referee, "judge")
        assay.assert_close(got.clone(), torch.exp, x)
    got.data[3, 7] += 1
    for _ in range(2):
        assert_wrong(got, torch.exp, x)


def test_an_input_that_changed_unseen_is_noticed(x):
    got, version = x.exp(), x._version
    assay.assert_close(got, torch.exp, x)
    x.data[3, 7] += 1
    assert x._version == version
    assert_wrong(got, torch.exp, x)
    assay.assert_close(x.exp(), torch.exp, x)


def test_a_change_that_the_references_own_types_round_away_is_noticed(x):
    """In float32 the reference gives zeros each time."""
    captured, number = x.clone(), 1.0

    def reference(a):
        return (a + captured) * number + 2.0**40 - 2.0**40

    def check_only(got, earlier):
        assert not reference(x).any()
        if earlier is not None:
            assert_wrong(earlier, reference, x, atol=1e-3)
        assay.assert_close(got, reference, x, atol=1e-3)
        return got

    got = check_only(2 * x, None)
    captured.data.mul_(2)
    got = check_only(3 * x, got)
    number = 2.0
    got = check_only(6 * x, got)
    captured = -2 * x
    got = check_only(-2 * x, got)
    x.data.zero_()
    check_only(2 * captured, got)


def test_other_operations_with_the_same_result_have_their_own_bound(x):
    x = x.half().float()
    got = x * (1 + 2.0**-13)
    assay.assert_close(got, lambda a: (a / 3 * 3).half().float(), x)
    assert_wrong(got, lambda a: a * 1, x)


def test_other_kwargs_and_options_are_another_question(x):
    assay.assert_close(x.softmax(0), torch.softmax, x, kwargs={"dim": 0})
    assert_wrong(x.softmax(0), torch.softmax, x, kwargs={"dim": 1})
    rough = x.exp().bfloat16().float()
    for lenient in ({"accuracy": "bf16"}, {"rtol": 0.01}):
        assay.assert_close(rough, torch.exp, x, **lenient)
        assert_wrong(rough, torch.exp, x)


def test_an_output_that_is_no_array_is_never_stale(x):
    assay.assert_close((x * 2, 1), lambda a: (a * 2, 1), x)
    assert_wrong((x * 2, 1), lambda a: (a * 2, 2), x)


def test_a_modules_mode_is_noticed_and_its_statistics_stay(x):
    norm = torch.nn.BatchNorm1d(32).eval()
    got = norm(x)
    assay.assert_close(got, norm, x)
    assert_wrong(got, norm.train(), x)
    for reference in (
        norm,
        lambda a: F.batch_norm(a, norm.running_mean, norm.running_var, training=True),
    ):
        assay.assert_close(F.batch_norm(x, None, None, training=True), reference, x)
    assert not norm.running_mean.any()
    assert norm.num_batches_tracked == 0


def test_an_answer_that_shares_memory_with_a_changed_tensor_is_dropped(device):
    first = torch.arange(64)
    second = first.clone()
    assay.assert_close(second, lambda: first[:])
    first += 1
    assert_wrong(first, lambda: second[:])


def test_what_numpy_computes_within_a_reference_is_noticed():
    x, factor = torch.linspace(1, 2, 9), 2

    def reference(a):
        out = a.clone()
        out.numpy()[:] *= factor
        return out

    assay.assert_close(2 * x, reference, x, rtol=1e-6)
    factor = 3
    assert_wrong(2 * x, reference, x, rtol=1e-6)


def test_a_reference_that_writes_changes_nothing_of_the_callers(x, solves):
    before, total = x.clone(), torch.ones_like(x)
    for _ in range(2):
        assay.assert_close(before * 2, lambda a: a.mul_(2), x)
    assert len(solves) == 1
    for _ in range(2):
        assay.assert_close(before + 1, total.add_, x)
    assert x.equal(before)
    assert (total == 1).all()


def test_a_backward_pass_leaves_the_gradients_alone(x, solves):
    weight = torch.randn(32, requires_grad=True)
    weight.grad = gradient = torch.ones(32)

    def reference(a):
        (a * weight).sum().backward()
        return a.grad

    for _ in range(2):
        assay.assert_close(weight.expand(16, 32), reference, x.requires_grad_())
    assert len(solves) == 1
    assert x.grad is None
    assert weight.grad is gradient
    assert (gradient == 1).all()


def test_a_random_reference_is_never_judged(x):
    assay.assert_close(x, lambda a: F.dropout(a, training=False), x)
    with pytest.raises(AssertionError, match="the reference is random"):
        assay.assert_close(x, lambda a: F.dropout(a, training=True), x)


def test_an_answer_too_large_to_keep_is_solved_each_time(x, solves, monkeypatch):
    for free_bytes in (x.nbytes, 20 * x.nbytes):  # no room for the inputs, and for the answer
        monkeypatch.setattr(reuse, "available_bytes", lambda _, size=free_bytes: size)
        for _ in range(2):
            assay.assert_close(x.exp(), torch.exp, x)
    assert len(solves) == 4


def test_only_the_last_answer_is_held_and_none_of_the_inputs(x, monkeypatch):
    answers, solve = [], judging.torch_answer

    def watched(*arguments, **options):
        answer = solve(*arguments, **options)
        answers.append(weakref.ref(answer))
        return answer

    monkeypatch.setattr(judging, "torch_answer", watched)
    for shift in range(3):
        given = x + shift
        assay.assert_close(given.exp(), torch.exp, given)
    assert [alive() is not None for alive in answers] == [False, False, True]
    last = weakref.ref(given)
    del given
    gc.collect()
    assert last() is None
    forget_answer()
    assert answers[-1]() is None
