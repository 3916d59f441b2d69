"""The right-to-left model, which rescores whole translations.

It is a joint model of the mirrored sentence pair, with an encoder of its own. An LSTM carries all
the words already read into its hidden layer, which is why it cannot run in the search. Translations
that end alike share that work, as the paths of a trie.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner, kernel
from btgdecoder.kernels.matmul import add_product
from btgdecoder.neural import joint, lstm
from btgdecoder.neural.heads import GAP_WIDTH, log_sigmoid
from btgdecoder.neural.joint import RIGHT_TO_LEFT_SCORES, STEP, WORD, JointNetwork
from btgdecoder.neural.lstm import FORWARD, Layer
from btgdecoder.neural.reading import SentenceReader
from btgdecoder.rescoring.hypothesis import Hypothesis
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.text.corpus import Text

# A node stands for the words up to a token, in every translation that has them.
_NODE = np.dtype([(name, np.int64) for name in ("token", "parent", "child", "sibling")])
_NONE = -1


class _Tokens(NamedTuple):
    """The translations' words, mirrored, one translation after another."""

    starts: np.ndarray
    words: np.ndarray
    classes: np.ndarray
    places: np.ndarray  # Their source positions.


class RightToLeft:
    """A Rescorer."""

    def __init__(self, model: ModelFile, reader: SentenceReader) -> None:
        self.scores: Mapping[str, float] = {
            name: model.scores[name] for name in RIGHT_TO_LEFT_SCORES
        }
        self._model, self._reader = model, reader
        self._network = JointNetwork(*(reader.parameters[name] for name in JointNetwork._fields))
        self._layer = lstm.make_layer(reader.parameters, joint.HISTORY_LAYER)

    def rescore(self, source: Sequence[str], hypotheses: Sequence[Hypothesis]) -> np.ndarray:
        mirrored, units = source[::-1], self._network.classes.shape[1]
        gaps = self._reader.gaps(self._model.source_ids(mirrored), mirrored)
        halves = gaps[:, GAP_WIDTH:].reshape(-1, 2, 2, units)
        positions = np.zeros((2, len(gaps), units), np.float32)  # As in `Junctions`.
        positions[:, 1:] = (halves[:-1, :, 0] + halves[1:, :, 1]).swapaxes(0, 1)
        return _score(self._network, self._layer, positions, self._tokens(mirrored, hypotheses))

    def _tokens(self, source: Sequence[str], hypotheses: Sequence[Hypothesis]) -> _Tokens:
        text = Text.from_sentences([source, *(each.words[::-1] for each in hypotheses)])
        words, starts = text.words[len(source) :], text.starts[1:] - len(source)
        links = chain.from_iterable(each.last_links[::-1] for each in hypotheses)
        places = np.fromiter(links, np.int32, len(words))
        _mirror_and_fill(places, starts, len(source))
        ids = self._model.target_ids(text.vocabulary)[words]
        copy = np.int32(len(self._network.classes) - 1)
        return _Tokens(starts, ids, np.where(text.words[places] == words, copy, ids), places)


@inner
def _mirror_and_fill(places: np.ndarray, starts: np.ndarray, length: int) -> None:
    """As in training, an unaligned word takes the next word's position, or else the last one's."""
    for sentence in range(len(starts) - 1):
        own, place = places[starts[sentence] : starts[sentence + 1]], length - 1
        for link in own:
            place = link if link >= 0 else place
        for word in range(len(own) - 1, -1, -1):
            place = own[word] if own[word] >= 0 else place
            own[word] = length - 1 - place


@kernel
def _score(
    network: JointNetwork, layer: Layer, positions: np.ndarray, tokens: _Tokens
) -> np.ndarray:
    """The trie grows a level at a time, so that each level is two matrix products."""
    starts, count, units = tokens.starts, len(tokens.starts) - 1, positions.shape[2]
    out, node_of, size = np.zeros((count, len(RIGHT_TO_LEFT_SCORES))), np.zeros(count, np.int64), 1
    nodes, children = np.zeros(count, _NODE), np.zeros(count, _NODE)
    inputs, states, cells, old_states, old_cells = np.zeros((5, count, units), np.float32)
    gates, depth = np.empty((count, 4 * units), np.float32), 0
    while size:
        for node in range(size):
            place, last, before_last = _history(network, tokens, nodes[node].token, depth)
            parent, nodes[node].child = nodes[node].parent, _NONE
            for unit in range(units):
                words = network.history[last, 0, unit] + network.history[before_last, 1, unit]
                inputs[node, unit] = positions[1, place + 1, unit] + words
                old_states[node, unit] = states[parent, unit]
                old_cells[node, unit] = cells[parent, unit]
        lstm.fill_rows(gates[:size], layer.bias[FORWARD])
        add_product(gates[:size], inputs[:size], layer.input[FORWARD])
        add_product(gates[:size], old_states[:size], layer.recurrent[FORWARD])
        for node in range(size):
            lstm.step(gates[node], old_cells[node], cells[node], states[node])

        size = 0
        for sentence in range(count):
            token, node = starts[sentence] + depth, node_of[sentence]
            if token >= starts[sentence + 1]:
                continue
            previous, last, before_last = _history(network, tokens, token - 1, depth)
            place, there = tokens.places[token], inputs[sentence]
            for unit in range(units):
                there[unit] = positions[1, previous + 1, unit] + states[node, unit]
            here, jump = positions[0, place + 1], joint.jump_of(previous, place)
            word, step = joint.word_scores(
                network, here, there, jump, last, before_last, tokens.classes[token]
            )
            out[sentence, WORD] += word
            out[sentence, STEP] += log_sigmoid(step)
            node_of[sentence] = _child(nodes, node, children, size, tokens, token)
            size = max(size, node_of[sentence] + 1)
        nodes, children, depth = children, nodes, depth + 1
    return out


@inlined
def _history(
    network: JointNetwork, tokens: _Tokens, token: int, depth: int
) -> tuple[int, int, int]:
    """After `depth` words, the last of which is `token`: its position, it, and the word before."""
    no_word = len(network.history) - 1
    if depth == 0:
        return -1, no_word - 1, no_word
    return (
        tokens.places[token],
        tokens.words[token],
        tokens.words[token - 1] if depth > 1 else no_word,
    )


@inlined
def _child(
    nodes: np.ndarray, parent: int, children: np.ndarray, size: int, tokens: _Tokens, token: int
) -> int:
    """The one of the first `size` that a token leads to, or else a new one after them."""
    child = nodes[parent].child
    while child != _NONE:
        other = children[child].token
        if (
            tokens.words[other] == tokens.words[token]
            and tokens.places[other] == tokens.places[token]
        ):
            return child
        child = children[child].sibling
    new = children[size]
    new.token, new.parent, new.sibling = token, parent, nodes[parent].child
    nodes[parent].child = size
    return size
