/* The op table as data, and Numo's type promotion. */
#ifndef CUMO_OP_H
#define CUMO_OP_H
#include "base/dtype.h"

#define CUMO_MAX_ARITY 4

typedef enum {
#define CUMO_OP(id, ...) CUMO_OP_##id,
#include "kernel/table.h"
#undef CUMO_OP
    CUMO_OP_COUNT,

    /* What only nodes and programs use. */
    CUMO_OP_CAST = CUMO_OP_COUNT,
    CUMO_OP_LOAD,
    CUMO_OP_POSITION,
    CUMO_OP_SCALAR,
    CUMO_OP_ARGUMENT,
    CUMO_OP_STORE,
    CUMO_OP_CALL,   /* A node of a function. */
    CUMO_OP_REDUCE, /* A node of a reduction's recipe. */

    /* Loops, in users' functions. What lies between LOOP and REPEAT(x) runs again while the variable x holds at any of
     * the points that run together, so a point for which it no longer holds must assign each variable what it has. */
    CUMO_OP_VARIABLE, /* Starts as x. */
    CUMO_OP_LOOP,
    CUMO_OP_ASSIGN, /* Gives the variable x the value y. These come just before REPEAT. */
    CUMO_OP_REPEAT,
} cumo_op;

/* Which ops, casts included, are in use for each dtype. */
typedef struct {
    bool has[CUMO_DTYPE_COUNT][CUMO_OP_CAST + 1];
} cumo_op_set;

typedef enum { CUMO_EXPOSE_NOTHING, CUMO_EXPOSE_METHOD, CUMO_EXPOSE_MATH } cumo_exposure;

typedef enum {
    CUMO_GUARD_NONE,
    CUMO_GUARD_DIVISOR, /* An integer op whose last operand is zero. */
    CUMO_GUARD_MINIMUM, /* A signed integer that has no positive counterpart. */
    CUMO_GUARD_BOUNDS,  /* y > z. */
} cumo_guard;

typedef struct {
    const char *id;
    cumo_exposure exposure;
    const char *method;
    int arity;
    unsigned char types[1 + CUMO_MAX_ARITY]; /* Read through the functions below. */
    cumo_guard guard;
    const char *formulas[CUMO_KIND_COUNT]; /* NULL for a kind that lacks the op. */
} cumo_op_info;

extern const cumo_op_info cumo_ops[CUMO_OP_COUNT];

/* In these, `dtype` is the T of the op's row. CUMO_OP_CAST counts as T -> T. */
bool cumo_op_supports(cumo_op op, cumo_dtype dtype);
int cumo_op_arity(cumo_op op);
cumo_dtype cumo_op_result(cumo_op op, cumo_dtype dtype);
cumo_dtype cumo_op_operand(cumo_op op, cumo_dtype dtype, int operand);

/* The dtype in which two arrays combine. */
cumo_dtype cumo_promote(cumo_dtype a, cumo_dtype b);

/* The dtype in which an array combines with a Ruby number of the given kind. */
cumo_dtype cumo_promote_number(cumo_dtype array, cumo_kind number);

#endif
