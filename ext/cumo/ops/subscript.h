/* Indexing. Every subscript is checked against the shape before anything is read or written. */
#ifndef CUMO_SUBSCRIPT_H
#define CUMO_SUBSCRIPT_H
#include "graph/array.h"

typedef enum {
    CUMO_SUBSCRIPT_AT,    /* `first`. */
    CUMO_SUBSCRIPT_RANGE, /* From `first` to `last` by `step`. */
    CUMO_SUBSCRIPT_LIST,  /* The `count` integers of `list`. */
    CUMO_SUBSCRIPT_ARRAY, /* An array of indices, or a Bit mask. */
    CUMO_SUBSCRIPT_ALL,
    CUMO_SUBSCRIPT_REVERSE,
    CUMO_SUBSCRIPT_MARK, /* All, and the axis is marked for reduction. */
    CUMO_SUBSCRIPT_NEW,  /* Adds an axis. */
    CUMO_SUBSCRIPT_REST, /* All of as many axes as are left over. */
} cumo_subscript_kind;

typedef struct {
    cumo_subscript_kind kind;
    bool has_first, has_last, excludes_last;
    int64_t first, last, step;
    int64_t count;
    const int64_t *list;
    cumo_array *array;
} cumo_subscript;

/* The view that the subscripts select. A lone subscript indexes the flattened array. */
cumo_array *cumo_select(cumo_call *call, cumo_array *array, const cumo_subscript *subscripts, int count,
                        bool keeps_axes, cumo_axis_set *marked);

/* The one-dimensional view of the points whose coordinates are listed, one subscript for each axis. */
cumo_array *cumo_select_points(cumo_call *call, cumo_array *array, const cumo_subscript *subscripts, int count);

/* The storage position of one element, given one coordinate for each axis or one flat index. */
bool cumo_locate(cumo_call *call, const cumo_array *array, const int64_t *coordinates, int count, int64_t *position);

/* The view of the listed coordinates of one axis, which are valid and which nothing else will write. */
cumo_array *cumo_pick(cumo_call *call, cumo_array *array, int axis, cumo_array *coordinates, bool distinct);

/* The same for coordinates that are known to reach no position twice, though the axis itself may. */
cumo_array *cumo_pick_distinct(cumo_call *call, cumo_array *array, int axis, cumo_array *coordinates);

#endif
