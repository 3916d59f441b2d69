"""Small matrix products, at close to the processor's peak and without BLAS.

A matrix whose columns are each a scale times whole numbers up to 127 can be held as bytes. It then
takes a quarter of the cache and half the instructions, and the other factor is rounded to 16 bits.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, overload, type_callable

from btgdecoder.kernels import inlined, inner, vectorized
from btgdecoder.kernels.tiles import PANEL, SCALE_ROWS, tile_adder

_BYTE, _SHORT = 127, 32_767
_DEEPEST = 512  # So many products of the two still fit in 32 bits.
_BLOCK = 32  # Rows that are rounded together.
_CACHE_LINE = 64


def aligned_zeros(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """An array that starts on a cache line."""
    size = np.dtype(dtype).itemsize * math.prod(shape)
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    offset = -memory.ctypes.data % _CACHE_LINE
    return memory[offset : offset + size].view(dtype).reshape(shape)


def to_panels(matrices: np.ndarray) -> np.ndarray:
    """Rearrange [..., row, column] as [..., panel, row, column of the panel]."""
    split = matrices.reshape(*matrices.shape[:-1], -1, PANEL).swapaxes(-2, -3)
    panels = aligned_zeros(*split.shape)
    panels[:] = split
    return panels


def quantized(matrices: np.ndarray) -> np.ndarray:
    """The nearest that can be held as bytes."""
    return np.multiply(*_bytes_and_scales(matrices))


def is_quantized(matrices: np.ndarray) -> bool:
    if matrices.ndim < 2 or not 0 < matrices.shape[-2] <= _DEEPEST or matrices.shape[-2] % 2:
        return False
    return np.allclose(quantized(matrices), matrices, rtol=1e-6, atol=0)


def to_byte_panels(matrices: np.ndarray) -> np.ndarray:
    """`to_panels`, for those that are quantized."""
    whole, scales = map(to_panels, _bytes_and_scales(matrices))
    *outer, depth, _ = whole.shape
    panels = aligned_zeros(*outer, depth // 2 + SCALE_ROWS, 2 * PANEL, dtype=np.int8)
    for parity in range(2):
        panels[..., :-SCALE_ROWS, parity::2] = whole[..., parity::2, :]
    panels[..., -SCALE_ROWS:, :] = scales.view(np.int8).reshape(*outer, SCALE_ROWS, -1)
    return panels


def _bytes_and_scales(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scales = np.abs(matrices).max(axis=-2, keepdims=True) / np.float32(_BYTE)
    return np.rint(matrices / np.where(scales > 0, scales, np.float32(1))), scales


@inner
def add_product(out: np.ndarray, left: np.ndarray, panels: np.ndarray) -> None:
    """out += left @ right, where `panels` is `to_panels(right)` or `to_byte_panels(right)`."""
    if not _holds_bytes(panels):
        _add_tiles(out, left, np.float32(1), panels)
        return
    rounded = _block_on_stack()
    for first in range(0, len(left), _BLOCK):
        rows = left[first : first + _BLOCK]
        _add_tiles(out[first:], rounded[: len(rows)], _round(rows, rounded), panels)


@vectorized
def _round(rows: np.ndarray, rounded: np.ndarray) -> np.float32:
    """Return what 1 stands for."""
    largest = np.float32(1).view(np.int32)  # Sizes compare as their bits do, and this vectorises.
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            largest = max(largest, np.float32(abs(rows[row, column])).view(np.int32))
    factor = np.float32(_SHORT) / np.int32(largest).view(np.float32)
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            rounded[row, column] = np.int32(np.rint(rows[row, column] * factor))
    return np.float32(1) / factor


@inlined
def _add_tiles(out: np.ndarray, left: np.ndarray, scale: np.float32, panels: np.ndarray) -> None:
    tall_rows, wide_panels = len(left) // 4 * 4, len(panels) // 4 * 4
    large_panels = wide_panels if _has_large_registers() else 0
    for panel in range(0, large_panels, 4):
        for row in range(0, tall_rows, 4):
            _add_large_tile(out, left, scale, panels, row, panel)
    for panel in range(large_panels, len(panels)):
        for row in range(0, tall_rows, 4):
            _add_tall_tile(out, left, scale, panels, row, panel)
    for row in range(tall_rows, len(left)):
        for panel in range(0, wide_panels, 4):
            _add_wide_tile(out, left, scale, panels, row, panel)
        for panel in range(wide_panels, len(panels)):
            _add_small_tile(out, left, scale, panels, row, panel)


def _holds_bytes(panels: np.ndarray) -> bool:
    return panels.dtype == np.int8


@overload(_holds_bytes, inline="always", strict=False)
def _compile_holds_bytes(panels: Any) -> Any:
    answer = panels.dtype == types.int8
    return lambda panels: answer


def _block_on_stack() -> np.ndarray:
    return np.empty((_BLOCK, _DEEPEST), np.int16)


@type_callable(_block_on_stack)
def _type_block(context: Any) -> Any:
    return lambda: types.int16[:, ::1]


@lower_builtin(_block_on_stack)
def _reserve_block(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    block = context.make_array(signature.return_type)(context, builder)
    data = cgutils.alloca_once(builder, context.get_value_type(types.int16), _BLOCK * _DEEPEST)
    shape, strides = ([*map(cgutils.intp_t, x)] for x in ((_BLOCK, _DEEPEST), (2 * _DEEPEST, 2)))
    context.populate_array(block, data=data, shape=shape, strides=strides, itemsize=2, meminfo=None)
    return block._getvalue()


def _has_large_registers() -> bool:
    """Whether the processor that is compiled for can hold a large tile. No sum depends on it."""
    return "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]


@overload(_has_large_registers, inline="always")
def _compile_has_large_registers() -> Any:
    answer = _has_large_registers()
    return lambda: answer


_add_large_tile = tile_adder(4, 4)
_add_tall_tile = tile_adder(4, 1)
_add_wide_tile = tile_adder(1, 4)
_add_small_tile = tile_adder(1, 1)
