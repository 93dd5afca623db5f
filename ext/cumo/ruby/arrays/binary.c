/* Arrays as binary strings: row-major, in the host's byte order, with Bit packed from the low bit up. */
#include "ops/exchange/transfer.h"
#include "ops/routines/join.h"
#include "ruby/binding.h"

#define FEW_BYTES 1024

typedef struct {
    VALUE self;
    int64_t size;
    char *bytes;
} export_job;

static bool
export_bytes(cumo_call *call, void *argument)
{
    const export_job *job = argument;
    cumo_array *array = cumo_rb_use(call, job->self);
    if (!array) return false;
    if (array->layout->size != job->size)
        return cumo_fail(call, CUMO_ERROR_RUNTIME, "the array changed size while it was read");
    return cumo_to_bytes(call, array, array->dtype, job->bytes);
}

VALUE
cumo_rb_to_binary(VALUE self)
{
    int64_t size = cumo_rb_layout(self)->size;
    VALUE string = rb_str_new(NULL, (long)cumo_dtype_bytes(cumo_rb_handle_of(self)->dtype, size));
    cumo_advise_huge_pages(RSTRING_PTR(string), (size_t)RSTRING_LEN(string));
    cumo_rb_run(export_bytes, &(export_job){self, size, RSTRING_PTR(string)});
    return RB_GC_GUARD(string);
}

typedef struct {
    cumo_dtype dtype;
    cumo_shape shape;
    const char *bytes;
    size_t length;
} import_job;

static cumo_array *
import_bytes(cumo_call *call, void *argument)
{
    const import_job *job = argument;
    cumo_layout *layout = cumo_layout_dense(call, &job->shape, 0);
    if (!layout) return NULL;
    size_t needed = cumo_dtype_bytes(job->dtype, layout->size);
    if (needed > job->length) {
        return cumo_fail_null(call, CUMO_ERROR_ARGUMENT, "%s of shape %s needs %zu bytes, and the string has %zu",
                              cumo_dtypes[job->dtype].name, cumo_layout_describe(layout).text, needed, job->length);
    }
    return cumo_from_bytes(call, job->dtype, &job->shape, job->bytes);
}

/* Another thread may change the string meanwhile. A frozen copy shares the bytes and keeps them, but costs an object.
 */
static VALUE
import(VALUE string, long offset, import_job *job)
{
    char few_bytes[FEW_BYTES];
    bool is_short = RSTRING_LEN(string) <= FEW_BYTES;
    VALUE frozen = is_short ? string : rb_str_new_frozen(string);
    if (offset < 0 || offset > RSTRING_LEN(frozen)) {
        rb_raise(rb_eArgError, "offset %ld is outside a string of %ld bytes", offset, RSTRING_LEN(frozen));
    }
    job->bytes = RSTRING_PTR(frozen) + offset;
    job->length = (size_t)(RSTRING_LEN(frozen) - offset);
    if (is_short) job->bytes = memcpy(few_bytes, job->bytes, job->length);
    VALUE array = cumo_rb_make(import_bytes, job);
    RB_GC_GUARD(frozen);
    return array;
}

static VALUE
from_binary(int argc, VALUE *argv, VALUE klass)
{
    import_job job;
    rb_check_arity(argc, 1, 2);
    if (!cumo_rb_class_dtype(klass, &job.dtype))
        rb_raise(rb_eTypeError, "from_binary needs a dtype such as Cumo::DFloat");
    VALUE string = argv[0];
    StringValue(string);
    job.shape.rank = 1;
    job.shape.extents[0] = RSTRING_LEN(string) * 8 / cumo_dtypes[job.dtype].stored_bits;
    if (argc == 2 && !NIL_P(argv[1])) {
        job.shape = cumo_rb_to_shape(1, &argv[1]);
    } else if (job.shape.extents[0] == 0 && RSTRING_LEN(string) > 0) {
        rb_raise(rb_eArgError, "%ld bytes are too few for one %s", RSTRING_LEN(string), cumo_dtypes[job.dtype].name);
    }
    return import(string, 0, &job);
}

static VALUE
store_binary(int argc, VALUE *argv, VALUE self)
{
    rb_check_arity(argc, 1, 2);
    VALUE string = argv[0];
    StringValue(string);
    long offset = argc == 2 ? NUM2LONG(argv[1]) : 0;
    import_job job = {.dtype = cumo_rb_handle_of(self)->dtype, .shape = cumo_layout_shape(cumo_rb_layout(self))};
    size_t length = cumo_dtype_bytes(job.dtype, cumo_rb_layout(self)->size);
    cumo_rb_store_data(self, import(string, offset, &job));
    return SIZET2NUM(length);
}

typedef struct {
    VALUE self;
    cumo_dtype dtype;
} reinterpretation;

static cumo_array *
make_reinterpreted(cumo_call *call, void *argument)
{
    const reinterpretation *job = argument;
    cumo_array *array = cumo_rb_use(call, job->self);
    return array ? cumo_reinterpret(call, array, job->dtype) : NULL;
}

static VALUE
bytes_as(VALUE self, VALUE klass)
{
    reinterpretation job = {.self = self};
    if (!cumo_rb_class_dtype(klass, &job.dtype)) rb_raise(rb_eTypeError, "%+" PRIsVALUE " is no dtype", klass);
    return cumo_rb_make(make_reinterpreted, &job);
}

static cumo_array *
make_blank(cumo_call *call, void *argument)
{
    const import_job *job = argument;
    return cumo_blank(call, job->dtype, &job->shape);
}

static VALUE
blank(VALUE klass, VALUE shape)
{
    return cumo_rb_make(make_blank, &(import_job){cumo_rb_to_dtype(klass), .shape = cumo_rb_to_shape(1, &shape)});
}

typedef struct {
    VALUE self;
    size_t start;
    const char *bytes; /* NULL for a file. */
    cumo_file_read range;
} fill_job;

static bool
fill_blank(cumo_call *call, void *argument)
{
    const fill_job *job = argument;
    cumo_array *array = cumo_rb_use_writable(call, job->self);
    if (!array) return false;
    return job->bytes ? cumo_fill_from_bytes(call, array, job->start, job->bytes, job->range.bytes)
                      : cumo_fill_from_file(call, array, job->start, job->range);
}

/* No other thread may know the string. */
static VALUE
fill_from_string(VALUE self, VALUE start, VALUE string)
{
    fill_job job = {.self = self, .start = NUM2SIZET(start)};
    job.bytes = StringValuePtr(string);
    job.range.bytes = (size_t)RSTRING_LEN(string);
    cumo_rb_run(fill_blank, &job);
    RB_GC_GUARD(string);
    return Qnil;
}

/* False if the file ends first. */
static VALUE
fill_from_file(VALUE self, VALUE start, VALUE descriptor, VALUE offset, VALUE bytes)
{
    atomic_int failure = 0;
    cumo_file_read range = {NUM2INT(descriptor), NUM2LL(offset), NUM2SIZET(bytes), .failure = &failure};
    cumo_rb_run(fill_blank, &(fill_job){self, NUM2SIZET(start), .range = range});
    if (failure > 0) rb_syserr_fail(failure, "pread");
    return failure == 0 ? Qtrue : Qfalse;
}

void
cumo_rb_init_binary(void)
{
    rb_define_singleton_method(cumo_rb_narray, "from_binary", from_binary, -1);
    rb_define_method(cumo_rb_narray, "to_binary", cumo_rb_to_binary, 0);
    rb_define_method(cumo_rb_narray, "store_binary", store_binary, -1);
    rb_define_private_method(cumo_rb_narray, "bytes_as", bytes_as, 1);
    rb_define_private_method(rb_singleton_class(cumo_rb_narray), "blank", blank, 1);
    rb_define_private_method(cumo_rb_narray, "fill_from_string", fill_from_string, 2);
    rb_define_private_method(cumo_rb_narray, "fill_from_file", fill_from_file, 4);
}
