import gzip
import math
import re
import shlex
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

from btgdecoder import Decoder
from btgdecoder.cli import main
from btgdecoder.errors import InputError
from btgdecoder.moses.importing import import_moses
from btgdecoder.search.beam import make_beam
from btgdecoder.system.config import BUILT_IN_KEYS, ReorderingSettings, load_config
from oracles import ngrams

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
LexicalReordering name=LexicalReordering0 type=leftright-fe-allff path=/gone/reordering-table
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
"""
REORDERING = {
    "reordering-table.gz": "他 ||| he ||| 0.75 0.25\n",
    "by-source.gz": "他 ||| 0.5 0.25 0.25\n",
}


@pytest.fixture
def convert(tmp_path, demo):
    for name in ("phrase-table.gz", "lm.arpa.gz"):
        shutil.copy(demo / name, tmp_path)
    for name, line in REORDERING.items():
        (tmp_path / name).write_bytes(gzip.compress(line.encode()))

    def convert(text, **options):
        (tmp_path / "moses.ini").write_bytes(text.encode() if isinstance(text, str) else text)
        output = tmp_path / "new" / "config.yaml"
        left_out = import_moses(tmp_path / "moses.ini", output, **options)
        return load_config(output), [note.partition(":")[0] for note in left_out]

    return convert


def weights(*values):
    return dict(zip(BUILT_IN_KEYS, values))


def lexicalized(path, kind):
    return ReorderingSettings("lexicalized", path, type=kind)


def test_a_whole_system_carries_over(convert, tmp_path):
    config, left_out = convert(INI)
    assert config.reordering == (
        ReorderingSettings("distance"),
        lexicalized(tmp_path / "reordering-table.gz", "wbe-leftright-backward-fe"),
    )
    assert config.weights == weights(0.1, (0.06, 0.04, 0.02, 0.03), -0.2, 0.05, (0.02, 0.05, 0.02))
    search = config.search
    assert (search.algorithm, search.distortion_limit, search.table_limit) == ("stack", 6, 30)
    assert (search.table_ranking, left_out) == ("estimate", ["LM1"])
    (best,) = Decoder(tmp_path / "new" / "config.yaml").nbest("他", 1)
    assert best.text == "he"
    assert best.features["reordering"] == pytest.approx((0, math.log(0.75), 0))


@pytest.mark.parametrize(
    "sections, beam, pop_limit, limit, threshold",
    [
        ("", 200, 4000, None, 1e-5),
        ("[stack]\n50\n[cube-pruning-pop-limit]\n7\n[distortion-limit]\n-1", 50, 1000, None, 1e-5),
        ("[search-algorithm]\n1\n[distortion-limit]\n0\n[beam-threshold]\n.1", 200, 1000, 0, 0.1),
        ("[stack]\n100000", 100000, 0, None, 1e-5),
        ("[search-algorithm]\n1\n[stack]\n0\n[cube-pruning-pop-limit]\n7", 10**9, 7, None, 1e-5),
    ],
)
def test_search_settings_and_moses_defaults(convert, sections, beam, pop_limit, limit, threshold):
    config, left_out = convert(INI.replace("[distortion-limit]\n6\n", "") + sections)
    search = config.search
    assert (search.beam, search.pop_limit, search.distortion_limit) == (beam, pop_limit, limit)
    vector = np.hstack(list(config.weights.values()))
    assert make_beam(search, vector).margin == pytest.approx(-math.log(threshold), 1e-5)
    assert left_out == ["LM1"]


SECOND_TABLE = (
    "PhraseDictionaryMemory name=Product path=product table-limit=5\n[weight]\nProduct= 7"
)


def test_every_language_model_and_decoding_path_carries_over(convert, tmp_path, demo):
    (tmp_path / "product").write_text("龘 ||| dragons ||| 0.5\n", encoding="utf-8")
    shutil.copy(demo / "lm.binary", tmp_path / "other.arpa")
    ini = INI.replace("[weight]", SECOND_TABLE)
    config, left_out = convert(ini.replace("0 T 0", "0 T 0\n1 T 1"))
    assert (left_out, config.search.table_limit, config.weights["lm"]) == ([], 35, (0.1, 0.01))
    (best,) = Decoder(tmp_path / "new" / "config.yaml").nbest("龘", 1)
    assert best.text == "dragons"
    assert best.features["translation"] == pytest.approx((0, 0, 0, 0, math.log(0.5)))
    assert config.weights["translation"][4] == 7
    for mapping in "0 T 0\n0 T 1", "T 0\nT 1", "0 T 0":
        config, left_out = convert(ini.replace("0 T 0", mapping))
        assert (len(config.phrase_table), left_out) == (1, ["Product"])


def test_the_old_style_shares_out_the_weights_of_several_models(convert, tmp_path):
    (tmp_path / "product").write_text("龘 ||| dragons ||| 0.5\n", encoding="utf-8")
    ini = OLD_INI.replace("table.gz", "table.gz\n0 0 0 1 product").replace("\n10\n", "\n10 3\n")
    ini = ini.replace("arpa.gz", "arpa.gz\n0 0 2 lm.arpa.gz").replace("0.5\n", "0.5\n0.7\n")
    config, left_out = convert(ini.replace("0.4\n", "0.4\n9\n") + "[mapping]\n0 T 0\n1 T 1")
    assert config.weights == weights((0.5, 0.7), (0.1, 0.2, 0.3, 0.4, 9), -1, 0, (0.6,))
    assert (config.lm_order, config.search.table_limit, left_out) == ((3, 2), 13, [])


def test_what_changes_reordering_scores_is_listed(convert):
    changed = INI.replace("-allff", " default-scores=0.5,0.5 sparse-phrase=1")
    config, left_out = convert(re.sub("Distortion.*\n", "", changed) + "[early-distortion-cost]\n1")
    assert config.weights["reordering"] == (0, 0.05, 0.02)
    assert left_out == [
        "LM1",
        "LexicalReordering0's default-scores",
        "LexicalReordering0's sparse-phrase",
        "[early-distortion-cost]",
    ]


def test_for_btg_the_flat_model_stands_in_and_the_rest_is_listed(convert, tmp_path):
    (tmp_path / "reordering-table.gz").unlink()
    config, left_out = convert(INI, algorithm="btg")
    assert (config.search.algorithm, config.reordering) == ("btg", (ReorderingSettings("flat"),))
    assert config.phrase_table == (tmp_path / "phrase-table.gz",)
    assert config.language_model == (tmp_path / "lm.arpa.gz",)
    assert config.weights == weights(0.1, (0.06, 0.04, 0.02, 0.03), -0.2, 0.05, 0.68)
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


def test_the_old_style_shares_out_its_reordering_weights(convert, tmp_path):
    tables = "[distortion-file]\n0-0 leftright-fe 2 reordering-table.gz\n0 hier-msd-f 3 by-source\n"
    config, left_out = convert(OLD_INI.replace("0.6", "0.6\n1\n2\n3\n4\n5") + tables)
    assert config.reordering[1:] == (
        lexicalized(tmp_path / "reordering-table.gz", "wbe-leftright-backward-fe"),
        lexicalized(tmp_path / "by-source.gz", "hier-msd-backward-f"),
    )
    assert config.weights["reordering"] == (0.6, 1, 2, 3, 4, 5)
    assert (config.search.distortion_limit, left_out) == (0, [])


def test_the_old_style_for_btg(convert):
    config, left_out = convert(OLD_INI, algorithm="btg")
    assert config.weights == weights(0.5, (0.1, 0.2, 0.3, 0.4), -1, 0, 3.4)
    assert (config.search.table_limit, config.search.max_inversion) == (10, 0)
    assert left_out == ["[weight-d]"]


@pytest.mark.parametrize(
    "sections, unknown",
    [
        *((f"[drop-unknown]\n{word}", "drop_words") for word in ("1", "True", "YES", "y")),
        *((f"[drop-unknown]\n{word}", "copy") for word in ("0", "False", "no", "N", "", "1\n1")),
        ("[drop-unknown]\nno\n[mark-unknown] and then this\nyes", "mark"),
    ],
)
def test_switches_are_read_as_moses_reads_them(convert, sections, unknown):
    assert convert(INI + sections)[0].text.unknown == unknown


@pytest.mark.parametrize(
    "policy, markup, is_listed",
    [
        ("pass-through", False, False),
        ("constraint", True, False),
        ("exclusive", True, True),
        ("inclusive", True, True),
    ],
)
def test_markup_is_on_wherever_moses_reads_it(convert, policy, markup, is_listed):
    config, left_out = convert(f"{INI}[xml-input]\n{policy}")
    assert (config.text.markup, policy in str(left_out)) == (markup, is_listed)


def test_a_feature_with_no_weights_gets_ones_and_an_absent_one_zero(convert, caplog):
    unweighted = INI.partition("[weight]")[0]
    config, left_out = convert(unweighted)
    assert "no weight for LM0; as in Moses, it gets 1" in caplog.text
    assert (config.weights, left_out) == (weights(1, (1, 1, 1, 1), 1, 1, (1, 1, 1)), ["LM1"])
    config, left_out = convert(re.sub(r"(\w+Penalty|Distortion)\n", "", unweighted))
    assert (config.weights, left_out) == (weights(1, (1, 1, 1, 1), 0, 0, (0, 1, 1)), ["LM1"])


def test_the_old_style_always_has_a_word_penalty(convert):
    config, left_out = convert(OLD_INI.replace("[weight-w]", "[weight-u]\n1\n[weight-p]"))
    assert [config.weights[f"{x}_penalty"] for x in ("word", "phrase")] + left_out == [1, -1]


def test_dropping_unknown_words_keeps_those_with_a_digit(convert, tmp_path):
    convert(INI + "[drop-unknown]\n1")
    assert Decoder(tmp_path / "new" / "config.yaml").translate("他 龘 x86") == "he x86"


@pytest.mark.parametrize("lm", ["lm.arpa.gz", "lm.binary"])
@pytest.mark.parametrize(
    "ini, order",
    [
        (INI.replace("order=3", "order=2"), None),
        (INI.replace("KENLM", "SRILM").replace("order=3", "order=2"), 2),
        (INI.replace("KENLM", "IRSTLM").replace("order=3", "order=2"), 2),
        (INI.replace("KENLM", "SRILM").replace("order=3", "order=5"), None),
        (OLD_INI.replace("0 0 3", "1 0 2"), 2),
        (OLD_INI.replace("0 0 3", "8 0 2"), None),
    ],
    ids=["KENLM", "SRILM", "IRSTLM", "not lower", "old IRSTLM", "old KENLM"],
)
def test_a_lower_order_holds_for_all_but_kenlm(convert, tmp_path, demo, lm, ini, order):
    assert convert(ini, lms=[demo / lm])[0].lm_order == (order and (order,))
    model = ngrams.read_arpa(gzip.decompress((demo / "lm.arpa.gz").read_bytes()).decode())
    (best,) = Decoder(tmp_path / "new" / "config.yaml").nbest("他 是 医生 。", 1)
    words = ("<s>", *best.text.split(), "</s>")
    windows = [words[:end][-(order or 9) :] for end in range(2, len(words) + 1)]
    expected = sum(ngrams.log10_probability(model, window) for window in windows)
    assert best.features["lm"] == pytest.approx((expected * math.log(10),), abs=1e-4)


def test_only_the_old_style_reads_ttable_limit(convert):
    config, left_out = convert(INI.replace("table-limit=30", "") + "[ttable-limit]\n5")
    assert (config.search.table_limit, left_out) == (20, ["LM1", "[ttable-limit]"])


def test_options_and_features_that_would_change_scores_are_listed(convert):
    changed = INI.replace("order=3", "dub=1000000 oov-feature=1 lazyken=0 tuneable=false", 1)
    changed = changed.replace("LM0= 0.1", "LM0= 0.1 0.7\nLM1_sparse= 2")
    config, left_out = convert(changed.replace("Distortion\n", "Distortion\nPhrasePenalty\n"))
    assert config.weights == convert(INI)[0].weights
    assert left_out == ["LM0's dub", "LM0's oov-feature", "LM1", "PhrasePenalty1"]


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("Memory", "Compact", ":12: cannot read PhraseDictionaryCompact tables"),
        (
            "KENLM name=LM0 factor=0 path=lm.arpa.gz order=3",
            "SRILM path=lm.arpa.gz order=1",
            ":15: LM0 has order 1",
        ),
        ("KENLM", "RANDLM", ":15: cannot read RANDLM"),
        ("input-factor=0", "input-factor=0,1", r":12: factored .*\(input-factor 0,1\)"),
        ("[mapping]", "1\n[mapping]", ":4: factored"),
        ("[mapping]", "[search-algorithm]\n3\n[mapping]", ":5: this is a hierarchical"),
        ("LM0= 0.1", "LM0= nan", ":24: expected weights"),
        ("LM0= 0.1", "LN0= 0.1", ":24: no feature is named 'LN0'"),
        (" 0.03", "", ":12: TranslationModel0 has 3 weights for 4 scores"),
        ("[mapping]", "[drop-unknown]\non\n[mapping]", ":5: expected true or false"),
        ("[mapping]", "[xml-input]\nyes\n[mapping]", ":5: expected one of pass-through"),
        ("lm.arpa.gz", "absent.gz", ":15: absent.gz is missing"),
        ("lm.arpa.gz", "phrase-table.gz", "neither ARPA nor"),
        ("-allff", " output-factor=1", r":13: factored .*\(output-factor 1\)"),
        ("allff", "collapseff", ":13: .* unsupported part 'collapseff'"),
        ("type=leftright-fe-allff", "", ":13: LexicalReordering0 has no type"),
        ("leftright", "msd", ":13: LexicalReordering0 has 2 weights for 3 scores"),
        ("/gone/reordering-table", "absent", ":13: absent is missing.*--reordering-table"),
        ("/gone/reordering-table", "by-source", r"by-source.gz:1: expected source \|\|\| target"),
        ("Distortion0= 0.02", "Distortion0= 1 2", ":14: Distortion0 has 2 weights"),
        ("limit]\n6", "limit]\nsix", ":7: expected a whole number"),
        ("[mapping]", "[beam-threshold]\n2\n[mapping]", ":5: expected a beam threshold"),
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
        convert(binarised, phrase_tables=[demo / "phrase-table.gz"])
    config, _ = convert(
        binarised, phrase_tables=[demo / "phrase-table.gz"], lms=[demo / "lm.binary"]
    )
    assert config.language_model == (demo / "lm.binary",)


@pytest.mark.parametrize(
    "option, file, message",
    [
        ("property-index=0", "unused", "LexicalReordering0 out of a ProbingPT table"),
        ("path=/gone/small", "small.minlexr", r"compact \(.minlexr\) reordering tables"),
        ("path=small.minlexr", "small.minlexr", r"compact \(.minlexr\) reordering tables"),
        ("path=small", "small.binlexr.idx", r"binary \(.binlexr\) reordering tables"),
    ],
)
def test_binarised_reordering_tables_can_be_replaced(convert, tmp_path, option, file, message):
    (tmp_path / file).write_bytes(b"\0")
    binarised = INI.replace("path=/gone/reordering-table", option)
    with pytest.raises(InputError, match=f":13: cannot read {message}.*--reordering-table"):
        convert(binarised)
    text = tmp_path / "reordering-table.gz"
    assert convert(binarised, reordering_tables=[text]) == convert(INI)
    with pytest.raises(InputError, match="has 1 LexicalReordering features"):
        convert(binarised, reordering_tables=[text, text])


def test_the_manual(convert, tmp_path, demo, monkeypatch, capsys):
    convert(INI)
    for name in ("train.zh", "train.en", "train.align", "dev.zh", "dev.en"):
        shutil.copy(demo / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs" / "moses.md").read_text(encoding="utf-8")
    for command in re.findall(r"^btg (.*)", page, re.MULTILINE):
        assert main(shlex.split(command)) == 0
    assert "Not carried over:\n  LexicalReordering0" in capsys.readouterr().err
    assert Decoder("tuned.yaml").translate("布什 与 沙龙 举行 了 会谈 。").endswith("with sharon .")
    for output in "moses.ini", "reordering-table.gz":
        assert main(["import", "moses.ini", "-o", output]) == 2
