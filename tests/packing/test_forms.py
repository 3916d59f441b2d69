"""Each model's compact form gives the model back, and pruning agrees with a plain version."""

from collections import defaultdict
from random import Random

import numpy as np
import pytest

from btgdecoder.kernels.matmul import quantized
from btgdecoder.lm.model import LanguageModel
from btgdecoder.packing import archive, ngrams, tables
from btgdecoder.packing.archive import open_pack, rounded, writing_pack
from btgdecoder.packing.networks import pack_network, unpack_network
from btgdecoder.packing.pruning import prune
from btgdecoder.phrases.compiling.storage import map_table
from btgdecoder.phrases.table import PhraseTable
from oracles.ngrams import format_arpa, random_model, sentence_score, word_scores
from oracles.orientation_table import table_pairs


def phrases(random, letters, count, longest):
    return [tuple(random.choices(letters, k=random.randint(1, longest))) for _ in range(count)]


def language_model(folder, random, order, keep=lambda ngram: True):
    model = random_model(random, phrases(random, "abcdefg", 40, 8), order, keep)
    (folder / "lm.arpa").write_text(format_arpa(model, order))
    return model, LanguageModel.load(folder / "lm.arpa")


def through_a_pack(folder, put, take):
    with writing_pack(folder / "pack", "") as pack:
        put(pack)
    with open_pack(folder / "pack") as pack:
        take(pack, "it", folder / "unpacked")
    return folder / "unpacked"


@pytest.mark.parametrize("is_rounded", [False, True])
@pytest.mark.parametrize(("order", "share"), [(2, 1), (3, 1), (4, 0.6), (6, 0.8)])
def test_a_language_model_is_recovered_from_its_keys(
    tmp_path, monkeypatch, order, share, is_rounded
):
    monkeypatch.setattr(archive, "_EXACT_ITEMS", 0 if is_rounded else 10**6)
    random = Random(order)
    model, lm = language_model(tmp_path, random, order, lambda _: random.random() < share)
    found = ngrams.find_ngrams(lm.tables)
    path = through_a_pack(
        tmp_path,
        lambda pack: ngrams.pack_ngrams(pack, "it", lm.tables, found),
        ngrams.unpack_ngrams,
    )
    unpacked = LanguageModel.load(path)
    for words in phrases(random, "abcdefgz", 300, 8):
        slack = 0.018 * order * (len(words) + 1) if is_rounded else 1e-4
        expected = pytest.approx(sentence_score(model, words), abs=slack)
        assert unpacked.sentence_score(words) == expected


def test_a_network_is_rounded_by_size_and_type_alone(tmp_path):
    random = np.random.default_rng(0)
    exact = {
        "small": random.normal(size=(50, 3)).astype(np.float32),
        "keys": random.integers(-(2**62), 2**62, 70_000),
        "mask": np.float32([0.3, -np.inf] * 40_000),
        "zeros": np.zeros(70_000, np.float32),
        "empty": np.zeros((0, 4), np.float32),
        "scalar": np.float32(0.1),
    }
    large = random.normal(0, 0.01, (300, 2, 200)).astype(np.float32)
    large[0, 0, :2] = 0, 0.9
    np.savez(tmp_path / "model.npz", large=large, **exact)
    path = through_a_pack(
        tmp_path, lambda pack: pack_network(pack, "it", tmp_path / "model.npz"), unpack_network
    )
    with np.load(path) as arrays:
        for name, array in exact.items():
            np.testing.assert_array_equal(arrays[name], array, strict=True)
        assert arrays["large"].dtype == np.float32 and arrays["large"][0, 0, 0] == 0
        assert 0 < np.abs(arrays["large"] - large).max() < large.std() / 120
    assert (tmp_path / "pack").stat().st_size < exact["keys"].nbytes + large.nbytes / 3


def test_a_quantized_matrix_stays_so(tmp_path):
    matrix = quantized(np.random.default_rng(0).normal(size=(2, 192, 384)).astype(np.float32))
    np.savez(tmp_path / "model.npz", matrix=matrix)
    path = through_a_pack(
        tmp_path, lambda pack: pack_network(pack, "it", tmp_path / "model.npz"), unpack_network
    )
    with np.load(path) as arrays:
        np.testing.assert_array_equal(arrays["matrix"], matrix, strict=True)


def test_half_precision_is_rounded_without_overflow(tmp_path):
    array = np.zeros(2_000_000, np.float16)
    array[0] = 3
    np.savez(tmp_path / "model.npz", array=array)
    path = through_a_pack(
        tmp_path, lambda pack: pack_network(pack, "it", tmp_path / "model.npz"), unpack_network
    )
    with np.load(path) as arrays:
        np.testing.assert_array_equal(arrays["array"], array, strict=True)


def rows_of(table):
    pairs = enumerate(table_pairs(table))
    return {pair: (table.arrays.scores[n].tolist(), table.alignment(n)) for n, pair in pairs}


@pytest.mark.parametrize(("columns", "most", "limit"), [(4, 150, 8), (1, 40, 99), (6, 390, 2)])
def test_pruning_keeps_the_likeliest_pairs_within_reach(
    tmp_path, monkeypatch, columns, most, limit
):
    random = Random(columns)
    model, lm = language_model(tmp_path, random, 3)
    pairs = zip(phrases(random, "stuv", 500, 4), phrases(random, "abcdefg", 500, 4))
    with open(tmp_path / "table", "w") as file:
        for source, target in dict.fromkeys(pairs):
            scores = " ".join(str(random.random()) for _ in range(columns))
            link = f"{len(source) - 1}-{len(target) - 1}"
            print(" ".join(source), " ".join(target), scores, link, sep=" ||| ", file=file)
    whole, weights = PhraseTable.load(tmp_path / "table"), [random.random() for _ in range(columns)]
    rows, by_source, worth = rows_of(whole), defaultdict(list), {}
    for pair in sorted(rows, key=lambda pair: -np.dot(rows[pair][0], weights)):
        by_source[pair[0]].append(pair)
    for source, ranked in by_source.items():
        for rank, pair in enumerate(ranked[:limit]):
            likelihood = sum(word_scores(model, pair[1])) + rows[pair][0][0]
            worth[pair] = np.inf if len(source) == 1 and rank < 5 else likelihood
    expected = sorted(worth, key=worth.get, reverse=True)[:most]

    monkeypatch.setattr(archive, "_EXACT_ITEMS", 0)
    pruned = prune(map_table(whole.file), weights, lm, most, limit)
    path = through_a_pack(
        tmp_path, lambda pack: tables.pack_table(pack, "it", pruned), tables.unpack_table
    )
    table = PhraseTable.load(path)
    assert rows_of(table) == {
        pair: (rounded(np.float32(rows[pair][0]), 1 / 32).tolist(), rows[pair][1])
        for pair in expected
    }
    prefixes = {source[:end] for source, _ in expected for end in range(len(source) + 1)}
    assert len(table.arrays.node_words) == len(prefixes)
