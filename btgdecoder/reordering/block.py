"""A block as its classifiers see it, and their contract.

A classifier has one score, ln P(order), which depends on two blocks. It keeps each block's state
in a row of its scratch arrays. Its module, `<kind>/part.py`, has:

    load(model)                     checks `model.parts[kind]` (ValueError if unfit); prepares it
    absent()                        tiny parameters of the same Numba type, for a system without it
    make_part(parameters, capacity) adds scratch space

and these kernels, which allocate nothing. Word ids are the model's own, and `words` is the
sentence. `blocks` is already filled in for every row named, and `left` is first in the source.

    read_sentence(part, words)
    start_block(part, blocks, block, words, target)    a phrase; `target` may be empty
    compose(part, blocks, block, left, right, order)
    logit(part, blocks, words, left, right)            ln P(inverted) - ln P(straight)
"""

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
