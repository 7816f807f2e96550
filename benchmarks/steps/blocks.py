"""Layers of the plain networks, on stock PyTorch operations."""

import math
from collections.abc import Callable

import torch
from torch import nn
from torch.nn import functional


class ScalarEmbedder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(nn.Linear(256, width), nn.SiLU(), nn.Linear(width, width))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        angles = values[:, None] * torch.exp(torch.arange(128, device=values.device) * -math.log(10000) / 128)
        return self.mlp(torch.cat([angles.cos(), angles.sin()], 1))


def rotary_table(coordinates: torch.Tensor, head_size: int) -> torch.Tensor:
    """[T, 2] -> [2, T, 1, head_size / 2]: cosines and sines."""
    frequencies = 10000.0 ** -(torch.arange(0, head_size // 2, 2) / (head_size // 2))
    angles = (coordinates[:, :, None] * frequencies).flatten(1)[:, None]
    return torch.stack([angles.cos(), angles.sin()])


def rotated(x: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
    u, v = x.unflatten(-1, (-1, 2)).unbind(-1)
    return torch.stack([u * table[0] - v * table[1], v * table[0] + u * table[1]], -1).flatten(-2)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int, norm: Callable[[int], nn.Module]) -> None:
        super().__init__()
        self.heads = heads
        self.qkv, self.proj = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.q_norm, self.k_norm = norm(width // heads), norm(width // heads)

    def forward(self, x: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
        query, key, value = self.qkv(x).unflatten(-1, (3, self.heads, -1)).unbind(2)
        heads = (rotated(self.q_norm(query), table), rotated(self.k_norm(key), table), value)
        mixed = functional.scaled_dot_product_attention(*(part.transpose(1, 2) for part in heads))
        return self.proj(mixed.transpose(1, 2).flatten(2))


def modulation(width: int, vectors: int) -> nn.Module:
    return nn.Sequential(nn.SiLU(), nn.Linear(width, vectors * width))
