/* Room for packed elements that Ruby code produces one by one. */
#include "ops/exchange/transfer.h"
#include "ruby/binding.h"

/* A String holds the larger ones, since the collector would search a buffer from ALLOCV for references. */
void *
cumo_rb_bytes_start(cumo_rb_bytes *room, cumo_dtype dtype, int64_t count)
{
    size_t length = cumo_dtype_bytes(dtype, count);
    room->string = length > sizeof room->few ? rb_str_tmp_new((long)length) : Qnil;
    void *bytes = NIL_P(room->string) ? (void *)room->few : RSTRING_PTR(room->string);
    if (dtype == CUMO_BIT) memset(bytes, 0, length);
    return bytes;
}

void
cumo_rb_bytes_end(cumo_rb_bytes *room)
{
    if (!NIL_P(room->string)) rb_str_resize(room->string, 0);
}

typedef struct {
    cumo_dtype dtype;
    const cumo_shape *shape;
    const void *bytes;
} upload;

static cumo_array *
make_from_bytes(cumo_call *call, void *argument)
{
    const upload *job = argument;
    return cumo_from_bytes(call, job->dtype, job->shape, job->bytes);
}

VALUE
cumo_rb_from_bytes(cumo_dtype dtype, const cumo_shape *shape, const void *bytes)
{
    return cumo_rb_make(make_from_bytes, &(upload){dtype, shape, bytes});
}
