"""A translation as the page shows it: the finished text, cut where its phrases lie."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from btgdecoder.memory.matching import find_match
from btgdecoder.memory.translation_memory import TranslationMemory
from btgdecoder.search.candidates import Candidates
from btgdecoder.server.systems import Served
from btgdecoder.text.input.preparing import RawSource
from btgdecoder.text.source import Output, Source
from btgdecoder.translating.known import Known, parts_of
from btgdecoder.translating.lines import sentences_of

Place = tuple[int, int] | None  # In characters.

_MOST_CHOICES, _MOST_BUILT, _LIST_SIZE = 8, 4, 30


def split_line(served: Served, line: str, tm: TranslationMemory | None) -> list[str]:
    """The parts that a memory would look up, and so those that are worth correcting."""
    decoder = served.decoder
    if find_match(line, decoder.text, tm.file if tm else None, decoder.corpus):
        return [line]
    sources = decoder.system.models.steadily(sentences_of, decoder.system, decoder.text, line)
    return [sentence for sentence, _ in parts_of(line, decoder.text, sources)] or [line]


def describe_sentence(served: Served, line: str, tm: TranslationMemory | None) -> dict[str, Any]:
    """Each side is a list of [text, the number of its phrase or None]."""
    result = served.decoder.result(line, 1, tm)
    best, searched = result.translation(0), [x for x in result.sentences if x.source.words]
    source_words, target_words, phrases = list[str](), list[str](), list[dict[str, Any]]()
    source_spans, target_spans = [], []
    for part, (found, sentence) in enumerate(zip(searched, best.sentences)):
        i, j, doubtful = len(source_words), len(target_words), set(sentence.words_to_check)
        source_words += _written_source(found.source, line)
        target_words += _written_target(found)
        for kind, (start, end), (first, last), *_ in sentence.phrases:
            words = [word for word in sentence.words[first:last] if any(map(str.isalnum, word))]
            is_doubtful = kind == "table" and words and doubtful.issuperset(words)
            mark = "unknown" if kind == "copied" and words else "doubtful" if is_doubtful else ""
            if not isinstance(found, Known):
                phrases.append({"part": part, "start": start, "end": end, "mark": mark})
                source_spans.append((i + start, i + end))
                target_spans.append((j + first, j + last))
    return {
        "source": list(_cut(line, source_words, source_spans)),
        "target": list(_cut(best.text, target_words, target_spans)),
        "phrases": phrases,
        "origin": best.origin,
        "confidence": best.confidence,
    }


def choices(
    served: Served, line: str, part: int, span: tuple[int, int], tm: TranslationMemory | None
) -> list[str]:
    """A phrase's translations: those of the n-best list, which fit here, and then the table's."""
    result = served.decoder.result(line, _LIST_SIZE, tm)
    searched = [x for x in result.sentences if x.source.words]
    if part >= len(searched) or not span[0] < span[1] <= len(searched[part].source.words):
        return []
    found, source = searched[part], searched[part].source
    if any(each.start < span[1] and span[0] < each.end for each in source.forced):
        return []
    used = [
        (found.words(index)[slice(*rule.target)], rule.target[0] == 0)
        for index in range(len(found.texts))
        for rule in found.rules(index)
        if rule.source == span and rule.kind != "sequence"
    ]
    words = tuple(source.words[slice(*span)])
    listed = served.table_choices(words)[:_MOST_CHOICES]
    # A long phrase often has one entry, but other translations can be built of its parts.
    built = served.decoder.system.search(Source(words), _MOST_BUILT)
    is_first = bool(used) and used[0][1]
    targets = [*(target for target, _ in used), *listed, *map(built.words, range(len(built.texts)))]
    texts = (_finished(served, source, span, target, is_first) for target in targets)
    return list(dict.fromkeys(filter(None, texts)))[:_MOST_CHOICES]


def _finished(
    served: Served, source: Source, span: tuple[int, int], target: list[str], is_first: bool
) -> str:
    if not (served.is_raw and isinstance(source, RawSource)):
        return " ".join(target)
    words, spans = source.words[slice(*span)], source.spans[slice(*span)]
    alone = RawSource(words, spans=spans, capital=is_first and source.capital)
    return served.decoder.text.finish("", [alone], [Output(target, [], {}, {})]).strip()


def _written_source(source: Source, line: str) -> list[str]:
    """A span of several words is written at the first of them."""
    if not isinstance(source, RawSource):
        return list(source.words)
    spans = source.spans
    # Markup or an accelerator shifts the spans' places, and a term's text is its translation.
    texts = [line[x.start : x.end] if x.text not in line else x.text for x in spans]
    return ["" if i and spans[i] is spans[i - 1] else text for i, text in enumerate(texts)]


def _written_target(found: Candidates) -> list[str]:
    output, source = found.output(0), found.source
    words = list(output.words)
    for position, origin in output.copied.items():
        words[position] = source.as_written(origin)
    for index, position in output.forced.items() if isinstance(source, RawSource) else ():
        start, _, target = source.forced[index]
        for offset in range(len(target)):
            words[position + offset] = "" if offset else source.as_written(start)
    return words


def _locate(text: str, words: Sequence[str]) -> Iterator[Place]:
    """Finishing changes case, and may change or drop a mark, but keeps the words in order."""

    def folded(text: str) -> str:
        return "".join(letter.upper()[0].lower()[0] for letter in text)

    text, position, missed = folded(text), 0, 0
    for word in map(folded, words):
        start = text.find(word, position) if word else -1
        if start < 0 or sum(map(str.isalnum, text[position:start])) > 2 * missed:
            missed += sum(map(str.isalnum, word))
            yield None
        else:
            position, missed = start + len(word), 0
            yield start, position


def _cut(
    text: str, words: Sequence[str], spans: Sequence[tuple[int, int]]
) -> Iterator[tuple[str, int | None]]:
    places, position = list(_locate(text, words)), 0
    for span, number in sorted(zip(spans, range(len(spans)))):
        if own := list(filter(None, places[slice(*span)])):
            start, end = own[0][0], own[-1][1]
            if position < start:
                yield text[position:start], None
            yield text[start:end], number
            position = end
    if text[position:]:
        yield text[position:], None
