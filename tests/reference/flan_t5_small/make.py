"""Writes cases.json and cases.safetensors: what transformers makes of prompts with the real google/flan-t5-small."""

import json
import pathlib

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import save_file
from tokenizers import Tokenizer
from transformers import AutoTokenizer, T5EncoderModel

NAME = "google/flan-t5-small"
HERE = pathlib.Path(__file__).parent
PROMPTS = ["<T2I>A red fox, 3 birds and a café.", "", "Snow falls on a quiet harbour at night, " * 15 + "slowly"]
TEXTS = [
    "  two   spaces\tand\na line ",
    "ﬁne Ｗｉｄｅ ① ½ ™ Ⅷ x² …",
    "e\u0301 a\u0308\u0323 ｶﾞｷﾞ \u1100\u1161 Z\u0351\u036b\u0343",
    "zero\u200bwidth\u00a0no\u3000break\x01\x7f\ufeff\r\n",
    "猫 кошка 👩‍👩‍👧 🇫🇷 ²\u0301",
    "one</s> two <extra_id_3>three",
]

tokenizer = AutoTokenizer.from_pretrained(NAME)
as_in_file = Tokenizer.from_file(hf_hub_download(NAME, "tokenizer.json"))
model = T5EncoderModel.from_pretrained(NAME).eval().requires_grad_(False)
ids = [tokenizer(prompt).input_ids for prompt in PROMPTS]
# Every eighth channel is enough to tell, and the long prompt reaches the last bucket of distances.
states = {
    f"states{i}": model(torch.tensor([row])).last_hidden_state[0, :, ::8].contiguous() for i, row in enumerate(ids)
}
save_file(states, HERE / "cases.safetensors")
texts = [
    {"text": text, "normalized": as_in_file.normalizer.normalize_str(text), "ids": as_in_file.encode(text).ids}
    for text in TEXTS
]
(HERE / "cases.json").write_text(json.dumps({"prompts": PROMPTS, "ids": ids, "texts": texts}) + "\n")
