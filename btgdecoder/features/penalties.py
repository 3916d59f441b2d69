"""The features that every system has, whatever its models."""

from __future__ import annotations

from btgdecoder.features.layout import Feature

COPYING_PENALTY = -100.0  # For each unknown word.

WORD_PENALTY = Feature("word_penalty", "WordPenalty0", {"word penalty": -1.0})
PHRASE_PENALTY = Feature("phrase_penalty", "PhrasePenalty0", {"phrase penalty": 0.22})
UNKNOWN_WORD_PENALTY = Feature(
    "unknown_word_penalty", "UnknownWordPenalty0", {"unknown words": 1.0}, "fixed"
)
