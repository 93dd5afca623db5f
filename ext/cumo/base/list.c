#include "base/list.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

void *
cumo_list_grow(cumo_call *call, void *items, int *count, int *capacity, size_t item_bytes)
{
    char *memory;
    memcpy((void *)&memory, items, sizeof memory);
    if (*count == *capacity) {
        size_t larger = 2 * (size_t)*capacity + 4;
        memory = larger <= INT_MAX ? realloc(memory, larger * item_bytes) : NULL;
        if (!memory) return cumo_fail_null(call, CUMO_ERROR_HOST_MEMORY, "out of host memory");
        memcpy(items, (const void *)&memory, sizeof memory);
        *capacity = (int)larger;
    }
    return memset(memory + (size_t)(*count)++ * item_bytes, 0, item_bytes);
}
