"""Portable SIMD: a vector of 16 floats, which LLVM maps to the processor's registers.

Numba vectorizes plain loops, but cannot keep several accumulators in registers across one.
Vectors take +, -, * and / from each other and from numbers. No index is checked.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from chromaseg.arrays import Floats
from chromaseg.kernels.jit import kernel

LANES = 16
SHUFFLE_BYTES = 16  # Every processor shuffles this many at once.
# Numba's cache is keyed on the same features, so a cached kernel agrees with `SUMS`.
_CHOSEN = vars(config)["CPU_FEATURES"]
_FEATURES = codegen.get_host_cpu_features() if _CHOSEN is None else _CHOSEN
# How many accumulators stay in registers. Without AVX-512, eight leave none for the operands.
SUMS = 8 if "+avx512f" in _FEATURES else 6
Vector = Any  # It exists only inside kernels.
_LLVM = ir.VectorType(ir.FloatType(), LANES)
_LANE_NUMBERS = ir.VectorType(ir.IntType(32), LANES)


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: types.Type) -> None:
        super().__init__(manager, kind, _LLVM)


_VECTOR = _VectorType("vector")
# The decorator removes the first parameter, which type checkers do not know.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def aligned(*shape: int) -> Floats:
    """An uninitialized array in which no vector straddles two cache lines."""
    return _aligned(math.prod(shape)).reshape(shape)


@kernel
def _aligned(size: int) -> Floats:
    memory = np.empty(size + LANES, np.float32)
    start = -np.int64(memory.ctypes.data) // 4 % LANES
    return memory[start : start + size]


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The vector that starts at `array[index]`, along the last axis. Bytes become floats."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, place = _array_and_index(context, builder, signature, values)
        return array.load(place)

    return _VECTOR(array, index), generate


@_intrinsic
def load_colors(_: Any, array: Any, index: Any) -> Any:
    """Vectors of red, green and blue, from the pixels that start at `array[index]`."""
    colors = types.UniTuple(_VECTOR, 3)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, place = _array_and_index(context, builder, signature, values)
        return context.make_tuple(builder, colors, array.load_interleaved(place, 3))

    return colors(array, index), generate


@_intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """The reverse of `load`. Bytes are rounded down."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array, place = _array_and_index(context, builder, signature, values)
        array.store(place, values[2])

    return types.void(array, index, vector), generate


@_intrinsic
def transpose_block(_: Any, matrix: Any, corner: Any, out: Any) -> Any:
    """Copy a square of `SHUFFLE_BYTES` a side to its place in the transpose.

    The matrix's last row repeats.
    """
    assert matrix.dtype == out.dtype
    side = 8 * SHUFFLE_BYTES // matrix.dtype.bitwidth
    lane_numbers = ir.VectorType(ir.IntType(32), side)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        source, (y, x) = _array_and_index(context, builder, signature, values)
        target = _Array(context, builder, signature.args[2], values[2])
        steps = [y.type(step) for step in range(side)]
        rows = [source.read([source.clamp(builder.add(y, step)), x], side) for step in steps]
        halves = np.arange(2 * side).reshape(2, -1).T.reshape(2, -1).tolist()
        for _ in range(side.bit_length() - 1):  # That many perfect shuffles make a transpose.
            rows = [
                builder.shuffle_vector(upper, lower, lane_numbers(half))
                for upper, lower in zip(rows, rows[side // 2 :], strict=False)
                for half in halves
            ]
        for step, row in zip(steps, rows, strict=True):
            target.write([builder.add(x, step), y], row)

    return types.void(matrix, corner, out), generate


@_intrinsic
def repeat(_: Any, number: Any) -> Any:
    """Broadcast a number to every lane."""
    return _VECTOR(number), lambda *call: _operands(*call)[0]


@_intrinsic
def start_sums(_: Any, number: Any) -> Any:
    """A tuple of `SUMS` vectors, for `add_to`."""
    sums = types.UniTuple(_VECTOR, SUMS)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_tuple(
            builder, sums, SUMS * _operands(context, builder, signature, values)
        )

    return sums(number), generate


@_intrinsic
def add_to(_: Any, sums: Any, index: Any, vector: Any) -> Any:
    """The tuple with one sum increased. In a loop over all of them, they stay in registers."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        copy = cgutils.alloca_once_value(builder, values[0])
        place = builder.gep(copy, [values[1].type(0), values[1]])
        builder.store(builder.fadd(builder.load(place), values[2]), place)
        return builder.load(copy)

    return sums(sums, index, vector), generate


@_intrinsic
def larger(_: Any, left: Any, right: Any) -> Any:
    """The larger value in each lane."""
    return _VECTOR(left, right), lambda *call: _choose(">", *call)


@_intrinsic
def smaller(_: Any, left: Any, right: Any) -> Any:
    return _VECTOR(left, right), lambda *call: _choose("<", *call)


@_intrinsic
def any_positive(_: Any, vector: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", values[0], _LLVM(None)), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(vector), generate


class _Array:
    """Emits the code that reads and writes vectors of one array."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self._builder = builder
        self._array = context.make_array(kind)(context, builder, value)
        self._item = partial(cgutils.get_item_pointer, context, builder, kind, self._array)
        self._stored = ir.VectorType(context.get_data_type(kind.dtype), LANES)

    def load(self, index: Any) -> Any:
        return self.load_interleaved(index, 1)[0]

    def load_interleaved(self, index: Any, count: int) -> list[Any]:
        values = self.read(index, count * LANES)
        orders = (_LANE_NUMBERS(list(range(k, count * LANES, count))) for k in range(count))
        return [self._floats(self._builder.shuffle_vector(values, values, x)) for x in orders]

    def store(self, index: Any, vector: Any) -> None:
        is_float = self._stored == _LLVM
        self.write(index, vector if is_float else self._builder.fptoui(vector, self._stored))

    def read(self, index: Any, count: int) -> Any:
        kind = ir.VectorType(self._stored.element, count)
        return self._builder.load(self._pointer(index, kind), align=1, typ=kind)

    def write(self, index: Any, values: Any) -> None:
        self._builder.store(values, self._pointer(index, values.type), align=1)

    def clamp(self, row: Any) -> Any:
        last = self._builder.sub(self._builder.extract_value(self._array.shape, 0), row.type(1))
        return self._builder.select(self._builder.icmp_signed("<", row, last), row, last)

    def _floats(self, vector: Any) -> Any:
        return vector if self._stored == _LLVM else self._builder.uitofp(vector, _LLVM)

    def _pointer(self, index: Any, kind: Any) -> Any:
        return self._builder.bitcast(self._item(index), kind.as_pointer())


def _array_and_index(context: Any, builder: Any, signature: Any, values: Any) -> tuple[_Array, Any]:
    """The first two arguments of a call."""
    parts = zip(cgutils.unpack_tuple(builder, values[1]), signature.args[1], strict=True)
    index = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
    return _Array(context, builder, signature.args[0], values[0]), index


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments of a call, with scalars broadcast into vectors."""
    vectors = []
    for value, kind in zip(values, signature.args, strict=True):
        if kind != _VECTOR:
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(_LLVM(None), number, ir.IntType(32)(0))
            value = builder.shuffle_vector(first, first, _LANE_NUMBERS(None))
        vectors.append(value)
    return vectors


def _choose(order: str, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    a, b = _operands(context, builder, signature, values)
    return builder.select(builder.fcmp_ordered(order, a, b), a, b)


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
