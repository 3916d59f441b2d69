"""One thread's scratch arrays, and the kernels that take a sentence through them."""

from __future__ import annotations

from typing import NamedTuple

from btgdecoder.kernels import inner
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.reordering import blocks as scoring
from btgdecoder.search.btg.cube import ChartState, fill_chart
from btgdecoder.search.btg.plan import plan_sentence
from btgdecoder.search.btg.replay import score_steps
from btgdecoder.search.kbest import KBest, find_best
from btgdecoder.search.options import collect_options
from btgdecoder.search.replay import Replay, list_steps
from btgdecoder.search.sentence import SentenceIds


class BtgWorkspace(NamedTuple):
    search: ChartState
    kbest: KBest
    replay: Replay


@inner
def translate(workspace: BtgWorkspace, sentence: SentenceIds, width: int, wanted: int) -> None:
    """Leave the `wanted` best translations in `workspace.replay`."""
    search, source = workspace.search, by_reference(sentence)
    scoring.read_sentence(search.scorer, source.length)
    collect_options(search.options, source, width)
    plan_sentence(search.plan, search.options, search.scorer, source, width)
    goal = fill_chart(search)
    best = find_best(workspace.kbest, search.chart.forest, goal, wanted)
    list_steps(workspace.replay, workspace.kbest, search.chart.forest, search.options, best)
    score_steps(workspace.replay, search, workspace.kbest)
