/* Times what the back ends do, charges it to source lines, and keeps a timeline. Needs the engine lock.
 * While no profile is open, the engine only tests a flag. */
#ifndef CUMO_PROFILE_H
#define CUMO_PROFILE_H
#include <stdatomic.h>

#include "backend/backend.h"
#include "base/clock.h"
#include "base/thresholds.h"

/* Those before HOST_COPY are launches. */
#define CUMO_EACH_ACTIVITY(X)         \
    X(ELEMENTWISE, "elementwise")     \
    X(REDUCTION, "reduction")         \
    X(PRODUCT, "matrix product")      \
    X(SORT, "sort")                   \
    X(SCAN, "scan")                   \
    X(SELECTION, "where")             \
    X(JOIN, "join")                   \
    X(HISTOGRAM, "histogram")         \
    X(LINALG, "linear algebra")       \
    X(NEURAL, "neural network layer") \
    X(SPARSE, "sparse matrix")        \
    X(LAUNCH, "custom kernel")        \
    X(FEED, "batch of data")          \
    X(CROSSING, "between devices")    \
    X(COLLECTIVE, "between ranks")    \
    X(HOST_COPY, "copy")              \
    X(UPLOAD, "copy to the device")   \
    X(DOWNLOAD, "wait and copy back") \
    X(WAIT, "wait")                   \
    X(COMPILE, "compile")             \
    X(LOAD, "load")                   \
    X(COLLECTION, "garbage collection")

#define CUMO_ACTIVITY_ID(id, name) CUMO_ACTIVITY_##id,
typedef enum { CUMO_EACH_ACTIVITY(CUMO_ACTIVITY_ID) CUMO_ACTIVITY_COUNT } cumo_activity;
#undef CUMO_ACTIVITY_ID

extern const char *const cumo_activity_names[CUMO_ACTIVITY_COUNT];

/* The line of each op in a kernel. They share its time and bytes equally. The last made the result. */
typedef struct cumo_authors {
    int count;
    cumo_origin origins[CUMO_FUSE_MAX_OPS + 1];
} cumo_authors;

/* A stretch of the timeline. Without padding: lib/cumo/profile/trace.rb unpacks it. */
typedef struct {
    double start, seconds, bytes;
    int32_t activity, place;
    cumo_origin origin;
    uint32_t thread;
} cumo_event;

/* Work that is being timed. */
typedef struct cumo_timing {
    cumo_event event;
    cumo_authors authors;
    void *marks[2]; /* On the device's stream. */
    struct cumo_timing *next;
} cumo_timing;

extern atomic_int cumo_open_profiles;

/* Needs no lock. */
static inline bool
cumo_is_profiling(void)
{
    return atomic_load_explicit(&cumo_open_profiles, memory_order_relaxed) > 0;
}

/* The number of the last profile to have opened. They count from 1. */
extern cumo_profile_number cumo_last_profile;

/* Profiles may nest and overlap. Closing the last one drops the timeline. One that `explains` also gathers the facts
 * of base/threads/profile_facts.h. */
bool cumo_profile_open(cumo_call *call, bool explains);
void cumo_profile_close(cumo_profile_number number);

/* The line of work that was recorded when cumo_last_profile was `last_then`; 0 if an open profile began later. */
cumo_origin cumo_profiled_origin(cumo_origin origin, cumo_profile_number last_then);

/* Bracket work that runs at `place`: for a device, what is queued in between. */
void cumo_profile_begin(cumo_call *call, cumo_timing *timing, cumo_activity activity, int place, double bytes);
bool cumo_profile_end(cumo_call *call, bool succeeded);

/* Records that the host has been compiling, loading or collecting since `start`. The work in hand starts after it. */
void cumo_profile_note(cumo_call *call, cumo_activity activity, double start);

void cumo_profile_note_flush(const cumo_call *call, cumo_origin origin, cumo_flush_reason reason);

/* Waits until all work so far has been charged. */
bool cumo_profile_settle(cumo_call *call);

typedef struct {
    cumo_event *events;
    size_t count, dropped;
} cumo_timeline;

const cumo_timeline *cumo_profile_timeline(void);

/* profile_backend.c: a back end that times the real ones. */
extern const cumo_backend cumo_profiled_backend;

/* The bytes a second that a large copy reads and writes at `place`. */
bool cumo_measure_bandwidth(cumo_call *call, int place, double *bandwidth);

#endif
