/* Reference-counted objects. Every function here needs the engine lock. */
#ifndef CUMO_OBJECT_H
#define CUMO_OBJECT_H
#include <stddef.h>
#include <stdint.h>

#include "base/arithmetic.h"
#include "base/hints.h"

#define CUMO_REFERENCE 256

/* The first member of every counted object. */
typedef struct cumo_object {
    uint64_t tally; /* CUMO_REFERENCE for each reference, plus the size class. Bit-fields would be slow to count in. */
    union {
        void (*clear)(void *object); /* Lets go of what the object owns; may be NULL. */
        struct cumo_object *next_spare;
    };
} cumo_object;

/* Starts fetching a small object that is about to be written. Any address will do. */
CUMO_INLINE void
cumo_prefetch(const void *memory, size_t bytes)
{
#pragma GCC unroll 4
    for (size_t at = 0; at < 4 * CUMO_CACHE_LINE; at += CUMO_CACHE_LINE) {
        if (at < bytes) __builtin_prefetch((void *)((uintptr_t)memory + at), 1);
    }
    __builtin_prefetch((void *)((uintptr_t)memory + bytes - 1), 1);
}

/* Each op makes several small objects and a collection frees thousands at once, which is malloc's slow case.
 * So they come from slabs, by size. Those that come from malloc have the class CUMO_SIZE_CLASSES. */
#define CUMO_SIZE_CLASSES 32
#define CUMO_CLASS_STEP 16

extern cumo_object *cumo_spares[CUMO_SIZE_CLASSES];

static inline size_t
cumo_size_class(size_t bytes)
{
    return bytes > CUMO_SIZE_CLASSES * CUMO_CLASS_STEP ? CUMO_SIZE_CLASSES : (bytes - 1) / CUMO_CLASS_STEP;
}

static inline size_t
cumo_class_bytes(size_t size_class)
{
    return (size_class + 1) * CUMO_CLASS_STEP;
}

cumo_object *cumo_object_allocate_fresh(size_t bytes, void (*clear)(void *object));

/* Returns an object with one reference and nothing initialised past its header, or NULL. */
CUMO_INLINE cumo_object *
cumo_object_allocate(size_t bytes, void (*clear)(void *object))
{
    size_t size_class = cumo_size_class(bytes);
    cumo_object *object = size_class < CUMO_SIZE_CLASSES ? cumo_spares[size_class] : NULL;
    if (!object) return cumo_object_allocate_fresh(bytes, clear);
    cumo_spares[size_class] = object->next_spare;
    *object = (cumo_object){CUMO_REFERENCE + size_class, {clear}};
    return object;
}

void cumo_object_destroy(cumo_object *object);

static inline void *
cumo_retain(void *object)
{
    if (object) ((cumo_object *)object)->tally += CUMO_REFERENCE;
    return object;
}

static inline void
cumo_release(void *object)
{
    if (object && (((cumo_object *)object)->tally -= CUMO_REFERENCE) < CUMO_REFERENCE) cumo_object_destroy(object);
}

static inline uint64_t
cumo_references(const void *object)
{
    return ((const cumo_object *)object)->tally / CUMO_REFERENCE;
}

#endif
