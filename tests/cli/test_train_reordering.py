import re

import numpy as np
import pytest

from btgdecoder.cli import main
from btgdecoder.neural.supervision.word_vectors import read_word_vectors
from btgdecoder.reordering.dataset import Accuracy
from btgdecoder.reordering.examples import extract_examples
from btgdecoder.reordering.training import predict
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.text import corpus_shards as shards
from oracles.examples import aligned_corpus, postposition_language, write_corpus, write_vectors

MAXENT = ["--model", "maxent"]
CONTEXT = [*MAXENT, "--architecture", "context"]
NEURAL = ["--model", "neural"]
WORD_CHOICE = ["--model", "word_choice"]
PAPER = ["--model", "neural", "--architecture", "paper"]


def train(folder, sentences, *flags):
    corpus = write_corpus(folder, postposition_language(np.random.default_rng(1), sentences))
    return main(["train-reordering", *corpus, "-o", str(folder / "model.npz"), *flags])


@pytest.mark.parametrize(
    "flags",
    [MAXENT, CONTEXT, PAPER, [*PAPER, "--passes", "0", "--iterations", "60"]],
    ids=["boundary", "context", "paper", "L-BFGS alone"],
)
def test_a_rule_is_learnt_from_fifty_lines(tmp_path, capsys, flags):
    assert train(tmp_path, 50, *flags) == 0
    assert re.search(
        r"Held-out accuracy: .*% of \d+ straight, .*% of \d+ inverted", capsys.readouterr().err
    )
    unseen = aligned_corpus(postposition_language(np.random.default_rng(2), 200))
    examples = extract_examples(unseen)
    logits = predict(ModelFile.load(tmp_path / "model.npz"), unseen, examples)
    accuracy = Accuracy.of(logits, examples)
    assert accuracy.straight_right > 0.9 * accuracy.straight
    assert accuracy.inverted_right > 0.9 * accuracy.inverted


@pytest.mark.parametrize("flags", [CONTEXT, [*PAPER, "--passes", "1", "--iterations", "3"]])
def test_the_model_depends_on_the_seed_and_not_on_the_threads(tmp_path, flags):
    def model(*more):
        assert train(tmp_path, 400, *flags, *more) == 0
        return (tmp_path / "model.npz").read_bytes()

    assert model("--threads", "1") == model("--threads", "11") != model("--seed", "2")


@pytest.mark.parametrize("flags", [MAXENT, [*PAPER, "--dimension", "4"]])
def test_one_example_is_enough(tmp_path, capsys, flags):
    assert train(tmp_path, 1, *flags, "--max-examples", "1", "--examples", "classic") == 0
    assert "too small to hold any sentences out" in capsys.readouterr().err
    assert ModelFile.load(tmp_path / "model.npz").source_vocabulary == []


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([*MAXENT, "--architecture", "paper"], "choose boundary or context"),
        ([*MAXENT, "--alpha", "0.2"], "--architecture paper only"),
        ([*PAPER, "--alpha", "nan"], "expected a number from 0"),
        (["--model", "neural", "--examples", "classic"], "leave out --examples"),
        ([*PAPER, "--passes", "0", "--iterations", "0"], "nothing to train with"),
        ([*MAXENT, "--orientations", "msd"], "btg extract trains lexicalized models"),
        ([*PAPER, "--orientations", "msd", "--examples", "classic"], "--orientations out"),
        ([*MAXENT, "--target-vectors", "vectors.txt"], "for --model neural only"),
        ([*WORD_CHOICE, "--target-vectors", "vectors.txt"], "--source-vectors only"),
        ([*WORD_CHOICE, "--reordering-only"], "nothing to learn"),
        ([*WORD_CHOICE, "--orientations", "msd"], "for --model neural only"),
        ([*WORD_CHOICE, "--architecture", "paper"], "choose encoder"),
        ([*NEURAL, "--source-vectors", "missing.txt"], "missing.txt: cannot be read"),
    ],
)
def test_settings_that_do_not_fit_are_refused(tmp_path, capsys, flags, message):
    assert train(tmp_path, 5, *flags) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "model.npz").exists()


@pytest.mark.parametrize(
    ("flags", "scores"),
    [
        ([*NEURAL, "--reordering-only"], ["tree", "inversions", "autoencoder"]),
        ([*MAXENT, "--reordering-only"], ["order"]),
        (WORD_CHOICE, ["word_choice"]),
    ],
)
def test_flags_choose_the_scores(tmp_path, flags, scores):
    assert train(tmp_path, 5, *flags) == 0
    assert list(ModelFile.load(tmp_path / "model.npz").scores) == scores


def test_lbfgs_stops_early_once_held_out_examples_gain_nothing(tmp_path, capsys):
    rng = np.random.default_rng(1)
    noise = [
        (source, target, list(enumerate(rng.permutation(len(source)))))
        for source, target, _ in postposition_language(rng, 100)
    ]
    flags = [*PAPER, "--passes", "0", "--iterations", "200", "-o", str(tmp_path / "model.npz")]
    assert main(["train-reordering", *write_corpus(tmp_path, noise), *flags]) == 0
    errors = re.findall(r"L-BFGS \d+: .* cross-entropy (\S+)", capsys.readouterr().err)
    errors = [float(error) for error in errors]
    assert 3 < len(errors) < 30
    assert min(errors[-3:]) > 0.999 * min(errors[:-3])


@pytest.mark.parametrize("flags", [MAXENT, PAPER, NEURAL], ids=["maxent", "paper", "encoder"])
def test_many_shards_give_one_model_whatever_the_memory(tmp_path, capsys, monkeypatch, flags):
    monkeypatch.setattr(shards, "SHARD_WORDS", 500)
    monkeypatch.setattr(shards, "FULL_PASSES_EXAMPLES", 50)
    assert train(tmp_path, 150, *flags, "--memory", "100M") == 2
    [least] = re.findall(r"give --memory (\w+)", capsys.readouterr().err)
    inputs = set(tmp_path.iterdir())

    def model(*more):
        assert train(tmp_path, 150, *flags, *more) == 0
        return (tmp_path / "model.npz").read_bytes()

    assert model("--memory", least, "--threads", "1") == model("--memory", "9G", "--threads", "3")
    assert set(tmp_path.iterdir()) == inputs | {tmp_path / "model.npz"}
    assert re.search("in 4 passes|Pass 1 of 1|Encoder: 1 pass", capsys.readouterr().err)
    if flags != NEURAL:
        unseen = aligned_corpus(postposition_language(np.random.default_rng(2), 200))
        examples = extract_examples(unseen)
        logits = predict(ModelFile.load(tmp_path / "model.npz"), unseen, examples)
        assert Accuracy.of(logits, examples).overall > 0.9


def test_passes_that_are_asked_for_are_all_made(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(shards, "FULL_PASSES_EXAMPLES", 1)
    assert train(tmp_path, 20, *PAPER, "--passes", "3") == 0
    stages = re.findall(r"(Pass \d|L-BFGS \d+)", capsys.readouterr().err)
    assert stages == ["Pass 1", "Pass 2", "Pass 3", "L-BFGS 1"]
    for flags, made in (([], "1 pass"), (["--passes", "3"], "3 passes")):
        assert train(tmp_path, 20, *PAPER, "--orientations", "msd", *flags) == 0
        assert f"Classifier: {made}," in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "arrays", "tolerance"),
    [
        ([*PAPER, "--lambda-words", "0.9"], ["source_words", "target_words"], 0.1),
        (NEURAL, ["words", "source_words", "target_words"], 0.9),
    ],
    ids=["paper", "encoder"],
)
def test_word_vectors_stay_near_those_given(tmp_path, flags, arrays, tolerance):
    corpus = aligned_corpus(postposition_language(np.random.default_rng(1), 30))
    files = {}
    for side, text in (("source", corpus.source), ("target", corpus.target)):
        files[side] = write_vectors(tmp_path / f"{side}.vec", text.vocabulary[1:], 40)
        flags = [*flags, f"--{side}-vectors", str(files[side])]
    assert train(tmp_path, 30, *flags) == 0
    model = ModelFile.load(tmp_path / "model.npz")
    for name in arrays:
        side = "target" if name == "target_words" else "source"
        trained = model.parts["encoder" if name == "words" else "autoencoder"][name]
        given, found = read_word_vectors(files[side]).for_vocabulary(
            getattr(model, f"{side}_vocabulary"), trained.shape[1]
        )
        # Those given are of length 1, so vectors from a random start would be further than that.
        assert np.linalg.norm((trained - given)[found], axis=1).mean() < tolerance, name


def test_a_model_of_orientations_can_be_trained_and_looked_at(tmp_path, capsys):
    assert train(tmp_path, 30, *PAPER, "--orientations", "leftright") == 0
    model = ModelFile.load(tmp_path / "model.npz")
    assert "orientation" in model.parts
    word = model.target_vocabulary[0]
    assert main(["vectors", str(tmp_path / "model.npz"), "--near", word, "--show", "2"]) == 0
    assert [row.split("\t")[0] for row in capsys.readouterr().out.splitlines()] == [word] * 2
