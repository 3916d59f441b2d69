"""From word-aligned text to a phrase table and its reordering tables, in shards that spill to disk.

Parts of the corpus count their links, and then extract sorted runs of pairs. Ranges of those runs
add up the totals of each phrase, and then write their lines.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.parallel.threads import available_cores
from btgdecoder.phrases.extraction.bitext import divide, items_before
from btgdecoder.phrases.extraction.counting import Extraction, cut_between_pairs, extract_part
from btgdecoder.phrases.extraction.lexicon import count_links
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType
from btgdecoder.phrases.extraction.scoring import (
    PairShard,
    Phrase,
    Scoring,
    Survey,
    TableLines,
    survey,
    write_lines,
)
from btgdecoder.phrases.extraction.significance import count_target_sentences
from btgdecoder.phrases.extraction.smoothing import estimate_smoothing
from btgdecoder.phrases.settings import (
    DEFAULT_MAX_LENGTH,
    LONGEST_MAX_LENGTH,
    MOST_UNTRIMMED_PAIRS,
    SMOOTHINGS,
    significance_threshold,
)
from btgdecoder.progress import log
from btgdecoder.resources import Resources
from btgdecoder.sorting.spilling import RaggedRun, plan_shards
from btgdecoder.sorting.tally import Tally, add_up
from btgdecoder.storage.files import PathLike, write_binary
from btgdecoder.text.corpus import AlignedCorpus

_GROWTH = 3  # A shard in hand takes this many times its size, and once more for each unit.
_WORD_BYTES = 300  # For each word of a vocabulary, while they are sorted.
_SIZE_PER_ITEM = 40  # Of a word's or link's pairs, for each word that a phrase may have.
_BLOCK_BYTES = 1 << 20


def train_phrase_table(
    corpus: AlignedCorpus,
    output: PathLike,
    *,
    max_length: int = DEFAULT_MAX_LENGTH,
    smoothing: str = "none",
    min_count: int = 1,
    significance: str | float | None = None,
    trim: bool = False,
    reordering_tables: Sequence[tuple[str, PathLike]] = (),
    only_for: Sequence[Sequence[str]] | None = None,
    threads: int | None = None,
    resources: Resources | None = None,
) -> int:
    """Write the corpus's phrase table in Moses' text format, and return the number of pairs.

    `reordering_tables` has a type, such as wbe-msd-bidirectional-fe, and a path for each.
    `trim` drops a large table's long pairs that are seen once.
    With `only_for`, the tables have just the pairs that those source sentences could use.
    """
    _check(corpus, max_length, smoothing, min_count)
    threshold = None if significance is None else significance_threshold(significance, len(corpus))
    kinds = [LexicalizedType.parse(str(name)) for name, _ in reordering_tables]
    resources = resources or Resources(threads or available_cores())
    item_size = _SIZE_PER_ITEM * max(max_length, DEFAULT_MAX_LENGTH)
    words = len(corpus.source.vocabulary) + len(corpus.target.vocabulary)
    resources, size = plan_extraction(
        resources, kinds, item_size * items_before(corpus, len(corpus)), words
    )
    with ExitStack() as stack:
        paths = [output, *(path for _, path in reordering_tables)]
        streams = [stack.enter_context(write_binary(path)) for path in paths]
        folder = stack.enter_context(resources.scratch(output))
        divided = divide(corpus, size // item_size + 1, folder)
        job = Extraction(divided, max_length, sorted({kind.unit for kind in kinds}), folder, size)
        runs = _extract(job, resources)
        shards, pairs_by_count, targets = _count(job, runs, threshold is not None, resources)
        discounting = estimate_smoothing(smoothing, pairs_by_count)
        wanted = None if only_for is None else divided.number_source(only_for)
        found = int(pairs_by_count.sum())
        trims = trim and found > MOST_UNTRIMMED_PAIRS
        scoring = Scoring(discounting, targets, kinds, min_count, threshold, trims, wanted)
        write = partial(write_lines, job, runs, scoring)
        with closing(resources.map(write, shards, "Scoring phrase pairs")) as lines:
            kept = _join(filter(None, lines), streams, kinds)
        if not kept:
            raise InputError("pruning leaves no phrase pair; lower --min-count or --significance")
    log.info("Extracted %s phrase pairs.", f"{found:,}")
    if kept < found and only_for is None:
        log.info("Pruning left %s.", f"{kept:,}")
    return kept


def plan_extraction(
    resources: Resources, kinds: Sequence[LexicalizedType], total: int = 0, words: int = 0
) -> tuple[Resources, int]:
    """The threads and the size of a shard. Refuses too little memory, even with no corpus yet."""
    growth = _GROWTH + len({kind.unit for kind in kinds})
    shared = _WORD_BYTES * words + 2 * _BLOCK_BYTES * len(kinds)
    return plan_shards(resources, total, growth, shared, "extracting phrase pairs")


def _check(corpus: AlignedCorpus, max_length: int, smoothing: str, min_count: int) -> None:
    if smoothing not in SMOOTHINGS:
        raise InputError(f"unknown smoothing {smoothing!r}; choose from {', '.join(SMOOTHINGS)}")
    if not 1 <= max_length <= LONGEST_MAX_LENGTH:
        raise InputError(f"the longest phrase must have from 1 to {LONGEST_MAX_LENGTH} words")
    if min_count < 1:
        raise InputError("the least count of a pair must be 1 or more")
    if len(corpus.links) == 0:
        raise InputError("the alignment has no points; make one with btg align")


def _extract(job: Extraction, resources: Resources) -> list[RaggedRun]:
    links = count_links(job.corpus, job.folder, job.size, resources)
    extract = partial(extract_part, job, links)
    runs = list(
        itertools.chain(*resources.map(extract, job.corpus.parts, "Extracting phrase pairs"))
    )
    links.remove()
    if not runs:
        raise InputError(
            f"no phrase pair of up to {job.max_length} words agrees with the alignment; "
            "check the alignment, or raise --max-length"
        )
    return runs


def _count(
    job: Extraction, runs: Sequence[RaggedRun], with_sentences: bool, resources: Resources
) -> tuple[list[PairShard], np.ndarray, Tally]:
    """The shards to score, how many pairs have each count, and the totals of target phrases."""
    ranges, visit = cut_between_pairs(job, runs), partial(survey, job, runs, with_sentences)
    surveys = list(resources.map(visit, ranges, "Counting phrase pairs"))
    targets = [shard.targets for shard in surveys]
    if with_sentences:
        count = partial(count_target_sentences, job)
        targets += resources.map(count, job.corpus.parts, "Counting sentences")
    return (
        list(map(PairShard, ranges, _outer_totals(surveys))),
        np.sum([shard.pairs_by_count for shard in surveys], axis=0),
        add_up(targets, job.size, resources, "Adding up phrases"),
    )


def _outer_totals(surveys: Sequence[Survey]) -> list[dict[Phrase, np.ndarray]]:
    """For each range, the totals over all ranges of its first and last source phrases."""
    sums = defaultdict(list)
    for shard in surveys:
        for source, counts in shard.outer_sources.items():
            sums[source].append(counts)
    totals = {source: np.sum(counts, axis=0) for source, counts in sums.items()}
    return [{source: totals[source] for source in shard.outer_sources} for shard in surveys]


def _join(
    shards: Iterator[TableLines], streams: Sequence[BinaryIO], kinds: Sequence[LexicalizedType]
) -> int:
    """Move the ranges' lines into the tables, and return the number of pairs."""
    by_source = [False, *(kind.conditioning == "f" for kind in kinds)]
    blocks = [bytearray() for _ in streams]
    pairs, last_source = 0, None
    for lines in shards:
        for path, stream, block, once in zip(lines.files, streams, blocks, by_source, strict=True):
            _move(path, stream, block, skip_line=once and lines.first_source == last_source)
        pairs, last_source = pairs + lines.pairs, lines.last_source
    for stream, block in zip(streams, blocks, strict=True):
        stream.write(block)
    return pairs


def _move(path: Path, stream: BinaryIO, block: bytearray, skip_line: bool) -> None:
    """Write whole blocks only: compressed bytes depend on where writes end, and shards vary."""
    with open(path, "rb") as file:
        if skip_line:
            file.readline()
        while data := file.read(_BLOCK_BYTES - len(block)):
            block += data
            if len(block) == _BLOCK_BYTES:
                stream.write(block)
                block.clear()
    path.unlink()
