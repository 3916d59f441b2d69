"""The stack search, set up from a config's settings."""

from __future__ import annotations

from typing import Any

from btgdecoder.features.capacity import Capacity
from btgdecoder.reordering.block_parts import Room as ModelRoom
from btgdecoder.search.beam import make_beam
from btgdecoder.search.candidates import Sequences
from btgdecoder.search.kbest import KBest
from btgdecoder.search.options import Options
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

    def make_workspace(self, options: Options, kbest: KBest, replay: Replay, room: Capacity) -> Any:
        scorer = self.models.reordering.make_scorer(
            self.reordering_weights,
            options.words,
            ModelRoom(room.words, room.width, room.phrases, room.phrase_length),
            pairs=room.uses,
            histories=room.nodes,
        )
        search = StackState(
            make_beam(self.settings, self.weights),
            options,
            scorer,
            make_spans(room),
            make_stacks(self.settings.recombine, options, room),
            make_queue(room),
        )
        return StackWorkspace(self.settings.longest_jump, search, kbest, replay)

    def translate(self, workspace: Any, sentence: SentenceIds, width: int, n: int) -> None:
        translate(workspace, sentence, width, n)
