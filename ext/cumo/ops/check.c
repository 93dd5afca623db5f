#include "ops/check.h"

#include <stdarg.h>
#include <stdio.h>

#include "backend/tape.h"
#include "ops/apply.h"
#include "ops/reduce.h"

bool
cumo_is_traced(const cumo_array *array)
{
    const cumo_storage *storage = array->buffer ? array->buffer->storage : NULL;
    return storage && !storage->host_current && cumo_storage_home(storage) == CUMO_TRACED;
}

static bool
trace_check(cumo_call *call, cumo_array *bits, const cumo_error *error)
{
    cumo_array *any[CUMO_MAX_ACCUMULATORS] = {0};
    cumo_reduce_options everything = {.axes = cumo_all_axes(bits->layout->rank)};
    if (!cumo_reduce(call, CUMO_REDUCE_ANY, bits, NULL, everything, any)) return false;
    cumo_array *flag = cumo_as_dense(call, any[0], CUMO_UINT8);
    const void *address = flag ? cumo_address_at(call, flag, CUMO_TRACED) : NULL;
    return address && cumo_tape_add_check(call, address, error);
}

bool
cumo_fail_if_any(cumo_call *call, cumo_array *bits, cumo_error_kind kind, const char *format, ...)
{
    bool any = false;
    bool is_traced = bits && cumo_is_traced(bits);
    if (bits && bits->source == CUMO_FROM_SCALAR) {
        any = bits->value.bit;
    } else if (!is_traced && !cumo_any(call, bits, &any)) {
        return false;
    }
    if (!is_traced && !any) return true;

    cumo_error error = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    return is_traced ? trace_check(call, bits, &error) : cumo_fail(call, kind, "%s", error.message);
}
