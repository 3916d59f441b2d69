"""All the options of a sentence, as the search collects and scores them, with no table limit."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from btgdecoder.features.options import FIRST_OPTION, Options, target_of
from btgdecoder.features.proposals import Proposals
from btgdecoder.kernels import inner
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.search.candidates import Rule, phrase_rule
from btgdecoder.search.pool import search_class
from btgdecoder.search.replay import add_option_features
from btgdecoder.search.search import Search
from btgdecoder.system.system import System
from btgdecoder.text.source import Source

_REMEMBERED_PHRASES = 4096


class Pair(NamedTuple):
    """An option that fits a place in a given translation."""

    option: int
    source: tuple[int, int]
    target: tuple[int, int]
    entry: int
    rank: int  # Among the table's translations, from 0, as `table_limit` ranks them; else 0.


class Choice(NamedTuple):
    """One of the table's translations of a phrase."""

    entry: int
    score: float  # By which it is ranked.


class Phrasebook:
    def __init__(self, system: System) -> None:
        self.system, self.table = system, system.models.table
        self.choices = functools.lru_cache(_REMEMBERED_PHRASES)(self._choices)

    def open_search(self, **capacity: int) -> Search:
        """One without limits. Its `read` leaves a sentence's options in it."""
        unlimited = self.system.with_search(table_limit=0, max_span=0, max_inversion=None)
        settings, weights = (
            unlimited.config.search,
            self.system.layout.in_search(self.system.weights),
        )
        return search_class(settings)(self.system.models, settings, weights, **capacity)

    def target(self, entry: int) -> list[str]:
        start, end = self.table.arrays.target_starts[entry : entry + 2]
        return list(map(self.table.target_ids.word, self.table.arrays.target_words[start:end]))

    @functools.cached_property
    def _search(self) -> Search:
        return self.open_search()

    def _choices(self, words: tuple[str, ...]) -> list[Choice]:
        """Best first."""
        search = self._search
        search.read(Source(words))
        own = search.options.ranges[0, len(words)]
        options = np.sort(search.options.rows[own["first"] : own["end"]], order="row")
        options = options[options["entry"] >= 0]
        scores = self.table.arrays.scores[options["entry"]] @ search.store.weights.table
        if search.store.ranks_by_estimate:
            scores = search.store.phrases["score"][options["phrase"]]
        return list(map(Choice, options["entry"].tolist(), scores.tolist()))


def matching_pairs(search: Search, target: Sequence[str]) -> list[Pair]:
    """The options in a search that has read a sentence, wherever their words are in `target`."""
    options, pairs = search.options, []
    wanted, fits = search.ids_of(target), np.zeros(options.size[0], np.bool_)
    _mark_fitting(options, wanted, fits)
    for index in np.flatnonzero(fits).tolist():
        option = options.rows[index]
        span, entry = (int(option["start"]), int(option["end"])), int(option["entry"])
        rank = int(option["row"] - options.ranges[span[0], span[1] - span[0]]["first"])
        words = options.words[option["word_start"] : option["word_end"]].tolist()
        places = occurrences(words, wanted.tolist())
        pairs += [Pair(index, span, place, entry, rank * (entry >= 0)) for place in places]
    return pairs


def pair_rule(search: Search, proposals: Proposals, pair: Pair) -> Rule:
    """With the features that depend on no neighbour."""
    features, table = np.zeros(len(search.weights) + 1), search.store.table
    _add_features(search.workspace, pair.option, features)
    # These belong to the whole sentence.
    features[search.models.layout.keys["lm"]] = features[search.bigrams.columns] = 0
    links = table.links[slice(*table.link_starts[max(pair.entry, 0) :][:2])]
    return phrase_rule(pair.entry, pair.source, pair.target, links, features, proposals)


def occurrences(phrase: Sequence[object], words: Sequence[object]) -> Iterator[tuple[int, int]]:
    wanted, length = list(phrase), len(phrase)
    for start in range(len(words) - length + 1):
        if list(words[start : start + length]) == wanted:
            yield start, start + length


@inner
def _mark_fitting(whole_options: Options, wanted: np.ndarray, fits: np.ndarray) -> None:
    """Those whose words are all among the wanted ones."""
    options = by_reference(whole_options)
    for index in range(FIRST_OPTION, len(fits)):
        fits[index] = True
        for word in target_of(options, index):
            is_wanted = False
            for other in wanted:
                is_wanted |= word == other
            fits[index] &= is_wanted


@inner
def _add_features(workspace: Any, option: int, features: np.ndarray) -> None:
    search = workspace.search
    add_option_features(workspace.replay.columns, search.store, search.options, option, features)
