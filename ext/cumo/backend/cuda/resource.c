#include "backend/cuda/resource.h"

#include <stdlib.h>

/* Far from the small numbers that a mistaken argument is likely to be. */
#define FIRST_HANDLE (INT64_C(1) << 40)

static cumo_resource *resources;
static int64_t next_handle = FIRST_HANDLE;

cumo_resource *
cumo_resource_add(cumo_call *call, cumo_resource_kind kind)
{
    cumo_resource *resource = malloc(sizeof *resource);
    if (!resource) return cumo_fail_null(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for a CUDA handle");
    *resource = (cumo_resource){
        .next = resources, .handle = next_handle++, .kind = kind, .claim = call->number, .device = call->device};
    resources = resource;
    return resource;
}

cumo_resource *
cumo_resource_intern(cumo_call *call, cumo_resource_kind kind, void *object)
{
    for (cumo_resource *known = resources; known; known = known->next) {
        if (known->kind == kind && known->object == object) return known;
    }
    cumo_resource *resource = cumo_resource_add(call, kind);
    if (resource) resource->object = object;
    return resource;
}

cumo_resource *
cumo_resource_look_up(cumo_resource_kind kind, int64_t handle)
{
    cumo_resource *known = resources;
    while (known && (known->handle != handle || known->kind != kind)) known = known->next;
    return known;
}

cumo_resource *
cumo_resource_find(cumo_call *call, cumo_resource_kind kind, int64_t handle)
{
    static const char *const names[] = {"program", "context", "link state", "module", "function"};
    cumo_resource *known = cumo_resource_look_up(kind, handle);
    if (known) return cumo_call_claim(call, &known->claim) ? known : NULL;
    return cumo_fail_null(call, CUMO_ERROR_CUDA, "%lld is no %s: Cumo did not create it, or it was destroyed",
                          (long long)handle, names[kind]);
}

void
cumo_resource_remove(cumo_resource *resource)
{
    for (cumo_resource **link = &resources; *link;) {
        cumo_resource *entry = *link;
        if (entry == resource || entry->owner == resource) {
            *link = entry->next;
            if (entry != resource) free(entry);
        } else {
            link = &entry->next;
        }
    }
    free(resource);
}
