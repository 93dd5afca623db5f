/* Runs a kernel that the engine did not generate, on arrays and numbers. */
#ifndef CUMO_EXPR_LAUNCH_H
#define CUMO_EXPR_LAUNCH_H
#include "backend/jobs/launch_job.h"
#include "graph/array.h"

typedef enum {
    CUMO_KERNEL_READS,
    CUMO_KERNEL_WRITES, /* Some elements, or all. */
    CUMO_KERNEL_FILLS,  /* Every element, and reads none first. So new memory need not be cleared. */
    CUMO_KERNEL_TAKES,  /* The array holds a number of a compiled block, which the kernel gets by value. */
} cumo_kernel_use;

/* The kernel gets the address of the first element, and must know the strides. The array has no index and is no Bit. */
typedef struct {
    cumo_array *array; /* NULL for a number, which is in the job already. */
    cumo_kernel_use use;
} cumo_kernel_operand;

/* Fails unless there is a GPU. */
bool cumo_launch_is_possible(cumo_call *call);

/* Whether two views of one buffer share an element. It waits. */
bool cumo_views_overlap(cumo_call *call, cumo_array *a, cumo_array *b, bool *overlap);

/* Whether a view reaches an element twice. It waits. */
bool cumo_view_repeats(cumo_call *call, cumo_array *view, bool *repeats);

/* Runs the job on the operands' device, or else the call's. It has an operand for each parameter. */
bool cumo_launch(cumo_call *call, cumo_launch_job *launch, const cumo_kernel_operand *operands);

#endif
