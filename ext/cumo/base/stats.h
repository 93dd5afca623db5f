/* The counters behind Cumo.stats. They change only under the engine lock. */
#ifndef CUMO_STATS_H
#define CUMO_STATS_H
#include <stdint.h>

#define CUMO_EACH_COUNTER(X) \
    X(launches)              \
    X(device_launches)       \
    X(graph_launches)        \
    X(schedules)             \
    X(compiles)              \
    X(kernel_loads)          \
    X(syncs)                 \
    X(bytes_to_device)       \
    X(bytes_to_host)         \
    X(allocations)           \
    X(collections)

typedef struct {
#define CUMO_COUNTER_FIELD(name) uint64_t name;
    CUMO_EACH_COUNTER(CUMO_COUNTER_FIELD)
#undef CUMO_COUNTER_FIELD
} cumo_counters;

extern cumo_counters cumo_stats;

#endif
