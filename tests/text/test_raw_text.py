"""Raw text through a real search, with small tables."""

import itertools
import json
import random
import re
import subprocess
import sys

import pytest

from btgdecoder import Decoder

WORDS = (
    "open:öffnen save:speichern the:die file:datei files:dateien page:seite and:und is:ist new:neu "
    "now:jetzt name:bezeichnung size:größe he:er they:sie has:hat warning:warnung music:musik "
    "export:exportieren all:alle see:siehe"
)
TABLE = [pair.split(":") for pair in WORDS.split()] + [[mark, mark] for mark in ".,:!?\"'()-/"]


def decoder(folder, table, languages=("en", "de"), *overrides):
    (folder / "table").write_text("".join(f"{a} ||| {b} ||| 0.9\n" for a, b in table), "utf-8")
    unigrams = "".join(f"-1\t{word}\t0\n" for word in ("<unk>", "<s>", "</s>", "die"))
    (folder / "lm").write_text(
        f"\\data\\\nngram 1=4\nngram 2=1\n\n\\1-grams:\n{unigrams}\n"
        "\\2-grams:\n-1\t<s> die\n\n\\end\\\n"
    )
    text = json.dumps(dict(zip(("source_language", "target_language"), languages)))
    (folder / "config.yaml").write_text(f"phrase_table: table\nlanguage_model: lm\ntext: {text}")
    return Decoder(folder / "config.yaml", overrides)


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    return decoder(tmp_path_factory.mktemp("german"), TABLE)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        # The source's own characters and spacing.
        ("  Name:\tsize \n", "  Bezeichnung:\tgröße \n"),
        ("The size is 10⁶\xa0m² ± ½…", "Die größe ist 10⁶\xa0m² ± ½…"),
        ('The 12" page and the dogs\' 5"', 'Die 12" seite und die dogs\' 5"'),
        ("Open/Save file(s)", "Öffnen/Speichern datei(s)"),
        ("Open “the file” now", "Öffnen „die datei“ jetzt"),
        # Case.
        ("OPEN %s NOW", "ÖFFNEN %s JETZT"),
        ("WARNING: The file", "WARNUNG: Die datei"),
        ("[Music] Open it", "[Musik] Öffnen it"),
        ("and the files", "und die dateien"),
        ("😀 Open all", "😀 Öffnen alle"),
        ("**Warning:** Open… Save", "**Warnung:** Öffnen… Speichern"),
        ("-Open all. -Save.", "-Öffnen alle. -Speichern."),
        ("1.2 Open", "1.2 Öffnen"),
        # Prose that looks like code.
        ("_Open_ `%s' and `%s' now", "_Öffnen_ `%s' und `%s' jetzt"),
        ("See <new file>", "Siehe <neu datei>"),
        ("See page[1] and file-%d, Size:5", "Siehe seite[1] und datei-%d, größe:5"),
        ("Open--now", "Öffnen--jetzt"),
        # Codes.
        (r"See \cite{page} ${size + 1} Ａ１", r"Siehe \cite{page} ${size + 1} Ａ１"),
        ("{g,select,new{he}all{they}}", "{g,select,new{er}all{sie}}"),
        ("Name%sSize%s", "Bezeichnung%sGröße%s"),
        ("Now %(a)sopen all%(b)s", "Jetzt %(a)söffnen alle%(b)s"),
        (r"Open\nsave&nbsp;all", r"Öffnen\nspeichern&nbsp;alle"),
        ("{{b}}Open{{/b}} [quote]all[/quote]", "{{b}}Öffnen{{/b}} [quote]alle[/quote]"),
        (
            "{% if a %}Open{% else %}Save{% endif %}",
            "{% if a %}Öffnen{% else %}Speichern{% endif %}",
        ),
        (
            "See {n, plural, =0 {{g, select, other {he}}} other {# files}} now",
            "Siehe {n, plural, =0 {{g, select, other {er}}} other {# dateien}} jetzt",
        ),
        (
            "See _the page_, [all][page] and __init__",
            "Siehe _die seite_, [alle][page] und __init__",
        ),
        ("See `the page <a.html>`_", "Siehe `die seite <a.html>`_"),
        (r"See \emph{the page} and file_%d.png", r"Siehe \emph{die seite} und file_%d.png"),
        (".. warning:: Open all", ".. warning:: Öffnen alle"),
        # Accelerators.
        ("E&xport", "E&xportieren"),
        ("Save _All...", "Speichern _alle..."),
        ("_Open", "_Öffnen"),
        ("Open R&D file_name", "Öffnen R&D file_name"),
    ],
)
def test_english_to_german(german, line, expected):
    assert german.translate(line) == expected


@pytest.mark.parametrize(
    ("languages", "table", "line", "expected"),
    [
        (("en", "ja"), "open:開く", "_Open...", "開く(_O)…"),
        (("en", "jp"), "open:開く", "&Open?\tCtrl+O", "開く(&O)？\tCtrl+O"),
        (("en", "zh"), "open:打开 .:。", "Open...", "打开……"),
        (("ko", "en"), "개:items", "%d개", "%d items"),
        (("el", "en"), "αρχείο:file ναι:yes ;:?", "ΑΡΧΕΙΟ; Ναι", "FILE? Yes"),
        (("zh", "en"), "打开:open", "打开(&O)", "&Open"),
        (("de", "en"), "er:he sagt:says ja:yes", "Er sagt »ja«", 'He says "yes"'),
        (("es", "en"), "dónde:where", "¿Dónde?", "Where?"),
        (("hi", "en"), "पानी:water है:is", "पानी है। क्या है।", "Water is. क्या is."),
        (("ar", "fa"), "أين:کجا", "أين؟", "کجا؟"),
        (("en", "tr"), "cancel:iptal", "Cancel", "İptal"),
        (("en", "de"), "open:öffne", "Open 東京タワー สวัสดีครับ", "Öffne 東京タワー สวัสดีครับ"),
        (("zh", "de"), "人:leute", "3万人", "30.000 leute"),
        # Phrases of a table that was trained on other words bring marks and codes of their own.
        (("en", "de"), "see:siehe page:„seite", 'See "page"', 'Siehe "seite"'),
        (("en", "de"), "see:siehe_{1} page:seite_%s_<1>", "See page", "Siehe seite"),
    ],
)
def test_other_languages(tmp_path, languages, table, line, expected):
    pairs = [pair.replace("_", " ").split(":") for pair in table.split()]
    assert decoder(tmp_path, pairs, languages).translate(line) == expected


ANY_TEXT = [
    *["a", "Zz", "É", "e\u0301", "ß", "İ", "क्या", "है", "।", "الملفُ", "؟", "فایل\u200cها", "שָׁלוֹם"],
    *["東京", "です", "ｶﾞ", "สวัสดี", "한국", "Привет", "👨\u200d👩", "3.5", "%s", "%1", "{x}"],
    *["<b>", "</b>", "&amp;", "\\n", *"。，（）Ω²½…™ﬁ😀\u200b\xad\u202e\0"],
    *" \t\n\r\xa0\u3000\u2028.,:;!?\"'„“”«»()[]{}<>_*`&%#|/\\-—",
    *[" "] * 12,
]


@pytest.mark.parametrize("languages", ["en de", "zh en", "fr ja", "ja zh-Hant", "hi tr", "und ar"])
def test_a_system_that_knows_no_word_returns_any_text_unchanged(tmp_path, languages):
    system = decoder(tmp_path, [(".", "."), (",", ";")], languages.split())
    generator = random.Random(languages)
    for _ in range(300):
        line = "".join(generator.choices(ANY_TEXT, k=generator.randrange(20)))
        assert system.translate(line) == line


INVERTING = {
    "btg": ["reordering={model: flat, straight_probability: 0.05}"],
    "stack": ["search.algorithm=stack", "reordering={model: distance}", "weights.reordering=-1"],
}


@pytest.mark.parametrize("search", INVERTING)
@pytest.mark.parametrize("languages", ["en de", "zh en", "hi ja"])
def test_every_code_survives_once_nested_and_in_order(tmp_path, search, languages):
    words = ["open", "打开", "खोलें", "the", "文件", ",", "."]
    table = [(word, word[::-1]) for word in words] + [
        ("{1}", "{1}"),
        ("{1} the {2}", "{2} {1}"),
        ("<1> open </1>", "</1> auf <1>"),
        ("</1> <2>", "<2> </1>"),
        ("open", "auf {1} </1>"),
    ]
    system = decoder(tmp_path, table, languages.split(), *INVERTING[search])
    generator, moved = random.Random(languages), 0

    def parts(numbers, depth):
        for _ in range(generator.randrange(1, 5)):
            number, kind = next(numbers), generator.randrange(8)
            if kind < 2:
                yield f"%{number}d" if kind else f"%(n{number})s"
            elif kind < 4 and depth:
                marks = (f"<t{number}>", f"</t{number}>") if kind == 2 else ("(", ")")
                yield from (marks[0], *parts(numbers, depth - 1), marks[1])
            else:
                yield generator.choice(words)

    for _ in range(150):
        line = " ".join([*parts(itertools.count(10), 2), "the", "打开"])
        for translation in system.nbest(line, 5):
            given, found = (re.findall(r"%\S*?[ds]|</?t\d+>", x) for x in (line, translation.text))
            assert sorted(found) == sorted(given) and not re.search(r"\{|</?\d", translation.text)
            assert [x for x in found if x[-1] == "d"] == [x for x in given if x[-1] == "d"]
            tags = "".join(code for code in found if code[0] == "<")
            for _ in range(2):
                tags = re.sub(r"<(t\d+)></\1>", "", tags)
            assert not tags
            moved += found != given
    assert moved


def test_the_shared_cases_pass(shared):
    cases = shared / "cases"
    done = subprocess.run(
        [sys.executable, cases / "run.py", cases / "cases.json"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
