import gzip
import json
import os
import signal
import subprocess
import sys

import pytest

from btgdecoder import Decoder
from btgdecoder.cli import main
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.escaping import unescape


@pytest.fixture(scope="module")
def lines(demo):
    return list(read_lines(demo / "input.zh"))


@pytest.fixture(scope="module")
def expected(lines):
    return list(Decoder().translate_stream(lines))


@pytest.fixture
def decode(tmp_path, capsys):
    def run(data, *flags):
        (tmp_path / "input").write_bytes(data.encode() if isinstance(data, str) else data)
        status = main(["decode", "--quiet", "-i", str(tmp_path / "input"), *map(str, flags)])
        output, errors = capsys.readouterr()
        return status, output.split("\n")[:-1], errors

    return run


@pytest.fixture
def start(demo):
    def start(*flags):
        command = [sys.executable, demo.parents[1] / "bin" / "decode.py", "--quiet", *flags]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(command, bufsize=0, env=os.environ | {"LC_ALL": "C"}, **pipes)

    return start


FORMS = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "no final newline": lambda text: text[:-1],
    "gzip": lambda text: gzip.compress(text.encode()),
    **{
        f"space {space!a}": lambda text, space=space: text.replace(" ", space)
        for space in ["\t", "  ", "\u3000", "\xa0", "\u2028", "\x85", "\f", "\r"]
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_translate_alike(form, decode, lines, expected):
    assert decode(FORMS[form]("\n".join(lines) + "\n")) == (0, expected, "")


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-le"])
def test_other_encodings_need_naming(encoding, decode, lines, expected):
    data = "\n".join(lines).encode(encoding)
    status, _, errors = decode(data)
    assert status == 2 and "input:1: " in errors and "--encoding" in errors
    assert decode(data, "--encoding", encoding) == (0, expected, "")


def test_an_empty_line_gives_an_empty_line(decode, lines, expected):
    assert decode(f"\n{lines[0]}\n \n")[1] == ["", expected[0], ""]


def test_nbest_totals_follow_from_features(decode, lines, tmp_path):
    wide = ["--set", "search.threshold=0"]
    expected = decode("\n".join(lines), *wide)[1]
    assert (
        decode("\n".join(lines), *wide, "--nbest=7", "--nbest-file", tmp_path / "n")[1] == expected
    )
    entries = [line.split(" ||| ") for line in read_lines(tmp_path / "n")]
    weights = [*Decoder().system.weights, 1]
    for number, translation in enumerate(expected):
        texts = [unescape(text) for index, text, *_ in entries if int(index) == number]
        assert texts[0] == translation and 1 < len(texts) == len(set(texts)) <= 7
    for _, _, features, total in entries:
        values = [float(value) for value in features.split() if not value.endswith("=")]
        assert len(values) == len(weights)
        assert sum(map(float.__mul__, values, weights)) == pytest.approx(float(total), abs=1e-3)
    labels = (
        "LM0= TranslationModel0= WordPenalty0= PhrasePenalty0= Reordering0= UnknownWordPenalty0="
    )
    assert [value for value in entries[0][2].split() if value.endswith("=")] == labels.split()


@pytest.mark.parametrize("word", ["|||", "[x]", "<s>", "</s>", "<unk>", "&amp;", "%s", "😀"])
def test_reserved_spellings_are_ordinary_words(word, decode):
    assert decode(word)[1] == [word]
    flat = ["--set", "reordering.model=flat", "--set", "weights.reordering=1"]
    entry, other = decode(f"{word}\nqqq", "--nbest-file", "-", *flat)[1]
    _, text, *scores = entry.split(" ||| ")
    assert unescape(text) == word and scores == other.split(" ||| ")[2:]


def test_jsonl_describes_the_derivation(decode, lines, expected):
    records = list(map(json.loads, decode("\n".join([*lines, ""]) + "\n", "--format", "jsonl")[1]))
    assert [record["text"] for record in records] == [*expected, ""]
    for record in records[:-1]:
        (sentence,) = record["sentences"]
        tree, phrases = sentence["tree"], sentence["phrases"]
        covered = [position for phrase in phrases for position in range(*phrase["source"])]
        assert sorted(covered) == list(range(len(sentence["source_words"])))
        assert tree[0]["target"] == [0, len(sentence["target_words"])] and sentence["alignment"]
        for node in (node for node in tree if "children" in node):
            left, right = (tree[child] for child in node["children"])
            assert left["source"][1] == right["source"][0]
            assert (left["target"] > right["target"]) == (node["kind"] == "inverted")
        order = sum(node["reordering"][0] for node in tree)
        assert order == pytest.approx(record["features"]["reordering"][0])
    assert any(
        node["kind"] == "inverted" for r in records[:-1] for node in r["sentences"][0]["tree"]
    )


def test_unknown_words_are_listed(decode, tmp_path):
    decode("貔貅 饕餮\n饕餮\n", "--unknown-file", tmp_path / "unknown")
    assert list(read_lines(tmp_path / "unknown")) == ["饕餮\t2", "貔貅\t1"]


@pytest.mark.parametrize(
    ("data", "flags", "message"),
    [
        ("a\n" + "b" * 10**7, [], "input:2: line is longer than"),
        ("a\n" + "b " * 10**5, [], "input:2: line is longer than 100,000"),
        ("a", ["--nbest", 10**6, "--nbest-file", "-"], "from 1 to 10,000"),
        ("a", ["--nbest", 5], "--nbest-file"),
        ("a", ["-c", "missing.yaml"], "missing.yaml: cannot be read"),
        ("a", ["--encoding", "klingon"], "unknown --encoding"),
        (gzip.compress(b"a\n" * 99)[:-9], [], "cut short"),
    ],
    ids=range(7),
)
def test_bad_input_gets_one_line_and_spoils_no_output(data, flags, message, decode, tmp_path):
    (tmp_path / "output").write_text("earlier")
    status, _, errors = decode(data, "-o", tmp_path / "output", *flags)
    assert status == 2 and message in errors and errors.count("\n") == 1
    assert (tmp_path / "output").read_text() == "earlier"
    assert sorted(os.listdir(tmp_path)) == ["input", "output"]


@pytest.mark.parametrize("threads", ["1", "2"])
@pytest.mark.parametrize("ending", ["end of input", "interrupt", "closed pipe"])
def test_a_pipe_is_answered_line_by_line_and_ends_quietly(threads, ending, start, lines, expected):
    with start("--threads", threads) as process:
        for line, translation in zip(lines[:2], expected):
            process.stdin.write(f"{line}\n".encode())
            assert process.stdout.readline().decode() == translation + "\n"
        if ending == "end of input":
            process.stdin.close()
        elif ending == "interrupt":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
            process.stdin.write(f"{lines[0]}\n".encode())
        statuses = {"end of input": 0, "interrupt": -signal.SIGINT, "closed pipe": 141}
        assert (process.wait(60), process.stderr.read()) == (statuses[ending], b"")
