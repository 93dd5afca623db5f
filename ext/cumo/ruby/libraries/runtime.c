/* The engine's own controls: the back end, counters, compatible mode, TF32, the memory pool and forks. */
#include "backend/backend.h"
#include "base/settings.h"
#include "base/stats.h"
#include "memory/fault.h"
#include "ruby/binding.h"
#include "ruby/kernels/requests.h"
#include "ruby/scoped.h"
#include "runtime/flush.h"

static bool
open_backend(cumo_call *call, void *backend)
{
    return (*(const cumo_backend **)backend = cumo_backend_open(call)) != NULL;
}

const cumo_backend *
cumo_rb_backend(void)
{
    const cumo_backend *backend;
    cumo_rb_run(open_backend, &backend);
    return backend;
}

static VALUE
backend(VALUE self)
{
    return ID2SYM(rb_intern(cumo_rb_backend()->name));
}

static VALUE
backend_description(VALUE self)
{
    cumo_rb_backend();
    return rb_utf8_str_new_cstr(cumo_backend_description());
}

static bool
synchronize_all(cumo_call *call, void *unused)
{
    return cumo_synchronize(call) && cumo_fault_check_all(call);
}

static VALUE
synchronize(VALUE self)
{
    cumo_rb_run(synchronize_all, NULL);
    return Qnil;
}

static bool
copy_counters(cumo_call *call, void *counters)
{
    *(cumo_counters *)counters = cumo_stats;
    return true;
}

static VALUE
stats(VALUE self)
{
    cumo_counters counters;
    cumo_rb_run(copy_counters, &counters);
    VALUE table = rb_hash_new();
#define ADD_COUNTER(name) rb_hash_aset(table, ID2SYM(rb_intern(#name)), ULL2NUM(counters.name));
    CUMO_EACH_COUNTER(ADD_COUNTER)
    return table;
}

static VALUE
is_compatible(VALUE self)
{
    return cumo_setting.compatible_mode ? Qtrue : Qfalse;
}

static VALUE
set_compatible(bool enabled)
{
    VALUE earlier = is_compatible(Qnil);
    cumo_setting.compatible_mode = enabled;
    return earlier;
}

static VALUE
enable_compatible(VALUE self)
{
    return set_compatible(true);
}

static VALUE
disable_compatible(VALUE self)
{
    return set_compatible(false);
}

static VALUE
allows_tf32(VALUE self)
{
    return cumo_rb_allows_tf32() ? Qtrue : Qfalse;
}

static bool
to_tf32_setting(VALUE allowed)
{
    if (allowed != Qtrue && allowed != Qfalse)
        rb_raise(rb_eTypeError, "tf32 must be true or false, not %+" PRIsVALUE, allowed);
    return allowed == Qtrue;
}

static VALUE
allow_tf32(VALUE self, VALUE allowed)
{
    cumo_setting.tf32 = to_tf32_setting(allowed);
    return allowed;
}

static VALUE
yield_with_tf32(VALUE self, VALUE allowed)
{
    return cumo_rb_yield_with_tf32(to_tf32_setting(allowed));
}

/* The pool of the current device, or the host's on the CPU back end. */
static cumo_pool *
current_pool(cumo_call *call)
{
    const cumo_backend *chosen = cumo_backend_open(call);
    return chosen ? cumo_memory_pool(chosen->device_count > 0 ? call->device : CUMO_HOST) : NULL;
}

static bool
copy_pool(cumo_call *call, void *copy)
{
    const cumo_pool *pool = current_pool(call);
    if (pool) *(cumo_pool *)copy = *pool;
    return pool != NULL;
}

#define DEFINE_POOL_FIGURE(name, expression) \
    static VALUE name(VALUE self)            \
    {                                        \
        cumo_pool pool;                      \
        cumo_rb_run(copy_pool, &pool);       \
        return SIZET2NUM(expression);        \
    }
DEFINE_POOL_FIGURE(used_bytes, pool.used_bytes)
DEFINE_POOL_FIGURE(total_bytes, pool.total_bytes)
DEFINE_POOL_FIGURE(free_bytes, pool.total_bytes - pool.used_bytes)
DEFINE_POOL_FIGURE(free_blocks, pool.free_blocks + pool.binned_blocks)
DEFINE_POOL_FIGURE(peak_bytes, pool.peak_bytes)

static bool
lower_peak(cumo_call *call, void *unused)
{
    cumo_pool *pool = current_pool(call);
    if (pool) pool->peak_bytes = pool->used_bytes;
    return pool != NULL;
}

static VALUE
reset_peak(VALUE self)
{
    cumo_rb_run(lower_peak, NULL);
    return Qnil;
}

/* There is one stream a device, so the first Cumo's stream argument has nothing to choose. */
static VALUE
free_all_blocks(int argc, VALUE *argv, VALUE self)
{
    rb_check_arity(argc, 0, 1);
    cumo_rb_run(cumo_rb_trim, NULL);
    return Qnil;
}

static VALUE
is_pooling(VALUE self)
{
    return cumo_setting.memory_pool ? Qtrue : Qfalse;
}

static bool
switch_pooling(cumo_call *call, void *enabled)
{
    cumo_memory_set_caching(*(bool *)enabled);
    return true;
}

static VALUE
set_pooling(bool enabled)
{
    VALUE earlier = is_pooling(Qnil);
    cumo_rb_run(switch_pooling, &enabled);
    return earlier;
}

static VALUE
enable_pooling(VALUE self)
{
    return set_pooling(true);
}

static VALUE
disable_pooling(VALUE self)
{
    return set_pooling(false);
}

static bool
await_writes(cumo_call *call, void *unused)
{
    return cumo_call_await_writes(call);
}

static VALUE
yield_after_writes(VALUE unused)
{
    cumo_rb_run(await_writes, NULL);
    return rb_yield_values(0);
}

static VALUE
end_fork(VALUE unused)
{
    cumo_count_pending_forks(-1);
    return Qnil;
}

/* The handlers of pthread_atfork cannot wait for a write, which needs the GVL to end. */
static VALUE
fork_between_writes(VALUE self)
{
    cumo_count_pending_forks(1);
    return rb_ensure(yield_after_writes, Qnil, end_fork, Qnil);
}

void
cumo_rb_init_runtime(void)
{
    rb_define_singleton_method(cumo_rb_module, "backend", backend, 0);
    rb_define_singleton_method(cumo_rb_module, "backend_description", backend_description, 0);
    rb_define_singleton_method(cumo_rb_module, "synchronize", synchronize, 0);
    rb_define_singleton_method(cumo_rb_module, "stats", stats, 0);
    rb_define_singleton_method(cumo_rb_module, "compatible_mode_enabled?", is_compatible, 0);
    rb_define_singleton_method(cumo_rb_module, "enable_compatible_mode", enable_compatible, 0);
    rb_define_singleton_method(cumo_rb_module, "disable_compatible_mode", disable_compatible, 0);
    rb_define_singleton_method(cumo_rb_module, "tf32?", allows_tf32, 0);
    rb_define_singleton_method(cumo_rb_module, "tf32=", allow_tf32, 1);
    rb_define_singleton_method(cumo_rb_define_private_module("TF32Scope"), "with", yield_with_tf32, 1);

    rb_define_singleton_method(cumo_rb_define_private_module("ForkHook"), "between_writes", fork_between_writes, 0);

    VALUE runtime = rb_define_module_under(cumo_rb_cuda, "Runtime");
    rb_define_singleton_method(runtime, "cudaDeviceSynchronize", synchronize, 0);

    VALUE pool = rb_define_module_under(cumo_rb_cuda, "MemoryPool");
    rb_define_singleton_method(pool, "enable", enable_pooling, 0);
    rb_define_singleton_method(pool, "disable", disable_pooling, 0);
    rb_define_singleton_method(pool, "enabled?", is_pooling, 0);
    rb_define_singleton_method(pool, "free_all_blocks", free_all_blocks, -1);
    rb_define_singleton_method(pool, "n_free_blocks", free_blocks, 0);
    rb_define_singleton_method(pool, "used_bytes", used_bytes, 0);
    rb_define_singleton_method(pool, "free_bytes", free_bytes, 0);
    rb_define_singleton_method(pool, "total_bytes", total_bytes, 0);
    rb_define_singleton_method(pool, "peak_bytes", peak_bytes, 0);
    rb_define_singleton_method(pool, "reset_peak", reset_peak, 0);

    cumo_rb_init_requests();
}
