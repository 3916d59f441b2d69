"""A comparison as one HTML page, which needs no other file and runs no script."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from html import escape

import numpy as np

from btgdecoder.documents.languages import HAN
from btgdecoder.evaluation.comparison import Comparison, Result
from btgdecoder.evaluation.plots import bleu_by_length, outcomes_by_length
from btgdecoder.evaluation.report import (
    Table,
    length_table,
    notes,
    score_table,
    signature_lines,
    verdict,
)

EXAMPLES = 10
_MOST_PIECES_MARKED = 1000  # Finding differences takes quadratic time.
_PIECE = re.compile(rf"\s*(?:[^\W{HAN}]+|\S)")

_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Comparison of translations</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2127; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin: 2.5rem 0 .3rem; padding-top: 1rem; border-top: 1px solid #d5d9de }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .6rem; border-bottom: 1px solid #e6e8eb; text-align: right;
         white-space: nowrap }
th:first-child, td:first-child { text-align: left; white-space: normal; min-width: 7rem }
figure { margin: 1rem 0; flex: 0 1 38rem }
svg { width: 100%; max-width: 38rem; height: auto }
summary { font-weight: 600; margin-top: 1rem; cursor: pointer }
dl { display: grid; grid-template-columns: 8.5rem 1fr; gap: .1rem .6rem; margin: .6rem 0;
     padding: .6rem .8rem; background: #f6f7f9; border-radius: 6px }
dt, figcaption, footer { color: #59616b }
dd { margin: 0; white-space: pre-wrap }
mark { background: #ffe9a8; color: inherit }
footer { margin-top: 2.5rem; font-size: 13px }
.scroll { overflow-x: auto }
.beside { display: flex; flex-wrap: wrap; gap: 0 1.5rem; align-items: center }
@media (max-width: 32rem) { dl { grid-template-columns: 1fr } }
</style>
"""


def render_html(comparison: Comparison) -> str:
    """The page that `btg compare --html` writes."""
    scores = score_table(comparison)
    for number, row in enumerate(scores[1:], 1):
        row[0] = f"{number}. {row[0]}"
    parts = [
        "<h1>Comparison of translations</h1>",
        f"<p>Sentences: {len(comparison.references):,}. System 1 is the baseline.</p>",
        _table(scores),
        *(f"<p>{escape(line)}</p>" for line in notes(comparison)),
        _figure(bleu_by_length(comparison), "BLEU by sentence length"),
    ]
    for number, system in enumerate(comparison.systems[1:], 2):
        parts += _against_baseline(comparison, system, number)
    parts.append(f"<footer>{'<br>'.join(map(escape, signature_lines(comparison)))}</footer>")
    return _HEAD + "\n".join(parts) + "\n</html>\n"


def _against_baseline(comparison: Comparison, system: Result, number: int) -> Iterator[str]:
    baseline = comparison.systems[0]
    yield f"<h2>System {number} against system 1</h2>"
    yield f"<p>{escape(verdict(system, baseline))}</p>"
    plot = _figure(outcomes_by_length(comparison, system), "Wins and losses in sentence BLEU")
    yield f'<div class="beside">{plot}{_table(length_table(comparison, system))}</div>'
    gains = np.round(system.scores.sentence_bleu - baseline.scores.sentence_bleu, 9)
    for title, margins in [("Largest wins", gains), ("Largest losses", -gains)]:
        largest = [
            row for row in np.argsort(-margins, kind="stable")[:EXAMPLES] if margins[row] > 0
        ]
        examples = "\n".join(_example(comparison, system, number, row) for row in largest)
        yield f"<details open><summary>{title}</summary>{examples or '<p>None.</p>'}</details>"


def _example(comparison: Comparison, system: Result, number: int, row: int) -> str:
    baseline = comparison.systems[0]
    before, after = _mark_differences(baseline.output[row], system.output[row])
    entries = [
        (f"Line {row + 1}", escape(comparison.source[row] if comparison.source else "")),
        *(("Reference", escape(reference)) for reference in comparison.references[row]),
        (f"System 1 · {baseline.scores.sentence_bleu[row]:.1f}", before),
        (f"System {number} · {system.scores.sentence_bleu[row]:.1f}", after),
    ]
    terms = "".join(f'<dt>{label}</dt><dd dir="auto">{text}</dd>' for label, text in entries)
    return f"<dl>{terms}</dl>"


def _mark_differences(first: str, second: str) -> tuple[str, str]:
    """Both texts as HTML, with the words that they do not share marked."""
    left, right = _PIECE.findall(first.strip()), _PIECE.findall(second.strip())
    if max(len(left), len(right)) > _MOST_PIECES_MARKED:
        return escape(first), escape(second)
    words = [[piece.strip() for piece in pieces] for pieces in (left, right)]
    edits = difflib.SequenceMatcher(None, words[0], words[1], autojunk=False).get_opcodes()
    return (
        "".join(_run(left[start:end], edit) for edit, start, end, _, _ in edits),
        "".join(_run(right[start:end], edit) for edit, _, _, start, end in edits),
    )


def _run(pieces: list[str], edit: str) -> str:
    text = escape("".join(pieces))
    words = text.lstrip()
    if edit == "equal" or not words:
        return text
    return f"{text.removesuffix(words)}<mark>{words}</mark>"


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    rows = [row(table[0], "th"), *(row(cells, "td") for cells in table[1:])]
    return f'<div class="scroll"><table>{"".join(rows)}</table></div>'


def _figure(svg: str, caption: str) -> str:
    return f"<figure><figcaption>{caption}</figcaption>{svg}</figure>"
