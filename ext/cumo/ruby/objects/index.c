/* An RObject's elements and views, which its places find. */
#include "ruby/objects/objects.h"

/* Converting an index may run Ruby code, which may change the array. */
static int64_t
locate(VALUE self, int count, const VALUE *indices)
{
    for (;;) {
        VALUE cells = cumo_objects_handle_of(self)->objects.cells;
        int64_t position = cumo_rb_locate(cumo_objects_places(self), count, indices);
        if (cumo_objects_handle_of(self)->objects.cells == cells) return position;
    }
}

static VALUE __attribute__((noinline)) view_or_gather(int argc, const VALUE *argv, VALUE self)
{
    VALUE grid = cumo_rb_grid_of_indices(argc, argv);
    if (NIL_P(grid)) return cumo_objects_view(self, rb_intern("aref_cpu"), argc, argv);
    return rb_funcall(self, rb_intern("gather"), 1, grid);
}

static VALUE
aref(int argc, VALUE *argv, VALUE self)
{
    if (!cumo_rb_are_coordinates(argc, argv)) return view_or_gather(argc, argv, self);
    int64_t position = locate(self, argc, argv);
    const cumo_objects *objects = &cumo_objects_handle_of(self)->objects;
    cumo_objects_check_readable(objects);
    return cumo_cell(objects->cells, position);
}

/* An array or a list of one element stands for that element. */
static VALUE
single(VALUE value)
{
    value = cumo_rb_import(value);
    if (!cumo_objects_has_elements(value)) return value;
    bool is_list = RB_TYPE_P(value, T_ARRAY);
    VALUE array = is_list ? cumo_objects_cast(value) : value;
    if (rb_funcall(array, rb_intern("size"), 0) != INT2FIX(1)) {
        rb_raise(cumo_rb_error_class(CUMO_ERROR_SHAPE), "cannot store shape %" PRIsVALUE " in one element",
                 rb_funcall(array, rb_intern("shape"), 0));
    }
    return rb_funcall(array, rb_intern("aref_cpu"), 1, INT2FIX(0));
}

static VALUE
aset(int argc, VALUE *argv, VALUE self)
{
    int count = rb_check_arity(argc, 1, UNLIMITED_ARGUMENTS) - 1;
    VALUE value = argv[count];
    if (count > 0 && cumo_rb_are_coordinates(count, argv)) {
        VALUE object = RB_SPECIAL_CONST_P(value) ? value : single(value);
        int64_t position = locate(self, count, argv);
        cumo_objects_write_cell(self, &cumo_objects_handle_of(self)->objects, position, object);
        return value;
    }
    VALUE grid = cumo_rb_grid_of_indices(count, argv);
    if (!NIL_P(grid)) return rb_funcall(self, rb_intern("scatter"), 2, grid, value);
    cumo_objects_store(count == 0 ? self : cumo_objects_view(self, rb_intern("aref_cpu"), count, argv), value);
    return value;
}

static VALUE
rearrange(int argc, VALUE *argv, VALUE self)
{
    return cumo_objects_view(self, rb_frame_this_func(), argc, argv);
}

static VALUE
ask_places(int argc, VALUE *argv, VALUE self)
{
    return rb_funcallv(cumo_objects_places(self), rb_frame_this_func(), argc, argv);
}

void
cumo_objects_init_index(void)
{
    static const char *const rearrangements[] = {"view",        "flatten", "transpose", "swapaxes",
                                                 "expand_dims", "reverse", "slice",     "at"};
    for (size_t i = 0; i < sizeof rearrangements / sizeof *rearrangements; i++)
        rb_define_method(cumo_rb_robject, rearrangements[i], rearrange, -1);
    rb_define_private_method(cumo_rb_robject, "diagonal_along", rearrange, -1);
    rb_define_method(cumo_rb_robject, "contiguous?", ask_places, -1);
    rb_define_private_method(cumo_rb_robject, "reduced_axes", ask_places, -1);
    rb_define_method(cumo_rb_robject, "[]", aref, -1);
    rb_define_method(cumo_rb_robject, "aref_cpu", aref, -1);
    rb_define_method(cumo_rb_robject, "[]=", aset, -1);
}
