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


@dataclass(frozen=True)
class Row:
    """A system, to be tuned once for each seed.

    With a parent, it starts from the parent's tuned weights, followed by `new_weights`. Without
    one, it starts from the defaults, with `new_weights` as its reordering weights if there are any.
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

    def variant(self, suffix: str, label: str, **changes: object) -> Row:
        return replace(self, name=self.name + suffix, label=label, parent=self, **changes)


def _trained(name: str, label: str, model: str, architecture: str | None = None) -> Row:
    return Row(name, label, (Classifier(name, model, architecture),))


MAXENT = _trained("maxent", "MaxEnt", "maxent")
CONTEXT = _trained("context", "MaxEnt with context", "maxent", "context")
PAPER = _trained("paper", "The paper's network", "neural", "paper")
NEURAL = _trained("neural", "Neural", "neural")
MONOTONE = Row("monotone", "Monotone", flat=True, monotone=True)
# At the default weight, the search prunes every inversion before tuning can see one.
FLAT = Row("flat", "Flat", flat=True, new_weights=(2.0,))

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
