/* Chooses how a program runs on a GPU. Needs no CUDA header, so it is tested without one. */
#ifndef CUMO_CUDA_PLAN_H
#define CUMO_CUDA_PLAN_H
#include "backend/cuda/kernels/device/parameters.h"
#include "kernel/program.h"

/* A reduction is split over several blocks only when it has fewer than this many otherwise. */
#define CUMO_ARRIVAL_COUNTERS 65536

typedef enum {
    CUMO_ELEMENTWISE,
    CUMO_TILED,
    CUMO_BY_ROWS,
    CUMO_BY_COLUMNS,
    CUMO_BY_THREADS,
    CUMO_STENCIL,
    CUMO_HELD_ROWS
} cumo_strategy;

/* With the program's code, all that a kernel's source depends on: no extent or scalar value, and
 * no stride but 0 and 1. It is plain bytes without padding, because it is the kernel cache's key. */
typedef struct {
    uint64_t tables[CUMO_MAX_PATTERNS]; /* For each pattern, the axes that have an index table. */
    uint16_t dense;                     /* The patterns in which a point's position is its number. */
    uint16_t joint;                     /* As in the program. */
    uint16_t tile_rows, tile_columns;
    uint8_t strategy;
    uint8_t wide; /* Indices need 64 bits. */
    uint8_t rank, kept_rank, vector_axis;
    uint8_t row_axis, column_axis; /* The first of the axes that a tile's rows, and its columns, count through. */
    uint8_t straddles;             /* A vector may run over the end of a row. */
    uint8_t width, unroll, run;
    uint8_t pattern_count, access_count, scalar_count;
    uint8_t identities[CUMO_MAX_ACCUMULATORS];
    uint8_t yield_count;
    uint8_t head; /* How many points come before the first vector of an elementwise kernel, or of a stencil's row. */
    uint8_t is_phase;
    uint8_t waits;           /* The phase needs what other threads did in earlier ones. */
    uint8_t starts_early;    /* Its loads go out with the first phase's. */
    uint8_t is_split;        /* Several blocks share each result. */
    uint8_t has_tail;        /* A reduction's last run may be short; a stencil has points beside its vectors. */
    uint8_t has_full_passes; /* A reduction has a second copy of its loop, with no bounds checks. */
    uint8_t prefetches;      /* It asks the cache early for its own points or, if it holds rows, for a later block's. */
    uint8_t band_columns;    /* A reduction's band has this many columns, which multiply its size. */
    uint8_t band, band_axis; /* A thread takes this many neighbours along that axis, which share loads. */
    uint8_t cluster;         /* If the blocks that share a result are few, how many they are. */
    uint8_t zero_strides[CUMO_MAX_PATTERNS], unit_strides[CUMO_MAX_PATTERNS]; /* Bit 0 is the last axis. */
    uint8_t patterns[CUMO_MAX_ACCESSES];
    uint8_t moves[CUMO_MAX_ACCESSES];
    uint8_t phases[CUMO_MAX_ACCESSES]; /* How far past a multiple of the width a draw's or a stencil's vector starts. */
    uint8_t bases[CUMO_MAX_ACCESSES];  /* A shared or held load reads as this access does, */
    int8_t shifts[CUMO_MAX_ACCESSES];  /* this many rows, or phases, further on, */
    int8_t column_shifts[CUMO_MAX_ACCESSES]; /* and this many elements. */
    uint8_t scalar_dtypes[CUMO_MAX_SCALARS];
} cumo_kernel_form;

typedef struct {
    const cumo_program *program;
    cumo_kernel_form form;
    cumo_launch_header header;
    uint8_t axes[CUMO_PROGRAM_RANK]; /* The program's axes, in the kernel's order. */
    int64_t blocks, splits;
    size_t partial_bytes; /* Scratch memory that a split reduction needs. */
} cumo_launch_plan;

void cumo_plan_program(cumo_launch_plan *plan, const cumo_program *program, int multiprocessors);

/* Plans as many of the phases, from `first` on, as one kernel can take, and returns how many that is. */
int cumo_plan_phases(cumo_launch_plan *plans, const cumo_phases *phases, int first, int multiprocessors);

#define CUMO_MAX_PARAMETER_WORDS                                                        \
    (sizeof(cumo_launch_header) / 8 + CUMO_PROGRAM_RANK * (3 + 3 * CUMO_MAX_PATTERNS) + \
     2 * (CUMO_MAX_ACCESSES + CUMO_MAX_SCALARS + 2))

/* Lays out device/addressing.cuh's Parameters, and returns their end. */
uint64_t *cumo_plan_pack(const cumo_launch_plan *plan, uint64_t *words);

/* How many parameter words a scalar takes. */
static inline int
cumo_scalar_words(cumo_dtype dtype)
{
    return cumo_dtype_size(dtype) > 8 ? 2 : 1;
}

#endif
