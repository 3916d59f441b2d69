"""The translations found for one sentence, in Python's terms."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from btgdecoder.features.options import COPIED, FORCED, PROPOSED
from btgdecoder.features.orders import INVERTED
from btgdecoder.features.proposals import NO_PROPOSALS, Proposals
from btgdecoder.phrases.compiling.storage import LINK_BASE
from btgdecoder.search.forest import BOUNDARY, NONE
from btgdecoder.text.source import Output, Source

_UNKNOWN_FEATURES = np.empty(0)


@dataclass(slots=True)
class Rule:
    """A node of a derivation tree. Spans are (start, end), in words."""

    kind: str  # straight, inverted or sequence; for a phrase, table, proposed, copied or forced.
    source: tuple[int, int]
    target: tuple[int, int]
    children: tuple[int, ...]  # Places in the list of rules: in source order, but for a sequence.
    features: np.ndarray  # Its own share, with the unknown-word penalty last.
    alignment: list[tuple[int, int]]  # Of a phrase, in the sentence's positions.
    entry: int = -1  # Likewise, as in an option.
    is_guess: bool = False

    def last_links(self) -> list[int]:
        """For each target word of a phrase: the last source position that it is linked to, or -1.

        A phrase with no links at all has its words along the diagonal.
        """
        (start, end), words = self.source, range(*self.target)
        if not self.alignment:
            return [start + word * (end - start) // len(words) for word in range(len(words))]
        last = {word: position for position, word in sorted(self.alignment)}
        return [last.get(word, -1) for word in words]


def phrase_rule(
    entry: int,
    source: tuple[int, int],
    target: tuple[int, int],
    links: np.ndarray,
    features: np.ndarray,
    proposals: Proposals = NO_PROPOSALS,
) -> Rule:
    """`links` are the entry's, if it is the table's."""
    if entry >= 0:
        kind, pairs = "table", [divmod(link, LINK_BASE) for link in links.tolist()]
    elif entry <= PROPOSED and len(proposals.rows):
        kind, pairs = "proposed", [(i - source[0], j) for i, j in proposals.links(PROPOSED - entry)]
    else:  # Word for word, with any left over on the longer side linked to the other's last.
        kind = {COPIED: "copied", FORCED: "forced"}.get(entry, "proposed")
        width, length = source[1] - source[0], target[1] - target[0]
        count = max(width, length) if length else 0
        pairs = [(min(i, width - 1), min(i, length - 1)) for i in range(count)]
    alignment = [(source[0] + i, target[0] + j) for i, j in pairs]
    is_guess = kind == "proposed" and source[1] - source[0] == 1 and source[0] in proposals.guessed
    return Rule(kind, source, target, (), features, alignment, entry, is_guess)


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
    proposals: Proposals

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

    def phrases(self, index: int) -> list[Rule]:
        """The leaves of `rules`, whose features may be left out."""
        return [rule for rule in self.rules(index) if not rule.children]

    def last_links(self, index: int) -> list[int]:
        """Those of a translation's phrases, one after another."""
        return self._last_links[self.roots[index]]

    @cached_property
    def _last_links(self) -> list[list[int]]:
        """By step, since translations share most of theirs. Children come before parents."""
        links: list[list[int]] = []
        for first, second in self.steps[["first", "second"]].tolist():
            if first == NONE:
                links.append(self._phrase(len(links), 0, _UNKNOWN_FEATURES).last_links())
            else:
                links.append(links[first] + links[second])
        return links

    def output(self, index: int) -> Output:
        words, given, written = self.words(index), self.source.forced, dict[int, str]()
        alignment, copied, forced, unaligned = [], {}, {}, []
        for rule in self.phrases(index):
            (start, end), position = rule.source, rule.target[0]
            alignment += rule.alignment
            for number, span in enumerate(given):
                if start <= span.start < end:
                    forced[number] = _find(words, list(span.target), position)
            if rule.kind == "copied":
                copied[position] = start
            elif rule.kind == "proposed" and not rule.is_guess:
                written.update(
                    enumerate(self.proposals.cased_words(PROPOSED - rule.entry), position)
                )
            if not rule.alignment:
                unaligned.append((range(start, end), range(*rule.target)))
        return Output(words, sorted(alignment), copied, forced, written, unaligned)

    def _phrase(self, step: int, position: int, features: np.ndarray) -> Rule:
        entry, _, _, _, start, end, length, _, link_start, link_end = self.steps[step].tolist()
        spans = (start, end), (position, position + length)
        return phrase_rule(entry, *spans, self.links[link_start:link_end], features, self.proposals)


class Trees(Candidates):
    """From the BTG search."""

    def rules(self, index: int) -> list[Rule]:
        visits = self._visits(index)
        places = {step: place for place, (step, _, _) in enumerate(visits)}
        rules = [self._rule(step, position, places) for step, position, _ in visits]
        if rules:  # The root takes what the joins with <s> and </s> have added.
            rest = self.step_features[self.roots[index]] - sum(rule.features for rule in rules)
            rules[0] = replace(rules[0], features=rules[0].features + rest.round(9))
        return rules

    def phrases(self, index: int) -> list[Rule]:
        leaves = (visit for visit in self._visits(index) if visit[2])
        return [self._phrase(step, position, _UNKNOWN_FEATURES) for step, position, _ in leaves]

    def _visits(self, index: int) -> list[tuple[int, int, bool]]:
        """Each step, where its target words start, and whether it is a phrase."""
        firsts, seconds, lengths = (self.steps[name].item for name in ("first", "second", "length"))
        visits, pending = (
            [],
            [(self._without_markers(self.roots[index]), 0)] if self.source.words else [],
        )
        while pending:
            step, position = pending.pop()
            visits.append((step, position, (first := firsts(step)) == NONE))
            if first != NONE:
                first = first if position else self._without_markers(first)
                pending += (seconds(step), position + lengths(first)), (first, position)
        return visits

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
