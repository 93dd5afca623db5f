/* The private routines under Cumo::Distributed, which has checked every size and rank. A device of nil is the host. */
#include "backend/backend.h"
#include "ops/exchange/collective.h"
#include "ruby/libraries/mpi.h"

typedef struct {
    cumo_collective_job job;
    VALUE source, target;
    int place;
} request;

static int
to_place(VALUE device)
{
    return NIL_P(device) ? CUMO_HOST : NUM2INT(device);
}

static int
to_rank(VALUE rank)
{
    return NIL_P(rank) ? CUMO_NO_RANK : NUM2INT(rank);
}

static int
position_among(VALUE symbol, const char *const *names)
{
    for (int i = 0; names[i]; i++) {
        if (symbol == ID2SYM(rb_intern(names[i]))) return i;
    }
    rb_raise(rb_eArgError, "unknown name %+" PRIsVALUE, symbol);
}

static cumo_array *
make_snapshot(cumo_call *call, void *array)
{
    return cumo_collective_snapshot(call, cumo_rb_use(call, *(VALUE *)array));
}

static VALUE
snapshot(VALUE self, VALUE array)
{
    return cumo_rb_make(make_snapshot, &array);
}

typedef struct {
    cumo_dtype dtype;
    cumo_shape shape;
    int place;
} outline;

static cumo_array *
make_target(cumo_call *call, void *argument)
{
    const outline *wanted = argument;
    return cumo_collective_target(call, wanted->dtype, &wanted->shape, wanted->place);
}

static VALUE
new_target(VALUE self, VALUE dtype, VALUE shape, VALUE device)
{
    return cumo_rb_make(make_target,
                        &(outline){cumo_rb_to_dtype(dtype), cumo_rb_to_shape(1, &shape), to_place(device)});
}

typedef struct {
    VALUE array;
    int64_t first;
    cumo_shape shape;
} excerpt;

static cumo_array *
make_part(cumo_call *call, void *argument)
{
    const excerpt *wanted = argument;
    return cumo_collective_part(call, cumo_rb_use(call, wanted->array), wanted->first, &wanted->shape);
}

static VALUE
part(VALUE self, VALUE array, VALUE first, VALUE shape)
{
    return cumo_rb_make(make_part, &(excerpt){array, NUM2LL(first), cumo_rb_to_shape(1, &shape)});
}

static VALUE
join(VALUE self, VALUE arrays, VALUE dtype, VALUE count)
{
    Check_Type(arrays, T_ARRAY);
    return cumo_rb_join_flat(arrays, cumo_rb_to_dtype(dtype), &(cumo_shape){1, {NUM2LL(count)}});
}

static bool
run_transfer(cumo_call *call, void *argument)
{
    const request *work = argument;
    cumo_array *source = NIL_P(work->source) ? NULL : cumo_rb_use(call, work->source);
    const cumo_array *target = NIL_P(work->target) ? NULL : cumo_rb_use(call, work->target);
    return call->error.kind == CUMO_OK && cumo_collective_run(call, work->job, source, target, work->place);
}

/* Whether it has finished, or is queued on a device. If not, both arrays must live until `resume` says so. */
static VALUE
transfer(VALUE self, VALUE routine, VALUE fold, VALUE source, VALUE target, VALUE to, VALUE from, VALUE device)
{
    static const char *const routines[] = {"broadcast", "all_reduce", "all_gather", "reduce_scatter", "exchange", NULL};
    static const char *const folds[] = {"sum", "prod", "max", "min", NULL};
    bool has_finished = true;
    cumo_collective_job job = {.routine = position_among(routine, routines),
                               .fold = position_among(fold, folds),
                               .to = to_rank(to),
                               .from = to_rank(from),
                               .has_finished = &has_finished};
    cumo_rb_run(run_transfer, &(request){job, source, target, to_place(device)});
    return has_finished ? Qtrue : Qfalse;
}

static bool
run_resumption(cumo_call *call, void *job)
{
    return cumo_backend_at(CUMO_HOST)->collective(call, CUMO_HOST, job);
}

static VALUE
resume(VALUE self)
{
    bool has_finished = false;
    cumo_rb_run(run_resumption, &(cumo_collective_job){CUMO_COLLECTIVE_RESUME, .has_finished = &has_finished});
    return has_finished ? Qtrue : Qfalse;
}

static bool
run_link_job(cumo_call *call, void *argument)
{
    const request *work = argument;
    if (work->job.routine == CUMO_COLLECTIVE_DISCONNECT && !cumo_wait_for(call, work->place)) return false;
    return cumo_plain_backend_at(work->place)->collective(call, work->place, &work->job);
}

static VALUE
manage_link(VALUE device, cumo_collective_job job)
{
    cumo_rb_run(run_link_job, &(request){job, .place = NUM2INT(device)});
    return Qnil;
}

static VALUE
load_nccl(VALUE self, VALUE device, VALUE path)
{
    const char *library = NIL_P(path) ? NULL : StringValueCStr(path);
    manage_link(device, (cumo_collective_job){CUMO_COLLECTIVE_LOAD, .library = library});
    RB_GC_GUARD(path);
    return Qnil;
}

static VALUE
invite(VALUE self, VALUE device)
{
    char meeting[CUMO_MEETING_BYTES] = {0};
    manage_link(device, (cumo_collective_job){CUMO_COLLECTIVE_INVITE, .meeting = meeting});
    return rb_str_new(meeting, sizeof meeting);
}

static VALUE
connect_devices(VALUE self, VALUE device, VALUE invitation, VALUE rank, VALUE size)
{
    char meeting[CUMO_MEETING_BYTES];
    StringValue(invitation);
    if (RSTRING_LEN(invitation) != sizeof meeting) rb_raise(rb_eArgError, "this is no invitation");
    memcpy(meeting, RSTRING_PTR(invitation), sizeof meeting);
    return manage_link(device, (cumo_collective_job){CUMO_COLLECTIVE_CONNECT, .meeting = meeting, .rank = NUM2INT(rank),
                                                     .size = NUM2INT(size)});
}

static VALUE
disconnect_devices(VALUE self, VALUE device)
{
    return manage_link(device, (cumo_collective_job){.routine = CUMO_COLLECTIVE_DISCONNECT});
}

void
cumo_rb_init_distributed(void)
{
    VALUE routines = cumo_rb_define_private_module("DistributedRoutines");
    cumo_rb_init_mpi(routines);
    rb_define_singleton_method(routines, "snapshot", snapshot, 1);
    rb_define_singleton_method(routines, "new_target", new_target, 3);
    rb_define_singleton_method(routines, "join", join, 3);
    rb_define_singleton_method(routines, "part", part, 3);
    rb_define_singleton_method(routines, "transfer", transfer, 7);
    rb_define_singleton_method(routines, "resume", resume, 0);
    rb_define_singleton_method(routines, "load_nccl", load_nccl, 2);
    rb_define_singleton_method(routines, "invite", invite, 1);
    rb_define_singleton_method(routines, "connect", connect_devices, 4);
    rb_define_singleton_method(routines, "disconnect", disconnect_devices, 1);
}
