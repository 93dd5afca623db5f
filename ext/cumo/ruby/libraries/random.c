/* The private module Draws, on which lib/cumo/random builds. It keeps no state, and checks no distribution's rules. */
#include "ops/apply.h"
#include "ops/routines/draw.h"
#include "ops/subscript.h"
#include "ruby/binding.h"
#include "ruby/compile/stand_in.h"

#define MOST_PARAMETERS 2

typedef struct {
    cumo_op op;
    cumo_dtype dtype;
    cumo_shape shape;
    cumo_rb_stream stream;
    cumo_rb_operand parameters[MOST_PARAMETERS];
} draw_job;

static cumo_array *
make_draw(cumo_call *call, void *argument)
{
    const draw_job *job = argument;
    cumo_array *parameters[MOST_PARAMETERS];
    cumo_random_stream stream;
    if (!cumo_rb_use_stream(call, &job->stream, &stream)) return NULL;
    for (int i = 0; i < cumo_draw_parameter_count(job->op); i++)
        parameters[i] = cumo_rb_use_operand(call, &job->parameters[i]);
    return cumo_draw(call, job->op, job->dtype, cumo_layout_dense(call, &job->shape, 0), stream, parameters);
}

/* The arguments are the shape, the seed, the first block, the values to skip and the op's parameters. */
static VALUE
draw(cumo_op op, cumo_dtype dtype, int argc, const VALUE *argv)
{
    int count = cumo_draw_parameter_count(op);
    rb_check_arity(argc, 4 + count, 4 + count);
    draw_job job = {.op = op, .dtype = dtype, .shape = cumo_rb_to_shape(1, argv)};
    job.stream = cumo_rb_to_stream(argv + 1, op, dtype);
    for (int i = 0; i < count; i++)
        job.parameters[i] = cumo_rb_to_operand(argv[4 + i], cumo_op_operand(op, dtype, cumo_op_arity(op) - count + i));
    return cumo_rb_make(make_draw, &job);
}

#define EACH_DRAW(X)                   \
    X(single_uniform, UNIFORM, SFLOAT) \
    X(uniform, UNIFORM, DFLOAT)        \
    X(single_normal, NORMAL, SFLOAT)   \
    X(normal, NORMAL, DFLOAT)          \
    X(below, BELOW, UINT64)            \
    X(gamma, GAMMA, DFLOAT)            \
    X(poisson, POISSON, DFLOAT)        \
    X(binomial, BINOMIAL, DFLOAT)

#define DEFINE_DRAW(name, op, dtype)                            \
    static VALUE draw_##name(int argc, VALUE *argv, VALUE self) \
    {                                                           \
        return draw(CUMO_OP_##op, CUMO_##dtype, argc, argv);    \
    }
EACH_DRAW(DEFINE_DRAW)

typedef struct {
    VALUE array, other;
    int axis;
} look_up_job;

static cumo_array *
make_shares(cumo_call *call, void *argument)
{
    const look_up_job *job = argument;
    return cumo_find_shares(call, cumo_rb_use(call, job->array), cumo_rb_use(call, job->other));
}

static VALUE
shares(VALUE self, VALUE tickets, VALUE totals)
{
    return cumo_rb_make(make_shares, &(look_up_job){.array = tickets, .other = totals});
}

/* Another thread may have reshaped the array since the indices were drawn. Unlike checking them, clamping needs no
 * wait. */
static cumo_array *
make_slices(cumo_call *call, void *argument)
{
    const look_up_job *job = argument;
    cumo_array *array = cumo_rb_use(call, job->array);
    cumo_array *indices = array ? cumo_rb_use(call, job->other) : NULL;
    if (!indices) return NULL;
    if (job->axis < 0 || job->axis >= array->layout->rank || array->layout->size == 0)
        return cumo_fail_null(call, CUMO_ERROR_SHAPE, "the array has nothing to choose from on axis %d", job->axis);
    cumo_array *last = cumo_array_of_integer(call, CUMO_UINT64, array->layout->axes[job->axis].extent - 1);
    cumo_array *clamped = cumo_binary(call, CUMO_OP_MINIMUM, last, indices);
    return cumo_copy(call, cumo_pick(call, array, job->axis, clamped, false), array->dtype);
}

/* A copy of the slices that a one-dimensional array lists. */
static VALUE
slices(VALUE self, VALUE array, VALUE indices, VALUE axis)
{
    return cumo_rb_make(make_slices, &(look_up_job){array, indices, NUM2INT(axis)});
}

void
cumo_rb_init_random(void)
{
    VALUE draws = cumo_rb_define_private_module("Draws");
#define REGISTER_DRAW(name, op, dtype) rb_define_singleton_method(draws, #name, draw_##name, -1);
    EACH_DRAW(REGISTER_DRAW)
    rb_define_singleton_method(draws, "shares", shares, 2);
    rb_define_singleton_method(draws, "slices", slices, 3);
}
