/* Opens NVIDIA's shared libraries at run time, so that loading Cumo needs none of them. */
#ifndef CUMO_CUDA_LIBRARY_H
#define CUMO_CUDA_LIBRARY_H
#include <stddef.h>

#include "base/error.h"

typedef struct {
    const char *name;
    void *target; /* The address of a function pointer. */
} cumo_symbol;

/* Quotes a name after the header's macros have given it its version, as in cuMemAlloc_v2. */
#define CUMO_QUOTE_NOW(name) #name
#define CUMO_QUOTE(name) CUMO_QUOTE_NOW(name)

/* Opens lib<stem> of the newest toolkit that a driver for CUDA `newest_major` can run.
 * The error names `package`, which provides it. */
void *cumo_toolkit_open(const char *stem, int newest_major, const char *package, cumo_error *error);

/* The same for a library whose file has a number of its own, such as libcudnn.so.9. */
void *cumo_library_open(const char *stem, int newest, int oldest, const char *package, cumo_error *error);

bool cumo_library_bind(void *library, const char *stem, const cumo_symbol *symbols, size_t count, cumo_error *error);

#endif
