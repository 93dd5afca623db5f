/* Sparse matrices. One thread works through a row, in order, so results do not depend on the number of threads. */
#include <stdlib.h>

#include "backend/cpu/cpu.h"
#include "base/thresholds.h"
#include "kernel/formulas/types.h"

#define MOST_TASKS 4096
#define SHORT_ROW 32 /* Insertion sorts this many indices faster than qsort. */
#define VACANT (-1)
#define STOPPED (-1)

/* A dense product's columns are summed this many at a time, in the cache. */
#define STRIP 256

/* For loops that are compiled once for each dtype, which is a constant in them. */
#define FOR_ONE_DTYPE static inline __attribute__((always_inline))
#define CALL_FOR_DTYPE(dtype, function, ...)                           \
    ((dtype) == CUMO_SFLOAT     ? function(CUMO_SFLOAT, __VA_ARGS__)   \
     : (dtype) == CUMO_DFLOAT   ? function(CUMO_DFLOAT, __VA_ARGS__)   \
     : (dtype) == CUMO_SCOMPLEX ? function(CUMO_SCOMPLEX, __VA_ARGS__) \
                                : function(CUMO_DCOMPLEX, __VA_ARGS__))

/* Every dtype is summed in double precision. The real ones ignore `im`. */
typedef cumo_dcomplex number;

FOR_ONE_DTYPE number
load(cumo_dtype dtype, const void *values, int64_t i)
{
    switch (dtype) {
    case CUMO_SFLOAT: return (number){((const float *)values)[i], 0};
    case CUMO_DFLOAT: return (number){((const double *)values)[i], 0};
    case CUMO_SCOMPLEX: return (number){((const cumo_scomplex *)values)[i].re, ((const cumo_scomplex *)values)[i].im};
    default: return ((const number *)values)[i];
    }
}

FOR_ONE_DTYPE void
store(cumo_dtype dtype, void *values, int64_t i, number x)
{
    switch (dtype) {
    case CUMO_SFLOAT: ((float *)values)[i] = (float)x.re; break;
    case CUMO_DFLOAT: ((double *)values)[i] = x.re; break;
    case CUMO_SCOMPLEX: ((cumo_scomplex *)values)[i] = (cumo_scomplex){(float)x.re, (float)x.im}; break;
    default: ((number *)values)[i] = x;
    }
}

FOR_ONE_DTYPE void
add_product(cumo_dtype dtype, double *re, double *im, number x, number y)
{
    if (dtype == CUMO_SFLOAT || dtype == CUMO_DFLOAT) {
        *re += x.re * y.re;
    } else {
        *re += x.re * y.re - x.im * y.im;
        *im += x.re * y.im + x.im * y.re;
    }
}

/* One column of a row of a sparse product, in a hash table. */
typedef struct {
    int32_t column;
    number sum;
} slot;

typedef struct row_work row_work;
typedef void (*row_function)(const row_work *work, int64_t first, int64_t end, int worker);

struct row_work {
    const cumo_sparse_job *job;
    int64_t elements, tasks;
    row_function function;
    char *tables; /* One for each worker. */
    size_t table_bytes;
};

static row_work
divide(const cumo_sparse_job *job, int64_t elements)
{
    int64_t tasks = cumo_min(cumo_ceil_div(elements, CUMO_TASK_ELEMENTS), MOST_TASKS);
    return (row_work){.job = job, .elements = elements, .tasks = cumo_min(tasks, job->left.rows)};
}

/* Tasks get equal shares of the left matrix's rows and entries together. */
static int64_t
first_row(const row_work *work, int64_t task)
{
    const cumo_csr *matrix = &work->job->left;
    int64_t share = (matrix->rows + matrix->count) * task / work->tasks;
    int64_t low = 0;
    for (int64_t high = matrix->rows; low < high;) {
        int64_t middle = (low + high) / 2;
        if (middle + matrix->offsets[middle] < share) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void
rows_task(void *argument, int64_t task, int worker)
{
    const row_work *work = argument;
    work->function(work, first_row(work, task), first_row(work, task + 1), worker);
}

static bool
each_row(cumo_call *call, row_work *work, row_function function)
{
    work->function = function;
    return cumo_cpu_try_tasks(call, rows_task, work, work->tasks, work->elements);
}

FOR_ONE_DTYPE void
times_vector(cumo_dtype dtype, const cumo_sparse_job *job, int64_t first, int64_t end)
{
    const cumo_csr a = job->left;
    for (int64_t row = first; row < end; row++) {
        number sum = {0, 0};
        for (int64_t i = a.offsets[row]; i < a.offsets[row + 1]; i++)
            add_product(dtype, &sum.re, &sum.im, load(dtype, a.values, i), load(dtype, job->factor, a.indices[i]));
        store(dtype, job->product, row, sum);
    }
}

FOR_ONE_DTYPE void
times_matrix(cumo_dtype dtype, const cumo_sparse_job *job, int64_t first, int64_t end)
{
    const cumo_csr a = job->left;
    double re[STRIP];
    double im[STRIP];
    int64_t tally = 0;
    for (int64_t row = first; row < end; row++) {
        for (int64_t start = 0; start < job->width; start += STRIP) {
            int64_t width = cumo_min(STRIP, job->width - start);
            if (cumo_cpu_should_stop_after(&tally, width * (1 + a.offsets[row + 1] - a.offsets[row]))) return;
            for (int64_t j = 0; j < width; j++) re[j] = im[j] = 0;
            for (int64_t i = a.offsets[row]; i < a.offsets[row + 1]; i++) {
                number entry = load(dtype, a.values, i);
                int64_t source = a.indices[i] * job->width + start;
                for (int64_t j = 0; j < width; j++)
                    add_product(dtype, &re[j], &im[j], entry, load(dtype, job->factor, source + j));
            }
            for (int64_t j = 0; j < width; j++)
                store(dtype, job->product, row * job->width + start + j, (number){re[j], im[j]});
        }
    }
}

static void
fill_dense_rows(const row_work *work, int64_t first, int64_t end, int worker)
{
    const cumo_sparse_job *job = work->job;
    if (job->width == 1) {
        CALL_FOR_DTYPE(job->dtype, times_vector, job, first, end);
    } else {
        CALL_FOR_DTYPE(job->dtype, times_matrix, job, first, end);
    }
}

/* A sparse result takes two passes. The first leaves each row's length in the offset that follows it. */
static bool
count_and_fill(cumo_call *call, row_work *work, row_function count_rows, row_function fill_rows)
{
    cumo_csr_result *result = work->job->result;
    int32_t *offsets = result->matrix.offsets;
    if (!each_row(call, work, count_rows)) return false;
    int64_t count = offsets[0] = 0;
    for (int64_t row = 1; row <= result->matrix.rows; row++) {
        count += offsets[row];
        offsets[row] = (int32_t)count;
    }
    return result->reserve(call, result, count) && (count == 0 || each_row(call, work, fill_rows));
}

/* Walks a row of both terms, and returns how many columns they have between them. Writes those if `out` is given. */
FOR_ONE_DTYPE int32_t
merge(cumo_dtype dtype, const cumo_sparse_job *job, int64_t row, const cumo_csr *out)
{
    const cumo_csr a = job->left;
    const cumo_csr b = job->right;
    int32_t length = 0;
    for (int64_t i = a.offsets[row], j = b.offsets[row]; i < a.offsets[row + 1] || j < b.offsets[row + 1]; length++) {
        int32_t left = i < a.offsets[row + 1] ? a.indices[i] : INT32_MAX;
        int32_t right = j < b.offsets[row + 1] ? b.indices[j] : INT32_MAX;
        if (out) {
            double x = left <= right ? load(dtype, a.values, i).re : 0;
            double y = right <= left ? load(dtype, b.values, j).re : 0;
            out->indices[out->offsets[row] + length] = left < right ? left : right;
            store(dtype, out->values, out->offsets[row] + length, (number){x + y, 0});
        }
        i += left <= right;
        j += right <= left;
    }
    return length;
}

static void
count_sum_rows(const row_work *work, int64_t first, int64_t end, int worker)
{
    const cumo_sparse_job *job = work->job;
    for (int64_t row = first; row < end; row++)
        job->result->matrix.offsets[row + 1] = merge(job->dtype, job, row, NULL);
}

static void
fill_sum_rows(const row_work *work, int64_t first, int64_t end, int worker)
{
    const cumo_sparse_job *job = work->job;
    for (int64_t row = first; row < end; row++) merge(job->dtype, job, row, &job->result->matrix);
}

static int64_t
products_in_row(const cumo_sparse_job *job, int64_t row)
{
    int64_t count = 0;
    for (int64_t i = job->left.offsets[row]; i < job->left.offsets[row + 1]; i++) {
        const int32_t *bounds = job->right.offsets + job->left.indices[i];
        count += bounds[1] - bounds[0];
    }
    return count;
}

/* A table is at most half full. Its size follows the row, so a very wide matrix costs no more than a narrow one. */
static int64_t
slots_for(const cumo_sparse_job *job, int64_t products)
{
    return cumo_power_of_two_from(2 * cumo_min(products, job->right.columns));
}

typedef struct {
    slot *slots;
    uint64_t size;
} table;

static table
empty_table(const row_work *work, int64_t row, int worker)
{
    table columns = {(slot *)(work->tables + work->table_bytes * (size_t)worker),
                     (uint64_t)slots_for(work->job, products_in_row(work->job, row))};
    for (uint64_t i = 0; i < columns.size; i++) columns.slots[i].column = VACANT;
    return columns;
}

/* The column's slot, or the vacant one where it belongs. Multiplying by the golden ratio spreads regular columns. */
static inline slot *
find(table columns, int32_t column)
{
    uint64_t i = (uint32_t)((uint32_t)column * 0x9E3779B9U) * columns.size >> 32;
    while (columns.slots[i].column != column && columns.slots[i].column != VACANT) i = (i + 1) & (columns.size - 1);
    return &columns.slots[i];
}

/* Gustavson's method: enters a row's products, and returns how many columns they fall in, or STOPPED.
 * If `found` is given, it also sums them, and lists the columns there. */
FOR_ONE_DTYPE int32_t
scatter(cumo_dtype dtype, const cumo_sparse_job *job, int64_t row, table columns, int32_t *found, int64_t *tally)
{
    const cumo_csr a = job->left;
    const cumo_csr b = job->right;
    int32_t length = 0;
    for (int64_t i = a.offsets[row]; i < a.offsets[row + 1]; i++) {
        number entry = load(dtype, a.values, i);
        const int32_t *bounds = b.offsets + a.indices[i];
        if (cumo_cpu_should_stop_after(tally, bounds[1] - bounds[0])) return STOPPED;
        for (int64_t j = bounds[0], end = bounds[1]; j < end; j++) {
            slot *place = find(columns, b.indices[j]);
            if (place->column == VACANT) {
                *place = (slot){.column = b.indices[j]};
                if (found) found[length] = place->column;
                length++;
            }
            if (found) add_product(dtype, &place->sum.re, &place->sum.im, entry, load(dtype, b.values, j));
        }
    }
    return length;
}

static int
compare_indices(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

static void
sort_indices(int32_t *indices, int32_t length)
{
    if (length > SHORT_ROW) {
        qsort(indices, (size_t)length, sizeof *indices, compare_indices);
        return;
    }
    for (int32_t i = 1; i < length; i++) {
        int32_t index = indices[i];
        int32_t j = i;
        for (; j > 0 && indices[j - 1] > index; j--) indices[j] = indices[j - 1];
        indices[j] = index;
    }
}

static void
count_product_rows(const row_work *work, int64_t first, int64_t end, int worker)
{
    const cumo_sparse_job *job = work->job;
    for (int64_t row = first, tally = 0; row < end; row++) {
        int32_t length = scatter(job->dtype, job, row, empty_table(work, row, worker), NULL, &tally);
        if (length == STOPPED) return;
        job->result->matrix.offsets[row + 1] = length;
    }
}

static void
fill_product_rows(const row_work *work, int64_t first, int64_t end, int worker)
{
    const cumo_sparse_job *job = work->job;
    const cumo_csr *out = &job->result->matrix;
    for (int64_t row = first, tally = 0; row < end; row++) {
        table columns = empty_table(work, row, worker);
        int32_t *found = out->indices + out->offsets[row];
        int32_t length = CALL_FOR_DTYPE(job->dtype, scatter, job, row, columns, found, &tally);
        if (length == STOPPED) return;
        sort_indices(found, length);
        for (int64_t i = out->offsets[row]; i < out->offsets[row + 1]; i++)
            store(job->dtype, out->values, i, find(columns, out->indices[i])->sum);
    }
}

typedef struct {
    const cumo_sparse_job *job;
    int64_t total, most;
} product_count;

static void
count_products(void *argument, int64_t task, int worker)
{
    product_count *count = argument;
    for (int64_t row = 0, tally = 0; row < count->job->left.rows; row++) {
        int64_t products = products_in_row(count->job, row);
        if (cumo_cpu_should_stop_after(&tally, 1 + products)) return;
        count->total += products;
        count->most = cumo_max(count->most, products);
    }
}

static bool
times_sparse(cumo_call *call, const cumo_sparse_job *job)
{
    product_count count = {.job = job};
    if (!cumo_cpu_try_tasks(call, count_products, &count, 1, job->left.rows + job->left.count)) return false;
    row_work work = divide(job, job->left.rows + count.total);
    work.table_bytes = cumo_padded((size_t)slots_for(job, count.most) * sizeof(slot));
    work.tables = cumo_cpu_worker_memory(call, work.table_bytes, work.tasks, NULL);
    return work.tables && count_and_fill(call, &work, count_product_rows, fill_product_rows);
}

bool
cumo_cpu_sparse(cumo_call *call, int place, const cumo_sparse_job *job)
{
    if (job->routine == CUMO_SPARSE_TIMES_SPARSE) return times_sparse(call, job);
    if (job->routine == CUMO_SPARSE_PLUS_SPARSE) {
        row_work work = divide(job, job->left.rows + job->left.count + job->right.count);
        return count_and_fill(call, &work, count_sum_rows, fill_sum_rows);
    }
    row_work work = divide(job, cumo_max(job->left.rows, job->left.count) * job->width);
    return each_row(call, &work, fill_dense_rows);
}
