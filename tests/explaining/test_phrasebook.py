import numpy as np
import pytest

from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.text.source import Source
from oracles.btg import SOURCE_WORDS, RandomSystem


@pytest.mark.parametrize("seed", range(6))
def test_the_first_entry_is_the_one_that_a_table_limit_of_one_keeps(seed, tmp_path):
    made = RandomSystem.make(np.random.default_rng(seed), ("flat",), tmp_path)
    system = made.system.with_search(table_limit=1)
    book = Phrasebook(system)
    for word in SOURCE_WORDS[:-1]:
        assert book.target(book.entries([word])[0]) == system.search(Source([word])).words(0)
