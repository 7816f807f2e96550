"""Writes the archives here with torch.save, and expected.safetensors with what torch.load reads from them."""

import argparse
import collections
import os
import pathlib
import pickle

import torch
from safetensors.torch import save_file

HERE = pathlib.Path(__file__).parent


class Trap:
    """Unpickling this in Python makes a folder."""

    def __reduce__(self):
        return (os.mkdir, ("made-by-a-pickle",))


def layouts():
    base = torch.arange(120, dtype=torch.float32).reshape(2, 3, 4, 5)
    tagged = torch.ones(2)
    tagged.note = "has an attribute"
    tensors = collections.OrderedDict(
        whole=base,
        shared=base,
        row=base[1, 2],
        permuted=base.permute(3, 0, 2, 1),
        stepped=base[:, 1:, ::2, 1::3],
        channels_last=base.contiguous(memory_format=torch.channels_last),
        expanded=torch.tensor([1.0, 2.0]).expand(3, 2),
        scalar=torch.tensor(2.5),
        empty=torch.zeros(0, 3),
        parameter=torch.nn.Parameter(base[0, 0].clone()),
        tagged=tagged,
    )
    for name in "float64 float16 bfloat16 int64 int32 int16 int8 uint8 bool".split():
        tensors[name] = base[0, 0].to(getattr(torch, name)).t()
    return tensors


newer = {name: torch.arange(6.0).to(getattr(torch, name))[1:] for name in ("float8_e4m3fn", "float8_e5m2", "uint16")}
torch.save(layouts() | newer | {"complex": torch.ones(2, dtype=torch.complex64)}, HERE / "layouts.pt")
torch.save(layouts(), HERE / "legacy.pt", _use_new_zipfile_serialization=False)
torch.save(layouts(), HERE / "protocol5.pt", pickle_protocol=5)
expected = torch.load(HERE / "layouts.pt", weights_only=False)
del expected["complex"]
save_file(
    {name: value.detach().contiguous().clone() for name, value in expected.items()}, HERE / "expected.safetensors"
)

args = argparse.Namespace(
    rate=1e-3, name="café", sizes=(1, -2, 70000, -(2**40)), huge=2**70, dtype=torch.float16, off=None
)
args.parent = args
network = torch.nn.Linear(2, 1)
optimizer = torch.optim.AdamW(network.parameters())
network(torch.ones(2)).backward()
optimizer.step()
checkpoint = {
    "args": args,
    "trap": Trap(),
    "loss": torch.tensor(0.5),
    "state_dict": {"module.weight": torch.tensor([1.0])},
    "ema": {"module._orig_mod.weight": torch.tensor([2.0])},
    "optimizer": optimizer.state_dict(),
}
torch.save(checkpoint, HERE / "checkpoint.ckpt", pickle_protocol=pickle.DEFAULT_PROTOCOL)
torch.save(torch.nn.Sequential(torch.nn.Linear(1, 1), torch.nn.Linear(1, 1)), HERE / "whole_model.pt")
torch.jit.script(torch.nn.ReLU()).save(str(HERE / "script.pt"))
