import gzip
import os
import signal
import threading
from pathlib import Path

import pytest

from btgdecoder.cli import main

TEXT = "the 猫 sat\nthe dog sat down\n"


def btg(command):
    return main(command.split())


@pytest.fixture(autouse=True)
def text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text").write_bytes(TEXT.encode())


def test_several_texts_are_one_corpus(capsys):
    first, second = TEXT.splitlines()
    Path("a").write_bytes(b"\xef\xbb\xbf" + first.encode())
    Path("b.gz").write_bytes(gzip.compress(second.encode() + b"\r\n \r\n\r\n"))
    assert btg("lm --text text -o one.arpa --order 3") == 0
    assert btg("lm --text a --text b.gz -o two.arpa.gz --order 3") == 0
    assert gzip.decompress(Path("two.arpa.gz").read_bytes()) == Path("one.arpa").read_bytes()
    assert "8 1-grams, 8 2-grams, 7 3-grams" in capsys.readouterr().err


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_read_once():
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_bytes, args=[TEXT.encode()], daemon=True).start()
    assert btg("lm --text pipe -o one.arpa") == btg("lm --text text -o two.arpa") == 0
    assert Path("two.arpa").read_bytes() == Path("one.arpa").read_bytes()


def test_other_encodings_give_the_same_model():
    Path("wide").write_bytes(TEXT.encode("utf-16"))
    assert btg("lm --text text -o one.arpa") == 0
    assert btg("lm --text wide -o two.arpa --encoding utf-16") == 0
    assert Path("two.arpa").read_bytes() == Path("one.arpa").read_bytes()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--order 1", "from 2 to 6"),
        ("--order 7", "from 2 to 6"),
        ("--prune 1 0", "never decrease"),
        ("--order 2 --prune 0 0 1", "up to 2 counts"),
        ("--text absent", "absent: cannot be read"),
        ("--encoding ascii", "text:1: not ascii"),
        ("-o ./text", "is also an input"),
    ],
)
def test_a_mistake_is_one_line_and_loses_nothing(capsys, flags, message):
    Path("lm.arpa").write_text("earlier")
    assert btg(f"lm --text text {flags}" + " -o lm.arpa" * ("-o " not in flags)) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert (Path("lm.arpa").read_text(), Path("text").read_bytes()) == ("earlier", TEXT.encode())


def test_sigterm_leaves_no_spill_files(monkeypatch):
    def terminate(*_):
        assert any(path.is_dir() for path in Path().glob(".partial-*"))
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("btgdecoder.lm.estimation.smooth", terminate)
    assert btg("lm --text text -o lm.arpa") == 143
    assert os.listdir() == ["text"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
