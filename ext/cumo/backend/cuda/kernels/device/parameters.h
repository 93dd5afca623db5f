/* The parts of a generated kernel's one parameter, as both the launcher and the
 * kernel see them. Every member is eight bytes, so there is no padding. */
#ifndef CUMO_DEVICE_PARAMETERS_H
#define CUMO_DEVICE_PARAMETERS_H
#include "kernel/formulas/types.h"

#define CUMO_BLOCK_THREADS 256
#define CUMO_KNOWN_AXES 7 /* On this many of the last axes, a kernel's source tells the strides that are 0 or 1. */

/* How an access moves along the axis on which a thread takes several elements. */
typedef enum {
    CUMO_MOVE_EACH,     /* Element by element. */
    CUMO_MOVE_VECTOR,   /* Contiguous and aligned: one instruction. */
    CUMO_MOVE_SHIFTED,  /* A contiguous load of narrow elements that is not aligned: whole words, shifted. */
    CUMO_MOVE_REVERSED, /* The same, backwards. */
    CUMO_MOVE_UNIFORM,  /* Broadcast: one element serves all. */
    CUMO_MOVE_TILED,    /* A transposed load, staged in shared memory. */
    CUMO_MOVE_PACKED,   /* A store of all of a Bit array: a warp assembles whole words. */
    CUMO_MOVE_PASSED,   /* A store of vectors that a head has put out of line: threads pass on elements. */
    CUMO_MOVE_SHARED,   /* A stencil's load, which a thread's other rows may have made already. */
    CUMO_MOVE_HELD,     /* A load of what an earlier phase still has in registers. */
    CUMO_MOVE_RESULT,   /* The same, where that is one value for the whole row. */
} cumo_move;

typedef struct {
    cumo_int64 zero;          /* Which the compiler cannot know: see integers.cuh. */
    cumo_int64 size;          /* Points of an elementwise kernel; kept points of a reduction; rows that are held. */
    cumo_int64 full_blocks;   /* Elementwise: the blocks that need no bounds check. */
    cumo_int64 block_points;  /* Elementwise, as a phase: the points in a block's rows. */
    cumo_int64 rows, columns; /* The extents that tiles cover. `rows` is also that of a band's axis. */
    cumo_int64 edge_columns, edge_points; /* A stencil's rows have `columns` vectors, and these beside them. */

    /* Reductions: `lanes` threads, `lane_spacing` apart, in each of gridDim.y blocks share one result. */
    cumo_int64 reduced, lanes, lane_spacing;
    cumo_int64 tail_share; /* The first point of the thread that takes a short last run. */
    cumo_int64 rows_ahead; /* How far on a phase prefetches. */
    void *partials;
    cumo_uint32 *arrivals; /* For each result's blocks, how many have finished. Zero between kernels. */
} cumo_launch_header;

/* Division by `extent` is (high half of n * magic, plus n) >> shift, for n below half the index range. */
typedef struct {
    cumo_uint64 extent, magic, shift;
} cumo_launch_axis;

typedef struct {
    void *data;
    cumo_int64 offset;
} cumo_launch_access;

typedef struct {
    const cumo_int64 *entries;
    cumo_int64 step;
} cumo_launch_table;

#ifdef __CUDACC__
/* In a graph, a kernel may start before those that it follows have ended, and so may the next from here on. No load may
 * be a non-coherent one, as __ldg makes, since the compiler can move that ahead of this. */
__device__ inline void
await_earlier_kernels()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}
#endif

#endif
