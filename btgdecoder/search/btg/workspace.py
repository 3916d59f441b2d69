"""One thread's scratch arrays, and the kernels that take a sentence through them."""

from __future__ import annotations

from typing import NamedTuple

from btgdecoder.kernels import inner
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.reordering import blocks
from btgdecoder.search.btg.cube import ChartState, fill_chart
from btgdecoder.search.btg.plan import plan_sentence
from btgdecoder.search.btg.replay import score_steps
from btgdecoder.search.kbest import KBest, find_best
from btgdecoder.search.options import add_scores, rank_options
from btgdecoder.search.replay import Replay, list_steps
from btgdecoder.search.sentence import SentenceIds


class BtgWorkspace(NamedTuple):
    search: ChartState
    kbest: KBest
    replay: Replay


@inner
def translate(workspace: BtgWorkspace, sentence: SentenceIds, width: int, wanted: int) -> None:
    """Rank the options, and leave the `wanted` best translations, if any, in the replay."""
    search, source, forest = workspace.search, by_reference(sentence), workspace.search.chart.forest
    blocks.read_sentence(search.classifiers, source.length)
    add_scores(search.options)
    rank_options(search.options)
    if wanted:
        plan_sentence(search.plan, search.options, source, width)
        best = find_best(workspace.kbest, forest, fill_chart(search), wanted)
        list_steps(workspace.replay, workspace.kbest, forest, search.store, search.options, best)
        score_steps(workspace.replay, search, workspace.kbest, source.length)
