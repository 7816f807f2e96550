"""Writes lanczos.png: FLUX.2's preparation of a reference, by Pillow, at an area of 3072 in multiples of 8."""

from math import sqrt
from pathlib import Path

from PIL import Image

here = Path(__file__).parent
image = Image.open(here / "../flux2/data/ref_1.png").convert("RGB")
scale = sqrt(3072 / (image.width * image.height))
image = image.resize((int(image.width * scale), int(image.height * scale)), Image.Resampling.LANCZOS)
width, height = image.width // 8 * 8, image.height // 8 * 8
left, top = (image.width - width) // 2, (image.height - height) // 2
image.crop((left, top, left + width, top + height)).save(here / "lanczos.png")
