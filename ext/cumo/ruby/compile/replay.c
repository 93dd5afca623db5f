/* Cumo::Replay, one trace of a block, on which lib/cumo/compile builds. */
#include "ruby/compile/replay.h"

#include <stdlib.h>

#include "ops/check.h"
#include "ruby/scoped.h"

/* What a trace assumed of an object, beside its elements. */
typedef struct {
    VALUE klass;
    bool is_frozen, inplace;
    cumo_axis_set marked_axes;
} manner;

typedef struct {
    VALUE object;
    cumo_array *array;
    manner manner;
} capture;

typedef struct {
    manner manner;
    VALUE object; /* If it is one that the block reached, or else nil. */
    int argument; /* If it is one, or else -1. */
} result;

typedef struct cumo_rb_replay {
    cumo_letter letter;
    cumo_compiled *compiled;
    CUMO_LIST(capture) captures;
    CUMO_LIST(manner) arguments;
    CUMO_LIST(result) results;
} replay;

cumo_inbox cumo_rb_dead_replays;

static void
mark(void *pointer)
{
    const replay *own = pointer;
    CUMO_EACH (entry, own->captures) {
        rb_gc_mark(entry->object);
        rb_gc_mark(entry->manner.klass);
    }
    CUMO_EACH (entry, own->arguments) rb_gc_mark(entry->klass);
    CUMO_EACH (entry, own->results) {
        rb_gc_mark(entry->object);
        rb_gc_mark(entry->manner.klass);
    }
}

static void
queue_dead(void *pointer)
{
    cumo_inbox_post(&cumo_rb_dead_replays, &((replay *)pointer)->letter);
}

void
cumo_rb_bury_dead_replays(void)
{
    for (replay *own; (own = (replay *)cumo_inbox_take(&cumo_rb_dead_replays));) {
        CUMO_EACH (entry, own->captures) cumo_release(entry->array);
        cumo_release(own->compiled);
        free(own->captures.items);
        free(own->arguments.items);
        free(own->results.items);
        free(own);
    }
}

static const rb_data_type_t replay_type = {.wrap_struct_name = "Cumo::Replay",
                                           .function = {.dmark = mark, .dfree = queue_dead},
                                           .flags = RUBY_TYPED_FREE_IMMEDIATELY};

static replay *
replay_of(VALUE self)
{
    return rb_check_typeddata(self, &replay_type);
}

static VALUE
allocate(VALUE klass)
{
    VALUE self = TypedData_Wrap_Struct(klass, &replay_type, NULL);
    RTYPEDDATA_DATA(self) = calloc(1, sizeof(replay));
    if (!RTYPEDDATA_DATA(self)) rb_memerror();
    return self;
}

static manner
manner_of(VALUE object)
{
    const cumo_rb_handle *handle = cumo_rb_handle_of(object);
    return (manner){rb_obj_class(object), cumo_rb_is_frozen(object), handle->inplace, handle->marked_axes};
}

static bool
has_manner(VALUE object, const manner *expected)
{
    manner own = manner_of(object);
    return own.klass == expected->klass && own.is_frozen == expected->is_frozen && own.inplace == expected->inplace &&
           own.marked_axes == expected->marked_axes;
}

static VALUE
reveal(VALUE object, const manner *wanted)
{
    cumo_rb_handle *handle = cumo_rb_handle_of(object);
    handle->inplace = wanted->inplace;
    handle->marked_axes = wanted->marked_axes;
    rb_obj_reveal(object, wanted->klass);
    return wanted->is_frozen ? rb_obj_freeze(object) : object;
}

void
cumo_rb_enter_trace(cumo_call *call, struct cumo_rb_replay *own)
{
    cumo_compiled_enter(call, own->compiled);
}

struct cumo_rb_replay *
cumo_rb_tracing(void)
{
    VALUE current = cumo_rb_current_replay();
    return NIL_P(current) ? NULL : RTYPEDDATA_DATA(current);
}

cumo_array *
cumo_rb_use_across_traces(cumo_call *call, VALUE object)
{
    cumo_array *array = cumo_borrow(call, cumo_rb_handle_of(object)->array);
    if (!array || (array->buffer->trace != 0 && !cumo_leave_trace(call, array))) return NULL;
    if (!call->tape) return array;

    replay *own = cumo_tracing(call)->owner;
    bool is_new;

    /* The entry comes first, since an object is new only once. */
    capture *entry = cumo_list_add(call, &own->captures);
    if (!entry) return NULL;
    cumo_array *placeholder = cumo_trace_capture(call, array, object, &is_new);
    if (placeholder && is_new) {
        *entry = (capture){object, cumo_retain(array), manner_of(object)};
    } else {
        own->captures.count--;
    }
    return placeholder;
}

typedef struct {
    replay *own;
    bool takes_whole_buffers, fits;
    VALUE arguments, placeholders, results; /* Arrays that nothing else can reach. */
    const cumo_scalar *numbers;
} job;

static cumo_array **
use_each(cumo_call *call, VALUE list)
{
    cumo_array **arrays = (cumo_array **)cumo_scratch(call, (size_t)RARRAY_LEN(list) * sizeof(cumo_array *));
    for (long i = 0; arrays && i < RARRAY_LEN(list); i++) {
        arrays[i] = cumo_rb_use(call, RARRAY_AREF(list, i));
        if (!arrays[i]) return NULL;
    }
    return arrays;
}

static bool
start_trace(cumo_call *call, void *argument)
{
    const job *j = argument;
    replay *own = j->own;
    cumo_array **arrays = use_each(call, j->arguments);
    cumo_compiled *compiled = arrays ? cumo_compiled_new(call, j->takes_whole_buffers) : NULL;
    if (!compiled) return false;
    cumo_compiled_enter(call, compiled);
    own->arguments.count = 0;
    for (long i = 0; i < RARRAY_LEN(j->arguments); i++) {
        cumo_array *placeholder = cumo_trace_argument(call, arrays[i]);
        manner *entry = placeholder ? cumo_list_add(call, &own->arguments) : NULL;
        if (!entry) return false;
        *entry = manner_of(RARRAY_AREF(j->arguments, i));
        cumo_rb_adopt(RARRAY_AREF(j->placeholders, i), placeholder);
    }
    compiled->owner = own;
    own->compiled = cumo_retain(compiled);
    return true;
}

static bool
describe_result(cumo_call *call, const job *j, VALUE object)
{
    result *entry = cumo_list_add(call, &j->own->results);
    if (!entry) return false;
    const cumo_rb_handle *handle = cumo_rb_handle_of(object);
    bool is_outside = handle->array->buffer->trace != call->trace;
    *entry = (result){manner_of(object), is_outside ? object : Qnil, (int)RARRAY_LEN(j->placeholders) - 1};
    while (entry->argument >= 0 && RARRAY_AREF(j->placeholders, entry->argument) != object) entry->argument--;
    return true;
}

static bool
finish_trace(cumo_call *call, void *argument)
{
    const job *j = argument;
    const cumo_compiled *compiled = j->own->compiled;
    for (int i = 0; i < compiled->arguments.count; i++) {
        if (cumo_rb_handle_of(RARRAY_AREF(j->placeholders, i))->array->layout != compiled->arguments.items[i].layout)
            return cumo_fail_untraceable(call, "reshaping an argument in place");
    }
    cumo_array **results = use_each(call, j->results);
    j->own->results.count = 0;
    for (long i = 0; results && i < RARRAY_LEN(j->results); i++) {
        if (!describe_result(call, j, RARRAY_AREF(j->results, i))) return false;
    }
    return results && cumo_trace_finish(call, results, (int)RARRAY_LEN(j->results));
}

static bool
find_fit(cumo_call *call, void *argument)
{
    job *j = argument;
    cumo_array **arrays = use_each(call, j->arguments);
    return arrays && cumo_compiled_fits(call, j->own->compiled, arrays, &j->fits);
}

static VALUE
copy_of_arrays(VALUE list)
{
    list = rb_ary_dup(rb_convert_type(list, T_ARRAY, "Array", "to_ary"));
    for (long i = 0; i < RARRAY_LEN(list); i++) cumo_rb_layout(RARRAY_AREF(list, i));
    return list;
}

static VALUE
blank_arrays(long count)
{
    VALUE list = rb_obj_hide(rb_ary_new_capa(count));
    for (long i = 0; i < count; i++) rb_ary_push(list, cumo_rb_allocate(0, CUMO_BIT));
    return list;
}

static VALUE
trace_block(VALUE argument)
{
    job *j = (job *)argument;
    j->results = copy_of_arrays(rb_yield(rb_ary_dup(j->placeholders)));
    cumo_rb_run(finish_trace, j);
    return Qnil;
}

/* trace(arrays, whole = false) { |placeholders| results }. False if the block writes to memory that two of its inputs
 * share. It must then be traced on a new Replay, with `whole` set. */
static VALUE
trace(int argc, VALUE *argv, VALUE self)
{
    VALUE arrays;
    VALUE whole;
    rb_scan_args(argc, argv, "11", &arrays, &whole);
    job j = {.own = replay_of(self), .takes_whole_buffers = RTEST(whole), .arguments = copy_of_arrays(arrays)};
    if (j.own->compiled || cumo_rb_tracing()) rb_raise(rb_eRuntimeError, "a replay is traced once, and alone");
    j.placeholders = blank_arrays(RARRAY_LEN(j.arguments));
    cumo_rb_prepare_lines();
    cumo_rb_run(start_trace, &j);
    for (int i = 0; i < j.own->arguments.count; i++) reveal(RARRAY_AREF(j.placeholders, i), &j.own->arguments.items[i]);
    cumo_rb_run_tracing(self, trace_block, (VALUE)&j);
    cumo_rb_run(find_fit, &j);
    RB_GC_GUARD(j.arguments);
    RB_GC_GUARD(j.placeholders);
    RB_GC_GUARD(j.results);
    return j.fits ? Qtrue : Qfalse;
}

typedef struct {
    cumo_dtype dtype;
    bool has_range;
    int64_t low, high;
} number_job;

static cumo_array *
make_number(cumo_call *call, void *argument)
{
    const number_job *j = argument;
    cumo_array *number = cumo_trace_number(call, j->dtype);
    if (number && j->has_range) cumo_range_learn(number, cumo_range_from(j->low, j->high), false);
    return number;
}

/* number(dtype, range = nil) */
static VALUE
number(int argc, VALUE *argv, VALUE self)
{
    VALUE klass;
    VALUE range;
    rb_scan_args(argc, argv, "11", &klass, &range);
    number_job j = {cumo_rb_to_dtype(klass), .has_range = !NIL_P(range)};
    if (cumo_rb_tracing() != replay_of(self)) rb_raise(rb_eRuntimeError, "the replay is not being traced");
    if (j.has_range) {
        j.low = NUM2LL(rb_funcall(range, rb_intern("min"), 0));
        j.high = NUM2LL(rb_funcall(range, rb_intern("max"), 0));
    }
    return cumo_rb_make(make_number, &j);
}

static bool
run_compiled(cumo_call *call, void *argument)
{
    job *j = argument;
    const replay *own = j->own;
    j->fits = true;
    CUMO_EACH (entry, own->captures)
        j->fits &= cumo_rb_handle_of(entry->object)->array == entry->array && has_manner(entry->object, &entry->manner);
    for (int i = 0; i < own->arguments.count; i++)
        j->fits &= has_manner(RARRAY_AREF(j->arguments, i), &own->arguments.items[i]);
    if (!j->fits) return true;

    cumo_array **arrays = use_each(call, j->arguments);
    cumo_array **results = (cumo_array **)cumo_scratch(call, (size_t)own->results.count * sizeof(cumo_array *));
    if (!arrays || !results || !cumo_compiled_run(call, own->compiled, arrays, j->numbers, results, &j->fits))
        return false;
    for (int i = 0; j->fits && i < own->results.count; i++) {
        const result *entry = &own->results.items[i];
        if (NIL_P(entry->object) && entry->argument < 0) cumo_rb_adopt(RARRAY_AREF(j->results, i), results[i]);
    }
    return true;
}

/* The object that owns the buffer of a result which is a view of an input, so that freezing it holds. */
static VALUE
owner_of(const job *j, VALUE view)
{
    const cumo_buffer *buffer = cumo_rb_handle_of(view)->array->buffer;
    VALUE found = Qnil;
    for (long i = 0; i < RARRAY_LEN(j->arguments); i++) {
        if (cumo_rb_handle_of(RARRAY_AREF(j->arguments, i))->array->buffer == buffer)
            found = RARRAY_AREF(j->arguments, i);
    }
    for (int i = 0; NIL_P(found) && i < j->own->captures.count; i++) {
        if (j->own->captures.items[i].array->buffer == buffer) found = j->own->captures.items[i].object;
    }
    return NIL_P(found) || NIL_P(cumo_rb_handle_of(found)->base) ? found : cumo_rb_handle_of(found)->base;
}

/* run(arrays, numbers): the results, or nil if the arrays do not fit the trace. */
static VALUE
run(VALUE self, VALUE arrays, VALUE numbers)
{
    job j = {.own = replay_of(self), .arguments = copy_of_arrays(arrays)};
    const cumo_compiled *compiled = j.own->compiled;
    if (!compiled || !compiled->is_finished || cumo_rb_tracing())
        rb_raise(rb_eRuntimeError, "a replay runs once it has been traced, and outside any trace");
    Check_Type(numbers, T_ARRAY);
    if (RARRAY_LEN(j.arguments) != j.own->arguments.count || RARRAY_LEN(numbers) != compiled->numbers.count)
        return Qnil;

    VALUE room;
    cumo_scalar *scalars = ALLOCV_N(cumo_scalar, room, compiled->numbers.count);
    for (int i = 0; i < compiled->numbers.count; i++)
        scalars[i] = cumo_rb_to_scalar(rb_ary_entry(numbers, i), compiled->numbers.items[i].dtype);
    j.numbers = scalars;
    j.results = rb_obj_hide(rb_ary_new_capa(j.own->results.count));
    CUMO_EACH (entry, j.own->results) {
        VALUE known = entry->argument >= 0 ? RARRAY_AREF(j.arguments, entry->argument) : entry->object;
        rb_ary_push(j.results, NIL_P(known) ? cumo_rb_allocate(0, CUMO_BIT) : known);
    }
    cumo_rb_run(run_compiled, &j);
    ALLOCV_END(room);
    for (int i = 0; j.fits && i < j.own->results.count; i++) {
        const result *entry = &j.own->results.items[i];
        VALUE object = RARRAY_AREF(j.results, i);
        if (!NIL_P(entry->object) || entry->argument >= 0) continue;
        if (compiled->results.items[i].is_input)
            RB_OBJ_WRITE(object, &cumo_rb_handle_of(object)->base, owner_of(&j, object));
        reveal(object, &entry->manner);
    }
    RB_GC_GUARD(j.arguments);
    return j.fits ? rb_obj_reveal(j.results, rb_cArray) : Qnil;
}

static VALUE
current(VALUE klass)
{
    return cumo_rb_current_replay();
}

typedef struct {
    VALUE array;
    bool is_traced;
} question;

static bool
find_if_traced(cumo_call *call, void *argument)
{
    question *q = argument;
    const cumo_array *array = cumo_rb_use(call, q->array);
    q->is_traced = array && cumo_is_traced(array);
    return array != NULL;
}

bool
cumo_rb_is_traced(VALUE array)
{
    question q = {array, false};
    if (cumo_rb_tracing()) cumo_rb_run(find_if_traced, &q);
    return q.is_traced;
}

void
cumo_rb_keep_for_replay(VALUE object)
{
    VALUE self = cumo_rb_current_replay();
    ID name = rb_intern("kept");
    if (NIL_P(rb_attr_get(self, name))) rb_ivar_set(self, name, rb_ary_new());
    rb_ary_push(rb_attr_get(self, name), object);
}

VALUE
cumo_rb_stand_in(VALUE array)
{
    return rb_funcall(rb_const_get(cumo_rb_module, rb_intern("StandIn")), rb_intern("of"), 1, array);
}

void
cumo_rb_init_replay(void)
{
    VALUE klass = rb_define_class_under(cumo_rb_module, "Replay", rb_cObject);
    cumo_rb_make_private(cumo_rb_module, "Replay");
    rb_define_alloc_func(klass, allocate);
    rb_undef_method(klass, "initialize_copy");
    rb_define_singleton_method(klass, "current", current, 0);
    rb_define_method(klass, "trace", trace, -1);
    rb_define_method(klass, "number", number, -1);
    rb_define_method(klass, "run", run, 2);
}
