"""One process of a baseline: an ordinary PyTorch training loop on the settings of a Calotype run. race.py starts it."""

import argparse
import fnmatch
import importlib
import json
import math
import resource
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import yaml

from cases import CASES, Case
from draws import Draws
from subject import Config, Subject


def rate_at(optimizer: Config, step: int, steps: int) -> float:
    peak: float = optimizer["learning_rate"]
    warmup: int = optimizer["warmup_steps"]
    if step <= warmup:
        return peak * step / warmup
    progress = (step - 1 - warmup) / (steps - warmup)
    return peak * {"constant": 1, "cosine": (1 + math.cos(math.pi * progress)) / 2}[optimizer["schedule"]]


class Loop:
    def __init__(self, kind: type[Subject], config: Config, start: Path) -> None:
        self.config, settings = config, config["optimizer"]
        torch.set_num_threads(config["train"]["threads"])
        self.device = torch.device(config["train"]["device"])
        self.autocast = torch.autocast(self.device.type, torch.bfloat16, config["train"]["precision"] == "bf16")
        self.subject = kind(config, start, self.device)
        named = {name: weight for name, weight in self.subject.network.named_parameters() if weight.requires_grad}
        spared = {name for pattern in settings["no_decay"] for name in fnmatch.filter(named, pattern)}
        groups = [
            {"params": [named[name] for name in named if name not in spared], "weight_decay": settings["weight_decay"]},
            {"params": [named[name] for name in named if name in spared], "weight_decay": 0},
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=settings["betas"], eps=settings["epsilon"], fused=True)
        self.weights = list(named.values())
        self.averages = [weight.detach().clone() for weight in self.weights] if config["ema"]["enabled"] else []

    def draws_at(self, step: int) -> Draws:
        return Draws(self.config["train"]["seed"], step, self.config["data"]["batch_size"], self.device)

    def step(self, draws: Draws) -> dict[str, float]:
        for group in self.optimizer.param_groups:
            group["lr"] = rate_at(self.config["optimizer"], draws.step, self.config["train"]["steps"])
        with self.autocast:
            loss = self.subject.loss(draws)
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(self.weights, self.config["optimizer"]["clip_norm"], foreach=True)
        self.optimizer.step()
        self.optimizer.zero_grad()
        if self.averages:
            with torch.no_grad():
                torch._foreach_lerp_(self.averages, self.weights, 1 - self.config["ema"]["decay"])
        return {"loss": loss.item(), "grad_norm": norm.item(), "time": time.time()}

    def train(self) -> list[dict[str, float]]:
        first = self.draws_at(1)
        steps = [self.step(first)]
        later = [self.draws_at(step) for step in range(2, self.config["train"]["steps"] + 1)]
        for draws in later:
            for key in first.made:
                draws.draw(*key)
        return steps + [self.step(draws) for draws in later]

    def seconds(self, work: Callable[..., object], *arguments: object) -> float:
        started = time.perf_counter()
        work(*arguments)
        if self.device.type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - started

    def timed(self, case: Case) -> dict[str, Any]:
        report: dict[str, Any] = {"steps": self.train()}
        resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        report["peak_bytes"] = torch.cuda.max_memory_allocated() if self.device.type == "cuda" else resident
        few, many = case.sample_steps
        with torch.no_grad(), self.autocast:
            _, short, long = (self.seconds(self.subject.sample, steps) for steps in (few, few, many))
        return report | {"sampler_step_s": (long - short) / (many - few)}

    def counted(self) -> dict[str, Any]:
        from torch.nn.attention import SDPBackend, sdpa_kernel
        from torch.utils.flop_counter import FlopCounterMode

        steps = self.train()
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            self.step(self.draws_at(1))
        side = 8192 if self.device.type == "cuda" else 1536
        dtype = torch.bfloat16 if self.config["train"]["precision"] == "bf16" else torch.float32
        matrix = torch.randn(side, side, device=self.device, dtype=dtype)
        return {
            "steps": steps,
            "parameters": sum(weight.numel() for weight in self.subject.network.parameters()),
            "step_flops": counter.get_total_flops(),
            "product_flops_per_s": 2 * side**3 / min(self.seconds(torch.mm, matrix, matrix) for _ in range(10)),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("task", choices=("prepare", "count", "eager", "compiled"))
    parser.add_argument("--run")
    parser.add_argument("--small", action="store_true")
    options = parser.parse_args()
    case = CASES[options.case]
    module, name = case.subject.split(".")
    kind = getattr(importlib.import_module(module), name)
    if options.task == "prepare":
        (options.folder / "config.yaml").write_text(json.dumps(kind.prepare(options.folder, options.small)))
        return
    config = yaml.safe_load((options.folder / options.run / "config.yaml").read_text())
    loop = Loop(kind, config, options.folder / "agreement/checkpoints/step-00000000")
    if options.task == "compiled":
        loop.subject.network.compile()
    print(json.dumps(loop.counted() if options.task == "count" else loop.timed(case)))


if __name__ == "__main__":
    main()
