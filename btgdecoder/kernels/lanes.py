"""A value of 32 floats that lives in SIMD registers, for kernels on short vectors.

Left to itself, the compiler keeps a running sum of rows in memory and checks for overlap at every
row, which costs more than the arithmetic. Here `load` gives a value that supports + - * /, with
another such value or a number. Without Numba, the same code runs on NumPy arrays.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 32
_CACHE_LINE = 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_PLACE = types.intp, types.intp


def zero_rows(rows: int, columns: int) -> np.ndarray:
    """Float32 zeros, each row padded to a multiple of LANES and starting a cache line."""
    width = -(-columns // LANES) * LANES
    memory = np.zeros(rows * width + _CACHE_LINE, np.float32)
    skipped = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[skipped : skipped + rows * width].reshape(rows, width)


def padded(matrix: np.ndarray) -> np.ndarray:
    """A copy of `matrix` laid out as by `zero_rows`."""
    rows = zero_rows(*matrix.shape)
    rows[:, : matrix.shape[1]] = matrix
    return rows


def load(rows: np.ndarray, row: int, column: int) -> np.ndarray:
    return rows[row, column : column + LANES].copy()


def store(rows: np.ndarray, row: int, column: int, value: np.ndarray) -> None:
    rows[row, column : column + LANES] = value


def zeros() -> np.ndarray:
    return np.zeros(LANES, np.float32)


def total(value: np.ndarray) -> np.float32:
    return value.sum()


def clip(value: np.ndarray, bound: float) -> np.ndarray:
    return np.clip(value, -bound, bound)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    rows = context.make_array(signature.args[0])(context, builder, arguments[0])
    pointer = cgutils.get_item_pointer(context, builder, signature.args[0], rows, arguments[1:3])
    return builder.bitcast(pointer, _VECTOR.as_pointer())


def _shuffle(builder: Any, value: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(value, value, mask)


def _broadcast(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return _shuffle(builder, first, [0] * LANES)


def _holds_rows(array: Any) -> bool:
    return (array.dtype, array.ndim, array.layout) == (types.float32, 2, "C")


@type_callable(load)
def _type_load(context: Any) -> Any:
    return lambda rows, row, column: _LANES(rows, *_PLACE) if _holds_rows(rows) else None


@lower_builtin(load, types.Array, *_PLACE)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments), align=4)


@type_callable(store)
def _type_store(context: Any) -> Any:
    def typer(rows, row, column, value):  # type: ignore[no-untyped-def]
        return types.none(rows, *_PLACE, _LANES) if _holds_rows(rows) else None

    return typer


@lower_builtin(store, types.Array, *_PLACE, _LANES)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)
    return context.get_dummy_value()


@type_callable(zeros)
def _type_zeros(context: Any) -> Any:
    return lambda: _LANES


@lower_builtin(zeros)
def _zeros(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _VECTOR(None)


@type_callable(total)
def _type_total(context: Any) -> Any:
    return lambda value: types.float32(_LANES)


@lower_builtin(total, _LANES)
def _total(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    sums = arguments[0]
    while (count := sums.type.count) > 1:
        low = _shuffle(builder, sums, list(range(count // 2)))
        sums = builder.fadd(low, _shuffle(builder, sums, list(range(count // 2, count))))
    return builder.extract_element(sums, ir.IntType(32)(0))


@type_callable(clip)
def _type_clip(context: Any) -> Any:
    return lambda value, bound: _LANES(_LANES, types.float32)


@lower_builtin(clip, _LANES, types.float32)
def _clip(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    lanes, high = arguments[0], _broadcast(builder, arguments[1])
    for comparison, limit in (("<", high), (">", builder.fneg(high))):
        lanes = builder.select(builder.fcmp_ordered(comparison, lanes, limit), lanes, limit)
    return lanes


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    def typer(left, right):  # type: ignore[no-untyped-def]
        if _LANES not in (left, right):
            return None
        return _LANES(*(kind if kind == _LANES else types.float32 for kind in (left, right)))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = [_broadcast(builder, argument) for argument in arguments]
        return getattr(builder, instruction)(*operands, flags=("contract",))

    type_callable(function)(lambda context: typer)
    for kinds in ((_LANES, _LANES), (_LANES, types.float32), (types.float32, _LANES)):
        lower_builtin(function, *kinds)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
