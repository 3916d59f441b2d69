"""A moses.ini's sections and features, in the [feature] style or the older [ttable-file] style."""

from __future__ import annotations

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from btgdecoder.errors import InputError
from btgdecoder.progress import log
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.lines import read_lines

TABLE_PREFIXES = ("PhraseDictionary", "ProbingPT", "Mmsapt", "RuleTable")
READABLE_LMS = ("KENLM", "SRILM", "IRSTLM")
_OTHER_LM = "type"  # Followed by the number that an old file gives it.
LMS = (*READABLE_LMS, "RANDLM", "RandLM", "DALM", "NeuralLM", "ORLM", "MaxEntLM", _OTHER_LM)
_OLD_TABLES = {"0": "Memory", "1": "Binary", "2": "OnDisk", "6": "SCFG", "12": "Compact"}
_OLD_LMS = {"0": "SRILM", "1": "IRSTLM", "5": "RANDLM", "8": "KENLM", "9": "KENLM"}
_OLD_REORDERING = re.compile(r"([\d,]+)(?:-([\d,]+))?\s+(\S+)\s+(\d{1,9})\s+(\S+)")
_TRUTH = {"yes": True, "y": True, "true": True, "1": True}
_TRUTH |= {"no": False, "n": False, "false": False, "0": False}
# The options of a feature that carry over, and those that change no score.
_ACCOUNTED_FOR = (
    {"name", "num-features", "path", "type", "table-limit", "order", "property-index"}
    | {"factor", "input-factor", "output-factor", "load", "lazyken", "cache-size", "filterable"}
    | {"tuneable", "tuneable-components", "verbosity"}
)
_MAX_LINES = 100_000


class Line(NamedTuple):
    number: int
    text: str


@dataclass
class MosesFeature:
    kind: str
    name: str
    line: int | None
    options: dict[str, str] = field(default_factory=dict)
    weights: list[float] | None = None  # None leaves them to Moses' default.


class MosesFile:
    """Conversion takes features and sections away; those that remain were not carried over."""

    def __init__(self, path: PathLike, encoding: str) -> None:
        self.path = path
        self.sections = _read_sections(path, encoding)
        self.features = self._features() if "feature" in self.sections else self._old_features()

    def weights(self, feature: MosesFeature, scores: int) -> list[float]:
        """Those of a feature that is carried over. Any options that it loses are noted."""
        weights = [1.0] * scores if feature.weights is None else feature.weights
        if feature.weights is None and feature.kind != "UnknownWordPenalty":
            log.warning(f"{self.path} has no weight for {feature.name}; as in Moses, it gets 1.")
        if len(weights) != scores:
            problem = f"{feature.name} has {len(weights)} weights for {scores} scores"
            raise InputError(f"{problem}; give one for each", self.path, feature.line)
        for option in feature.options:
            if option not in _ACCOUNTED_FOR:
                self.note(f"{feature.name}'s {option}")
        return weights

    def take_weight(self, kind: str, absent: float = 0.0) -> float:
        """That of a feature with one score."""
        found = self.take_all(kind)
        self.features += found[1:]
        return self.weights(found[0], 1)[0] if found else absent

    def take_all(self, *kinds: str) -> list[MosesFeature]:
        """The features whose kinds start with any of these."""
        found = [feature for feature in self.features if feature.kind.startswith(kinds)]
        self.features = [feature for feature in self.features if feature not in found]
        return found

    def note(self, name: str) -> None:
        """Count a part of a feature among what remains."""
        self.features.append(MosesFeature("", name, None))

    def is_on(self, section: str) -> bool:
        """Moses ignores a switch that has no value, or several."""
        lines = self.pop(section)
        return len(lines) == 1 and self.truth(lines[0].text, lines[0].number)

    def truth(self, text: str, line: int | None) -> bool:
        if text.lower() not in _TRUTH:
            raise InputError(f"expected true or false, not {text[:40]!r}", self.path, line)
        return _TRUTH[text.lower()]

    def pop(self, section: str) -> list[Line]:
        return self.sections.pop(section, [])

    def setting(self, section: str, default: str) -> Line:
        """Take a section's first value."""
        number, text = next(iter(self.pop(section)), (0, default))
        return Line(number, text.split()[0])

    def whole_number(self, text: str, line: int | None) -> int:
        if not text.isdecimal() or len(text) > 9:
            raise InputError(f"expected a whole number, not {text[:40]!r}", self.path, line)
        return int(text)

    def _features(self) -> list[MosesFeature]:
        weights = {}
        for number, text in self.sections.pop("weight", []):
            name, _, written = text.partition("=")
            weights[name.strip()] = Line(number, written)
        features, seen = [], Counter[str]()
        for number, text in self.sections.pop("feature"):
            kind, *pairs = text.split()
            options = {key: value for key, _, value in (pair.partition("=") for pair in pairs)}
            # Moses numbers the features that have no name of their own.
            stem = "LM" if kind in LMS and f"{kind}{seen[kind]}" not in weights else kind
            name = options.get("name", f"{stem}{seen[kind]}")
            seen[kind] += "name" not in options
            values = self._numbers([weights[name]]) if name in weights else None
            features.append(MosesFeature(kind, name, number, options, values))
        names = {feature.name for feature in features}
        for name, line in weights.items():
            # Else a misspelt name would leave a feature its default. Sparse ones go on after a _.
            if name not in names and name.partition("_")[0] not in names:
                problem = f"no feature is named {name[:40]!r}; correct the name, or remove the line"
                raise InputError(problem, self.path, line.number)
        return features

    def _old_features(self) -> list[MosesFeature]:
        weights = {key: self._numbers(self.pop(f"weight-{key}")) for key in "tlwpu"}
        penalties = {"w": "WordPenalty", "p": "PhrasePenalty", "u": "UnknownWordPenalty"}
        features = [
            MosesFeature(kind, f"[weight-{key}]", None, {}, weights[key] or None)
            for key, kind in penalties.items()
            if weights[key] or key == "w"  # This style always has a word penalty.
        ]
        # One limit for each table, or the first for all.
        limits = [Line(n, word) for n, text in self.pop("ttable-limit") for word in text.split()]
        for index, (number, text) in enumerate(self.pop("ttable-file")):
            # The oldest files give no format, since there was only one.
            *codes, given, made, count, path = self._fields(Line(number, text), 4)
            code = codes[0] if codes else "0"
            kind = "PhraseDictionary" + _OLD_TABLES.get(code, f" type {code}")
            options = {"input-factor": given, "output-factor": made, "path": path}
            for line in limits[index : index + 1] or limits[:1]:
                options["table-limit"] = str(self.whole_number(line.text, line.number))
            width = self.whole_number(count, number)
            values, weights["t"] = weights["t"][:width], weights["t"][width:]
            features.append(MosesFeature(kind, path, number, options, values))
        for index, (number, text) in enumerate(self.pop("lmodel-file")):
            code, factor, order, path = self._fields(Line(number, text), 4)[:4]
            options = {"factor": factor, "order": order, "path": path}
            kind = _OLD_LMS.get(code, f"{_OTHER_LM} {code}")
            features.append(MosesFeature(kind, path, number, options, weights["l"][index:][:1]))
        lines = self.pop("generation-file")
        features += [MosesFeature("Generation", "[generation-file]", line.number) for line in lines]
        return features + self._old_reordering()

    def _old_reordering(self) -> list[MosesFeature]:
        """The first weight is for distance, and each table takes its share of the rest."""
        weights = self._numbers(self.pop("weight-d") + self.pop("weight-lr"))
        features = (
            [MosesFeature("Distortion", "[weight-d]", None, {}, weights[:1])] if weights else []
        )
        used = 1
        for number, text in self.pop("distortion-file"):
            features.append(
                feature := MosesFeature("LexicalReordering", "[distortion-file]", number)
            )
            # A line in any other form is refused only if the table is wanted, for lacking a type.
            if found := _OLD_REORDERING.fullmatch(text):
                given, made, kind, count, path = found.groups("0")
                feature.options = {"input-factor": given, "output-factor": made}
                feature.options |= {"type": kind, "path": path}
                feature.weights, used = weights[used : used + int(count)], used + int(count)
        if weights[used:]:
            features.append(MosesFeature("", "The reordering weights that no table takes", None))
        return features

    def _fields(self, line: Line, least: int) -> list[str]:
        if len(line.text.split()) < least:
            raise InputError(f"expected {least - 1} numbers and a path", self.path, line.number)
        return line.text.split()

    def _numbers(self, lines: list[Line]) -> list[float]:
        values: list[float] = []
        for number, text in lines:
            try:
                values += map(float, text.split())
            except ValueError:
                values.append(math.nan)
            if not all(map(math.isfinite, values)):
                problem = f"expected weights such as 0.2 -1, not {text.strip()[:40]!r}"
                raise InputError(problem, self.path, number)
        return values


def _read_sections(path: PathLike, encoding: str) -> dict[str, list[Line]]:
    sections: dict[str, list[Line]] = {}
    lines = None
    for number, line in enumerate(read_lines(path, encoding), 1):
        text = line.partition("#")[0].strip()
        if text.startswith("[") and "]" in text:
            lines = sections.setdefault(text[1 : text.index("]")], [])
        elif number > _MAX_LINES or (text and lines is None):
            raise InputError("expected a [section]; is this a moses.ini?", path, number)
        elif text and lines is not None:
            lines.append(Line(number, text))
    return sections
