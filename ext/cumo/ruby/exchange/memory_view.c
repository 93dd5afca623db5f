/* Ruby's MemoryView, both ways. It describes host memory only. */
#include "ruby/exchange/exchange.h"

#include <ruby/memory_view.h>
#include <stdlib.h>
#include <string.h>

#include "backend/jobs/stream_job.h"

/* The flags include one another, so these are the bits that tell them apart. */
#define ASKS_STRIDES (RUBY_MEMORY_VIEW_STRIDES & ~RUBY_MEMORY_VIEW_MULTI_DIMENSIONAL)
#define ASKS_ROWS (RUBY_MEMORY_VIEW_ROW_MAJOR & ~RUBY_MEMORY_VIEW_STRIDES)
#define ASKS_COLUMNS (RUBY_MEMORY_VIEW_COLUMN_MAJOR & ~RUBY_MEMORY_VIEW_STRIDES)

_Static_assert(sizeof(ssize_t) == sizeof(int64_t), "a view points at an export's shape");

/* There is none for Bit and the halves. */
static const char *const formats[CUMO_DTYPE_COUNT] = {
    [CUMO_INT8] = "c",   [CUMO_INT16] = "s",  [CUMO_INT32] = "l",     [CUMO_INT64] = "q",
    [CUMO_UINT8] = "C",  [CUMO_UINT16] = "S", [CUMO_UINT32] = "L",    [CUMO_UINT64] = "Q",
    [CUMO_SFLOAT] = "f", [CUMO_DFLOAT] = "d", [CUMO_SCOMPLEX] = "ff", [CUMO_DCOMPLEX] = "dd",
};

static bool
is_available(VALUE array)
{
    return cumo_rb_is_array(array) && cumo_rb_handle_of(array)->array && formats[cumo_rb_handle_of(array)->dtype];
}

static bool
is_column_major(const cumo_layout *layout)
{
    int64_t stride = 1;
    for (int i = 0; i < layout->rank && layout->size > 0; stride *= layout->axes[i++].extent) {
        if (layout->axes[i].extent > 1 && layout->axes[i].stride != stride) return false;
    }
    return !cumo_layout_has_index(layout);
}

/* The protocol refuses by answering false. A copy is read-only, since what was written to it would be lost. */
static bool
get_view(VALUE array, rb_memory_view_t *view, int flags)
{
    if (!is_available(array)) return false;
    bool writes = flags & RUBY_MEMORY_VIEW_WRITABLE;
    bool by_columns = flags & ASKS_COLUMNS && is_column_major(cumo_rb_layout(array));
    if (flags & ASKS_COLUMNS && !by_columns && !(flags & ASKS_ROWS)) return false;
    cumo_export_terms terms = {.side = CUMO_ON_HOST,
                               .copying = writes ? CUMO_COPY_NEVER : CUMO_COPY_IF_NEEDED,
                               .is_dense = !by_columns && (flags & ASKS_ROWS || !(flags & ASKS_STRIDES)),
                               .is_readonly = !writes && cumo_rb_is_frozen(array),
                               .fills = writes,
                               .other_stream = CUMO_NO_STREAM,
                               .bytes = sizeof(cumo_export)};
    cumo_export *export = cumo_rb_export_if_possible(array, &terms);
    if (!export) return false;

    int rank = export->shape.rank;
    ssize_t size = (ssize_t)cumo_dtype_size(export->dtype);
    ssize_t *shape = (ssize_t *)export->shape.extents;
    ssize_t *strides = (ssize_t *)export->strides;
    for (int i = 0; i < rank; i++) strides[i] *= size;
    if (by_columns && !export->is_copy) rb_memory_view_fill_contiguous_strides(rank, size, shape, false, strides);
    *view = (rb_memory_view_t){.obj = array,
                               .data = export->data,
                               .byte_size = export->size * size,
                               .readonly = terms.is_readonly || export->is_copy,
                               .format = formats[export->dtype],
                               .item_size = size,
                               .ndim = rank,
                               .shape = shape,
                               .strides = strides,
                               .private_data = export};
    if (flags & ASKS_ROWS || !by_columns || rb_memory_view_is_column_major_contiguous(view)) return true;
    cumo_export_release(export); /* It had to be copied, and copies go by rows. */
    return false;
}

static bool
release_view(VALUE array, rb_memory_view_t *view)
{
    cumo_export_release(view->private_data);
    return true;
}

typedef struct {
    cumo_lender lender;
    rb_memory_view_t view;
} held_view;

static void
let_go(cumo_lender *lender)
{
    rb_memory_view_release(&((held_view *)lender)->view);
    free(lender);
}

static bool
find_dtype(const rb_memory_view_item_component_t *component, cumo_dtype *dtype)
{
    cumo_kind kind = CUMO_KIND_UNSIGNED;
    if (strchr("csilqj", component->format)) kind = CUMO_KIND_SIGNED;
    if (strchr("fdeEgG", component->format)) kind = CUMO_KIND_FLOAT;
    for (*dtype = 0; *dtype < CUMO_DTYPE_COUNT; ++*dtype) {
        if (cumo_dtype_kind(*dtype) == kind && cumo_dtype_size(*dtype) == component->size) return true;
    }
    return false;
}

/* Finds the dtype of an item's numbers, and returns how many it has. */
static int64_t
read_format(rb_memory_view_t *view, cumo_dtype *dtype)
{
    *dtype = CUMO_UINT8;
    if (!view->format) return view->item_size;
    rb_memory_view_prepare_item_desc(view);
    size_t bytes = 0;
    for (size_t i = 0; i < view->item_desc.length; i++) {
        const rb_memory_view_item_component_t *component = &view->item_desc.components[i];
        cumo_dtype own;
        if (component->size > 1 && !component->little_endian_p)
            rb_raise(rb_eTypeError, "the MemoryView's format \"%s\" is big-endian", view->format);
        if (!find_dtype(component, &own) || (i > 0 && own != *dtype) || component->offset != bytes) {
            bytes = 0;
            break;
        }
        *dtype = own;
        bytes += component->size * component->repeat;
    }
    if (bytes == 0 || bytes > (size_t)view->item_size) {
        rb_raise(rb_eTypeError, "Cumo has no dtype for the MemoryView's format \"%s\" with items of %zd bytes",
                 view->format, view->item_size);
    }
    return (int64_t)(bytes / cumo_dtype_size(*dtype));
}

static void
read_view(rb_memory_view_t *view, cumo_import *import)
{
    if (view->ndim < 0 || view->ndim > CUMO_MAX_RANK)
        rb_raise(rb_eArgError, "the MemoryView has %zd dimensions, where the limit is %d", view->ndim, CUMO_MAX_RANK);
    if (view->item_size < 1 || (view->ndim > 1 && !view->shape))
        rb_raise(rb_eArgError, "the MemoryView lacks its shape or its item size");
    int64_t parts = read_format(view, &import->dtype);
    int rank = (int)view->ndim;
    uint64_t stride = (uint64_t)view->item_size;
    for (int i = rank - 1; i >= 0; stride *= (uint64_t)import->shape.extents[i--]) {
        if (view->sub_offsets && view->sub_offsets[i] >= 0)
            rb_raise(rb_eArgError, "the MemoryView is an array of pointers, which no strides describe");
        import->shape.extents[i] = view->shape ? view->shape[i] : view->byte_size / view->item_size;
        import->strides[i] = view->strides ? view->strides[i] : (int64_t)stride;
    }
    if (!view->strides && stride > (uint64_t)view->byte_size)
        rb_raise(rb_eArgError, "the MemoryView's shape needs more than its %zd bytes", view->byte_size);

    if (parts == 2 && cumo_dtype_kind(import->dtype) == CUMO_KIND_FLOAT) {
        import->dtype = import->dtype == CUMO_SFLOAT ? CUMO_SCOMPLEX : CUMO_DCOMPLEX;
    } else if (parts > 1) {
        if (rank == CUMO_MAX_RANK) rb_raise(rb_eArgError, "the MemoryView's items need one dimension too many");
        import->shape.extents[rank] = parts;
        import->strides[rank++] = (int64_t)cumo_dtype_size(import->dtype);
    }
    import->shape.rank = rank;
    import->has_strides = true;
    import->data = view->data;
    import->is_readonly = view->readonly;
}

typedef struct {
    VALUE source;
    bool is_held;
    cumo_import import;
} import_job;

/* Some producers refuse every flag that they do not know. */
static VALUE
run_import(VALUE argument)
{
    static const int readable = RUBY_MEMORY_VIEW_FORMAT | RUBY_MEMORY_VIEW_STRIDES;
    import_job *job = (import_job *)argument;
    rb_memory_view_t *view = &((held_view *)job->import.lender)->view;
    /* Ruby 3.1 crashes when it looks for the view of a plain BasicObject. */
    job->is_held =
        CLASS_OF(job->source) != rb_cBasicObject && (rb_memory_view_get(job->source, view, readable) ||
                                                     rb_memory_view_get(job->source, view, RUBY_MEMORY_VIEW_SIMPLE));
    if (!job->is_held) rb_raise(rb_eTypeError, "this %" PRIsVALUE " gives no MemoryView", rb_obj_class(job->source));
    read_view(view, &job->import);
    return cumo_rb_import_memory(&job->import);
}

static VALUE
let_go_unless_taken(VALUE argument)
{
    const import_job *job = (import_job *)argument;
    if (job->import.lender && job->is_held) {
        let_go(job->import.lender);
    } else {
        free(job->import.lender);
    }
    return Qnil;
}

static VALUE
import_view(VALUE self, VALUE source, VALUE copy)
{
    import_job job = {.source = source, .import = {.stream = CUMO_NO_STREAM, .copying = cumo_rb_to_copying(copy)}};
    held_view *held = calloc(1, sizeof *held);
    if (!held) rb_memerror();
    held->lender.release = let_go;
    job.import.lender = &held->lender;
    return rb_ensure(run_import, (VALUE)&job, let_go_unless_taken, (VALUE)&job);
}

void
cumo_rb_init_memory_view(void)
{
    static const rb_memory_view_entry_t entry = {get_view, release_view, is_available};
    rb_memory_view_register(cumo_rb_narray, &entry);
    rb_define_private_method(rb_singleton_class(cumo_rb_module), "import_memory_view", import_view, 2);
}
