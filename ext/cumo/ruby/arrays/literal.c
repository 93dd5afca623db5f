/* Arrays from nested Ruby lists: Arrays, ranges, and Cumo arrays inside them. Short lists are padded with zeros. */
#include <math.h>

#include "ruby/binding.h"
#include "ruby/compile/stand_in.h"

#define BYTES_TAKEN_FOR_GRANTED (256 << 20)
#define ITEMS_BETWEEN_INTERRUPTS 4096

/* The test of a loop over a list. It lets interrupts through first, since their handlers may shorten the list. */
static inline bool
has_item(VALUE list, long i)
{
    if (i % ITEMS_BETWEEN_INTERRUPTS == 0) rb_thread_check_ints();
    return i < RARRAY_LEN(list);
}

static bool
is_sequence(VALUE value)
{
    if (RB_SPECIAL_CONST_P(value) || RB_FLOAT_TYPE_P(value) || RB_TYPE_P(value, T_ARRAY)) return false;
    return rb_obj_is_kind_of(value, rb_cRange) || rb_obj_is_kind_of(value, rb_cEnumerator);
}

bool
cumo_rb_is_list(VALUE value)
{
    if (RB_SPECIAL_CONST_P(value) || cumo_rb_is_array(value)) return false;
    return RB_TYPE_P(value, T_ARRAY) || is_sequence(value);
}

/* A range, or lists that share their rows, can stand for more than any memory holds. Walking them first would take
 * for ever, so the allocator is asked. Memory that is never touched costs nothing. */
void
cumo_rb_check_room(double count, double bytes_each)
{
    if (count > (double)CUMO_MAX_ELEMENTS) rb_raise(rb_eArgError, "the lists pad out to more than 2**55 elements");
    if (!isgreater(count * bytes_each, BYTES_TAKEN_FOR_GRANTED)) return;
    void *volatile room = malloc((size_t)(count * bytes_each));
    if (!room) rb_raise(rb_eNoMemError, "there is no memory for a list of %.0f elements", count);
    free(room);
}

/* 0 where it cannot be known. */
static double
length_of(VALUE sequence)
{
    rb_arithmetic_sequence_components_t parts;
    if (!rb_arithmetic_sequence_extract(sequence, &parts)) {
        VALUE size = rb_funcall(sequence, rb_intern("size"), 0);
        return RB_INTEGER_TYPE_P(size) || RB_FLOAT_TYPE_P(size) ? NUM2DBL(size) : 0;
    }
    if (NIL_P(parts.begin) || NIL_P(parts.end)) return INFINITY;
    if (!rb_obj_is_kind_of(parts.end, rb_cNumeric)) return 0;
    double step = NUM2DBL(parts.step);
    double span = NUM2DBL(rb_funcall(parts.end, '-', 1, parts.begin));
    return isfinite(span / step) ? span / step : INFINITY;
}

/* Returns the value, unless it is a range or an enumerator that no Array could hold. */
static VALUE
bounded(VALUE klass, VALUE value)
{
    if (!is_sequence(value)) return value;
    double length = length_of(value);
    if (length == INFINITY) rb_raise(rb_eRangeError, "cannot make an array of the endless %+" PRIsVALUE, value);
    cumo_rb_check_room(length, sizeof(VALUE));
    return value;
}

/* Range#step makes garbage for each number, and each collection walks the whole growing list. */
static VALUE
count_through(long first, long end)
{
    VALUE list = rb_ary_new_capa(end > first ? end - first : 0);
    for (long number = first; number < end; number++) {
        if (number % ITEMS_BETWEEN_INTERRUPTS == 0) rb_thread_check_ints();
        rb_ary_push(list, LONG2FIX(number));
    }
    return list;
}

VALUE
cumo_rb_expand(VALUE sequence)
{
    VALUE first;
    VALUE last;
    int excludes_last;
    bounded(Qnil, sequence);
    if (CLASS_OF(sequence) == rb_cRange && rb_range_values(sequence, &first, &last, &excludes_last) &&
        FIXNUM_P(first) && FIXNUM_P(last))
        return count_through(FIX2LONG(first), FIX2LONG(last) + !excludes_last);
    if (rb_obj_is_kind_of(sequence, rb_cRange)) {
        NUM2DBL(rb_funcall(sequence, rb_intern("end"), 0)); /* Only numbers are counted through. */
        sequence = rb_funcall(sequence, rb_intern("step"), 1, INT2FIX(1));
    }
    return rb_convert_type(sequence, T_ARRAY, "Array", "to_a");
}

/* The list's items, with the elements of each range in its place. */
static VALUE
spliced(VALUE list)
{
    if (is_sequence(list)) return cumo_rb_expand(list);
    long first = 0;
    while (has_item(list, first) && !is_sequence(RARRAY_AREF(list, first))) first++;
    if (first >= RARRAY_LEN(list)) return list;
    VALUE items = rb_ary_new();
    for (long i = 0; has_item(list, i); i++) {
        VALUE item = RARRAY_AREF(list, i);
        items = is_sequence(item) ? rb_ary_concat(items, cumo_rb_expand(item)) : rb_ary_push(items, item);
    }
    return items;
}

static void
check_depth(int depth)
{
    if (depth >= CUMO_MAX_RANK) rb_raise(rb_eArgError, "lists are nested more than %d deep", CUMO_MAX_RANK);
}

static bool
is_enumerator(VALUE value)
{
    rb_arithmetic_sequence_components_t parts;
    return is_sequence(value) && !rb_arithmetic_sequence_extract(value, &parts);
}

/* `rows` is the product of the lengths of the lists around this one. */
static double
count_places(VALUE list, double rows)
{
    double places = rows * (double)RARRAY_LEN(list);
    cumo_rb_check_room(places, 1.0 / CHAR_BIT);
    return places;
}

/* Copies only the lists in which something changes. */
static VALUE
settle(VALUE list, int depth, double rows, bool opens_objects)
{
    check_depth(depth);
    if (is_sequence(list)) return is_enumerator(list) ? settle(cumo_rb_expand(list), depth, rows, opens_objects) : list;
    double places = count_places(list, rows);
    VALUE settled = list;
    for (long i = 0; has_item(list, i); i++) {
        VALUE original = RARRAY_AREF(list, i);
        VALUE item = cumo_rb_import(original);
        bool splices = is_enumerator(item);
        if (opens_objects && cumo_rb_holds_objects(item)) {
            item = rb_funcall(
                item, rb_intern(rb_funcall(item, rb_intern("ndim"), 0) == INT2FIX(0) ? "extract_cpu" : "to_a"), 0);
        }
        if (splices || RB_TYPE_P(item, T_ARRAY)) item = settle(item, depth + 1, splices ? rows : places, opens_objects);
        if (item != original && settled == list) settled = rb_ary_concat(rb_ary_new(), rb_ary_subseq(list, 0, i));
        if (settled != list) settled = splices ? rb_ary_concat(settled, item) : rb_ary_push(settled, item);
    }
    return settled;
}

VALUE
cumo_rb_settle_list(VALUE list, bool opens_objects)
{
    return settle(list, 0, 1, opens_objects);
}

static void
each_leaf(VALUE list, int depth, void (*visit)(VALUE leaf, void *state), void *state)
{
    check_depth(depth);
    VALUE items = spliced(list);
    for (long i = 0; has_item(items, i); i++) {
        VALUE item = RARRAY_AREF(items, i);
        if (RB_TYPE_P(item, T_ARRAY)) {
            each_leaf(item, depth + 1, visit, state);
        } else {
            visit(item, state);
        }
    }
}

void
cumo_rb_each_leaf(VALUE list, void (*visit)(VALUE leaf, void *state), void *state)
{
    each_leaf(list, 0, visit, state);
}

bool
cumo_rb_widen(cumo_shape *shape, int axis, int64_t extent)
{
    check_depth(axis);
    if (axis >= shape->rank) shape->extents[shape->rank++] = 0;
    if (extent <= shape->extents[axis]) return false;
    shape->extents[axis] = extent;
    return true;
}

/* A range in a list is spliced into it, unless it stands for a row. The walk ends early once it finds `enough` axes. */
static void
measure(VALUE list, int depth, cumo_shape *shape, bool ranges_are_rows, int enough)
{
    VALUE items = ranges_are_rows && !is_sequence(list) ? list : spliced(list);
    cumo_rb_widen(shape, depth, RARRAY_LEN(items));
    for (long i = 0; has_item(items, i) && shape->rank < enough; i++) {
        VALUE item = RARRAY_AREF(items, i);
        if (RB_SPECIAL_CONST_P(item)) continue;
        if (cumo_rb_is_list(item)) {
            measure(item, depth + 1, shape, ranges_are_rows, enough);
        } else if (cumo_rb_is_array(item)) {
            const cumo_layout *layout = cumo_rb_layout(item);
            for (int axis = 0; axis < layout->rank; axis++)
                cumo_rb_widen(shape, depth + 1 + axis, layout->axes[axis].extent);
        }
    }
}

cumo_shape
cumo_rb_shape_to_store(VALUE list, cumo_shape target)
{
    if (target.rank <= 1) return target.rank == 0 ? (cumo_shape){1, {1}} : target;
    cumo_shape own = {0};
    measure(list, 0, &own, true, target.rank);
    if (own.rank >= target.rank) return target;

    /* An empty list does not say how long its rows would be. */
    if (own.rank == 1 && own.extents[0] == 0 && target.extents[0] == 0) return target;

    /* A list of n fills an n x 1 column. */
    for (int axis = 0; axis < target.rank; axis++) {
        if (target.extents[axis] != (axis < own.rank ? own.extents[axis] : 1)) return own;
    }
    return target;
}

static cumo_dtype
dtype_of_item(VALUE item)
{
    if (item == Qtrue || !RTEST(item)) return CUMO_BIT;
    if (RB_INTEGER_TYPE_P(item)) {
        int64_t value;
        int sign = rb_integer_pack(item, &value, 1, sizeof value, 0, INTEGER_PACK_LITTLE_ENDIAN | INTEGER_PACK_2COMP);
        if (abs(sign) > 1 || (sign < 0) != (value < 0)) return CUMO_DTYPE_COUNT;
        return value >= INT32_MIN && value <= INT32_MAX ? CUMO_INT32 : CUMO_INT64;
    }
    if (RB_FLOAT_TYPE_P(item)) return CUMO_DFLOAT;
    if (RB_TYPE_P(item, T_COMPLEX)) return CUMO_DCOMPLEX;
    if (cumo_rb_is_array(item)) return cumo_rb_handle_of(item)->dtype;
    return cumo_rb_is_stand_in(item) ? cumo_rb_stand_in_dtype(item) : CUMO_DTYPE_COUNT;
}

/* Promotes, where -1 stands for nothing yet and CUMO_DTYPE_COUNT for RObject. */
static int
unite(int a, int b)
{
    if (a < 0 || b < 0 || a == CUMO_DTYPE_COUNT || b == CUMO_DTYPE_COUNT) return a > b ? a : b;
    return (int)cumo_promote(a, b);
}

static void
infer(VALUE list, int depth, double rows, int *of_numbers, int *of_arrays)
{
    check_depth(depth);
    VALUE items = spliced(list);
    double places = count_places(items, rows);
    for (long i = 0; has_item(items, i); i++) {
        VALUE item = RARRAY_AREF(items, i);
        if (RB_TYPE_P(item, T_ARRAY)) {
            infer(item, depth + 1, places, of_numbers, of_arrays);
        } else {
            int *found = cumo_rb_is_array(item) ? of_arrays : of_numbers;
            *found = unite(*found, (int)dtype_of_item(item));
        }
    }
}

cumo_dtype
cumo_rb_infer_dtype(VALUE list)
{
    int of_numbers = -1;
    int of_arrays = -1;
    infer(list, -1, 1, &of_numbers, &of_arrays); /* The outermost list is no axis. */
    int dtype = unite(of_arrays, of_numbers);
    return dtype < 0 ? CUMO_INT32 : dtype;
}

typedef struct {
    cumo_dtype dtype;
    cumo_shape shape;
    int64_t strides[CUMO_MAX_RANK];
    int64_t coordinates[CUMO_MAX_RANK];
    void *bytes;
    VALUE nested; /* For each Cumo array in the lists: its coordinates, then itself. */
} literal;

static void
note_nested(literal *l, VALUE array, int depth)
{
    VALUE entry = rb_ary_new();
    for (int i = 0; i < depth; i++) rb_ary_push(entry, LL2NUM(l->coordinates[i]));
    rb_ary_push(l->nested, rb_ary_push(entry, array));
}

static cumo_scalar
number_to_scalar(VALUE item, cumo_dtype dtype)
{
    return cumo_rb_to_scalar(NIL_P(item) && cumo_dtype_kind(dtype) == CUMO_KIND_FLOAT ? DBL2NUM(NAN) : item, dtype);
}

static void
store_number(VALUE item, cumo_dtype dtype, void *memory, int64_t position)
{
    if (!cumo_rb_store_plainly(item, dtype, memory, position))
        cumo_scalar_store(number_to_scalar(item, dtype), memory, position);
}

static void
fill(literal *l, VALUE list, int depth, int64_t position)
{
    bool is_last = depth == l->shape.rank - 1;
    VALUE items = is_last || is_sequence(list) ? spliced(list) : list;
    for (long i = 0; has_item(items, i) && i < l->shape.extents[depth]; i++, position += l->strides[depth]) {
        VALUE item = RARRAY_AREF(items, i);
        l->coordinates[depth] = i;
        if (!is_last && cumo_rb_is_list(item)) {
            fill(l, item, depth + 1, position);
        } else if (!RB_SPECIAL_CONST_P(item) && cumo_rb_is_array(item)) {
            note_nested(l, item, depth + 1);
        } else if (cumo_rb_is_stand_in(item)) {
            note_nested(l, cumo_rb_stand_in_operand(item, l->dtype), depth + 1);
        } else {
            store_number(item, l->dtype, l->bytes, position);
        }
    }
}

/* Stores a nested array at its coordinates, cut to what is left of the shape. */
static void
store_nested(const literal *l, VALUE result, VALUE entry)
{
    VALUE source = rb_ary_pop(entry);
    int depth = (int)RARRAY_LEN(entry);
    cumo_shape own = cumo_layout_shape(cumo_rb_layout(source));
    if (depth + own.rank > l->shape.rank) {
        rb_raise(cumo_rb_error_class(CUMO_ERROR_SHAPE),
                 "an array of shape %s has too many dimensions for its place in the list",
                 cumo_layout_describe(cumo_rb_layout(source)).text);
    }
    if (cumo_rb_layout(source)->size == 0) return;

    VALUE subscripts[CUMO_MAX_RANK + 1];
    for (int i = 0; i < l->shape.rank; i++) subscripts[i] = i < depth ? RARRAY_AREF(entry, i) : INT2FIX(0);
    for (int i = 0; i < own.rank; i++) {
        int64_t room = l->shape.extents[depth + i];
        subscripts[depth + i] = rb_range_new(INT2FIX(0), LL2NUM(own.extents[i] < room ? own.extents[i] : room), true);
    }
    subscripts[l->shape.rank] = Qfalse; /* Keeps even a single element a view. */
    if (own.rank > 0) source = cumo_rb_aref(own.rank, subscripts + depth, source);
    cumo_rb_store(cumo_rb_aref(l->shape.rank + 1, subscripts, result), source);
}

/* The nested arrays, if they are all of one shape and leave room for nothing else; otherwise nil. */
static VALUE
tiling_arrays(const literal *l, int64_t size)
{
    VALUE arrays = rb_ary_new_capa(RARRAY_LEN(l->nested));
    for (long i = 0; i < RARRAY_LEN(l->nested); i++) {
        VALUE entry = RARRAY_AREF(l->nested, i);
        long depth = RARRAY_LEN(entry) - 1;
        const cumo_layout *layout = cumo_rb_layout(RARRAY_AREF(entry, depth));
        if (depth + layout->rank != l->shape.rank) return Qnil;
        for (int axis = 0; axis < layout->rank; axis++) {
            if (layout->axes[axis].extent != l->shape.extents[depth + axis]) return Qnil;
        }
        size -= layout->size;
        rb_ary_push(arrays, RARRAY_AREF(entry, depth));
    }
    return size == 0 && RARRAY_LEN(arrays) > 0 ? arrays : Qnil;
}

VALUE
cumo_rb_from_list(VALUE list, cumo_dtype dtype, const cumo_shape *shape)
{
    literal l = {.dtype = dtype, .nested = rb_ary_new()};
    list = settle(list, 0, 1, true);
    if (shape) {
        l.shape = *shape;
    } else {
        measure(list, 0, &l.shape, false, INT_MAX);
    }
    int64_t size = 1;
    for (int i = l.shape.rank - 1; i >= 0; i--) {
        l.strides[i] = size;
        if (__builtin_mul_overflow(size, l.shape.extents[i], &size) || size > CUMO_MAX_ELEMENTS) {
            rb_raise(rb_eArgError, "the lists pad out to more than 2**55 elements");
        }
    }
    VALUE owner;
    size_t length = cumo_dtype_bytes(dtype, size);
    l.bytes = ALLOCV(owner, length + 1);
    memset(l.bytes, 0, length);
    if (size > 0) fill(&l, list, 0, 0);
    VALUE tiles = tiling_arrays(&l, size);
    VALUE result =
        NIL_P(tiles) ? cumo_rb_from_bytes(dtype, &l.shape, l.bytes) : cumo_rb_join_flat(tiles, dtype, &l.shape);
    ALLOCV_END(owner);
    for (long i = 0; NIL_P(tiles) && i < RARRAY_LEN(l.nested); i++) store_nested(&l, result, RARRAY_AREF(l.nested, i));
    return result;
}

cumo_scalar
cumo_rb_item_to_scalar(VALUE item, cumo_dtype dtype)
{
    if (!RB_SPECIAL_CONST_P(item) && !RB_FLOAT_TYPE_P(item) && !rb_obj_is_kind_of(item, rb_cNumeric)) {
        VALUE single = cumo_rb_from_list(rb_ary_new_from_args(1, item), dtype, &(cumo_shape){1, {1}});
        item = cumo_rb_read_element(single, 1, &(VALUE){INT2FIX(0)});
    }
    return number_to_scalar(item, dtype);
}

void
cumo_rb_init_literal(void)
{
    rb_define_private_method(rb_singleton_class(cumo_rb_narray), "bounded", bounded, 1);
}
