"""The search, from Python: a sentence in, its best translations out, on any thread."""

from __future__ import annotations

import math

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.kernels import OutOfRoom
from btgdecoder.lm.model import LanguageModel
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.references import pin
from btgdecoder.reordering import blocks
from btgdecoder.reordering.combination import Combination
from btgdecoder.search.candidates import Candidates
from btgdecoder.search.chart import make_chart
from btgdecoder.search.cube import Beam, Search, make_queue
from btgdecoder.search.kbest import make_kbest
from btgdecoder.search.options import PhraseWeights, make_options
from btgdecoder.search.plan import Limits, make_plan
from btgdecoder.search.replay import STEP, make_replay
from btgdecoder.search.room import Room
from btgdecoder.search.sentence import Lexicon
from btgdecoder.search.settings import MAX_NBEST, SearchSettings
from btgdecoder.search.workspace import Workspace, translate
from btgdecoder.text.source import MAX_SENTENCE_WORDS, Source

_UNLIMITED = 2**31 - 1


class Models:
    """What every search of one system shares, whatever its weights and settings."""

    def __init__(self, table: PhraseTable, lm: LanguageModel, reordering: Combination) -> None:
        self.table, self.lm, self.reordering = table, lm, reordering
        self.lexicon = Lexicon(table)
        self.lm_ids = lm.word_ids(table.target_vocabulary)


class Searcher:
    """`weights` are those of the language model, the table's scores, words, phrases, reordering."""

    def __init__(self, models: Models, settings: SearchSettings, weights: np.ndarray) -> None:
        self._models, self._settings, self._weights = models, settings, weights
        self._idle: list[_Worker] = []

    def search(self, source: Source, n: int = 1) -> Candidates:
        if len(source.words) > MAX_SENTENCE_WORDS:
            problem = f"a sentence has {len(source.words):,} words"
            raise InputError(f"{problem}; split it into parts of at most {MAX_SENTENCE_WORDS:,}")
        if not 1 <= n <= MAX_NBEST:
            raise InputError(f"an n-best list holds from 1 to {MAX_NBEST:,} entries, not {n:,}")
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = _Worker(self._models, self._settings, self._weights)
        found = worker.search(source, n)
        if len(source.words) <= 2 * Room().words:  # Else let its huge arrays go.
            self._idle.append(worker)
        return found


class _Worker:
    """A workspace, enlarged whenever a sentence needs more."""

    def __init__(self, models: Models, settings: SearchSettings, weights: np.ndarray) -> None:
        self._models, self._settings, self._weights = models, settings, weights
        self._all_weights = np.append(weights, 1.0)
        self._max_span = settings.max_span or _UNLIMITED
        self._make_room(Room().at_least(phrase_length=models.table.max_source_length))

    def search(self, source: Source, n: int) -> Candidates:
        models = self._models
        sentence, extra_words = models.lexicon.encode(source)
        forced_widths = [span.end - span.start for span in source.forced]
        widest = max(self._max_span, models.table.max_source_length, *forced_widths)
        width = min(widest, sentence.length)
        room = self._room.for_sentence(
            max(sentence.length, len(extra_words)), width, max(forced_widths, default=0)
        )
        while True:
            if room is not self._room:
                self._make_room(room)
            self._read_words(source, extra_words)
            try:
                translate(self._pinned, sentence, width, n)
            except OutOfRoom as full:
                room = room.doubled(full.args[0])
            else:
                return self._collect(source)

    def _read_words(self, source: Source, extra_words: list[str]) -> None:
        models, search = self._models, self._space.search
        models.reordering.read_words(search.scorer, source.words, extra_words)
        if extra_words:
            extra = slice(len(models.lm_ids), len(models.lm_ids) + len(extra_words))
            search.options.lm_ids[extra] = models.lm.word_ids(extra_words)
            self._spellings[extra] = extra_words

    def _collect(self, source: Source) -> Candidates:
        replay = self._space.replay
        steps, roots, words = replay.counts.item()
        spelt = " ".join(self._spellings.take(replay.words[:words]).tolist())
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
        return Candidates(source, texts, values, totals, last_steps, *kept, self._models.table)

    def _make_room(self, room: Room) -> None:
        models, settings, weights = self._models, self._settings, self._weights
        lm, *translation, word_penalty, phrase_penalty = weights[: 3 + models.table.score_count]
        options = make_options(
            models.table.arrays,
            settings.table_limit,
            PhraseWeights(lm, np.array(translation), word_penalty, phrase_penalty),
            models.lm,
            models.lm_ids,
            room,
        )
        scorer = models.reordering.make_scorer(
            weights[3 + len(translation) :],
            blocks.Room(room.words, room.width, room.blocks, room.phrase_length),
        )
        search = Search(
            self._beam(),
            options,
            scorer,
            make_plan(self._limits(), room),
            make_chart(settings.recombine, options, room),
            make_queue(room),
        )
        kbest = make_kbest(room.nodes, room.derivations, 2 * room.words + 8)
        self._space = Workspace(search, kbest, make_replay(len(weights), room))
        self._pinned = pin(self._space)
        # The last spelling is that of END_OF_LINE.
        spellings = [*models.table.target_vocabulary, *[""] * room.words, "\n"]
        self._spellings = np.array(spellings, object)
        self._room = room

    def _beam(self) -> Beam:
        settings = self._settings
        pop_limit = settings.beam if settings.pop_limit is None else settings.pop_limit
        return Beam(settings.beam, pop_limit or _UNLIMITED, self._margin(settings.threshold))

    def _limits(self) -> Limits:
        settings = self._settings
        bracketing_is_moot = (
            settings.max_inversion == 0 and not self._models.reordering.reads_bracketing
        )
        return Limits(
            self._max_span,
            _UNLIMITED if settings.max_inversion is None else settings.max_inversion,
            self._models.reordering.branches_left(settings.left_branching) or bracketing_is_moot,
            self._margin(settings.merge_threshold),
        )

    def _margin(self, threshold: float) -> float:
        """A threshold as a difference of scores, such that scaling all weights changes nothing."""
        return -_log(threshold) * (float(np.abs(self._weights).sum()) or 1.0)


def _log(probability: float) -> float:
    return math.log(probability) if probability else -math.inf
