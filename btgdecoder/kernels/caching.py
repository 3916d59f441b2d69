"""A key for cached machine code that covers all the source which went into it.

Numba watches only a function's own file, and would keep a stale copy of its callees.
"""

from __future__ import annotations

import functools
import hashlib
import re
from pathlib import Path
from typing import Any

from numba.core import caching

import btgdecoder

_PACKAGE = Path(btgdecoder.__file__).parent
_IMPORT = re.compile(r"^from btgdecoder([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def enable_caching(compiled: Any, source: str) -> None:
    compiled.enable_caching()
    cache, stamp = compiled._cache, _source_stamp(Path(source))
    cache._cache_file = _CacheFile(cache.cache_path, cache._impl.filename_base, stamp)


class _CacheFile(caching.IndexDataCacheFile):
    def _load_index(self) -> dict[Any, str]:
        try:
            return super()._load_index()
        except (AttributeError, ImportError):  # It names a class that an upgrade has removed.
            return {}


@functools.cache
def _source_stamp(path: Path) -> str:
    """A hash of a source file and of all that it imports from this package, however indirectly."""
    files, pending = {path}, [path]
    while pending:
        imported = _imports(pending.pop()) - files
        files |= imported
        pending += imported
    return hashlib.sha256("".join(sorted(map(_source, files))).encode()).hexdigest()


@functools.cache
def _source(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@functools.cache
def _imports(path: Path) -> set[Path]:
    """The files of this package that `path` imports at its top level."""
    found = set()
    for module, names in _IMPORT.findall(_source(path)):
        base = _PACKAGE.joinpath(*module.split(".")[1:])
        found.update([base.with_suffix(".py"), base / "__init__.py"])
        found.update(base / f"{name}.py" for name in re.findall(r"\w+", names))
    return {file for file in found if file.is_file()}
