/* When one of a plan's kernels has to be compiled, those after it probably do too. */
#ifndef CUMO_LOOK_AHEAD_H
#define CUMO_LOOK_AHEAD_H
#include "schedule/plan.h"

/* Tells the back end at `place` of its kernels from number `next` down, which have not begun to run. It never fails. */
void cumo_look_ahead(cumo_plan *plan, int next, int place);

#endif
