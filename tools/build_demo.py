"""Rebuild the demo system from its corpus: `btg train`, then copy what decoding needs."""

import argparse
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from btgdecoder import cli
from btgdecoder.pipeline import MODELS_OF
from btgdecoder.storage.integrity import checksum
from btgdecoder.system.config import load_config, write_config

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


def build(folder: Path, output: Path, runs: int) -> int:
    texts = [f"{flag}={DEMO / name}" for flag, name in TEXTS.items()]
    options = ["--tokenized", "--order", "3", "--max-length", "4", "--runs", str(runs)]
    models = ["--models", *MODELS_OF["btg"]]
    status = cli.main(["train", *texts, *options, *models, "-o", str(folder)])
    if status == 0:
        output.mkdir(parents=True, exist_ok=True)
        for pattern in KEPT:
            for path in folder.glob(pattern):
                shutil.copyfile(path, output / path.name)
        shrink(output / "neural.npz")
        for path in output.glob("*.yaml"):
            finish_config(path)
    return status


def finish_config(path: Path) -> None:
    """Take Chinese with or without spaces, and accept the shrunken model as the tuned one."""
    config = load_config(path, ["text.segment=true"])
    config.checksums.update({file: checksum(file) for file in config.checksums})
    write_config(config, path)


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


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--folder", type=Path, help="train here, and keep it for next time")
    add("-o", "--output", type=Path, default=DEMO, help="copy here (default: over the demo)")
    add("--runs", type=int, default=3, help="of tuning (default: 3)")
    args = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        return build(args.folder or Path(scratch), args.output, args.runs)


if __name__ == "__main__":
    sys.exit(main())
