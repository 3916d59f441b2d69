"""Translations as Moses n-best lists and as JSON."""

from __future__ import annotations

import functools
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.search.candidates import Candidates, Rule
from btgdecoder.storage.printing import (
    MAX_NUMBER_BYTES,
    Spellings,
    put_byte,
    put_float,
    put_integer,
    put_word,
    spell,
)
from btgdecoder.system.system import Feature, System
from btgdecoder.text.escaping import escape
from btgdecoder.text.processing import TextProcessor
from btgdecoder.translating.lines import LineResult, unknown_words

JSON_VERSION = 1
_DIGITS = 7
_NEWLINE = ord("\n")
# JSON allows these raw in strings, but many readers would end the line at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def nbest_lines(system: System, number: int, result: LineResult) -> str:
    """The entries for line `number`, counted from 0."""
    labels = _labels(tuple(system.features))
    texts = np.frombuffer(escape("\n".join([*result.texts, ""])).encode(), np.uint8)
    numbers = np.column_stack([result.features, result.totals])
    entry_bytes = len(labels.text) + (numbers.shape[1] + 1) * MAX_NUMBER_BYTES
    buffer = np.empty(len(texts) + len(numbers) * entry_bytes, np.uint8)
    return str(buffer[: _put_entries(buffer, number, texts, numbers, labels)].data, "utf-8")


@functools.cache
def _labels(features: tuple[Feature, ...]) -> Spellings:
    """What goes before an entry's text, and before each of its numbers."""
    labels = [" ||| "]
    for feature in features:
        labels += [f" {feature.label}= ", *[" "] * (feature.width - 1)]
    labels[1] = " |||" + labels[1]
    return spell([*labels, " UnknownWordPenalty0= ", " ||| "])


@inner
def _put_entries(
    buffer: np.ndarray, number: int, texts: np.ndarray, numbers: np.ndarray, labels: Spellings
) -> int:
    at = read = 0
    for row in range(len(numbers)):
        at = put_word(buffer, put_integer(buffer, at, number), labels, 0)
        while texts[read] != _NEWLINE:
            at, read = put_byte(buffer, at, texts[read]), read + 1
        for column in range(numbers.shape[1]):
            at = put_word(buffer, at, labels, column + 1)
            at = put_float(buffer, at, numbers[row, column], _DIGITS)
        at, read = put_byte(buffer, at, _NEWLINE), read + 1
    return at


def json_line(system: System, text: TextProcessor, result: LineResult) -> str:
    first, *others = (_translation(system, result, row) for row in range(len(result.texts)))
    record = {
        "version": JSON_VERSION,
        "source": result.line,
        **first,
        "unknown_words": unknown_words(result, text),
        "alternatives": others,
    }
    return json.dumps(record, ensure_ascii=False).translate(_LINE_BREAKS) + "\n"


def named_features(system: System, values: Sequence[float]) -> dict[str, tuple[float, ...]]:
    """A row of feature values, the unknown-word penalty last, by name."""
    return system.by_feature(values) | {"unknown_word_penalty": (float(values[-1]),)}


def _translation(system: System, result: LineResult, row: int) -> dict[str, Any]:
    chosen = zip(result.sentences, result.choices[row].tolist())
    return {
        "text": result.texts[row],
        "score": float(result.totals[row]),
        "features": named_features(system, result.features[row]),
        "sentences": [_sentence(system, *pair) for pair in chosen if pair[0].source.words],
    }


def _sentence(system: System, found: Candidates, index: int) -> dict[str, Any]:
    rules = found.rules(index)
    phrases = [rule for rule in rules if not rule.children]
    return {
        "source_words": list(found.source.words),
        "target_words": found.words(index),
        "phrases": [{"source": rule.source, "target": rule.target} for rule in phrases],
        "alignment": sorted(link for rule in phrases for link in rule.alignment),
        "tree": [_node(system, rule) for rule in rules],
    }


def _node(system: System, rule: Rule) -> dict[str, Any]:
    node: dict[str, Any] = {"kind": rule.kind, "source": rule.source, "target": rule.target}
    features = system.by_feature(rule.features.tolist())
    node["reordering"] = features["reordering"]
    if rule.children:
        return node | {"children": rule.children}
    return node | {"translation": features["translation"]}
