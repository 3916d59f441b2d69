"""Translations as JSON lines.

A 200-best list has thousands of nodes, but far fewer rules and distinct numbers. Each of those is
written once, and a kernel fills templates with them.
"""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator, Sequence, Sized
from typing import NamedTuple

import numpy as np

from btgdecoder.features.layout import Layout
from btgdecoder.kernels import inner
from btgdecoder.rescoring.hypothesis import Hypothesis
from btgdecoder.search.candidates import Candidates, Rule
from btgdecoder.storage.printing import (
    MAX_NUMBER_BYTES,
    Spellings,
    put_byte,
    put_integer,
    put_word,
    spell,
)
from btgdecoder.translating.derivations import MERGES, Derivations, derivations_of
from btgdecoder.translating.lines import LineResult

VERSION = 1
_ENTRY = (
    b'"text": %b, %b, "origin": "%b", "confidence": %r, "words_to_check": [%b], "sentences": [%b]'
)
_SENTENCE = (
    b'{"source_words": %b, "target_words": [%b], "phrases": [%b], "alignment": [%b], "tree": [%b]}'
)
# A template's gaps are characters that JSON never holds.
_WHOLE_GAP, _REAL_GAP, _COMMA, _SPACE = b"\1\2, "
_PAIR = "[\1, \1]"
_SPANS = f'"source": {_PAIR}, "target": {_PAIR}'
_NO_REALS = spell([])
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
    features = ", ".join(
        f"{_ENCODER.encode(key)}: {_gaps_for(values)}"
        for key, values in layout.named(result.features[0]).items()
    )
    reals, places = _reals(np.column_stack([result.totals, result.features]))
    rows = np.arange(len(places))
    scores = _filled(
        [f'"score": \2, "features": {{{features}}}'], 0, rows, places, len(rows), reals
    )
    for text, own, confidence, *sentences in zip(
        result.texts, scores, result.confidences, *columns
    ):
        yield _ENTRY % (
            _dumps(text),
            own,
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


def _reals(numbers: np.ndarray) -> tuple[Spellings, np.ndarray]:
    """The distinct ones, and each one's place among them. Bits tell 0.0 from -0.0."""
    bits, places = np.unique(numbers.ravel().view(np.int64), return_inverse=True)
    distinct = _ENCODER.encode(bits.view(np.float64).tolist())[1:-1].split(", ")
    return spell(distinct), places.reshape(numbers.shape)


def _gaps_for(reals: Sized) -> str:
    return "[" + ", ".join("\2" * len(reals)) + "]"


def _sentences(found: Candidates, layout: Layout) -> list[_Written]:
    derivations = derivations_of(found)
    uses, rules, count = derivations.uses, derivations.rules, len(found.texts)
    phrases = uses.compress(uses["children"][:, 0] == 0)
    spans, links = np.column_stack([phrases["source"], phrases["target"]]), _links(phrases, rules)
    reals, places = _reals(derivations.features[:, layout.keys["reordering"]])
    nodes = np.hstack([uses["source"], uses["target"], places[uses["features"]], uses["children"]])
    templates = _node_templates(rules, layout, _gaps_for(places[0]))
    lists = zip(
        (_dumps(text).replace(b" ", b'", "') if text else b"" for text in found.texts),
        _filled([f"{{{_SPANS}}}"], 0, phrases["row"], spans, count),
        _filled([_PAIR], 0, links[:, 0], links[:, 1:], count),
        _filled(templates, uses["rule"] + len(MERGES), uses["row"], nodes, count, reals),
    )
    source, doubts = _dumps(list(found.source.words)), _doubts(found, derivations, layout)
    return [_Written(_SENTENCE % (source, *own), words) for own, words in zip(lists, doubts)]


def _node_templates(rules: Sequence[Rule], layout: Layout, reordering: str) -> list[str]:
    """One for each kind of merge, and then for each other rule."""

    def ending(rule: Rule) -> str:
        if rule.children:
            return f'"children": {list(rule.children)}'
        return f'"translation": {rule.features[layout.keys["translation"]].tolist()}'

    endings = [(kind, f'"children": {_PAIR}') for kind in MERGES]
    endings += [(rule.kind, ending(rule)) for rule in rules]
    return [
        f'{{"kind": "{kind}", {_SPANS}, "reordering": {reordering}, {own}}}'
        for kind, own in endings
    ]


def _filled(
    templates: Sequence[str],
    choices: np.ndarray | int,
    rows: np.ndarray,
    numbers: np.ndarray,
    count: int,
    reals: Spellings = _NO_REALS,
) -> list[bytes]:
    """For each of `count` rows, its items. Each is a template, filled with its first numbers."""
    spelt, items = spell(templates), np.empty((len(rows), 2 + numbers.shape[1]), np.int32)
    items[:, 0], items[:, 1], items[:, 2:] = rows, choices, numbers
    room = np.diff(spelt.starts)[items[:, 1]].sum() + items.size * MAX_NUMBER_BYTES
    buffer, ends = np.empty(room, np.uint8), np.zeros(count + 1, np.int64)
    _put_items(buffer, spelt, reals, items, ends[1:])
    bounds, text = np.maximum.accumulate(ends).tolist(), buffer.data
    return [text[start:end].tobytes() for start, end in itertools.pairwise(bounds)]


@inner
def _put_items(
    buffer: np.ndarray, templates: Spellings, reals: Spellings, items: np.ndarray, ends: np.ndarray
) -> None:
    at = 0
    for item in items:
        row, template, gap = item[0], item[1], 2
        if ends[row]:
            at = put_byte(buffer, put_byte(buffer, at, _COMMA), _SPACE)
        for byte in templates.text[templates.starts[template] : templates.starts[template + 1]]:
            if byte > _REAL_GAP:
                at = put_byte(buffer, at, byte)
            elif byte == _WHOLE_GAP:
                at, gap = put_integer(buffer, at, item[gap]), gap + 1
            else:
                at, gap = put_word(buffer, at, reals, item[gap]), gap + 1
        ends[row] = at


def _links(phrases: np.ndarray, rules: Sequence[Rule]) -> np.ndarray:
    """(row, source position, target position), in order."""
    own = [(k, i, j - rule.target[0]) for k, rule in enumerate(rules) for i, j in rule.alignment]
    owners, sources, offsets = np.array(own, np.int32).reshape(-1, 3).T
    firsts = owners.searchsorted(np.arange(len(rules) + 1))
    counts = np.diff(firsts)[phrases["rule"]]
    rows, shifts = (np.repeat(each, counts) for each in (phrases["row"], phrases["target"][:, 0]))
    taken = np.arange(len(rows)) + np.repeat(firsts[phrases["rule"] + 1] - counts.cumsum(), counts)
    links = np.array([rows, sources[taken], shifts + offsets[taken]])
    keys = np.ravel_multi_index(tuple(links), links.max(axis=1, initial=0) + 1)
    return links.T[keys.argsort(kind="stable")]


def _doubts(found: Candidates, derivations: Derivations, layout: Layout) -> list[list[bytes]]:
    """Each translation's words to check, which are those of its phrases."""

    def in_phrase(rule: Rule, row: int) -> list[bytes]:
        alone = Hypothesis(found.source, found.words(row), rule.features, layout, lambda: [rule])
        return list(map(_dumps, alone.words_to_check))

    uses, rules, rows, _ = derivations
    words = [() if rule.children else in_phrase(rule, row) for rule, row in zip(rules, rows)]
    doubts: list[list[bytes]] = [[] for _ in found.texts]
    doubtful = uses.compress(np.isin(uses["rule"], np.flatnonzero(list(map(bool, words)))))
    for row, rule in doubtful[["row", "rule"]].tolist():
        doubts[row] += words[rule]
    return doubts
