import pytest

from btgdecoder import Decoder

RAW = ["text.source_language=zh", "text.target_language=en"]


@pytest.fixture
def with_dictionary(tmp_path):
    def load(text, *overrides):
        (tmp_path / "words.csv").write_text(text, "utf-8")
        feature = f"features.words={{kind: dictionary, path: {tmp_path / 'words.csv'}}}"
        return Decoder(overrides=[feature, *overrides])

    return load


def test_only_words_that_the_table_lacks_are_looked_up(with_dictionary):
    decoder = with_dictionary("zh,en\n布什,shrub\n斑马,zebra\n")
    best = decoder.nbest("布什 与 斑马 举行 了 会谈 。", 1)[0]
    assert (best.text, best.unknown_words) == ("bush held talks with the zebra .", [])
    assert best.features["words"] == (1, 0)
    assert [node.source for node in best.sentences[0].phrases if node.kind == "proposed"] == [
        (2, 3)
    ]


def test_the_language_model_chooses_among_senses(with_dictionary):
    decoder = with_dictionary("大夫,dignitary\n大夫,doctor\n")
    assert decoder.translate("他 是 大夫 。").endswith("doctor .")


def test_in_raw_text_an_entry_keeps_its_word_whole_and_its_capitals(with_dictionary):
    assert "McAllister" not in Decoder(overrides=RAW).translate("他是老朋友。")
    assert "McAllister" in with_dictionary("老朋友,McAllister\n", *RAW).translate("他是老朋友。")
