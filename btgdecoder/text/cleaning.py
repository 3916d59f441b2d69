"""Dropping the sentence pairs that would only mislead a word aligner."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sized

from btgdecoder.progress import progress
from btgdecoder.storage.files import PathLike, write_text
from btgdecoder.storage.lines import as_line
from btgdecoder.storage.outputs import check_outputs
from btgdecoder.text.pairs import ParallelText
from btgdecoder.text.tokenizing import tokenize

MAX_WORDS = 100
MAX_RATIO = 9


class Cleaner:
    """Judges pairs by their numbers of words, and counts its verdicts."""

    def __init__(self, max_words: int = MAX_WORDS) -> None:
        self.max_words = max_words
        self.counts: Counter[str] = Counter()

    def keeps(self, source: Sized, target: Sized) -> bool:
        shorter, longer = sorted((len(source), len(target)))
        if shorter == 0:
            verdict = "empty"
        elif longer > self.max_words:
            verdict = "over-long"
        elif longer > MAX_RATIO * shorter:
            verdict = "lopsided"
        else:
            verdict = "kept"
        self.counts[verdict] += 1
        return verdict == "kept"

    def summary(self) -> str:
        counts = self.counts
        return (
            f"kept {counts['kept']:,} of {counts.total():,} pairs; dropped {counts['empty']:,} "
            f"empty, {counts['over-long']:,} over-long (more than {self.max_words} words) and "
            f"{counts['lopsided']:,} lopsided (more than {MAX_RATIO} to 1)"
        )


def clean_corpus(
    corpus: ParallelText,
    source_output: PathLike,
    target_output: PathLike,
    *,
    tokenized: bool = False,
    max_words: int = MAX_WORDS,
) -> Cleaner:
    """Copy the usable pairs as they are written. Raw text is tokenised only to count its words."""
    check_outputs([source_output, target_output], corpus.paths)
    cleaner, languages = Cleaner(max_words), corpus.languages
    with write_text(source_output) as sources, write_text(target_output) as targets:
        for pair in progress(corpus, "Cleaning", unit=" pairs"):
            words = map(str.split, pair) if tokenized else map(tokenize, pair, languages)
            if cleaner.keeps(*words):
                sources.write(as_line(pair[0]))
                targets.write(as_line(pair[1]))
    return cleaner
