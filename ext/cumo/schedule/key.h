/* All that scheduling and lowering may know of a window, as words. Windows with equal keys get the same kernels.
 *
 * It has no address and no scalar. Nor does it say where the views of an input lie, only how far apart they are, so a
 * loop over the slices of an array keeps one key. */
#ifndef CUMO_KEY_H
#define CUMO_KEY_H
#include "schedule/plan.h"

/* Computed storage that the window reads, or else all its positions. Offsets into it count from `origin`. */
typedef struct {
    cumo_storage *storage;
    int64_t origin;
} cumo_key_input;

#define CUMO_NO_INPUT (-1)

typedef struct cumo_key {
    uint64_t *words;
    size_t length;
    uint64_t hash;

    cumo_key_input *inputs;
    int input_count;
    int *places; /* A hash table of the inputs' numbers, from 1. */
    size_t mask;
} cumo_key;

/* For a window that has been collected. `words` is left NULL if its plan should not be kept. */
bool cumo_find_key(cumo_plan *plan, cumo_key *key);

/* The number of an index table among the inputs. */
int cumo_key_input_of(const cumo_key *key, const cumo_storage *storage);

#endif
