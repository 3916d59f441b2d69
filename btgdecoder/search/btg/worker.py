"""The BTG search, set up from a config's settings."""

from __future__ import annotations

from typing import Any

from btgdecoder.reordering import blocks
from btgdecoder.search.beam import UNLIMITED, make_beam, margin
from btgdecoder.search.btg.chart import make_chart
from btgdecoder.search.btg.cube import Search, make_queue
from btgdecoder.search.btg.plan import Limits, make_plan
from btgdecoder.search.btg.workspace import Workspace, translate
from btgdecoder.search.candidates import Trees
from btgdecoder.search.kbest import KBest
from btgdecoder.search.options import Options
from btgdecoder.search.replay import Replay
from btgdecoder.search.room import Room
from btgdecoder.search.sentence import Sentence
from btgdecoder.search.worker import Worker


class BtgWorker(Worker):
    candidates = Trees

    @property
    def widest_span(self) -> int:
        return self.settings.max_span or UNLIMITED

    def make_workspace(self, options: Options, kbest: KBest, replay: Replay, room: Room) -> Any:
        scorer = self.models.reordering.make_scorer(
            self.reordering_weights,
            blocks.Room(room.words, room.width, room.blocks, room.phrase_length),
        )
        search = Search(
            make_beam(self.settings, self.weights),
            options,
            scorer,
            make_plan(self._limits(), room),
            make_chart(self.settings.recombine, options, room),
            make_queue(room),
        )
        return Workspace(search, kbest, replay)

    def translate(self, workspace: Any, sentence: Sentence, width: int, n: int) -> None:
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
