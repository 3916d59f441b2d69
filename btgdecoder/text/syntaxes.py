"""The table of what must pass through translation unchanged: placeholders, markup and names.

A row has an example, with « » around what it finds. At each place the first row that matches wins.
Each pattern is bounded, or stops where the next attempt at it would start, so that a line of any
content is scanned in linear time.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from btgdecoder.text.spans import Kind
from btgdecoder.text.writing import UNSPACED

Role = dict[str, Any]  # Fields of a Span.

CODE: Role = {"kind": Kind.CODE}  # It stands for a word.
NAME: Role = {"kind": Kind.NAME}
MARKUP = CODE | {"silent": True}
DIVIDER = MARKUP | {"alone": True}
BULLET = DIVIDER | NAME
KEYWORD = MARKUP | {"fixed": True}
ICU = KEYWORD | {"pair": "icu"}
EMPHASIS = MARKUP | NAME | {"pair": "*"}
OPENS, CLOSES = {"opens": True}, {"closes": True}


def opens(pair: str) -> Role:
    return MARKUP | OPENS | {"pair": pair}


def closes(pair: str) -> Role:
    return MARKUP | CLOSES | {"pair": pair}


class Syntax(NamedTuple):
    example: str
    role: Role
    pattern: str  # Two marks make a pair only if their groups called `pair` agree.


_LATIN = r"[\p{Latin}\p{M}\d\p{No}_]"
_SPACED = rf"[\w--[{UNSPACED}]]"
_HAN = rf"[{UNSPACED}]"
_LINE_START = r"(?<=^[ \t]{0,40})"
_BULLET = r"[\-*+](?: +\[[ xX]\])?|>+|•|#{1,6}|[0-9]{1,3}[.)]|\(?[a-z]\)|[A-H]\."

_ELEMENT = r"[A-Za-z][\w:.\-]{0,40}|[0-9][0-9:.]{0,15}"
_VALUE = r"""\\?"(?:[^"<]|<[%?])*"|'(?:[^'<]|<[%?])*'|\{[^<>]*\}|[^\s<>"']+"""
_ATTRIBUTE = rf"\s+[A-Za-z_:@#][\w:.\-]*(?:\s*=\s*(?:{_VALUE}))?|\s+%\(?\w+\)?s?"
# Without a value or an end, <no file selected> is prose.
_ATTRIBUTES = rf"(?:=[^\s<>]+|(?=[^<>=]*+(?:=|/>|>.{{0,300}}?</))(?:{_ATTRIBUTE})+)?\s*"
_BLOCKS = "blockquote|body|br|caption|d[dlt]|div|h[1-6r]|head|html|li|[ou]l|p|t[dhr]|table|title"
_KEPT = "code|kbd|ph|pre|samp|script|style|tt|var|xliff:g"
_NOT_TO_TRANSLATE = r"""\stranslate\s*=\s*\\?["']?no\b|\sclass=\\?["']?[\w \-]{0,100}notranslate"""
_NOT_KEPT = r"[^<]++|<(?!/?(?P=kept)[\s>])"
_BRANCH = r"\s*=?[\w\-]{1,40}\s*\{"
_TEXT_COMMANDS = r"text\w\w|emph|underline|(?:sub)*section\*?|chapter\*?|caption|footnote|title"

_FORMAT = r"[\-+#0'_^]{0,2}(?:\d{1,3}|\*)?(?:\.(?:\d{1,2}|\*))?(?:hh|ll|[hlLzjt](?=[dfioux]))?"
# Those with neither a name nor a number. 50%off has none.
POSITIONAL = (
    rf"%{_FORMAT}(?:(?<![0-9]%)[A-Za-z@]|[A-Za-z@](?![a-z]))|\{{(?:[:!][^{{}}\s]{{0,20}})?\}}"
)

_IN_URL = r"[A-Za-z0-9\u00c0-\u052f._~:/?#@!$&*+,;=%\-]"
_URL_START = r"(?:[A-Za-z][A-Za-z0-9+]{1,15}://|www\.|mailto:)"
_URL_PART = rf"{_IN_URL}|\({_IN_URL}*\)|\[{_IN_URL}*\]|\{{\w*\}}"
_URL_END = r"(?<![.,;:!?*])"
_PATH_START = r"(?:~/|\.{1,2}/|[A-Za-z]:\\|\\\\(?=\w)|/(?=[A-Za-z.]))"
_IN_PATH = rf"[\-.~+@*/\\]|{_SPACED}"
_PICTURE = r"[©®™\u2190-\u245f\u2500-\u2bff\U0001f000-\U0001faff]"

# A word of any kind: a sign, then runs of letters with joints between, then a unit.
_SIGN = rf"(?<!{_SPACED}|[.)\]}}>\-]|%[a-z])(?:--|-(?!\p{{Lu}}\p{{Ll}})|[.~+])|[\p{{Sc}}@#\\]"
_RUN = rf"(?:[{_LATIN}--_]++|_++(?={_LATIN}|[%{{]))++"
_JOINT = r"[\-./:@=+'’]|&(?!#?\w+;)|\\'|\\(?![nrtux])|::|->|\.\.|/\.|=[\-/]|(?<=\d)[,٫٬](?=\d)"
_CALL = r'\([ -\'*-~]{0,60}\)|="[^"]{0,100}"'
_INDEX = r"\[[!-.0-Z_-~]{0,30}\](?![(\[]|.{0,300}?\[/)"
_UNIT = r"\+\+|[#℃℉]|°[CF]?|%(?![A-Za-z(%0-9{])|/(?![^\s，。])"

# fmt: off
SYNTAXES = [Syntax(*row) for row in [
    # What starts a line.
    ("«.. note::» Text", BULLET,
     rf"{_LINE_START}\.\. (?:[\w|][\w| :\-]{{0,60}}::|_[^:\n]{{1,99}}:)"),
    ("«[label]:» /a", BULLET, rf"{_LINE_START}\[[^\[\]\n]{{1,100}}\]:(?= +(?:<|\.*/|#|\w+:\S))"),
    ("«> 1.» Text", BULLET, rf"{_LINE_START}(?:(?:{_BULLET}) +){{1,8}}"),
    ("«:::note» Text", BULLET, rf"{_LINE_START}(?::::+|!!! )\w*"),
    ("«[!NOTE]»", DIVIDER, r"\[![A-Z]{2,20}\]|\[\*\]|\\item\b"),
    # Code, and what is marked as not to be translated.
    ("«`»text <a>`_", opens("`"), r"`(?=[^`<]{1,200} <[^`<>]+>`_)"),
    ("`text «<a>`_»", closes("`"), r"<[^`<>]+>`__?"),
    ("«:role:`a b`»", CODE,
     rf"(?::[\w:\-]{{1,40}}:|(?<!{_SPACED}))(?P<ticks>`{{1,3}})[^`]+(?P=ticks)(?!(?<=\s`)\S)_{{0,2}}"),
    ("«`»text'", opens("'") | NAME, rf"(?<!{_SPACED})`(?=[^`'\n]{{1,100}}')"),
    ('«<b translate="no">a <b>b</b></b>»', CODE,
     rf"(?i:<(?P<kept>{_KEPT}|(?:{_ELEMENT})(?=[^<>]*?(?:{_NOT_TO_TRANSLATE})))(?:\s[^<>]*)?>"
     rf"(?:{_NOT_KEPT}|<(?P=kept)[\s>](?:{_NOT_KEPT}){{0,20}}</(?P=kept)>){{0,60}}</(?P=kept)>)"),
    ("«[code]a b[/code]»", CODE,
     r"(?i:\[(?P<kept>code|img|url(?=\])|email(?=\]))[^\[\]]*\][^\[\]]*\[/(?P=kept)\])"),
    # HTML, XML and BBCode.
    ("«<!-- a -->»", MARKUP, r"<!--(?:[^<\-]++|-(?!->)|<(?!!--))*+-->"),
    ("«<!DOCTYPE html>»", MARKUP, r"<![A-Za-z][^<>]*>|<!\[CDATA\[|\]\]>|<v [^<>]{1,40}>"),
    ("«<li>»", DIVIDER, rf"</?(?i:{_BLOCKS}){_ATTRIBUTES}/?>"),
    ('«<img src="a"/>»', MARKUP, rf"<(?:{_ELEMENT}){_ATTRIBUTES}/>"),
    (r'«<a href=\"b c\">»', opens("<"), rf"<(?P<pair>{_ELEMENT}){_ATTRIBUTES}>"),
    ("«</a>»", closes("<"), rf"</(?P<pair>{_ELEMENT})\s*>"),
    ("«&lt;b&gt;»", MARKUP, r"&lt;/?\w{1,20}(?: \w+=(?:[^&]|&quot;){0,200}?)?/?&gt;"),
    ("«&nbsp;»", MARKUP, r"&(?:[a-z]{0,4}sp|shy|#160|#x[aA]0|quot|[lr][ds]?a?quo);"),
    ("«&amp;»", CODE, r"&#?[A-Za-z0-9]{1,30};"),
    ("«[size=2]»text[/size]", opens("[/"),
     r"\[(?P<pair>\w{1,20})(?:[= ][^\[\]]*)?\](?=.{0,300}?\[/(?P=pair)\])"),
    ("«[quote]»", opens("[/"), r"\[(?P<pair>[bius]|url|color|quote|spoiler)(?:=[^\[\]]*)?\](?!\()"),
    ("«[/b]»", closes("[/"), r"\[/(?P<pair>\w{1,20})\]"),
    # Templates and ICU messages.
    ("«{{b}}»text{{/b}}", opens("{/"), r"\{\{?(?P<pair>\w{1,40})\}\}?(?=.{0,300}?\{/(?P=pair)\})"),
    ("«{{#if a}}»", opens("{/"), r"\{\{[#^](?P<pair>\w{1,40})[^{}]*\}\}"),
    ("«{{/if}}»", closes("{/"), r"\{\{?/(?P<pair>\w{1,40})\}\}?"),
    ("«{% if a %}»", KEYWORD, r"\{%[^{}]*%\}|\{\{else\}\}|<%(?![=\-])[^<>]*>"),
    ("«{n, plural, one {»", ICU | OPENS,
     rf"\{{\s*[\w.]+\s*,\s*(?:plural|select\w*)\s*,(?:\s*offset:\s*\d+)?{_BRANCH}"),
    ("{n,select,a{text«}b{»", ICU, rf"\}}{_BRANCH}"),
    ("{n,select,a{text«}}»", ICU | CLOSES, r"\}\s*\}"),
    # Subtitles, LaTeX, Markdown and escapes.
    (r"«{\i1}»", KEYWORD, r"\{\\[^{}]*\}"),
    (r"«\emph{»text}", opens("{"), rf"\\(?:{_TEXT_COMMANDS})\{{"),
    (r"«\cite[1]{a}»", CODE, r"\\[A-Za-z]{2,30}(?:\[[^\[\]]*\])?\{[^{}]*\}"),
    ("«![»text", opens("[") | NAME, r"!\["),
    ("[text«](a 'b')»", closes("["),
     r"""\]\([^()\s]*(?:\([^()\s]*\)[^()\s]*)?(?:\s"[^"()]*"|\s'[^'()]*')?\)"""),
    ("[text«][label]»", closes("["), r"(?<=\[[^\[\]]{1,200})\]\[[^\[\]/]{0,60}\]"),
    ("text«[^1]»", CODE, r"\[(?:\^\w{1,20}|_?[0-9]{1,3}|[A-Za-z ]?)\](?!\()"),
    (r'«\"»text', opens("\\") | CLOSES, r"""\\(?P<pair>["'])"""),
    (r"text«\r\n»text", DIVIDER, r"(?:\\[nrtN])+"),
    (r"«\x1b[1m»text", KEYWORD, r"(?:\\(?:x1[bB]|033|e)|\x1b)\[[0-9;]{0,20}m"),
    (r"text«\u2026»", MARKUP, r"\\u[0-9A-Fa-f]{4}|\\x[0-9A-Fa-f]{2}"),
    # Placeholders.
    ("«%name%»", CODE, r"%%\w{1,40}%%|%[A-Za-z_]\w{1,40}%(?![A-Za-z(])|%%|%[0-9]![a-z]{1,3}!"),
    ("«%(name)s»", CODE, rf"%(?:\d{{1,2}}\$|\([\w.]{{1,60}}\)|<\w{{1,60}}>){_FORMAT}[A-Za-z@]"),
    ("«%1»", CODE, r"%L?[1-9](?![0-9]|\.?[0-9]*[a-z](?![a-z]))|%#@\w{1,60}@"),
    ("«%.2f»", CODE, POSITIONAL),
    ("«{{ a.b }}»", CODE, r"\{\{\{?[^{}]*\}\}\}?|[$#%]\{[^{}]{0,60}\}|\{[^{}\s，。]{0,60}\}"),
    ("«{a:%H %M}»", CODE,
     r"\{(?:[\w.]{1,60}[:!](?! )|@\w| ?\$| -?\w\S* \})(?:(?<=\})|[^{}]{0,60}\})"),
    ("«{n, date, short}»", CODE,
     r"\{ ?[\w.]{1,60} ?, ?(?:number|date|time|spellout|ordinal|duration)[^{}]*\}"),
    ("«<%= a %>»", CODE, r"<[%?][^<>]*>|\[%[^\[\]]*%\]"),
    ("«$(NAME)»", CODE, r"\$t?\([\w.:\-]{1,60}\)|\$\[\w{1,60}\]|\\\([\w.]{1,60}\)"),
    ("«@NAME@»", CODE, r"(?<!\w)(?P<fence>@|##|\$)\w{1,40}(?P=fence)|\*\|\w{1,40}\|\*"),
    ("«[[name]]»", CODE, r"\[\[[\w.:\-]{1,60}\]\]"),
    ("«:smile:»", CODE, r"(?<![A-Za-z0-9]):[a-z+\-][a-z0-9_+\-]{0,40}:"),
    ("«:name»", CODE, r"""(?<![^\s("'>“„«]):[A-Za-z]\w{1,40}"""),
    ("«|name|»", CODE, rf"(?<!{_SPACED}|\|)\|[\-{_SPACED}]{{1,40}}\|_{{0,2}}(?!{_SPACED}|\|)"),
    # Addresses. Chinese is part of one only if its writer has set it off from the prose.
    ("«https://a.org/文»", NAME,
     rf"(?<!{_HAN}){_URL_START}(?:{_URL_PART}|(?<=[/=#_]){_HAN}+)+{_URL_END}"),
    ("见«www.a.org/»文", NAME, rf"{_URL_START}(?:{_URL_PART})+{_URL_END}|<[A-Za-z][!-;=?-~]*>"),
    ("«~/文»", NAME, rf"(?<![\w/]){_PATH_START}(?:{_IN_PATH}|(?<=[/\\_]){_HAN}+)+(?<![.])"),
    ("见«/a/文/b»", NAME,
     rf"{_PATH_START}(?:(?:{_IN_PATH}){{0,100}}(?<=[/\\]){_HAN}{{1,20}}(?=[/\\]|\.[a-z]))+"
     rf"(?:{_IN_PATH})+(?<![.])"),
    ("见«/a/»文", NAME, rf"(?<={_HAN}){_PATH_START}(?:{_IN_PATH})+(?<![.])"),
    # Emphasis. One word between double underscores is a name.
    ("«__»two words__", EMPHASIS | OPENS,
     rf"(?<!{_SPACED})(?P<pair>__?)(?=[^\W_][^_ ]{{0,60}} [^_]{{1,200}}(?P=pair)\b)"),
    ("«_»word_", EMPHASIS | OPENS, rf"(?<!{_SPACED})(?P<pair>_)(?=[^\W_]{{1,60}}_\b)"),
    ("«__init__»", NAME, rf"__{_RUN}_+"),
    ("«**»text", EMPHASIS | OPENS | CLOSES, rf"(?P<pair>\*{{1,3}}|~~|'{{2,5}}|__?(?!{_SPACED}))"),
    # Pictures, other words, and symbols.
    ("«:-)»", NAME, r"(?<!\S)[:;]-?[()DP](?!\S)|[0-9#]\ufe0f?\u20e3"),
    ("«😀»", NAME, rf"{_PICTURE}(?:{_PICTURE}|[\ufe0f\u200d\U000e0020-\U000e007f])*"),
    ("«файл.txt»", NAME, rf"(?<!{_SPACED})[\p{{L}}--\p{{Latin}}]{_SPACED}{{0,60}}\.[a-z]{{2,4}}\b"),
    ("«os.path.join(a)»", NAME,
     rf"(?P<word>(?:{_SIGN}|%(?=\d))?{_RUN}(?:(?:{_JOINT}){_RUN}|{_CALL}|{_INDEX})*(?:{_UNIT})?)"),
    ("«->»", NAME, r"[|<>=+^\\@#$`][|=+^>#\-]*|&&|[\-!]=|--?>"),
]]
# fmt: on
