"""`btg pack`, and using what it writes."""

import os
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from btgdecoder import BtgError, Decoder, InputError
from btgdecoder.cli import main
from btgdecoder.packing import archive, ngrams
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType
from btgdecoder.pipeline.pack import pack
from btgdecoder.storage.integrity import seal
from btgdecoder.storage.lines import read_lines
from btgdecoder.system.config import files_of
from oracles.orientation_table import join

FROZEN = Path(__file__).parents[1] / "released" / "0.2.0"
LINES = [*read_lines(FROZEN / "systems/input.zh"), *read_lines(FROZEN / "raw.en")]
TWO_TABLES = f"phrase_table=[{FROZEN}/systems/phrase-table.btg, {FROZEN}/training/phrase-table.gz]"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BTG_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def packed(demo):
    pack(demo / "maxent.yaml", "system.pack")
    return Path("system.pack")


def answers(decoder):
    return [(each.text, each.features) for line in LINES for each in decoder.nbest(line, 3)]


def rewrite(path, name, change):
    """Alter one member, and give the result a good seal."""
    with zipfile.ZipFile(path) as old:
        members = {each: old.read(each) for each in old.namelist()}
    members[name] = change(members.get(name))
    with zipfile.ZipFile(path, "w") as new:
        for each, data in members.items():
            new.writestr(each, data, zipfile.ZIP_DEFLATED)
    seal(path)


@pytest.mark.parametrize(
    ("config", "overrides"),
    [
        *((f"systems/{name}.yaml", []) for name in ("joint", "several", "stack")),
        ("systems/stack.yaml", [TWO_TABLES]),
        ("systems/neural.yaml", [f"language_model={FROZEN}/systems/lm.arpa.gz"]),
        ("known/flat.yaml", ["reordering.path=absent"]),
    ],
)
def test_a_small_system_loses_nothing(config, overrides):
    pack(FROZEN / config, "system.pack", overrides=overrides, known_sentences=True)
    decoder = Decoder("system.pack")
    assert answers(decoder) == answers(Decoder(FROZEN / config, overrides))
    assert {path.parent for path in files_of(decoder.system.config)} == {Path("cache").absolute()}
    assert sorted(os.listdir()) == ["cache", "system.pack"]


def test_orientations_follow_their_pairs_through_pruning_and_rounding(monkeypatch):
    monkeypatch.setattr(archive, "_EXACT_ITEMS", 0)
    pack(FROZEN / "systems/stack.yaml", "system.pack", overrides=[TWO_TABLES], max_pairs=200)
    system = Decoder("system.pack").system
    settings = system.config.reordering[1]
    lines = read_lines(FROZEN / "training/reordering-table.gz")
    expected = join(lines, LexicalizedType.parse(settings.type), system.models.table)
    assert len(expected) < 450
    assert np.load(settings.path) == pytest.approx(expected, abs=1 / 64)
    with pytest.raises(InputError, match="packed with another phrase table"):
        Decoder("system.pack", [TWO_TABLES])


def test_orientations_refuse_another_table_of_as_many_pairs():
    pack(FROZEN / "training/lexicalized.yaml", "system.pack")
    first, *rest = read_lines(FROZEN / "training/phrase-table.gz")
    Path("other").write_text("\n".join([f"other {first}", *rest, ""]), "utf-8")
    with pytest.raises(InputError, match="packed with another phrase table"):
        Decoder("system.pack", ["phrase_table=other"])


def test_a_language_model_too_large_to_search_is_copied(demo, monkeypatch):
    monkeypatch.setattr(ngrams, "_MOST_WORDS", 3)
    pack(demo / "flat.yaml", "system.pack")
    packed, plain = Decoder("system.pack"), Decoder(demo / "flat.yaml")
    assert len({each.system.models.lms[0].path.read_bytes() for each in (packed, plain)}) == 1


def test_known_sentences_go_in_only_on_request(capsys):
    command = ["pack", "-c", str(FROZEN / "known/flat.yaml"), "-o", "system.pack"]
    assert main([*command, "--quiet"]) == 0
    assert "--known-sentences" in capsys.readouterr().err
    assert Decoder("system.pack").corpus is None
    assert main([*command, "--known-sentences"]) == 0
    listing = capsys.readouterr().out
    assert "from raw en to raw de" in listing
    assert "your corpus" in listing and Decoder("system.pack").corpus
    assert main(["pack", "--list", "system.pack"]) == 0
    assert capsys.readouterr().out == listing


def test_a_pack_needs_nothing_else_and_takes_overrides():
    shutil.copytree(FROZEN / "raw", "raw")
    Path("terms.tsv").write_text("wombat\tPlumpbeutler\n")
    for name in "system.pack", "again.pack":
        pack("raw/flat.yaml", name, overrides=["text.glossary=terms.tsv"])
    assert Path("system.pack").read_bytes() == Path("again.pack").read_bytes()
    shutil.rmtree("raw")
    Path("terms.tsv").write_text("wombat\tTier\n")
    assert pickle.loads(pickle.dumps(Decoder("system.pack"))).translate("wombat") == "Plumpbeutler"
    assert Decoder("system.pack", ["text.glossary=terms.tsv"]).translate("wombat") == "Tier"
    assert main(["cache", "--clear"]) == 0
    assert os.listdir("cache") == []


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs names for pipes")
def test_a_glossary_from_a_pipe_is_not_packed_empty(demo):
    reading, writing = os.pipe()
    with open(writing, "w", encoding="utf-8") as pipe:
        pipe.write("布什\tshrub\n")
    with open(reading), pytest.raises(InputError, match="is a pipe"):
        pack(demo / "flat.yaml", "system.pack", overrides=[f"text.glossary=/dev/fd/{reading}"])


def test_it_is_unpacked_once_for_each_of_its_states(packed, demo, capsys):
    command = ["decode", "-c", str(packed), "-i", str(demo / "input.zh")]
    for unpacks in True, False:
        assert main(command) == 0
        assert ("Unpacking" in capsys.readouterr().err) == unpacks
    pack(demo / "maxent.yaml", packed, max_pairs=10)
    scores = Decoder(packed).system.models.table.arrays.scores
    assert len(scores) < len(Decoder(demo / "maxent.yaml").system.models.table.arrays.scores)
    assert len(list(Path("cache").glob("pack-*.btg.*"))) == 3


@pytest.mark.parametrize("config", ["known/flat.yaml", "systems/several.yaml"])
def test_what_a_replaced_pack_no_longer_holds_leaves_the_cache(config, monkeypatch):
    pack(FROZEN / config, "system.pack", known_sentences=True)
    pack(FROZEN / "known/flat.yaml", "next.pack")
    monkeypatch.setenv("BTG_CACHE", os.path.abspath("own"))
    Decoder("system.pack")
    os.replace("next.pack", "system.pack")
    files = files_of(Decoder("system.pack").system.config)
    assert set(Path("own").absolute().glob("*.btg*")) == set(files)


def test_a_copy_of_a_decoder_says_that_its_known_sentences_are_gone():
    pack(FROZEN / "known/flat.yaml", "system.pack", known_sentences=True)
    old = Decoder("system.pack")
    pack(FROZEN / "known/flat.yaml", "system.pack")
    Decoder("system.pack")
    with pytest.raises(BtgError, match="moved or removed"):
        pickle.loads(pickle.dumps(old)).translate(LINES[-1])


@pytest.mark.parametrize(
    ("command", "refusal"),
    [
        ("explain -c system.pack 布什", None),
        ("learn -c system.pack --tm mine.tm --source {0}/dev.zh --target {0}/dev.en", None),
        ("compare system.pack {0}/flat.yaml --source {0}/dev.zh --reference {0}/dev.en", None),
        ("tune -c system.pack --source {0}/dev.zh --reference {0}/dev.en -o new", "is a pack"),
        ("decode -c system.pack -i {0}/dev.zh -o system.pack", "also an input"),
        ("pack -c system.pack -o new", "a pack already"),
        ("pack -c {0}/flat.yaml -o {0}/flat.yaml", "also an input"),
        ("pack -c {0}/flat.yaml", "-o FILE"),
        ("pack --list {0}/flat.yaml", "not a pack"),
        ("pack --list {0}", "cannot be read"),
    ],
)
def test_commands(packed, demo, capsys, command, refusal):
    assert main([word.format(demo) for word in command.split()]) == (2 if refusal else 0)
    assert (refusal or "") in capsys.readouterr().err


def test_any_damage_is_refused(packed):
    whole, random = packed.read_bytes(), np.random.default_rng(0)
    places = [*range(0, 60), *range(len(whole) - 150, len(whole))]
    for place in [*places, *random.integers(len(whole), size=50)]:
        flipped = whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :]
        for data in whole[:place], flipped:
            packed.write_bytes(data)
            with pytest.raises(InputError, match=r"^system\.pack"):
                Decoder(packed)


@pytest.mark.parametrize(
    ("name", "change", "refusal"),
    [
        ("btgdecoder-pack", lambda _: b"2\n", "version 2, newer than 1; upgrade"),
        ("padding", lambda _: bytes(40 << 20), "expands to over"),
        ("config.yaml", lambda text: text + b"known_sentences: ../mine.tm\n", "outside itself"),
        ("index.json", lambda text: text.replace(b'"model-3"', b'"../model-3"'), "damaged"),
        ("index.json", lambda text: text.replace(b"<i8", b"|O"), "damaged"),
        ("phrase-table-1/target_words", lambda data: b"\x7f" * len(data), "damaged"),
        ("language-model-2/2/places", lambda data: b"\x7f" * len(data), "damaged"),
    ],
)
def test_a_good_seal_is_not_enough(packed, name, change, refusal):
    rewrite(packed, name, change)
    with pytest.raises(InputError, match=refusal):
        Decoder(packed)
