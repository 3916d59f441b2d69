"""A comparison as tables, and as text for the terminal."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection

from btgdecoder.evaluation.comparison import Comparison, Result

Table = list[list[str]]  # The first row is the heading.

SIGNIFICANT = 0.05
_SIGNATURE_LABELS = {"bleu": "BLEU", "chrf": "chrF", "p_value": "p"}


def render_text(comparison: Comparison) -> str:
    """The report that `btg compare` prints."""
    baseline, *others = comparison.systems
    blocks = [_align(score_table(comparison))]
    if said := notes(comparison):
        blocks.append("\n".join(map(_one_line, said)))
    for system in others:
        heading = _one_line(verdict(system, baseline))
        blocks.append(f"{heading}\n{_align(length_table(comparison, system))}")
    blocks.append("\n".join(signature_lines(comparison)))
    return "\n\n".join(blocks) + "\n"


def notes(comparison: Comparison) -> list[str]:
    """What the scores do not tell."""
    return [
        f"{system.name} knew a sentence in {system.matches:,} of the lines; "
        f"without exact matches its BLEU is {system.machine_bleu:.2f}."
        for system in comparison.systems
        if system.matches
    ] + list(comparison.differences)


def render_unseen(comparison: Comparison, seen: Collection[int]) -> str:
    """How many sentences the systems were trained or tuned on, and the scores without them."""
    count = len(comparison.references)
    unseen = sorted(set(range(count)).difference(seen))
    text = f"{len(seen):,} of the {count:,} test lines were seen in training or tuning."
    if seen and any(comparison.references[row] for row in unseen):
        text += f" Without them:\n{_align(score_table(comparison.only(unseen)))}"
    return text + "\n"


def score_table(comparison: Comparison) -> Table:
    rows = [["System", "BLEU", "chrF", "Length ratio", "BLEU gain", "p"]]
    for system in comparison.systems:
        scores = [f"{system.bleu:.2f}", f"{system.chrf:.2f}", f"{system.length_ratio:.3f}"]
        gain = system.bleu - comparison.systems[0].bleu
        test = ["", ""] if system.p_value is None else [f"{gain:+.2f}", f"{system.p_value:.4f}"]
        rows.append([system.name, *scores, *test])
    return rows if len(comparison.systems) > 1 else [row[:-2] for row in rows]


def length_table(comparison: Comparison, system: Result) -> Table:
    """The sentences that a system wins, ties and loses against the baseline, by sentence BLEU."""
    rows = [[f"{comparison.length_of.capitalize()} words", "Wins", "Ties", "Losses"]]
    for label, sentences in comparison.bins.items():
        rows.append([label, *map(str, comparison.outcomes(system, sentences))])
    return [*rows, ["all", *map(str, comparison.outcomes(system))]]


def verdict(system: Result, baseline: Result) -> str:
    if system.p_value is None or system.p_value >= SIGNIFICANT:
        return f"{system.name} does not differ significantly from {baseline.name}."
    direction = "better" if system.bleu > baseline.bleu else "worse"
    level = 0.01 if system.p_value < 0.01 else SIGNIFICANT
    return f"{system.name} is {direction} than {baseline.name} (p < {level})."


def signature_lines(comparison: Comparison) -> list[str]:
    shown = [key for key in comparison.signatures if key != "p_value" or comparison.systems[1:]]
    return [f"{_SIGNATURE_LABELS[key]}: {comparison.signatures[key]}" for key in shown]


def _align(table: Table) -> str:
    rows = [[_one_line(cell) for cell in row] for row in table]
    widths = [max(map(_width, column)) for column in zip(*rows)]
    lines = []
    for name, *numbers in rows:
        cells = [name + " " * (widths[0] - _width(name)), *map(str.rjust, numbers, widths[1:])]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    """In the columns of a terminal, where a Chinese character takes two."""
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
