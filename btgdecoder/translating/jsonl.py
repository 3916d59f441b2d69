"""Translations as JSON lines.

A 200-best list has thousands of nodes, but far fewer rules and distinct numbers. Each of those is
written once, and the rest is filling templates.
"""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from btgdecoder.features.layout import Layout
from btgdecoder.rescoring.hypothesis import Hypothesis
from btgdecoder.search.candidates import Candidates, Rule
from btgdecoder.translating.derivations import Derivations, derivations_of
from btgdecoder.translating.lines import LineResult

VERSION = 1
_ENTRY = (
    b'"text": %b, "score": %b, "features": {%b}, "origin": "%b", "confidence": %r, '
    b'"words_to_check": [%b], "sentences": [%b]'
)
_SENTENCE = (
    b'{"source_words": %b, "target_words": [%b], "phrases": [%b], "alignment": [%b], "tree": [%b]}'
)
_PHRASE, _LINK = b'{"source": [%d, %d], "target": [%d, %d]}', b"[%d, %d]"
_NODE = b'{"kind": "%b", "source": [%d, %d], "target": [%%d, %%d], "reordering": [%b], %b}'
_MERGES = "straight", "inverted"
_ENCODER = json.JSONEncoder(ensure_ascii=False)


class _Written(NamedTuple):
    """One translation of one sentence."""

    json: bytes
    words_to_check: list[bytes]


def json_line(line: str, result: LineResult) -> bytes:
    first, *others = _entries(result)
    return b'{"version": %d, "source": %b, %b, "unknown_words": %b, "alternatives": [%b]}\n' % (
        VERSION,
        _dumps(line),
        first,
        _dumps(result.translation(0).unknown_words),
        b"{%b}" % b"}, {".join(others) if others else b"",
    )


def _entries(result: LineResult) -> Iterator[bytes]:
    layout = result.system.layout
    columns = (
        map(_sentences(found, layout).__getitem__, chosen)
        for found, chosen in zip(result.sentences, result.choices.T.tolist())
        if found.source.words
    )
    features = b", ".join(
        b"%b: [%b]" % (_dumps(key).replace(b"%", b"%%"), b", ".join([b"%b"] * len(values)))
        for key, values in layout.named(result.features[0]).items()
    )
    numbers = _numbers(np.column_stack([result.totals, result.features]))
    for text, (score, *values), confidence, *sentences in zip(
        result.texts, numbers, result.confidences, *columns
    ):
        yield _ENTRY % (
            _dumps(text),
            score,
            features % tuple(values),
            result.origin.encode(),
            round(confidence, 3),
            b", ".join([word for each in sentences for word in each.words_to_check]),
            b", ".join([each.json for each in sentences]),
        )


def _dumps(value: object) -> bytes:
    text = _ENCODER.encode(value)
    # JSON allows these raw in strings, but many readers would end the line at them.
    for line_break in "\x85\u2028\u2029":
        if line_break in text:
            text = text.replace(line_break, f"\\u{ord(line_break):04x}")
    return text.encode()


def _numbers(rows: np.ndarray) -> list[list[bytes]]:
    """They are told apart by their bits, as 0.0 and -0.0 must be."""
    bits, places = np.unique(rows.ravel().view(np.int64), return_inverse=True)
    distinct = _dumps(bits.view(np.float64).tolist())[1:-1].split(b", ")
    return np.array(distinct, object)[places].reshape(rows.shape).tolist()


def _sentences(found: Candidates, layout: Layout) -> list[_Written]:
    derivations = derivations_of(found)
    uses, rules = derivations.uses, derivations.rules
    phrases = uses[uses["children"][:, 0] == 0]
    spans, links = np.column_stack([phrases["source"], phrases["target"]]), _links(phrases, rules)
    nodes = np.array(_nodes(derivations, layout), object)[uses["rule"]].tolist()
    places = np.column_stack([uses["target"], uses["children"]])
    widths = np.array([4 if rule.kind in _MERGES else 2 for rule in rules])[uses["rule"]]
    count, source = len(found.texts), _dumps(list(found.source.words))
    lists = zip(
        (_dumps(text).replace(b" ", b'", "') if text else b"" for text in found.texts),
        _filled([_PHRASE] * len(phrases), phrases["row"], spans, 4, count),
        _filled([_LINK] * len(links), links[:, 0], links[:, 1:], 2, count),
        _filled(nodes, uses["row"], places, widths, count),
    )
    doubts = _doubts(found, derivations, layout)
    return [_Written(_SENTENCE % (source, *own), words) for own, words in zip(lists, doubts)]


def _nodes(derivations: Derivations, layout: Layout) -> list[bytes]:
    """A template for each rule, with gaps for its target span and a merge's children."""

    def ending(rule: Rule) -> bytes:
        if rule.kind in _MERGES:
            return b'"children": [%d, %d]'
        if rule.children:
            return b'"children": ' + _dumps(rule.children)
        return b'"translation": ' + _dumps(rule.features[layout.keys["translation"]].tolist())

    scores = _numbers(derivations.features[:, layout.keys["reordering"]])
    return [
        _NODE % (rule.kind.encode(), *rule.source, b", ".join(own), ending(rule))
        for rule, own in zip(derivations.rules, scores)
    ]


def _filled(
    items: list[bytes], rows: np.ndarray, numbers: np.ndarray, widths: np.ndarray | int, count: int
) -> list[bytes]:
    """For each of `count` rows, its items, each filled with the first of its numbers."""
    is_taken = np.broadcast_to(np.arange(numbers.shape[1]) < np.c_[widths], numbers.shape)
    taken, bounds = tuple(numbers[is_taken].tolist()), rows.searchsorted(np.arange(count + 1))
    firsts = np.append(0, is_taken.cumsum())[bounds * numbers.shape[1]]
    return [
        b", ".join(items[start:end]) % taken[first:last]
        for (start, first), (end, last) in itertools.pairwise(zip(bounds.tolist(), firsts.tolist()))
    ]


def _links(phrases: np.ndarray, rules: Sequence[Rule]) -> np.ndarray:
    """(row, source position, target position), in order."""
    own = [(k, i, j - rule.target[0]) for k, rule in enumerate(rules) for i, j in rule.alignment]
    owners, sources, offsets = np.array(own, np.int32).reshape(-1, 3).T
    starts, ends = (owners.searchsorted(phrases["rule"], side) for side in ("left", "right"))
    counts = ends - starts
    uses = np.repeat(phrases, counts)
    taken = np.arange(len(uses)) + np.repeat(ends - np.cumsum(counts), counts)
    links = np.array([uses["row"], sources[taken], uses["target"][:, 0] + offsets[taken]])
    return links.T[np.lexsort(links[::-1])]


def _doubts(found: Candidates, derivations: Derivations, layout: Layout) -> list[list[bytes]]:
    """Each translation's words to check, which are those of its phrases."""

    def in_phrase(rule: Rule, row: int) -> list[bytes]:
        alone = Hypothesis(found.source, found.words(row), rule.features, layout, lambda: [rule])
        return list(map(_dumps, alone.words_to_check))

    uses, rules, rows, _ = derivations
    words = [() if rule.children else in_phrase(rule, row) for rule, row in zip(rules, rows)]
    doubts: list[list[bytes]] = [[] for _ in found.texts]
    doubtful = uses[np.array(list(map(bool, words)))[uses["rule"]]]
    for row, rule in doubtful[["row", "rule"]].tolist():
        doubts[row] += words[rule]
    return doubts
