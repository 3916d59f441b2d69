"""One direction of word alignment, by sil-thot's eflomal (Östling and Tiedemann, 2016).

The library holds the GIL for seconds at a time. So each direction runs in a process of its own,
which can be stopped at once. It reads its job from standard input and answers on standard output.
"""

from __future__ import annotations

import itertools
import math
import pickle
import subprocess
import sys
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from btgdecoder.errors import BtgError
from btgdecoder.text.corpus import Text

EMPTY_ALIGNER = 100 << 20  # In bytes.


class SamplingSchedule(NamedTuple):
    """How many samplers vote, and how many sweeps each makes under each of the three models."""

    samplers: int
    ibm1: int
    hmm: int
    fertility: int

    @classmethod
    def for_pairs(cls, pairs: int) -> SamplingSchedule:
        """Larger corpora need fewer sweeps. A second sampler is worth more than twice as many."""
        sweeps = min(max(round(3000 / math.sqrt(pairs)), 4), 200)
        early = max(sweeps // 4, 2)
        return cls(3 if pairs < 100_000 else 2, early, early, sweeps)

    @property
    def steps(self) -> int:
        return self.ibm1 + self.hmm + self.fertility + 1


def memory_for_pairs(source_lengths: np.ndarray, target_lengths: np.ndarray) -> np.ndarray:
    """The bytes that each pair adds to an aligner: its words, and the pairs of them. Measured."""
    return 60 * (source_lengths + target_lengths) + 4 * source_lengths * target_lengths


class Aligner:
    """A child process that aligns one direction. Sentences must have 1 to 1,000 words."""

    def __init__(self) -> None:
        # Unlike multiprocessing, this does not run the caller's script a second time.
        path = [str(entry) for entry in sys.path]
        program = f"import sys; sys.path[:] = {path!r}; from {__name__} import serve; serve()"
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [sys.executable, "-c", program], stdin=pipe, stdout=pipe, stderr=pipe
        )

    def align(
        self,
        given: Text,
        explained: Text,
        schedule: SamplingSchedule,
        seed: int,
        step: Callable[[], object],
    ) -> np.ndarray:
        """For each word of `explained`, a position in its sentence of `given`, or -1."""
        process = self._process
        assert process.stdin and process.stdout and process.stderr
        try:
            pickle.dump((given, explained, schedule, seed), process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            while (positions := pickle.load(process.stdout)) is None:
                step()
        except (EOFError, OSError, pickle.UnpicklingError):
            complaint = process.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            cause = complaint or f"status {process.wait()}; it may have run out of memory"
            raise BtgError(f"the word aligner stopped ({cause})") from None
        return positions

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:
            self.kill()


def serve() -> None:
    """The child's side: None after each step, then the positions."""
    from thot.alignment import EflomalAlignmentModel

    def send(message: np.ndarray | None) -> None:  # Fails, and so ends us, if the parent has died.
        pickle.dump(message, sys.stdout.buffer)
        sys.stdout.buffer.flush()

    given, explained, schedule, seed = pickle.load(sys.stdin.buffer)
    model = EflomalAlignmentModel()
    model.seed, model.num_samplers = seed, schedule.samplers
    model.deterministic = model.emit_training_alignments = True
    model.set_iterations(schedule.ibm1, schedule.hmm, schedule.fertility)
    for pair in zip(_numerals(given), _numerals(explained)):
        model.add_sentence_pair(*pair)
    model.start_training()
    for _ in range(model.scheduled_iterations):
        model.train()
        send(None)
    model.end_training()
    positions = array("h")
    for number in range(len(given)):
        positions.extend(model.get_training_alignment(number)[1].to_list())
    send(np.array(positions, np.int16) - 1)


def _numerals(text: Text) -> Iterator[list[str]]:
    """Sentences with words spelt by their ids, since the library reserves words such as NULL."""
    for start, end in itertools.pairwise(text.starts.tolist()):
        yield list(map(str, text.words[start:end].tolist()))
