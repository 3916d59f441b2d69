"""An explanation as lines of text."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wcwidth import wcswidth

from btgdecoder.explaining.derivation import NEGLIGIBLE, Derivation, Features, Share
from btgdecoder.explaining.display import changes, harmless
from btgdecoder.explaining.explanation import Explainer, LineReport, SentenceReport
from btgdecoder.explaining.verdict import Verdict
from btgdecoder.features.options import PROPOSED
from btgdecoder.search.candidates import Rule

_DEEPEST = 16  # After this many levels a tree starts again from the left, under a count.
_CONTEXT = 2  # Words shown on each side of a change.
_OTHER_TRANSLATIONS = 4
_STYLES = {"bold": 1, "dim": 2, "inverted": 33}
_STYLE = re.compile(r"\x1b\[\d+m")


class Branch(NamedTuple):
    """A row of a tree: a phrase, and the merge that splits the source just before it."""

    lines: str
    phrase: Rule
    merge: Rule | None


def branches(rules: Sequence[Rule]) -> Iterator[Branch]:
    """A tree's rows in source order. A merge and its left child share a level."""
    # Each subtree, with its parent and whether each level around it has more to come.
    pending: list[tuple[Rule, Rule | None, tuple[bool, ...]]] = [(rules[0], None, ())]
    while pending:
        rule, merge, levels = pending.pop()
        opens = has_more = False
        while rule.children:
            pending.append((rules[rule.children[1]], rule, (*levels, has_more)))
            rule, opens, has_more = rules[rule.children[0]], True, True
        yield Branch(_tree_lines(levels, opens), rule, merge)


def _tree_lines(levels: tuple[bool, ...], opens: bool) -> str:
    if not levels:
        return "┌" if opens else "─"
    hidden = (len(levels) - 1) // _DEEPEST * _DEEPEST
    outer = "".join("│" if has_more else " " for has_more in levels[hidden:-1])
    return f"+{hidden} " * bool(hidden) + outer + ("├" if levels[-1] else "└") + "┬" * opens


class Terminal:
    def __init__(self, columns: int, colour: bool) -> None:
        self._columns, self._colour = columns, colour

    def draw(self, report: LineReport) -> str:
        return "".join(f"{line.rstrip()}\n" for line in self._line(report))

    def _line(self, report: LineReport) -> Iterator[str]:
        several = len(report.systems) > 1
        rows = [[f"Line {report.number}", harmless(report.line)]]
        for system in report.systems:
            name = harmless(system.explainer.name) if several else "Translation"
            rows.append([name, self._paint(harmless(system.translation), "bold")])
            rows += [["", system.origin]] * bool(system.origin)
        if report.reference is not None:
            rows.append(["Reference", harmless(report.reference)])
        yield from _table(rows, "<<")
        for system in report.systems:
            for number, sentence in enumerate(system.sentences, 1):
                title = [harmless(system.explainer.name)] if several else []
                if len(system.sentences) > 1:
                    title.append(f"sentence {number} of {len(system.sentences)}")
                if title:
                    yield from ["", self._paint(f"══ {', '.join(title)} ══", "bold")]
                yield from self._sentence(system.explainer, sentence)
        yield ""

    def _sentence(self, explainer: Explainer, sentence: SentenceReport) -> Iterator[str]:
        best, *others = sentence.derivations
        yield from self._derivation(explainer, sentence, best)
        yield from self._features(explainer, best)
        if others:
            yield from ["", self._paint("Alternatives", "bold")]
        for other in others:
            yield f"{other.total - best.total:+7.2f}  {self._excerpt(other.words, best.words)}"
            shares = explainer.features.differences(other, best)
            yield " " * 9 + self._paint(_losses_and_gains(shares), "dim")
        for whose, verdict in sentence.verdicts.items():
            yield from self._verdict(explainer, sentence, whose, verdict)

    def _verdict(
        self, explainer: Explainer, sentence: SentenceReport, whose: str, verdict: Verdict
    ) -> Iterator[str]:
        yield from ["", self._paint(f"{harmless(whose)}: {verdict.outcome}", "bold")]
        yield f"  {_join(verdict.words)}"
        yield from (f"  - {harmless(reason)}" for reason in verdict.reasons)
        if verdict.derivation is None:
            return
        if verdict.outcome == "unreachable":
            yield f"  {verdict.part_name}:"
        yield from self._derivation(explainer, sentence, verdict.derivation)
        if verdict.outcome != "unreachable":
            yield from self._features(explainer, verdict.derivation, sentence.derivations[0])

    def _derivation(
        self, explainer: Explainer, sentence: SentenceReport, derivation: Derivation
    ) -> Iterator[str]:
        draw = self._sequence if derivation.steps else self._tree
        return draw(explainer, sentence, derivation)

    def _sequence(
        self, explainer: Explainer, sentence: SentenceReport, derivation: Derivation
    ) -> Iterator[str]:
        rows = [["Jump", "Orientation", "Words", "Source", "Target"]]
        scores = [["Step to", "Reordering", "From the values"]]
        for phrase, jump, orientation in derivation.steps:
            start, end = phrase.source
            move = [self._paint(cell, "inverted") for cell in (f"{jump:+}", orientation)]
            words = f"{start + 1}-{end}" if end > start + 1 else str(end)
            source = _join(sentence.source.words[start:end])
            target = _join(derivation.words[slice(*phrase.target)])
            rows.append([*(move if jump else ["0", orientation]), words, source, target])
            scores.append([source, *_reordering(explainer.features, phrase)])
        scores.append(["(the end)", *_reordering(explainer.features, derivation.rules[0])])
        notes = [_others(explainer, sentence, phrase) for phrase in derivation.phrases]
        yield from self._with_others(rows, "><><<", notes)
        if len(scores := [row for row in scores if row[-1]]) > 1:
            yield from ["", *self._headed(scores, "<><")]

    def _tree(
        self, explainer: Explainer, sentence: SentenceReport, derivation: Derivation
    ) -> Iterator[str]:
        tree = list(branches(derivation.rules))
        in_target_order = sorted(derivation.phrases, key=lambda phrase: phrase.target)
        places = {phrase.source: place for place, phrase in enumerate(in_target_order, 1)}
        indent = max(len(branch.lines) for branch in tree) + 1
        rows = [["Merge", "P", " " * indent + " Source", "Place", "Target"]]
        for lines, phrase, merge in tree:
            joint = [merge.kind, f"{explainer.features.probability(merge):.2f}"] if merge else []
            if merge and merge.kind == "inverted":
                joint = [self._paint(cell, "inverted") for cell in joint]
            source = _join(sentence.source.words[slice(*phrase.source)])
            target = _join(derivation.words[slice(*phrase.target)])
            branch = f"{lines.ljust(indent, '─')} {source}"
            rows.append([*(joint or ["", ""]), branch, str(places[phrase.source]), target])
        notes = [_others(explainer, sentence, branch.phrase) for branch in tree]
        yield from self._with_others(rows, "<><><", notes)
        yield from self._merge_scores(explainer, sentence, tree)

    def _with_others(
        self, rows: list[list[str]], alignments: str, notes: list[list[str]]
    ) -> Iterator[str]:
        """A table of phrases, with as many of their other translations as fit."""
        yield ""
        lines = self._headed([[*row, ""] for row in rows], alignments + "<")
        for line, note in zip(lines, [["Other translations"], *notes]):
            yield line + self._paint(_fit(note, self._columns - _width(line)), "dim")

    def _merge_scores(
        self, explainer: Explainer, sentence: SentenceReport, tree: list[Branch]
    ) -> Iterator[str]:
        """The reordering scores of each merge, for a model that has more than one."""
        features, merges = explainer.features, [branch for branch in tree if branch.merge]
        scores = [merge.features[features.reordering] for _, _, merge in merges if merge]
        shown = [i for i, column in enumerate(zip(*scores)) if max(map(abs, column)) >= NEGLIGIBLE]
        if set(shown) <= {features.order}:
            return
        rows = [["Merge before", *(harmless(features.reordering_names[i]) for i in shown)]]
        for branch, values in zip(merges, scores):
            source = _join(sentence.source.words[slice(*branch.phrase.source)])
            rows.append([source, *(_number(values[i]) for i in shown)])
        yield from ["", *self._headed(rows, "<" + ">" * len(shown))]

    def _features(
        self, explainer: Explainer, derivation: Derivation, output: Derivation | None = None
    ) -> Iterator[str]:
        features = explainer.features
        scores = derivation.features * features.weights
        rows = [["Feature", "Value", "Weight", "Score"]]
        for name, value, weight, score in zip(
            features.names, derivation.features, features.weights, scores
        ):
            rows.append([harmless(name), _number(value), f"{weight:.3g}", _number(score)])
        rows.append(["total", "", "", _number(derivation.total)])
        if output:
            gains = [
                *(scores - output.features * features.weights),
                derivation.total - output.total,
            ]
            for row, cell in zip(rows, ["Against the output", *(_number(g, "+") for g in gains)]):
                row.append(cell)
        yield from ["", *self._headed(rows, "<>>>>")]

    def _excerpt(self, words: list[str], other: list[str]) -> str:
        """Where `words` differ from `other`, in brackets, with a little around it."""
        pieces: list[str] = []
        position = 0
        for start, end in [*changes(words, other), (len(words), -1)]:
            same = words[position:start]
            before, after = _CONTEXT * bool(pieces), _CONTEXT * (end >= 0)
            if len(same) > before + after + 1:
                same = [*same[:before], "…", *same[len(same) - after :]]
            pieces += map(harmless, same)
            if end >= 0:
                pieces.append(self._paint(f"[{_join(words[start:end])}]", "bold"))
            position = end
        return " ".join(pieces)

    def _headed(self, rows: list[list[str]], alignments: str) -> Iterator[str]:
        lines = _table(rows, alignments)
        return itertools.chain([self._paint(next(lines), "dim")], lines)

    def _paint(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._colour and text else text


def _others(explainer: Explainer, sentence: SentenceReport, phrase: Rule) -> list[str]:
    if phrase.kind == "proposed":
        offers, own = sentence.proposals, PROPOSED - phrase.entry
        rivals = (row for row, span in enumerate(offers.rows.tolist()) if span[:2] == phrase.source)
        return ["(proposed)", *(_join(offers.cased_words(row)) for row in rivals if row != own)]
    if phrase.kind != "table":
        return [f"({phrase.kind})"]
    _, choices = explainer.choices(sentence.source, phrase)
    used = {choice.text for choice in choices if choice.used}  # Several tables may have it.
    return [harmless(text) for text in dict.fromkeys(x.text for x in choices) if text not in used]


def _reordering(features: Features, rule: Rule) -> list[str]:
    """A step's weighted reordering score, and the values in it. Most of a model's do not apply."""
    values = rule.features[features.reordering]
    named = zip(features.reordering_names, values)
    listed = ", ".join(f"{harmless(name)} {_number(value)}" for name, value in named if value)
    return [_number(values @ features.weights[features.reordering]), listed]


def _table(rows: list[list[str]], alignments: str) -> Iterator[str]:
    widths = [max(map(_width, column)) for column in zip(*rows)]
    for row in rows:
        spaces = (" " * (width - _width(cell)) for cell, width in zip(row, widths))
        cells = zip(row, spaces, alignments)
        yield "  ".join(cell + pad if side == "<" else pad + cell for cell, pad, side in cells)


def _fit(items: list[str], columns: int) -> str:
    """As many of the items as there is room for."""
    items = items[:_OTHER_TRANSLATIONS]
    while items and _width(" · ".join(items)) > columns:
        items = items[:-1]
    return " · ".join(items)


def _losses_and_gains(shares: list[Share]) -> str:
    losses = [share for share in shares[:3] if share.score < 0]
    gains = [share for share in shares[-1:] if share.score > 0]
    listed = ", ".join(f"{harmless(name)} {score:+.2f}" for name, score in losses + gains)
    return listed or "no feature tells them apart"


def _number(value: float, sign: str = "") -> str:
    return f"{value:{sign}.2f}" if abs(value) >= NEGLIGIBLE else "0.00"


def _join(words: Iterable[str]) -> str:
    return harmless(" ".join(words))


def _width(text: str) -> int:
    return wcswidth(_STYLE.sub("", text))
