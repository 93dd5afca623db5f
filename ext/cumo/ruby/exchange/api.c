/* The functions behind the installed header. */
#include "include/cumo/api.h"

#include "backend/jobs/stream_job.h"
#include "ruby/exchange/exchange.h"

#define KNOWN_FLAGS (CUMO_API_WRITE | CUMO_API_CONTIGUOUS | CUMO_API_HOST | CUMO_API_DEVICE)

#define API_DTYPE(id, ...) [CUMO_##id] = CUMO_API_##id,
static const int32_t api_dtypes[CUMO_DTYPE_COUNT] = {CUMO_EACH_DTYPE(API_DTYPE)};

typedef struct {
    cumo_export export;
    cumo_api_view view;
} borrowing;

static int
is_array(VALUE object)
{
    return cumo_rb_is_array(object);
}

static const cumo_api_view *
borrow(VALUE array, unsigned flags)
{
    bool writes = flags & CUMO_API_WRITE;
    if (flags & ~KNOWN_FLAGS) rb_raise(rb_eArgError, "unknown flags %#x for borrowing an array", flags & ~KNOWN_FLAGS);
    if (flags & CUMO_API_HOST && flags & CUMO_API_DEVICE)
        rb_raise(rb_eArgError, "cannot borrow an array both on the host and on a device");
    if (!cumo_rb_is_array(array))
        rb_raise(rb_eTypeError, "expected a Cumo array of a numeric dtype, not %" PRIsVALUE, rb_obj_class(array));

    cumo_export_terms terms = {.copying = writes ? CUMO_COPY_NEVER : CUMO_COPY_IF_NEEDED,
                               .is_dense = flags & CUMO_API_CONTIGUOUS,
                               .is_readonly = !writes,
                               .fills = writes,
                               .stays_on_stream = true,
                               .bytes = sizeof(borrowing)};
    if (flags & CUMO_API_HOST) terms.side = CUMO_ON_HOST;
    if (flags & CUMO_API_DEVICE) terms.side = CUMO_ON_DEVICE;
    cumo_export *export = cumo_rb_export(array, &terms);
    cumo_api_view *view = &((borrowing *)export)->view;
    *view = (cumo_api_view){.data = export->data,
                            .stream = export->stream == CUMO_NO_STREAM ? NULL : (void *)export->stream,
                            .device = export->place,
                            .dtype = api_dtypes[export->dtype],
                            .item_size = (int32_t)cumo_dtype_size(export->dtype),
                            .ndim = export->shape.rank,
                            .size = export->size,
                            .shape = export->shape.extents,
                            .strides = export->strides};
    return view;
}

static void
release(const cumo_api_view *view)
{
    if (view) cumo_export_release((cumo_export *)((const char *)view - offsetof(borrowing, view)));
}

static VALUE
c_api(VALUE self, VALUE version)
{
    static const cumo_api api = {CUMO_API_VERSION, is_array, borrow, release};
    if (NUM2INT(version) > CUMO_API_VERSION) {
        rb_raise(rb_eLoadError,
                 "the extension was built for version %d of Cumo's C API, and this Cumo has version %d: "
                 "upgrade Cumo, or build the extension again",
                 NUM2INT(version), CUMO_API_VERSION);
    }
    return ULL2NUM((uintptr_t)&api);
}

void
cumo_rb_init_api(void)
{
    rb_define_private_method(rb_singleton_class(cumo_rb_module), "c_api", c_api, 1);
}
