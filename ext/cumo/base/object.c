#include "base/object.h"

#include <stdlib.h>

#include "base/settings.h"

cumo_spare_list cumo_spares[CUMO_SIZE_CLASSES];

/* A memory checker needs to see objects freed. */
#ifdef __SANITIZE_ADDRESS__
#define SPARE_BYTES_PER_CLASS 0
#else
#define SPARE_BYTES_PER_CLASS (4 << 20)
#endif

cumo_object *
cumo_object_allocate_fresh(size_t bytes, void (*clear)(void *object))
{
    size_t size_class = cumo_size_class(bytes);
    cumo_object *object = malloc(size_class == CUMO_SIZE_CLASSES ? bytes : cumo_class_bytes(size_class));
    if (object) *object = (cumo_object){CUMO_REFERENCE + size_class, {clear}};
    return object;
}

void
cumo_object_destroy(cumo_object *object)
{
    size_t size_class = object->tally % CUMO_REFERENCE;
    if (object->clear) object->clear(object);
    if (size_class == CUMO_SIZE_CLASSES || !cumo_setting.memory_pool ||
        cumo_spares[size_class].bytes >= SPARE_BYTES_PER_CLASS) {
        free(object);
        return;
    }
    object->next_spare = cumo_spares[size_class].first;
    cumo_spares[size_class].first = object;
    cumo_spares[size_class].bytes += cumo_class_bytes(size_class);
}
