"""The stack search, set up from a config's settings."""

from __future__ import annotations

import numpy as np

from btgdecoder.features.orders import LONGEST_JUMP
from btgdecoder.features.scorers import JumpScorer
from btgdecoder.features.sentence import Sentence
from btgdecoder.reordering.transition_models import OrientationModel, make_transition_models
from btgdecoder.reordering.transitions import JumpScores
from btgdecoder.search.beam import make_beam
from btgdecoder.search.candidates import Sequences
from btgdecoder.search.kbest import KBest
from btgdecoder.search.models import shares
from btgdecoder.search.replay import Replay
from btgdecoder.search.search import Search
from btgdecoder.search.sentence import SentenceIds
from btgdecoder.search.stack.cube import StackState, make_queue
from btgdecoder.search.stack.spans import make_spans
from btgdecoder.search.stack.stacks import make_stacks
from btgdecoder.search.stack.workspace import StackWorkspace, translate


class StackSearch(Search):
    candidates = Sequences
    widest_span = 0

    def make_workspace(self, kbest: KBest, replay: Replay) -> StackWorkspace:
        models, capacity, weights = self.models, self.capacity, self.weights
        scorers, self._networks = models.of_kind(JumpScorer), models.of_kind(OrientationModel)
        columns = models.columns_of(scorers)
        values = np.empty((len(columns), capacity.words + 1, 2 * LONGEST_JUMP + 1))
        self._jump_scorers, jumps = shares(scorers, values), JumpScores(values, columns)
        state = StackState(
            make_beam(self.settings, self.beam_weights),
            self.store,
            self.options,
            make_transition_models(
                models.others, models.layout, weights, jumps, self.options, self.scratch
            ),
            make_spans(capacity),
            make_stacks(self.settings.recombine, self.store, self.options, capacity),
            make_queue(capacity),
        )
        return StackWorkspace(self.settings.longest_jump, state, kbest, replay)

    def score_reordering(self, sentence: Sentence, width: int) -> None:
        for network in self._networks:
            sentence.once(network.words.read)
        for scorer, out in self._jump_scorers:
            scorer.score_jumps(sentence, out)

    def translate(self, ids: SentenceIds, width: int, n: int) -> None:
        translate(self.workspace, ids, width, n)
