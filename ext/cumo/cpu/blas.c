#include "cpu/blas.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>

#include "core/settings.h"

/* The numbers that the CBLAS standard fixes. */
enum { ROW_MAJOR = 101, AS_STORED = 111, TRANSPOSED = 112 };

#define GEMM_TYPE(factor) \
    void (*)(int, int, int, int, int, int, factor, const void *, int, const void *, int, factor, void *, int)

static const struct {
    const char *file, *name;
} candidates[] = {
    {"libopenblas.so.0", "OpenBLAS"}, {"libcblas.so.3", "the system's BLAS"}, {"libblas.so.3", "the system's BLAS"}};

static const char *const symbols[] = {"cblas_sgemm", "cblas_dgemm", "cblas_cgemm", "cblas_zgemm"};
static void *gemms[4];
static const char *opened_name;

static void
open_library(void)
{
    for (size_t i = 0; cumo_setting.blas && !opened_name && i < sizeof candidates / sizeof *candidates; i++) {
        void *library = dlopen(candidates[i].file, RTLD_NOW | RTLD_LOCAL);
        int found = 0;
        while (library && found < 4 && (gemms[found] = dlsym(library, symbols[found]))) found++;
        if (found == 4) opened_name = candidates[i].name;
    }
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

void
cumo_blas_multiply(const cumo_product *p, const void *left, const void *right, void *result)
{
    static const cumo_scomplex single[] = {{0, 0}, {1, 0}};
    static const cumo_dcomplex twice[] = {{0, 0}, {1, 0}};
    void *gemm = gemms[p->dtype - CUMO_SFLOAT];

#define GEMM(factor, one, zero)                                                                                       \
    ((GEMM_TYPE(factor))gemm)(ROW_MAJOR, p->left.transposed ? TRANSPOSED : AS_STORED,                                 \
                              p->right.transposed ? TRANSPOSED : AS_STORED, (int)p->rows, (int)p->columns,            \
                              (int)p->inner, one, left, (int)p->left.pitch, right, (int)p->right.pitch, zero, result, \
                              (int)p->columns)
    switch (p->dtype) {
    case CUMO_SFLOAT: GEMM(float, 1, 0); break;
    case CUMO_DFLOAT: GEMM(double, 1, 0); break;
    case CUMO_SCOMPLEX: GEMM(const void *, &single[1], &single[0]); break;
    default: GEMM(const void *, &twice[1], &twice[0]); break;
    }
}
