"""A config from a moses.ini, in the [feature] style or the older [ttable-file] style."""

from __future__ import annotations

import math
import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from btgdecoder.config import Config, Weights, write_config
from btgdecoder.errors import InputError
from btgdecoder.files import PathLike, read_binary
from btgdecoder.lm.binary import MAGIC, map_binary
from btgdecoder.search.settings import SearchSettings
from btgdecoder.text.lines import read_lines
from btgdecoder.text.settings import TextSettings

_TABLE_PREFIXES = ("PhraseDictionary", "ProbingPT", "Mmsapt", "RuleTable")
_READABLE_LMS = ("KENLM", "SRILM", "IRSTLM")
_OTHER_LM = "type"  # Followed by the number that an old file gives it.
_LMS = (*_READABLE_LMS, "RANDLM", "RandLM", "DALM", "NeuralLM", "ORLM", "MaxEntLM", _OTHER_LM)
_OLD_TABLES = {"0": "Memory", "1": "Binary", "2": "OnDisk", "6": "SCFG", "12": "Compact"}
_OLD_LMS = {"0": "SRILM", "1": "IRSTLM", "5": "RANDLM", "8": "KENLM", "9": "KENLM"}
_OLD_OTHERS = {"distortion-file": "LexicalReordering", "generation-file": "Generation"}
_CHART_ALGORITHMS = {"3", "5", "6", "7", "8", "9"}
_WHY_LEFT = {
    "Distortion": "distortion cost; the flat reordering model stands in for it",
    "LexicalReordering": "lexicalized reordering; btg train-reordering makes its counterpart",
    "distortion-limit": "the nearest setting is search.max_inversion",
    "weight-d": "distortion weights; the flat reordering model stands in for them",
}
_FLAT_WEIGHT_PER_LM_WEIGHT = 6.8  # As in the default weights.
_MAX_LINES = 100_000


class _Line(NamedTuple):
    number: int
    text: str


@dataclass
class _Feature:
    kind: str
    name: str
    line: int
    options: dict[str, str] = field(default_factory=dict)
    weights: list[float] = field(default_factory=list)


def import_moses(
    ini: PathLike,
    output: PathLike,
    *,
    phrase_table: PathLike | None = None,
    lm: PathLike | None = None,
    encoding: str = "utf-8",
) -> list[str]:
    """Write a config, and return what it leaves out. The two models replace those in `ini`."""
    system = _MosesSystem(ini, encoding)
    config = system.convert(phrase_table, lm)
    inputs = ini, config.phrase_table, config.language_model
    if os.path.realpath(output) in map(os.path.realpath, inputs):
        raise InputError("is also an input; name another file for the config", output)
    write_config(config, output)
    return system.left_out()


class _MosesSystem:
    """Conversion takes features and sections away; those that remain were not carried over."""

    def __init__(self, path: PathLike, encoding: str) -> None:
        self.path = path
        self.sections = _read_sections(path, encoding)
        self.features = self._features() if "feature" in self.sections else self._old_features()

    def convert(self, table_path: PathLike | None, lm_path: PathLike | None) -> Config:
        self._refuse_other_designs()
        table = self._take(_TABLE_PREFIXES, "phrase table")
        lm = self._take(_LMS, "language model")
        if table.kind != "PhraseDictionaryMemory" and not table_path:
            remedy = "give the text table that it was made from with --phrase-table"
            raise InputError(f"cannot read {table.kind} tables; {remedy}", self.path, table.line)
        if lm.kind not in _READABLE_LMS and not lm_path:
            problem = f"cannot read {lm.kind} language models; give an ARPA file with --lm"
            raise InputError(problem, self.path, lm.line)
        table_file = Path(table_path).absolute() if table_path else self._locate(table)
        lm_file = Path(lm_path).absolute() if lm_path else self._locate(lm)
        _check_table(table_file, table)
        _check_language_model(lm_file)
        if len(lm.weights) > 1:
            self.features.append(_Feature("oov-feature", f"{lm.name}'s oov-feature", lm.line))
        if self._penalty("UnknownWordPenalty", 1.0) != 1:
            self.features.append(_Feature("", "The unknown-word weight, which stays 1", 0))
        weights = Weights(
            lm=lm.weights[0],
            translation=tuple(table.weights),
            word_penalty=self._penalty("WordPenalty", 0.0),
            phrase_penalty=self._penalty("PhrasePenalty", 0.0),
            reordering=round(_FLAT_WEIGHT_PER_LM_WEIGHT * abs(lm.weights[0]), 6),
        )
        search = self._search(table)
        return Config(table_file, lm_file, search=search, weights=weights, text=self._text())

    def left_out(self) -> list[str]:
        names = [(feature.name, feature.kind) for feature in self.features]
        names += [(f"[{section}]", section) for section in self.sections]
        return [f"{name}: {_WHY_LEFT[key]}" if key in _WHY_LEFT else name for name, key in names]

    def _features(self) -> list[_Feature]:
        weights = {}
        for number, text in self.sections.pop("weight", []):
            name, _, written = text.partition("=")
            weights[name.strip()] = _Line(number, written)
        features, seen = [], Counter[str]()
        for number, text in self.sections.pop("feature"):
            kind, *pairs = text.split()
            options = {key: value for key, _, value in (pair.partition("=") for pair in pairs)}
            # Moses numbers the features that have no name of their own.
            stem = "LM" if kind in _LMS and f"{kind}{seen[kind]}" not in weights else kind
            name = options.get("name", f"{stem}{seen[kind]}")
            seen[kind] += "name" not in options
            values = self._numbers([weights[name]] if name in weights else [])
            features.append(_Feature(kind, name, number, options, values))
        return features

    def _old_features(self) -> list[_Feature]:
        weights = {key: self._numbers(self.sections.pop(f"weight-{key}", [])) for key in "tlw"}
        features = [_Feature("WordPenalty", "[weight-w]", 0, {}, weights["w"])]
        for number, text in self.sections.pop("ttable-file", []):
            # The oldest files give no format, since there was only one.
            *codes, given, made, count, path = self._fields(_Line(number, text), 4)
            code = codes[0] if codes else "0"
            kind = "PhraseDictionary" + _OLD_TABLES.get(code, f" type {code}")
            options = {"input-factor": given, "output-factor": made, "path": path}
            values = weights["t"][: self._whole_number(count, number)]
            features.append(_Feature(kind, path, number, options, values))
        for number, text in self.sections.pop("lmodel-file", []):
            code, factor, _, path = self._fields(_Line(number, text), 4)[:4]
            options = {"factor": factor, "path": path}
            kind = _OLD_LMS.get(code, f"{_OTHER_LM} {code}")
            features.append(_Feature(kind, path, number, options, weights["l"][:1]))
        for section, kind in _OLD_OTHERS.items():
            lines = self.sections.pop(section, [])
            features += [_Feature(kind, f"[{section}]", line.number) for line in lines]
        return features

    def _refuse_other_designs(self) -> None:
        algorithm = self.sections.get("search-algorithm", [])
        if algorithm and algorithm[0].text in _CHART_ALGORITHMS:
            problem = "this is a hierarchical or syntax system; only phrase-based ones import"
            raise InputError(problem, self.path, algorithm[0].number)
        factors = [(number, "[input-factors]", text) for number, text in self._pop("input-factors")]
        for feature in self.features:
            if feature.kind == "Generation":
                factors.append((feature.line, "Generation", "of factors"))
            for key in ("input-factor", "output-factor", "factor"):
                if feature.kind.startswith(_TABLE_PREFIXES + _LMS):
                    factors.append((feature.line, key, feature.options.get(key, "0")))
        for number, name, value in factors:
            if value != "0":
                problem = f"factored models are not supported ({name} {value})"
                raise InputError(f"{problem}; use models of words alone", self.path, number)
        self._pop("mapping")

    def _take(self, kinds: tuple[str, ...], role: str) -> _Feature:
        """The first feature of a kind, which must have weights."""
        feature = next((item for item in self.features if item.kind.startswith(kinds)), None)
        if feature is None:
            raise InputError(f"names no {role}; is it a whole moses.ini?", self.path)
        if not feature.weights:
            problem = f"{feature.name} has no weights; add them under [weight]"
            raise InputError(problem, self.path, feature.line)
        self.features.remove(feature)
        return feature

    def _penalty(self, kind: str, default: float) -> float:
        found = [feature for feature in self.features if feature.kind == kind]
        self.features = [feature for feature in self.features if feature.kind != kind]
        return found[0].weights[0] if found and found[0].weights else default

    def _locate(self, feature: _Feature) -> Path:
        """Moses looks in the current folder, and adds .gz. A system that has moved is found too."""
        written, folder = feature.options.get("path", ""), Path(self.path).parent
        for place in (Path(written), folder / written, folder / Path(written).name):
            for file in (place, Path(f"{place}.gz")):
                if os.path.isfile(file):
                    return file.absolute()
        flag = "--lm" if feature.kind in _LMS else "--phrase-table"
        problem = f"{written or 'the path'} is missing; correct it, or give the file with {flag}"
        raise InputError(problem, self.path, feature.line)

    def _search(self, table: _Feature) -> SearchSettings:
        number, limit = next(iter(self._pop("ttable-limit")), (table.line, "20"))
        limit = table.options.get("table-limit", limit.split()[0])
        monotone = [line.text for line in self.sections.get("distortion-limit", [])] == ["0"]
        if monotone:
            self._pop("distortion-limit")
        return SearchSettings(
            table_limit=self._whole_number(limit, number), max_inversion=0 if monotone else None
        )

    def _text(self) -> TextSettings:
        drop, mark = self._is_on("drop-unknown"), self._is_on("mark-unknown")
        markup = [line.text for line in self.sections.get("xml-input", [])] == ["exclusive"]
        if markup:
            self._pop("xml-input")
        return TextSettings(
            unknown="drop" if drop else "mark" if mark else "copy", markup=markup, escaped=True
        )

    def _is_on(self, section: str) -> bool:
        present = section in self.sections
        return all(line.text not in ("0", "false") for line in self._pop(section)) and present

    def _pop(self, section: str) -> list[_Line]:
        return self.sections.pop(section, [])

    def _fields(self, line: _Line, least: int) -> list[str]:
        if len(line.text.split()) < least:
            raise InputError(f"expected {least - 1} numbers and a path", self.path, line.number)
        return line.text.split()

    def _numbers(self, lines: list[_Line]) -> list[float]:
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

    def _whole_number(self, text: str, line: int) -> int:
        if not text.isdecimal() or len(text) > 9:
            raise InputError(f"expected a whole number, not {text[:40]!r}", self.path, line)
        return int(text)


def _read_sections(path: PathLike, encoding: str) -> dict[str, list[_Line]]:
    sections: dict[str, list[_Line]] = {}
    lines = None
    for number, line in enumerate(read_lines(path, encoding), 1):
        text = line.partition("#")[0].strip()
        if text.startswith("[") and text.endswith("]"):
            lines = sections.setdefault(text[1:-1], [])
        elif number > _MAX_LINES or (text and lines is None):
            raise InputError("expected a [section]; is this a moses.ini?", path, number)
        elif text and lines is not None:
            lines.append(_Line(number, text))
    return sections


def _check_table(path: Path, table: _Feature) -> None:
    with read_binary(path) as stream:
        fields = stream.readline(1 << 16).split(b"|||")
    if len(fields) < 3:
        raise InputError("is not a text phrase table; give one with --phrase-table", path)
    if len(fields[2].split()) != len(table.weights):
        problem = (
            f"has {len(fields[2].split())} scores, but the ini has {len(table.weights)} weights"
        )
        raise InputError(f"{problem} for it; they must match", path, 1)


def _check_language_model(path: Path) -> None:
    with read_binary(path) as stream:
        start = stream.read(1 << 16)
    if start.startswith(MAGIC):
        with open(path, "rb") as file:
            if file.read(len(MAGIC)) == MAGIC:
                map_binary(path, path)  # Refuses a trie by name.
    elif start.lstrip().startswith((b"blmt", b"Qblmt", b"iARPA", b"qARPA")):
        problem = "is in one of IRSTLM's own formats; convert it with compile-lm --text=yes"
        raise InputError(problem, path)
    elif b"\\data\\" not in start:
        raise InputError("is neither ARPA nor a KenLM probing binary; give one with --lm", path)
