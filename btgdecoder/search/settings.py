"""The `search` section of a config, and its presets."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from btgdecoder.features.orders import LONGEST_JUMP
from btgdecoder.storage.schema import Between

MAX_NBEST = 10_000

Count = Annotated[int, Between(0, 10**9)]
Ratio = Annotated[float, Between(0, 1)]


@dataclass(frozen=True)
class SearchSettings:
    """Which search, and how wide. docs/config.md explains each key."""

    preset: Literal["fast", "default", "best", "paper"] | None = None
    beam: Annotated[int, Between(1, 10**9)] = 40
    pop_limit: Count | None = None
    recombine: bool = True
    threshold: Ratio = 0.5
    table_limit: Count = 20
    max_inversion: Count | None = None
    max_span: Count = 60
    left_branching: bool | None = False  # None leaves it to the reordering model.
    merge_threshold: Ratio = 0.0
    algorithm: Literal["btg", "stack"] = "btg"
    distortion_limit: Count | None = 6
    table_ranking: Literal["table", "estimate"] = "table"

    @property
    def preset_values(self) -> dict[str, Any]:
        """What the preset gives the keys that are not set."""
        return (STACK_PRESETS if self.algorithm == "stack" else PRESETS)[self.preset]

    @property
    def longest_jump(self) -> int:
        limit = self.distortion_limit
        return LONGEST_JUMP if limit is None else min(limit, LONGEST_JUMP)


# The keys that only one of the searches reads.
OWN_KEYS = {
    "btg": ("max_inversion", "max_span", "left_branching", "merge_threshold"),
    "stack": ("distortion_limit",),
}

PRESETS: dict[str | None, dict[str, Any]] = {
    None: {},
    "paper": {},
    "default": {"beam": 30, "max_span": 30, "left_branching": None, "merge_threshold": 0.5},
    "best": {
        "beam": 60,
        "threshold": 0.4,
        "table_limit": 30,
        "max_span": 40,
        "left_branching": None,
        "merge_threshold": 0.3,
    },
    "fast": {
        "beam": 3,
        "table_limit": 5,
        "max_span": 16,
        "left_branching": None,
        "merge_threshold": 0.85,
    },
}

STACK_PRESETS: dict[str | None, dict[str, Any]] = {
    None: {"beam": 200, "threshold": 0.2},
    "paper": {"beam": 200, "threshold": 0.2},
    "default": {"beam": 100, "threshold": 0.3},
    "best": {"beam": 300, "threshold": 0.2, "table_limit": 30},
    "fast": {"beam": 15, "threshold": 0.5, "table_limit": 10},
}
