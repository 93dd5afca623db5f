/* Kernels::Native: what the tracer in lib/cumo/kernels needs to know of the op table and of the interpreter. */
#include <ruby.h>
#include <ruby/debug.h>

#include "backend/backend.h"
#include "ruby/binding.h"
#include "ruby/compile/stand_in.h"

/* Up to here, 32-bit offsets have room for tiles that reach past the end. */
#define NARROW_LIMIT (1L << 30)

/* A signature is a Fixnum while it can be, which makes it a cheap key. */
#define KIND_BITS 5
#define PACKED_KINDS 12

/* Collections that hold themselves end a comparison here. */
#define DEEPEST_NESTING 256

enum {
    SMALL_INTEGER = CUMO_DTYPE_COUNT,
    NEGATIVE_INTEGER,
    LARGE_INTEGER,
    ANY_INTEGER, /* A stand-in whose sign and size are not known. */
    FLOAT_NUMBER,
    EXTREME_FLOAT,
    COMPLEX_NUMBER,
    EXTREME_COMPLEX,
    NOTHING
};
_Static_assert(NOTHING + 1 < 1 << KIND_BITS, "a kind fits in its bits of a signature");

static const struct {
    const char *name;
    cumo_op op;
} structural_ops[] = {{"cast", CUMO_OP_CAST},         {"constant", CUMO_OP_SCALAR}, {"argument", CUMO_OP_ARGUMENT},
                      {"variable", CUMO_OP_VARIABLE}, {"loop", CUMO_OP_LOOP},       {"assign", CUMO_OP_ASSIGN},
                      {"repeat", CUMO_OP_REPEAT}};

/* The ops of the table go by their ids, such as :ADD. */
cumo_op
cumo_rb_to_op(VALUE symbol)
{
    const char *name = rb_id2name(rb_sym2id(symbol));
    for (int op = 0; op < CUMO_OP_COUNT; op++) {
        if (strcmp(name, cumo_ops[op].id) == 0) return (cumo_op)op;
    }
    for (size_t i = 0; i < sizeof structural_ops / sizeof *structural_ops; i++) {
        if (strcmp(name, structural_ops[i].name) == 0) return structural_ops[i].op;
    }
    rb_raise(rb_eArgError, "there is no op %s", name);
}

cumo_dtype
cumo_rb_to_dtype(VALUE klass)
{
    cumo_dtype dtype;
    if (!cumo_rb_class_dtype(klass, &dtype))
        rb_raise(rb_eTypeError, "%+" PRIsVALUE " is not a dtype such as Cumo::SFloat", klass);
    return dtype;
}

static VALUE
make_text(VALUE text)
{
    return rb_utf8_str_new_cstr((const char *)text);
}

static VALUE
free_text(VALUE text)
{
    free((void *)text);
    return Qnil;
}

VALUE
cumo_rb_take_text(char *text)
{
    if (!text) rb_memerror();
    return rb_ensure(make_text, (VALUE)text, free_text, (VALUE)text);
}

/* [id, Ruby's name, whether it is a function of NMath] for each op that users can call. */
static VALUE
public_ops(VALUE module)
{
    VALUE rows = rb_ary_new();
    for (const cumo_op_info *op = cumo_ops; op < cumo_ops + CUMO_OP_COUNT; op++) {
        if (op->exposure == CUMO_EXPOSE_NOTHING) continue;
        rb_ary_push(rows, rb_ary_new_from_args(3, ID2SYM(rb_intern(op->id)), ID2SYM(rb_intern(op->method)),
                                               op->exposure == CUMO_EXPOSE_MATH ? Qtrue : Qfalse));
    }
    return rows;
}

/* The dtypes of the op's result and operands, or nil if the dtype lacks the op. */
static VALUE
op_types(VALUE module, VALUE symbol, VALUE klass)
{
    cumo_op op = cumo_rb_to_op(symbol);
    cumo_dtype dtype = cumo_rb_to_dtype(klass);
    if (op >= CUMO_OP_COUNT || !cumo_op_supports(op, dtype)) return Qnil;
    VALUE types = rb_ary_new_from_args(1, cumo_rb_classes[cumo_op_result(op, dtype)]);
    for (int i = 0; i < cumo_op_arity(op); i++) rb_ary_push(types, cumo_rb_classes[cumo_op_operand(op, dtype, i)]);
    return types;
}

/* [the name of its C type after "cumo_", its kind, its size in a kernel] */
static VALUE
describe(VALUE module, VALUE klass)
{
    static const char *const kinds[CUMO_KIND_COUNT] = {"bit", "signed", "unsigned", "float", "complex"};
    const cumo_dtype_info *info = &cumo_dtypes[cumo_rb_to_dtype(klass)];
    return rb_ary_new_from_args(3, rb_utf8_str_new_cstr(info->token), ID2SYM(rb_intern(kinds[info->kind])),
                                INT2FIX(info->size));
}

/* The number as the dtype holds it. */
static VALUE
convert(VALUE module, VALUE number, VALUE klass)
{
    return cumo_rb_from_scalar(cumo_rb_to_scalar(number, cumo_rb_to_dtype(klass)));
}

static VALUE
is_beyond_single(VALUE module, VALUE number)
{
    return cumo_rb_is_beyond_single(number) ? Qtrue : Qfalse;
}

/* Unlike frozen?, it looks at a view's base too. */
static VALUE
is_writable(VALUE module, VALUE array)
{
    return (cumo_rb_is_array(array) ? cumo_rb_is_frozen(array) : RB_OBJ_FROZEN(array)) ? Qfalse : Qtrue;
}

/* The CUDA source that defines each [op, dtype] as a function such as ADD_sfloat. A cast's dtype is its result. */
static VALUE
formulas(VALUE module, VALUE pairs)
{
    cumo_op_set used = {{{false}}};
    Check_Type(pairs, T_ARRAY);
    for (long i = 0; i < RARRAY_LEN(pairs); i++) {
        VALUE pair = rb_Array(rb_ary_entry(pairs, i));
        cumo_op op = cumo_rb_to_op(rb_ary_entry(pair, 0));
        cumo_dtype dtype = cumo_rb_to_dtype(rb_ary_entry(pair, 1));
        if (op <= CUMO_OP_CAST && cumo_op_supports(op, dtype)) used.has[dtype][op] = true;
    }
    return cumo_rb_take_text(cumo_cuda_formulas(&used));
}

/* What a kernel specialises on; -1 for what it cannot take as it is. */
static int
kind_of(VALUE argument, bool *is_wide)
{
    if (cumo_rb_is_array(argument)) {
        *is_wide |= cumo_rb_layout(argument)->size > NARROW_LIMIT;
        return cumo_rb_handle_of(argument)->dtype;
    }
    if (RB_FLOAT_TYPE_P(argument)) return cumo_rb_is_beyond_single(argument) ? EXTREME_FLOAT : FLOAT_NUMBER;
    if (RB_TYPE_P(argument, T_COMPLEX)) return cumo_rb_is_beyond_single(argument) ? EXTREME_COMPLEX : COMPLEX_NUMBER;
    if (NIL_P(argument)) return NOTHING;
    if (cumo_rb_is_stand_in(argument)) {
        VALUE example = rb_funcall(argument, rb_intern("kernel_example"), 0);
        *is_wide |= NIL_P(example);
        return NIL_P(example) ? ANY_INTEGER : kind_of(example, is_wide);
    }
    if (!RB_INTEGER_TYPE_P(argument)) return -1;
    *is_wide |= !FIXNUM_P(argument) || labs(FIX2LONG(argument)) > NARROW_LIMIT;
    if (FIXNUM_P(argument) ? FIX2LONG(argument) < 0 : RBIGNUM_NEGATIVE_P(argument)) return NEGATIVE_INTEGER;
    return FIXNUM_P(argument) || RTEST(rb_funcall(argument, '<', 1, ULL2NUM(1ULL << 63))) ? SMALL_INTEGER
                                                                                          : LARGE_INTEGER;
}

/* An Integer that differs wherever the arguments' types do, and is odd if indices need 64 bits. Nil if some argument
 * must be converted first. */
static VALUE
signature(VALUE module, VALUE arguments)
{
    Check_Type(arguments, T_ARRAY);
    VALUE earlier = INT2FIX(0);
    uint64_t packed = 0;
    bool is_wide = false;
    for (long i = 0; i < RARRAY_LEN(arguments); i++) {
        int kind = kind_of(RARRAY_AREF(arguments, i), &is_wide);
        if (kind < 0) return Qnil;
        if (i > 0 && i % PACKED_KINDS == 0) {
            earlier = rb_funcall(rb_funcall(earlier, '|', 1, ULL2NUM(packed)), rb_intern("<<"), 1, INT2FIX(64));
            packed = 0;
        }
        packed = packed << KIND_BITS | (uint64_t)(kind + 1);
    }
    VALUE latest = ULL2NUM(packed << 1 | is_wide);
    return earlier == INT2FIX(0) ? latest : rb_funcall(earlier, '|', 1, latest);
}

static bool are_same(VALUE one, VALUE other, int depth);

typedef struct {
    VALUE pairs;
    long next;
    int depth;
    bool same;
} pair_walk;

static int
compare_pair(VALUE key, VALUE value, VALUE argument)
{
    pair_walk *walk = (pair_walk *)argument;
    walk->same = are_same(key, rb_ary_entry(walk->pairs, walk->next), walk->depth) &&
                 are_same(value, rb_ary_entry(walk->pairs, walk->next + 1), walk->depth);
    walk->next += 2;
    return walk->same ? ST_CONTINUE : ST_STOP;
}

static int
list_pair(VALUE key, VALUE value, VALUE pairs)
{
    rb_ary_push(rb_ary_push(pairs, key), value);
    return ST_CONTINUE;
}

static bool
have_same_pairs(VALUE one, VALUE other, int depth)
{
    if (RHASH_SIZE(one) != RHASH_SIZE(other)) return false;
    ID fallback = rb_intern("default");
    if (!are_same(rb_funcall(one, fallback, 0), rb_funcall(other, fallback, 0), depth)) return false;
    if (RHASH_EMPTY_P(one)) return true;
    pair_walk walk = {rb_ary_new_capa(2 * (long)RHASH_SIZE(other)), 0, depth, true};
    rb_hash_foreach(other, list_pair, walk.pairs);
    rb_hash_foreach(one, compare_pair, (VALUE)&walk);
    return walk.same;
}

static bool
have_same_items(VALUE one, VALUE other, int depth)
{
    bool is_array = RB_TYPE_P(one, T_ARRAY);
    long count = is_array ? RARRAY_LEN(one) : RSTRUCT_LEN(one);
    if (is_array && count != RARRAY_LEN(other)) return false;
    for (long i = 0; i < count; i++) {
        VALUE own = is_array ? rb_ary_entry(one, i) : RSTRUCT_GET(one, (int)i);
        if (!are_same(own, is_array ? rb_ary_entry(other, i) : RSTRUCT_GET(other, (int)i), depth)) return false;
    }
    return true;
}

static uint64_t
bits_of(VALUE number)
{
    double value = RFLOAT_VALUE(number);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static bool
are_same(VALUE one, VALUE other, int depth)
{
    if (one == other) return true;
    if (SPECIAL_CONST_P(one) || SPECIAL_CONST_P(other) || depth > DEEPEST_NESTING) return false;
    if (BUILTIN_TYPE(one) != BUILTIN_TYPE(other) || rb_obj_class(one) != rb_obj_class(other)) return false;
    switch (BUILTIN_TYPE(one)) {
    case T_FLOAT: return bits_of(one) == bits_of(other);
    case T_COMPLEX:
        return are_same(rb_complex_real(one), rb_complex_real(other), depth) &&
               are_same(rb_complex_imag(one), rb_complex_imag(other), depth);
    case T_BIGNUM:
    case T_RATIONAL:
    case T_STRING: return rb_eql(one, other);
    case T_ARRAY:
    case T_STRUCT: return have_same_items(one, other, depth + 1); /* A Range is a struct. */
    case T_HASH: return have_same_pairs(one, other, depth + 1);
    default: return false;
    }
}

/* Whether no kernel could tell the two apart. Unlike eql?, it tells 0.0 from -0.0, finds NaN the same as itself and
 * minds a Hash's order. Objects other than numbers, Strings and collections must be identical. */
bool
cumo_rb_are_same(VALUE one, VALUE other)
{
    return are_same(one, other, 0);
}

static VALUE
is_same(VALUE module, VALUE one, VALUE other)
{
    return are_same(one, other, 0) ? Qtrue : Qfalse;
}

/* The members of a Captures::Watch. */
enum { WATCH_HOLDER = 1, WATCH_KEY, WATCH_HELD };

/* What a watch finds now: a lambda's value, an instance variable, a Binding's local variable, or else a method. */
static VALUE
read_watch(VALUE module, VALUE watch)
{
    VALUE holder = RSTRUCT_GET(watch, WATCH_HOLDER);
    VALUE key = RSTRUCT_GET(watch, WATCH_KEY);
    if (NIL_P(key)) return rb_proc_call_with_block(holder, 0, NULL, Qnil);
    ID name = rb_sym2id(key);
    if (rb_is_instance_id(name)) return rb_attr_get(holder, name);
    if (CLASS_OF(holder) == rb_cBinding) return rb_funcall(holder, rb_intern("local_variable_get"), 1, key);
    return rb_obj_method(holder, key);
}

/* Whether each watch finds what it holds. Every call of a kernel or of a compiled block asks. */
static VALUE
are_unchanged(VALUE module, VALUE watches)
{
    Check_Type(watches, T_ARRAY);
    for (long i = 0; i < RARRAY_LEN(watches); i++) {
        VALUE watch = RARRAY_AREF(watches, i);
        VALUE now = read_watch(module, watch);
        VALUE held = RSTRUCT_GET(watch, WATCH_HELD);
        if (!are_same(now, held, 0) && !(CLASS_OF(now) == rb_cMethod && RTEST(rb_equal(now, held)))) return Qfalse;
    }
    return Qtrue;
}

static VALUE
find_code(const rb_debug_inspector_t *inspector, void *depth)
{
    return rb_debug_inspector_frame_iseq_get(inspector, *(long *)depth);
}

/* The RubyVM::InstructionSequence that runs `depth` frames up, where this method's own frame is 0. */
static VALUE
code_at(VALUE module, VALUE depth)
{
    return rb_debug_inspector_open(find_code, &(long){NUM2LONG(depth)});
}

void
cumo_rb_init_native(VALUE kernels)
{
    VALUE native = rb_define_module_under(kernels, "Native");
    rb_define_singleton_method(native, "public_ops", public_ops, 0);
    rb_define_singleton_method(native, "op_types", op_types, 2);
    rb_define_singleton_method(native, "describe", describe, 1);
    rb_define_singleton_method(native, "convert", convert, 2);
    rb_define_singleton_method(native, "beyond_single?", is_beyond_single, 1);
    rb_define_singleton_method(native, "writable?", is_writable, 1);
    rb_define_singleton_method(native, "formulas", formulas, 1);
    rb_define_singleton_method(native, "signature", signature, 1);
    rb_define_singleton_method(native, "same?", is_same, 2);
    rb_define_singleton_method(native, "read", read_watch, 1);
    rb_define_singleton_method(native, "unchanged?", are_unchanged, 1);
    rb_define_singleton_method(native, "code_at", code_at, 1);
}
