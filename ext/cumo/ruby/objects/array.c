/* An RObject's life and plain facts: creating, copying, viewing, freeing, shape and flags. */
#include "ruby/objects/objects.h"

#include <ruby/ractor.h>

static void
mark(void *pointer)
{
    const cumo_objects_handle *handle = pointer;
    rb_gc_mark_movable(handle->objects.cells);
    rb_gc_mark_movable(handle->objects.places);
    rb_gc_mark_movable(handle->base);
}

static void
compact(void *pointer)
{
    cumo_objects_handle *handle = pointer;
    handle->objects.cells = rb_gc_location(handle->objects.cells);
    handle->objects.places = rb_gc_location(handle->objects.places);
    handle->base = rb_gc_location(handle->base);
}

static size_t
memory_size(const void *pointer)
{
    return sizeof(cumo_objects_handle);
}

const rb_data_type_t cumo_rb_objects_type = {
    .wrap_struct_name = "Cumo::RObject",
    .function = {.dmark = mark, .dfree = RUBY_TYPED_DEFAULT_FREE, .dsize = memory_size, .dcompact = compact},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED | RUBY_TYPED_FROZEN_SHAREABLE,
};

static VALUE
allocate(VALUE klass)
{
    VALUE self = TypedData_Wrap_Struct(klass, &cumo_rb_objects_type, NULL);
    cumo_objects_handle *handle = ALLOC(cumo_objects_handle);
    handle->objects.cells = handle->objects.places = handle->base = Qnil;
    handle->inplace = false;
    RTYPEDDATA_DATA(self) = handle;
    return self;
}

static cumo_objects_handle *
raw_handle_of(VALUE self)
{
    return cumo_rb_holds_objects(self) ? RTYPEDDATA_DATA(self) : rb_check_typeddata(self, &cumo_rb_objects_type);
}

cumo_objects_handle *
cumo_objects_handle_of(VALUE self)
{
    cumo_objects_handle *handle = raw_handle_of(self);
    if (NIL_P(handle->objects.cells)) rb_raise(rb_eRuntimeError, "the array was allocated but never initialised");
    return handle;
}

void
cumo_objects_check_writable(VALUE self)
{
    VALUE base = raw_handle_of(self)->base;
    if (RB_OBJ_FROZEN_RAW(self) || (!NIL_P(base) && RB_OBJ_FROZEN_RAW(base)))
        rb_raise(rb_eRuntimeError, "cannot write to a frozen %" PRIsVALUE, rb_obj_class(self));
}

static VALUE
become_owner(VALUE self, const cumo_shape *shape, VALUE cells)
{
    cumo_objects_handle *handle = raw_handle_of(self);
    cumo_objects *objects = &handle->objects;
    objects->shape = *shape;
    objects->capacity = objects->size = cumo_objects_count(shape);
    objects->is_dense = true;
    objects->offset = 0;
    objects->places = handle->base = Qnil;
    handle->inplace = false;
    RB_OBJ_WRITE(self, &objects->cells, cells);
    return self;
}

static void
set_places(VALUE self, cumo_objects *objects, VALUE places)
{
    const cumo_layout *layout = cumo_rb_layout(places);
    objects->shape = cumo_layout_shape(layout);
    objects->size = layout->size;
    objects->is_dense = layout->dense;
    objects->offset = layout->offset;
    RB_OBJ_WRITE(self, &objects->places, places);
}

VALUE
cumo_objects_new(const cumo_shape *shape, VALUE cells)
{
    return become_owner(allocate(cumo_rb_robject), shape, cells);
}

static cumo_array *
make_places(cumo_call *call, void *shape)
{
    return cumo_array_new(call, CUMO_INT64, cumo_layout_dense(call, shape, 0));
}

/* Other threads may run while the places are made, and other Ractors may read a shareable array at any time. */
static VALUE
places_for(VALUE self, cumo_objects *seen)
{
    if (!NIL_P(seen->places)) return seen->places;
    VALUE places = cumo_rb_make(make_places, &seen->shape);
    cumo_objects *objects = &raw_handle_of(self)->objects;
    if (objects->cells == seen->cells && NIL_P(objects->places) && !RB_OBJ_SHAREABLE_P(self))
        RB_OBJ_WRITE(self, &objects->places, places);
    return places;
}

VALUE
cumo_objects_places(VALUE self)
{
    const cumo_objects *objects = &cumo_objects_handle_of(self)->objects;
    if (!NIL_P(objects->places)) return objects->places;
    cumo_objects seen = *objects;
    return places_for(self, &seen);
}

VALUE
cumo_objects_view(VALUE self, ID method, int argc, const VALUE *argv)
{
    cumo_objects source = cumo_objects_of(self);
    VALUE base = raw_handle_of(self)->base;
    VALUE places = rb_funcallv(places_for(self, &source), method, argc, argv);
    VALUE view = allocate(rb_obj_class(self));
    cumo_objects_handle *handle = RTYPEDDATA_DATA(view);
    set_places(view, &handle->objects, places);
    handle->objects.capacity = source.capacity;
    RB_OBJ_WRITE(view, &handle->objects.cells, source.cells);
    RB_OBJ_WRITE(view, &handle->base, NIL_P(base) || RB_OBJ_FROZEN_RAW(self) ? self : base);
    return view;
}

static bool
check_shape(cumo_call *call, void *shape)
{
    return cumo_layout_dense(call, shape, 0) != NULL;
}

static VALUE
initialize(int argc, VALUE *argv, VALUE self)
{
    cumo_shape shape = cumo_rb_to_shape(argc, argv);
    cumo_rb_run(check_shape, &shape);
    cumo_objects_check_writable(self);
    return become_owner(self, &shape, rb_ary_new());
}

static VALUE
initialize_copy(VALUE self, VALUE original)
{
    if (self == original) return self;
    rb_obj_init_copy(self, original);
    cumo_objects source = cumo_objects_of(original);
    if (!cumo_objects_are_allocated(&source)) return become_owner(self, &source.shape, rb_ary_new());
    cumo_items items = cumo_objects_read(&source, NULL);
    bool is_copy = items.source != source.cells;
    return become_owner(self, &source.shape,
                        is_copy ? items.source
                                : cumo_items_append(rb_ary_new_capa(source.size), items, 0, source.size));
}

static VALUE
reshape_in_place(int argc, VALUE *argv, VALUE self)
{
    cumo_objects_check_writable(self);
    cumo_objects seen = cumo_objects_of(self);
    VALUE places =
        NIL_P(seen.places) ? cumo_rb_make(make_places, &seen.shape) : rb_funcall(seen.places, rb_intern("view"), 0);
    rb_funcallv(places, rb_intern("reshape!"), argc, argv);
    cumo_objects_check_writable(self);
    cumo_objects *objects = &raw_handle_of(self)->objects;
    if (objects->cells != seen.cells) rb_raise(rb_eRuntimeError, "the array changed while it was reshaped");
    set_places(self, objects, places);
    return self;
}

static VALUE
shape(VALUE self)
{
    return cumo_rb_from_shape(cumo_objects_handle_of(self)->objects.shape);
}

static VALUE
size(VALUE self)
{
    return LL2NUM(cumo_objects_handle_of(self)->objects.size);
}

static VALUE
ndim(VALUE self)
{
    return INT2FIX(cumo_objects_handle_of(self)->objects.shape.rank);
}

static VALUE
is_view(VALUE self)
{
    return NIL_P(raw_handle_of(self)->base) ? Qfalse : Qtrue;
}

static VALUE
is_inplace(VALUE self)
{
    return cumo_objects_handle_of(self)->inplace ? Qtrue : Qfalse;
}

static VALUE
set_inplace(VALUE self)
{
    cumo_objects_handle_of(self)->inplace = true;
    return self;
}

static VALUE
clear_inplace(VALUE self)
{
    cumo_objects_handle_of(self)->inplace = false;
    return self;
}

static VALUE
inplace(VALUE self)
{
    return set_inplace(cumo_objects_view(self, rb_intern("view"), 0, NULL));
}

static VALUE
is_allocated(VALUE self)
{
    return cumo_objects_are_allocated(&cumo_objects_handle_of(self)->objects) ? Qtrue : Qfalse;
}

static VALUE
allocate_cells(VALUE self)
{
    if (!RTEST(is_allocated(self))) cumo_objects_allocate_cells(self, &cumo_objects_handle_of(self)->objects);
    return self;
}

static VALUE
free_cells(VALUE self)
{
    if (RTEST(is_view(self))) return Qfalse;
    cumo_objects_check_writable(self);
    VALUE cells = cumo_objects_handle_of(self)->objects.cells;
    bool held_any = RARRAY_LEN(cells) > 0;
    rb_ary_clear(cells);
    return held_any ? Qtrue : Qfalse;
}

void
cumo_rb_init_objects(void)
{
    VALUE klass = cumo_rb_robject;
    rb_define_alloc_func(klass, allocate);
    rb_define_method(klass, "initialize", initialize, -1);
    rb_define_method(klass, "initialize_copy", initialize_copy, 1);
    rb_define_method(klass, "reshape!", reshape_in_place, -1);
    rb_define_method(klass, "shape", shape, 0);
    rb_define_method(klass, "size", size, 0);
    rb_define_method(klass, "ndim", ndim, 0);
    rb_define_method(klass, "inplace", inplace, 0);
    rb_define_method(klass, "inplace?", is_inplace, 0);
    rb_define_method(klass, "inplace!", set_inplace, 0);
    rb_define_method(klass, "out_of_place!", clear_inplace, 0);
    rb_define_method(klass, "allocate", allocate_cells, 0);
    rb_define_method(klass, "free", free_cells, 0);
    rb_define_private_method(klass, "view?", is_view, 0);
    rb_define_private_method(klass, "allocated?", is_allocated, 0);

    /* A subclass may give initialize other parameters. */
    rb_define_private_method(klass, "start_unallocated", initialize, -1);

    cumo_objects_init_index();
    cumo_objects_init_convert();
    cumo_objects_init_elementwise();
    cumo_objects_init_reductions();
    cumo_objects_init_iteration();
}
