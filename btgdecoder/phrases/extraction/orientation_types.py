"""The types of lexicalized reordering model, by the names that Moses gives them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from btgdecoder.errors import InputError

# Each set is in the order of a table's columns. Left and right say where the later of two target
# phrases lies in the source, so a monotone step goes right.
ORIENTATION_SETS = {
    "msd": ("monotone", "swap", "discontinuous"),
    "mslr": ("monotone", "swap", "discontinuous-left", "discontinuous-right"),
    "monotonicity": ("monotone", "non-monotone"),
    "leftright": ("right", "left"),
}
ORIENTATIONS = "msd", "leftright"  # The sets that a neural model can have.

_CHOICES = {
    "unit": ("wbe", "phrase", "hier"),
    "orientations": tuple(ORIENTATION_SETS),
    "direction": ("backward", "forward", "bidirectional"),
    "conditioning": ("fe", "f"),
}
_FIELD_OF = {choice: field for field, choices in _CHOICES.items() for choice in choices}
_SYNONYMS = {"unidirectional": "backward"}
_DEFAULTS = {"unit": "wbe", "direction": "backward"}
_SEPARATE_SCORES = "allff"  # What we always do. Its opposite, collapseff, is refused.


@dataclass(frozen=True)
class LexicalizedType:
    """How orientations are counted, and so what a reordering table's columns mean.

    `unit` is what a phrase's neighbour is: an aligned word, a phrase, or a block of any length.
    A backward score is for a phrase's orientation to the phrase before it, and a forward score
    for the next phrase's orientation to it. Scores depend on the pair (`fe`) or its source (`f`).
    """

    unit: Literal["wbe", "phrase", "hier"]
    orientations: str  # A key of ORIENTATION_SETS.
    direction: Literal["backward", "forward", "bidirectional"]
    conditioning: Literal["fe", "f"]

    @classmethod
    def parse(cls, name: str) -> LexicalizedType:
        """As in Moses, the parts may come in any order, and wbe and backward may be left out."""
        fields: dict[str, Any] = {}
        for written in name.split("-"):
            part = _SYNONYMS.get(written, written)
            if part == _SEPARATE_SCORES:
                continue
            if part not in _FIELD_OF:
                raise _refusal(name, f"has the unsupported part {written!r}")
            if (earlier := fields.setdefault(_FIELD_OF[part], part)) != part:
                raise _refusal(name, f"has both {earlier} and {part}")
        fields = _DEFAULTS | fields
        for field, choices in _CHOICES.items():
            if field not in fields:
                raise _refusal(name, f"lacks {' or '.join(choices)}")
        return cls(**fields)

    def __str__(self) -> str:
        return f"{self.unit}-{self.orientations}-{self.direction}-{self.conditioning}"

    @property
    def directions(self) -> tuple[str, ...]:
        return ("backward", "forward") if self.direction == "bidirectional" else (self.direction,)

    @property
    def score_names(self) -> tuple[str, ...]:
        """A name for each of the table's columns, such as `backward-swap`."""
        orientations = ORIENTATION_SETS[self.orientations]
        return tuple(f"{way}-{name}" for way in self.directions for name in orientations)

    @property
    def width(self) -> int:
        return len(self.score_names)

    def wrong_width(self, found: int) -> str:
        """The message for a table that has another number of scores."""
        return f"has {found} scores, but {self} has {self.width}; give the type it was trained as"


def _refusal(name: str, problem: str) -> InputError:
    pattern = "-".join(f"{{{','.join(choices)}}}" for choices in _CHOICES.values())
    return InputError(
        f"the reordering type {name!r} {problem}; "
        f"expected {pattern}, such as wbe-msd-bidirectional-fe"
    )
