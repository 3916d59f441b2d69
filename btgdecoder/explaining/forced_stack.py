"""Forced decoding for the left-to-right search."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from btgdecoder.explaining import prefixes
from btgdecoder.explaining.derivation import Derivation
from btgdecoder.explaining.display import quote
from btgdecoder.explaining.forcing import ForcedDecoder
from btgdecoder.explaining.phrasebook import Phrasebook, pair_rule
from btgdecoder.explaining.prefixes import EMPTY
from btgdecoder.features.options import BEGIN, END
from btgdecoder.features.orders import LONGEST_JUMP
from btgdecoder.search.candidates import Rule
from btgdecoder.search.stack.coverage import cover, may_follow
from btgdecoder.text.source import Source


class StackDecoder(ForcedDecoder):
    """The kernels number the pairs from 1, after EMPTY."""

    part_name = "The longest beginning that was derived"
    why_not_joined = (
        "no left-to-right derivation joins them: any choice of them repeats a word, leaves one "
        f"out, or needs a jump of over {LONGEST_JUMP} words"
    )

    def __init__(self, book: Phrasebook, source: Source, target: Sequence[str]) -> None:
        super().__init__(book, source, target, nodes=prefixes.MAX_ITEMS)
        self._places = np.array([(BEGIN, 0, 0), *((p.option, *p.target) for p in self.pairs)])
        self._scores = self._comparable_scores()

    def largest_block(self, *, within_limits: bool = False) -> Derivation | None:
        pairs, limit = np.arange(1, 1 + len(self.pairs)), self._settings.longest_jump
        if within_limits:
            return self._best_whole(pairs[[not self.is_cut(pair) for pair in self.pairs]], limit)
        found = [self._best_whole(pairs, LONGEST_JUMP)]
        if not self.is_exact and limit < LONGEST_JUMP:  # Far jumps may have crowded the beam.
            found.append(self._best_whole(pairs, limit))
        if any(found):
            return max(filter(None, found), key=lambda derivation: derivation.total)
        no_deadlines = np.full(len(self.source.words), len(self.target))
        return self._parse(pairs, LONGEST_JUMP, no_deadlines)[0]

    def broken_limits(self, derivation: Derivation) -> Iterator[str]:
        limit = needed = self._settings.longest_jump
        gap = bits = last_end = 0
        for start, end in (phrase.source for phrase in derivation.phrases):
            while not may_follow(self._sentence, needed, gap, bits, last_end, start, end):
                needed += 1
                way = "to jump to" if abs(start - last_end) == needed else "to come back from"
                cause = f"{way} {quote(self.source.words[start:end])}"
            (gap, bits), last_end = cover(gap, bits, start, end), end
        if needed > limit:
            yield f"search.distortion_limit is {limit}, and this derivation needs {needed} {cause}."

    def _comparable_scores(self) -> np.ndarray:
        """Each pair's score, less the best that its words could do: so any coverages compare."""
        best, scores = np.full(len(self.source.words), -np.inf), []
        spans = [slice(*pair.source) for pair in self.pairs]
        for pair, span in zip(self.pairs, spans):
            scores.append(self._score(pair))
            best[span] = np.maximum(best[span], scores[-1] / (span.stop - span.start))
        return np.array([0.0, *(score - best[span].sum() for score, span in zip(scores, spans))])

    def _best_whole(self, usable: np.ndarray, limit: int) -> Derivation | None:
        deadlines = np.full(len(self.source.words), -1)
        for pair in (self.pairs[index - 1] for index in usable):
            span = slice(*pair.source)
            deadlines[span] = np.maximum(deadlines[span], pair.target[0])
        derivation, is_exact = self._parse(usable, limit, deadlines)
        self.is_exact &= is_exact
        return derivation if derivation and self.is_whole(derivation) else None

    def _parse(
        self, usable: np.ndarray, limit: int, deadlines: np.ndarray
    ) -> tuple[Derivation | None, bool]:
        items = np.empty(prefixes.MAX_ITEMS, prefixes.ITEM)
        chart = prefixes.PrefixChart(
            self._sentence, len(self.target), limit, self._places, self._scores, deadlines, items
        )
        longest, is_exact = prefixes.parse(chart, self._search.workspace, usable)
        covers_all = items["gap"][longest] == len(self.source.words)
        last = longest[np.lexsort((items["score"][longest], covers_all))[-1]]
        return None if last == EMPTY else self._derivation(items, last), is_exact

    def _derivation(self, items: np.ndarray, last: int) -> Derivation:
        phrases, item, workspace = [], last, self._search.workspace
        while item != EMPTY:
            item, index = items[["parent", "pair"]][item].tolist()
            pair = self.pairs[index - 1]
            phrases.append(pair_rule(self._search, self._proposals, pair))
            prefixes.add_features(workspace, item, pair.option, phrases[-1].features)
        gap, ending = int(items["gap"][last]), np.zeros_like(self._weights)
        if gap == len(self.source.words):
            prefixes.add_features(workspace, last, END, ending)
        children = tuple(range(1, 1 + len(phrases)))
        root = Rule("sequence", (0, gap), (0, phrases[0].target[1]), children, ending, [])
        return self._scored([root, *reversed(phrases)])
