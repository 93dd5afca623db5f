/* The private module under lib/cumo/neural/, which checks the arguments and works out the shapes. */
#include "ops/libraries/neural.h"
#include "ruby/binding.h"

static const char *const operation_names[CUMO_NEURAL_OPERATIONS] = {
    "conv", "conv_transpose", "conv_grad_w", "pool", "pool_backward", "norm", "norm_backward"};

/* The tensors come first, in their own order. */
enum { POOLING = CUMO_TENSORS, DETERMINISTIC, EPSILON, DECAY, KEYS };
static const char *const key_names[KEYS] = {"x",       "gx",           "y",           "gy",    "w",
                                            "gamma",   "beta",         "ggamma",      "gbeta", "mean",
                                            "inv_std", "running_mean", "running_var", "mode",  "deterministic",
                                            "eps",     "decay"};

static VALUE operations[CUMO_NEURAL_OPERATIONS], keys[KEYS];

typedef struct {
    cumo_neural_job job;
    VALUE values[KEYS];
} request;

static bool
run_request(cumo_call *call, void *argument)
{
    const request *asked = argument;
    cumo_array *arrays[CUMO_TENSORS] = {0};
    for (int i = 0; i < CUMO_TENSORS; i++) {
        if (NIL_P(asked->values[i])) continue;
        arrays[i] = (cumo_neural_writes(&asked->job, i) ? cumo_rb_use_writable : cumo_rb_use)(call, asked->values[i]);
        if (!arrays[i]) return false;
    }
    return cumo_neural_run(call, asked->job, arrays);
}

/* [the shape of x, that of y, the kernel, the strides, the padding] */
static cumo_windows
read_windows(VALUE lists)
{
    enum { X_SHAPE, Y_SHAPE, KERNEL, STRIDE, PAD, LISTS };
    VALUE list[LISTS];
    for (int i = 0; i < LISTS; i++) list[i] = rb_ary_to_ary(rb_ary_entry(rb_ary_to_ary(lists), i));
    cumo_windows windows = {.batch = cumo_rb_integer_at(list[X_SHAPE], 0),
                            .channels = cumo_rb_integer_at(list[X_SHAPE], 1),
                            .filters = cumo_rb_integer_at(list[Y_SHAPE], 1)};
    for (long i = -CUMO_SPATIAL_AXES; i < 0; i++) {
        windows.axes[CUMO_SPATIAL_AXES + i] =
            -i > RARRAY_LEN(list[KERNEL])
                ? (cumo_slide){.image = 1, .kernel = 1, .stride = 1, .result = 1}
                : (cumo_slide){cumo_rb_integer_at(list[X_SHAPE], i), cumo_rb_integer_at(list[KERNEL], i),
                               cumo_rb_integer_at(list[STRIDE], i), cumo_rb_integer_at(list[PAD], i),
                               cumo_rb_integer_at(list[Y_SHAPE], i)};
    }
    return windows;
}

static VALUE
run(VALUE self, VALUE operation, VALUE windows, VALUE named)
{
    request asked = {.job.windows = read_windows(windows)};
    cumo_neural_job *job = &asked.job;
    VALUE *values = asked.values;
    Check_Type(named, T_HASH);
    for (int i = 0; i < KEYS; i++) values[i] = rb_hash_lookup(named, keys[i]);
    for (int i = 0; i < CUMO_NEURAL_OPERATIONS; i++) {
        if (operation == operations[i]) job->operation = i;
    }
    job->dtype = cumo_rb_handle_of(values[CUMO_TENSOR_X])->dtype;
    job->is_deterministic = RTEST(values[DETERMINISTIC]);
    if (!NIL_P(values[POOLING])) job->pooling = NUM2INT(values[POOLING]);
    if (!NIL_P(values[EPSILON])) job->epsilon = NUM2DBL(values[EPSILON]);
    if (!NIL_P(values[DECAY])) job->decay = NUM2DBL(values[DECAY]);
    cumo_rb_run(run_request, &asked);
    return Qnil;
}

typedef struct {
    VALUE array;
    cumo_dtype dtype;
    bool is_taken, is_filled;
} target;

static bool
inspect_target(cumo_call *call, void *argument)
{
    target *asked = argument;
    const cumo_array *array = cumo_rb_use_writable(call, asked->array);
    asked->is_taken = array && cumo_neural_takes(array, asked->dtype);
    asked->is_filled = array && array->buffer->storage;
    return array != NULL;
}

/* Whether `run` can write results of that class straight into the array. Raises if it is frozen. */
static VALUE
can_write(VALUE self, VALUE array, VALUE klass)
{
    target asked = {.array = array};
    if (cumo_rb_class_dtype(klass, &asked.dtype)) cumo_rb_run(inspect_target, &asked);
    return asked.is_taken ? Qtrue : Qfalse;
}

static VALUE
is_filled(VALUE self, VALUE array)
{
    target asked = {.array = array};
    cumo_rb_run(inspect_target, &asked);
    return asked.is_filled ? Qtrue : Qfalse;
}

static bool
start_library(cumo_call *call, void *unused)
{
    return cumo_neural_start(call);
}

static VALUE
start(VALUE self)
{
    cumo_rb_run(start_library, NULL);
    return Qtrue;
}

void
cumo_rb_init_neural(void)
{
    for (int i = 0; i < CUMO_NEURAL_OPERATIONS; i++) operations[i] = ID2SYM(rb_intern(operation_names[i]));
    for (int i = 0; i < KEYS; i++) keys[i] = ID2SYM(rb_intern(key_names[i]));
    VALUE engine = cumo_rb_define_private_module("NeuralEngine");
    rb_define_singleton_method(engine, "run", run, 3);
    rb_define_singleton_method(engine, "can_write?", can_write, 2);
    rb_define_singleton_method(engine, "filled?", is_filled, 1);
    rb_define_singleton_method(engine, "start", start, 0);
}
