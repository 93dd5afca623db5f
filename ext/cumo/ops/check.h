/* Errors that depend on values. */
#ifndef CUMO_CHECK_H
#define CUMO_CHECK_H
#include "graph/array.h"

/* Whether the array's values follow from the inputs of a block that is being traced, so that it has none yet. */
bool cumo_is_traced(const cumo_array *array);

/* Fails with this error if any of the bits is set, which takes a wait. If they are traced, each run does that. */
bool cumo_fail_if_any(cumo_call *call, cumo_array *bits, cumo_error_kind kind, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#endif
