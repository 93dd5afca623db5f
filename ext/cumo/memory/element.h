/* Single elements of computed storage, without a wait for each. Reads come from
 * the host copy, or from a window of a large array. Writes gather in a log and
 * go to the device together, before the next kernel that needs them.
 * Pinned storage has neither: each of its elements is copied at once. */
#ifndef CUMO_ELEMENT_H
#define CUMO_ELEMENT_H
#include "base/thresholds.h"
#include "memory/storage.h"

typedef struct cumo_window {
    int64_t first, count; /* In elements. */
    size_t fetches;
    char bytes[CUMO_WINDOW_BYTES];
} cumo_window;

/* The address of an element, not of Bit, if it can be read there without a copy. */
static inline const void *
cumo_element_at_hand(const cumo_storage *storage, int64_t position)
{
    int64_t size = (int64_t)cumo_dtype_size(storage->dtype);
    if (storage->host_current) return storage->host + position * size;
    cumo_window *window = storage->window;
    bool is_in_window = window && (uint64_t)(position - window->first) < (uint64_t)window->count;
    return is_in_window ? window->bytes + (position - window->first) * size : NULL;
}

bool cumo_element_read(cumo_call *call, cumo_storage *storage, int64_t position, cumo_scalar *value);

/* The caller has resolved the storage's pending readers. */
bool cumo_element_write(cumo_call *call, cumo_storage *storage, int64_t position, cumo_scalar value);

/* The same, if it needs no memory and no copy. False when nothing was done. */
bool cumo_element_try_write(cumo_storage *storage, int64_t position, const cumo_scalar *value);

/* Applies the write log to the device's block. */
bool cumo_element_flush(cumo_call *call, cumo_storage *storage);

/* Drops the window and the log, when the device's block has changed or gone. */
void cumo_element_forget(cumo_storage *storage);

#endif
