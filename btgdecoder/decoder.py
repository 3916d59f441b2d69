"""The public face: a config in, translations out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from btgdecoder.config import demo_config_path, load_config
from btgdecoder.files import PathLike
from btgdecoder.formats import named_features
from btgdecoder.results import translate_line
from btgdecoder.system import System
from btgdecoder.text.processing import TextProcessor
from btgdecoder.threads import map_as_they_come


@dataclass(frozen=True)
class Translation:
    """One entry of an n-best list. `features` has the names of the config's weights."""

    text: str
    score: float
    features: dict[str, tuple[float, ...]]


class Decoder:
    """A translation system, loaded once. Several threads may use it at once.

    `config` is a YAML file, by default the bundled demo's. Each override is `key.path=value`, as
    for `--set`. Unusable files, settings or input raise `btgdecoder.InputError`.
    """

    def __init__(self, config: PathLike | None = None, overrides: Sequence[str] = ()) -> None:
        loaded = load_config(demo_config_path() if config is None else config, overrides)
        self.text = TextProcessor(loaded.text)
        self.system = System(loaded)

    def translate(self, line: str) -> str:
        """The best translation of a line."""
        return translate_line(self.system, self.text, line).texts[0]

    def translate_stream(self, lines: Iterable[str], threads: int = 1) -> Iterator[str]:
        """Translate each line as soon as it arrives, in order."""
        return map_as_they_come(self.translate, lines, threads)

    def nbest(self, line: str, n: int) -> list[Translation]:
        """Up to `n` distinct translations: the one from `translate`, then the rest, best first."""
        result = translate_line(self.system, self.text, line, n)
        rows = zip(result.texts, result.totals.tolist(), result.features.tolist())
        return [
            Translation(text, score, named_features(self.system, features))
            for text, score, features in rows
        ]
