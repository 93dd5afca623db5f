#include "ruby/compile/stand_in.h"

#include "base/overlap.h"
#include "graph/node.h"
#include "ops/check.h"
#include "ops/subscript.h"
#include "ops/view.h"
#include "ruby/compile/replay.h"

VALUE cumo_rb_stand_in_class, cumo_rb_masked_class;
static VALUE compile_module;

static VALUE
part_named(const char *name)
{
    return rb_const_get_at(compile_module, rb_intern(name));
}

VALUE
cumo_rb_stand_in_operand(VALUE stand_in, cumo_dtype dtype)
{
    return rb_funcall(stand_in, rb_intern("operand"), 1, cumo_rb_classes[dtype]);
}

VALUE
cumo_rb_stand_in_by_value(VALUE stand_in, cumo_dtype dtype, bool is_divisor)
{
    return rb_funcall(stand_in, rb_intern("by_value"), 2, cumo_rb_classes[dtype], is_divisor ? Qtrue : Qfalse);
}

bool
cumo_rb_are_ordered_stand_ins(VALUE low, VALUE high)
{
    return (cumo_rb_is_stand_in(low) || cumo_rb_is_stand_in(high)) &&
           RTEST(rb_funcall(cumo_rb_stand_in_class, rb_intern("ordered?"), 2, low, high));
}

cumo_dtype
cumo_rb_stand_in_dtype(VALUE stand_in)
{
    VALUE klass = rb_funcall(stand_in, rb_intern("own_dtype"), 0);
    return NIL_P(klass) ? CUMO_DTYPE_COUNT : cumo_rb_to_dtype(klass);
}

void
cumo_rb_refuse_in_trace(const char *message)
{
    rb_funcall(part_named("Trace"), rb_intern("refuse"), 1, rb_utf8_str_new_cstr(message));
}

bool
cumo_rb_is_moving_index(VALUE index)
{
    rb_arithmetic_sequence_components_t parts;
    if (RB_SPECIAL_CONST_P(index) || RB_TYPE_P(index, T_ARRAY) || cumo_rb_is_array(index)) return false;
    if (RBASIC_CLASS(index) == rb_cRange) {
        rb_range_values(index, &parts.begin, &parts.end, &parts.exclude_end);
    } else if (!cumo_rb_is_list(index) || !rb_arithmetic_sequence_extract(index, &parts)) {
        return cumo_rb_is_stand_in(index);
    }
    return cumo_rb_is_stand_in(parts.begin) || cumo_rb_is_stand_in(parts.end);
}

bool
cumo_rb_is_gathered_in_trace(VALUE array)
{
    return cumo_rb_tracing() && cumo_layout_has_index(cumo_rb_layout(array));
}

VALUE
cumo_rb_select_moving(VALUE self, int count, const VALUE *indices, const char *use)
{
    return rb_funcall(part_named("Subscripts"), rb_intern("select"), 3, self, rb_ary_new_from_values(count, indices),
                      ID2SYM(rb_intern(use)));
}

bool
cumo_rb_fill_masked(VALUE self, int count, const VALUE *indices, VALUE value)
{
    if (!cumo_rb_tracing() || !rb_obj_is_kind_of(value, rb_cNumeric) || !cumo_layout_is_distinct(cumo_rb_layout(self)))
        return false;
    return RTEST(rb_funcall(part_named("Subscripts"), rb_intern("fill_masked"), 3, self,
                            rb_ary_new_from_values(count, indices), value));
}

VALUE
cumo_rb_take_masked(VALUE self, int count, const VALUE *indices)
{
    for (int i = 0; i < count && cumo_rb_tracing(); i++) {
        bool is_mask = cumo_rb_is_array(indices[i]) && cumo_rb_handle_of(indices[i])->dtype == CUMO_BIT;
        if (!is_mask || !cumo_rb_is_traced(indices[i])) continue;
        return rb_funcall(part_named("Subscripts"), rb_intern("take_masked"), 2, self,
                          rb_ary_new_from_values(count, indices));
    }
    return Qundef;
}

/* A gathered view may reach an element twice, of which the mask may choose only one. */
void
cumo_rb_store_masked(VALUE self, int count, const VALUE *indices, VALUE masked)
{
    if (!cumo_layout_is_distinct(cumo_rb_layout(self))) rb_funcall(cumo_rb_masked_class, rb_intern("refuse"), 0);
    rb_funcall(part_named("Subscripts"), rb_intern("store_masked"), 3, self, rb_ary_new_from_values(count, indices),
               masked);
}

cumo_rb_stream
cumo_rb_to_stream(const VALUE *place, cumo_op op, cumo_dtype dtype)
{
    cumo_rb_stream stream = {.seed = Qnil, .first = Qnil};
    if (!cumo_rb_is_stand_in(place[0])) {
        stream.fixed.seed = NUM2ULL(place[0]);
        stream.fixed.first = NUM2ULL(place[1]);
        stream.fixed.skipped = NUM2ULL(place[2]);
        return stream;
    }
    VALUE operands = rb_funcall(part_named("Streams"), rb_intern("operands"), 4, place[0], place[1], place[2],
                                ULL2NUM(cumo_draws_per_block(op, dtype)));
    stream.fixed.skipped = (uint64_t)cumo_rb_integer_at(operands, 2);
    stream.seed = rb_ary_entry(operands, 0);
    stream.first = rb_ary_entry(operands, 1);
    return stream;
}

cumo_rb_stream
cumo_rb_take_traced_stream(int kind, int64_t size, cumo_op op, cumo_dtype dtype)
{
    VALUE place = rb_funcall(part_named("Streams"), rb_intern("take"), 2, INT2FIX(kind), LL2NUM(size));
    return cumo_rb_to_stream((VALUE[]){rb_ary_entry(place, 0), rb_ary_entry(place, 1), rb_ary_entry(place, 2)}, op,
                             dtype);
}

bool
cumo_rb_use_stream(cumo_call *call, const cumo_rb_stream *given, cumo_random_stream *stream)
{
    *stream = given->fixed;
    if (NIL_P(given->seed)) return true;
    stream->replayed_seed = cumo_rb_use(call, given->seed);
    stream->replayed_first = cumo_rb_use(call, given->first);
    return stream->replayed_seed && stream->replayed_first;
}

/* The array's method of that name, with a stand-in as its left operand. */
static VALUE
reflect(VALUE module, VALUE name, VALUE stand_in, VALUE array)
{
    const char *method = rb_id2name(rb_sym2id(name));
    cumo_dtype dtype = cumo_rb_promote(cumo_rb_handle_of(array)->dtype, stand_in);
    VALUE operands[CUMO_MAX_ARITY] = {stand_in, array};
    if (strcmp(method, "**") == 0) {
        bool is_whole = cumo_rb_handle_of(array)->dtype == CUMO_INT32;
        return cumo_rb_apply(is_whole ? CUMO_OP_POW_INT : CUMO_OP_POW, dtype, operands, true);
    }
    if (strcmp(method, "quo") == 0) method = "/";
    for (int op = 0; op < CUMO_OP_COUNT; op++) {
        if (cumo_ops[op].exposure == CUMO_EXPOSE_METHOD && strcmp(cumo_ops[op].method, method) == 0)
            return cumo_rb_apply((cumo_op)op, dtype, operands, true);
    }
    rb_raise(rb_eTypeError, "%s takes a number, not %" PRIsVALUE, method, rb_obj_class(array));
}

typedef struct {
    VALUE array, coordinates;
    int64_t axis;
} view_job;

static cumo_array *
make_view(cumo_call *call, void *argument)
{
    const view_job *job = argument;
    int axis;
    cumo_array *array = cumo_rb_use(call, job->array);
    if (!array || !cumo_axis_resolve(call, job->axis, array->layout->rank, &axis)) return NULL;
    return NIL_P(job->coordinates) ? cumo_drop_axis(call, array, axis)
                                   : cumo_pick(call, array, axis, cumo_rb_use(call, job->coordinates), true);
}

/* The coordinates are valid, and all differ. */
static VALUE
pick(VALUE module, VALUE array, VALUE axis, VALUE coordinates)
{
    return cumo_rb_make_view(array, make_view, &(view_job){array, coordinates, NUM2LL(axis)});
}

static VALUE
drop_axis(VALUE module, VALUE array, VALUE axis)
{
    return pick(module, array, axis, Qnil);
}

typedef struct {
    VALUE bits;
    cumo_error error;
} check_job;

static bool
check(cumo_call *call, void *argument)
{
    const check_job *job = argument;
    return cumo_fail_if_any(call, cumo_rb_use(call, job->bits), job->error.kind, "%s", job->error.message);
}

/* Raises if any of the bits is set. Under a trace, each replay does. The class is one that the engine raises. */
static VALUE
raise_if_any(VALUE module, VALUE bits, VALUE klass, VALUE message)
{
    check_job job = {bits, {.kind = CUMO_OK + 1}};
    while (job.error.kind < CUMO_ERROR_BUSY && cumo_rb_error_class(job.error.kind) != klass) job.error.kind++;
    if (job.error.kind == CUMO_ERROR_BUSY) rb_raise(rb_eArgError, "a replay cannot raise %" PRIsVALUE, klass);
    snprintf(job.error.message, sizeof job.error.message, "%s", StringValueCStr(message));
    if (cumo_rb_layout(bits)->size > 0) cumo_rb_run(check, &job);
    return Qnil;
}

typedef struct {
    VALUE copy, source;
    bool is_copy;
} copy_job;

static bool
find_if_copy(cumo_call *call, void *argument)
{
    copy_job *job = argument;
    const cumo_array *copy = cumo_rb_use(call, job->copy);
    const cumo_array *source = copy ? cumo_rb_use(call, job->source) : NULL;
    const cumo_storage *storage = source ? cumo_array_storage(call, copy) : NULL;
    const cumo_node *node = storage ? storage->node : NULL;
    job->is_copy = node && node->operation.op == CUMO_OP_CAST && !node->region && node->operands->storage &&
                   node->operands->storage == source->buffer->storage &&
                   cumo_layout_same_shape(node->operands->layout, source->layout) &&
                   cumo_layouts_coincide(node->operands->layout, source->layout);
    return storage != NULL;
}

/* Whether `copy`, which dup has made, is known to have the values that `source` has now. A write would have given the
 * pending copy other storage to read. */
static VALUE
is_copy_of(VALUE module, VALUE copy, VALUE source)
{
    copy_job job = {copy, source, false};
    cumo_rb_run(find_if_copy, &job);
    return job.is_copy ? Qtrue : Qfalse;
}

void
cumo_rb_init_stand_in(void)
{
    cumo_rb_stand_in_class = rb_define_class_under(cumo_rb_module, "StandIn", rb_cNumeric);
    rb_gc_register_address(&cumo_rb_stand_in_class);
    cumo_rb_make_private(cumo_rb_module, "StandIn");
    compile_module = cumo_rb_define_private_module("Compile");
    rb_gc_register_address(&compile_module);
    cumo_rb_masked_class = rb_define_class_under(compile_module, "Masked", rb_cObject);
    rb_gc_register_address(&cumo_rb_masked_class);

    VALUE native = rb_define_module_under(compile_module, "Native");
    rb_define_singleton_method(native, "reflect", reflect, 3);
    rb_define_singleton_method(native, "raise_if_any", raise_if_any, 3);
    rb_define_singleton_method(native, "copy_of?", is_copy_of, 2);
    rb_define_singleton_method(native, "pick", pick, 3);
    rb_define_singleton_method(native, "drop_axis", drop_axis, 2);
    cumo_rb_init_compiled_call(compile_module, native);
}
