"""Rebuild the demo system from its corpus: `btg train`, then copy what decoding needs."""

import argparse
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from btgdecoder.cli import main
from btgdecoder.pipeline import MODELS_OF

DEMO = Path(__file__).resolve().parent.parent / "models" / "demo"
TEXTS = {
    "--source": "train.zh",
    "--target": "train.en",
    "--dev-source": "dev.zh",
    "--dev-target": "dev.en",
    "--test-source": "input.zh",
    "--test-reference": "reference.en",
}
KEPT = ["*.yaml", "*.npz", "phrase-table.*", "lm.*", "corpus/train.align"]


def build(folder: Path) -> int:
    texts = [f"{flag}={DEMO / name}" for flag, name in TEXTS.items()]
    options = ["--tokenized", "--order", "3", "--max-length", "4", "--runs", "3"]
    status = main(["train", *texts, *options, "--models", *MODELS_OF["btg"], "-o", str(folder)])
    if status == 0:
        for pattern in KEPT:
            for path in folder.glob(pattern):
                shutil.copyfile(path, DEMO / path.name)
        shrink(DEMO / "neural.npz")
    return status


def shrink(path: Path) -> None:
    """Round each parameter to its top 16 bits and compress, which halves the file."""
    with np.load(path) as archive:
        arrays = dict(archive)
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            if array.dtype == np.float32:
                array = ((array.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)
            member = zipfile.ZipInfo(f"{name}.npy")  # Undated, so that a rebuild changes nothing.
            member.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(member, "w") as file:
                np.lib.format.write_array(file, array)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="train here, and keep it for next time")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(build(parser.parse_args().folder or Path(scratch)))
