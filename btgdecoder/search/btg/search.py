"""The BTG search, set up from a config's settings."""

from __future__ import annotations

import numpy as np

from btgdecoder.features.inversions import inversion_places
from btgdecoder.features.scorers import InversionScorer
from btgdecoder.features.sentence import Sentence
from btgdecoder.kernels import CapacityExceeded
from btgdecoder.neural.junctions import JointModel, absent_junctions
from btgdecoder.reordering.blocks import BlockClassifier, make_block_models
from btgdecoder.reordering.flat import OrderScore
from btgdecoder.search.beam import UNLIMITED, make_beam, margin
from btgdecoder.search.btg.chart import make_chart
from btgdecoder.search.btg.cube import ChartState, make_queue
from btgdecoder.search.btg.merges import MergeScores
from btgdecoder.search.btg.plan import Limits, make_plan
from btgdecoder.search.btg.workspace import BtgWorkspace, translate
from btgdecoder.search.candidates import Trees
from btgdecoder.search.kbest import KBest
from btgdecoder.search.models import Models, shares
from btgdecoder.search.replay import Replay
from btgdecoder.search.search import Search
from btgdecoder.search.sentence import SentenceIds


class BtgSearch(Search):
    candidates = Trees

    @property
    def widest_span(self) -> int:
        return self.settings.max_span or UNLIMITED

    def make_workspace(self, kbest: KBest, replay: Replay) -> BtgWorkspace:
        models, capacity, limits = self.models, self.capacity, self._limits()
        self._classifiers, merges = models.of_kind(BlockClassifier), self._make_merge_scores()
        self._inversion_scorers = shares(models.of_kind(InversionScorer), merges.inversions)
        self._widest_inversion = min(limits.max_span, limits.max_inversion)
        joint = absent_junctions()
        for model in models.of_kind(JointModel):
            joint = model.in_search(self.scratch, models.columns_of([model])[0], self.weights)
        state = ChartState(
            make_beam(self.settings, self.beam_weights),
            self.store,
            self.options,
            make_block_models(self._classifiers, models.layout, self.weights, self.scratch),
            make_plan(limits, merges, capacity),
            make_chart(self.settings.recombine, self.store, self.options, joint, capacity),
            make_queue(capacity),
        )
        return BtgWorkspace(state, kbest, replay)

    def score_reordering(self, sentence: Sentence, width: int) -> None:
        for classifier in self._classifiers:
            sentence.once(classifier.words.read)
        width = min(width, self._widest_inversion)
        for scorer, out in self._inversion_scorers:
            if inversion_places(len(sentence.words), width) > out.shape[1]:
                raise CapacityExceeded("inversions")
            scorer.score_inversions(sentence, width, out)

    def translate(self, ids: SentenceIds, width: int, n: int) -> None:
        translate(self.workspace, ids, width, n)

    def _make_merge_scores(self) -> MergeScores:
        models, weights = self.models, self.weights
        constants = models.of_kind(OrderScore)
        by_order = np.array([model.by_order for model in constants]).reshape(-1, 2).T.copy()
        order_columns = models.columns_of(constants)
        columns = models.columns_of(models.of_kind(InversionScorer))
        inversions = np.empty((len(columns), self.capacity.inversions), np.float32)
        sums = (by_order * weights[order_columns]).sum(axis=1)
        return MergeScores(by_order, order_columns, sums, inversions, columns, weights[columns])

    def _limits(self) -> Limits:
        settings = self.settings
        bracketing_is_moot = settings.max_inversion == 0 and not reads_bracketing(self.models)
        # With the joint model the plan knows most of a derivation's score, and needs less slack.
        slack = 0.5 if self.models.of_kind(JointModel) else 1.0
        return Limits(
            self.widest_span,
            UNLIMITED if settings.max_inversion is None else settings.max_inversion,
            branches_left(self.models, settings.left_branching) or bracketing_is_moot,
            margin(settings.merge_threshold, self.beam_weights) * slack,
        )


def reads_bracketing(models: Models) -> bool:
    """Whether two bracketings of one straight chain can differ in score."""
    return bool(models.of_kind(BlockClassifier))


def branches_left(models: Models, setting: bool | None) -> bool:
    """Unless told, not for a classifier of blocks alone: it needs its choice of bracketing."""
    if setting is not None:
        return setting
    return bool(models.of_kind(InversionScorer)) or not reads_bracketing(models)
