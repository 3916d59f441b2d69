"""Rebuild the demo system from its corpus: `btg train`, then copy what decoding needs."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from btgdecoder.cli import main
from btgdecoder.pipeline import MODELS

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
    options = ["--tokenized", "--order", "3", "--max-length", "4", "--models", *MODELS]
    status = main(["train", *texts, *options, "-o", str(folder)])
    if status == 0:
        for pattern in KEPT:
            for path in folder.glob(pattern):
                shutil.copyfile(path, DEMO / path.name)
    return status


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="train here, and keep it for next time")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(build(parser.parse_args().folder or Path(scratch)))
