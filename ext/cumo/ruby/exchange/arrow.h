/* Apache Arrow's C Data Interface and C Stream Interface, whose layouts the format fixes for ever, and the private
 * modules under lib/cumo/data_frame. */
#ifndef CUMO_RUBY_ARROW_H
#define CUMO_RUBY_ARROW_H
#include "ruby/binding.h"

/* A struct whose `release` is NULL holds nothing. Any other must be released once, which clears it. */
typedef struct cumo_arrow_schema {
    const char *format, *name, *metadata;
    int64_t flags, child_count;
    struct cumo_arrow_schema **children, *dictionary;
    void (*release)(struct cumo_arrow_schema *);
    void *private_data;
} cumo_arrow_schema;

typedef struct cumo_arrow_array {
    int64_t length, null_count, offset, buffer_count, child_count;
    const void **buffers;
    struct cumo_arrow_array **children, *dictionary;
    void (*release)(struct cumo_arrow_array *);
    void *private_data;
} cumo_arrow_array;

typedef struct cumo_arrow_stream {
    int (*get_schema)(struct cumo_arrow_stream *, cumo_arrow_schema *out);
    int (*get_next)(struct cumo_arrow_stream *, cumo_arrow_array *out);
    const char *(*get_last_error)(struct cumo_arrow_stream *);
    void (*release)(struct cumo_arrow_stream *);
    void *private_data;
} cumo_arrow_stream;

/* Raises on a null pointer. */
void *cumo_rb_arrow_pointer(VALUE address);

void cumo_rb_init_arrow_export(VALUE memory);
void cumo_rb_init_arrow_strings(VALUE memory);
void cumo_rb_init_frame(VALUE routines);

#endif
