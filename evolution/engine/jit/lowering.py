"""Lowers the primitives to portable LLVM vector instructions."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from evolution.engine.jit import primitives

FLOATS = ir.VectorType(ir.FloatType(), primitives.LANES)
SHORT_FLOATS = ir.VectorType(ir.FloatType(), primitives.SHORT_VECTOR_SIZE)
SHORT_INT16S = ir.VectorType(ir.IntType(16), primitives.SHORT_VECTOR_SIZE)
INT32 = ir.IntType(32)
INTS = ir.VectorType(INT32, primitives.LANES)
MANTISSA_BITS, EXPONENT_BIAS = 23, 127


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, ir_type: ir.VectorType) -> None:
        self.ir_type = ir_type
        super().__init__(f"{ir_type.element}x{ir_type.count}")


lanes, short_vector, int16_vector = map(VectorType, (FLOATS, SHORT_FLOATS, SHORT_INT16S))
rows, int16_rows = (types.Array(dtype, 2, "C") for dtype in (types.float32, types.int16))
ROW_TYPES = {rows: FLOATS, int16_rows: SHORT_INT16S}
register_model(VectorType)(
    lambda manager, value_type: models.PrimitiveModel(manager, value_type, value_type.ir_type)
)


def define_intrinsic(
    function: Any, result: Any, parameters: list[Any], emit: Callable[..., Any]
) -> None:
    """Compile calls of `function` to `emit(builder, *arguments)`. Numbers are cast to fit.

    An array and a row index are passed to `emit` as one pointer to that row.
    """

    def is_convertible(actual: Any, expected: Any) -> bool:
        both_numbers = isinstance(actual, types.Number) and isinstance(expected, types.Number)
        return both_numbers or actual == expected

    def infer_type(*actual: Any) -> Any:
        return result(*parameters) if all(map(is_convertible, actual, parameters)) else None

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if row_type := ROW_TYPES.get(parameters[0]):
            data = context.make_array(parameters[0])(context, builder, arguments[0]).data
            row = builder.gep(builder.bitcast(data, row_type.as_pointer()), [arguments[1]])
            arguments = [row, *arguments[2:]]
        value = emit(builder, *arguments)
        return context.get_dummy_value() if result == types.none else value

    # Numba reads the number of parameters from the typer's own signature.
    typers = {
        1: lambda a: infer_type(a),
        2: lambda a, b: infer_type(a, b),
        3: lambda a, b, c: infer_type(a, b, c),
    }
    type_callable(function)(lambda context: typers[len(parameters)])
    lower_builtin(function, *parameters)(lower_call)


def emit_load(builder: Any, row: Any) -> Any:
    return builder.load(row, align=2)


def emit_store(builder: Any, row: Any, vector: Any) -> Any:
    return builder.store(vector, row, align=2)


def emit_splat(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(FLOATS(ir.Undefined), scalar, INT32(0))
    return builder.shuffle_vector(first, first, INTS(None))


def emit_load_column(builder: Any, first_row: Any, lane: Any) -> Any:
    first = builder.gep(builder.bitcast(first_row, ir.FloatType().as_pointer()), [lane])
    vector = SHORT_FLOATS(ir.Undefined)
    for index in range(SHORT_FLOATS.count):
        element = builder.load(builder.gep(first, [INT32(index * FLOATS.count)]))
        vector = builder.insert_element(vector, element, INT32(index))
    return vector


def emit_sum_elements(builder: Any, vector: Any) -> Any:
    while half := vector.type.count // 2:
        lower, upper = (
            builder.shuffle_vector(vector, vector, ir.VectorType(INT32, half)(list(indices)))
            for indices in (range(half), range(half, 2 * half))
        )
        vector = builder.fadd(lower, upper)
    return builder.extract_element(vector, INT32(0))


def make_llvm_emitter(name: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Any) -> Any:
        value_type, full_name = ir.FunctionType(FLOATS, [FLOATS]), f"llvm.{name}.v{FLOATS.count}f32"
        function = cgutils.get_or_insert_function(builder.module, value_type, full_name)
        return builder.call(function, [vector])

    return emit


def make_clamp_emitter(comparison: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Any, bound: Any) -> Any:
        bound = emit_splat(builder, bound)
        return builder.select(builder.fcmp_ordered(comparison, vector, bound), bound, vector)

    return emit


def emit_heaviside(builder: Any, vector: Any) -> Any:
    return builder.uitofp(builder.fcmp_ordered(">=", vector, FLOATS(None)), FLOATS)


def emit_integer_maximum(builder: Any, vector: Any, bound: Any) -> Any:
    return builder.select(builder.icmp_signed("<", vector, bound), bound, vector)


def emit_to_integers(builder: Any, vector: Any, result_type: Any) -> Any:
    # Converting a NaN to an integer is undefined behaviour.
    is_number = builder.fcmp_ordered("ord", vector, vector)
    return builder.fptosi(builder.select(is_number, vector, vector.type(None)), result_type)


def emit_exp2(builder: Any, exponents: Any) -> Any:
    integers = emit_to_integers(builder, exponents, INTS)
    biased = builder.add(integers, INTS([EXPONENT_BIAS] * INTS.count))
    return builder.bitcast(builder.shl(biased, INTS([MANTISSA_BITS] * INTS.count)), FLOATS)


def define_arithmetic(function: Any, emit: Callable[..., Any]) -> None:
    for vector in (lanes, short_vector):
        define_intrinsic(function, vector, [vector, vector], emit)
    define_intrinsic(
        function, lanes, [lanes, types.float32], lambda b, x, y: emit(b, x, emit_splat(b, y))
    )
    define_intrinsic(
        function, lanes, [types.float32, lanes], lambda b, x, y: emit(b, emit_splat(b, x), y)
    )


define_arithmetic(operator.add, ir.IRBuilder.fadd)
define_arithmetic(operator.sub, ir.IRBuilder.fsub)
define_arithmetic(operator.mul, ir.IRBuilder.fmul)
define_arithmetic(operator.truediv, ir.IRBuilder.fdiv)
define_intrinsic(primitives.load, lanes, [rows, types.intp], emit_load)
define_intrinsic(primitives.store, types.none, [rows, types.intp, lanes], emit_store)
define_intrinsic(primitives.splat, lanes, [types.float32], emit_splat)
define_intrinsic(primitives.maximum, lanes, [lanes, types.float32], make_clamp_emitter("<"))
define_intrinsic(primitives.minimum, lanes, [lanes, types.float32], make_clamp_emitter(">"))
define_intrinsic(primitives.heaviside, lanes, [lanes], emit_heaviside)
define_intrinsic(primitives.absolute, lanes, [lanes], make_llvm_emitter("fabs"))
define_intrinsic(primitives.floor, lanes, [lanes], make_llvm_emitter("floor"))
define_intrinsic(primitives.exp2, lanes, [lanes], emit_exp2)
define_intrinsic(primitives.popcount, types.uint64, [types.uint64], ir.IRBuilder.ctpop)

define_intrinsic(
    primitives.load_column, short_vector, [rows, types.intp, types.intp], emit_load_column
)
define_intrinsic(primitives.sum_elements, types.float32, [short_vector], emit_sum_elements)

define_intrinsic(primitives.load_int16, int16_vector, [int16_rows, types.intp], emit_load)
define_intrinsic(
    primitives.store_int16, types.none, [int16_rows, types.intp, int16_vector], emit_store
)
define_intrinsic(operator.add, int16_vector, [int16_vector] * 2, ir.IRBuilder.add)
define_intrinsic(primitives.maximum, int16_vector, [int16_vector] * 2, emit_integer_maximum)
define_intrinsic(
    primitives.convert_to_int16,
    int16_vector,
    [short_vector],
    lambda builder, vector: emit_to_integers(builder, vector, SHORT_INT16S),
)
define_intrinsic(
    primitives.convert_to_float,
    short_vector,
    [int16_vector],
    lambda builder, vector: builder.sitofp(vector, SHORT_FLOATS),
)
