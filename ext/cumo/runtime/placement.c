#include "runtime/placement.h"

#include "backend/backend.h"
#include "graph/node.h"

bool
cumo_narrow_device(cumo_call *call, int *device, int home)
{
    if (home == CUMO_HOST) return true;
    if (*device != CUMO_HOST && *device != home) {
        return cumo_fail(call, CUMO_ERROR_ARGUMENT, "cannot combine arrays on device %d and device %d", *device, home);
    }
    *device = home;
    return true;
}

/* Other index tables are brought to the work, but this kind has no values to bring. */
static CUMO_APART bool
has_traced_table(const cumo_layout *layout)
{
    for (int i = 0; i < layout->rank; i++) {
        const cumo_storage *table = layout->axes[i].index ? layout->axes[i].index->table : NULL;
        if (table && !table->host_current && cumo_storage_home(table) == CUMO_TRACED) return true;
    }
    return false;
}

/* Narrows the choice of place by one operand. `device` is where an earlier operand is bound to. */
static bool
consider_operand(cumo_call *call, const cumo_array *operand, bool *fits_host, int *device)
{
    if (call->tape && has_traced_table(operand->layout)) *device = CUMO_TRACED;
    if (operand->source != CUMO_FROM_STORAGE) return true;
    const cumo_storage *storage = cumo_array_claim(call, operand);
    if (!storage) return false;
    bool is_small = cumo_is_small(operand->layout->size);
    if (!is_small) *fits_host = false;
    return (is_small && storage->host_current) || cumo_narrow_device(call, device, cumo_storage_home(storage));
}

bool
cumo_node_place(cumo_call *call, cumo_array *const *operands, int arity, int64_t count, int *place)
{
    bool fits_host = true;
    int device = CUMO_HOST;
    for (int i = 0; i < arity; i++) {
        if (!operands[i] || !consider_operand(call, operands[i], &fits_host, &device)) return false;
    }
    if (device == CUMO_HOST) return cumo_place_for(call, fits_host ? count : INT64_MAX, place);
    *place = call->device = device;
    return true;
}
