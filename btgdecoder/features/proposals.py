"""Translation options that do not come from the table, in arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

PROPOSAL = np.dtype(
    [(name, np.int32) for name in ("start", "end", "target_start", "target_end", "cased_start")]
)


class Proposals(NamedTuple):
    rows: np.ndarray  # PROPOSAL, by start and then end.
    words: np.ndarray  # The table's target ids; negative for each of `new_words` in turn.
    places: np.ndarray  # By word: the source position that it translates.
    values: np.ndarray  # [row, whether it equals no other option, column]
    new_words: Sequence[str]
    cased: Sequence[str]  # By row: a text that has its words, from `cased_start`, with capitals.
    closest: tuple[float, int] = 0.0, -1  # The similarity and number of a memory's closest entry.
    guessed: frozenset[int] = frozenset()  # The source positions whose rows are only guesses.

    def cased_words(self, row: int) -> list[str]:
        _, _, first, end, start = self.rows[row].tolist()
        return self.cased[row].split(" ")[start : start + end - first]

    def links(self, row: int) -> list[tuple[int, int]]:
        """(source position, place in the phrase)"""
        places = self.places[self.rows[row]["target_start"] : self.rows[row]["target_end"]]
        return [(place, offset) for offset, place in enumerate(places.tolist())]


_NO_WORDS = np.empty(0, np.int32)
NO_PROPOSALS = Proposals(np.empty(0, PROPOSAL), _NO_WORDS, _NO_WORDS, np.empty((0, 2, 0)), (), ())


def joined(parts: Sequence[Proposals], widths: Sequence[int]) -> Proposals:
    """Several proposers' proposals, with the `widths` columns of each side by side.

    A guess at a word gives way to any other proposal for it.
    """
    if len(parts[0].rows) and not any(len(part.rows) for part in parts[1:]):
        values = np.zeros((len(parts[0].rows), 2, sum(widths)))
        values[:, :, : widths[0]] = parts[0].values
        return parts[0]._replace(values=values, closest=max(part.closest for part in parts))
    rows = np.concatenate([part.rows for part in parts])
    values, row, word, column = np.zeros((len(rows), 2, sum(widths))), 0, 0, 0
    for part, width in zip(parts, widths):
        own = slice(row, row + len(part.rows))
        if len(part.rows):
            values[own, :, column : column + width] = part.values
        rows["target_start"][own] += word
        rows["target_end"][own] += word
        row, word, column = own.stop, word + len(part.words), column + width
    order = np.lexsort((rows["end"], rows["start"]))
    if guessed := frozenset[int]().union(*(part.guessed for part in parts)):
        is_guess = np.repeat([bool(x.guessed) for x in parts], [len(x.rows) for x in parts])
        taken = rows["start"][~is_guess & (rows["end"] == rows["start"] + 1)]
        order = order[~(is_guess & np.isin(rows["start"], taken))[order]]
        guessed -= set(taken.tolist())
    cased = [text for part in parts for text in part.cased]
    return Proposals(
        rows[order],
        np.concatenate([part.words for part in parts]),
        np.concatenate([part.places for part in parts]),
        values[order],
        [word for part in parts for word in part.new_words],
        [cased[row] for row in order.tolist()],
        max(part.closest for part in parts),
        guessed,
    )
