"""What is timed. Every case has 1,024 picture tokens in a training step, and as many in a sampler step."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROMPT = "an ankle boot"
LABEL = 9


@dataclass(frozen=True)
class Case:
    name: str
    subject: str  # the module and class of its baseline
    sample_flags: tuple[str, ...] = (f"--prompt={PROMPT}",)
    steps: int = 8
    warm_up: int = 2
    sample_steps: int = 12


CASES = {
    case.name: case
    for case in (
        Case("quickstart", "nit.QuickStart", (f"--label={LABEL}", "--count=64"), 320, 20, 320),
        Case("nit", "nit.Nit", (f"--label={LABEL}", "--count=4")),
        Case("grn", "grn.Grn", (f"--label={LABEL}", "--count=4", "--set=min_steps=1")),
        Case("flux2", "pipelines.Flux2"),
        Case("wan", "pipelines.Wan"),
        Case("sana", "pipelines.Sana"),
    )
}
