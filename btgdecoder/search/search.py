"""One thread's way through either search: words into ids, options, scores, a kernel, and back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from btgdecoder.features.bigrams import make_bigrams
from btgdecoder.features.capacity import Capacity
from btgdecoder.features.layout import MEMORY
from btgdecoder.features.penalties import PHRASE_PENALTY, WORD_PENALTY
from btgdecoder.features.proposals import NO_PROPOSALS, Proposals, joined
from btgdecoder.features.scorers import BigramScorer, PhraseScorer
from btgdecoder.features.sentence import Scratch, Sentence
from btgdecoder.kernels import CapacityExceeded
from btgdecoder.kernels.pointers import pin
from btgdecoder.search.candidates import Candidates
from btgdecoder.search.kbest import KBest, make_kbest
from btgdecoder.search.models import Models, shares
from btgdecoder.search.ngrams import WeightedBigrams, make_language_models
from btgdecoder.search.options import collect_options, make_collector
from btgdecoder.search.phrases import PhraseWeights, make_store
from btgdecoder.search.replay import STEP, Columns, Replay, make_replay
from btgdecoder.search.sentence import SentenceIds
from btgdecoder.search.settings import SearchSettings
from btgdecoder.text.source import Source


class Search(ABC):
    """A workspace, enlarged whenever a sentence needs more.

    `weights` may go on past the models' columns, with zeros, to leave room for rescoring features.
    """

    candidates: type[Candidates]

    def __init__(
        self, models: Models, settings: SearchSettings, weights: np.ndarray, **capacity: int
    ) -> None:
        self.models, self.settings, self.weights = models, settings, weights
        self._all_weights = models.layout.complete(weights)
        self._proposed_widths = [len(model.feature.scores) for model in models.proposers]
        # An empty memory must change nothing, so its weights do not widen the beam.
        self.beam_weights = np.delete(weights, models.layout.keys.get(MEMORY, slice(0)))
        self._allocate(
            Capacity().at_least(phrase_length=models.table.max_source_length, **capacity)
        )

    @property
    @abstractmethod
    def widest_span(self) -> int:
        """Of those that the search builds from more than one phrase."""

    @abstractmethod
    def make_workspace(self, kbest: KBest, replay: Replay) -> Any:
        """A named tuple of all the arrays."""

    @abstractmethod
    def score_reordering(self, sentence: Sentence, width: int) -> None:
        """Give the sentence to the models that only this search has."""

    @abstractmethod
    def translate(self, ids: SentenceIds, width: int, n: int) -> None:
        """Rank the options and, unless `n` is 0, leave the `n` best translations in the replay."""

    def search(self, source: Source, n: int) -> Candidates:
        """In the order of the forest's scores."""
        _, proposals = self.read(source, n)
        replay = self.workspace.fields.replay
        steps, roots, words, links = replay.counts.item()
        texts = [text.strip(" ") for text in self._spell(replay.words[:words]).split("\n")[:-1]]
        last_steps = replay.roots[:roots].copy()
        values = replay.features.take(last_steps, axis=0)
        return self.candidates(
            source if source.memory is None else replace(source, memory=None),
            texts,
            values,
            values.dot(self._all_weights),
            last_steps,
            # Copying records as bytes is many times quicker than field by field.
            np.frombuffer(replay.steps[:steps].tobytes(), STEP),
            replay.features[:steps].copy(),
            replay.links[:links].copy(),
            proposals,
        )

    def read(self, source: Source, n: int = 0) -> tuple[SentenceIds, Proposals]:
        """Leave a sentence's options in the workspace, scored, with `n` translations."""
        models, proposals, widest_given = self.models, NO_PROPOSALS, 0
        if models.proposers:
            parts = [model.propose(source) for model in models.proposers]
            proposals = joined(parts, self._proposed_widths)
            widest_given = int((proposals.rows["end"] - proposals.rows["start"]).max(initial=0))
        ids, new_words = models.word_ids.encode(source, proposals)
        self._new_words = new_words
        for span in source.forced:
            widest_given = max(widest_given, span.end - span.start)
        width = min(max(self.widest_span, models.table.max_source_length, widest_given), ids.length)
        capacity = self.capacity.for_sentence(max(ids.length, len(new_words)), width, widest_given)
        while True:
            if capacity is not self.capacity:
                self._allocate(capacity)
            try:
                self._score(Sentence(source, new_words, self.scratch), ids, width)
                self.translate(ids, width, n)
                return ids, proposals
            except CapacityExceeded as full:
                capacity = capacity.doubled(full.args[0])

    def ids_of(self, words: Sequence[str]) -> np.ndarray:
        """Of target words, as in the sentence last read; negative if in none of its options."""
        table_ids = self.models.table.target_ids
        new = {word: len(table_ids) + index for index, word in enumerate(self._new_words)}
        return np.array([new.get(word, table_ids.get(word, -1)) for word in words], np.int32)

    def _spell(self, ids: np.ndarray) -> str:
        for word in set(ids[self._unspelt.take(ids)].tolist()):
            self._spellings[word] = self.models.table.target_ids.word(word)
            self._unspelt[word] = False
        return " ".join(self._spellings.take(ids).tolist())

    def _score(self, sentence: Sentence, ids: SentenceIds, width: int) -> None:
        if sentence.new_words:
            first = len(self.models.table.target_ids)
            new = slice(first, first + len(sentence.new_words))
            self._spellings[new] = sentence.new_words
            for lm, weighted in zip(self.models.lms, self.store.lms.models):
                weighted.ids[new] = lm.word_ids(sentence.new_words)
        collect_options(self._collector, ids, width)
        self.score_reordering(sentence, width)
        for scorer, out in self._phrase_scorers:
            scorer.score_phrases(sentence, self._pinned_options, out)

    def _allocate(self, capacity: Capacity) -> None:
        models, weights, layout = self.models, self.weights, self.models.layout
        self.capacity, self.scratch = capacity, Scratch(capacity)
        ids = [np.pad(own, (0, capacity.words)) for own in models.lm_ids]
        lm_columns = layout.indices(models.lm_features)
        own = models.columns_of(readers := models.of_kind(BigramScorer))
        table = self.scratch.of(readers[0].make_table) if readers else make_bigrams(0)
        self.bigrams = WeightedBigrams(table, own, weights[own])
        lms = make_language_models(
            models.lms, ids, lm_columns, weights, capacity.phrase_length, self.bigrams
        )
        words, phrases = layout.indices([WORD_PENALTY, PHRASE_PENALTY]).tolist()
        columns = Columns(layout.indices(models.table_features), words, phrases, len(weights))
        own_weights = PhraseWeights(weights[columns.table], weights[words], weights[phrases])
        self.store = make_store(models.table.arrays, self.settings, own_weights, lms, capacity)

        scorers = models.of_kind(PhraseScorer)
        option_columns = models.columns_of([*models.proposers, *scorers])
        collector = make_collector(self.store, option_columns, weights, capacity)
        self.options, self._collector = collector.options, pin(collector)
        self._pinned_options = pin(self.options)
        self._phrase_scorers = shares(scorers, self.options.values, sum(self._proposed_widths))

        kbest = make_kbest(capacity.nodes, capacity.derivations, 2 * capacity.words + 8)
        self.workspace = pin(self.make_workspace(kbest, make_replay(columns, capacity)))
        # The table's words, each spelt when first used; a sentence's new words; END_OF_LINE.
        self._spellings = np.full(len(ids[0]) + 1, "\n", object)
        self._unspelt = np.arange(len(self._spellings)) < len(models.table.target_ids)
