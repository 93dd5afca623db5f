/* What is known of integer values without looking at them. It spares the checks of indices and divisors their waits.
 *
 * A range is kept on storage and holds for every element there, so it holds for any view. Whatever changes the
 * elements calls cumo_storage_forget, and pinned storage never has one. The caller has claimed the storage. */
#ifndef CUMO_RANGE_H
#define CUMO_RANGE_H
#include "graph/node.h"

/* Every value lies from `low` to `high`. */
typedef struct {
    __int128_t low, high;
    bool lacks_zero; /* Says more only if the ends differ in sign. */
} cumo_range;

static inline cumo_range
cumo_range_from(__int128_t low, __int128_t high)
{
    return (cumo_range){low, high, false};
}

/* These take integer dtypes and Bit. */
cumo_range cumo_range_of_dtype(cumo_dtype dtype);
__int128_t cumo_integer_of(cumo_scalar scalar);

static inline bool
cumo_range_is_within(cumo_range range, __int128_t low, __int128_t high)
{
    return range.low >= low && range.high <= high;
}

static inline bool
cumo_range_lacks_zero(cumo_range range)
{
    return range.lacks_zero || range.low > 0 || range.high < 0;
}

/* The range of any array's values, once they are cast to the integer `dtype`. It claims the storage, and fails only if
 * that does. */
bool cumo_range_of_array(cumo_call *call, const cumo_array *array, cumo_dtype dtype, cumo_range *range);

/* Whether the layout is known to reach every element of the storage. */
static inline bool
cumo_covers(const cumo_layout *layout, const cumo_storage *storage)
{
    return storage && layout->dense && layout->size == storage->count;
}

/* Notes a range that the array's values are known to lie in. Of a part of its storage, nothing is noted.
 * `is_exact` says that both ends occur. */
void cumo_range_learn(const cumo_array *array, cumo_range range, bool is_exact);

/* Notes that a new array, which may be NULL, holds positions among `count` elements. Returns it. */
cumo_array *cumo_range_learn_positions(cumo_array *array, int64_t count);

/* Gives the result of a new node of an integer dtype the range that follows from its operands'. */
void cumo_range_derive(const cumo_node *node);

/* For storage that has just been written through `layout` with the values of `source`. */
void cumo_range_inherit(cumo_storage *storage, const cumo_layout *layout, const cumo_storage *source);

#endif
