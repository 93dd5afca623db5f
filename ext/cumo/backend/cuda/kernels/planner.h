/* What the parts of the planner share. */
#ifndef CUMO_CUDA_PLANNER_H
#define CUMO_CUDA_PLANNER_H
#include "backend/cuda/kernels/plan.h"
#include "base/arithmetic.h"

#define CUMO_VECTOR_BYTES 16
#define CUMO_SECTOR_BYTES 32
#define CUMO_WARP 32

typedef struct {
    const cumo_program *program;
    cumo_launch_plan *plan;
    cumo_kernel_form *form;
    bool stores[CUMO_MAX_ACCESSES];
} cumo_planner;

static inline const cumo_step *
cumo_step_of(const cumo_program *program, int access, int axis)
{
    return &program->patterns[program->accesses[access].pattern][axis];
}

/* Bytes of one element in memory; 0 for Bit and for positions. */
static inline int
cumo_access_bytes(const cumo_access *access)
{
    return access->data ? cumo_dtypes[access->dtype].stored_bits / 8 : 0;
}

/* Plans a program. If it is elementwise and `block_points` is not 0, each block is to take that many points. */
void cumo_plan_points(cumo_planner *p, cumo_launch_plan *plan, const cumo_program *program, int64_t block_points,
                      int multiprocessors);

/* Sets the form's width, and how each access moves that many elements along the vector axis. */
void cumo_plan_moves(cumo_planner *p, int width);

/* Roughly, in instructions of the plain kind. */
int cumo_plan_code_size(const cumo_code *code);

/* The most of `wanted` vectors that a thread may take at once: long code is slow to compile, and hides latency anyway.
 */
int cumo_plan_unroll(const cumo_planner *p, int64_t wanted);

/* Gives each thread `band` neighbours along an axis. The header's size then counts bands instead of points. */
void cumo_plan_band(cumo_planner *p, int axis, int band);

void cumo_plan_elementwise(cumo_planner *p);

/* False when no operand is transposed. */
bool cumo_plan_tiles(cumo_planner *p);

/* False when rows would share too few loads. */
bool cumo_plan_stencil(cumo_planner *p);

void cumo_plan_reduction(cumo_planner *p, int multiprocessors);

/* Has the phase hold its rows in registers, if they fit. */
bool cumo_plan_held_rows(cumo_planner *p, const cumo_launch_plan *leader, int64_t rows);

/* Finds what the last of `count` phases can take from the registers of the others, and whether it must wait for them.
 */
void cumo_plan_handover(cumo_planner *phases, int count);

#endif
