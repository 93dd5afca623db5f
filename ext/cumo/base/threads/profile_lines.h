/* The source lines that the profiler has met, and what it has charged to each.
 * The figures only grow, so a report is the difference of two copies. Needs the engine lock. */
#ifndef CUMO_PROFILE_LINES_H
#define CUMO_PROFILE_LINES_H
#include <stdint.h>

/* The number of a source line. 0 stands for any that is unknown. */
typedef uint32_t cumo_origin;

typedef uint32_t cumo_profile_number;

/* Why pending work ran. */
#define CUMO_EACH_FLUSH_REASON(X)                                                 \
    X(DEMANDED, demanded)   /* Its elements were needed. */                       \
    X(REDUCED, reduced)     /* It was fused into a reduction. */                  \
    X(ASSIGNED, assigned)   /* It was fused into a write. */                      \
    X(VIEWED, viewed)       /* An op took it through a view, or broadcast it. */  \
    X(MOVED, moved)         /* An op elsewhere took it. */                        \
    X(TOO_LARGE, too_large) /* An expression over it passed the size limits. */   \
    X(SHARED, shared)       /* It has several consumers. */                       \
    X(WRITTEN, written)     /* Part of it, or of its operand, was overwritten. */ \
    X(MEMORY, memory)       /* It kept too much memory alive. */                  \
    X(UNFUSED, unfused)     /* Fusion is off. */

#define CUMO_FLUSH_ID(id, name) CUMO_FLUSH_##id,
typedef enum { CUMO_EACH_FLUSH_REASON(CUMO_FLUSH_ID) CUMO_FLUSH_REASON_COUNT } cumo_flush_reason;
#undef CUMO_FLUSH_ID

extern const char *const cumo_flush_reason_names[CUMO_FLUSH_REASON_COUNT];

#define CUMO_EACH_FIGURE(X) \
    X(device_seconds)       \
    X(device_bytes)         \
    X(host_seconds)         \
    X(host_bytes)           \
    X(launches)             \
    X(compiles)             \
    X(setup_seconds)        \
    X(waits)                \
    X(wait_seconds)         \
    X(copied_bytes)         \
    X(collection_seconds)

typedef struct {
    const char *path; /* Lasts as long as the process. */
    int number;
#define CUMO_FIGURE_FIELD(name) double name;
    CUMO_EACH_FIGURE(CUMO_FIGURE_FIELD)
#undef CUMO_FIGURE_FIELD
} cumo_line;

/* How often one line has made another's pending work run, for one reason. */
typedef struct {
    cumo_origin origin, cause;
    cumo_flush_reason reason;
    uint64_t count;
} cumo_flush_tally;

/* 0 when memory runs out. */
cumo_origin cumo_origin_of(const char *path, int number);

/* Valid until the next call of the above. */
cumo_line *cumo_line_at(cumo_origin origin);

cumo_origin cumo_line_count(void);

/* Counts nothing when memory runs out. */
void cumo_tally_flush(cumo_origin origin, cumo_origin cause, cumo_flush_reason reason);

/* The tallies keep their order, and new ones follow. */
const cumo_flush_tally *cumo_flush_tally_at(uint32_t index);
uint32_t cumo_flush_tally_count(void);

#endif
