"""Training an orientation model: the classifier, and for the default architecture the encoder."""

from __future__ import annotations

import numpy as np

from btgdecoder.neural.supervision.word_vectors import Pretrained
from btgdecoder.neural.training.encoder_learner import EncoderLearner, EncoderSize
from btgdecoder.neural.training.heads.jumps import JumpHead
from btgdecoder.neural.training.trainer import Trainer
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.orientation.learner import OrientationLearner
from btgdecoder.reordering.orientation.part import JUMP, KIND, score_names
from btgdecoder.storage.model_file import ModelFile

# Chosen on Chinese-English, beside the config's other default weights and no distance penalty.
DEFAULT_WEIGHTS = {
    ("encoder", "msd"): (0.7, 0.3, 0.4, 0.3),
    ("encoder", "leftright"): (1.2, 0.5, 0.35),
    ("paper", "msd"): (0.55, 0.5, 1.2),
    ("paper", "leftright"): (0.1, 2.4),
}
DEFAULT_SETTINGS = {
    "encoder": Hyperparameters(32, alpha=0.02, lambda_words=5e-6, lambda_rec=1e-6, lambda_reo=1e-6),
    "paper": Hyperparameters(),
}
# At the BTG model's width, the encoder alone would add a third to the search's time.
_SIZE = EncoderSize(lstm_width=64, word_width=64, passes=5)


def train_orientation(
    trainer: Trainer,
    orientations: str,
    architecture: str,
    hyperparameters: Hyperparameters | None,
    vectors: Pretrained,
    seed: int,
) -> ModelFile:
    settings, linear = hyperparameters or DEFAULT_SETTINGS[architecture], architecture == "paper"
    data, rng = trainer.data, np.random.default_rng([seed, 1])
    classifier = OrientationLearner(data, orientations, linear, settings, rng, vectors)
    trainer.train(classifier, settings.with_defaults_lowered(trainer.passes).passes, rng)
    arrays = classifier.parameters
    if not linear:
        rng = np.random.default_rng([seed, 2])  # So it is the same beside any classifier.
        encoder = EncoderLearner(data, [JumpHead], _SIZE, rng, vectors[0])
        trainer.train(encoder, trainer.passes(_SIZE.passes), rng)
        arrays = arrays | {f"{JUMP}_{name}": array for name, array in encoder.arrays().items()}
    scores = zip(score_names(orientations, linear), DEFAULT_WEIGHTS[architecture, orientations])
    return ModelFile("neural", architecture, dict(scores), *data.vocabularies, {KIND: arrays})
