/* How an array's coordinates map to positions in its storage. Layouts and
 * indexes never change once made, so arrays and pending nodes share them. */
#ifndef CUMO_LAYOUT_H
#define CUMO_LAYOUT_H
#include "base/dtype.h"
#include "base/threads/call.h"

#define CUMO_MAX_RANK 32

typedef struct cumo_storage cumo_storage;

/* An index array. Entry i is table[start + i * step], and lies in [0, bound). */
typedef struct {
    cumo_object object;
    cumo_storage *table; /* Int64, computed, and never written again. */
    int64_t start, step, bound;
    bool distinct;    /* Known to hold no entry twice. */
    uint8_t searches; /* For its repeats, up to 2. */

    /* In a kernel's layouts only. All the layout's tables are then one, which is looked up once, at `start` plus the
     * sum of each such axis's i * step. That is what a gathered axis becomes when a reshape splits it. */
    bool joint;
} cumo_index;

/* Coordinate i adds stride * (index ? entry i : i) to the position. */
typedef struct {
    int64_t extent, stride;
    cumo_index *index;
} cumo_axis;

typedef struct {
    cumo_object object;
    int rank;
    bool dense;     /* Row-major, without gaps. */
    bool canonical; /* Dense, and even the axes of extent 1 have the strides that a new array would. */
    int64_t size, offset;
    cumo_axis axes[];
} cumo_layout;

/* One bit for each axis. */
typedef uint32_t cumo_axis_set;

typedef struct {
    int rank;
    int64_t extents[CUMO_MAX_RANK];
} cumo_shape;

typedef struct {
    char text[200];
} cumo_shape_text;

cumo_index *cumo_index_new(cumo_call *call, cumo_storage *table, int64_t bound, bool distinct);

/* Fails on a rank or a size past the limits. */
cumo_layout *cumo_layout_new(cumo_call *call, const cumo_axis *axes, int rank, int64_t offset);

/* The dense layout of a shape. Fails on a negative extent, too. */
cumo_layout *cumo_layout_dense(cumo_call *call, const cumo_shape *shape, int64_t offset);

/* The dense layout with this one's shape, from position 0. */
cumo_layout *cumo_layout_compact(cumo_call *call, cumo_layout *layout);

/* The layout of a single element at position 0. */
cumo_layout *cumo_layout_point(void);

/* A layout of the shape that both broadcast to: one of the two, if it has that shape. */
cumo_layout *cumo_layout_common(cumo_call *call, cumo_layout *a, cumo_layout *b);

/* The dense layout of that shape. */
cumo_layout *cumo_layout_broadcast(cumo_call *call, cumo_layout *a, cumo_layout *b);

/* Axis `axis` of the layout when it is broadcast to `rank` axes. Along an extent of 1 it stays put. */
cumo_axis cumo_layout_broadcast_axis(const cumo_layout *layout, int rank, int axis);

/* The layout repeated to fill `shape`, to which it broadcasts. */
cumo_layout *cumo_layout_stretch(cumo_call *call, const cumo_layout *layout, const cumo_layout *shape);

/* Narrows an axis to `count` coordinates from `first`, and moves `offset` to match. */
bool cumo_axis_slice(cumo_call *call, cumo_axis *axis, int64_t first, int64_t count, int64_t step, int64_t *offset);

/* Accepts an axis number that counts from either end. */
bool cumo_axis_resolve(cumo_call *call, int64_t number, int rank, int *axis);

cumo_shape cumo_layout_shape(const cumo_layout *layout);
cumo_shape_text cumo_layout_describe(const cumo_layout *layout);
bool cumo_layout_same_shape(const cumo_layout *a, const cumo_layout *b);
bool cumo_layout_has_index(const cumo_layout *layout);

static inline cumo_axis_set
cumo_all_axes(int rank)
{
    return (cumo_axis_set)(((uint64_t)1 << rank) - 1);
}

#endif
