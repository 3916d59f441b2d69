"""A config from a moses.ini."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.lm.binary import MAGIC, map_binary
from btgdecoder.lm.probing import MAX_ORDER
from btgdecoder.moses.ini import LMS, READABLE_LMS, TABLE_PREFIXES, Line, MosesFeature, MosesFile
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType
from btgdecoder.progress import log
from btgdecoder.reordering.lexicalized.reading import check_first_lines
from btgdecoder.reordering.lexicalized.table import binary_form
from btgdecoder.search.settings import SearchSettings
from btgdecoder.storage.files import PathLike, read_binary
from btgdecoder.storage.integrity import MappedFile
from btgdecoder.storage.outputs import check_outputs
from btgdecoder.system.config import MOST_POPS, Config, ReorderingSettings, files_of, write_config
from btgdecoder.text.settings import TextSettings

_CHART_ALGORITHMS = {"3", "5", "6", "7", "8", "9"}
_NORMAL_ALGORITHMS = {"0", "4"}  # The other phrase-based ones are kinds of cube pruning.
_MAPPING = re.compile(r"(?:(\d+)\s+)?T\s+(\d{1,9})")
_XML_POLICIES = ("pass-through", "constraint", "exclusive", "inclusive", "ignore")
_WHY_LEFT_BY_BTG = {
    "Distortion": "distortion cost; the flat reordering model stands in for it",
    "LexicalReordering": "lexicalized reordering; btg train-reordering makes its counterpart",
    "distortion-limit": "the nearest setting is search.max_inversion",
}
_FLAT_WEIGHT_PER_LM_WEIGHT = 6.8  # As in the default weights.
_POPS_PER_HYPOTHESIS = 20  # Nearly always finds what Moses' normal search, with no limit, would.
_NO_LIMIT = 10**9


class _Imported(NamedTuple):
    """A phrase table or a language model."""

    path: Path
    weights: list[float]
    limit: int  # Of a phrase's translations, or of an n-gram's words. 0 for none.
    order: int = 0  # Of the file.


def import_moses(
    ini: PathLike,
    output: PathLike,
    *,
    phrase_tables: Sequence[PathLike] = (),
    lms: Sequence[PathLike] = (),
    reordering_tables: Sequence[PathLike] = (),
    algorithm: str = "stack",
    encoding: str = "utf-8",
) -> list[str]:
    """Write a config, and return what it leaves out. The models given replace those in `ini`."""
    if algorithm not in ("stack", "btg"):
        raise InputError(f"--algorithm is stack or btg, not {algorithm!r}")
    if algorithm == "btg" and reordering_tables:
        raise InputError(
            "--algorithm btg reads no reordering table; leave out one of the two flags"
        )
    moses = MosesFile(ini, encoding)
    _refuse_other_designs(moses)
    named = [place for feature in moses.features for place in _places(moses, feature)]
    config = _shared_models(moses, phrase_tables, lms)
    if algorithm == "stack":
        config = _with_stack_search(moses, _with_reordering(moses, config, reordering_tables))
    else:
        config = _with_btg_search(moses, config)
    check_outputs([output], [ini, *filter(os.path.isfile, named), *files_of(config)])
    write_config(config, output)

    reasons = _WHY_LEFT_BY_BTG if algorithm == "btg" else {}
    names = [(feature.name, feature.kind) for feature in moses.features]
    names += [(f"[{section}]", section) for section in moses.sections]
    return [f"{name}: {reasons[key]}" if key in reasons else name for name, key in names]


def _refuse_other_designs(moses: MosesFile) -> None:
    algorithm = moses.sections.get("search-algorithm", [])
    if algorithm and algorithm[0].text in _CHART_ALGORITHMS:
        problem = "this is a hierarchical or syntax system; only phrase-based ones import"
        raise InputError(problem, moses.path, algorithm[0].number)
    for number, text in moses.pop("input-factors"):
        if text != "0":
            raise _factored(moses, f"[input-factors] {text}", number)
    for feature in moses.features:
        if feature.kind == "Generation":
            raise _factored(moses, "Generation of factors", feature.line)
        if feature.kind.startswith(TABLE_PREFIXES + LMS):
            _refuse_factors(moses, feature)


def _refuse_factors(moses: MosesFile, feature: MosesFeature) -> None:
    for key in ("input-factor", "output-factor", "factor"):
        if feature.options.get(key, "0") != "0":
            raise _factored(moses, f"{key} {feature.options[key]}", feature.line)


def _factored(moses: MosesFile, sign: str, line: int | None) -> InputError:
    problem = f"factored models are not supported ({sign}); use models of words alone"
    return InputError(problem, moses.path, line)


def _shared_models(
    moses: MosesFile, table_paths: Sequence[PathLike], lm_paths: Sequence[PathLike]
) -> Config:
    """All that both searches take over."""
    tables = _import_each(moses, _table, _mapped_tables(moses), table_paths, "phrase table")
    lms = _import_each(moses, _lm, moses.take_all(*LMS), lm_paths, "language model")
    if moses.take_weight("UnknownWordPenalty", absent=1.0) != 1:
        moses.note("The unknown-word weight, which stays 1")
    limits, lm_weights = [table.limit for table in tables], tuple(lm.weights[0] for lm in lms)
    return Config(
        tuple(table.path for table in tables),
        tuple(lm.path for lm in lms),
        search=SearchSettings(table_limit=sum(limits) * all(limits), table_ranking="estimate"),
        weights={
            "lm": lm_weights if len(lms) > 1 else lm_weights[0],
            "translation": tuple(weight for table in tables for weight in table.weights),
            "word_penalty": moses.take_weight("WordPenalty"),
            "phrase_penalty": moses.take_weight("PhrasePenalty"),
        },
        text=_text(moses),
        lm_order=tuple(lm.limit or lm.order for lm in lms) if any(lm.limit for lm in lms) else None,
    )


def _import_each(
    moses: MosesFile,
    convert: Callable[[MosesFile, MosesFeature, PathLike | None], _Imported],
    features: Sequence[MosesFeature],
    given: Sequence[PathLike],
    role: str,
) -> list[_Imported]:
    """A later model that cannot be read is left out and listed, unless its file was given."""
    if not features:
        raise InputError(f"names no {role}; is it a whole moses.ini?", moses.path)
    if len(given) > len(features):
        raise InputError(f"uses {len(features)} {role}(s); give no more than that", moses.path)
    models = []
    for index, (feature, path) in enumerate(zip_longest(features, given)):
        try:
            models.append(convert(moses, feature, path))
        except InputError as error:
            if index == 0 or path:
                raise
            moses.note(f"{feature.name}: {error.problem}")
    return models


def _mapped_tables(moses: MosesFile) -> list[MosesFeature]:
    """The first of each decoding path. Moses needs a pair to be in all the tables of one path."""
    tables, firsts = moses.take_all(*TABLE_PREFIXES), dict[str, int]()
    for number, text in moses.pop("mapping") or [Line(0, "0 T 0")] * bool(tables):
        if not (step := _MAPPING.fullmatch(text)) or int(step[2]) >= len(tables):
            problem = f"expected a path and one of the {len(tables)} tables, as in 0 T 0"
            raise InputError(f"{problem}, not {text[:40]!r}", moses.path, number)
        firsts.setdefault(step[1] or "0", int(step[2]))
    for index, table in enumerate(tables):
        if index not in firsts.values():
            moses.note(f"{table.name}: it has no path of its own in [mapping]")
    return [table for index, table in enumerate(tables) if index in firsts.values()]


def _table(moses: MosesFile, table: MosesFeature, given: PathLike | None) -> _Imported:
    if table.kind != "PhraseDictionaryMemory" and not given:
        remedy = "give the text table that it was made from with --phrase-table"
        raise InputError(f"cannot read {table.kind} tables; {remedy}", moses.path, table.line)
    path = _locate(moses, table, given, "--phrase-table")
    limit = moses.whole_number(table.options.get("table-limit", "20"), table.line)
    return _Imported(path, moses.weights(table, _count_scores(path)), limit)


def _lm(moses: MosesFile, lm: MosesFeature, given: PathLike | None) -> _Imported:
    if lm.kind not in READABLE_LMS and not given:
        problem = f"cannot read {lm.kind} language models; give an ARPA file with --lm"
        raise InputError(problem, moses.path, lm.line)
    path = _locate(moses, lm, given, "--lm")
    order = used = _read_order(path)
    # KenLM ignores order=. The other toolkits use no n-gram that is longer.
    if lm.kind != "KENLM" and "order" in lm.options:
        used = moses.whole_number(lm.options["order"], lm.line)
        if used < 2:
            problem = f"{lm.name} has order {used}; give an order of 2 or more"
            raise InputError(problem, moses.path, lm.line)
    counts_unknown = moses.truth(lm.options.get("oov-feature", "0"), lm.line)
    return _Imported(path, moses.weights(lm, 1 + counts_unknown), used * (used < order), order)


def _text(moses: MosesFile) -> TextSettings:
    drop, mark = moses.is_on("drop-unknown"), moses.is_on("mark-unknown")
    if drop:
        moses.note("[drop-unknown] within the search; words are dropped after it")
    number, policy = moses.setting("xml-input", "pass-through")
    if policy not in _XML_POLICIES:
        problem = f"expected one of {', '.join(_XML_POLICIES)}, not {policy[:40]!r}"
        raise InputError(problem, moses.path, number)
    if policy not in ("pass-through", "constraint"):
        moses.note(f"[xml-input] {policy}; markup is obeyed as under constraint")
    unknown: Final = "drop_words" if drop else "mark" if mark else "copy"
    return TextSettings(unknown=unknown, markup=policy != "pass-through", escaped=True)


def _with_btg_search(moses: MosesFile, config: Config) -> Config:
    if [line.text for line in moses.sections.get("distortion-limit", [])] == ["0"]:
        moses.pop("distortion-limit")
        config = replace(config, search=replace(config.search, max_inversion=0))
    flat = round(_FLAT_WEIGHT_PER_LM_WEIGHT * _norm(config, "lm"), 6)
    return replace(config, weights=config.weights | {"reordering": flat})


def _norm(config: Config, *keys: str) -> float:
    return float(sum(np.abs(config.weights[key] or 0).sum() for key in keys))


def _with_reordering(moses: MosesFile, config: Config, given: Sequence[PathLike]) -> Config:
    """Distance comes first, with weight 0 if Moses had none, and then each lexicalized model."""
    models, weights = [ReorderingSettings("distance")], [moses.take_weight("Distortion")]
    features = moses.take_all("LexicalReordering")
    if given and len(given) != len(features):
        problem = f"has {len(features)} LexicalReordering features"
        raise InputError(f"{problem}; give --reordering-table once for each, in order", moses.path)
    for index, feature in enumerate(features):
        try:
            model, own_weights = _lexicalized(moses, feature, given[index] if given else None)
        except InputError as error:
            problem = f"{error.problem}. To do without it, add --algorithm btg"
            raise InputError(problem, error.path, error.line) from None
        models.append(model)
        weights += own_weights
    with_reordering = config.weights | {"reordering": tuple(weights)}
    return replace(config, reordering=tuple(models), weights=with_reordering)


def _lexicalized(
    moses: MosesFile, feature: MosesFeature, given: PathLike | None
) -> tuple[ReorderingSettings, list[float]]:
    def refusal(problem: str) -> InputError:
        return InputError(problem, moses.path, feature.line)

    _refuse_factors(moses, feature)
    if "type" not in feature.options:
        raise refusal(f"{feature.name} has no type; add one, such as wbe-msd-bidirectional-fe")
    try:
        kind = LexicalizedType.parse(feature.options["type"])
    except InputError as error:
        raise refusal(error.problem) from None
    weights = moses.weights(feature, kind.width)
    remedy = "give the text table that it was made from with --reordering-table"
    if "property-index" in feature.options and not given:
        raise refusal(f"cannot read {feature.name} out of a ProbingPT table; {remedy}")
    places = [Path(given)] if given else _places(moses, feature)
    form = next(filter(None, map(binary_form, places)), None)
    if form and not any(place.is_file() and not binary_form(place) for place in places):
        raise refusal(f"cannot read {form} reordering tables; {remedy}")
    path = _locate(moses, feature, given, "--reordering-table")
    check_first_lines(path, kind)
    return ReorderingSettings("lexicalized", path, type=str(kind)), weights


def _with_stack_search(moses: MosesFile, config: Config) -> Config:
    """The defaults here are Moses'."""

    def count(section: str, default: str) -> int:
        number, text = moses.setting(section, default)
        return moses.whole_number(text, number)

    number, jump = moses.setting("distortion-limit", "-1")
    limit = moses.whole_number(jump.removeprefix("-"), number)
    beam, pop_limit = count("stack", "200"), count("cube-pruning-pop-limit", "1000")
    if moses.setting("search-algorithm", "0").text in _NORMAL_ALGORITHMS:
        pop_limit = _POPS_PER_HYPOTHESIS * beam
        if 0 < pop_limit <= MOST_POPS:
            log.info(
                f"Moses' normal search tries every extension. Here cube pruning tries the best "
                f"{pop_limit:,} for each stack; search.pop_limit: 0 tries all, more slowly."
            )
    search = replace(
        config.search,
        algorithm="stack",
        distortion_limit=None if jump.startswith("-") and limit else limit,
        beam=beam or _NO_LIMIT,
        pop_limit=pop_limit if pop_limit <= MOST_POPS else 0,
        threshold=_threshold(moses, moses.setting("beam-threshold", "1e-5"), config),
    )
    return replace(config, search=search)


def _threshold(moses: MosesFile, line: Line, config: Config) -> float:
    """The same margin as Moses': its threshold applies to the weights as written, ours to them
    scaled to an L1 norm of 1."""
    try:
        threshold = float(line.text)
    except ValueError:
        threshold = math.nan
    if not 0 <= threshold <= 1:
        problem = f"expected a beam threshold from 0 to 1, not {line.text[:40]!r}"
        raise InputError(problem, moses.path, line.number)
    norm = _norm(config, *config.weights) or 1.0
    return float(f"{threshold ** (1 / norm):.6g}")


def _locate(moses: MosesFile, feature: MosesFeature, given: PathLike | None, flag: str) -> Path:
    if given:
        return Path(given).absolute()
    for place in _places(moses, feature):
        if os.path.isfile(place):
            return place.absolute()
    written = feature.options.get("path") or "the path"
    problem = f"{written} is missing; correct it, or give the file with {flag}"
    raise InputError(problem, moses.path, feature.line)


def _places(moses: MosesFile, feature: MosesFeature) -> list[Path]:
    """Moses looks in the current folder, and adds .gz. A system that has moved is found too."""
    written, folder = Path(feature.options.get("path", "")), Path(moses.path).parent
    places = written, folder / written, folder / written.name
    return [file for place in places for file in (place, Path(f"{place}.gz"))]


def _count_scores(path: Path) -> int:
    with read_binary(path) as stream:
        fields = stream.readline(1 << 16).split(b"|||")
    if len(fields) < 3:
        raise InputError("is not a text phrase table; give one with --phrase-table", path)
    return len(fields[2].split())


def _read_order(path: Path) -> int:
    """That of a language model, if it is in a form that can be used."""
    with read_binary(path) as stream:
        start = stream.read(1 << 16)
    if start.startswith(MAGIC):
        with open(path, "rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                return MAX_ORDER  # At most: it is compressed, and is checked once unpacked.
        _, levels = map_binary(MappedFile(path), path)  # Refuses a trie by name.
        return len(levels) - 1
    if start.lstrip().startswith((b"blmt", b"Qblmt", b"iARPA", b"qARPA")):
        problem = "is in one of IRSTLM's own formats; convert it with compile-lm --text=yes"
        raise InputError(problem, path)
    if b"\\data\\" not in start:
        raise InputError("is neither ARPA nor a KenLM probing binary; give one with --lm", path)
    return len(re.findall(rb"^\s*ngram\s+\d+\s*=", start, re.MULTILINE))
