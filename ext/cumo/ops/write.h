/* Writes into existing arrays. No pending expression sees them. */
#ifndef CUMO_WRITE_H
#define CUMO_WRITE_H
#include "runtime/record.h"

/* target = op(operands), as if every operand were read first. The operands broadcast to
 * the target's shape and are not checked. Through repeated indices the last value wins. */
bool cumo_write(cumo_call *call, cumo_array *target, cumo_operation operation, cumo_array *const *operands);

/* Broadcasts and converts `source` into the target. */
bool cumo_store(cumo_call *call, cumo_array *target, cumo_array *source);

/* Writes the element at a position of the target's storage. */
bool cumo_write_element(cumo_call *call, cumo_array *target, int64_t position, cumo_scalar value);

/* The target's computed storage. What was never filled starts as zeros, so no write reveals old memory. */
cumo_storage *cumo_storage_for_writing(cumo_call *call, cumo_array *target);

/* For a job that changes a dense array in place: its address at `place`, where no pending expression will see the
 * change. What was never filled starts as zeros. After the job, cumo_job_target_finish makes other copies stale.
 * If the array is pinned at another place, it sends the change there, and a failure of that fails the call. */
void *cumo_job_target_start(cumo_call *call, cumo_array *dense, int place);
void cumo_job_target_finish(const cumo_array *dense, int place);

#endif
