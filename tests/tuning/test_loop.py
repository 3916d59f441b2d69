import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from btgdecoder.errors import InputError
from btgdecoder.resources import Resources
from btgdecoder.tuning.folder import TuningFolder
from btgdecoder.tuning.loop import Task, tune_weights
from btgdecoder.tuning.mert.optimizer import Mert
from btgdecoder.tuning.mira import Mira

PLANTED = np.array([0.5, 0.3, -0.2, 0.04, 2.0])
SCALES = np.array([1, 1, 2, 10, 0.2])


class Planted:
    """A decoder of random candidates, which are better the higher PLANTED ranks them."""

    def __init__(self, killed_at=None, sentences=60, candidates=600, length=20):
        self.killed_at, self.calls = killed_at, []
        random = np.random.default_rng(0)
        self.features = random.normal(size=(sentences, candidates, len(SCALES))) * SCALES
        ranks = np.argsort(np.argsort(-self.features @ PLANTED))
        self.errors = np.minimum(np.ceil(2 * np.log2(1 + ranks)).astype(int), length)
        words = [f"w{position}" for position in range(length)]
        self.texts = [" ".join(["x"] * wrong + words[wrong:]) for wrong in range(length + 1)]
        start, free = np.array([0.1, -0.3, 0.3, 0.0, 0.1]), np.ones(5, bool)
        references = [[self.texts[0]]] * sentences
        self.task = Task(self.decode, references, {"one": 1, "four": 4}, start, free)

    def decode(self, weights, size):
        self.calls.append(weights.tolist())
        if len(self.calls) == self.killed_at:
            raise KeyboardInterrupt
        for features, errors in zip(self.features, self.errors):
            best = np.argsort(-features @ weights)[: min(size, 30)]
            texts = [self.texts[wrong] for wrong in errors[best]]
            yield SimpleNamespace(texts=texts, features=features[best], fixed_scores=0.0 * best)


@pytest.fixture(params=[Mert, Mira])
def tune(request):
    def run(task, path, seeds=(1,)):
        return tune_weights(task, request.param, TuningFolder(path, "task"), seeds, Resources(2))

    return run


def cosine(weights):
    ours, planted = weights * SCALES, PLANTED * SCALES
    return ours @ planted / np.linalg.norm(ours) / np.linalg.norm(planted)


@pytest.mark.parametrize("seeds", [[1], [2], [3, 4]])
def test_planted_weights_are_recovered_at_the_starting_scale(tune, tmp_path, seeds):
    decoder = Planted()
    tuned = tune(decoder.task, tmp_path, seeds)
    assert cosine(decoder.task.weights) < 0
    assert cosine(tuned.weights) > 0.995
    assert tuned.bleu > 98
    assert np.abs(tuned.weights[[0, 1, 2, 4]]).sum() == pytest.approx(0.8, rel=1e-4)
    assert tuned.weights.tolist() in decoder.calls
    assert decoder.calls.count(decoder.task.weights.tolist()) == 1


def test_tuning_starts_from_zero(tune, tmp_path):
    assert cosine(tune(replace(Planted().task, weights=np.zeros(5)), tmp_path).weights) > 0.99


@pytest.mark.parametrize("scale", [2.0**-24, 2.0**24])
def test_a_new_features_scale_changes_only_its_own_weight(tune, tmp_path, scale):
    plain, scaled = Planted(), Planted()
    scaled.features[..., 3] *= scale
    assert scaled.task.weights[3] == 0
    expected, found = tune(plain.task, tmp_path / "a"), tune(scaled.task, tmp_path / "b")
    assert found.weights * [1, 1, 1, scale, 1] == pytest.approx(expected.weights, rel=0.05)


def test_fixed_weights_keep_their_values(tune, tmp_path):
    start, free = np.array([1 / 3, 0, 0, 0, 0]), np.array([False, True, True, False, True])
    tuned = tune(replace(Planted().task, weights=start, free=free), tmp_path)
    assert tuned.weights[[0, 3]].tolist() == [1 / 3, 0]
    assert np.sign(tuned.weights).tolist() == [1, 1, -1, 0, 1]


def test_the_weights_that_decoded_best_are_kept(tune, tmp_path):
    decoder = Planted()

    def worse_after_the_first_round(weights, size):
        for found in decoder.decode(weights, size):
            if len(decoder.calls) > 1:
                found.texts[0] = "x"
            yield found

    task = replace(decoder.task, decode=worse_after_the_first_round, weights=np.ones(5))
    assert tune(task, tmp_path).weights.tolist() == [1] * 5
    assert len(decoder.calls) > 1


def test_a_killed_run_resumes_and_ends_the_same(tune, tmp_path):
    whole, resumed, again = Planted(), Planted(), Planted()
    expected = tune(whole.task, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        tune(Planted(killed_at=3).task, tmp_path / "killed")
    for decoder in resumed, again:
        assert tune(decoder.task, tmp_path / "killed").weights.tolist() == expected.weights.tolist()
    assert resumed.calls == whole.calls[2:]
    assert again.calls == []


def test_a_damaged_round_is_decoded_again(tune, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        tune(Planted(killed_at=3).task, tmp_path)
    (tmp_path / "start.npz").write_bytes((tmp_path / "start.npz").read_bytes()[:1000])
    assert tune(Planted().task, tmp_path).bleu > 98


def test_another_tasks_work_is_discarded_and_other_files_are_kept(tune, tmp_path):
    tune(Planted().task, tmp_path)
    (tmp_path / "notes.npz").write_text("mine")
    (tmp_path / ".partial-killed-pool").mkdir()
    folder = TuningFolder(tmp_path, "another task")
    assert folder.load_best(1) is None and folder.load_round(1, 1) is None
    folder.remove()
    assert [file.name for file in tmp_path.iterdir()] == ["notes.npz"]


@pytest.mark.parametrize(
    ("manifest", "message"),
    [({"format": "btgdecoder tuning", "version": 2}, "newer"), ([1], "not ours")],
)
def test_a_strange_folder_is_refused(tmp_path, manifest, message):
    (tmp_path / "tuning.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=message):
        TuningFolder(tmp_path, "task")
