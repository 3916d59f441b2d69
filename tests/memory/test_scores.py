"""The kernels that read a memory, against plain twins."""

import itertools
import random
from functools import partial

import numpy as np
import pytest

from btgdecoder import Decoder
from btgdecoder.documents.memory_file import Lesson
from btgdecoder.explaining.forced_btg import BtgDecoder
from btgdecoder.explaining.forced_stack import StackDecoder
from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.features.bigrams import MOST_BIGRAMS, add_row, make_bigrams, row_of
from btgdecoder.memory import aligning, phrases
from btgdecoder.memory.index import LINK, GrowingIndex, word_keys
from btgdecoder.text.source import Source
from oracles import memory as plain

SOURCE = ["总统", "访问", "了", "北京", "火星", "。", "与", "老师"]
TARGET = ["the", "president", "visited", "beijing", "mars", ".", "with", "zebra"]
FLAT = ["reordering={model: flat}", "weights.reordering=null"]
STACK = ["search.algorithm=stack", "reordering={model: distance}", "weights.reordering=null"]


@pytest.fixture(scope="module")
def system():
    return Decoder().system.remembering


def test_the_defaults_are_in_scale_with_all_the_scores_that_choose_words(system):
    def weights_of(*overrides):
        system = Decoder(overrides=["weights.lm=0.5", *overrides]).system.remembering
        return [system.weights[system.layout.names.index(x)] for x in ("close match", "term")]

    table = "weights.translation=[0.5, 0.25, 0.25, 0.25]"
    assert weights_of(*FLAT, table) == weights_of(*FLAT, table, "weights.reordering=9") == [0.5, 30]
    assert weights_of(*FLAT, table, "weights.lm=2.25") == [1, 135]
    assert system.layout.names[9] == "word_choice"
    assert weights_of(table, "weights.reordering=[1, 1, 1.75, 1]") == [1, 30]


def random_memory(rng, size):
    """Its entries, and a view of them in an index that has since grown."""
    entries, index = [], GrowingIndex()
    for _ in range(size + 30):
        source, target = (rng.sample(words, rng.randint(0, 5)) for words in (SOURCE, TARGET))
        links = [(i, j) for i in range(len(source)) for j in range(len(target))]
        links = [(i, j) for i, j in links if rng.random() < (0.7 if i == j else 0.1)]
        entries.append((source, target, links))
        packed = np.array([(i, j, 255, 0) for i, j in links], LINK).tobytes()
        machine = " ".join(rng.choices(TARGET, k=rng.randint(0, 8)))
        index.extend([Lesson(*map(" ".join, (source, target, target)), packed, machine)])
    return entries[:size], index.view._replace(size=size)


def machine_words(view):
    return [lesson.machine_words.split() for lesson in view.lessons[: view.size]]


@pytest.mark.parametrize("seed", range(20))
def test_every_consistent_pair_is_proposed_unless_it_is_rare(system, seed):
    rng = random.Random(seed)
    entries, view = random_memory(rng, 8)  # No more than are sampled.
    words = [word for source, _, _ in rng.sample(entries, 3) for word in source] or SOURCE
    found = system.models.of_kind(phrases.MemoryPhrases)[0].propose(Source(words, memory=view))
    offered = {
        (start, end, tuple(found.cased_words(row))): found.values[row, 1, phrases._SHARE]
        for row, (start, end, *_) in enumerate(found.rows.tolist())
    }
    pairs = plain.phrase_pairs(entries, words, 5)
    assert offered == pytest.approx({pair: pairs[pair] for pair in offered})
    assert all(share < np.log(0.18) for pair, share in pairs.items() if pair not in offered)


@pytest.mark.parametrize("seed", range(10))
def test_the_words_that_a_memory_holds_are_favoured(system, seed):
    def surprisal(word):
        return lexicon.surprisals[max(table.target_ids.ids([word])[0], -1)]

    rng, lexicon = random.Random(seed), system.models.of_kind(phrases.MemoryPhrases)[0].lexicon
    (entries, view), source = random_memory(rng, 30), rng.sample(SOURCE, 5)
    table, found = system.models.table, system.search(Source(source, memory=view), 20)
    chances = lexicon.source_chances[table.source_ids.ids(source)]
    beliefs, relevance = plain.mixture(entries, source, chances)
    say = np.interp(relevance, [0.15, 0.35], [0, 1])
    column, targets = system.layout.names.index("recent words"), [x[1] for x in entries]
    need, ratio = plain.judgement(targets, machine_words(view))
    for index, values in enumerate(found.values):
        words, expected = found.words(index), np.zeros(4)
        for rule in (rule for rule in found.rules(index) if not rule.children):
            phrase, span = words[slice(*rule.target)], slice(*rule.source)
            expected[:2] += relevance * np.array(plain.ngram_scores(targets, phrase, surprisal))
            expected[2] += plain.agreement(entries, source[span], beliefs[span], phrase)
            expected[3] += relevance * len(phrase)
        assert values[column : column + 4] == pytest.approx(say * expected, abs=1e-4)
        new_pairs = sum(rule.kind == "proposed" for rule in found.rules(index))
        needed = need * expected[2], need * new_pairs, ratio * len(words)
        assert values[column + 5 : column + 8] == pytest.approx(say**2 * np.array(needed), abs=1e-4)


@pytest.mark.parametrize(("overrides", "forced"), [(FLAT, BtgDecoder), (STACK, StackDecoder)])
def test_bigrams_count_within_phrases_and_across_them(overrides, forced):
    system, seen = Decoder(overrides=overrides).system.remembering, 0
    lexicon = system.models.of_kind(phrases.MemoryPhrases)[0].lexicon
    columns = slice(system.layout.names.index("added words"), -1)
    for rng in map(random.Random, range(10)):
        (entries, view), words = random_memory(rng, 30), rng.choices(SOURCE, k=5)
        source, machine = Source(words, memory=view), machine_words(view)
        chances = lexicon.source_chances[system.models.table.source_ids.ids(words)]
        say = np.interp(plain.mixture(entries, words, chances)[1], [0.15, 0.35], [0, 1])
        need, _ = plain.judgement([x[1] for x in entries], machine)
        near = plain.neighbours([x[0] for x in entries], words, chances)
        score = partial(plain.neighbour_scores, entries, machine, near, need, words)
        found = system._pool.value.search(source, 20)
        assert (np.diff(found.totals) < 1e-4).all()  # The search itself counted them.
        for index, values in enumerate(found.values):
            text = found.words(index)
            alone = sum(score([word]) for word in text)[:2] * [1, need]
            joined = sum((score(list(x)) for x in itertools.pairwise(text)), np.zeros(3))
            assert values[columns] == pytest.approx(say**2 * np.append(alone, joined), abs=1e-4)
        explained = forced(Phrasebook(system), source, found.words(0)).largest_block()
        assert explained.features[columns] == pytest.approx(found.values[0, columns])
        seen += found.values[:, columns].any(axis=0)
    assert seen.all()


def test_a_full_table_of_bigrams_takes_no_more():
    table, words = make_bigrams(1), range(MOST_BIGRAMS + 5)
    expected = [*range(1, MOST_BIGRAMS + 1), 0, 0, 0, 0, 0]
    assert [add_row(table, word, 7) for word in words] == expected
    assert [row_of(table, word, 7) for word in words] == expected


@pytest.mark.parametrize("seed", range(5))
def test_meetings_are_counted(seed):
    entries, view = random_memory(random.Random(seed), 15)
    dice = aligning._meetings(view.pinned, word_keys(SOURCE), word_keys(TARGET), view.size)
    for (i, j), value in np.ndenumerate(dice):
        held = np.array(
            [(SOURCE[i] in source, TARGET[j] in target) for source, target, _ in entries]
        )
        assert value == pytest.approx(2 * held.all(axis=1).sum() / (held.sum() + 1))
