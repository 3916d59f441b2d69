import pytest

from btgdecoder import Decoder, InputError, TranslationMemory

TABLE = "the die, file datei, upload hochladen, uploads ladungen, bank bank, of von"
STEMS = "features.stems.kind=stems"


@pytest.fixture
def load(tmp_path, demo):
    def load(*overrides):
        return Decoder(tmp_path / "config.yaml", overrides)

    lines = (f"{pair.replace(' ', ' ||| ')} ||| 0.5 0.5 0.5 0.5\n" for pair in TABLE.split(", "))
    (tmp_path / "table").write_text("".join(lines))
    (tmp_path / "config.yaml").write_text(
        f"phrase_table: table\nlanguage_model: {demo / 'lm.binary'}\n"
        "text: {source_language: en, target_language: de}\nsearch: {max_inversion: 0}\n"
    )
    return load


def test_a_new_form_is_translated_like_the_nearest_and_is_to_be_checked(load):
    assert load().translate("the files uploaded") == "die files uploaded"
    best = load(STEMS).nbest("the files uploaded", 1)[0]
    assert (best.text, best.unknown_words) == ("die datei hochladen", [])
    assert best.words_to_check == ["datei", "hochladen"]
    assert best.confidence < load(STEMS).nbest("the file upload", 1)[0].confidence


def test_names_are_left_alone(load):
    assert load(STEMS).translate("Files of Banks") == "Datei von Banks"


def test_a_guess_gives_way_to_a_dictionary_and_to_a_memory(load, tmp_path):
    (tmp_path / "words.csv").write_text("files,dateien\n")
    words = f"features.words={{kind: dictionary, path: {tmp_path / 'words.csv'}}}"
    best = load(STEMS, words, "weights.words=[-20, 1]").nbest("the files uploaded", 1)[0]
    assert (best.text, best.words_to_check) == ("die dateien hochladen", ["hochladen"])
    decoder, memory = load(STEMS), TranslationMemory(tmp_path / "memory")
    decoder.learn("the files", "die akten", memory)
    assert decoder.translate("files of the bank", tm=memory) == "akten von die bank"
    assert decoder.translate("file of the bank", tm=memory) == "datei von die bank"


@pytest.mark.parametrize(
    ("override", "problem"),
    [("text.source_language=zh", "Snowball knows"), ("features.stems.path={}", "takes no path")],
)
def test_what_stems_cannot_use_is_refused(load, tmp_path, override, problem):
    with pytest.raises(InputError, match=problem):
        load(STEMS, override.format(tmp_path / "table"))


def test_a_term_of_the_glossary_is_not_guessed_at(load, tmp_path):
    (tmp_path / "terms.csv").write_text("files,datei\n")
    best = load(STEMS, f"text.glossary={tmp_path / 'terms.csv'}").nbest("upload files", 1)[0]
    assert (best.text, best.features["stems"]) == ("hochladen datei", (0, 0))


@pytest.mark.parametrize("line", ['"Files of"', "(Files of)", "<b>Files</b> of"])
def test_a_first_word_after_a_mark_is_no_name(load, line):
    assert "Datei" in load(STEMS).translate(line)


@pytest.mark.parametrize(
    ("language", "known", "new"), [("hi", "किताब", "किताबें"), ("nb", "bank", "bankene")]
)
def test_vowel_signs_and_either_norwegian_have_stems(load, tmp_path, language, known, new):
    (tmp_path / "table").write_text(f"{known} ||| buch ||| 0.5 0.5 0.5 0.5\n", "utf-8")
    assert load(STEMS, f"text.source_language={language}").translate(new).lower() == "buch"


def test_a_second_table_does_not_change_a_guess_s_score(load, tmp_path):
    (tmp_path / "other").write_text("a ||| b ||| 0.1 0.1\n")
    both = f"phrase_table=[{tmp_path / 'other'}, {tmp_path / 'table'}]"
    one, two = (load(STEMS, *more).nbest("files", 1)[0].features["stems"] for more in ([], [both]))
    assert two == pytest.approx(one)
