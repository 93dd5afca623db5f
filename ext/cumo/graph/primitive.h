/* The work that is no program, and that a back end runs as a job: one row for each kind. */
#ifndef CUMO_PRIMITIVE_H
#define CUMO_PRIMITIVE_H
#include <stdbool.h>
#include <stddef.h>

#include "kernel/function.h"

typedef enum {
    CUMO_PURE,         /* It gives the same bits each time. */
    CUMO_UNREPEATABLE, /* It may not, because of atomics or a library's choice of algorithm. */
    CUMO_EFFECT,       /* It runs once and in program order, whether or not its results are needed. */
} cumo_purity;

/* The function and the struct are those of backend/backend.h. Then come the library that must open before a job may
 * wait, and, if a compiled block cannot hold the job, what its error calls it. */
/* clang-format off */
#define CUMO_EACH_PRIMITIVE(X) \
    X(PRODUCT,    multiply,   cumo_product,        UNREPEATABLE, BLAS,   NULL)                   \
    X(SORT,       sort,       cumo_sort,           PURE,         NONE,   NULL)                   \
    X(SCAN,       scan,       cumo_scan,           UNREPEATABLE, NONE,   NULL)                   \
    X(SELECTION,  select,     cumo_selection,      PURE,         NONE,   "selecting by a mask")  \
    X(JOIN,       join,       cumo_join,           PURE,         NONE,   NULL)                   \
    X(HISTOGRAM,  histogram,  cumo_histogram,      UNREPEATABLE, NONE,   NULL)                   \
    X(GROUP_SUM,  group_sum,  cumo_group_sum,      PURE,         NONE,   NULL)                   \
    X(ROW_BY_ROW, run,        cumo_program,        PURE,         NONE,   "an op row by row")     \
    X(LINALG,     linalg,     cumo_linalg_job,     UNREPEATABLE, NONE,   NULL)                   \
    X(NEURAL,     neural,     cumo_neural_job,     UNREPEATABLE, NEURAL, NULL)                   \
    X(SPARSE,     sparse,     cumo_sparse_job,     UNREPEATABLE, SPARSE, NULL)                   \
    X(LAUNCH,     launch,     cumo_launch_job,     EFFECT,       NONE,   NULL)                   \
    X(FEED,       feed,       cumo_feed_job,       EFFECT,       NONE,   "loading a batch")      \
    X(COLLECTIVE, collective, cumo_collective_job, EFFECT,       NONE,   "a call between ranks")

#define CUMO_PRIMITIVE_ID(id, ...) CUMO_PRIMITIVE_##id,
typedef enum { CUMO_EACH_PRIMITIVE(CUMO_PRIMITIVE_ID) CUMO_PRIMITIVE_COUNT } cumo_primitive;
#undef CUMO_PRIMITIVE_ID
/* clang-format on */

/* An address field that is to point at a copy, at the job's place, of `bytes` of the description from `start` on. */
typedef struct {
    size_t field, start, bytes;
} cumo_job_table;

/* A job as a node keeps it: the back end's struct, and how far into that each of its address fields lies. */
typedef struct {
    cumo_primitive primitive;
    bool allows_tf32;
    size_t operand_fields[CUMO_FUNCTION_ARGUMENTS], result_field, description_bytes;
    cumo_job_table table;
    _Alignas(double) char description[];
} cumo_recorded_job;

#endif
