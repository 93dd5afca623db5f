/* The methods that work along axes. A lane is the objects that reduce to one result. As in Numo, `nan:` changes
 * nothing. */
#include "ruby/objects/arithmetic.h"

typedef struct {
    cumo_objects source;
    int order[CUMO_MAX_RANK]; /* The kept axes, and then the reduced ones. */
    bool is_in_order;
    cumo_shape result_shape;
    int64_t length;
    cumo_items items; /* Lane after lane. */
    cumo_arithmetic arithmetic;
} lanes;

/* Reduces the lane that starts at item `first`. */
typedef VALUE (*reducer)(lanes *job, int64_t first);

#define OPERATE(x, op, y) cumo_operate(&job->arithmetic, x, op, y)

/* The places carry the axes that an index has marked. */
static cumo_rb_options
read_options(int argc, const VALUE *argv, const cumo_objects *marked, int rank)
{
    return cumo_rb_read_options(argc, argv, marked->places, rank);
}

static void
arrange(lanes *job, cumo_rb_options options)
{
    const cumo_shape *shape = &job->source.shape;
    if (job->source.size == 0) {
        rb_raise(cumo_rb_error_class(CUMO_ERROR_SHAPE), "cannot reduce an empty array of shape %" PRIsVALUE,
                 cumo_rb_from_shape(*shape));
    }
    int kept = 0;
    int reduced = shape->rank - __builtin_popcount(options.axes);
    job->result_shape.rank = 0;
    job->length = 1;
    job->is_in_order = true;
    for (int i = 0; i < shape->rank; i++) {
        bool is_reduced = options.axes >> i & 1;
        int place = is_reduced ? reduced++ : kept++;
        job->order[place] = i;
        job->is_in_order &= place == i;
        if (is_reduced) job->length *= shape->extents[i];
        if (!is_reduced || options.keepdims)
            job->result_shape.extents[job->result_shape.rank++] = is_reduced ? 1 : shape->extents[i];
    }
    job->items = cumo_objects_read(&job->source, job->is_in_order ? NULL : job->order);
    job->arithmetic = (cumo_arithmetic){0};
}

static void
start(lanes *job, int argc, const VALUE *argv, VALUE self)
{
    job->source = cumo_objects_of(self);
    arrange(job, read_options(argc, argv, &job->source, job->source.shape.rank));
}

static VALUE
reduce(lanes *job, reducer reduce_lane)
{
    if (job->result_shape.rank == 0) return reduce_lane(job, 0);
    cumo_results results;
    cumo_results_start(&results, job->source.size / job->length);
    for (int64_t first = 0; first < job->source.size; first += job->length)
        cumo_results_add(&results, reduce_lane(job, first));
    return cumo_objects_new(&job->result_shape, cumo_results_list(&results));
}

static inline VALUE
item(const lanes *job, int64_t i)
{
    cumo_objects_poll(i);
    return cumo_item(job->items, i);
}

CUMO_INLINE VALUE
fold(lanes *job, int64_t first, cumo_operator op, VALUE total)
{
    for (int64_t i = first; i < first + job->length; i++) total = OPERATE(item(job, i), op, total);
    return total;
}

static VALUE
sum_of(lanes *job, int64_t first)
{
    return fold(job, first, CUMO_PLUS, INT2FIX(0));
}

static VALUE
product_of(lanes *job, int64_t first)
{
    return fold(job, first, CUMO_TIMES, INT2FIX(1));
}

static VALUE
mean_of(lanes *job, int64_t first)
{
    return cumo_send(sum_of(job, first), '/', DBL2NUM((double)job->length));
}

/* Of the distances from `middle`, or from nothing if that is undefined. */
static VALUE
mean_square(lanes *job, int64_t first, VALUE middle, int64_t count)
{
    VALUE total = INT2FIX(0);
    for (int64_t i = first; i < first + job->length; i++) {
        VALUE distance = middle == Qundef ? item(job, i) : OPERATE(item(job, i), CUMO_MINUS, middle);
        distance = cumo_ask(distance, rb_intern("abs"));
        total = OPERATE(OPERATE(distance, CUMO_TIMES, distance), CUMO_PLUS, total);
    }
    return cumo_send(total, '/', DBL2NUM((double)count));
}

static VALUE
variance_of(lanes *job, int64_t first)
{
    return mean_square(job, first, mean_of(job, first), job->length - 1);
}

static VALUE
deviation_of(lanes *job, int64_t first)
{
    return cumo_send(rb_mMath, rb_intern("sqrt"), variance_of(job, first));
}

static VALUE
root_mean_square_of(lanes *job, int64_t first)
{
    return cumo_send(rb_mMath, rb_intern("sqrt"), mean_square(job, first, Qundef, job->length));
}

/* The number of the first item that no later one beats. */
CUMO_INLINE int64_t
best(lanes *job, int64_t first, cumo_operator beats)
{
    int64_t found = first;
    VALUE champion = item(job, first);
    for (int64_t i = first + 1; i < first + job->length; i++) {
        VALUE rival = item(job, i);
        if (!RTEST(OPERATE(rival, beats, champion))) continue;
        found = i;
        champion = rival;
    }
    return found;
}

static VALUE
flat_index(const lanes *job, int64_t number)
{
    const cumo_shape *shape = &job->source.shape;
    int64_t coordinates[CUMO_MAX_RANK] = {0};
    for (int i = shape->rank - 1; i >= 0; i--) {
        coordinates[job->order[i]] = number % shape->extents[job->order[i]];
        number /= shape->extents[job->order[i]];
    }
    for (int i = 0; i < shape->rank; i++) number = number * shape->extents[i] + coordinates[i];
    return LONG2FIX(number);
}

#define DEFINE_EXTREME(name, beats)                         \
    static VALUE name##_of(lanes *job, int64_t first)       \
    {                                                       \
        return item(job, best(job, first, beats));          \
    }                                                       \
    static VALUE place_of_##name(lanes *job, int64_t first) \
    {                                                       \
        return LONG2FIX(best(job, first, beats) - first);   \
    }                                                       \
    static VALUE index_of_##name(lanes *job, int64_t first) \
    {                                                       \
        return flat_index(job, best(job, first, beats));    \
    }

DEFINE_EXTREME(smallest, CUMO_LESS)
DEFINE_EXTREME(largest, CUMO_GREATER)

static VALUE
spread_of(lanes *job, int64_t first)
{
    VALUE largest = largest_of(job, first);
    return OPERATE(largest, CUMO_MINUS, smallest_of(job, first));
}

static VALUE
reduce_to_positions(lanes *job, reducer reduce_lane)
{
    VALUE positions = reduce(job, reduce_lane);
    return FIXNUM_P(positions) ? positions
                               : cumo_rb_from_objects(positions, cumo_dtype_for_positions(job->source.size));
}

/* clang-format off */
#define EACH_REDUCTION(X) \
    X(sum,       reduce,              sum_of) \
    X(prod,      reduce,              product_of) \
    X(mean,      reduce,              mean_of) \
    X(var,       reduce,              variance_of) \
    X(stddev,    reduce,              deviation_of) \
    X(rms,       reduce,              root_mean_square_of) \
    X(min,       reduce,              smallest_of) \
    X(max,       reduce,              largest_of) \
    X(ptp,       reduce,              spread_of) \
    X(argmin,    reduce_to_positions, place_of_smallest) \
    X(argmax,    reduce_to_positions, place_of_largest) \
    X(min_index, reduce_to_positions, index_of_smallest) \
    X(max_index, reduce_to_positions, index_of_largest)
/* clang-format on */

#define DEFINE_REDUCTION(name, how, reduce_lane)         \
    static VALUE name(int argc, VALUE *argv, VALUE self) \
    {                                                    \
        lanes job;                                       \
        start(&job, argc, argv, self);                   \
        return how(&job, reduce_lane);                   \
    }

EACH_REDUCTION(DEFINE_REDUCTION)

static VALUE
minmax(int argc, VALUE *argv, VALUE self)
{
    lanes job;
    start(&job, argc, argv, self);
    VALUE smallest = reduce(&job, smallest_of);
    return rb_assoc_new(smallest, reduce(&job, largest_of));
}

static VALUE
mulsum(int argc, VALUE *argv, VALUE self)
{
    lanes job;
    rb_check_arity(argc, 1, UNLIMITED_ARGUMENTS);
    cumo_objects marked = cumo_objects_of(self);
    job.source = cumo_objects_of(cumo_objects_multiply(self, argv[0]));
    if (marked.shape.rank > job.source.shape.rank) marked.places = Qnil; /* It was reshaped meanwhile. */
    arrange(&job, read_options(argc - 1, argv + 1, &marked, job.source.shape.rank));
    return reduce(&job, sum_of);
}

CUMO_INLINE VALUE
accumulate(int argc, const VALUE *argv, VALUE self, cumo_operator op)
{
    lanes job;
    cumo_results results;
    start(&job, argc, argv, self);
    cumo_results_start(&results, job.source.size);
    for (int64_t first = 0; first < job.source.size; first += job.length) {
        VALUE total = Qnil;
        for (int64_t i = first; i < first + job.length; i++) {
            total = i == first ? item(&job, i) : cumo_operate(&job.arithmetic, total, op, item(&job, i));
            cumo_results_add(&results, total);
        }
    }
    VALUE totals = cumo_results_list(&results);
    if (!cumo_objects_handle_of(self)->inplace) {
        self = cumo_objects_new(&job.source.shape, job.is_in_order ? totals : rb_ary_new());
        if (job.is_in_order) return self;
        job.source = cumo_objects_of(self);
    }
    cumo_objects_write(self, &job.source, job.is_in_order ? NULL : job.order, cumo_items_of_list(totals));
    return self;
}

static VALUE
cumsum(int argc, VALUE *argv, VALUE self)
{
    return accumulate(argc, argv, self, CUMO_PLUS);
}

static VALUE
cumprod(int argc, VALUE *argv, VALUE self)
{
    return accumulate(argc, argv, self, CUMO_TIMES);
}

void
cumo_objects_init_reductions(void)
{
#define REGISTER(name, ...) rb_define_method(cumo_rb_robject, #name, name, -1);
    EACH_REDUCTION(REGISTER)
    rb_define_method(cumo_rb_robject, "minmax", minmax, -1);
    rb_define_method(cumo_rb_robject, "mulsum", mulsum, -1);
    rb_define_method(cumo_rb_robject, "cumsum", cumsum, -1);
    rb_define_method(cumo_rb_robject, "cumprod", cumprod, -1);
}
