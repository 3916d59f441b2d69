"""The public face: a config in, translations out."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from btgdecoder.errors import BtgError
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.rescoring.ranking import Rescorer
from btgdecoder.storage.copies import Loaded
from btgdecoder.storage.files import PathLike
from btgdecoder.system.config import (
    demo_config_path,
    files_of,
    load_config,
    protected_files,
    warn_of_idle_keys,
)
from btgdecoder.system.loading import check_checksums
from btgdecoder.system.system import System
from btgdecoder.text.diagnosis import Language
from btgdecoder.text.processing import TextProcessor
from btgdecoder.translating.lines import LineResult, translate_line
from btgdecoder.translating.translation import Translation


class Decoder:
    """A translation system, loaded once. Several threads may use it at once.

    `config` is a YAML file, by default the bundled demo's. Each override is `key.path=value`, as
    for `--set`. `features` are scores of your own, each under the key of its weights. Unusable
    files, settings or input raise `btgdecoder.InputError`.

    It can be copied, pickled and sent to a process pool. Each process loads the models once.
    """

    def __init__(
        self,
        config: PathLike | None = None,
        overrides: Sequence[str] = (),
        *,
        features: Mapping[str, Rescorer] | None = None,
    ) -> None:
        path = demo_config_path() if config is None else config
        while True:  # A retraining that ends meanwhile changes the config before any model.
            before = _identity(path)
            try:
                loaded = load_config(path, overrides)
                check_checksums(loaded)
                self._text = Loaded(TextProcessor, loaded.text, files=files_of(loaded.text))
                self.system = System(loaded, features)
                self.files = protected_files(path, loaded)
            except BtgError:
                if _identity(path) == before:
                    raise
            if _identity(path) == before:
                break
        warn_of_idle_keys(loaded)
        if self.text.glossary:
            self.system.models.steadily(self.text.glossary.check_direction, self.sides)

    @property
    def sides(self) -> list[Language]:
        table, text = self.system.models.table, self.text
        return [
            Language(partial(text.source_words, vocabulary=table.source_ids), table.source_ids),
            Language(text.target_words, table.target_ids),
        ]

    @property
    def text(self) -> TextProcessor:
        return self._text.value

    def translate(self, line: str) -> str:
        """The best translation of a line."""
        return self._translate(line, 1).texts[0]

    def translate_stream(self, lines: Iterable[str], threads: int = 1) -> Iterator[str]:
        """Translate each line as soon as it arrives, in order."""
        return map_in_order(self.translate, lines, threads)

    def nbest(self, line: str, n: int) -> list[Translation]:
        """Up to `n` distinct translations: the one from `translate`, then the rest, best first."""
        return self._translate(line, n).translations()

    def _translate(self, line: str, n: int) -> LineResult:
        return self.system.models.steadily(translate_line, self.system, self.text, line, n)


def _identity(path: PathLike) -> tuple[int, int] | None:
    return (os.stat(path).st_ino, os.stat(path).st_mtime_ns) if os.path.isfile(path) else None
