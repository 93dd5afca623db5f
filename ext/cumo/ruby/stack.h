/* Ruby answers a stack overflow by jumping out of whatever is running, which would leave the engine locked and half
 * changed. So the binding makes sure of the room first, and raises SystemStackError while it holds nothing. */
#ifndef CUMO_STACK_H
#define CUMO_STACK_H
#include <stdatomic.h>
#include <stdint.h>

#include "base/thresholds.h"

/* The last frame that had room. One that is a little higher is on the same stack, and has more. */
extern _Atomic uintptr_t cumo_rb_roomy_frame;

void cumo_rb_measure_stack(uintptr_t frame);

static inline void
cumo_rb_require_stack(void)
{
    char here;
    uintptr_t frame = (uintptr_t)&here;
    if (frame - atomic_load_explicit(&cumo_rb_roomy_frame, memory_order_relaxed) > CUMO_KIB(64))
        cumo_rb_measure_stack(frame);
}

#endif
