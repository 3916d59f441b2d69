import pytest

from btgdecoder import Decoder, InputError, TranslationMemory
from btgdecoder.documents.memory_file import MemoryFile
from btgdecoder.memory.matching import find_match, store_corpus
from btgdecoder.text.pairs import open_parallel


def recalled(language, pairs, line):
    decoder = Decoder(overrides=["text.source_language=en", f"text.target_language={language}"])
    tm = TranslationMemory()
    for pair in pairs:
        decoder.learn(*pair, tm)
    best = decoder.nbest(line, 1, tm=tm)[0]
    return best.text if best.origin == "memory" else None


@pytest.mark.parametrize(
    ("language", "source", "target", "line", "expected"),
    [
        ("de", "Open %s", "%s öffnen", "Open %(name)s", "%(name)s öffnen"),
        ("de", "{a} of {b}", "Von {b}: {a}", "{x} of {y}", "Von {y}: {x}"),
        ("de", "Page 3 of 10", "Von 10 Seite 3", "Page 7 of 25", "Von 25 Seite 7"),
        ("de", "It costs 1.5", "Es kostet 1,5", "It costs 2,000.75", "Es kostet 2.000,75"),
        ("de", "Save", "Speichern", "Save…", "Speichern…"),
        ("de", "Save it.", "Speichern.", "  Save it ", "  Speichern "),
        ("de", "Save", "Speichern", "&Save", "&Speichern"),
        ("de", "&Open", "Ö&ffnen", "Open", "Öffnen"),
        ("de", "&Open", "Ö&ffnen", "&Open:", "Ö&ffnen:"),
        ("ja", "Delete it.", "削除します。", "Delete it?", "削除します？"),
        ("es", "Delete it.", "Borrarlo.", "Delete it?", "¿Borrarlo?"),
        ("ar", "Delete", "حذف", "Delete?", "حذف؟"),
        ("de", "Cafe\u0301 open", "Café offen", "Café  open", "Café offen"),
        ("de", "Number", "Nr.", "Number:", "Nr.:"),
        ("de", "Files and so on.", "Dateien usw.", "Files and so on", "Dateien usw."),
        # Anything else would be a guess.
        ("de", "_Close tab", "Reiter s_chließen", "_Close tab...", None),
        ("de", "Close", "_Schließen", "_Close", None),
        ("de", "5 miles away", "5 Meilen (8 km) entfernt", "9 miles away", None),
        ("de", "It costs 5", "Es kostet 5", "It costs 1,500", None),
        ("de", "Wait 2 days", "Zwei Tage warten", "Wait 3 days", None),
        ("de", "From 5 to 5", "Von 5 bis 5", "From 1 to 9", None),
        ("de", "Use x86 code", "x86-Code nutzen", "Use x64 code", None),
        ("de", "Save", "Speichern", "save", None),
        ("de", "5", "fünf", "6", None),
    ],
)
def test_differences_are_carried_over(language, source, target, line, expected):
    assert recalled(language, [(source, target)], line) == expected


def test_the_same_sentence_beats_a_newer_variant():
    assert recalled("de", [("Stop!", "Halt!"), ("Stop", "Beenden")], "Stop!") == "Halt!"


def test_a_superseded_correction_has_no_variants():
    pairs = [("Send 5 files", "Falsch 5"), ("Send 5 files", "Sende fünf Dateien")]
    assert recalled("de", pairs, "Send 6 files") is None


def test_the_newest_of_two_spellings_wins():
    assert recalled("de", [("Quit", "Eins"), ("Quit ", "Zwei"), ("Quit", "Eins")], "Quit") == "Eins"


def test_a_number_that_counts_nothing_has_no_plural():
    pairs = [("Page 3 of 5", "Seite 3 von 5"), ("Page 1 of 2", "Blatt 1 von 2")]
    assert recalled("de", pairs, "Page 4 of 5") == "Blatt 4 von 5"


def test_a_variant_with_the_same_plural_form_is_preferred():
    pairs = [("2 files", "2 файла"), ("5 files", "5 файлов")]
    assert recalled("ru", pairs, "23 files") == "23 файла"
    assert recalled("ru", pairs, "12 files") == "12 файлов"


def test_a_corpus_gives_its_commonest_translation_unless_corrected(tmp_path):
    rows = "Open\tAuf", "Open\tÖffnen", "Open\tÖffnen", "Open\tOffen", "Quit\tRaus", "Quit\tEnde"
    (tmp_path / "pairs.tsv").write_text("\n".join(["en\tde", *rows]), "utf-8")
    store_corpus(open_parallel(corpus=tmp_path / "pairs.tsv"), tmp_path / "sentences.tm")
    decoder = Decoder(overrides=["text.source_language=en", "text.target_language=de"])
    tm, corpus = TranslationMemory(), MemoryFile(tmp_path / "sentences.tm")
    found = [find_match(line, decoder.text, tm.file, corpus).text for line in ("Open", "Quit")]
    assert found == ["Öffnen", "Ende"]
    decoder.learn("Open…", "Laden…", tm)
    assert find_match("Open", decoder.text, tm.file, corpus).text == "Laden"
    with pytest.raises(InputError, match="part of a trained system"):
        corpus.forget([1])
