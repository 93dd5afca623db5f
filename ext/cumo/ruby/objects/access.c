/* Reading and writing all the elements of an RObject. Dense ones are read where they lie, and others are gathered. */
#include "base/arithmetic.h"
#include "ops/view.h"
#include "ruby/objects/objects.h"

#define OBJECTS_AT_ONCE 256

void
cumo_objects_raise_freed(void)
{
    rb_raise(rb_eRuntimeError, "the Cumo::RObject was freed while it was in use");
}

int64_t
cumo_objects_count(const cumo_shape *shape)
{
    int64_t count = 1;
    for (int i = 0; i < shape->rank; i++) count *= shape->extents[i];
    return count;
}

bool
cumo_objects_same_shape(const cumo_shape *a, const cumo_shape *b)
{
    return a->rank == b->rank && memcmp(a->extents, b->extents, (size_t)a->rank * sizeof *a->extents) == 0;
}

void
cumo_objects_check_readable(const cumo_objects *objects)
{
    if (objects->size == 0 || cumo_objects_are_allocated(objects)) return;
    rb_raise(rb_eRuntimeError, "cannot read an unallocated Cumo::RObject of shape %" PRIsVALUE,
             cumo_rb_from_shape(objects->shape));
}

typedef struct {
    const cumo_shape *left, *right;
    cumo_shape result;
} broadcast_job;

static bool
broadcast_shapes(cumo_call *call, void *argument)
{
    broadcast_job *job = argument;
    const cumo_layout *layout =
        cumo_layout_broadcast(call, cumo_layout_dense(call, job->left, 0), cumo_layout_dense(call, job->right, 0));
    if (layout) job->result = cumo_layout_shape(layout);
    return layout != NULL;
}

void
cumo_objects_broadcast(cumo_shape *shape, const cumo_shape *other)
{
    if (other->rank == 0 || cumo_objects_same_shape(shape, other)) return;
    if (shape->rank == 0) {
        *shape = *other;
        return;
    }
    broadcast_job job = {.left = shape, .right = other};
    cumo_rb_run(broadcast_shapes, &job);
    *shape = job.result;
}

typedef struct {
    const cumo_objects *objects;
    const int *order;
    const cumo_shape *shape; /* To broadcast to, or NULL. */
    int64_t count;
    int64_t *positions;
} listing;

static cumo_layout *
layout_to_list(cumo_call *call, const listing *job)
{
    const cumo_objects *objects = job->objects;
    cumo_array *array = objects->is_dense
                            ? cumo_array_of_positions(call, cumo_layout_dense(call, &objects->shape, objects->offset))
                            : cumo_rb_use(call, objects->places);
    if (job->order) array = cumo_permute(call, array, job->order);
    if (!array || !job->shape) return array ? array->layout : NULL;
    const cumo_layout *wider = cumo_layout_dense(call, job->shape, 0);
    return wider ? cumo_layout_stretch(call, array->layout, wider) : NULL;
}

static bool
list_positions(cumo_call *call, void *argument)
{
    const listing *job = argument;
    const cumo_layout *layout = layout_to_list(call, job);
    if (!layout) return false;
    for (int i = 0; i < layout->rank; i++) {
        const cumo_index *index = layout->axes[i].index;
        if (index && !(cumo_call_claim(call, &index->table->claim) && cumo_storage_read(call, index->table, CUMO_HOST)))
            return false;
    }
    return cumo_rb_list_positions(layout, 0, job->count, job->positions);
}

static int64_t *
positions_of(const cumo_objects *objects, const int *order, const cumo_shape *shape, cumo_rb_bytes *room)
{
    int64_t count = shape ? cumo_objects_count(shape) : objects->size;
    listing job = {objects, order, shape, count, cumo_rb_bytes_start(room, CUMO_INT64, count)};
    cumo_rb_run(list_positions, &job);
    return job.positions;
}

const int64_t *
cumo_objects_positions(const cumo_objects *objects, const int *order, cumo_rb_bytes *room)
{
    return positions_of(objects, order, NULL, room);
}

static cumo_items
gather(const cumo_objects *objects, const int *order, const cumo_shape *shape)
{
    cumo_rb_bytes room;
    int64_t size = shape ? cumo_objects_count(shape) : objects->size;
    VALUE list = rb_ary_new_capa(size);
    int64_t *positions = positions_of(objects, order, shape, &room);

    /* Each object takes the place of its position. The collector does not look there, but nothing allocates. */
    const VALUE *cells = RARRAY_CONST_PTR(objects->cells);
    if (size > 0 && !cumo_objects_are_allocated(objects)) cumo_objects_raise_freed();
    for (int64_t i = 0; i < size; i++) positions[i] = (int64_t)cells[positions[i]];
    rb_ary_cat(list, (const VALUE *)positions, size);
    cumo_rb_bytes_end(&room);
    return cumo_items_of_list(list);
}

cumo_items
cumo_objects_read(const cumo_objects *objects, const int *order)
{
    cumo_objects_check_readable(objects);
    if (order || !objects->is_dense) return gather(objects, order, NULL);
    return (cumo_items){.source = objects->cells, .first = objects->offset};
}

cumo_items
cumo_objects_read_broadcast(const cumo_objects *objects, const cumo_shape *shape)
{
    if (objects->size == cumo_objects_count(shape)) return cumo_objects_read(objects, NULL);
    if (objects->size == 1) return cumo_items_of_one(cumo_item(cumo_objects_read(objects, NULL), 0));
    cumo_objects_check_readable(objects);
    return gather(objects, NULL, shape);
}

VALUE
cumo_items_append(VALUE list, cumo_items items, int64_t first, int64_t count)
{
    VALUE some[OBJECTS_AT_ONCE];
    if (count <= 0) return list;
    if (!items.repeats) {
        cumo_item(items, first + count - 1);
        rb_ary_cat(list, RARRAY_CONST_PTR(items.source) + items.first + first, count);
        RB_GC_GUARD(items.source);
        return list;
    }
    for (int64_t i = 0; i < cumo_min(count, OBJECTS_AT_ONCE); i++) some[i] = items.source;
    for (; count > 0; count -= OBJECTS_AT_ONCE) rb_ary_cat(list, some, cumo_min(count, OBJECTS_AT_ONCE));
    return list;
}

void
cumo_objects_allocate_cells(VALUE self, const cumo_objects *objects)
{
    cumo_objects_check_writable(self);
    if (!cumo_objects_are_allocated(objects)) rb_ary_resize(objects->cells, objects->capacity);
}

void
cumo_objects_write_cell(VALUE self, const cumo_objects *objects, int64_t position, VALUE object)
{
    cumo_objects_allocate_cells(self, objects);
    rb_ary_store(objects->cells, position, object);
}

/* Nothing here allocates or runs Ruby code, so the cells stay where they are. */
static void
put(const cumo_objects *objects, VALUE *cells, const int64_t *positions, cumo_items items)
{
    VALUE list = objects->cells;
    const VALUE *values = items.repeats ? NULL : RARRAY_CONST_PTR(items.source) + items.first;
    int64_t size = objects->size;
    if (positions) {
        for (int64_t i = 0; i < size; i++) RB_OBJ_WRITE(list, &cells[positions[i]], values ? values[i] : items.source);
        return;
    }
    cells += objects->offset;
    if (values) {
        for (int64_t i = 0; i < size; i++) RB_OBJ_WRITE(list, &cells[i], values[i]);
        return;
    }
    for (int64_t i = 0; i < size; i++) cells[i] = items.source;
    RB_OBJ_WRITTEN(list, Qundef, items.source);
}

void
cumo_objects_write(VALUE self, const cumo_objects *objects, const int *order, cumo_items items)
{
    cumo_objects_check_writable(self);
    if (objects->size == 0) return;
    if (items.source == objects->cells)
        items = cumo_items_of_list(cumo_items_append(rb_ary_new_capa(objects->size), items, 0, objects->size));
    cumo_rb_bytes room = {.string = Qnil};
    const int64_t *positions = order || !objects->is_dense ? positions_of(objects, order, NULL, &room) : NULL;
    cumo_objects_check_writable(self);
    cumo_item(items, objects->size - 1);
    if (!positions && !items.repeats && objects->size == objects->capacity) {
        /* Ruby's own copy tells the collector once, rather than for each object. */
        cumo_items_append(rb_ary_resize(objects->cells, 0), items, 0, objects->size);
        return;
    }
    cumo_objects_allocate_cells(self, objects);
    rb_ary_modify(objects->cells);
    if (!items.repeats) RARRAY_CONST_PTR(items.source);
    RARRAY_PTR_USE(objects->cells, cells, put(objects, cells, positions, items));
    RB_GC_GUARD(items.source);
    cumo_rb_bytes_end(&room);
}
