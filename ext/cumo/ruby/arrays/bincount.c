#include "ops/routines/histogram.h"
#include "ruby/binding.h"

typedef struct {
    VALUE self, weights;
    int64_t least_bins;
} bincount_job;

static cumo_array *
make_counts(cumo_call *call, void *argument)
{
    const bincount_job *job = argument;
    cumo_array *values = cumo_rb_use(call, job->self);
    cumo_array *weights = NIL_P(job->weights) ? NULL : cumo_rb_use(call, job->weights);
    return values && (weights || NIL_P(job->weights)) ? cumo_bincount(call, values, weights, job->least_bins) : NULL;
}

static VALUE
bincount(int argc, VALUE *argv, VALUE self)
{
    bincount_job job = {.self = self};
    VALUE keywords;
    VALUE least = Qundef;
    rb_scan_args(argc, argv, "01:", &job.weights, &keywords);
    if (!NIL_P(keywords)) rb_get_kwargs(keywords, &(ID){rb_intern("minlength")}, 0, 1, &least);
    if (least != Qundef) job.least_bins = NUM2LL(least);
    if (job.least_bins < 0) rb_raise(rb_eArgError, "minlength must not be negative");
    if (!NIL_P(job.weights)) {
        job.weights = cumo_rb_import(job.weights);
        bool is_single = rb_obj_is_kind_of(job.weights, cumo_rb_classes[CUMO_SFLOAT]);
        job.weights = cumo_rb_cast(cumo_rb_classes[is_single ? CUMO_SFLOAT : CUMO_DFLOAT], job.weights);
    }
    return cumo_rb_make(make_counts, &job);
}

void
cumo_rb_init_bincount(void)
{
    cumo_rb_define_for_kinds(CUMO_RB_INTEGER, "bincount", bincount);
}
