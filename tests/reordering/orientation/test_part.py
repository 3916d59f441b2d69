"""The kernels that the search calls, against the plain network."""

import itertools
from dataclasses import replace

import numba
import numpy as np
import pytest

from btgdecoder.reordering.block_parts import Room
from btgdecoder.reordering.orientation import part as orientation
from btgdecoder.storage.model_file import ModelFile
from oracles.orientation import START, Twin, random_model

SOURCE, TARGET = ["的", "文件", "系统", "linux", "3", "，"], ["the", "file", "of"]
ROOM = Room(words=24, width=24, blocks=12, phrase_words=5)


@pytest.mark.parametrize("orientations", ["msd", "leftright"])
@pytest.mark.parametrize(("architecture", "dimension"), [("paper", 5), ("encoder", 40)])
def test_orientations_match_the_plain_network(orientations, architecture, dimension, tmp_path):
    rng = np.random.default_rng(0)
    random_model(rng, SOURCE, TARGET, orientations, architecture, dimension).save(tmp_path / "m")
    model = ModelFile.load(tmp_path / "m")
    weights, twin = orientation.load(model), Twin(model, [])
    assert orientation.orientation_set(weights) == orientations
    assert orientation.has_jumps(weights) == (architecture == "encoder")
    part = orientation.make_part(weights, ROOM)
    assert numba.typeof(part) == numba.typeof(orientation.make_part(orientation.absent(), ROOM))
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


@pytest.mark.parametrize("architecture", ["paper", "encoder"])
def test_jumps_and_spans_match_the_plain_network(architecture):
    rng = np.random.default_rng(1)
    model = random_model(rng, SOURCE, TARGET, architecture=architecture)
    weights = orientation.load(model)
    part = orientation.make_part(weights, ROOM)
    for length in (20, 1, 0, 6):
        words = rng.choice([*SOURCE, "新文"], length).tolist()
        orientation.read_words(part, weights, model, words)
        orientation.read_sentence(part, model.source_ids(words))
        twin = Twin(model, words)
        for here, there in itertools.product(range(length + 1 if length else 0), repeat=2):
            jump = orientation.jump_score(part, here, there)
            assert jump == pytest.approx(twin.jump_score(here, there), abs=3e-3)
            if here < there:
                span = orientation.span_score(part, here, there)
                assert span == pytest.approx(twin.span_score(here, there), abs=3e-3)


def test_a_model_with_an_array_missing_or_misshapen_is_refused():
    model = random_model(np.random.default_rng(2), SOURCE, TARGET)
    arrays = model.parts["orientation"]
    for name, array in arrays.items():
        without = {other: value for other, value in arrays.items() if other != name}
        for damaged in (without, without | {name: np.zeros((len(array) + 1, *array.shape[1:]))}):
            with pytest.raises(ValueError, match=r"should have the shape|do not fit"):
                orientation.load(replace(model, parts={"orientation": damaged}))
    with pytest.raises(ValueError, match="its scores"):
        orientation.load(replace(model, architecture="paper"))
