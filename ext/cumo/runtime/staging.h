/* When a write in place is staged: computed into fresh memory first, where an interrupt can stop it.
 *
 * That is for long work on the CPU that costs much more than a copy of its result, and only with memory to spare.
 * A staged write gives the same bits as a direct one, which takes over if the memory cannot be had after all. */
#ifndef CUMO_STAGING_H
#define CUMO_STAGING_H
#include "graph/node.h"

bool cumo_stages_node(cumo_node *node);

/* `bytes` is how much of what the job writes is in place. */
bool cumo_stages_job(double time, int place, size_t bytes);

/* After staging has failed: whether that was for want of memory. If so, the error is forgotten. */
bool cumo_staging_gives_way(cumo_call *call);

#endif
