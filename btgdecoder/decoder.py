"""The public face: a config in, translations out."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from btgdecoder.documents.formats.document import Draft
from btgdecoder.errors import BtgError, InputError
from btgdecoder.memory.translation_memory import TranslationMemory
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.rescoring.ranking import Rescorer
from btgdecoder.storage.copies import Loaded
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.outputs import check_outputs
from btgdecoder.system.config import (
    demo_config_path,
    files_of,
    load_config,
    protected_files,
    warn_of_idle_keys,
)
from btgdecoder.system.loading import check_checksums, open_corpus
from btgdecoder.system.system import System
from btgdecoder.text.diagnosis import Language
from btgdecoder.text.processing import TextProcessor
from btgdecoder.translating.documents import (
    DocumentReport,
    check_suffixes,
    draft_of,
    open_document,
    translate_segments,
    write_document,
)
from btgdecoder.translating.lines import LineResult, translate_line
from btgdecoder.translating.translation import Translation


class Decoder:
    """A translation system, loaded once. Several threads may use it at once.

    `config` is a YAML file or a pack, by default the bundled demo's. Each override is
    `key.path=value`, as for `--set`. `features` are scores of your own, each under the key of its
    weights. Unusable files, settings or input raise `btgdecoder.InputError`.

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
                self.corpus = open_corpus(loaded)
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

    def translate(self, line: str, *, tm: TranslationMemory | None = None) -> str:
        """The best translation of a line."""
        return self.result(line, 1, tm).texts[0]

    def translate_stream(
        self, lines: Iterable[str], threads: int = 1, *, tm: TranslationMemory | None = None
    ) -> Iterator[str]:
        """Translate each line as soon as it arrives, in order."""
        return map_in_order(partial(self.translate, tm=tm), lines, threads)

    def nbest(self, line: str, n: int, *, tm: TranslationMemory | None = None) -> list[Translation]:
        """Up to `n` distinct translations: the one from `translate`, then the rest, best first."""
        return self.result(line, n, tm).translations()

    def translate_document(
        self,
        source: PathLike,
        output: PathLike,
        *,
        tm: TranslationMemory | None = None,
        threads: int = 1,
        encoding: str = "utf-8",
    ) -> DocumentReport:
        """Translate a file of the format that its suffix names."""
        self.require_raw()
        check_outputs([output], [source, *self.files, tm.file.path if tm else None])
        check_suffixes(source, output)
        document = open_document(source, self.text.languages, encoding)
        data, report = translate_segments(document, partial(self.draft, tm=tm), threads)
        write_document(data, source, output)
        return report

    def draft(self, text: str, context: str = "", tm: TranslationMemory | None = None) -> Draft:
        steadily = self.system.models.steadily
        return steadily(draft_of, self.system, self.text, text, context, tm, self.corpus)

    def require_raw(self) -> None:
        if not all(self.text.settings.writings):
            problem = "documents need a system for raw text"
            raise InputError(f"{problem}; set text.source_language and text.target_language")

    def learn(self, source: str, correction: str, tm: TranslationMemory) -> None:
        """Add a pair to a memory. It is on the disk, and in use, when this returns."""
        from btgdecoder.translating.teaching import learn_pairs

        learn_pairs(self.system, self.text, [(source, correction)], 1, tm)

    def result(self, line: str, n: int, tm: TranslationMemory | None) -> LineResult:
        """What `nbest` is made from. It is for this package, and may change."""
        steadily = self.system.models.steadily
        return steadily(translate_line, self.system, self.text, line, n, tm, self.corpus)


def _identity(path: PathLike) -> tuple[int, int] | None:
    return (os.stat(path).st_ino, os.stat(path).st_mtime_ns) if os.path.isfile(path) else None
