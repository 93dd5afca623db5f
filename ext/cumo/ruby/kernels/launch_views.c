/* What Ruby asks Launcher about a kernel's arguments, to choose the kernel's source and to find it again. */
#include "ruby/kernels/launch_views.h"

#include "ops/launch.h"
#include "ruby/compile/replay.h"
#include "ruby/compile/stand_in.h"

#define VECTOR_BYTES 16

typedef struct {
    VALUE object;
    const cumo_array *array;
} use_job;

static bool
use_in_trace(cumo_call *call, void *given)
{
    use_job *job = given;
    job->array = cumo_rb_use(call, job->object);
    return job->array != NULL;
}

/* The trace keeps its placeholders until it ends. */
const cumo_array *
cumo_rb_array_of(VALUE object)
{
    cumo_rb_layout(object);
    use_job job = {object, cumo_rb_handle_of(object)->array};
    if (cumo_rb_tracing()) cumo_rb_run(use_in_trace, &job);
    return job.array;
}

typedef struct {
    VALUE first, second;
    bool overlap;
} overlap_job;

static bool
find_overlap(cumo_call *call, void *given)
{
    overlap_job *job = given;
    cumo_array *first = cumo_rb_use(call, job->first);
    cumo_array *second = cumo_rb_use(call, job->second);
    if (!first || !second) return false;
    job->overlap = cumo_arrays_alias(first, second);
    return first->buffer != second->buffer || cumo_views_overlap(call, first, second, &job->overlap);
}

bool
cumo_rb_share_elements(VALUE first, VALUE second)
{
    overlap_job job = {first, second, false};
    if (cumo_may_overlap(cumo_rb_array_of(first), cumo_rb_array_of(second))) cumo_rb_run(find_overlap, &job);
    return job.overlap;
}

static bool
find_repeats(cumo_call *call, void *given)
{
    overlap_job *job = given;
    cumo_array *view = cumo_rb_use(call, job->first);
    return view && cumo_view_repeats(call, view, &job->overlap);
}

bool
cumo_rb_repeats_elements(VALUE view)
{
    overlap_job job = {view, view, false};
    const cumo_layout *layout = cumo_rb_array_of(view)->layout;
    if (!layout->dense && layout->size > 0 && !cumo_layout_is_distinct(layout)) cumo_rb_run(find_repeats, &job);
    return job.overlap;
}

static VALUE
launcher_share(VALUE klass, VALUE first, VALUE second)
{
    return cumo_rb_share_elements(first, second) ? Qtrue : Qfalse;
}

static VALUE
launcher_repeats(VALUE klass, VALUE view)
{
    return cumo_rb_repeats_elements(view) ? Qtrue : Qfalse;
}

static VALUE
launcher_copies(VALUE klass, VALUE object)
{
    const cumo_array *array = cumo_rb_array_of(object);
    return array->layout->dense && cumo_has_strides(array) ? Qfalse : Qtrue;
}

static VALUE
launcher_strides(VALUE klass, VALUE object)
{
    const cumo_array *array = cumo_rb_array_of(object);
    if (array->layout->dense || !cumo_has_strides(array)) return Qnil;
    VALUE strides = rb_ary_new_capa(array->layout->rank);
    for (int i = 0; i < array->layout->rank; i++) rb_ary_push(strides, LL2NUM(array->layout->axes[i].stride));
    return strides;
}

static VALUE
launcher_overlaps(VALUE klass, VALUE values, VALUE first_output)
{
    VALUE found = Qnil;
    long first = NUM2LONG(first_output);
    Check_Type(values, T_ARRAY);
    for (long later = first; later < RARRAY_LEN(values); later++) {
        for (long earlier = 0; earlier < later && cumo_rb_is_array(RARRAY_AREF(values, later)); earlier++) {
            if (!cumo_rb_is_array(RARRAY_AREF(values, earlier))) continue;
            const cumo_array *a = cumo_rb_array_of(RARRAY_AREF(values, earlier));
            const cumo_array *b = cumo_rb_array_of(RARRAY_AREF(values, later));
            if (!cumo_may_overlap(a, b)) continue;
            VALUE is_same = cumo_are_same_view(a, b) ? Qtrue : Qfalse;
            if (NIL_P(found)) found = rb_ary_new();
            rb_ary_push(found, rb_ary_new_from_args(3, LONG2NUM(earlier), LONG2NUM(later), is_same));
        }
    }
    return found;
}

static int64_t
misalignment(const cumo_array *array)
{
    return cumo_has_strides(array) ? (int64_t)cumo_dtype_bytes(array->dtype, array->layout->offset) % VECTOR_BYTES : 0;
}

static VALUE
launcher_misalignment(VALUE klass, VALUE object)
{
    return LL2NUM(misalignment(cumo_rb_array_of(object)));
}

/* The first word tells how many follow. */
static int
describe(VALUE value, int64_t *words)
{
    if (!cumo_rb_is_array(value)) {
        words[0] = -1 - (int64_t)rb_type(cumo_rb_example(value));
        return 1;
    }
    const cumo_array *array = cumo_rb_array_of(value);
    const cumo_layout *layout = array->layout;
    bool is_strided = !layout->dense && cumo_has_strides(array);
    int count = 1;
    words[0] = layout->rank | is_strided << 8 | array->dtype << 16 | misalignment(array) << 24;
    for (int i = 0; i < layout->rank; i++) {
        words[count++] = layout->axes[i].extent;
        if (is_strided) words[count++] = layout->axes[i].stride;
    }
    return count;
}

static VALUE
launcher_layouts(VALUE klass, VALUE values)
{
    Check_Type(values, T_ARRAY);
    int64_t words[1 + 2 * CUMO_MAX_RANK] = {RARRAY_LEN(values)};
    VALUE key = rb_str_cat(rb_str_buf_new(sizeof words), (const char *)words, sizeof *words);
    for (long i = 0; i < RARRAY_LEN(values); i++)
        rb_str_cat(key, (const char *)words, describe(RARRAY_AREF(values, i), words) * (long)sizeof *words);
    return key;
}

void
cumo_rb_init_launch_views(VALUE launcher)
{
    rb_define_singleton_method(launcher, "strides", launcher_strides, 1);
    rb_define_singleton_method(launcher, "share?", launcher_share, 2);
    rb_define_singleton_method(launcher, "repeats?", launcher_repeats, 1);
    rb_define_singleton_method(launcher, "copies?", launcher_copies, 1);
    rb_define_singleton_method(launcher, "layouts", launcher_layouts, 1);
    rb_define_singleton_method(launcher, "overlaps", launcher_overlaps, 2);
    rb_define_singleton_method(launcher, "misalignment", launcher_misalignment, 1);
}
