/* Arithmetic and comparison, by the objects' own operators. Nothing is written until every result is known. */
#include <float.h>
#include <math.h>

#include "ruby/objects/arithmetic.h"

#define MOST_OPERANDS 3

typedef VALUE (*formula)(cumo_arithmetic *arithmetic, VALUE x, VALUE y, VALUE z);

typedef struct {
    int count;
    VALUE operands[MOST_OPERANDS]; /* An RObject, or else a single object. */
    cumo_items items[MOST_OPERANDS];
    cumo_shape shape;
    int64_t size;
    cumo_arithmetic arithmetic;
} combination;

static VALUE
to_operand(VALUE value)
{
    if (RB_SPECIAL_CONST_P(value) || cumo_rb_holds_objects(value)) return value;
    value = cumo_rb_import(value);
    bool has_elements = cumo_objects_has_elements(value) || rb_obj_is_kind_of(value, rb_cRange);
    return has_elements ? cumo_objects_cast(value) : value;
}

static void
start(combination *job, VALUE self, int argc, const VALUE *argv)
{
    cumo_objects sources[MOST_OPERANDS];
    job->count = 1 + argc;
    job->operands[0] = self;
    for (int i = 0; i < argc; i++) job->operands[1 + i] = to_operand(argv[i]);
    job->shape.rank = 0;
    for (int i = 0; i < job->count; i++) {
        if (!cumo_rb_holds_objects(job->operands[i])) continue;
        sources[i] = cumo_objects_of(job->operands[i]);
        cumo_objects_broadcast(&job->shape, &sources[i].shape);
    }
    for (int i = 0; i < MOST_OPERANDS; i++) {
        VALUE operand = i < job->count ? job->operands[i] : Qnil;
        job->items[i] = cumo_rb_holds_objects(operand) ? cumo_objects_read_broadcast(&sources[i], &job->shape)
                                                       : cumo_items_of_one(operand);
    }
    job->size = cumo_objects_count(&job->shape);
    job->arithmetic = (cumo_arithmetic){0};
}

/* The loops are inlined into each method, where the formula and the number of other operands are constants. */
CUMO_INLINE VALUE
result_at(combination *job, formula compute, int others, int64_t i)
{
    return compute(&job->arithmetic, cumo_item(job->items[0], i), others > 0 ? cumo_item(job->items[1], i) : Qnil,
                   others > 1 ? cumo_item(job->items[2], i) : Qnil);
}

CUMO_INLINE VALUE
compute_all(combination *job, formula compute, int others)
{
    cumo_results results;
    cumo_results_start(&results, job->size);
    for (int64_t i = 0; i < job->size; i++) cumo_results_add(&results, result_at(job, compute, others, i));
    return cumo_results_list(&results);
}

/* Rows go one after another, so that one which an index repeats is updated each time. Along the last axis, the last
 * repeat wins. The other operands are read first. */
static VALUE
compute_by_rows(combination *job, formula compute, VALUE target, const cumo_objects *objects)
{
    cumo_rb_bytes room;
    const int64_t *positions = cumo_objects_positions(objects, NULL, &room);
    int64_t width = job->shape.extents[job->shape.rank - 1];
    VALUE last_columns = rb_hash_new();
    VALUE survivors = rb_ary_new_capa(width);
    for (int64_t i = 0; i < width; i++) rb_hash_aset(last_columns, LONG2FIX(positions[i]), LONG2FIX(i));
    for (int64_t i = 0; i < width; i++) rb_ary_push(survivors, rb_hash_lookup(last_columns, LONG2FIX(positions[i])));

    VALUE latest_rows = rb_hash_new();
    VALUE results = rb_ary_new_capa(job->size);
    for (int64_t row = 0; row < job->size; row += width) {
        VALUE earlier = rb_hash_lookup(latest_rows, LONG2FIX(positions[row]));
        rb_hash_aset(latest_rows, LONG2FIX(positions[row]), LONG2FIX(row));
        for (int64_t column = 0; column < width; column++) {
            VALUE values[MOST_OPERANDS];
            for (int i = 0; i < MOST_OPERANDS; i++) {
                bool is_updated = !NIL_P(earlier) && i < job->count && job->operands[i] == target;
                values[i] = is_updated ? cumo_cell(results, FIX2LONG(earlier) + FIX2LONG(cumo_cell(survivors, column)))
                                       : cumo_item(job->items[i], row + column);
            }
            rb_ary_push(results, compute(&job->arithmetic, values[0], values[1], values[2]));
        }
    }
    cumo_rb_bytes_end(&room);
    return results;
}

static bool
may_repeat_rows(const cumo_objects *objects)
{
    if (objects->is_dense || objects->size == 0) return false;
    const cumo_layout *layout = cumo_rb_layout(objects->places);
    for (int i = 0; i < layout->rank - 1; i++) {
        if (layout->axes[i].index) return true;
    }
    return false;
}

CUMO_INLINE VALUE
combine_anew(formula compute, VALUE self, int argc, const VALUE *argv)
{
    combination job;
    start(&job, self, argc, argv);
    return cumo_objects_new(&job.shape, compute_all(&job, compute, argc));
}

/* The first `inplace` operand of the result's shape, or nil. */
static VALUE
find_target(const combination *job, cumo_objects *objects)
{
    for (int i = 0; i < job->count; i++) {
        VALUE target = job->operands[i];
        if (!cumo_rb_holds_objects(target) || !cumo_objects_handle_of(target)->inplace) continue;
        *objects = cumo_objects_of(target);
        if (cumo_objects_same_shape(&objects->shape, &job->shape)) return target;
    }
    return Qnil;
}

CUMO_INLINE VALUE
combine(formula compute, VALUE self, int argc, const VALUE *argv)
{
    combination job;
    cumo_objects objects;
    start(&job, self, argc, argv);
    VALUE target = find_target(&job, &objects);
    VALUE results = !NIL_P(target) && may_repeat_rows(&objects) ? compute_by_rows(&job, compute, target, &objects)
                                                                : compute_all(&job, compute, argc);
    if (NIL_P(target)) return cumo_objects_new(&job.shape, results);
    cumo_objects_write(target, &objects, NULL, cumo_items_of_list(results));
    return target;
}

CUMO_INLINE VALUE
compare(formula compute, VALUE self, int argc, const VALUE *argv)
{
    combination job;
    cumo_rb_bytes room;
    start(&job, self, argc, argv);
    unsigned char *bits = cumo_rb_bytes_start(&room, CUMO_BIT, job.size);
    for (int64_t i = 0; i < job.size; i++) {
        cumo_objects_poll(i);
        bits[i / CHAR_BIT] |= RTEST(result_at(&job, compute, argc, i)) << i % CHAR_BIT;
    }
    VALUE result = cumo_rb_from_bytes(CUMO_BIT, &job.shape, bits);
    cumo_rb_bytes_end(&room);
    return result;
}

#define OPERATE(x, op, y) cumo_operate(arithmetic, x, CUMO_##op, y)
#define SEND(x, method, y) cumo_send(x, rb_intern(method), y)
#define ASK(x, method) cumo_ask(x, rb_intern(method))
#define ASK_IF_ABLE(x, method) (rb_respond_to(x, rb_intern(method)) ? ASK(x, method) : Qfalse)

static VALUE
are_nearly_equal(cumo_arithmetic *arithmetic, VALUE x, VALUE y)
{
    if (cumo_is_exact_double(x) && cumo_is_exact_double(y)) {
        double a = cumo_exact_double(x);
        double b = cumo_exact_double(y);
        return fabs(a - b) <= (fabs(a) + fabs(b)) * (2 * DBL_EPSILON) ? Qtrue : Qfalse;
    }
    if (!rb_obj_is_kind_of(x, rb_cNumeric) || !rb_obj_is_kind_of(y, rb_cNumeric)) {
        rb_raise(rb_eTypeError, "cannot compare %" PRIsVALUE " and %" PRIsVALUE " as numbers", rb_obj_class(x),
                 rb_obj_class(y));
    }
    VALUE distance = ASK(OPERATE(x, MINUS, y), "abs");
    VALUE magnitude = ASK(x, "abs");
    magnitude = OPERATE(magnitude, PLUS, ASK(y, "abs"));
    return OPERATE(distance, AT_MOST, OPERATE(magnitude, TIMES, DBL2NUM(2 * DBL_EPSILON)));
}

static VALUE
clamp(cumo_arithmetic *arithmetic, VALUE x, VALUE low, VALUE high)
{
    if (RTEST(low) && RTEST(high) && RTEST(OPERATE(low, GREATER, high))) {
        rb_raise(cumo_rb_error_class(CUMO_ERROR_OPERATION), "min %+" PRIsVALUE " is greater than max %+" PRIsVALUE, low,
                 high);
    }
    if (RTEST(low) && RTEST(OPERATE(x, LESS, low))) return low;
    return RTEST(high) && RTEST(OPERATE(x, GREATER, high)) ? high : x;
}

/* clang-format off */
#define EACH_METHOD(X) \
/*    function     method        how      others  formula */ \
    X(add,         "+",          combine, 1, OPERATE(x, PLUS, y)) \
    X(subtract,    "-",          combine, 1, OPERATE(x, MINUS, y)) \
    X(multiply,    "*",          combine, 1, OPERATE(x, TIMES, y)) \
    X(divide,      "/",          combine, 1, OPERATE(x, OVER, y)) \
    X(quo,         "quo",        combine, 1, SEND(x, "quo", y)) \
    X(modulo,      "%",          combine, 1, SEND(x, "%", y)) \
    X(power,       "**",         combine, 1, SEND(x, "**", y)) \
    X(bit_and,     "&",          combine, 1, SEND(x, "&", y)) \
    X(bit_or,      "|",          combine, 1, SEND(x, "|", y)) \
    X(bit_xor,     "^",          combine, 1, SEND(x, "^", y)) \
    X(left_shift,  "<<",         combine, 1, SEND(x, "<<", y)) \
    X(right_shift, ">>",         combine, 1, SEND(x, ">>", y)) \
    X(negate,      "-@",         combine, 0, ASK(x, "-@")) \
    X(complement,  "~",          combine, 0, ASK(x, "~")) \
    X(magnitude,   "abs",        combine, 0, ASK(x, "abs")) \
    X(square,      "square",     combine, 0, OPERATE(x, TIMES, x)) \
    X(reciprocal,  "reciprocal", combine, 0, OPERATE(INT2FIX(1), OVER, x)) \
    X(sign,        "sign",       combine, 0, SEND(x, "<=>", INT2FIX(0))) \
    X(round_down,  "floor",      combine, 0, ASK(x, "floor")) \
    X(round_up,    "ceil",       combine, 0, ASK(x, "ceil")) \
    X(round_off,   "round",      combine, 0, ASK(x, "round")) \
    X(cut_off,     "trunc",      combine, 0, ASK(x, "truncate")) \
    X(eq,          "eq",         compare, 1, OPERATE(x, EQUAL, y)) \
    X(ne,          "ne",         compare, 1, SEND(x, "!=", y)) \
    X(gt,          "gt",         compare, 1, OPERATE(x, GREATER, y)) \
    X(ge,          "ge",         compare, 1, OPERATE(x, AT_LEAST, y)) \
    X(lt,          "lt",         compare, 1, OPERATE(x, LESS, y)) \
    X(le,          "le",         compare, 1, OPERATE(x, AT_MOST, y)) \
    X(nearly_eq,   "nearly_eq",  compare, 1, are_nearly_equal(arithmetic, x, y)) \
    X(is_nan,      "isnan",      compare, 0, ASK_IF_ABLE(x, "nan?")) \
    X(is_inf,      "isinf",      compare, 0, ASK_IF_ABLE(x, "infinite?")) \
    X(is_pos_inf,  "isposinf",   compare, 0, rb_equal(ASK_IF_ABLE(x, "infinite?"), INT2FIX(1))) \
    X(is_neg_inf,  "isneginf",   compare, 0, rb_equal(ASK_IF_ABLE(x, "infinite?"), INT2FIX(-1))) \
    X(is_finite,   "isfinite",   compare, 0, ASK_IF_ABLE(x, "finite?"))
/* clang-format on */

#define DEFINE_FORMULA(name, expression)                                                       \
    static inline VALUE name##_formula(cumo_arithmetic *arithmetic, VALUE x, VALUE y, VALUE z) \
    {                                                                                          \
        return expression;                                                                     \
    }

#define DEFINE_METHOD(name, method, how, others, expression) \
    DEFINE_FORMULA(name, expression)                         \
    static VALUE name(int argc, VALUE *argv, VALUE self)     \
    {                                                        \
        rb_check_arity(argc, others, others);                \
        return how(name##_formula, self, others, argv);      \
    }

EACH_METHOD(DEFINE_METHOD)
DEFINE_FORMULA(quotient, ASK(SEND(x, "divmod", y), "first"))
DEFINE_FORMULA(remainder, ASK(SEND(x, "divmod", y), "last"))
DEFINE_FORMULA(larger, RTEST(OPERATE(x, AT_LEAST, y)) ? x : y)
DEFINE_FORMULA(smaller, RTEST(OPERATE(x, AT_MOST, y)) ? x : y)

VALUE
cumo_objects_multiply(VALUE self, VALUE other)
{
    return combine_anew(multiply_formula, self, 1, &other);
}

static VALUE
divmod(VALUE self, VALUE other)
{
    other = to_operand(other);
    VALUE remainders = combine_anew(remainder_formula, self, 1, &other);
    return rb_assoc_new(combine(quotient_formula, self, 1, &other), remainders);
}

static VALUE
clip(VALUE self, VALUE min, VALUE max)
{
    if (NIL_P(min) && NIL_P(max)) rb_raise(rb_eArgError, "clip needs a min or a max");
    return combine(clamp, self, 2, (VALUE[]){min, max});
}

/* As in Numo, `nan:` changes nothing. */
static VALUE
extreme(formula compute, int argc, VALUE *argv)
{
    VALUE left;
    VALUE right;
    VALUE keywords;
    rb_scan_args(argc, argv, "2:", &left, &right, &keywords);
    if (!NIL_P(keywords)) rb_get_kwargs(keywords, &(ID){rb_intern("nan")}, 0, 1, &(VALUE){Qnil});
    left = cumo_objects_cast(left);
    return combine_anew(compute, left, 1, &(VALUE){cumo_objects_cast(right)});
}

static VALUE
maximum(int argc, VALUE *argv, VALUE klass)
{
    return extreme(larger_formula, argc, argv);
}

static VALUE
minimum(int argc, VALUE *argv, VALUE klass)
{
    return extreme(smaller_formula, argc, argv);
}

void
cumo_objects_init_elementwise(void)
{
#define REGISTER(name, method, ...) rb_define_method(cumo_rb_robject, method, name, -1);
    EACH_METHOD(REGISTER)
    rb_define_method(cumo_rb_robject, "divmod", divmod, 1);
    rb_define_method(cumo_rb_robject, "clip", clip, 2);
    rb_define_singleton_method(cumo_rb_robject, "maximum", maximum, -1);
    rb_define_singleton_method(cumo_rb_robject, "minimum", minimum, -1);
}
