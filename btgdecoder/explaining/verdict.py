"""Why the search did not choose a given translation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from btgdecoder.explaining.derivation import NEGLIGIBLE, Derivation
from btgdecoder.explaining.display import quote
from btgdecoder.explaining.forced_btg import BtgDecoder
from btgdecoder.explaining.forced_stack import StackDecoder
from btgdecoder.explaining.forcing import MAX_WORDS, ForcedDecoder
from btgdecoder.explaining.phrasebook import Phrasebook, occurrences
from btgdecoder.kernels import CapacityExceeded
from btgdecoder.text.source import Source

Outcome = Literal["chosen", "unreachable", "pruned", "scores lower", "not checked"]
_TOO_MANY = "The phrases fit together in too many ways to try"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    words: list[str]
    reasons: list[str]
    derivation: Derivation | None = None  # If unreachable, that of the largest block.
    # The positions of the words that no fitting phrase pair covers.
    bare_source: list[int] = field(default_factory=list)
    bare_target: list[int] = field(default_factory=list)
    part_name: str = ""  # If unreachable, what to call the derivation.


def forced_decoder(book: Phrasebook, source: Source, words: Sequence[str]) -> ForcedDecoder:
    is_stack = book.system.config.search.algorithm == "stack"
    return StackDecoder(book, source, words) if is_stack else BtgDecoder(book, source, words)


def judge(
    book: Phrasebook, source: Source, found: Sequence[Derivation], words: list[str]
) -> Verdict:
    """`found` holds the search's translations, its choice first."""
    if words == found[0].words:
        return Verdict("chosen", words, ["The system's translation has the same words."])
    if max(len(source.words), len(words)) > MAX_WORDS:
        reason = f"Forced decoding takes at most {MAX_WORDS} words on either side."
        return Verdict("not checked", words, [reason])
    try:
        decoder = forced_decoder(book, source, words)
        verdict = _judge(book, decoder, found)
    except CapacityExceeded:
        return Verdict("not checked", words, [f"{_TOO_MANY}; give a shorter sentence."])
    if not decoder.is_exact and verdict.outcome in ("pruned", "scores lower"):
        verdict.reasons.append(f"{_TOO_MANY} them all, so it may have a better derivation.")
    return verdict


def _judge(book: Phrasebook, decoder: ForcedDecoder, found: Sequence[Derivation]) -> Verdict:
    words, output = decoder.target, found[0]
    best = decoder.largest_block()
    if best is None or not decoder.is_whole(best):
        return _unreachable(book, decoder, best)

    obstacles = list(_obstacles(book, decoder, best))
    searchable = decoder.largest_block(within_limits=True) if obstacles else best
    if searchable and not decoder.is_whole(searchable):
        searchable = None
    # With the autoencoder the parse is not exact, and the search may have done better.
    if listed := next((other for other in found if other.words == words), None):
        searchable = max(searchable or listed, listed, key=lambda derivation: derivation.total)
        best = max(best, listed, key=lambda derivation: derivation.total)

    if searchable and (lead := searchable.total - output.total) >= NEGLIGIBLE:
        cause = "the search lost it on the way"
        if book.system.config.rescoring.decision == "mbr":
            cause = "the output was chosen for its low risk, or the search lost it"
        elif book.system.ranking.size > 1:
            cause = (
                f"the search did not put it among the {book.system.ranking.size} that are rescored"
            )
        reasons = [
            f"It scores {lead:.2f} higher than the output, but {cause}.",
            *_output_would_still_win(book, decoder.source, output, searchable),
            "To search more widely, raise search.beam and search.pop_limit and lower thresholds.",
        ]
        return Verdict("pruned", words, reasons, searchable)
    lead = best.total - output.total
    if lead >= NEGLIGIBLE:
        reason = f"It scores {lead:.2f} higher than the output, but outside the search's limits."
        caveat = _output_would_still_win(book, decoder.source, output, best)
        return Verdict("pruned", words, [reason, *obstacles, *caveat], best)
    if searchable is None:
        reasons = [
            "Every derivation of it is outside the search's limits.",
            *obstacles,
            f"Lifting them would not be enough: it scores {abs(lead):.2f} lower than the output.",
        ]
        return Verdict("pruned", words, reasons, best)
    reason = f"It scores {-lead:.2f} lower than the output, so a wider search would not choose it."
    if lead > -NEGLIGIBLE:
        reason = "It ties with the output."
    return Verdict("scores lower", words, [reason], best)


def _output_would_still_win(
    book: Phrasebook, source: Source, output: Derivation, rival: Derivation
) -> Iterator[str]:
    if len(output.words) <= MAX_WORDS:
        best = forced_decoder(book, source, output.words).largest_block()
        if best and (lead := best.total - rival.total) >= NEGLIGIBLE:
            yield f"The output's best derivation was lost too, and scores {lead:.2f} higher still."


def _obstacles(book: Phrasebook, decoder: ForcedDecoder, derivation: Derivation) -> Iterator[str]:
    """What a derivation uses that the search never tries."""
    settings, source = book.system.config.search, decoder.source.words
    used = {(rule.entry, rule.source, rule.target) for rule in derivation.phrases}
    for pair in decoder.pairs:
        if decoder.is_cut(pair) and (pair.entry, pair.source, pair.target) in used:
            yield (
                f"{quote(decoder.target[slice(*pair.target)])} is translation {pair.rank + 1} of "
                f"{quote(source[slice(*pair.source)])}, "
                f"and search.table_limit is {settings.table_limit}."
            )
    yield from decoder.broken_limits(derivation)


def _unreachable(book: Phrasebook, decoder: ForcedDecoder, block: Derivation | None) -> Verdict:
    source, words = decoder.source, decoder.target
    bare_source = _uncovered(len(source.words), (pair.source for pair in decoder.pairs))
    bare_target = _uncovered(len(words), (pair.target for pair in decoder.pairs))
    disobeyed = [span for span in source.forced if not any(occurrences(span.target, words))]
    reasons = [
        f"It lacks {quote(span.target)}, which is forced for "
        f"{quote(source.words[span.start : span.end])}."
        for span in disobeyed
    ]
    if bare_target:
        reasons.append(f"No phrase pair that fits it offers {_runs(words, bare_target)}.")
    explained = {position for span in disobeyed for position in range(span.start, span.end)}
    if others := [position for position in bare_source if position not in explained]:
        reasons.append(f"It holds none of the translations of {_runs(source.words, others)}.")
    if not reasons and not decoder.is_exact:
        reason = f"{_TOO_MANY} them all, and none that was tried gives it; give a shorter sentence."
        return Verdict("not checked", words, [reason])
    if not reasons:
        reasons.append(_why_pairs_do_not_join(book, decoder))
    part_name = decoder.part_name
    return Verdict("unreachable", words, reasons, block, bare_source, bare_target, part_name)


def _why_pairs_do_not_join(book: Phrasebook, decoder: ForcedDecoder) -> str:
    source, words = decoder.source, decoder.target
    if source.zones or source.ordered:
        unzoned = forced_decoder(book, replace(source, zones=(), ordered=()), words)
        if (block := unzoned.largest_block()) and unzoned.is_whole(block):
            order = ", or puts placeholders out of order" if source.ordered else ""
            return f"It moves words across brackets, tags, a wall or the edge of a zone{order}."
    return f"Phrase pairs cover every word on both sides, but {decoder.why_not_joined}."


def _uncovered(length: int, spans: Iterable[tuple[int, int]]) -> list[int]:
    return sorted(set(range(length)).difference(*(range(*span) for span in spans)))


def _runs(words: Sequence[str], positions: list[int]) -> str:
    """The words at these positions, with neighbours quoted together."""
    starts = [position for position in positions if position - 1 not in positions]
    ends = [position + 1 for position in positions if position + 1 not in positions]
    return ", ".join(quote(words[start:end]) for start, end in zip(starts, ends))
