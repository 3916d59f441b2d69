"""The report's sections on the stack search."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from btgdecoder.evaluation.plots import marker, new_axes
from tools.experiments import rows
from tools.experiments.folder import read_record
from tools.experiments.results import Results, markdown, mean
from tools.experiments.rows import Row


class StackReport(Results):
    def sections(self) -> dict[str, Iterator[str]]:
        baseline = self.best(rows.LEXICALIZED) or rows.DISTANCE
        return {
            "The stack search: BLEU": self._main(baseline),
            "The stack search: decoding time": self._times(baseline),
            "BLEU by the distortion limit": self._distortion(),
            "Random and pretrained word vectors": self._vectors(),
            "Accuracy by the unaligned words between two phrases": self._gaps(),
        }

    def _main(self, baseline: Row) -> Iterator[str]:
        if table := self.bleu_table(rows.STACK, baseline):
            yield table
            yield "Every system has the distance model." + (
                " The baseline is the lexicalized model with the best `dev` BLEU, over the seeds "
                "that all of them share."
            ) * (baseline != rows.DISTANCE)

    def _times(self, baseline: Row) -> Iterator[str]:
        test = self.tests[0]
        times = {row: [*read_record(self.folder.times(row, test)).values()] for row in rows.STACK}
        body = [
            [row.label, mean(seconds), f"{len(test.sources) / np.mean(seconds):,.0f}"]
            + [f"{np.mean(seconds) / np.mean(times[baseline]):.2f}" if times[baseline] else ""]
            for row, seconds in times.items()
            if seconds
        ]
        if body:
            yield f"On `{test.name}`, summed over threads, without loading:"
            relative = f"Times {baseline.label}"
            yield markdown(["System", "CPU seconds", "Sentences a CPU second", relative], body)

    def _distortion(self) -> Iterator[str]:
        test, curves = self.tests[0], {}
        for row in rows.STACK:
            record = read_record(self.folder.distortion(row))
            if record and record["basis"]["set"] == test.digest:
                curves[row.label] = {int(limit): bleu for limit, bleu in record["bleu"].items()}
        if not curves:
            return
        limits = sorted(set().union(*curves.values()))
        axes = new_axes("Distortion limit", f"BLEU on {test.name}")
        for index, (label, curve) in enumerate(curves.items()):
            axes.plot(*zip(*sorted(curve.items())), marker=marker(index), label=label)
        axes.set_xticks(limits)
        yield self.plot(axes, "distortion.svg", "BLEU by distortion limit")
        yield f"On `{test.name}`, with the first seed's weights, not tuned again for each limit:"
        body = [
            [label, *(f"{curve[limit]:.2f}" if limit in curve else "" for limit in limits)]
            for label, curve in curves.items()
        ]
        yield markdown(["System", *map(str, limits)], body)

    def _vectors(self) -> Iterator[str]:
        for pretrained, random in rows.PRETRAINED.items():
            if self.scores(pretrained, self.sets[0]):
                yield self.bleu_table([random, pretrained], random)

    def _gaps(self) -> Iterator[str]:
        results = {}
        for row in [*rows.ORIENTING, *rows.PRETRAINED]:
            counts = read_record(self.folder.accuracy(row.classifiers[0])).get("by_gap", {})
            if seen := {gap: bin for gap, bin in counts.items() if bin["examples"]}:
                results[row.label] = seen
        if not results:
            return
        gaps = sorted(set().union(*results.values()))
        axes, body = new_axes("Unaligned source words between the phrases", "Accuracy (%)"), []
        for index, (label, bins) in enumerate(results.items()):
            shares = {gap: 100 * bin["correct"] / bin["examples"] for gap, bin in bins.items()}
            axes.plot(list(shares), list(shares.values()), marker=marker(index), label=label)
            cells = {gap: f"{shares[gap]:.1f}% ({bins[gap]['examples']:,})" for gap in bins}
            body.append([label, *(cells.get(gap, "") for gap in gaps)])
        yield self.plot(axes, "gaps.svg", "Accuracy by unaligned words")
        yield "Of the classifier alone, on held-out sentences; in brackets, the number of examples:"
        yield markdown(["Classifier", *gaps], body)
