#include "backend/profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/settings.h"

#define MOST_EVENTS 500000
#define FEW_QUEUED 64 /* Asking the device how far it is costs as much as a launch, so it is not asked until then. */

#define ACTIVITY_NAME(id, name) name,
const char *const cumo_activity_names[CUMO_ACTIVITY_COUNT] = {CUMO_EACH_ACTIVITY(ACTIVITY_NAME)};

atomic_int cumo_open_profiles;

cumo_profile_number cumo_last_profile;

/* Newest first. */
static struct open_profile {
    struct open_profile *older;
    cumo_profile_number number;
    bool explains;
} * newest_open;

static cumo_timeline timeline;
static size_t timeline_capacity;

/* For each device, the work that it may not have finished, oldest first. */
static struct device_queue {
    cumo_timing *first, *last;
    int count;
    void *known_mark; /* The latest mark whose time on the host's clock is known. */
    double known_time;
} queues[CUMO_MAX_DEVICES];

const cumo_timeline *
cumo_profile_timeline(void)
{
    return &timeline;
}

static void
add_to_timeline(const cumo_event *event)
{
    if (timeline.count == timeline_capacity && timeline_capacity < MOST_EVENTS) {
        size_t capacity = timeline_capacity ? MOST_EVENTS : MOST_EVENTS / 128;
        cumo_event *grown = realloc(timeline.events, capacity * sizeof *grown);
        if (grown) timeline.events = grown;
        if (grown) timeline_capacity = capacity;
    }
    if (timeline.count < timeline_capacity) {
        timeline.events[timeline.count++] = *event;
    } else {
        timeline.dropped++;
    }
}

static void
share_among_authors(const cumo_timing *timing)
{
    const cumo_event *event = &timing->event;
    for (int i = 0; i < timing->authors.count; i++) {
        cumo_line *line = cumo_line_at(timing->authors.origins[i]);
        *(event->place == CUMO_HOST ? &line->host_seconds : &line->device_seconds) +=
            event->seconds / timing->authors.count;
        *(event->place == CUMO_HOST ? &line->host_bytes : &line->device_bytes) += event->bytes / timing->authors.count;
    }
}

static void
charge(const cumo_timing *timing)
{
    const cumo_event *event = &timing->event;
    cumo_line *line = cumo_line_at(event->origin);
    switch (event->activity) {
    case CUMO_ACTIVITY_UPLOAD:
    case CUMO_ACTIVITY_DOWNLOAD:
    case CUMO_ACTIVITY_WAIT:
        line->waits += event->activity != CUMO_ACTIVITY_UPLOAD;
        line->wait_seconds += event->seconds;
        line->copied_bytes += event->bytes;
        break;
    case CUMO_ACTIVITY_COMPILE:
    case CUMO_ACTIVITY_LOAD:
        line->compiles += event->activity == CUMO_ACTIVITY_COMPILE;
        line->setup_seconds += event->seconds;
        break;
    case CUMO_ACTIVITY_COLLECTION: line->collection_seconds += event->seconds; break;
    default: line->launches += event->activity != CUMO_ACTIVITY_HOST_COPY; share_among_authors(timing);
    }
    add_to_timeline(event);
}

/* NULL where work is done by the time that it has been asked for. */
static const cumo_clock *
clock_at(int place)
{
    return cumo_plain_backend_at(place)->clock;
}

static void
forget_mark(int place, void *mark)
{
    if (mark) clock_at(place)->forget(place, mark);
}

static void
retire_first(int place, bool has_finished)
{
    struct device_queue *queue = &queues[place];
    cumo_timing *timing = queue->first;
    queue->first = timing->next;
    queue->count--;
    if (has_finished) {
        timing->event.start = queue->known_time + clock_at(place)->seconds_between(queue->known_mark, timing->marks[0]);
        timing->event.seconds = clock_at(place)->seconds_between(timing->marks[0], timing->marks[1]);
        queue->known_time = timing->event.start + timing->event.seconds;
        charge(timing);
    }
    forget_mark(place, queue->known_mark);
    forget_mark(place, timing->marks[0]);
    queue->known_mark = timing->marks[1];
    free(timing);
}

static void
retire_finished(int place)
{
    while (queues[place].first && clock_at(place)->has_passed(place, queues[place].first->marks[1]))
        retire_first(place, true);
}

bool
cumo_profile_settle(cumo_call *call)
{
    for (int place = 0; place < CUMO_MAX_DEVICES; place++) {
        if (queues[place].first && !cumo_plain_backend_at(place)->synchronize(call, place)) return false;
        retire_finished(place);
    }
    return true;
}

bool
cumo_profile_open(cumo_call *call, bool explains)
{
    struct open_profile *opened = malloc(sizeof *opened);
    if (!opened) return cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for a profile");
    *opened = (struct open_profile){newest_open, ++cumo_last_profile, explains};
    if (explains) cumo_facts_open();
    newest_open = opened;
    cumo_open_profiles++;
    return true;
}

cumo_origin
cumo_profiled_origin(cumo_origin origin, cumo_profile_number last_then)
{
    return newest_open && last_then < newest_open->number ? 0 : origin;
}

void
cumo_profile_close(cumo_profile_number number)
{
    struct open_profile **link = &newest_open;
    while (*link && (*link)->number != number) link = &(*link)->older;
    struct open_profile *closed = *link;
    if (!closed) return;
    *link = closed->older;
    if (closed->explains) cumo_facts_close();
    free(closed);
    if (--cumo_open_profiles > 0) return;
    for (int place = 0; place < CUMO_MAX_DEVICES; place++) {
        while (queues[place].first) retire_first(place, false);
        forget_mark(place, queues[place].known_mark);
        queues[place].known_mark = NULL;
    }
    free(timeline.events);
    timeline = (cumo_timeline){0};
    timeline_capacity = 0;
}

static void
describe(const cumo_call *call, cumo_timing *timing, cumo_activity activity, int place, double bytes)
{
    bool is_kernel = activity <= CUMO_ACTIVITY_REDUCTION && call->authors && call->authors->count > 0;
    *timing = (cumo_timing){.authors = is_kernel ? *call->authors : (cumo_authors){1, {call->origin}}};
    timing->event = (cumo_event){.start = cumo_now(),
                                 .bytes = bytes,
                                 .activity = activity,
                                 .place = place,
                                 .origin = timing->authors.origins[timing->authors.count - 1],
                                 .thread = (uint32_t)syscall(SYS_gettid)};
}

/* An idle device passes a mark at once, which ties its clock to the host's. */
static void
set_clock(cumo_call *call, int place)
{
    if (!cumo_plain_backend_at(place)->synchronize(call, place) || queues[place].known_mark) return;
    queues[place].known_mark = clock_at(place)->mark(place);
    queues[place].known_time = cumo_now();
}

void
cumo_profile_begin(cumo_call *call, cumo_timing *timing, cumo_activity activity, int place, double bytes)
{
    const cumo_clock *clock = clock_at(place);
    if (clock && !queues[place].known_mark) set_clock(call, place);
    describe(call, timing, activity, place, bytes);

    char name[512];
    const cumo_line *line = cumo_line_at(timing->event.origin);
    snprintf(name, sizeof name, "%s %s:%d", cumo_activity_names[activity], line->path, line->number);
    cumo_nvtx_push(name);
    if (clock) timing->marks[0] = clock->mark(place);
    call->timing = timing;
}

static void
enqueue(const cumo_timing *timing, bool counts)
{
    int place = timing->event.place;
    struct device_queue *queue = &queues[place];
    void *end = counts && queue->known_mark ? clock_at(place)->mark(place) : NULL;
    cumo_timing *copy = end ? malloc(sizeof *copy) : NULL;
    if (!copy) {
        forget_mark(place, timing->marks[0]);
        forget_mark(place, end);
        return;
    }
    *copy = *timing;
    copy->marks[1] = end;
    *(queue->first ? &queue->last->next : &queue->first) = copy;
    queue->last = copy;
    if (++queue->count % FEW_QUEUED == 0) retire_finished(place);
}

bool
cumo_profile_end(cumo_call *call, bool succeeded)
{
    cumo_timing *timing = call->timing;
    bool counts = succeeded && cumo_is_profiling();
    call->timing = NULL;
    if (timing->marks[0]) {
        enqueue(timing, counts);
    } else if (counts) {
        timing->event.seconds = cumo_now() - timing->event.start;
        charge(timing);
    }
    cumo_nvtx_pop();
    return succeeded;
}

void
cumo_profile_note(cumo_call *call, cumo_activity activity, double start)
{
    if (!cumo_is_profiling()) return;
    cumo_timing noted;
    cumo_timing *delayed = call->timing;
    describe(call, &noted, activity, CUMO_HOST, 0);
    noted.event.seconds = noted.event.start - start;
    noted.event.start = start;
    if (delayed) noted.event.origin = delayed->event.origin;
    charge(&noted);
    if (!delayed || !delayed->marks[0]) return;
    forget_mark(delayed->event.place, delayed->marks[0]);
    delayed->marks[0] = clock_at(delayed->event.place)->mark(delayed->event.place);
}

void
cumo_profile_note_flush(const cumo_call *call, cumo_origin origin, cumo_flush_reason reason)
{
    cumo_tally_flush(origin ? origin : call->origin, call->origin, reason);
}
