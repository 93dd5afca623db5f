/* Factorisations on cuSOLVER and cuBLAS. Each routine runs twice: first to size its workspaces, and then to work. */
#include "backend/cuda/libraries/cublas.h"
#include "backend/cuda/libraries/cusolver.h"
#include "backend/cuda/routines/addresses.h"
#include "backend/jobs/linalg_job.h"
#include "base/arithmetic.h"
#include "base/scalar.h"
#include "base/threads/helper.h"
#include "base/thresholds.h"
#include "memory/memory.h"

#define ALIGNMENT 256

/* A batched routine gives each matrix one block of threads, so it wins when there are many matrices for their size. */
#define ROWS_PER_BATCHED_MATRIX 96

/* These eigenproblems are so much quicker than an SVD of their size that starting a helper would show in their time. */
#define SYMMETRIC_STEPS_PER_STEP 16
#define HERMITIAN_STEPS_PER_STEP 4

typedef struct {
    const cumo_linalg_job *job;
    const cumo_device *device;
    cumo_cusolver_handles *handles;
    cumo_error *error;
    int m, n, width, fill;
    int which, type, real_type; /* The dtype's place among typed functions, and its cudaDataType and its parts'. */
    bool is_batched, is_sizing;
    cumo_block *block;
    char *workspace;
    void *host_workspace;
    size_t taken, capacity, host_bytes;
} solver;

static void *
take(solver *s, size_t bytes)
{
    size_t start = s->taken;
    s->taken += (bytes / ALIGNMENT + 1) * ALIGNMENT;
    if (s->is_sizing) return NULL;
    if (s->taken <= s->capacity) return s->workspace + start;
    cumo_error_set(s->error, CUMO_ERROR_CUSOLVER, "cuSOLVER asked for more workspace than it had announced");
    return NULL;
}

/* Whether to stop short of the call that does the work. */
static bool
holds_back(const solver *s)
{
    return s->is_sizing || s->error->kind != CUMO_OK;
}

static void *
take_elements(solver *s, int64_t count)
{
    return take(s, cumo_dtype_bytes(s->job->dtype, count));
}

#define SOLVER(name, ...) \
    cumo_cusolver_check(cumo_cusolver.name[s->which](s->handles->solver, __VA_ARGS__), #name, s->error)
#define BLAS(name, ...) cumo_cublas_check(cumo_cusolver.name[s->which](s->handles->blas, __VA_ARGS__), #name, s->error)
#define GENERIC(name, ...) \
    cumo_cusolver_check(cumo_cusolver.name(s->handles->solver, s->handles->parameters, __VA_ARGS__), #name, s->error)

typedef struct {
    void *address;
    size_t bytes, host_bytes;
} workspace;

/* Takes what a generic function asked for. Returns whether to call it now. */
static bool
provide(solver *s, workspace *w)
{
    w->address = take(s, w->bytes);
    if (s->is_sizing && w->host_bytes > s->host_bytes) s->host_bytes = w->host_bytes;
    w->host_bytes = s->host_bytes;
    return !holds_back(s);
}

#define SIZES(w) &(w).bytes, &(w).host_bytes
#define WORKSPACES(w) (w).address, (w).bytes, s->host_workspace, (w).host_bytes

/* Sizes and runs a generic function. It needs a workspace `w` and parts `p`. */
#define RUN_GENERIC(name, ...)                      \
    (GENERIC(name##_size, __VA_ARGS__, SIZES(w)) && \
     (!provide(s, &w) || GENERIC(name, __VA_ARGS__, WORKSPACES(w), p.status)))

/* Lists the batch's matrices, which have this many elements each. */
static void **
addresses_of(solver *s, void *first, int64_t elements)
{
    void **table = (void **)take(s, sizeof(void *) * (size_t)s->job->batch);
    size_t step = cumo_dtype_bytes(s->job->dtype, elements);
    const char *failure = table ? cumo_list_addresses(s->device->stream, table, first, step, s->job->batch) : NULL;
    if (failure) cumo_error_set(s->error, CUMO_ERROR_CUDA, "a kernel failed to start: %s", failure);
    return table;
}

static void **
matrices_of(solver *s, cumo_linalg_parts p)
{
    return addresses_of(s, p.matrix, (int64_t)s->n * s->n);
}

static void **
sides_of(solver *s, cumo_linalg_parts p)
{
    return addresses_of(s, p.sides, (int64_t)s->n * s->width);
}

static bool
lu(solver *s, cumo_linalg_parts p)
{
    if (s->is_batched) {
        void **matrices = matrices_of(s, p);
        return holds_back(s) || BLAS(getrf_many, s->n, matrices, s->n, p.pivots, p.status, s->job->batch);
    }
    int count = 0;
    if (!SOLVER(getrf_size, s->m, s->n, p.matrix, s->m, &count)) return false;
    void *work = take_elements(s, count);
    return holds_back(s) || SOLVER(getrf, s->m, s->n, p.matrix, s->m, work, p.pivots, p.status);
}

static bool
lu_solve(solver *s, cumo_linalg_parts p)
{
    int transpose = (int)s->job->options.transpose;
    if (!s->is_batched) {
        return holds_back(s) ||
               SOLVER(getrs, transpose, s->n, s->width, p.matrix, s->n, p.pivots, p.sides, s->n, p.status);
    }
    void **matrices = matrices_of(s, p);
    void **sides = sides_of(s, p);
    return holds_back(s) ||
           BLAS(getrs_many, transpose, s->n, s->width, matrices, s->n, p.pivots, sides, s->n, &(int){0}, s->job->batch);
}

static bool
cholesky(solver *s, cumo_linalg_parts p)
{
    workspace w = {0};
    if (!s->is_batched) return RUN_GENERIC(potrf, s->fill, s->n, s->type, p.matrix, s->n, s->type);
    void **matrices = matrices_of(s, p);
    return holds_back(s) || SOLVER(potrf_many, s->fill, s->n, matrices, s->n, p.status, s->job->batch);
}

static bool
triangular_solve(solver *s, cumo_linalg_parts p)
{
    _Alignas(16) cumo_value one = cumo_scalar_from_integer(s->job->dtype, 1).as;
    int transpose = (int)s->job->options.transpose;
    if (!s->is_batched) {
        return holds_back(s) || BLAS(trsm, CUMO_SIDE_LEFT, s->fill, transpose, CUMO_NON_UNIT, s->n, s->width, &one,
                                     p.matrix, s->n, p.sides, s->n);
    }
    void **matrices = matrices_of(s, p);
    void **sides = sides_of(s, p);
    return holds_back(s) || BLAS(trsm_many, CUMO_SIDE_LEFT, s->fill, transpose, CUMO_NON_UNIT, s->n, s->width, &one,
                                 matrices, s->n, sides, s->n, s->job->batch);
}

static bool
decline(solver *s)
{
    return *s->job->declined = true;
}

static bool
ldl(solver *s, cumo_linalg_parts p)
{
    if (s->job->options.hermitian && s->type != s->real_type) return decline(s);
    int count = 0;
    if (!SOLVER(sytrf_size, s->n, p.matrix, s->n, &count)) return false;
    void *work = take_elements(s, count);
    return holds_back(s) || SOLVER(sytrf, s->fill, s->n, p.matrix, s->n, p.pivots, work, count, p.status);
}

static bool
qr(solver *s, cumo_linalg_parts p)
{
    workspace w = {0};
    return RUN_GENERIC(geqrf, s->m, s->n, s->type, p.matrix, s->m, s->type, p.scales, s->type);
}

static bool
form_q(solver *s, cumo_linalg_parts p)
{
    int count = 0;
    if (!SOLVER(orgqr_size, s->m, s->n, s->width, p.matrix, s->m, p.scales, &count)) return false;
    void *work = take_elements(s, count);
    return holds_back(s) || SOLVER(orgqr, s->m, s->n, s->width, p.matrix, s->m, p.scales, work, count, p.status);
}

/* Writes a matrix of `rows` by `columns`. */
static bool
copy_matrix(solver *s, cumo_linalg_transpose transpose, void *source, void *target, int rows, int columns)
{
    _Alignas(16) cumo_value one = cumo_scalar_from_integer(s->job->dtype, 1).as;
    _Alignas(16) cumo_value zero = cumo_scalar_from_integer(s->job->dtype, 0).as;
    int pitch = transpose == CUMO_AS_STORED ? rows : columns;
    return holds_back(s) ||
           BLAS(geam, transpose, CUMO_AS_STORED, rows, columns, &one, source, pitch, &zero, target, rows, target, rows);
}

/* The polar method is several times faster than QR iteration, but perturbs a matrix that is close to singular.
 * It works on a copy, so that such a matrix can be done again. */
static bool
polar_svd(solver *s, cumo_linalg_parts p, int m, int n, int width, bool *is_done)
{
    workspace w = {0};
    double perturbation = 0;
    void *copy = take_elements(s, (int64_t)m * n);
    void *u = width > 0 ? p.left : take_elements(s, (int64_t)m * n);
    void *v = take_elements(s, (int64_t)n * n);
#define POLAR_ARGUMENTS \
    width > 0, width < m, m, n, s->type, copy, m, s->real_type, p.values, s->type, u, m, s->type, v, n, s->type
    if (!GENERIC(gesvdp_size, POLAR_ARGUMENTS, SIZES(w))) return false;
    if (!provide(s, &w)) return true;
    if (!copy_matrix(s, CUMO_AS_STORED, p.matrix, copy, m, n) ||
        !GENERIC(gesvdp, POLAR_ARGUMENTS, WORKSPACES(w), p.status, &perturbation)) {
        return false;
    }
    *is_done = perturbation <= s->job->options.tolerance;
    return !*is_done || width == 0 || copy_matrix(s, CUMO_ADJOINT, v, p.right, n, n);
}

static bool
tall_svd(solver *s, cumo_linalg_parts p, int m, int n, int width)
{
    bool is_done = false;
    if (s->job->options.polar && !polar_svd(s, p, m, n, width, &is_done)) return false;
    workspace w = {0};
    signed char left_form = (signed char)(width == 0 ? 'N' : width == m ? 'A' : 'S');
    signed char right_form = (signed char)(width == 0 ? 'N' : 'A');
    return is_done || RUN_GENERIC(gesvd, left_form, right_form, m, n, s->type, p.matrix, m, s->real_type, p.values,
                                  s->type, p.left, m, s->type, p.right, n, s->type);
}

/* cuSOLVER takes no wide matrix, so it is given the adjoint, whose vectors change sides. */
static bool
svd(solver *s, cumo_linalg_parts p)
{
    if (s->m >= s->n) return tall_svd(s, p, s->m, s->n, s->width);
    int height = s->job->options.height;
    cumo_linalg_parts adjoint = p;
    adjoint.matrix = take_elements(s, (int64_t)s->m * s->n);
    if (p.left) {
        adjoint.left = take_elements(s, (int64_t)s->n * height);
        adjoint.right = take_elements(s, (int64_t)s->m * s->m);
    }
    return copy_matrix(s, CUMO_ADJOINT, p.matrix, adjoint.matrix, s->n, s->m) &&
           tall_svd(s, adjoint, s->n, s->m, height) &&
           (!p.left || (copy_matrix(s, CUMO_ADJOINT, adjoint.right, p.left, s->m, s->m) &&
                        copy_matrix(s, CUMO_ADJOINT, adjoint.left, p.right, height, s->n)));
}

static bool
eigen(solver *s, cumo_linalg_parts p)
{
    if (p.left || !cumo_cusolver.geev) return decline(s);
    workspace w = {0};
    int value_type = cumo_cusolver_type(cumo_dtype_part(s->job->dtype) == CUMO_SFLOAT ? CUMO_SCOMPLEX : CUMO_DCOMPLEX);
    return RUN_GENERIC(geev, 0, p.right != NULL, s->n, s->type, p.matrix, s->n, value_type, p.values, s->type, NULL,
                       s->n, s->type, p.right, s->n, s->type);
}

static bool
hermitian_eigen(solver *s, cumo_linalg_parts p)
{
    workspace w = {0};
#define EIGEN_ARGUMENTS s->job->options.vectors, s->fill, s->n, s->type, p.matrix, s->n, s->real_type, p.values, s->type
    if (!s->is_batched) return RUN_GENERIC(syevd, EIGEN_ARGUMENTS);
    return GENERIC(syevBatched_size, EIGEN_ARGUMENTS, SIZES(w), s->job->batch) &&
           (!provide(s, &w) || GENERIC(syevBatched, EIGEN_ARGUMENTS, WORKSPACES(w), p.status, s->job->batch));
}

static bool
tridiagonalize(solver *s, cumo_linalg_parts p)
{
    int count = 0;
    if (!SOLVER(sytrd_size, s->fill, s->n, p.matrix, s->n, p.diagonal, p.off_diagonal, p.scales, &count)) return false;
    void *work = take_elements(s, count);
    return holds_back(s) ||
           SOLVER(sytrd, s->fill, s->n, p.matrix, s->n, p.diagonal, p.off_diagonal, p.scales, work, count, p.status);
}

static bool
tridiagonal_eigen(solver *s, cumo_linalg_parts p)
{
    return decline(s);
}

static bool
reflect(solver *s, cumo_linalg_parts p)
{
#define REFLECT_ARGUMENTS \
    CUMO_SIDE_LEFT, s->fill, CUMO_AS_STORED, s->n, s->width, p.matrix, s->n, p.scales, p.sides, s->n
    int count = 0;
    if (!SOLVER(ormtr_size, REFLECT_ARGUMENTS, &count)) return false;
    void *work = take_elements(s, count);
    return holds_back(s) || SOLVER(ormtr, REFLECT_ARGUMENTS, work, count, p.status);
}

static bool
suits_batched_routine(const cumo_linalg_job *job)
{
    if (job->batch == 1 || job->rows != job->columns) return false;
    if (job->routine == CUMO_LINALG_HERMITIAN_EIGEN)
        return cumo_cusolver.syevBatched && (int64_t)job->batch * job->rows * job->rows <= INT32_MAX;
    return cumo_linalg_is_simple(job->routine) && job->batch >= job->rows / ROWS_PER_BATCHED_MATRIX;
}

static void
solve_problems(void *argument)
{
#define ROUTINE(id, name) name,
    static bool (*const routines[])(solver *, cumo_linalg_parts) = {CUMO_EACH_LINALG_ROUTINE(ROUTINE)};
    solver *s = argument;
    int count = s->is_sizing || s->is_batched ? 1 : s->job->batch;
    if (!cumo_lock_unless_stopped(&s->handles->lock)) return;
    bool going = cumo_device_enter(s->device->number, s->error);
    for (int i = 0; going && i < count && !cumo_should_stop(); i++) {
        s->taken = 0;
        cumo_linalg_parts parts = cumo_linalg_problem(s->job, i);
        if (!parts.status) parts.status = take(s, sizeof(int));
        going = routines[s->job->routine](s, parts) && s->error->kind == CUMO_OK;
    }
    pthread_mutex_unlock(&s->handles->lock);
}

/* All that a helper needs, since it may outlive the call. */
typedef struct {
    cumo_object object;
    solver solver;
    cumo_linalg_job job;
    cumo_error error;
    bool declined;
    cumo_block *workspace;
} detached_solver;

static void
clear_detached(void *object)
{
    cumo_pool_release(((detached_solver *)object)->workspace);
}

/* The routines that iterate keep the host waiting. The others only queue kernels. */
static bool
blocks_for_long(const cumo_linalg_job *job)
{
    double steps = (double)job->rows * job->columns * (double)cumo_min(job->rows, job->columns);
    if (job->routine == CUMO_LINALG_HERMITIAN_EIGEN)
        steps /= cumo_dtype_kind(job->dtype) == CUMO_KIND_COMPLEX ? HERMITIAN_STEPS_PER_STEP : SYMMETRIC_STEPS_PER_STEP;
    return job->routine >= CUMO_LINALG_SVD && job->routine <= CUMO_LINALG_TRIDIAGONALIZE &&
           steps >= (double)CUMO_LONG_ROUTINE_STEPS;
}

static bool
solve(cumo_call *call, solver *s)
{
    if (!blocks_for_long(s->job)) return cumo_call_stoppable(call, solve_problems, s);
    detached_solver *own = cumo_call_require_deputy(call) ? cumo_new(call, sizeof *own, clear_detached) : NULL;
    if (!own) return false;
    own->solver = *s;
    own->job = *s->job;
    own->job.declined = &own->declined;
    own->solver.job = &own->job;
    own->solver.error = &own->error;
    if (!cumo_call_on_helper(call, 0, solve_problems, &own->solver)) {
        own->workspace = s->block;
        s->block = NULL;
        return false;
    }
    own->solver.job = s->job;
    own->solver.error = s->error;
    *s = own->solver;
    *s->job->declined = own->declined;
    return own->error.kind == CUMO_OK || cumo_fail(call, own->error.kind, "%s", own->error.message);
}

bool
cumo_cuda_linalg(cumo_call *call, int place, const cumo_linalg_job *job)
{
    cumo_cusolver_handles *handles = cumo_cusolver_for(call, place);
    if (!handles) return false;
    solver s = {.job = job,
                .device = cumo_device_enter(place, &call->error),
                .handles = handles,
                .error = &call->error,
                .m = job->rows,
                .n = job->columns,
                .width = job->options.width,
                .fill = job->options.lower ? CUMO_FILL_LOWER : CUMO_FILL_UPPER,
                .which = (int)job->dtype - CUMO_SFLOAT,
                .type = cumo_cusolver_type(job->dtype),
                .real_type = cumo_cusolver_type(cumo_dtype_part(job->dtype)),
                .is_batched = suits_batched_routine(job),
                .is_sizing = true};
    if (!s.device || !solve(call, &s) || *job->declined) return call->error.kind == CUMO_OK;

    s.host_workspace = cumo_scratch(call, s.host_bytes);
    s.block = s.host_workspace ? cumo_memory_acquire(call, place, s.taken) : NULL;
    if (!s.block) return false;
    s.workspace = s.block->address;
    s.capacity = s.taken;
    s.is_sizing = false;
    bool solved = solve(call, &s);
    cumo_pool_release(s.block);
    return solved;
}
