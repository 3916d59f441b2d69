"""A comparison's plots, as SVG. Systems appear by number, so no user's text is ever drawn."""

from __future__ import annotations

import io

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from btgdecoder.evaluation.comparison import Comparison, Result

_OUTCOME_COLOURS = {"Wins": "#1b7f4b", "Ties": "#b5b9c0", "Losses": "#c2432f"}
_MARKERS = "os^Dv<>"


def bleu_by_length(comparison: Comparison) -> str:
    axes = new_axes(f"{comparison.length_of.capitalize()} words", "BLEU")
    for index, system in enumerate(comparison.systems):
        scores = [system.scores.corpus(sentences).score for sentences in comparison.bins.values()]
        axes.plot(scores, marker=marker(index), label=f"System {index + 1}")
    axes.set_xticks(range(len(comparison.bins)), comparison.bins)
    return to_svg(axes)


def outcomes_by_length(comparison: Comparison, system: Result) -> str:
    axes = new_axes(f"{comparison.length_of.capitalize()} words", "Sentences")
    counts = np.array([comparison.outcomes(system, rows) for rows in comparison.bins.values()])
    places = np.arange(len(counts))
    for index, (label, colour) in enumerate(_OUTCOME_COLOURS.items()):
        axes.bar(places + 0.27 * (index - 1), counts[:, index], 0.27, label=label, color=colour)
    axes.set_xticks(places, comparison.bins)
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    return to_svg(axes)


def new_axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(6.4, 3.4), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e6e8eb")
    axes.set_axisbelow(True)
    return axes


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def to_svg(axes: Axes) -> str:
    """The finished plot, with its legend, as an `svg` element."""
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    drawing = io.StringIO()
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    # A fixed salt makes the elements' ids, and so the file, the same every time.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "btgdecoder"}):
        axes.figure.canvas.print_figure(drawing, format="svg", metadata=no_metadata)
    return drawing.getvalue()[drawing.getvalue().index("<svg") :]
