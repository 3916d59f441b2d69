"""The scores of whatever has finished, and the tables and plots that reports are made of."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from btgdecoder.evaluation.plots import to_svg
from btgdecoder.evaluation.significance import p_value
from btgdecoder.storage.files import write_text
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.corpus import require_parallel
from tools.experiments.folder import Folder, TestSet
from tools.experiments.rows import Row
from tools.experiments.scoring import corpus_bleu, statistics


class Results:
    def __init__(self, folder: Folder, sets: Sequence[TestSet]) -> None:
        self.folder, self.sets = folder, sets
        self.tests = sets[1:] or sets
        self._statistics: dict[Path, np.ndarray] = {}

    def best(self, systems: Sequence[Row]) -> Row | None:
        """By development BLEU, over the seeds that all the finished systems share."""
        dev = self.sets[0]
        seeds = {row: set(found) for row in systems if (found := self.folder.seeds(row, dev))}
        shared = set.intersection(*seeds.values()) if seeds else set()

        def score(row: Row) -> float:
            chosen = sorted(shared or seeds[row])
            return np.mean([corpus_bleu(self._statistics_of(row, seed, dev)) for seed in chosen])

        return max(seeds, key=score, default=None)

    def bleu_table(self, systems: Sequence[Row], baseline: Row) -> str:
        heading = ["System", "Seeds", *(f"`{test.name}`" for test in self.sets)]
        heading += [f"Against {baseline.label} on `{test.name}`" for test in self.tests]
        body = []
        for row in systems:
            scores = [self.scores(row, test) for test in self.sets]
            if any(scores):
                seeds = "-".join(map(str, sorted({len(some) for some in scores if some})))
                gains = [self.gain(row, baseline, test) for test in self.tests]
                body.append([row.label, seeds, *map(mean, scores), *gains])
        return markdown(heading, body)

    def gain(self, row: Row, baseline: Row, test: TestSet) -> str:
        seeds = self.shared_seeds(row, baseline, test)
        if row == baseline or not seeds:
            return ""
        ours, theirs = (
            [self._statistics_of(one, seed, test) for seed in seeds] for one in (row, baseline)
        )
        gain = np.mean([corpus_bleu(one) - corpus_bleu(other) for one, other in zip(ours, theirs)])
        return f"{gain:+.2f}, p = {p_value(np.sum(theirs, axis=0), np.sum(ours, axis=0)):.4f}"

    def shared_seeds(self, row: Row, other: Row, test: TestSet) -> list[int]:
        return sorted(set(self.folder.seeds(row, test)) & set(self.folder.seeds(other, test)))

    def scores(self, row: Row, test: TestSet) -> list[float]:
        return [
            corpus_bleu(self._statistics_of(row, seed, test))
            for seed in self.folder.seeds(row, test)
        ]

    def _statistics_of(self, row: Row, seed: int, test: TestSet) -> np.ndarray:
        path = self.folder.output(row, seed, test)
        if path not in self._statistics:
            self._statistics[path] = statistics(self.output(row, seed, test), test)
        return self._statistics[path]

    def output(self, row: Row, seed: int, test: TestSet) -> list[str]:
        self.folder.check(row, {f"{test.name} set": test.digest})
        lines = list(read_lines(path := self.folder.output(row, seed, test)))
        require_parallel((test.name, len(test.sources)), (path, len(lines)))
        return lines

    def plot(self, axes: Axes, name: str, description: str) -> str:
        with write_text(self.folder.path / name) as file:
            file.write(to_svg(axes))
        return f"![{description}]({name})"


def mean(scores: Sequence[float]) -> str:
    if len(scores) < 2:
        return "".join(f"{score:.2f}" for score in scores)
    return f"{np.mean(scores):.2f} ± {np.std(scores, ddof=1):.2f}"


def markdown(heading: Sequence[str], body: Sequence[Sequence[str]]) -> str:
    rule = ["---", *["--:"] * (len(heading) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, rule, *body]) if body else ""
