#include "graph/range.h"

#include "base/overlap.h"
#include "base/thresholds.h"

typedef __int128_t wide;

#define DEEPEST_LOOK 6 /* Into the small host work behind a node. */

/* Far outside every dtype, and still safe to add to. */
#define FAR ((wide)1 << 100)
#define ANYTHING cumo_range_from(-FAR, FAR)

static wide
lesser(wide a, wide b)
{
    return a < b ? a : b;
}

static wide
greater(wide a, wide b)
{
    return a > b ? a : b;
}

cumo_range
cumo_range_of_dtype(cumo_dtype dtype)
{
    wide count = (wide)1 << cumo_dtypes[dtype].stored_bits;
    wide low = cumo_dtype_kind(dtype) == CUMO_KIND_SIGNED ? -(count >> 1) : 0;
    return cumo_range_from(low, low + count - 1);
}

static wide
widen(int64_t bits, cumo_dtype dtype)
{
    return dtype == CUMO_UINT64 ? (wide)(uint64_t)bits : bits;
}

wide
cumo_integer_of(cumo_scalar scalar)
{
    return widen(cumo_scalar_cast(scalar, CUMO_INT64).as.int64, scalar.dtype);
}

/* Values that do not all fit may wrap to anything. */
static cumo_range
cast(cumo_range range, cumo_dtype dtype)
{
    cumo_range all = cumo_range_of_dtype(dtype);
    return cumo_range_is_within(range, all.low, all.high) ? range : all;
}

static cumo_range
range_of_storage(const cumo_storage *storage)
{
    const cumo_known *known = &storage->known;
    if (cumo_dtype_is_inexact(storage->dtype)) return ANYTHING;
    if (!known->has_range) return cumo_range_of_dtype(storage->dtype);
    return (cumo_range){widen(known->low, storage->dtype), widen(known->high, storage->dtype), known->lacks_zero};
}

static void
narrow(cumo_storage *storage, cumo_range range, bool is_exact)
{
    if (storage->pin || !cumo_dtype_is_integer(storage->dtype)) return;
    cumo_range old = range_of_storage(storage);
    cumo_known *known = &storage->known;
    known->low = (int64_t)greater(old.low, range.low);
    known->high = (int64_t)lesser(old.high, range.high);
    known->has_range = true;
    known->is_exact |= is_exact;
    known->lacks_zero |= range.lacks_zero;
}

static cumo_range
range_of_operand(const cumo_operand *operand, cumo_dtype dtype)
{
    if (operand->source == CUMO_FROM_SCALAR) {
        wide value = cumo_integer_of(cumo_scalar_cast((cumo_scalar){operand->dtype, operand->value}, dtype));
        return cumo_range_from(value, value);
    }
    if (operand->source == CUMO_FROM_STORAGE)
        return cast(operand->storage ? range_of_storage(operand->storage) : ANYTHING, dtype);
    cumo_span span = cumo_layout_span(operand->layout);
    return cast(cumo_range_from(span.low, span.high), dtype);
}

bool
cumo_range_of_array(cumo_call *call, const cumo_array *array, cumo_dtype dtype, cumo_range *range)
{
    cumo_operand operand = {
        .source = array->source, .dtype = array->dtype, .value = array->value, .layout = array->layout};
    if (array->source == CUMO_FROM_STORAGE && !(operand.storage = cumo_array_storage(call, array))) return false;
    *range = range_of_operand(&operand, dtype);
    return true;
}

void
cumo_range_learn(const cumo_array *array, cumo_range range, bool is_exact)
{
    if (array->buffer && cumo_covers(array->layout, array->buffer->storage))
        narrow(array->buffer->storage, range, is_exact);
}

cumo_array *
cumo_range_learn_positions(cumo_array *array, int64_t count)
{
    if (array) cumo_range_learn(array, cumo_range_from(0, count - 1), false);
    return array;
}

void
cumo_range_inherit(cumo_storage *storage, const cumo_layout *layout, const cumo_storage *source)
{
    if (source->known.has_range && cumo_covers(layout, storage))
        narrow(storage, cast(range_of_storage(source), storage->dtype), false);
}

static wide
product(wide a, wide b)
{
    wide result;
    if (__builtin_mul_overflow(a, b, &result)) return (a < 0) == (b < 0) ? FAR : -FAR;
    return greater(-FAR, lesser(result, FAR));
}

static cumo_range
between(wide a, wide b, wide c, wide d)
{
    return cumo_range_from(lesser(lesser(a, b), lesser(c, d)), greater(greater(a, b), greater(c, d)));
}

static cumo_range
add(cumo_range x, cumo_range y)
{
    return cumo_range_from(x.low + y.low, x.high + y.high);
}

static cumo_range
negate(cumo_range x)
{
    return (cumo_range){-x.high, -x.low, x.lacks_zero};
}

static cumo_range
multiply(cumo_range x, cumo_range y)
{
    return between(product(x.low, y.low), product(x.low, y.high), product(x.high, y.low), product(x.high, y.high));
}

static cumo_range
magnitude(cumo_range x)
{
    return cumo_range_from(greater(greater(x.low, -x.high), x.lacks_zero), greater(x.high, -x.low));
}

static cumo_range
divide(cumo_range x, cumo_range y)
{
    return y.low > 0 ? between(x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high) : ANYTHING;
}

/* A remainder has the sign of the dividend. */
static cumo_range
modulo(cumo_range x, cumo_range y)
{
    wide most = greater(magnitude(y).high - 1, 0);
    return cumo_range_from(greater(lesser(x.low, 0), -most), lesser(greater(x.high, 0), most));
}

static cumo_range
mask(cumo_range x, cumo_range y)
{
    return x.low < 0 && y.low < 0 ? ANYTHING
                                  : cumo_range_from(0, lesser(x.low < 0 ? FAR : x.high, y.low < 0 ? FAR : y.high));
}

static cumo_range
shift_right(cumo_range x, cumo_range count)
{
    if (!cumo_range_is_within(count, 0, 63)) return ANYTHING;
    return between(x.low >> count.low, x.low >> count.high, x.high >> count.low, x.high >> count.high);
}

/* The range of the result before it wraps. The formulas are in kernel/table.h. */
static cumo_range
range_of_op(cumo_op op, const cumo_range *operands)
{
    cumo_range x = operands[0];
    cumo_range y = operands[1];
    cumo_range z = operands[2];
    switch (op) {
    case CUMO_OP_CAST: return x;
    case CUMO_OP_ADD: return add(x, y);
    case CUMO_OP_SUB: return add(x, negate(y));
    case CUMO_OP_MUL: return multiply(x, y);
    case CUMO_OP_DIV: return divide(x, y);
    case CUMO_OP_MOD: return modulo(x, y);
    case CUMO_OP_NEG: return negate(x);
    case CUMO_OP_ABS: return magnitude(x);
    case CUMO_OP_SQUARE: return multiply(magnitude(x), magnitude(x));
    case CUMO_OP_AND: return mask(x, y);
    case CUMO_OP_RSHIFT: return shift_right(x, y);
    case CUMO_OP_MAXIMUM: return cumo_range_from(greater(x.low, y.low), greater(x.high, y.high));
    case CUMO_OP_MINIMUM: return cumo_range_from(lesser(x.low, y.low), lesser(x.high, y.high));
    case CUMO_OP_CLIP:
        return cumo_range_from(lesser(greater(x.low, y.low), z.low), greater(lesser(x.high, z.high), y.high));
    case CUMO_OP_SELECT: return between(y.low, y.high, z.low, z.high);
    case CUMO_OP_SEQUENCE: return add(y, multiply(x, z));
    case CUMO_OP_BELOW: return operands[3].low > 0 ? cumo_range_from(0, operands[3].high - 1) : ANYTHING;
    case CUMO_OP_SEARCH: return cumo_range_from(0, greater(z.high - 1, 0));
    default: return ANYTHING;
    }
}

/* Looking through a few elements costs less than sending them to a device. */
static void
measure_if_few(cumo_storage *storage)
{
    if (!storage || !storage->host_current || storage->pin || storage->known.is_exact ||
        storage->count > CUMO_DIRECT_ELEMENTS || !cumo_dtype_is_integer(storage->dtype))
        return;
    cumo_range range = {FAR, -FAR, true};
    for (int64_t i = 0; i < storage->count; i++) {
        wide value = cumo_integer_of(cumo_scalar_load(storage->dtype, storage->host, i));
        range = (cumo_range){lesser(range.low, value), greater(range.high, value), range.lacks_zero && value != 0};
    }
    narrow(storage, range, true);
}

static bool
is_small_host_work(const cumo_node *node)
{
    return node && node->place == CUMO_HOST && node->storage->count <= CUMO_DIRECT_ELEMENTS;
}

static void
derive(const cumo_node *node, int depth)
{
    cumo_operation operation = node->operation;
    if (node->function || node->reducing || node->job || cumo_dtype_is_inexact(operation.dtype)) return;
    if (node->region && !cumo_covers(node->region, node->storage)) return;
    cumo_range operands[CUMO_MAX_ARITY];
    for (int i = 0; i < CUMO_MAX_ARITY; i++) operands[i] = ANYTHING;
    for (int i = 0; i < cumo_node_inputs(node); i++) {
        const cumo_node *source = cumo_operand_node(&node->operands[i]);
        if (depth > 0 && is_small_host_work(source) && !source->storage->known.has_range) derive(source, depth - 1);
        operands[i] = range_of_operand(&node->operands[i], cumo_node_operand_dtype(node, i));
    }
    cumo_range range = cast(range_of_op(operation.op, operands), cumo_op_result(operation.op, operation.dtype));
    if (cumo_dtype_is_integer(operation.result)) narrow(node->storage, cast(range, operation.result), false);
}

/* Small work on the host is checked without a wait, so it gets a range only when other work reads it. */
CUMO_APART void
cumo_range_derive(const cumo_node *node)
{
    if (is_small_host_work(node) || node->job) return;
    for (int i = 0; i < cumo_node_inputs(node) && node->place != CUMO_HOST; i++)
        measure_if_few(node->operands[i].storage);
    derive(node, DEEPEST_LOOK);
}
