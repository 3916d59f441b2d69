"""One translation of one sentence, as rescorers and users see it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from btgdecoder.features.layout import Layout
from btgdecoder.search.candidates import Candidates, Rule
from btgdecoder.text.source import Source

_DOUBTFUL = -10.0  # The sum of a pair's log probabilities, for each target word.


class Node(NamedTuple):
    """Of a derivation. Spans are (start, end), in words."""

    kind: str  # straight, inverted or sequence; or table, proposed, copied, forced or memory.
    source: tuple[int, int]
    target: tuple[int, int]
    children: tuple[int, ...]  # Places in the tree: in source order, but for a sequence.
    features: dict[str, tuple[float, ...]]  # Its own share of the search's features.


class Hypothesis:
    """All but `words` is worked out when it is first asked for."""

    def __init__(
        self,
        source: Source,
        words: list[str],
        values: np.ndarray,
        layout: Layout,
        rules: Callable[[], Sequence[Rule]],
        last_links: Callable[[], list[int]] | None = None,
    ) -> None:
        self._find_links = last_links
        self.words, self.source_words = words, source.words
        self._source, self._values, self._layout, self._find_rules = source, values, layout, rules

    @classmethod
    def of(cls, found: Candidates, index: int, layout: Layout) -> Hypothesis:
        words, rules = found.words(index), partial(found.rules, index)
        return cls(
            found.source,
            words,
            found.values[index],
            layout,
            rules,
            partial(found.last_links, index),
        )

    @property
    def target_words(self) -> list[str]:
        return self.words

    @cached_property
    def features(self) -> dict[str, tuple[float, ...]]:
        return self._layout.named(self._values)

    @cached_property
    def tree(self) -> list[Node]:
        """The derivation: its root first, then depth first in target order."""
        return [
            Node(
                rule.kind,
                rule.source,
                rule.target,
                rule.children,
                self._layout.named(rule.features),
            )
            for rule in self._rules
        ]

    @property
    def phrases(self) -> list[Node]:
        """In target order."""
        return [node for node in self.tree if not node.children]

    @cached_property
    def alignment(self) -> list[tuple[int, int]]:
        """(source position, target position)"""
        return sorted(link for rule in self._rules for link in rule.alignment)

    @property
    def last_links(self) -> list[int]:
        """As for a `Rule`, and far quicker than `alignment`. It is for this package."""
        if self._find_links:
            return self._find_links()
        return [link for rule in self._rules if not rule.children for link in rule.last_links()]

    @property
    def unknown_words(self) -> list[str]:
        """The source words that were copied, as they were written."""
        rules = self._rules if self._values[-1] else ()
        copied = sorted(rule.source[0] for rule in rules if rule.kind == "copied")
        return list(map(self._source.as_written, copied))

    @property
    def words_to_check(self) -> list[str]:
        """Those copied or guessed, or from a pair that the table hardly believes in."""
        table, words = self._layout.keys["translation"], []
        for rule in self._rules:
            start, end = rule.target
            if rule.kind == "copied":
                words.append(self._source.as_written(rule.source[0]))
            elif rule.is_guess or (
                rule.kind == "table" and rule.features[table].sum() < _DOUBTFUL * (end - start)
            ):
                words += [word for word in self.words[start:end] if any(map(str.isalnum, word))]
        return words

    @cached_property
    def _rules(self) -> Sequence[Rule]:
        return self._find_rules()

    def __repr__(self) -> str:
        return f"Hypothesis({' '.join(self.words)!r})"
