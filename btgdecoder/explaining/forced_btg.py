"""Forced decoding for the BTG search."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from btgdecoder.explaining import bitext
from btgdecoder.explaining.derivation import Derivation
from btgdecoder.explaining.display import quote
from btgdecoder.explaining.forcing import ForcedDecoder
from btgdecoder.explaining.phrasebook import Pair, Phrasebook, pair_rule
from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.kernels import inner
from btgdecoder.search.btg.plan import may_invert
from btgdecoder.search.btg.search import branches_left, reads_bracketing
from btgdecoder.search.candidates import Rule
from btgdecoder.search.sentence import SentenceIds
from btgdecoder.text.source import Source


class BtgDecoder(ForcedDecoder):
    part_name = "The largest block that can be derived"
    why_not_joined = (
        "no BTG derivation joins them: "
        "they overlap, or straight and inverted merges cannot put them in this order"
    )

    def __init__(self, book: Phrasebook, source: Source, target: Sequence[str]) -> None:
        super().__init__(book, source, target, blocks=bitext.MAX_ITEMS)
        self._limits = self._merge_limits()

    def largest_block(self, *, within_limits: bool = False) -> Derivation | None:
        pairs = [pair for pair in self.pairs if not (within_limits and self.is_cut(pair))]
        if not pairs:
            return None
        gaps = len(self.source.words) + 1
        allowed = np.ones((gaps, gaps, gaps, 2), np.bool_)
        _keep_zones(self._sentence, allowed)
        for limit in self._limits.values() if within_limits else ():
            allowed &= limit
        rows = [(self._score(pair), pair.option, *pair.source, *pair.target) for pair in pairs]
        # Left branching takes no string out of reach, so it counts as grammar and not as a limit.
        models = self._system.models
        left_branching = branches_left(models, self._settings.left_branching)
        left_branching |= not reads_bracketing(models)
        chart = bitext.make_chart(
            len(self.target), np.array(rows, bitext.PAIR), allowed, left_branching
        )
        bitext.parse(chart, self._search.workspace)
        items = chart.items[: chart.counts[0]["items"]]
        sizes = items["end"] - items["start"] + items["target_end"] - items["target_start"]
        root = np.where(sizes == sizes.max(), items["score"], -np.inf).argmax()
        return self._derivation(chart, pairs, int(root))

    def broken_limits(self, derivation: Derivation) -> Iterator[str]:
        unnamed = dict(self._limits)
        widest_first = sorted(derivation.rules, key=lambda rule: rule.source[0] - rule.source[1])
        for merge in (rule for rule in widest_first if rule.children):
            (start, split), end = derivation.rules[merge.children[0]].source, merge.source[1]
            place = start, split, end, INVERTED if merge.kind == "inverted" else STRAIGHT
            for name in [name for name, limit in unnamed.items() if not limit[place]]:
                del unnamed[name]
                words = self.source.words[start:end]
                yield (
                    f"search.{name} is {getattr(self._settings, name)}, which forbids the "
                    f"{merge.kind} merge of the {len(words)} words {quote(words)}."
                )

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

    def _derivation(self, chart: bitext.BitextChart, pairs: list[Pair], root: int) -> Derivation:
        rules, queue = [], [root]
        for index in queue:
            item = chart.items[index]
            source = int(item["start"]), int(item["end"])
            target = int(item["target_start"]), int(item["target_end"])
            if item["order"] == bitext.PHRASE:
                rules.append(pair_rule(self._search, self._proposals, pairs[item["left"]]))
            else:
                kind = "inverted" if item["order"] == INVERTED else "straight"
                children, features = (len(queue), len(queue) + 1), np.zeros_like(self._weights)
                queue += [int(item["left"]), int(item["right"])]
                bitext.add_features(chart, self._search.workspace, index, features)
                rules.append(Rule(kind, source, target, children, features, []))
        # The search scores the junction with <s> too, on the way to its first phrase.
        opening, first_end = np.zeros_like(self._weights), int(chart.items[root]["first_end"])
        if rules[0].target[0] == 0:
            bitext.add_opening_features(self._search.workspace, first_end, opening)
        return self._scored(rules, opening)


@inner
def _keep_zones(sentence: SentenceIds, allowed: np.ndarray) -> None:
    for end in range(sentence.length + 1):
        for split in range(end):
            for start in range(split):
                allowed[start, split, end, INVERTED] = may_invert(sentence, start, split, end)
