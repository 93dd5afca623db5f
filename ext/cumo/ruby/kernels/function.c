/* Kernels::Function, which holds the code that lib/cumo/kernels traced from a block, and applies it to arrays. */
#include "ops/function.h"

#include "ruby/binding.h"

static const rb_data_type_t function_type = {
    .wrap_struct_name = "Cumo::Kernels::Function",
    .function = {.dfree = RUBY_TYPED_DEFAULT_FREE},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED | RUBY_TYPED_FROZEN_SHAREABLE,
};

static const cumo_function *
function_of(VALUE object)
{
    return rb_check_typeddata(object, &function_type);
}

static int
read_count(VALUE list, int limit, const char *items)
{
    Check_Type(list, T_ARRAY);
    if (RARRAY_LEN(list) > limit)
        rb_raise(rb_eRangeError, "it has %ld %s, and the limit is %d", RARRAY_LEN(list), items, limit);
    return (int)RARRAY_LEN(list);
}

static uint8_t
read_value(VALUE number, int defined)
{
    int value = NUM2INT(number);
    if (value < 0 || value >= defined) rb_raise(rb_eIndexError, "value %d is not defined yet", value);
    return (uint8_t)value;
}

/* A row is [op, dtype, result, *operands]. A scalar's operand is its Ruby number. */
static void
add_instruction(cumo_function *function, VALUE row)
{
    Check_Type(row, T_ARRAY);
    cumo_code *code = &function->code;
    cumo_instruction instruction = {.op = cumo_rb_to_op(rb_ary_entry(row, 0)),
                                    .dtype = cumo_rb_to_dtype(rb_ary_entry(row, 1)),
                                    .result = cumo_rb_to_dtype(rb_ary_entry(row, 2))};
    for (int i = 0; i < cumo_op_arity(instruction.op); i++)
        instruction.operands[i] = read_value(rb_ary_entry(row, 3 + i), code->length);
    if (instruction.op == CUMO_OP_SCALAR) {
        if (function->constant_count == CUMO_FUNCTION_CONSTANTS)
            rb_raise(rb_eRangeError, "it has more constants than the limit of %d", CUMO_FUNCTION_CONSTANTS);
        instruction.slot = (uint8_t)function->constant_count;
        function->constants[function->constant_count++] = cumo_rb_to_scalar(rb_ary_entry(row, 3), instruction.result);
    }
    if (instruction.op == CUMO_OP_ARGUMENT && ++function->argument_count > CUMO_FUNCTION_ARGUMENTS)
        rb_raise(rb_eRangeError, "it has more arguments and indices than the limit of %d", CUMO_FUNCTION_ARGUMENTS);
    function->loops |= instruction.op == CUMO_OP_LOOP;
    code->instructions[code->length++] = instruction;
}

static VALUE
build(VALUE klass, VALUE rows, VALUE results)
{
    cumo_function *function;
    VALUE self = TypedData_Make_Struct(klass, cumo_function, &function_type, function);
    int length = read_count(rows, CUMO_FUNCTION_INSTRUCTIONS, "instructions");
    for (int i = 0; i < length; i++) add_instruction(function, rb_ary_entry(rows, i));
    function->result_count = read_count(results, CUMO_FUNCTION_RESULTS, "results");
    for (int i = 0; i < function->result_count; i++)
        function->results[i] = read_value(rb_ary_entry(results, i), length);
    return rb_obj_freeze(self);
}

typedef struct {
    cumo_application application;
    cumo_rb_operand operands[CUMO_FUNCTION_ARGUMENTS];
    int64_t index_axes[CUMO_FUNCTION_ARGUMENTS];
    cumo_shape shape;
    cumo_folding folding; /* All NULL unless it is a reduction. */
    cumo_reduce_options options;
    int result_count;
    VALUE results[CUMO_FUNCTION_RESULTS];
    char *source;
} function_job;

static void
read_job(function_job *job, VALUE self, VALUE arguments, VALUE index_axes, VALUE shape)
{
    const cumo_function *function = function_of(self);
    int count = read_count(arguments, function->argument_count, "arguments");
    job->application.function = function;
    job->application.operand_count = count;
    job->application.index_axes = job->index_axes;
    job->folding.combine = NULL;
    job->result_count = function->result_count;
    for (int i = 0; i < count; i++)
        job->operands[i] = cumo_rb_to_operand(rb_ary_entry(arguments, i), cumo_function_argument(function, i));
    for (int i = 0; count + i < function->argument_count; i++) {
        VALUE axis = rb_ary_entry(index_axes, i);
        job->index_axes[i] = NIL_P(axis) ? CUMO_FLAT_INDEX : NUM2INT(axis);
    }
    job->shape.rank = 0;
    if (!NIL_P(shape)) job->shape = cumo_rb_to_shape(1, &shape);
}

static bool
run_job(cumo_call *call, void *argument)
{
    function_job *job = argument;
    cumo_application *application = &job->application;
    for (int i = 0; i < application->operand_count; i++)
        application->operands[i] = cumo_rb_use_operand(call, &job->operands[i]);
    application->shape = job->shape.rank > 0 ? cumo_layout_dense(call, &job->shape, 0) : NULL;
    if (call->error.kind != CUMO_OK) return false;

    cumo_array *results[CUMO_FUNCTION_RESULTS];
    bool ran = job->folding.combine ? cumo_fold_function(call, application, &job->folding, job->options, results)
                                    : cumo_apply_function(call, application, results);
    for (int i = 0; ran && i < job->result_count; i++) cumo_rb_adopt(job->results[i], results[i]);
    return ran;
}

/* Returns the kernel's source if that is wanted, or else the result, or an Array of several. */
static VALUE
finish_job(function_job *job, VALUE wants_source)
{
    job->source = NULL;
    job->application.source = RTEST(wants_source) ? &job->source : NULL;
    for (int i = 0; i < job->result_count; i++) job->results[i] = cumo_rb_allocate(0, CUMO_BIT);
    cumo_rb_run(run_job, job);
    for (int i = 0; i < job->result_count; i++)
        rb_obj_reveal(job->results[i], cumo_rb_classes[cumo_rb_handle_of(job->results[i])->dtype]);
    if (RTEST(wants_source)) return cumo_rb_take_text(job->source);
    return job->result_count == 1 ? job->results[0] : rb_ary_new_from_values(job->result_count, job->results);
}

static VALUE
apply(VALUE self, VALUE arguments, VALUE index_axes, VALUE shape, VALUE wants_source)
{
    function_job job;
    read_job(&job, self, arguments, index_axes, shape);
    return finish_job(&job, wants_source);
}

static int
rank_of(const function_job *job)
{
    int rank = job->shape.rank;
    for (int i = 0; i < job->application.operand_count; i++) {
        int own = NIL_P(job->operands[i].array) ? 0 : cumo_rb_layout(job->operands[i].array)->rank;
        if (own > rank) rank = own;
    }
    return rank;
}

/* `folding` is [identity, combine, finish], and `options` has axis: and keepdims:. */
static VALUE
fold(VALUE self, VALUE arguments, VALUE index_axes, VALUE shape, VALUE wants_source, VALUE folding, VALUE options)
{
    function_job job;
    read_job(&job, self, arguments, index_axes, shape);
    job.folding = (cumo_folding){function_of(rb_ary_entry(folding, 0)), function_of(rb_ary_entry(folding, 1)),
                                 function_of(rb_ary_entry(folding, 2))};
    job.result_count = job.folding.finish->result_count;
    cumo_rb_options axes = cumo_rb_read_options(1, &options, Qnil, rank_of(&job));
    job.options = (cumo_reduce_options){.axes = axes.axes, .keepdims = axes.keepdims};
    VALUE result = finish_job(&job, wants_source);
    RB_GC_GUARD(folding);
    return result;
}

void
cumo_rb_init_function(void)
{
    VALUE kernels = rb_define_module_under(cumo_rb_module, "Kernels");
    VALUE function = rb_define_class_under(kernels, "Function", rb_cObject);
    rb_undef_alloc_func(function);
    rb_define_singleton_method(function, "build", build, 2);
    rb_define_method(function, "apply", apply, 4);
    rb_define_method(function, "fold", fold, 6);
    rb_define_const(function, "ACCUMULATORS", INT2FIX(CUMO_MAX_ACCUMULATORS));
    rb_define_const(function, "CONSTANTS", INT2FIX(CUMO_FUNCTION_CONSTANTS));
    cumo_rb_init_native(kernels);
    cumo_rb_make_private(kernels, "Function");
    cumo_rb_make_private(kernels, "Native");
}
