/* Sparse matrices times dense vectors and matrices. */
#include "backend/cuda/libraries/cusparse.h"
#include "base/arithmetic.h"
#include "base/scalar.h"
#include "memory/memory.h"

/* The fast algorithm for vectors adds the pieces of a row atomically. A row no longer than a warp has at most two,
 * whose order cannot matter. Longer ones take the algorithm that keeps the order. */
enum { VECTOR_FAST = 2, VECTOR_ORDERED = 3, SHORT_ROW = 32 };

/* The other two algorithms for matrices are faster on narrow ones, but spread a NaN or an infinity to rows that do not
 * refer to it. Columns go a strip at a time, since cuSPARSE can silently give zeros when they overflow its grid. */
enum { MATRIX_BY_ROWS = 6, STRIP_COLUMNS = 1 << 19 };

#define PLANS 16

typedef struct {
    _Alignas(16) cumo_value one; /* A double complex factor is read with an aligned load. */
    _Alignas(16) cumo_value zero;
    void *handle, *factor, *product;
    int type, algorithm;
} operands;

/* Dividing a matrix among the card's blocks takes up to an eighth of a product's time, and a solver multiplies by the
 * same few again and again. So the latest divisions are kept, each in a few bytes for a thousand entries. */
typedef struct {
    cumo_csr matrix;
    uint64_t pattern;
    int place, type;
    void *descriptor;
    cumo_block *workspace;
} vector_plan;

#define VECTOR_ARGUMENTS(matrix) \
    p->handle, CUMO_CUSPARSE_AS_STORED, &p->one, matrix, p->factor, &p->zero, p->product, p->type, p->algorithm
#define MATRIX_ARGUMENTS(matrix)                                                                                   \
    p->handle, CUMO_CUSPARSE_AS_STORED, CUMO_CUSPARSE_AS_STORED, &p->one, matrix, p->factor, &p->zero, p->product, \
        p->type, p->algorithm

static bool
serves(const vector_plan *plan, const vector_plan *wanted)
{
    return plan->descriptor && plan->pattern == wanted->pattern && plan->place == wanted->place &&
           plan->type == wanted->type && plan->matrix.offsets == wanted->matrix.offsets &&
           plan->matrix.indices == wanted->matrix.indices && plan->matrix.values == wanted->matrix.values;
}

static void
discard(const vector_plan *plan)
{
    if (plan->descriptor) cumo_cusparse.DestroySpMat(plan->descriptor);
    cumo_pool_release(plan->workspace);
}

static bool
prepare(cumo_call *call, cumo_dtype dtype, const operands *p, vector_plan *plan)
{
    size_t bytes = 0;
    if (!cumo_cusparse_describe(call, &plan->matrix, dtype, &plan->descriptor) ||
        !CUMO_CUSPARSE(call, SpMV_bufferSize, VECTOR_ARGUMENTS(plan->descriptor), &bytes)) {
        return false;
    }
    plan->workspace = cumo_memory_acquire(call, plan->place, bytes);
    return plan->workspace &&
           (!cumo_cusparse.SpMV_preprocess ||
            CUMO_CUSPARSE(call, SpMV_preprocess, VECTOR_ARGUMENTS(plan->descriptor), plan->workspace->address));
}

static const vector_plan *
plan_for(cumo_call *call, int place, const cumo_sparse_job *job, const operands *p)
{
    static vector_plan plans[PLANS];
    static int oldest;
    vector_plan wanted = {.matrix = job->left, .pattern = job->facts.pattern, .place = place, .type = p->type};
    for (int i = 0; i < PLANS; i++) {
        if (serves(&plans[i], &wanted)) return &plans[i];
    }
    if (!prepare(call, job->dtype, p, &wanted)) {
        discard(&wanted);
        return NULL;
    }
    vector_plan *plan = &plans[oldest];
    oldest = (oldest + 1) % PLANS;
    discard(plan);
    *plan = wanted;
    return plan;
}

static bool
times_vector(cumo_call *call, int place, const cumo_sparse_job *job, operands *p)
{
    p->algorithm = job->facts.longest_row <= SHORT_ROW ? VECTOR_FAST : VECTOR_ORDERED;
    bool is_ready = CUMO_CUSPARSE(call, CreateDnVec, &p->factor, job->left.columns, (void *)job->factor, p->type) &&
                    CUMO_CUSPARSE(call, CreateDnVec, &p->product, job->left.rows, job->product, p->type);
    const vector_plan *plan = is_ready ? plan_for(call, place, job, p) : NULL;
    bool is_queued = plan && CUMO_CUSPARSE(call, SpMV, VECTOR_ARGUMENTS(plan->descriptor), plan->workspace->address);
    if (p->factor) cumo_cusparse.DestroyDnVec(p->factor);
    if (p->product) cumo_cusparse.DestroyDnVec(p->product);
    return is_queued;
}

static bool
times_strip(cumo_call *call, int place, const cumo_sparse_job *job, operands *p, int64_t first)
{
    int64_t width = cumo_min(job->width - first, STRIP_COLUMNS);
    size_t start = cumo_dtype_bytes(job->dtype, first);
    size_t bytes = 0;
    void *matrix = p->factor = p->product = NULL;
    bool is_ready = cumo_cusparse_describe(call, &job->left, job->dtype, &matrix) &&
                    CUMO_CUSPARSE(call, CreateDnMat, &p->factor, job->left.columns, width, job->width,
                                  (char *)job->factor + start, p->type, CUMO_CUSPARSE_ROW_MAJOR) &&
                    CUMO_CUSPARSE(call, CreateDnMat, &p->product, job->left.rows, width, job->width,
                                  (char *)job->product + start, p->type, CUMO_CUSPARSE_ROW_MAJOR) &&
                    CUMO_CUSPARSE(call, SpMM_bufferSize, MATRIX_ARGUMENTS(matrix), &bytes);
    cumo_block *workspace = is_ready ? cumo_memory_acquire(call, place, bytes) : NULL;
    bool is_queued = workspace && CUMO_CUSPARSE(call, SpMM, MATRIX_ARGUMENTS(matrix), workspace->address);
    cumo_pool_release(workspace);
    if (matrix) cumo_cusparse.DestroySpMat(matrix);
    if (p->factor) cumo_cusparse.DestroyDnMat(p->factor);
    if (p->product) cumo_cusparse.DestroyDnMat(p->product);
    return is_queued;
}

static bool
times_matrix(cumo_call *call, int place, const cumo_sparse_job *job, operands *p)
{
    p->algorithm = MATRIX_BY_ROWS;
    for (int64_t first = 0; first < job->width; first += STRIP_COLUMNS) {
        if (!times_strip(call, place, job, p, first)) return false;
    }
    return true;
}

bool
cumo_cuda_sparse(cumo_call *call, int place, const cumo_sparse_job *job)
{
    if (job->routine == CUMO_SPARSE_TIMES_SPARSE) return cumo_cusparse_multiply(call, place, job);
    if (job->routine == CUMO_SPARSE_PLUS_SPARSE) return cumo_cusparse_add(call, place, job);
    operands p = {.one = cumo_scalar_from_integer(job->dtype, 1).as,
                  .zero = cumo_scalar_from_integer(job->dtype, 0).as,
                  .handle = cumo_cusparse_handle(call, place),
                  .type = cumo_cusparse_type(job->dtype)};
    return p.handle && (job->width == 1 ? times_vector : times_matrix)(call, place, job, &p);
}
