"""The user's text to the files that training reads: tokenised, cleaned, and split."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.pipeline.holding_out import choose_held_out, choose_held_out_files
from btgdecoder.pipeline.layout import FolderLayout
from btgdecoder.pipeline.recipe import Recipe, SentenceSet
from btgdecoder.progress import log, progress
from btgdecoder.resources import Resources
from btgdecoder.storage.files import PathLike, write_text
from btgdecoder.storage.lines import as_line, read_lines
from btgdecoder.text.cleaning import Cleaner
from btgdecoder.text.corpus import read_aligned
from btgdecoder.text.pairs import ParallelText
from btgdecoder.text.seen import pair_keys, text_key


def prepare_corpus(
    recipe: Recipe,
    corpus: ParallelText,
    files: FolderLayout,
    resources: Resources,
    chooses_dev: bool,
) -> str:
    """Write the training pairs, with any alignment given and any held-out set. Say what is kept."""
    size, languages = sum(1 for _ in corpus), corpus.languages
    alignments: Iterable[str] = itertools.repeat("")
    if recipe.alignment is not None:
        with resources.scratch(files.alignment) as scratch:
            _check_alignment(corpus, recipe.alignment, scratch)
        alignments = read_lines(recipe.alignment, recipe.encoding)

    cleaner, is_kept = Cleaner(recipe.max_words), bytearray()
    paths = [files.source, files.target] + [files.alignment] * (recipe.alignment is not None)
    with ExitStack() as stack:
        outputs = [stack.enter_context(write_text(path)) for path in paths]
        for pair, points in zip(progress(corpus, "Tokenising", size, " pairs"), alignments):
            source, target = map(recipe.words, pair, languages, ("", pair[0]))
            is_kept.append(cleaner.keeps(source, target))
            if is_kept[-1]:
                for output, words in zip(outputs, (source, target, points.split())):
                    output.write(" ".join(words) + "\n")
        summary = f"Cleaning {cleaner.summary()}."
        if not any(is_kept):
            problem = "leaves no pair to train on; check --tokenized and the languages"
            raise InputError(f"{problem}. {summary}", corpus.paths[0])
    if chooses_dev:
        summary += f" Chose {_write_held_out(corpus, is_kept, files):,} to tune on."
    if 2 * cleaner.counts["kept"] < size:
        log.warning("Most pairs were dropped; check --tokenized, the languages and --max-words.")
    log.info(summary)
    return summary


def prepare_lm_text(recipe: Recipe, language: str, sets: list[SentenceSet], output: Path) -> None:
    """Tokenise the extra text. References stay out, or their scores would overrate the model."""

    def tokenized(line: str) -> str:
        return " ".join(recipe.words(line, language))

    references = (text for each in sets for texts in each.references for text in texts)
    unwanted, left_out = {text_key(tokenized(text)) for text in references}, 0
    lines = progress(lm_lines(recipe), "Tokenising", unit=" lines")
    with write_text(output) as file:
        for line in filter(None, map(tokenized, lines)):
            if text_key(line) in unwanted:
                left_out += 1
            else:
                file.write(line + "\n")
    if left_out:
        log.warning(f"Left {left_out:,} development or test references out of --lm-text.")


def lm_lines(recipe: Recipe) -> Iterator[str]:
    for path in recipe.lm_text:
        yield from read_lines(path, recipe.encoding)


def _write_held_out(corpus: ParallelText, is_kept: bytearray, files: FolderLayout) -> int:
    keys = pair_keys(zip(read_lines(files.source), read_lines(files.target), strict=True))
    origins = np.fromiter(itertools.compress(corpus.files_of_pairs(), is_kept), np.int64)
    rows = choose_held_out_files(keys, origins)
    chosen = set((choose_held_out(keys) if rows is None else rows).tolist())
    kept = itertools.compress(corpus, is_kept)
    pairs = [pair for row, pair in enumerate(kept) if row in chosen]
    for path, lines in zip((files.dev_source, files.dev_target), zip(*pairs)):
        with write_text(path) as output:
            output.writelines(map(as_line, lines))
    return len(pairs)


def _check_alignment(corpus: ParallelText, alignment: PathLike, scratch: Path) -> None:
    """Check every point now, while the lines still have the numbers that the user knows."""
    sides = scratch / "source", scratch / "target"
    for column, path in enumerate(sides):
        with open(path, "w", encoding=corpus.encoding, newline="\n") as output:
            output.writelines(as_line(pair[column]) for pair in corpus)
    read_aligned(sides[0], sides[1], alignment, corpus.encoding, scratch)
