/* Single elements of computed storage, without a wait for each. Reads come from
 * the host copy, or from a window of a large array. Writes gather in a log and
 * go to the device together, before the next kernel that needs them. */
#ifndef CUMO_ELEMENT_H
#define CUMO_ELEMENT_H
#include "core/storage.h"

bool cumo_element_read(cumo_call *call, cumo_storage *storage, int64_t position, cumo_scalar *value);

/* The caller has resolved the storage's pending readers. */
bool cumo_element_write(cumo_call *call, cumo_storage *storage, int64_t position, cumo_scalar value);

/* Applies the write log to the device's block. */
bool cumo_element_flush(cumo_call *call, cumo_storage *storage);

/* Drops the window and the log, when the device's block has changed or gone. */
void cumo_element_forget(cumo_storage *storage);

#endif
