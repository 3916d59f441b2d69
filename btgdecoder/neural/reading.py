"""The encoder's pass over the sentence in hand, which all the scores read off it share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from btgdecoder.features.sentence import Scratch, Sentence
from btgdecoder.features.word_map import ModelWords, WordMap
from btgdecoder.kernels import inner
from btgdecoder.kernels.matmul import PANEL, aligned_zeros, is_quantized, to_byte_panels, to_panels
from btgdecoder.kernels.pointers import pin
from btgdecoder.neural.encoder import (
    MATRICES,
    EncoderNetwork,
    Pass,
    embed,
    encode,
    make_network,
    make_pass,
)
from btgdecoder.neural.spelling import FEATURES, Speller

Shapes = Mapping[str, tuple[int, ...]]


class EncodedSentence(NamedTuple):
    network: EncoderNetwork
    words: WordMap
    spellings: np.ndarray
    sentence: Pass


class SentenceReader:
    """`shapes(characters, width, word_width)` says what must be `stored`, or else ValueError."""

    def __init__(
        self,
        stored: Mapping[str, np.ndarray],
        shapes: Callable[[int, int, int], Shapes],
        words: ModelWords,
    ) -> None:
        width = np.size(stored.get("lower_bias", ())) // 8
        parameters: dict[str, np.ndarray] = {}
        word_width = np.atleast_1d(stored.get("words", 0)).shape[-1]
        if width == 0 or width % PANEL or "characters" not in stored:
            raise ValueError("the encoder's layers do not fit together")
        for name, shape in shapes(len(stored["characters"]), width, word_width).items():
            if np.shape(stored.get(name, 0)) != shape:
                raise ValueError(f"the encoder's {name} should have the shape {shape}")
            parameters[name] = aligned_zeros(*shape)
            parameters[name][...] = stored[name]
        in_bytes = all(is_quantized(parameters[name]) for name in MATRICES)
        self._network = make_network(parameters, to_byte_panels if in_bytes else to_panels)
        self._words = words
        self.parameters = parameters
        self._speller = Speller(stored["characters"])

    def read(self, sentence: Sentence) -> Any:
        """A pinned EncodedSentence. Call it through `sentence.once`."""
        encoded, length = sentence.scratch.of(self._make_scratch), len(sentence.words)
        sentence.once(self._words.read)
        encoded.fields.spellings[:length] = self._speller(sentence.words)
        _encode(encoded, length)
        return encoded

    def gaps(self, ids: np.ndarray, words: Sequence[str]) -> np.ndarray:
        """The gap vectors of any words, outside a search."""
        done = make_pass(self._network, len(words), 1)
        embed(self._network, ids, self._speller(words), done.inputs)
        encode(self._network, done, len(words), 1)
        return done.gaps

    def _make_scratch(self, scratch: Scratch) -> Any:
        length, words = scratch.capacity.words, scratch.of(self._words.make_map)
        spellings, network = np.zeros((length, FEATURES), np.int32), self._network
        return pin(EncodedSentence(network, words, spellings, make_pass(network, length, 1)))


@inner
def _encode(encoded: EncodedSentence, length: int) -> None:
    words = encoded.words.source[:length]
    embed(encoded.network, words, encoded.spellings, encoded.sentence.inputs)
    encode(encoded.network, encoded.sentence, length, 1)
