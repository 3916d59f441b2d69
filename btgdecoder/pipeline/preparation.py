"""The user's text to the files that training reads: tokenised, cleaned, and split."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from btgdecoder.errors import InputError
from btgdecoder.files import PathLike, write_text
from btgdecoder.pipeline.layout import Layout
from btgdecoder.pipeline.recipe import Recipe
from btgdecoder.progress import log, progress
from btgdecoder.resources import Resources
from btgdecoder.text.cleaning import Cleaner
from btgdecoder.text.corpus import read_aligned
from btgdecoder.text.lines import read_lines
from btgdecoder.text.pairs import ParallelText

MAX_HELD_OUT = 1500


def prepare_corpus(
    recipe: Recipe, corpus: ParallelText, files: Layout, resources: Resources
) -> str:
    """Write the training pairs, with any alignment given and any held-out set. Say what is kept."""
    size, languages = sum(1 for _ in corpus), corpus.languages
    alignments: Iterable[str] = itertools.repeat("")
    if recipe.alignment is not None:
        with resources.scratch(files.alignment) as scratch:
            _check_alignment(corpus, recipe.alignment, scratch)
        alignments = read_lines(recipe.alignment, recipe.encoding)
    held_out = {} if recipe.dev_source is not None else _hold_out(recipe, corpus, size)

    cleaner, written = Cleaner(recipe.max_words), 0
    paths = [files.source, files.target] + [files.alignment] * (recipe.alignment is not None)
    with ExitStack() as stack:
        outputs = [stack.enter_context(write_text(path)) for path in paths]
        for pair, points in zip(progress(corpus, "Tokenising", size, " pairs"), alignments):
            source, target = map(recipe.words, pair, languages)
            # Other copies of a held-out sentence would make it look easy.
            if cleaner.keeps(source, target) and tuple(source) not in held_out:
                written += 1
                for output, words in zip(outputs, (source, target, points.split())):
                    output.write(" ".join(words) + "\n")
        summary = f"Cleaning {cleaner.summary()}."
        if not written:
            remedy = "check --tokenized and the languages" if not held_out else "give --dev-source"
            raise InputError(f"leaves no pair to train on; {remedy}. {summary}", corpus.paths[0])
        if recipe.dev_source is None:
            _write_held_out(list(held_out.values()), files, corpus.paths[0])
            summary += f" Held out {len(held_out):,} for tuning."
    if 2 * cleaner.counts["kept"] < size:
        log.warning("Most pairs were dropped; check --tokenized, the languages and --max-words.")
    log.info(summary)
    return summary


def prepare_lm_text(recipe: Recipe, language: str, files: Layout) -> None:
    """Tokenise the extra text. Held-out references stay out, or tuning would overrate the model."""
    references = () if recipe.dev_source is not None else read_lines(files.dev_target)
    held_out = {tuple(recipe.words(line, language)) for line in references}
    with write_text(files.lm_text) as output:
        for line in progress(lm_lines(recipe), "Tokenising", unit=" lines"):
            words = recipe.words(line, language)
            if words and tuple(words) not in held_out:
                output.write(" ".join(words) + "\n")


def lm_lines(recipe: Recipe) -> Iterator[str]:
    for path in recipe.lm_text:
        yield from read_lines(path, recipe.encoding)


def _hold_out(
    recipe: Recipe, corpus: ParallelText, size: int
) -> dict[tuple[str, ...], tuple[str, str]]:
    """About a tenth of the pairs, by their source words. Every seed gets the same ones."""
    chosen = set(random.Random(0).sample(range(size), min(-(-size // 10), MAX_HELD_OUT)))
    cleaner, held_out = Cleaner(recipe.max_words), {}
    for number, pair in enumerate(corpus):
        if number in chosen:
            source, target = map(recipe.words, pair, corpus.languages)
            if cleaner.keeps(source, target):
                held_out[tuple(source)] = pair
    return held_out


def _write_held_out(pairs: list[tuple[str, str]], files: Layout, name: PathLike) -> None:
    if not pairs:
        raise InputError("has too few usable pairs to hold any out; give --dev-source", name)
    for path, lines in zip((files.dev_source, files.dev_target), zip(*pairs)):
        with write_text(path) as output:
            output.writelines(f"{line}\n" for line in lines)


def _check_alignment(corpus: ParallelText, alignment: PathLike, scratch: Path) -> None:
    """Check every point now, while the lines still have the numbers that the user knows."""
    sides = corpus.paths
    if len(sides) == 1:
        sides = scratch / "source", scratch / "target"
        for column, path in enumerate(sides):
            with open(path, "w", encoding=corpus.encoding, newline="\n") as output:
                output.writelines(f"{pair[column]}\n" for pair in corpus)
    read_aligned(sides[0], sides[1], alignment, corpus.encoding, scratch)
