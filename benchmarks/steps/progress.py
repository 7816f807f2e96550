"""How a process is seen to take its steps."""

import contextlib
import json
import os
import re
import sys
import threading
import time
from pathlib import Path
from typing import Any

from turns import Mark, Marks


class EventLog:
    """JSON lines that may still be growing: a run's events, or a baseline's."""

    def __init__(self, file: Path) -> None:
        self.file, self.read_bytes = file, 0
        self.events: list[dict[str, Any]] = []

    def of(self, kind: str) -> list[dict[str, Any]]:
        with contextlib.suppress(FileNotFoundError), self.file.open("rb") as lines:
            lines.seek(self.read_bytes)
            for line in lines:
                if line.endswith(b"\n"):
                    self.events.append(json.loads(line))
                    self.read_bytes += len(line)
        return [event for event in self.events if event["type"] == kind]

    def marks_of(self, kind: str) -> Marks:
        return lambda: [Mark(event["step"], event["time"]) for event in self.of(kind)]


class ProgressBar:
    """A terminal for `calotype sample`, which redraws its bar there after a step, up to ten times a second."""

    def __init__(self) -> None:
        self.screen, self.terminal = os.openpty()
        self.seen: list[Mark] = []
        self.reader = threading.Thread(target=self.watch)
        self.reader.start()

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.terminal)
        self.reader.join()
        os.close(self.screen)

    def watch(self) -> None:
        with contextlib.suppress(OSError):  # once the terminal is closed
            while text := os.read(self.screen, 4096).decode(errors="replace"):
                now = time.time()
                if not (bars := re.findall(r"Sampling \S+ (\d+)/(\d+)", text)):
                    print(text.strip(), end="", file=sys.stderr)
                    continue
                # The bar shows n once the network has run for step n + 1, and the total at the very end.
                done = min(int(bars[-1][0]) + 1, int(bars[-1][1]))
                if not self.seen or done > self.seen[-1].done:
                    self.seen.append(Mark(done, now))

    def marks(self) -> list[Mark]:
        return list(self.seen)
