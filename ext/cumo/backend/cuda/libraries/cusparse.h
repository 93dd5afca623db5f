/* cuSPARSE, opened on first use, and the few declarations that spare the build its headers. Status 0 is success. */
#ifndef CUMO_CUDA_CUSPARSE_H
#define CUMO_CUDA_CUSPARSE_H
#include "backend/cuda/driver.h"
#include "backend/jobs/sparse_job.h"

enum {
    CUMO_CUSPARSE_ALLOC_FAILED = 2,
    CUMO_CUSPARSE_INSUFFICIENT_RESOURCES = 11,
    CUMO_CUSPARSE_AS_STORED = 0,
    CUMO_CUSPARSE_ROW_MAJOR = 2,
    CUMO_CUSPARSE_INDEX_32 = 2,
    CUMO_CUSPARSE_FROM_ZERO = 0,
};

/* Runs of parameters that several functions share. The operands are descriptors. */
#define CUMO_SPMV_PARAMETERS \
    void *handle, int op, const void *alpha, void *a, void *x, const void *beta, void *y, int type, int algorithm
#define CUMO_SPMM_PARAMETERS                                                                                    \
    void *handle, int a_op, int b_op, const void *alpha, void *a, void *b, const void *beta, void *c, int type, \
        int algorithm
#define CUMO_GEAM_TERM(x)                                                                                  \
    const void *x##_factor, void *x##_kind, int x##_count, const void *x##_values, const int *x##_offsets, \
        const int *x##_indices
#define CUMO_GEAM_PARAMETERS                                                                                           \
    void *handle, int rows, int columns, CUMO_GEAM_TERM(a), CUMO_GEAM_TERM(b), void *kind, void *values, int *offsets, \
        int *indices

/* clang-format off */
#define CUMO_EACH_CUSPARSE_FUNCTION(X) \
    X(Create, void **handle) \
    X(Destroy, void *handle) \
    X(SetStream, void *handle, CUstream stream) \
    X(CreateCsr, void **matrix, int64_t rows, int64_t columns, int64_t count, void *offsets, void *indices, \
      void *values, int offset_type, int index_type, int base, int type) \
    X(CsrSetPointers, void *matrix, void *offsets, void *indices, void *values) \
    X(SpMatGetSize, void *matrix, int64_t *rows, int64_t *columns, int64_t *count) \
    X(DestroySpMat, void *matrix) \
    X(CreateDnVec, void **vector, int64_t size, void *values, int type) \
    X(DestroyDnVec, void *vector) \
    X(CreateDnMat, void **matrix, int64_t rows, int64_t columns, int64_t pitch, void *values, int type, int order) \
    X(DestroyDnMat, void *matrix) \
    X(SpMV_bufferSize, CUMO_SPMV_PARAMETERS, size_t *bytes) \
    X(SpMV, CUMO_SPMV_PARAMETERS, void *workspace) \
    X(SpMM_bufferSize, CUMO_SPMM_PARAMETERS, size_t *bytes) \
    X(SpMM, CUMO_SPMM_PARAMETERS, void *workspace) \
    X(SpGEMM_createDescr, void **state) \
    X(SpGEMM_destroyDescr, void *state) \
    X(SpGEMM_workEstimation, CUMO_SPMM_PARAMETERS, void *state, size_t *bytes, void *workspace) \
    X(SpGEMM_getNumProducts, void *state, int64_t *count) \
    X(SpGEMM_estimateMemory, CUMO_SPMM_PARAMETERS, void *state, float share, size_t *bytes, void *workspace, \
      size_t *compute_bytes) \
    X(SpGEMM_compute, CUMO_SPMM_PARAMETERS, void *state, size_t *bytes, void *workspace) \
    X(SpGEMM_copy, CUMO_SPMM_PARAMETERS, void *state) \
    X(CreateMatDescr, void **kind) \
    X(DestroyMatDescr, void *kind) \
    X(Scsrgeam2_bufferSizeExt, CUMO_GEAM_PARAMETERS, size_t *bytes) \
    X(Dcsrgeam2_bufferSizeExt, CUMO_GEAM_PARAMETERS, size_t *bytes) \
    X(Xcsrgeam2Nnz, void *handle, int rows, int columns, void *a_kind, int a_count, const int *a_offsets, \
      const int *a_indices, void *b_kind, int b_count, const int *b_offsets, const int *b_indices, void *kind, \
      int *offsets, int *count, void *workspace) \
    X(Scsrgeam2, CUMO_GEAM_PARAMETERS, void *workspace) \
    X(Dcsrgeam2, CUMO_GEAM_PARAMETERS, void *workspace)
/* clang-format on */

typedef struct {
#define CUMO_CUSPARSE_POINTER(name, ...) int (*(name))(__VA_ARGS__);
    CUMO_EACH_CUSPARSE_FUNCTION(CUMO_CUSPARSE_POINTER)

    /* NULL in early releases of CUDA 12. */
    int (*SpMV_preprocess)(CUMO_SPMV_PARAMETERS, void *workspace);
} cumo_cusparse_functions;

extern cumo_cusparse_functions cumo_cusparse;

/* Each makes the device current. The first handle is used under the engine lock, and the second only by work that
 * cumo_cusparse_unlocked runs, so no two threads are in one handle at once. */
void *cumo_cusparse_handle(cumo_call *call, int place);
void *cumo_cusparse_waiting_handle(cumo_call *call, int place);

/* Runs a step that may wait for the device, outside the engine lock, and gives its status.
 * False if an interrupt came first, and the step did not run. */
bool cumo_cusparse_unlocked(cumo_call *call, int place, int (*step)(void *argument), void *argument, int *status);

bool cumo_cusparse_check(int status, const char *function, cumo_error *error);

/* Calls cuSPARSE. False, with the error filled in, if that fails. */
#define CUMO_CUSPARSE(call, function, ...) \
    cumo_cusparse_check(cumo_cusparse.function(__VA_ARGS__), #function, &(call)->error)

/* The cudaDataType. */
int cumo_cusparse_type(cumo_dtype dtype);

/* Makes a descriptor, which the caller destroys. */
bool cumo_cusparse_describe(cumo_call *call, const cumo_csr *matrix, cumo_dtype dtype, void **descriptor);

/* The routines whose result is sparse. */
bool cumo_cusparse_add(cumo_call *call, int place, const cumo_sparse_job *job);
bool cumo_cusparse_multiply(cumo_call *call, int place, const cumo_sparse_job *job);

#endif
