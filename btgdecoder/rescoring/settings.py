"""The `rescoring` section of a config."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from btgdecoder.storage.schema import Between


@dataclass(frozen=True)
class RescoringSettings:
    size: Annotated[int, Between(1, 1000)] = 50
    decision: Literal["best", "mbr"] = "best"
