/* Reference-counted objects. Every function here needs the engine lock. */
#ifndef CUMO_OBJECT_H
#define CUMO_OBJECT_H
#include <stddef.h>
#include <stdint.h>

/* The first member of every counted object. */
typedef struct cumo_object {
    uint64_t references : 56;
    uint64_t size_class : 8;
    union {
        void (*clear)(void *object); /* Lets go of what the object owns; may be NULL. */
        struct cumo_object *next_spare;
    };
} cumo_object;

/* Returns an object with one reference and nothing initialised past its header, or NULL. */
cumo_object *cumo_object_allocate(size_t bytes, void (*clear)(void *object));

void cumo_object_destroy(cumo_object *object);

static inline void *
cumo_retain(void *object)
{
    if (object) ((cumo_object *)object)->references++;
    return object;
}

static inline void
cumo_release(void *object)
{
    if (object && --((cumo_object *)object)->references == 0) cumo_object_destroy(object);
}

#endif
