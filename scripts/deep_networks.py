"""Judges ten deep networks: eager PyTorch should pass, and fail once a layer is left out.

usage: deep_networks.py [--device DEVICE] [NAME...]

Prints a row for each network and type, and exits with 1 if a verdict is not the expected one.
"""

from __future__ import annotations

import argparse
import copy
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

from assay.api.judging import Referee
from assay.frameworks.needs import set_precision

BATCH, TOKENS, WIDTH, HEADS, SIDE = 4, 32, 64, 4, 16
# The layers, each of which keeps the shape, and the shape of their input.
Network = tuple[list[Any], tuple[int, ...]]


class Layer(nn.Module):  # type: ignore[misc]
    """`function(x, *parts)`, with the parts' weights as its own."""

    def __init__(self, function: Callable[..., Tensor], *parts: Any) -> None:
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x, *self.parts)


def residual(*layers: Any) -> Layer:
    return Layer(lambda x, branch: x + branch(x), nn.Sequential(*layers))


def linear(inputs: int = WIDTH, outputs: int = WIDTH) -> Any:
    """It keeps the size of its input, where PyTorch's own weights would fade it."""
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=inputs**-0.5)
    return layer


def feed_forward(width: int = WIDTH) -> Any:
    return nn.Sequential(linear(width, 2 * width), nn.GELU(), linear(2 * width, width))


def attention(x: Tensor, project: Any, merge: Any) -> Tensor:
    q, k, v = project(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
    mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    return merge(mixed.transpose(1, 2).flatten(2))


def routed(x: Tensor, router: Any, *experts: Any) -> Tensor:
    tokens = x.flatten(0, 1)
    weights, chosen = router(tokens).float().softmax(-1).topk(2)
    y = torch.zeros_like(tokens)
    for number, expert in enumerate(experts):
        token, place = torch.where(chosen == number)
        y.index_add_(0, token, expert(tokens[token]) * weights[token, place, None].to(x.dtype))
    return y.view_as(x)


def transformer() -> Network:
    layers = [
        nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0.0, batch_first=True)
        for _ in range(12)
    ]
    return layers, (BATCH, TOKENS, WIDTH)


def decoder() -> Network:
    def block() -> Any:
        gated = Layer(
            lambda x, gate, up, down: down(functional.silu(gate(x)) * up(x)),
            *(linear() for _ in range(3)),
        )
        attend = Layer(attention, linear(WIDTH, 3 * WIDTH), linear())
        return nn.Sequential(*(residual(nn.RMSNorm(WIDTH, 1e-6), part) for part in (attend, gated)))

    return [block() for _ in range(8)], (BATCH, TOKENS, WIDTH)


def recurrent(kind: Any, steps: int) -> Network:
    layers = [Layer(lambda x, cell: cell(x)[0], kind(WIDTH, WIDTH)) for _ in range(2)]
    return layers, (steps, BATCH, WIDTH)


def perceptron() -> Network:
    return [nn.Sequential(linear(), nn.LayerNorm(WIDTH), nn.GELU()) for _ in range(16)], (64, WIDTH)


def resnet() -> Network:
    def half() -> list[Any]:
        return [nn.Conv2d(16, 16, 3, padding=1, bias=False), nn.BatchNorm2d(16)]

    blocks = [nn.Sequential(residual(*half(), nn.ReLU(), *half()), nn.ReLU()) for _ in range(9)]
    return blocks, (BATCH, 16, SIDE, SIDE)


def mobile() -> Network:
    def block() -> Layer:
        depthwise = nn.Conv2d(32, 32, 3, padding=1, groups=32)
        widen = [nn.Conv2d(16, 32, 1), nn.GroupNorm(4, 32), nn.SiLU()]
        return residual(
            *widen, depthwise, nn.Hardswish(), nn.Conv2d(32, 16, 1), nn.GroupNorm(2, 16)
        )

    return [block() for _ in range(10)], (BATCH, 16, SIDE, SIDE)


def mixer() -> Network:
    def block() -> Any:
        across = Layer(lambda x, mix: mix(x.mT).mT, feed_forward(TOKENS))
        parts = across, feed_forward()
        return nn.Sequential(*(residual(nn.LayerNorm(WIDTH), part) for part in parts))

    return [block() for _ in range(12)], (BATCH, TOKENS, WIDTH)


def fourier() -> Network:
    def mix(x: Tensor) -> Tensor:
        return torch.fft.fft2(x.float(), norm="ortho").real.to(x.dtype)

    def block() -> Any:
        return nn.Sequential(residual(Layer(mix)), nn.LayerNorm(WIDTH), residual(feed_forward()))

    return [block() for _ in range(8)], (BATCH, TOKENS, WIDTH)


def experts() -> Network:
    def block() -> Layer:
        mixture = Layer(routed, linear(WIDTH, 4), *(feed_forward() for _ in range(4)))
        return residual(nn.LayerNorm(WIDTH), mixture)

    return [block() for _ in range(6)], (BATCH, TOKENS, WIDTH)


NETWORKS: dict[str, Callable[[], Network]] = {
    "transformer": transformer,
    "decoder": decoder,
    "gru": lambda: recurrent(nn.GRU, 100),
    "lstm": lambda: recurrent(nn.LSTM, 50),
    "perceptron": perceptron,
    "resnet": resnet,
    "mobile": mobile,
    "mixer": mixer,
    "fourier": fourier,
    "experts": experts,
}


def trial(name: str, dtype: Any, device: str) -> bool:
    torch.manual_seed(0)
    # cuDNN's recurrent layers take tanh to five digits, which float32's class does not allow.
    torch.backends.cudnn.enabled = name not in ("gru", "lstm")
    layers, shape = NETWORKS[name]()
    model = nn.Sequential(*layers).to(device, dtype).requires_grad_(False)
    x = torch.randn(shape).to(device, dtype)
    shorter = copy.deepcopy(model)
    del shorter[len(layers) // 2]
    start_s = time.perf_counter()
    referee = Referee(lambda x: {"y": model(x)}, [x], device=device)
    right, wrong = (referee.judge({"y": variant(x)}) for variant in (model, shorter))
    print(
        f"{name:12} {str(dtype).removeprefix('torch.'):9} {right['status']:9} "
        f"{right['bound_used']:10.2f}  {wrong['status']:14} {time.perf_counter() - start_s:7.1f}",
        flush=True,
    )
    return (right["status"], wrong["status"]) == ("pass", "wrong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NETWORKS))
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NETWORKS):
        parser.error(f"no network is called {', '.join(sorted(unknown))}")
    set_precision(tf32=False)
    print("network      type      eager     bound used  less one layer seconds")
    expected = [
        trial(name, dtype, options.device)
        for name in options.names or NETWORKS
        for dtype in (torch.float32, torch.bfloat16)
    ]
    sys.exit(0 if all(expected) else 1)


if __name__ == "__main__":
    main()
