"""Writes published.json: what torch.load finds in the archives of the subfolders."""

import json
import pathlib
import zlib

import torch

HERE = pathlib.Path(__file__).parent


def tensors_in(value, group=""):
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else []
    for name, member in members:
        if torch.is_tensor(member):
            yield group, str(name), member
        else:
            yield from tensors_in(member, f"{group}.{name}" if group else str(name))


facts = {}
for path in sorted(HERE.glob("*/*")):
    found = sorted(tensors_in(torch.load(path, weights_only=False)), key=lambda entry: entry[:2])
    crc = 0
    for _, _, tensor in found:
        crc = zlib.crc32(tensor.contiguous().flatten().view(torch.uint8).numpy().tobytes(), crc)
    facts[str(path.relative_to(HERE))] = {"tensors": len(found), "crc32": crc}
(HERE / "published.json").write_text(json.dumps(facts, indent=1) + "\n")
