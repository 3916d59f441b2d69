"""What every search of one system shares, whatever its weights and settings."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import Any, TypeVar

import numpy as np

from btgdecoder.features.layout import Feature, Layout
from btgdecoder.features.penalties import PHRASE_PENALTY, UNKNOWN_WORD_PENALTY, WORD_PENALTY
from btgdecoder.features.scorers import Model, Proposer
from btgdecoder.lm.model import LanguageModel
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.phrases.union import table_features
from btgdecoder.search.sentence import WordIds
from btgdecoder.storage.integrity import MappedFile

Result = TypeVar("Result")
Kind = TypeVar("Kind")

_LM_WEIGHT = 0.5


class Models:
    """`score_counts` has an item for each table that `table` was made of."""

    def __init__(
        self,
        table: PhraseTable,
        score_counts: Sequence[int],
        lms: Sequence[LanguageModel],
        others: Sequence[Model],
        word_ids: WordIds,
    ) -> None:
        self.table, self.lms, self.others, self.word_ids = table, lms, others, word_ids
        self._score_counts = score_counts
        self.files = [table.file, *(lm.file for lm in lms)]
        self.lm_ids = self.steadily(lambda: [lm.line_ids(table.target_ids.text) for lm in lms])
        self.proposers = self.of_kind(Proposer)
        self.known: Container[str] = self if self.proposers else word_ids

        names = [f"language model {number}" for number in range(1, len(lms) + 1)]
        self.lm_features = [
            Feature("lm", f"LM{index}", {name: _LM_WEIGHT / len(lms)})
            for index, name in enumerate(names if len(lms) > 1 else ["language model"])
        ]
        self.table_features = table_features(score_counts)
        features = [*self.lm_features, *self.table_features, WORD_PENALTY, PHRASE_PENALTY]
        features += [*(model.feature for model in others), UNKNOWN_WORD_PENALTY]
        # Readers of n-best lists count on these keys' places; any others follow.
        first = "lm", "translation", "word_penalty", "phrase_penalty", "reordering"
        self.layout = Layout(sorted(features, key=lambda feature: feature.key not in first))

    def __contains__(self, word: object) -> bool:
        """Whether the table or a proposer translates a source word by itself."""
        return word in self.word_ids or any(model.knows(str(word)) for model in self.proposers)

    def with_more(self, models: Sequence[Model]) -> Models:
        others = [*self.others, *models]
        return Models(self.table, self._score_counts, self.lms, others, self.word_ids)

    def of_kind(self, kind: Callable[..., Kind]) -> list[Kind]:
        return [model for model in self.others if isinstance(model, kind)]  # type: ignore

    def columns_of(self, models: Sequence[Model]) -> np.ndarray:
        return self.layout.indices([model.feature for model in models])

    def steadily(self, read: Callable[..., Result], *arguments: Any) -> Result:
        """Call a function that reads the mapped models, which cannot change meanwhile."""
        return _holding(self.files, read, arguments)


def _holding(files: Sequence[MappedFile], read: Callable[..., Result], arguments: Any) -> Result:
    with files[0], files[1]:  # Many times quicker than an ExitStack.
        return _holding(files[1:], read, arguments) if files[2:] else read(*arguments)


def shares(
    models: Sequence[Kind], out: np.ndarray, first: int = 0
) -> list[tuple[Kind, np.ndarray]]:
    """Each model with its own rows of `out`, where their columns follow one another."""
    ends = first + np.cumsum([0, *(len(model.feature.scores) for model in models)])  # type: ignore
    return [(model, out[start:end]) for model, start, end in zip(models, ends, ends[1:])]
