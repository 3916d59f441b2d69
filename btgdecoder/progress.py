"""Messages and progress bars. Both go to standard error, and both follow one logger's level."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm

log = logging.getLogger("btgdecoder")


def progress(
    items: Iterable[Any] | None, label: str, total: float | None = None, unit: str = "it"
) -> tqdm[Any]:
    """A bar over `items`, or one to update by hand. It shows only on a terminal."""
    from tqdm import tqdm

    hidden = None if log.isEnabledFor(logging.INFO) else True
    return tqdm(
        items, label, total, unit=unit, unit_scale=unit != "it", leave=False, disable=hidden
    )
