"""A memory's words in flat arrays, with each n-gram chained to its last occurrence before.

These are LZ77's hash chains. Adding an entry touches only its own words, and a chain meets the
newest evidence first. Nothing is ever changed, so a reader needs no lock: it skips what lies past
the end that it knows.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from btgdecoder.documents.memory_file import Lesson
from btgdecoder.kernels import inlined, inner, slicing
from btgdecoder.kernels.hashing import mix
from btgdecoder.kernels.pointers import pin
from btgdecoder.lm.probing import hash_word

SOURCE_ORDER, TARGET_ORDER = 3, 2
SAMPLE = 8  # The occurrences of an n-gram that are read: its newest.
NOWHERE = 0  # Position 0 holds no word. Nor does the one after each entry: their keys are 0.
UNLINKED = 255
_SPACE, _NEWLINE = b" \n"

LINK = np.dtype([(name, np.uint8) for name in ("source", "target", "trust", "firmness")])
TOKEN = np.dtype(
    [
        ("key", np.uint64),
        ("entry", np.int32),
        *((name, np.uint8) for name in ("first_link", "last_link", "trust", "firmness")),
    ]
)


class Chains(NamedTuple):
    """Of one side."""

    tokens: np.ndarray
    starts: np.ndarray  # By entry, and one more.
    newest: np.ndarray  # [order - 1, slot]: where the last n-gram that hashes there starts,
    earlier: np.ndarray  # [order - 1, position]: and where the one before it does.


class Index(NamedTuple):
    source: Chains
    target: Chains
    machine: Chains  # The system's own translations, which are never looked up.


class Snapshot(NamedTuple):
    """A memory as it was when it had `size` entries."""

    pinned: Any  # An Index.
    lessons: list[Lesson]
    size: int
    repair: Sequence[tuple[str, str, int]] = ()  # For the sentence that carries this view.


class GrowingIndex:
    """For one writer at a time."""

    def __init__(self) -> None:
        sides = (_chains(order, 0, 0) for order in (SOURCE_ORDER, TARGET_ORDER, 0))
        self.view = Snapshot(pin(Index(*sides)), [], 0)

    def extend(self, lessons: list[Lesson]) -> None:
        if not lessons:
            return
        pinned, known, size, _ = self.view
        sources, targets, _, links, machine = zip(*lessons)
        texts = [
            np.frombuffer("\n".join([*side, ""]).encode(), np.uint8)
            for side in (sources, targets, machine)
        ]
        index, total = pinned.fields, size + len(lessons)
        # A word ends at a space or a newline, and so does an entry. NumPy counts fastest.
        ends = [
            int(side.starts[size] + np.count_nonzero(text <= _SPACE)) + len(lessons) + SOURCE_ORDER
            for side, text in zip(index, texts)
        ]
        is_full = any(end > len(side.tokens) for side, end in zip(index, ends))
        if is_full or total >= len(index.source.starts):
            larger = [_enlarged(side, size, end, total) for side, end in zip(index, ends)]
            pinned = pin(index := Index(*larger))
        for side, text in zip(index, texts):
            _add_words(side, text, size)
            _chain(side, 0 if pinned is not self.view.pinned else size, total)
        counts = np.fromiter(map(len, links), np.int64, len(links)) // LINK.itemsize
        _add_links(pinned, np.frombuffer(b"".join(links), LINK, counts.sum()), counts, size)
        known += lessons
        self.view = Snapshot(pinned, known, total)


def word_keys(words: Sequence[str], letters: int = 0) -> np.ndarray:
    """Of each word, or of its first `letters`."""
    keys = np.empty(len(words), np.uint64)
    text = "\n".join([*words, ""]).encode(errors="surrogatepass")
    _hash_lines(np.frombuffer(text, np.uint8), letters, keys)
    return keys


def _chains(order: int, tokens: int, entries: int) -> Chains:
    starts = np.ones(entries + 1, np.int32)
    newest = np.zeros((order, 1 << (tokens // 4).bit_length()), np.int32)
    return Chains(np.zeros(tokens + 1, TOKEN), starts, newest, np.zeros((order, tokens), np.int32))


def _enlarged(side: Chains, size: int, tokens: int, entries: int) -> Chains:
    """With room to double, but not yet chained."""
    larger = _chains(len(side.newest), 2 * tokens, 2 * entries)
    larger.tokens[: side.starts[size]] = side.tokens[: side.starts[size]]
    larger.starts[: size + 1] = side.starts[: size + 1]
    return larger


@slicing
def tokens_of(side: Chains, entry: int) -> np.ndarray:
    return side.tokens[side.starts[entry] : side.starts[entry + 1] - 1]


@inlined
def newest_of(side: Chains, keys: np.ndarray, start: int, length: int, size: int) -> int:
    """Where `keys[start : start + length]` last occurs in the first `size` entries, or NOWHERE."""
    key = np.uint64(0)
    for offset in range(length):
        key = mix(key, keys[start + offset])
    place = side.newest[length - 1, key & np.uint64(side.newest.shape[1] - 1)]
    while place >= side.starts[size]:
        place = side.earlier[length - 1, place]
    return _first_true(side, keys, start, length, place)


@inlined
def older_of(side: Chains, keys: np.ndarray, start: int, length: int, place: int) -> int:
    return _first_true(side, keys, start, length, side.earlier[length - 1, place])


@inlined
def _first_true(side: Chains, keys: np.ndarray, start: int, length: int, place: int) -> int:
    """A chain also holds the other n-grams of its slot."""
    while place != NOWHERE:
        same = 0
        while same < length and side.tokens[place + same].key == keys[start + same]:
            same += 1
        if same == length:
            break
        place = side.earlier[length - 1, place]
    return place


@inlined
def _key(text: np.ndarray, start: int, end: int) -> np.uint64:
    return hash_word(text, start, end) | np.uint64(1 << 63)


@inner
def _hash_lines(text: np.ndarray, letters: int, keys: np.ndarray) -> None:
    start = 0
    for word in range(len(keys)):
        end = cut = start
        count = 0
        while text[end] != _NEWLINE:
            count += text[end] & 0xC0 != 0x80  # Not a later byte of one letter.
            end += 1
            cut = end if count <= letters or not letters else cut
        keys[word], start = _key(text, start, cut), end + 1


@inner
def _add_words(side: Chains, text: np.ndarray, entry: int) -> None:
    place, start = side.starts[entry], 0
    for end in range(len(text)):
        if text[end] != _SPACE and text[end] != _NEWLINE:
            continue
        if end > start:
            token = side.tokens[place]
            token.key, token.entry, token.first_link = _key(text, start, end), entry, UNLINKED
            place += 1
        if text[end] == _NEWLINE and entry + 1 < len(side.starts):
            place, entry = place + 1, entry + 1
            side.starts[entry] = place
        start = end + 1


@inner
def _chain(side: Chains, first: int, end: int) -> None:
    for order in range(len(side.newest)):
        newest, earlier = side.newest[order], side.earlier[order]
        for place in range(side.starts[first], side.starts[end]):
            key, is_whole = np.uint64(0), True
            for offset in range(order + 1):
                is_whole &= side.tokens[place + offset].key != 0
                key = mix(key, side.tokens[place + offset].key)
            if is_whole:
                slot = key & np.uint64(len(newest) - 1)
                earlier[place] = newest[slot]
                newest[slot] = place


@inner
def _add_links(index: Index, links: np.ndarray, counts: np.ndarray, entry: int) -> None:
    source, target, first = index.source, index.target, 0
    for count in counts:
        for link in links[first : first + count]:
            one, other = source.starts[entry] + link.source, target.starts[entry] + link.target
            if one + 1 < source.starts[entry + 1] and other + 1 < target.starts[entry + 1]:
                _add_link(source.tokens[one], link.target, link)
                _add_link(target.tokens[other], link.source, link)
        first, entry = first + count, entry + 1


@inlined
def _add_link(token: np.record, other: int, link: np.record) -> None:
    token.first_link, token.last_link = min(token.first_link, other), max(token.last_link, other)
    token.trust, token.firmness = max(token.trust, link.trust), max(token.firmness, link.firmness)
