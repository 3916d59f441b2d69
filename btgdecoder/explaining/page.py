"""Explanations as one HTML page that needs no other file: their data, and a script to draw it."""

from __future__ import annotations

import base64
import hashlib
import json
from importlib import resources
from typing import Any

import numpy as np

from btgdecoder.explaining.derivation import Derivation
from btgdecoder.explaining.display import changes, harmless
from btgdecoder.explaining.explanation import Explainer, LineReport, SentenceReport, SystemReport
from btgdecoder.explaining.verdict import Verdict
from btgdecoder.search.candidates import Rule

Json = dict[str, Any]

_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<title>Why this translation</title>
<style>{style}</style>
<body>
<noscript>This page is drawn by a script; allow JavaScript to see it.</noscript>
<main></main>
<script type="application/json" id="data">{data}</script>
<script>{script}</script>
</html>
"""


class Page:
    def __init__(self) -> None:
        self._lines: list[Json] = []

    def add(self, report: LineReport) -> None:
        self._lines.append(
            {
                "number": report.number,
                "text": harmless(report.line),
                "reference": report.reference and harmless(report.reference),
                "systems": list(map(_system, report.systems, reversed(report.systems))),
            }
        )

    def render(self) -> str:
        folder = resources.files(__package__)
        style = (folder / "page.css").read_text("utf-8")
        script = "".join((folder / name).read_text("utf-8") for name in ("figure.js", "page.js"))
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        # Without a "<", no text can end the element that holds the data.
        data = json.dumps(self._lines, ensure_ascii=False, separators=(",", ":"))
        data = data.replace("<", "\\u003c")
        return _PAGE.format(digest=digest, style=style, data=data, script=script)


def _system(report: SystemReport, rival: SystemReport) -> Json:
    words = harmless(report.translation).split(" ")
    explainer, features = report.explainer, report.explainer.features
    return {
        "name": harmless(explainer.name),
        "translation": words,
        "origin": report.origin,
        "changes": changes(words, harmless(rival.translation).split(" ")),
        "features": list(map(harmless, features.names)),
        "weights": features.weights.tolist(),
        "algorithm": explainer.system.config.search.algorithm,
        "tableScores": features.table_names,
        "tableLimit": explainer.system.config.search.table_limit,
        "sentences": [_Sentence(explainer, sentence).describe() for sentence in report.sentences],
    }


class _Sentence:
    """A sentence's data. Its derivations share most phrases, whose choices are listed once."""

    def __init__(self, explainer: Explainer, report: SentenceReport) -> None:
        self._explainer, self._report = explainer, report
        self._tables: dict[str, Json] = {}

    def describe(self) -> Json:
        report = self._report
        return {
            "words": list(map(harmless, report.source.words)),
            "derivations": [self._derivation(derivation) for derivation in report.derivations],
            "verdicts": [self._verdict(*verdict) for verdict in report.verdicts.items()],
            "tables": self._tables,
        }

    def _verdict(self, whose: str, verdict: Verdict) -> Json:
        return {
            "whose": harmless(whose),
            "outcome": verdict.outcome,
            "words": list(map(harmless, verdict.words)),
            "reasons": list(map(harmless, verdict.reasons)),
            "derivation": verdict.derivation and self._derivation(verdict.derivation),
            "partName": verdict.part_name,
            "bareSource": verdict.bare_source,
            "bareTarget": verdict.bare_target,
        }

    def _derivation(self, derivation: Derivation) -> Json:
        return {
            "words": list(map(harmless, derivation.words)),
            "changes": changes(derivation.words, self._report.derivations[0].words),
            "features": _rounded(derivation.features),
            "total": derivation.total,
            "rules": [self._rule(rule) for rule in derivation.rules],
            "steps": [{"jump": jump, "orientation": name} for _, jump, name in derivation.steps],
        }

    def _rule(self, rule: Rule) -> Json:
        explainer, source = self._explainer, self._report.source
        # The language model's score belongs to the sentence, not to any one rule.
        features = rule.features.copy()
        features[explainer.features.lm] = 0
        node: Json = {
            "kind": rule.kind,
            "source": rule.source,
            "target": rule.target,
            "features": _rounded(features),
        }
        if rule.kind == "sequence":
            return node | {"children": rule.children}
        if rule.children:
            probability = round(explainer.features.probability(rule), 4)
            return node | {"children": rule.children, "probability": probability}
        size, choices = explainer.choices(source, rule)
        table = self._tables.setdefault("{},{}".format(*rule.source), {"size": size, "choices": {}})
        for rank, text, score, table_scores, used in choices:
            short = [float(f"{value:.3g}") for value in table_scores]
            table["choices"][rank] = [harmless(text), round(score, 2), *short]
            if used:
                node["rank"] = rank
        return node


def _rounded(values: np.ndarray) -> list[float]:
    return [value or 0 for value in values.round(4).tolist()]
