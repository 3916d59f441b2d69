"""A map of phrase vectors in two dimensions."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.transforms import Bbox
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike, atomic_path

MOST_POINTS = 1000
_LONGEST_LABEL = 40
_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",  # The name under which Matplotlib finds the whole Noto collection.
    "Source Han Sans SC",
    "WenQuanYi Micro Hei",
    "PingFang SC",
    "Arial Unicode MS",
    "Microsoft YaHei",
)


def plot_vectors(
    path: PathLike, labels: Sequence[str], vectors: np.ndarray, groups: np.ndarray, seed: int
) -> None:
    """Draw the first MOST_POINTS vectors by t-SNE, coloured by group, as SVG or PNG."""
    if len(vectors) < 2:
        raise InputError("a plot needs two phrases or more")
    points = _project(vectors[:MOST_POINTS], seed)
    installed = [name for name in _CHINESE_FONTS if name in fontManager.get_font_names()]
    style: Any = {
        "font.family": ["DejaVu Sans", *installed, "sans-serif"],
        "svg.fonttype": "none",  # Text stays text, for the viewer to draw with its own fonts.
        "svg.hashsalt": "btgdecoder",
        "text.parse_math": False,
    }
    is_svg = Path(path).suffix.lower() == ".svg"
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore" if is_svg else "error", "Glyph .* missing")
        figure = Figure(figsize=(13, 9), dpi=120)
        axes = figure.add_axes((0.01, 0.01, 0.98, 0.98))
        axes.set_axis_off()
        axes.margins(0.08, 0.04)
        colors = matplotlib.colormaps["tab10"](groups[: len(points)] % 10)
        axes.scatter(points[:, 0], points[:, 1], s=12, c=colors, alpha=0.6, linewidths=0)
        try:
            _add_labels(axes, FigureCanvasAgg(figure), labels, points)
            with atomic_path(path) as scratch:
                figure.savefig(scratch, metadata={"Date": None} if is_svg else None)
        except UserWarning:
            problem = "no installed font has all the characters; write an .svg file instead"
            raise InputError(problem, path) from None


def _project(vectors: np.ndarray, seed: int) -> np.ndarray:
    perplexity = min(30, max(1, (len(vectors) - 1) / 3))
    with threadpool_limits(1):
        return TSNE(perplexity=perplexity, init="random", random_state=seed).fit_transform(vectors)


def _add_labels(
    axes: Axes, canvas: FigureCanvasAgg, labels: Sequence[str], points: np.ndarray
) -> None:
    """Label each point in turn, unless that would cover an earlier label."""
    axes.autoscale_view()
    taken: list[Bbox] = []
    for label, (x, y) in zip(labels, points):
        shown = "".join(c if c.isprintable() else "\ufffd" for c in label)
        if len(shown) > _LONGEST_LABEL:
            shown = shown[: _LONGEST_LABEL - 1] + "…"
        text = axes.text(x, y, shown, size=8, ha="center", va="bottom")
        box = text.get_window_extent(canvas.get_renderer()).padded(2)
        if box.count_overlaps(taken):
            text.remove()
        else:
            taken.append(box)
