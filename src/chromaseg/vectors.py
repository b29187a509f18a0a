"""A vector of 16 floats for kernels, which LLVM maps to whatever registers the processor has.

Numba vectorizes plain loops, but cannot keep several running sums in registers across one.
Vectors take +, -, * and / from each other and from numbers. No index is checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from chromaseg.arrays import Floats

LANES = 16
Vector = Any  # It exists only inside kernels.
_LLVM = ir.VectorType(ir.FloatType(), LANES)


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: types.Type) -> None:
        super().__init__(manager, kind, _LLVM)


_VECTOR = _VectorType("vector")
# It takes away the first parameter, which type checkers do not know.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def aligned(*shape: int) -> Floats:
    """An uninitialized array in which no vector straddles two cache lines."""
    size = math.prod(shape)
    memory = np.empty(size + LANES, np.float32)
    start = -memory.ctypes.data // 4 % LANES
    return memory[start : start + size].reshape(shape)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The vector that starts at `array[index]`, along the last axis."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values), align=4, typ=_LLVM)

    return _VECTOR(array, index), generate


@_intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, signature, values), align=4)

    return types.void(array, index, vector), generate


@_intrinsic
def repeat(_: Any, number: Any) -> Any:
    """A vector with this number in every lane."""
    return _VECTOR(number), lambda *call: _operands(*call)[0]


@_intrinsic
def larger(_: Any, left: Any, right: Any) -> Any:
    """The larger value in each lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered(">", a, b), a, b)

    return _VECTOR(left, right), generate


@_intrinsic
def any_positive(_: Any, vector: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", values[0], _LLVM(None)), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(vector), generate


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, index_kinds = signature.args[:2]
    array = context.make_array(kind)(context, builder, values[0])
    parts = zip(cgutils.unpack_tuple(builder, values[1]), index_kinds, strict=True)
    index = [context.cast(builder, part, its_kind, types.intp) for part, its_kind in parts]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(pointer, _LLVM.as_pointer())


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments of a call, with numbers repeated into vectors."""
    vectors = []
    for value, kind in zip(values, signature.args, strict=True):
        if kind != _VECTOR:
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(_LLVM(None), number, ir.IntType(32)(0))
            value = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        vectors.append(value)
    return vectors


def _define(function: Callable[..., Any], build: Callable[[Any, Any, Any], Any]) -> None:
    @type_callable(function)
    def result_type(_: Any) -> Any:
        return lambda left, right: _VECTOR if _VECTOR in (left, right) else None

    @lower_builtin(function, _VectorType, _VectorType)
    @lower_builtin(function, types.Number, _VectorType)
    @lower_builtin(function, _VectorType, types.Number)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return build(builder, *_operands(context, builder, signature, values))


def _is_greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.uitofp(builder.fcmp_ordered(">", a, b), _LLVM)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.gt, _is_greater)  # Each lane becomes 1 or 0.
