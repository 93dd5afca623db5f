/* How the engine reports failure. It never raises or aborts on input: it fills
 * a cumo_error and returns false or NULL, and the binding raises. */
#ifndef CUMO_ERROR_H
#define CUMO_ERROR_H
#include <stdbool.h>

typedef enum {
    CUMO_OK,
    CUMO_ERROR_ARGUMENT,
    CUMO_ERROR_TYPE,
    CUMO_ERROR_INDEX,
    CUMO_ERROR_RANGE,
    CUMO_ERROR_ZERO_DIVISION,
    CUMO_ERROR_RUNTIME,
    CUMO_ERROR_LAYOUT,
    CUMO_ERROR_SHAPE,
    CUMO_ERROR_DIMENSION,
    CUMO_ERROR_CAST,
    CUMO_ERROR_OPERATION,
    CUMO_ERROR_VALUE,
    CUMO_ERROR_HOST_MEMORY,
    CUMO_ERROR_DEVICE_MEMORY,
    CUMO_ERROR_CUDA,
    CUMO_ERROR_COMPILE,
    CUMO_ERROR_CUBLAS,
    CUMO_ERROR_CUDNN,
    CUMO_ERROR_CUSOLVER,
    CUMO_ERROR_CUSPARSE,
    CUMO_ERROR_DISTRIBUTED,
    CUMO_ERROR_TRACE,
    CUMO_ERROR_LAPACK,
    CUMO_ERROR_COLLECTION_DUE, /* Like the next two, it only makes the binding run the call again. */
    CUMO_ERROR_INTERRUPTED,
    CUMO_ERROR_BUSY, /* Never reaches the user: the call waits and runs again. */
} cumo_error_kind;

typedef struct {
    cumo_error_kind kind;
    char message[1024];
} cumo_error;

static inline bool
cumo_error_lacks_memory(const cumo_error *error)
{
    return error->kind == CUMO_ERROR_HOST_MEMORY || error->kind == CUMO_ERROR_DEVICE_MEMORY;
}

/* Records a failure, unless an earlier one is recorded: the first is the cause. */
void cumo_error_set(cumo_error *error, cumo_error_kind kind, const char *format, ...)
    __attribute__((cold, format(printf, 3, 4)));

/* The same as an expression that is false, for `return cumo_error_fail(...)`. */
#define cumo_error_fail(error, ...) (cumo_error_set(error, __VA_ARGS__), false)

#endif
