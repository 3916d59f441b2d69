"""Two autoencoders under any classifier, while they learn."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.kernels.lanes import zero_rows
from btgdecoder.neural.supervision.word_vectors import Pretrained
from btgdecoder.neural.training.adam import SLOTS, Adam
from btgdecoder.neural.training.loop import Learner
from btgdecoder.reordering.autoencoder.backpropagation import RECONSTRUCTION, TreeSide, transpose
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.autoencoder.network import add_row, make_forest
from btgdecoder.reordering.autoencoder.parameters import TARGET, Network, laid_out_like, named_views


class AutoencoderLearner(Learner):
    """A subclass has the examples and the classifier's loss."""

    learning_rate, batch_words = 0.01, 1280

    def __init__(self, network: Network, weight_decay: float = 0.0, slots: int = SLOTS) -> None:
        self.network, self.parameters = network, self.views(network)
        self.optimizer = Adam(network.rows, weight_decay, slots)
        self.gradients = [laid_out_like(network, rows) for rows in self.optimizer.gradients]
        # The regulariser R is the sum over rows of λ/2 ‖row - anchor‖² (equation 17).
        self.anchors, self.penalties = np.zeros_like(network.rows), np.zeros(0, np.float32)
        self.refresh()

    def views(self, network: Network) -> dict[str, np.ndarray]:
        return named_views(network)

    def initialize(
        self,
        vocabularies: Sequence[list[str]],
        vectors: Pretrained,
        rng: np.random.Generator,
        spreads: Sequence[float] = (),
    ) -> None:
        """`spreads` are of words and of layers. Pretrained vectors become their words' anchors."""
        words, layers = spreads or [
            x / math.sqrt(self.network.source.dimension) for x in (0.3, 0.7)
        ]
        for name, view in self.parameters.items():
            if not name.endswith(("_bias", "start")):
                view[:] = rng.normal(0, words if name.endswith("_words") else layers, view.shape)
        anchors = self.views(laid_out_like(self.network, self.anchors))
        for name, given, vocabulary in zip(("source_words", "target_words"), vectors, vocabularies):
            if given is not None:
                anchors[name][:] = given.copy_into(self.parameters[name], vocabulary)
                self.optimizer.decay_toward(self.anchors)
        self.refresh()

    def set_penalties(self, settings: Hyperparameters) -> None:
        """Give each row its λ. Biases go free."""
        table = np.zeros_like(self.network.rows)
        for name, view in self.views(laid_out_like(self.network, table)).items():
            if name.endswith("_words"):
                view[:] = settings.lambda_words
            elif name.endswith("coder"):
                view[:] = settings.lambda_rec
            elif name in ("classifier", "output"):
                view[:] = settings.lambda_reo
        self.penalties = table[:, 0].copy()

    def add_penalty(self, slot: int, examples: int) -> None:
        """R's gradient, once for each example. It reads every row, so slot 0 adds it for all."""
        if slot == 0:
            rows = self.network.rows, self.anchors, self.optimizer.gradients[0]
            _add_penalty(*rows, self.penalties, SLOTS * examples)
            self.optimizer.touched[0] = True

    def refresh(self) -> None:
        self._transposed = transpose(self.network.source), transpose(self.network.target)

    def side(
        self, slot: int, which: int, words: np.ndarray, room: int, error_weight: float
    ) -> TreeSide:
        """For trees over `room` of the SOURCE's or the TARGET's `words`."""
        network, gradient = self.network, self.gradients[slot]
        # The rows are the layers', then the source words', then the target words'.
        ids = len(network.source.words), len(network.target.words)
        layers, *touched = np.split(self.optimizer.touched[slot], [-sum(ids), -ids[TARGET]])
        layers[:] = True
        own, slopes = ((x.source, x.target)[which] for x in (network, gradient))
        forest = make_forest(room, own.dimension)
        return TreeSide(
            *(own, self._transposed[which], slopes, touched[which], words, error_weight),
            forest=forest,
            deltas=zero_rows(len(forest.nodes) + 1, own.dimension),
            firsts=np.zeros(2 * room + 1, np.int64),
            spans=np.zeros((2 * room, 2), np.int64),
            tally=RECONSTRUCTION.new_tally(),
        )


@inner
def _add_penalty(
    rows: np.ndarray, anchors: np.ndarray, gradient: np.ndarray, penalties: np.ndarray, times: int
) -> None:
    for row in range(len(rows)):
        add_row(rows, row, 1.0 * times * penalties[row], gradient, row)
        add_row(anchors, row, -1.0 * times * penalties[row], gradient, row)
