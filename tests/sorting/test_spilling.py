import random
import sys
from collections import Counter
from os.path import commonprefix

import numpy as np
import pytest

from btgdecoder.errors import InputError
from btgdecoder.resources import INTERPRETER, Resources
from btgdecoder.sorting import spilling
from btgdecoder.sorting.ragged import Ragged, starts_of
from btgdecoder.sorting.rows import sort_rows
from btgdecoder.sorting.spilling import OnDisk, RaggedRun, Range, cut_runs, read_range, write_run
from btgdecoder.sorting.tally import add_up, hand_in


def ragged(rows):
    values = np.array([value for row in rows for value in row], np.int32)
    return Ragged(values, starts_of(np.array(list(map(len, rows)), np.int64)))


def listed(rows):
    return [rows.row(number) for number in range(len(rows.lengths))]


def random_rows(rng, count, values=(-(2**31), -1, 0, 1, 2**31 - 1)):
    return [rng.choices(values, k=rng.randint(1, 4)) for _ in range(count)]


@pytest.mark.parametrize("count", [0, 1, 2, 30, 2000])
def test_rows_sort_as_lists_do(count):
    rows = random_rows(random.Random(count), count)
    order, shared = sort_rows(ragged(rows))
    expected = sorted(rows)
    assert sorted(order) == list(range(count))
    assert [rows[number] for number in order] == expected
    assert shared.tolist() == [len(commonprefix(two)) for two in zip([[], *expected], expected)]


def test_ranges_are_even_although_most_rows_begin_with_one_word(tmp_path):
    rng, runs, everything = random.Random(0), [], []
    for number in range(8):
        rows = [[rng.random() < 0.1, *row] for row in random_rows(rng, 3000, range(1000))]
        details = np.array(list(map(sum, rows)))
        order = sort_rows(ragged(rows)).order
        runs.append(write_run(tmp_path / str(number), ragged(rows), details, order))
        everything += rows
    size, seen = 200_000, []
    ranges = cut_runs(runs, size)
    for wanted in ranges:
        rows, details, _ = read_range(runs, wanted)
        assert 0.8 * size < spilling.size_of(rows.values, details) < 1.1 * size
        assert details.tolist() == list(map(sum, listed(rows)))
        seen += sorted(listed(rows))
    assert seen == sorted(everything)


def test_each_shard_gets_back_the_totals_of_its_keys_even_past_32_bits(tmp_path):
    rng, handed_in, shards, totals = random.Random(1), [], [], Counter()
    for number, (count, most) in enumerate([(200, 1), (0, 1), (50, 127), (300, 2**31 - 1)]):
        keys, counts = random_rows(rng, count), [rng.choice([0, most]) for _ in range(count)]
        column = np.array(counts, np.int64)[:, None]
        handed_in.append(hand_in(tmp_path / str(number), ragged(keys), column))
        shards.append(keys)
        for key, count in zip(keys, counts):
            totals[tuple(key)] += count
    tally = add_up(handed_in, 2000, Resources(2), "Adding")
    assert len(tally.answers) > 5 and max(totals.values()) > 2**32
    for number, keys in enumerate(shards):
        assert tally.totals(number)[:, 0].tolist() == [totals[tuple(key)] for key in keys]
    tally.remove()
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files")
def test_a_run_is_read_past_32_bits(tmp_path):
    far = 2**32 + 5
    np.memmap(tmp_path / "values", np.int32, "w+", shape=far + 4)[far:] = 1, 2, 3, 4
    values = OnDisk(tmp_path / "values", 0, np.dtype(np.int32), (far + 4,))
    rest = spilling.spill(tmp_path / "rest", [far + np.array([0, 1, 3, 4]), np.arange(3)])
    rows, details, _ = read_range([RaggedRun(values, *rest)], Range(0, [1], [4]))
    assert (listed(rows), details.tolist()) == ([[2, 3], [4]], [1, 2])


@pytest.mark.parametrize("threads", [1, 2, 128])
@pytest.mark.parametrize("total", [1 << 20, 1 << 32, 1 << 40])
def test_the_shards_in_hand_fit_in_memory(threads, total):
    fitted, size = spilling.plan_shards(Resources(threads, 4 << 30), total, 3, 1 << 30, "work")
    assert 1 <= fitted.threads <= threads and size > 0
    assert INTERPRETER + (1 << 30) + fitted.threads * 3 * size < 4 << 30


def test_too_little_memory_is_refused_with_what_would_do():
    with pytest.raises(InputError, match="--memory 400M"):
        spilling.plan_shards(Resources(2, 300 << 20), 1, 3, 0, "work")
    assert spilling.plan_shards(Resources(2, 400 << 20), 1, 3, 0, "work")[1] > 0
