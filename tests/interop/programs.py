"""Calotype and diffusers, each set up to draw the same picture from the fixture model."""

import os
import subprocess
from pathlib import Path

import numpy as np
import torch
from diffusers import FlowMatchEulerDiscreteScheduler, Flux2KleinPipeline
from diffusers.utils import logging
from PIL import Image
from transformers import Qwen2Tokenizer

FIXTURES = Path(__file__).resolve().parents[1] / "reference" / "flux2"
MODEL = FIXTURES / "model"
CAPTIONS = {
    FIXTURES / "data" / "train_0.png": "my aunt Wilhelmina in her garden",
    FIXTURES / "data" / "train_1.png": "Bartholomew asleep on the stairs",
    FIXTURES / "data" / "train_2.png": "our house at Quillfeather Lane",
}

# The settings of the fixtures' images/sample.png.
PROMPT = "a photo of sks dog sitting on a red chair"
SEED, WIDTH, HEIGHT, STEPS = 42, 96, 64, 4

# What Qwen3's template makes of one user turn without thinking. The fixture has no template.
CHAT_TEMPLATE = (
    "<|im_start|>user\n{{ messages[0].content }}<|im_end|>\n<|im_start|>assistant\n{{ '<think>\n\n</think>\n\n' }}"
)

logging.disable_progress_bar()
# It would say at every load that the autoencoder's config has a key that diffusers has since dropped.
logging.get_logger("diffusers.configuration_utils").setLevel(logging.ERROR)


def levels(image):
    return np.asarray(image.convert("RGB"), dtype=np.int16)


def read_picture(path):
    with Image.open(path) as image:
        return levels(image)


class Calotype:
    """The program, with its caches, settings and pictures kept in `folder`."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {
            f"XDG_{kind}_HOME": str(folder / kind.lower()) for kind in ("CACHE", "CONFIG", "DATA", "STATE")
        }

    def run(self, *arguments):
        command = [str(word) for word in (Path(os.environ["CALOTYPE_BIN"]) / "calotype", *arguments)]
        result = subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=300, check=False)
        if result.returncode != 0:
            raise AssertionError(f"{' '.join(command)} ended with {result.returncode}:\n{result.stdout}{result.stderr}")

    def draw(self, model, *options):
        out = self.folder / "picture.png"
        out.unlink(missing_ok=True)
        settings = {"prompt": PROMPT, "seed": SEED, "width": WIDTH, "height": HEIGHT, "steps": STEPS}
        settings |= {"precision": "fp32", "device": "cpu", "threads": 1, "out": out}
        self.run("sample", model, *options, *(f"--{name}={value}" for name, value in settings.items()))
        return read_picture(out)


def load_pipeline(**parts):
    """The fixture in fp32, with `parts` in place of its own."""
    pipeline = Flux2KleinPipeline.from_pretrained(
        MODEL,
        scheduler=FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True),
        tokenizer=Qwen2Tokenizer.from_pretrained(MODEL / "tokenizer", chat_template=CHAT_TEMPLATE),
        dtype=torch.float32,
        **parts,
    )
    pipeline.set_progress_bar_config(disable=True)
    for part in (pipeline.transformer, pipeline.text_encoder, pipeline.vae):
        assert part.dtype == torch.float32, f"{type(part).__name__} was loaded in {part.dtype}"
    return pipeline


def draw(pipeline):
    result = pipeline(
        prompt=PROMPT,
        width=WIDTH,
        height=HEIGHT,
        num_inference_steps=STEPS,
        guidance_scale=1.0,
        generator=torch.Generator().manual_seed(SEED),
    )
    return levels(result.images[0])
