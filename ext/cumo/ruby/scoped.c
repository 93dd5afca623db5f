#include "ruby/scoped.h"

#include <stdatomic.h>

#include "base/settings.h"

/* Hidden instance variables. C's thread-locals would pass to the next thread that reuses the native one. */
static ID id_device, id_tf32, id_replay;

/* Every call reads the settings, and these spare it the search while nothing is set. */
static atomic_long open_blocks;
static atomic_bool any_device_chosen;

/* What the innermost block of this fiber has set, or nil. */
static VALUE
block_value(ID name)
{
    return atomic_load_explicit(&open_blocks, memory_order_relaxed) > 0 ? rb_attr_get(rb_fiber_current(), name) : Qnil;
}

typedef struct {
    VALUE fiber;
    ID name;
    VALUE earlier;
} scope;

static VALUE
run_block(VALUE unused)
{
    return rb_yield_values(0);
}

static VALUE
leave_block(VALUE argument)
{
    const scope *left = (const scope *)argument;
    rb_ivar_set(left->fiber, left->name, left->earlier);
    open_blocks--;
    if (left->name == id_replay) cumo_count_open_traces(-1);
    return Qnil;
}

static VALUE
run_with(ID name, VALUE value, VALUE (*function)(VALUE), VALUE argument)
{
    scope entered = {rb_fiber_current(), name, block_value(name)};
    rb_ivar_set(entered.fiber, name, value);
    open_blocks++;
    if (name == id_replay) cumo_count_open_traces(1);
    return rb_ensure(function, argument, leave_block, (VALUE)&entered);
}

VALUE
cumo_rb_yield_on_device(int device)
{
    return run_with(id_device, INT2FIX(device), run_block, Qnil);
}

VALUE
cumo_rb_yield_with_tf32(bool allowed)
{
    return run_with(id_tf32, allowed ? Qtrue : Qfalse, run_block, Qnil);
}

void
cumo_rb_run_tracing(VALUE replay, VALUE (*function)(VALUE), VALUE argument)
{
    run_with(id_replay, replay, function, argument);
}

VALUE
cumo_rb_current_replay(void)
{
    return block_value(id_replay);
}

bool
cumo_rb_allows_tf32(void)
{
    VALUE allowed = block_value(id_tf32);
    return NIL_P(allowed) ? cumo_setting.tf32 : allowed == Qtrue;
}

int
cumo_rb_current_device(void)
{
    VALUE device = block_value(id_device);
    if (NIL_P(device) && atomic_load_explicit(&any_device_chosen, memory_order_relaxed))
        device = rb_attr_get(rb_thread_current(), id_device);
    return NIL_P(device) ? 0 : FIX2INT(device);
}

/* Inside a block the choice ends with the block. Outside, it is the thread's. */
void
cumo_rb_set_current_device(int device)
{
    rb_ivar_set(NIL_P(block_value(id_device)) ? rb_thread_current() : rb_fiber_current(), id_device, INT2FIX(device));
    atomic_store(&any_device_chosen, true);
}

void
cumo_rb_init_scoped(void)
{
    id_device = rb_intern("cumo_device");
    id_replay = rb_intern("cumo_replay");
    id_tf32 = rb_intern("cumo_tf32");
}
