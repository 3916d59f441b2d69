"""The translations found for one sentence, in Python's terms."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from btgdecoder.features.options import COPIED, FORCED, PROPOSED
from btgdecoder.features.orders import INVERTED
from btgdecoder.features.scorers import Proposal
from btgdecoder.phrases.compiling.storage import LINK_BASE
from btgdecoder.search.forest import BOUNDARY, NONE
from btgdecoder.text.source import Output, Source


@dataclass(frozen=True)
class Rule:
    """A node of a derivation tree. Spans are (start, end), in words."""

    kind: str  # straight, inverted or sequence; for a phrase, table, proposed, copied or forced.
    source: tuple[int, int]
    target: tuple[int, int]
    children: tuple[int, ...]  # Places in the list of rules: in source order, but for a sequence.
    features: np.ndarray  # Its own share, with the unknown-word penalty last.
    alignment: list[tuple[int, int]]  # Of a phrase, in the sentence's positions.
    entry: int = -1  # Likewise, as in an option.


def phrase_rule(
    entry: int,
    source: tuple[int, int],
    target: tuple[int, int],
    links: np.ndarray,
    features: np.ndarray,
) -> Rule:
    """`links` are the entry's, if it is the table's."""
    if entry >= 0:
        kind, pairs = "table", [divmod(link, LINK_BASE) for link in links.tolist()]
    else:  # Word for word, with any left over on the longer side linked to the other's last.
        kind = {COPIED: "copied", FORCED: "forced"}.get(entry, "proposed")
        width, length = source[1] - source[0], target[1] - target[0]
        count = max(width, length) if length else 0
        pairs = [(min(i, width - 1), min(i, length - 1)) for i in range(count)]
    alignment = [(source[0] + i, target[0] + j) for i, j in pairs]
    return Rule(kind, source, target, (), features, alignment, entry)


@dataclass
class Candidates(ABC):
    """Distinct translations of a sentence. They are plain data, and need no model."""

    source: Source
    texts: list[str]
    values: np.ndarray  # A row for each text: `features`, then `fixed_scores`.
    totals: np.ndarray
    roots: np.ndarray
    steps: np.ndarray
    step_features: np.ndarray
    links: np.ndarray
    proposals: Sequence[Proposal]

    @property
    def features(self) -> np.ndarray:
        """A column for each weight."""
        return self.values[:, :-1]

    @property
    def fixed_scores(self) -> np.ndarray:
        """The unknown-word penalty, whose weight is always 1."""
        return self.values[:, -1]

    def select(self, rows: np.ndarray) -> Candidates:
        texts = [self.texts[row] for row in rows.tolist()]
        values, totals, roots = self.values[rows], self.totals[rows], self.roots[rows]
        return replace(self, texts=texts, values=values, totals=totals, roots=roots)

    def words(self, index: int) -> list[str]:
        return self.texts[index].split(" ") if self.texts[index] else []

    @abstractmethod
    def rules(self, index: int) -> list[Rule]:
        """The derivation of a translation, root first, then depth first in target order."""

    def output(self, index: int) -> Output:
        rules = self.rules(index)
        words = self.words(index)
        forced = {
            number: _find(words, list(span.target), rule.target[0])
            for rule in rules
            if not rule.children
            for number, span in enumerate(self.source.forced)
            if rule.source[0] <= span.start < rule.source[1]
        }
        copied = {rule.target[0]: rule.source[0] for rule in rules if rule.kind == "copied"}
        alignment = sorted(link for rule in rules for link in rule.alignment)
        written = {
            position: word
            for rule in rules
            if rule.kind == "proposed"
            for position, word in enumerate(
                self.proposals[PROPOSED - rule.entry].written, rule.target[0]
            )
        }
        unaligned = [
            (range(*rule.source), range(*rule.target))
            for rule in rules
            if not rule.children and not rule.alignment
        ]
        return Output(words, alignment, copied, forced, written, unaligned)

    def _phrase(self, step: int, position: int, features: np.ndarray) -> Rule:
        entry, _, _, _, start, end, length, _, link_start, link_end = self.steps[step].tolist()
        spans = (start, end), (position, position + length)
        return phrase_rule(entry, *spans, self.links[link_start:link_end], features)


class Trees(Candidates):
    """From the BTG search."""

    def rules(self, index: int) -> list[Rule]:
        steps = self.steps
        visits: list[tuple[int, int]] = []  # Each step, and where its target words start.
        pending = [(self._without_markers(self.roots[index]), 0)] if self.source.words else []
        while pending:
            visits.append(pending.pop())
            step, position = visits[-1]
            if steps["first"][step] != NONE:
                first = self._without_markers(steps["first"][step])
                second = int(steps["second"][step])
                pending += [(second, position + int(steps["length"][first])), (first, position)]
        places = {step: place for place, (step, _) in enumerate(visits)}
        rules = [self._rule(step, position, places) for step, position in visits]
        if rules:  # The root takes what the joins with <s> and </s> have added.
            rest = self.step_features[self.roots[index]] - sum(rule.features for rule in rules)
            rules[0] = replace(rules[0], features=rules[0].features + rest.round(9))
        return rules

    def _without_markers(self, step: int) -> int:
        steps = self.steps
        while steps["first"][step] != NONE and steps["label"][step] == BOUNDARY:
            first, second = steps["first"][step], steps["second"][step]
            step = second if steps["end"][first] == 0 else first  # Only <s> ends at 0.
        return int(step)

    def _rule(self, step: int, position: int, places: dict[int, int]) -> Rule:
        _, label, first, second, start, end, length, *_ = self.steps[step].tolist()
        features = self.step_features[step]
        if first == NONE:
            return self._phrase(step, position, features)
        spans = (start, end), (position, position + length)
        features = features - self.step_features[first] - self.step_features[second]
        children = places[self._without_markers(first)], places[second]
        if label == INVERTED:
            return Rule("inverted", *spans, children[::-1], features, [])
        return Rule("straight", *spans, children, features, [])


class Sequences(Candidates):
    """From the stack search. A phrase's features include those of the step to it."""

    def rules(self, index: int) -> list[Rule]:
        if not self.source.words:
            return []
        steps, features, root = self.steps, self.step_features, self.roots[index]
        phrases, step = [], steps["first"][root]
        ending = features[root] - features[step]
        while (before := steps["first"][step]) != NONE:
            position, own = int(steps["length"][before]), features[step] - features[before]
            phrases.append(self._phrase(steps["second"][step], position, own))
            step = before
        spans = (0, len(self.source.words)), (0, int(steps["length"][root]))
        children = tuple(range(1, len(phrases) + 1))
        return [Rule("sequence", *spans, children, ending, []), *reversed(phrases)]


def _find(words: list[str], wanted: list[str], start: int) -> int:
    positions = range(start, len(words) + 1)
    return next(i for i in positions if words[i : i + len(wanted)] == wanted)
