/* Keeps the lowered kernels of windows that recur, by their keys, so that a loop is scheduled once. */
#ifndef CUMO_PLAN_CACHE_H
#define CUMO_PLAN_CACHE_H
#include "schedule/key.h"
#include "schedule/lower.h"

typedef struct cumo_kept_plan cumo_kept_plan;

/* A plan, and where its kernels come from. */
typedef struct {
    cumo_plan *plan;
    cumo_key key;
    cumo_kept_plan *kept; /* NULL if it is not worth keeping yet. */
    bool is_recalled;     /* If not, what is kept is filled in as the plan runs. */
} cumo_planning;

/* Collects the plan's window, and recalls its kernels or else schedules them. */
bool cumo_planning_start(cumo_planning *planning, cumo_plan *plan);

/* Lowers and lays out `count` kernels, from number `first` down. Gives them in the order of running, in `room` or in
 * what is kept. Their addresses remain to be bound. */
cumo_lowered *cumo_planning_lower(cumo_planning *planning, int first, int count, cumo_lowered *room);

/* Must follow a start, whether or not that succeeded. */
void cumo_planning_end(cumo_planning *planning, bool has_run);

/* Frees the plans that no call is running. */
void cumo_plan_cache_trim(void);

#endif
