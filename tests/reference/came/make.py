"""Writes cases.safetensors: what came-pytorch 0.1.3 makes of random gradients. Run it with that package installed."""

from pathlib import Path

import torch
from came_pytorch import CAME
from safetensors.torch import save_file

SHAPES = {
    "vector": [70],
    "matrix": [13, 11],
    "row": [1, 40],
    "pointwise": [9, 10, 1, 1],
    "depthwise": [14, 1, 3, 3],
    "sequence": [5, 6, 9],
    "column": [7, 12, 1],
    "small": [2, 3],
}
STEPS, CLIP = 6, 30.0

torch.manual_seed(0)
weights = {name: torch.randn(shape).requires_grad_() for name, shape in SHAPES.items()}
cases = {f"start.{name}": weight.detach().clone() for name, weight in weights.items()}
optimizer = CAME(weights.values(), lr=1e-2, betas=(0.9, 0.99, 0.999), weight_decay=0.1)
for step in range(STEPS):
    for name, weight in weights.items():
        # Of sizes that vary, so that both kinds of clipping act in some steps and not in others.
        weight.grad = torch.randn_like(weight) * torch.rand_like(weight) * 10.0 ** (step % 3 - 1)
        if name == "matrix":
            weight.grad[4] = 0
        cases[f"gradient.{step}.{name}"] = weight.grad.clone()
    cases[f"norm.{step}"] = torch.nn.utils.clip_grad_norm_(weights.values(), CLIP)
    optimizer.step()
cases |= {f"end.{name}": weight.detach() for name, weight in weights.items()}
save_file(cases, Path(__file__).with_name("cases.safetensors"))
