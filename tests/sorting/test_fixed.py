from collections import Counter

import numpy as np
import pytest

from btgdecoder.sorting.fixed import (
    MAX_SUM,
    FixedRun,
    between,
    partition,
    read_runs,
    sum_by_key,
    transpose,
    write_run,
)


def skewed_rows(seed, count):
    """Two key columns and a count. Most rows begin with 0."""
    random = np.random.default_rng(seed)
    columns = random.geometric(0.9, count) - 1, random.integers(0, 300, count), np.ones(count)
    return np.stack(columns, axis=1).astype(np.uint32)


@pytest.mark.parametrize("key_width", [0, 1, 2])
@pytest.mark.parametrize("count", [0, 1, 1000])
def test_rows_are_summed_by_key(key_width, count):
    rows = skewed_rows(1, count)
    sums, places = sum_by_key(rows, key_width)
    expected = Counter(tuple(row[:key_width]) for row in rows.tolist())
    assert [(tuple(row[:key_width]), row[-1]) for row in sums.tolist()] == sorted(expected.items())
    np.testing.assert_array_equal(sums[places.ravel(), :key_width], rows[:, :key_width])


def test_sums_do_not_wrap():
    rows = np.array([[0, 2**31], [0, 1], [1, 2**31], [1, 2**31]], np.uint32)
    assert sum_by_key(rows, 1)[0].tolist() == [[0, 2**31 + 1], [1, MAX_SUM]]


@pytest.mark.parametrize("size", [5, 200, 10**6])
def test_shards_are_bounded_however_skewed_the_keys(tmp_path, size):
    runs = [
        write_run(tmp_path / f"{i}", sum_by_key(skewed_rows(i, 200 * i), 2)[0]) for i in range(5)
    ]
    cuts = partition(runs, 2, size)
    shards = [read_runs(list(map(FixedRun.piece, runs, a, b))) for a, b in zip(cuts.T, cuts.T[1:])]
    assert all(0 < len(shard) <= size + len(runs) for shard in shards)
    merged = [write_run(tmp_path / f"m{i}", sum_by_key(s, 2)[0]) for i, s in enumerate(shards)]
    whole = sum_by_key(read_runs(runs), 2)[0].tolist()
    assert read_runs(merged).tolist() == whole

    for low, high in ([], []), ([0], [0]), ([1], [9]), ([0, 17], [1, 40]):
        expected = [row for row in whole if low <= row[: len(low)] <= high]
        assert read_runs(between(merged, low, high)).tolist() == expected

    echoes = [write_run(tmp_path / f"e{i}", shard) for i, shard in enumerate(shards)]
    for i, run in enumerate(runs):
        np.testing.assert_array_equal(read_runs(transpose(cuts, echoes, i)), read_runs([run]))


def test_offsets_past_two_to_the_32_work(tmp_path):
    """The file begins with a hole, which reads as rows of 0."""
    far = 2**32 + 3
    with open(tmp_path / "run", "wb") as file:
        file.seek(4 * far)
        file.write(np.array([5, 6, 7], np.uint32).tobytes())
    run = FixedRun(tmp_path / "run", 1, 0, far + 3)
    assert read_runs(between([run], [6], [9])).tolist() == [[6], [7]]
    assert partition([run], 1, 2**36)[0, -1] == far + 3
