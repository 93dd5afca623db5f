/* The place of work that is being traced for Cumo.compile. It acts as a device, but holds no values: see
 * backend/tape.h. These are the errors for what it cannot do. */
#ifndef CUMO_TRACED_H
#define CUMO_TRACED_H
#include "base/settings.h"
#include "base/threads/call.h"

#define CUMO_TRACED CUMO_MAX_DEVICES

static inline bool
cumo_fail_traced_read(cumo_call *call)
{
    return cumo_fail(call, CUMO_ERROR_TRACE,
                     "this needs the values of an array, which has none while a compiled block is traced: return the "
                     "array from the block, and go on outside it");
}

static inline bool
cumo_fail_untraceable(cumo_call *call, const char *what)
{
    return cumo_fail(call, CUMO_ERROR_TRACE, "%s cannot be part of a compiled block: do it outside the block", what);
}

static inline bool
cumo_fail_escaped(cumo_call *call)
{
    return cumo_fail(call, CUMO_ERROR_TRACE,
                     "this array was made while a compiled block was traced, and has no values: return it from the "
                     "block, or store it into an array that was made outside");
}

#endif
