/* Reads and releases what another library hands over. lib/cumo/data_frame/importer.rb checks the structs. */
#include "ruby/exchange/arrow.h"

#include <dlfcn.h>

#include "ops/exchange/transfer.h"

void *
cumo_rb_arrow_pointer(VALUE address)
{
    void *pointer = (void *)(uintptr_t)NUM2ULL(address);
    if (!pointer) rb_raise(rb_eArgError, "the Arrow data has a null pointer where it needs memory");
    return pointer;
}

static VALUE
read_bytes(VALUE self, VALUE address, VALUE count)
{
    return rb_str_new(cumo_rb_arrow_pointer(address), NUM2LONG(count));
}

static VALUE
read_text(VALUE self, VALUE address)
{
    return rb_utf8_str_new_cstr(cumo_rb_arrow_pointer(address));
}

typedef struct {
    cumo_dtype dtype;
    const void *bytes;
    int64_t count;
} elements;

static cumo_array *
make_copy(cumo_call *call, void *argument)
{
    const elements *source = argument;
    return cumo_from_bytes(call, source->dtype, &(cumo_shape){1, {source->count}}, source->bytes);
}

static VALUE
read_array(VALUE self, VALUE klass, VALUE address, VALUE count)
{
    return cumo_rb_make(make_copy, &(elements){cumo_rb_to_dtype(klass), cumo_rb_arrow_pointer(address), NUM2LL(count)});
}

/* Yields the address of a cleared struct of any of the three kinds. */
static VALUE
with_struct(VALUE self)
{
    union {
        cumo_arrow_array array;
        cumo_arrow_schema schema;
        cumo_arrow_stream stream;
    } room = {0};
    return rb_yield(ULL2NUM((uintptr_t)&room));
}

/* The pointer is cleared here too, in case the producer forgets. */
#define DEFINE_RELEASE(kind)                                      \
    static VALUE release_##kind(VALUE self, VALUE address)        \
    {                                                             \
        cumo_arrow_##kind *held = cumo_rb_arrow_pointer(address); \
        if (held->release) held->release(held);                   \
        held->release = NULL;                                     \
        return Qnil;                                              \
    }

DEFINE_RELEASE(schema)
DEFINE_RELEASE(array)
DEFINE_RELEASE(stream)

static void *
loaded_function(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    if (!function) rb_raise(rb_eLoadError, "this red-arrow lacks %s: version 9 or later is needed", name);
    return function;
}

/* Moves the stream of an Arrow::RecordBatchReader into a struct. Its own `export` cannot serve, because Ruby's binding
 * to GObject cuts the address to 32 bits. */
static VALUE
export_reader(VALUE self, VALUE reader, VALUE address)
{
    void *(*unwrap)(VALUE) = loaded_function("rbgobj_instance_from_ruby_object");
    cumo_arrow_stream *(*export)(void *, void **error) = loaded_function("garrow_record_batch_reader_export");
    void (*free_struct)(void *) = loaded_function("g_free");
    cumo_arrow_stream *target = cumo_rb_arrow_pointer(address);
    cumo_arrow_stream *stream = export(unwrap(reader), NULL);
    if (!stream) rb_raise(rb_eTypeError, "red-arrow cannot export this table");
    *target = *stream;
    free_struct(stream);
    return Qnil;
}

static cumo_arrow_stream *
open_stream(VALUE address)
{
    cumo_arrow_stream *stream = cumo_rb_arrow_pointer(address);
    if (!stream->release) rb_raise(rb_eArgError, "the ArrowArrayStream is already released");
    if (!stream->get_schema || !stream->get_next) rb_raise(rb_eArgError, "the ArrowArrayStream lacks a callback");
    return stream;
}

static VALUE
check_stream(cumo_arrow_stream *stream, int status)
{
    if (status == 0) return Qnil;
    const char *cause = stream->get_last_error ? stream->get_last_error(stream) : NULL;
    rb_raise(rb_eIOError, "the Arrow stream failed: %s", cause ? cause : strerror(status));
}

static VALUE
fetch_schema(VALUE self, VALUE address, VALUE target)
{
    cumo_arrow_stream *stream = open_stream(address);
    return check_stream(stream, stream->get_schema(stream, cumo_rb_arrow_pointer(target)));
}

/* At the stream's end, the target is left released. */
static VALUE
fetch_array(VALUE self, VALUE address, VALUE target)
{
    cumo_arrow_stream *stream = open_stream(address);
    return check_stream(stream, stream->get_next(stream, cumo_rb_arrow_pointer(target)));
}

void
cumo_rb_init_arrow(void)
{
    VALUE memory = cumo_rb_define_private_module("ArrowMemory");
    rb_define_singleton_method(memory, "read_bytes", read_bytes, 2);
    rb_define_singleton_method(memory, "read_text", read_text, 1);
    rb_define_singleton_method(memory, "read_array", read_array, 3);
    rb_define_singleton_method(memory, "with_struct", with_struct, 0);
    rb_define_singleton_method(memory, "release_schema", release_schema, 1);
    rb_define_singleton_method(memory, "release_array", release_array, 1);
    rb_define_singleton_method(memory, "release_stream", release_stream, 1);
    rb_define_singleton_method(memory, "export_reader", export_reader, 2);
    rb_define_singleton_method(memory, "fetch_schema", fetch_schema, 2);
    rb_define_singleton_method(memory, "fetch_array", fetch_array, 2);
    cumo_rb_init_arrow_export(memory);
    cumo_rb_init_arrow_strings(memory);
    cumo_rb_init_frame(cumo_rb_define_private_module("FrameRoutines"));
}
