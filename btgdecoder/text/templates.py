"""Sentences that differ only in placeholders, numbers, an accelerator or their final mark."""

from __future__ import annotations

import hashlib
import itertools
import re
from collections import defaultdict
from dataclasses import dataclass

import regex
from babel.numbers import get_decimal_symbol

from btgdecoder.text.accelerators import Accelerator, take_accelerator
from btgdecoder.text.input.sentences import is_abbreviation
from btgdecoder.text.literals import find_codes
from btgdecoder.text.normalizing import compose, plain
from btgdecoder.text.output.casing import ANY_WORD, CasingModel
from btgdecoder.text.output.detokenizing import with_accelerator
from btgdecoder.text.output.pieces import Piece
from btgdecoder.text.output.typography import punctuate
from btgdecoder.text.segmenting import ELLIPSIS
from btgdecoder.text.spans import Kind, Span, overlay
from btgdecoder.text.tokenizing import stand_ins
from btgdecoder.text.writing import Writing

# Not the digits of 1st, x86 or v1.2.
_NUMBER = re.compile(
    r"(?<![A-Za-z_0-9])(?<![0-9][.,])[0-9]+(?:[.,][0-9]+)*(?![.,]?[0-9]|[A-Za-z_])"
)
_ENDINGS = {"...": ELLIPSIS, "……": ELLIPSIS, "…": ELLIPSIS, "؟": "?", "\u037e": "?"}
_ENDINGS |= dict.fromkeys(".。．।۔։።។။", ".") | dict(zip("!！?？:：", "!!??::"))
_OWN_MARKS = {"hi": {".": "।"}, "bn": {".": "।"}, "ne": {".": "।"}, "el": {"?": ";"}}
_OWN_MARKS |= {"ar": {"?": "؟"}, "fa": {"?": "؟"}, "ur": {"?": "؟", ".": "۔"}, "th": {".": ""}}
_AND_SO_ON = {"ecc", "enz", "etc", "itd", "jne", "osv", "usw"}  # These may end a sentence too.
_OPENING_MARKS = {"?": "¿", "!": "¡"}
_HIDDEN_ENDING = regex.compile(r"\p{Terminal_Punctuation}(?:\W|</\w+>){0,4}$")
_SPACES = re.compile(" {2,}")

Writings = tuple[Writing, Writing]


@dataclass(frozen=True)
class Template:
    """A line, taken apart."""

    text: str  # Without its accelerator, its final mark and the white space around it.
    slots: list[Span]  # Its placeholders, tags and numbers.
    ending: str  # As it is written, with any space before it.
    accelerator: Accelerator | None

    @classmethod
    def of(cls, line: str, has_accelerator: bool = True) -> Template:
        text = compose(line.strip())
        text, accelerator = take_accelerator(text) if has_accelerator else (text, None)
        codes = find_codes(text)
        rest = text[codes[-1].end :] if codes else text
        stem = text[: len(text) - len(next(filter(rest.endswith, _ENDINGS), ""))].rstrip()
        numbers = (Span(*each.span(), each[0], Kind.NAME) for each in _NUMBER.finditer(stem))
        slots = [slot for slot in overlay(codes, numbers) if not (slot.fixed or slot.alone)]
        return cls(stem, slots, text[len(stem) :], accelerator)

    @property
    def mark(self) -> str:
        return _ENDINGS.get(self.ending.strip(), "")

    @property
    def pattern(self) -> str:
        """The same for all the variants of a sentence. Empty if it has no word."""
        between = self.between()
        if not any(map(str.isalpha, "".join(between))):
            return ""
        codes = iter(stand_ins([slot for slot in self.slots if slot.kind is Kind.CODE]))
        shapes = [next(codes) if slot.kind is Kind.CODE else "0" for slot in self.slots]
        return _SPACES.sub(" ", plain("\0".join([*between, *shapes])))

    def between(self) -> list[str]:
        """The text around the slots."""
        starts = [0, *(slot.end for slot in self.slots)]
        ends = [*(slot.start for slot in self.slots), len(self.text)]
        return [self.text[start:end] for start, end in zip(starts, ends)]


def spelling(line: str) -> str:
    """Two lines that agree in this are the same sentence."""
    return _SPACES.sub(" ", compose(line.strip()))


def key_of(text: str) -> int:
    digest = hashlib.blake2b(text.encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def carry_over(
    known: Template, translation: str, new: Template, writings: Writings, casing: CasingModel
) -> str | None:
    """The `translation` of `known`, made to fit `new`; or None, if that would take a guess."""
    target, writing = Template.of(translation, known.accelerator is not None), writings[1]
    filled = _fill(known.slots, target.slots, new.slots, writings)
    between, ending = target.between(), target.ending
    marks = {each.accelerator.mark for each in (known, new) if each.accelerator}
    # An accelerator that could not be taken off would stay, or be doubled.
    if filled is None or any(regex.search(rf"{mark}\p{{L}}", "".join(between)) for mark in marks):
        return None
    if new.mark != known.mark:
        if writing.language == "el" and not ending and between[-1].endswith(";"):
            between[-1] = between[-1][:-1]
        elif _HIDDEN_ENDING.search(between[-1]):
            return None
        word = between[-1].rpartition(" ")[2]
        stop = (
            "." if ending == "." and (word in _AND_SO_ON or is_abbreviation(word, writing)) else ""
        )
        ending = stop if stop and new.mark == "." else stop + _final_mark(new, writing, casing)
        if writing.language == "es":
            if re.search("[¿¡.!?]", "".join(between)[1:]):
                return None
            between[0] = _OPENING_MARKS.get(new.mark, "") + between[0].lstrip("¿¡")
    texts = [text for pair in zip(between, [*filled, ending]) for text in pair]
    if new.accelerator is None:
        return "".join(texts)
    key = new.accelerator._replace(position=-1)
    if target.accelerator and known.accelerator and known.accelerator[:2] == key[:2]:
        key = target.accelerator._replace(position=-1)  # The translator's own choice of key.
    code = Span(0, 0, "", Kind.CODE)
    pieces = [Piece(text, text, *[code, True] * (i % 2)) for i, text in enumerate(texts)]  # type: ignore[arg-type]
    return with_accelerator(pieces, [part for text in texts for part in (text, "")], key, writing)


def plurals_agree(known: Template, new: Template, writings: Writings) -> bool:
    """Whether the target language would leave its nouns alone when these numbers change."""

    def differ(one: Span, other: Span, writing: Writing) -> bool:
        texts, locale = (one.text, other.text), writing.locale
        counts = [int(text) if text.isdecimal() and len(text) < 19 else 1000 for text in texts]
        return bool(locale and locale.plural_form(counts[0]) != locale.plural_form(counts[1]))

    # A number that ought to have changed the source's words, and did not, counts nothing.
    return not any(
        differ(*slots, writings[1]) and not differ(*slots, writings[0])
        for slots in zip(known.slots, new.slots)
    )


def _fill(
    old: list[Span], translated: list[Span], new: list[Span], writings: Writings
) -> list[str] | None:
    """What to write in each slot of the translation."""
    changes: dict[str, list[tuple[Span, Span]]] = defaultdict(list)
    for before, after in zip(old, new, strict=True):
        changes[_identity(before)].append((before, after))
    texts, sources = [slot.text for slot in translated], dict[int, Span]()
    others = [slot for slot in translated if _identity(slot) not in changes]
    for identity, pairs in changes.items():
        places = [i for i, slot in enumerate(translated) if _identity(slot) == identity]
        if any(before.text != after.text for before, after in pairs):
            # Of two equal numbers, nothing says which went where.
            are_alike = pairs[0][0].kind is Kind.CODE or len({each.text for _, each in pairs}) == 1
            if len(places) != len(pairs) or not are_alike:
                return None
            if pairs[0][0].kind is not Kind.CODE and _is_unsafe(*pairs[0], others, writings):
                return None
            for place, (before, after) in zip(places, pairs):
                texts[place] = _as_separated(before.text, texts[place], after)
        sources |= {place: after for place, (_, after) in zip(places, pairs)}
    in_order = [slot.start for _, slot in sorted(sources.items()) if slot.ordered]
    has_changed = texts != [slot.text for slot in translated]
    return None if has_changed and any(a > b for a, b in itertools.pairwise(in_order)) else texts


def _is_unsafe(before: Span, after: Span, others: list[Span], writings: Writings) -> bool:
    """The translation's own numbers may follow from this one, and 1,500 may need to be 1.500."""
    if any(slot.kind is not Kind.CODE for slot in others):
        return True
    points = {get_decimal_symbol(writing.locale or "en") for writing in writings}
    return before.text.isdecimal() and not after.text.isdecimal() and len(points) > 1


def _identity(slot: Span) -> str:
    """A translation may write 1,000.5 as 1.000,5."""
    return slot.text if slot.kind is Kind.CODE else slot.text.replace(",", ".")


def _as_separated(before: str, translated: str, after: Span) -> str:
    swaps = after.kind is not Kind.CODE and before != translated
    return after.text.translate(str.maketrans(".,", ",.")) if swaps else after.text


def _final_mark(source: Template, writing: Writing, casing: CasingModel) -> str:
    if not (mark := source.mark):
        return ""
    piece = Piece(mark, mark, Span(0, 0, source.ending.strip(), Kind.MARK))
    punctuate([piece], casing.marks, writing)
    is_spaced = not writing.is_wide and casing.has_space(ANY_WORD, mark.replace(" ", ""))
    text = _OWN_MARKS.get(writing.language, {}).get(mark, piece.text)
    return casing.marks.get(f" {mark}", " ") * is_spaced + text
