"""The joint model's losses, with an LSTM over all the target words before each."""

from __future__ import annotations

import numpy as np

from btgdecoder.neural import lstm
from btgdecoder.neural.joint import HISTORY_LAYER, RIGHT_TO_LEFT_SCORES, history_shapes
from btgdecoder.neural.lstm import FORWARD
from btgdecoder.neural.supervision.affiliations import Continuations, WholeHistories
from btgdecoder.neural.training.backward import through_layer, transpose_recurrent
from btgdecoder.neural.training.head import Encoded
from btgdecoder.neural.training.heads.joint import JOINT_UNITS, Backward, JointHead
from btgdecoder.neural.training.row_layout import Arrays, Shapes

_LSTM_SPEED = 0.3


class RightToLeftHead(JointHead):
    """It is given a mirrored corpus."""

    scores = RIGHT_TO_LEFT_SCORES
    affiliations = WholeHistories

    def shapes(self) -> Shapes:
        return super().shapes() | history_shapes(JOINT_UNITS)

    def initialize(self, parameters: Arrays, speeds: Arrays, rng: np.random.Generator) -> None:
        super().initialize(parameters, speeds, rng)
        for name in history_shapes(JOINT_UNITS):
            speeds[name][:] = _LSTM_SPEED

    def remember(self, pasts: np.ndarray, drawn: Continuations, encoded: Encoded) -> Backward:
        # Translations are padded at their ends, where nothing has a gradient.
        size, sentences = len(encoded.gaps), drawn.positions // (encoded.gaps.shape[1] - 1)
        ranks = np.arange(len(sentences)) - np.searchsorted(sentences, sentences)
        rows, longest = ranks * size + sentences, ranks.max(initial=0) + 1
        inputs = np.zeros((longest * size, JOINT_UNITS), np.float32)
        inputs[rows] = pasts
        done = lstm.make_activations(JOINT_UNITS, longest, size, directions=1)
        lstm.run_layer(lstm.make_layer(encoded.parameters, HISTORY_LAYER), inputs, size, done)
        pasts += done.states[FORWARD, rows + size]

        def backward(by_past: np.ndarray) -> None:
            by_state = np.zeros_like(done.states)
            by_state[FORWARD, rows + size] = by_past
            arrays = encoded.parameters, transpose_recurrent(encoded.parameters, [HISTORY_LAYER])
            by_past += through_layer(
                *arrays, encoded.gradient, HISTORY_LAYER, inputs, done, by_state
            )[rows]

        return backward
