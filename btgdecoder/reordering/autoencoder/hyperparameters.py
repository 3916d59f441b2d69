"""The settings of the paper's network."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from btgdecoder.errors import InputError


class _Default(int):
    """A number that nobody asked for, and so one that may be lowered."""


@dataclass(frozen=True)
class Hyperparameters:
    """The defaults of the first five are the paper's (section 4.1)."""

    dimension: int = 25
    alpha: float = 0.11764  # The reconstruction error's share of the objective.
    lambda_words: float = 7.59e-5
    lambda_rec: float = 1.30e-5
    lambda_reo: float = 3.80e-4
    passes: int = _Default(3)  # Of mini-batch Adam, from which L-BFGS starts.
    iterations: int = _Default(10)  # Of L-BFGS, unless it stops early.

    def __post_init__(self) -> None:
        if self.passes == self.iterations == 0:
            raise InputError("--passes 0 and --iterations 0 leave nothing to train with; raise one")

    def with_defaults_lowered(self, lower: Callable[[int], int]) -> Hyperparameters:
        """Passes and iterations that were given stay as they are."""
        passes, iterations = (
            lower(count) if isinstance(count, _Default) else count
            for count in (self.passes, self.iterations)
        )
        return replace(self, passes=passes, iterations=iterations)
