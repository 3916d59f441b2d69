"""The systems that the experiments compare. Each list is in order of priority."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Classifier:
    name: str
    model: str
    architecture: str | None = None
    max_examples: int | None = None
    orientations: str | None = None  # For the stack search.
    pretrained: bool = False  # Whether its word vectors start from the user's.


@dataclass(frozen=True)
class Row:
    """A system, to be tuned once for each seed.

    With a parent, it starts from the parent's tuned weights, followed by `new_weights`. Without
    one, it starts from the defaults.
    """

    name: str
    label: str
    classifiers: tuple[Classifier, ...] = ()
    flat: bool = False  # Whether the flat model follows the classifiers.
    monotone: bool = False
    limited: bool = False  # Whether `max_inversion` is chosen on the development set.
    parent: Row | None = None
    new_weights: tuple[float, ...] = ()
    silenced: int | None = None  # A reordering score whose weight is held at 0.
    stack: bool = False  # The stack search, with the distance model before any other.
    table: str | None = None  # The type of a lexicalized model.

    def variant(self, suffix: str, label: str, **changes: object) -> Row:
        return replace(self, name=self.name + suffix, label=label, parent=self, **changes)


def _trained(name: str, label: str, model: str, architecture: str | None = None) -> Row:
    return Row(name, label, (Classifier(name, model, architecture),))


MAXENT = _trained("maxent", "MaxEnt", "maxent")
CONTEXT = _trained("context", "MaxEnt with context", "maxent", "context")
PAPER = _trained("paper", "The paper's network", "neural", "paper")
NEURAL = _trained("neural", "Neural", "neural")
MONOTONE = Row("monotone", "Monotone", flat=True, monotone=True)
FLAT = Row("flat", "Flat", flat=True)

MAIN = [MAXENT, NEURAL, PAPER, FLAT, MONOTONE, CONTEXT]
VARIED = [MAXENT, PAPER, NEURAL]
CLASSIFIED = [MAXENT, CONTEXT, PAPER]  # Trained on examples, with some sentences held out.

# With the phrase penalty, the flat score spans a count of inversions.
COUNTING = MAXENT.variant("+count", "MaxEnt + inversion count", flat=True, new_weights=(0.0,))
COMBINED = NEURAL.variant(
    "+maxent",
    "Neural + MaxEnt",
    classifiers=NEURAL.classifiers + MAXENT.classifiers,
    new_weights=(0.5,),
)

ORIENTATIONS = {"msd": "MSD", "leftright": "left/right"}
_UNITS = {"wbe": "Word-based", "phrase": "Phrase-based", "hier": "Hierarchical"}
_NETWORKS = {"paper": "The paper's network", "encoder": "Neural"}


def _lexicalized(unit: str, orientations: str) -> Row:
    name, label = f"{unit}-{orientations}", f"{_UNITS[unit]}, {ORIENTATIONS[orientations]}"
    return Row(name, label, stack=True, table=f"{name}-bidirectional-fe")


def _orienting(architecture: str, orientations: str, pretrained: bool = False) -> Row:
    name = f"{architecture}-{orientations}" + "-pretrained" * pretrained
    label = f"{_NETWORKS[architecture]}, {ORIENTATIONS[orientations]}" + ", pretrained" * pretrained
    classifier = Classifier(name, "neural", architecture, None, orientations, pretrained)
    return Row(name, label, (classifier,), stack=True)


DISTANCE = Row("distance", "Distance", stack=True)
LEXICALIZED = [_lexicalized(unit, classes) for classes in ORIENTATIONS for unit in _UNITS]
ORIENTING = [_orienting(network, classes) for network in _NETWORKS for classes in ORIENTATIONS]
STACK = [DISTANCE, *LEXICALIZED, *ORIENTING]
# Each with its counterpart, whose word vectors start at random.
PRETRAINED = {
    _orienting("paper", classes, pretrained=True): _orienting("paper", classes)
    for classes in ORIENTATIONS
}


def limited(row: Row) -> Row:
    return row.variant("-limit", f"{row.label}, limited", limited=True)


def without_each(scores: Sequence[str]) -> list[Row]:
    """The neural system without each of its scores in turn."""
    return [
        NEURAL.variant(f"-without-{score}", f"Neural without `{score}`", silenced=index)
        for index, score in enumerate(scores)
    ]


def sampled(row: Row, examples: int) -> Row:
    """The system with a classifier trained on fewer examples."""
    (full,) = row.classifiers
    small = replace(full, name=f"{full.name}-{examples}", max_examples=examples)
    return row.variant(f"-{examples}", row.label, classifiers=(small,))
