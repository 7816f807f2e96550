"""A LoRA with diffusers and PEFT, on cached latents and text states, as their training scripts can.

The base is a random transformer beside the small encoders of tests/reference.
"""

import json
import shutil
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import diffusers
import numpy as np
import torch
from peft import LoraConfig, set_peft_model_state_dict
from PIL import Image
from safetensors.torch import load_file
from torch.nn import functional

from cases import PROMPT, ROOT
from draws import Draws
from subject import Config, Subject, boot

TEXT_TOKENS = 64


class Adapted(Subject):
    fixture: str
    side: int  # in pixels, for 32 x 32 tokens
    sizes: Config
    extras: Config = {}

    def __init__(self, config: Config, start: Path, device: torch.device) -> None:
        self.method = config["method"]
        self.pipeline = self.load(Path(config["model"]["path"])).to(device)
        self.pipeline.set_progress_bar_config(disable=True)
        self.network = self.pipeline.transformer.requires_grad_(False)
        weights = {name.removeprefix("transformer."): w for name, w in load_file(start / "lora.safetensors").items()}
        targets = sorted({name.partition(".lora_")[0] for name in weights})
        lora = config["lora"]
        self.network.add_adapter(LoraConfig(r=lora["rank"], lora_alpha=lora["alpha"], target_modules=targets))
        set_peft_model_state_dict(self.network, weights)
        levels = np.array(Image.open(Path(config["data"]["path"]) / "boot.png"))
        with torch.no_grad():
            self.clean = self.encode(torch.from_numpy(levels).to(device).permute(2, 0, 1)[None] / 127.5 - 1)

    def load(self, folder: Path) -> Any:
        return diffusers.DiffusionPipeline.from_pretrained(folder, dtype=torch.float32)

    @abstractmethod
    def encode(self, pixels: torch.Tensor) -> torch.Tensor:
        """Also reads the prompt."""

    @abstractmethod
    def velocity(self, noisy: torch.Tensor, levels: torch.Tensor) -> torch.Tensor: ...

    @classmethod
    def prepare(cls, folder: Path, small: bool) -> Config:
        (folder / "data").mkdir()
        boot(cls.side).convert("RGB").save(folder / "data/boot.png")
        (folder / "data/boot.txt").write_text(PROMPT)
        fixture, model = ROOT / "tests/reference" / cls.fixture, folder / "model"
        shutil.copytree(fixture, model, ignore=shutil.ignore_patterns("transformer*"))
        index = json.loads((model / "model_index.json").read_text())
        index = {key: value for key, value in index.items() if key not in ("transformer_2", "boundary_ratio")}
        (model / "model_index.json").write_text(json.dumps(index))
        sizes = json.loads((fixture / "transformer/config.json").read_text())
        torch.manual_seed(0)
        network = getattr(diffusers, sizes["_class_name"]).from_config(sizes | ({} if small else cls.sizes))
        network.save_pretrained(model / "transformer")
        return {
            "model": {"path": "model", "text_tokens": TEXT_TOKENS},
            "lora": {"rank": 16, "alpha": 16},
            "method": cls.extras.get("method", {"noise_levels": "uniform", "shift": 1}),
            "data": {"path": "data", "resolution": cls.side, "layout": "square"} | cls.extras.get("data", {}),
            "optimizer": {"learning_rate": 1e-3},
            "train": {"recompute": False},
        }

    def levels(self, draws: Draws) -> torch.Tensor:
        return 1 - (draws.uniform("time") * 1000).floor() / 1000

    def loss(self, draws: Draws) -> torch.Tensor:
        noise, levels = draws.normal("noise", *self.clean.shape[1:]), self.levels(draws)
        velocity = self.velocity(torch.lerp(self.clean, noise, levels), levels)
        return functional.mse_loss(velocity.float(), noise - self.clean)

    def draw(self, steps: int, after_step: Callable[[int], None], **text: object) -> None:
        def on_step_end(_pipeline: object, step: int, _time: object, tensors: Config) -> Config:
            after_step(step)
            return tensors

        self.pipeline(
            **text,
            width=self.side,
            height=self.side,
            num_inference_steps=steps,
            guidance_scale=1,
            output_type="latent",
            callback_on_step_end=on_step_end,
        )


class Flux2(Adapted):
    fixture, side = "flux2/model", 512
    sizes = {
        "attention_head_dim": 128,
        "axes_dims_rope": [32] * 4,
        "num_attention_heads": 6,
        "num_layers": 2,
        "num_single_layers": 8,
    }

    def load(self, folder: Path) -> Any:
        from transformers import Qwen2Tokenizer

        # What Qwen3's template makes of one user turn without thinking. The fixture has no template.
        template = (
            "<|im_start|>user\n{{ messages[0].content }}<|im_end|>\n"
            "<|im_start|>assistant\n{{ '<think>\n\n</think>\n\n' }}"
        )
        return diffusers.Flux2KleinPipeline.from_pretrained(
            folder,
            scheduler=diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True),
            tokenizer=Qwen2Tokenizer.from_pretrained(folder / "tokenizer", chat_template=template),
            dtype=torch.float32,
        )

    def encode(self, pixels: torch.Tensor) -> torch.Tensor:
        self.text, self.text_ids = self.pipeline.encode_prompt(PROMPT, max_sequence_length=TEXT_TOKENS)
        latents = self.pipeline._encode_vae_image(pixels, None)
        self.ids = self.pipeline._prepare_latent_ids(latents).to(pixels.device)
        return latents

    def velocity(self, noisy: torch.Tensor, levels: torch.Tensor) -> torch.Tensor:
        tokens = self.network(noisy.flatten(2).mT, self.text, levels, self.ids, self.text_ids, return_dict=False)[0]
        return tokens.mT.reshape(noisy.shape)

    def sample(self, steps: int, after_step: Callable[[int], None]) -> None:
        self.draw(steps, after_step, prompt_embeds=self.text)


class Wan(Adapted):
    """On a still, whose tokens cost the transformer as much as a clip's."""

    fixture, side = "wan/model", 512
    sizes = {"attention_head_dim": 128, "num_attention_heads": 6, "ffn_dim": 3072, "num_layers": 10}
    extras = {"data": {"frames": 1}, "method": {"weighting": "none", "shift": 1}}

    def load(self, folder: Path) -> Any:
        return diffusers.WanPipeline.from_pretrained(folder, dtype=torch.float32)

    def encode(self, pixels: torch.Tensor) -> torch.Tensor:
        self.text, _ = self.pipeline.encode_prompt(PROMPT, None, False, max_sequence_length=TEXT_TOKENS)
        vae = self.pipeline.vae
        mean, spread = (pixels.new_tensor(vae.config[key]).view(-1, 1, 1, 1) for key in ("latents_mean", "latents_std"))
        return (vae.encode(pixels[:, :, None]).latent_dist.mode() - mean) / spread

    def levels(self, draws: Draws) -> torch.Tensor:
        table = torch.linspace(self.method["sigma_max"], self.method["sigma_min"], 1000 + self.method["extra_one_step"])
        return table.to(draws.device)[(draws.uniform("time").double() * 1000).long()]

    def velocity(self, noisy: torch.Tensor, levels: torch.Tensor) -> torch.Tensor:
        return self.network(noisy, 1000 * levels, self.text, return_dict=False)[0]

    def sample(self, steps: int, after_step: Callable[[int], None]) -> None:
        self.draw(steps, after_step, prompt_embeds=self.text, num_frames=1)


class Sana(Adapted):
    fixture, side = "sana/teacher", 1024
    sizes = {
        "attention_head_dim": 32,
        "num_attention_heads": 24,
        "cross_attention_dim": 768,
        "cross_attention_head_dim": 96,
        "num_cross_attention_heads": 8,
        "num_layers": 10,
    }

    def encode(self, pixels: torch.Tensor) -> torch.Tensor:
        text, mask, *_ = self.pipeline.encode_prompt(PROMPT, False, max_sequence_length=TEXT_TOKENS)
        self.text, self.mask = text[:, : mask.sum()], mask[:, : mask.sum()]  # Calotype drops the padding too
        return self.pipeline.vae.encode(pixels).latent * self.pipeline.vae.config.scaling_factor

    def velocity(self, noisy: torch.Tensor, levels: torch.Tensor) -> torch.Tensor:
        time = 1000 * levels * self.network.config.timestep_scale
        return self.network(noisy, self.text, time, encoder_attention_mask=self.mask, return_dict=False)[0]

    def sample(self, steps: int, after_step: Callable[[int], None]) -> None:
        text = {"prompt_embeds": self.text, "prompt_attention_mask": self.mask}
        self.draw(steps, after_step, **text, use_resolution_binning=False)
