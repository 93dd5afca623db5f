#include "base/object.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/settings.h"
#include "base/thresholds.h"

#define SLAB_BYTES CUMO_KIB(32)
#define MOST_EMPTY_SLABS 512

/* A memory checker needs to see each object freed. */
#ifdef __SANITIZE_ADDRESS__
#define HAS_SLABS false
#else
#define HAS_SLABS cumo_setting.memory_pool
#endif

/* Room for objects of one size, at a multiple of SLAB_BYTES. Objects that are made together lie together and mostly die
 * together, so the processor can fetch ahead. One list of all spares would scatter them further with each collection.
 */
typedef struct slab {
    struct slab *next, **link; /* Among the empty slabs, or those of its class that have gaps. */
    cumo_object *spares;       /* Those of the open slab are in cumo_spares instead. */
    size_t spare_count, capacity;
    alignas(CUMO_CACHE_LINE) char room[];
} slab;

cumo_object *cumo_spares[CUMO_SIZE_CLASSES];

static struct {
    slab *open, *with_gaps;
} classes[CUMO_SIZE_CLASSES];

static slab *empty_slabs;
static size_t empty_count;

static void
enlist(slab *own, slab **head)
{
    own->next = *head;
    own->link = head;
    if (*head) (*head)->link = &own->next;
    *head = own;
}

static slab *
delist(slab *own)
{
    *own->link = own->next;
    if (own->next) own->next->link = own->link;
    return own;
}

static slab *
divide(slab *own, size_t bytes)
{
    if (!own) return NULL;
    own->capacity = (SLAB_BYTES - sizeof *own) / bytes;
    cumo_object **link = &own->spares;
    for (size_t i = 0; i < own->capacity; i++) {
        *link = (cumo_object *)(own->room + i * bytes);
        link = &(*link)->next_spare;
    }
    *link = NULL;
    return own;
}

static slab *
next_slab(size_t size_class)
{
    if (!empty_slabs && classes[size_class].with_gaps) return delist(classes[size_class].with_gaps);
    if (!empty_slabs) return divide(aligned_alloc(SLAB_BYTES, SLAB_BYTES), cumo_class_bytes(size_class));
    empty_count--;
    return divide(delist(empty_slabs), cumo_class_bytes(size_class));
}

CUMO_APART cumo_object *
cumo_object_allocate_fresh(size_t bytes, void (*clear)(void *object))
{
    size_t size_class = HAS_SLABS ? cumo_size_class(bytes) : CUMO_SIZE_CLASSES;
    cumo_object *object;
    if (size_class == CUMO_SIZE_CLASSES) {
        object = malloc(bytes);
    } else {
        slab *open = next_slab(size_class);
        object = open ? open->spares : NULL;
        if (!object) return NULL;
        classes[size_class].open = open;
        cumo_spares[size_class] = object->next_spare;
        open->spares = NULL;
        open->spare_count = 0;
    }
    if (object) *object = (cumo_object){CUMO_REFERENCE + size_class, {clear}};
    return object;
}

static CUMO_APART void
retire(slab *own)
{
    delist(own);
    if (empty_count == MOST_EMPTY_SLABS) {
        free(own);
        return;
    }
    enlist(own, &empty_slabs);
    empty_count++;
}

CUMO_APART void
cumo_object_destroy(cumo_object *object)
{
    size_t size_class = object->tally % CUMO_REFERENCE;
    if (object->clear) object->clear(object);
    if (size_class == CUMO_SIZE_CLASSES) {
        free(object);
        return;
    }
    slab *own = (slab *)((char *)object - (uintptr_t)object % SLAB_BYTES);
    cumo_object **spares = own == classes[size_class].open ? &cumo_spares[size_class] : &own->spares;
    object->next_spare = *spares;
    *spares = object;
    if (spares != &own->spares) return;
    if (own->spare_count++ == 0) enlist(own, &classes[size_class].with_gaps);
    if (own->spare_count == own->capacity) retire(own);
}
