"""The gradient of a softmax whose result weights some values, as flash attention computes it.

With the weights P, their gradient dP, the output O = P·V and its gradient dO, each row needs the
sum of P·dP. That is also the sum of dO·O, which is what kernels take, from the O that they stored.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from .formats import working_type
from .graph import RESHAPES, Node, Ref
from .multipliers import stored_as


def weights_gradient(node: Node) -> Node | None:
    """The product dO·Vᵀ, if `node` is a softmax's gradient along the rows of one."""
    if node.name != "_softmax_backward_data":
        return None
    ref = node.args["grad_output"]
    row, rank = ref.shape[-1:], len(ref.shape)
    while ref.node is not None and ref.node.name in RESHAPES | {"_to_copy"}:
        ref = ref.node.args["self"]
    if ref.node is None or ref.node.name not in ("mm", "bmm") or ref.shape[-1:] != row:
        return None
    return ref.node if rank and node.args["dim"] % rank == rank - 1 else None


def softmax_gradient(
    node: Node, product: Node, tensors: Mapping[Ref, Tensor], ref_of: Callable[[Tensor], Ref]
) -> Tensor:
    dtype = working_type(node.outputs[0].dtype)
    weights, gradient = (tensors[node.args[name]].to(dtype) for name in ("output", "grad_output"))
    upstream, values = (tensors[product.args[name]] for name in ("self", "mat2"))
    stored = stored_as(ref_of(values)).dtype
    slack = torch.ops.assay.output_rounding(
        *(t.reshape(product.outputs[0].shape) for t in (weights, gradient)),
        upstream,
        values,
        stored if stored.is_floating_point and stored.itemsize > 1 else values.dtype,
    )
    terms = weights * gradient
    total = terms.sum(-1, keepdim=True) + slack.view(*terms.shape[:-1], 1)
    return (terms - weights * total).to(node.outputs[0].dtype)
