"""One process of a baseline: an ordinary PyTorch training loop on the settings of a Calotype run. race.py starts it."""

import argparse
import fnmatch
import importlib
import json
import math
import resource
import time
from pathlib import Path
from typing import TextIO

import torch
import yaml

from cases import CASES, Case
from draws import CalotypeDraws, Draws
from subject import Config, Subject


def rate_at(optimizer: Config, step: int, steps: int) -> float:
    peak: float = optimizer["learning_rate"]
    warmup: int = optimizer["warmup_steps"]
    if step <= warmup:
        return peak * step / warmup
    progress = (step - 1 - warmup) / (steps - warmup)
    return peak * {"constant": 1, "cosine": (1 + math.cos(math.pi * progress)) / 2}[optimizer["schedule"]]


class Loop:
    def __init__(self, kind: type[Subject], config: Config, start: Path, log: TextIO) -> None:
        self.log = log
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

    def report(self, kind: str, **fields: object) -> None:
        print(json.dumps({"type": kind, "time": time.time()} | fields), file=self.log, flush=True)

    def step(self, step: int, kind: type[Draws]) -> None:
        draws = kind(self.config["train"]["seed"], step, self.config["data"]["batch_size"], self.device)
        for group in self.optimizer.param_groups:
            group["lr"] = rate_at(self.config["optimizer"], step, self.config["train"]["steps"])
        with self.autocast:
            loss = self.subject.loss(draws)
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(self.weights, self.config["optimizer"]["clip_norm"], foreach=True)
        self.optimizer.step()
        self.optimizer.zero_grad()
        if self.averages:
            with torch.no_grad():
                torch._foreach_lerp_(self.averages, self.weights, 1 - self.config["ema"]["decay"])
        self.report("step", step=step, metrics={"loss": loss.item(), "grad_norm": norm.item()})

    def train(self, kind: type[Draws]) -> None:
        for step in range(1, self.config["train"]["steps"] + 1):
            self.step(step, kind)
        resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        self.report("peak", bytes=torch.cuda.max_memory_allocated() if self.device.type == "cuda" else resident)

    def sample(self, case: Case) -> None:
        with torch.no_grad(), self.autocast:
            self.subject.sample(case.sample_steps, lambda step: self.report("sampler_step", step=step + 1))

    def count(self) -> None:
        from torch.nn.attention import SDPBackend, sdpa_kernel
        from torch.utils.flop_counter import FlopCounterMode

        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            self.step(1, Draws)
        parameters = sum(weight.numel() for weight in self.subject.network.parameters())
        self.report("size", parameters=parameters, step_flops=counter.get_total_flops())

    def time_products(self) -> None:
        side = 8192 if self.device.type == "cuda" else 1536
        dtype = torch.bfloat16 if self.config["train"]["precision"] == "bf16" else torch.float32
        matrix = torch.randn(side, side, device=self.device, dtype=dtype)
        for _ in range(10):
            started = time.perf_counter()
            torch.mm(matrix, matrix)[0, 0].item()  # which waits for a GPU
            self.report("product", flops_per_s=2 * side**3 / (time.perf_counter() - started))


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
    with (options.folder / f"{options.task}.jsonl").open("w") as log:
        loop = Loop(kind, config, options.folder / "agreement/checkpoints/step-00000000", log)
        if options.task == "compiled":
            loop.subject.network.compile()
        loop.train(CalotypeDraws if options.task == "count" else Draws)
        loop.count() if options.task == "count" else loop.sample(case)
        loop.time_products()


if __name__ == "__main__":
    main()
