"""Calotype and the real diffusers and peft read each other's FLUX.2-klein files. Run by scripts/test-interop."""

import json
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import torch
from diffusers import Flux2KleinPipeline, Flux2Transformer2DModel
from peft import LoraConfig, PeftModel, get_peft_model_state_dict
from PIL import Image
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from programs import CAPTIONS, FIXTURES, MODEL, Calotype, draw, load_pipeline, read_picture

TOLERANCE = 2  # levels of 255, at the worst pixel
MOVED = 10  # levels, on average, so that a LoRA at the wrong strength cannot pass
RANK, ALPHA = 4, 12
RESOLUTION = 64
PLAIN = read_picture(FIXTURES / "images" / "sample.png")


class PictureTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="calotype-interop-")))
        cls.calotype = Calotype(cls.folder)

    def assert_same(self, picture, expected):
        self.assertEqual(picture.shape, expected.shape)
        difference = np.abs(picture - expected).max()
        print(f"differs by {difference}", end=" ", file=sys.stderr)
        self.assertLessEqual(difference, TOLERANCE)

    def assert_moved(self, picture):
        difference = np.abs(picture - PLAIN)
        print(f"moved by {difference.mean():.1f} (at most {difference.max()})", end=" ", file=sys.stderr)
        self.assertGreater(difference.mean(), MOVED)


class WithoutLora(PictureTest):
    def test_diffusers_draws_the_fixtures_picture(self):
        self.assert_same(draw(load_pipeline()), PLAIN)

    def test_calotype_draws_the_fixtures_picture(self):
        self.assert_same(self.calotype.draw(MODEL), PLAIN)


class TrainedByCalotype(PictureTest):
    targets = ()  # the family's own choice

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        pictures = cls.folder / "family-album"
        pictures.mkdir()
        for picture, caption in CAPTIONS.items():
            shutil.copy(picture, pictures)
            (pictures / picture.name).with_suffix(".txt").write_text(caption)
        config = {
            "model": {"path": str(MODEL)},
            "lora": {"rank": RANK, "alpha": ALPHA, "targets": cls.targets},
            "data": {
                "path": str(pictures),
                "resolution": RESOLUTION,
                "layout": "square",
                "batch_size": 1,
                "workers": 1,
            },
            "optimizer": {"learning_rate": 0.01},
            "train": {"steps": 12, "precision": "fp32", "device": "cpu", "threads": 1},
            "preview": {"every": 0},
        }
        (cls.folder / "config.yaml").write_text(json.dumps(config))
        cls.run_folder = cls.folder / "run"
        cls.calotype.run("train", cls.folder / "config.yaml", "--run", cls.run_folder)
        cls.picture = cls.calotype.draw(cls.run_folder)

    def export(self, form, name):
        out = self.folder / name
        self.calotype.run("export", self.run_folder, "--format", form, "--out", out)
        return out

    def assert_described(self, file, title):
        with safe_open(file, "pt") as tensors:
            metadata = tensors.metadata()
        self.assertRegex(metadata["modelspec.sai_model_spec"], r"^1\.\d+\.\d+$")
        self.assertRegex(metadata["modelspec.architecture"], r"(?i)^flux.*klein.*/lora$")
        self.assertTrue(metadata["modelspec.implementation"])
        self.assertEqual(metadata["modelspec.title"], title)
        self.assertRegex(metadata["modelspec.date"], r"^\d{4}-\d\d-\d\d$")
        self.assertEqual(metadata["modelspec.resolution"], f"{RESOLUTION}x{RESOLUTION}")

    def assert_nothing_private(self, *files):
        private = [*CAPTIONS.values(), self.folder.name, "family-album", "train_0", str(MODEL), "reference/flux2"]
        for file in files:
            content = file.read_bytes()
            self.assertEqual([text for text in private if text.encode() in content], [], f"in {file.name}")

    def check_file(self, file, title):
        pipeline = load_pipeline()
        pipeline.load_lora_weights(file.parent, weight_name=file.name)
        self.assert_same(draw(pipeline), self.picture)
        self.assert_described(file, title)
        self.assert_nothing_private(file)

    def test_training_moves_the_picture(self):
        self.assert_moved(self.picture)

    def test_diffusers(self):
        folder = self.export("diffusers", "aunt")
        self.check_file(folder / "pytorch_lora_weights.safetensors", title="aunt")
        self.assert_nothing_private(*folder.iterdir())

    def test_kohya(self):
        self.check_file(self.export("kohya", "garden.safetensors"), title="garden")

    def test_comfyui(self):
        self.check_file(self.export("comfyui", "stairs.safetensors"), title="stairs")

    def test_peft(self):
        folder = self.export("peft", "house")
        pipeline = load_pipeline()
        PeftModel.from_pretrained(pipeline.transformer, folder, torch_device="cpu")  # adapts it in place
        self.assert_same(draw(pipeline), self.picture)
        self.assert_described(folder / "adapter_model.safetensors", title="house")
        self.assert_nothing_private(*folder.iterdir())

    def test_merged_folder(self):
        folder = self.export("folder", "merged")
        transformer = Flux2Transformer2DModel.from_pretrained(folder / "transformer", dtype=torch.float32)
        picture = self.calotype.draw(folder)
        self.assert_same(draw(load_pipeline(transformer=transformer)), picture)
        self.assert_same(picture, self.picture)


class TrainedByCalotypeOnOtherLayers(TrainedByCalotype):
    """The native names fuse q, k and v into one layer, of which this adapts only a part."""

    targets = ("to_q", "to_v", "add_k_proj", "to_add_out", "linear_in", "linear_out", "to_qkv_mlp_proj")


def train_with_diffusers(pipeline, steps):
    """The flow step of diffusers' DreamBooth example."""
    samples = []
    with torch.no_grad():
        for path, caption in CAPTIONS.items():
            with Image.open(path) as image:
                pixels = pipeline.image_processor.preprocess(image.convert("RGB"), RESOLUTION, RESOLUTION)
            latents = pipeline._encode_vae_image(pixels, generator=None)
            text, text_ids = pipeline.encode_prompt(caption, max_sequence_length=32)
            samples.append((pipeline._pack_latents(latents), pipeline._prepare_latent_ids(latents), text, text_ids))
    optimizer = torch.optim.AdamW([p for p in pipeline.transformer.parameters() if p.requires_grad], lr=0.01)
    for step in range(steps):
        clean, ids, text, text_ids = samples[step % len(samples)]
        noise, sigma = torch.randn_like(clean), torch.rand(1)
        velocity = pipeline.transformer(
            hidden_states=(1 - sigma) * clean + sigma * noise,
            timestep=sigma,
            encoder_hidden_states=text,
            img_ids=ids,
            txt_ids=text_ids,
        ).sample
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(velocity, noise - clean).backward()
        optimizer.step()


class TrainedByDiffusers(PictureTest):
    def test_calotype_draws_the_same(self):
        torch.manual_seed(0)
        pipeline = load_pipeline()
        transformer = pipeline.transformer.requires_grad_(False)
        targets = ["to_q", "to_k", "to_v", "to_out.0", "to_qkv_mlp_proj", "linear_in"]
        config = LoraConfig(r=RANK, lora_alpha=ALPHA, init_lora_weights="gaussian", target_modules=targets)
        transformer.add_adapter(config)
        train_with_diffusers(pipeline, steps=12)
        picture = draw(pipeline)
        self.assert_moved(picture)

        Flux2KleinPipeline.save_lora_weights(
            self.folder / "lora",
            transformer_lora_layers=get_peft_model_state_dict(transformer),
            transformer_lora_adapter_metadata=config.to_dict(),
        )
        file = self.folder / "lora" / "pytorch_lora_weights.safetensors"
        self.assert_same(self.calotype.draw(MODEL, "--lora", file), picture)


# Parts of diffusers' names and the authors' for them, replaced in this order.
NATIVE_NAMES = {
    "x_embedder": "img_in",
    "context_embedder": "txt_in",
    "time_guidance_embed.timestep_embedder.linear_1": "time_in.in_layer",
    "time_guidance_embed.timestep_embedder.linear_2": "time_in.out_layer",
    ".linear.": ".lin.",
    "norm_out.lin": "final_layer.adaLN_modulation.1",
    "proj_out": "final_layer.linear",
    "single_transformer_blocks": "single_blocks",
    "transformer_blocks": "double_blocks",
    "attn.to_qkv_mlp_proj": "linear1",
    "attn.to_out.weight": "linear2.weight",
    "attn.to_out.0": "img_attn.proj",
    "attn.to_add_out": "txt_attn.proj",
    "attn.to_q": "img_attn.qkv",
    "attn.add_q_proj": "txt_attn.qkv",
    "attn.norm_added_q.weight": "txt_attn.norm.query_norm.scale",
    "attn.norm_added_k.weight": "txt_attn.norm.key_norm.scale",
    "attn.norm_q.weight": "img_attn.norm.query_norm.scale",
    "attn.norm_k.weight": "img_attn.norm.key_norm.scale",
    "ff.linear_in": "img_mlp.0",
    "ff.linear_out": "img_mlp.2",
    "ff_context.linear_in": "txt_mlp.0",
    "ff_context.linear_out": "txt_mlp.2",
}


def to_native_layout(weights):
    weights = dict(weights)
    for block in {name.split(".attn.")[0] for name in weights if ".attn.to_q." in name}:
        for layer in ("to_{}", "add_{}_proj"):
            names = [f"{block}.attn.{layer.format(letter)}.weight" for letter in "qkv"]
            weights[names[0]] = torch.cat([weights.pop(name) for name in names])
    scale, shift = weights["norm_out.linear.weight"].chunk(2)
    weights["norm_out.linear.weight"] = torch.cat([shift, scale])

    def rename(name):
        for theirs, native in NATIVE_NAMES.items():
            name = name.replace(theirs, native)
        return name.replace("img_attn.", "") if name.startswith("single_blocks") else name

    return {rename(name): tensor for name, tensor in weights.items()}


class SingleFile(PictureTest):
    def test_both_draw_the_same(self):
        weights = load_file(MODEL / "transformer" / "diffusion_pytorch_model.safetensors")
        parts = self.folder / "pipeline"
        shutil.copytree(MODEL, parts, ignore=shutil.ignore_patterns("transformer"))
        file = parts / "klein.safetensors"
        save_file(to_native_layout(weights), file)

        # Such a file does not record the rotary axes. The published models' are equal, and the fixture's are not.
        config = json.loads((MODEL / "transformer" / "config.json").read_text())
        config["axes_dims_rope"] = [config["attention_head_dim"] // 4] * 4
        (self.folder / "config.json").write_text(json.dumps(config))
        transformer = Flux2Transformer2DModel.from_single_file(str(file), config=str(self.folder), dtype=torch.float32)

        torch.testing.assert_close(dict(transformer.state_dict()), weights, rtol=0, atol=0, check_dtype=False)
        self.assert_same(self.calotype.draw(file), draw(load_pipeline(transformer=transformer)))
