"""What the tests of both searches' forced decoding ask, and of which table."""

from dataclasses import replace

import numpy as np
import pytest

from btgdecoder.explaining.derivation import Derivation
from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.explaining.verdict import forced_decoder, judge
from btgdecoder.text.source import Source
from oracles import ngrams
from oracles.btg import TOLERANCE, random_sentence


def force(system, source, text, within_limits=False):
    decoder = forced_decoder(Phrasebook(system), source, text.split())
    block = decoder.largest_block(within_limits=within_limits)
    return block if block and decoder.is_whole(block) else None


def verdict_on(system, source, text):
    output = Derivation.of(system.search(source), 0)
    return judge(Phrasebook(system), source, [output], text.split())


def sample(rng, texts, size):
    return [str(text) for text in rng.permutation(list(texts))[:size]]


def shuffled(rng, texts):
    return [" ".join(rng.permutation(text.split())) for text in texts]


def check_limits_and_constraints(made, settings, constraints, rng):
    """Within limits, forcing finds just the search's strings, with the search's totals."""
    removed = 0
    system = made.system.with_search(**settings)
    for _ in range(3):
        free = Source(random_sentence(rng, 5))
        source = replace(free, **constraints)
        found = system.search(source, 10_000)
        expected = dict(zip(found.texts, found.totals))
        assert len(expected) < 10_000
        for text in sample(rng, expected, 8) + sample(rng, made.system.search(free, 99).texts, 8):
            forced = force(system, source, text, within_limits=True)
            assert (forced and forced.total) == pytest.approx(expected.get(text), abs=TOLERANCE)
            removed += forced is None
    assert removed


def write_letters(folder):
    """A to D translate as a to d; A also, and worse, as x."""
    entries = [f"{word.upper()} ||| {word} ||| 1" for word in "abcd"] + ["A ||| x ||| 0.01"]
    (folder / "table").write_text("\n".join(entries))
    model = ngrams.random_model(np.random.default_rng(0), [tuple("abcdx")], 2)
    (folder / "lm").write_text(ngrams.format_arpa(model, 2))
    return (folder / "table",), (folder / "lm",)
