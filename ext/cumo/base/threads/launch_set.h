/* A set of checked launches (memory/fault.h), in constant space. It may hold more than was added, but never less:
 * every launch from `first` to `last` by a thread whose number, modulo 64, has its bit set. Zeroed, it is empty. */
#ifndef CUMO_LAUNCH_SET_H
#define CUMO_LAUNCH_SET_H
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t first, last, threads;
} cumo_launch_set;

static inline cumo_launch_set
cumo_launch_set_of(uint64_t launch, uint64_t thread)
{
    return (cumo_launch_set){launch, launch, UINT64_C(1) << thread % 64};
}

static inline void
cumo_launch_set_add(cumo_launch_set *set, cumo_launch_set more)
{
    if (!more.threads) return;
    if (!set->threads || more.first < set->first) set->first = more.first;
    if (more.last > set->last) set->last = more.last;
    set->threads |= more.threads;
}

static inline bool
cumo_launch_sets_meet(cumo_launch_set a, cumo_launch_set b)
{
    return (a.threads & b.threads) && a.first <= b.last && b.first <= a.last;
}

#endif
