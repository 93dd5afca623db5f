/* Errors that a kernel finds while it runs, such as an offset out of bounds. Nothing waits to check for them.
 *
 * The kernel skips the bad step and logs a fault. Storage knows the checked launches that its values depend on: a call
 * gathers those of what it reads, and hands them to what it writes. When values reach the host, their launches have
 * ended, and the log is looked at. Each thread is told of a fault once, so no thread's wait can hide it from another.
 */
#ifndef CUMO_FAULT_H
#define CUMO_FAULT_H
#include "base/threads/call.h"
#include "kernel/formulas/fault_log.h"

/* A place in a kernel that can fail. In the message, the bytes 1 to CUMO_FAULT_NUMBERS stand for an entry's numbers. */
typedef struct {
    cumo_error_kind kind;
    const char *message;
} cumo_fault_site;

/* Gives a kernel's sites consecutive numbers. They outlive the kernel, and equal lists share them. */
bool cumo_fault_add_sites(cumo_call *call, const cumo_fault_site *sites, size_t count, size_t *first);

/* Makes the parameter for a launch on the device. What the call writes from now on depends on that launch. */
bool cumo_fault_start_launch(cumo_call *call, int device, size_t first_site, cumo_checks *checks);

/* Fails if one of these launches, which have ended, has a fault that is new to the call's thread. */
bool cumo_fault_check(cumo_call *call, cumo_launch_set launches);

/* After a wait for every device: the same for the thread's own launches, and for faults that no thread knows of. */
bool cumo_fault_check_all(cumo_call *call);

#endif
