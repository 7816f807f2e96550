"""The real TensorBoard reads Calotype's event files, and finds events.jsonl in them. Run by scripts/test-interop."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path

import numpy as np
from tensorboard.backend.event_processing import event_accumulator, plugin_event_accumulator
from tensorboard.util import tensor_util

from programs import Calotype, read_picture

CONFIG = """
model: {family: nit, preset: tiny, depth: 1, width: 32, heads: 2, pixel_patch: 7}
data:
  path: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
  resolution: 28
  batch_size: 8
  max_samples: 40
  validation_fraction: 0.2
train: {threads: 1, device: cpu}
checkpoint: {every: 4}
validation: {every: 2}
preview: {every: 2, count: 6, steps: 2}
log: {tensorboard: true}
"""


def read_files(folder):
    """Without purging, as Weights & Biases reads them."""
    reader = event_accumulator.EventAccumulator(
        str(folder), event_accumulator.STORE_EVERYTHING_SIZE_GUIDANCE, purge_orphaned_data=False
    )
    return reader.Reload()


class TensorBoard(unittest.TestCase):
    """A run of 10 steps goes back to step 4, and on to step 7 at another rate, while TensorBoard watches."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="calotype-interop-")))
        cls.calotype = Calotype(cls.folder)
        cls.run_folder = cls.folder / "run"
        config = cls.folder / "small.yaml"
        config.write_text(CONFIG)
        train = ("train", config, "--run", cls.run_folder, "--set")
        cls.calotype.run(*train, "train.steps=10")
        cls.watcher = plugin_event_accumulator.EventAccumulator(str(cls.run_folder / "tensorboard")).Reload()
        cls.watched_before = [event.step for event in cls.watcher.Tensors("train/loss")]
        for step in (8, 10):
            shutil.rmtree(cls.run_folder / "checkpoints" / f"step-{step:08}")
        cls.calotype.run(*train, "train.steps=7", "--set", "optimizer.learning_rate=0.01")
        events = [json.loads(line) for line in (cls.run_folder / "events.jsonl").read_text().splitlines()]
        cls.events = [event for event in events if event["attempt"] == 2 or event.get("step", 0) <= 4]

    def expected_scalars(self):
        scalars = {}
        for event in self.events:
            group = {"step": "train", "validation": "validation"}.get(event["type"])
            if group is None:
                continue
            counters = {name: event[name] for name in ("epoch", "samples_seen") if name in event}
            for name, value in (event["metrics"] | counters).items():
                scalars.setdefault(f"{group}/{name}", []).append((event["time"], event["step"], np.float32(value)))
        return scalars

    def assert_holds_the_run(self, folder):
        files = read_files(folder)
        scalars = {
            tag: [(point.wall_time, point.step, point.value) for point in files.Scalars(tag)]
            for tag in files.Tags()["scalars"]
        }
        self.assertEqual(scalars, self.expected_scalars())
        self.assertEqual([step for _, step, _ in scalars["train/loss"]], [1, 2, 3, 4, 5, 6, 7])
        self.assertEqual([step for _, step, _ in scalars["validation/loss"]], [0, 2, 4, 6, 7])
        grids = files.Images("previews/grid")
        self.assertEqual([grid.step for grid in grids], [0, 2, 4, 6, 7])
        for grid in grids:
            file = self.run_folder / "previews" / f"step-{grid.step:08}" / "grid.png"
            self.assertEqual(grid.encoded_image_string, file.read_bytes())
            self.assertEqual((grid.height, grid.width), read_picture(file).shape[:2])

    def test_the_files_that_the_run_wrote(self):
        self.assert_holds_the_run(self.run_folder / "tensorboard")

    def test_the_files_that_the_command_writes(self):
        self.calotype.run("tensorboard", self.run_folder, "--out", self.folder / "board")
        self.assert_holds_the_run(self.folder / "board")

    def test_a_reader_that_was_watching_forgets_the_abandoned_steps(self):
        self.assertEqual(self.watched_before, list(range(1, 11)))
        watched = [
            (point.wall_time, point.step, tensor_util.make_ndarray(point.tensor_proto).item())
            for point in self.watcher.Reload().Tensors("train/loss")
        ]
        self.assertEqual(watched, self.expected_scalars()["train/loss"])
