/* The factorisations that LAPACK and cuSOLVER both have. lib/cumo/linalg composes everything else from them. */
#ifndef CUMO_LINALG_JOB_H
#define CUMO_LINALG_JOB_H
#include "base/dtype.h"
#include "base/threads/call.h"

/* Each is the LAPACK routine named beside it. ops/libraries/linalg.c lists its parts and their shapes. */
/* clang-format off */
#define CUMO_EACH_LINALG_ROUTINE(X) \
    X(LU,                lu)                /* getrf */ \
    X(LU_SOLVE,          lu_solve)          /* getrs */ \
    X(CHOLESKY,          cholesky)          /* potrf */ \
    X(TRIANGULAR_SOLVE,  triangular_solve)  /* trsm */ \
    X(LDL,               ldl)               /* sytrf, hetrf */ \
    X(QR,                qr)                /* geqrf */ \
    X(FORM_Q,            form_q)            /* orgqr */ \
    X(SVD,               svd)               /* gesvd, gesdd */ \
    X(EIGEN,             eigen)             /* geev */ \
    X(HERMITIAN_EIGEN,   hermitian_eigen)   /* syev, syevd */ \
    X(TRIDIAGONALIZE,    tridiagonalize)    /* sytrd */ \
    X(TRIDIAGONAL_EIGEN, tridiagonal_eigen) /* stevx */ \
    X(REFLECT,           reflect)           /* ormtr */

#define CUMO_ROUTINE_ID(id, name) CUMO_LINALG_##id,
typedef enum { CUMO_EACH_LINALG_ROUTINE(CUMO_ROUTINE_ID) CUMO_LINALG_ROUTINE_COUNT } cumo_linalg_routine;
#undef CUMO_ROUTINE_ID
/* clang-format on */

/* The first four routines need no workspace on the host, and have batched forms on a device. */
static inline bool
cumo_linalg_is_simple(cumo_linalg_routine routine)
{
    return routine <= CUMO_LINALG_TRIANGULAR_SOLVE;
}

/* The order is cuBLAS's. */
typedef enum { CUMO_AS_STORED, CUMO_TRANSPOSED, CUMO_ADJOINT } cumo_linalg_transpose;

typedef struct {
    cumo_linalg_transpose transpose;
    bool lower, hermitian;
    bool vectors;     /* Whether the matrix becomes its eigenvectors. */
    bool divide;      /* Whether LAPACK divides and conquers. */
    bool polar;       /* Whether cuSOLVER tries its polar SVD. */
    double tolerance; /* By how much that may perturb the matrix. */
    int first;        /* The number of the first eigenvalue wanted, from 0. */
    int width;        /* Right-hand sides, reflectors or left vectors: how many. */
    int height;       /* How many right vectors. */
} cumo_linalg_options;

/* The arrays of one problem. Matrices are dense and column-major, and pivots count from 1. */
typedef struct {
    void *matrix, *sides, *pivots, *scales, *diagonal, *off_diagonal, *values, *left, *right;
    void *status; /* LAPACK's `info`. */
} cumo_linalg_parts;

#define CUMO_LINALG_PARTS (sizeof(cumo_linalg_parts) / sizeof(void *))

/* No extent is 0, and each part of one problem has at most INT_MAX elements. */
typedef struct {
    cumo_linalg_routine routine;
    cumo_dtype dtype;
    cumo_linalg_options options;
    int rows, columns, batch;
    void *addresses[CUMO_LINALG_PARTS];
    size_t steps[CUMO_LINALG_PARTS]; /* Bytes from one problem to the next. */
    bool *declined;                  /* A device that lacks the routine sets this, and succeeds. */
    bool prefers_host;               /* A replay on a device fetches the operands, as the plain call would. */
    double bytes;                    /* What it must read and write, for the profiler. */
} cumo_linalg_job;

static inline cumo_linalg_parts
cumo_linalg_problem(const cumo_linalg_job *job, int item)
{
    union {
        void *list[CUMO_LINALG_PARTS];
        cumo_linalg_parts named;
    } parts;
    for (size_t i = 0; i < CUMO_LINALG_PARTS; i++)
        parts.list[i] = job->addresses[i] ? (char *)job->addresses[i] + (size_t)item * job->steps[i] : NULL;
    return parts.named;
}

bool cumo_cpu_has_lapack(void);
bool cumo_cpu_linalg(cumo_call *call, int place, const cumo_linalg_job *job);
bool cumo_cuda_linalg(cumo_call *call, int place, const cumo_linalg_job *job);

#endif
