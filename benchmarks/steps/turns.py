"""Processes that have the machine in short turns, so that a load which comes and goes falls on all of them alike."""

import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import psutil

TURN_SECONDS = 0.5  # long beside the few milliseconds that refill a cache


class Process:
    """With its descendants, and a clock that runs only while they do."""

    def __init__(self, *command: object, terminal: int | None = None) -> None:
        self.words = [str(word) for word in command]
        self.errors = tempfile.TemporaryFile("w+")
        self.started = time.time()
        self.child = subprocess.Popen(self.words, stdout=subprocess.DEVNULL, stderr=terminal or self.errors)
        self.pauses: list[tuple[float, float]] = []
        self.paused_at = 0.0
        self.suspended: list[psutil.Process] = []
        self.peak_bytes = 0

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        for member in self.members():
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        self.child.wait()

    def members(self) -> list[psutil.Process]:
        if self.child.returncode is not None:
            return []
        own = psutil.Process(self.child.pid)
        return [*own.children(recursive=True), own]

    def pause(self) -> None:
        self.suspended = self.members()
        self.paused_at = time.time()
        for member in self.suspended:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.suspend()

    def resume(self) -> None:
        if self.suspended:
            self.pauses.append((self.paused_at, time.time()))
        for member in self.suspended:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.resume()
        self.suspended = []

    def seconds_at(self, moment: float) -> float:
        """How long it had run by then."""
        return moment - self.started - sum(min(end, moment) - start for start, end in self.pauses if start < moment)

    def has_ended(self, wait: bool = False) -> bool:
        if self.child.returncode is None:
            pid, status, usage = os.wait4(self.child.pid, 0 if wait else os.WNOHANG)
            if pid == 0:
                return False
            self.child.returncode, self.peak_bytes = os.waitstatus_to_exitcode(status), usage.ru_maxrss * 1024
        if self.child.returncode != 0:
            self.errors.seek(0)
            sys.exit(f"{' '.join(self.words)} failed:\n{self.errors.read()}")
        return True

    def finish(self) -> "Process":
        self.resume()
        self.has_ended(wait=True)
        return self


class Mark(NamedTuple):
    done: int  # steps
    time: float


Marks = Callable[[], list[Mark]]  # those so far


@dataclass
class Loop:
    """Steps that a process takes. Those up to `warm_up` are not timed."""

    process: Process
    marks: Marks
    warm_up: int
    steps: int

    def done(self) -> int:
        marks = self.marks()
        return marks[-1].done if marks else 0

    def warmed_up(self) -> "Loop":
        """Alone, and then it pauses."""
        self.process.resume()
        while self.done() < self.warm_up and not self.process.has_ended():
            time.sleep(0.05)
        self.process.pause()
        return self

    def step_seconds(self) -> list[float]:
        """From one step's end to the next, so everything that a loop does counts."""
        clock = self.process.seconds_at
        timed = [(a, b) for a, b in itertools.pairwise(self.marks()) if b.done > self.warm_up]
        # Cold caches would weigh more on the side that takes fewer steps in a turn.
        unbroken = [(a, b) for a, b in timed if not any(a.time < end < b.time for _, end in self.process.pauses)]
        counted = unbroken if 2 * len(unbroken) > len(timed) else timed
        return [(clock(b.time) - clock(a.time)) / (b.done - a.done) for a, b in counted]


def take_turns(loops: Sequence[Loop]) -> None:
    """One that is ahead sits out, so that all end together. They start and end paused."""
    while running := [loop for loop in loops if loop.done() < loop.steps and not loop.process.has_ended()]:
        behind = min(loop.done() for loop in running)
        for loop in running:
            if loop.done() <= behind + 1:
                loop.process.resume()
                time.sleep(TURN_SECONDS)
                loop.process.pause()
