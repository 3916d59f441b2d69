"""The development set, as the models spell it, and the mistakes that make one useless."""

from __future__ import annotations

from collections.abc import Sequence

from btgdecoder.decoder import Decoder
from btgdecoder.errors import InputError
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.progress import log
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.diagnosis import UNSEGMENTED, check_direction, looks_unsegmented
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.seen import TRAINING_TEXT, pair_keys, shares_a_side
from btgdecoder.text.source import MAX_SENTENCE_WORDS, Source

Pairs = tuple[list[Source], list[list[str]]]


def checked_set(
    decoder: Decoder, lines: Sequence[str], references: Sequence[Sequence[str]], name: PathLike
) -> Pairs:
    models = decoder.system.models
    sources, targets = development_set(decoder.text, lines, references, name, models.table)
    check_direction(lines, [texts[0] for texts in references if texts], decoder.sides, name)
    known = decoder.sides[0].known
    if 2 * sum(looks_unsegmented(each.words, known) for each in sources) > len(sources):
        raise InputError(UNSEGMENTED, name)
    for table in decoder.system.config.phrase_table:
        if all((table.parent / side).is_file() for side in TRAINING_TEXT):
            corpus = [table.parent / side for side in TRAINING_TEXT]
            sources, targets = _unseen(sources, targets, corpus, name)
    return sources, targets


def _unseen(
    sources: list[Source], targets: list[list[str]], corpus: Sequence[PathLike], name: PathLike
) -> Pairs:
    """Weights that are tuned on sentences which the table has seen overrate long phrases."""
    rows = [(row, text) for row, texts in enumerate(targets) for text in texts]
    keys = pair_keys((" ".join(sources[row].words), text) for row, text in rows)
    is_seen = shares_a_side(keys, pair_keys(zip(*map(read_lines, corpus))))
    seen = {row for (row, _), flag in zip(rows, is_seen.tolist()) if flag}
    count = f"{len(seen):,} of its {len(sources):,} lines are in {corpus[0]}"
    if 2 * len(seen) > len(sources):
        remedy = "tune on others, or give them to btg train as --dev-source"
        raise InputError(f"{count}, so the system knows them; {remedy}", name)
    if seen:
        log.warning(f"{name}: {count}; tuning on the others.")
    kept = [row for row in range(len(sources)) if row not in seen]
    return [sources[row] for row in kept], [targets[row] for row in kept]


def development_set(
    text: TextProcessor,
    lines: Sequence[str],
    references: Sequence[Sequence[str]],
    name: PathLike,
    table: PhraseTable | None = None,
) -> Pairs:
    """Sources and their references as the models spell them, without the pairs that lack a side."""
    sources, targets = [], []
    source_words, target_words = (table.source_ids, table.target_ids) if table else ((), ())
    for number, (line, translations) in enumerate(zip(lines, references), 1):
        words = text.source_words(line, source_words)
        if len(words) > MAX_SENTENCE_WORDS:
            problem = f"has {len(words):,} words, over the limit of {MAX_SENTENCE_WORDS:,}"
            raise InputError(f"{problem}; give one sentence a line", name, number)
        tokenised = [" ".join(text.target_words(each, line, target_words)) for each in translations]
        if words and any(tokenised):
            sources.append(Source(words))
            targets.append(list(filter(None, tokenised)))
    if not sources:
        raise InputError("has no line with both text and a reference; nothing to tune on", name)
    if len(sources) < len(lines):
        log.info(f"Lines left out for an empty source or reference: {len(lines) - len(sources):,}")
    return sources, targets
