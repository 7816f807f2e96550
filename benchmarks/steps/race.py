"""Runs Calotype and its baselines in turns, each as a process of its own, and reports the figures."""

import argparse
import contextlib
import json
import os
import shutil
import signal
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import yaml

from cases import CASES, Case
from progress import EventLog, ProgressBar
from turns import Loop, Marks, Process, take_turns

BASELINES = ("eager", "compiled")
AGREEMENT_STEPS = 4
TOLERANCES = {"fp32": 1e-3, "bf16": 5e-2}  # relative, for each step's loss and gradient norm


class Race:
    def __init__(self, case: Case, folder: Path, options: argparse.Namespace) -> None:
        self.case, self.folder, self.options = case, folder, options
        self.program = Path(os.environ["CALOTYPE_BIN"]) / "calotype"
        self.machine = {"device": options.device, "threads": options.threads, "precision": options.precision}
        self.script = (sys.executable, "-S", Path(__file__).with_name("baseline.py"), case.name, folder)
        self.timed_settings: dict[str, object] = {"train.steps": case.steps, "checkpoint.every": 0}
        self.measured: dict[str, list[float]] = defaultdict(list)
        self.product_rates: list[float] = []
        Process(*self.script, "prepare", *["--small"] * options.small).finish()

    def train(self, run: str, settings: dict[str, object]) -> tuple[Process, EventLog]:
        shutil.rmtree(self.folder / run, ignore_errors=True)
        settings = {f"train.{key}": value for key, value in self.machine.items()} | {"preview.every": 0} | settings
        flags = (f"--set={key}={value}" for key, value in settings.items())
        process = Process(self.program, "train", self.folder / "config.yaml", "--run", self.folder / run, *flags)
        return process, EventLog(self.folder / run / "events.jsonl")

    def sample(self, run: str, bar: ProgressBar) -> Process:
        flags = [f"--{key}={value}" for key, value in self.machine.items()]
        flags += [*self.case.sample_flags, "--guidance=1", f"--steps={self.case.sample_steps}"]
        return Process(
            self.program, "sample", self.folder / run, *flags, "--out", self.folder / "drawn", terminal=bar.terminal
        )

    def baseline(self, task: str, run: str) -> tuple[Process, EventLog]:
        log = self.folder / f"{task}.jsonl"
        log.unlink(missing_ok=True)
        return Process(*self.script, task, "--run", run), EventLog(log)

    def agree(self) -> dict[str, Any]:
        """On copies of one picture, so that their order cannot matter, from the same weights and draws."""
        settings = {"train.steps": AGREEMENT_STEPS, "checkpoint.at_start": "true", "optimizer.warmup_steps": 0}
        process, own_log = self.train("agreement", settings | {"data.path": self.folder / "data"})
        process.finish()
        process, other_log = self.baseline("count", "agreement")
        process.finish()
        ours, theirs = ([step["metrics"] for step in log.of("step")[:AGREEMENT_STEPS]] for log in (own_log, other_log))
        gap = max(
            abs(own[name] / other[name] - 1)
            for own, other in zip(ours, theirs, strict=True)
            for name in ("loss", "grad_norm")
        )
        precision = yaml.safe_load((self.folder / "agreement/config.yaml").read_text())["train"]["precision"]
        if not gap <= TOLERANCES[precision]:
            sys.exit(f"{self.case.name}: the steps differ by {gap:.2g}.\nCalotype: {ours}\nBaseline: {theirs}")
        size = other_log.of("size")[0]
        return {"precision": precision, "largest_difference": gap} | {
            key: size[key] for key in ("parameters", "step_flops")
        }

    def share_outside_steps(self) -> float:
        """Of a run on its own, since what a trainer does every few seconds also counts those of a pause."""
        process, log = self.train("timed", self.timed_settings)
        process.finish()
        warm = log.of("step")[self.case.warm_up - 1 :]
        inside: float = sum(step["metrics"]["step_seconds"] for step in warm[1:]) / (warm[-1]["time"] - warm[0]["time"])
        return 1 - inside

    def training(self, process: Process, marks: Marks) -> Loop:
        return Loop(process, marks, self.case.warm_up, self.case.steps).warmed_up()

    def sampling(self, process: Process, marks: Marks) -> Loop:
        return Loop(process, marks, self.case.warm_up, self.case.sample_steps).warmed_up()

    def time_in_turns(self, key: str, loops: dict[str, Loop]) -> None:
        take_turns(list(loops.values()))
        for side, loop in loops.items():
            self.measured[f"{side}_{key}"] += loop.step_seconds()

    def round(self, processes: contextlib.ExitStack) -> None:
        """Each side starts and ends alone."""
        logs, loops = {}, {}
        for side in ("calotype", *self.options.baselines):
            process, logs[side] = (
                self.train("timed", self.timed_settings) if side == "calotype" else self.baseline(side, "timed")
            )
            loops[side] = self.training(processes.enter_context(process), logs[side].marks_of("step"))
            self.measured[f"{side}_first_step_s"].append(process.seconds_at(logs[side].of("step")[0]["time"]))
        self.time_in_turns("step_s", loops)

        trainer, steps = loops.pop("calotype").process.finish(), logs.pop("calotype").of("step")
        is_on_gpu = self.options.device == "cuda"
        peak = max(step["metrics"]["memory_bytes"] for step in steps) if is_on_gpu else trainer.peak_bytes
        self.measured["calotype_peak_bytes"].append(peak)

        loops = {side: self.sampling(loop.process, logs[side].marks_of("sampler_step")) for side, loop in loops.items()}
        bar = processes.enter_context(ProgressBar())
        loops["calotype"] = self.sampling(processes.enter_context(self.sample("timed", bar)), bar.marks)
        self.time_in_turns("sampler_step_s", loops)
        for loop in loops.values():
            loop.process.finish()
        for side, log in logs.items():
            self.measured[f"{side}_peak_bytes"].append(log.of("peak")[0]["bytes"])
            self.product_rates += [product["flops_per_s"] for product in log.of("product")]

    def figures(self) -> dict[str, Any]:
        figures = {"case": self.case.name} | self.machine | self.agree()
        for _ in range(self.options.rounds):
            with contextlib.ExitStack() as processes:
                self.round(processes)
        figures |= {key: statistics.median(values) for key, values in self.measured.items()}
        figures["calotype_outside_step_share"] = self.share_outside_steps()
        figures["product_flops_per_s"] = max(self.product_rates)
        for key in ("step_s", "sampler_step_s", "first_step_s", "peak_bytes"):
            figures[f"baseline_{key}"] = min(figures[f"{kind}_{key}"] for kind in self.options.baselines)
        for side in ("calotype", "baseline"):
            rate = figures["step_flops"] / figures[f"{side}_step_s"]
            figures[f"{side}_product_share"] = rate / figures["product_flops_per_s"]
        return figures


def show(figures: dict[str, Any], baselines: list[str]) -> None:
    print(
        f"{figures['case']}: {figures['parameters'] / 1e6:.1f}M parameters, {figures['device']}, "
        f"{figures['precision']}, {figures['threads']} threads. Steps agree to {figures['largest_difference']:.1g}."
    )
    print(f"{'':24}" + "".join(f"{title:>10}" for title in ("calotype", *baselines, "best/ours")))
    for title, key, unit in (
        ("Training step, ms", "step_s", 1e-3),
        ("Sampler step, ms", "sampler_step_s", 1e-3),
        ("To the first step, ms", "first_step_s", 1e-3),
        ("Peak memory, MiB", "peak_bytes", 2**20),
    ):
        cells = "".join(f"{figures[f'{side}_{key}'] / unit:10.1f}" for side in ("calotype", *baselines))
        print(f"{title:24}{cells}{figures[f'baseline_{key}'] / figures[f'calotype_{key}']:10.2f}")
    print(
        f"Of {figures['product_flops_per_s'] / 1e9:.0f} GFLOP/s in matrix products, a step reaches "
        f"{figures['calotype_product_share']:.0%}, and the baseline's {figures['baseline_product_share']:.0%}. "
        f"Events and controls take {figures['calotype_outside_step_share']:.2%} of it.\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each case")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--precision", choices=("auto", *TOLERANCES), default="auto")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=3, help="starts of each side; the median of all counts")
    parser.add_argument("--baselines", nargs="+", choices=BASELINES, default=BASELINES)
    parser.add_argument("--small", action="store_true", help="shrink the 100M networks, to try the script itself")
    options = parser.parse_args()
    if options.rounds < 1 or options.threads < 1:
        parser.error("--rounds and --threads must be at least 1")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # or paused processes would stay behind
    os.environ["TERM"] = "xterm"  # a dumb terminal gets no progress bar
    for name in options.cases:
        with tempfile.TemporaryDirectory(prefix="calotype-race-") as folder:
            os.environ["XDG_DATA_HOME"] = folder  # or its runs would be listed among the user's
            figures = Race(CASES[name], Path(folder), options).figures()
        if options.json:
            print(json.dumps(figures), flush=True)
        else:
            show(figures, options.baselines)


if __name__ == "__main__":
    main()
