/* Cumo::Recorder, on which lib/cumo/profile builds reports, and the search for the user's line. */
#include "ruby/binding.h"

#include <ruby/debug.h>

#include "backend/profile.h"
#include "base/settings.h"
#include "runtime/flush.h"

#define DEEPEST_FRAME 64
#define INTERNAL_PREFIX "<internal:"

/* Set once, before the first profile or trace. */
static VALUE library_folder = Qnil;

static bool
starts_with(VALUE path, const char *prefix, size_t length)
{
    return (size_t)RSTRING_LEN(path) >= length && memcmp(RSTRING_PTR(path), prefix, length) == 0;
}

static bool
is_users(VALUE path)
{
    return RB_TYPE_P(path, T_STRING) && !starts_with(path, INTERNAL_PREFIX, strlen(INTERNAL_PREFIX)) &&
           !starts_with(path, RSTRING_PTR(library_folder), (size_t)RSTRING_LEN(library_folder));
}

void
cumo_rb_prepare_lines(void)
{
    if (NIL_P(library_folder))
        library_folder = rb_const_get(rb_const_get(cumo_rb_module, rb_intern("UserCode")), rb_intern("LIBRARY"));
}

void
cumo_rb_find_line(cumo_rb_line *line)
{
    VALUE frames[DEEPEST_FRAME];
    int numbers[DEEPEST_FRAME];
    line->number = 0;
    for (int depth = 4; depth <= DEEPEST_FRAME; depth *= 4) {
        int count = rb_profile_frames(0, depth, frames, numbers);
        for (int i = 0; i < count; i++) {
            VALUE path = rb_profile_frame_path(frames[i]);
            if (numbers[i] == 0 || !is_users(path)) continue;
            snprintf(line->path, sizeof line->path, "%.*s", (int)RSTRING_LEN(path), RSTRING_PTR(path));
            line->number = numbers[i];
            return;
        }
    }
}

typedef struct {
    bool explains;
    cumo_profile_number number;
} start_job;

static bool
open_profile(cumo_call *call, void *argument)
{
    start_job *job = argument;
    bool opened = cumo_flush_due(call) && cumo_profile_open(call, job->explains);
    job->number = cumo_last_profile;
    return opened;
}

/* Returns the profile's number. */
static VALUE
start(VALUE self, VALUE explains)
{
    start_job job = {RTEST(explains), 0};
    cumo_rb_prepare_lines();
    cumo_rb_run(open_profile, &job);
    return UINT2NUM(job.number);
}

static bool
close_profile(cumo_call *call, void *number)
{
    cumo_profile_close(*(cumo_profile_number *)number);
    return true;
}

static VALUE
stop(VALUE self, VALUE number)
{
    cumo_rb_run(close_profile, &(cumo_profile_number){NUM2UINT(number)});
    return Qnil;
}

/* What does not fit in memory stays pending, and fails where it is needed, as it would without a profile. */
static bool
flush_profiled(cumo_call *call, void *number)
{
    if (!cumo_flush_profiled(call, *(cumo_profile_number *)number) && !cumo_error_lacks_memory(&call->error))
        return false;
    call->error = (cumo_error){0};
    return true;
}

static VALUE
finish_pending(VALUE self, VALUE number)
{
    cumo_rb_run(flush_profiled, &(cumo_profile_number){NUM2UINT(number)});
    return Qnil;
}

typedef struct {
    size_t first_event, event_end, dropped;
    cumo_origin line_count;
    uint32_t tally_count;
    cumo_line *lines;
    cumo_flush_tally *tallies;
    char *events;
} snapshot_job;

static bool
take_measure(cumo_call *call, void *argument)
{
    snapshot_job *job = argument;
    if (!cumo_profile_settle(call)) return false;
    job->line_count = cumo_line_count();
    job->tally_count = cumo_flush_tally_count();
    job->event_end = cumo_profile_timeline()->count;
    job->dropped = cumo_profile_timeline()->dropped;
    return true;
}

/* They only grow while a profile is open, so what was measured is still there. */
static bool
copy_records(cumo_call *call, void *argument)
{
    const snapshot_job *job = argument;
    for (cumo_origin i = 0; i < job->line_count; i++) job->lines[i] = *cumo_line_at(i);
    for (uint32_t i = 0; i < job->tally_count; i++) job->tallies[i] = *cumo_flush_tally_at(i);
    if (job->event_end > job->first_event) {
        memcpy(job->events, cumo_profile_timeline()->events + job->first_event,
               (job->event_end - job->first_event) * sizeof(cumo_event));
    }
    return true;
}

static VALUE
describe_line(const cumo_line *line)
{
    VALUE figures = rb_hash_new();
#define ADD_FIGURE(name) rb_hash_aset(figures, ID2SYM(rb_intern(#name)), DBL2NUM(line->name));
    CUMO_EACH_FIGURE(ADD_FIGURE)
    return rb_ary_new_from_args(3, rb_utf8_str_new_cstr(line->path), INT2NUM(line->number), figures);
}

static VALUE
describe_tally(const cumo_flush_tally *tally)
{
    return rb_ary_new_from_args(4, UINT2NUM(tally->origin), ID2SYM(rb_intern(cumo_flush_reason_names[tally->reason])),
                                UINT2NUM(tally->cause), ULL2NUM(tally->count));
}

/* Every line and tally of flushes so far, the count of events kept and dropped so far, and the events from
 * `first_event` on, packed. */
static VALUE
snapshot(VALUE self, VALUE first_event)
{
    VALUE scratch;
    VALUE tally_scratch;
    snapshot_job job;
    cumo_rb_run(take_measure, &job);
    job.first_event =
        NIL_P(first_event) || NUM2SIZET(first_event) > job.event_end ? job.event_end : NUM2SIZET(first_event);
    VALUE events = rb_str_new(NULL, (long)((job.event_end - job.first_event) * sizeof(cumo_event)));
    job.lines = ALLOCV_N(cumo_line, scratch, job.line_count);
    job.tallies = ALLOCV_N(cumo_flush_tally, tally_scratch, job.tally_count);
    job.events = RSTRING_PTR(events);
    cumo_rb_run(copy_records, &job);

    VALUE lines = rb_ary_new_capa(job.line_count);
    for (cumo_origin i = 0; i < job.line_count; i++) rb_ary_push(lines, describe_line(&job.lines[i]));
    VALUE tallies = rb_ary_new_capa(job.tally_count);
    for (uint32_t i = 0; i < job.tally_count; i++) rb_ary_push(tallies, describe_tally(&job.tallies[i]));
    ALLOCV_END(scratch);
    ALLOCV_END(tally_scratch);
    return rb_ary_new_from_args(5, lines, tallies, SIZET2NUM(job.event_end), SIZET2NUM(job.dropped), events);
}

typedef struct {
    size_t first, end, dropped;
    int64_t caller;
    cumo_fact *facts;
} facts_job;

static bool
count_facts(cumo_call *call, void *argument)
{
    facts_job *job = argument;
    job->caller = (int64_t)call->caller;
    job->end = cumo_facts()->count;
    job->dropped = cumo_facts()->dropped;
    return true;
}

static bool
copy_facts(cumo_call *call, void *argument)
{
    const facts_job *job = argument;
    for (size_t i = job->first; i < job->end; i++) job->facts[i - job->first] = cumo_facts()->facts[i];
    return true;
}

static VALUE
describe_fact(const cumo_fact *fact)
{
#define TOPIC_NAME(id, name) #name,
    static const char *const topics[] = {CUMO_EACH_TOPIC(TOPIC_NAME)};
    return rb_ary_new_from_args(7, UINT2NUM(fact->launch), ID2SYM(rb_intern(topics[fact->topic])), LL2NUM(fact->number),
                                ID2SYM(rb_intern(fact->name ? fact->name : "")), UINT2NUM(fact->origin),
                                UINT2NUM(fact->cause), cumo_rb_classes[fact->dtype]);
}

/* The count of facts so far, that of launches dropped, what stands for this thread, and the facts from `first` on.
 * An explanation must be open. */
static VALUE
facts(VALUE self, VALUE first)
{
    VALUE scratch;
    facts_job job;
    cumo_rb_run(count_facts, &job);
    job.first = NIL_P(first) || NUM2SIZET(first) > job.end ? job.end : NUM2SIZET(first);
    job.facts = ALLOCV_N(cumo_fact, scratch, job.end - job.first + 1);
    cumo_rb_run(copy_facts, &job);

    VALUE list = rb_ary_new();
    for (size_t i = 0; i < job.end - job.first; i++) rb_ary_push(list, describe_fact(&job.facts[i]));
    ALLOCV_END(scratch);
    return rb_ary_new_from_args(4, SIZET2NUM(job.end), SIZET2NUM(job.dropped), LL2NUM(job.caller), list);
}

static VALUE
activities(VALUE self)
{
    VALUE names = rb_ary_new();
    for (int i = 0; i < CUMO_ACTIVITY_COUNT; i++) rb_ary_push(names, rb_utf8_str_new_cstr(cumo_activity_names[i]));
    return names;
}

typedef struct {
    bool on_device;
    double bandwidth;
} bandwidth_job;

static bool
measure_bandwidth(cumo_call *call, void *argument)
{
    static double known[1 + CUMO_MAX_DEVICES];
    bandwidth_job *job = argument;
    if (job->on_device && !cumo_backend_open(call)) return false;
    int place = job->on_device ? call->device : CUMO_HOST;
    job->bandwidth = known[place + 1];
    if (job->bandwidth == 0 && !cumo_measure_bandwidth(call, place, &job->bandwidth)) return false;
    known[place + 1] = job->bandwidth;
    return true;
}

/* Measured once. Nil when there is no memory to measure it with. */
static VALUE
bandwidth(VALUE self, VALUE on_device)
{
    bandwidth_job job = {RTEST(on_device), 0};
    cumo_rb_run(measure_bandwidth, &job);
    return job.bandwidth > 0 ? DBL2NUM(job.bandwidth) : Qnil;
}

void
cumo_rb_init_profiler(void)
{
    VALUE recorder = cumo_rb_define_private_module("Recorder");
    rb_gc_register_address(&library_folder);
    rb_define_singleton_method(recorder, "start", start, 1);
    rb_define_singleton_method(recorder, "stop", stop, 1);
    rb_define_singleton_method(recorder, "finish_pending", finish_pending, 1);
    rb_define_singleton_method(recorder, "snapshot", snapshot, 1);
    rb_define_singleton_method(recorder, "facts", facts, 1);
    rb_define_singleton_method(recorder, "activities", activities, 0);
    rb_define_singleton_method(recorder, "bandwidth", bandwidth, 1);
}
