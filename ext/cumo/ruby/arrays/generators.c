/* seq, rand and rand_norm. */
#include <stdatomic.h>
#include <unistd.h>

#include "ops/exchange/relocate.h"
#include "ops/routines/generate.h"
#include "ruby/binding.h"

typedef enum { SEQUENCE, UNIFORM, NORMAL } fill_kind;

/* Draws of one kind and dtype in a row form a run, whose numbers do not depend on how it is split. The next run starts
 * a block further on for each element. Only calls touch this, so the engine lock guards it.
 * As in Numo, a program that never calls srand gets the same numbers on every run. */
static struct {
    cumo_random_stream next;
    fill_kind kind;
    cumo_dtype dtype;
} run = {.next.first = CUMO_SRAND_BLOCKS};

/* The process in which srand took the seed from the system, or 0. A forked child takes another. */
static _Atomic pid_t seeding_process;

typedef struct {
    fill_kind kind;
    VALUE self;
    cumo_scalar first, second;
    bool has_stream; /* A call that runs again keeps its place. */
    cumo_random_stream stream;
} fill_job;

static cumo_random_stream
take_stream(fill_kind kind, const cumo_array *target)
{
    cumo_dtype dtype = cumo_dtype_working(cumo_dtype_part(target->dtype));
    if (target->layout->size > 0 && (kind != run.kind || dtype != run.dtype)) {
        run.next = (cumo_random_stream){run.next.seed, run.next.first + run.next.skipped, 0};
        run.kind = kind;
        run.dtype = dtype;
    }
    cumo_random_stream stream = run.next;
    run.next.skipped += (uint64_t)target->layout->size;
    return stream;
}

static bool
fill(cumo_call *call, void *argument)
{
    fill_job *job = argument;
    cumo_array *target = cumo_rb_use_writable(call, job->self);
    int home;
    if (!target || !cumo_array_place(call, target, &home)) return false;
    if (home != CUMO_HOST) call->device = home;
    if (job->kind == SEQUENCE) return cumo_fill_sequence(call, target, job->first, job->second);
    if (!job->has_stream) job->stream = take_stream(job->kind, target);
    job->has_stream = true;
    return (job->kind == UNIFORM ? cumo_fill_uniform : cumo_fill_normal)(call, target, job->stream, job->first,
                                                                         job->second);
}

static bool
start_stream(cumo_call *call, void *seed)
{
    run.next = (cumo_random_stream){*(const uint64_t *)seed, CUMO_SRAND_BLOCKS, 0};
    return true;
}

static VALUE
reseed(int argc, VALUE *argv, VALUE klass)
{
    rb_check_arity(argc, 0, 1);
    bool is_given = argc == 1 && !NIL_P(argv[0]);
    VALUE number = is_given ? rb_to_int(argv[0]) : rb_funcall(rb_cRandom, rb_intern("new_seed"), 0);
    uint64_t low_bits;
    rb_integer_pack(number, &low_bits, 1, sizeof low_bits, 0, INTEGER_PACK_LITTLE_ENDIAN | INTEGER_PACK_2COMP);
    cumo_rb_run(start_stream, &low_bits);
    seeding_process = is_given ? 0 : getpid();
    return Qnil;
}

static VALUE
run_fill(fill_kind kind, VALUE self, cumo_scalar first, cumo_scalar second)
{
    if (kind != SEQUENCE && seeding_process != 0 && seeding_process != getpid()) reseed(0, NULL, Qnil);
    cumo_rb_run(fill, &(fill_job){.kind = kind, .self = self, .first = first, .second = second});
    return self;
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
    if (cumo_dtype_is_integer(dtype) && !(RB_INTEGER_TYPE_P(start) && RB_INTEGER_TYPE_P(step))) dtype = CUMO_DFLOAT;
    cumo_scalar first = cumo_rb_to_scalar(start, dtype);
    return run_fill(SEQUENCE, self, first, cumo_rb_to_scalar(step, dtype));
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
}
