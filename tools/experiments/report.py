"""Markdown tables and SVG plots of whatever has finished."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from btgdecoder.evaluation.lengths import length_bins, outcomes
from btgdecoder.evaluation.metrics import Metrics
from btgdecoder.evaluation.plots import marker, new_axes, to_svg
from btgdecoder.evaluation.significance import TRIALS, p_value
from btgdecoder.files import write_text
from btgdecoder.reordering.dataset import Accuracy
from btgdecoder.text.corpus import require_parallel
from btgdecoder.text.lines import read_lines
from tools.experiments import rows
from tools.experiments.folder import Folder, TestSet, read_record
from tools.experiments.rows import CONTEXT, FLAT, MAXENT, MONOTONE, NEURAL, PAPER, Row
from tools.experiments.scoring import corpus_bleu, statistics

_METHOD = (
    "BLEU is lower-cased, on tokenised text: the mean ± the standard deviation over MERT seeds. "
    f"p is from approximate randomisation with {TRIALS:,} trials, over the seeds that two systems "
    "share; all of a sentence's translations are swapped together."
)


class Report:
    def __init__(self, folder: Folder, sets: Sequence[TestSet]) -> None:
        self.folder, self.sets = folder, sets
        self.tests = sets[1:] or sets
        self._statistics: dict[Path, np.ndarray] = {}

    def write(self) -> Path:
        sections = {
            "Table 1: BLEU": self._main(),
            "A limit on inversions": self._limits(),
            "Table 2: sentences won, tied and lost against MaxEnt": self._outcomes(),
            "Figure 4: accuracy by the summed length of the source blocks": self._accuracy(),
            "Table 3: BLEU by the number of training examples": self._sizes(),
            "What each score is worth": self._ablations(),
        }
        blocks = ["# Experiments", _METHOD]
        for title, section in sections.items():
            if finished := list(filter(None, section)):
                blocks += [f"## {title}", *finished]
        with write_text(path := self.folder.path / "results.md") as file:
            file.write("\n\n".join(blocks) + "\n")
        return path

    def _main(self) -> Iterator[str]:
        yield self._bleu_table([MONOTONE, FLAT, MAXENT, CONTEXT, PAPER, NEURAL], MAXENT)

    def _limits(self) -> Iterator[str]:
        tried = {row: read_record(self.folder.limits(rows.limited(row))) for row in rows.VARIED}
        tried = {row: scores for row, scores in tried.items() if scores}
        if not tried:
            return
        limits = sorted({limit for scores in tried.values() for limit in scores}, key=int)
        body = [
            [row.label, *(f"{scores[limit]:.2f}" if limit in scores else "" for limit in limits)]
            + [_mean(self._scores(row, self.sets[0])[:1]), max(scores, key=scores.__getitem__)]
            for row, scores in tried.items()
        ]
        yield "`dev` BLEU by `max_inversion`, with the first seed's weights:"
        yield _markdown(["System", *limits, "None", "Chosen"], body)
        yield "Tuned again with the chosen limit:"
        both = [one for row in rows.VARIED for one in (row, rows.limited(row))]
        yield self._bleu_table(both, rows.limited(MAXENT))

    def _outcomes(self) -> Iterator[str]:
        for test in self.tests:
            systems = [row for row in (PAPER, NEURAL) if self._shared_seeds(row, MAXENT, test)]
            if not systems:
                continue
            bins = length_bins([" ".join(source.words) for source in test.sources])
            bins["all"] = np.arange(len(test.sources))
            columns = [self._outcome_column(row, test, list(bins.values())) for row in systems]
            yield f"On `{test.name}`, by sentence BLEU, averaged over seeds:"
            yield _markdown(
                ["Source words", *(row.label for row in systems)], [*zip(bins, *columns)]
            )

    def _outcome_column(self, row: Row, test: TestSet, bins: list[np.ndarray]) -> list[str]:
        metrics, counts = Metrics(test.references, "none", lowercase=True), []
        for seed in self._shared_seeds(row, MAXENT, test):
            ours, theirs = (metrics.bleu(self._output(one, seed, test)) for one in (row, MAXENT))
            counts.append([outcomes(ours.sentence_bleu[b], theirs.sentence_bleu[b]) for b in bins])
        return [" / ".join(f"{count:.0f}" for count in cell) for cell in np.mean(counts, axis=0)]

    def _accuracy(self) -> Iterator[str]:
        results = {}
        for row in rows.CLASSIFIED:
            if counts := read_record(self.folder.accuracy(row.classifiers[0])).get("by_length"):
                results[row.label] = {length: Accuracy(**bin) for length, bin in counts.items()}
        if not results:
            return
        axes = new_axes("Source words in the two blocks", "Accuracy (%)")
        for index, (label, bins) in enumerate(results.items()):
            percentages = [100 * accuracy.overall for accuracy in bins.values()]
            axes.plot(list(bins), percentages, marker=marker(index), label=label)
        yield self._plot(axes, "accuracy.svg", "Accuracy by length")
        body = [
            [length, f"{first.straight + first.inverted:,} ({first.inverted:,})"]
            + [_percentages(bins[length]) for bins in results.values()]
            for length, first in next(iter(results.values())).items()
        ]
        yield "On held-out examples; in brackets, on the inverted ones among them:"
        yield _markdown(["Source words", "Examples", *results], body)

    def _sizes(self) -> Iterator[str]:
        test, body = self.tests[0], []
        axes = new_axes("Training examples", f"BLEU on {test.name}")
        for index, row in enumerate(rows.VARIED):
            found = self.folder.system(row).parent.glob(f"{row.name}-[0-9]*")
            sizes = sorted(int(path.name.rpartition("-")[2]) for path in found)
            sizes = [size for size in sizes if self._scores(rows.sampled(row, size), test)]
            if not sizes:
                continue
            variants = {f"{size:,}": rows.sampled(row, size) for size in sizes} | {"default": row}
            for size, variant in variants.items():
                body.append(
                    [row.label, size, *(_mean(self._scores(variant, s)) for s in self.sets)]
                )
            scores = [np.mean(self._scores(rows.sampled(row, size), test)) for size in sizes]
            (line,) = axes.semilogx(sizes, scores, marker=marker(index), label=row.label)
            if full := self._scores(row, test):
                axes.axhline(np.mean(full), color=line.get_color(), linestyle=":")
        if body:
            yield _markdown(["System", "Examples", *(f"`{test.name}`" for test in self.sets)], body)
            yield self._plot(axes, "sizes.svg", "BLEU by training examples")
            yield "Dotted lines show each system with its default training data."

    def _ablations(self) -> Iterator[str]:
        variants = [*rows.without_each(self.folder.neural_scores()), rows.COMBINED]
        for baseline, others in [(NEURAL, variants), (MAXENT, [rows.COUNTING])]:
            if any(self._scores(row, self.sets[0]) for row in others):
                yield self._bleu_table([baseline, *others], baseline)

    def _bleu_table(self, systems: Sequence[Row], baseline: Row) -> str:
        heading = ["System", "Seeds", *(f"`{test.name}`" for test in self.sets)]
        heading += [f"Against {baseline.label} on `{test.name}`" for test in self.tests]
        body = []
        for row in systems:
            scores = [self._scores(row, test) for test in self.sets]
            if any(scores):
                seeds = "-".join(map(str, sorted({len(some) for some in scores if some})))
                gains = [self._gain(row, baseline, test) for test in self.tests]
                body.append([row.label, seeds, *map(_mean, scores), *gains])
        return _markdown(heading, body)

    def _gain(self, row: Row, baseline: Row, test: TestSet) -> str:
        seeds = self._shared_seeds(row, baseline, test)
        if row == baseline or not seeds:
            return ""
        ours, theirs = ([self._rows(one, seed, test) for seed in seeds] for one in (row, baseline))
        gain = np.mean([corpus_bleu(one) - corpus_bleu(other) for one, other in zip(ours, theirs)])
        return f"{gain:+.2f}, p = {p_value(np.sum(theirs, axis=0), np.sum(ours, axis=0)):.4f}"

    def _shared_seeds(self, row: Row, other: Row, test: TestSet) -> list[int]:
        return sorted(set(self.folder.seeds(row, test)) & set(self.folder.seeds(other, test)))

    def _scores(self, row: Row, test: TestSet) -> list[float]:
        return [corpus_bleu(self._rows(row, seed, test)) for seed in self.folder.seeds(row, test)]

    def _rows(self, row: Row, seed: int, test: TestSet) -> np.ndarray:
        path = self.folder.output(row, seed, test)
        if path not in self._statistics:
            self._statistics[path] = statistics(self._output(row, seed, test), test)
        return self._statistics[path]

    def _output(self, row: Row, seed: int, test: TestSet) -> list[str]:
        self.folder.check(row, {f"{test.name} set": test.digest})
        lines = list(read_lines(path := self.folder.output(row, seed, test)))
        require_parallel((test.name, len(test.sources)), (path, len(lines)))
        return lines

    def _plot(self, axes: Axes, name: str, description: str) -> str:
        with write_text(self.folder.path / name) as file:
            file.write(to_svg(axes))
        return f"![{description}]({name})"


def _mean(scores: Sequence[float]) -> str:
    if len(scores) < 2:
        return "".join(f"{score:.2f}" for score in scores)
    return f"{np.mean(scores):.2f} ± {np.std(scores, ddof=1):.2f}"


def _percentages(accuracy: Accuracy) -> str:
    inverted = f" ({accuracy.inverted_right / accuracy.inverted:.1%})" if accuracy.inverted else ""
    return f"{accuracy.overall:.1%}{inverted}"


def _markdown(heading: Sequence[str], body: Sequence[Sequence[str]]) -> str:
    rule = ["---", *["--:"] * (len(heading) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, rule, *body]) if body else ""
