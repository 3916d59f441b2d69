"""The public result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from btgdecoder.rescoring.hypothesis import Hypothesis


@dataclass(frozen=True)
class Translation:
    """One translation of a line. `features` has the names of the config's weights."""

    text: str
    score: float
    features: dict[str, tuple[float, ...]]
    # Each has its words, phrases, word alignment and derivation.
    sentences: Sequence[Hypothesis] = field(default=(), compare=False, repr=False)
    origin: str = "machine"  # Or "memory", for a known sentence, or "close match".
    confidence: float = field(default=0.0, compare=False)  # Its expected chrF, from 0 to 1.

    @property
    def unknown_words(self) -> list[str]:
        """The source words that were not translated, in the order of the input."""
        return [word for sentence in self.sentences for word in sentence.unknown_words]

    @property
    def words_to_check(self) -> list[str]:
        """The words of the translation that are likeliest to be wrong, as the models spell them."""
        return [word for sentence in self.sentences for word in sentence.words_to_check]
