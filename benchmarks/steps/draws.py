"""The random numbers of one step."""

import math

import numpy as np
import torch
from xxhash import xxh3_64_intdigest


class Draws:
    """PyTorch's own, as in any training script."""

    def __init__(self, seed: int, step: int, examples: int, device: torch.device) -> None:
        self.seed, self.step, self.examples, self.device = seed, step, examples, device

    def normal(self, purpose: str, *shape: int) -> torch.Tensor:
        return torch.randn(self.examples, *shape, device=self.device)

    def uniform(self, purpose: str, *shape: int) -> torch.Tensor:
        return torch.rand(self.examples, *shape, device=self.device)


class CalotypeDraws(Draws):
    """Those of core/base/random.cpp, so that a baseline trains on the same noise."""

    def bits(self, purpose: str, count: int) -> np.ndarray:
        """[examples, count] of SplitMix64."""
        key = xxh3_64_intdigest(self.step.to_bytes(8, "little"), xxh3_64_intdigest(purpose.encode(), self.seed))
        starts = [[xxh3_64_intdigest(place.to_bytes(8, "little"), key)] for place in range(self.examples)]
        bits = np.array(starts, np.uint64) + np.arange(1, count + 1, dtype=np.uint64) * 0x9E3779B97F4A7C15
        bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
        bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
        return bits ^ (bits >> 31)

    def shaped(self, values: np.ndarray, shape: tuple[int, ...]) -> torch.Tensor:
        return torch.tensor(values).float().view(-1, *shape).to(self.device)

    def normal(self, purpose: str, *shape: int) -> torch.Tensor:
        count = math.prod(shape)
        shares = (self.bits(purpose, count + count % 2) >> 11) * 2.0**-53
        points = np.sqrt(-2 * np.log(1 - shares[:, ::2])) * np.exp(2j * np.pi * shares[:, 1::2])
        return self.shaped(points.view(np.float64)[:, :count], shape)

    def uniform(self, purpose: str, *shape: int) -> torch.Tensor:
        return self.shaped((self.bits(purpose, math.prod(shape)) >> 40) * 2.0**-24, shape)
