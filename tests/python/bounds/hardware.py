"""What right kernels do on a GPU, in plain PyTorch."""

import torch


def cut(x, bits):
    """Towards zero, to `bits` bits after the point."""
    return (x.double().view(torch.int64) & -(1 << 52 - bits)).view(torch.float64)


def tensor_core_product(a, b, *, bits=23, block=16):
    """Each instruction adds a few exact products to its sum, and drops the bits that do not fit."""
    total = 0
    for left, right in zip(a.double().split(block, -1), b.double().split(block, -2), strict=True):
        total = cut(total + left @ right, bits)
    return total.float()


def fp8_product(a, b, scales):
    blocks = zip(a.float().split(128, 1), b.float().split(128), scales.T, strict=True)
    return sum(tensor_core_product(x, y, bits=13, block=32) * s[:, None] for x, y, s in blocks)


def flash_attention(q, k, v, dy):
    """Causal. Gives the output and the three gradients, and multiplies only 16-bit numbers."""
    dtype, scale = q.dtype, q.shape[-1] ** -0.5
    q, k, v, dy = (x.float() for x in (q, k, v, dy))

    def stored(x):
        return x.to(dtype).float()

    scores = q @ k.mT * scale
    scores = scores.masked_fill(torch.ones_like(scores).triu(1).bool(), -torch.inf)
    powers = (scores - scores.amax(-1, keepdim=True)).exp()
    y = stored(stored(powers) @ v / powers.sum(-1, keepdim=True))
    p = scores.softmax(-1)
    ds = stored(p * (dy @ v.mT - (dy * y).sum(-1, keepdim=True)))
    return [x.to(dtype) for x in (y, ds @ k * scale, ds.mT @ q * scale, stored(p).mT @ dy)]


def loop_sum(x):
    """Along the first dimension, one after another, with each running sum."""
    sums = [x[0]]
    for term in x[1:]:
        sums.append(sums[-1] + term)
    return torch.stack(sums)


def block_scan(x, block):
    """Along the rows, in the type of `x`, as PyTorch's on a GPU. The carry joins a block's first
    term. Then runs of 1, 2, 4... terms are paired, and the second gains the first's last sum."""
    sums, carry = [], torch.zeros_like(x[:, 0])
    for terms in torch.nn.functional.pad(x, (0, -x.shape[1] % block)).split(block, 1):
        part = terms.clone()
        part[:, 0] += carry
        for level in range(block.bit_length() - 1):
            pairs = part.view(len(x), -1, 2, 1 << level)
            pairs[:, :, 1] += pairs[:, :, 0, -1:]
        sums.append(part)
        carry = part[:, -1]
    return torch.cat(sums, 1)[:, : x.shape[1]]
