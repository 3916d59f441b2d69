"""The kernels that the search calls, against the plain network."""

import itertools
from dataclasses import replace

import numba
import numpy as np
import pytest

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.orders import LONGEST_JUMP
from btgdecoder.features.sentence import Scratch, Sentence
from btgdecoder.reordering.orientation import part as orientation
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.text.source import Source
from oracles.hooks import models_of, phrase_scores
from oracles.orientation import START, Twin, random_model

SOURCE, TARGET = ["的", "文件", "系统", "linux", "3", "，"], ["the", "file", "of"]
CAPACITY = Capacity(phrases=6, options=6, phrase_length=5)


@pytest.mark.parametrize("orientations", ["msd", "leftright"])
@pytest.mark.parametrize(("architecture", "dimension"), [("paper", 5), ("encoder", 40)])
def test_orientations_match_the_plain_network(orientations, architecture, dimension, tmp_path):
    rng = np.random.default_rng(0)
    random_model(rng, SOURCE, TARGET, orientations, architecture, dimension).save(tmp_path / "m")
    model = ModelFile.load(tmp_path / "m")
    weights, twin = orientation.load(model), Twin(model, [])
    assert (weights.orientations, weights.linear) == (orientations, architecture == "paper")
    part = orientation.make_part(weights, CAPACITY)
    assert numba.typeof(part) == numba.typeof(orientation.make_part(orientation.absent(), CAPACITY))
    for _ in range(2):  # Rows are reused.
        pairs = [START] + [
            (rng.choice([*SOURCE, "新"], 1 + row % 5), rng.choice([*TARGET, "new"], row % 4))
            for row in rng.permutation(6)
        ]
        for row, (source, target) in enumerate(pairs):
            orientation.start_phrase(part, row, model.source_ids(source), model.target_ids(target))
        for previous, current in itertools.product(range(len(pairs)), range(1, len(pairs))):
            expected = twin.log_probabilities(pairs[previous], pairs[current])
            classes = range(len(expected))
            found = [orientation.log_probability(part, previous, current, k) for k in classes]
            np.testing.assert_allclose(found, expected, atol=1e-3)


def test_jumps_and_spans_match_the_plain_network():
    rng = np.random.default_rng(1)
    model = random_model(rng, SOURCE, TARGET)
    (_, jumps), scratch = models_of(model, TARGET), Scratch(CAPACITY)
    for length in (20, 1, 6):
        words = rng.choice([*SOURCE, "新文"], length).tolist()
        sentence, twin = Sentence(Source(words), [], scratch), Twin(model, words)
        out = np.full((1, length + 1, 2 * LONGEST_JUMP + 1), np.nan, np.float32)
        jumps.score_jumps(sentence, out)
        for here, there in itertools.product(range(length + 1), repeat=2):
            jump = out[0, here, LONGEST_JUMP + np.clip(there - here, -LONGEST_JUMP, LONGEST_JUMP)]
            assert jump == pytest.approx(twin.jump_score(here, there), abs=3e-3)
        phrases = [(*span, []) for span in itertools.combinations(range(length + 1), 2)]
        expected = [twin.span_score(start, end) for start, end, _ in phrases]
        assert phrase_scores(jumps, sentence, phrases) == pytest.approx(expected, abs=3e-3)


def test_a_model_with_an_array_missing_or_misshapen_is_refused():
    model = random_model(np.random.default_rng(2), SOURCE, TARGET)
    arrays = model.parts["orientation"]
    for name, array in arrays.items():
        without = {other: value for other, value in arrays.items() if other != name}
        for damaged in (without, without | {name: np.zeros((len(array) + 1, *array.shape[1:]))}):
            with pytest.raises(ValueError, match=r"should have the shape|do not fit"):
                models_of(replace(model, parts={"orientation": damaged}), TARGET)
    with pytest.raises(ValueError, match="its scores"):
        orientation.load(replace(model, architecture="paper"))
