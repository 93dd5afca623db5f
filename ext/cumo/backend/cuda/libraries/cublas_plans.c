#include "backend/cuda/libraries/cublas_plans.h"

#include <string.h>

#include "backend/cuda/kernels/disk_cache.h"
#include "backend/cuda/library.h"
#include "base/thresholds.h"

#define PLANS 256
#define LARGEST_VOLUME 1e9  /* Multiplications. Beyond this, the kernel hides the choosing. */
#define LARGEST_BATCH 65535 /* As many as one grid has layers. */
#define FULL_ALIGNMENT 16
#define WORKSPACE_BYTES CUMO_MIB(32)

/* The few declarations of cublasLt.h that are needed. */
enum { TRANSPOSE_A = 3, TRANSPOSE_B = 4, MOST_WORKSPACE = 1, ALIGNMENT_OF_A = 5, ALIGNMENT_OF_B = 6 };
enum { REDUCTION_SCHEMES = 3, IN_COMPUTE_TYPE = 2, ANY_SCHEME = 7, BATCH_COUNT = 5, BATCH_PITCH = 6 };

typedef struct {
    uint64_t algorithm[8];
    size_t workspace_bytes;
    int status;
    float waves;
    int reserved[4];
} choice;

static struct {
    int (*create_operation)(void **operation, int compute_type, int scale_type);
    int (*set_operation)(void *operation, int attribute, const void *value, size_t bytes);
    int (*destroy_operation)(void *operation);
    int (*create_layout)(void **layout, int type, uint64_t rows, uint64_t columns, int64_t pitch);
    int (*set_layout)(void *layout, int attribute, const void *value, size_t bytes);
    int (*destroy_layout)(void *layout);
    int (*create_preference)(void **preference);
    int (*set_preference)(void *preference, int attribute, const void *value, size_t bytes);
    int (*destroy_preference)(void *preference);
    int (*choose)(void *handle, void *operation, void *a, void *b, void *c, void *d, void *preference, int wanted,
                  choice *choices, int *count);
    int (*multiply)(void *handle, void *operation, const void *alpha, const void *a, void *a_layout, const void *b,
                    void *b_layout, const void *beta, const void *c, void *c_layout, void *d, void *d_layout,
                    const void *algorithm, void *workspace, size_t workspace_bytes, CUstream stream);
    _Atomic bool is_bound;
} lt;

/* Without padding, because it is compared as bytes. */
typedef struct {
    int64_t rows, inner, columns, left_pitch, right_pitch;
    int64_t batch, left_batch_pitch, right_batch_pitch;
    int64_t device;
    int32_t left_transposed, right_transposed;
    cumo_gemm_types types;
} plan_key;

struct cumo_gemm_plan {
    plan_key key;
    void *operation, *layouts[3];
    choice chosen;
    bool is_usable;
};

/* A product has one place here, and takes it from any other. */
static cumo_gemm_plan plans[PLANS];

void
cumo_gemm_plans_bind(void *library)
{
    const cumo_symbol symbols[] = {
        {"cublasLtMatmulDescCreate", &lt.create_operation},
        {"cublasLtMatmulDescSetAttribute", &lt.set_operation},
        {"cublasLtMatmulDescDestroy", &lt.destroy_operation},
        {"cublasLtMatrixLayoutCreate", &lt.create_layout},
        {"cublasLtMatrixLayoutSetAttribute", &lt.set_layout},
        {"cublasLtMatrixLayoutDestroy", &lt.destroy_layout},
        {"cublasLtMatmulPreferenceCreate", &lt.create_preference},
        {"cublasLtMatmulPreferenceSetAttribute", &lt.set_preference},
        {"cublasLtMatmulPreferenceDestroy", &lt.destroy_preference},
        {"cublasLtMatmulAlgoGetHeuristic", &lt.choose},
        {"cublasLtMatmul", &lt.multiply},
    };
    lt.is_bound = cumo_library_bind(library, "cublasLt", symbols, sizeof symbols / sizeof *symbols, &(cumo_error){0});
}

static void
clear(cumo_gemm_plan *plan)
{
    if (plan->operation) lt.destroy_operation(plan->operation);
    for (int i = 0; i < 3; i++) {
        if (plan->layouts[i]) lt.destroy_layout(plan->layouts[i]);
    }
    *plan = (cumo_gemm_plan){0};
}

/* cuBLAS is column-major, so it sees a row-major matrix as its transpose. */
static bool
describe_matrix(void **layout, int type, int64_t rows, int64_t columns, int64_t pitch, bool transposed)
{
    return lt.create_layout(layout, type, (uint64_t)(transposed ? rows : columns),
                            (uint64_t)(transposed ? columns : rows), pitch) == 0;
}

static bool
describe_batch(void *layout, int32_t count, int64_t pitch)
{
    return count == 1 || (lt.set_layout(layout, BATCH_COUNT, &count, sizeof count) == 0 &&
                          lt.set_layout(layout, BATCH_PITCH, &pitch, sizeof pitch) == 0);
}

/* It is asked for the transposed product: right' x left'. */
static bool
choose(cumo_gemm_plan *plan, void *handle)
{
    const plan_key *key = &plan->key;
    int type = key->types.operands;
    /* Partial sums must not be rounded to a result that is narrower than they are. */
    uint32_t schemes = key->types.result == key->types.scale ? ANY_SCHEME : IN_COMPUTE_TYPE;
    uint64_t workspace_bytes = WORKSPACE_BYTES;
    uint32_t alignment = FULL_ALIGNMENT;
    void **layouts = plan->layouts;
    void *preference = NULL;
    int count = 0;
    bool chose =
        lt.create_operation(&plan->operation, key->types.compute, key->types.scale) == 0 &&
        lt.set_operation(plan->operation, TRANSPOSE_A, &key->right_transposed, sizeof(int32_t)) == 0 &&
        lt.set_operation(plan->operation, TRANSPOSE_B, &key->left_transposed, sizeof(int32_t)) == 0 &&
        describe_matrix(&layouts[0], type, key->inner, key->columns, key->right_pitch, key->right_transposed) &&
        describe_matrix(&layouts[1], type, key->rows, key->inner, key->left_pitch, key->left_transposed) &&
        describe_matrix(&layouts[2], key->types.result, key->rows, key->columns, key->columns, false) &&
        describe_batch(layouts[0], (int32_t)key->batch, key->right_batch_pitch) &&
        describe_batch(layouts[1], (int32_t)key->batch, key->left_batch_pitch) &&
        describe_batch(layouts[2], (int32_t)key->batch, key->rows * key->columns) &&
        lt.create_preference(&preference) == 0 &&
        lt.set_preference(preference, MOST_WORKSPACE, &workspace_bytes, sizeof workspace_bytes) == 0 &&
        lt.set_preference(preference, REDUCTION_SCHEMES, &schemes, sizeof schemes) == 0 &&
        lt.set_preference(preference, ALIGNMENT_OF_A, &alignment, sizeof alignment) == 0 &&
        lt.set_preference(preference, ALIGNMENT_OF_B, &alignment, sizeof alignment) == 0 &&
        lt.choose(handle, plan->operation, layouts[0], layouts[1], layouts[2], layouts[2], preference, 1, &plan->chosen,
                  &count) == 0;
    if (preference) lt.destroy_preference(preference);
    return chose && count == 1 && plan->chosen.status == 0;
}

static bool
is_worth_a_plan(const cumo_product *p)
{
    uint64_t steps = p->batch > 1 ? (uint64_t)(p->left.batch_pitch | p->right.batch_pitch | p->rows * p->columns) : 0;
    bool is_aligned =
        ((uintptr_t)p->left.data | (uintptr_t)p->right.data | steps * cumo_dtype_size(p->dtype)) % FULL_ALIGNMENT == 0;
    return is_aligned && p->batch <= LARGEST_BATCH && cumo_dtype_kind(p->dtype) == CUMO_KIND_FLOAT && p->rows > 1 &&
           p->columns > 1 && (double)(p->batch * p->rows * p->columns) * (double)p->inner <= LARGEST_VOLUME;
}

const cumo_gemm_plan *
cumo_gemm_plan_for(void *handle, const cumo_device *device, const cumo_product *p, cumo_gemm_types types)
{
    if (!lt.is_bound || !is_worth_a_plan(p)) return NULL;
    plan_key key = {p->rows,        p->inner,           p->columns,          p->left.pitch,
                    p->right.pitch, p->batch,           p->left.batch_pitch, p->right.batch_pitch,
                    device->number, p->left.transposed, p->right.transposed, types};
    cumo_gemm_plan *plan = &plans[cumo_checksum(0, &key, sizeof key) % PLANS];
    if (memcmp(&plan->key, &key, sizeof key) != 0) {
        clear(plan);
        plan->key = key;
        plan->is_usable = choose(plan, handle);
    }
    return plan->is_usable ? plan : NULL;
}

size_t
cumo_gemm_plan_workspace(const cumo_gemm_plan *plan)
{
    return plan->chosen.workspace_bytes;
}

int
cumo_gemm_plan_run(const cumo_gemm_plan *plan, void *handle, const cumo_device *device, const cumo_product *product,
                   const void *one, const void *zero, void *workspace)
{
    return lt.multiply(handle, plan->operation, one, product->right.data, plan->layouts[0], product->left.data,
                       plan->layouts[1], zero, product->result, plan->layouts[2], product->result, plan->layouts[2],
                       plan->chosen.algorithm, workspace, plan->chosen.workspace_bytes, device->stream);
}
