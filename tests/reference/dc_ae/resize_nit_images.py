"""Writes nit_pixels.safetensors: the pictures of ../nit/data at training size, resized by Pillow as NiT's were."""

import json
import pathlib

import numpy as np
from PIL import Image
from safetensors.numpy import load_file, save_file

HERE = pathlib.Path(__file__).parent
NIT = HERE.parent / "nit"

cases = load_file(NIT / "cases.safetensors")
pixels = {"2": cases["data.resized2"]}  # the one that is cropped
for item, line in enumerate((NIT / "data/meta.jsonl").read_text().splitlines()):
    facts = json.loads(line)
    picture = Image.open(NIT / "data/images" / facts["image_file"]).convert("RGB")
    pixels.setdefault(str(item), np.array(picture.resize((facts["image_w"], facts["image_h"]), Image.BICUBIC)))
assert (pixels["0"] == cases["data.resized0"]).all()
save_file(pixels, HERE / "nit_pixels.safetensors")
