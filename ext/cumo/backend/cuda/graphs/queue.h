/* Holds back the launches of one call, so that a run of kernels which recurs costs one launch of a CUDA graph.
 *
 * The queue is as good as the stream. It is emptied before anything else uses a device, and before the call leaves the
 * engine lock. What cannot be launched stays in it, and makes each use of a device fail until it can. */
#ifndef CUMO_CUDA_QUEUE_H
#define CUMO_CUDA_QUEUE_H
#include "backend/cuda/graphs/nodes.h"

/* It copies the launch and its parameters. */
bool cumo_queue_add(cumo_call *call, const cumo_device *device, const cumo_kernel_launch *launch);

/* Needs no lock. It may change which device is current. */
bool cumo_queue_empty(cumo_error *error);

/* For a forked child, whose queue is the parent's. */
void cumo_queue_forget(void);

#endif
