/* seq, rand and rand_norm. */
#include <stdatomic.h>
#include <unistd.h>

#include "ops/exchange/relocate.h"
#include "ops/routines/generate.h"
#include "ruby/binding.h"
#include "ruby/compile/replay.h"
#include "ruby/compile/stand_in.h"

typedef enum { UNIFORM, NORMAL } fill_kind;

/* Draws of one kind and dtype in a row form a run, whose numbers do not depend on how it is split. The next run starts
 * a block further on for each element. Only calls touch this, so the engine lock guards it.
 * As in Numo, a program that never calls srand gets the same numbers on every run. */
static struct {
    cumo_random_stream next;
    int kind; /* From run_kind. */
} run = {.next.first = CUMO_SRAND_BLOCKS};

/* The process in which srand took the seed from the system, or 0. A forked child takes another. */
static _Atomic pid_t seeding_process;

typedef struct {
    fill_kind kind;
    VALUE self;
    cumo_scalar first, second;
    bool has_stream; /* A call that runs again keeps its place. */
    cumo_rb_stream stream;
} fill_job;

static cumo_dtype
drawn_dtype(cumo_dtype dtype)
{
    return cumo_dtype_working(cumo_dtype_part(dtype));
}

static int
run_kind(fill_kind kind, cumo_dtype dtype)
{
    return (int)drawn_dtype(dtype) << 1 | (int)kind;
}

static cumo_random_stream
take_stream(fill_kind kind, const cumo_array *target)
{
    if (target->layout->size > 0 && run_kind(kind, target->dtype) != run.kind) {
        run.next = (cumo_random_stream){.seed = run.next.seed, .first = run.next.first + run.next.skipped};
        run.kind = run_kind(kind, target->dtype);
    }
    cumo_random_stream stream = run.next;
    run.next.skipped += (uint64_t)target->layout->size;
    return stream;
}

/* What fills the array is made on its device. */
static cumo_array *
use_target(cumo_call *call, VALUE self)
{
    cumo_array *target = cumo_rb_use_writable(call, self);
    int home;
    if (!target || !cumo_array_place(call, target, &home)) return NULL;
    if (home != CUMO_HOST) call->device = home;
    return target;
}

static bool
fill(cumo_call *call, void *argument)
{
    fill_job *job = argument;
    cumo_random_stream stream;
    cumo_array *target = use_target(call, job->self);
    if (!target) return false;
    if (!job->has_stream) job->stream = (cumo_rb_stream){take_stream(job->kind, target), Qnil, Qnil};
    job->has_stream = true;
    return cumo_rb_use_stream(call, &job->stream, &stream) &&
           (job->kind == UNIFORM ? cumo_fill_uniform : cumo_fill_normal)(call, target, stream, job->first, job->second);
}

static bool
start_stream(cumo_call *call, void *seed)
{
    run.next = (cumo_random_stream){.seed = *(const uint64_t *)seed, .first = CUMO_SRAND_BLOCKS};
    return true;
}

static void
start_at(VALUE seed, pid_t process)
{
    uint64_t low_bits;
    rb_integer_pack(seed, &low_bits, 1, sizeof low_bits, 0, INTEGER_PACK_LITTLE_ENDIAN | INTEGER_PACK_2COMP);
    cumo_rb_run(start_stream, &low_bits);
    seeding_process = process;
}

static VALUE
reseed(int argc, VALUE *argv, VALUE klass)
{
    rb_check_arity(argc, 0, 1);
    if (cumo_rb_tracing()) cumo_rb_refuse_in_trace("a replay would not call srand again. Call it outside the block");
    bool is_given = argc == 1 && !NIL_P(argv[0]);
    VALUE number = is_given ? rb_to_int(argv[0]) : rb_funcall(rb_cRandom, rb_intern("new_seed"), 0);
    start_at(number, is_given ? 0 : getpid());
    return Qnil;
}

static void
reseed_if_forked(void)
{
    if (seeding_process == 0 || seeding_process == getpid()) return;
    start_at(rb_funcall(rb_cRandom, rb_intern("new_seed"), 0), getpid());
}

static VALUE
run_fill(fill_kind kind, VALUE self, cumo_scalar first, cumo_scalar second)
{
    fill_job job = {
        .kind = kind, .self = self, .first = first, .second = second, .has_stream = cumo_rb_tracing() != NULL};
    reseed_if_forked();
    if (job.has_stream) {
        cumo_dtype dtype = cumo_rb_handle_of(self)->dtype;
        cumo_op op = kind == NORMAL ? CUMO_OP_NORMAL : cumo_dtype_is_integer(dtype) ? CUMO_OP_BELOW : CUMO_OP_UNIFORM;
        job.stream =
            cumo_rb_take_traced_stream(run_kind(kind, dtype), cumo_rb_layout(self)->size, op, drawn_dtype(dtype));
    }
    cumo_rb_run(fill, &job);
    return self;
}

/* The stream's place as Compile::Streams has it: the seed, the position, the length of the run and its kind. */
#define PLACE_PARTS 4

typedef struct {
    uint64_t from[PLACE_PARTS], to[PLACE_PARTS];
    bool has_moved;
} move_job;

static bool
read_place(cumo_call *call, void *place)
{
    uint64_t now[] = {run.next.seed, run.next.first + run.next.skipped, run.next.skipped, (uint64_t)run.kind};
    memcpy(place, now, sizeof now);
    return true;
}

static VALUE
place(VALUE module)
{
    uint64_t now[PLACE_PARTS];
    reseed_if_forked();
    cumo_rb_run(read_place, now);
    return rb_ary_new_from_args(PLACE_PARTS, ULL2NUM(now[0]), ULL2NUM(now[1]), ULL2NUM(now[2]), ULL2NUM(now[3]));
}

static bool
move_stream(cumo_call *call, void *argument)
{
    move_job *job = argument;
    uint64_t now[PLACE_PARTS];
    job->has_moved = read_place(call, now) && memcmp(now, job->from, sizeof now) == 0;
    if (!job->has_moved) return true;
    run.next = (cumo_random_stream){.seed = job->to[0], .first = job->to[1] - job->to[2], .skipped = job->to[2]};
    run.kind = (int)job->to[3];
    return true;
}

/* False if the stream is no longer at `from`. */
static VALUE
move(VALUE module, VALUE from, VALUE to)
{
    move_job job;
    for (int i = 0; i < PLACE_PARTS; i++) {
        job.from[i] = NUM2ULL(rb_ary_entry(rb_Array(from), i));
        job.to[i] = NUM2ULL(rb_ary_entry(rb_Array(to), i));
    }
    cumo_rb_run(move_stream, &job);
    return job.has_moved ? Qtrue : Qfalse;
}

typedef struct {
    VALUE self;
    cumo_rb_operand start, step;
} sequence_job;

static bool
fill_sequence(cumo_call *call, void *argument)
{
    const sequence_job *job = argument;
    cumo_array *target = use_target(call, job->self);
    return target && cumo_fill_sequence(call, target, cumo_rb_use_operand(call, &job->start),
                                        cumo_rb_use_operand(call, &job->step));
}

static cumo_rb_operand
number_operand(VALUE number, cumo_dtype dtype)
{
    return cumo_rb_is_stand_in(number) ? cumo_rb_to_operand(number, dtype)
                                       : (cumo_rb_operand){Qnil, cumo_rb_to_scalar(number, dtype)};
}

static VALUE
argument_or(int argc, const VALUE *argv, int which, int preset)
{
    return which < argc && !NIL_P(argv[which]) ? argv[which] : INT2FIX(preset);
}

/* Integers count exactly. Anything else counts in double precision, and is then cut to the dtype. */
static VALUE
seq(int argc, VALUE *argv, VALUE self)
{
    rb_check_arity(argc, 0, 2);
    VALUE start = argument_or(argc, argv, 0, 0);
    VALUE step = argument_or(argc, argv, 1, 1);
    cumo_dtype dtype = cumo_dtype_widest(cumo_rb_handle_of(self)->dtype);
    if (cumo_dtype_is_integer(dtype) &&
        !(RB_INTEGER_TYPE_P(cumo_rb_example(start)) && RB_INTEGER_TYPE_P(cumo_rb_example(step))))
        dtype = CUMO_DFLOAT;
    cumo_rb_operand first = number_operand(start, dtype);
    cumo_rb_run(fill_sequence, &(sequence_job){self, first, number_operand(step, dtype)});
    return self;
}

static VALUE
uniform(int argc, VALUE *argv, VALUE self)
{
    cumo_dtype dtype = cumo_rb_handle_of(self)->dtype;
    rb_check_arity(argc, cumo_dtype_is_integer(dtype) ? 1 : 0, 2);
    cumo_scalar low = cumo_rb_to_scalar(argc == 2 ? argv[0] : INT2FIX(0), dtype);
    if (argc == 0) return run_fill(UNIFORM, self, low, (cumo_scalar){CUMO_DCOMPLEX, {.dcomplex = {1, 1}}});

    /* The bound is excluded, so it may be one past what the dtype holds, as in UInt8#rand(256). */
    VALUE high = argv[argc - 1];
    if (!cumo_dtype_is_integer(dtype)) return run_fill(UNIFORM, self, low, cumo_rb_to_scalar(high, dtype));
    VALUE last = rb_funcall(rb_to_int(high), '-', 1, INT2FIX(1));
    if (argc == 2 && !rb_equal(cumo_rb_from_scalar(low), rb_to_int(argv[0]))) {
        rb_raise(rb_eRangeError, "%" PRIsVALUE " is out of range for Cumo::%s", argv[0], cumo_dtypes[dtype].name);
    }
    if (RTEST(rb_funcall(last, '<', 1, cumo_rb_from_scalar(low))))
        rb_raise(rb_eArgError, "high must be larger than low");
    cumo_scalar highest = cumo_rb_to_scalar(last, dtype);
    if (!rb_equal(cumo_rb_from_scalar(highest), last)) {
        rb_raise(rb_eRangeError, "%" PRIsVALUE " is out of range for Cumo::%s", high, cumo_dtypes[dtype].name);
    }
    return run_fill(UNIFORM, self, low, highest);
}

static VALUE
normal(int argc, VALUE *argv, VALUE self)
{
    rb_check_arity(argc, 0, 2);
    cumo_scalar mean = cumo_rb_to_scalar(argument_or(argc, argv, 0, 0), cumo_rb_handle_of(self)->dtype);
    return run_fill(NORMAL, self, mean, cumo_rb_to_scalar(argument_or(argc, argv, 1, 1), CUMO_DFLOAT));
}

void
cumo_rb_init_generators(void)
{
    rb_define_singleton_method(cumo_rb_narray, "srand", reseed, -1);
    cumo_rb_define_for_kinds(CUMO_RB_NUMERIC, "seq", seq);
    cumo_rb_define_for_kinds(CUMO_RB_NUMERIC, "rand", uniform);
    cumo_rb_define_for_kinds(CUMO_RB_INEXACT, "rand_norm", normal);

    VALUE stream = cumo_rb_define_private_module("GlobalStream");
    rb_define_singleton_method(stream, "place", place, 0);
    rb_define_singleton_method(stream, "move", move, 2);
}
