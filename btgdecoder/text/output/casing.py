"""A model of what tokenising throws away: case, the spaces between words, and typography.

Case and spaces are decision lists. A rule for a narrow context is kept only where the text
disagrees with the broader rule behind it, which keeps the model small.
"""

from __future__ import annotations

import functools
import itertools
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import TypeVar

import regex

from btgdecoder.errors import InputError
from btgdecoder.resources import INTERPRETER, UNLIMITED, Resources
from btgdecoder.storage.files import PathLike, read_binary, write_text
from btgdecoder.text.accelerators import take_accelerator
from btgdecoder.text.literals import find_codes
from btgdecoder.text.output.typography import Typography
from btgdecoder.text.segmenting import Token
from btgdecoder.text.tokenizing import locate_with_codes
from btgdecoder.text.writing import UNSPACED_LETTER, Writing, writing_of

FORMAT, VERSION = "btgdecoder casing", 2  # Version 1 had no marks and no abbreviations.
ANY_WORD = "A"  # Other keys are in lower case.
_TRAINING_LINES = 300_000  # More would add time and memory, but hardly any accuracy.
_MAX_BYTES = 64 << 20  # Many times what those lines give.
_LEAST_LEAD = 2  # By how many sightings an exception must beat the rule.
_BYTES_A_COUNT = 350  # At the peak of learning from the counts. Measured.

_NO_SPACE_BEFORE = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}%/_]")
_NO_SPACE_AFTER = regex.compile(r"[\p{Ps}$#@/_\\¿¡]")
_BEFORE_CAPITAL = regex.compile(r'[\p{Sentence_Terminal}:"¿¡]|\. \. \.')
_WORD_PART = regex.compile(r"[\p{L}\p{M}\p{Cf}]")
_DOTTED = regex.compile(r"(?<![\w.])(\p{L}{1,8})\.(?= [\p{Ll}\d]|[,;)])")
_WORD = regex.compile(r"(\p{L}+)(\.?)")

Choice = TypeVar("Choice", str, bool)


@dataclass(frozen=True)
class CasingModel:
    """Keys are lower-case words, or two with a space between. Empty, it knows the basics."""

    forms: dict[str, str] = field(default_factory=dict)
    forms_after: dict[str, str] = field(default_factory=dict)  # Of the second word of the key.
    forms_before: dict[str, str] = field(default_factory=dict)  # Of the first.
    shape_spaces: dict[str, bool] = field(default_factory=dict)
    word_spaces: dict[str, bool] = field(default_factory=dict)
    prefixes: dict[str, bool] = field(default_factory=dict)  # Is a space put before ". net"?
    marks: dict[str, str] = field(default_factory=dict)  # As `Typography` gives them.
    abbreviations: dict[str, bool] = field(default_factory=dict)  # Of the source language.

    def form(self, before: str, word: str, after: str) -> str:
        """How `word` is written inside a sentence, between these two."""
        return (
            self.forms_before.get(f"{word} {after}")
            or self.forms_after.get(f"{before} {word}")
            or self.forms.get(word, word)
        )

    def has_space(self, left: str, right: str, after: str = "") -> bool:
        """Is there a space between `left` and `right`, when `after` comes next?"""
        if left[-1].isalnum() and self.prefixes.get(f"{right} {after}"):
            return True
        if right[0] == "'" and right[1:].isalpha():  # An ending, as of %s's.
            return False
        known = self.word_spaces.get(f"{left} {right}")
        return self._shapes_have_space(left, right) if known is None else known

    def _shapes_have_space(self, left: str, right: str) -> bool:
        shapes = f"{_shape(left[-1])} {_shape(right[0])}"
        return self.shape_spaces.get(shapes, _usually_spaced(shapes))


def load_casing(path: PathLike) -> CasingModel:
    unusable = InputError("is not a casing model; use the one that btg train wrote", path)
    with read_binary(path) as stream:
        try:
            data = stream.read(_MAX_BYTES + 1)
            if len(data) > _MAX_BYTES:
                raise unusable
            stored = json.loads(data)
            if stored["format"] != FORMAT:
                raise unusable
            if stored["version"] > VERSION:
                raise InputError("was written by a newer btgdecoder; upgrade to read it", path)
            model = CasingModel(**stored["rules"])
        except (ValueError, KeyError, TypeError, RecursionError, MemoryError):
            raise unusable from None
    for name, rules in vars(model).items():
        kind = str if name.startswith(("forms", "marks")) else bool
        if not isinstance(rules, dict) or not set(map(type, rules.values())) <= {kind}:
            raise unusable
    return model


def train_casing(
    lines: Iterable[str],
    language: str,
    output: PathLike,
    resources: Resources | None = None,
    sources: Iterable[str] = (),
) -> None:
    """Learn from raw text in the target language, and write the model.

    From `sources`, in the source language, it learns which full stops end no sentence.
    """
    cased_pairs: Counter[tuple[str, str]] = Counter()
    gaps: Counter[tuple[str, str, bool]] = Counter()
    prefixes: Counter[tuple[str, bool]] = Counter()
    resources, writing = resources or Resources(memory=UNLIMITED), writing_of(language)
    model, typography = CasingModel(), Typography(language)
    for number, line in enumerate(itertools.islice(lines, _TRAINING_LINES), 1):
        line, _ = take_accelerator(line)
        typography.read(line)
        codes = find_codes(line)
        tokens = locate_with_codes(line, writing, codes, ["" if c.silent else "\0" for c in codes])
        words = [sys.intern(_key(token.text, writing)) for token in tokens]
        spaces = [left.end < right.start for left, right in itertools.pairwise(tokens)]
        gaps.update(gap for gap in zip(words, words[1:], spaces) if gap[0] and gap[1])
        prefixes.update(
            (f"{mark} {after}", space)
            for before, mark, after, space in zip(words, words[1:], words[2:], spaces)
            if mark in (".", "/", "_") and before[-1:].isalnum()
        )
        cased_pairs.update(itertools.pairwise(_telling_forms(tokens)))
        held = _BYTES_A_COUNT * (len(cased_pairs) + len(gaps) + len(prefixes))
        if INTERPRETER + held > resources.memory:
            resources.fitting(held * _TRAINING_LINES // number, 0, "learning the case of words")

    model.marks.update(typography.marks())
    model.abbreviations.update(dict.fromkeys(_abbreviations(sources), True))
    _learn_case(model, cased_pairs, writing)
    _learn_spaces(model, gaps)
    model.prefixes.update(_exceptions(((*key, n) for key, n in prefixes.items()), lambda _: False))
    with write_text(output) as stream:
        stored = {"format": FORMAT, "version": VERSION, "rules": asdict(model)}
        json.dump(stored, stream, ensure_ascii=False, indent=0, sort_keys=True)


def _key(text: str, writing: Writing) -> str:
    return ANY_WORD if text == "\0" else writing.lower(text).replace(" ", "")


def _abbreviations(lines: Iterable[str]) -> list[str]:
    """The words that nearly always have a full stop, even where the sentence goes on."""
    within: Counter[str] = Counter()
    counts: Counter[tuple[str, str]] = Counter()
    for line in itertools.islice(lines, _TRAINING_LINES // 6):
        within.update(_DOTTED.findall(line))
        counts.update(_WORD.findall(line.lower()))
    words = {word.lower() for word in within}
    return [word for word in words if counts[word, "."] >= max(2, 5 * counts[word, ""])]


def _telling_forms(tokens: list[Token]) -> list[str]:
    """The words, with "" for those whose case may be due to their place. None of a heading."""
    tokens = [token for token in tokens if token.text]
    forms = [sys.intern(token.text.strip("\0").replace(" ", "")) for token in tokens]
    long_words = [form for form in forms if len(form) > 3 and form[0].lower() != form[0].upper()]
    if len(long_words) > 2 and not any(word.islower() for word in long_words):
        return []
    for index, token in enumerate(tokens):
        before = tokens[index - 1] if index else Token(".", -1, -1)
        if before.text[0].isalpha() or not _BEFORE_CAPITAL.fullmatch(before.text):
            continue
        # No place explains the later capitals of GitHub or E-Mail.
        has_more = token.text[1:] != token.text[1:].lower() and not token.text.isupper()
        if (before.end < token.start or before.text in '"¿¡') and not has_more:
            forms[index] = ""
    return [*forms, ""]


def _learn_case(model: CasingModel, pairs: Counter[tuple[str, str]], writing: Writing) -> None:
    lower = writing.lower
    forms = ((lower(left), left, count) for (left, _), count in pairs.items() if left)
    model.forms.update(_exceptions(forms, lambda word: word, least_lead=1))

    def usual(word: str) -> str:
        return model.forms.get(word, word)

    varied = {lower(left) for left, _ in pairs if left != usual(lower(left))}
    seen = [(lower(f"{a} {b}"), a, b, count) for (a, b), count in pairs.items() if a and b]
    firsts = ((key, left, count) for key, left, _, count in seen if lower(left) in varied)
    seconds = ((key, right, count) for key, _, right, count in seen if lower(right) in varied)
    model.forms_before.update(_exceptions(firsts, lambda key: usual(key.split(" ")[0])))
    model.forms_after.update(_exceptions(seconds, lambda key: usual(key.split(" ")[1])))


def _learn_spaces(model: CasingModel, gaps: Counter[tuple[str, str, bool]]) -> None:
    # Each distinct pair counts once for its shapes, which are asked only about rare pairs.
    shapes = ((f"{_shape(a[-1])} {_shape(b[0])}", space, 1) for a, b, space in gaps)
    model.shape_spaces.update(_exceptions(shapes, _usually_spaced))
    marked = (
        (f"{left} {right}", space, count)
        for (left, right, space), count in gaps.items()
        if ANY_WORD in (left, right) or not {_shape(left[-1]), _shape(right[0])} <= {"a", "0"}
    )
    model.word_spaces.update(_exceptions(marked, lambda key: model.has_space(*key.split(" "))))


def _exceptions(
    sightings: Iterable[tuple[str, Choice, int]],
    rule: Callable[[str], Choice],
    least_lead: int = _LEAST_LEAD,
) -> dict[str, Choice]:
    """The commonest choice in each context, where it clearly beats the choice of `rule`."""
    counts: dict[str, dict[Choice, int]] = defaultdict(dict)
    for context, choice, count in sightings:
        counts[context][choice] = counts[context].get(choice, 0) + count
    exceptions = {}
    for context, choices in counts.items():
        best = max(choices, key=choices.__getitem__)
        if choices[best] - choices.get(rule(context), 0) >= least_lead:
            exceptions[context] = best
    return exceptions


@functools.cache
def _shape(character: str) -> str:
    if UNSPACED_LETTER.match(character):
        return "中"
    return "0" if character.isdigit() else "a" if _WORD_PART.match(character) else character


@functools.cache
def _usually_spaced(shapes: str) -> bool:
    left, right = shapes[0], shapes[2]
    return not ("中" in shapes or _NO_SPACE_AFTER.match(left) or _NO_SPACE_BEFORE.match(right))
