/* New arrays that a copy fills, or that a back end asks for in the course of a job. */
#ifndef CUMO_EXPR_JOB_H
#define CUMO_EXPR_JOB_H
#include "graph/array.h"

/* A new array, and the memory into which a back end writes it. */
typedef struct {
    cumo_array *array;
    void *address;
} cumo_job_output;

bool cumo_job_output_start(cumo_call *call, cumo_dtype dtype, cumo_layout *shape, int place, cumo_job_output *out);

/* Returns the array, once the back end has written it. */
cumo_array *cumo_job_output_finish(const cumo_job_output *out, int place);

#endif
