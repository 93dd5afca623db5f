/* The values that an array has now, for a reader that takes them piece by piece while others may write.
 *
 * A snapshot is a copy that stays pending. Its reader looks through it at the source, so it takes no memory
 * unless the source is overwritten, and then the rules for pending readers keep the old values. */
#ifndef CUMO_SNAPSHOT_H
#define CUMO_SNAPSHOT_H
#include "graph/array.h"

/* Computes the array and returns its snapshot, which is never to be written. Memory that another library shares may
 * change unseen, so it is copied at once. */
cumo_array *cumo_snapshot(cumo_call *call, cumo_array *array);

/* Returns an array with the values of `view`, to read until the call ends. If that is a view of a snapshot, reading
 * the result leaves the snapshot pending. */
cumo_array *cumo_snapshot_source(cumo_call *call, cumo_array *view);

#endif
