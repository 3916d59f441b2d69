"""A trained model in a pack: its arrays, whatever they are called, rounded by one rule."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from btgdecoder.kernels.matmul import is_quantized
from btgdecoder.packing.archive import Pack, PackWriter

_STEPS = 64  # In an array's root mean square. A weight then takes about eight bits.


def pack_network(pack: PackWriter, name: str, path: Path) -> None:
    with np.load(path) as arrays:
        for key, array in arrays.items():
            # Rounded again, a quantized matrix would lose its speed.
            rounds = array.dtype.kind == "f" and array.size > 0 and not is_quantized(array)
            size = float(np.sqrt(np.mean(np.square(array, dtype=np.float64)))) if rounds else 0.0
            pack.put_array(f"{name}/{key}", array, size / _STEPS)


def unpack_network(pack: Pack, name: str, output: Path) -> None:
    own = [key for key in pack.arrays if key.startswith(f"{name}/")]
    with open(output, "wb") as file:
        arrays = {key.partition("/")[2]: pack.array(key) for key in own}
        np.savez(file, **arrays)  # type: ignore[arg-type]
