import gzip
import re
import shlex
import shutil
import struct
from pathlib import Path

import pytest

from btgdecoder import Decoder
from btgdecoder.cli import main
from btgdecoder.config import Weights, load_config
from btgdecoder.errors import InputError
from btgdecoder.moses_ini import import_moses

INI = """\
# Written by mert-moses.pl
[input-factors]
0
[mapping]
0 T 0
[distortion-limit]
6
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
PhraseDictionaryMemory name=TranslationModel0 path=/gone/phrase-table input-factor=0 table-limit=30
LexicalReordering name=LexicalReordering0 num-features=2 path=/gone/reordering-table.gz
Distortion
KENLM name=LM0 factor=0 path=lm.arpa.gz order=3
KENLM name=LM1 factor=0 path=other.arpa order=3
[weight]
UnknownWordPenalty0= 1
WordPenalty0= -0.2
PhrasePenalty0= 5e-2
TranslationModel0= 0.06 0.04 0.02 0.03
LexicalReordering0= 0.05 0.02
Distortion0= 0.02
LM0= 0.1
LM1= 0.01
"""
OLD_INI = """\
[ttable-file]
0 0 0 4 phrase-table.gz
[lmodel-file]
0 0 3 lm.arpa.gz
[ttable-limit]
10
[distortion-limit]
0
[weight-d]
0.6
[weight-l]
0.5
[weight-t]
0.1
0.2
0.3
0.4
[weight-w]
-1
[drop-unknown]
"""


@pytest.fixture
def convert(tmp_path, demo):
    for name in ("phrase-table.gz", "lm.arpa.gz"):
        shutil.copy(demo / name, tmp_path)

    def convert(text, **options):
        (tmp_path / "moses.ini").write_bytes(text.encode() if isinstance(text, str) else text)
        output = tmp_path / "new" / "config.yaml"
        left_out = import_moses(tmp_path / "moses.ini", output, **options)
        return load_config(output), [note.partition(":")[0] for note in left_out]

    return convert


def test_models_and_weights_carry_over_and_the_rest_is_listed(convert, tmp_path):
    config, left_out = convert(INI)
    assert config.phrase_table == tmp_path / "phrase-table.gz"
    assert config.language_model == tmp_path / "lm.arpa.gz"
    assert config.weights == Weights(0.1, (0.06, 0.04, 0.02, 0.03), -0.2, 0.05, 0.68)
    assert (config.search.table_limit, config.search.max_inversion) == (30, None)
    assert left_out == ["LexicalReordering0", "Distortion0", "LM1", "[distortion-limit]"]
    decoder = Decoder(tmp_path / "new" / "config.yaml")
    assert decoder.translate("他 是 医生 &amp;") == "he is a doctor &"


def test_the_file_as_saved(convert):
    saved = ("\ufeff" + INI.replace("\n", " \r\n").rstrip()).encode()
    assert convert(INI) == convert(saved) == convert(gzip.compress(saved))


def test_unnamed_features_take_moses_names(convert):
    unnamed = re.sub(r" name=\w+", "", INI).replace("TranslationModel", "PhraseDictionaryMemory")
    assert convert(unnamed)[0] == convert(INI)[0]


def test_the_old_style(convert):
    config, left_out = convert(OLD_INI)
    assert config.weights == Weights(0.5, (0.1, 0.2, 0.3, 0.4), -1, 0, 3.4)
    assert (config.search.table_limit, config.search.max_inversion) == (10, 0)
    assert (config.text.unknown, left_out) == ("drop", ["[weight-d]"])


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("Memory", "Compact", ":12: cannot read PhraseDictionaryCompact tables"),
        ("KENLM", "RANDLM", ":15: cannot read RANDLM"),
        ("input-factor=0", "input-factor=0,1", r":12: factored .*\(input-factor 0,1\)"),
        ("[mapping]", "1\n[mapping]", ":4: factored"),
        ("[mapping]", "[search-algorithm]\n3\n[mapping]", ":5: this is a hierarchical"),
        ("LM0= 0.1", "LM0= nan", ":24: expected weights"),
        ("LM0= 0.1", "", ":15: LM0 has no weights"),
        (" 0.03", "", "has 4 scores, but the ini has 3"),
        ("lm.arpa.gz", "absent.gz", ":15: absent.gz is missing"),
        ("lm.arpa.gz", "phrase-table.gz", "neither ARPA nor"),
        ("# Written", "Written", r":1: expected a \[section\]"),
    ],
)
def test_refusals_name_the_cause(convert, tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        convert(INI.replace(old, new))
    assert not (tmp_path / "new").exists()


def test_binarised_models_can_be_replaced(convert, tmp_path, demo):
    trie = bytearray((demo / "lm.binary").read_bytes())
    struct.pack_into("<I", trie, 96, 2)  # The header's code for the data structure.
    (tmp_path / "trie").write_bytes(trie)
    binarised = INI.replace("PhraseDictionaryMemory", "ProbingPT").replace("lm.arpa.gz", "trie")
    with pytest.raises(InputError, match="trie binary"):
        convert(binarised, phrase_table=demo / "phrase-table.gz")
    config, _ = convert(binarised, phrase_table=demo / "phrase-table.gz", lm=demo / "lm.binary")
    assert config.language_model == demo / "lm.binary"


def test_the_manual(convert, tmp_path, demo, monkeypatch, capsys):
    convert(INI)
    for name in ("train.zh", "train.en", "train.align", "dev.zh", "dev.en"):
        shutil.copy(demo / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[1] / "docs" / "moses.md").read_text(encoding="utf-8")
    for command in re.findall(r"^btg (.*)", page, re.MULTILINE):
        assert main(shlex.split(command)) == 0
    assert "Not carried over:\n  LexicalReordering0" in capsys.readouterr().err
    assert Decoder("tuned.yaml").translate("布什 与 沙龙 举行 了 会谈 。").endswith("with sharon .")
    assert main(["import", "moses.ini", "-o", "moses.ini"]) == 2
