"""What each release stored still opens whole, translates as it did, and resumes."""

import gzip
import hashlib
import json
import os
import re
import shlex
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from btgdecoder import Decoder, InputError, TranslationMemory
from btgdecoder.cli import main
from btgdecoder.lm.model import LanguageModel
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.storage.lines import read_lines
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.system.config import load_config, write_config
from btgdecoder.text.escaping import unescape
from btgdecoder.text.output.casing import load_casing
from oracles.ngrams import read_arpa, sentence_score
from oracles.orientation_table import table_pairs

FROZEN = Path(__file__).parent


class Release(NamedTuple):
    systems: list[str]  # The configs in systems/ that have an n-best list.
    trained: list[str]  # Those in training/ that have translated test.zh.
    models: list[str]  # The .npz files.
    trainings: dict[str, str]  # The command that made each folder.
    tunings: dict[str, str]  # The command that was to make each config.


RELEASES = {
    "0.1.0": Release(
        systems=["flat", "maxent", "paper", "neural", "combined"],
        trained=["flat", "maxent"],
        models=["systems/maxent", "systems/paper", "systems/neural"],
        trainings={
            "training": "train --source train.zh --target train.en --dev-source dev.zh "
            "--dev-target dev.en --test-source test.zh --test-reference test.en --order 3 "
            "--max-length 3 --models flat maxent -o training"
        },
        tunings={
            "tuned.yaml": "tune -c systems/maxent.yaml --set weights.reordering=0.1 "
            "--source tuning.zh --reference tuning.en -o tuned.yaml"
        },
    ),
    "0.2.0": Release(
        systems=["neural", "stack", "several", "joint", "right-to-left"],
        trained=["flat", "lexicalized", "neural"],
        models=[
            *("systems/neural", "systems/orientation", "joint/neural", "systems/right-to-left"),
            *("training/neural", "training/word-choice"),
        ],
        trainings={
            "training": "train --source train.zh --target train.en --alignment train.align "
            "--test-source test.zh --test-reference test.en --order 3 --max-length 3 "
            "--algorithm stack --models lexicalized neural -o training",
            "systems": "train --source train.zh --target train.en --alignment train.align "
            "--order 2 --max-length 2 --reordering-only --models neural -o systems",
            "joint": "train --source train.zh --target train.en --alignment train.align "
            "--order 2 --max-length 2 --models neural -o joint",
            "known": "train --corpus raw.tsv --source-language en --target-language de --order 2 "
            "--max-length 2 --models flat -o known",
            "raw": "train --corpus raw.tsv --source-language en --target-language de --order 2 "
            "--max-length 2 --models flat -o raw",
        },
        tunings={
            "mert.yaml": "tune -c systems/several.yaml --set search.beam=6 --source tuning.zh "
            "--reference tuning.en -o mert.yaml",
            "mira.yaml": "tune -c systems/stack.yaml --set search.beam=6 --source tuning.zh "
            "--reference tuning.en --optimizer mira -o mira.yaml",
        },
    ),
}
MODELS_DATE = 10**18  # In nanoseconds. A tuning folder knows its models by size and date.
NUMBER = re.compile(r"(?<= )-?\d[\d.e+-]*")


def for_each(field):
    """Run a test on each name in this field of each release."""
    cases = [(version, name) for version, it in RELEASES.items() for name in getattr(it, field)]
    return pytest.mark.parametrize(("release", "name"), cases, indirect=["release"])


@pytest.fixture(params=RELEASES)
def release(request, tmp_path, demo, monkeypatch):
    """Work in a copy of the frozen folder, completed with any of the demo's files."""
    shutil.copytree(FROZEN / request.param, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    borrowed = read_lines("demo.sha256") if Path("demo.sha256").exists() else []
    for digest, name in map(str.split, borrowed):
        file = Path("systems", name)
        if not file.exists():
            shutil.copyfile(demo / name, file)
        assert hashlib.sha256(file.read_bytes()).hexdigest() == digest, f"{name}: see README.md"
    for file in Path().rglob("*"):
        os.utime(file, ns=(MODELS_DATE, MODELS_DATE))
    return RELEASES[request.param]


def test_every_frozen_folder_is_tested():
    assert {path.name for path in FROZEN.glob("[0-9]*")} == set(RELEASES)


@pytest.mark.parametrize("folder", ["systems", "training"])
def test_a_compiled_table_holds_every_line_of_its_text(release, folder):
    table = PhraseTable.load(f"{folder}/phrase-table.btg")
    entries = {pair: entry for entry, pair in enumerate(table_pairs(table))}
    for line in read_lines(f"{folder}/phrase-table.gz"):
        source, target, scores, links = (tuple(f.split()) for f in unescape(line).split("|||")[:4])
        entry = entries.pop((source, target))
        assert np.exp(table.arrays.scores[entry]) == pytest.approx(list(map(float, scores)), 1e-5)
        assert tuple(f"{i}-{j}" for i, j in table.alignment(entry)) == links
    assert not entries


@pytest.mark.parametrize("folder", ["systems", "training"])
def test_a_language_model_binary_holds_every_ngram_of_its_text(release, folder):
    arpa = read_arpa(unescape("\n".join(read_lines(f"{folder}/lm.arpa.gz"))))
    phrases = [[word for word in ngram if not word.startswith("<")] for ngram in arpa]
    phrases = list(filter(None, phrases))
    table = "".join(f"{n} ||| {' '.join(words)} ||| 1\n" for n, words in enumerate(phrases))
    Path("ngrams").write_text(table, "utf-8")
    Path("ngrams.yaml").write_text(f"phrase_table: ngrams\nlanguage_model: {folder}/lm.binary")
    decoder = Decoder("ngrams.yaml")
    scores = [decoder.nbest(str(n), 1)[0].features["lm"][0] for n in range(len(phrases))]
    assert scores == pytest.approx([sentence_score(arpa, words) for words in phrases], abs=1e-4)
    assert LanguageModel.load(f"{folder}/lm.binary").path == Path(f"{folder}/lm.binary")


@for_each("models")
def test_a_trained_model_keeps_every_array(release, name):
    model = ModelFile.load(f"{name}.npz")
    with np.load(f"{name}.npz") as archive:
        stored = dict(archive)
    header = json.loads(bytes(stored.pop("header")))
    for key in "model", "architecture", "scores", "source_vocabulary", "target_vocabulary":
        assert getattr(model, key) == header[key]
    for key, array in stored.items():
        part, parameter = key.split(".", 1)
        assert np.array_equal(model.parts[part][parameter], array)


@pytest.mark.parametrize("release", ["0.1.0"], indirect=True)
def test_a_casing_model_keeps_every_rule(release):
    rules = json.loads(gzip.decompress(Path("training/casing.json.gz").read_bytes()))["rules"]
    assert rules["forms"]["sharon"] == "Sharon"
    assert asdict(load_casing("training/casing.json.gz")).items() >= rules.items()


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_a_raw_system_keeps_its_stand_ins_and_typography(release):
    assert list(Decoder("raw/flat.yaml").translate_stream(read_lines("raw.en"))) == list(
        read_lines("raw.de")
    )
    assert "approx" in load_casing("raw/casing.json.gz").abbreviations


@for_each("systems")
def test_a_system_gives_the_same_translations_and_features(release, name):
    assert_decodes_to(f"-c systems/{name}.yaml -i systems/input.zh", f"systems/{name}.nbest")


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_a_memory_keeps_every_entry_and_what_it_taught(release):
    rows = [tuple(line.split("\t")) for line in read_lines("memory/corrections.tsv")]
    assert [entry[-2:] for entry in TranslationMemory("memory/mine.tm").entries()] == rows[1:]
    flags, path = "-c memory/system.yaml -i memory/input.en --tm", Path("memory/mine.tm")
    before = path.read_bytes()
    assert_decodes_to(f"{flags} {path}", "memory/expected.nbest")
    assert_decodes_to(f"{flags} memory/version-2.tm", "memory/expected.nbest")
    assert path.read_bytes() == before
    decoder, tm = Decoder("memory/system.yaml"), TranslationMemory(path)
    decoder.learn("Show the hill", "Zeige den Berg", tm)
    compared = [bool(lesson[4]) for lesson in tm.view(decoder.text.languages).lessons]
    assert compared == [False] * len(rows[1:]) + [True]


@pytest.mark.parametrize("name", ["maxent", "lexicalized"])
@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_a_pack_gives_the_same_translations_and_features(release, name):
    assert_decodes_to(f"-c packs/{name}.pack -i systems/input.zh", f"packs/{name}.nbest")


def assert_decodes_to(flags, expected):
    assert main(f"decode {flags} --nbest 1 --nbest-file nbest".split()) == 0
    now, then = (Path(path).read_text("utf-8") for path in ("nbest", expected))
    now = re.sub(r"(memory0=(?: \S+){13}).*?(?= Unknown)", r"\1", now)  # Later scores weigh 0.
    assert NUMBER.sub("", now) == NUMBER.sub("", then)
    now, then = (list(map(float, NUMBER.findall(text))) for text in (now, then))
    assert now == pytest.approx(then, abs=1e-3)


@for_each("trained")
def test_a_trained_system_translates_as_it_did(release, name):
    translations = Decoder(f"training/{name}.yaml").translate_stream(read_lines("test.zh"))
    assert list(translations) == list(read_lines(f"training/test/{name}.out"))


def test_every_config_is_written_back_with_its_meaning(release):
    for path in Path().glob("*/*.yaml"):
        write_config(load_config(path), "copy.yaml")
        copy, config = load_config("copy.yaml"), load_config(path.absolute())
        assert copy == config
        assert sorted(copy.checksums.values()) == sorted(config.checksums.values())


@pytest.mark.parametrize("release", list(RELEASES)[1:], indirect=True)
def test_a_trained_config_still_knows_its_models(release):
    shutil.copyfile("systems/lm.binary", "training/lm.binary")
    with pytest.raises(InputError, match="not the model that this system was trained with"):
        Decoder("training/neural.yaml")


@for_each("trainings")
def test_a_training_folder_is_up_to_date(release, name, capsys):
    def contents():
        return {path: path.read_bytes() for path in Path(name).rglob("[!.]*.*")}

    before, stages = contents(), json.loads(Path(name, "btg-train.json").read_bytes())["stages"]
    current = [stage for stage, record in stages.items() if record["key"]]
    assert main(shlex.split(release.trainings[name])) == 0
    assert sorted(re.findall(r"\[(.+)\] up to date", capsys.readouterr().err)) == sorted(current)
    assert contents() == before


def test_a_training_folder_makes_only_what_it_lacks(release, capsys):
    os.remove("training/test/comparison.txt")
    assert main(shlex.split(release.trainings["training"])) == 0
    assert re.findall(r"\[(.+)\] started", capsys.readouterr().err) == ["compare"]


@for_each("tunings")
def test_a_tuning_folder_resumes_after_its_last_round(release, name, capsys):
    with np.load(f"{name}.tuning/start.npz") as first_round:
        untuned = first_round["weights"]
    assert main(shlex.split(release.tunings[name])) == 0
    assert re.findall(r"round (\d+): .*\(resumed\)", capsys.readouterr().err) == ["1", "2"]
    assert Decoder(name).system.weights != pytest.approx(untuned)
