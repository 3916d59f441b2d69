"""CommonMark, with tables, strikethrough, footnotes, mathematics and front matter."""

from __future__ import annotations

import functools
import itertools
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from btgdecoder.documents.formats.document import LINE_END, Document, Edit, Segment
from btgdecoder.documents.formats.html import EMPTY, is_kept
from btgdecoder.documents.formats.inline import Code, Inline, Passage, Role, written
from btgdecoder.storage.files import PathLike

Rule = Callable[[StateInline, bool], bool]

_PROSE_KEYS = {"title", "subtitle", "description", "summary"}
# What common dialects keep at the edge of a paragraph, or on a line of its own.
_CHECKBOX, _ATTRIBUTES = re.compile(r"\[[ xX]\] +|"), r"\{ ?[#.:][^{}]*\}"
_OWN_LINE = re.compile(r"\[!\w+\]|(?::::|!!!|\?\?\?|===|: ).*|\{[%{].*[%}]\}")
_INDENTED = "(?!)"
_VERBATIM = {  # The line that opens each, and the start of the one that closes it.
    r"\+\+\+": r"\+\+\+",
    r"\$\$": r".*\$\$",
    r"\{%-? ?(?:highlight|comment)\b[^{}]*\}": r"\{%-? ?end(?:highlight|comment)",
    r"\{\{[<%] ?highlight\b[^{}]*\}\}": r"\{\{[<%] ?/ ?highlight",
    r"::: \w+\.[\w.]+|\*\[[^\]]+\]:.*": _INDENTED,
}
_TAG = re.compile(r"<(/?)([A-Za-z][\w\-]*)")
_SPECIAL = re.compile(r"[\\`*_\[\]<>&|~$#]|!$")
_STARTS_BLOCK = re.compile(r"(?m)^( *\d+(?=[.)])| *(?=[\-+=:]))")
_AS_HTML = {"em", "strong", "s"}


def read(path: PathLike, language: str, encoding: str) -> Document:
    document, references = Document.read(path, encoding), dict[str, Any]()
    text = document.text
    starts = [0, *(end.end() for end in LINE_END.finditer(text)), len(text), len(text)]
    tokens, position, line = _parser().parse(_plainer(text), references), 0, 0
    for before, token in itertools.pairwise([Token("", "", 0), *tokens]):
        line = token.map[0] if token.map else line
        if token.type == "front_matter":
            document.segments += _front_matter(text, starts[1], starts[token.map[1] - 1])  # type: ignore[index]
        elif token.type == "inline" and token.content:
            lines = [each.strip(" \t") for each in token.content.split("\n")]
            if is_cell := before.tag in ("td", "th"):
                lines[0] = lines[0].replace("|", "\\|")
            last = line + len(lines) - 1
            start = text.find(lines[0], max(position, starts[line]), starts[line + 1])
            end = start if last == line else text.rfind(lines[-1], starts[last], starts[last + 1])
            is_keyword = before.type == "admonition_title_open" and text[start - 1] != '"'
            if min(start, end) >= 0 and not is_keyword:
                position = end + len(lines[-1])
                indent = re.sub(r"[^>\t]", " ", text[starts[line] : start])
                block = _Block(token, is_cell, references)
                write = functools.partial(block.write, start, position, indent)
                document.segments += Passage(block.pieces).segment(start, write)
    return document


def _plainer(text: str) -> str:
    """With the same lines, but without what other dialects keep verbatim. A tab becomes a note."""
    lines, closing = LINE_END.split(text), None
    for number, line in enumerate(lines):
        bare = line.strip()
        if closing == _INDENTED and not line[:1].isspace():
            closing = None
        if closing:
            lines[number], closing = "", None if re.match(closing, bare) else closing
        elif found := next((each for each in _VERBATIM if re.fullmatch(each, bare)), None):
            if number == 0 or bare != "+++":
                lines[number], closing = "", _VERBATIM[found]
        else:
            lines[number] = re.sub(r'^(\s*)===[+!]* (?=")', r"\1!!! tab ", line)
    return "\n".join(lines)


@functools.cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(front_matter_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False)
    parser.use(admon_plugin)
    parser.disable("text_join")  # Escapes and entities stay apart, so that they can be kept.
    for rule in parser.inline.ruler.__rules__:
        if rule.name not in ("text", "emphasis", "strikethrough"):
            parser.inline.ruler.at(rule.name, _noting_markup(rule.fn))
    return parser


def _noting_markup(rule: Rule) -> Rule:
    """The library does not record how a link, a code span or the like was written."""

    def noting(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        made = [token for token in state.tokens[count:] if token.type != "text"]
        if made and not silent:
            source, last = state.src, made[-1]
            last.meta["written"] = source[start : state.pos]
            if last.type == "image" or (last.type == "link_close" and source[start] == "["):
                start += last.type == "image"
                end = parseLinkLabel(state, start)
                label, closing = source[start + 1 : end], source[end : state.pos]
                # The text of a link that is its own label is about to change.
                last.meta["closing"] = f"][{label}]" if closing in ("]", "][]") else closing
        return True

    return noting


class _Block:
    """A paragraph, heading or cell."""

    def __init__(self, token: Token, is_cell: bool, references: dict[str, Any]) -> None:
        self._is_cell, self._references = is_cell, references
        self._spellings: dict[int, str] = {}  # The characters that it writes by an escape.
        self._lines = iter(token.content.split("\n"))
        self._line = next(self._lines)
        self.pieces: list[Inline] = []
        for piece in self._read(token.children or []):
            last = self.pieces[-1] if self.pieces else ""
            own = isinstance(piece, str) and re.match(_ATTRIBUTES, piece)
            if own and isinstance(last, Code):  # They must touch their link.
                self.pieces[-1], piece = (
                    last._replace(markup=f"{last.markup}{own[0]}"),
                    own.string[own.end() :],
                )
            self.pieces.append(piece)

    def write(self, start: int, end: int, indent: str, pieces: list[Inline]) -> list[Edit] | None:
        """With the fewest escapes under which it reads back as it is meant."""
        meant = _meaning(pieces)
        for attempt in self._attempts(pieces):
            text = attempt.strip(" ")
            tokens = _parser().parse(("| " if self._is_cell else "") + text, self._references)
            if [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]:
                found = _Block(tokens[1], False, self._references).pieces
                if _meaning(found).removeprefix("|" * self._is_cell) == meant and text[-1] != "#":
                    text = text.replace("|", "\\|") if self._is_cell else text
                    return [Edit(start, end, [text.replace("\n", f"\n{indent}")])]
        return None

    def _attempts(self, pieces: list[Inline]) -> Iterator[str]:
        def plainly(text: str) -> str:
            return " ".join(LINE_END.split(text)).translate(self._spellings)

        def escaped(text: str) -> str:
            text = _SPECIAL.sub(r"\\\g<0>", " ".join(LINE_END.split(text)))
            return re.sub(r"\\#$", "&#35;", text.replace("\\|", "|"))

        def as_html(piece: Inline) -> Inline:
            if isinstance(piece, Code) and piece.pair in _AS_HTML:
                return piece._replace(markup=f"<{'/' * (piece.role is Role.CLOSES)}{piece.pair}>")
            return piece

        yield "".join(map(str, written(pieces, plainly)))
        for each in pieces, map(as_html, pieces):  # Emphasis cannot start at every character.
            text = "".join(map(str, written(each, escaped)))
            yield from (text, _STARTS_BLOCK.sub(r"\1\\", text))

    def _read(self, tokens: Sequence[Token]) -> Iterator[Inline]:
        remaining = enumerate(tokens)
        for index, token in remaining:
            markup, kind = token.meta.get("written", token.markup), token.type
            role = Role.OPENS if token.nesting > 0 else Role.CLOSES
            if kind == "text":
                yield from self._read_text(token.content, index == 0, token is tokens[-1])
            elif kind == "text_special":
                if len(token.content) == 1 and not token.content.isalnum():
                    self._spellings[ord(token.content)] = markup
                yield token.content
            elif kind in ("softbreak", "hardbreak"):
                lines = self._line, next(self._lines, "")
                self._line = lines[1]
                if kind == "hardbreak":
                    yield Code("\\\n" if markup.startswith("\\") else "  \n", Role.BREAK)
                else:
                    is_own = any(_OWN_LINE.fullmatch(line.strip()) for line in lines)
                    yield Code("\n", Role.BREAK) if is_own else "\n"
            elif token.info == "auto":
                next(remaining)
                yield Code(next(remaining)[1].meta["written"], Role.WORD)
            elif kind == "image":
                yield Code("![", Role.OPENS, "[")
                yield from self._read(token.children or [])
                yield Code(token.meta["closing"], Role.CLOSES, "[")
            elif token.tag == "a":
                yield Code(token.meta.get("closing", "["), role, "[")
            elif token.nesting:
                yield Code(markup, role, token.tag)
            elif kind == "html_inline":
                yield _html_code(markup)
            else:
                yield Code(markup, Role.SILENT if kind == "footnote_ref" else Role.WORD)

    def _read_text(self, text: str, is_first: bool, is_last: bool) -> Iterator[Inline]:
        before = _CHECKBOX.match(text)[0] if is_first else ""  # type: ignore[index]
        after = found[0] if is_last and (found := re.search(f" {_ATTRIBUTES}$", text)) else ""
        yield from [Code(before, Role.FIXED)] * bool(before)
        yield text[len(before) : len(text) - len(after)]
        yield from [Code(after, Role.FIXED)] * bool(after)


def _html_code(markup: str) -> Code:
    if not (tag := _TAG.match(markup)):
        return Code(markup, Role.SILENT)
    name = tag[2].lower()
    if name in EMPTY or markup.endswith("/>"):
        return Code(markup, EMPTY.get(name, Role.SILENT))
    attributes = dict(re.findall(r"""\s(translate|class)=["']?([\w ]*)""", markup))
    return Code(
        markup, Role.CLOSES if tag[1] else Role.OPENS, f"<{name}", is_kept(name, attributes)
    )


def _meaning(pieces: Sequence[Inline]) -> str:
    """The same however it is escaped and spaced, and however its emphasis is written."""

    def of(piece: Inline) -> str:
        if isinstance(piece, str) or piece.role is Role.FIXED:
            return piece if isinstance(piece, str) else str(piece.markup)
        name = piece.pair.lstrip("<")
        return f"\0{piece.role.name} {name if name in _AS_HTML else piece.markup}\0"

    return "".join("".join(map(of, pieces)).split())


def _front_matter(text: str, start: int, end: int) -> Iterator[Segment]:
    def write(node: yaml.ScalarNode, pieces: list[Inline]) -> list[Edit]:
        value = "".join(map(str, pieces))
        quoted, dumped = json.dumps(value, ensure_ascii=False), yaml.dump(value, allow_unicode=True)
        is_plain = not node.style and dumped[0] not in "\"'"
        first = start + node.start_mark.index
        last = first + len(text[first : start + node.end_mark.index].rstrip())
        return [Edit(first, last, [value if is_plain else quoted])]

    try:
        root = yaml.compose(text[start:end], yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):  # It is then some other program's.
        return
    for key, node in root.value if isinstance(root, yaml.MappingNode) else ():
        is_text = node.tag.endswith(":str") and text[start + node.start_mark.index] not in "&!"
        if isinstance(key.value, str) and key.value in _PROSE_KEYS and is_text:
            position = start + node.start_mark.index
            yield from Passage([node.value]).segment(position, functools.partial(write, node))
