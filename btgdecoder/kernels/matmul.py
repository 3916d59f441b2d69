"""Small float32 matrix products, at close to the processor's peak and without BLAS.

The right-hand matrix is stored as panels of 16 columns, so that it is read in order. A tile of the
result stays in registers while it is summed, which the compiler does not arrange for plain loops.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic, overload

from btgdecoder.kernels import inner

PANEL = 16
_CACHE_LINE = 64


def aligned_zeros(*shape: int) -> np.ndarray:
    """A float32 array that starts on a cache line."""
    size = 4 * math.prod(shape)
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    offset = -memory.ctypes.data % _CACHE_LINE
    return memory[offset : offset + size].view(np.float32).reshape(shape)


def to_panels(matrices: np.ndarray) -> np.ndarray:
    """Rearrange [..., row, column] as [..., panel, row, column of the panel]."""
    split = matrices.reshape(*matrices.shape[:-1], -1, PANEL).swapaxes(-2, -3)
    panels = aligned_zeros(*split.shape)
    panels[:] = split
    return panels


@inner
def add_product(out: np.ndarray, left: np.ndarray, panels: np.ndarray) -> None:
    """out += left @ right, where `panels` is `to_panels(right)`."""
    tall_rows, wide_panels = len(left) // 4 * 4, len(panels) // 4 * 4
    large_panels = wide_panels if _has_large_registers() else 0
    for panel in range(0, large_panels, 4):
        for row in range(0, tall_rows, 4):
            _add_large_tile(out, left, panels, row, panel)
    for panel in range(large_panels, len(panels)):
        for row in range(0, tall_rows, 4):
            _add_tall_tile(out, left, panels, row, panel)
    for row in range(tall_rows, len(left)):
        for panel in range(0, wide_panels, 4):
            _add_wide_tile(out, left, panels, row, panel)
        for panel in range(wide_panels, len(panels)):
            _add_small_tile(out, left, panels, row, panel)


def _has_large_registers() -> bool:
    """Whether the processor that is compiled for can hold a large tile. No sum depends on it."""
    return "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]


@overload(_has_large_registers, inline="always")
def _compile_has_large_registers() -> Any:
    answer = _has_large_registers()
    return lambda: answer


def _tile_adder(rows: int, width: int) -> Callable[..., None]:
    """A function that does `add_product` for `rows` rows by `width` panels of the result."""

    def add_tile(out: Any, left: Any, panels: Any, row: Any, panel: Any) -> None:
        right = np.hstack(panels[panel : panel + width])
        tile = out[row : row + rows, PANEL * panel : PANEL * (panel + width)]
        tile += left[row : row + rows] @ right

    @intrinsic
    def in_registers(typing: Any, out: Any, left: Any, panels: Any, row: Any, panel: Any) -> Any:
        signature = types.void(out, left, panels, types.intp, types.intp)
        return signature, lambda *call: _emit_tile(rows, width, *call)

    @overload(add_tile, inline="always", strict=False)
    def compiled(out: Any, left: Any, panels: Any, row: Any, panel: Any) -> Any:
        call: Any = in_registers  # Numba supplies its first argument.
        return lambda out, left, panels, row, panel: call(out, left, panels, row, panel)

    return add_tile


def _emit_tile(
    rows: int, width: int, context: Any, builder: Any, signature: Any, arguments: Any
) -> None:
    vector, index = ir.VectorType(ir.FloatType(), PANEL), cgutils.intp_t
    first_lane = ir.Constant(ir.VectorType(cgutils.int32_t, PANEL), None)
    out, left, panels = (
        (kind, context.make_array(kind)(context, builder, value))
        for kind, value in zip(signature.args[:3], arguments)
    )
    row_ids = [builder.add(arguments[3], index(offset)) for offset in range(rows)]
    panel_ids = [builder.add(arguments[4], index(offset)) for offset in range(width)]

    def address(array: Any, *indices: Any, of: Any = vector) -> Any:
        pointer = cgutils.get_item_pointer(context, builder, array[0], array[1], indices)
        return builder.bitcast(pointer, of.as_pointer())

    def broadcast(pointer: Any) -> Any:
        lanes = builder.insert_element(vector(None), builder.load(pointer), cgutils.int32_t(0))
        return builder.shuffle_vector(lanes, lanes, first_lane)

    cells = [
        address(out, row, builder.mul(panel, index(PANEL)))
        for row in row_ids
        for panel in panel_ids
    ]
    sums = [cgutils.alloca_once_value(builder, builder.load(cell, align=4)) for cell in cells]
    with cgutils.for_range(builder, builder.extract_value(panels[1].shape, 1)) as loop:
        factors = [broadcast(address(left, row, loop.index, of=vector.element)) for row in row_ids]
        columns = [
            builder.load(address(panels, panel, loop.index, index(0)), align=4)
            for panel in panel_ids
        ]
        products = [builder.fmul(x, y, flags=["contract"]) for x in factors for y in columns]
        for total, product in zip(sums, products):
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
    for total, cell in zip(sums, cells):
        builder.store(builder.load(total), cell, align=4)


_add_large_tile = _tile_adder(4, 4)
_add_tall_tile = _tile_adder(4, 1)
_add_wide_tile = _tile_adder(1, 4)
_add_small_tile = _tile_adder(1, 1)
