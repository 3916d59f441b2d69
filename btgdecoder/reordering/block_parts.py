"""What the search tells a reordering model, and the contract of a model's parts.

A model is made of parts. Each kind of part has a module `<kind>/part.py` with:

    Part                       a named tuple of its parameters and one thread's scratch arrays
    load(model) -> Weights     checks `model.parts[kind]` (ValueError if unfit) and prepares it
    absent() -> Weights        tiny parameters of the same Numba type, for a system without it
    make_part(weights, room)   adds scratch space; called per thread, and when `Room` grows

and these kernels, which allocate nothing and may get the part by reference. Word ids are the
model's own (see `model.py`); `words` is the sentence's int32 array of them.

    read_sentence(part, words)

A *block part* (maxent, autoencoder) has one score, ln P(order), which depends on the two blocks.
It keeps each block's state in row `block` of its scratch arrays. `blocks` is an array of BLOCK,
already filled in for every row named, and `left` always precedes `right` in the source.

    start_block(part, blocks, block, words, target)    a phrase; `target` may be empty
    compose(part, blocks, block, left, right, order)
    logit(part, blocks, words, left, right) -> float   ln P(inverted) - ln P(straight)

A *span part* (encoder) has any number of scores, which never depend on how a block was built.

    score_count(weights) -> int                        in Python
    read_words(part, weights, model, words)            in Python: stores what the part needs of
                                                       the spellings, before `read_sentence`
    merge_scores(part, start, split, end, out)         sets float32 out[order, score]
    phrase_scores(part, start, end, target, out)       sets float32 out[score]

It is asked about spans up to `Room.width` words wide and about any merge that starts at 0.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

NO_WORD = -1

BLOCK = np.dtype(
    [
        ("start", np.int32),
        ("end", np.int32),
        # The target side's boundary words, or NO_WORD if it is empty.
        ("first", np.int32),
        ("last", np.int32),
    ],
    align=True,
)


class Room(NamedTuple):
    """The most that a part's scratch arrays must hold. Use np.empty: untouched rows are free."""

    words: int
    width: int
    blocks: int
    phrase_words: int  # On either side of a phrase.
