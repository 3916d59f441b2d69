"""Arithmetic on 128 bits."""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload


def multiply_high(a: np.uint64, b: np.uint64) -> np.uint64:
    """The upper half of a 128-bit product: one instruction, which Numba has no name for."""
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
