"""Forced decoding: the best derivation of a given translation."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from btgdecoder.explaining import bitext
from btgdecoder.explaining.derivation import Derivation, Features
from btgdecoder.explaining.pairs import Pair, matching_pairs
from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.reordering.blocks import INVERTED, STRAIGHT, Room
from btgdecoder.search.candidates import Rule
from btgdecoder.search.options import UNKNOWN_WORD_PENALTY
from btgdecoder.text.source import Source

MAX_WORDS = 100  # On either side.


class ForcedDecoder:
    """Of one sentence and one translation. A parse that outgrows its chart raises OutOfRoom."""

    def __init__(self, book: Phrasebook, source: Source, target: Sequence[str]) -> None:
        self.source, self.target = source, list(target)
        self.pairs = sorted(
            matching_pairs(book, source, target), key=lambda pair: (pair.source[1], -pair.source[0])
        )
        self._book, self._features = book, Features(book.system)
        self._settings = book.system.config.search

        reordering, length = book.system.models.reordering, len(source.words)
        extra_words = [word for word in dict.fromkeys(target) if word not in book.target_ids]
        extra_ids = {word: len(book.target_ids) + i for i, word in enumerate(extra_words)}
        ids = [extra_ids[word] if word in extra_ids else book.target_ids[word] for word in target]
        self._target_ids = np.array(ids, np.int32)
        longest = max(length, len(target))
        room = Room(words=longest, width=length, blocks=bitext.MAX_ITEMS, phrase_words=longest)
        weights = self._features.weights[self._features.reordering]
        self._scorer = reordering.make_scorer(weights, room)
        reordering.read_words(self._scorer, source.words, extra_words)
        self._limits = self._merge_limits()

    def largest_block(self, *, within_limits: bool = False) -> Derivation | None:
        """The best derivation of the translation, or failing that of as much of it as has one."""
        pairs = [pair for pair in self.pairs if not (within_limits and self.is_cut(pair))]
        if not pairs:
            return None
        bitext.read_sentence(self._scorer, len(self.source.words))
        allowed = self._zone_limit()
        for limit in self._limits.values() if within_limits else ():
            allowed &= limit
        rows = [
            (self._phrase_features(pair) @ self._features.weights, *pair.source, *pair.target)
            for pair in pairs
        ]
        # Left branching takes no string out of reach, so it counts as grammar and not as a limit.
        reordering = self._book.system.models.reordering
        left_branching = reordering.branches_left(self._settings.left_branching)
        left_branching |= not reordering.reads_bracketing
        chart = bitext.make_chart(
            self._target_ids, np.array(rows, bitext.PAIR), allowed, left_branching
        )
        bitext.parse(chart, self._scorer)
        items = chart.items[: chart.counts[0]["items"]]
        sizes = items["end"] - items["start"] + items["target_end"] - items["target_start"]
        root = np.where(sizes == sizes.max(), items["score"], -np.inf).argmax()
        return self._derivation(chart, pairs, int(root))

    def is_whole(self, derivation: Derivation) -> bool:
        root = derivation.rules[0]
        return (root.source, root.target) == ((0, len(self.source.words)), (0, len(self.target)))

    def is_cut(self, pair: Pair) -> bool:
        return 0 < self._settings.table_limit <= pair.rank

    def broken_limits(self, derivation: Derivation, merge: Rule) -> list[str]:
        """The search settings that forbid a merge."""
        start, split = derivation.rules[merge.children[0]].source
        place = start, split, merge.source[1], INVERTED if merge.kind == "inverted" else STRAIGHT
        return [name for name, limit in self._limits.items() if not limit[place]]

    def _merge_limits(self) -> dict[str, np.ndarray]:
        """For each setting, the merges that it allows, by start, split, end and order."""
        settings, gaps = self._settings, len(self.source.words) + 1
        start, _, end, order = np.ogrid[:gaps, :gaps, :gaps, :2]
        # A little generous: the search would not go on to invert such a prefix.
        extends_prefix = (start == 0) & (order == STRAIGHT)
        longest_inversion = math.inf if settings.max_inversion is None else settings.max_inversion
        limits = {
            "max_span": extends_prefix | (end - start <= (settings.max_span or math.inf)),
            "max_inversion": (order == STRAIGHT) | (end - start <= longest_inversion),
        }
        shape = gaps, gaps, gaps, 2
        return {name: np.broadcast_to(limit, shape) for name, limit in limits.items()}

    def _zone_limit(self) -> np.ndarray:
        gaps = len(self.source.words) + 1
        zones = np.zeros(gaps, np.int32)
        outermost_first = sorted(self.source.zones, key=lambda zone: zone[0] - zone[1])
        for number, (first, last) in enumerate(outermost_first, 1):
            zones[first + 1 : last] = number
        start, split, end, order = np.ix_(zones, zones, zones, np.arange(2, dtype=np.int32))
        return (order == STRAIGHT) | ((start == split) & (split == end))

    def _derivation(self, chart: bitext.Chart, pairs: list[Pair], root: int) -> Derivation:
        rules, queue = [], [root]
        for index in queue:
            item = chart.items[index]
            source = int(item["start"]), int(item["end"])
            target = int(item["target_start"]), int(item["target_end"])
            if item["order"] == bitext.PHRASE:
                pair = pairs[item["left"]]
                features = self._phrase_features(pair)
                rule = Rule(pair.kind, source, target, (), features, self._alignment(pair))
            else:
                kind = "inverted" if item["order"] == INVERTED else "straight"
                children = len(queue), len(queue) + 1
                queue += [int(item["left"]), int(item["right"])]
                rule = Rule(
                    kind, source, target, children, np.zeros_like(self._features.weights), []
                )
            reordering = rule.features[self._features.reordering]
            bitext.add_features(chart, self._scorer, index, reordering)
            rules.append(rule)
        features = np.sum([rule.features for rule in rules], axis=0)
        features[0] = self._book.sentence_score(self.target)
        return Derivation(self.target, rules, features, float(features @ self._features.weights))

    def _phrase_features(self, pair: Pair) -> np.ndarray:
        features, table = np.zeros_like(self._features.weights), self._features.table
        if pair.kind == "table":
            features[table] = self._book.table.arrays.scores[pair.entry]
        features[table.stop : table.stop + 2] = pair.target[0] - pair.target[1], 1
        features[-1] = UNKNOWN_WORD_PENALTY if pair.kind == "copied" else 0
        return features

    def _alignment(self, pair: Pair) -> list[tuple[int, int]]:
        links = self._book.table.alignment(pair.entry) if pair.kind == "table" else []
        return [(pair.source[0] + i, pair.target[0] + j) for i, j in links]
