/* concatenate, and lists of arrays. */
#include "ops/routines/join.h"
#include "ruby/binding.h"

typedef struct {
    VALUE arrays; /* Private to the job, so no other code changes it. */
    cumo_dtype dtype;
    const cumo_shape *shape; /* NULL to concatenate. */
    int64_t axis;
} join_job;

static cumo_array *
make_joined(cumo_call *call, void *argument)
{
    const join_job *job = argument;
    long count = RARRAY_LEN(job->arrays);
    cumo_array **arrays = cumo_scratch(call, (size_t)count * sizeof(cumo_array *));
    for (long i = 0; arrays && i < count; i++) {
        arrays[i] = cumo_rb_use(call, RARRAY_AREF(job->arrays, i));
        if (!arrays[i]) return NULL;
    }
    if (!arrays) return NULL;
    if (job->shape) return cumo_join_flat(call, arrays, count, job->shape, job->dtype);
    return cumo_concatenate(call, arrays, count, job->axis, job->dtype);
}

static VALUE
join(join_job job)
{
    for (long i = 0; i < RARRAY_LEN(job.arrays); i++) {
        VALUE item = RARRAY_AREF(job.arrays, i);
        cumo_rb_operand operand = cumo_rb_to_operand(item, job.dtype);
        rb_ary_store(job.arrays, i,
                     NIL_P(operand.array) ? cumo_rb_cast(cumo_rb_classes[job.dtype], item) : operand.array);
    }
    VALUE result = cumo_rb_make(make_joined, &job);
    RB_GC_GUARD(job.arrays);
    return result;
}

VALUE
cumo_rb_join_flat(VALUE arrays, cumo_dtype dtype, const cumo_shape *shape)
{
    return join((join_job){arrays, dtype, shape, 0});
}

static int64_t
read_axis(VALUE keywords)
{
    VALUE axis = Qundef;
    if (!NIL_P(keywords)) rb_get_kwargs(keywords, &(ID){rb_intern("axis")}, 0, 1, &axis);
    return axis == Qundef ? 0 : NUM2LL(axis);
}

static bool
any_holds_objects(VALUE arrays)
{
    for (long i = 0; i < RARRAY_LEN(arrays); i++) {
        if (cumo_rb_holds_objects(RARRAY_AREF(arrays, i))) return true;
    }
    return false;
}

static VALUE
concatenate_list(int argc, VALUE *argv, VALUE klass)
{
    VALUE list;
    VALUE keywords;
    rb_scan_args(argc, argv, "1:", &list, &keywords);
    join_job job = {rb_ary_dup(rb_convert_type(list, T_ARRAY, "Array", "to_ary")), CUMO_BIT, NULL, read_axis(keywords)};
    if (RARRAY_LEN(job.arrays) == 0) rb_raise(rb_eArgError, "there are no arrays to concatenate");
    for (long i = 0; i < RARRAY_LEN(job.arrays); i++)
        rb_ary_store(job.arrays, i, cumo_rb_import(RARRAY_AREF(job.arrays, i)));
    if (cumo_rb_class_dtype(klass, &job.dtype)) return join(job);

    job.dtype = any_holds_objects(job.arrays) ? CUMO_DTYPE_COUNT : cumo_rb_infer_dtype(job.arrays);
    if (job.dtype != CUMO_DTYPE_COUNT) return join(job);
    if (klass != cumo_rb_narray) rb_raise(rb_eTypeError, "%" PRIsVALUE " cannot be concatenated", klass);
    return rb_funcallv_kw(cumo_rb_robject, rb_intern("concatenate"), argc, argv, rb_keyword_given_p());
}

static VALUE
concatenate(int argc, VALUE *argv, VALUE self)
{
    VALUE arrays;
    VALUE keywords;
    rb_scan_args(argc, argv, "*:", &arrays, &keywords);
    return join((join_job){rb_ary_unshift(arrays, self), cumo_rb_handle_of(self)->dtype, NULL, read_axis(keywords)});
}

void
cumo_rb_init_join(void)
{
    rb_define_singleton_method(cumo_rb_narray, "concatenate", concatenate_list, -1);
    rb_define_method(cumo_rb_narray, "concatenate", concatenate, -1);
}
