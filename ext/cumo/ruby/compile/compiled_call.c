/* The loops that every call of a compiled block runs. lib/cumo/compile makes what they go through. */
#include "base/settings.h"
#include "ruby/compile/stand_in.h"
#include "ruby/scoped.h"

#define DEEPEST_NESTING 64
#define MOST_STEP_ARGUMENTS 4

static VALUE inputs_class;

typedef struct {
    VALUE arrays, numbers;
    VALUE key;       /* Everything else: the structure and the constants. */
    uint64_t digest; /* Of the key and the arrays' shapes. It holds no address, since objects move. */
    int depth;
    bool is_constant;
} splitting;

static void
mix(splitting *split, uint64_t word)
{
    split->digest = (split->digest ^ word) * 0x9E3779B97F4A7C15ULL;
    split->digest ^= split->digest >> 32;
}

static void
add_token(splitting *split, VALUE token)
{
    if (RB_SPECIAL_CONST_P(token)) mix(split, token);
    if (!split->is_constant) rb_ary_push(split->key, token);
}

static void
add_array(splitting *split, VALUE array)
{
    const cumo_layout *layout = cumo_rb_layout(array);
    for (int i = 0; i < layout->rank; i++) mix(split, (uint64_t)layout->axes[i].extent);
    mix(split, cumo_rb_handle_of(array)->dtype);
    add_token(split, Qnil);
    rb_ary_push(split->arrays, array);
}

static bool
is_record(VALUE value)
{
    return RB_TYPE_P(value, T_STRUCT) && RTEST(rb_obj_is_kind_of(value, rb_cStruct));
}

static void add_value(splitting *split, VALUE value);

static int
add_pair(VALUE name, VALUE value, VALUE split)
{
    add_token((splitting *)split, name);
    add_value((splitting *)split, value);
    return ST_CONTINUE;
}

static void
add_collection(splitting *split, VALUE collection)
{
    if (split->depth++ > DEEPEST_NESTING)
        rb_raise(rb_eArgError, "collections are nested more than %d deep", DEEPEST_NESTING);
    add_token(split, rb_obj_class(collection));
    if (RB_TYPE_P(collection, T_HASH)) {
        add_token(split, SIZET2NUM(RHASH_SIZE(collection)));
        rb_hash_foreach(collection, add_pair, (VALUE)split);
    } else if (RB_TYPE_P(collection, T_ARRAY)) {
        add_token(split, LONG2FIX(RARRAY_LEN(collection)));
        for (long i = 0; i < RARRAY_LEN(collection); i++) add_value(split, RARRAY_AREF(collection, i));
    } else {
        for (int i = 0; i < RSTRUCT_LEN(collection); i++) add_value(split, RSTRUCT_GET(collection, i));
    }
    split->depth--;
}

static void
add_value(splitting *split, VALUE value)
{
    if (cumo_rb_is_array(value) && !split->is_constant) {
        add_array(split, value);
    } else if (RB_TYPE_P(value, T_ARRAY) || RB_TYPE_P(value, T_HASH) || is_record(value)) {
        add_collection(split, value);
    } else if (!split->is_constant && (FIXNUM_P(value) || FLONUM_P(value) || rb_obj_is_kind_of(value, rb_cNumeric))) {
        add_token(split, Qtrue);
        rb_ary_push(split->numbers, value);
    } else {
        add_token(split, Qfalse);
        add_token(split, value);
    }
}

/* Takes a call's arguments apart. The settings that change what the block records belong to the key too. */
static VALUE
inputs(VALUE module, VALUE arguments, VALUE constants)
{
    splitting split = {.arrays = rb_ary_new(), .numbers = rb_ary_new(), .key = rb_ary_new_capa(16)};
    add_token(&split,
              INT2FIX(cumo_rb_current_device() << 2 | cumo_rb_allows_tf32() << 1 | cumo_setting.compatible_mode));
    add_value(&split, arguments);
    Check_Type(constants, T_HASH);
    if (!RHASH_EMPTY_P(constants)) {
        rb_ary_push(split.key, constants);
        split.is_constant = true;
        add_value(&split, constants);
    }
    VALUE result = rb_obj_alloc(inputs_class);
    VALUE members[] = {split.arrays, split.numbers, split.key, LONG2FIX((long)(split.digest >> 2))};
    for (int i = 0; i < 4; i++) RSTRUCT_SET(result, i, members[i]);
    return result;
}

static VALUE
value_at(VALUE values, VALUE step, long position)
{
    return rb_ary_entry(values, FIX2LONG(RARRAY_AREF(step, position)));
}

/* The value of each slot of Compile::Formulas for these numbers, or nil if a guard fails. */
static VALUE
evaluate(VALUE module, VALUE steps, VALUE traced, VALUE numbers)
{
    VALUE values = rb_ary_dup(traced);
    for (long i = 0; i < RARRAY_LEN(numbers); i++) rb_ary_store(values, i, RARRAY_AREF(numbers, i));
    for (long i = 0; i < RARRAY_LEN(steps); i++) {
        VALUE step = RARRAY_AREF(steps, i);
        if (RARRAY_LEN(step) == 1) {
            if (!cumo_rb_are_same(value_at(values, step, 0), value_at(traced, step, 0))) return Qnil;
            continue;
        }
        VALUE arguments[MOST_STEP_ARGUMENTS];
        int count = rb_check_arity((int)RARRAY_LEN(step) - 3, 0, MOST_STEP_ARGUMENTS);
        for (int j = 0; j < count; j++) arguments[j] = value_at(values, step, 3 + j);
        VALUE value = rb_funcallv(value_at(values, step, 2), SYM2ID(RARRAY_AREF(step, 1)), count, arguments);
        rb_ary_store(values, FIX2LONG(RARRAY_AREF(step, 0)), value);
    }
    return values;
}

typedef struct {
    VALUE values, arrays, hash;
} building;

static VALUE build(VALUE module, VALUE template, VALUE values, VALUE arrays);

static int
build_pair(VALUE name, VALUE template, VALUE argument)
{
    const building *parts = (const building *)argument;
    rb_hash_aset(parts->hash, name, build(Qnil, template, parts->values, parts->arrays));
    return ST_CONTINUE;
}

/* Fills in a template of Compile::Results. */
static VALUE
build(VALUE module, VALUE template, VALUE values, VALUE arrays)
{
    if (FIXNUM_P(template))
        return FIX2LONG(template) < 0 ? rb_ary_entry(arrays, ~FIX2LONG(template))
                                      : rb_ary_entry(values, FIX2LONG(template));
    VALUE copy = CLASS_OF(template) == rb_cArray ? rb_ary_new_capa(RARRAY_LEN(template)) : rb_obj_dup(template);
    if (RB_TYPE_P(template, T_HASH)) {
        rb_hash_foreach(template, build_pair, (VALUE) & (building){values, arrays, copy});
    } else if (RB_TYPE_P(template, T_ARRAY)) {
        for (long i = 0; i < RARRAY_LEN(template); i++)
            rb_ary_store(copy, i, build(module, RARRAY_AREF(template, i), values, arrays));
    } else {
        for (int i = 0; i < RSTRUCT_LEN(template); i++)
            RSTRUCT_SET(copy, i, build(module, RSTRUCT_GET(template, i), values, arrays));
    }
    return copy;
}

void
cumo_rb_init_compiled_call(VALUE compile, VALUE native)
{
    inputs_class = rb_struct_define_under(compile, "Inputs", "arrays", "numbers", "key", "digest", NULL);
    rb_gc_register_address(&inputs_class);
    rb_define_singleton_method(native, "inputs", inputs, 2);
    rb_define_singleton_method(native, "evaluate", evaluate, 3);
    rb_define_singleton_method(native, "build", build, 3);
}
