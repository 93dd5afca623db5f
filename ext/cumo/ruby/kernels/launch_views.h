/* How the arrays that a user's kernel is given lie in memory. These run outside a call. */
#ifndef CUMO_LAUNCH_VIEWS_H
#define CUMO_LAUNCH_VIEWS_H
#include "base/overlap.h"
#include "memory/pin.h"
#include "ruby/binding.h"

/* Under a trace, this is the placeholder of an array from outside. */
const cumo_array *cumo_rb_array_of(VALUE object);

static inline bool
cumo_has_strides(const cumo_array *array)
{
    return array->dtype != CUMO_BIT && (array->layout->dense || !cumo_layout_has_index(array->layout));
}

static inline bool
cumo_are_same_view(const cumo_array *a, const cumo_array *b)
{
    return a->buffer == b->buffer && cumo_layout_same_shape(a->layout, b->layout) &&
           cumo_layouts_coincide(a->layout, b->layout);
}

static inline bool
cumo_may_overlap(const cumo_array *a, const cumo_array *b)
{
    if (a->buffer == b->buffer) return a->buffer && cumo_layouts_may_overlap(a->layout, b->layout);
    cumo_rb_require_stack();
    cumo_engine_lock();
    bool alias = cumo_arrays_alias(a, b);
    cumo_engine_unlock();
    return alias;
}

/* These are exact, and wait for the device where the layouts alone cannot tell. */
bool cumo_rb_share_elements(VALUE first, VALUE second);
bool cumo_rb_repeats_elements(VALUE view);

void cumo_rb_init_launch_views(VALUE launcher);

#endif
