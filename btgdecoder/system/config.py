"""A system's config: which models, how to search, and the weights."""

from __future__ import annotations

import dataclasses
import os
import re
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import yaml

import btgdecoder
from btgdecoder.errors import InputError
from btgdecoder.features.layout import MEMORY
from btgdecoder.packing.archive import CONFIG, is_pack, open_pack
from btgdecoder.packing.unpacking import unpacked
from btgdecoder.progress import log
from btgdecoder.rescoring.settings import RescoringSettings
from btgdecoder.search.settings import OWN_KEYS, SearchSettings
from btgdecoder.storage.files import PathLike, write_text
from btgdecoder.storage.schema import (
    MAX_CHARACTERS,
    Between,
    Place,
    Reader,
    apply_override,
    parse_file,
    parse_lines,
)
from btgdecoder.text.settings import TextSettings

Weight = Annotated[float, Between(-(10**12), 10**12)]
Settings = TypeVar("Settings")

BUILT_IN_KEYS = "lm", "translation", "word_penalty", "phrase_penalty", "reordering"
RESERVED_KEYS = *BUILT_IN_KEYS, "table_penalty", MEMORY, "unknown_word_penalty"
MOST_POPS, _MOST_MODELS, CONFIDENCE_SIGNS = 10**6, 8, 8


@dataclass(frozen=True)
class ReorderingSettings:
    model: Literal["flat", "maxent", "neural", "distance", "lexicalized"] = "flat"
    path: Path | None = None
    straight_probability: Annotated[float, Between(0, 1)] = 0.95
    type: str = "wbe-msd-bidirectional-fe"


@dataclass(frozen=True)
class FeatureSettings:
    kind: str
    path: Path | None = None


@dataclass(frozen=True)
class Config:
    phrase_table: tuple[Path, ...]
    language_model: tuple[Path, ...]
    reordering: tuple[ReorderingSettings, ...] = (ReorderingSettings(),)
    search: SearchSettings = SearchSettings()
    # By the features' keys. Any that is left out has its default.
    weights: dict[str, Weight | tuple[Weight, ...] | None] = field(default_factory=dict, hash=False)
    text: TextSettings = TextSettings()
    lm_order: tuple[Annotated[int, Between(2, 10**9)], ...] | None = None
    features: dict[str, FeatureSettings] = field(default_factory=dict, hash=False)
    rescoring: RescoringSettings = RescoringSettings()
    known_sentences: Path | None = None
    confidence: tuple[Weight, ...] | None = None
    # Of the models that the weights were tuned with, where `btg train` has recorded them.
    checksums: dict[Path, str] = field(default_factory=dict, compare=False, repr=False)
    places: dict[str, Place] = field(default_factory=dict, compare=False, repr=False)

    def only_models(self) -> Config:
        """Without what does not change the loaded models, so that other settings can share them."""
        languages = self.text.source_language, self.text.target_language
        return replace(
            self,
            search=SearchSettings(algorithm=self.search.algorithm),
            weights={},
            text=TextSettings(*languages, glossary_encoding=self.text.glossary_encoding),
            rescoring=RescoringSettings(),
            known_sentences=None,
            confidence=None,
        )

    def error(self, key: str, problem: str) -> InputError:
        """An error at the line of `key`, or else of the nearest section around it."""
        while key and key not in self.places:
            key = key.rpartition(".")[0]
        return self.places[key].error(problem) if self.places else InputError(problem)


def demo_config_path() -> Path:
    """The bundled system: inside the package once installed, beside it in a checkout."""
    package = Path(btgdecoder.__file__).parent
    folder = package / "demo" if (package / "demo").is_dir() else package.parent / "models" / "demo"
    return folder / "neural.yaml"


def load_config(path: PathLike, overrides: Sequence[str] = ()) -> Config:
    """Read a config or pack. Overrides are `key.path=value`, with paths from the current folder."""
    if is_pack(path):
        return _read_pack(path, overrides)
    return _read(parse_file(path), path, overrides)


def _read_pack(path: PathLike, overrides: Sequence[str]) -> Config:
    """The pack stands for its config's folder, so no other file can pass for one of its own."""

    def read(changes: Sequence[str]) -> Config:
        return _read(parse_lines(lines, Path(path, CONFIG)), Path(path, CONFIG), changes)

    def located(file: Path) -> Path:
        return unpacked(pack, path, own[file]) if file in own else file

    with open_pack(path) as pack:
        lines = pack.read(CONFIG).decode().split("\n", MAX_CHARACTERS)
        own = {Path(os.path.realpath(path), name): name for name in pack.files}
        packed, config = read(()), read(overrides)
        if not own.keys() >= set(files_of(packed)):
            raise InputError("names a file outside itself, as no pack does; make it again", path)
        is_joined = any(x.model == "lexicalized" and x.path in own for x in config.reordering)
        if is_joined and config.phrase_table != packed.phrase_table:
            problem = "its reordering table was packed with another phrase table"
            raise InputError(f"{problem}; set the reordering table's path too", path)
        return with_paths(config, located)


def _read(root: yaml.Node, path: PathLike, overrides: Sequence[str]) -> Config:
    for override in [overrides] if isinstance(overrides, str) else overrides:
        apply_override(root, override)
    reader = Reader()
    recorded = reader.take(root, "checksums", tuple[str, ...]) or ()
    config: Config = reader.read(root, Config)
    by_name = dict(entry.partition("-")[::2] for entry in recorded)
    for file in files_of(config):
        if found := by_name.get(_name_key(file, path)):
            config.checksums[file] = found
    preset = config.search.preset_values
    unset = {key: value for key, value in preset.items() if f"search.{key}" not in reader.places}
    config = replace(config, search=replace(config.search, **unset), places=reader.places)
    for key in "phrase_table", "language_model", "reordering":
        if not 1 <= len(getattr(config, key)) <= _MOST_MODELS:
            problem = f"{key} lists {len(getattr(config, key)) or 'no'} models"
            raise config.error(key, f"{problem}; name from 1 to {_MOST_MODELS}")
    if config.search.algorithm == "stack" and "reordering" not in reader.places:
        config = replace(config, reordering=(ReorderingSettings("distance"),))
    if config.confidence is not None and len(config.confidence) != CONFIDENCE_SIGNS:
        problem = f"confidence needs {CONFIDENCE_SIGNS} numbers"
        raise config.error("confidence", f"{problem}; remove it, and btg tune will write it anew")
    _check_width(config)
    return config


def check_name(name: object) -> None:
    """A feature's name is also a key of the weights, and a label in n-best lists."""
    is_label = re.fullmatch(r"(LM|TranslationModel|Reordering|\w+Penalty)\d*", str(name))
    if (
        name in RESERVED_KEYS
        or is_label
        or not (isinstance(name, str) and re.fullmatch(r"[\w-]{1,40}", name))
    ):
        remedy = "use letters, digits, _ and -, and none of the built-in names or labels"
        raise InputError(f"a feature cannot be called {str(name)[:40]!r}; {remedy}")


def with_paths(settings: Settings, change: Callable[[Path], Path]) -> Settings:
    """A config, or a section of one, with each path changed."""

    def changed(value: Any) -> Any:
        if isinstance(value, Path):
            return change(value)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{key: changed(part) for key, part in vars(value).items()})
        if isinstance(value, dict):
            return {key: changed(part) for key, part in value.items()}
        return tuple(map(changed, value)) if type(value) is tuple else value

    return changed(settings)


def files_of(settings: object) -> list[Path]:
    """The files that a config, or a section of one, names."""
    files: dict[Path, Path] = {}
    with_paths(settings, lambda path: files.setdefault(path, path))
    return list(files)


def protected_files(path: PathLike, config: Config) -> list[Path]:
    """A config's file and all that it names, even where an override has named another."""
    files = [Path(path).absolute(), *files_of(config)]
    with suppress(InputError):  # It may be whole only with the overrides.
        files += files_of(load_config(path)) if os.path.isfile(path) else []
    return files


def _check_width(config: Config) -> None:
    """Only `pop_limit: 0` asks for an exhaustive search. A huge beam is a slip."""
    key = "beam" if config.search.pop_limit is None else "pop_limit"
    if getattr(config.search, key) > MOST_POPS:
        problem = f"search.{key} is over {MOST_POPS:,}, which no memory would hold; try 200"
        raise config.error(f"search.{key}", problem)


def warn_of_idle_keys(config: Config) -> None:
    """Not an error, since --set can change the algorithm but cannot remove a key."""
    for algorithm, names in OWN_KEYS.items():
        for key in (f"search.{name}" for name in names):
            if algorithm != config.search.algorithm and key in config.places:
                log.warning(config.error(key, f"{key} has no effect unless algorithm: {algorithm}"))


def write_config(config: Config, path: PathLike) -> None:
    """Write what differs from the defaults, with paths that work from where `path` is."""

    def plain(value: Any) -> Any:
        if isinstance(value, Path):
            return _spelt(value, path)
        return list(map(plain, value)) if isinstance(value, tuple) else value

    def one_or_list(items: Sequence[Any]) -> Any:
        return plain(items[0] if len(items) == 1 else tuple(items))

    def changes(settings: Any, defaults: dict[str, Any]) -> dict[str, Any]:
        return {
            key.name: plain(getattr(settings, key.name))
            for key in dataclasses.fields(settings)
            if getattr(settings, key.name) != defaults.get(key.name, key.default)
        }

    models = [{"model": model.model} | changes(model, {}) for model in config.reordering]
    weights = config.weights.items()
    sections = {
        "phrase_table": one_or_list(config.phrase_table),
        "language_model": one_or_list(config.language_model),
        "lm_order": one_or_list(config.lm_order or ()),
        "reordering": one_or_list(models),
        "features": {name: changes(each, {}) for name, each in config.features.items()},
        "search": changes(config.search, config.search.preset_values),
        "rescoring": changes(config.rescoring, {}),
        "weights": {name: plain(value) for name, value in weights if value is not None},
        "confidence": plain(config.confidence),
        "known_sentences": plain(config.known_sentences),
        "text": changes(config.text, {}),
        "checksums": [
            f"{_name_key(file, path)}-{config.checksums[file]}"
            for file in files_of(config)
            if file in config.checksums
        ],
    }
    written = {name: section for name, section in sections.items() if section}
    with write_text(path) as file:
        yaml.dump(written, file, _Dumper, sort_keys=False, allow_unicode=True, width=200)


def _spelt(file: Path, config_path: PathLike) -> str:
    folder = os.path.dirname(os.path.realpath(config_path))
    # The folders' links are resolved because `..` does not lead back through a link.
    located = os.path.join(os.path.realpath(file.parent), file.name)
    near = Path(located).parts[:2] == Path(folder).parts[:2]
    return Path(os.path.relpath(located, folder) if near else located).as_posix()


def _name_key(file: Path, config_path: PathLike) -> str:
    """A checksum goes by a hash of its file's name, which no search and replace can carry over."""
    return f"{zlib.crc32(os.fsencode(_spelt(file, config_path))):08x}"


class _Dumper(yaml.SafeDumper):
    """Writes a list of plain values on one line."""

    def represent_list(self, items: Any) -> yaml.SequenceNode:
        flat = not any(isinstance(item, dict) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=flat)


_Dumper.add_representer(list, _Dumper.represent_list)
