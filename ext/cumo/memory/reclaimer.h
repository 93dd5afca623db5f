/* Gives the system the host memory that the pool has had no use for. A thread does it, since the program may have gone
 * idle. That thread runs only while the pool is large. */
#ifndef CUMO_RECLAIMER_H
#define CUMO_RECLAIMER_H
#include "base/threads/call.h"

/* `release_collected` lets go of what the language's collector has freed. It runs on that thread. */
void cumo_reclaimer_init(void (*release_collected)(cumo_call *call));

/* Starts the thread if it is needed. Needs the engine lock. */
void cumo_reclaimer_start_if_needed(void);

/* The thread touches nothing after this, so libraries may shut down. */
void cumo_reclaimer_stop(void);

#endif
