"""Running text with markup inside it, which a translator is shown as numbered tags."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

import regex

from btgdecoder.documents.formats.document import Draft, Edit, Markup, Segment
from btgdecoder.documents.formats.tags import FORBIDDEN

_WIDE = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uff65ー]"
_WRAP_IN_WIDE = regex.compile(rf"(?<={_WIDE})[ \t]*+(?:\r\n?|\n)[ \t]*(?={_WIDE})")
_SPACE = " \t\r\n\f"


class Role(Enum):
    """Each with a form that the table of syntaxes reads in that way."""

    WORD = "{#}"
    SILENT = "<#/>"
    BREAK = "<br #/>"
    FIXED = "{% # %}"  # No word or code may move past it.
    OPENS = "<#>"
    CLOSES = "</#>"


class Code(NamedTuple):
    markup: Markup
    role: Role
    pair: str = ""  # Two codes make a pair only if these agree.
    keeps: bool = False  # What it opens is not to be translated.


Inline = str | Code


def unwrap(text: str) -> str:
    """White space as a browser shows it."""
    return re.sub(f"[{_SPACE}]+", " ", _WRAP_IN_WIDE.sub("", text))


class Passage:
    """Its `texts` are its stretches with words: one for a sentence, several for a row of links."""

    def __init__(self, pieces: Iterable[Inline], reflows: bool = True) -> None:
        self.pieces: list[Inline] = []
        for is_text, group in itertools.groupby(pieces, lambda piece: isinstance(piece, str)):
            run = list(group)
            self.pieces += ["".join(map(str, run))] if is_text else run
        self._partners, self._name = self._pair(), "g"
        text = "".join(piece for piece in self.pieces if isinstance(piece, str))
        while re.search(rf"\b{self._name}[0-9]", text):
            self._name += "g"
        self._runs = sorted(self._find_runs(), key=lambda run: run.start)
        self._shown = [list(self._show(run)) for run in self._runs]
        self._written = ["".join(token for token, _ in shown) for shown in self._shown]
        self.texts = [(unwrap(text) if reflows else text).strip(_SPACE) for text in self._written]

    def translated(self, translations: Sequence[str]) -> list[Inline] | None:
        """None if one has lost a code, or crossed two pairs."""
        token = "|".join(role.value.replace("#", f"{self._name}[0-9]+") for role in Role)
        pieces, done = list[Inline](), 0
        for run, shown, old, new in zip(self._runs, self._shown, self._written, translations):
            codes = {text: pieces for text, pieces in shown if pieces}
            before, after = old[: -len(old.lstrip(_SPACE))], old[len(old.rstrip(_SPACE)) :]
            new = FORBIDDEN.sub("", new).strip(_SPACE)
            parts = re.split(f"({token})".replace("{", r"\{"), before + new + after)
            if not new or sorted(parts[1::2]) != sorted(codes) or not _are_nested(parts[1::2]):
                return None
            pieces += self.pieces[done : run.start]
            pieces += [piece for part in parts if part for piece in codes.get(part, [part])]
            done = run.stop
        return pieces + self.pieces[done:]

    def segment(
        self, position: int, write: Callable[[list[Inline]], Sequence[Edit] | None]
    ) -> Iterator[Segment]:
        """One, if it has words. `write` is called only for a translation that changes something."""

        def fill(drafts: Sequence[Draft]) -> Sequence[Edit] | None:
            if (texts := [draft.text for draft in drafts]) == self.texts:
                return []
            pieces = self.translated(texts)
            return None if pieces is None else write(pieces)

        if self.texts:
            yield Segment(position, self.texts, fill)

    def _pair(self) -> dict[int, int]:
        """From each opening code to its closing one. Those that cross a pair have no partner."""
        partners, waiting, kinds = {}, list[tuple[int, str]](), Counter[str]()
        for index, piece in enumerate(self.pieces):
            if isinstance(piece, Code) and piece.role is Role.OPENS:
                waiting.append((index, piece.pair))
                kinds[piece.pair] += 1
            elif isinstance(piece, Code) and piece.role is Role.CLOSES and kinds[piece.pair]:
                while (last := waiting.pop())[1] != piece.pair:
                    kinds[last[1]] -= 1
                kinds[piece.pair] -= 1
                partners[last[0]] = index
        return partners

    def _find_runs(self) -> Iterator[range]:
        waiting = [range(len(self.pieces))]
        while waiting:
            within, items = waiting.pop(), []
            index = within.start
            while index < within.stop:
                items.append(range(index, self._partners.get(index, index) + 1))
                index = items[-1].stop
            firsts = [self.pieces[item.start] for item in items]
            if any(isinstance(first, str) and any(map(str.isalpha, first)) for first in firsts):
                seen = [item for item in items if self._is_seen(item)]
                yield range(seen[0].start, seen[-1].stop)
            else:
                pairs = (item for item, first in zip(items, firsts) if item[1:] and not first.keeps)  # type: ignore[union-attr]
                waiting += [item[1:-1] for item in pairs]

    def _is_seen(self, item: range) -> bool:
        first = self.pieces[item.start]
        if isinstance(first, str):
            return bool(first.strip(_SPACE))
        return first.role is Role.WORD or len(item) > 2

    def _show(self, run: range) -> Iterator[tuple[str, list[Inline]]]:
        """Text, and the token of each code with what it stands for."""
        numbers, closing, index = itertools.count(1), dict[int, int](), run.start
        while index < run.stop:
            piece, end = self.pieces[index], index + 1
            if isinstance(piece, str):
                yield piece, []
            else:
                role, number = piece.role, closing.get(index) or next(numbers)
                if index in self._partners and piece.keeps:
                    role, end = Role.WORD, self._partners[index] + 1
                elif index in self._partners:
                    closing[self._partners[index]] = number
                elif role in (Role.OPENS, Role.CLOSES) and index not in closing:
                    role = Role.FIXED
                yield role.value.replace("#", f"{self._name}{number}"), self.pieces[index:end]
            index = end


def _are_nested(tokens: Iterable[str]) -> bool:
    waiting: list[str] = []
    for token in tokens:
        if token.startswith("</"):
            if not waiting or waiting.pop() != token.replace("/", ""):
                return False
        elif token.startswith("<") and not token.endswith("/>"):
            waiting.append(token)
    return True


def written(pieces: Iterable[Inline], escape: Callable[[str], str]) -> list[Markup]:
    return [escape(piece) if isinstance(piece, str) else piece.markup for piece in pieces]
