import math

import numpy as np
import pytest

from btgdecoder import Decoder
from btgdecoder.explaining.derivation import Features
from btgdecoder.search.candidates import Rule


@pytest.mark.parametrize("model", ["flat", "maxent", "paper", "neural"])
def test_a_merge_shows_its_classifiers_probability(model, demo):
    system = Decoder(demo / f"{model}.yaml").system
    scores = np.full(len(system.weights) + 1, 2.0)
    scores[-2] = math.log(0.25)  # In each of these models, ln P(order) is the last score.
    merge = Rule("inverted", (0, 2), (0, 2), (1, 2), scores, [])
    assert Features(system).probability(merge) == pytest.approx(0.25)
