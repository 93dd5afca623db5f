#include "ops/libraries/sparse.h"

#include "backend/backend.h"
#include "base/arithmetic.h"
#include "ops/apply.h"
#include "ops/job.h"
#include "runtime/job.h"

static int64_t
size_of(const cumo_csr_arrays *matrix, int part)
{
    return matrix->parts[part]->layout->size;
}

static void
describe(cumo_job *job, const cumo_csr_arrays *arrays, cumo_dtype dtype, cumo_csr *matrix)
{
    *matrix = (cumo_csr){.rows = size_of(arrays, CUMO_CSR_OFFSETS) - 1,
                         .columns = arrays->columns,
                         .count = size_of(arrays, CUMO_CSR_VALUES)};
    cumo_job_reads(job, &matrix->offsets, cumo_as_dense(job->call, arrays->parts[CUMO_CSR_OFFSETS], CUMO_INT32));
    cumo_job_reads(job, &matrix->indices, cumo_as_dense(job->call, arrays->parts[CUMO_CSR_INDICES], CUMO_INT32));
    cumo_job_reads(job, &matrix->values, cumo_as_dense(job->call, arrays->parts[CUMO_CSR_VALUES], dtype));
}

static double
bytes_of(const cumo_csr *matrix, cumo_dtype dtype)
{
    return (double)(cumo_dtype_bytes(CUMO_INT32, matrix->rows + 1 + matrix->count) +
                    cumo_dtype_bytes(dtype, matrix->count));
}

cumo_array *
cumo_sparse_times_dense(cumo_call *call, const cumo_csr_arrays *left, cumo_csr_facts facts, cumo_array *factor)
{
    cumo_shape shape = cumo_layout_shape(factor->layout);
    if (shape.rank < 1 || shape.rank > 2 || shape.extents[0] != left->columns || factor->layout->size == 0) {
        return cumo_fail_null(call, CUMO_ERROR_SHAPE, "cannot multiply a sparse matrix of %lld columns by shape %s",
                              (long long)left->columns, cumo_layout_describe(factor->layout).text);
    }
    cumo_sparse_job sparse = {.routine = CUMO_SPARSE_TIMES_DENSE,
                              .dtype = left->parts[CUMO_CSR_VALUES]->dtype,
                              .facts = facts,
                              .width = shape.rank == 2 ? shape.extents[1] : 1};
    if (sparse.width > INT32_MAX)
        return cumo_fail_null(call, CUMO_ERROR_RANGE, "a sparse product has at most %d columns", INT32_MAX);
    shape.extents[0] = size_of(left, CUMO_CSR_OFFSETS) - 1;
    cumo_layout *layout = cumo_layout_dense(call, &shape, 0);

    int place;
    cumo_array *operands[] = {left->parts[0], left->parts[1], left->parts[2], factor};
    int64_t work = cumo_max(shape.extents[0], size_of(left, CUMO_CSR_VALUES)) * sparse.width;
    if (!layout || !cumo_node_place(call, operands, CUMO_CSR_PARTS + 1, work, &place)) return NULL;
    cumo_job job;
    cumo_job_start(&job, call, CUMO_PRIMITIVE_SPARSE, &sparse, place);
    job.device_work = (double)work * (double)cumo_dtype_size(sparse.dtype);
    cumo_job_reads(&job, &sparse.factor, cumo_as_dense(call, factor, sparse.dtype));
    describe(&job, left, sparse.dtype, &sparse.left);
    cumo_array *product = cumo_job_makes(&job, &sparse.product, sparse.dtype, layout);
    sparse.bytes = bytes_of(&sparse.left, sparse.dtype) +
                   (double)cumo_dtype_bytes(sparse.dtype, factor->layout->size + layout->size);
    return cumo_job_run(&job) ? product : NULL;
}

typedef struct {
    cumo_csr_result result;
    cumo_dtype dtype;
    int place;
    cumo_job_output parts[CUMO_CSR_PARTS];
} growing_matrix;

static bool
start_part(cumo_call *call, growing_matrix *matrix, int part, int64_t count)
{
    cumo_dtype dtype = part == CUMO_CSR_VALUES ? matrix->dtype : CUMO_INT32;
    cumo_layout *shape = cumo_layout_dense(call, &(cumo_shape){1, {count}}, 0);
    if (!shape) return false;
    if (count > 0) return cumo_job_output_start(call, dtype, shape, matrix->place, &matrix->parts[part]);
    matrix->parts[part].array = cumo_array_new(call, dtype, shape);
    return matrix->parts[part].array != NULL;
}

static bool
reserve_entries(cumo_call *call, cumo_csr_result *result, int64_t count)
{
    growing_matrix *matrix = (growing_matrix *)result;
    if (count < 0 || count > INT32_MAX)
        return cumo_fail(call, CUMO_ERROR_RANGE, "the result has more than the %d entries that a sparse matrix holds",
                         INT32_MAX);
    /* The back end has just waited for the count, which this puts on record. */
    if (matrix->place != CUMO_HOST && !cumo_wait_for(call, matrix->place)) return false;
    if (!start_part(call, matrix, CUMO_CSR_INDICES, count) || !start_part(call, matrix, CUMO_CSR_VALUES, count))
        return false;
    result->matrix.count = count;
    result->matrix.indices = matrix->parts[CUMO_CSR_INDICES].address;
    result->matrix.values = matrix->parts[CUMO_CSR_VALUES].address;
    return true;
}

bool
cumo_sparse_combine(cumo_call *call, cumo_sparse_routine routine, const cumo_csr_arrays *left,
                    const cumo_csr_arrays *right, cumo_csr_arrays *result)
{
    growing_matrix out = {.result.reserve = reserve_entries, .dtype = left->parts[CUMO_CSR_VALUES]->dtype};
    cumo_sparse_job sparse = {.routine = routine, .dtype = out.dtype, .result = &out.result};
    cumo_array *operands[] = {left->parts[0],  left->parts[1],  left->parts[2],
                              right->parts[0], right->parts[1], right->parts[2]};
    int64_t entries = size_of(left, CUMO_CSR_VALUES) + size_of(right, CUMO_CSR_VALUES);
    if (routine == CUMO_SPARSE_PLUS_SPARSE && entries > INT32_MAX)
        return cumo_fail(call, CUMO_ERROR_RANGE, "the terms of a sparse sum have at most %d entries in all", INT32_MAX);
    if (!cumo_node_place(call, operands, 2 * CUMO_CSR_PARTS, entries, &out.place)) return false;
    if (out.place == CUMO_TRACED) return cumo_fail_untraceable(call, "making a sparse matrix");

    cumo_job job;
    cumo_job_start(&job, call, CUMO_PRIMITIVE_SPARSE, &sparse, out.place);
    job.cannot_wait = true;
    describe(&job, left, sparse.dtype, &sparse.left);
    describe(&job, right, sparse.dtype, &sparse.right);
    out.result.matrix = (cumo_csr){.rows = sparse.left.rows, .columns = sparse.right.columns};
    out.parts[CUMO_CSR_OFFSETS].array =
        cumo_job_makes(&job, &out.result.matrix.offsets, CUMO_INT32, left->parts[CUMO_CSR_OFFSETS]->layout);
    sparse.bytes = bytes_of(&sparse.left, sparse.dtype) + bytes_of(&sparse.right, sparse.dtype);
    if (!cumo_job_run(&job)) return false;

    result->columns = right->columns;
    for (int part = 0; part < CUMO_CSR_PARTS; part++) {
        if (out.parts[part].address) cumo_job_output_finish(&out.parts[part], out.place);
        result->parts[part] = out.parts[part].array;
    }
    return true;
}
