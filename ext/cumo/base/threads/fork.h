/* A fork waits until no other thread holds the engine lock, or is inside a library that would not survive it.
 * The child cannot reach the devices that its parent had opened. */
#ifndef CUMO_FORK_H
#define CUMO_FORK_H
#include <stdbool.h>

/* Call it at the start, and again after opening such a library: the handlers that were registered last run first. */
void cumo_fork_guard(void);

/* They bracket a call into the library, with or without the engine lock. They do not nest.
 * OpenBLAS ends its threads before a fork, and a routine that was using them would wait for ever. */
void cumo_fork_forbid(void);
void cumo_fork_allow(void);

/* True in each child that is forked after cumo_fork_loses_devices. */
extern bool cumo_devices_are_lost;
void cumo_fork_loses_devices(void);

#endif
