"""A bilingual dictionary, as a source of options for the words that the table lacks.

Forced on every word, as a glossary is, its first senses would replace what the corpus has taught.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Container

import numpy as np

from btgdecoder.features.layout import Feature
from btgdecoder.features.proposals import NO_PROPOSALS, PROPOSAL, Proposals
from btgdecoder.features.scorers import Proposer
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.vocabulary import Vocabulary
from btgdecoder.text.input.glossary import read_terms
from btgdecoder.text.settings import TextSettings
from btgdecoder.text.source import Source
from btgdecoder.text.tokenizing import tokenize

# Of the entries used: their number, and -ln of their places among a term's translations.
_SCORES = {"dictionary entries": 0.0, "dictionary rank": 1.0}
_LONGEST_TERM, _MOST_TRANSLATIONS = 7, 20

Words = tuple[str, ...]


class Dictionary(Proposer):
    """`known` has the words that the table translates. A term needs one that it does not."""

    def __init__(
        self, key: str, path: PathLike, text: TextSettings, known: Container[str], ids: Vocabulary
    ) -> None:
        def words(line: str, language: str | None, lowercase: bool = True) -> Words:
            return tuple(
                tokenize(line, language, lowercase=lowercase) if language else line.split()
            )

        self.feature, self._known, self._ids = Feature.named(key, _SCORES), known, ids
        self._translations: dict[Words, dict[Words, Words]] = defaultdict(dict)
        source, target = (writing.tag if writing else None for writing in text.writings)
        for _, entries in read_terms(path, source, target, text.glossary_encoding):
            for _, term, translation in entries:
                senses = self._translations[words(term, source)]
                if len(senses) < _MOST_TRANSLATIONS:
                    senses.setdefault(words(translation, target), words(translation, target, False))

    def knows(self, word: str) -> bool:
        return (word,) in self._translations

    def propose(self, source: Source) -> Proposals:
        words = source.words
        spans = {
            (start, end)
            for position, word in enumerate(words)
            if word not in self._known
            for start in range(max(position + 1 - _LONGEST_TERM, 0), position + 1)
            for end in range(position + 1, min(start + _LONGEST_TERM, len(words)) + 1)
        }
        rows, targets, places, values, cased = [], list[str](), [], [], []
        for start, end in sorted(spans):
            senses = self._translations.get(tuple(words[start:end]), {})
            for rank, (target, written) in enumerate(senses.items(), 1):
                rows.append((start, end, len(targets), len(targets) + len(target), 0))
                targets += target
                places += [min(start + offset, end - 1) for offset in range(len(target))]
                values.append([(1.0, -math.log(rank))] * 2)
                cased.append(" ".join(written if len(written) == len(target) else target))
        if not rows:
            return NO_PROPOSALS
        ids = self._ids.ids(targets)
        new_words = list(itertools.compress(targets, ids < 0))
        arrays = np.array(rows, PROPOSAL), ids, np.array(places, np.int32), np.array(values)
        return Proposals(*arrays, new_words, cased)
