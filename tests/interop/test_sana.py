"""The real diffusers draws Calotype's pictures from its Sana models and LoRAs. Run by scripts/test-interop."""

import json
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import torch
from diffusers import DiffusionPipeline, SanaPipeline, SanaSprintPipeline

from programs import CAPTIONS, Calotype, levels, read_picture

FIXTURES = Path(__file__).resolve().parents[1] / "reference" / "sana"
TEACHER = FIXTURES / "teacher"
TOLERANCE = 2  # levels of 255, at the worst pixel
MOVED = 10  # levels, on average, so that weights that were not loaded cannot pass
INSTRUCTION = ["Think of a Picture that shows the following.", "Subject: "]
PROMPT = " A Red Fox on a frozen river"
SEED, WIDTH, HEIGHT, GUIDANCE = 42, 96, 64, 4.5


def load(folder):
    pipeline = DiffusionPipeline.from_pretrained(folder, dtype=torch.float32)
    pipeline.set_progress_bar_config(disable=True)
    return pipeline


def draw(pipeline, steps, **more):
    result = pipeline(
        prompt=PROMPT,
        complex_human_instruction=INSTRUCTION,
        width=WIDTH,
        height=HEIGHT,
        use_resolution_binning=False,
        num_inference_steps=steps,
        guidance_scale=GUIDANCE,
        generator=torch.Generator().manual_seed(SEED),
        **more,
    )
    return levels(result.images[0])


class SanaExchange(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="calotype-interop-")))
        self.calotype = Calotype(self.folder)
        self.run_folder = self.folder / "run"
        pictures = self.folder / "pictures"
        pictures.mkdir()
        for picture, caption in CAPTIONS.items():
            shutil.copy(picture, pictures)
            (pictures / picture.name).with_suffix(".txt").write_text(caption)
        (self.folder / "instruction.json").write_text(json.dumps(INSTRUCTION))

    def train(self, model=None, **sections):
        config = {
            "model": {"path": str(TEACHER), "instruction_file": "instruction.json"} | (model or {}),
            "data": {"path": "pictures", "resolution": 64, "layout": "square", "batch_size": 3},
            "optimizer": {"learning_rate": 1e-2},
            "train": {"steps": 6, "device": "cpu", "threads": 1, "precision": "fp32"},
            "preview": {"every": 0},
        } | sections
        (self.folder / "config.yaml").write_text(json.dumps(config))
        self.calotype.run("train", self.folder / "config.yaml", "--run", self.run_folder)

    def export(self, form):
        self.calotype.run("export", self.run_folder, "--format", form, "--out", self.folder / form)
        return self.folder / form

    def assert_draws_as_the_run(self, picture, steps, *options):
        out = self.folder / f"{steps}.png"
        settings = {"prompt": PROMPT, "seed": SEED, "width": WIDTH, "height": HEIGHT, "steps": steps, "out": out}
        settings |= {"guidance": GUIDANCE, "precision": "fp32", "device": "cpu", "threads": 1}
        self.calotype.run("sample", self.run_folder, *options, *(f"--{key}={value}" for key, value in settings.items()))
        difference = np.abs(picture - read_picture(out)).max()
        print(f"differs by {difference}", end=" ", file=sys.stderr)
        self.assertLessEqual(difference, TOLERANCE)

    def test_the_sprint_pipeline_draws_a_distilled_students_pictures(self):
        self.train(method={"name": "sprint", "tangent_warmup_steps": 2}, optimizer={"learning_rate": 2e-3})
        pipeline = load(self.export("folder"))
        self.assertIsInstance(pipeline, SanaSprintPipeline)
        picture = draw(pipeline, 2)
        self.assert_draws_as_the_run(picture, 2)
        for steps in (1, 4):
            self.assert_draws_as_the_run(draw(pipeline, steps, intermediate_timesteps=None), steps)

        weights = load(TEACHER).transformer.state_dict()
        pipeline.transformer.load_state_dict(
            {name.replace(".emb.", "."): weights[name] for name in weights}, strict=False
        )
        self.assertGreater(np.abs(draw(pipeline, 2) - picture).mean(), MOVED)

    def test_the_plain_pipeline_draws_a_converted_teachers_picture(self):
        sana = shutil.copytree(TEACHER, self.folder / "sana", ignore=shutil.ignore_patterns("transformer"))
        shutil.copytree(FIXTURES / "variants" / "transformer_v1", sana / "transformer")
        self.train({"path": str(sana), "sprint_teacher": True}, optimizer={"name": "came", "learning_rate": 1e-4})
        pipeline = load(self.export("folder"))
        self.assertIsInstance(pipeline, SanaPipeline)
        self.assert_draws_as_the_run(draw(pipeline, 20, negative_prompt="A Storm"), 20, "--negative=A Storm")

    def test_a_lora_has_the_same_effect(self):
        self.train(lora={"rank": 4, "alpha": 12})
        pipeline = load(TEACHER)
        plain = draw(pipeline, 6)
        pipeline.load_lora_weights(self.export("diffusers"), weight_name="pytorch_lora_weights.safetensors")
        picture = draw(pipeline, 6)
        self.assert_draws_as_the_run(picture, 6)
        self.assertGreater(np.abs(picture - plain).mean(), MOVED)
