"""Writes cases.safetensors: what transformers computes from real pictures with the real facebook/dinov2-small."""

import gzip
import pathlib

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file
from torch.nn.functional import interpolate
from transformers import Dinov2Model

STAMPS = pathlib.Path("/usr/share/tuxpaint/stamps")
MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
DEVIATION = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)


def stamp(name, size):
    picture = Image.open(STAMPS / name).convert("RGBA")
    flat = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    return torch.from_numpy(np.array(flat.resize(size, Image.BICUBIC))).permute(2, 0, 1)


with gzip.open("/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz") as file:
    boot = torch.frombuffer(bytearray(file.read(16 + 784)[16:]), dtype=torch.uint8).view(1, 28, 28)
cases = {
    "bird.image": stamp("animals/birds/adelaide-rosella.png", (64, 96)),
    "truck.image": stamp("vehicles/garbagetruck.png", (128, 64)),
    "boot.image": boot,
}
model = Dinov2Model.from_pretrained("facebook/dinov2-small").eval().requires_grad_(False)
for name in ("bird", "truck", "boot"):
    image = cases[f"{name}.image"].expand(3, -1, -1)[None] / 255
    square = interpolate(image, (224, 224), mode="bicubic", antialias=True).clamp(0, 1)
    cases[f"{name}.pooled"] = model((square - MEAN) / DEVIATION).pooler_output
    if name != "boot":
        pixels = interpolate((image - MEAN) / DEVIATION, [side // 16 * 14 for side in image.shape[2:]], mode="bicubic")
        cases[f"{name}.patches"] = model(pixels).last_hidden_state[0, 1:]
save_file(
    {name: value.contiguous() for name, value in cases.items()}, pathlib.Path(__file__).parent / "cases.safetensors"
)
