"""What each baseline gives the training loop, and the data that they share."""

import gzip
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from cases import LABEL
from draws import Draws

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
Config = dict[str, Any]


class Subject(ABC):
    network: torch.nn.Module

    @abstractmethod
    def __init__(self, config: Config, start: Path, device: torch.device) -> None:
        """From a run's resolved config, and its checkpoint of step 0."""

    @classmethod
    @abstractmethod
    def prepare(cls, folder: Path, small: bool) -> Config:
        """Writes folder/data, and any base model. Returns Calotype's config."""

    @abstractmethod
    def loss(self, draws: Draws) -> torch.Tensor: ...

    @abstractmethod
    def sample(self, steps: int, after_step: Callable[[int], None]) -> None:
        """Without guidance. Steps count from 0."""


def read_idx(folder: Path, kind: str) -> np.ndarray:
    content = gzip.decompress(next(folder.glob(f"train-{kind}-*.gz")).read_bytes())
    shape = struct.unpack_from(f">{content[3]}I", content, 4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * len(shape)).reshape(shape).copy()


def boot(side: int) -> Image.Image:
    return Image.fromarray(read_idx(FASHION_MNIST, "images")[0]).resize((side, side))


def write_boots(folder: Path, side: int, count: int) -> None:
    folder.mkdir()
    arrays = {"images-idx3": np.stack([boot(side)] * count), "labels-idx1": np.full(count, LABEL, np.uint8)}
    for name, array in arrays.items():
        header = struct.pack(f">2xBB{array.ndim}I", 8, array.ndim, *array.shape)
        (folder / f"train-{name}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))


class Garments:
    """An IDX dataset, whole on the device."""

    def __init__(self, config: Config, device: torch.device) -> None:
        folder = Path(config["data"]["path"])
        self.pictures = torch.from_numpy(read_idx(folder, "images")).to(device)
        self.labels = torch.from_numpy(read_idx(folder, "labels")).long().to(device)
        self.count, self.patch = config["data"]["batch_size"], config["model"]["pixel_patch"]
        self.side = self.pictures.shape[1] // self.patch

    def batch(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Tokens [B, T, C] from -1 to 1, and labels [B]."""
        chosen = torch.randint(len(self.labels), (self.count,), device=self.labels.device)
        cells = torch.nn.functional.pixel_unshuffle(self.pictures[chosen, None] / 127.5 - 1, self.patch)
        return cells.flatten(2).mT, self.labels[chosen]
