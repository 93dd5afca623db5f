#include "base/object.h"

#include <stdlib.h>

#include "base/settings.h"

/* Each op makes several small objects and a collection frees thousands at once, which is malloc's slow case.
 * So they are kept by size, except where a memory checker needs to see them freed. */
#define CLASS_BYTES 16
#define CLASSES 32
#ifdef __SANITIZE_ADDRESS__
#define SPARE_BYTES_PER_CLASS 0
#else
#define SPARE_BYTES_PER_CLASS (4 << 20)
#endif

static struct {
    cumo_object *first;
    size_t bytes;
} spares[CLASSES];

/* A spare has been out of use since the last collection, and so is out of the cache. */
static void
prefetch(const cumo_object *object, size_t bytes)
{
    __builtin_prefetch(object, 1);
    __builtin_prefetch((const void *)((uintptr_t)object + bytes - 1), 1);
}

cumo_object *
cumo_object_allocate(size_t bytes, void (*clear)(void *object))
{
    size_t size_class = (bytes - 1) / CLASS_BYTES;
    cumo_object *object;
    if (size_class >= CLASSES) {
        size_class = CLASSES;
        object = malloc(bytes);
    } else if (spares[size_class].first) {
        object = spares[size_class].first;
        spares[size_class].first = object->next_spare;
        spares[size_class].bytes -= (size_class + 1) * CLASS_BYTES;
        prefetch(object->next_spare, bytes);
    } else {
        object = malloc((size_class + 1) * CLASS_BYTES);
    }
    if (object) *object = (cumo_object){.references = 1, .size_class = size_class, .clear = clear};
    return object;
}

void
cumo_object_destroy(cumo_object *object)
{
    size_t size_class = object->size_class;
    if (object->clear) object->clear(object);
    if (size_class == CLASSES || !cumo_setting.memory_pool || spares[size_class].bytes >= SPARE_BYTES_PER_CLASS) {
        free(object);
        return;
    }
    object->next_spare = spares[size_class].first;
    spares[size_class].first = object;
    spares[size_class].bytes += (size_class + 1) * CLASS_BYTES;
}
