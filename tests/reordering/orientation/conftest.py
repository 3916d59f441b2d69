import numpy as np
import pytest
from neural.conftest import aligned, noisy_pair


@pytest.fixture(scope="session")
def make_corpus():
    return aligned


@pytest.fixture(scope="session")
def noisy_corpus():
    rng = np.random.default_rng(0)
    return aligned([noisy_pair(rng, length) for length in [2, 3, 6, 6, 20] * 8])
