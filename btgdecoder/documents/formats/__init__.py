"""The files that people translate. Each format is a module with a `read` that gives a Document."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any

from btgdecoder.storage.files import PathLike

_MODULES = {
    "po": ".po .pot",
    "xliff": ".xlf .xliff",
    "markdown": ".md .markdown",
    "html": ".html .htm",
    "subtitles": ".srt .vtt",
    "plain": ".txt",
}
SUFFIXES = {suffix: name for name, suffixes in _MODULES.items() for suffix in suffixes.split()}
# Those whose module also has a `read_catalogue`: they hold translations beside their sources.
BILINGUAL = {".po": "po", ".mo": "po", ".xlf": "xliff", ".xliff": "xliff"}
CONTEXT_END = "\x04"  # As in gettext, between a context and the source that it is for.


def suffix_of(path: PathLike) -> str:
    return Path(path).suffix.lower()


def format_of(path: PathLike) -> Any:
    return importlib.import_module(f"{__name__}.{(SUFFIXES | BILINGUAL)[suffix_of(path)]}")
