"""PyTorch loads the GRN files that Calotype exports, as the authors' loaders would. Run by scripts/test-interop."""

import argparse
import tempfile
import unittest
from pathlib import Path

import torch

from programs import Calotype

MODELS = Path(__file__).resolve().parents[1] / "reference" / "grn" / "model"


def load_published(name):
    with torch.serialization.safe_globals([argparse.Namespace]):
        return torch.load(MODELS / name, weights_only=True)


class Grn(unittest.TestCase):
    def export(self, name):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="calotype-interop-")))
        Calotype(folder).run("export", MODELS / name, "--format", "grn", "--out", folder / "out")
        return {file.name: torch.load(file, weights_only=True) for file in (folder / "out").glob("*.[pc][tk]*")}

    def assert_same(self, exported, published):
        torch.testing.assert_close(dict(exported), dict(published), rtol=0, atol=0)

    def test_class_network(self):
        files = self.export("GRN_ind_B_ep599.pth")
        checkpoint = files["GRN_ind.pth"]
        self.assertEqual(checkpoint.pop("epoch"), 0)
        self.assertEqual(set(checkpoint), {"model", "model_ema1", "model_ema2"})
        for weights in checkpoint.values():
            self.assert_same(weights, load_published("GRN_ind_B_ep599.pth")["model_ema1"])
        self.assert_same(files["tokenizer.ckpt"]["vae"], load_published("HBQ_image_tokenizer_16dim_M4.ckpt")["vae"])

    def test_text_network(self):
        files = self.export("GRN_T2V_2B_FSA.pth")
        self.assert_same(files["GRN_text.pth"], load_published("GRN_T2V_2B_FSA.pth"))
        self.assert_same(files["tokenizer.ckpt"]["vae"], load_published("HBQ_tokenizer_64dim_M4.ckpt")["ema"])
