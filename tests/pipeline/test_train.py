import errno
import gzip
import itertools
import os
import re
import shutil
from pathlib import Path

import pytest

from btgdecoder import Decoder, InputError
from btgdecoder.cli import main
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.pipeline.train import train
from btgdecoder.storage.integrity import SEAL
from btgdecoder.storage.lines import read_lines
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.system.config import load_config
from oracles.orientation_table import table_pairs

CORPUS = "--source train.zh --target train.en"
DEV = "--dev-source dev.zh --dev-target dev.en"
ALIGNED = f"{CORPUS} --alignment train.align"
READING = ["corpus", "withhold", "tuning-table", "tune-flat"]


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


def test_a_large_table_is_trimmed_unless_that_is_declined(run, monkeypatch):
    monkeypatch.setattr("btgdecoder.phrases.training.MOST_UNTRIMMED_PAIRS", 0)
    run(f"{ALIGNED} {DEV} --max-length 7")
    trimmed = set(lines("system/phrase-table.gz"))
    assert "extract" in run(f"{ALIGNED} {DEV} --max-length 7 --no-trim")
    assert trimmed < set(lines("system/phrase-table.gz"))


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
    before = answers("maxent")
    run(f"{ALIGNED} {DEV} --order 2")
    assert "maxent.yaml was tuned with other data" in run.messages
    run(f"{ALIGNED} {DEV} --order 2 --max-length 1")
    assert answers("maxent") == before
    run(f"{ALIGNED} {DEV} --order 2 --max-length 1 --models maxent")
    assert answers("maxent") != before and not Path("system/earlier").exists()


def answers(model):
    decoder = Decoder(f"system/{model}.yaml")
    return [decoder.nbest(line, 2) for line in lines("dev.zh")]


@pytest.mark.parametrize("has_links", [True, False])
def test_a_retraining_shows_one_whole_system_at_every_step(run, monkeypatch, has_links):
    run(f"{ALIGNED} {DEV}")
    in_use, states, replace = Decoder("system/flat.yaml"), [answers("flat")], os.replace

    def look_after_each_rename(scratch, final):
        replace(scratch, final)
        if not {".retraining", "tuning"} & set(final.parts):
            shutil.copytree("system", f"killed-{len(states)}", ignore=lambda *_: [scratch.name])
        states.append(answers("flat"))

    flags = f"{ALIGNED} {DEV} --order 2 --max-length 2"
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", look_after_each_rename)
        if not has_links:
            patch.setattr(os, "link", lambda *_: os.stat("absent"))
        run(flags + " --threads 1")
    assert len(list(itertools.groupby(states))) == 2
    assert [in_use.nbest(line, 2) for line in lines("dev.zh")] == states[0]

    finished, stops = contents("system"), list(Path().glob("killed-*"))
    for stop in stops:
        shutil.rmtree("system")
        stop.rename("system")
        assert run(flags) == [] and contents("system").items() >= finished.items()
        assert not {"earlier", ".retraining"} & set(os.listdir("system"))
    assert len(stops) > 8


def test_an_edit_is_never_lost(run):
    run(f"{ALIGNED} {DEV}")
    edited = Path("system/flat.yaml").read_text() + "# Mine.\n"
    Path("system/flat.yaml").write_text(edited)
    Path("system/lm.arpa.gz").unlink()
    assert run(f"{ALIGNED} {DEV}") == ["lm"] and Path("system/flat.yaml").read_text() == edited
    run(f"{ALIGNED} {DEV} --order 2")
    run(f"{ALIGNED} {DEV} --order 3")
    assert [path.read_text() for path in Path("system").glob("flat-*.yaml")] == [edited]


@pytest.mark.parametrize("name", ["phrase-table.btg", "lm.binary", "maxent.npz"])
def test_a_swapped_model_is_named_but_one_put_in_the_config_is_not(run, demo, name, caplog):
    run(f"{ALIGNED} {DEV} --models maxent")
    shutil.copy(demo / name, "system")
    with pytest.raises(InputError, match=f"maxent.yaml:\\d+: .*{name} is damaged, or is not the"):
        Decoder("system/maxent.yaml")
    shutil.copy(demo / name, ".")
    config = Path("system/maxent.yaml")
    config.write_text(config.read_text().replace(name, f"../{name}"))
    caplog.clear()
    assert Decoder(config).translate("布什") == "bush" and not caplog.records


def test_every_form_of_a_corpus_gives_the_same_files(run):
    run(f"{CORPUS} --tokenized")
    pairs = list(zip(lines("train.zh"), lines("train.en")))
    write("c.tsv", [f"{source}\t{target}\r" for source, target in pairs], "utf-16")
    assert run("--corpus c.tsv --encoding utf-16 --tokenized") == READING
    unit = '<tu><tuv xml:lang="zh"><seg>{}</seg></tuv><tuv xml:lang="en"><seg>{}</seg></tuv></tu>'
    write("c.tmx", ["<tmx><body>", *(unit.format(*pair) for pair in pairs), "</body></tmx>"])
    assert run("--corpus c.tmx --source-language zh --tokenized") == READING
    write("a.tsv", map("\t".join, pairs[:20]))
    write("b.csv", ["source;target", *(f'"{source}";"{target}"' for source, target in pairs[20:])])
    assert run("--corpus a.tsv --corpus b.csv --tokenized") == ["corpus"]


@pytest.mark.parametrize("copies", [1, 2])
def test_held_out_pairs_reach_the_finished_system_but_not_its_tuning(run, copies):
    for name, common in ("train.zh", "好"), ("train.en", "okay"), ("train.align", "0-0"):
        write(name, lines(name) * copies + [common] * 200)
    write("extra.en", [*lines("train.en"), "a zebra"])
    run(f"{ALIGNED} --lm-text extra.en")
    pairs = set(zip(lines("train.zh"), lines("train.en")))
    held_out = set(zip(lines("system/corpus/dev.source"), lines("system/corpus/dev.target")))
    assert len(held_out) > 5 and held_out < pairs - {("好", "okay")}
    assert lines("system/corpus/train.source") == lines("train.zh")
    tuning = set(zip(lines("system/tuning/train.source"), lines("system/tuning/train.target")))
    assert tuning == pairs - held_out
    targets = {target for _, target in held_out}
    assert set(lines("system/corpus/lm-text.gz")) == set(lines("extra.en")) - targets
    assert b"a zebra" in gzip.decompress(Path("system/lm.arpa.gz").read_bytes())

    whole = {(tuple(source.split()), tuple(target.split())) for source, target in held_out}
    whole = {pair for pair in whole if max(map(len, pair)) <= 7}
    assert whole and whole <= set(table_pairs(PhraseTable.load("system/phrase-table.btg")))
    assert not whole & set(table_pairs(PhraseTable.load("system/tuning/phrase-table.btg")))


def test_seen_development_lines_are_left_out_of_tuning(run):
    run(f"{ALIGNED} {DEV}")
    clean = load_config("system/flat.yaml").weights
    write("dev.zh", [*lines("dev.zh"), lines("train.zh")[0].replace(" ", "  "), "布什"])
    write("dev.en", [*lines("dev.en"), "bush", lines("train.en")[1].upper()])
    assert run(f"{ALIGNED} {DEV}") == ["tune-flat"]
    assert "2 of the 7 development lines are also in the corpus" in run.messages
    assert load_config("system/flat.yaml").weights == clean


@pytest.mark.parametrize(("count", "left"), [(10, 40), (50, 45)])
def test_a_development_set_from_the_corpus_is_withheld(run, count, left):
    for side in ("zh", "en"):
        write(f"dev.{side}", lines(f"train.{side}")[:count])
    assert "tuning-lm" in run(f"{ALIGNED} {DEV}") and f"{count} of the {count}" in run.messages
    assert len(lines("system/tuning/train.source")) == left


def test_the_test_set_is_also_scored_without_its_seen_lines(run, demo):
    def bleu(printed):
        return re.findall(r"^flat +([\d.]+)", printed, re.MULTILINE)

    for side in ("zh", "en"):
        write(f"test.{side}", lines(demo / f"dev.{side}")[10:20])
    write("extra.en", [*lines("test.en"), *lines("dev.en"), "a zebra"])
    flags = f"{ALIGNED} {DEV} --test-source test.zh --test-reference test.en --lm-text extra.en"
    run(flags)
    (clean,) = bleu(run.printed)
    assert "0 of the 10 test lines" in run.printed
    assert lines("system/corpus/lm-text.gz") == ["a zebra"]
    for side in ("zh", "en"):
        write(f"test.{side}", [*lines(f"test.{side}"), *lines(f"train.{side}")[:9]])
    run(flags)
    inflated, unseen = bleu(run.printed)
    assert "9 of the 19 test lines" in run.printed and float(inflated) > float(unseen)
    assert unseen == clean


def test_dropped_pairs_take_their_alignment_with_them(run):
    kept = lines("train.align")
    for name, dropped in (("train.zh", "好"), ("train.en", "so " * 10), ("train.align", "0-9")):
        write(name, ["", dropped, *lines(name)])
    run(f"{ALIGNED} {DEV}")
    assert lines("system/corpus/train.align") == kept


def test_a_ready_language_model_is_taken_into_the_folder(run, demo):
    shutil.copy(demo / "lm.arpa.gz", "ready.gz")
    assert "lm" not in run(f"{ALIGNED} {DEV} --lm ready.gz")
    (model,) = load_config("system/flat.yaml").language_model
    assert model.parent.name == "system"
    assert model.read_bytes()[: -SEAL.size] == (demo / "lm.binary").read_bytes()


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
        (f"{CORPUS} --dev-source dev.en --dev-target dev.zh", "dev.en: is in the target language"),
        (f"{CORPUS} --test-source dev.en --test-reference dev.zh", "swap the two"),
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
        if attempt not in failed and not {"flat", ".retraining"} & set(final.parts):
            failed.add(attempt)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        replace(scratch, final)

    monkeypatch.setattr(os, "replace", fail_once_for_each_file)
    while status := main(f"train -o system --models flat {ALIGNED} {DEV}".split()):
        assert status == 1
        for name, content in contents("system").items():
            name = name.removeprefix(".retraining/")
            assert name.endswith((".json", ".npz")) or content == expected[name]
    assert len(failed) > 12 and contents("system")["flat.yaml"] == expected["flat.yaml"]


def test_the_comparison_says_what_differs_besides_reordering(run):
    flags = f"{ALIGNED} {DEV} --models neural --test-source dev.zh --test-reference dev.en"
    run(flags)
    note = (
        "Besides reordering, neural differs from flat in the word_choice score and the joint score."
    )
    assert run.printed.count(note) == 1 and "--reordering-only" in run.printed
    assert run(f"{flags} --reordering-only") == ["train-neural", "tune-neural", "compare"]
    assert "Besides" not in run.printed
    assert "word_choice" not in Decoder("system/neural.yaml").system.layout.names


def test_left_to_right_systems_in_one_command(run):
    assert run(f"{ALIGNED} --algorithm stack --models maxent", 2).endswith("neural, paper")
    run(f"{ALIGNED} --models maxent")
    before = Decoder("system/maxent.yaml").nbest("布什", 1)
    run(f"{ALIGNED} --algorithm stack --models lexicalized neural")
    assert "neural differs from flat in the word_choice score" in run.printed
    for model, last in (
        ("flat", "distance"),
        ("lexicalized", "forward-discontinuous"),
        ("neural", "word_choice"),
    ):
        system = Decoder(f"system/{model}.yaml").system
        assert (system.config.search.algorithm, system.layout.names[-2]) == ("stack", last)
    assert Decoder("system/maxent.yaml").nbest("布什", 1) == before
    assert run(f"{ALIGNED} --algorithm stack --models lexicalized neural --reordering-only") == [
        "tune-neural"
    ]
    assert Decoder("system/neural.yaml").system.layout.names[-2] == "jump"


@pytest.mark.parametrize("has_system", [True, False])
def test_a_link_in_the_folder_is_replaced_and_what_it_leads_to_is_not(run, has_system):
    run(ALIGNED)
    shutil.move("system/lm.binary", "shared.binary")
    os.symlink("../shared.binary", "system/lm.binary")
    before = Path("shared.binary").read_bytes()
    if not has_system:
        os.remove("system/flat.yaml")
    run(f"{ALIGNED} --order 2")
    assert Path("shared.binary").read_bytes() == before != Path("system/lm.binary").read_bytes()


def test_an_earlier_model_is_not_tidied_away_when_it_is_an_input(run):
    run(f"{ALIGNED} --models maxent")
    run(f"{ALIGNED} --order 2")
    refusal = run(f"{ALIGNED} --models maxent --lm system/earlier/maxent/lm.binary", 2)
    assert "copy it out of the folder" in refusal


def test_btg_tune_leaves_out_what_the_system_was_trained_on(run, capsys):
    run(ALIGNED)
    tune = "tune -c system/flat.yaml -o tuned.yaml --source {0}{1} --reference {0}{2}"
    assert main(tune.format("system/corpus/dev.", "source", "target").split()) == 2
    assert "so the system knows them" in capsys.readouterr().err
    for side in ("zh", "en"):
        write(f"mixed.{side}", [*lines(f"dev.{side}"), lines(f"train.{side}")[3]])
    assert main(tune.format("mixed.", "zh", "en").split()) == 0
    assert "1 of its 6 lines are in" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["train.zh", "dev.zh"])
def test_unsegmented_text_is_not_taken_for_tokenised(run, name):
    write(name, [line.replace(" ", "") for line in lines(name)])
    assert f"{name}: looks like unsegmented" in run(f"{CORPUS} {DEV} --tokenized", 2)


def test_carriage_returns_end_the_lines_of_a_file_with_no_other(run):
    flags = f"{CORPUS} {DEV} --tokenized --lm-text train.en"
    run(flags)
    before = Path("system/flat.yaml").read_text()
    for name in ("train.zh", "train.en", "dev.zh", "dev.en"):
        Path(name).write_bytes(Path(name).read_bytes().replace(b"\n", b"\r"))
    run(flags)
    assert Path("system/flat.yaml").read_text() == before


def test_a_raw_system_knows_its_corpus_and_reports_bleu_both_ways(run):
    write("train.zh", [*lines("train.zh"), "第3页，共10页"])
    write("train.en", [*lines("train.en"), "Of 10 pages, this is no. 3"])
    write("test.zh", [*lines("dev.zh"), "第4页，共12页"])
    write("test.en", [*lines("dev.en"), "Of 12 pages, this is no. 4"])
    run(f"{CORPUS} --test-source test.zh --test-reference test.en")
    assert re.search("flat knew a sentence in 1 of the lines; without exact matches", run.printed)
    decoder = Decoder("system/flat.yaml")
    assert list(decoder.translate_stream(lines("train.zh"))) == lines("train.en")
    assert decoder.translate("第4页，共12页") == "Of 12 pages, this is no. 4"
    searching = Decoder("system/flat.yaml", ["known_sentences=null"])
    assert searching.nbest(lines("train.zh")[0], 1)[0].origin == "machine"


def test_a_given_development_set_tunes_the_memory_and_confidence(run, monkeypatch):
    monkeypatch.setattr("btgdecoder.tuning.post_editing.FEWEST_LINES", 3)
    run(f"{ALIGNED} {DEV}")
    config, system = load_config("system/flat.yaml"), Decoder("system/flat.yaml").system.remembering
    assert system.layout.named(system.weights)["memory"] == config.weights["memory"]
    assert len(config.confidence) == 8
    run(ALIGNED)  # Held-out pairs are scattered, and so teach nothing about one another.
    assert "memory" not in load_config("system/flat.yaml").weights


def test_a_large_system_has_a_wider_encoder(run):
    flags = {"source": "train.zh", "target": "train.en", "alignment": "train.align"}
    train("large", **flags, models="neural", size="large")
    encoder = ModelFile.load("large/neural.npz").parts["encoder"]
    assert encoder["lower_recurrent"].shape == (2, 160, 4 * 160)
