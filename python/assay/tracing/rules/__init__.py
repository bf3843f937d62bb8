"""How each operation's error follows from its operands'. Importing a module enters its rules.

u is the largest relative error of one rounding: 2^-24 in float32, 2^-11 in float16 and 2^-8 in
bfloat16. Each part of an error carries the dimensions along which it is shared, and does not cancel
in a sum along those. In 16 bits a bias counts as shared: it drops the same bits from many elements.

- A move of data moves the errors, and a pick takes the largest among its candidates.
- Element by element: the operands' errors times the steepest slope within them, and one rounding.
- A library function also has the ulps that CUDA documents. erf, tanh, sigmoid, softplus and ELU
  have 2u to 7.5u absolute, for formulas such as 2·sigmoid(2x) - 1 and log(1 + exp(x)).
- A sum y of K terms whose squares add up to q²: 8u·√((K/2 + 1)·q² + (K/3 + 1)·y²).
- A running product of K factors: 8u·√K·|y|, and the factors' errors at their worst.
- Softmax and norms: the errors of their steps, less what moves or scales a whole row.

A matrix product or convolution is a sum, with a term for each thing that a fast one may do:

- Truncate on tensor cores, in 16 or 8 bits, in any class but f32, and in
  scaled_dot_product_attention: (K/2 + 32)·u of y and of q. Two fp8 operands add 2^-7, wherever
  their scales stand. Unpacked fp4 operands do not.
- Round an operand to 16 bits, where the reference has widened 16-bit data: one rounding.
- Cut its operands to TF32, in any class but f32: 2^-10 of each.
- Use Winograd's F(4, 3), in float32 at 3 by 3 and stride 1: about 10 times a plain sum's error.
- Use Fourier transforms, in float32 at stride 1: a sum over the channels, with the neighbours' q.
- Start from its bias, or store the product first: the bias in each partial sum, and one rounding.
"""

from . import (
    arithmetic,
    bits,
    constants,
    decisions,
    functions,
    indexing,
    moves,
    norms,
    picks,
    pools,
    products,
    softmax,
    sums,
)
from .step import RULES, Step

__all__ = [
    "RULES",
    "Step",
    "arithmetic",
    "bits",
    "constants",
    "decisions",
    "functions",
    "indexing",
    "moves",
    "norms",
    "picks",
    "pools",
    "products",
    "softmax",
    "sums",
]
