import re

import numpy as np
import pytest

from btgdecoder.cli import main
from btgdecoder.reordering.dataset import Accuracy
from btgdecoder.reordering.examples import extract_examples
from btgdecoder.reordering.model import ReorderingModel
from btgdecoder.reordering.training import predict
from oracles.examples import aligned_corpus, postposition_language, write_corpus

MAXENT = ["--model", "maxent"]
CONTEXT = [*MAXENT, "--architecture", "context"]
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
    logits = predict(ReorderingModel.load(tmp_path / "model.npz"), unseen, examples)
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
    assert ReorderingModel.load(tmp_path / "model.npz").source_vocabulary == []


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([*MAXENT, "--architecture", "paper"], "choose boundary or context"),
        ([*MAXENT, "--alpha", "0.2"], "--architecture paper only"),
        ([*PAPER, "--alpha", "nan"], "expected a number from 0"),
        (["--model", "neural", "--examples", "classic"], "leave out --examples"),
        ([*PAPER, "--passes", "0", "--iterations", "0"], "nothing to train with"),
    ],
)
def test_settings_that_do_not_fit_are_refused(tmp_path, capsys, flags, message):
    assert train(tmp_path, 5, *flags) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "model.npz").exists()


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
