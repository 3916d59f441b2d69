"""Phrase-based translation with BTG decoding and neural reordering.

The names here, and the functions listed in docs/python.md, are public and will keep working.
Everything else may change. Importing the package loads neither NumPy nor Numba.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from btgdecoder.errors import BtgError, InputError

if TYPE_CHECKING:
    from btgdecoder.decoder import Decoder, Translation

__version__ = "0.1.0"
__all__ = ["BtgError", "Decoder", "InputError", "Translation"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(importlib.import_module("btgdecoder.decoder"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
