/* The private class under Cumo::Data::Loader, which has checked every size. An instance is one epoch. It is
 * described once, part by part, and then one thread takes its batches and closes it. */
#include <fcntl.h>
#include <unistd.h>

#include "ops/exchange/feed.h"
#include "ops/exchange/snapshot.h"
#include "ruby/binding.h"

#include <ruby/thread.h>

typedef struct {
    cumo_feed feed;
    bool streams;
    VALUE names; /* For each column, those of its files. */
} feed_handle;

static void
mark(void *handle)
{
    rb_gc_mark(((feed_handle *)handle)->names);
}

static void
forget_files(cumo_itinerary *itinerary)
{
    for (int i = 0; i < itinerary->column_count; i++) {
        cumo_stored_column *column = &itinerary->columns[i];
        while (column->segment_count > 0) close(column->segments[--column->segment_count].descriptor);
        xfree(column->segments);
        column->segments = NULL;
    }
    xfree(itinerary->members);
    itinerary->members = NULL;
    itinerary->schedule.steps = 0;
}

/* An abandoned Enumerator never runs its `ensure`. This runs after the collection, where it may take the lock. */
static void
destroy(void *handle)
{
    cumo_feed *feed = &((feed_handle *)handle)->feed;
    if (feed->prefetcher) {
        cumo_prefetch_stop(feed->prefetcher);
        cumo_engine_lock();
        cumo_prefetch_free(feed->prefetcher);
        cumo_engine_unlock();
    }
    forget_files(&feed->itinerary);
    xfree(handle);
}

static const rb_data_type_t feed_type = {.wrap_struct_name = "Cumo::Feed",
                                         .function = {.dmark = mark, .dfree = destroy}};

static feed_handle *
handle_of(VALUE self)
{
    return rb_check_typeddata(self, &feed_type);
}

/* The schedule is [first, rows, stride, even steps], and then a first and rows for each other step. */
static VALUE
create(VALUE klass, VALUE count, VALUE shuffled, VALUE seed, VALUE number, VALUE plan)
{
    feed_handle *handle;
    VALUE self = TypedData_Make_Struct(klass, feed_handle, &feed_type, handle);
    handle->names = rb_ary_new();
    cumo_itinerary *itinerary = &handle->feed.itinerary;
    itinerary->epoch = cumo_epoch_of(NUM2LL(count), RTEST(shuffled), NUM2ULL(seed), NUM2ULL(number));
    handle->feed.model.epoch = itinerary->epoch;

    cumo_schedule *schedule = &itinerary->schedule;
    schedule->start = (cumo_positions){cumo_rb_integer_at(plan, 0), cumo_rb_integer_at(plan, 1)};
    schedule->stride = cumo_rb_integer_at(plan, 2);
    schedule->steps = schedule->even_steps = cumo_rb_integer_at(plan, 3);
    for (long i = 0; i < CUMO_MOST_ODD_STEPS && 4 + 2 * i < RARRAY_LEN(plan); i++, schedule->steps++)
        schedule->odd[i] = (cumo_positions){cumo_rb_integer_at(plan, 4 + 2 * i), cumo_rb_integer_at(plan, 5 + 2 * i)};
    return self;
}

/* `shape` is that of the column's batches, and its first extent is ignored. */
static VALUE
add_column(VALUE self, VALUE klass, VALUE row_bytes, VALUE shape, VALUE is_gathered)
{
    cumo_feed *feed = &handle_of(self)->feed;
    int number = feed->model.column_count;
    if (number == CUMO_MOST_COLUMNS) rb_raise(rb_eArgError, "a batch has at most %d arrays", CUMO_MOST_COLUMNS);
    cumo_dtype dtype = cumo_rb_to_dtype(klass);
    feed->shapes[number] = cumo_rb_to_shape(1, &shape);
    feed->model.columns[number] = (cumo_batch_column){dtype, (int)cumo_dtype_size(dtype), NUM2SIZET(row_bytes),
                                                      .is_gathered = RTEST(is_gathered)};
    feed->itinerary.column_count = ++feed->model.column_count;
    return Qnil;
}

/* Streams a column from segments, each [descriptor, first row, offset, stride]. Readers get descriptors of their
 * own, because the collector may close the files of an abandoned epoch first. */
static VALUE
stream_column(VALUE self, VALUE index, VALUE swapped_bytes, VALUE segments, VALUE names)
{
    feed_handle *handle = handle_of(self);
    int number = NUM2INT(index);
    Check_Type(segments, T_ARRAY);
    long count = RARRAY_LEN(segments);
    cumo_stored_column *column = &handle->feed.itinerary.columns[number];
    *column = (cumo_stored_column){handle->feed.model.columns[number].row_bytes, NUM2INT(swapped_bytes),
                                   .segments = ALLOC_N(cumo_file_rows, count)};
    for (long i = 0; i < count; i++) {
        VALUE fields = rb_ary_entry(segments, i);
        cumo_file_rows segment = {0, cumo_rb_integer_at(fields, 1), cumo_rb_integer_at(fields, 2),
                                  cumo_rb_integer_at(fields, 3)};
        segment.descriptor = fcntl((int)cumo_rb_integer_at(fields, 0), F_DUPFD_CLOEXEC, 0);
        if (segment.descriptor < 0) rb_sys_fail_str(rb_ary_entry(names, i));
        column->segments[column->segment_count++] = segment;
    }
    rb_ary_store(handle->names, number, names);
    handle->streams = true;
    return Qnil;
}

/* Takes each sample's row in the files, as packed 64-bit integers. */
static VALUE
choose_rows(VALUE self, VALUE string)
{
    cumo_itinerary *itinerary = &handle_of(self)->feed.itinerary;
    size_t bytes = (size_t)RSTRING_LEN(StringValue(string));
    itinerary->members = xmalloc(bytes);
    memcpy(itinerary->members, RSTRING_PTR(string), bytes);
    return Qnil;
}

/* The image is [channels, height, width], and each transform is [kind, height, width, padding, number]. */
static VALUE
transform(VALUE self, VALUE image, VALUE channels_last, VALUE transforms)
{
    cumo_feed_recipe *recipe = &handle_of(self)->feed.model.recipe;
    recipe->channels = (int)cumo_rb_integer_at(image, 0);
    recipe->result_height = recipe->height = (int)cumo_rb_integer_at(image, 1);
    recipe->result_width = recipe->width = (int)cumo_rb_integer_at(image, 2);
    recipe->channels_last = RTEST(channels_last);
    Check_Type(transforms, T_ARRAY);
    for (; recipe->count < RARRAY_LEN(transforms) && recipe->count < CUMO_TRANSFORM_KINDS; recipe->count++) {
        VALUE fields = rb_ary_entry(transforms, recipe->count);
        cumo_transform next = {(cumo_transform_kind)cumo_rb_integer_at(fields, 0), (int)cumo_rb_integer_at(fields, 1),
                               (int)cumo_rb_integer_at(fields, 2), (int)cumo_rb_integer_at(fields, 3),
                               NUM2DBL(rb_ary_entry(fields, 4))};
        recipe->transforms[recipe->count] = next;
        if (next.kind == CUMO_NORMALIZE) recipe->scale = next.number;
        if (next.kind != CUMO_CROP) continue;
        recipe->result_height = next.height;
        recipe->result_width = next.width;
    }
    return Qnil;
}

static void
check_step(const cumo_feed *feed, int64_t step)
{
    if (step < 0 || step >= feed->itinerary.schedule.steps) rb_raise(rb_eIndexError, "the epoch has ended");
}

static VALUE
samples(VALUE self, VALUE number)
{
    const cumo_feed *feed = &handle_of(self)->feed;
    int64_t step = NUM2LL(number);
    check_step(feed, step);
    cumo_positions positions = cumo_positions_at(&feed->itinerary.schedule, step);
    VALUE list = rb_ary_new_capa(positions.rows);
    for (int64_t i = 0; i < positions.rows; i++)
        rb_ary_push(list, LL2NUM(cumo_epoch_sample(&feed->itinerary.epoch, positions.first + i)));
    return list;
}

typedef struct {
    cumo_feed *feed;
    VALUE moments, columns[CUMO_MOST_COLUMNS], results[CUMO_MOST_COLUMNS];
} request;

static bool
use_inputs(cumo_call *call, const request *job, cumo_feed_inputs *inputs)
{
    for (int i = 0; i < job->feed->model.column_count; i++) {
        bool is_streamed = job->feed->itinerary.columns[i].segment_count > 0;
        inputs->columns[i] = is_streamed ? NULL : cumo_snapshot_source(call, cumo_rb_use(call, job->columns[i]));
    }
    inputs->moments = NIL_P(job->moments) ? NULL : cumo_rb_use(call, job->moments);
    return call->error.kind == CUMO_OK;
}

static bool
start_streaming(cumo_call *call, void *argument)
{
    const request *job = argument;
    cumo_feed_inputs inputs;
    return use_inputs(call, job, &inputs) && cumo_feed_start(call, job->feed, &inputs);
}

static bool
make_batch(cumo_call *call, void *argument)
{
    const request *job = argument;
    cumo_feed_inputs inputs;
    cumo_array *results[CUMO_MOST_COLUMNS];
    if (!use_inputs(call, job, &inputs) || !cumo_feed_next(call, job->feed, &inputs, results)) return false;
    for (int i = 0; i < job->feed->model.column_count; i++) cumo_rb_adopt(job->results[i], results[i]);
    return true;
}

static void *
wait_for_readers(void *prefetcher)
{
    cumo_prefetch_wait(prefetcher);
    return NULL;
}

static void
interrupt_wait(void *prefetcher)
{
    cumo_prefetch_interrupt(prefetcher);
}

static void
await_batch(const feed_handle *handle)
{
    cumo_prefetcher *prefetcher = handle->feed.prefetcher;
    if (cumo_prefetch_is_inherited(prefetcher))
        rb_raise(rb_eRuntimeError, "a forked child cannot go on with an epoch that its parent began to stream");
    while (!cumo_prefetch_is_ready(prefetcher))
        rb_thread_call_without_gvl(wait_for_readers, prefetcher, interrupt_wait, prefetcher);

    cumo_read_failure failure = cumo_prefetch_failure(prefetcher);
    if (failure.cause == 0) return;
    VALUE name = rb_ary_entry(rb_ary_entry(handle->names, failure.column), failure.segment);
    if (failure.cause > 0) rb_syserr_fail_str(failure.cause, name);
    rb_raise(rb_path2class("Cumo::FileFormatError"), "%" PRIsVALUE ": the file shrank while it was read", name);
}

/* Takes an array for each column that is not streamed. The results stay hidden until they have a class. */
static VALUE
take(VALUE self, VALUE columns, VALUE moments)
{
    feed_handle *handle = handle_of(self);
    request job = {.feed = &handle->feed, .moments = moments};
    int count = job.feed->model.column_count;
    check_step(job.feed, job.feed->step);
    Check_Type(columns, T_ARRAY);
    for (int i = 0; i < count; i++) {
        job.columns[i] = rb_ary_entry(columns, i);
        job.results[i] = cumo_rb_allocate(0, CUMO_BIT);
    }
    if (handle->streams && !job.feed->prefetcher) cumo_rb_run(start_streaming, &job);
    if (handle->streams) await_batch(handle);
    cumo_rb_run(make_batch, &job);
    for (int i = 0; i < count; i++)
        rb_obj_reveal(job.results[i], cumo_rb_classes[cumo_rb_handle_of(job.results[i])->dtype]);
    RB_GC_GUARD(self);
    return rb_ary_new_from_values(count, job.results);
}

static bool
stop_streaming(cumo_call *call, void *argument)
{
    cumo_feed *feed = argument;
    cumo_call_unlocked(call, cumo_prefetch_stop, feed->prefetcher);
    cumo_prefetch_free(feed->prefetcher);
    feed->prefetcher = NULL;
    return true;
}

static VALUE
close_feed(VALUE self)
{
    cumo_feed *feed = &handle_of(self)->feed;
    if (feed->prefetcher) cumo_rb_run(stop_streaming, feed);
    forget_files(&feed->itinerary);
    return Qnil;
}

static bool
measure_room(cumo_call *call, void *bytes)
{
    return cumo_feed_room(call, bytes);
}

static VALUE
room(VALUE klass)
{
    size_t bytes = 0;
    cumo_rb_run(measure_room, &bytes);
    return SIZET2NUM(bytes);
}

void
cumo_rb_init_feed(void)
{
    VALUE feed = rb_define_class_under(cumo_rb_module, "Feed", rb_cObject);
    rb_undef_alloc_func(feed);
    rb_define_const(feed, "MOST_COLUMNS", INT2FIX(CUMO_MOST_COLUMNS));
    rb_define_singleton_method(feed, "room", room, 0);
    rb_define_singleton_method(feed, "create", create, 5);
    rb_define_method(feed, "add_column", add_column, 4);
    rb_define_method(feed, "stream_column", stream_column, 4);
    rb_define_method(feed, "choose_rows", choose_rows, 1);
    rb_define_method(feed, "transform", transform, 3);
    rb_define_method(feed, "samples", samples, 1);
    rb_define_method(feed, "take", take, 2);
    rb_define_method(feed, "close", close_feed, 0);
    cumo_rb_make_private(cumo_rb_module, "Feed");
}
