"""Runs Calotype and its baselines in turn, each as a process of its own, and reports the figures."""

import argparse
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from cases import CASES, Case

BASELINES = ("eager", "compiled")
AGREEMENT_STEPS = 4
TOLERANCES = {"fp32": 1e-3, "bf16": 5e-2}  # relative, for each step's loss and gradient norm


@dataclass
class Finished:
    output: str
    started: float
    seconds: float
    peak_bytes: int


def execute(*command: object) -> Finished:
    words = [str(word) for word in command]
    started = time.time()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(words, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.time() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            sys.exit(f"{' '.join(words)} failed:\n{errors.read()}")
        return Finished(output.read(), started, seconds, usage.ru_maxrss * 1024)


def timings(steps: list[dict[str, Any]], finished: Finished, case: Case) -> dict[str, float]:
    """From one step's end to the next, so everything that a loop does counts."""
    ends = [step["time"] for step in steps[case.warm_up - 1 :]]
    return {
        "step_s": statistics.median(after - before for before, after in itertools.pairwise(ends)),
        "first_step_s": steps[0]["time"] - finished.started,
        "peak_bytes": finished.peak_bytes,
    }


class Race:
    def __init__(self, case: Case, folder: Path, options: argparse.Namespace) -> None:
        self.case, self.folder, self.options = case, folder, options
        self.program = Path(os.environ["CALOTYPE_BIN"]) / "calotype"
        self.machine = {"device": options.device, "threads": options.threads, "precision": options.precision}
        self.script = (sys.executable, "-S", Path(__file__).with_name("baseline.py"), case.name, folder)
        execute(*self.script, "prepare", *["--small"] * options.small)

    def train(self, run: str, settings: dict[str, object]) -> tuple[list[dict[str, Any]], Finished]:
        shutil.rmtree(self.folder / run, ignore_errors=True)
        settings = {f"train.{key}": value for key, value in self.machine.items()} | {"preview.every": 0} | settings
        flags = (f"--set={key}={value}" for key, value in settings.items())
        finished = execute(self.program, "train", self.folder / "config.yaml", "--run", self.folder / run, *flags)
        events = map(json.loads, (self.folder / run / "events.jsonl").read_text().splitlines())
        return [{"time": event["time"]} | event["metrics"] for event in events if event["type"] == "step"], finished

    def baseline(self, task: str, run: str) -> tuple[dict[str, Any], Finished]:
        finished = execute(*self.script, task, "--run", run)
        return json.loads(finished.output.splitlines()[-1]), finished

    def agree(self) -> dict[str, Any]:
        """On copies of one picture, so that their order cannot matter, from the same weights and draws."""
        settings = {"train.steps": AGREEMENT_STEPS, "checkpoint.at_start": "true", "optimizer.warmup_steps": 0}
        ours, _ = self.train("agreement", settings | {"data.path": self.folder / "data"})
        theirs, _ = self.baseline("count", "agreement")
        gap = max(
            abs(own[name] / other[name] - 1)
            for own, other in zip(ours, theirs["steps"], strict=True)
            for name in ("loss", "grad_norm")
        )
        precision = yaml.safe_load((self.folder / "agreement/config.yaml").read_text())["train"]["precision"]
        if not gap <= TOLERANCES[precision]:
            sys.exit(f"{self.case.name}: the steps differ by {gap:.2g}.\nCalotype: {ours}\nBaseline: {theirs}")
        return {"precision": precision, "largest_difference": gap} | {
            key: theirs[key] for key in ("parameters", "step_flops", "product_flops_per_s")
        }

    def calotype_round(self) -> dict[str, float]:
        steps, finished = self.train("timed", {"train.steps": self.case.steps, "checkpoint.every": 0})
        warm = steps[self.case.warm_up - 1 :]
        figures = timings(steps, finished, self.case)
        figures["outside_step_share"] = 1 - sum(step["step_seconds"] for step in warm[1:]) / (
            warm[-1]["time"] - warm[0]["time"]
        )
        if self.options.device == "cuda":
            figures["peak_bytes"] = max(step["memory_bytes"] for step in steps)
        flags = [f"--{key}={value}" for key, value in self.machine.items()]
        flags += [*self.case.sample_flags, "--guidance=1", f"--out={self.folder / 'drawn'}"]
        few, many = (
            execute(self.program, "sample", self.folder / "timed", *flags, f"--steps={count}").seconds
            for count in self.case.sample_steps
        )
        return figures | {"sampler_step_s": (many - few) / (self.case.sample_steps[1] - self.case.sample_steps[0])}

    def baseline_round(self, kind: str) -> dict[str, float]:
        report, finished = self.baseline(kind, "timed")
        return timings(report["steps"], finished, self.case) | {
            "peak_bytes": report["peak_bytes"],
            "sampler_step_s": report["sampler_step_s"],
        }

    def figures(self) -> dict[str, Any]:
        figures = {"case": self.case.name} | self.machine | self.agree()
        rounds: dict[str, list[dict[str, float]]] = {side: [] for side in ("calotype", *self.options.baselines)}
        for _ in range(self.options.rounds):
            for side, measured in rounds.items():
                measured.append(self.calotype_round() if side == "calotype" else self.baseline_round(side))
        for side, measured in rounds.items():
            figures |= {f"{side}_{key}": statistics.median(one[key] for one in measured) for key in measured[0]}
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
    parser.add_argument("--rounds", type=int, default=3, help="turns of each side, of which the median counts")
    parser.add_argument("--baselines", nargs="+", choices=BASELINES, default=BASELINES)
    parser.add_argument("--small", action="store_true", help="shrink the 100M networks, to try the script itself")
    options = parser.parse_args()
    if options.rounds < 1 or options.threads < 1:
        parser.error("--rounds and --threads must be at least 1")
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
