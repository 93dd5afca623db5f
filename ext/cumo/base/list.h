/* Growing lists in malloc's memory. A list starts as zeros, and its owner frees `items`. */
#ifndef CUMO_LIST_H
#define CUMO_LIST_H
#include "base/threads/call.h"

#define CUMO_LIST(type)      \
    struct {                 \
        type *items;         \
        int count, capacity; \
    }

/* Appends an item of zeros and returns it, or NULL when memory runs out. Earlier items may move. */
#define cumo_list_add(call, list)                                                                               \
    ((__typeof__((list)->items))cumo_list_grow(call, (void *)&(list)->items, &(list)->count, &(list)->capacity, \
                                               sizeof(__typeof__(*(list)->items))))

#define CUMO_EACH(item, list) \
    for (__typeof__(*(list).items) *(item) = (list).items; (item) && (item) < (list).items + (list).count; (item)++)

void *cumo_list_grow(cumo_call *call, void *items, int *count, int *capacity, size_t item_bytes);

#endif
