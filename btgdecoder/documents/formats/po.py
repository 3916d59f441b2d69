"""gettext catalogues: PO and POT to fill, PO and MO to learn from."""

from __future__ import annotations

import re
import struct
import textwrap
from collections.abc import Iterator, Sequence
from functools import partial

import polib

from btgdecoder.documents.formats import CONTEXT_END, suffix_of
from btgdecoder.documents.formats.document import Catalogue, Document, Draft, Edit, Segment
from btgdecoder.documents.formats.plurals import (
    count_in,
    directives,
    numbers_by_form,
    source_of_form,
    usual_rule,
)
from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike, check_readable

_CHARSET = rb"Content-Type:[^\n]{0,80}charset=(?!CHARSET)([\w\-]+)"
_TEXT = r"""(?:[^"\\\r\n]|\\[abfnrtv"'\\0-3]|\\[4-7](?![0-7]{2})|\\x[0-9A-Fa-f]{2})*"""
_STRINGS = rf'(?:\s*"{_TEXT}")+'
_COMMENTS = r"(?:#(?!~)[^\r\n]*[\r\n]\s*)*"
# polib says nothing of where an entry's parts are, and misreads escapes such as \033.
_ENTRY = re.compile(
    rf"(?P<comments>{_COMMENTS})(?P<source>(?:msgctxt(?P<msgctxt>{_STRINGS})\s*)?"
    rf"msgid(?P<msgid>{_STRINGS})\s*(?:msgid_plural(?P<msgid_plural>{_STRINGS})\s*)?)"
    rf"(?P<target>(?:\s*msgstr(?:\[\d+\])?{_STRINGS})+)"
)
_BETWEEN = re.compile(rf"\s*(?:{_COMMENTS}#~[^\r\n]*\s*)*")
_LAST_COMMENTS = re.compile(r"(?:\s*#[^\r\n]*)*\s*")
_OUR_COMMENT = re.compile(r"^# btg: .*\n", re.MULTILINE)
_CONTROLS = {code: f"\\{code:03o}" for code in range(32)}
_WIDTH = 79


def read(path: PathLike, language: str, encoding: str) -> Document:
    document, catalogue, places = _parse(path)
    document.use_unicode()
    header = catalogue.metadata
    named = header.get("Language", "")
    # Django keeps its templates as empty catalogues for English.
    is_empty = not any(entry.msgstr or any(entry.msgstr_plural.values()) for entry in catalogue)
    if suffix_of(path) == ".pot" or (is_empty and named == "en"):
        named = ""
    document.languages, changes = ("", named), {}
    # A template's rule is its source language's.
    is_settled = named or any(any(entry.msgstr_plural.values()) for entry in catalogue)
    if not (is_settled and numbers_by_form(header.get("Plural-Forms", ""))):
        changes["Plural-Forms"] = usual_rule(language)
    if not named:
        changes["Language"] = language.replace("-", "_")
    if "charset=utf-8" not in header.get("Content-Type", "").lower():
        changes["Content-Type"] = "text/plain; charset=UTF-8"
    header_place = places.pop(0) if len(places) > len(catalogue) else None
    if changes:
        text = _field("msgstr", "".join(f"{k}: {v}\n" for k, v in (header | changes).items()))
        where = header_place.span("target") if header_place else (0, 0)
        document.edits.append(Edit(*where, [text if header_place else f'msgid ""\n{text}\n\n']))

    forms = numbers_by_form((header | changes)["Plural-Forms"])
    for entry, place in zip(catalogue, places, strict=True):
        if entry.msgid.strip() and not any([entry.msgstr, *entry.msgstr_plural.values()]):
            sources = _sources(entry, forms)
            texts = list(dict.fromkeys(text for each in sources for text, _ in each))
            context = "" if entry.msgid_plural else entry.msgctxt or ""
            fill = partial(_fill, entry, place, sources, texts)
            document.segments.append(Segment(place.start("source"), texts, fill, context))
    return document


def read_catalogue(path: PathLike) -> Catalogue:
    if suffix_of(path) == ".mo":
        check_readable(path)
        try:
            catalogue = polib.mofile(str(path))
        except (OSError, ValueError, LookupError, struct.error):
            raise InputError("is damaged or no MO file; use the PO file", path) from None
    else:
        catalogue = _parse(path)[1]
    forms, pairs, in_context = numbers_by_form(catalogue.metadata.get("Plural-Forms", "")), [], []
    # Among equals the last wins: an entry with no context, and the form for many.
    for entry in sorted(catalogue, key=lambda entry: not entry.msgctxt):
        if "fuzzy" in (entry.flags or ()):
            continue
        targets = [text for _, text in sorted(entry.msgstr_plural.items())] or [entry.msgstr]
        known = forms if len(forms) == len(targets) else [[1], [2], [], [], [], []]
        for target, sources in zip(targets, _sources(entry, known)):
            for source, (count, number) in sources if target.strip() else ():
                pairs.append((source, target.replace(count, number) if count else target))
        if entry.msgctxt and entry.msgstr.strip():
            in_context.append((entry.msgctxt + CONTEXT_END + entry.msgid, entry.msgstr))
    return Catalogue(("", catalogue.metadata.get("Language", "")), pairs, in_context)


def _parse(path: PathLike) -> tuple[Document, polib.POFile, list[re.Match[str]]]:
    """With the entries that are not obsolete; and their places, after that of any header."""
    document = Document.read(path, "utf-8", _CHARSET)
    text, places, position = document.text, [], 0
    while place := _ENTRY.match(text, position := _BETWEEN.match(text, position).end()):  # type: ignore[union-attr]
        places.append(place)
        position = place.end()
    if (position := _LAST_COMMENTS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        raise document.error(
            "not a whole PO entry; check its keywords and quotation marks", position
        )
    catalogue, encoding = polib.POFile(), document.encoding if not document.mark else "utf-8"
    entries = [_entry(place, encoding) for place in places]
    if entries and not (entries[0].msgid or entries[0].msgctxt):
        fields = (line.partition(":") for line in entries.pop(0).msgstr.splitlines())
        catalogue.metadata = {name: value.strip() for name, _, value in fields if name}
    catalogue.extend(entries)
    return document, catalogue, places


def _entry(place: re.Match[str], encoding: str) -> polib.POEntry:
    def text(strings: str | None) -> str:
        """An escape stands for a byte."""

        def unescaped(run: re.Match[str]) -> str:
            return (
                run[0]
                .encode()
                .decode("unicode_escape")
                .encode("latin-1")
                .decode(encoding, "replace")
            )

        joined = "".join(re.findall(f'"({_TEXT})"', strings or ""))
        return re.sub(r"(?:\\(?:[0-7]{1,3}|x..|.))+", unescaped, joined)

    entry = polib.POEntry(**{key: text(place[key]) for key in ("msgctxt", "msgid", "msgid_plural")})
    entry.flags = re.findall(r"[^\s,]+", ",".join(re.findall(r"(?m)^#,(.*)", place["comments"])))
    targets = list(map(text, re.findall(f"msgstr(?:.\\d+.)?({_STRINGS})", place["target"])))
    if entry.msgid_plural:
        entry.msgstr_plural = dict(enumerate(targets))
    else:
        entry.msgstr = "".join(targets)
    return entry


Counted = tuple[str, tuple[str, str]]  # A source, and the placeholder that a number has replaced.


def _sources(entry: polib.POEntry, forms: Sequence[Sequence[int]]) -> list[list[Counted]]:
    """For each form. Where `5 files` and `2 files` differ, the models must see the number."""
    if not entry.msgid_plural:
        return [[(entry.msgid, ("", ""))]]
    count, found = count_in(entry.msgid_plural), []
    for numbers in forms:
        source = source_of_form(entry.msgid, entry.msgid_plural, numbers)
        found.append([(source, ("", ""))])
        if len(forms) > 2 and count and count in source and numbers:
            found[-1].insert(0, (source.replace(count, str(numbers[0])), (count, str(numbers[0]))))
    return found


def _fill(
    entry: polib.POEntry,
    place: re.Match[str],
    sources: list[list[Counted]],
    texts: list[str],
    drafts: Sequence[Draft],
) -> list[Edit] | None:
    by_text = dict(zip(texts, drafts))
    chosen = [next(_usable(entry, each, by_text), None) for each in sources]
    used = list(filter(None, chosen))
    if len(used) < len(chosen):
        return None
    keys = [f"msgstr[{form}]" for form in range(len(used))] if entry.msgid_plural else ["msgstr"]
    target = "\n".join(_field(key, draft.text) for key, draft in zip(keys, used))
    comments, least = _OUR_COMMENT.sub("", place["comments"]), min(used, key=lambda x: x.confidence)
    if least.confidence < 1:
        comments = f"# btg: {least.origin}, confidence {least.confidence:.2f}\n{comments}"
        if "fuzzy" not in entry.flags:
            comments = _made_fuzzy(comments)
    return [Edit(*place.span("comments"), [comments]), Edit(*place.span("target"), [target])]


def _made_fuzzy(comments: str) -> str:
    """Flags come after other comments, but before a previous source."""
    if re.search("(?m)^#,", comments):
        return re.sub("(?m)^#,", "#, fuzzy,", comments, count=1)
    return re.sub(r"(?m)(?=^#\|)|\Z", "#, fuzzy\n", comments, count=1)


def _usable(
    entry: polib.POEntry, sources: list[Counted], drafts: dict[str, Draft]
) -> Iterator[Draft]:
    """The drafts that pass `msgfmt -c`, with their placeholder back."""
    for source, (count, number) in sources:
        text, found = drafts[source].text, 1
        if count:
            text, found = re.subn(rf"(?<![\w.,]){number}(?![\d]|[.,]\d)", lambda _: count, text)  # noqa: B023
        edges = _edges(entry.msgid)
        text = text if _edges(text) == edges else text.strip("\n").join(edges)
        wanted = directives(sources[-1][0], entry.flags)
        if found == 1 and text.strip() and directives(text, entry.flags) == wanted:
            yield drafts[source]._replace(text=re.sub("[\0\x04]", "", text))


def _edges(text: str) -> tuple[str, str]:
    return "\n" * text.startswith("\n"), "\n" * text.endswith("\n")


def _field(key: str, text: str) -> str:
    """Wrapped as gettext's own tools would."""
    lines = [polib.escape(line).translate(_CONTROLS) for line in re.findall(r".*\n|.+", text)]
    if len(lines) == 1 and len(key) + len(lines[0]) + 3 <= _WIDTH:
        return f'{key} "{lines[0]}"'
    wrap = partial(textwrap.wrap, drop_whitespace=False, break_long_words=False)
    rows = [row for line in lines for row in wrap(line, _WIDTH - 2, break_on_hyphens=False)]
    return "\n".join([f'{key} ""', *(f'"{row}"' for row in rows)])
