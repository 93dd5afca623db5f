/* Library routines that run long and cannot be stopped. They get a thread of their own, which an interrupted call
 * leaves behind. The process does not wait for it when it exits. Only a few of a kind are left running at a time:
 * the next one waits for its turn, and can be interrupted there. */
#ifndef CUMO_HELPER_H
#define CUMO_HELPER_H
#include "base/threads/call.h"

/* Like cumo_call_stoppable. The work may outlive the call, so all that it touches, `argument` too, must be among the
 * call's loans from number `first_loan` on, and out of the user's reach. */
bool cumo_call_on_helper(cumo_call *call, size_t first_loan, cumo_work work, void *argument);

/* The same for a compile. */
bool cumo_compile_on_helper(cumo_call *call, size_t first_loan, cumo_work work, void *argument);

/* Starts work that nothing waits for, and that needs no argument. */
bool cumo_start_helper(cumo_work work);

/* Call it as late as may be before the process exits: the handlers that were registered last run first, and a library
 * may register its destructors at any time. */
void cumo_helpers_guard_exit(void);

#endif
