/* Ruby values and numeric arrays into RObjects, and back. */
#include "ruby/objects/arithmetic.h"

bool
cumo_objects_has_elements(VALUE operand)
{
    if (RB_SPECIAL_CONST_P(operand)) return false;
    return RB_TYPE_P(operand, T_ARRAY) || cumo_rb_holds_objects(operand) || rb_obj_is_kind_of(operand, cumo_rb_narray);
}

/* Sets the elements from a flat Array of as many objects. */
static VALUE
write_list(VALUE self, VALUE list)
{
    Check_Type(list, T_ARRAY);
    cumo_objects target = cumo_objects_of(self);
    cumo_objects_write(self, &target, NULL, cumo_items_of_list(list));
    return self;
}

static VALUE
cast(VALUE klass, VALUE value)
{
    cumo_shape shape;
    VALUE cells;
    value = cumo_rb_import(value);
    if (cumo_rb_holds_objects(value)) return value;
    if (cumo_rb_is_array(value)) {
        shape = cumo_layout_shape(cumo_rb_layout(value));
        cells = cumo_rb_to_flat_list(value);
    } else if (RB_TYPE_P(value, T_ARRAY)) {
        shape = cumo_objects_measure_list(value);
        cells = cumo_objects_flatten_list(value, &shape);
    } else {
        return rb_funcall(klass, rb_intern("cast_object"), 1, value);
    }
    if (klass == cumo_rb_robject) return cumo_objects_new(&shape, cells);
    return write_list(rb_funcall(klass, rb_intern("new"), 1, cumo_rb_from_shape(shape)), cells);
}

VALUE
cumo_objects_cast(VALUE value)
{
    return cast(cumo_rb_robject, value);
}

static VALUE
literal(int argc, VALUE *argv, VALUE klass)
{
    return cast(klass, rb_ary_new_from_values(argc, argv));
}

static VALUE
operand(VALUE value)
{
    value = cumo_rb_import(value);
    if (cumo_objects_has_elements(value)) return cumo_objects_cast(value);
    return cumo_objects_new(&(cumo_shape){0}, rb_ary_new_from_args(1, value));
}

static VALUE
coerce(VALUE self, VALUE other)
{
    return rb_assoc_new(operand(other), self);
}

static VALUE
fill(VALUE self, VALUE object)
{
    cumo_objects target = cumo_objects_of(self);
    cumo_objects_write(self, &target, NULL, cumo_items_of_one(object));
    return self;
}

static VALUE
store_array(VALUE self, VALUE value)
{
    cumo_objects source = cumo_objects_of(value);
    cumo_objects target = cumo_objects_of(self);
    cumo_shape shape = target.shape;
    cumo_objects_broadcast(&shape, &source.shape);
    if (cumo_objects_count(&shape) != target.size) {
        rb_raise(cumo_rb_error_class(CUMO_ERROR_SHAPE), "cannot store shape %" PRIsVALUE " in shape %" PRIsVALUE,
                 cumo_rb_from_shape(source.shape), cumo_rb_from_shape(target.shape));
    }
    cumo_objects_write(self, &target, NULL, cumo_objects_read_broadcast(&source, &shape));
    return self;
}

static VALUE
store_list(VALUE self, VALUE list)
{
    cumo_objects target = cumo_objects_of(self);
    cumo_shape shape =
        cumo_rb_shape_to_store(target.shape.rank > 1 ? cumo_rb_settle_list(list, true) : list, target.shape);
    VALUE objects = cumo_objects_flatten_list(list, &shape);
    if (!cumo_objects_same_shape(&shape, &target.shape)) return store_array(self, cumo_objects_new(&shape, objects));
    cumo_objects_write(self, &target, NULL, cumo_items_of_list(objects));
    return self;
}

VALUE
cumo_objects_store(VALUE self, VALUE value)
{
    value = cumo_rb_import(value);
    if (!cumo_objects_has_elements(value)) return fill(self, value);
    return RB_TYPE_P(value, T_ARRAY) ? store_list(self, value) : store_array(self, cumo_objects_cast(value));
}

/* The elements of RObjects that are known to fit together, where each gives an equal share to each of `rows`. */
static VALUE
interleave(VALUE klass, VALUE parts, VALUE rows)
{
    Check_Type(parts, T_ARRAY);
    long count = RARRAY_LEN(parts);
    int64_t row_count = NUM2LL(rows);
    int64_t size = 0;
    VALUE owner;
    struct {
        cumo_items items;
        int64_t width;
    } *sources = ALLOCV(owner, (size_t)count * sizeof *sources);
    for (long i = 0; i < count; i++) {
        cumo_objects part = cumo_objects_of(rb_ary_entry(parts, i));
        sources[i].items = cumo_objects_read(&part, NULL);
        sources[i].width = row_count > 0 ? part.size / row_count : 0;
        size += part.size;
    }
    VALUE objects = rb_ary_new_capa(size);
    for (int64_t row = 0; row < row_count && size > 0; row++) {
        for (long i = 0; i < count; i++)
            cumo_items_append(objects, sources[i].items, row * sources[i].width, sources[i].width);
    }
    ALLOCV_END(owner);
    return objects;
}

static VALUE
seq(int argc, VALUE *argv, VALUE self)
{
    rb_check_arity(argc, 0, 2);
    VALUE start = argc > 0 && RTEST(argv[0]) ? argv[0] : INT2FIX(0);
    VALUE step = argc > 1 && RTEST(argv[1]) ? argv[1] : INT2FIX(1);
    cumo_arithmetic arithmetic = {0};
    cumo_objects target = cumo_objects_of(self);
    cumo_results results;
    cumo_results_start(&results, target.size);
    for (int64_t i = 0; i < target.size; i++) {
        VALUE distance = cumo_operate(&arithmetic, step, CUMO_TIMES, LONG2FIX(i));
        cumo_results_add(&results, cumo_operate(&arithmetic, start, CUMO_PLUS, distance));
    }
    cumo_objects_write(self, &target, NULL, cumo_items_of_list(cumo_results_list(&results)));
    return self;
}

static VALUE
nest(const int64_t *extents, int rank, cumo_items *items)
{
    int64_t extent = rank == 0 ? 1 : extents[0];
    VALUE list = rb_ary_new_capa(extent);
    if (rank > 1) {
        rb_thread_check_ints();
        for (int64_t i = 0; i < extent; i++) rb_ary_push(list, nest(extents + 1, rank - 1, items));
    } else {
        cumo_items_append(list, *items, 0, extent);
        items->first += extent;
    }
    return list;
}

static VALUE
to_a(VALUE self)
{
    cumo_objects source = cumo_objects_of(self);
    cumo_items items = cumo_objects_read(&source, NULL);
    return nest(source.shape.extents, source.shape.rank, &items);
}

static VALUE
is_equal(VALUE self, VALUE other)
{
    other = cumo_rb_import(other);
    if (RB_TYPE_P(other, T_OBJECT) && cumo_objects_has_elements(other)) return Qfalse; /* A Struct. */
    cumo_objects right = cumo_objects_of(operand(other));
    cumo_objects left = cumo_objects_of(self);
    if (!cumo_objects_same_shape(&left.shape, &right.shape)) return Qfalse;
    cumo_arithmetic arithmetic = {0};
    cumo_items xs = cumo_objects_read(&left, NULL);
    cumo_items ys = cumo_objects_read(&right, NULL);
    for (int64_t i = 0; i < left.size; i++) {
        if (!RTEST(cumo_operate(&arithmetic, cumo_item(xs, i), CUMO_EQUAL, cumo_item(ys, i)))) return Qfalse;
    }
    return Qtrue;
}

CUMO_INLINE void
pack(cumo_dtype dtype, cumo_items items, int64_t count, void *bytes)
{
    for (int64_t i = 0; i < count; i++) {
        VALUE object = cumo_item(items, i);
        if (!RB_SPECIAL_CONST_P(object) && (cumo_rb_is_list(object) || cumo_objects_has_elements(object))) {
            rb_raise(rb_eTypeError, "cannot convert %" PRIsVALUE " to an element of Cumo::%s", rb_obj_class(object),
                     cumo_dtypes[dtype].name);
        }
        cumo_rb_store_item(object, dtype, bytes, i);
    }
}

VALUE
cumo_rb_from_objects(VALUE objects, cumo_dtype dtype)
{
    cumo_objects source = cumo_objects_of(objects);
    cumo_items items = cumo_objects_read(&source, NULL);
    cumo_rb_bytes room;
    void *bytes = cumo_rb_bytes_start(&room, dtype, source.size);
    CUMO_RB_WITH_DTYPE(dtype, pack, items, source.size, bytes);
    VALUE array = cumo_rb_from_bytes(dtype, &source.shape, bytes);
    cumo_rb_bytes_end(&room);
    return array;
}

void
cumo_objects_init_convert(void)
{
    VALUE klass = cumo_rb_robject;
    rb_define_singleton_method(klass, "cast", cast, 1);
    rb_define_singleton_method(klass, "[]", literal, -1);
    rb_define_private_method(rb_singleton_class(klass), "interleave", interleave, 2);
    rb_define_method(klass, "store", cumo_objects_store, 1);
    rb_define_method(klass, "fill", fill, 1);
    rb_define_method(klass, "seq", seq, -1);
    rb_define_method(klass, "coerce", coerce, 1);
    rb_define_method(klass, "to_a", to_a, 0);
    rb_define_method(klass, "==", is_equal, 1);
    rb_define_private_method(klass, "write", write_list, 1);
}
