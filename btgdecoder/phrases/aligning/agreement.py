"""Training both directions together, by incremental expectation maximisation.

Every two words of a sentence pair have a *share* of a link, which is large only if both directions
believe in it (Liang, Taskar and Klein, 2006). The models are the sums of those shares. A batch's
own are taken out before it is aligned again, so that a rare word cannot vouch for itself (Wang et
al., 2015). Such a word leans on those that begin or end alike.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.hashing import slot_of
from btgdecoder.kernels.instructions import prefetch
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.phrases.aligning import pair_counts
from btgdecoder.phrases.aligning.hmm import (
    FAR,
    FIRST,
    REACH,
    Trellis,
    forward_backward,
    make_trellis,
)
from btgdecoder.phrases.aligning.pair_counts import key_of
from btgdecoder.sorting.ragged import starts_of, take_spans
from btgdecoder.text.corpus import Text
from btgdecoder.text.writing import UNSPACED_LETTER

MAX_WORDS = 1000
PASSES = 5  # In the first, all jumps are alike, as in IBM's model 1.
_BATCHES, _PIECES = 16, 8  # Threads share out a batch's pieces, and so change no result.

WHOLE = 255  # A share is a byte.
LINKED = 50  # The least share of a link.
AGREEMENT = 0.7  # Of a share, the part that is the product of two posteriors, not their mean.
PRIOR, UNLINKED_PRIOR, TWIN_PRIOR = 3e-4, 0.05, 1.0  # Links that are taken as seen.
AFFIX_PRIOR = 3.0  # Likewise, shared out as words that begin alike would, and again for endings.
DAMPING = 0.7  # How quickly a word that draws more than one link is made less attractive.
_FAR_POSITIONS = 16  # About how many the long jumps are spread over.
_PREFIX, _SUFFIX = 4, 3

SOURCE, TARGET = 0, 1
WORD, FORMS = 0, 3  # A word is counted as itself, as its beginning and as its ending.


class Side(NamedTuple):
    words: np.ndarray
    starts: np.ndarray
    forms: np.ndarray  # [word id, form]: ids that no other form has.
    twins: np.ndarray  # By word id: the other side's id for the same spelling, or -1.
    linked: np.ndarray  # By form's id: the sum of its shares.
    unlinked: np.ndarray  # By word id: how often it comes from nothing.
    own_unlinked: np.ndarray  # By position in the corpus, as is the next.
    appeal: np.ndarray


class Hmms(NamedTuple):
    sides: tuple[Side, Side]
    shares: np.ndarray  # For each sentence pair, [source position, target position].
    share_starts: np.ndarray
    pairs: np.ndarray
    jumps: np.ndarray  # By the side that is explained.


def is_usable(*lengths: np.ndarray) -> np.ndarray:
    return (np.minimum(*lengths) > 0) & (np.maximum(*lengths) <= MAX_WORDS)


def find_links(
    source: Text, target: Text, seed: int, threads: int, step: Callable[[], object]
) -> tuple[np.ndarray, np.ndarray]:
    """As an AlignedCorpus has them, and their starts. `step` is called after each pass."""
    model, room = make_model(source, target), 0
    cells = np.diff(model.share_starts)
    most = pair_counts.most_slots(len(source.words) + len(target.words))
    usable = np.random.default_rng(seed).permutation(np.flatnonzero(cells))
    batches = [np.sort(batch) for batch in np.array_split(usable, _BATCHES) if len(batch)]
    with ThreadPoolExecutor(threads) as pool:
        for done in range(PASSES):
            jumps = np.zeros_like(model.jumps)
            for batch in batches:
                count_links(model, batch, -1, room)
                pieces = np.array_split(batch, min(_PIECES, cells[batch].sum() // 20_000 + 1))
                jumps += sum(pool.map(partial(realign, model, done > 0), pieces))
                while len(batch):
                    counted, room = count_links(model, batch, 1, room)
                    if len(batch := batch[counted:]):
                        wanted = FORMS * cells[batch[0]]
                        pairs, room = pair_counts.with_room(model.pairs, wanted, most)
                        model = model._replace(pairs=pairs)
            model.jumps[:] = _jump_weights(jumps)
            step()
    places = np.flatnonzero(np.greater_equal(model.shares, LINKED, out=model.shares.view(bool)))
    starts = np.searchsorted(places, model.share_starts)
    places -= np.repeat(model.share_starts[:-1], np.diff(starts))
    links = np.divmod(places, np.repeat(target.lengths, np.diff(starts)))
    return np.stack(links, axis=1, dtype=np.int32), starts


def make_model(source: Text, target: Text) -> Hmms:
    starts = starts_of(source.lengths * target.lengths * is_usable(source.lengths, target.lengths))
    source, target = _with_own_words(source), _with_own_words(target)
    sides = _make_side(source, target.vocabulary), _make_side(target, source.vocabulary)
    shares, pairs = np.zeros(starts[-1], np.uint8), np.zeros(1, pair_counts.PAIR)
    return Hmms(sides, shares, starts, pairs, np.ones((2, FAR + 1), np.float32))


def _with_own_words(text: Text) -> Text:
    """A part of a corpus comes with the vocabulary of the whole."""
    is_used = np.bincount(text.words, minlength=len(text.vocabulary)) > 0
    ids = np.cumsum(is_used, dtype=np.int32) - 1
    return Text(list(compress(text.vocabulary, is_used)), ids[text.words], text.starts)


def _make_side(text: Text, others: Sequence[str]) -> Side:
    ids, other_ids = dict[tuple[int, str], int](), {word: n for n, word in enumerate(others)}
    forms = [
        ids.setdefault(x, len(ids)) for word in text.vocabulary for x in enumerate(_forms(word))
    ]
    return Side(
        text.words,
        np.array(text.starts),
        np.array(forms, np.int32).reshape(-1, FORMS),
        np.array([other_ids.get(word, -1) for word in text.vocabulary], np.int32),
        np.zeros(len(ids), np.int64),
        np.zeros(len(text.vocabulary)),
        np.zeros(len(text.words), np.float32),
        np.ones(len(text.words), np.float32),
    )


def _forms(word: str) -> tuple[str, str, str]:
    if UNSPACED_LETTER.match(word):
        return word, word[0], word[-1]
    return (word, word[:_PREFIX], word[-_SUFFIX:]) if word[0].isalpha() else (word, word, word)


def _jump_weights(counts: np.ndarray) -> np.ndarray:
    """A tiny corpus is taken to keep its order."""
    weights = np.maximum(counts, 0) + 10 / (1 + np.abs(np.arange(FAR + 1) - REACH - 1)) ** 1.5
    weights[:, FAR] /= _FAR_POSITIONS
    return weights / weights.sum(axis=1, keepdims=True)


@inner
def count_links(whole: Hmms, sentences: np.ndarray, sign: int, room: int) -> tuple[int, int]:
    """Add or take away their shares. Returns for how many there was room, and the room left."""
    model = by_reference(whole)
    source, target = model.sides[SOURCE], model.sides[TARGET]
    for done, sentence in enumerate(sentences):
        cell = model.share_starts[sentence]
        if sign > 0 and FORMS * (model.share_starts[sentence + 1] - cell) > room:
            return done, room
        for f in source.words[source.starts[sentence] : source.starts[sentence + 1]]:
            for e in target.words[target.starts[sentence] : target.starts[sentence + 1]]:
                share, cell = sign * model.shares[cell], cell + 1
                for form in range(FORMS if share else 0):
                    ids = source.forms[f, form], target.forms[e, form]
                    room -= pair_counts.add(model.pairs, key_of(ids[0], ids[1]), share)
                    source.linked[ids[0]] += share
                    target.linked[ids[1]] += share
        for side in (source, target):
            for position in range(side.starts[sentence], side.starts[sentence + 1]):
                side.unlinked[side.words[position]] += sign * side.own_unlinked[position]
    return len(sentences), room


def realign(model: Hmms, damps: bool, sentences: np.ndarray) -> np.ndarray:
    """Give these pairs new shares, and count their jumps. Of the model, only theirs changes."""
    lengths = [side.starts[sentences + 1] - side.starts[sentences] for side in model.sides]
    longest = int(np.max(lengths, initial=0))
    trellises = make_trellis(longest), make_trellis(longest)
    _realign(model, trellises, sentences, damps, np.empty((2, longest, 2 * FORMS), np.float32))
    jumps = np.empty_like(model.jumps)
    for own, (side, trellis) in enumerate(zip(model.sides, trellises)):
        jumps[own, :FAR] = model.jumps[own, :FAR] * trellis.jump_sums.sum(axis=1)
        unlinked = take_spans(side.own_unlinked, side.starts[sentences], lengths[own]).values
        jumps[own, FAR] = len(sentences) + np.sum(1 - unlinked) - jumps[own, :FAR].sum()
    return jumps


@inner
def _realign(
    whole: Hmms,
    trellises: tuple[Trellis, Trellis],
    sentences: np.ndarray,
    damps: bool,
    factors: np.ndarray,
) -> None:
    model = by_reference(whole)
    source, target = model.sides[SOURCE], model.sides[TARGET]
    for sentence in sentences:
        fs = source.words[source.starts[sentence] : source.starts[sentence + 1]]
        es = target.words[target.starts[sentence] : target.starts[sentence + 1]]
        _read_side(source, target, sentence, trellises[SOURCE], factors[SOURCE])
        _read_side(target, source, sentence, trellises[TARGET], factors[TARGET])
        _set_emissions(model, fs, es, factors, trellises)
        forward_backward(trellises[SOURCE], model.jumps[SOURCE], len(fs), len(es))
        forward_backward(trellises[TARGET], model.jumps[TARGET], len(es), len(fs))
        shares = model.shares[model.share_starts[sentence] :]
        for i in range(len(fs)):
            for j in range(len(es)):
                a = trellises[SOURCE].posteriors[i, FIRST + j]
                b = trellises[TARGET].posteriors[j, FIRST + i]
                share = AGREEMENT * a * b + (1 - AGREEMENT) * (a + b) / 2
                shares[i * len(es) + j] = int(WHOLE * share + 0.5)
        _update_side(source, target, sentence, trellises[SOURCE].posteriors, damps)
        _update_side(target, source, sentence, trellises[TARGET].posteriors, damps)


@inlined
def _read_side(side: Side, other: Side, sentence: int, trellis: Trellis, out: np.ndarray) -> None:
    """By position: each form's factor when the word is given, and then when it is explained."""
    first = side.starts[sentence]
    for position in range(side.starts[sentence + 1] - first):
        word = side.words[first + position]
        linked = side.linked[side.forms[word, WORD]] / WHOLE
        given = side.appeal[first + position] / (linked + PRIOR * len(other.forms))
        out[position, WORD] = given
        for form in range(WORD + 1, FORMS):
            alike = side.linked[side.forms[word, form]] / WHOLE
            out[position, form] = given * AFFIX_PRIOR / (alike + AFFIX_PRIOR)
            out[position, FORMS + form] = (linked + 1) / (alike + 1)
        unlinked = side.unlinked[word] + UNLINKED_PRIOR
        trellis.unlinked[position] = unlinked / (len(side.words) + UNLINKED_PRIOR * len(side.forms))


@inlined
def _set_emissions(
    model: Hmms,
    fs: np.ndarray,
    es: np.ndarray,
    factors: np.ndarray,
    trellises: tuple[Trellis, Trellis],
) -> None:
    source, target_forms, pairs = model.sides[SOURCE], model.sides[TARGET].forms, model.pairs
    of_source, of_target = trellises[SOURCE].emissions, trellises[TARGET].emissions
    for i, f in enumerate(fs):
        of_f, forms, twin = factors[SOURCE, i], source.forms[f], source.twins[f]
        for e in es:
            for form in range(FORMS):
                prefetch(pairs, slot_of(key_of(forms[form], target_forms[e, form]), pairs))
        for j, e in enumerate(es):
            count = _count(pairs, forms[WORD], target_forms[e, WORD])
            count, of_e = count + PRIOR + TWIN_PRIOR * (e == twin), factors[TARGET, j]
            f_given_e, e_given_f = count * of_e[WORD], count * of_f[WORD]
            for form in range(WORD + 1, FORMS):
                count = _count(pairs, forms[form], target_forms[e, form])
                f_given_e += count * of_e[form] * of_f[FORMS + form]
                e_given_f += count * of_f[form] * of_e[FORMS + form]
            of_source[i, FIRST + j], of_target[j, FIRST + i] = f_given_e, e_given_f


@inlined
def _count(pairs: np.ndarray, source: int, target: int) -> float:
    return pair_counts.find(pairs, key_of(source, target))["count"] * (1 / WHOLE)


@inlined
def _update_side(
    side: Side, other: Side, sentence: int, posteriors: np.ndarray, damps: bool
) -> None:
    """From the posteriors of the direction that explains `side`."""
    own = side.own_unlinked[side.starts[sentence] : side.starts[sentence + 1]]
    appeal = other.appeal[other.starts[sentence] : other.starts[sentence + 1]]
    for word in range(len(own)):
        own[word] = max(1 - posteriors[word][FIRST : FIRST + len(appeal)].sum(), 0)
    for position in range(len(appeal) if damps else 0):
        links = 0.0
        for word in range(len(own)):
            links += posteriors[word, FIRST + position]
        appeal[position] = min(appeal[position] * (1.1 / (links + 0.1)) ** DAMPING, 1)
