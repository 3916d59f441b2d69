"""What the tests of both searches' forced decoding ask, and of which table."""

import numpy as np

from btgdecoder.explaining.derivation import Derivation
from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.explaining.verdict import forced_decoder, judge
from oracles import ngrams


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


def write_letters(folder):
    """A to D translate as a to d; A also, and worse, as x."""
    entries = [f"{word.upper()} ||| {word} ||| 1" for word in "abcd"] + ["A ||| x ||| 0.01"]
    (folder / "table").write_text("\n".join(entries))
    model = ngrams.random_model(np.random.default_rng(0), [tuple("abcdx")], 2)
    (folder / "lm").write_text(ngrams.format_arpa(model, 2))
    return folder / "table", folder / "lm"
