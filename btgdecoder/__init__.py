"""Phrase-based translation with BTG decoding and neural reordering.

The names here, and the functions listed in docs/python.md, are public and will keep working.
Everything else may change. Importing the package loads neither NumPy nor Numba.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from btgdecoder.errors import BtgError, InputError

if TYPE_CHECKING:
    from btgdecoder.decoder import Decoder
    from btgdecoder.memory.translation_memory import TranslationMemory
    from btgdecoder.rescoring.hypothesis import Hypothesis
    from btgdecoder.rescoring.ranking import Rescorer
    from btgdecoder.translating.translation import Translation

__version__ = "0.2.0"
__all__ = [
    "BtgError",
    "Decoder",
    "Hypothesis",
    "InputError",
    "Rescorer",
    "Translation",
    "TranslationMemory",
]
_HOMES = {
    "Decoder": "decoder",
    "Hypothesis": "rescoring.hypothesis",
    "Rescorer": "rescoring.ranking",
    "Translation": "translating.translation",
    "TranslationMemory": "memory.translation_memory",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"btgdecoder.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
