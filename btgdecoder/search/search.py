"""One thread's way through either search: words into ids, a kernel, ids into words."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.kernels import CapacityExceeded
from btgdecoder.kernels.pointers import pin
from btgdecoder.lm.model import LanguageModel
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.search.candidates import Candidates
from btgdecoder.search.kbest import KBest, make_kbest
from btgdecoder.search.options import Options, PhraseWeights, make_options
from btgdecoder.search.replay import STEP, Replay, make_replay
from btgdecoder.search.sentence import SentenceIds, WordIds
from btgdecoder.search.settings import SearchSettings
from btgdecoder.text.source import Source

Result = TypeVar("Result")


class Models:
    """What every search of one system shares, whatever its weights and settings.

    `reordering` is a Combination for the BTG search, and a TransitionModels for the stack search.
    """

    def __init__(self, table: PhraseTable, lm: LanguageModel, reordering: Any) -> None:
        self.table, self.lm, self.reordering = table, lm, reordering
        self.lexicon = WordIds(table)
        self.files = table.file, lm.file
        with lm.file:
            self.lm_ids = lm.line_ids(table.target_ids.text)

    def steadily(self, read: Callable[..., Result], *arguments: Any) -> Result:
        """Call a function that reads the mapped models, which cannot change meanwhile."""
        with self.table.file, self.lm.file:
            return read(*arguments)


class Search(ABC):
    """A workspace, enlarged whenever a sentence needs more."""

    candidates: type[Candidates]

    def __init__(self, models: Models, settings: SearchSettings, weights: np.ndarray) -> None:
        self.models, self.settings, self.weights = models, settings, weights
        self.reordering_weights = weights[3 + models.table.score_count :]
        self._all_weights = np.append(weights, 1.0)
        self._make_room(Capacity().at_least(phrase_length=models.table.max_source_length))

    @property
    @abstractmethod
    def widest_span(self) -> int:
        """Of those that the search builds from more than one phrase."""

    @abstractmethod
    def make_workspace(self, options: Options, kbest: KBest, replay: Replay, room: Capacity) -> Any:
        """A named tuple of all the arrays. The reordering model's are `search.scorer`."""

    @abstractmethod
    def translate(self, workspace: Any, sentence: SentenceIds, width: int, n: int) -> None:
        """Leave the `n` best translations in the replay."""

    def search(self, source: Source, n: int) -> Candidates:
        models = self.models
        sentence, extra_words = models.lexicon.encode(source)
        forced_widths = [span.end - span.start for span in source.forced]
        widest = max(self.widest_span, models.table.max_source_length, *forced_widths)
        width = min(widest, sentence.length)
        room = self._room.for_sentence(
            max(sentence.length, len(extra_words)), width, max(forced_widths, default=0)
        )
        while True:
            if room is not self._room:
                self._make_room(room)
            self._read_words(source, extra_words)
            try:
                self.translate(self._pinned, sentence, width, n)
            except CapacityExceeded as full:
                room = room.doubled(full.args[0])
            else:
                return self._collect(source)

    def _read_words(self, source: Source, extra_words: list[str]) -> None:
        models, search = self.models, self._space.search
        models.reordering.read_words(search.scorer, source.words, extra_words)
        if extra_words:
            extra = slice(len(models.lm_ids), len(models.lm_ids) + len(extra_words))
            search.options.lm_ids[extra] = models.lm.word_ids(extra_words)
            self._spellings[extra] = extra_words

    def _collect(self, source: Source) -> Candidates:
        replay = self._space.replay
        steps, roots, words = replay.counts.item()
        spelt = self._spell(replay.words[:words])
        texts = [text.strip(" ") for text in spelt.split("\n")[:-1]]
        last_steps = replay.roots[:roots].copy()
        values = replay.features.take(last_steps, axis=0)
        totals = values.dot(self._all_weights)
        if roots > 2:
            # True scores differ from the forest's where a winner's vectors stood for a loser's.
            order = np.append(0, 1 + np.argsort(-totals[1:], kind="stable"))
            texts = [texts[index] for index in order.tolist()]
            last_steps, values, totals = last_steps[order], values[order], totals[order]
        # Copying records as bytes is many times quicker than field by field.
        kept = np.frombuffer(replay.steps[:steps].tobytes(), STEP), replay.features[:steps].copy()
        return self.candidates(source, texts, values, totals, last_steps, *kept, self.models.table)

    def _spell(self, ids: np.ndarray) -> str:
        for word in set(ids[self._unspelt.take(ids)].tolist()):
            self._spellings[word] = self.models.table.target_ids.word(word)
            self._unspelt[word] = False
        return " ".join(self._spellings.take(ids).tolist())

    def _make_room(self, room: Capacity) -> None:
        models, weights = self.models, self.weights
        lm, *translation, word_penalty, phrase_penalty = weights[: 3 + models.table.score_count]
        options = make_options(
            models.table.arrays,
            self.settings,
            PhraseWeights(lm, np.array(translation), word_penalty, phrase_penalty),
            models.lm,
            models.lm_ids,
            room,
        )
        kbest = make_kbest(room.nodes, room.derivations, 2 * room.words + 8)
        self._space = self.make_workspace(options, kbest, make_replay(len(weights), room), room)
        self._pinned = pin(self._space)
        # The table's words, each spelt when first used; a sentence's extra words; END_OF_LINE.
        self._spellings = np.full(len(models.lm_ids) + room.words + 1, "\n", object)
        self._unspelt = np.arange(len(self._spellings)) < len(models.lm_ids)
        self._room = room
