#include "ruby/stack.h"

#include <alloca.h>
#include <ruby.h>

/* Cumo's own frames take under half of this. The rest is for the driver and the libraries. */
#define ROOM_BYTES CUMO_KIB(256)

/* Ruby's check keeps twice this clear, so a step never passes the stack's end. */
#define STEP_BYTES CUMO_KIB(8)

_Atomic uintptr_t cumo_rb_roomy_frame;

/* Only Ruby knows where a fiber's stack ends, and it says no more than whether that is near. */
static bool __attribute__((noinline)) has_room(size_t bytes)
{
    for (size_t taken = 0; !ruby_stack_check(); taken += STEP_BYTES) {
        if (taken >= bytes) return true;
        *(volatile char *)alloca(STEP_BYTES) = 0;
    }
    return false;
}

/* A small stack gives up a quarter at most, so that a fiber keeps most of its depth. */
void
cumo_rb_measure_stack(uintptr_t frame)
{
    size_t third_of_used = ruby_stack_length(NULL) * sizeof(VALUE) / 3;
    if (!has_room(third_of_used < ROOM_BYTES ? third_of_used : ROOM_BYTES))
        rb_raise(rb_eSysStackError, "stack level too deep");
    atomic_store_explicit(&cumo_rb_roomy_frame, frame, memory_order_relaxed);
}
