/* Waits for a device that an interrupt can end. They poll, since nothing wakes a thread that blocks in the driver.
 * The device must be current. Each is false if the driver fails, and if cumo_should_stop ends the wait. */
#ifndef CUMO_CUDA_WAIT_H
#define CUMO_CUDA_WAIT_H
#include "backend/cuda/driver.h"

bool cumo_await_event(CUevent event, cumo_error *error);

/* Waits for what is queued now. */
bool cumo_await_stream(CUstream stream, cumo_error *error);

#endif
