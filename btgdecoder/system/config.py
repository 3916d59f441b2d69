"""A system's config: which models, how to search, and the weights."""

from __future__ import annotations

import dataclasses
import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import yaml

import btgdecoder
from btgdecoder.errors import InputError
from btgdecoder.progress import log
from btgdecoder.search.settings import OWN_KEYS, SearchSettings
from btgdecoder.storage.files import PathLike, write_text
from btgdecoder.storage.schema import Between, Place, Reader, apply_override, parse_file
from btgdecoder.text.settings import TextSettings

Weight = Annotated[float, Between(-(10**12), 10**12)]
Settings = TypeVar("Settings")

_MOST_POPS = 10**6


@dataclass(frozen=True)
class ReorderingSettings:
    model: Literal["flat", "maxent", "neural", "distance", "lexicalized"] = "flat"
    path: Path | None = None
    straight_probability: Annotated[float, Between(0, 1)] = 0.95
    type: str = "wbe-msd-bidirectional-fe"


@dataclass(frozen=True)
class Weights:
    """None stands for the defaults, which depend on the table and the reordering model."""

    lm: Weight = 0.5
    translation: tuple[Weight, ...] | None = None
    word_penalty: Weight = -1.0
    phrase_penalty: Weight = 0.22
    reordering: Weight | tuple[Weight, ...] | None = None


@dataclass(frozen=True)
class Config:
    phrase_table: Path
    language_model: Path
    reordering: tuple[ReorderingSettings, ...] = (ReorderingSettings(),)
    search: SearchSettings = SearchSettings()
    weights: Weights = Weights()
    text: TextSettings = TextSettings()
    lm_order: Annotated[int, Between(2, 10**9)] | None = None
    # Of the models that the weights were tuned with, where `btg train` has recorded them.
    checksums: dict[Path, str] = field(default_factory=dict, compare=False, repr=False)
    places: dict[str, Place] = field(default_factory=dict, compare=False, repr=False)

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
    """Read a config. Each override is `key.path=value`, with paths from the current folder."""
    root = parse_file(path)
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
    if not config.reordering:
        raise config.error("reordering", "reordering lists no model; name one, or remove the key")
    if config.search.algorithm == "stack" and "reordering" not in reader.places:
        config = replace(config, reordering=(ReorderingSettings("distance"),))
    _check_width(config)
    _warn_of_idle_keys(config)
    return config


def with_paths(settings: Settings, change: Callable[[Path], Path]) -> Settings:
    """A config, or a section of one, with each path changed."""

    def changed(value: Any) -> Any:
        if isinstance(value, Path):
            return change(value)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{key: changed(part) for key, part in vars(value).items()})
        return tuple(map(changed, value)) if isinstance(value, tuple) else value

    return changed(settings)


def files_of(settings: object) -> list[Path]:
    """The files that a config, or a section of one, names."""
    files: dict[Path, Path] = {}
    with_paths(settings, lambda path: files.setdefault(path, path))
    return list(files)


def _check_width(config: Config) -> None:
    """Only `pop_limit: 0` asks for an exhaustive search. A huge beam is a slip."""
    key = "beam" if config.search.pop_limit is None else "pop_limit"
    if getattr(config.search, key) > _MOST_POPS:
        problem = f"search.{key} is over {_MOST_POPS:,}, which no memory would hold; try 200"
        raise config.error(f"search.{key}", problem)


def _warn_of_idle_keys(config: Config) -> None:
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
        return list(value) if isinstance(value, tuple) else value

    def changes(settings: Any, defaults: dict[str, Any]) -> dict[str, Any]:
        return {
            key.name: plain(getattr(settings, key.name))
            for key in dataclasses.fields(settings)
            if getattr(settings, key.name) != defaults.get(key.name, key.default)
        }

    models = [{"model": model.model} | changes(model, {}) for model in config.reordering]
    weights = vars(config.weights).items()
    sections = {
        "phrase_table": plain(config.phrase_table),
        "language_model": plain(config.language_model),
        "lm_order": config.lm_order,
        "reordering": models[0] if len(models) == 1 else models,
        "search": changes(config.search, config.search.preset_values),
        "weights": {name: plain(value) for name, value in weights if value is not None},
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
