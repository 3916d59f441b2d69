import multiprocessing
import os
import pickle
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from btgdecoder import BtgError, Decoder, InputError, TranslationMemory
from btgdecoder.documents.memory_file import Lesson
from btgdecoder.memory.index import LINK
from btgdecoder.memory.repairing import repair
from btgdecoder.text.pairs import open_parallel
from btgdecoder.text.source import Output, Source

RAW = ["text.source_language=zh", "text.target_language=en"]
ROLES = {"总统": "president", "老师": "teacher", "总理": "premier"}
STACK = ["search.algorithm=stack", "reordering={model: distance}", "weights.reordering=null"]
SEARCHES = pytest.mark.parametrize("search", [[], STACK])
LINE, CORRECTION = "布什 与 沙龙 举行 了 会谈 。", "bush had a word with sharon ."


@pytest.fixture(scope="module")
def decoder():
    return Decoder()


@pytest.fixture(scope="module")
def raw():
    return Decoder(overrides=RAW)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.tm"


def test_a_correction_comes_back_and_the_newest_wins(decoder, path):
    tm = TranslationMemory(path)
    for correction in CORRECTION, "they talked .", CORRECTION:
        decoder.learn(LINE, correction, tm)
        for memory in tm, TranslationMemory(path):
            best = decoder.nbest(LINE, 3, tm=memory)[0]
            assert (best.text, best.origin, best.confidence) == (correction, "memory", 1.0)


def test_one_memory_never_shows_in_another(decoder):
    mine, theirs, later = TranslationMemory(), TranslationMemory(), "总统 访问 了 火星 。"
    before = [decoder.nbest(line, 5) for line in (LINE, later)]
    decoder.learn(LINE, CORRECTION, mine)
    decoder.learn("总理 访问 了 火星 。", "the prime minister visited mars .", mine)
    assert decoder.translate(later, tm=mine) == "the president visited mars ."
    assert [decoder.nbest(line, 5) for line in (LINE, later)] == before
    for line, entries in zip((LINE, later), before):
        found = decoder.nbest(line, 5, tm=theirs)
        assert [(x.text, round(x.score, 3)) for x in found] == [
            (x.text, round(x.score, 3)) for x in entries
        ]


@SEARCHES
def test_a_changed_term_is_used_until_it_is_changed_again(search):
    decoder = Decoder(overrides=search)
    tm, taught, later = TranslationMemory(), "总统 访问 了 北京 。", "老师 访问 了 北京 。"
    for term in "peking", "the northern capital":
        decoder.learn(taught, f"the president visited {term} .", tm)
        assert decoder.translate(later, tm=tm) == f"the teacher visited {term} ."
    tm.forget(*(entry.number for entry in tm.entries()))
    assert decoder.translate(later, tm=tm) == "the teacher visited beijing ."


def test_a_term_that_breaks_a_habit_must_be_made_twice(decoder):
    def firmness(who, place):
        decoder.learn(f"{who} 访问 了 北京 。", f"the {ROLES[who]} visited {place} .", tm)
        return np.frombuffer(tm.view(decoder.text.languages).lessons[-1][3], LINK)["firmness"].max()

    tm, places = TranslationMemory(), ["beijing", "peking", "peking"]
    assert list(map(firmness, ROLES, places)) == [0, 31, 255]


@SEARCHES
def test_a_close_match_lends_all_but_its_difference(search):
    decoder, tm = Decoder(overrides=search), TranslationMemory()
    taught = "总统 昨天 在 北京 与 总理 签署 了 协议 。"
    decoder.learn(
        taught, "yesterday , in beijing , the president and the premier signed a deal .", tm
    )
    best = decoder.nbest(taught.replace("北京", "伦敦"), 1, tm=tm)[0]
    assert best.text == "yesterday , in london , the president and the premier signed a deal ."
    assert best.origin == "close match"


def test_a_repair_leaves_no_part_of_what_it_replaces():
    links = np.array([(0, 0, 255, 0), (1, 1, 255, 0), (2, 3, 255, 0), (3, 4, 255, 0)], LINK)
    lesson = Lesson("it is 1,000 euros", *["es sind 1 000 euro"] * 2, links.tobytes())
    assert not repair(lesson, Source(["it", "is", "50", "euros"]), Output(["50"], [(2, 0)], {}, {}))


def test_a_repair_keeps_codes_and_copies_as_they_are(raw):
    tm = TranslationMemory()
    raw.learn(
        "总统昨天在北京与%s签署了协议。", "Yesterday, in Beijing, %s and he signed a deal.", tm
    )
    found = raw.translate("总统昨天在McTown与%d签署了协议。", tm=tm)
    assert found == "Yesterday, in McTown, %d and he signed a deal."


def test_a_new_word_keeps_its_capitals(raw):
    tm = TranslationMemory()
    raw.learn("总统访问了火星。", "The president visited McMars.", tm)
    assert raw.translate("老师访问了火星。", tm=tm) == "The teacher visited McMars."


def test_a_known_sentence_is_found_among_others(raw):
    tm = TranslationMemory()
    raw.learn("总统访问了北京。", "Off he went, to Beijing!", tm)
    best = raw.nbest("老师访问了伦敦。总统访问了北京。", 1, tm=tm)[0]
    assert best.text == "The teacher visited london. Off he went, to Beijing!"
    assert best.origin != "memory"


def test_other_languages_entries_are_not_used(raw):
    tm, other = TranslationMemory(), Decoder(overrides=[RAW[0], "text.target_language=de"])
    other.learn("总统访问了北京。", "Der Präsident besuchte Peking.", tm)
    assert raw.translate("总统访问了北京。", tm=tm) == raw.translate("总统访问了北京。")


def test_confidence_falls_with_unknown_words(decoder):
    sure, unsure = (decoder.nbest(line, 1)[0] for line in (LINE, "布什 斑马 火星 会谈 。"))
    assert 0 < unsure.confidence < sure.confidence < 1
    assert (sure.origin, sure.words_to_check) == ("machine", [])
    assert {"斑马", "火星"} <= set(unsure.words_to_check)


@pytest.mark.parametrize(
    ("source", "correction"),
    [("", "text"), (LINE, " "), (LINE, "a" * 100_001), ("\ud800", "a"), (LINE, "\ud800")],
    ids=["no source", "no correction", "too long", "broken source", "broken correction"],
)
def test_an_unusable_pair_is_refused(decoder, source, correction):
    tm = TranslationMemory()
    with pytest.raises(InputError):
        decoder.learn(source, correction, tm)
    assert not list(tm.entries())


def test_the_file_is_private_and_forgets_for_good(decoder, path):
    tm = TranslationMemory(path)
    decoder.learn(LINE, "a secret meeting", tm)
    assert path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(InputError, match="no entry 2"):
        tm.forget(1, 2)
    assert b"secret" in path.read_bytes()
    tm.forget(1)
    assert b"secret" not in path.read_bytes()
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("restore", [shutil.copyfile, os.replace])
def test_a_restored_copy_is_followed(decoder, path, tmp_path, restore):
    tm, later = TranslationMemory(path), "老师 访问 了 火星 。"
    with TranslationMemory(tmp_path / "copy") as other:
        for line in "总理 访问 了 火星 。", "部长 访问 了 火星 。":
            decoder.learn(line, decoder.translate(line).replace("火星", "venus"), other)
    decoder.learn("总统 访问 了 火星 。", "the president visited mars .", tm)
    assert "mars" in decoder.translate(later, tm=tm)
    restore(tmp_path / "copy", path)
    assert "venus" in decoder.translate(later, tm=tm)
    path.unlink()
    with pytest.raises(InputError, match="is no file"):
        decoder.learn(LINE, CORRECTION, tm)


def test_other_files_are_refused_and_left_alone(path):
    def refused(message):
        before = path.read_bytes()
        with pytest.raises(BtgError, match=message):
            list(TranslationMemory(path).entries())
        assert path.read_bytes() == before
        path.unlink()

    path.write_text("source\ttarget\n" * 50)
    refused("not a translation memory")
    sqlite3.connect(path).execute("CREATE TABLE mine (a)").connection.close()
    refused("not a translation memory")
    TranslationMemory(path).close()
    sqlite3.connect(path).execute("PRAGMA user_version = 99").connection.close()
    refused("version 99.*upgrade")
    TranslationMemory(path).close()
    path.write_bytes(path.read_bytes()[:5000])
    refused("damaged")


def learn_many(decoder, tm, name):
    for number in range(20):
        line = f"总统 访问 了 {name}{number} 。"
        decoder.learn(line, f"he saw {name}{number}", tm)
        assert decoder.translate(line, tm=tm) == f"he saw {name}{number}"
        assert decoder.translate(line.replace("总统", "老师"), tm=tm)


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, multiprocessing.get_context("fork").Pool])
def test_several_can_learn_at_once(decoder, path, pool):
    tm = TranslationMemory(path)
    learn_many(decoder, tm, "a")
    with pool(3) as workers:
        list(workers.map(partial(learn_many, decoder, tm), "bcd"))
    assert len({entry.source for entry in tm.entries()}) == 80
    assert tm.view(decoder.text.languages).size == 80


def test_a_memory_with_no_file_cannot_be_copied():
    with pytest.raises(InputError, match="give it a path"):
        pickle.dumps(TranslationMemory())


def test_what_was_acknowledged_survives_a_kill(decoder, path):
    script = f"""
import itertools, btgdecoder
decoder, tm = btgdecoder.Decoder(), btgdecoder.TranslationMemory({str(path)!r})
for number in itertools.count():
    decoder.learn(f"line {{number}}", f"correction {{number}}", tm)
    print(number, flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        told = [process.stdout.readline() for _ in range(30)]
        os.kill(process.pid, signal.SIGKILL)
        told += process.stdout.readlines()
    tm = TranslationMemory(path)
    for number in map(int, told):
        assert decoder.translate(f"line {number}", tm=tm) == f"correction {number}"


def test_entries_survive_tmx_and_serve_as_a_corpus(raw, path, tmp_path):
    pairs = [("你好<b>&amp;", 'Hi <b>"&amp;'), (" 两行\n字\t", " Two\r\nlines  here\t")]
    tm = TranslationMemory(path)
    for pair in [(pairs[0][0], "An older one"), *pairs]:
        raw.learn(*pair, tm)
    tm.export(tmp_path / "mine.tmx")
    assert list(open_parallel(corpus=tmp_path / "mine.tmx"))[1:] == pairs
    assert list(open_parallel(corpus=path)) == pairs
    with pytest.raises(InputError):
        tm.export(path)


@pytest.mark.parametrize(
    ("line", "machine", "links", "expected"),
    [
        ("a b x d e f g", "A B X D", "00 11 22 33", "G F E D X B of A"),
        ("a x c d e y g", "A X1 X2 Y", "00 11 12 53", "G Y E D C X1 X2 of A"),
        ("a b d e f g", "A B D", "00 11 22", "G F E D B of A"),
        ("a b c x d e f g", "A X", "00 31", ""),  # Nothing says where a new word goes.
        ("a b x d e f g", "X1 B X2", "20 11 22", ""),
        ("a x y z w f g", "X Y Z W", "10 21 32 43", ""),
    ],
)
def test_a_repair_replaces_what_differs(line, machine, links, expected):
    known = [(i, 6 - i if i else 7, 255, 0) for i in range(7)]
    target = "G F E D C B of A"
    lesson = Lesson("a b c d e f g", target, target, np.array(known, LINK).tobytes())
    output = Output(machine.split(), [tuple(map(int, link)) for link in links.split()], {}, {})
    words = repair(lesson, Source(line.split()), output)
    assert " ".join(word for word, _, _ in words) == expected
