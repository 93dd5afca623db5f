/* The methods that work along axes: reductions, scans, sorts, where and matrix products. */
#include "base/arithmetic.h"
#include "base/settings.h"
#include "ops/apply.h"
#include "ops/libraries/product.h"
#include "ops/reduce.h"
#include "ops/routines/order.h"
#include "ops/view.h"
#include "ops/write.h"
#include "ruby/binding.h"
#include "ruby/compile/replay.h"

typedef struct {
    cumo_reduction reduction;
    VALUE self, factor;
    cumo_reduce_options options;
    VALUE second; /* Takes minmax's other result. */
    cumo_scalar number;
} reduction_job;

static cumo_array *
use_operands(cumo_call *call, const reduction_job *job, cumo_array **factor)
{
    *factor = NIL_P(job->factor) ? NULL : cumo_rb_use(call, job->factor);
    if (!NIL_P(job->factor) && !*factor) return NULL;
    cumo_array *array = cumo_rb_use(call, job->self);
    bool converts = array && !*factor && !cumo_reduction_supports(job->reduction, array->dtype);
    return converts ? cumo_copy(call, array, CUMO_DFLOAT) : array;
}

static bool
find_number(cumo_call *call, void *argument)
{
    reduction_job *job = argument;
    cumo_array *factor;
    cumo_array *array = use_operands(call, job, &factor);
    return array && cumo_reduce_to_scalar(call, job->reduction, array, factor, job->options, &job->number);
}

static cumo_array *
make_reduction(cumo_call *call, void *argument)
{
    const reduction_job *job = argument;
    cumo_array *results[CUMO_MAX_ACCUMULATORS];
    cumo_array *factor;
    cumo_array *array = use_operands(call, job, &factor);
    if (!array || !cumo_reduce(call, job->reduction, array, factor, job->options, results)) return NULL;
    if (!NIL_P(job->second)) cumo_rb_adopt(job->second, results[1]);
    bool is_truth = job->reduction == CUMO_REDUCE_ANY || job->reduction == CUMO_REDUCE_ALL;
    return is_truth ? cumo_copy(call, results[0], CUMO_BIT) : results[0];
}

static reduction_job
describe(cumo_reduction reduction, VALUE self, cumo_rb_options options)
{
    return (reduction_job){.reduction = reduction,
                           .self = self,
                           .factor = Qnil,
                           .options = {.axes = options.axes, .keepdims = options.keepdims, .nan = options.nan},
                           .second = Qnil};
}

/* A number needs no array to hold it first. */
static VALUE
number_or_array(reduction_job *job, int rank)
{
    bool gives_number =
        cumo_setting.compatible_mode && !job->options.keepdims && job->options.axes == cumo_all_axes(rank);
    job->options.gives_number = gives_number;
    if (!gives_number || cumo_rb_tracing()) return cumo_rb_extract(cumo_rb_make(make_reduction, job));
    cumo_rb_run(find_number, job);
    return cumo_rb_from_scalar(job->number);
}

static VALUE
reduce(cumo_reduction reduction, bool flat_positions, int argc, const VALUE *argv, VALUE self)
{
    reduction_job job = describe(reduction, self, cumo_rb_read_options(argc, argv, self, 0));
    job.options.flat_positions = flat_positions;
    return number_or_array(&job, cumo_rb_layout(self)->rank);
}

/* clang-format off */
#define EACH_PLAIN_REDUCTION(X) \
    X(sum, SUM, false) X(prod, PROD, false) X(mean, MEAN, false) X(var, VAR, false) X(stddev, STDDEV, false) \
    X(rms, RMS, false) X(min, MIN, false) X(max, MAX, false) X(ptp, PTP, false) \
    X(argmin, ARGMIN, false) X(argmax, ARGMAX, false) X(min_index, ARGMIN, true) X(max_index, ARGMAX, true)
/* clang-format on */

#define DEFINE_REDUCTION(name, id, flat_positions)                         \
    static VALUE reduce_##name(int argc, VALUE *argv, VALUE self)          \
    {                                                                      \
        return reduce(CUMO_REDUCE_##id, flat_positions, argc, argv, self); \
    }
EACH_PLAIN_REDUCTION(DEFINE_REDUCTION)
DEFINE_REDUCTION(kahan_sum, KAHAN_SUM, false)

static VALUE
minmax(int argc, VALUE *argv, VALUE self)
{
    reduction_job job = describe(CUMO_REDUCE_MINMAX, self, cumo_rb_read_options(argc, argv, self, 0));
    job.second = cumo_rb_allocate(0, CUMO_BIT);
    VALUE smallest = cumo_rb_make(make_reduction, &job);
    VALUE largest = rb_obj_reveal(job.second, rb_obj_class(smallest));
    smallest = cumo_rb_extract(smallest);
    return rb_assoc_new(smallest, cumo_rb_extract(largest));
}

static bool
needs_doubles(cumo_dtype dtype, VALUE factor)
{
    return cumo_dtype_is_inexact(dtype) && cumo_dtype_part(dtype) != CUMO_DFLOAT && cumo_rb_is_beyond_single(factor);
}

static VALUE
is_too_narrow_for(VALUE self, VALUE numbers)
{
    return needs_doubles(cumo_rb_handle_of(self)->dtype, cumo_rb_import_operand(numbers)) ? Qtrue : Qfalse;
}

static VALUE
mulsum(int argc, VALUE *argv, VALUE self)
{
    rb_check_arity(argc, 1, UNLIMITED_ARGUMENTS);
    VALUE factor = cumo_rb_import_operand(argv[0]);
    if (cumo_rb_holds_objects(factor)) return cumo_rb_resend_as_objects(self, "mulsum", argc, argv);
    cumo_dtype dtype = cumo_rb_promote(cumo_rb_handle_of(self)->dtype, factor);
    /* Where the dtype may not hold the factor, the product is made in a wider one and rounded at the end. */
    cumo_dtype working = rb_obj_class(factor) == rb_obj_class(self) ? dtype : cumo_dtype_working(dtype);
    if (needs_doubles(dtype, factor)) working = cumo_dtype_widest(dtype);
    bool widens = working != dtype;
    if (widens || !cumo_rb_is_array(factor)) factor = cumo_rb_cast(cumo_rb_classes[working], factor);
    reduction_job job = describe(CUMO_REDUCE_MULSUM, self,
                                 cumo_rb_read_options(argc - 1, argv + 1, self, cumo_rb_layout(factor)->rank));
    job.factor = factor;
    VALUE sums = number_or_array(&job, (int)cumo_max(cumo_rb_layout(self)->rank, cumo_rb_layout(factor)->rank));
    return widens && cumo_rb_is_array(sums) ? cumo_rb_cast(cumo_rb_classes[dtype], sums) : sums;
}

/* What a reduction of no elements gives along axes: an array of its identity. */
static cumo_array *
make_identities(cumo_call *call, void *argument)
{
    const reduction_job *job = argument;
    cumo_array *bits = cumo_rb_use(call, job->self);
    cumo_array *identity = cumo_array_of_scalar(call, job->number);
    if (!bits || !identity) return NULL;
    return cumo_defer(call, cumo_operation_of(CUMO_OP_CAST, identity->dtype), &identity,
                      cumo_without_axes(call, bits->layout, job->options.axes, job->options.keepdims));
}

static VALUE
count_true(int argc, VALUE *argv, VALUE self)
{
    if (cumo_rb_layout(self)->size > 0) return reduce(CUMO_REDUCE_SUM, false, argc, argv, self);
    reduction_job job = describe(CUMO_REDUCE_SUM, self, cumo_rb_read_options(argc, argv, self, 0));
    job.number = cumo_scalar_from_integer(CUMO_INT64, 0);
    return cumo_rb_extract(cumo_rb_make(make_identities, &job));
}

/* Without axes the answer is true or false. */
static VALUE
truth(cumo_reduction reduction, int argc, const VALUE *argv, VALUE self)
{
    cumo_rb_options options = cumo_rb_read_options(argc, argv, self, 0);
    reduction_job job = describe(reduction, self, options);
    bool is_empty = cumo_rb_layout(self)->size == 0;
    job.number = cumo_scalar_from_integer(CUMO_BIT, reduction == CUMO_REDUCE_ALL);
    if (options.has_axes || options.keepdims) return cumo_rb_make(is_empty ? make_identities : make_reduction, &job);
    if (!is_empty) cumo_rb_run(find_number, &job);
    return job.number.as.uint8 ? Qtrue : Qfalse;
}

static VALUE
any(int argc, VALUE *argv, VALUE self)
{
    return truth(CUMO_REDUCE_ANY, argc, argv, self);
}

static VALUE
all(int argc, VALUE *argv, VALUE self)
{
    return truth(CUMO_REDUCE_ALL, argc, argv, self);
}

typedef struct {
    enum { CUMSUM, CUMPROD, SORT, SORT_INDEX } kind;
    VALUE self;
    cumo_rb_options options;
    bool in_place;
} ordering_job;

static cumo_array *
make_ordering(cumo_call *call, void *argument)
{
    const ordering_job *job = argument;
    cumo_axis_set axes = job->options.axes;
    cumo_array *array = (job->in_place ? cumo_rb_use_writable : cumo_rb_use)(call, job->self);
    if (!array) return NULL;
    cumo_array *result = job->kind == SORT_INDEX ? cumo_sort_positions(call, array, axes)
                         : job->kind == SORT
                             ? cumo_sort_values(call, array, axes)
                             : cumo_accumulate(call, array, axes, job->kind == CUMPROD, job->options.nan);
    return !job->in_place || cumo_store(call, array, result) ? result : NULL;
}

#define DEFINE_ORDERING(name, kind)                                                                                    \
    static VALUE name(int argc, VALUE *argv, VALUE self)                                                               \
    {                                                                                                                  \
        bool in_place = (kind) != SORT_INDEX && cumo_rb_handle_of(self)->inplace;                                      \
        VALUE result = cumo_rb_make(make_ordering,                                                                     \
                                    &(ordering_job){kind, self, cumo_rb_read_options(argc, argv, self, 0), in_place}); \
        return in_place ? self : result;                                                                               \
    }
DEFINE_ORDERING(cumsum, CUMSUM)
DEFINE_ORDERING(cumprod, CUMPROD)
DEFINE_ORDERING(sort, SORT)
DEFINE_ORDERING(sort_index, SORT_INDEX)

static cumo_array *
make_where(cumo_call *call, void *self)
{
    cumo_array *bits = cumo_rb_use(call, *(VALUE *)self);
    return bits ? cumo_as_dense(call, cumo_where(call, bits), cumo_dtype_for_positions(bits->layout->size)) : NULL;
}

static VALUE
where(VALUE self)
{
    return cumo_rb_make(make_where, &self);
}

static cumo_array *
make_product(cumo_call *call, void *argument)
{
    const VALUE *factors = argument;
    cumo_array *left = cumo_rb_use(call, factors[0]);
    cumo_array *right = cumo_rb_use(call, factors[1]);
    if (!left || !right) return NULL;
    cumo_dtype dtype = cumo_promote(left->dtype, right->dtype);
    if (cumo_dtype_is_inexact(dtype)) return cumo_matmul(call, left, right, dtype);
    return cumo_fail_null(call, CUMO_ERROR_TYPE, "BLAS has no product of %s", cumo_dtypes[dtype].name);
}

static VALUE
blas_product(VALUE self, VALUE other)
{
    cumo_rb_handle_of(other);
    return cumo_rb_make(make_product, (VALUE[]){self, other});
}

static cumo_array *
make_unrounded_product(cumo_call *call, void *argument)
{
    const VALUE *factors = argument;
    cumo_array *left = cumo_rb_use(call, factors[0]);
    cumo_array *right = cumo_rb_use(call, factors[1]);
    return left && right ? cumo_matmul_unrounded(call, left, right) : NULL;
}

static VALUE
unrounded_product(VALUE self, VALUE other)
{
    other = cumo_rb_cast(cumo_rb_classes[cumo_rb_handle_of(self)->dtype], other);
    return cumo_rb_make(make_unrounded_product, (VALUE[]){self, other});
}

static cumo_array *
make_image(cumo_call *call, void *argument)
{
    const VALUE *factors = argument;
    cumo_array *left = cumo_rb_use(call, factors[0]);
    cumo_array *right = cumo_rb_use(call, factors[1]);
    if (!left || !right) return NULL;
    if (left->layout->rank == 1) {
        left = cumo_expand_dims(call, left, 0);
    } else {
        right = cumo_expand_dims(call, right, right->layout->rank);
    }
    cumo_array *image = left && right ? cumo_matmul(call, left, right, cumo_promote(left->dtype, right->dtype)) : NULL;
    return image ? cumo_flatten(call, image) : NULL;
}

/* The commonest dot products, which need none of the Ruby around blas_product. Nil for any other. */
static VALUE
plain_product(VALUE self, VALUE other)
{
    if (!cumo_rb_is_array(self) || !cumo_rb_is_array(other) || !cumo_dtype_is_inexact(cumo_rb_handle_of(self)->dtype))
        return Qnil;
    const cumo_layout *left = cumo_rb_layout(self);
    const cumo_layout *right = cumo_rb_layout(other);
    if (left->rank < 1 || left->rank > 2 || right->rank < 1 || right->rank > 2 ||
        left->axes[left->rank - 1].extent != right->axes[0].extent)
        return Qnil;
    if (left->rank != right->rank) return cumo_rb_make(make_image, (VALUE[]){self, other});
    return left->rank == 1 ? mulsum(1, &other, self) : blas_product(self, other);
}

/* The numbers of the axes that a reduction with these arguments would reduce. */
static VALUE
reduced_axes(int argc, VALUE *argv, VALUE self)
{
    cumo_axis_set axes = cumo_rb_read_options(argc, argv, self, 0).axes;
    VALUE numbers = rb_ary_new();
    for (int i = 0; i < CUMO_MAX_RANK; i++) {
        if (axes >> i & 1) rb_ary_push(numbers, INT2FIX(i));
    }
    return numbers;
}

static void
define_reduction(const char *name, cumo_reduction reduction, cumo_rb_variadic function)
{
    for (int dtype = CUMO_BIT + 1; dtype < CUMO_DTYPE_COUNT; dtype++) {
        if (cumo_reduction_supports(reduction, dtype)) rb_define_method(cumo_rb_classes[dtype], name, function, -1);
    }
}

void
cumo_rb_init_reductions(void)
{
#define REGISTER_REDUCTION(name, id, flat_positions) define_reduction(#name, CUMO_REDUCE_##id, reduce_##name);
    EACH_PLAIN_REDUCTION(REGISTER_REDUCTION)
    /* As in numo-narray-alt, these take integers and Bit as DFloat. */
    cumo_rb_define_for_kinds(CUMO_RB_BIT | CUMO_RB_INTEGER, "mean", reduce_mean);
    cumo_rb_define_for_kinds(CUMO_RB_BIT | CUMO_RB_INTEGER, "var", reduce_var);
    cumo_rb_define_for_kinds(CUMO_RB_BIT | CUMO_RB_INTEGER, "stddev", reduce_stddev);
    cumo_rb_define_for_kinds(CUMO_RB_BIT | CUMO_RB_INTEGER, "rms", reduce_rms);
    define_reduction("minmax", CUMO_REDUCE_MINMAX, minmax);
    define_reduction("mulsum", CUMO_REDUCE_MULSUM, mulsum);
    rb_define_method(cumo_rb_classes[CUMO_DFLOAT], "kahan_sum", reduce_kahan_sum, -1);
    rb_define_method(cumo_rb_classes[CUMO_DCOMPLEX], "kahan_sum", reduce_kahan_sum, -1);
    cumo_rb_define_for_kinds(CUMO_RB_BIT, "count_true", count_true);
    cumo_rb_define_for_kinds(CUMO_RB_BIT, "any?", any);
    cumo_rb_define_for_kinds(CUMO_RB_BIT, "all?", all);
    cumo_rb_define_for_kinds(CUMO_RB_NUMERIC, "cumsum", cumsum);
    cumo_rb_define_for_kinds(CUMO_RB_NUMERIC, "cumprod", cumprod);
    cumo_rb_define_for_kinds(CUMO_RB_REAL, "sort", sort);
    cumo_rb_define_for_kinds(CUMO_RB_REAL, "sort_index", sort_index);
    rb_define_method(cumo_rb_classes[CUMO_BIT], "where", where, 0);
    rb_define_private_method(cumo_rb_narray, "blas_product", blas_product, 1);
    rb_define_private_method(cumo_rb_classes[CUMO_HFLOAT], "unrounded_product", unrounded_product, 1);
    rb_define_private_method(cumo_rb_classes[CUMO_BFLOAT], "unrounded_product", unrounded_product, 1);
    rb_define_private_method(cumo_rb_narray, "plain_product", plain_product, 1);
    rb_define_private_method(cumo_rb_narray, "too_narrow_for?", is_too_narrow_for, 1);
    rb_define_private_method(cumo_rb_narray, "reduced_axes", reduced_axes, -1);
}
