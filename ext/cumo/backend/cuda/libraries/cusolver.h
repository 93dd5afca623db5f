/* cuSOLVER, and cuBLAS's solvers, opened on first use. They are declared here so that building needs no headers. */
#ifndef CUMO_CUDA_CUSOLVER_H
#define CUMO_CUDA_CUSOLVER_H
#include <pthread.h>

#include "backend/cuda/driver.h"
#include "base/dtype.h"

enum { CUMO_FILL_LOWER = 0, CUMO_FILL_UPPER = 1, CUMO_SIDE_LEFT = 0, CUMO_NON_UNIT = 0 };

/* clang-format off */
/* One function for each dtype: its name here, its names after the dtype's letter, and what follows the handle. */
#define CUMO_EACH_TYPED_CUSOLVER(X) \
    X(getrf_size, "getrf_bufferSize", "getrf_bufferSize", int, int, void *, int, int *) \
    X(getrf,      "getrf",            "getrf",            int, int, void *, int, void *, int *, int *) \
    X(getrs,      "getrs",            "getrs",            int, int, int, void *, int, int *, void *, int, int *) \
    X(potrf_many, "potrfBatched",     "potrfBatched",     int, int, void **, int, int *, int) \
    X(sytrf_size, "sytrf_bufferSize", "sytrf_bufferSize", int, void *, int, int *) \
    X(sytrf,      "sytrf",            "sytrf",            int, int, void *, int, int *, void *, int, int *) \
    X(orgqr_size, "orgqr_bufferSize", "ungqr_bufferSize", int, int, int, void *, int, void *, int *) \
    X(orgqr,      "orgqr",            "ungqr",            int, int, int, void *, int, void *, void *, int, int *) \
    X(sytrd_size, "sytrd_bufferSize", "hetrd_bufferSize", int, int, void *, int, void *, void *, void *, int *) \
    X(sytrd,      "sytrd",            "hetrd",            int, int, void *, int, void *, void *, void *, void *, int, \
                                                          int *) \
    X(ormtr_size, "ormtr_bufferSize", "unmtr_bufferSize", int, int, int, int, int, void *, int, void *, void *, int, \
                                                          int *) \
    X(ormtr,      "ormtr",            "unmtr",            int, int, int, int, int, void *, int, void *, void *, int, \
                                                          void *, int, int *)

#define CUMO_EACH_TYPED_CUBLAS(X) \
    X(getrf_many, "getrfBatched", "getrfBatched", int, void **, int, int *, int *, int) \
    X(getrs_many, "getrsBatched", "getrsBatched", int, int, int, void **, int, int *, void **, int, int *, int) \
    X(trsm,       "trsm_v2",      "trsm_v2",      int, int, int, int, int, int, void *, void *, int, void *, int) \
    X(trsm_many,  "trsmBatched",  "trsmBatched",  int, int, int, int, int, int, void *, void **, int, void **, int, \
                                                  int) \
    X(geam,       "geam",         "geam",         int, int, int, int, void *, void *, int, void *, void *, int, \
                                                  void *, int)

/* The cusolverDnX functions, which are told their dtypes. Each has a twin that sizes its workspaces. Here is what both
 * take after the handle and the parameters. */
#define CUMO_TYPED_VECTOR int, void *
#define CUMO_TYPED_MATRIX int, void *, int64_t
#define CUMO_EACH_GENERIC_CUSOLVER(X) \
    X(potrf, int, int64_t, CUMO_TYPED_MATRIX, int) \
    X(geqrf, int64_t, int64_t, CUMO_TYPED_MATRIX, CUMO_TYPED_VECTOR, int) \
    X(syevd, int, int, int64_t, CUMO_TYPED_MATRIX, CUMO_TYPED_VECTOR, int) \
    X(gesvd, signed char, signed char, int64_t, int64_t, CUMO_TYPED_MATRIX, CUMO_TYPED_VECTOR, CUMO_TYPED_MATRIX, \
             CUMO_TYPED_MATRIX, int)

#define CUMO_TYPED_FIELD(name, real, complex, ...) int (*name[4])(void *, __VA_ARGS__);
#define CUMO_GENERIC_FIELDS(name, sizing_tail, tail, ...) \
    int (*name##_size)(void *, void *, __VA_ARGS__, size_t *, size_t * sizing_tail); \
    int (*name)(void *, void *, __VA_ARGS__, void *, size_t, void *, size_t, int * tail);
#define CUMO_PLAIN_FIELDS(name, ...) CUMO_GENERIC_FIELDS(name, , , __VA_ARGS__)
#define CUMO_AND(type) , type

typedef struct {
    CUMO_EACH_TYPED_CUSOLVER(CUMO_TYPED_FIELD)
    CUMO_EACH_TYPED_CUBLAS(CUMO_TYPED_FIELD)
    CUMO_EACH_GENERIC_CUSOLVER(CUMO_PLAIN_FIELDS)
    CUMO_GENERIC_FIELDS(gesvdp, , CUMO_AND(double *), int, int, int64_t, int64_t, CUMO_TYPED_MATRIX, CUMO_TYPED_VECTOR,
                        CUMO_TYPED_MATRIX, CUMO_TYPED_MATRIX, int)

    /* These are NULL before CUDA 12.6. */
    CUMO_PLAIN_FIELDS(geev, int, int, int64_t, CUMO_TYPED_MATRIX, CUMO_TYPED_VECTOR, CUMO_TYPED_MATRIX,
                      CUMO_TYPED_MATRIX, int)
    CUMO_GENERIC_FIELDS(syevBatched, CUMO_AND(int64_t), CUMO_AND(int64_t), int, int, int64_t, CUMO_TYPED_MATRIX,
                        CUMO_TYPED_VECTOR, int)
} cumo_cusolver_functions;
/* clang-format on */

extern cumo_cusolver_functions cumo_cusolver;

/* One device's handles. They are used outside the engine lock, so cuBLAS's is not the one that products use. */
typedef struct {
    pthread_mutex_t lock;
    void *solver, *parameters, *blas;
} cumo_cusolver_handles;

cumo_cusolver_handles *cumo_cusolver_for(cumo_call *call, int place);
bool cumo_cusolver_check(int status, const char *function, cumo_error *error);

/* The cudaDataType of a dtype from SFloat to DComplex. */
int cumo_cusolver_type(cumo_dtype dtype);

#endif
