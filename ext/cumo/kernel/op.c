#include "kernel/op.h"

#include "kernel/kinds.h"

enum { TYPE_T, TYPE_R, TYPE_U, TYPE_BOOL, TYPE_I32, TYPE_I64, TYPE_U64 };

#define INTERNAL .exposure = CUMO_EXPOSE_NOTHING
#define METHOD(name) .exposure = CUMO_EXPOSE_METHOD, .method = (name)
#define MATH(name) .exposure = CUMO_EXPOSE_MATH, .method = (name)
#define OP1(r, x) .arity = 1, .types = {TYPE_##r, TYPE_##x}
#define OP2(r, x, y) .arity = 2, .types = {TYPE_##r, TYPE_##x, TYPE_##y}
#define OP3(r, x, y, z) .arity = 3, .types = {TYPE_##r, TYPE_##x, TYPE_##y, TYPE_##z}
#define OP4(r, x, y, z, w) .arity = 4, .types = {TYPE_##r, TYPE_##x, TYPE_##y, TYPE_##z, TYPE_##w}
#define BIT(...) [CUMO_KIND_BIT] = #__VA_ARGS__,
#define SIGNED(...) [CUMO_KIND_SIGNED] = #__VA_ARGS__,
#define UNSIGNED(...) [CUMO_KIND_UNSIGNED] = #__VA_ARGS__,
#define FLOAT(...) [CUMO_KIND_FLOAT] = #__VA_ARGS__,
#define COMPLEX(...) [CUMO_KIND_COMPLEX] = #__VA_ARGS__,
#define CUMO_OP(name, ruby, signature, raises, ...) \
    {.id = #name, ruby, signature, .guard = CUMO_GUARD_##raises, .formulas = {__VA_ARGS__}},

const cumo_op_info cumo_ops[CUMO_OP_COUNT] = {
#include "kernel/table.h"
};

static cumo_dtype
resolve(cumo_op op, cumo_dtype dtype, int slot)
{
    switch (op == CUMO_OP_CAST ? TYPE_T : cumo_ops[op].types[slot]) {
    case TYPE_R: return cumo_dtype_part(dtype);
    case TYPE_U: return cumo_dtype_size(dtype) <= 4 ? CUMO_UINT32 : CUMO_UINT64;
    case TYPE_BOOL: return CUMO_BIT;
    case TYPE_I32: return CUMO_INT32;
    case TYPE_I64: return CUMO_INT64;
    case TYPE_U64: return CUMO_UINT64;
    default: return dtype;
    }
}

bool
cumo_op_supports(cumo_op op, cumo_dtype dtype)
{
    return op == CUMO_OP_CAST || cumo_ops[op].formulas[cumo_dtype_kind(dtype)] != NULL;
}

int
cumo_op_arity(cumo_op op)
{
    if (op < CUMO_OP_COUNT) return cumo_ops[op].arity;
    if (op == CUMO_OP_ASSIGN) return 2;
    return op == CUMO_OP_CAST || op == CUMO_OP_STORE || op == CUMO_OP_VARIABLE || op == CUMO_OP_REPEAT;
}

cumo_dtype
cumo_op_result(cumo_op op, cumo_dtype dtype)
{
    return resolve(op, dtype, 0);
}

cumo_dtype
cumo_op_operand(cumo_op op, cumo_dtype dtype, int operand)
{
    return resolve(op, dtype, 1 + operand);
}
