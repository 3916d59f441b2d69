"""Markdown tables and SVG plots of whatever has finished."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from btgdecoder.evaluation.lengths import length_bins, outcomes
from btgdecoder.evaluation.metrics import Metrics
from btgdecoder.evaluation.plots import marker, new_axes
from btgdecoder.evaluation.significance import TRIALS
from btgdecoder.reordering.dataset import Accuracy
from btgdecoder.storage.files import write_text
from tools.experiments import rows
from tools.experiments.folder import TestSet, read_record
from tools.experiments.results import Results, markdown, mean
from tools.experiments.rows import CONTEXT, FLAT, MAXENT, MONOTONE, NEURAL, PAPER, Row
from tools.experiments.stack_report import StackReport

_METHOD = (
    "BLEU is lower-cased, on tokenised text: the mean ± the standard deviation over MERT seeds. "
    f"p is from approximate randomisation with {TRIALS:,} trials, over the seeds that two systems "
    "share; all of a sentence's translations are swapped together."
)


class Report(Results):
    def write(self) -> Path:
        sections = {
            "Table 1: BLEU": self._main(),
            "A limit on inversions": self._limits(),
            "Table 2: sentences won, tied and lost against MaxEnt": self._outcomes(),
            "Figure 4: accuracy by the summed length of the source blocks": self._accuracy(),
            "Table 3: BLEU by the number of training examples": self._sizes(),
            "What each score is worth": self._ablations(),
            **StackReport(self.folder, self.sets).sections(),
        }
        blocks = ["# Experiments", _METHOD]
        for title, section in sections.items():
            if finished := list(filter(None, section)):
                blocks += [f"## {title}", *finished]
        with write_text(path := self.folder.path / "results.md") as file:
            file.write("\n\n".join(blocks) + "\n")
        return path

    def _main(self) -> Iterator[str]:
        yield self.bleu_table([MONOTONE, FLAT, MAXENT, CONTEXT, PAPER, NEURAL], MAXENT)

    def _limits(self) -> Iterator[str]:
        tried = {row: read_record(self.folder.limits(rows.limited(row))) for row in rows.VARIED}
        tried = {row: scores for row, scores in tried.items() if scores}
        if not tried:
            return
        limits = sorted({limit for scores in tried.values() for limit in scores}, key=int)
        body = [
            [row.label, *(f"{scores[limit]:.2f}" if limit in scores else "" for limit in limits)]
            + [mean(self.scores(row, self.sets[0])[:1]), max(scores, key=scores.__getitem__)]
            for row, scores in tried.items()
        ]
        yield "`dev` BLEU by `max_inversion`, with the first seed's weights:"
        yield markdown(["System", *limits, "None", "Chosen"], body)
        yield "Tuned again with the chosen limit:"
        both = [one for row in rows.VARIED for one in (row, rows.limited(row))]
        yield self.bleu_table(both, rows.limited(MAXENT))

    def _outcomes(self) -> Iterator[str]:
        for test in self.tests:
            systems = [row for row in (PAPER, NEURAL) if self.shared_seeds(row, MAXENT, test)]
            if not systems:
                continue
            bins = length_bins([" ".join(source.words) for source in test.sources])
            bins["all"] = np.arange(len(test.sources))
            columns = [self._outcome_column(row, test, list(bins.values())) for row in systems]
            yield f"On `{test.name}`, by sentence BLEU, averaged over seeds:"
            yield markdown(
                ["Source words", *(row.label for row in systems)], [*zip(bins, *columns)]
            )

    def _outcome_column(self, row: Row, test: TestSet, bins: list[np.ndarray]) -> list[str]:
        metrics, counts = Metrics(test.references, "none", lowercase=True), []
        for seed in self.shared_seeds(row, MAXENT, test):
            ours, theirs = (metrics.bleu(self.output(one, seed, test)) for one in (row, MAXENT))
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
        yield self.plot(axes, "accuracy.svg", "Accuracy by length")
        body = [
            [length, f"{first.straight + first.inverted:,} ({first.inverted:,})"]
            + [_percentages(bins[length]) for bins in results.values()]
            for length, first in next(iter(results.values())).items()
        ]
        yield "On held-out examples; in brackets, on the inverted ones among them:"
        yield markdown(["Source words", "Examples", *results], body)

    def _sizes(self) -> Iterator[str]:
        test, body = self.tests[0], []
        axes = new_axes("Training examples", f"BLEU on {test.name}")
        for index, row in enumerate(rows.VARIED):
            found = self.folder.system(row).parent.glob(f"{row.name}-[0-9]*")
            sizes = sorted(int(path.name.rpartition("-")[2]) for path in found)
            sizes = [size for size in sizes if self.scores(rows.sampled(row, size), test)]
            if not sizes:
                continue
            variants = {f"{size:,}": rows.sampled(row, size) for size in sizes} | {"default": row}
            for size, variant in variants.items():
                body.append([row.label, size, *(mean(self.scores(variant, s)) for s in self.sets)])
            scores = [np.mean(self.scores(rows.sampled(row, size), test)) for size in sizes]
            (line,) = axes.semilogx(sizes, scores, marker=marker(index), label=row.label)
            if full := self.scores(row, test):
                axes.axhline(np.mean(full), color=line.get_color(), linestyle=":")
        if body:
            yield markdown(["System", "Examples", *(f"`{test.name}`" for test in self.sets)], body)
            yield self.plot(axes, "sizes.svg", "BLEU by training examples")
            yield "Dotted lines show each system with its default training data."

    def _ablations(self) -> Iterator[str]:
        variants = [*rows.without_each(self.folder.neural_scores()), rows.COMBINED]
        for baseline, others in [(NEURAL, variants), (MAXENT, [rows.COUNTING])]:
            if any(self.scores(row, self.sets[0]) for row in others):
                yield self.bleu_table([baseline, *others], baseline)


def _percentages(accuracy: Accuracy) -> str:
    inverted = f" ({accuracy.inverted_right / accuracy.inverted:.1%})" if accuracy.inverted else ""
    return f"{accuracy.overall:.1%}{inverted}"
