import math
from collections import defaultdict
from itertools import product
from random import Random

import numpy as np
import pytest

from btgdecoder.lm.model import LanguageModel
from btgdecoder.lm.state import STATE, begin_sentence, join, score_words
from oracles.ngrams import format_arpa, random_model, sentence_score, word_scores

ORDERS = range(2, 7)
WORDS = "abcdefg"


def new_state():
    return np.frombuffer(bytearray(b"\xab" * STATE.itemsize), STATE)[0]  # Scratch is never clean.


def phrase(model, ids):
    state = new_state()
    return score_words(model.tables, ids, len(ids), state), state


def joined(model, left, right):
    state = new_state()
    return left[0] + right[0] + join(model.tables, left[1], right[1], state), state


def bracketings(model, pieces):
    if len(pieces) == 1:
        return pieces
    return [
        joined(model, left, right)
        for split in range(1, len(pieces))
        for left, right in product(
            bracketings(model, pieces[:split]), bracketings(model, pieces[split:])
        )
    ]


def scores_in_every_bracketing(model, words, random):
    """The sentence is cut into four phrases, some perhaps empty, between its markers."""
    begin = new_state()
    begin_sentence(model.tables, begin)
    cuts = sorted(random.choices(range(len(words) + 1), k=3))
    phrases = [*np.split(model.word_ids(words), cuts), np.array([model.end_id], np.int32)]
    pieces = [(0.0, begin), *(phrase(model, ids) for ids in phrases)]
    return [score for score, _ in bracketings(model, pieces)]


def random_sentences(random, count, words=WORDS):
    return [random.choices(words, k=random.randint(0, 8)) for _ in range(count)]


def load(folder, ngrams, order):
    (folder / "lm.arpa").write_text(format_arpa(ngrams, order))
    return LanguageModel.load(folder / "lm.arpa")


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("pruned", [0, 0.3, 0.8])
def test_every_bracketing_gives_the_back_off_score(tmp_path, order, pruned):
    random = Random(order)
    seen = random_sentences(random, 25) + random_sentences(random, 3, ["a", "b", "<unk>"])
    ngrams = random_model(random, seen, order, lambda ngram: random.random() >= pruned)
    model = load(tmp_path, ngrams, order)
    for words in seen + random_sentences(random, 15, WORDS + "?"):
        scores = scores_in_every_bracketing(model, words, random)
        assert scores == pytest.approx([sentence_score(ngrams, words)] * 42, abs=1e-4)


@pytest.mark.parametrize(("limit", "order"), [(2, 3), (2, 6), (3, 4), (3, 5), (5, 6), (4, 3)])
@pytest.mark.parametrize("pruned", [0, 0.4])
def test_a_lower_order_scores_as_if_the_file_ended_there(tmp_path, limit, order, pruned):
    random = Random(order)
    seen = random_sentences(random, 25)
    ngrams = random_model(random, seen, order, lambda ngram: random.random() >= pruned)
    model = load(tmp_path, ngrams, order).up_to(limit)
    shorter = {
        ngram: (probability, backoff * (len(ngram) < limit))
        for ngram, (probability, backoff) in ngrams.items()
        if len(ngram) <= limit
    }
    for words in seen + random_sentences(random, 15, WORDS + "?"):
        scores = scores_in_every_bracketing(model, words, random)
        assert scores == pytest.approx([sentence_score(shorter, words)] * 42, abs=1e-4)


@pytest.mark.parametrize("order", ORDERS)
def test_kenlm_agrees_on_the_source_and_on_what_we_compile(tmp_path, order):
    kenlm = pytest.importorskip("kenlm")
    random = Random(order)
    seen = random_sentences(random, 40)
    ngrams = random_model(random, seen, order)
    # KenLM needs every context, but copes with a few missing suffixes, as SRILM leaves them.
    contexts = {ngram[:-1] for ngram in ngrams}
    leaves = [ngram for ngram in ngrams if len(ngram) > 1 and ngram not in contexts]
    for ngram in random.sample(leaves, len(leaves) // 8):
        del ngrams[ngram]
    model = load(tmp_path, ngrams, order)
    oracles = [kenlm.Model(str(path)) for path in (tmp_path / "lm.arpa", model.path)]
    for words in seen + random_sentences(random, 15, WORDS + "?"):
        scores = scores_in_every_bracketing(model, words, random)
        for oracle in oracles:
            expected = oracle.score(" ".join(words)) * math.log(10)
            assert scores == pytest.approx([expected] * 42, abs=1e-4)


@pytest.mark.parametrize("order", ORDERS)
def test_keys_decide_what_a_join_does(tmp_path, order):
    random = Random(order)
    model = load(tmp_path, random_model(random, random_sentences(random, 10), order), order)
    states = [phrase(model, model.word_ids(words))[1] for words in random_sentences(random, 70)]
    changes, results = defaultdict(set), defaultdict(set)
    for left, right in product(states, states):
        change, out = joined(model, (0.0, left), (0.0, right))
        changes[left["right_key"], right["left_key"]].add(change)
        keys = left["left_key"], left["right_key"], right["left_key"], right["right_key"]
        results[keys].add((out["left_key"], out["right_key"], out["estimate"]))
    assert len(changes) < len(results) < len(states) ** 2
    assert {len(found) for found in [*changes.values(), *results.values()]} == {1}


@pytest.mark.parametrize("order", ORDERS)
def test_a_state_is_the_same_however_it_was_built(tmp_path, order):
    random = Random(order)
    seen = random_sentences(random, 25)
    ngrams = random_model(random, seen, order)
    model = load(tmp_path, ngrams, order)
    for words in [words[1:] for words in seen]:
        ids = model.word_ids(words)
        score, whole = phrase(model, ids)
        expected = word_scores(ngrams, words)
        assert score == pytest.approx(sum(expected), abs=1e-4)
        assert whole["estimate"] == pytest.approx(sum(expected[: whole["left_length"]]), abs=1e-4)
        for split in range(len(ids) + 1):
            _, built = joined(model, phrase(model, ids[:split]), phrase(model, ids[split:]))
            for field in ("left_key", "right_key", "left_length", "estimate"):
                assert built[field] == whole[field]


def test_states_keep_only_words_that_can_still_matter(tmp_path):
    listed = ["<unk>", "<s>", "</s>", "a", "b", "c", "d", "a b", "b c", "a b c"]
    model = load(tmp_path, {tuple(ngram.split()): (-1, 0) for ngram in listed}, 5)
    lengths = {}
    for words in ("a b", "b c", "b d a", "d"):
        _, state = phrase(model, model.word_ids(words.split()))
        lengths[words] = state["left_length"], state["right_length"]
    assert lengths == {"a b": (0, 2), "b c": (2, 0), "b d a": (1, 1), "d": (0, 0)}
