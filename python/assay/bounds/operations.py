"""ATen's operations, by what they lose. One that is not listed is taken for a long sum."""

from __future__ import annotations

from typing import NamedTuple


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These move or choose numbers, or give whole ones.
MOVES = _names(
    """
    _local_scalar_dense _pin_memory _reshape_copy _to_copy _unique _unique2 _unsafe_index abs
    adaptive_max_pool2d adaptive_max_pool3d amax amin aminmax as_strided_scatter cat ceil
    channel_shuffle clamp clamp_max clamp_min clone constant_pad_nd copy copysign cummax cummin
    diag_embed diagonal_backward diagonal_scatter embedding empty empty_like empty_permuted
    empty_strided eye fill flip floor fmax fmin full full_like gather hardshrink hardtanh
    hardtanh_backward heaviside im2col index index_copy index_fill index_put index_select kthvalue
    lift_fresh_copy masked_fill masked_scatter masked_select max max_pool2d_with_indices
    max_pool3d_with_indices max_unpool2d max_unpool3d maximum median min minimum mode nan_to_num
    nanmedian neg new_empty new_empty_strided new_full new_ones new_zeros ones ones_like
    pixel_shuffle pixel_unshuffle reflection_pad1d reflection_pad2d reflection_pad3d relu repeat
    replication_pad1d replication_pad2d replication_pad3d roll rot90 round scalar_tensor scatter
    select_backward select_scatter sgn sign slice_backward slice_scatter sort stack take threshold
    threshold_backward topk tril triu trunc unique_consecutive unique_dim upsample_nearest1d
    upsample_nearest2d upsample_nearest3d _upsample_nearest_exact1d _upsample_nearest_exact2d
    _upsample_nearest_exact3d view where zero zeros zeros_like complex _conj_physical
    _efficientzerotensor
    """
)
# One rounding, and none where the type holds the result.
ARITHMETIC = _names("add sub rsub mul arange")
# Sums of the operand's elements, each of which goes into one result.
REDUCTIONS = _names("sum nansum mean var var_mean std std_mean linalg_vector_norm norm")
# PyTorch's kernels store each step of these in the result's type.
STEPWISE = _names("addr mse_loss huber_loss smooth_l1_loss binary_cross_entropy_with_logits")
# Their positions are rounded, and then weigh the difference between two neighbours.
INTERPOLATIONS = ("upsample", "grid_sampler")
# These go element by element, but lack PyTorch's tag for it in some versions.
POINTWISE = _names(
    """
    _prelu_kernel _thnn_fused_gru_cell _thnn_fused_lstm_cell celu elu elu_backward floor_divide
    gelu gelu_backward glu hardsigmoid hardsigmoid_backward hardswish hardswish_backward leaky_relu
    leaky_relu_backward linspace log_sigmoid_forward mish polar softplus softshrink
    """
)
# No rounding takes these past 1, though one on a stretched number line could.
AT_MOST_ONE = _names("sigmoid hardsigmoid tanh erf sin cos _softmax _safe_softmax")
# An operand at the edge of the domain, or a whole exponent, must stay what it is.
DELICATE = _names("acos acosh asin atanh erfinv log1p logit pow fmod remainder floor_divide")


class Absolute(NamedTuple):
    """A function whose usual formulas pass through a number near 1, as `exp(x) - 1` does."""

    times_operand: bool = False  # the error is then multiplied by x
    composed: bool = False  # that number is an intermediate value, which a 16-bit class may hold
    positive: bool = False  # a small result must keep its sign, since a logarithm may follow


ABSOLUTE = {
    **dict.fromkeys(["tanh", "erf", "erfc", "sin", "cos", "expm1"], Absolute()),
    **dict.fromkeys(["log", "log2", "log10", "log1p"], Absolute()),
    **dict.fromkeys(["_thnn_fused_gru_cell", "_thnn_fused_lstm_cell", "glu"], Absolute()),
    **dict.fromkeys(["elu", "celu", "log_sigmoid_forward", "logaddexp"], Absolute(composed=True)),
    **dict.fromkeys(["gelu_backward", "silu_backward", "mish_backward"], Absolute(composed=True)),
    **dict.fromkeys(["gelu", "mish", "hardswish"], Absolute(times_operand=True, composed=True)),
    "silu": Absolute(times_operand=True),
    "sigmoid": Absolute(positive=True),
    "softplus": Absolute(composed=True, positive=True),
}
