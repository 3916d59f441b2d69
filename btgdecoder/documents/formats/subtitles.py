"""SRT and WebVTT. A sentence is translated whole, and then shared out among its cues."""

from __future__ import annotations

import html
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import regex

from btgdecoder.documents.formats import suffix_of
from btgdecoder.documents.formats.document import LINE_END, Document, Edit
from btgdecoder.documents.formats.inline import Code, Inline, Passage, Role, unwrap
from btgdecoder.documents.formats.tags import escape
from btgdecoder.documents.formats.wrapping import cut_in_proportion
from btgdecoder.storage.files import PathLike

_TIME = r"((?:\d{1,4}:)?\d\d?:\d\d?[,.]\d{1,3})"
_TIMING = re.compile(rf"[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}(?:\s.*)?")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_TAG = r"</?[A-Za-z0-9][^<>]*>|\{\\[^{}]*\}"
_TURN = re.compile(rf"(?:{_TAG})*(?:[-–—](?!\d)|<v[ .]|>>|&gt;&gt;)")
_BEFORE = re.compile(rf"(?:{_TAG}|[-–—](?!\d)|>>|&gt;&gt;|[\s♪♫])*")
_AFTER = regex.compile(rf"(?r)(?:{_TAG}|[\s♪♫])*")
_DASHES = re.compile("[-–— ]*")
_ENDS = regex.compile(r"(?r)[\p{Sentence_Terminal}…:\])）]\W{0,9}")
_MOST_CUES, _MOST_LINES, _LONGEST_PAUSE, _LINE_WIDTH = 4, 4, 2.0, 42


@dataclass
class _Turn:
    """What one speaker says in one cue, without the tags around all of it."""

    start: int
    end: int
    text: str
    times: tuple[float, float]
    is_new: bool  # It starts with a dash or a voice.
    has_cue_alone: bool

    def goes_on_in(self, other: _Turn) -> bool:
        is_plain = not (re.search(_TAG, self.text + other.text) or _ENDS.match(self.text))
        is_soon = self.times[0] <= other.times[0] <= self.times[1] + _LONGEST_PAUSE
        has_capital = other.text[:2].istitle() and not other.text.startswith(("I ", "I'"))
        return (
            is_plain and is_soon and not other.is_new and (self.text[-1] == "," or not has_capital)
        )


def read(path: PathLike, language: str, encoding: str) -> Document:
    document, is_web = Document.read(path, encoding), suffix_of(path) == ".vtt"
    document.use_unicode()
    if is_web and not document.text.startswith("WEBVTT"):
        raise document.error("does not start with WEBVTT; if it is SRT, name it *.srt", 0)
    sentences: list[list[_Turn]] = []
    for turn in _turns(document, is_web):
        if sentences and len(sentences[-1]) < _MOST_CUES and sentences[-1][-1].goes_on_in(turn):
            sentences[-1].append(turn)
        else:
            sentences.append([turn])
    for turns in sentences:
        parts = re.split(f"({_TAG})", "\n".join(turn.text for turn in turns))
        pieces = (
            _code(part) if number % 2 else html.unescape(part) if is_web else part
            for number, part in enumerate(parts)
        )
        write = partial(_write, turns, is_web)
        document.segments += Passage(pieces).segment(turns[0].start, write)
    return document


def _cues(document: Document, is_web: bool) -> Iterator[tuple[re.Match[str], list[re.Match[str]]]]:
    """Each timing, and the lines of its text."""
    lines = list(_LINE.finditer(document.text))
    timings = [number for number, line in enumerate(lines) if _TIMING.fullmatch(line[1])]
    for line in lines:
        if re.match(r"[\s\d:,.]{5,}-+ ?>", line[1]) and not _TIMING.fullmatch(line[1]):
            raise document.error("not a timing; write 00:01:02,500 --> 00:01:04,000", line.start())
    if not (timings or is_web) and document.text.strip():
        raise document.error("has no timing such as 00:01:02,500 --> 00:01:04,000; is it SRT?", 0)
    for first, last in itertools.pairwise([*timings, len(lines)]):
        timing = _TIMING.fullmatch(lines[first][1])
        first += first + 1 < last and lines[first + 1][1].isspace()  # As YouTube writes them.
        own = list(itertools.takewhile(lambda line: line[1].strip(), lines[first + 1 : last]))
        lacks_gap = own and first + len(own) + 1 == last and own[-1][1].strip().isdecimal()
        yield timing, own[: -1 if lacks_gap else None]  # type: ignore[misc]


def _turns(document: Document, is_web: bool) -> Iterator[_Turn]:
    for timing, lines in _cues(document, is_web):
        text, times = document.text, (_seconds(timing[1]), _seconds(timing[2]))
        firsts = [n for n, line in enumerate(lines) if n == 0 or _TURN.match(line[1])]
        for first, last in itertools.pairwise([*firsts, len(lines)]):
            start, end = lines[first].start(), lines[last - 1].end(1)
            left = _BEFORE.match(text, start, end).end()  # type: ignore[union-attr]
            right = _AFTER.match(text, left, end).start()
            if re.search(_TAG, text[left:right]):  # The tags at its edges may pair with those.
                left, right = _DASHES.match(text, start, end).end(), end  # type: ignore[union-attr]
            if left < right:
                is_new = bool(_TURN.match(lines[first][1]))
                yield _Turn(left, right, text[left:right], times, is_new, len(firsts) == 1)


def _seconds(time: str) -> float:
    fields = map(float, reversed(time.replace(",", ".").split(":")))
    return sum(field * 60**place for place, field in enumerate(fields))


def _code(tag: str) -> Code:
    if name := re.match(r"</?([A-Za-z]+)", tag):
        return Code(tag, Role.CLOSES if tag[1] == "/" else Role.OPENS, name[1].lower())
    return Code(tag, Role.FIXED)


def _write(turns: Sequence[_Turn], is_web: bool, pieces: list[Inline]) -> list[Edit]:
    def as_text(text: str) -> str:
        """SRT has no escapes, but an invisible joiner keeps text from being a tag or a timing."""
        return (
            escape(text) if is_web else re.sub(r"(?<=--)(?=>)|(?<=[<{])(?=[\w/\\])", "\u2060", text)
        )

    # A tag is one character while lines are cut.
    tags = iter([str(piece.markup) for piece in pieces if isinstance(piece, Code)])
    text = unwrap("".join(piece if isinstance(piece, str) else "\0" for piece in pieces)).strip()
    edits, shares = [], cut_in_proportion(text, [len(turn.text) for turn in turns])
    # Too short a translation stays on the screen.
    for turn, share in zip(turns, shares + shares[-1:] * _MOST_CUES):
        count = min(len(LINE_END.findall(turn.text)) + 1, _MOST_LINES)
        count = max(count, 1 + (turn.has_cue_alone and len(share) > _LINE_WIDTH))
        lines = cut_in_proportion(share, [1] * count)
        new = re.sub("\0", lambda _: next(tags, ""), as_text("\n".join(lines)))
        edits.append(Edit(turn.start, turn.end, [new]))
    return edits
