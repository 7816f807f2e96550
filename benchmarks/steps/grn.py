"""GRN's class network in plain PyTorch."""

import functools
import json
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from blocks import Attention, ScalarEmbedder, modulation, rotary_table
from cases import LABEL
from draws import Draws
from subject import Config, Garments, Subject, write_boots

rms_norm = functools.partial(nn.RMSNorm, eps=1e-6)


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        hidden = 8 * width // 3
        self.norm1, self.norm2 = rms_norm(width), rms_norm(width)
        self.attn = Attention(width, heads, rms_norm)
        self.mlp = nn.ModuleDict({"w12": nn.Linear(width, 2 * hidden), "w3": nn.Linear(hidden, width)})
        self.adaLN_modulation = modulation(width, 6)

    def forward(self, x: torch.Tensor, condition: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
        vectors = self.adaLN_modulation(condition).chunk(6, -1)
        x = x + vectors[2] * self.attn(self.norm1(x) * (1 + vectors[1]) + vectors[0], table)
        gate, value = self.mlp.w12(self.norm2(x) * (1 + vectors[4]) + vectors[3]).chunk(2, -1)
        return x + vectors[5] * self.mlp.w3(functional.silu(gate) * value)


class Network(nn.Module):
    def __init__(self, sizes: Config, side: int) -> None:
        super().__init__()
        width, channels, narrow = sizes["hidden_size"], sizes["in_channels"], sizes["bottleneck_dim"]
        self.values, self.start, self.extra = (
            2 ** sizes["hbq_round"],
            sizes["in_context_start"],
            sizes["in_context_len"],
        )
        self.register_buffer("pos_embed", torch.empty(1, side * side, width))
        self.in_context_posemb = nn.Parameter(torch.empty(1, self.extra, width))
        self.x_embedder = nn.ModuleDict(
            {"proj1": nn.Linear(channels, narrow, False), "proj2": nn.Linear(narrow, width)}
        )
        self.t_embedder = ScalarEmbedder(width)
        self.y_embedder = nn.ModuleDict({"embedding_table": nn.Embedding(sizes["class_num"] + 1, width)})
        self.blocks = nn.ModuleList(Block(width, sizes["num_heads"]) for _ in range(sizes["depth"]))
        self.final_layer = nn.ModuleDict(
            {
                "norm_final": rms_norm(width),
                "linear": nn.Linear(width, channels),
                "adaLN_modulation": modulation(width, 2),
            }
        )
        cells = functional.pad(torch.cartesian_prod(torch.arange(side), torch.arange(side)), (0, 0, self.extra, 0))
        self.register_buffer("table", rotary_table(cells, width // sizes["num_heads"]), persistent=False)

    def forward(self, digits: torch.Tensor, shares: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """[B, T, D] -> logits [B, T, values, D]"""
        classes = self.y_embedder.embedding_table(labels)[:, None]
        condition = self.t_embedder(shares)[:, None] + classes
        one_hot = functional.one_hot(digits, self.values).mT.flatten(2).float()
        x = self.x_embedder.proj2(self.x_embedder.proj1(one_hot)) + self.pos_embed
        for index, block in enumerate(self.blocks):
            if index == self.start:
                x = torch.cat([classes + self.in_context_posemb, x], 1)
            x = block(x, condition, self.table[:, -x.shape[1] :])
        shift, scale = self.final_layer.adaLN_modulation(condition).chunk(2, -1)
        normed = self.final_layer.norm_final(x[:, self.extra :]) * (1 + scale) + shift
        return self.final_layer.linear(normed).unflatten(-1, (self.values, -1))


class Grn(Subject):
    def __init__(self, config: Config, start: Path, device: torch.device) -> None:
        self.method, self.data = config["method"], Garments(config, device)
        self.sizes = json.loads((start / "model.json").read_text())["network"]
        self.values = 2 ** self.sizes["hbq_round"]
        self.network = Network(self.sizes, self.data.side).to(device)
        weights = load_file(start / "predictor.safetensors")
        self.network.load_state_dict(
            {name: weights[f"net.{name}"].view_as(own) for name, own in self.network.state_dict().items()}
        )

    @classmethod
    def prepare(cls, folder: Path, small: bool) -> Config:
        write_boots(folder / "data", 64, 64)
        sizes = {"width": 96, "heads": 3, "depth": 2} if small else {"width": 768, "heads": 12, "depth": 9}
        return {
            "model": {"family": "grn", "preset": "tiny", "network": "class", "pixel_patch": 4} | sizes,
            "data": {"path": "data", "resolution": 64, "batch_size": 4, "class_names": list("abcdefghij")},
            "optimizer": {"learning_rate": 1e-3},
        }

    def loss(self, draws: Draws) -> torch.Tensor:
        clean, labels = self.data.batch()
        half = self.values // 2
        truth = (torch.ceil(clean * half) + half - 1).clamp(0, self.values - 1).long()
        shares = torch.sigmoid(self.method["share_mean"] + self.method["share_std"] * draws.normal("share"))
        noise = (draws.uniform("noise", *truth.shape[1:]) * self.values).long()
        digits = torch.where(draws.uniform("keep", *truth.shape[1:]) < shares[:, None, None], truth, noise)
        is_dropped = draws.uniform("class dropout") < self.method["class_dropout"]
        logits = self.network(digits, shares, labels.masked_fill(is_dropped, self.sizes["class_num"]))
        return functional.cross_entropy(logits.flatten(0, 1).float(), truth.flatten(0, 1))

    def sample(self, steps: int, after_step: Callable[[int], None]) -> None:
        clean, labels = self.data.batch()
        noise = digits = torch.randint(self.values, clean.shape, device=clean.device)
        for step in range(steps):
            shares = torch.full_like(clean[:, 0, 0], step / steps)
            chances = self.network(digits, shares, torch.full_like(labels, LABEL)).mT.softmax(-1)
            guess = torch.multinomial(chances.flatten(0, 2), 1).view_as(noise)
            digits = torch.where(torch.rand(noise.shape, device=noise.device) < (step + 1) / steps, guess, noise)
            after_step(step)
