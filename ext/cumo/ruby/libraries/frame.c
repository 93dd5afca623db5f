/* The array operations that data frames need and Numo's interface lacks. Every array is a vector with elements. */
#include "ops/apply.h"
#include "ops/routines/histogram.h"
#include "ops/routines/order.h"
#include "ops/subscript.h"
#include "ruby/exchange/arrow.h"

typedef struct {
    VALUE values, selector;
    cumo_rb_operand other;
    cumo_bin_fold fold;
    int64_t bin_count;
} request;

static cumo_array *
make_rows(cumo_call *call, void *argument)
{
    cumo_array *mask = cumo_rb_use(call, ((const request *)argument)->selector);
    return mask ? cumo_where(call, mask) : NULL;
}

/* Bit#where, left as Int64. */
static VALUE
rows_where(VALUE self, VALUE mask)
{
    return cumo_rb_make(make_rows, &(request){.selector = mask});
}

static cumo_array *
make_taken(cumo_call *call, void *argument)
{
    const request *job = argument;
    cumo_array *values = cumo_rb_use(call, job->values);
    cumo_array *rows = cumo_as_dense(call, cumo_rb_use(call, job->selector), CUMO_INT64);
    return values && rows ? cumo_copy(call, cumo_pick(call, values, 0, rows, false), values->dtype) : NULL;
}

/* A deferred values[rows]. The rows are known to be in range, so there is no wait, and all columns share them. */
static VALUE
take(VALUE self, VALUE values, VALUE rows)
{
    return cumo_rb_make(make_taken, &(request){.values = values, .selector = rows});
}

static cumo_array *
make_choice(cumo_call *call, void *argument)
{
    const request *job = argument;
    cumo_array *mask = cumo_rb_use(call, job->selector);
    cumo_array *values = cumo_rb_use(call, job->values);
    cumo_array *other = cumo_rb_use_operand(call, &job->other);
    return mask && values && other ? cumo_choose(call, mask, values, other) : NULL;
}

/* The values where the mask is set, and elsewhere the other array or number. */
static VALUE
choose(VALUE self, VALUE mask, VALUE values, VALUE other)
{
    cumo_rb_operand operand = cumo_rb_to_operand(other, cumo_rb_handle_of(values)->dtype);
    return cumo_rb_make(make_choice, &(request){.values = values, .selector = mask, .other = operand});
}

static cumo_array *
make_keys(cumo_call *call, void *argument)
{
    cumo_array *values = cumo_rb_use(call, ((const request *)argument)->values);
    return values ? cumo_unary(call, CUMO_OP_TO_KEY, values) : NULL;
}

/* Unsigned integers in the order of the values. -0.0 is below 0.0, and all NaNs are one value above infinity. */
static VALUE
sort_keys(VALUE self, VALUE values)
{
    return cumo_rb_make(make_keys, &(request){.values = values});
}

static cumo_array *
make_totals(cumo_call *call, void *argument)
{
    const request *job = argument;
    cumo_array *bins = cumo_rb_use(call, job->selector);
    cumo_array *values = NIL_P(job->values) ? NULL : cumo_rb_use(call, job->values);
    if (!bins || (!values && !NIL_P(job->values))) return NULL;
    return cumo_fold_by_bin(call, job->fold, bins, values, job->bin_count);
}

/* `kind` is :sum, :min or :max. With nil for the values, it counts. */
static VALUE
fold(VALUE self, VALUE kind, VALUE values, VALUE bins, VALUE bin_count)
{
    request job = {.values = values, .selector = bins, .fold = CUMO_BIN_SUM, .bin_count = NUM2LL(bin_count)};
    if (kind == ID2SYM(rb_intern("min"))) job.fold = CUMO_BIN_MIN;
    if (kind == ID2SYM(rb_intern("max"))) job.fold = CUMO_BIN_MAX;
    return cumo_rb_make(make_totals, &job);
}

void
cumo_rb_init_frame(VALUE routines)
{
    rb_define_singleton_method(routines, "rows_where", rows_where, 1);
    rb_define_singleton_method(routines, "take", take, 2);
    rb_define_singleton_method(routines, "choose", choose, 3);
    rb_define_singleton_method(routines, "sort_keys", sort_keys, 1);
    rb_define_singleton_method(routines, "fold", fold, 4);
}
