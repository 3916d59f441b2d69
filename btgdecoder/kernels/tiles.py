"""Tiles of a matrix product, each summed in registers, as the compiler does not do for plain loops.

The right-hand matrix comes as panels of 16 columns, so that it is read in order. A panel of floats
has a row for each of the matrix's. One of bytes has a row for each two, interleaved, and then its
columns' float32 scales in SCALE_ROWS more; it multiplies 16-bit integers, and its sums are exact.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

PANEL = 16
SCALE_ROWS = 2

_INDEX, _INT = cgutils.intp_t, cgutils.int32_t
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), PANEL), ir.VectorType(_INT, PANEL)
_BYTES, _SHORTS, _PRODUCTS = (ir.VectorType(ir.IntType(bits), 2 * PANEL) for bits in (8, 16, 32))


def tile_adder(rows: int, width: int) -> Callable[..., None]:
    """A function that adds `rows` rows by `width` panels of left @ right to `out`.

    Its `scale` is what one of the left-hand integers is worth.
    """

    def add_tile(out: Any, left: Any, scale: Any, panels: Any, row: Any, panel: Any) -> None:
        for own in range(panel, panel + width):
            right = panels[own]
            if right.dtype == np.int8:
                scales = scale * right[-SCALE_ROWS:].ravel().view(np.float32)
                right = right[:-SCALE_ROWS].reshape(-1, PANEL, 2).swapaxes(1, 2)
                right = right.reshape(-1, PANEL) * scales
            tile = out[row : row + rows, PANEL * own : PANEL * (own + 1)]
            tile += left[row : row + rows, : len(right)] @ right

    @intrinsic
    def in_registers(typing, out, left, scale, panels, row, panel):  # type: ignore[no-untyped-def]
        kind = _ByteTile if panels.dtype == types.int8 else _FloatTile
        signature = types.void(out, left, types.float32, panels, types.intp, types.intp)
        return signature, lambda *call: kind(*call).add(rows, width)

    @overload(add_tile, inline="always", strict=False)
    def compiled(out: Any, left: Any, scale: Any, panels: Any, row: Any, panel: Any) -> Any:
        call: Any = in_registers  # Numba supplies its first argument.
        return lambda out, left, scale, panels, row, panel: call(
            out, left, scale, panels, row, panel
        )

    return add_tile


class _FloatTile:
    """Writes a tile's machine code."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.context, self.builder = context, builder
        self.out, self.left, self.panels = (
            (signature.args[i], context.make_array(signature.args[i])(context, builder, each))
            for i, each in enumerate(arguments)
            if isinstance(signature.args[i], types.Array)
        )
        _, _, self.scale, _, self.row, self.panel = arguments
        self.depth = builder.extract_value(self.panels[1].shape, 1)

    def add(self, height: int, width: int) -> None:
        builder = self.builder
        rows = [builder.add(self.row, _INDEX(offset)) for offset in range(height)]
        panels = [builder.add(self.panel, _INDEX(offset)) for offset in range(width)]
        cells = [
            self.address(_FLOATS, self.out, row, builder.mul(panel, _INDEX(PANEL)))
            for row in rows
            for panel in panels
        ]
        sums = [cgutils.alloca_once_value(builder, self.start(cell)) for cell in cells]
        with cgutils.for_range(builder, self.steps()) as loop:
            factors = [self.factor(row, loop.index) for row in rows]
            columns = [self.columns(panel, loop.index) for panel in panels]
            for total, (x, y) in zip(sums, ((x, y) for x in factors for y in columns)):
                builder.store(self.add_product(builder.load(total), x, y), total)
        for total, cell, panel in zip(sums, cells, panels * height):
            builder.store(self.finish(builder.load(total), cell, panel), cell, align=4)

    def steps(self) -> Any:
        return self.depth

    def start(self, cell: Any) -> Any:
        return self.builder.load(cell, align=4)

    def factor(self, row: Any, step: Any) -> Any:
        return self.broadcast(self.load(_FLOATS.element, self.left, row, step))

    def columns(self, panel: Any, step: Any) -> Any:
        return self.load(_FLOATS, self.panels, panel, step, _INDEX(0))

    def add_product(self, total: Any, x: Any, y: Any) -> Any:
        product = self.builder.fmul(x, y, flags=["contract"])
        return self.builder.fadd(total, product, flags=["contract"])

    def finish(self, total: Any, cell: Any, panel: Any) -> Any:
        return total

    def address(self, kind: Any, array: Any, *indices: Any) -> Any:
        pointer = cgutils.get_item_pointer(self.context, self.builder, *array, indices)
        return self.builder.bitcast(pointer, kind.as_pointer())

    def load(self, kind: Any, array: Any, *indices: Any) -> Any:
        return self.builder.load(self.address(kind, array, *indices), align=1)

    def broadcast(self, value: Any) -> Any:
        lanes = self.builder.insert_element(ir.VectorType(value.type, PANEL)(None), value, _INT(0))
        return self.builder.shuffle_vector(lanes, lanes, _INTS(None))


class _ByteTile(_FloatTile):
    """LLVM turns each `add_product` into one instruction or two, where a processor has them."""

    def steps(self) -> Any:
        return self.builder.sub(self.depth, _INDEX(SCALE_ROWS))

    def start(self, cell: Any) -> Any:
        return _INTS(None)

    def factor(self, row: Any, step: Any) -> Any:
        pair = self.load(_INT, self.left, row, self.builder.add(step, step))
        return self.builder.bitcast(self.broadcast(pair), _SHORTS)

    def columns(self, panel: Any, step: Any) -> Any:
        return self.builder.sext(self.load(_BYTES, self.panels, panel, step, _INDEX(0)), _SHORTS)

    def add_product(self, total: Any, x: Any, y: Any) -> Any:
        builder = self.builder
        products = builder.mul(builder.sext(x, _PRODUCTS), builder.sext(y, _PRODUCTS))
        even, odd = (
            builder.shuffle_vector(products, products, _INTS([*range(first, 2 * PANEL, 2)]))
            for first in range(2)
        )
        return builder.add(total, builder.add(even, odd))

    def finish(self, total: Any, cell: Any, panel: Any) -> Any:
        builder, scales = (
            self.builder,
            self.load(_FLOATS, self.panels, panel, self.steps(), _INDEX(0)),
        )
        scales = builder.fmul(scales, self.broadcast(self.scale))
        return super().add_product(super().start(cell), builder.sitofp(total, _FLOATS), scales)
