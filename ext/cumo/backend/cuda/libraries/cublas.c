#include "backend/cuda/libraries/cublas.h"

#include "backend/cuda/libraries/cublas_plans.h"
#include "backend/cuda/libraries/handle.h"
#include "backend/cuda/library.h"
#include "base/scalar.h"
#include "memory/memory.h"

/* The few declarations that are needed, so that building does not need cuBLAS's 800 MB. Status 0 is success. */
enum { AS_STORED = 0, TRANSPOSED = 1, STATUS_ALLOC_FAILED = 3, DEFAULT_ALGORITHM = -1, NO_NARROW_REDUCTIONS = 16 };
enum { COMPUTE_32 = 68, COMPUTE_64 = 70, COMPUTE_TF32 = 77 };

static struct {
    int (*create)(void **handle);
    int (*destroy)(void *handle);
    int (*set_stream)(void *handle, CUstream stream);
    const char *(*describe)(int status);
    int (*set_math_mode)(void *handle, int mode);
    int (*gemm)(void *handle, int a_op, int b_op, int64_t m, int64_t n, int64_t k, const void *alpha, const void *a,
                int a_type, int64_t a_pitch, const void *b, int b_type, int64_t b_pitch, const void *beta, void *c,
                int c_type, int64_t c_pitch, int compute_type, int algorithm);
    int (*batched_gemm)(void *handle, int a_op, int b_op, int64_t m, int64_t n, int64_t k, const void *alpha,
                        const void *a, int a_type, int64_t a_pitch, long long a_stride, const void *b, int b_type,
                        int64_t b_pitch, long long b_stride, const void *beta, void *c, int c_type, int64_t c_pitch,
                        long long c_stride, int64_t batch, int compute_type, int algorithm);
} cublas;

static void *library;

bool
cumo_cublas_check(int status, const char *function, cumo_error *error)
{
    return status == 0 ||
           cumo_error_fail(error, status == STATUS_ALLOC_FAILED ? CUMO_ERROR_DEVICE_MEMORY : CUMO_ERROR_CUBLAS,
                           "%s failed: %s", function, cublas.describe(status));
}

static bool
bind_library(cumo_error *error)
{
    const cumo_symbol symbols[] = {
        {"cublasCreate_v2", &cublas.create},
        {"cublasDestroy_v2", &cublas.destroy},
        {"cublasSetStream_v2", &cublas.set_stream},
        {"cublasGetStatusString", &cublas.describe},
        {"cublasSetMathMode", &cublas.set_math_mode},
        {"cublasGemmEx_64", &cublas.gemm},
        {"cublasGemmStridedBatchedEx_64", &cublas.batched_gemm},
    };
    library =
        cumo_toolkit_open("cublas", cumo_driver_start(error)->major_version, "cuBLAS (the package libcublas)", error);
    if (!cumo_library_bind(library, "cublas", symbols, sizeof symbols / sizeof *symbols, error)) return false;
    cumo_gemm_plans_bind(library);
    return true;
}

/* Its math mode leaves TF32 off, and keeps cuBLAS from adding up partial sums of halves as halves. */
static void *
create_handle(const cumo_device *device, cumo_error *error)
{
    void *handle = NULL;
    if (!cumo_cublas_check(cublas.create(&handle), "cublasCreate", error)) return NULL;
    if (cumo_cublas_check(cublas.set_stream(handle, device->stream), "cublasSetStream", error) &&
        cumo_cublas_check(cublas.set_math_mode(handle, NO_NARROW_REDUCTIONS), "cublasSetMathMode", error))
        return handle;
    cublas.destroy(handle);
    return NULL;
}

void *
cumo_cublas_handle(cumo_call *call, int place)
{
    static cumo_handles handles = {.bind = bind_library, .create = create_handle};
    return cumo_handle_for(call, &handles, place);
}

void *
cumo_cublas_library(void)
{
    return library;
}

static cumo_gemm_types
types_of(const cumo_product *p, bool allows_tf32)
{
    static const int32_t data_types[CUMO_DTYPE_COUNT] = {
        [CUMO_SFLOAT] = 0,   [CUMO_DFLOAT] = 1,   [CUMO_HFLOAT] = 2,
        [CUMO_SCOMPLEX] = 4, [CUMO_DCOMPLEX] = 5, [CUMO_BFLOAT] = 14,
    };
    cumo_dtype working = cumo_dtype_working(p->dtype);
    bool is_double = cumo_dtype_part(working) == CUMO_DFLOAT;
    bool uses_tf32 = p->dtype == CUMO_SFLOAT && allows_tf32;
    return (cumo_gemm_types){.operands = data_types[p->dtype],
                             .result = data_types[p->unrounded ? working : p->dtype],
                             .scale = data_types[working],
                             .compute = is_double   ? COMPUTE_64
                                        : uses_tf32 ? COMPUTE_TF32
                                                    : COMPUTE_32};
}

/* cuBLAS reads a double complex factor with an aligned load. */
typedef struct {
    _Alignas(16) cumo_value one, zero;
} factors;

static factors
factors_of(const cumo_product *p)
{
    cumo_dtype working = cumo_dtype_working(p->dtype);
    return (factors){cumo_scalar_from_integer(working, 1).as, cumo_scalar_from_integer(working, 0).as};
}

bool
cumo_cublas_find_plan(cumo_call *call, int place, const cumo_product *p, bool allows_tf32, const cumo_gemm_plan **plan)
{
    void *handle = cumo_cublas_handle(call, place);
    const cumo_device *device = handle ? cumo_device_enter(place, &call->error) : NULL;
    *plan = device ? cumo_gemm_plan_for(handle, device, p, types_of(p, allows_tf32)) : NULL;
    return device != NULL;
}

bool
cumo_cublas_run_plan(cumo_call *call, const cumo_device *device, const cumo_gemm_plan *plan, const cumo_product *p,
                     void *workspace)
{
    factors f = factors_of(p);
    void *handle = cumo_cublas_handle(call, device->number);
    return handle && cumo_cublas_check(cumo_gemm_plan_run(plan, handle, device, p, &f.one, &f.zero, workspace),
                                       "cublasLtMatmul", &call->error);
}

/* cuBLAS is column-major, so it is asked for the transposed product: right' x left'. */
bool
cumo_cublas_multiply(cumo_call *call, int place, const cumo_product *p)
{
    const cumo_gemm_plan *plan;
    if (!cumo_cublas_find_plan(call, place, p, call->allows_tf32, &plan)) return false;
    if (plan) {
        const cumo_device *device = cumo_device_enter(place, &call->error);
        cumo_block *workspace = device ? cumo_memory_acquire(call, place, cumo_gemm_plan_workspace(plan)) : NULL;
        bool ran = workspace && cumo_cublas_run_plan(call, device, plan, p, workspace->address);
        cumo_pool_release(workspace);
        return ran;
    }

    void *handle = cumo_cublas_handle(call, place);
    factors f = factors_of(p);
    cumo_gemm_types types = types_of(p, call->allows_tf32);
    const cumo_matrix *a = &p->right;
    const cumo_matrix *b = &p->left;
    int a_op = a->transposed ? TRANSPOSED : AS_STORED;
    int b_op = b->transposed ? TRANSPOSED : AS_STORED;
    int status = p->batch == 1
                     ? cublas.gemm(handle, a_op, b_op, p->columns, p->rows, p->inner, &f.one, a->data, types.operands,
                                   a->pitch, b->data, types.operands, b->pitch, &f.zero, p->result, types.result,
                                   p->columns, types.compute, DEFAULT_ALGORITHM)
                     : cublas.batched_gemm(handle, a_op, b_op, p->columns, p->rows, p->inner, &f.one, a->data,
                                           types.operands, a->pitch, a->batch_pitch, b->data, types.operands, b->pitch,
                                           b->batch_pitch, &f.zero, p->result, types.result, p->columns,
                                           p->rows * p->columns, p->batch, types.compute, DEFAULT_ALGORITHM);
    return cumo_cublas_check(status, "cublasGemm", &call->error);
}
