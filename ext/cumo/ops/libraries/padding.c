#include "ops/libraries/padding.h"

#include <string.h>

#include "base/arithmetic.h"
#include "ops/apply.h"
#include "ops/write.h"

#define ALIGNED_BYTES 16
#define LEAST_VOLUME 8e9 /* Multiplications, which must outweigh the extra launches. */
#define LEAST_REUSE 256  /* Multiplications for each element that is copied. */

static int64_t
aligned(int64_t count, cumo_dtype dtype)
{
    int64_t unit = ALIGNED_BYTES / (int64_t)cumo_dtype_size(dtype);
    return cumo_ceil_div(count, unit) * unit;
}

static bool
is_aligned(const cumo_layout *layout, cumo_dtype dtype)
{
    int64_t counts = layout->offset | layout->axes[layout->rank - 2].extent | layout->axes[layout->rank - 1].extent;
    for (int i = 0; i < layout->rank; i++) counts |= layout->axes[i].stride > 1 ? layout->axes[i].stride : 0;
    return aligned(counts, dtype) == counts;
}

bool
cumo_padding_pays(const cumo_call *call, const cumo_product *p, const cumo_layout *left, const cumo_layout *right)
{
    bool uses_tensor_cores = cumo_dtype_is_half(p->dtype) || (p->dtype == CUMO_SFLOAT && call->allows_tf32);
    if (!uses_tensor_cores || (is_aligned(left, p->dtype) && is_aligned(right, p->dtype))) return false;
    double results = (double)(p->batch * p->rows * p->columns);
    double volume = results * (double)p->inner;
    return volume >= LEAST_VOLUME && volume >= LEAST_REUSE * (results + (double)(left->size + right->size));
}

cumo_array *
cumo_pad(cumo_call *call, cumo_array *array, cumo_dtype dtype)
{
    if (is_aligned(array->layout, dtype)) return array;
    const cumo_axis *sides = &array->layout->axes[array->layout->rank - 2];
    cumo_shape shape = cumo_layout_shape(array->layout);
    for (int i = 0; i < 2; i++) shape.extents[shape.rank - 2 + i] = aligned(sides[i].extent, dtype);
    cumo_array *zero = cumo_array_of_integer(call, dtype, 0);
    cumo_array *padded =
        cumo_defer(call, cumo_operation_of(CUMO_OP_CAST, dtype), &zero, cumo_layout_dense(call, &shape, 0));
    return cumo_store(call, cumo_corner(call, padded, sides[0].extent, sides[1].extent), array) ? padded : NULL;
}

cumo_array *
cumo_corner(cumo_call *call, cumo_array *array, int64_t rows, int64_t columns)
{
    if (!array) return NULL;
    const cumo_layout *layout = array->layout;
    cumo_axis axes[CUMO_MAX_RANK];
    memcpy(axes, layout->axes, (size_t)layout->rank * sizeof *axes);
    axes[layout->rank - 2].extent = rows;
    axes[layout->rank - 1].extent = columns;
    return cumo_array_view(call, array, cumo_layout_new(call, axes, layout->rank, layout->offset));
}
