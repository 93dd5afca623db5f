/* What each and map give their block: an element, alone or in an Array with its coordinates. */
#ifndef CUMO_ITERATION_H
#define CUMO_ITERATION_H
#include "ruby/binding.h"

typedef struct {
    const cumo_shape *shape; /* NULL when elements go alone. */
    VALUE element_and_coordinates[1 + CUMO_MAX_RANK];
} cumo_rb_yielder;

static inline void
cumo_rb_yielder_start(cumo_rb_yielder *yielder, const cumo_shape *shape, VALUE adds_coordinates)
{
    yielder->shape = RTEST(adds_coordinates) ? shape : NULL;
    for (int i = 0; i < shape->rank; i++) yielder->element_and_coordinates[1 + i] = INT2FIX(0);
}

/* Yields the next element in row-major order, and returns the block's result. */
CUMO_INLINE VALUE
cumo_rb_yield_next(cumo_rb_yielder *yielder, VALUE element)
{
    const cumo_shape *shape = yielder->shape;
    if (!shape) return rb_yield(element);
    VALUE *items = yielder->element_and_coordinates;
    items[0] = element;
    VALUE list = rb_ary_new_from_values(1 + shape->rank, items);
    for (int i = shape->rank; i > 0; i--) {
        long next = FIX2LONG(items[i]) + 1;
        items[i] = LONG2FIX(next == shape->extents[i - 1] ? 0 : next);
        if (next < shape->extents[i - 1]) break;
    }
    return rb_yield(list);
}

#endif
