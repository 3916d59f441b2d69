import errno
import gzip
import os
import re
import shutil
from pathlib import Path

import pytest

from btgdecoder import Decoder
from btgdecoder.cli import main
from btgdecoder.config import load_config
from btgdecoder.pipeline.train import train
from btgdecoder.text.lines import read_lines

CORPUS = "--source train.zh --target train.en"
DEV = "--dev-source dev.zh --dev-target dev.en"
ALIGNED = f"{CORPUS} --alignment train.align"


def lines(path):
    return list(read_lines(path))


def write(path, texts, encoding="utf-8"):
    Path(path).write_text("".join(f"{text}\n" for text in texts), encoding)


@pytest.fixture
def run(tmp_path, demo, monkeypatch, capsys):
    """Runs `btg train` beside 50 of the demo's pairs. Gives the stages that ran, or the error."""
    monkeypatch.chdir(tmp_path)
    for name in ("train.zh", "train.en", "train.align"):
        write(name, lines(demo / name)[:400:8])
    for name in ("dev.zh", "dev.en"):
        write(name, lines(demo / name)[:5])

    def run(flags, status=0):
        assert main(f"train -o system --models flat {flags}".split()) == status
        run.printed, run.messages = capsys.readouterr()
        if status:
            return run.messages.splitlines()[-1]
        return re.findall(r"\[(.*)\] started", run.messages)

    return run


def contents(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_fifty_lines_give_systems_that_move_and_need_no_cache(run, tmp_path, monkeypatch):
    flags = {"source": "train.zh", "target": "train.en", "tokenized": True}
    trained = train("system", **flags, test_source="dev.zh", test_reference="dev.en")
    assert list(trained.configs) == list(trained.dev_bleu) == ["maxent", "neural"]
    assert trained.comparison == Path("system/test/comparison.txt").read_text(encoding="utf-8")

    shutil.move("system", "elsewhere")
    monkeypatch.setenv("BTG_CACHE", str(tmp_path / "cache"))
    for model in trained.configs:
        config = Path("elsewhere", f"{model}.yaml")
        assert "search:\n  preset: default\nweights:" in config.read_text()
        translations = Decoder(config).translate_stream(lines("dev.zh"))
        assert list(translations) == lines(f"elsewhere/test/{model}.out")
    assert not (tmp_path / "cache").exists()
    before = contents("elsewhere")
    assert train("elsewhere", **flags).dev_bleu == trained.dev_bleu
    assert contents("elsewhere") == before


def test_a_change_repeats_only_the_stages_that_it_affects(run):
    assert "align" not in run(f"{ALIGNED} {DEV}")
    assert run(f"{ALIGNED} {DEV} --threads 1") == []
    assert run(f"{ALIGNED} {DEV} --order 2") == ["lm", "compile-lm", "tune-flat"]
    assert run(f"{ALIGNED} {DEV} --order 2 --runs 2") == ["tune-flat"]
    ran = run(f"{ALIGNED} {DEV} --order 2 --smoothing none")
    assert ran == ["extract", "compile-table", "tune-flat"]


def test_pruning_is_a_setting_and_memory_is_not(run):
    run(f"{ALIGNED} {DEV}")
    whole = set(lines("system/phrase-table.gz"))
    assert run(f"{ALIGNED} {DEV} --memory 900M --min-count 1") == []
    for flags in ("--min-count 2", "--significance alpha+epsilon"):
        assert run(f"{ALIGNED} {DEV} {flags}") == ["extract", "compile-table", "tune-flat"]
        assert set(lines("system/phrase-table.gz")) < whole


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--memory 500M", "give --memory 600M"), ("--significance high", "unknown significance")],
)
def test_hopeless_flags_are_refused_before_any_stage(run, flags, message):
    assert message in run(f"{ALIGNED} {flags}", status=2)
    assert not Path("system").exists()


def test_a_system_left_behind_is_pointed_out(run):
    run(f"{ALIGNED} {DEV} --models maxent")
    run(f"{ALIGNED} {DEV}")
    assert "maxent.yaml" not in run.messages
    run(f"{ALIGNED} {DEV} --order 2")
    assert "maxent.yaml was tuned with other data" in run.messages


def test_every_form_of_a_corpus_gives_the_same_files(run):
    run(f"{CORPUS} --tokenized")
    pairs = list(zip(lines("train.zh"), lines("train.en")))
    write("c.tsv", [f"{source}\t{target}\r" for source, target in pairs], "utf-16")
    assert run("--corpus c.tsv --encoding utf-16 --tokenized") == ["corpus", "tune-flat"]
    unit = '<tu><tuv xml:lang="zh"><seg>{}</seg></tuv><tuv xml:lang="en"><seg>{}</seg></tuv></tu>'
    write("c.tmx", ["<tmx><body>", *(unit.format(*pair) for pair in pairs), "</body></tmx>"])
    assert run("--corpus c.tmx --source-language zh --tokenized") == ["corpus", "tune-flat"]


def test_held_out_sentences_reach_no_model(run):
    for name in ("train.zh", "train.en", "train.align"):
        write(name, lines(name) * 2)
    write("extra.en", [*lines("train.en"), "a zebra"])
    run(f"{ALIGNED} --lm-text extra.en")
    sources, targets = lines("system/corpus/dev.source"), lines("system/corpus/dev.target")
    assert sources and set(zip(sources, targets)) < set(zip(lines("train.zh"), lines("train.en")))
    assert set(lines("system/corpus/train.source")) == set(lines("train.zh")) - set(sources)
    assert set(lines("system/corpus/lm-text.gz")) == set(lines("extra.en")) - set(targets)
    assert b"a zebra" in gzip.decompress(Path("system/lm.arpa.gz").read_bytes())


def test_dropped_pairs_take_their_alignment_with_them(run):
    kept = lines("train.align")
    for name, dropped in (("train.zh", "好"), ("train.en", "so " * 10), ("train.align", "0-9")):
        write(name, ["", dropped, *lines(name)])
    run(f"{ALIGNED} {DEV}")
    assert lines("system/corpus/train.align") == kept


def test_a_ready_language_model_is_taken_into_the_folder(run, demo):
    shutil.copy(demo / "lm.arpa.gz", "ready.gz")
    assert "lm" not in run(f"{ALIGNED} {DEV} --lm ready.gz")
    model = load_config("system/flat.yaml").language_model
    assert model.parent.name == "system" and model.read_bytes() == (demo / "lm.binary").read_bytes()


def test_empty_lines_and_several_references(run):
    write("dev.zh", ["", *lines("dev.zh")[1:]])
    write("second.en", [*lines("dev.en")[:3], "", ""])
    write("dev.en", ["", "", "", lines("dev.en")[3], ""])
    test = "--test-source dev.zh --test-reference dev.en --test-reference second.en"
    run(f"{ALIGNED} {DEV} --dev-target second.en {test}")
    assert "empty source or reference: 2" in run.messages and "flat.yaml: BLEU" in run.printed
    assert [bool(line) for line in lines("system/test/flat.out")] == [False] + [True] * 4


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--source train.zh --target dev.en", "dev.en: has 5 lines but train.zh has 50"),
        (f"{CORPUS} --alignment dev.en", "dev.en: has 5 lines but train.zh has 50"),
        (f"{CORPUS} {DEV} --dev-target train.en", "train.en: has 50 lines but dev.en has 5"),
        (f"{CORPUS} --test-source dev.zh --test-reference train.en", "50 lines but dev.zh has 5"),
        (f"{CORPUS} --dev-source dev.zh --dev-target blank", "blank: holds no text"),
        (f"{CORPUS} --dev-source blank --dev-target dev.en", "blank: has no line with both"),
        (f"{CORPUS} --dev-source dev.zh", "go together"),
        (f"{CORPUS} --lm-text absent", "absent: cannot be read"),
        (f"{CORPUS} --lm dev.en --order 3", "--lm is a finished model"),
        ("--source train.zh", "either --source and --target"),
    ],
)
def test_unusable_input_is_refused_before_any_work(run, flags, message):
    write("blank", [""] * 5)
    assert message in run(flags, status=2)
    assert not Path("system").exists()


@pytest.mark.parametrize("corpus", [CORPUS, "--corpus c.tsv"])
def test_a_point_outside_its_sentence_names_the_users_line(run, corpus):
    write("train.zh", ["", *lines("train.zh")[1:]])
    write("c.tsv", map("\t".join, zip(lines("train.zh"), lines("train.en"))))
    write("train.align", ["", "0-0", "0-0 99-0", *lines("train.align")[3:]])
    assert "train.align:3: point 99-0" in run(f"{corpus} --alignment train.align", status=2)


def test_an_input_is_never_overwritten(run):
    run(f"{ALIGNED} {DEV}")
    flags = f"{CORPUS} --alignment system/corpus/train.align"
    assert "would be overwritten by this run" in run(flags, status=2)


def test_a_corpus_with_nothing_usable_says_why(run):
    assert "50 over-long" in run(f"{CORPUS} --tokenized --max-words 1", status=2)


def test_a_full_disk_at_any_write_loses_nothing_and_the_run_resumes(run, monkeypatch):
    run(f"{ALIGNED} {DEV}")
    expected = contents("system")
    shutil.rmtree("system")
    replace, failed = os.replace, set()

    def fail_once_for_each_file(scratch, final):
        # The manifest is written again after each stage. A stage's spill files count as one.
        name = re.sub(r"(?:\.partial-\w+-)+([^/]+)/.*", r"\1 spill", final.as_posix())
        attempt = name, Path(scratch).read_bytes() if final.suffix == ".json" else None
        if attempt not in failed and final.parent.name != "flat":
            failed.add(attempt)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        replace(scratch, final)

    monkeypatch.setattr(os, "replace", fail_once_for_each_file)
    while status := main(f"train -o system --models flat {ALIGNED} {DEV}".split()):
        assert status == 1
        for name, content in contents("system").items():
            assert name.endswith((".json", ".npz")) or content == expected[name]
    assert len(failed) > 12 and contents("system")["flat.yaml"] == expected["flat.yaml"]
