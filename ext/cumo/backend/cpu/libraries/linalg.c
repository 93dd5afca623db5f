/* Factorisations on LAPACK. */
#include <limits.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/libraries/lapack.h"
#include "base/scalar.h"
#include "base/threads/helper.h"
#include "base/thresholds.h"

/* Past this many elements, the workspace of a routine that divides and conquers outgrows LAPACK's integers. */
#define LARGEST_DIVIDED (INT_MAX / 8)
#define ASK_SIZE (-1)

typedef struct {
    cumo_linalg_job job; /* Some of its parts may be copies. */
    cumo_linalg_options options;
    cumo_dtype dtype;
    int m, n;
    bool is_complex;
    const char *uplo;
    int work_count, real_count, integer_count, info;
    void *work;
    char *reals;
    int *integers;
    cumo_value unused; /* Stands in for an array that is not wanted. */
} solver;

#define IF_REAL(argument) (s->is_complex ? NULL : (argument))
#define IF_COMPLEX(argument) (s->is_complex ? (argument) : NULL)
#define OPTIONAL(array) ((array) ? (array) : &s->unused)
#define WORK s->work, &s->work_count

static const char *
transpose_letter(const solver *s)
{
    return &"NTC"[s->options.transpose];
}

static void
lu(solver *s, cumo_linalg_parts p)
{
    CUMO_LAPACK(getrf, s->dtype, &s->m, &s->n, p.matrix, &s->m, p.pivots, &s->info);
}

static void
lu_solve(solver *s, cumo_linalg_parts p)
{
    CUMO_LAPACK(getrs, s->dtype, transpose_letter(s), &s->n, &s->options.width, p.matrix, &s->n, p.pivots, p.sides,
                &s->n, &s->info);
}

static void
cholesky(solver *s, cumo_linalg_parts p)
{
    CUMO_LAPACK(potrf, s->dtype, s->uplo, &s->n, p.matrix, &s->n, &s->info);
}

static void
triangular_solve(solver *s, cumo_linalg_parts p)
{
    cumo_value one = cumo_scalar_from_integer(s->dtype, 1).as;
    CUMO_LAPACK(trsm, s->dtype, "L", s->uplo, transpose_letter(s), "N", &s->n, &s->options.width, &one, p.matrix, &s->n,
                p.sides, &s->n);
}

static void
ldl(solver *s, cumo_linalg_parts p)
{
    const void *arguments[CUMO_LAPACK_MOST_ARGUMENTS] = {s->uplo, &s->n, p.matrix, &s->n, p.pivots, WORK, &s->info};
    cumo_lapack_call(s->options.hermitian ? CUMO_LAPACK_hetrf : CUMO_LAPACK_sytrf, s->dtype, arguments);
}

static void
qr(solver *s, cumo_linalg_parts p)
{
    CUMO_LAPACK(geqrf, s->dtype, &s->m, &s->n, p.matrix, &s->m, p.scales, WORK, &s->info);
}

static void
form_q(solver *s, cumo_linalg_parts p)
{
    CUMO_LAPACK(orgqr, s->dtype, &s->m, &s->n, &s->options.width, p.matrix, &s->m, p.scales, WORK, &s->info);
}

static void
svd(solver *s, cumo_linalg_parts p)
{
    const char *form = !p.left ? "N" : s->options.width == s->m && s->options.height == s->n ? "A" : "S";
    int pitch = p.right ? s->options.height : 1;
    cumo_lapack_call(s->options.divide ? CUMO_LAPACK_gesdd : CUMO_LAPACK_gesvd, s->dtype,
                     (const void *[CUMO_LAPACK_MOST_ARGUMENTS]){form, s->options.divide ? NULL : form, &s->m, &s->n,
                                                                p.matrix, &s->m, p.values, OPTIONAL(p.left), &s->m,
                                                                OPTIONAL(p.right), &pitch, WORK, IF_COMPLEX(s->reals),
                                                                s->options.divide ? s->integers : NULL, &s->info});
}

/* For a real matrix, LAPACK gives the values' real and imaginary parts apart. */
static void
eigen(solver *s, cumo_linalg_parts p)
{
    size_t size = cumo_dtype_size(s->dtype);
    CUMO_LAPACK(geev, s->dtype, p.left ? "V" : "N", p.right ? "V" : "N", &s->n, p.matrix, &s->n, IF_COMPLEX(p.values),
                IF_REAL(s->reals), IF_REAL(s->reals + size * (size_t)s->n), OPTIONAL(p.left), &s->n, OPTIONAL(p.right),
                &s->n, WORK, IF_COMPLEX(s->reals), &s->info);
    if (s->is_complex || s->work_count == ASK_SIZE) return;
    for (size_t i = 0; i < 2 * (size_t)s->n; i++)
        memcpy((char *)p.values + i * size, s->reals + (i / 2 + i % 2 * (size_t)s->n) * size, size);
}

static void
hermitian_eigen(solver *s, cumo_linalg_parts p)
{
    const char *form = s->options.vectors ? "V" : "N";
    if (s->options.divide) {
        CUMO_LAPACK(syevd, s->dtype, form, s->uplo, &s->n, p.matrix, &s->n, p.values, WORK, IF_COMPLEX(s->reals),
                    IF_COMPLEX(&s->real_count), s->integers, &s->integer_count, &s->info);
    } else {
        CUMO_LAPACK(syev, s->dtype, form, s->uplo, &s->n, p.matrix, &s->n, p.values, WORK, IF_COMPLEX(s->reals),
                    &s->info);
    }
}

static void
tridiagonalize(solver *s, cumo_linalg_parts p)
{
    CUMO_LAPACK(sytrd, s->dtype, s->uplo, &s->n, p.matrix, &s->n, p.diagonal, p.off_diagonal, p.scales, WORK, &s->info);
}

static void
tridiagonal_eigen(solver *s, cumo_linalg_parts p)
{
    static const cumo_value zero;
    int first = s->options.first + 1;
    int last = s->options.first + s->options.height;
    int found = 0;
    int *failures = s->integers + 5 * (size_t)s->n;
    CUMO_LAPACK(stevx, s->dtype, "V", "I", &s->n, p.diagonal, p.off_diagonal, &zero, &zero, &first, &last, &zero,
                &found, p.values, p.right, &s->n, s->reals, s->integers, failures, &s->info);
    if (found != s->options.height) s->info = 1;
}

static void
reflect(solver *s, cumo_linalg_parts p)
{
    CUMO_LAPACK(ormtr, s->dtype, "L", s->uplo, "N", &s->n, &s->options.width, p.matrix, &s->n, p.scales, p.sides, &s->n,
                WORK, &s->info);
}

#define ROUTINE(id, name) name,
static void (*const routines[])(solver *, cumo_linalg_parts) = {CUMO_EACH_LINALG_ROUTINE(ROUTINE)};

static void
solve_problem(void *argument, int64_t item, int worker)
{
    solver *s = argument;
    cumo_linalg_parts parts = cumo_linalg_problem(&s->job, (int)item);
    routines[s->job.routine](s, parts);
    if (parts.status) *(int *)parts.status = s->info;
}

/* No routine documents a need for more, and most need far less. */
static int64_t
reals_needed(const solver *s)
{
    int64_t least = cumo_min(s->m, s->n);
    int64_t most = cumo_max(s->m, s->n);
    return 8 * least + (s->is_complex && s->options.divide ? least * cumo_max(5 * least, 2 * most + 2 * least) : 0);
}

/* OpenBLAS 0.3.21's complex gemv reads one stride past the end of a vector, which may be a row of a matrix.
 * So every complex array that LAPACK works on is followed by room for a column. */
static size_t
margin(const solver *s)
{
    return cumo_dtype_bytes(s->dtype, cumo_max(s->m, s->n));
}

#define PART(name) (1U << (offsetof(cumo_linalg_parts, name) / sizeof(void *)))
#define ALL_PARTS ((1U << CUMO_LINALG_PARTS) - 1)

/* What a routine only reads may be the user's own array. All else is the call's. */
static const unsigned read_parts[CUMO_LINALG_ROUTINE_COUNT] = {[CUMO_LINALG_LU_SOLVE] = PART(matrix) | PART(pivots),
                                                               [CUMO_LINALG_TRIANGULAR_SOLVE] = PART(matrix),
                                                               [CUMO_LINALG_FORM_Q] = PART(scales),
                                                               [CUMO_LINALG_REFLECT] = PART(scales)};

static bool
copy_parts(cumo_call *call, solver *s, unsigned parts)
{
    cumo_linalg_job *job = &s->job;
    for (size_t i = 0; i < CUMO_LINALG_PARTS; i++) {
        if (!job->addresses[i] || !(parts >> i & 1)) continue;
        size_t bytes = job->steps[i] * (size_t)job->batch;
        void *copy = cumo_scratch(call, bytes + margin(s));
        if (!copy) return false;
        job->addresses[i] = memcpy(copy, job->addresses[i], bytes);
    }
    return true;
}

static void
copy_back(const solver *s, const cumo_linalg_job *job)
{
    for (size_t i = 0; i < CUMO_LINALG_PARTS; i++) {
        if (s->job.addresses[i] != job->addresses[i] && !(read_parts[job->routine] >> i & 1))
            memcpy(job->addresses[i], s->job.addresses[i], job->steps[i] * (size_t)job->batch);
    }
}

static bool
find_workspace(cumo_call *call, solver *s)
{
    cumo_linalg_routine routine = s->job.routine;
    if (cumo_linalg_is_simple(routine)) return true;
    int64_t reals = reals_needed(s);
    int64_t integers = 8 * cumo_min(s->m, s->n);
    s->reals = cumo_scratch(call, cumo_dtype_bytes(cumo_dtype_part(s->dtype), reals));
    s->integers = cumo_scratch(call, sizeof(int) * (size_t)integers);
    if (!s->reals || !s->integers) return false;
    if (routine == CUMO_LINALG_TRIDIAGONAL_EIGEN) return true;

    cumo_scalar answer = {.dtype = cumo_dtype_part(s->dtype)};
    s->real_count = (int)cumo_min(reals, INT_MAX);
    s->integer_count = (int)integers;
    s->work = &answer.as;
    s->work_count = ASK_SIZE;
    routines[routine](s, cumo_linalg_problem(&s->job, 0));
    /* In single precision the answer may have been rounded down. */
    double count = cumo_scalar_cast(answer, CUMO_DFLOAT).as.dfloat * (1 + 1e-6) + 1;
    s->work = NULL;
    if (count < 1 || count > INT_MAX) return cumo_fail(call, CUMO_ERROR_RANGE, "the matrix is too large for LAPACK");
    s->work_count = (int)count;
    s->work = cumo_scratch(call, cumo_dtype_bytes(s->dtype, s->work_count) + margin(s));
    return s->work != NULL;
}

static void
solve_all(void *argument)
{
    solver *s = argument;
    for (int item = 0; item < s->job.batch && !cumo_should_stop(); item++) solve_problem(s, item, 0);
}

/* An iteration takes about this many times as long as a factorisation. */
#define ITERATION_COST 64

/* Roughly, for one problem. */
static double
steps_of(const cumo_linalg_job *job)
{
    cumo_linalg_routine routine = job->routine;
    bool solves = routine == CUMO_LINALG_LU_SOLVE || routine == CUMO_LINALG_TRIANGULAR_SOLVE;
    bool iterates = routine >= CUMO_LINALG_SVD && routine <= CUMO_LINALG_TRIDIAGONAL_EIGEN;
    int64_t depth = solves ? job->options.width : cumo_max(cumo_min(job->rows, job->columns), job->options.width);
    return (double)job->rows * job->columns * (double)depth * (iterates ? ITERATION_COST : 1);
}

bool
cumo_cpu_linalg(cumo_call *call, int place, const cumo_linalg_job *job)
{
    if (!cumo_cpu_has_lapack()) {
        return cumo_fail(call, CUMO_ERROR_RUNTIME,
                         "this needs LAPACK: install OpenBLAS (the package libopenblas0), and leave CUMO_BLAS on");
    }
    bool is_long = steps_of(job) >= (double)CUMO_LONG_ROUTINE_STEPS;
    solver *s = !is_long ? &(solver){0} : cumo_call_require_deputy(call) ? cumo_scratch(call, sizeof *s) : NULL;
    if (!s) return false;
    *s = (solver){.job = *job,
                  .options = job->options,
                  .dtype = job->dtype,
                  .m = job->rows,
                  .n = job->columns,
                  .is_complex = cumo_dtype_kind(job->dtype) == CUMO_KIND_COMPLEX,
                  .uplo = job->options.lower ? "L" : "U"};
    int64_t elements = (int64_t)s->m * s->n;
    if (elements > LARGEST_DIVIDED) s->options.divide = false;
    bool needs_margins = s->is_complex && !cumo_linalg_is_simple(job->routine);
    unsigned copied = needs_margins ? ALL_PARTS : is_long ? read_parts[job->routine] : 0;
    if (!copy_parts(call, s, copied) || !find_workspace(call, s)) return false;
    int64_t work = cumo_min(elements * cumo_max(s->n, s->options.width), INT_MAX) * job->batch;
    bool solved = is_long ? cumo_call_on_helper(call, 0, solve_all, s)
                          : cumo_cpu_try_tasks_in_turn(call, solve_problem, s, job->batch, work);
    if (solved) copy_back(s, job);
    return solved;
}
