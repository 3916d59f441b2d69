"""The joint objective of the paper, J = α E_rec + (1 - α) E_reo + R (equations 12 to 17)."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor

import numpy as np

from btgdecoder.features.orders import INVERTED
from btgdecoder.kernels import inner
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.neural.training.adam import SLOTS
from btgdecoder.neural.training.tally import LOSS, Tallies
from btgdecoder.reordering.autoencoder.backpropagation import add_phrase, backpropagate
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.autoencoder.learner import AutoencoderLearner
from btgdecoder.reordering.autoencoder.order_loss import ORDER, OrderJob, add_order_loss
from btgdecoder.reordering.autoencoder.parameters import SOURCE, TARGET, Network
from btgdecoder.reordering.dataset import EncodedCorpus, ExampleShard

_CHUNKS, _LARGEST_CHUNK = 8, 8192  # Float32 sums stay accurate over so many examples.
_LEFT, _RIGHT = 0, 1


class PaperLearner(AutoencoderLearner):
    """A batch is an `ExampleShard`, cut from the `shards` that J averages over."""

    name = "Adam"

    def __init__(
        self,
        network: Network,
        settings: Hyperparameters,
        shards: Iterable[ExampleShard],
        threads: int = 1,
    ) -> None:
        super().__init__(network, slots=max(threads, SLOTS))
        self.set_penalties(settings)
        self._shards, self._alpha, self._size, nodes = shards, settings.alpha, 0, np.zeros(2)
        for _, examples in shards:
            self._size += len(examples)
            nodes += [np.sum(words - 2) for words in _count_words(examples)]
        # E_reo is a mean by example, and each language's E_rec a mean by inner node.
        self._error_weights = settings.alpha * self._size / np.maximum(nodes, 1)

    def add_gradient(self, slot: int, batch: ExampleShard, rng: np.random.Generator) -> Tallies:
        self.add_penalty(slot, len(batch.examples))
        return self._add_errors(slot, batch)[0]

    def logits(self, batch: ExampleShard) -> np.ndarray:
        """ln P(inverted) - ln P(straight) for each example."""
        logits = self._add_errors(0, batch, learn=False)[1]
        self.optimizer.discard(0)
        return logits

    def objective(self, pool: Executor) -> tuple[float, np.ndarray]:
        """J and its gradient. Chunks are added in order, so threads never change the result."""
        self.refresh()
        optimizer, slots = self.optimizer, len(self.gradients)
        offsets = self.network.rows - self.anchors
        gradient = self.penalties[:, None] * offsets
        value = float(np.sum(gradient * offsets, dtype=np.float64)) / 2
        for words, examples in self._shards:
            parts = np.array_split(examples, max(_CHUNKS, -(-len(examples) // _LARGEST_CHUNK)))
            chunks = [ExampleShard(words, part) for part in parts]
            for first in range(0, len(chunks), slots):
                results = pool.map(self._add_errors, range(slots), chunks[first:])
                for slot, (tallies, _) in enumerate(results):
                    value += sum(tally[:, LOSS].sum() for tally in tallies.values()) / self._size
                    rows = np.flatnonzero(optimizer.touched[slot])
                    gradient[rows] += optimizer.gradients[slot, rows] / self._size
                    optimizer.discard(slot)
        return value, gradient

    def _add_errors(
        self, slot: int, batch: ExampleShard, learn: bool = True
    ) -> tuple[Tallies, np.ndarray]:
        (words, examples), weights = batch, self._error_weights
        room = [int(lengths.max(initial=1)) for lengths in _count_words(examples)]
        job = OrderJob(
            self.side(slot, SOURCE, words.source, room[SOURCE], weights[SOURCE]),
            self.side(slot, TARGET, words.target, room[TARGET], weights[TARGET]),
            self.network.classifier,
            self.gradients[slot].classifier,
            ORDER.new_tally(),
        )
        logits = np.empty(len(examples))
        _classify(job, words, np.ascontiguousarray(examples), 1.0 - self._alpha, learn, logits)
        return job.tallies(), logits


def network_logits(network: Network, words: EncodedCorpus, examples: np.ndarray) -> np.ndarray:
    return PaperLearner(network, Hyperparameters(), []).logits(ExampleShard(words, examples))


def _count_words(examples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In each example's two source strings together, and in its two target strings."""
    left, right = (
        examples[f"{block}_target_end"] - examples[f"{block}_target_start"]
        for block in ("left", "right")
    )
    return examples["end"] - examples["start"], left + right


@inner
def _classify(
    whole_job: OrderJob,
    words: EncodedCorpus,
    examples: np.ndarray,
    weight: float,
    learn: bool,
    logits: np.ndarray,
) -> None:
    """Grow each example's four greedy trees. With `learn`, carry its errors back down them."""
    job = by_reference(whole_job)
    for index, example in enumerate(examples):
        f, e = words.source_starts[example["sentence"]], words.target_starts[example["sentence"]]
        add_phrase(job.source, _LEFT, f + example["start"], f + example["split"])
        add_phrase(job.source, _RIGHT, f + example["split"], f + example["end"])
        left = e + example["left_target_start"], e + example["left_target_end"]
        right = e + example["right_target_start"], e + example["right_target_end"]
        add_phrase(job.target, _LEFT, *left)
        add_phrase(job.target, _RIGHT, *right)
        logits[index] = add_order_loss(job, _LEFT, _RIGHT, example["order"] == INVERTED, weight)
        if learn:
            for tree in (_LEFT, _RIGHT):
                backpropagate(job.source, tree)
                backpropagate(job.target, tree)
