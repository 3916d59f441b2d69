"""From a pack's files to ordinary models, in the cache.

Each form is imported on use, so that a pack that is already unpacked sets up none of its kernels.
"""

from __future__ import annotations

from functools import partial
from pathlib import Path

from btgdecoder.packing.archive import VERSION, Pack
from btgdecoder.progress import log
from btgdecoder.storage.cache import cached
from btgdecoder.storage.files import PathLike

TABLE, ORIENTATIONS, NGRAMS, NETWORK, COPY = "table", "orientations", "ngrams", "network", "copy"


def unpacked(pack: Pack, path: PathLike, name: str) -> Path:
    """One of the files of the pack at `path`. It keeps its suffix, which may tell its format."""
    state = VERSION << 32 | int(pack.checksum, 16)
    return cached(path, "pack", state, partial(_unpack, pack, name), part=name)


def _unpack(pack: Pack, name: str, output: Path) -> None:
    from btgdecoder.packing import networks, ngrams, tables

    log.info("Unpacking %s, on first use only.", name)
    forms = {
        TABLE: tables.unpack_table,
        ORIENTATIONS: tables.unpack_orientations,
        NGRAMS: ngrams.unpack_ngrams,
        NETWORK: networks.unpack_network,
        COPY: Pack.copy_file,
    }
    forms[pack.files[name].form](pack, name, output)
