"""Models that rot, or are overwritten while in use."""

import gzip
import os
import random
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from btgdecoder import Decoder, InputError
from btgdecoder.cli import main
from btgdecoder.lm.compiler import compile_arpa
from btgdecoder.lm.model import LanguageModel
from btgdecoder.phrases.table import PhraseTable, compile_table
from btgdecoder.storage import integrity
from btgdecoder.storage.lines import read_lines

MAPPED = {"phrase-table.btg": PhraseTable.load, "lm.binary": LanguageModel.load}
OTHERS = Path(__file__).parents[1] / "released" / "0.1.0" / "training"


@pytest.fixture(autouse=True)
def lines(demo, tmp_path, monkeypatch):
    """Works in a copy of the demo, whose compiled models have no seals."""
    shutil.copytree(demo, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BTG_CACHE", str(tmp_path / "cache"))
    return list(read_lines("input.zh"))


@pytest.fixture
def sealed():
    compile_table("phrase-table.gz", "phrase-table.btg")
    compile_arpa("lm.arpa.gz", Path("lm.binary"))


def damaged(data, seed):
    rng = random.Random(seed)
    start, size = rng.randrange(len(data)), rng.choice([1, 16, 512])
    block = rng.choice([bytes(size), b"\xff" * size, rng.randbytes(size)])
    return (data[:start] + block + data[start + size :])[: len(data)]


@pytest.mark.parametrize("name", MAPPED)
def test_any_damage_to_what_we_write_is_refused(sealed, name):
    whole = Path(name).read_bytes()
    endings = [whole[:-size] + bytes(size) for size in (4, 20, 4096)]
    for data in {*endings, *(damaged(whole, seed) for seed in range(100))} - {whole}:
        Path(name).write_bytes(data)
        with pytest.raises(InputError, match=name):
            MAPPED[name](name)


@pytest.mark.parametrize("name", MAPPED)
def test_damage_to_a_file_with_no_seal_is_refused_or_harmless(name, lines):
    whole, refused = Path(name).read_bytes(), 0
    for seed in range(150):
        Path(name).write_bytes(damaged(whole, seed))
        try:
            decoder = Decoder("flat.yaml", ["text.unknown=mark", "search.table_limit=0"])
        except InputError as error:
            refused += name in str(error)
        else:
            assert all(map(decoder.translate, lines))
    assert refused > 30


@pytest.mark.parametrize("name", MAPPED)
def test_an_unsealed_file_that_ends_in_zeros_is_refused(name):
    Path(name).write_bytes(Path(name).read_bytes()[:-200] + bytes(200))
    with pytest.raises(InputError, match=f"{name}: is damaged"):
        MAPPED[name](name)


def test_a_damaged_cache_entry_names_its_remedy():
    entry = PhraseTable.load("phrase-table.gz").file.path
    entry.write_bytes(damaged(entry.read_bytes(), 0))
    with pytest.raises(InputError, match="btg cache --clear"):
        PhraseTable.load("phrase-table.gz")


def test_a_large_file_is_read_through_once_for_each_state(sealed, monkeypatch):
    crc, reads = integrity._crc, []
    monkeypatch.setattr(integrity, "_crc", lambda *file: reads.append(1) or crc(*file))
    monkeypatch.setattr(integrity, "_BLOCK_BYTES", 1024)
    monkeypatch.setattr(integrity, "_CLOCK_TICK_NS", 0)
    LanguageModel.load("lm.binary")
    LanguageModel.load("lm.binary")
    assert len(reads) == 1
    before = os.stat("lm.binary")
    Path("lm.binary").write_bytes(damaged(Path("lm.binary").read_bytes(), 5))
    os.utime("lm.binary", ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(InputError, match="is damaged"):
        LanguageModel.load("lm.binary")


@pytest.mark.parametrize("leases", [True, False])
@pytest.mark.parametrize("name", MAPPED)
def test_a_model_that_is_overwritten_is_named(name, leases, lines):
    decoder = Decoder("maxent.yaml")
    for file in decoder.system.models.files:
        file._lease._holder._is_granted &= leases
    stream = decoder.translate_stream(lines)
    next(stream)
    shutil.copyfile(OTHERS / name, name)
    with pytest.raises(InputError, match=f"{name}: was overwritten while in use"):
        next(stream)


@pytest.mark.parametrize("name", MAPPED)
def test_what_leaves_the_contents_alone_changes_nothing(name, lines):
    decoder = Decoder("maxent.yaml")
    expected = decoder.translate(lines[0])
    for change in (
        lambda: os.utime(name),
        lambda: os.chmod(name, 0o600),
        lambda: Path(name).write_bytes(Path(name).read_bytes()),
        lambda: os.replace(shutil.copyfile(OTHERS / name, "new"), name),
    ):
        change()
        assert decoder.translate(lines[0]) == expected


def test_a_model_may_be_held_open_for_writing():
    with open("lm.binary", "r+b"):
        assert Decoder("flat.yaml").translate("布什") == "bush"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has leases")
@pytest.mark.parametrize("name", MAPPED)
def test_overwriting_in_the_middle_of_a_sentence_is_no_crash(name, lines):
    long_line = " ".join(lines)
    expected = Decoder("maxent.yaml").translate(long_line)
    Path("long.zh").write_text(f"{long_line}\n" * 2000, "utf-8")
    command = [sys.executable, "-m", "btgdecoder", "decode", "-c", "maxent.yaml", "-i", "long.zh"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([*command, "--threads", "2"], env=environment, **pipes) as process:
        first = process.stdout.readline()
        threading.Thread(target=shutil.copyfile, args=(OTHERS / name, name)).start()
        assert {first, *process.stdout} == {f"{expected}\n"}
        assert f"{name}: was overwritten" in process.stderr.read()
    assert process.returncode == 2


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("phrase_table=lm.binary", "is a binary language model; name it under language_model"),
        ("language_model=phrase-table.btg", "is a compiled phrase table; name it under phrase_t"),
        ("phrase_table=maxent.npz", "name it under reordering"),
        ("reordering.path=lm.binary", "name it under language_model"),
        ("search.beam=1000000000", "search.beam is over 1,000,000"),
        ("search.pop_limit=1000000000", "search.pop_limit is over 1,000,000"),
        ('text.casing="\\ud800"', "text.casing must be a file name"),
    ],
)
def test_a_misplaced_setting_is_named(setting, message):
    with pytest.raises(InputError, match=message):
        Decoder("maxent.yaml", [setting])


@pytest.mark.parametrize(
    ("key", "start", "filler"),
    [
        ("language_model", b"\\data\\\nngram 1=3\n", b"\n"),
        ("language_model", b"mmap lm http://kheafield.com/code format version 5\n", b"\0"),
        ("phrase_table", b"a ||| b ||| 1\n", b" " * 1023 + b"\n"),
        ("text.casing", b'{"format": ', b" "),
    ],
    ids=["ARPA", "binary", "table", "casing"],
)
def test_a_model_that_expands_to_gigabytes_is_refused(key, start, filler, capsys):
    member = gzip.compress(filler * ((4 << 20) // len(filler)))
    Path("huge.gz").write_bytes(gzip.compress(start) + member * 300)
    assert main(["decode", "-c", "flat.yaml", "-i", "input.zh", "--set", f"{key}=huge.gz"]) == 2
    message = capsys.readouterr().err.splitlines()[-1]
    assert "huge.gz" in message and ("expands" in message or "not a casing model" in message)
