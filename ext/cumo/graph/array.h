/* An array is a dtype and a layout over a buffer. Views share the buffer, whose
 * storage a write may replace while pending readers keep the old one. */
#ifndef CUMO_ARRAY_H
#define CUMO_ARRAY_H
#include "base/layout.h"
#include "memory/storage.h"

typedef struct {
    cumo_object object;
    cumo_claim claim;
    int64_t count;
    cumo_storage *storage; /* NULL before the first write, and after `free`. */
    uint32_t trace;        /* The number of the trace in which it was made, or 0. */
    bool is_placeholder;   /* It stands for a buffer outside that trace. */
} cumo_buffer;

/* Where the values come from. The last two have no buffer, and serve only as operands. */
typedef enum {
    CUMO_FROM_STORAGE,
    CUMO_FROM_SCALAR,    /* One value, everywhere. */
    CUMO_FROM_POSITIONS, /* Each element is its own position under the layout, as Int64. */
} cumo_source;

typedef struct {
    cumo_object object;
    cumo_source source;
    cumo_dtype dtype;
    cumo_layout *layout;
    cumo_buffer *buffer;
    cumo_value value;
} cumo_array;

/* An array with a buffer of its own and no storage yet. `layout` is compact. */
cumo_array *cumo_array_new(cumo_call *call, cumo_dtype dtype, cumo_layout *layout);

/* An array whose new buffer holds `storage`. */
cumo_array *cumo_array_of_storage(cumo_call *call, cumo_storage *storage, cumo_layout *layout);

cumo_array *cumo_array_view(cumo_call *call, const cumo_array *array, cumo_layout *layout);
cumo_array *cumo_array_of_scalar(cumo_call *call, cumo_scalar scalar);
cumo_array *cumo_array_of_integer(cumo_call *call, cumo_dtype dtype, int64_t value);
cumo_array *cumo_array_of_positions(cumo_call *call, cumo_layout *layout);

/* Claims the array's storage, computed or not, which is valid until the call writes. Fails when it has none. */
cumo_storage *cumo_array_claim(cumo_call *call, const cumo_array *array);

/* The same, and lends it. */
cumo_storage *cumo_array_storage(cumo_call *call, const cumo_array *array);

/* Releases arrays that have long been out of the cache, faster than one by one. */
void cumo_arrays_release(cumo_array *const *arrays, int count);

/* Whether arrays with different buffers may be the same memory, as when it was imported twice. */
bool cumo_arrays_alias(const cumo_array *a, const cumo_array *b);

/* Swaps in other storage, or none. The caller has claimed the buffer. */
void cumo_buffer_attach(cumo_buffer *buffer, cumo_storage *storage);

#endif
