"""A model of what tokenising throws away: the case of words, and the spaces between them.

Both halves are decision lists. A rule for a narrow context is kept only where the text disagrees
with the broader rule behind it, which keeps the model small.
"""

from __future__ import annotations

import itertools
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import TypeVar

from btgdecoder.errors import InputError
from btgdecoder.resources import INTERPRETER, UNLIMITED, Resources
from btgdecoder.storage.files import PathLike, read_binary, write_text
from btgdecoder.text.normalizing import HAN_CHARACTER, compose
from btgdecoder.text.tokenizing import Token, locate

FORMAT, VERSION = "btgdecoder casing", 1
_TRAINING_LINES = 300_000  # More would add time and memory, but hardly any accuracy.
_MAX_BYTES = 64 << 20  # Many times what those lines give.
_LEAST_LEAD = 2  # By how many sightings an exception must beat the rule.
_BYTES_A_COUNT = 350  # At the peak of learning from the counts. Measured.

_NO_SPACE_BEFORE = frozenset(".,;:!?)]}%/_")
_NO_SPACE_AFTER = frozenset("([{$#@/_\\")
_BEFORE_CAPITAL = frozenset('.!?:"')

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
        return self.word_spaces.get(f"{left} {right}", self._shapes_have_space(left, right))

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
        kind = str if name.startswith("forms") else bool
        if not isinstance(rules, dict) or not set(map(type, rules.values())) <= {kind}:
            raise unusable
    return model


def train_casing(
    lines: Iterable[str], language: str, output: PathLike, resources: Resources | None = None
) -> None:
    """Learn case and spacing from raw text in the target language, and write the model."""
    cased_pairs: Counter[tuple[str, str]] = Counter()
    gaps: Counter[tuple[str, str, bool]] = Counter()
    prefixes: Counter[tuple[str, bool]] = Counter()
    resources = resources or Resources(memory=UNLIMITED)
    for number, line in enumerate(itertools.islice(lines, _TRAINING_LINES), 1):
        tokens = list(locate(compose(line), language))
        words = [sys.intern(token.text.lower()) for token in tokens]
        spaces = [left.end < right.start for left, right in itertools.pairwise(tokens)]
        gaps.update(zip(words, words[1:], spaces))
        prefixes.update(
            (f"{mark} {after}", space)
            for before, mark, after, space in zip(words, words[1:], words[2:], spaces)
            if mark in "./_" and before[-1].isalnum()
        )
        cased_pairs.update(itertools.pairwise(_telling_forms(tokens)))
        held = _BYTES_A_COUNT * (len(cased_pairs) + len(gaps) + len(prefixes))
        if INTERPRETER + held > resources.memory:
            resources.fitting(held * _TRAINING_LINES // number, 0, "learning the case of words")

    model = CasingModel()
    _learn_case(model, cased_pairs)
    _learn_spaces(model, gaps)
    model.prefixes.update(_exceptions(((*key, n) for key, n in prefixes.items()), lambda _: False))
    with write_text(output) as stream:
        stored = {"format": FORMAT, "version": VERSION, "rules": asdict(model)}
        json.dump(stored, stream, ensure_ascii=False, indent=0, sort_keys=True)


def _telling_forms(tokens: list[Token]) -> list[str]:
    """The words, with "" for those whose case may be due to their place. None of a heading."""
    forms = [sys.intern(token.text) for token in tokens]
    long_words = [form for form in forms if len(form) > 3 and form[0].lower() != form[0].upper()]
    if len(long_words) > 2 and not any(word.islower() for word in long_words):
        return []
    for index, token in enumerate(tokens):
        before = tokens[index - 1] if index else Token(".", -1, -1)
        if before.text in _BEFORE_CAPITAL and (before.end < token.start or before.text == '"'):
            forms[index] = ""
    return [*forms, ""]


def _learn_case(model: CasingModel, pairs: Counter[tuple[str, str]]) -> None:
    forms = ((left.lower(), left, count) for (left, _), count in pairs.items() if left)
    model.forms.update(_exceptions(forms, lambda word: word, least_lead=1))

    def usual(word: str) -> str:
        return model.forms.get(word, word)

    varied = {left.lower() for left, _ in pairs if left != usual(left.lower())}
    seen = [(f"{a} {b}".lower(), a, b, count) for (a, b), count in pairs.items() if a and b]
    firsts = ((key, left, count) for key, left, _, count in seen if left.lower() in varied)
    seconds = ((key, right, count) for key, _, right, count in seen if right.lower() in varied)
    model.forms_before.update(_exceptions(firsts, lambda key: usual(key.split(" ")[0])))
    model.forms_after.update(_exceptions(seconds, lambda key: usual(key.split(" ")[1])))


def _learn_spaces(model: CasingModel, gaps: Counter[tuple[str, str, bool]]) -> None:
    # Each distinct pair counts once for its shapes, which are asked only about rare pairs.
    shapes = ((f"{_shape(a[-1])} {_shape(b[0])}", space, 1) for a, b, space in gaps)
    model.shape_spaces.update(_exceptions(shapes, _usually_spaced))
    marked = (
        (f"{left} {right}", space, count)
        for (left, right, space), count in gaps.items()
        if not (left[-1].isalnum() and right[0].isalnum())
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


def _shape(character: str) -> str:
    if HAN_CHARACTER.match(character):
        return "中"
    return "0" if character.isdigit() else "a" if character.isalpha() else character


def _usually_spaced(shapes: str) -> bool:
    left, right = shapes[0], shapes[2]
    return "中" not in shapes and left not in _NO_SPACE_AFTER and right not in _NO_SPACE_BEFORE
