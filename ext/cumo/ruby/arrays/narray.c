/* An array's life and plain facts: creating, copying, freeing, shape and flags. */
#include "ops/apply.h"
#include "ruby/binding.h"
#include "runtime/flush.h"

typedef struct {
    cumo_dtype dtype;
    cumo_shape shape;
} blueprint;

static cumo_array *
make_unallocated(cumo_call *call, void *argument)
{
    const blueprint *plan = argument;
    return cumo_array_new(call, plan->dtype, cumo_layout_dense(call, &plan->shape, 0));
}

static void
become_owner(VALUE self, cumo_rb_maker maker, void *arguments)
{
    rb_check_frozen(self);
    cumo_rb_remake(self, maker, arguments);
    cumo_rb_handle_of(self)->base = Qnil;
}

static VALUE
initialize(int argc, VALUE *argv, VALUE self)
{
    become_owner(self, make_unallocated, &(blueprint){cumo_rb_handle_of(self)->dtype, cumo_rb_to_shape(argc, argv)});
    return self;
}

static cumo_array *
make_copy(cumo_call *call, void *source)
{
    cumo_array *array = cumo_rb_use(call, *(VALUE *)source);
    return array ? cumo_copy(call, array, array->dtype) : NULL;
}

static VALUE
initialize_copy(VALUE self, VALUE original)
{
    if (self == original) return self;
    rb_obj_init_copy(self, original);
    become_owner(self, make_copy, &original);
    return self;
}

static VALUE
shape(VALUE self)
{
    return cumo_rb_from_shape(cumo_layout_shape(cumo_rb_layout(self)));
}

static VALUE
size(VALUE self)
{
    return LL2NUM(cumo_rb_layout(self)->size);
}

static VALUE
ndim(VALUE self)
{
    return INT2FIX(cumo_rb_layout(self)->rank);
}

static VALUE
is_contiguous(VALUE self)
{
    return cumo_rb_layout(self)->canonical ? Qtrue : Qfalse;
}

static VALUE
is_view(VALUE self)
{
    /* Imported memory may have gaps or another order, though no array owns it. */
    const cumo_rb_handle *handle = cumo_rb_handle_of(self);
    return NIL_P(handle->base) && (!handle->array || handle->array->layout->dense) ? Qfalse : Qtrue;
}

static VALUE
is_inplace(VALUE self)
{
    return cumo_rb_handle_of(self)->inplace ? Qtrue : Qfalse;
}

static VALUE
set_inplace(VALUE self)
{
    cumo_rb_handle_of(self)->inplace = true;
    return self;
}

static VALUE
clear_inplace(VALUE self)
{
    cumo_rb_handle_of(self)->inplace = false;
    return self;
}

typedef struct {
    VALUE self;
    bool answer;
} question;

static bool
ask_allocated(cumo_call *call, void *argument)
{
    question *q = argument;
    cumo_array *array = cumo_rb_use(call, q->self);
    if (array) q->answer = array->buffer->storage != NULL;
    return array != NULL;
}

static VALUE
ask(cumo_rb_body body, VALUE self)
{
    question q = {self, false};
    cumo_rb_run(body, &q);
    return q.answer ? Qtrue : Qfalse;
}

static VALUE
is_allocated(VALUE self)
{
    return ask(ask_allocated, self);
}

static bool
detach_storage(cumo_call *call, void *argument)
{
    question *q = argument;
    cumo_array *array = cumo_rb_use_writable(call, q->self);
    if (!array || !cumo_call_claim(call, &array->buffer->claim)) return false;
    q->answer = array->buffer->storage != NULL;
    if (q->answer && !cumo_flush_due_readers(call, array->buffer->storage)) return false;
    cumo_buffer_attach(array->buffer, NULL);
    return true;
}

static VALUE
free_storage(VALUE self)
{
    return NIL_P(cumo_rb_handle_of(self)->base) ? ask(detach_storage, self) : Qfalse;
}

static bool
compute(cumo_call *call, void *self)
{
    return cumo_evaluate(call, cumo_rb_use(call, *(VALUE *)self)) != NULL;
}

static bool
is_computed(VALUE self)
{
    cumo_rb_require_stack();
    if (!cumo_rb_is_array(self) || !cumo_engine_try_lock()) return false;
    const cumo_array *array = cumo_rb_handle_of(self)->array;
    bool computed = array && array->buffer && array->buffer->storage && !array->buffer->storage->node;
    cumo_engine_unlock();
    return computed;
}

static VALUE
evaluate(VALUE self)
{
    if (!is_computed(self)) cumo_rb_run(compute, &self);
    return self;
}

typedef struct {
    VALUE arrays[CUMO_PLAN_ROOTS];
    int count;
} evaluation;

static bool
compute_together(cumo_call *call, void *argument)
{
    const evaluation *job = argument;
    cumo_storage *storages[CUMO_PLAN_ROOTS];
    for (int i = 0; i < job->count; i++) {
        storages[i] = cumo_array_storage(call, cumo_rb_use(call, job->arrays[i]));
        if (!storages[i]) return false;
    }
    return cumo_flush_all(call, storages, job->count, CUMO_FLUSH_DEMANDED);
}

static VALUE
evaluate_together(int argc, VALUE *argv, VALUE module)
{
    ID id_evaluate = rb_intern("evaluate");
    for (int i = 0; i < argc; i++) {
        if (!rb_respond_to(argv[i], id_evaluate))
            rb_raise(rb_eTypeError, "cannot evaluate %" PRIsVALUE ": expected arrays", rb_obj_class(argv[i]));
    }
    evaluation job = {.count = 0};
    for (int i = 0; i < argc; i++) {
        if (!cumo_rb_is_array(argv[i])) {
            rb_funcallv(argv[i], id_evaluate, 0, NULL);
        } else if (!is_computed(argv[i])) {
            job.arrays[job.count++] = argv[i];
        }
        if (job.count < (i == argc - 1 ? 1 : CUMO_PLAN_ROOTS)) continue;
        cumo_rb_run(compute_together, &job);
        job.count = 0;
    }
    return Qnil;
}

static VALUE
freeze(VALUE self)
{
    if (cumo_rb_is_array(self) && cumo_rb_handle_of(self)->array && RTEST(is_allocated(self))) evaluate(self);
    return rb_call_super(0, NULL);
}

void
cumo_rb_init_narray(void)
{
    VALUE klass = cumo_rb_narray;
    rb_define_method(klass, "initialize", initialize, -1);
    rb_define_method(klass, "initialize_copy", initialize_copy, 1);
    rb_define_method(klass, "shape", shape, 0);
    rb_define_method(klass, "size", size, 0);
    rb_define_method(klass, "ndim", ndim, 0);
    rb_define_method(klass, "contiguous?", is_contiguous, 0);
    rb_define_method(klass, "inplace?", is_inplace, 0);
    rb_define_method(klass, "inplace!", set_inplace, 0);
    rb_define_method(klass, "out_of_place!", clear_inplace, 0);
    rb_define_method(klass, "free", free_storage, 0);
    rb_define_method(klass, "evaluate", evaluate, 0);
    rb_define_singleton_method(cumo_rb_module, "evaluate", evaluate_together, -1);
    rb_define_method(klass, "freeze", freeze, 0);
    rb_define_private_method(klass, "view?", is_view, 0);
    rb_define_private_method(klass, "allocated?", is_allocated, 0);
}
