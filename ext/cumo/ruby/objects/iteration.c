/* The loops of an RObject's each and map. Each element is read just before it is yielded. */
#include "ruby/arrays/iteration.h"

#include "ruby/objects/objects.h"

typedef enum { DROPS_RESULTS, COLLECTS_RESULTS, WRITES_RESULTS } purpose;

static VALUE
walk(VALUE self, VALUE adds_coordinates, purpose purpose)
{
    cumo_objects objects = cumo_objects_of(self);
    cumo_objects_check_readable(&objects);
    cumo_rb_bytes room;
    cumo_rb_yielder yielder;
    cumo_results results;
    const int64_t *positions = objects.is_dense ? NULL : cumo_objects_positions(&objects, NULL, &room);
    cumo_rb_yielder_start(&yielder, &objects.shape, adds_coordinates);
    if (purpose == COLLECTS_RESULTS) cumo_results_start(&results, objects.size);
    for (int64_t i = 0; i < objects.size; i++) {
        int64_t position = positions ? positions[i] : objects.offset + i;
        VALUE result = cumo_rb_yield_next(&yielder, cumo_cell(objects.cells, position));
        if (purpose == COLLECTS_RESULTS) cumo_results_add(&results, result);
        if (purpose == WRITES_RESULTS) cumo_objects_write_cell(self, &objects, position, result);
    }
    if (positions) cumo_rb_bytes_end(&room);
    return purpose == COLLECTS_RESULTS ? cumo_objects_new(&objects.shape, cumo_results_list(&results)) : self;
}

static VALUE
visit_elements(VALUE self, VALUE adds_coordinates)
{
    return walk(self, adds_coordinates, DROPS_RESULTS);
}

static VALUE
map_elements(VALUE self, VALUE adds_coordinates)
{
    return walk(self, adds_coordinates, cumo_objects_handle_of(self)->inplace ? WRITES_RESULTS : COLLECTS_RESULTS);
}

void
cumo_objects_init_iteration(void)
{
    rb_define_private_method(cumo_rb_robject, "visit_elements", visit_elements, 1);
    rb_define_private_method(cumo_rb_robject, "map_elements", map_elements, 1);
}
