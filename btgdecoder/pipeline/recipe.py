"""What to train from and how, and the checks that come before any work."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from btgdecoder.errors import InputError
from btgdecoder.evaluation.references import read_references
from btgdecoder.lm import DEFAULT_ORDER
from btgdecoder.lm.estimation import prune_thresholds
from btgdecoder.parallel.threads import available_cores
from btgdecoder.phrases.settings import DEFAULT_MAX_LENGTH, significance_threshold
from btgdecoder.pipeline import DEFAULT_MODELS, DEFAULT_SMOOTHING, MODELS_OF
from btgdecoder.reordering import SIZES
from btgdecoder.resources import DEFAULT_MEMORY
from btgdecoder.storage.files import PathLike, check_readable, listed
from btgdecoder.storage.lines import read_lines, split_ascii
from btgdecoder.text.cleaning import MAX_WORDS
from btgdecoder.text.corpus import require_parallel
from btgdecoder.text.diagnosis import Language, check_direction, looks_unsegmented
from btgdecoder.text.identifying import forget_model, identify_language, is_mostly_han
from btgdecoder.text.pairs import ParallelText, count_parallel, open_parallel, require_rereadable
from btgdecoder.text.source import MAX_SENTENCE_WORDS
from btgdecoder.text.tokenizing import model_words

_SAMPLE_PAIRS = 3000
_UNNAMED = ("those that are usual for the algorithm",)


class SentenceSet(NamedTuple):
    """A development or test set."""

    name: PathLike
    lines: list[str]
    references: list[list[str]]  # For each line.

    @classmethod
    def read(cls, source: PathLike, references: Sequence[PathLike], encoding: str) -> SentenceSet:
        lines, texts = list(read_lines(source, encoding)), read_references(references, encoding)
        require_parallel((source, len(lines)), (references[0], len(texts)))
        return cls(source, lines, texts)


@dataclass
class Recipe:
    """A field for each flag of `btg train`. One that takes several values also takes one."""

    source: Sequence[PathLike] = ()
    target: Sequence[PathLike] = ()
    corpus: Sequence[PathLike] = ()
    source_language: str | None = None
    target_language: str | None = None
    tokenized: bool = False
    max_words: int = MAX_WORDS
    alignment: PathLike | None = None
    dev_source: PathLike | None = None
    dev_target: Sequence[PathLike] = ()
    test_source: PathLike | None = None
    test_reference: Sequence[PathLike] = ()
    lm: PathLike | None = None
    lm_text: Sequence[PathLike] = ()
    order: int = DEFAULT_ORDER
    prune: Sequence[int] = ()
    max_length: int = DEFAULT_MAX_LENGTH
    smoothing: str = DEFAULT_SMOOTHING
    min_count: int = 1
    significance: str | float | None = None
    no_trim: bool = False
    algorithm: str = "btg"
    models: Sequence[str] = _UNNAMED
    reordering_only: bool = False
    size: str = "base"
    runs: int = 1
    seed: int = 1
    threads: int = field(default_factory=available_cores)
    encoding: str = "utf-8"
    memory: int = DEFAULT_MEMORY  # In bytes.
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.algorithm not in MODELS_OF:
            raise InputError(f"--algorithm is {' or '.join(MODELS_OF)}, not {self.algorithm!r}")
        if self.size not in SIZES:
            raise InputError(f"--size is {' or '.join(SIZES)}, not {self.size!r}")
        if self.models is _UNNAMED:
            self.models = DEFAULT_MODELS[self.algorithm]
        for name in (
            "source",
            "target",
            "corpus",
            "dev_target",
            "test_reference",
            "lm_text",
            "models",
        ):
            setattr(self, name, listed(getattr(self, name)))
        self.models = list(dict.fromkeys(self.models))
        # An alignment counts the words as they stand.
        self.tokenized = self.tokenized or self.alignment is not None

    @property
    def files(self) -> list[PathLike]:
        single = *self.source, *self.target, *self.corpus, self.alignment, self.lm
        sets = self.dev_source, *self.dev_target, self.test_source, *self.test_reference
        return [path for path in (*single, *sets, *self.lm_text) if path is not None]

    def dev_set(self) -> SentenceSet | None:
        given = self.dev_source
        return SentenceSet.read(given, self.dev_target, self.encoding) if given else None

    def test_set(self) -> SentenceSet | None:
        given = self.test_source
        return SentenceSet.read(given, self.test_reference, self.encoding) if given else None

    def words(self, line: str, language: str, source: str = "") -> list[str]:
        """Of a line, which may be a translation of `source`."""
        if self.alignment is not None:
            return split_ascii(line)
        return line.split() if self.tokenized else model_words(line, language, source)


def open_inputs(recipe: Recipe) -> ParallelText:
    """Refuse flags that conflict and files that do not match, and return the corpus."""
    _check_flags(recipe)
    folders = list(filter(os.path.isdir, recipe.corpus))
    for path in (path for path in recipe.files if path not in folders):
        require_rereadable(path)
        check_readable(path)
    corpus = open_parallel(
        recipe.source,
        recipe.target,
        recipe.corpus,
        source_language=recipe.source_language,
        target_language=recipe.target_language,
        encoding=recipe.encoding,
        identify=_by_script if recipe.tokenized else identify_language,
    )
    forget_model()
    if recipe.alignment is not None:
        lines = count_parallel(recipe.alignment, encoding=recipe.encoding)
        require_parallel((corpus.paths[0], sum(1 for _ in corpus)), (recipe.alignment, lines))
    sample = list(itertools.islice(corpus, _SAMPLE_PAIRS))
    _check_segmented(recipe, [source for source, _ in sample], corpus.paths[0])
    for sentences in filter(None, (recipe.dev_set(), recipe.test_set())):
        _check_set(recipe, sentences, sample, corpus.languages)
    return corpus


def _by_script(lines: Iterable[str]) -> str:
    """Tokenised text needs no language. A training folder records it as one of these two."""
    return "zh" if is_mostly_han(lines) else "en"


def _check_flags(recipe: Recipe) -> None:
    if (recipe.dev_source is None) != (not recipe.dev_target):
        raise InputError("--dev-source and --dev-target go together; give both, or neither")
    if (recipe.test_source is None) != (not recipe.test_reference):
        raise InputError("--test-source and --test-reference go together; give both, or neither")
    if recipe.lm is not None and (recipe.lm_text or recipe.prune or recipe.order != DEFAULT_ORDER):
        raise InputError("--lm is a finished model; leave out --lm-text, --order and --prune")
    prune_thresholds(recipe.order, recipe.prune)
    if recipe.significance is not None:
        significance_threshold(recipe.significance)
    if not recipe.models or not set(recipe.models) <= set(MODELS_OF[recipe.algorithm]):
        models = ", ".join(MODELS_OF[recipe.algorithm])
        raise InputError(f"for --algorithm {recipe.algorithm}, --models takes any of {models}")


def _check_segmented(recipe: Recipe, lines: Sequence[str], name: PathLike) -> None:
    if recipe.tokenized and 2 * sum(looks_unsegmented(x.split(), ()) for x in lines) > len(lines):
        remedy = "put it through btg tokenize, or leave out --tokenized"
        raise InputError(f"looks like unsegmented Chinese; {remedy}", name)


def _check_set(
    recipe: Recipe, sentences: SentenceSet, sample: list[tuple[str, str]], languages: Sequence[str]
) -> None:
    (source, lines, translations), language = sentences, languages[0]
    _check_segmented(recipe, lines, source)
    if not any(line.strip() and texts for line, texts in zip(lines, translations)):
        raise InputError("has no line with both text and a reference; add some", source)
    for number, line in enumerate(lines, 1):
        if (
            len(line) > MAX_SENTENCE_WORDS
            and len(recipe.words(line, language)) > MAX_SENTENCE_WORDS
        ):
            problem = f"has over {MAX_SENTENCE_WORDS:,} words; give one sentence a line"
            raise InputError(problem, source, number)
    sides = []
    for side, language in enumerate(languages):
        words = partial(recipe.words, language=language)
        sides.append(Language(words, {word for pair in sample for word in words(pair[side])}))
    check_direction(lines, [texts[0] for texts in translations if texts], sides, source)
