"""Guessing at a word that the table lacks, from another form of it that the table has."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Container
from functools import cached_property

import numpy as np
import regex
from Stemmer import Stemmer

from btgdecoder.features.layout import GUESSES, Feature
from btgdecoder.features.proposals import NO_PROPOSALS, PROPOSAL, Proposals
from btgdecoder.features.scorers import Proposer
from btgdecoder.phrases.table import ROOT, PhraseTable, next_node
from btgdecoder.text.source import Source
from btgdecoder.text.writing import Writing

_SCORES = {GUESSES: 0.0, "same stem": 0.9}  # Their number, and the means of their entries' scores.
_MOST_TRANSLATIONS, _SHORTEST_STEM = 8, 3
_is_word = regex.compile(r"[\p{L}\p{M}]+").fullmatch  # `isalpha` refuses vowel signs.


def has_stemmer(language: str) -> bool:
    try:
        return bool(_stemmer(language))
    except KeyError:
        return False


def _stemmer(language: str) -> Stemmer:
    return Stemmer("no" if language in ("nb", "nn") else language, 0)


class Stems(Proposer):
    """`known` has the words that the table translates. The stemmers are Snowball's."""

    def __init__(
        self,
        key: str,
        writing: Writing,
        table: PhraseTable,
        score_counts: list[int],
        known: Container[str],
    ) -> None:
        self.feature = Feature.named(key, _SCORES)
        self._writing, self._table, self._known = writing, table, known
        self._score_counts = score_counts

    def knows(self, word: str) -> bool:
        return False  # Known parts are surer than a guess.

    def propose(self, source: Source) -> Proposals:
        table, rows, targets, values, texts = self._table.arrays, [], list[int](), [], []
        forced = {position for span in source.forced for position in range(span.start, span.end)}
        for position, word in enumerate(source.words):
            if word in self._known or position in forced or self._is_name(source, position):
                continue
            for entry in self._entries(word):
                target = table.target_words[slice(*table.target_starts[entry : entry + 2])]
                rows.append((position, position + 1, len(targets), len(targets) + len(target), 0))
                targets += target.tolist()
                values.append([(1.0, self._means(entry))] * 2)
                texts.append(" ".join(map(self._table.target_ids.word, target)))
        if not rows:
            return NO_PROPOSALS
        spans = np.array(rows, PROPOSAL)
        places = np.repeat(spans["start"], spans["target_end"] - spans["target_start"])
        arrays = spans, np.array(targets, np.int32), places, np.array(values, np.float64)
        return Proposals(*arrays, (), texts, guessed=frozenset(spans["start"].tolist()))

    def _is_name(self, source: Source, position: int) -> bool:
        written = source.as_written(position)
        is_first = not any(map(_is_word, map(source.as_written, range(position))))
        own = written[is_first or self._writing.capitalizes_nouns :]
        return not (_is_word(written) and own == own.lower())

    def _means(self, entries: int | np.ndarray) -> np.ndarray:
        """Of their own table's scores. With several tables, the last columns say which that is."""
        scores, counts = self._table.arrays.scores[entries], self._score_counts
        own = scores[..., sum(counts) :] @ counts if counts[1:] else counts[0]
        return scores[..., : sum(counts)].sum(axis=-1) / own

    def _entries(self, word: str) -> list[int]:
        """The best of the known form that is most like the word."""
        stem, table = _stemmer(self._writing.language).stemWord(word), self._table.arrays
        forms = [form for form in self._forms.get(stem, ()) if form in self._known]
        if not forms or len(stem) < _SHORTEST_STEM:
            return []
        form = min(forms, key=lambda x: (-len(os.path.commonprefix([x, word])), len(x), x))
        node = next_node(table, ROOT, self._table.source_ids[form])
        first, end = table.entry_starts[node : node + 2]
        best = np.argsort(-self._means(np.arange(first, end)), kind="stable")
        return (first + best[:_MOST_TRANSLATIONS]).tolist()

    @cached_property
    def _forms(self) -> dict[str, list[str]]:
        words, forms = list(filter(_is_word, self._table.source_ids)), defaultdict(list)
        for word, stem in zip(words, _stemmer(self._writing.language).stemWords(words)):
            forms[stem].append(word)
        return forms
