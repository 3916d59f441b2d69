"""Each format, under translators that change nothing, every word, or say awkward things."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import polib
import pytest
from markdown_it import MarkdownIt

from btgdecoder import InputError
from btgdecoder.documents.formats import format_of, xliff
from btgdecoder.documents.formats.document import Draft
from btgdecoder.translating.documents import open_document, translate_segments

AWKWARD = '1. <b> & "*x*" | --> [a](b) \\'
PO = r"""# A comment
msgid ""
msgstr ""
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

msgid "Done"
msgstr   "A person's"

#, fuzzy
msgid "Doubted"
msgstr "Theirs too"

#~ msgid "Gone"
#~ msgstr ""

#: a.py:1
#, python-format
msgid "One file"
msgid_plural "%(count)d files"
msgstr[0] ""
msgstr[1] ""

#| msgid "Old"
msgctxt "menu"
msgid ""
"Open \"it\"\n"
msgstr ""
"""
MARKDOWN = """---
title: A page
layout: page
---

# Head {#id}

> [!NOTE]
> One *long*
> line with `code`.\\
> Two [links][], ![an image](a.png "Title") and <b>a&nbsp;tag</b>.[^1]

- [x] Task

| Key | Value |
|:----|------:|
| `a\\|b` | Cell <https://a.org> |

```sh
echo code
```

<div>Block</div>

[links]: /a "Title"
[^1]: Note
"""
MARKDOWN_SHOUTED = """---
title: A PAGE
layout: page
---

# HEAD {#id}

> [!NOTE]
> ONE *LONG* LINE WITH `code`.\\
> TWO [LINKS][links], ![AN IMAGE](a.png "Title") AND <b>A&nbsp;TAG</b>.[^1]

- [x] TASK

| KEY | VALUE |
|:----|------:|
| `a\\|b` | CELL <https://a.org> |

```sh
echo code
```

<div>Block</div>

[links]: /a "Title"
[^1]: NOTE
"""
HTML = """<!DOCTYPE html>
<html lang=en><title>Page</title><style>p { color: red }</style>
<p translate="no">Kept <b title="kept">too</b>
<p>One
   <a href="/a"
   title='Tip'>link</a> and <code>code</code>, <img alt="Picture"> &lt;1&gt;<br>Two
<nav><a href=b>Home</a> <a href=c>About</a></nav><input placeholder="Name">
<script>if (a < b) { go() }</script>
"""
HTML_SHOUTED = """<!DOCTYPE html>
<html lang="ru"><title>PAGE</title><style>p { color: red }</style>
<p translate="no">Kept <b title="kept">too</b>
<p>ONE <a href="/a"
   title="TIP">LINK</a> AND <code>code</code>, <img alt="PICTURE"> &lt;1&gt;<br>TWO
<nav><a href=b>HOME</a> <a href=c>ABOUT</a></nav><input placeholder="NAME">
<script>if (a < b) { go() }</script>
"""
SRT = """1
00:00:01,000 --> 00:00:03,500
<i>First, open the page</i>

2
00:00:03,600 --> 00:00:06,000
and enter
its name.

3
00:00:06,100 --> 00:00:08,000
{\\an8}- Are you <b>sure</b>?
- Yes.
"""
VTT = "WEBVTT\n\nNOTE kept\n\nid\n00:01.000 --> 00:02.000 line:0\n<v Ann>Salt &amp; pepper.\n"
XLIFF_1 = """<?xml version="1.0"?>
<xliff version="1.2"><file source-language="en"><body>
<trans-unit id="1">
  <source>Sé <g id="1">it</g>, <bpt id="2">&lt;b></bpt>now<ept id="2">&lt;/b></ept></source>
</trans-unit>
<trans-unit id="2"><source>Done</source><target>Theirs</target></trans-unit>
<trans-unit id="3"><source>Copied</source><target state="new">Copied</target></trans-unit>
<group translate="no"><trans-unit id="4"><source>Kept</source></trans-unit></group>
</body></file></xliff>
"""
XLIFF_2 = """<xliff version="2.0" srcLang="en"><file id="f"><unit id="u">
<segment><source>Hi <ph id="1"/> of <mrk id="m" translate="no">Acme</mrk></source></segment>
<segment state="final"><source>Done</source><target>Theirs</target></segment>
</unit></file></xliff>
"""
PLAIN = """Title

This paragraph is long enough to have been wrapped by its
writer, who then went on.
- An item
- Another
"""
SAMPLES = {"po": PO, "md": MARKDOWN, "html": HTML, "srt": SRT, "vtt": VTT, "txt": PLAIN}
SAMPLES |= {"xlf": XLIFF_1, "xliff": XLIFF_2}


def shout(text):
    code = r"</?g\d+/?>|\{g\d+\}|<br g\d+/>|\{% g\d+ %\}|%\(\w+\)d"
    return re.sub(f"({code})|.", lambda found: found[1] or found[0].upper(), text)


@pytest.fixture
def translated(tmp_path):
    def run(suffix, change, text=None, encoding="utf-8"):
        path = tmp_path / f"in.{suffix}"
        path.write_bytes((SAMPLES[suffix] if text is None else text).encode(encoding))
        run.document = open_document(path, ("en", "ru"))
        run.texts = [text for segment in run.document.segments for text in segment.texts]
        data, run.report = translate_segments(
            run.document, lambda x, _: Draft(change(x), confidence=0.5)
        )
        return data and data.decode(encoding)

    return run


@pytest.mark.parametrize("suffix", SAMPLES)
def test_a_translator_that_changes_nothing_leaves_the_file(translated, suffix):
    assert translated(suffix, str) is None
    assert translated.texts
    assert translated.document.render([]) == SAMPLES[suffix].encode()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("suffix", SAMPLES)
def test_windows_files_stay_so(translated, suffix, encoding):
    expected = translated(suffix, shout).replace("\n", "\r\n")
    assert translated(suffix, shout, SAMPLES[suffix].replace("\n", "\r\n"), encoding) == expected


def test_markdown_keeps_its_form(translated):
    assert translated("md", shout) == MARKDOWN_SHOUTED


def test_html_keeps_its_form(translated):
    assert translated("html", shout) == HTML_SHOUTED
    assert {"Home", "One <g1>link</g1> and {g2}, {g3} <1><br g4/>Two"} <= set(translated.texts)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("md", '+++\ntitle = "kept"\n+++\nONE\n$$\nkept + x\n$$\n\n*[x]: kept\n\nTWO'),
        ("md", '!!! note "ONE"\n    TWO\n\n=== "THREE"\n\n    FOUR\n\n!!! tip\n\n    FIVE'),
        (
            "md",
            "{% highlight c %}\nkept\n\ntoo\n{% endhighlight %}\nONE\n\n::: a.b\n    kept: x\nTWO",
        ),
        ("md", "ONE [TWO](a){ .kept } THREE"),
        ("html", '<p>ONE <?php echo $a->b; ?> <i class="material-icons">add</i> TWO</p>'),
        ("srt", "1\n00:00:01,000 --> 00:00:02,000\nHELP!\nHELP!\n"),
        ("srt", "1\n00:00:01,000 --> 00:00:02,000\n \nONE\n"),
        (
            "txt",
            "NAME      ITS MEANING\nUSER      THE NAME OF THE USER, AS IT IS WRITTEN HERE\nX   Y",
        ),
    ],
)
def test_only_prose_is_translated(translated, suffix, text):
    assert translated(suffix, shout, text.lower()) == text


@pytest.mark.parametrize("suffix", ["pot", "po"])
def test_a_template_may_be_written_in_any_way_that_gettext_reads(translated, suffix):
    header = 'msgid ""\nmsgstr "Language: en\\nPlural-Forms: nplurals=2; plural=n != 1;\\n"\n'
    found = translated(
        suffix, shout, header + '#:a.c:1\nmsgid "\\033a\\303\\251" msgstr "" # note\n'
    )
    assert found.endswith('msgstr "\\033AÉ" # note\n')
    assert "Language: ru" in found and "nplurals=3" in found


def test_tags_follow_their_words(translated):
    found = translated("html", lambda _: "<g2>B</g2> <g1>A</g1> c", "<i>a</i> c <u>b</u>")
    assert found == "<u>B</u> <i>A</i> c"


@pytest.mark.parametrize("broken", ["lost", "<g1><g2>a</g1></g2>", "<g1></g1><g1></g1><g2></g2>"])
def test_a_translation_that_breaks_its_tags_is_left_out(translated, broken):
    assert translated("html", lambda _: broken, "<i>a</i> c <u>b</u>") is None
    assert translated.report.counts == {"left": 1}


def test_text_like_our_own_tags_is_text(translated):
    assert translated("html", str.swapcase, "&lt;g1&gt; a") == "&lt;G1&gt; A"
    translated("html", str, "<i>a</i> &lt;g1&gt; b")
    assert translated.texts == ["<gg1>a</gg1> <g1> b"]


def test_a_sentence_is_shared_among_its_cues(translated):
    found = translated("srt", lambda text: "One two three, four five six." if "," in text else text)
    assert translated.texts[0] == "First, open the page and enter its name."
    assert found == SRT.replace("First, open the page", "One two three,").replace(
        "and enter\nits name.", "four five\nsix."
    )
    assert translated("vtt", shout) == VTT.replace("Salt &amp; pepper", "SALT &amp; PEPPER")


def test_plain_text_goes_by_paragraph(translated):
    assert translated("txt", shout) == PLAIN.upper()
    assert len(translated.texts) == 4


def test_xliff_1_is_filled(translated):
    found = translated("xlf", shout)
    opening = '<target state="needs-review-translation" state-qualifier="leveraged-mt">'
    codes = 'SÉ <g id="1">IT</g>, <bpt id="2">&lt;b></bpt>NOW<ept id="2">&lt;/b></ept>'
    assert found == (
        XLIFF_1.replace('"en">', '"en" target-language="ru">')
        .replace("</source>\n", f"</source>\n  {opening}{codes}</target>\n")
        .replace('<target state="new">Copied', f"{opening}COPIED")
    )


def test_xliff_2_is_filled(translated):
    target = '<target>HI <ph id="1"/> OF <mrk id="m" translate="no">Acme</mrk></target>'
    assert translated("xliff", shout) == (
        XLIFF_2.replace('"en">', '"en" trgLang="ru">')
        .replace("<segment>", '<segment state="translated" subState="btg:needs-review">')
        .replace("</source></segment>", f"</source>{target}</segment>")
    )


def test_xliff_2_keeps_what_is_marked_across_segments(translated):
    start, end = '<sm id="m" translate="no"/>', '<em startRef="m"/>'
    sources = f"Run {start}ls a.", "Then b.", f"And c{end} now.", "Go."
    segments = "".join(f"<segment><source>{each}</source></segment>" for each in sources)
    found = translated("xliff", shout, re.sub("(?s)<segment>.*</segment>", segments, XLIFF_2))
    targets = re.findall("<target>(.*?)</target>", found)
    assert targets == [f"RUN {start}ls a.", f"And c{end} NOW.", "GO."]


@pytest.mark.parametrize(
    "source",
    [
        'Aa <pc id="1">bb {kept</pc> kept} cc',
        'Aa {kept <pc id="1">kept} bb</pc> cc',
        '<pc id="1">Aa <pc id="2">bb {kept</pc> kept</pc> kept <pc id="3">kept} cc</pc>',
        'Aa <sc id="1"/>bb {kept<ec startRef="1"/> kept} cc',
        'Aa {kept <sm id="n" translate="no"/>kept} kept<em startRef="n"/> bb',
        'Aa {kept &amp; <pc id="1">kept</pc>} bb',
    ],
)
def test_xliff_2_keeps_what_is_marked_across_tags(translated, source):
    source = source.replace("{", '<sm id="m" translate="no"/>').replace("}", '<em startRef="m"/>')
    found = translated("xliff", shout, re.sub("Hi .*</mrk>", source, XLIFF_2))
    target = re.sub(r"\b(Aa|bb|cc)\b", lambda word: word[0].upper(), source)
    assert f"<target>{target}</target>" in found
    assert "kept" not in translated.texts[0]


def test_what_is_kept_in_one_piece_moves_as_a_word(translated):
    source = 'Run <sm id="m" translate="no"/>ls<em startRef="m"/> now'
    translated("xliff", shout, re.sub("Hi .*</mrk>", source, XLIFF_2))
    assert translated.texts == ["Run {g1} now"]


def segmented(target, state="translated", source="[1 One.] [2 Two.] [3 Six.]"):
    """`[1 a]` is a marked segment, `(1 a)` a `<g>` and `#1` an `<x/>`."""
    source = f"<source>One. Two. Six.</source><seg-source>{source}</seg-source>"
    given = f' state="{state}"' if state else ""
    text = f'<trans-unit id="1">{source}<target{given}>{target}</target></trans-unit>'
    text = re.sub(r"\[(\d) (.*?)\]", r'<mrk mtype="seg" mid="\1">\2</mrk>', text)
    text = re.sub(r"\((\d) ", r'<g id="\1">', text).replace(")", "</g>")
    text = re.sub(r"#(\d)", r'<x id="\1"/>', text)
    return f'<xliff version="1.2"><file target-language="ru"><body>{text}</body></file></xliff>'


@pytest.mark.parametrize(
    ("target", "state"),
    [
        ("[1 ] [2 Theirs.] [3 ]", "translated"),
        ("[2 Theirs.]", "translated"),
        ('[2 Theirs.] <mrk mid="3" mtype="seg"/>', "needs-translation"),
        ("[1 One.] [2 Theirs.] [3 Six.]", "new"),
    ],
)
def test_a_half_filled_target_is_completed(translated, target, state):
    whole = segmented("[1 ONE.] [2 Theirs.] [3 SIX.]", "needs-review-translation")
    assert translated("xlf", shout, segmented(target, state)) == whole


@pytest.mark.parametrize(
    ("target", "state"),
    [
        ("[1 Theirs.] [2 ]", "final"),
        ("[1 Theirs.] And theirs.", "translated"),
        ("[1 Theirs.] [2 Two.] [3 Six.]", "translated"),
    ],
)
def test_a_persons_segments_are_left(translated, target, state):
    assert translated("xlf", shout, segmented(target, state)) is None


@pytest.mark.parametrize(
    ("source", "target", "whole"),
    [
        ("[1 a] [2 b] [3 42.]", "[1 x] [2 ] [3 ]", "[1 x] [2 B] [3 42.]"),
        ("[1 a] [2 b] [3 42.]", "[1 x] [3 42,]", "[1 x] [2 B] [3 42,]"),
        ("[1 a] [2 b] [3 #1]", "[1 x]", "[1 x] [2 B] [3 #1]"),
        ("[1 a] #1 [2 b]", "[1 x]", "[1 x] #1 [2 B]"),
        ("[1 a] #1[2 b]", "[1 x] [2 ]", "[1 x] #1[2 B]"),
        ("[1 a]#1 [2 b]", "[1 x] [2 ]", "[1 x]#1 [2 B]"),
        ("#1[1 a] - [2 b]#2", "[2 x]", "#1[1 A] - [2 x]#2"),
        ("[1 a] #1 [2 b]", "[1 x] #1", "[1 x] #1 [2 B]"),
        ("[1 a] #1 [2 b] #1 [3 c]", "[1 x] #1", "[1 x] #1 [2 B] #1 [3 C]"),
        ("[1 a] #1 [2 b]", "[1 x#1]", "[1 x#1] [2 B]"),
        ("[1 a] #1 [2 b]", "#1 [1 x]", "#1 [1 x] [2 B]"),
        ("[1 a] [2 b#1]", "[1 x#1]", "[1 x#1] [2 B]"),
        ("[1 a] [2 (1 b)]", "[1 (1 x)] [2 ]", "[1 (1 x)] [2 B]"),
        ("[1 a] (1 [2 b])", "(1 [1 x])", "(1 [1 x]) [2 B]"),
        ("(1 [1 a]) [2 b] [3 c]", "(1 [1 x] [3 y])", "(1 [1 x] [2 B] [3 y])"),
        ("(1 [1 a] [2 b]) [3 c]", "(1 [1 x] [3 y])", "(1 [1 x] [2 B] [3 y])"),
        ("[1 a] #1 [2 b] [3 c]", "[1 x] [3 y] #1", "[1 x] [2 B] [3 y] #1"),
        ("(1 [1 a] [2 b])", "(1 [1 x] [2 ])", "(1 [1 x] [2 B])"),
        ("(1 [1 a] [2 b])", "(1 [1 ] [2 ])", "(1 [1 A] [2 B])"),
        ("(1 (2 [1 a] [2 b])) [3 c]", "(1 (2 [2 x]))", "(1 (2 [1 A] [2 x])) [3 C]"),
        ("[1 a] (1 [2 b]) [3 c]", "[1 x] (1 [2 ]) [3 ]", "[1 x] (1 [2 B]) [3 C]"),
        ("[1 a] (1 [2 b]) [3 c]", "[1 x] (1 [2 y]) [3 ]", "[1 x] (1 [2 y]) [3 C]"),
        ("[1 a] (1 [2 b] [3 c])", "[1 x]", "[1 x] (1 [2 B] [3 C])"),
        ("[1 a] (1 [2 b])", '[1 x] <g id="1"/>', "[1 x] (1 [2 B])"),
        ("(1 [1 a] [2 b])", "[1 x]", "[1 x] [2 B]"),
        ("(1 [1 a] [2 b])", "[1 (1 x)]", "[1 (1 x)] [2 B]"),
        ("[1 a] [2 b] [3 c]", "[1 x] (5 [2 42])", "[1 x] (5 [2 42]) [3 C]"),
        ("[1 a] [2 b] [3 c]", "[2 ] [1 x] [3 ]", "[2 B] [1 x] [3 C]"),
        (
            '[1 a] <g id="1" translate="no">[2 b]) [3 c]',
            "[1 x] (1 [2 ])",
            "[1 x] (1 [2 b]) [3 C]",
        ),
    ],
)
def test_a_completed_target_has_each_segment_and_code_once(translated, source, target, whole):
    found = translated("xlf", shout, segmented(target, source=source))
    assert found == segmented(whole, "needs-review-translation", source)
    assert translated("xlf", shout, found) is None


def test_a_target_that_lacks_only_a_number_gets_it(translated):
    source, other = "[1 a] [2 42.]", "<trans-unit><source>b</source></trans-unit></body>"
    found = translated("xlf", shout, segmented("[1 x]", source=source).replace("</body>", other))
    assert found.startswith(segmented("[1 x] [2 42.]", source=source).partition("</body>")[0])


@pytest.mark.parametrize(
    ("state", "corrected", "guessed"),
    [
        ("new", "needs-review-translation", "needs-review-translation"),
        ("needs-translation", "needs-review-translation", "needs-review-translation"),
        *[(x, x, x) for x in ("needs-adaptation", "needs-l10n", "needs-review-l10n", "x-rejected")],
        ("translated", "translated", "needs-review-translation"),
        ("", "", "needs-review-translation"),
    ],
)
def test_completing_a_target_never_raises_its_state(tmp_path, state, corrected, guessed):
    path, source = tmp_path / "a.xlf", "(1 [1 a] [2 b])"
    for draft, after in (Draft("B", "memory", 1), corrected), (Draft("B"), guessed):
        path.write_text(segmented("(1 [1 x] [2 ])", state, source))
        document = open_document(path, ("en", "ru"))
        path.write_bytes(translate_segments(document, lambda *_, draft=draft: draft)[0])
        assert path.read_text() == segmented("(1 [1 x] [2 B])", after, source)
        learnt = [("a", "x"), ("b", "B")] if after in ("translated", "") else []
        assert format_of(path).read_catalogue(path).pairs == learnt


def test_a_catalogue_is_filled_and_marked(translated):
    found = translated("po", lambda text: shout(text) + "!" * text.startswith("5"))
    assert PO[PO.index('msgid "Done"') : PO.index("#: a.py")] in found
    plural, last = [entry for entry in polib.pofile(found) if not entry.obsolete][2:]
    assert [*plural.msgstr_plural.values()] == ["%(count)d FILES"] * 2 + ["%(count)d FILES!"]
    assert (last.msgstr, last.previous_msgid) == ('OPEN "IT"\n', "Old")
    assert (plural.flags, last.flags) == (["fuzzy", "python-format"], ["fuzzy"])
    assert last.tcomment == "btg: machine, confidence 0.50"


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext's msgfmt")
@pytest.mark.parametrize(
    ("flag", "source", "wrong"),
    [
        ("c", "%s of %d", "%d of %s"),
        ("c", "%d done", "%d 50% off"),
        ("python", "Hi %(name)s", "Hi %(nom)s"),
        ("python-brace", "Hi {name}", "Hi {name} {"),
        ("sh", "In $HOME", "In"),
    ],
)
def test_what_msgfmt_would_refuse_is_left_empty(translated, flag, source, wrong):
    def passes(text):
        command = ["msgfmt", "-c", "--use-fuzzy", "-o", "-", "-"]
        return not subprocess.run(command, input=text.encode(), capture_output=True).returncode

    text = f'{PO}\n#, {flag}-format\nmsgid "{source}"\nmsgstr ""\n'
    found = translated("po", lambda each: wrong if each == source else shout(each), text)
    assert translated.report.counts == {"machine": 2, "left": 1}
    assert passes(found)
    assert not passes(found.removesuffix('""\n') + f'"{wrong}"\n')


def test_translated_text_stays_text(translated):
    def say(_):
        return AWKWARD

    def text_of(markup):
        return "".join(ElementTree.fromstring(f"<a>{markup}</a>").itertext()).split()

    render = MarkdownIt("commonmark").enable("table").render
    for source in "Text", "# Text", "> - Text", "| Text |\n|---|":
        assert text_of(render(translated("md", say, source))) == AWKWARD.split()
    page = ElementTree.fromstring(translated("html", say, '<p title="Tip">Text</p>'))
    assert (page.text, page.get("title")) == (AWKWARD, AWKWARD)
    assert AWKWARD in ElementTree.fromstring(translated("xlf", say)).itertext()
    assert polib.pofile(translated("po", say))[-1].msgstr == AWKWARD + "\n"
    assert text_of(translated("vtt", say).partition("Ann>")[2]) == AWKWARD.split()
    found = translated("srt", say)
    assert found.count("-->") == 3 and found.count("<b>") == 1


def test_emphasis_survives_where_its_marks_cannot(translated):
    found = translated("md", lambda _: "是<g1>「字」</g1>的", "It is *this* one")
    assert found == "是<em>「字」</em>的"


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("po", 'msgid "a"\nmsgstr ""\n\nmsgid "b\nmsgstr ""\n', ":4: not a whole PO entry"),
        ("po", PO.replace('""\n"Co', '"Language: de\\n"\n"Co'), "into de, not ru"),
        ("xlf", XLIFF_1.replace("</group>", ""), ":9: not well-formed"),
        ("xlf", '<!DOCTYPE xliff [\n<!ENTITY a "b">]><xliff>&a;</xliff>', ":2: the entity a"),
        ("xlf", "<xliff>" + "<group>" * 300, "nest over 200"),
        ("html", "<div>" * 300, "nest over 200"),
        ("srt", SRT.replace("03,600 -->", "03,600 ->"), ":6: not a timing"),
        ("vtt", SRT, "does not start with WEBVTT"),
        ("txt", "a\n\0", ":2: not utf-8 text"),
        ("docx", "", "no known format"),
    ],
)
def test_a_bad_file_is_named_with_its_line(translated, suffix, text, message):
    with pytest.raises(InputError, match=message):
        translated(suffix, shout, text)


def test_only_finished_translations_are_learnt(tmp_path):
    def pairs(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return format_of(name).read_catalogue(tmp_path / name).pairs

    assert pairs("a.po", PO) == [("Done", "A person's")]
    assert pairs("a.xlf", XLIFF_1) == pairs("a.xlf", XLIFF_2) == [("Done", "Theirs")]
    assert pairs("a.xlf", segmented("(1 [1 Theirs.] [2 ])")) == [("One.", "Theirs.")]
    swapped = XLIFF_2.replace("Done", '<ph id="a"/> <pc id="b">x</pc>')
    swapped = swapped.replace("Theirs", '<pc id="b">y</pc> <ph id="a"/>')
    assert pairs("a.xlf", swapped) == [("{g1} <g2>x</g2>", "<g2>y</g2> {g1}")]


def test_a_segment_that_has_only_its_codes_is_not_learnt(tmp_path):
    (tmp_path / "a.xlf").write_text(segmented("[1 x] [2 (1 )]", source="[1 a] [2 (1 b)]"))
    assert xliff.read_catalogue(tmp_path / "a.xlf").pairs == [("a", "x")]
