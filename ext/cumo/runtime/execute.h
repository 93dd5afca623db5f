/* Runs a plan's kernels: gives each its memory, has a back end launch it, and retires the nodes that it stored. */
#ifndef CUMO_EXECUTE_H
#define CUMO_EXECUTE_H
#include "schedule/plan.h"

/* After a failure, the nodes of the kernels that did not run are still pending. */
bool cumo_execute(cumo_plan *plan);

#endif
