"""NiT in plain PyTorch, for batches of one size, with modulation for each picture."""

import json
from collections.abc import Callable
from pathlib import Path

import torch
import yaml
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from blocks import Attention, ScalarEmbedder, modulation, rotary_table
from cases import LABEL, ROOT
from draws import Draws
from subject import Config, Garments, Subject, write_boots


def modulated(x: torch.Tensor, shift: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
    return functional.layer_norm(x, x.shape[-1:], eps=1e-6) * (1 + scale) + shift


class Block(nn.Module):
    def __init__(self, width: int, sizes: Config) -> None:
        super().__init__()
        self.attn = Attention(width, sizes["num_heads"], nn.LayerNorm if sizes["qk_norm"] else nn.Identity)
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(width, 4 * width), "fc2": nn.Linear(4 * width, width)})
        self.adaLN_modulation = modulation(width, 6)

    def forward(self, x: torch.Tensor, condition: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
        vectors = self.adaLN_modulation(condition).chunk(6, -1)
        x = x + vectors[2] * self.attn(modulated(x, *vectors[:2]), table)
        hidden = functional.gelu(self.mlp.fc1(modulated(x, *vectors[3:5])), approximate="tanh")
        return x + vectors[5] * self.mlp.fc2(hidden)


class Network(nn.Module):
    def __init__(self, sizes: Config, side: int) -> None:
        super().__init__()
        width, channels = sizes["hidden_size"], sizes["in_channels"]
        self.x_embedder = nn.ModuleDict({"proj": nn.Linear(channels, width)})
        self.t_embedder = ScalarEmbedder(width)
        self.y_embedder = nn.ModuleDict({"embedding_table": nn.Embedding(sizes["num_classes"] + 1, width)})
        self.blocks = nn.ModuleList(Block(width, sizes) for _ in range(sizes["depth"]))
        self.final_layer = nn.ModuleDict(
            {"linear": nn.Linear(width, channels), "adaLN_modulation": modulation(width, 2)}
        )
        cells = torch.cartesian_prod(torch.arange(side), torch.arange(side)).flip(1)
        self.register_buffer("table", rotary_table(cells, width // sizes["num_heads"]), persistent=False)

    def forward(self, tokens: torch.Tensor, times: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        condition = (self.t_embedder(times) + self.y_embedder.embedding_table(labels))[:, None]
        x = self.x_embedder.proj(tokens)
        for block in self.blocks:
            x = block(x, condition, self.table)
        return self.final_layer.linear(modulated(x, *self.final_layer.adaLN_modulation(condition).chunk(2, -1)))


class Nit(Subject):
    def __init__(self, config: Config, start: Path, device: torch.device) -> None:
        self.method, self.data = config["method"], Garments(config, device)
        self.sizes = json.loads((start / "model.json").read_text())["network"]
        self.network = Network(self.sizes, self.data.side).to(device)
        weights = load_file(start / "predictor.safetensors")
        self.network.load_state_dict(
            {name: weights[name].view_as(own) for name, own in self.network.state_dict().items()}
        )

    @classmethod
    def prepare(cls, folder: Path, small: bool) -> Config:
        write_boots(folder / "data", 64, 64)
        sizes = {"width": 64, "heads": 2, "depth": 2} if small else {"width": 768, "heads": 12, "depth": 9}
        return {
            "model": {"family": "nit", "preset": "tiny", "pixel_patch": 4} | sizes,
            "data": {"path": "data", "resolution": 64, "batch_size": 4, "class_names": list("abcdefghij")},
        }

    def loss(self, draws: Draws) -> torch.Tensor:
        clean, labels = self.data.batch()
        noise = draws.normal("noise", *clean.shape[1:])
        is_dropped = draws.uniform("class dropout") < self.method["class_dropout"]
        times = torch.sigmoid(self.method["time_mean"] + self.method["time_std"] * draws.normal("time"))
        noisy = torch.lerp(clean, noise, times[:, None, None])
        velocity = self.network(noisy, times, labels.masked_fill(is_dropped, self.sizes["num_classes"])).float()
        direction = 1 - functional.cosine_similarity(velocity, noise - clean, dim=-1).mean()
        return functional.mse_loss(velocity, noise - clean) + self.method["direction_weight"] * direction

    def sample(self, steps: int, after_step: Callable[[int], None]) -> None:
        clean, labels = self.data.batch()
        x = torch.randn(clean.shape, device=clean.device)
        for step in range(steps):
            times = torch.full_like(x[:, 0, 0], 1 - step / steps)
            x = x - self.network(x, times, torch.full_like(labels, LABEL)) / steps
            after_step(step)


class QuickStart(Nit):
    @classmethod
    def prepare(cls, folder: Path, small: bool) -> Config:
        write_boots(folder / "data", 28, 256)
        config: Config = yaml.safe_load((ROOT / "configs/quickstart.yaml").read_text())
        return config
