/* Matrix products: BLAS where there is one, and plain loops otherwise. */
#include <math.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/libraries/blas.h"

/* The plain loops copy a panel of the right matrix this large, which then stays in the cache. */
#define PANEL_DEPTH 64
#define PANEL_WIDTH 128
#define ROWS_PER_TASK 128

/* Multiplications, times the bytes of an element. */
#define TILE_STEPS_PER_THREAD ((int64_t)1 << 35)
#define SMALLEST_TILE 256

typedef struct {
    const cumo_product *product;
    int64_t row_blocks, column_blocks;
    char *panels;
} product_job;

static const void *
matrix_at(const cumo_product *product, const cumo_matrix *matrix, int64_t item)
{
    return (const char *)matrix->data + (size_t)(item * matrix->batch_pitch) * cumo_dtype_size(product->dtype);
}

static void *
result_at(const cumo_product *product, int64_t item)
{
    return (char *)product->result +
           (size_t)(item * product->rows * product->columns) * cumo_dtype_size(product->dtype);
}

static int64_t
element_at(const cumo_matrix *matrix, int64_t row, int64_t column)
{
    return matrix->transposed ? column * matrix->pitch + row : row * matrix->pitch + column;
}

/* BLAS cannot be stopped, so it gets a large product in square tiles of a fraction of a second each. */
static int64_t
tile_side(const cumo_product *p)
{
    double steps = (double)TILE_STEPS_PER_THREAD * cumo_worker_count() / (double)cumo_dtype_size(p->dtype);
    if (cumo_dtype_kind(p->dtype) == CUMO_KIND_COMPLEX) steps /= 2;
    return cumo_max((int64_t)sqrt(steps / (double)p->inner), SMALLEST_TILE);
}

static void
multiply_tiles(const cumo_product *p, int64_t item, int64_t side)
{
    int64_t size = (int64_t)cumo_dtype_size(p->dtype);
    int64_t down = cumo_ceil_div(p->rows, side);
    int64_t across = cumo_ceil_div(p->columns, side);
    for (int64_t i = 0; i < down * across && !cumo_should_stop(); i++) {
        int64_t top = p->rows * (i / across) / down;
        int64_t first = p->columns * (i % across) / across;
        cumo_product tile = *p;
        tile.rows = p->rows * (i / across + 1) / down - top;
        tile.columns = p->columns * (i % across + 1) / across - first;
        cumo_blas_multiply(&tile, (const char *)matrix_at(p, &p->left, item) + element_at(&p->left, top, 0) * size,
                           (const char *)matrix_at(p, &p->right, item) + element_at(&p->right, 0, first) * size,
                           (char *)result_at(p, item) + (top * p->columns + first) * size, p->columns);
    }
}

static void
blas_task(void *argument, int64_t task, int worker)
{
    const cumo_product *p = argument;
    int64_t side = cumo_min(p->rows, p->columns) > SMALLEST_TILE ? tile_side(p) : cumo_max(p->rows, p->columns);
    for (int64_t item = 0; item < p->batch; item++) multiply_tiles(p, item, side);
}

#define ADD_REAL(sum, x, y) ((sum) += (x) * (y))
#define ADD_COMPLEX(sum, x, y) \
    ((sum).re += (x).re * (y).re - (x).im * (y).im, (sum).im += (x).re * (y).im + (x).im * (y).re)

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type. */
#define DEFINE_PLAIN_TASK(name, type, add_product)                                                          \
    static void name(void *argument, int64_t task, int worker)                                              \
    {                                                                                                       \
        const product_job *job = argument;                                                                  \
        const cumo_product *p = job->product;                                                               \
        int64_t item = task / job->column_blocks / job->row_blocks;                                         \
        int64_t top = task / job->column_blocks % job->row_blocks * ROWS_PER_TASK;                          \
        int64_t first = task % job->column_blocks * PANEL_WIDTH;                                            \
        int64_t width = cumo_min(PANEL_WIDTH, p->columns - first);                                          \
        const type *left = matrix_at(p, &p->left, item);                                                    \
        const type *right = matrix_at(p, &p->right, item);                                                  \
        type *restrict panel = (type *)job->panels + (size_t)worker * PANEL_DEPTH * PANEL_WIDTH;            \
        for (int64_t start = 0; start < p->inner; start += PANEL_DEPTH) {                                   \
            int64_t depth = cumo_min(PANEL_DEPTH, p->inner - start);                                        \
            for (int64_t i = 0; i < depth * width; i++) {                                                   \
                panel[i] = right[element_at(&p->right, start + i / width, first + i % width)];              \
            }                                                                                               \
            for (int64_t row = top; row < cumo_min(top + ROWS_PER_TASK, p->rows); row++) {                  \
                type *restrict sums = (type *)result_at(p, item) + row * p->columns + first;                \
                if (start == 0) memset(sums, 0, (size_t)width * sizeof *sums);                              \
                for (int64_t k = 0; k < depth; k++) {                                                       \
                    type factor = left[element_at(&p->left, row, start + k)];                               \
                    for (int64_t j = 0; j < width; j++) add_product(sums[j], factor, panel[k * width + j]); \
                }                                                                                           \
            }                                                                                               \
        }                                                                                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_PLAIN_TASK(sfloat_task, cumo_sfloat, ADD_REAL)
DEFINE_PLAIN_TASK(dfloat_task, cumo_dfloat, ADD_REAL)
DEFINE_PLAIN_TASK(scomplex_task, cumo_scomplex, ADD_COMPLEX)
DEFINE_PLAIN_TASK(dcomplex_task, cumo_dcomplex, ADD_COMPLEX)

bool
cumo_cpu_multiply(cumo_call *call, int place, const cumo_product *p)
{
    static const cumo_task plain_tasks[] = {sfloat_task, dfloat_task, scomplex_task, dcomplex_task};
    int64_t work = cumo_min(p->batch * p->rows * p->columns, INT32_MAX) * cumo_min(p->inner, INT32_MAX);
    if (cumo_blas_can_multiply(p)) return cumo_cpu_try_tasks(call, blas_task, (void *)p, 1, work);
    product_job job = {p, cumo_ceil_div(p->rows, ROWS_PER_TASK), cumo_ceil_div(p->columns, PANEL_WIDTH), NULL};
    int64_t tasks = p->batch * job.row_blocks * job.column_blocks;
    job.panels = cumo_cpu_worker_memory(call, cumo_dtype_size(p->dtype) * PANEL_DEPTH * PANEL_WIDTH, tasks, NULL);
    return job.panels && cumo_cpu_try_tasks(call, plain_tasks[p->dtype - CUMO_SFLOAT], &job, tasks, work);
}
