"""The MaxEnt and autoencoder parts, driven as the search drives them, against their twins."""

import dataclasses
import functools

import numpy as np
import pytest

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.orders import INVERTED
from btgdecoder.reordering.autoencoder import part as autoencoder_part
from btgdecoder.reordering.block import BLOCK, NO_WORD
from btgdecoder.reordering.maxent import part as maxent_part
from oracles import autoencoder, maxent

SOURCE, TARGET = list("abcde"), list("vwxyz")
KINDS = {
    "maxent": (maxent_part, maxent.Twin, maxent.random_model),
    "autoencoder": (autoencoder_part, autoencoder.Twin, autoencoder.random_model),
    "wide autoencoder": (
        autoencoder_part,
        autoencoder.Twin,
        functools.partial(autoencoder.random_model, dimension=40),
    ),
}


def boundary(target):
    return (target[0], target[-1]) if len(target) else (NO_WORD, NO_WORD)


@pytest.mark.parametrize("kind", KINDS)
def test_logits_along_random_derivations_equal_the_twins(kind):
    module, make_twin, random_model = KINDS[kind]
    rng = np.random.default_rng(1)
    model = random_model(rng, SOURCE, TARGET)
    part = module.make_part(module.load(model), Capacity(words=20, blocks=40, phrase_length=6))
    blocks = np.zeros(40, BLOCK)
    for _ in range(60):
        sentence = list(rng.choice([*SOURCE, "unknown"], rng.integers(7, 21)))
        words, twin = model.source_ids(sentence), make_twin(model, sentence)
        module.read_sentence(part, words)

        roots, start = [], 0
        while start < len(words):
            row, end = len(roots), min(start + rng.integers(1, 7), len(words))
            target = list(rng.choice([*TARGET, "unknown"], rng.integers(0, 7)))
            ids = model.target_ids(target)
            blocks[row] = (start, end, *boundary(ids))
            module.start_block(part, blocks, row, words, ids)
            roots.append((row, list(ids), twin.phrase(start, end, target)))
            start = end

        for row in range(len(roots), 2 * len(roots) - 1):
            for (left, _, left_twin), (right, _, right_twin) in zip(roots, roots[1:]):
                expected = twin.logit(left_twin, right_twin)
                found = module.logit(part, blocks, words, left, right)
                assert found == pytest.approx(expected, abs=2e-4)
            i, order = int(rng.integers(len(roots) - 1)), int(rng.integers(2))
            (left, left_ids, left_twin), (right, right_ids, right_twin) = roots[i : i + 2]
            ids = right_ids + left_ids if order == INVERTED else left_ids + right_ids
            blocks[row] = (blocks[left]["start"], blocks[right]["end"], *boundary(ids))
            module.compose(part, blocks, row, left, right, order)
            roots[i : i + 2] = [(row, ids, twin.merge(left_twin, right_twin, order))]


@pytest.mark.parametrize("kind", ["maxent", "autoencoder"])
def test_a_missing_or_misshapen_array_is_refused(kind):
    module, _, random_model = KINDS[kind]
    model = random_model(np.random.default_rng(1), SOURCE, TARGET)
    arrays = model.parts[kind]
    for name, array in arrays.items():
        without = {other: arrays[other] for other in arrays if other != name}
        for damaged in (without, {**without, name: array[..., 1:]}):
            with pytest.raises(ValueError):
                module.load(dataclasses.replace(model, parts={kind: damaged}))
