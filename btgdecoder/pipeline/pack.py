"""`btg pack`: a config and all that it names, pruned and rounded, as one file."""

from __future__ import annotations

import itertools
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from btgdecoder.decoder import Decoder
from btgdecoder.errors import InputError
from btgdecoder.lm.model import LanguageModel
from btgdecoder.packing import DEFAULT_MOST_PAIRS, tables
from btgdecoder.packing.archive import CONFIG, PackedFile, PackWriter, is_pack, writing_pack
from btgdecoder.packing.networks import pack_network
from btgdecoder.packing.ngrams import find_ngrams, pack_ngrams
from btgdecoder.packing.pruning import prune
from btgdecoder.packing.unpacking import COPY, NETWORK, NGRAMS, ORIENTATIONS, TABLE
from btgdecoder.phrases.compiling.storage import StoredTable, map_table
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType
from btgdecoder.phrases.table import PhraseTable, compiled_path
from btgdecoder.phrases.union import join_tables
from btgdecoder.progress import log
from btgdecoder.reordering import RIGHT_TO_LEFT
from btgdecoder.reordering.lexicalized.joining import join_orientations
from btgdecoder.resources import Resources
from btgdecoder.storage.files import PathLike, atomic_path, is_device
from btgdecoder.storage.integrity import MappedFile
from btgdecoder.storage.outputs import check_outputs
from btgdecoder.system.config import Config, files_of, with_paths, write_config
from btgdecoder.system.system import System

_LEAST_LIMIT = 40  # More translations of a phrase than any preset tries.
_SUFFIX = re.compile(r"(\.\w{1,10}){0,2}$", re.ASCII)


def pack(
    config: PathLike,
    output: PathLike,
    *,
    overrides: Sequence[str] = (),
    known_sentences: bool = False,
    max_pairs: int = DEFAULT_MOST_PAIRS,
) -> None:
    """Write a system as one file, which works wherever a config does.

    Known sentences are the corpus itself, so they go in only on request.
    """
    if is_pack(config):
        raise InputError("is a pack already; pack the system that it was made from", config)
    decoder = Decoder(config, overrides)
    check_outputs([output], decoder.files)
    whole = decoder.system.config
    for path in filter(is_device, [output, *files_of(whole)]):  # Loading has used such an input up.
        raise InputError("is a pipe or a device; name an ordinary file", path)
    kept = replace(
        whole,
        # A model that is switched off may have kept its path.
        reordering=tuple(
            replace(each, path=None) if each.model in ("flat", "distance") else each
            for each in whole.reordering
        ),
        known_sentences=whole.known_sentences if known_sentences else None,
        checksums={},  # The pack has its own.
    )
    with (
        atomic_path(output, copy_of=files_of(kept)) as scratch,
        Resources().scratch(output) as folder,
        writing_pack(scratch, _summary(kept)) as writer,
    ):
        packer = _Packer(writer, decoder.system, max_pairs, folder)
        decoder.system.models.steadily(packer.add_system, kept)
    if whole.known_sentences and not known_sentences:
        log.warning(
            "The known sentences are left out, since they are the corpus itself, so the pack "
            "will translate those afresh. To include them, add --known-sentences."
        )


def _summary(config: Config) -> str:
    languages = config.text.source_language, config.text.target_language
    source, target = (f"raw {tag}" if tag else "tokenised text" for tag in languages)
    return f"a system from {source} to {target}"


class _Packer:
    def __init__(self, pack: PackWriter, system: System, max_pairs: int, folder: Path) -> None:
        self._pack, self._system, self._max_pairs, self._folder = pack, system, max_pairs, folder
        self._names: dict[Path, str] = {}

    def add_system(self, config: Config) -> None:
        pruned = list(self._add_tables(config))
        for path, lm in zip(config.language_model, self._system.models.lms):
            self._add_language_model(path, lm)
        for model in config.reordering:
            if model.path and model.model == "lexicalized":
                self._add_orientations(model.path, LexicalizedType.parse(model.type), pruned)
            elif model.path:
                self._add_network(model.path, f"a {model.model} model")
        for feature in config.features.values():
            if feature.path and feature.kind in ("word_choice", RIGHT_TO_LEFT):
                self._add_network(feature.path, f"a {feature.kind} model")
            elif feature.path:
                self._add_copy(feature.path, "feature", f"your {feature.kind} file, as it is")
        for file, role, description in (
            (config.text.casing, "casing", "rules of case and spacing"),
            (config.text.glossary, "glossary", "your glossary, as it is"),
            (config.known_sentences, "known-sentences", "your corpus, which anyone can read out"),
        ):
            if file:
                self._add_copy(file, role, description)
        named = with_paths(config, lambda path: self._folder / self._names[path])
        write_config(named, self._folder / CONFIG)
        self._pack.put_file(CONFIG, self._folder / CONFIG)

    def _add_tables(self, config: Config) -> Iterator[StoredTable]:
        system, search = self._system, config.search
        weights = iter(system.layout.named(system.weights)["translation"])
        is_limited = search.table_limit and search.table_ranking == "table"
        limit = max(search.table_limit, _LEAST_LIMIT) if is_limited else sys.maxsize
        done: dict[Path, StoredTable] = {}
        for path in config.phrase_table:
            with MappedFile(compiled_path(path)) as file:
                whole = map_table(file)
                pairs, columns = whole.arrays.scores.shape
                own = list(itertools.islice(weights, columns))
                if path not in done:
                    log.info("Packing %s", path)
                    table = done[path] = prune(
                        whole, own, system.models.lms[0], self._max_pairs, limit
                    )
                    description = f"{len(table.arrays.scores):,} of {pairs:,} phrase pairs"
                    name = self._name(path, "phrase-table", TABLE, description)
                    tables.pack_table(self._pack, name, table)
            yield done[path]

    def _add_language_model(self, path: Path, lm: LanguageModel) -> None:
        if path in self._names:
            return
        log.info("Packing %s", path)
        if orders := find_ngrams(lm.tables):
            count = sum(len(order.places) for order in orders)
            description = f"{count:,} n-grams of 2 to {len(orders) + 1} words"
            name = self._name(path, "language-model", NGRAMS, description)
            pack_ngrams(self._pack, name, lm.tables, orders)
        else:
            name = self._name(path, "language-model", COPY, "a KenLM binary, as it is")
            self._pack.put_file(name, lm.path)

    def _add_orientations(
        self, path: Path, kind: LexicalizedType, pruned: Sequence[StoredTable]
    ) -> None:
        """Joined to the table that the pack's user will search, entry by entry."""
        if path in self._names:
            return
        with Resources().scratch(self._folder / "joining") as folder:
            files = [folder / f"table-{number}" for number in range(len(pruned))]
            for table, file in zip(pruned, files):
                tables.save_table(tables.as_unpacked(table), file)
            if len(files) > 1:
                join_tables(files, folder / "union")
            searched = PhraseTable.load(folder / "union" if len(files) > 1 else files[0])
            join_orientations(path, kind, searched, folder / "scores")
            name = self._name(path, "reordering", ORIENTATIONS, f"{kind} scores of those pairs")
            tables.pack_orientations(self._pack, name, np.load(folder / "scores"))

    def _add_network(self, path: Path, description: str) -> None:
        if path not in self._names:
            pack_network(self._pack, self._name(path, "model", NETWORK, description), path)

    def _add_copy(self, path: Path, role: str, description: str) -> None:
        if path not in self._names:
            suffix = _SUFFIX.search(path.name)
            assert suffix
            self._pack.put_file(self._name(path, role, COPY, description, suffix[0]), path)

    def _name(self, path: Path, role: str, form: str, description: str, suffix: str = "") -> str:
        """List a file, under a name that tells nothing of where it came from."""
        name = self._names[path] = f"{role}-{len(self._names) + 1}{suffix}"
        self._pack.files[name] = PackedFile(form, description)
        return name
