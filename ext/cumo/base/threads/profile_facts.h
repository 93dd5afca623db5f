/* What Cumo.explain learns of each launch, as a list of facts that grows until the last explanation closes.
 * Needs the engine lock. While no explanation is open, the engine only tests a flag. */
#ifndef CUMO_PROFILE_FACTS_H
#define CUMO_PROFILE_FACTS_H
#include <stdbool.h>
#include <stddef.h>

#include "base/dtype.h"
#include "base/threads/profile_lines.h"

#define CUMO_MOST_EXPLAINED 5000 /* Launches. Later ones are only counted. */
#define CUMO_MOST_SOURCES 256

/* Counts from 1, and never starts again. 0 stands for none. */
typedef uint32_t cumo_launch_number;

#define CUMO_EACH_TOPIC(X)                                                                                    \
    X(KIND, kind)     /* The first of a launch's facts: its activity, its line, and its place as a number. */ \
    X(BYTES, bytes)   /* The least that it moves. */                                                          \
    X(THREAD, thread) /* The call's `caller`. */                                                              \
    X(PHASES, phases) /* How many it has, if several. */                                                      \
    X(EXTENT, extent) /* One for each axis of its shape. */                                                   \
    X(SIZE, size)     /* Stands for the shape of a program that has no extents. */                            \
    X(OP, op)         /* A name and a line. */                                                                \
    X(STORE, store)   /* The reason as a name, the line that made the value, a cause, a dtype and a size. */  \
    X(SOURCE, source) /* The number of a launch whose result it reads. */

#define CUMO_TOPIC_ID(id, name) CUMO_FACT_##id,
typedef enum { CUMO_EACH_TOPIC(CUMO_TOPIC_ID) } cumo_topic;
#undef CUMO_TOPIC_ID

typedef struct {
    cumo_topic topic;
    int64_t number;
    const char *name; /* Lasts as long as the process. */
    cumo_origin origin, cause;
    cumo_dtype dtype;
    cumo_launch_number launch;
} cumo_fact;

/* Follows values through one call. Storage remembers the launch that wrote it last. */
typedef struct {
    cumo_launch_number launched; /* The latest, until the call turns to other memory. It made what is written. */
    int source_count;
    cumo_launch_number sources[CUMO_MOST_SOURCES]; /* The writers of what has been made ready for a launch. */
} cumo_flow;

typedef struct {
    cumo_fact *facts;
    size_t count, capacity;
    size_t launches, dropped;
} cumo_fact_list;

extern int cumo_open_explanations;

static inline bool
cumo_is_explaining(void)
{
    return cumo_open_explanations > 0;
}

void cumo_facts_open(void);
void cumo_facts_close(void);
const cumo_fact_list *cumo_facts(void);

/* Numbers a launch that has just run. The facts that follow are about it, and are dropped if the list is full. */
void cumo_flow_launch(cumo_flow *flow);
void cumo_flow_add(cumo_flow *flow, cumo_fact fact);

/* Notes that storage with this writer is being made ready for a launch. */
void cumo_flow_read(cumo_flow *flow, cumo_launch_number writer);

/* Gives the latest launch the sources from number `first` on. Those before belong to a launch that is yet to come. */
void cumo_flow_take_sources(cumo_flow *flow, int first);

/* Adds the store and changes the storage's writer, unless the latest launch is known to have written it. */
void cumo_flow_store(cumo_flow *flow, cumo_launch_number *writer, cumo_fact store);

#endif
