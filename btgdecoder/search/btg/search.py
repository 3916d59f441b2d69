"""The BTG search, set up from a config's settings."""

from __future__ import annotations

from typing import Any

from btgdecoder.features.capacity import Capacity
from btgdecoder.reordering import block_parts as blocks
from btgdecoder.search.beam import UNLIMITED, make_beam, margin
from btgdecoder.search.btg.chart import make_chart
from btgdecoder.search.btg.cube import ChartState, make_queue
from btgdecoder.search.btg.plan import Limits, make_plan
from btgdecoder.search.btg.workspace import BtgWorkspace, translate
from btgdecoder.search.candidates import Trees
from btgdecoder.search.kbest import KBest
from btgdecoder.search.options import Options
from btgdecoder.search.replay import Replay
from btgdecoder.search.search import Search
from btgdecoder.search.sentence import SentenceIds


class BtgSearch(Search):
    candidates = Trees

    @property
    def widest_span(self) -> int:
        return self.settings.max_span or UNLIMITED

    def make_workspace(self, options: Options, kbest: KBest, replay: Replay, room: Capacity) -> Any:
        scorer = self.models.reordering.make_scorer(
            self.reordering_weights,
            blocks.Room(room.words, room.width, room.blocks, room.phrase_length),
        )
        search = ChartState(
            make_beam(self.settings, self.weights),
            options,
            scorer,
            make_plan(self._limits(), room),
            make_chart(self.settings.recombine, options, room),
            make_queue(room),
        )
        return BtgWorkspace(search, kbest, replay)

    def translate(self, workspace: Any, sentence: SentenceIds, width: int, n: int) -> None:
        translate(workspace, sentence, width, n)

    def _limits(self) -> Limits:
        settings, reordering = self.settings, self.models.reordering
        bracketing_is_moot = settings.max_inversion == 0 and not reordering.reads_bracketing
        return Limits(
            self.widest_span,
            UNLIMITED if settings.max_inversion is None else settings.max_inversion,
            reordering.branches_left(settings.left_branching) or bracketing_is_moot,
            margin(settings.merge_threshold, self.weights),
        )
