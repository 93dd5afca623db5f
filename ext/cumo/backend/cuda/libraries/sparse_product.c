/* The product of two sparse matrices. cuSPARSE's fastest algorithm holds all the products of entries at once.
 * When they are too many for it or for the card, another takes them a chunk at a time. */
#include "backend/cuda/libraries/cusparse.h"
#include "base/scalar.h"
#include "memory/memory.h"

enum { ALL_AT_ONCE = 3, IN_CHUNKS = 5 };

#define PRODUCTS_PER_CHUNK 5e7

/* Each stage has a workspace. It is called first without one, and then only says how large that must be. */
enum { SURVEY, PLAN, COMPUTE, STAGES };

typedef struct {
    _Alignas(16) cumo_value one; /* A double complex factor is read with an aligned load. */
    _Alignas(16) cumo_value zero;
    void *handle, *a, *b, *c, *state;
    int place, type, algorithm, status;
    size_t bytes[STAGES];
    cumo_block *workspaces[STAGES];
} multiplication;

#define ARGUMENTS                                                                                              \
    m->handle, CUMO_CUSPARSE_AS_STORED, CUMO_CUSPARSE_AS_STORED, &m->one, m->a, m->b, &m->zero, m->c, m->type, \
        m->algorithm, m->state
#define WORKSPACE(stage) &m->bytes[stage], m->workspaces[stage] ? m->workspaces[stage]->address : NULL

static int
survey(void *argument)
{
    multiplication *m = argument;
    return cumo_cusparse.SpGEMM_workEstimation(ARGUMENTS, WORKSPACE(SURVEY));
}

static int
plan_chunks(void *argument)
{
    multiplication *m = argument;
    int64_t products = 0;
    int status = cumo_cusparse.SpGEMM_getNumProducts(m->state, &products);
    float share = (double)products > PRODUCTS_PER_CHUNK ? (float)(PRODUCTS_PER_CHUNK / (double)products) : 1;
    return status ? status : cumo_cusparse.SpGEMM_estimateMemory(ARGUMENTS, share, WORKSPACE(PLAN), &m->bytes[COMPUTE]);
}

static int
compute(void *argument)
{
    multiplication *m = argument;
    return cumo_cusparse.SpGEMM_compute(ARGUMENTS, WORKSPACE(COMPUTE));
}

static int
copy_out(void *argument)
{
    multiplication *m = argument;
    return cumo_cusparse.SpGEMM_copy(ARGUMENTS);
}

static bool
run(cumo_call *call, multiplication *m, int (*step)(void *argument))
{
    return cumo_cusparse_unlocked(call, m->place, step, m, &m->status) &&
           cumo_cusparse_check(m->status, "SpGEMM", &call->error);
}

/* Planning the chunks has already sized the workspace of the stage after it. */
static bool
run_stage(cumo_call *call, multiplication *m, int stage, int (*step)(void *argument))
{
    if (m->bytes[stage] == 0 && !run(call, m, step)) return false;
    m->workspaces[stage] = cumo_memory_acquire(call, m->place, m->bytes[stage]);
    return m->workspaces[stage] && run(call, m, step);
}

static bool
deliver(cumo_call *call, multiplication *m, cumo_csr_result *result)
{
    cumo_csr size;
    const cumo_csr *out = &result->matrix;
    if (!CUMO_CUSPARSE(call, SpMatGetSize, m->c, &size.rows, &size.columns, &size.count) ||
        !result->reserve(call, result, size.count)) {
        return false;
    }
    return size.count == 0 || (CUMO_CUSPARSE(call, CsrSetPointers, m->c, out->offsets, out->indices, out->values) &&
                               run(call, m, copy_out));
}

/* Leaves in `status` what cuSPARSE last answered. */
static bool
attempt(cumo_call *call, const cumo_sparse_job *job, multiplication m, int *status)
{
    cumo_csr empty = {.rows = job->left.rows, .columns = job->right.columns, .offsets = job->result->matrix.offsets};
    bool is_queued = cumo_cusparse_describe(call, &job->left, job->dtype, &m.a) &&
                     cumo_cusparse_describe(call, &job->right, job->dtype, &m.b) &&
                     cumo_cusparse_describe(call, &empty, job->dtype, &m.c) &&
                     CUMO_CUSPARSE(call, SpGEMM_createDescr, &m.state) && run_stage(call, &m, SURVEY, survey) &&
                     (m.algorithm == ALL_AT_ONCE || run_stage(call, &m, PLAN, plan_chunks)) &&
                     run_stage(call, &m, COMPUTE, compute) && deliver(call, &m, job->result);
    for (int stage = 0; stage < STAGES; stage++) cumo_pool_release(m.workspaces[stage]);
    if (m.state) cumo_cusparse.SpGEMM_destroyDescr(m.state);
    if (m.a) cumo_cusparse.DestroySpMat(m.a);
    if (m.b) cumo_cusparse.DestroySpMat(m.b);
    if (m.c) cumo_cusparse.DestroySpMat(m.c);
    *status = m.status;
    return is_queued;
}

bool
cumo_cusparse_multiply(cumo_call *call, int place, const cumo_sparse_job *job)
{
    multiplication m = {.one = cumo_scalar_from_integer(job->dtype, 1).as,
                        .zero = cumo_scalar_from_integer(job->dtype, 0).as,
                        .handle = cumo_cusparse_waiting_handle(call, place),
                        .place = place,
                        .type = cumo_cusparse_type(job->dtype),
                        .algorithm = ALL_AT_ONCE};
    int status = 0;
    if (!m.handle) return false;
    if (attempt(call, job, m, &status)) return true;
    if (status != CUMO_CUSPARSE_INSUFFICIENT_RESOURCES && !cumo_error_lacks_memory(&call->error)) return false;
    call->error.kind = CUMO_OK;
    m.algorithm = IN_CHUNKS;
    return attempt(call, job, m, &status);
}
