import numpy as np

from btgdecoder.phrases.aligning.symmetrize import symmetrize
from btgdecoder.text.corpus import Text
from oracles.symmetrize import grow_diag_final_and


def symmetrized(pairs):
    sides = list(zip(*pairs))
    texts = [Text.from_sentences(["w"] * len(sentence) for sentence in side) for side in sides]
    corpus = symmetrize(*texts, *(np.array(sum(side, []), np.int32) for side in sides))
    sentences = np.split(corpus.links, corpus.link_starts[1:-1])
    return [list(map(tuple, links.tolist())) for links in sentences]


def test_grows_along_the_diagonal_then_links_free_words():
    # 0-0 is agreed; 1-1 touches it; 3-3 joins two free words; 4-0 is far from any link to 0.
    assert symmetrized([([0, 1, -1, -1, 0], [0, -1, -1, 3])]) == [[(0, 0), (1, 1), (3, 3)]]


def test_agrees_with_the_oracle():
    random = np.random.default_rng(1)
    pairs = [
        (random.integers(-1, n, m).tolist(), random.integers(-1, m, n).tolist())
        for m, n in random.integers(0, 9, (500, 2))
    ]
    assert symmetrized(pairs) == [grow_diag_final_and(*pair) for pair in pairs]
