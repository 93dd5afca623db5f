/* The hoard: storage that nothing but pending nodes keeps alive, as a running average that is never read keeps its
 * terms. No collection frees it, but computing those nodes does. */
#ifndef CUMO_HOARD_H
#define CUMO_HOARD_H
#include "graph/node.h"

/* After a collection: whether the hoard takes so much of the pools' allowance that the next function should run. */
bool cumo_hoard_is_large(void);

/* Computes the arrays whose pending nodes keep several times their own size alive. */
bool cumo_compute_hoarders(cumo_call *call);

/* Computes pending results until they keep no more than `bytes` alive. */
bool cumo_shrink_hoard(cumo_call *call, size_t bytes);

#endif
