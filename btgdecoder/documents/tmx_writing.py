"""A memory's entries as TMX 1.4."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Sequence
from xml.sax.saxutils import escape, quoteattr

from btgdecoder import __version__
from btgdecoder.documents.formats import CONTEXT_END
from btgdecoder.documents.formats.tags import FORBIDDEN
from btgdecoder.documents.memory_file import MemoryEntry
from btgdecoder.progress import log
from btgdecoder.storage.files import PathLike, write_text

_UNNAMED = "qaa", "qab"  # Codes for private use: a unit's two languages must differ.


def write_tmx(entries: Iterable[MemoryEntry], path: PathLike, copy_of: Sequence[PathLike]) -> None:
    remaining = iter(entries)
    first, mended = list(itertools.islice(remaining, 1)), 0
    with write_text(path, copy_of) as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
            f'<header creationtool="btgdecoder" creationtoolversion="{__version__}" '
            'datatype="plaintext" segtype="sentence" o-tmf="btg" adminlang="en" '
            f"srclang={quoteattr(_tags(first[0])[0] if first else '*all*')}/>\n<body>\n"
        )
        for entry in itertools.chain(first, remaining):
            tags, date = _tags(entry), re.sub(r"[^0-9TZ]", "", entry.added)
            dated = f' creationdate="{date}"' if date else ""
            file.write(f'<tu tuid="{entry.number}" srclang={quoteattr(tags[0])}{dated}>\n')
            context, _, source = entry.source.rpartition(CONTEXT_END)
            if context:
                file.write(
                    f'  <prop type="x-context">{escape(FORBIDDEN.sub(" ", context))}</prop>\n'
                )
            for tag, text in zip(tags, (source, entry.target)):
                text, count = FORBIDDEN.subn(" ", text)
                kept = ' xml:space="preserve"' * (" ".join(text.split()) != text)
                segment = f"<seg{kept}>{escape(text, {chr(13): '&#13;'})}</seg>"
                file.write(f"  <tuv xml:lang={quoteattr(tag)}>{segment}</tuv>\n")
                mended += count
            file.write("</tu>\n")
        file.write("</body>\n</tmx>\n")
    if mended:
        log.warning(f"{path}: {mended:,} control characters, which XML forbids, became spaces.")


def _tags(entry: MemoryEntry) -> tuple[str, str]:
    source, target = entry.source_language, entry.target_language
    return (source, target) if source != target else _UNNAMED
