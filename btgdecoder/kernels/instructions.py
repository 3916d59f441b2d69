"""Single instructions that Numba has no name for."""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, overload, type_callable


def multiply_high(a: np.uint64, b: np.uint64) -> np.uint64:
    """The upper half of a 128-bit product."""
    return np.uint64(int(a) * int(b) >> 64)


@intrinsic
def _multiply_high_instruction(typing_context: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), generate


@overload(multiply_high, inline="always", strict=False)
def _compile_multiply_high(a: Any, b: Any) -> Any:
    return lambda a, b: _multiply_high_instruction(a, b)  # type: ignore[call-arg]


def prefetch(array: np.ndarray, index: Any) -> None:
    """Start fetching an item of the flattened array, so that several fetches can overlap."""


@type_callable(prefetch)
def _type_prefetch(context: Any) -> Any:
    return lambda array, index: types.none(array, types.int64)


@lower_builtin(prefetch, types.Array, types.int64)
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # Read data; keep it.
    return context.get_dummy_value()
