"""The `text` section of a config."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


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
    keep_brackets: bool | None = None  # By default, for raw text only.
    split_sentences: bool = True  # Of raw text.
