/* RObject, the array of Ruby objects. An object's operator may free, reshape or write any array. So a method works on
 * its own copy of an array's description, and checks each position against the cells as they are at that moment. */
#ifndef CUMO_OBJECTS_H
#define CUMO_OBJECTS_H
#include "ruby/binding.h"

typedef struct {
    VALUE cells;      /* A Ruby Array that views share. It is empty while they are unallocated. */
    int64_t capacity; /* Its length otherwise. */

    /* An unallocated Int64 whose layout says which cell each element has, so that the engine does all the indexing.
     * It never changes. An array that owns its cells has nil here until it is first indexed. */
    VALUE places;
    bool is_dense;
    int64_t offset, size;
    cumo_shape shape;
} cumo_objects;

typedef struct {
    cumo_objects objects;
    VALUE base; /* As in cumo_rb_handle. */
    bool inplace;
} cumo_objects_handle;

/* array.c. The first raises unless the value is an initialised RObject. */
cumo_objects_handle *cumo_objects_handle_of(VALUE self);
void cumo_objects_check_writable(VALUE self);
VALUE cumo_objects_places(VALUE self);

/* A new RObject that takes over a list of all its elements. */
VALUE cumo_objects_new(const cumo_shape *shape, VALUE cells);

/* The view whose places an Int64's method gives. */
VALUE cumo_objects_view(VALUE self, ID method, int argc, const VALUE *argv);

static inline cumo_objects
cumo_objects_of(VALUE self)
{
    return cumo_objects_handle_of(self)->objects;
}

static inline bool
cumo_objects_are_allocated(const cumo_objects *objects)
{
    return RARRAY_LEN(objects->cells) == objects->capacity;
}

/* Objects in a row: those of a Ruby Array from `first` on, or else one object again and again. */
typedef struct {
    VALUE source;
    int64_t first;
    bool repeats;
} cumo_items;

static inline cumo_items
cumo_items_of_list(VALUE list)
{
    return (cumo_items){.source = list};
}

static inline cumo_items
cumo_items_of_one(VALUE object)
{
    return (cumo_items){.source = object, .repeats = true};
}

NORETURN(void cumo_objects_raise_freed(void));

static inline VALUE
cumo_cell(VALUE cells, int64_t position)
{
    if ((uint64_t)position >= (uint64_t)RARRAY_LEN(cells)) cumo_objects_raise_freed();
    return RARRAY_AREF(cells, position);
}

static inline VALUE
cumo_item(cumo_items items, int64_t i)
{
    return items.repeats ? items.source : cumo_cell(items.source, items.first + i);
}

/* For loops that may call no method, which would otherwise let interrupts through. */
static inline void
cumo_objects_poll(int64_t i)
{
    if ((i & 0xFFFF) == 0xFFFF) rb_thread_check_ints();
}

/* A Ruby Array in the making. Objects wait on the stack, where the collector sees them, and are added many at a time.
 */
typedef struct {
    VALUE list;
    int waiting;
    VALUE objects[64];
} cumo_results;

static inline void
cumo_results_start(cumo_results *results, int64_t count)
{
    results->list = rb_ary_new_capa(count);
    results->waiting = 0;
}

static inline VALUE
cumo_results_list(cumo_results *results)
{
    rb_ary_cat(results->list, results->objects, results->waiting);
    results->waiting = 0;
    return results->list;
}

static inline void
cumo_results_add(cumo_results *results, VALUE object)
{
    results->objects[results->waiting++] = object;
    if (results->waiting < (int)(sizeof results->objects / sizeof object)) return;
    cumo_results_list(results);
    rb_thread_check_ints();
}

/* access.c. Where there is an `order`, it permutes the axes first. It may be NULL. */
int64_t cumo_objects_count(const cumo_shape *shape);
bool cumo_objects_same_shape(const cumo_shape *a, const cumo_shape *b);
void cumo_objects_check_readable(const cumo_objects *objects);

/* Widens `shape` to what both broadcast to, or raises. */
void cumo_objects_broadcast(cumo_shape *shape, const cumo_shape *other);

/* The cell of each element. The caller ends `room`. */
const int64_t *cumo_objects_positions(const cumo_objects *objects, const int *order, cumo_rb_bytes *room);

cumo_items cumo_objects_read(const cumo_objects *objects, const int *order);
cumo_items cumo_objects_read_broadcast(const cumo_objects *objects, const cumo_shape *shape);
void cumo_objects_write(VALUE self, const cumo_objects *objects, const int *order, cumo_items items);
void cumo_objects_write_cell(VALUE self, const cumo_objects *objects, int64_t position, VALUE object);

/* Makes unallocated cells nil. */
void cumo_objects_allocate_cells(VALUE self, const cumo_objects *objects);

/* Adds `count` items, from number `first`, to the end of a Ruby Array, and returns it. */
VALUE cumo_items_append(VALUE list, cumo_items items, int64_t first, int64_t count);

/* literal.c: the objects of nested lists in one flat Array. They are cut or padded to the shape. */
cumo_shape cumo_objects_measure_list(VALUE list);
VALUE cumo_objects_flatten_list(VALUE list, const cumo_shape *shape);

/* convert.c */
VALUE cumo_objects_cast(VALUE value);
VALUE cumo_objects_store(VALUE self, VALUE value);

/* Whether an imported operand has elements, rather than being a single object. */
bool cumo_objects_has_elements(VALUE operand);

/* elementwise.c: self * other, in a new array. */
VALUE cumo_objects_multiply(VALUE self, VALUE other);

void cumo_objects_init_index(void);
void cumo_objects_init_convert(void);
void cumo_objects_init_elementwise(void);
void cumo_objects_init_reductions(void);
void cumo_objects_init_iteration(void);

#endif
