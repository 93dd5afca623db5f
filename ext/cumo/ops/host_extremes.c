#include "ops/host_extremes.h"

#include "backend/backend.h"

/* Which of `count` elements, `step` apart, is the first extreme. NaN beats every number if `nan` is set, and else none.
 */
typedef int64_t (*search)(const void *elements, int64_t count, int64_t step, bool nan);

/* NOLINTBEGIN(bugprone-macro-parentheses, misc-redundant-expression): only NaN differs from itself. */
#define DEFINE_SEARCH(name, type, holds_off)                                           \
    static int64_t name(const void *elements, int64_t count, int64_t step, bool nan)   \
    {                                                                                  \
        const type *xs = elements;                                                     \
        int64_t found = 0;                                                             \
        while (!nan && found < count && xs[found * step] != xs[found * step]) found++; \
        if (found == count) return 0;                                                  \
        type best = xs[found * step];                                                  \
        for (int64_t i = found; i < count; i++) {                                      \
            type x = xs[i * step];                                                     \
            if (__builtin_expect(best holds_off x, true)) continue;                    \
            if (x != x && nan) return i;                                               \
            if (x != x) continue;                                                      \
            best = x;                                                                  \
            found = i;                                                                 \
        }                                                                              \
        return found;                                                                  \
    }

/* clang-format off */
#define EACH_DTYPE(X) \
    X(INT8, int8) X(INT16, int16) X(INT32, int32) X(INT64, int64) X(UINT8, uint8) X(UINT16, uint16) \
    X(UINT32, uint32) X(UINT64, uint64) X(SFLOAT, sfloat) X(DFLOAT, dfloat)
/* clang-format on */

#define DEFINE_SEARCHES(id, token) \
    DEFINE_SEARCH(least_##token, cumo_##token, <=) DEFINE_SEARCH(greatest_##token, cumo_##token, >=)
EACH_DTYPE(DEFINE_SEARCHES)
/* NOLINTEND(bugprone-macro-parentheses, misc-redundant-expression) */

#define NAME_SEARCHES(id, token) [CUMO_##id] = {least_##token, greatest_##token},
static const search searches[CUMO_DTYPE_COUNT][2] = {EACH_DTYPE(NAME_SEARCHES)};

bool
cumo_suits_host_extremes(const cumo_reducing *reducing, const cumo_array *array)
{
    cumo_reduction reduction = reducing->recipe.reduction;
    uint64_t axes = reducing->axes;
    bool are_neighbours = ((axes + (axes & -axes)) & axes) == 0;
    return (reduction == CUMO_REDUCE_ARGMIN || reduction == CUMO_REDUCE_ARGMAX) && searches[array->dtype][0] &&
           array->buffer && array->layout->dense && are_neighbours;
}

cumo_storage *
cumo_find_extremes_on_host(cumo_call *call, const cumo_reducing *reducing, const cumo_array *array,
                           const cumo_layout *positions)
{
    const cumo_layout *layout = array->layout;
    const cumo_storage *storage = cumo_array_claim(call, array);
    cumo_storage *result = storage ? cumo_storage_new(call, CUMO_INT32, reducing->kept->size) : NULL;
    int32_t *found = result ? cumo_storage_reserve(call, result, CUMO_HOST) : NULL;
    if (!found) return NULL;

    int64_t inner = 1;
    for (int axis = layout->rank - 1; axis >= 0 && !(reducing->axes >> axis & 1); axis--)
        inner *= layout->axes[axis].extent;
    int64_t count = reducing->recipe.count;
    int64_t size = (int64_t)cumo_dtype_size(array->dtype);
    bool are_flat = positions->size == layout->size;
    search find = searches[array->dtype][reducing->recipe.reduction == CUMO_REDUCE_ARGMAX];
    for (int64_t matrix = 0; matrix < layout->size; matrix += count * inner) {
        for (int64_t first = matrix; first < matrix + inner; first++) {
            int64_t row = find(storage->host + (layout->offset + first) * size, count, inner, reducing->recipe.nan);
            *found++ = (int32_t)(are_flat ? first + row * inner : row);
        }
    }
    cumo_count_launch(CUMO_HOST);
    result->host_current = true;
    return result;
}
