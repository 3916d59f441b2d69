"""Named tuples passed to kernels by pointer.

Numba passes a tuple by copying every array header in it, and converts one from Python field by
field at every call. A pointer costs one register, and has the same attributes.
"""

from __future__ import annotations

import hashlib
import operator
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import cgutils, imputils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    overload,
    register_model,
    type_callable,
    unbox,
)

from btgdecoder.kernels import inner

Value = TypeVar("Value")


class Pinned:
    """A named tuple converted once. A kernel that is given this receives a pointer."""

    def __init__(self, fields: tuple[Any, ...]) -> None:
        self.fields = fields  # The copy does not own the arrays that it describes.
        self._numba_type_ = _Reference(numba.typeof(fields))
        context = _copy_into.targetctx  # type: ignore[attr-defined]
        size = context.get_abi_sizeof(context.get_value_type(self._numba_type_.fields))
        self._copy = np.empty(size // 8 + 1, np.int64)
        self.address = self._copy.ctypes.data
        _copy_into(fields, self.address)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pinned, (self.fields,)  # A copy must describe its own arrays, at its own address.


def pin(fields: Any) -> Any:
    return Pinned(fields)


def by_reference(fields: Value) -> Value:
    """In a kernel, a pointer to a named tuple, valid until that kernel returns."""
    return fields


class _Reference(types.Type):
    def __init__(self, fields: types.BaseNamedTuple) -> None:
        self.fields = fields
        # The name ends up in every symbol, so keep it short.
        digest = hashlib.sha256(fields.name.encode()).hexdigest()[:12]
        super().__init__(f"{fields.name.partition('(')[0]}&{digest}")


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        pointer = manager.lookup(reference.fields).get_value_type().as_pointer()
        super().__init__(manager, reference, pointer)


def _is_pointed_to(field: types.Type) -> bool:
    """A named tuple, or a plain tuple of like ones."""
    item = field.dtype if isinstance(field, types.UniTuple) else field
    return isinstance(item, types.BaseNamedTuple)


@infer_getattr
class _ReferenceAttribute(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> types.Type | None:
        if name not in reference.fields.fields:
            return None
        field = reference.fields[reference.fields.fields.index(name)]
        return _Reference(field) if _is_pointed_to(field) else field


@lower_getattr_generic(_Reference)
def _load_field(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    index = reference.fields.fields.index(name)
    address = cgutils.gep_inbounds(builder, pointer, 0, index)
    if _is_pointed_to(reference.fields[index]):
        return address
    field = builder.load(address)
    return imputils.impl_ret_borrowed(context, builder, reference.fields[index], field)


@type_callable(operator.getitem)
def _type_item(context: Any) -> Any:
    def item_type(items: types.Type, index: types.Type) -> types.Type | None:
        return _Reference(items.fields.dtype) if isinstance(items, _Reference) else None

    return item_type


@lower_builtin(operator.getitem, _Reference, types.Integer)
def _point_to_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(arguments[0], [context.get_constant(types.int64, 0), arguments[1]])


@overload(len, strict=False)
def _count_items(items: Any) -> Any:
    if isinstance(items, _Reference):
        count = len(items.fields)
        return lambda items: count
    return None


# Not an inlined overload, after which Numba drops stores through the pointer as dead code.
@type_callable(by_reference)
def _type_by_reference(context: Any) -> Any:
    return lambda fields: _Reference(fields)


@lower_builtin(by_reference, types.BaseNamedTuple)
def _put_on_stack(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return cgutils.alloca_once_value(builder, arguments[0])


@intrinsic
def _store(typing_context: Any, fields: types.BaseNamedTuple, address: types.Integer) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[0], builder.inttoptr(arguments[1], arguments[0].type.as_pointer()))

    return types.none(fields, address), generate


@inner
def _copy_into(fields: Any, address: int) -> None:
    _store(fields, address)


@unbox(_Reference)
def _unbox_pinned(reference: _Reference, pinned: Any, boxing: Any) -> NativeValue:
    number = boxing.pyapi.object_getattr_string(pinned, "address")
    address = boxing.pyapi.long_as_voidptr(number)
    boxing.pyapi.decref(number)
    return NativeValue(boxing.builder.bitcast(address, boxing.context.get_value_type(reference)))
