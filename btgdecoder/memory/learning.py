"""What a corrected sentence teaches: its words, their links, and the terms that were changed."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Sequence

import numpy as np

from btgdecoder.documents.memory_file import Lesson
from btgdecoder.kernels import kernel
from btgdecoder.memory.aligning import link_chances
from btgdecoder.memory.index import (
    LINK,
    NOWHERE,
    SAMPLE,
    Index,
    Snapshot,
    newest_of,
    older_of,
    word_keys,
)
from btgdecoder.memory.lexicon import NEW, STEM_LETTERS, Lexicon
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.text.source import Output

MAX_WORDS = 200  # A longer pair serves only as an exact match.
_LEAST_CHANCE = 0.45  # Of a link.
_LONGEST_TERM = 4
_LIGHT_EDIT = 0.8  # The share of words that it leaves alone.
_SURE = 0.9
_USUAL_TERM = 40  # Out of 255.
_GONE, _IN_PLACE = 3, 10  # What each hint adds to a link's odds.
_EXPLAINED, _LEAST_VOTES, _MAJORITY = 0.02, 0.3, 0.6
_COMMON, _SHORT = 5.5, 4  # A function word's greatest surprisal and length.


def make_lesson(
    source: Sequence[str],
    target: Sequence[str],
    cased: Sequence[str],
    table: PhraseTable,
    lexicon: Lexicon,
    view: Snapshot,
    machine: Output | None,
) -> Lesson:
    """`machine` is what the system makes of the source by itself, if that is to be compared."""
    if not (0 < len(source) <= MAX_WORDS and 0 < len(target) <= MAX_WORDS):
        return Lesson()
    edit = _Edit(machine, target, table, lexicon) if machine else None
    hints = edit.hints(len(source)) if edit else 1.0
    chances, evidence = link_chances(source, target, table, lexicon, view, hints)
    firmness = np.zeros(chances.shape, np.uint8)
    if edit:
        for rows, columns in [*edit.new_terms(chances, evidence), *edit.changed_terms()]:
            chances[:, columns] = firmness[:, columns] = 0
            # Which of a word's usual translations fits is more often a matter of context.
            is_usual = evidence[rows, columns].max(axis=0).min() >= _EXPLAINED
            habit = min(
                _plain_uses(view.pinned, key, view.size) for key in word_keys(source[rows])[:, None]
            )
            chances[rows, columns] = 1
            firmness[rows, columns] = max((_USUAL_TERM if is_usual else 255) // (1 + habit) ** 3, 1)
        for row, run in list(edit.new_words(chances, evidence)):
            chances[:, run] = chances[row] = 0
            chances[row, run] = _SURE
    linked = np.nonzero(chances >= _LEAST_CHANCE)
    links = np.rec.fromarrays(
        [*linked, np.minimum(255 * chances[linked], 255), firmness[linked]], LINK
    )
    texts = map(" ".join, (source, target, _telling_case(target, cased, table)))
    own = " ".join(machine.words if machine else ())
    return Lesson(*texts, links.tobytes(), own)  # type: ignore[call-arg,arg-type]


@kernel
def _plain_uses(index: Index, key: np.ndarray, size: int) -> int:
    """A word's entries since it was last a term. One change does not undo a habit."""
    place, count = newest_of(index.source, key, 0, 1, size), 0
    while place != NOWHERE and count < SAMPLE and not index.source.tokens[place].firmness:
        place, count = older_of(index.source, key, 0, 1, place), count + 1
    return count


class _Edit:
    """From the system's own translation to the correction."""

    def __init__(
        self, machine: Output, target: Sequence[str], table: PhraseTable, lexicon: Lexicon
    ) -> None:
        self._machine, self._target = machine, target
        old, self._surprisals = (
            lexicon.surprisals[table.target_ids.ids(words)] for words in (machine.words, target)
        )
        self._unknown = lexicon.surprisals[NEW]
        self._is_gone = _differences(machine.words, old, target)
        self._is_new = _differences(target, self._surprisals, machine.words)
        matcher = difflib.SequenceMatcher(None, machine.words, target, autojunk=False)
        self._changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
        self._is_light = len(self._changes) == 1 or matcher.ratio() >= _LIGHT_EDIT

    def hints(self, length: int) -> np.ndarray:
        """New words likely translate the source of those that went, above all in their place."""
        hints = np.ones((length, len(self._target)))
        hints[self._sources_of_gone(0, len(self._is_gone))] += _GONE * self._is_new
        for _, old_start, old_end, start, end in self._changes:
            share = _IN_PLACE / max(old_end - old_start, end - start)
            rows = self._sources_of_gone(old_start, old_end)
            hints[rows, start:end] *= 1 + share * self._is_new[start:end]
        return hints

    def changed_terms(self) -> Iterator[tuple[slice, slice]]:
        """Whoever leaves a translation as it is, but for a word, means that word."""
        for _, old_start, old_end, start, end in self._changes if self._is_light else ():
            rows = [i for i, j in self._machine.alignment if old_start <= j < old_end]
            if rows and self._is_gone[old_start:old_end].any() and self._is_new[start:end].any():
                lengths = max(rows) + 1 - min(rows), old_end - old_start, end - start
                if max(lengths) <= _LONGEST_TERM:
                    yield slice(min(rows), max(rows) + 1), slice(start, end)

    def new_terms(self, chances: np.ndarray, evidence: np.ndarray) -> Iterator[tuple[slice, slice]]:
        """However much else has changed: unknown words that the table cannot account for."""
        is_free, explained = np.zeros(len(chances), np.bool_), evidence * chances >= _EXPLAINED
        is_free[self._sources_of_gone(0, len(self._is_gone))] = True
        is_free &= ~explained.any(axis=1)
        runs = _runs(self._is_new & ~explained.any(axis=0))
        unknown = [run for run in runs if self._surprisals[run].max() >= self._unknown - 1]
        # Where the system lacks more words, one is too easily taken for another.
        for columns in unknown if len(unknown) == 1 and not self._machine.copied else ():
            votes = chances[:, columns].mean(axis=1) * is_free
            is_clear = votes.sum() >= _LEAST_VOTES and votes.max() > _MAJORITY * votes.sum()
            if is_clear and len(self._target[columns]) < _LONGEST_TERM:
                yield slice(votes.argmax(), votes.argmax() + 1), columns

    def new_words(self, chances: np.ndarray, evidence: np.ndarray) -> Iterator[tuple[int, slice]]:
        """A word that the system could only copy takes a whole run of unexplained ones."""
        rows = [i for j, i in self._machine.copied.items() if self._is_gone[j]]
        runs = list(_runs(self._is_new & (evidence * chances < _EXPLAINED).all(axis=0)))
        is_unknown = self._surprisals >= self._unknown - 1
        votes = [chances[rows, run].sum(axis=1) * (1 + 2 * is_unknown[run].any()) for run in runs]
        choices = np.argmax(votes, axis=0).tolist() if rows and runs else []
        for number, (row, choice) in enumerate(zip(rows, choices)):
            is_alone = choices.count(choice) == 1 and votes[choice][number] >= _LEAST_VOTES
            if is_alone and len(self._target[runs[choice]]) < _LONGEST_TERM:
                yield row, runs[choice]

    def _sources_of_gone(self, start: int, end: int) -> list[int]:
        return [i for i, j in self._machine.alignment if start <= j < end and self._is_gone[j]]


def _differences(words: Sequence[str], surprisals: np.ndarray, others: Sequence[str]) -> np.ndarray:
    """Which are content words that `others` lack. Another place or ending is no difference."""
    stems = {word[: STEM_LETTERS - 1] for word in others}
    is_absent = [any(map(str.isalpha, x)) and x[: STEM_LETTERS - 1] not in stems for x in words]
    is_long = np.array([len(word) > _SHORT for word in words], np.bool_)
    return np.array(is_absent, np.bool_) & (is_long | (surprisals > _COMMON))


def _runs(flags: np.ndarray) -> Iterator[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return map(slice, edges[::2], edges[1::2])


def _telling_case(words: Sequence[str], cased: Sequence[str], table: PhraseTable) -> Iterator[str]:
    """A capital says nothing of a known word that starts a sentence, or stands in a heading."""
    is_heading = 3 * sum(word != written for word, written in zip(words, cased)) > 2 * len(words)
    for before, word, written in zip([".", *words], words, cased):
        is_forced = is_heading or (before in '.!?:"' and written.istitle())
        yield word if is_forced and word in table.target_ids else written
