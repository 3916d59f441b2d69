"""Where each file lies in a training folder. docs/training.md describes them."""

from __future__ import annotations

from pathlib import Path

from btgdecoder.text.seen import TRAINING_TEXT


class FolderLayout:
    def __init__(self, root: Path, home: Path | None = None) -> None:
        """A retraining's draft has the folder that it is for as its `home`."""
        self.root, self.home = root, home or root
        self.draft = root / ".retraining"
        self.source, self.target = (root / name for name in TRAINING_TEXT)
        self.alignment = root / "corpus" / "train.align"
        self.aligned = [self.source, self.target, self.alignment]
        self.dev_source = root / "corpus" / "dev.source"
        self.dev_target = root / "corpus" / "dev.target"
        self.lm_text = root / "corpus" / "lm-text.gz"
        self.arpa = root / "lm.arpa.gz"
        self.language_model = root / "lm.binary"
        self.text_table = root / "phrase-table.gz"
        self.phrase_table = root / "phrase-table.btg"
        self.reordering_table = root / "reordering-table.gz"
        self.casing = root / "casing.json.gz"
        self.known_sentences = root / "sentences.tm"
        self.without_dev = [root / "tuning" / path.name for path in self.aligned]
        self.tuning_lm = root / "tuning" / "lm.binary"
        self.tuning_table = root / "tuning" / "phrase-table.btg"
        self.tuning_reordering_table = root / "tuning" / "reordering-table.gz"
        self.comparison = root / "test" / "comparison.txt"

    def classifier(self, model: str) -> Path:
        return self.root / f"{model}.npz"

    def config(self, model: str) -> Path:
        return self.root / f"{model}.yaml"

    def tuning(self, model: str) -> Path:
        return self.home / "tuning" / model

    def earlier(self, model: str) -> Path:
        return self.root / "earlier" / model

    def translations(self, model: str) -> Path:
        return self.root / "test" / f"{model}.out"
