#include "backend/cpu/libraries/blas.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>

#include "backend/cpu/libraries/blas_call.h"
#include "base/settings.h"
#include "base/threads/fork.h"

/* The numbers that the CBLAS standard fixes. */
enum { ROW_MAJOR = 101, AS_STORED = 111, TRANSPOSED = 112 };

/* Down stored columns gemv adds one term at a time, so it rounds longer sums worse than gemm, which adds blocks. */
#define LONGEST_COLUMN 4096

/* With no more results than this, longer columns go to gemv in blocks too. */
#define MOST_PARTIAL_SUMS 1024
#define COLUMN_BLOCK 512

#define GEMM_TYPE(factor) \
    void (*)(int, int, int, int, int, int, factor, const void *, int, const void *, int, factor, void *, int)

#define GEMV_TYPE(factor) \
    void (*)(int, int, int, int, factor, const void *, int, const void *, int, factor, void *, int)

static const struct {
    const char *file, *name;
} candidates[] = {
    {"libopenblas.so.0", "OpenBLAS"}, {"libcblas.so.3", "the system's BLAS"}, {"libblas.so.3", "the system's BLAS"}};

/* Each routine has one function for each dtype from SFloat to DComplex. */
enum { FIRST_GEMM = 0, FIRST_GEMV = 4, FUNCTIONS = 8 };
static const char *const symbols[FUNCTIONS] = {"cblas_sgemm", "cblas_dgemm", "cblas_cgemm", "cblas_zgemm",
                                               "cblas_sgemv", "cblas_dgemv", "cblas_cgemv", "cblas_zgemv"};
static void *functions[FUNCTIONS];
static const char *opened_name;

static void
open_library(void)
{
    for (size_t i = 0; cumo_setting.blas && !opened_name && i < sizeof candidates / sizeof *candidates; i++) {
        void *library = dlopen(candidates[i].file, RTLD_NOW | RTLD_LOCAL);
        int found = 0;
        while (library && found < FUNCTIONS && (functions[found] = dlsym(library, symbols[found]))) found++;
        if (found == FUNCTIONS) opened_name = candidates[i].name;
    }
    cumo_fork_guard();
}

static bool
is_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_library);
    return opened_name != NULL;
}

const char *
cumo_blas_name(void)
{
    return is_open() ? opened_name : "no BLAS";
}

bool
cumo_blas_can_multiply(const cumo_product *p)
{
    return is_open() && (p->rows | p->inner | p->columns | p->left.pitch | p->right.pitch) <= INT_MAX;
}

static const cumo_scomplex single[] = {{0, 0}, {1, 0}};
static const cumo_dcomplex twice[] = {{0, 0}, {1, 0}};

/* Makes a call with the dtype's type of factor, its one and its zero. */
#define WITH_FACTORS(dtype, CALL)                                          \
    switch (dtype) {                                                       \
    case CUMO_SFLOAT: CALL(float, 1, 0); break;                            \
    case CUMO_DFLOAT: CALL(double, 1, 0); break;                           \
    case CUMO_SCOMPLEX: CALL(const void *, &single[1], &single[0]); break; \
    default: CALL(const void *, &twice[1], &twice[0]); break;              \
    }

/* For a product with a vector: whether each stored row of the matrix gives one result. */
static bool
runs_along_rows(const cumo_product *p)
{
    return p->columns == 1 ? !p->left.transposed : p->right.transposed;
}

/* gemm would first copy the whole matrix, to use each element once. */
static void
multiply_by_vector(const cumo_product *p, const void *left, const void *right, void *result)
{
    void *gemv = functions[FIRST_GEMV + p->dtype - CUMO_SFLOAT];
    bool is_column = p->columns == 1;
    const cumo_matrix *matrix = is_column ? &p->left : &p->right;
    const cumo_matrix *vector = is_column ? &p->right : &p->left;
    int length = (int)(is_column ? p->rows : p->columns);
    bool by_rows = runs_along_rows(p);
    int step = is_column != vector->transposed ? (int)vector->pitch : 1;

    /* Some libraries scale the result by zero in place of clearing it, which would keep a stale NaN. */
    memset(result, 0, cumo_dtype_bytes(p->dtype, length));
#define GEMV(factor, one, zero)                                                                                    \
    ((GEMV_TYPE(factor))gemv)(ROW_MAJOR, by_rows ? AS_STORED : TRANSPOSED, by_rows ? length : (int)p->inner,       \
                              by_rows ? (int)p->inner : length, one, is_column ? left : right, (int)matrix->pitch, \
                              is_column ? right : left, step, one, result, 1)
    WITH_FACTORS(p->dtype, GEMV)
}

static void
add_parts(cumo_dtype dtype, void *sums, const void *terms, int64_t count)
{
    count *= cumo_dtype_kind(dtype) == CUMO_KIND_COMPLEX ? 2 : 1;
    if (cumo_dtype_part(dtype) == CUMO_SFLOAT) {
        for (int64_t i = 0; i < count; i++) ((float *)sums)[i] += ((const float *)terms)[i];
    } else {
        for (int64_t i = 0; i < count; i++) ((double *)sums)[i] += ((const double *)terms)[i];
    }
}

static void
multiply_by_long_vector(const cumo_product *p, const char *left, const char *right, void *result)
{
    cumo_dcomplex partial[MOST_PARTIAL_SUMS];
    int64_t size = (int64_t)cumo_dtype_size(p->dtype);
    cumo_product block = *p;
    for (int64_t first = 0; first < p->inner; first += COLUMN_BLOCK) {
        block.inner = cumo_min(COLUMN_BLOCK, p->inner - first);
        multiply_by_vector(&block, left + first * (p->left.transposed ? p->left.pitch : 1) * size,
                           right + first * (p->right.transposed ? 1 : p->right.pitch) * size,
                           first == 0 ? result : partial);
        if (first > 0) add_parts(p->dtype, result, partial, p->rows * p->columns);
    }
}

static void
multiply_matrices(const cumo_product *p, const void *left, const void *right, void *result, int64_t result_pitch)
{
    void *gemm = functions[FIRST_GEMM + p->dtype - CUMO_SFLOAT];

#define GEMM(factor, one, zero)                                                                                       \
    ((GEMM_TYPE(factor))gemm)(ROW_MAJOR, p->left.transposed ? TRANSPOSED : AS_STORED,                                 \
                              p->right.transposed ? TRANSPOSED : AS_STORED, (int)p->rows, (int)p->columns,            \
                              (int)p->inner, one, left, (int)p->left.pitch, right, (int)p->right.pitch, zero, result, \
                              (int)result_pitch)
    WITH_FACTORS(p->dtype, GEMM)
}

typedef struct {
    const cumo_product *product;
    const void *left, *right;
    void *result;
    int64_t result_pitch;
} multiplication;

static void
multiply(void *argument)
{
    const multiplication *m = argument;
    const cumo_product *p = m->product;
    bool has_vector = p->rows == 1 || p->columns == 1;
    if (has_vector && (runs_along_rows(p) || p->inner <= LONGEST_COLUMN)) {
        multiply_by_vector(p, m->left, m->right, m->result);
    } else if (has_vector && p->rows * p->columns <= MOST_PARTIAL_SUMS) {
        multiply_by_long_vector(p, m->left, m->right, m->result);
    } else {
        multiply_matrices(p, m->left, m->right, m->result, m->result_pitch);
    }
}

void
cumo_blas_multiply(const cumo_product *p, const void *left, const void *right, void *result, int64_t result_pitch)
{
    cumo_call_blas(multiply, &(multiplication){p, left, right, result, result_pitch});
}
