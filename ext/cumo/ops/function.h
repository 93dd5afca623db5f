/* Users' functions over arrays, which broadcast. */
#ifndef CUMO_EXPR_FUNCTION_H
#define CUMO_EXPR_FUNCTION_H
#include "kernel/function.h"
#include "ops/reduce.h"

/* In the place of an axis: the position in the whole array, row by row. */
#define CUMO_FLAT_INDEX INT64_MAX

typedef struct {
    const cumo_function *function;
    cumo_array *operands[CUMO_FUNCTION_ARGUMENTS];
    int operand_count;
    const int64_t *index_axes; /* The function's remaining arguments are the element's index along these. */
    cumo_layout *shape;        /* Broadcast with the operands'. */
    char **source;             /* May be NULL. Takes the CUDA source of the kernel, for the caller to free. */
} cumo_application;

/* A lone result is deferred. Several are computed at once, by one kernel. */
bool cumo_apply_function(cumo_call *call, const cumo_application *application, cumo_array **results);

bool cumo_fold_function(cumo_call *call, const cumo_application *application, const cumo_folding *folding,
                        cumo_reduce_options options, cumo_array **results);

#endif
