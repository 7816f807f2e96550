"""The real diffusers draws Calotype's clips from its exported Wan models and LoRAs. Run by scripts/test-interop."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import torch
from diffusers import DiffusionPipeline
from PIL import Image

from programs import Calotype, read_picture

FIXTURES = Path(__file__).resolve().parents[1] / "reference" / "wan"
TOLERANCE = 2  # levels of 255, at the worst pixel
MOVED = 10  # levels, on average, so that weights that were not loaded cannot pass
PROMPT, NEGATIVE = "two cats boxing on a stage", "blurry, static, overexposed"
SETTINGS = {"seed": 42, "width": 48, "height": 32, "frames": 9, "steps": 6, "guidance": 4}


def draw(pipeline, **more):
    pipeline.set_progress_bar_config(disable=True)
    frames = pipeline(
        prompt=PROMPT,
        negative_prompt=NEGATIVE,
        width=SETTINGS["width"],
        height=SETTINGS["height"],
        num_frames=SETTINGS["frames"],
        num_inference_steps=SETTINGS["steps"],
        guidance_scale=SETTINGS["guidance"],
        max_sequence_length=512,
        generator=torch.Generator().manual_seed(SETTINGS["seed"]),
        **more,
    ).frames[0]
    return np.round(frames * 255).astype(np.int16)


def load_pipeline(folder):
    return DiffusionPipeline.from_pretrained(folder, dtype=torch.float32)


class Wan(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="calotype-interop-")))
        cls.calotype = Calotype(cls.folder)
        (cls.folder / "clips").mkdir()
        source = "testsrc2=size=48x32:rate=16:duration=0.6"
        subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, cls.folder / "clips/a.mp4"], check=True)
        (cls.folder / "clips/a.txt").write_text(PROMPT)
        cls.plain = cls.draw_own(FIXTURES / "model")

    @classmethod
    def draw_own(cls, model, *options):
        out = cls.folder / "frames"
        shutil.rmtree(out, ignore_errors=True)
        settings = SETTINGS | {"prompt": PROMPT, "negative": NEGATIVE, "out": out}
        settings |= {"precision": "fp32", "device": "cpu", "threads": 1}
        cls.calotype.run("sample", model, *options, *(f"--{name}={value}" for name, value in settings.items()))
        return np.stack([read_picture(file) for file in sorted(out.iterdir())])

    def train(self, name, **sections):
        config = {
            "model": {"path": str(FIXTURES / "model")},
            "data": {"path": "clips", "resolution": 32, "frames": 9},
            "optimizer": {"learning_rate": 0.01},
            "train": {"steps": 16, "precision": "fp32", "device": "cpu", "threads": 1},
            "preview": {"every": 0},
        }
        (self.folder / "config.yaml").write_text(json.dumps(config | sections))
        self.calotype.run("train", self.folder / "config.yaml", "--run", self.folder / name)
        frames = self.draw_own(self.folder / name)
        moved = np.abs(frames - self.plain).mean()
        print(f"moved by {moved:.1f}", end=" ", file=sys.stderr)
        self.assertGreater(moved, MOVED)
        return self.folder / name, frames

    def export(self, model, form, name):
        self.calotype.run("export", model, "--format", form, "--out", self.folder / name)
        return self.folder / name

    def assert_same(self, frames, expected):
        self.assertEqual(frames.shape, expected.shape)
        difference = np.abs(frames - expected).max()
        print(f"differs by {difference}", end=" ", file=sys.stderr)
        self.assertLessEqual(difference, TOLERANCE)

    def test_a_trained_model(self):
        run, frames = self.train("whole")
        self.assert_same(draw(load_pipeline(self.export(run, "folder", "pipeline"))), frames)

    def test_a_lora_for_each_expert(self):
        run, frames = self.train("lora", lora={"rank": 4, "alpha": 12})
        for form in ("comfyui", "diffusers"):
            self.export(run, form, f"{form}.safetensors")
            pipeline = load_pipeline(FIXTURES / "model")
            for expert in ("high", "low"):
                pipeline.load_lora_weights(
                    self.folder,
                    weight_name=f"{form}.{expert}.safetensors",
                    adapter_name=expert,
                    load_into_transformer_2=expert == "low",
                )
            self.assert_same(draw(pipeline), frames)

    def test_image_to_video_by_way_of_the_authors_layout(self):
        native = self.export(FIXTURES / "model_i2v", "native", "native")
        for file in native.glob("*.pth"):
            self.assertGreater(len(torch.load(file, weights_only=True)), 10)
        picture = FIXTURES / "frames" / "input_b.png"  # of another size, so both resize it
        pipeline = load_pipeline(self.export(native, "folder", "again"))
        with Image.open(picture) as image:
            self.assert_same(draw(pipeline, image=image), self.draw_own(native, "--image", picture))
