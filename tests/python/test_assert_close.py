"""assay.assert_close, in a test of one's own."""

import random
from collections import namedtuple

import assay
import numpy as np
import pytest
import torch


@pytest.fixture
def x(device):
    torch.manual_seed(1)
    return torch.randn(64, 512, device=device)


def test_a_right_result_passes_in_each_type(x):
    for dtype in (torch.float32, torch.bfloat16, torch.float16):
        narrow = x.to(dtype)
        assay.assert_close(narrow.softmax(-1), torch.softmax, narrow, -1)
    assay.assert_close((x.T @ x).T, lambda a: a.T @ a, x)


def test_a_wrong_element_is_named(x):
    got = x.softmax(-1)
    got[3, 7] *= 1.001
    with pytest.raises(AssertionError, match=r"1 of 32768 elements outside the bound.*out\[3, 7\]"):
        assay.assert_close(got, lambda a: a.softmax(-1), x)


def test_a_narrower_result_earns_no_wider_bound(x):
    with pytest.raises(AssertionError, match="wrong"):
        assay.assert_close(x.exp().half(), torch.exp, x)


def test_another_shape_or_number_of_outputs_fails(x):
    with pytest.raises(AssertionError, match="has the shape"):
        assay.assert_close(x.exp().flatten(), torch.exp, x)
    with pytest.raises(AssertionError, match="expected the arrays"):
        assay.assert_close(x.max(1).values, lambda a: tuple(a.max(1)), x)


def test_a_bound_that_says_nothing_fails(x):
    with pytest.raises(AssertionError, match="unjudged"):
        assay.assert_close(x.exp(), torch.exp, x, atol=100)


class DeviceArray:
    """As Numba's: the host cannot read its address, and it has no get()."""

    def __init__(self, host):
        self.host, self.shape, self.dtype = host, host.shape, host.dtype
        self.__cuda_array_interface__ = {"data": (8, False), "strides": None}

    def copy_to_host(self):
        return self.host


def test_a_device_array_is_copied_to_the_host():
    x = np.linspace(1, 2, 9, dtype=np.float32)
    assay.assert_close(DeviceArray(2 * x), lambda x: 2 * x, DeviceArray(x), rtol=1e-6)
    with pytest.raises(AssertionError, match="outside the bound"):
        assay.assert_close(DeviceArray(3 * x), lambda x: 2 * x, x, rtol=1e-6)


@pytest.mark.gpu
def test_numbas_own_array_is_judged():
    x = torch.randn(99)
    got = pytest.importorskip("numba.cuda").to_device(2 * x.numpy())
    assay.assert_close(got, lambda x: 2 * x, x)


def test_a_tensor_without_values_is_wrong(x):
    with pytest.raises(AssertionError, match="on the device meta"):
        assay.assert_close(torch.empty_like(x, device="meta"), torch.exp, x)


def test_numpy_takes_a_tolerance():
    x = np.linspace(1, 2, 9, dtype=np.float32)
    assay.assert_close(np.sqrt(x), np.sqrt, x, rtol=1e-6)
    with pytest.raises(AssertionError, match="outside the bound"):
        assay.assert_close(np.sqrt(x) + np.float32(1e-4), np.sqrt, x, rtol=1e-6)
    with pytest.raises(AssertionError, match="Give a plain tolerance"):
        assay.assert_close(np.sqrt(x), np.sqrt, x)


def test_a_reference_may_take_no_inputs(device):
    x = torch.randn(8)
    assay.assert_close(x * 2, lambda: x * 2)
    with pytest.raises(AssertionError, match="the logic is wrong"):
        assay.assert_close(x * 2.5, lambda: x * 2)


@pytest.mark.parametrize("shape", [(3, 300, 500), (300, 3, 500), (2, 2, 200_000)])
def test_a_fault_is_placed_in_the_whole_output_whatever_the_pieces(device, shape):
    x = torch.randn(shape)
    got = x.cumsum(0)
    got[1, 1, 499] += 1
    with pytest.raises(
        AssertionError, match=r"1 of \d+ .* column.*; the worst is out\[1, 1, 499\]"
    ):
        assay.assert_close(got, lambda x: x.cumsum(0), x)


def test_an_imaginary_part_is_not_dropped():
    x = torch.randn(8)
    with pytest.raises(AssertionError, match="wrong: out holds complex numbers"):
        assay.assert_close(x + 1j, lambda x: x * 1, x)


Pair = namedtuple("Pair", "first second")


def test_inputs_and_outputs_may_be_nested(x):
    def reference(pair, options, *, shift):
        total = pair.first * options["scale"] + pair.second[0] + shift["by"]
        return {"sum": total, "rest": [Pair(total.exp(), None), options["name"], len(total)]}

    inputs = Pair(x, [x.flip(0)]), {"scale": 0.5, "name": "mine"}
    kwargs = {"shift": {"by": x[0]}}
    total = x * 0.5 + x.flip(0) + x[0]

    def check(*rest):
        assay.assert_close({"sum": total, "rest": rest}, reference, *inputs, kwargs=kwargs)

    check((total.exp(), None), "mine", 64)
    with pytest.raises(AssertionError, match=r"wrong: rest_0_0: .* outside the bound"):
        check((total.exp2(), None), "mine", 64)
    with pytest.raises(AssertionError, match="wrong: rest_2 is 63, expected 64"):
        check((total.exp(), None), "mine", 63)


def test_nested_numpy_arrays_are_widened():
    x = np.full(3, 1e-8, dtype=np.float32)
    assay.assert_close(x, lambda given: given["x"][0] + 1 - 1, {"x": [x]}, rtol=1e-6)


def test_a_numpy_array_beside_tensors_is_a_constant():
    x, order = torch.arange(4.0), np.array([2, 0, 1])
    assay.assert_close(torch.tensor([2.0, 0, 1]), lambda x, order: x[order], x, order)


def test_a_closure_is_traced_whatever_holds_the_result():
    x = torch.linspace(1, 2, 9)
    assay.assert_close(np.sqrt(x.numpy()), lambda: torch.sqrt(x))
    with pytest.raises(AssertionError, match="the logic is wrong"):
        assay.assert_close(x.numpy(), lambda: torch.sqrt(x))


def test_msg_goes_before_the_reason_or_rewrites_it(x):
    with pytest.raises(AssertionError, match=r"^block 64: wrong: out: "):
        assay.assert_close(x, torch.exp, x, msg="block 64")
    with pytest.raises(AssertionError, match=r"^WRONG: OUT: "):
        assay.assert_close(x, torch.exp, x, msg=str.upper)


ONES = torch.ones(3)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((ONES, ONES), {}, "a function as the reference, not a Tensor"),
        ((torch.exp, torch.exp, ONES), {}, "the result to judge first"),
        ((None, torch.exp, ONES), {}, "If the kernel writes its result"),
        ((ONES, lambda x: None, ONES), {}, "the reference returns a NoneType"),
        ((ONES, torch.exp, ONES), {"kwargs": [1]}, "kwargs must be a dict"),
        ((ONES, torch.exp, ONES), {"msg": 1}, "msg must be a string"),
        ((ONES, torch.cat, [ONES, ONES.to("meta")]), {}, "input0_1 is a tensor on the device meta"),
    ],
)
def test_a_bad_argument_is_named(arguments, options, message):
    with pytest.raises(TypeError, match=message):
        assay.assert_close(*arguments, **options)


def test_the_generators_are_left_as_they_were(x):
    def reference(x):
        for seed in (random.seed, np.random.seed, torch.manual_seed):
            seed(5)
        return x * 2

    def draws():
        return random.random(), np.random.rand(), torch.rand(1).item()

    found = []
    for calls in (0, 2):
        for seed in (random.seed, np.random.seed, torch.manual_seed):
            seed(6)
        for _ in range(calls):
            assay.assert_close(x + x, reference, x)
        found.append(draws())
    assert found[0] == found[1]
