/* The sum of two sparse matrices. */
#include "backend/cuda/libraries/cusparse.h"
#include "base/scalar.h"
#include "memory/memory.h"

typedef struct {
    const cumo_csr *a, *b, *sum;
    cumo_value one;
    bool is_single;
    void *handle, *kind, *workspace;
    size_t bytes;
    int count;
} addition;

#define TERM(x) &s->one, s->kind, (int)(x)->count, (x)->values, (x)->offsets, (x)->indices
#define ARGUMENTS                                                                                                     \
    s->handle, (int)s->a->rows, (int)s->a->columns, TERM(s->a), TERM(s->b), s->kind, s->sum->values, s->sum->offsets, \
        s->sum->indices

static int
measure(void *argument)
{
    addition *s = argument;
    return (s->is_single ? cumo_cusparse.Scsrgeam2_bufferSizeExt : cumo_cusparse.Dcsrgeam2_bufferSizeExt)(ARGUMENTS,
                                                                                                          &s->bytes);
}

static int
count_entries(void *argument)
{
    addition *s = argument;
    return cumo_cusparse.Xcsrgeam2Nnz(s->handle, (int)s->a->rows, (int)s->a->columns, s->kind, (int)s->a->count,
                                      s->a->offsets, s->a->indices, s->kind, (int)s->b->count, s->b->offsets,
                                      s->b->indices, s->kind, s->sum->offsets, &s->count, s->workspace);
}

static int
fill(void *argument)
{
    addition *s = argument;
    return (s->is_single ? cumo_cusparse.Scsrgeam2 : cumo_cusparse.Dcsrgeam2)(ARGUMENTS, s->workspace);
}

static bool
run(cumo_call *call, int place, int (*step)(void *argument), addition *s)
{
    int status = 0;
    return cumo_cusparse_unlocked(call, place, step, s, &status) &&
           cumo_cusparse_check(status, "Xcsrgeam2", &call->error);
}

bool
cumo_cusparse_add(cumo_call *call, int place, const cumo_sparse_job *job)
{
    addition s = {.a = &job->left,
                  .b = &job->right,
                  .sum = &job->result->matrix,
                  .one = cumo_scalar_from_integer(job->dtype, 1).as,
                  .is_single = job->dtype == CUMO_SFLOAT,
                  .handle = cumo_cusparse_waiting_handle(call, place)};
    if (!s.handle || !CUMO_CUSPARSE(call, CreateMatDescr, &s.kind)) return false;
    cumo_block *workspace = run(call, place, measure, &s) ? cumo_memory_acquire(call, place, s.bytes) : NULL;
    if (workspace) s.workspace = workspace->address;
    bool is_queued = workspace && run(call, place, count_entries, &s) &&
                     job->result->reserve(call, job->result, s.count) && run(call, place, fill, &s);
    cumo_pool_release(workspace);
    cumo_cusparse.DestroyMatDescr(s.kind);
    return is_queued;
}
