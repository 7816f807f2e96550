"""Writes cases.safetensors: the distances and gradients of the package lpips, with weights from a formula."""

import pathlib

import lpips
import torch
from safetensors.torch import save_file


def scrambled(shape, seed):
    """In [0, 1). tests/grn_tokenizer/formula_lpips.h has the same."""
    place = torch.arange(torch.Size(shape).numel())
    return ((place * place * 7919 + place * 104729 + seed * 611953) % 1000003 / 1000003).view(shape)


network = lpips.LPIPS(net="vgg", pretrained=False, pnet_rand=True, verbose=False).requires_grad_(False)
for name, weight in network.named_parameters():
    if name.startswith("lin"):
        weight.copy_(scrambled(weight.shape, int(name[3])))
    else:
        bound = 0.1 if weight.dim() == 1 else (6 / weight[0].numel()) ** 0.5
        weight.copy_((2 * scrambled(weight.shape, int(name.split(".")[2])) - 1) * bound)

torch.manual_seed(0)
first = (torch.rand(2, 3, 32, 40) * 2 - 1).requires_grad_()
second = (first.detach() + torch.randn_like(first) * torch.tensor([0.1, 0.8]).view(2, 1, 1, 1)).clamp(-1, 1)
distance = network(first, second).flatten()
distance.sum().backward()
cases = {"first": first, "second": second, "distance": distance, "gradient": first.grad}
save_file({name: value.detach() for name, value in cases.items()}, pathlib.Path(__file__).parent / "cases.safetensors")
