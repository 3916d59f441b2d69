"""The joint objective of the paper (equations 12 to 17) and its gradient."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.lanes import LANES, load, store
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.reordering.autoencoder.backpropagation import (
    Learner,
    backpropagate_tree,
    make_deltas,
    transpose,
)
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.autoencoder.network import (
    Autoencoder,
    VectorTrees,
    add_row,
    clear_row,
    copy_row,
    dot,
    grow_greedy_tree,
    make_forest,
    reconstruct,
)
from btgdecoder.reordering.autoencoder.parameters import (
    BIAS,
    LEFT_SOURCE,
    LEFT_TARGET,
    RIGHT_SOURCE,
    Network,
    named_views,
    zeros_like,
)
from btgdecoder.reordering.dataset import EncodedCorpus, ExampleShard

_CHUNKS, _LARGEST_CHUNK = 8, 8192  # Float32 sums stay accurate over so many examples.
_SMALLEST_CHUNK = 128


class _Job(NamedTuple):
    """All that one thread needs. An example's strings are numbered as the classifier's rows."""

    words: EncodedCorpus
    classifier: np.ndarray
    classifier_gradient: np.ndarray
    source: Learner
    target: Learner
    forest: VectorTrees
    deltas: np.ndarray
    firsts: (
        np.ndarray
    )  # String k's tree is the nodes from firsts[k] to its root, firsts[k + 1] - 1.


class _Workspace:
    def __init__(self, network: Network, words: EncodedCorpus) -> None:
        self.network = network
        self.gradient = zeros_like(network)
        self.touched = np.zeros(len(network.rows), np.bool_)
        self.read(words)
        # Word vectors are the last rows, and the others always have a gradient.
        layers = len(network.rows) - len(network.source.words) - len(network.target.words)
        self.layers = self.touched[:layers]
        self.touched_words = np.split(self.touched[layers:], [len(network.source.words)])

    def read(self, words: EncodedCorpus) -> None:
        self.words = words
        longest = sum(np.diff(s).max(initial=1) for s in (words.source_starts, words.target_starts))
        self.forest = make_forest(int(longest), self.network.source.dimension)
        self.deltas = make_deltas(self.forest)

    def job(self, transposed: list[Autoencoder]) -> _Job:
        self.layers[:] = True
        network, gradient = self.network, self.gradient
        source = Learner(network.source, transposed[0], gradient.source, self.touched_words[0])
        target = Learner(network.target, transposed[1], gradient.target, self.touched_words[1])
        scratch = self.forest, self.deltas, np.zeros(BIAS + 1, np.int64)
        return _Job(self.words, network.classifier, gradient.classifier, source, target, *scratch)


class Objective:
    """J at the current values of `network`, on any examples.

    Examples are cut into chunks whose sums are added in order, so threads never change the result.
    The regulariser pulls the parameters toward `anchors`, or else toward zero.
    """

    def __init__(
        self,
        network: Network,
        words: EncodedCorpus,
        settings: Hyperparameters,
        threads: int = 1,
        spread: Callable[..., Iterator[float]] = map,
        anchors: Network | None = None,
    ) -> None:
        self.network, self.alpha, self.spread = network, settings.alpha, spread
        self.gradient = zeros_like(network)
        self.anchors = anchors or zeros_like(network)
        self.penalties = _penalties(network, settings)
        self.workspaces = [_Workspace(network, words) for _ in range(max(threads, _CHUNKS))]

    def read(self, words: EncodedCorpus) -> None:
        """Take examples from another shard from now on."""
        for workspace in self.workspaces:
            workspace.read(words)

    def __call__(self, examples: np.ndarray) -> float:
        """Return J, and leave its gradient in `self.gradient`."""
        return self._add_errors(self._start(), examples, count_terms(examples))

    def over(self, shards: Iterable[ExampleShard], terms: np.ndarray) -> float:
        """The same for all these shards together, whose `count_terms` add up to `terms`."""
        value = self._start()
        for words, examples in shards:
            self.read(words)
            value = self._add_errors(value, examples, terms)
        return value

    def _start(self) -> float:
        return _penalize(self.network.rows, self.anchors.rows, self.penalties, self.gradient.rows)

    def _add_errors(self, value: float, examples: np.ndarray, terms: np.ndarray) -> float:
        shares = np.array([1 - self.alpha, self.alpha, self.alpha]) / np.maximum(terms, 1)
        transposed = [transpose(self.network.source), transpose(self.network.target)]
        size = min(max(math.ceil(len(examples) / _CHUNKS), _SMALLEST_CHUNK), _LARGEST_CHUNK)
        chunks = [examples[start : start + size] for start in range(0, len(examples), size)]

        def learn(workspace: _Workspace, chunk: np.ndarray) -> float:
            return _learn(workspace.job(transposed), chunk, *shares)

        for first in range(0, len(chunks), len(self.workspaces)):
            errors = self.spread(learn, self.workspaces, chunks[first:])
            for error, workspace in zip(errors, self.workspaces):
                value += error
                _move_rows(workspace.gradient.rows, workspace.touched, self.gradient.rows)
        return value


def count_terms(examples: np.ndarray) -> np.ndarray:
    """What J averages over: the examples, their source trees' inner nodes, and their targets'."""
    source_nodes = np.sum(examples["end"] - examples["start"] - 2)
    target_nodes = sum(
        np.sum(examples[f"{block}_target_end"] - examples[f"{block}_target_start"] - 1)
        for block in ("left", "right")
    )
    return np.array([len(examples), source_nodes, target_nodes])


def network_logits(network: Network, words: EncodedCorpus, examples: np.ndarray) -> np.ndarray:
    """ln P(inverted) - ln P(straight) for each example, with greedy trees for its four strings."""
    logits = np.empty(len(examples))
    job = _Workspace(network, words).job([network.source, network.target])  # Nothing flows back.
    _predict(job, np.ascontiguousarray(examples), logits)
    return logits


def _penalties(network: Network, settings: Hyperparameters) -> np.ndarray:
    """Each row's λ. Biases go free."""
    table = zeros_like(network)
    for name, view in named_views(table).items():
        if name.endswith("_words"):
            view[...] = settings.lambda_words
        elif not name.endswith("_bias"):
            view[...] = settings.lambda_reo if name == "classifier" else settings.lambda_rec
    return table.rows[:, 0].copy()


@inner
def _penalize(
    rows: np.ndarray, anchors: np.ndarray, penalties: np.ndarray, gradient: np.ndarray
) -> float:
    """Equation 17, with θ - θ0 for θ. The gradient starts afresh from the regulariser's."""
    value = 0.0
    for row in range(len(rows)):
        copy_row(rows, row, gradient, row)
        add_row(anchors, row, -1.0, gradient, row)
        value += penalties[row] * dot(gradient, row, gradient, row) / 2
        for column in range(0, rows.shape[1], LANES):
            store(gradient, row, column, load(gradient, row, column) * penalties[row])
    return value


@inner
def _move_rows(rows: np.ndarray, touched: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(rows)):
        if touched[row]:
            add_row(rows, row, 1.0, sums, row)
            clear_row(rows, row)
            touched[row] = False


@inner
def _predict(whole_job: _Job, examples: np.ndarray, logits: np.ndarray) -> None:
    job = by_reference(whole_job)
    for i in range(len(examples)):
        logits[i] = _classify(job, examples[i])


@inner
def _learn(
    whole_job: _Job,
    examples: np.ndarray,
    order_share: float,
    source_share: float,
    target_share: float,
) -> float:
    """These examples' part of αE_rec + (1 - α)E_reo. Its gradient is added to the job's."""
    job = by_reference(whole_job)
    forest, value = job.forest, 0.0
    for example in examples:
        logit = _classify(job, example)
        against = -logit if example["order"] else logit
        value += order_share * (max(against, 0.0) + math.log1p(math.exp(-abs(against))))
        delta = order_share * (1 / (1 + math.exp(-logit)) - example["order"])
        job.classifier_gradient[BIAS, 0] += delta

        for string in range(BIAS):
            is_source = _is_source(string)
            learner = job.source if is_source else job.target
            share = source_share if is_source else target_share
            start, end = _bounds(job.words, example, string)
            words = (job.words.source if is_source else job.words.target)[start:end]
            first, root = job.firsts[string], job.firsts[string + 1] - 1
            if root > first:
                reconstruct(learner.autoencoder, forest, root)
            for node in forest.nodes[first + len(words) : root + 1]:
                if node["chosen"]:
                    value += share * node["error"]
            add_row(forest.vectors, root, delta, job.classifier_gradient, string)
            clear_row(job.deltas, root)
            add_row(job.classifier, string, delta, job.deltas, root)
            backpropagate_tree(learner, forest, job.deltas, words, first, root, share)
    return value


@inner
def _classify(job: _Job, example: np.void) -> float:
    """Grow the example's four trees, and return its logit."""
    logit = np.float64(job.classifier[BIAS, 0])
    for string in range(BIAS):
        learner = job.source if _is_source(string) else job.target
        start, end = _bounds(job.words, example, string)
        words = (job.words.source if _is_source(string) else job.words.target)[start:end]
        root = grow_greedy_tree(learner.autoencoder, job.forest, words, job.firsts[string])
        job.firsts[string + 1] = root + 1
        logit += dot(job.classifier, string, job.forest.vectors, root)
    return logit


@inlined
def _is_source(string: int) -> bool:
    return string in (LEFT_SOURCE, RIGHT_SOURCE)


@inlined
def _bounds(words: EncodedCorpus, example: np.void, string: int) -> tuple[int, int]:
    """Where one of the four strings lies in its language's words."""
    if _is_source(string):
        offset = words.source_starts[example["sentence"]]
        if string == LEFT_SOURCE:
            return offset + example["start"], offset + example["split"]
        return offset + example["split"], offset + example["end"]
    offset = words.target_starts[example["sentence"]]
    if string == LEFT_TARGET:
        return offset + example["left_target_start"], offset + example["left_target_end"]
    return offset + example["right_target_start"], offset + example["right_target_end"]
