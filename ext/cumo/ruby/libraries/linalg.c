/* The private module on which lib/cumo/linalg builds. Cumo::Linalg itself stays undefined until it is asked for. */
#include "ops/libraries/linalg.h"

#include "ruby/binding.h"

typedef struct {
    cumo_linalg_routine routine;
    cumo_linalg_options options;
    int operand_count, result_count;
    const VALUE *operands;
    VALUE results[CUMO_LINALG_MOST_ARRAYS];
} request;

static bool
run_request(cumo_call *call, void *argument)
{
    request *job = argument;
    cumo_linalg_arrays operands = {.count = job->operand_count};
    cumo_linalg_arrays results;
    for (int i = 0; i < operands.count; i++) {
        operands.items[i] = cumo_rb_use(call, job->operands[i]);
        if (!operands.items[i]) return false;
    }
    if (!cumo_linalg(call, job->routine, job->options, &operands, &results)) return false;
    for (int i = 0; i < results.count; i++) cumo_rb_adopt(job->results[i], results.items[i]);
    job->result_count = results.count;
    return true;
}

static int
count_of(VALUE option)
{
    return NIL_P(option) ? 0 : NUM2INT(option);
}

static cumo_linalg_options
read_options(VALUE hash)
{
#define OPTION(name) (NIL_P(hash) ? Qnil : rb_hash_lookup(hash, ID2SYM(rb_intern(#name))))
    return (cumo_linalg_options){.transpose = (cumo_linalg_transpose)count_of(OPTION(transpose)),
                                 .lower = RTEST(OPTION(lower)),
                                 .hermitian = RTEST(OPTION(hermitian)),
                                 .vectors = RTEST(OPTION(vectors)),
                                 .divide = RTEST(OPTION(divide)),
                                 .polar = RTEST(OPTION(polar)),
                                 .tolerance = RTEST(OPTION(tolerance)) ? NUM2DBL(OPTION(tolerance)) : 0,
                                 .first = count_of(OPTION(first)),
                                 .width = count_of(OPTION(width)),
                                 .height = count_of(OPTION(height))};
}

static VALUE
run(cumo_linalg_routine routine, int argc, const VALUE *argv)
{
    VALUE options = rb_keyword_given_p() ? argv[--argc] : Qnil;
    rb_check_arity(argc, 1, CUMO_LINALG_MOST_ARRAYS);
    request job = {.routine = routine, .options = read_options(options), .operand_count = argc, .operands = argv};
    for (int i = 0; i < CUMO_LINALG_MOST_ARRAYS; i++) job.results[i] = cumo_rb_allocate(0, CUMO_BIT);
    cumo_rb_run(run_request, &job);
    for (int i = 0; i < job.result_count; i++)
        rb_obj_reveal(job.results[i], cumo_rb_classes[cumo_rb_handle_of(job.results[i])->dtype]);
    return rb_ary_new_from_values(job.result_count, job.results);
}

#define DEFINE_FUNCTION(id, name)                              \
    static VALUE run_##name(int argc, VALUE *argv, VALUE self) \
    {                                                          \
        return run(CUMO_LINALG_##id, argc, argv);              \
    }
CUMO_EACH_LINALG_ROUTINE(DEFINE_FUNCTION)

/* Unlike a product with a mask, this drops a NaN. The result has the dtype of `chosen`. */
static VALUE
choose(VALUE self, VALUE condition, VALUE chosen, VALUE other)
{
    return cumo_rb_apply(CUMO_OP_SELECT, cumo_rb_handle_of(chosen)->dtype, (VALUE[]){condition, chosen, other}, false);
}

static VALUE
has_lapack(VALUE self)
{
    return cumo_cpu_has_lapack() ? Qtrue : Qfalse;
}

/* A compiled block raises from the engine, which must know the class. */
static VALUE
set_error_class(VALUE self, VALUE klass)
{
    cumo_rb_set_error_class(CUMO_ERROR_LAPACK, klass);
    return klass;
}

void
cumo_rb_init_linalg(void)
{
    VALUE module = cumo_rb_define_private_module("LinalgEngine");
#define DEFINE_METHOD(id, name) rb_define_singleton_method(module, #name, run_##name, -1);
    CUMO_EACH_LINALG_ROUTINE(DEFINE_METHOD)
    rb_define_singleton_method(module, "choose", choose, 3);
    rb_define_singleton_method(module, "lapack?", has_lapack, 0);
    rb_define_singleton_method(module, "error_class=", set_error_class, 1);
}
