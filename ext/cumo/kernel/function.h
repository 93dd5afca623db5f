/* A user's elementwise function: typed code from arguments to results, which programs take in as their own. */
#ifndef CUMO_FUNCTION_H
#define CUMO_FUNCTION_H
#include "kernel/program.h"

/* These leave a program room for the stores, and for a reduction's identities. */
#define CUMO_FUNCTION_ARGUMENTS 14
#define CUMO_FUNCTION_RESULTS 8
#define CUMO_FUNCTION_INSTRUCTIONS 240
#define CUMO_FUNCTION_CONSTANTS 80

typedef struct {
    int argument_count, constant_count, result_count;
    bool loops;
    uint8_t results[CUMO_FUNCTION_RESULTS];
    cumo_code code; /* Begins with the arguments, in order. A scalar's slot is its number among the constants. */
    cumo_scalar constants[CUMO_FUNCTION_CONSTANTS];
} cumo_function;

/* A user's reduction, after its map. `combine` takes two sets of totals, and `finish` one set and their count. */
typedef struct {
    const cumo_function *identity, *combine, *finish;
} cumo_folding;

static inline cumo_dtype
cumo_function_argument(const cumo_function *function, int argument)
{
    return cumo_code_dtype(&function->code, argument);
}

static inline cumo_dtype
cumo_function_result(const cumo_function *function, int result)
{
    return cumo_code_dtype(&function->code, function->results[result]);
}

#define CUMO_INSTRUCTIONS_AN_OP 3 /* An op of an expression may bring this many scalars and casts, itself included. */

/* How many ops of an expression the function counts as. One that loops is too costly to compute twice. */
int cumo_function_weight(const cumo_function *function);

/* Adds the function's instructions to one of the program's codes. */
void cumo_emit_function(cumo_program *program, cumo_code *code, const cumo_function *function,
                        const cumo_value_id *arguments, cumo_value_id *results);

/* Completes a program whose map has computed `totals`, as cumo_reduction_build does. */
void cumo_folding_build(const cumo_folding *folding, cumo_program *program, const cumo_value_id *totals, int64_t count);

#endif
