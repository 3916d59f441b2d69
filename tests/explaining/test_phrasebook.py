import numpy as np
import pytest

from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.text.source import Source
from oracles import btg, ngrams, stack
from oracles.btg import SOURCE_WORDS, RandomSystem


@pytest.mark.parametrize("seed", range(6))
def test_the_first_entry_is_the_one_that_a_table_limit_of_one_keeps(seed, tmp_path):
    made = RandomSystem.make(np.random.default_rng(seed), ("flat",), tmp_path)
    system = made.system.with_search(table_limit=1)
    book = Phrasebook(system)
    for word in SOURCE_WORDS[:-1]:
        assert book.target(book.choices((word,))[0].entry) == system.search(Source([word])).words(0)


@pytest.mark.parametrize(("oracle", "kind"), [(btg, "flat"), (stack, "distance")])
def test_the_estimate_adds_the_language_model_and_the_penalties(oracle, kind, tmp_path):
    changed = 0
    for seed in range(8):
        made = oracle.RandomSystem.make(np.random.default_rng(seed), (kind,), tmp_path)
        system = made.system.with_search(table_limit=1, table_ranking="estimate")
        book, by_table = Phrasebook(system), Phrasebook(made.system)
        for word in SOURCE_WORDS[:-1]:
            estimates = {
                target: system.weights[:7]
                @ [sum(ngrams.word_scores(made.lm, target)), *np.log(scores), -len(target), 1]
                for target, scores in made.table[word,].items()
            }
            best = max(estimates, key=estimates.get)
            assert system.search(Source([word]), 5).texts == [" ".join(best)]
            entries, scores = zip(*book.choices((word,)))
            assert book.target(entries[0]) == list(best)
            assert scores == pytest.approx(sorted(estimates.values())[::-1], abs=1e-4)
            changed += by_table.choices((word,))[0].entry != entries[0]
    assert changed
