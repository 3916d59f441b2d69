"""A moses.ini's sections and features, in the [feature] style or the older [ttable-file] style."""

from __future__ import annotations

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from btgdecoder.errors import InputError
from btgdecoder.files import PathLike
from btgdecoder.text.lines import read_lines

TABLE_PREFIXES = ("PhraseDictionary", "ProbingPT", "Mmsapt", "RuleTable")
READABLE_LMS = ("KENLM", "SRILM", "IRSTLM")
_OTHER_LM = "type"  # Followed by the number that an old file gives it.
LMS = (*READABLE_LMS, "RANDLM", "RandLM", "DALM", "NeuralLM", "ORLM", "MaxEntLM", _OTHER_LM)
_OLD_TABLES = {"0": "Memory", "1": "Binary", "2": "OnDisk", "6": "SCFG", "12": "Compact"}
_OLD_LMS = {"0": "SRILM", "1": "IRSTLM", "5": "RANDLM", "8": "KENLM", "9": "KENLM"}
_OLD_REORDERING = re.compile(r"([\d,]+)(?:-([\d,]+))?\s+(\S+)\s+(\d{1,9})\s+(\S+)")
_MAX_LINES = 100_000


class Line(NamedTuple):
    number: int
    text: str


@dataclass
class Feature:
    kind: str
    name: str
    line: int
    options: dict[str, str] = field(default_factory=dict)
    weights: list[float] = field(default_factory=list)


class MosesFile:
    """Conversion takes features and sections away; those that remain were not carried over."""

    def __init__(self, path: PathLike, encoding: str) -> None:
        self.path = path
        self.sections = _read_sections(path, encoding)
        self.features = self._features() if "feature" in self.sections else self._old_features()

    def take(self, kinds: tuple[str, ...], role: str) -> Feature:
        """The first feature of a kind, which must have weights."""
        feature = next((item for item in self.features if item.kind.startswith(kinds)), None)
        if feature is None:
            raise InputError(f"names no {role}; is it a whole moses.ini?", self.path)
        if not feature.weights:
            problem = f"{feature.name} has no weights; add them under [weight]"
            raise InputError(problem, self.path, feature.line)
        self.features.remove(feature)
        return feature

    def penalty(self, kind: str, default: float) -> float:
        found = self.take_all(kind)
        return found[0].weights[0] if found and found[0].weights else default

    def take_all(self, kind: str) -> list[Feature]:
        found = [feature for feature in self.features if feature.kind == kind]
        self.features = [feature for feature in self.features if feature.kind != kind]
        return found

    def note(self, name: str) -> None:
        """Count a part of a feature among what remains."""
        self.features.append(Feature("", name, 0))

    def is_on(self, section: str) -> bool:
        present = section in self.sections
        return all(line.text not in ("0", "false") for line in self.pop(section)) and present

    def pop(self, section: str) -> list[Line]:
        return self.sections.pop(section, [])

    def setting(self, section: str, default: str) -> Line:
        """Take a section's first value."""
        number, text = next(iter(self.pop(section)), (0, default))
        return Line(number, text.split()[0])

    def whole_number(self, text: str, line: int) -> int:
        if not text.isdecimal() or len(text) > 9:
            raise InputError(f"expected a whole number, not {text[:40]!r}", self.path, line)
        return int(text)

    def _features(self) -> list[Feature]:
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
            values = self._numbers([weights[name]] if name in weights else [])
            features.append(Feature(kind, name, number, options, values))
        return features

    def _old_features(self) -> list[Feature]:
        weights = {key: self._numbers(self.sections.pop(f"weight-{key}", [])) for key in "tlw"}
        features = [Feature("WordPenalty", "[weight-w]", 0, {}, weights["w"])]
        for number, text in self.sections.pop("ttable-file", []):
            # The oldest files give no format, since there was only one.
            *codes, given, made, count, path = self._fields(Line(number, text), 4)
            code = codes[0] if codes else "0"
            kind = "PhraseDictionary" + _OLD_TABLES.get(code, f" type {code}")
            options = {"input-factor": given, "output-factor": made, "path": path}
            values = weights["t"][: self.whole_number(count, number)]
            features.append(Feature(kind, path, number, options, values))
        for number, text in self.sections.pop("lmodel-file", []):
            code, factor, _, path = self._fields(Line(number, text), 4)[:4]
            options = {"factor": factor, "path": path}
            kind = _OLD_LMS.get(code, f"{_OTHER_LM} {code}")
            features.append(Feature(kind, path, number, options, weights["l"][:1]))
        lines = self.pop("generation-file")
        features += [Feature("Generation", "[generation-file]", line.number) for line in lines]
        return features + self._old_reordering()

    def _old_reordering(self) -> list[Feature]:
        """The first weight is for distance, and each table takes its share of the rest."""
        weights = self._numbers(self.pop("weight-d") + self.pop("weight-lr"))
        features = [Feature("Distortion", "[weight-d]", 0, {}, weights[:1])] if weights else []
        used = 1
        for number, text in self.pop("distortion-file"):
            features.append(feature := Feature("LexicalReordering", "[distortion-file]", number))
            # A line in any other form is refused only if the table is wanted, for lacking a type.
            if found := _OLD_REORDERING.fullmatch(text):
                given, made, kind, count, path = found.groups("0")
                feature.options = {"input-factor": given, "output-factor": made}
                feature.options |= {"type": kind, "path": path}
                feature.weights, used = weights[used : used + int(count)], used + int(count)
        if weights[used:]:
            features.append(Feature("", "The reordering weights that no table takes", 0))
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
        if text.startswith("[") and text.endswith("]"):
            lines = sections.setdefault(text[1:-1], [])
        elif number > _MAX_LINES or (text and lines is None):
            raise InputError("expected a [section]; is this a moses.ini?", path, number)
        elif text and lines is not None:
            lines.append(Line(number, text))
    return sections
