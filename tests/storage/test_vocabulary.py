import numpy as np
import pytest

from btgdecoder.storage.vocabulary import MISSING, Vocabulary


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_a_dictionary(seed):
    rng = np.random.default_rng(seed)

    def words(count):
        spelt = ("".join(rng.choice(list("ab甲é"), rng.integers(1, 6))) for _ in range(count))
        return list(dict.fromkeys(spelt))

    own, others = words(4**seed), [*words(200), "", "\ud800"]
    vocabulary, ids = Vocabulary("\n".join(own)), {word: i for i, word in enumerate(own)}
    assert dict(vocabulary) == ids
    assert [vocabulary.word(i) for i in range(len(vocabulary))] == own
    assert vocabulary.ids(others).tolist() == [ids.get(word, MISSING) for word in others]
    places = [others.index(word) + 1 if word in others else 0 for word in own]
    assert vocabulary.places_in(others).tolist() == places
    assert f"{own[0]}\n" not in vocabulary and len(vocabulary.ids([])) == 0
