"""The `text` section of a config."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from btgdecoder.text.writing import Writing, writing_of


@dataclass(frozen=True)
class TextSettings:
    """How lines become words and words become lines. By default, input is already tokenised."""

    source_language: str | None = None  # If set, input is raw text in this language.
    target_language: str | None = None  # If set, output is cased and detokenised.
    casing: Path | None = None  # The model of case and spacing that `btg train` learns.
    unknown: Literal["copy", "mark", "drop", "drop_words"] = "copy"
    glossary: Path | None = None
    glossary_encoding: str = "utf-8"
    markup: bool = False  # Obey <x translation="...">.
    escaped: bool = False  # Moses' tokeniser has escaped the input.
    segment: bool = False  # In tokenised input, split unknown Chinese into words.
    keep_brackets: bool | None = None  # By default, for raw text only.
    split_sentences: bool = True  # Of raw text.

    @property
    def writings(self) -> tuple[Writing | None, Writing | None]:
        """None for a side that is tokenised. A system reads both kinds of Chinese."""
        source, target = self.source_language, self.target_language
        return (
            writing_of(writing_of(source).language) if source else None,
            writing_of(target) if target else None,
        )
