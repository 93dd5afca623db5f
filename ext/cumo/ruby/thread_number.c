#include "ruby/thread_number.h"

#include <ruby.h>
#include <stdatomic.h>

static _Atomic ID id_number;
static _Atomic uint64_t last_number;

void
cumo_rb_start_numbering_threads(void)
{
    atomic_store(&id_number, rb_intern("cumo_number"));
}

uint64_t
cumo_rb_thread_number(void)
{
    ID id = atomic_load_explicit(&id_number, memory_order_relaxed);
    if (!id) return 0;
    VALUE thread = rb_thread_current();
    VALUE number = rb_attr_get(thread, id);
    if (!NIL_P(number)) return NUM2ULL(number);
    return RB_OBJ_FROZEN(thread) ? 0 : NUM2ULL(rb_ivar_set(thread, id, ULL2NUM(++last_number)));
}
