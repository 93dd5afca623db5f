#include "ops/libraries/product.h"

#include "backend/backend.h"
#include "base/thresholds.h"
#include "ops/apply.h"
#include "ops/libraries/padding.h"
#include "ops/reduce.h"
#include "ops/view.h"
#include "runtime/job.h"

#define MULTIPLICATIONS_A_BYTE 10 /* A device does this many in the time that it takes to move a byte. */
#define SHORT_COLUMN 32
#define SMALL_MATRIX_BYTES CUMO_MIB(24)

/* Whether BLAS can walk the layout, which is stretched to the whole batch, as it lies. */
static bool
describe(const cumo_layout *layout, cumo_matrix *matrix)
{
    cumo_axis batch;
    cumo_axis rows = layout->axes[layout->rank - 2];
    cumo_axis columns = layout->axes[layout->rank - 1];
    if (cumo_layout_has_index(layout) || !cumo_layout_as_one_axis(layout->axes, layout->rank - 2, &batch)) return false;

    matrix->transposed = columns.extent > 1 && columns.stride != 1;
    cumo_axis along = matrix->transposed ? rows : columns;
    cumo_axis across = matrix->transposed ? columns : rows;
    matrix->pitch = across.extent > 1 ? across.stride : along.extent;
    matrix->batch_pitch = batch.extent > 1 ? batch.stride : 0;
    return (along.extent == 1 || along.stride == 1) && matrix->pitch >= along.extent && matrix->batch_pitch >= 0;
}

static cumo_layout *
with_batch(cumo_call *call, const cumo_layout *batch, int64_t rows, int64_t columns)
{
    cumo_shape shape = cumo_layout_shape(batch);
    shape.extents[shape.rank++] = rows;
    shape.extents[shape.rank++] = columns;
    return cumo_layout_dense(call, &shape, 0);
}

/* The array, or a copy of it that `matrix` can describe. */
static cumo_array *
prepare(cumo_call *call, cumo_array *array, cumo_dtype dtype, const cumo_layout *batch, cumo_matrix *matrix)
{
    const cumo_axis *last = &array->layout->axes[array->layout->rank - 1];
    cumo_layout *full = with_batch(call, batch, last[-1].extent, last->extent);
    cumo_layout *layout = full ? cumo_layout_stretch(call, array->layout, full) : NULL;
    if (!layout) return NULL;

    /* Try the array as it is, then a dense copy, and only then a copy repeated for the whole batch. */
    if (array->dtype != dtype || !describe(layout, matrix)) {
        layout = cumo_layout_compact(call, array->layout);
        cumo_layout *stretched = layout ? cumo_layout_stretch(call, layout, full) : NULL;
        if (!stretched) return NULL;
        if (!describe(stretched, matrix)) describe(layout = full, matrix);
        array = cumo_defer(call, cumo_operation_of(CUMO_OP_CAST, dtype), &array, layout);
    }
    return array;
}

static cumo_layout *
batch_of(cumo_call *call, const cumo_layout *layout)
{
    return cumo_layout_new(call, layout->axes, layout->rank - 2, 0);
}

static cumo_array *
as_dtype(cumo_call *call, cumo_array *array, cumo_dtype dtype)
{
    return !array || array->dtype == dtype ? array : cumo_copy(call, array, dtype);
}

static cumo_array *
transposed(cumo_call *call, cumo_array *matrix)
{
    return matrix ? cumo_permute(call, matrix, (int[]){1, 0}) : NULL;
}

/* Cumo's own reduction fuses, and starts sooner than cuBLAS's product. It is as fast along the rows of a matrix in
 * memory, but not down the long columns of a large one. */
static bool
suits_reduction(const cumo_array *matrix, int summed)
{
    const cumo_layout *layout = matrix->layout;
    bool is_turned = layout->axes[1].stride != 1;
    if (is_turned && layout->axes[0].stride != 1) return false;
    return (summed == 1) != is_turned || layout->axes[summed].extent <= SHORT_COLUMN ||
           cumo_dtype_bytes(matrix->dtype, layout->size) <= SMALL_MATRIX_BYTES;
}

/* A reduction walks its shape in order, so the matrix is turned the way that it lies in memory. */
static cumo_array *
sum_products(cumo_call *call, cumo_array *matrix, cumo_array *vector, int summed, cumo_layout *shape)
{
    if (matrix->layout->axes[1].stride == 1) {
        vector = transposed(call, vector);
    } else {
        matrix = transposed(call, matrix);
        summed = 1 - summed;
    }
    cumo_array *results[CUMO_MAX_ACCUMULATORS];
    cumo_reduce_options options = {.axes = 1U << summed, .keepdims = true};
    if (!matrix || !vector || !cumo_reduce(call, CUMO_REDUCE_MULSUM, matrix, vector, options, results)) return NULL;
    return cumo_layout_same_shape(results[0]->layout, shape) ? results[0] : cumo_array_view(call, results[0], shape);
}

static void
measure(cumo_product *product, const cumo_layout *left, const cumo_layout *right)
{
    product->rows = left->axes[left->rank - 2].extent;
    product->inner = left->axes[left->rank - 1].extent;
    product->columns = right->axes[right->rank - 1].extent;
}

static cumo_array *
run(cumo_call *call, cumo_product product, cumo_array *left, cumo_array *right, const cumo_layout *batch, int place)
{
    cumo_job job;
    cumo_job_start(&job, call, CUMO_PRIMITIVE_PRODUCT, &product, place);
    job.device_work =
        (double)(product.batch * product.rows * product.columns) * (double)product.inner / MULTIPLICATIONS_A_BYTE;
    cumo_job_reads(&job, &product.left.data, prepare(call, left, product.dtype, batch, &product.left));
    cumo_job_reads(&job, &product.right.data, prepare(call, right, product.dtype, batch, &product.right));
    cumo_array *result = cumo_job_makes(&job, &product.result, product.unrounded ? CUMO_SFLOAT : product.dtype,
                                        with_batch(call, batch, product.rows, product.columns));
    return cumo_job_run(&job) ? result : NULL;
}

/* Cutting the result to size is deferred, so it costs nothing if elementwise work follows. */
static cumo_array *
run_padded(cumo_call *call, cumo_product product, cumo_array *left, cumo_array *right, const cumo_layout *batch,
           int place)
{
    left = cumo_pad(call, left, product.dtype);
    right = left ? cumo_pad(call, right, product.dtype) : NULL;
    if (!right) return NULL;
    cumo_product padded = product;
    measure(&padded, left->layout, right->layout);
    cumo_array *result = run(call, padded, left, right, batch, place);
    if (!result || (padded.rows == product.rows && padded.columns == product.columns)) return result;
    return cumo_copy(call, cumo_corner(call, result, product.rows, product.columns), result->dtype);
}

static bool
can_multiply(const cumo_layout *a, const cumo_layout *b)
{
    if (a->rank < 2 || b->rank < 2) return false;
    for (int back = 3; back <= a->rank && back <= b->rank; back++) {
        int64_t left = a->axes[a->rank - back].extent;
        int64_t right = b->axes[b->rank - back].extent;
        if (left != right && left != 1 && right != 1) return false;
    }
    return a->axes[a->rank - 1].extent == b->axes[b->rank - 2].extent;
}

static cumo_array *
multiply(cumo_call *call, cumo_array *left, cumo_array *right, cumo_dtype dtype, cumo_dtype result_dtype)
{
    const cumo_layout *a = left->layout;
    const cumo_layout *b = right->layout;
    if (!can_multiply(a, b)) {
        return cumo_fail_null(call, CUMO_ERROR_SHAPE, "cannot multiply matrices of shapes %s and %s",
                              cumo_layout_describe(a).text, cumo_layout_describe(b).text);
    }
    if (!cumo_require_elements(call, a) || !cumo_require_elements(call, b)) return NULL;
    cumo_layout *batch = cumo_layout_broadcast(call, batch_of(call, a), batch_of(call, b));
    if (!batch) return NULL;
    cumo_product product = {.dtype = dtype, .batch = batch->size, .unrounded = result_dtype != dtype};
    measure(&product, a, b);

    int place;
    cumo_layout *shape = with_batch(call, batch, product.rows, product.columns);
    if (!shape || !cumo_node_place(call, (cumo_array *[]){left, right}, 2, shape->size, &place)) return NULL;
    bool may_reduce = place != CUMO_HOST && shape->rank == 2;
    if (may_reduce && product.columns == 1 && suits_reduction(left, 1))
        return sum_products(call, left, product.unrounded ? as_dtype(call, right, result_dtype) : right, 1, shape);
    if (may_reduce && product.rows == 1 && suits_reduction(right, 0))
        return sum_products(call, right, product.unrounded ? as_dtype(call, left, result_dtype) : left, 0, shape);
    if (cumo_plain_backend_at(place)->multiplies_halves) {
        if (cumo_padding_pays(call, &product, a, b)) return run_padded(call, product, left, right, batch, place);
        return run(call, product, left, right, batch, place);
    }
    if (cumo_dtype_is_half(dtype)) product.dtype = CUMO_SFLOAT;
    return as_dtype(call, run(call, product, left, right, batch, place), result_dtype);
}

/* A half holds every integer of 8 bits, but not every wider one. */
static bool
has_wide_integers(const cumo_array *factor)
{
    return cumo_dtype_is_integer(factor->dtype) && cumo_dtype_size(factor->dtype) > 1;
}

cumo_array *
cumo_matmul(cumo_call *call, cumo_array *left, cumo_array *right, cumo_dtype dtype)
{
    if (!cumo_dtype_is_half(dtype) || !(has_wide_integers(left) || has_wide_integers(right)))
        return multiply(call, left, right, dtype, dtype);
    left = as_dtype(call, left, CUMO_SFLOAT);
    right = left ? as_dtype(call, right, CUMO_SFLOAT) : NULL;
    return right ? as_dtype(call, multiply(call, left, right, CUMO_SFLOAT, CUMO_SFLOAT), dtype) : NULL;
}

cumo_array *
cumo_matmul_unrounded(cumo_call *call, cumo_array *left, cumo_array *right)
{
    return multiply(call, left, right, left->dtype, cumo_dtype_working(left->dtype));
}
