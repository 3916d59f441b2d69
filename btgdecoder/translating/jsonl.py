"""Translations as JSON lines.

A 200-best list has thousands of nodes but far fewer rules. So each rule is written once, as a
template with `%d` for its places, and all the templates are filled at once.
"""

from __future__ import annotations

import itertools
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from btgdecoder.features.layout import Layout
from btgdecoder.rescoring.hypothesis import Hypothesis
from btgdecoder.search.candidates import Candidates, Rule
from btgdecoder.translating.derivations import Derivations, derivations_of
from btgdecoder.translating.lines import LineResult

VERSION = 1
_GAP = b'"sentences": null'  # No string holds this, since its quotes would be escaped.
_SENTENCE = (
    b'{"source_words": %b, "target_words": %b, "phrases": [%b], "alignment": [%b], "tree": [%b]}'
)
_PHRASE, _LINK = b'{"source": [%d, %d], "target": [%d, %d]}', b"[%d, %d]"
_NODE = '{"kind": "%s", "source": [%d, %d], "target": [%%d, %%d], "reordering": %r, "%s": %s}'
_MERGES = "straight", "inverted"
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)


class _Written(NamedTuple):
    """One translation of one sentence."""

    json: bytes
    words_to_check: list[str]


def json_line(line: str, result: LineResult) -> bytes:
    columns = (
        map(_sentences(found, result.system.layout).__getitem__, chosen)
        for found, chosen in zip(result.sentences, result.choices.T.tolist())
        if found.source.words
    )
    rows = list(zip(*columns)) or [()]
    first, *others = (_translation(result, *each) for each in enumerate(rows))
    record = {
        "version": VERSION,
        "source": line,
        **first,
        "unknown_words": result.translation(0).unknown_words,
        "alternatives": others,
    }
    *starts, end = _dumps(record).split(_GAP)
    parts = []
    for start, sentences in zip(starts, rows, strict=True):
        parts += start, b'"sentences": [', b", ".join([each.json for each in sentences]), b"]"
    return b"".join([*parts, end, b"\n"])


def _dumps(value: object) -> bytes:
    text = _ENCODER.encode(value)
    # JSON allows these raw in strings, but many readers would end the line at them.
    for line_break in "\x85\u2028\u2029":
        if line_break in text:
            text = text.replace(line_break, f"\\u{ord(line_break):04x}")
    return text.encode()


def _translation(result: LineResult, row: int, sentences: Sequence[_Written]) -> dict[str, Any]:
    return {
        "text": result.texts[row],
        "score": float(result.totals[row]),
        "features": result.system.layout.named(result.features[row]),
        "origin": result.origin,
        "confidence": round(result.confidences[row], 3),
        "words_to_check": [word for each in sentences for word in each.words_to_check],
        "sentences": None,
    }


def _sentences(found: Candidates, layout: Layout) -> list[_Written]:
    derivations, count = derivations_of(found), len(found.texts)
    uses, rules = derivations.uses, derivations.rules
    phrases = uses[uses["children"][:, 0] == 0]
    sources = np.array([rule.source for rule in rules])
    spans = np.column_stack([sources[phrases["rule"]], phrases["target"]])
    links = _links(phrases, rules)

    nodes = np.array([_node(rule, layout) for rule in rules], object)[uses["rule"]].tolist()
    places = np.column_stack([uses["target"], uses["children"]])
    widths = np.array([4 if rule.kind in _MERGES else 2 for rule in rules])
    lists = zip(
        _filled([_PHRASE] * len(phrases), phrases["row"], spans, count),
        _filled([_LINK] * len(links), links[:, 0], links[:, 1:], count),
        _filled(nodes, uses["row"], places[np.arange(4) < widths[uses["rule"], None]], count),
    )
    source, doubts = _dumps(list(found.source.words)), _doubts(found, derivations, layout)
    return [
        _Written(_SENTENCE % (source, _dumps(found.words(row)), *own), doubts[row])
        for row, own in enumerate(lists)
    ]


def _node(rule: Rule, layout: Layout) -> bytes:
    """Python writes a list of numbers as JSON does."""
    keys, values = layout.keys, rule.features.tolist()
    start = rule.kind, *rule.source, values[keys["reordering"]]
    if not rule.children:
        return (_NODE % (*start, "translation", values[keys["translation"]])).encode()
    children = "[%d, %d]" if rule.kind in _MERGES else list(rule.children)
    return (_NODE % (*start, "children", children)).encode()


def _filled(items: list[bytes], rows: np.ndarray, numbers: np.ndarray, count: int) -> list[bytes]:
    """For each of `count` rows, its items with their numbers put in."""
    bounds = itertools.pairwise(rows.searchsorted(np.arange(count + 1)).tolist())
    template = b"\n".join([b", ".join(items[start:end]) for start, end in bounds])
    return (template % tuple(numbers.ravel().tolist())).split(b"\n")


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


def _doubts(found: Candidates, derivations: Derivations, layout: Layout) -> list[list[str]]:
    """Each translation's words to check, which are those of its phrases."""

    def in_phrase(rule: Rule, row: int) -> list[str]:
        alone = Hypothesis(found.source, found.words(row), rule.features, layout, lambda: [rule])
        return alone.words_to_check

    uses, rules, rows = derivations
    words = [() if rule.children else in_phrase(rule, row) for rule, row in zip(rules, rows)]
    doubts: list[list[str]] = [[] for _ in found.texts]
    doubtful = uses[np.array(list(map(bool, words)))[uses["rule"]]]
    for row, rule in doubtful[["row", "rule"]].tolist():
        doubts[row] += words[rule]
    return doubts
