"""`btg translate`, and learning from catalogues."""

from pathlib import Path

import numpy as np
import polib
import pytest

from btgdecoder import InputError
from btgdecoder.cli import main
from btgdecoder.pipeline.holding_out import choose_held_out_files
from btgdecoder.text.pairs import open_parallel

LINE, ENGLISH = "总统访问了北京。", "The president visited beijing."
RUSSIAN = (
    "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && n/10%10!=1 ? 1 : 2);"
)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")


def catalogue(name, *entries, **header):
    file = polib.POFile()
    file.metadata = {"Content-Type": "text/plain; charset=UTF-8", "Plural-Forms": RUSSIAN} | header
    file.extend(polib.POEntry(**entry) for entry in entries)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    (file.save_as_mofile if name.endswith(".mo") else file.save)(name)


def test_a_folder_goes_on_past_a_bad_file(capsys):
    write("in/a/page.html", "<p><b>总统</b>访问了北京。</p>")
    write("in/bad.srt", "1\n00:00:01,000 -> 00:00:02,000\n")
    catalogue("in/app.pot", {"msgid": LINE})
    catalogue("in/other.po", {"msgid": LINE}, Language="de")
    catalogue("in/fr/LC_MESSAGES/app.po", {"msgid": LINE})
    assert main(["translate", "in", "-o", "in/out"]) == 2
    assert sorted(path.name for path in Path("in/out").rglob("*.*")) == ["app.po", "page.html"]
    assert Path("in/out/a/page.html").read_text() == "<p><b>The president</b> visited beijing.</p>"
    assert polib.pofile("in/out/app.po")[0].msgstr == ENGLISH
    said = capsys.readouterr().err
    for each in "bad.srt:2: not a timing", "Passed over 2", "0 from memory, 2 from the machine":
        assert each in said


def test_nobodys_work_is_overwritten(capsys):
    for unknown in "copy", "mark":
        catalogue("app.pot", {"msgid": LINE + "火星"})
        assert main(["translate", "app.pot", "-o", "en.po", f"--set=text.unknown={unknown}"]) == 0
    catalogue("en.po", {"msgid": LINE, "msgstr": "Reviewed.", "flags": ["fuzzy"]})
    for source in "app.pot", "en.po":
        assert main(["translate", source, "-o", "en.po"]) == 2
    assert "may be someone's work" in capsys.readouterr().err
    assert polib.pofile("en.po")[0].msgstr == "Reviewed."


def test_each_plural_form_is_learnt_and_used():
    languages = ["--set=text.source_language=en", "--set=text.target_language=ru", "--tm=m.tm"]
    forms = dict(enumerate(["%d файл", "%d файла", "%d файлов"]))
    entry = {"msgid": "%d file", "msgid_plural": "%d files", "flags": ["c-format"]}
    catalogue("ru.po", entry | {"msgstr_plural": forms})
    catalogue("app.pot", entry | {"msgstr_plural": {0: "", 1: ""}})
    assert main(["learn", "--corpus", "ru.po", *languages]) == 0
    assert main(["translate", "app.pot", "-o", "out.po", *languages]) == 0
    (found,) = polib.pofile("out.po")
    assert (found.msgstr_plural, found.fuzzy) == (forms, False)


def test_a_context_chooses_the_translation():
    flags = ["--set=text.source_language=en", "--set=text.target_language=de", "--tm=m.tm"]
    known = {"month": "Mai", "verb": "Darf"}
    catalogue("de.po", *({"msgctxt": x, "msgid": "May", "msgstr": known[x]} for x in known))
    catalogue("app.pot", *({"msgctxt": x, "msgid": "May"} for x in [*known, "name"]))
    assert main(["learn", "--corpus", "de.po", *flags]) == 0
    assert main(["translate", "app.pot", "-o", "out.po", *flags]) == 0
    found = [(entry.msgstr, entry.fuzzy) for entry in polib.pofile("out.po")]
    assert found == [("Mai", False), ("Darf", False), ("Darf", True)]
    assert list(open_parallel(corpus="m.tm")) == [("May", "Darf")]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("pt", {"a pt", "b pt_BR"}),
        ("pt-BR", {"a pt_BR", "b pt_BR"}),
        ("pt_PT", {"a pt"}),
        ("zh-CN", {"a zh_Hans"}),
        ("sr", {"a sr"}),
        ("de", {"c de", "d de", "e de", "f de"}),
    ],
)
def test_a_folder_is_read_by_language(language, expected):
    for name in "a pt", "a pt_BR", "b pt_BR", "a zh_Hans", "a zh_TW", "a sr", "a sr@latin":
        for suffix in "po", "mo":
            path = "in/{}/{}/LC_MESSAGES/x.".format(*name.split()) + suffix
            catalogue(path, {"msgid": "Text", "msgstr": name})
    catalogue("in/c/de.po", {"msgid": "Text", "msgstr": "c de"})
    catalogue("in/d/app.mo", {"msgid": "Text", "msgstr": "d de"}, Language="de_DE")
    catalogue("in/e/it.po", {"msgid": "Text", "msgstr": "e de"}, Language="de")
    for name in "de", "nl":
        catalogue(f"in/f/{name}/app.po", {"msgid": "Text", "msgstr": f"f {name}"})
    found = [target for _, target in open_parallel(corpus="in", target_language=language)]
    assert sorted(found) == sorted(expected)
    with pytest.raises(InputError, match="choose with --target-language"):
        open_parallel(corpus="in")
    with pytest.raises(InputError, match="no finished translation into fr"):
        open_parallel(corpus="in", target_language="fr")


def test_catalogues_serve_the_other_way_round():
    catalogue("in/de.po", {"msgid": "Color", "msgstr": "Farbe"})
    catalogue("in/en_GB.po", {"msgid": "Color", "msgstr": "Colour"})
    corpus = open_parallel(corpus="in", source_language="de", target_language="en")
    assert (list(corpus), corpus.languages) == ([("Farbe", "Color")], ("de", "en"))


def test_a_string_with_line_breaks_stays_one_pair():
    catalogue("de.po", {"msgid": "One\nline\n", "msgstr": "Eine Zeile\n"})
    assert main(["clean", "--corpus", "de.po", "-o", "a", "b"]) == 0
    assert [Path(name).read_text() for name in "ab"] == ["One line\n", "Eine Zeile\n"]


def test_whole_files_are_held_out_if_there_are_enough():
    keys, files = np.arange(1600).reshape(-1, 2), np.arange(800) // 40
    rows = choose_held_out_files(keys, files)
    assert np.bincount(files[rows])[np.unique(files[rows])].tolist() == [40, 40]
    assert choose_held_out_files(keys, files // 5) is None
