import numpy as np

from btgdecoder.cli import main
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.autoencoder.random_search import balanced_sample, draw_settings
from btgdecoder.reordering.examples import extract_examples
from oracles.examples import aligned_corpus, postposition_language, write_corpus

QUICK = ["--dimension", "3", "--passes", "0", "--iterations", "8"]


def test_the_best_trial_is_printed_as_flags_that_train_reordering_takes(tmp_path, capsys):
    rng = np.random.default_rng(1)
    # Random alignments, so that the trials' accuracies differ.
    shuffled = [
        (f, e, list(enumerate(rng.permutation(len(f)))))
        for f, e, _ in postposition_language(rng, 400)
    ]
    corpus = write_corpus(tmp_path, shuffled)
    assert main(["random-search", *corpus, *QUICK, "--trials", "4"]) == 0
    header, *lines, last = capsys.readouterr().out.splitlines()
    trials = [dict(zip(header.split("\t"), line.split("\t"))) for line in lines]
    assert len({trial["alpha"] for trial in trials}) == 4
    assert len({trial["development"] for trial in trials}) > 1

    best = max(trials, key=lambda trial: float(trial["development"]))
    flags = last.removeprefix("# best: ").split()
    assert flags[1::2] == [best[flag[2:].replace("-", "_")] for flag in flags[::2]]
    model = ["--model", "neural", "--architecture", "paper", "-o", str(tmp_path / "model.npz")]
    assert main(["train-reordering", *corpus, *QUICK, *model, *flags]) == 0


def test_too_small_a_corpus_is_refused(tmp_path, capsys):
    corpus = write_corpus(tmp_path, postposition_language(np.random.default_rng(1), 5))
    assert main(["random-search", *corpus]) == 2
    assert "give a larger corpus" in capsys.readouterr().err


def test_settings_are_drawn_from_the_papers_ranges():
    rng = np.random.default_rng(1)
    draws = [draw_settings(Hyperparameters(), rng) for _ in range(2000)]
    quartiles = np.quantile([draw.alpha for draw in draws], [0, 0.5, 1])
    np.testing.assert_allclose(quartiles, [0.05, 0.175, 0.3], atol=0.01)
    exponents = np.log10([[d.lambda_words, d.lambda_rec, d.lambda_reo] for d in draws])
    np.testing.assert_allclose(
        np.quantile(exponents, [0, 0.5, 1], axis=0).T, [[-8, -5, -2]] * 3, atol=0.2
    )


def test_held_out_sets_have_as_many_of_each_order():
    rng = np.random.default_rng(1)
    examples = extract_examples(aligned_corpus(postposition_language(rng, 30)))
    assert np.bincount(balanced_sample(examples, 20, rng)["order"]).tolist() == [10, 10]
    inverted = examples["order"].sum()
    assert np.bincount(balanced_sample(examples, 500, rng)["order"]).tolist() == [inverted] * 2
