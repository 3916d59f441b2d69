"""Word alignment of tokenised parallel text: both directions, then symmetrised."""

from __future__ import annotations

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np

from btgdecoder.files import PathLike, write_text
from btgdecoder.phrases.eflomal import Aligner, Schedule
from btgdecoder.phrases.symmetrize import UNALIGNED, symmetrize
from btgdecoder.progress import log, progress
from btgdecoder.text.corpus import AlignedCorpus, Text, read_text, require_parallel

MAX_WORDS = 1000


def align_files(
    source: PathLike,
    target: PathLike,
    output: PathLike,
    *,
    seed: int = 1,
    threads: int = 2,
    encoding: str = "utf-8",
) -> None:
    """Write a line of `source-target` points for each pair of lines."""
    source_text, target_text = read_text(source, encoding), read_text(target, encoding)
    require_parallel((source, len(source_text)), (target, len(target_text)))
    with write_text(output) as file:  # Opened first, so that a bad path wastes no minutes.
        corpus = align(source_text, target_text, seed=seed, threads=threads)
        for start, end in itertools.pairwise(corpus.link_starts.tolist()):
            file.write(" ".join([f"{i}-{j}" for i, j in corpus.links[start:end].tolist()]) + "\n")


def align(source: Text, target: Text, *, seed: int = 1, threads: int = 2) -> AlignedCorpus:
    """A pair with an empty side, or with one of over MAX_WORDS words, gets no links."""
    too_long = np.maximum(source.lengths, target.lengths) > MAX_WORDS
    if too_long.any():
        log.warning(f"Left {too_long.sum():,} pairs of over {MAX_WORDS:,} words unaligned.")
    usable = ~too_long & (source.lengths > 0) & (target.lengths > 0)
    of_source = np.full(len(source.words), UNALIGNED, np.int32)
    of_target = np.full(len(target.words), UNALIGNED, np.int32)
    if usable.any():
        found = _align_both_ways(_select(source, usable), _select(target, usable), seed, threads)
        of_source[np.repeat(usable, source.lengths)] = found[0]
        of_target[np.repeat(usable, target.lengths)] = found[1]
    return symmetrize(source, target, of_source, of_target)


def _select(text: Text, sentences: np.ndarray) -> Text:
    words = text.words[np.repeat(sentences, text.lengths)]
    return Text(text.vocabulary, words, np.cumsum(np.append(0, text.lengths[sentences])))


def _align_both_ways(source: Text, target: Text, seed: int, threads: int) -> list[np.ndarray]:
    schedule = Schedule.for_pairs(len(source))
    with ExitStack() as stack:
        bar = stack.enter_context(progress(None, "Aligning", 2 * schedule.steps))
        aligners = [stack.enter_context(closing(Aligner())) for _ in range(2)]
        pool = stack.enter_context(ThreadPoolExecutor(min(threads, 2)))
        jobs = []
        for aligner, sides in zip(aligners, [(target, source), (source, target)]):
            stack.callback(aligner.kill)  # On Ctrl-C this comes first, and frees the pool.
            jobs.append(pool.submit(aligner.align, *sides, schedule, seed, bar.update))
        return [job.result() for job in jobs]
