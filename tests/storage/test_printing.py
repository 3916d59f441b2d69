import random

import numpy as np
import pytest

from btgdecoder.storage import printing


def printed(put, *arguments):
    buffer = np.zeros(printing.MAX_NUMBER_BYTES + 1, np.uint8)
    return buffer[1 : put(buffer, 1, *arguments)].tobytes().decode()


@pytest.mark.parametrize("digits", [1, 6, 8])
def test_floats_are_written_as_printf_writes_them(digits):
    rng = random.Random(digits)
    values = [0.0, 1.0, -99.0, 0.1, 1e-4, 1e-5, 0.9999999999, 999999.9, 1e6, 1e-100, 1 / 3]
    values += [rng.uniform(-1, 1) * 10 ** rng.randint(-12, 12) for _ in range(3000)]
    for value in values:
        assert printed(printing.put_float, value, digits) == f"{value:.{digits}g}"


def test_integers():
    for value in [0, 9, 10, 99, 100, 2**31, 2**63 - 1]:
        assert printed(printing.put_integer, value) == str(value)


def test_words():
    words = ["a", "", "的", "word"]
    spellings = printing.spell(words)
    assert [printed(printing.put_word, spellings, word) for word in range(4)] == words
