"""Training the models that are made of the encoder: the default neural one, and two features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels.matmul import PANEL
from btgdecoder.neural.supervision.word_vectors import Pretrained
from btgdecoder.neural.training.encoder_learner import EncoderLearner, EncoderSize
from btgdecoder.neural.training.head import Head
from btgdecoder.neural.training.heads.block import BlockHead
from btgdecoder.neural.training.heads.joint import JointHead
from btgdecoder.neural.training.heads.right_to_left import RightToLeftHead
from btgdecoder.neural.training.heads.tree import TreeHead
from btgdecoder.neural.training.heads.word_choice import WordChoiceHead
from btgdecoder.neural.training.trainer import Trainer
from btgdecoder.neural.word_choice import WEIGHT_ALONE
from btgdecoder.reordering import RIGHT_TO_LEFT
from btgdecoder.reordering.autoencoder.derivation_learner import DerivationLearner
from btgdecoder.storage.model_file import ModelFile


class EncoderDesign(NamedTuple):
    heads: Sequence[type[Head]]
    weights: Sequence[float]  # Of the heads' scores, then the autoencoders'. From Chinese-English.
    size: EncoderSize = EncoderSize(lstm_width=96, word_width=64, passes=4)
    autoencoder_passes: int = 3  # With 0, there are no autoencoders.
    architecture: str = "encoder"
    size_for_many_words: EncoderSize | None = None


# By the model's name, and whether it chooses words.
DESIGNS = {
    ("neural", True): EncoderDesign(
        [TreeHead, BlockHead, WordChoiceHead, JointHead],
        [1.0, 2.0, 1.55, 0.5, 0.4, 0.3, 0.62],
        size_for_many_words=EncoderSize(160, 64, 3),  # In the same time, width gains more.
    ),
    ("neural", False): EncoderDesign([TreeHead, BlockHead], [1.0, 0.9, 0.6]),
    # With one task, a narrower LSTM does as well as the default's. Fewer passes do not.
    ("word_choice", True): EncoderDesign(
        [WordChoiceHead], [WEIGHT_ALONE], EncoderSize(64, 64, 4), 0
    ),
    (RIGHT_TO_LEFT, True): EncoderDesign(
        [RightToLeftHead], [0.6, 0.5], EncoderSize(64, 64, 3), 0, RIGHT_TO_LEFT
    ),
}
# Multiples of a design's width, and of its passes.
_SCALES = {"small": (2 / 3, 1 / 2), "base": (1, 1), "large": (5 / 3, 2)}
_MANY_WORDS = 3_000_000
_WIDEST = 256  # The upper layer reads twice as many, which is the most for sums in integers.


def resized(design: EncoderDesign, size: str, source_words: int) -> EncoderDesign:
    wider, longer = _SCALES[size]
    has_many = source_words >= _MANY_WORDS and size != "small"  # Which is to stay quick.
    width, word_width, passes = (has_many and design.size_for_many_words) or design.size
    width = min(PANEL * round(wider * width / PANEL), _WIDEST)
    return design._replace(
        size=EncoderSize(width, word_width, round(longer * passes)),
        autoencoder_passes=min(
            round(longer * design.autoencoder_passes), design.autoencoder_passes
        ),
    )


def train_encoder(
    trainer: Trainer, design: EncoderDesign, vectors: Pretrained, rng: np.random.Generator
) -> ModelFile:
    names = [name for head in design.heads for name in head.scores]
    names += ["autoencoder"] * bool(design.autoencoder_passes)
    data, scores = trainer.data, dict(zip(names, design.weights, strict=True))
    encoder = EncoderLearner(data, design.heads, design.size, rng, vectors[0])
    autoencoders = DerivationLearner(data, rng, vectors) if design.autoencoder_passes else None
    # A smaller corpus has the time for more passes, and gains from up to twice as many.
    trainer.train(encoder, trainer.passes(design.size.passes, most=2 * design.size.passes), rng)
    parts = {"encoder": encoder.arrays()}
    if autoencoders:
        trainer.train(autoencoders, trainer.passes(design.autoencoder_passes), rng)
        parts["autoencoder"] = autoencoders.parameters
    return ModelFile("neural", design.architecture, scores, *data.vocabularies, parts)
