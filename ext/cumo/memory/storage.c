#include "memory/storage.h"

#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "base/stats.h"
#include "base/thresholds.h"
#include "memory/element.h"
#include "memory/fault.h"
#include "memory/pin.h"
#include "memory/transport.h"

#define ROOM_BYTES 256

static size_t pending_bytes;
static cumo_storage *abandoned;

size_t
cumo_storage_bytes(const cumo_storage *storage)
{
    return (cumo_dtype_bytes(storage->dtype, storage->count) + 3) & ~(size_t)3;
}

int
cumo_storage_device(const cumo_storage *storage)
{
    return storage->device_current ? storage->block->pool->device : CUMO_HOST;
}

cumo_storage *
cumo_storage_first_abandoned(void)
{
    return __atomic_load_n(&abandoned, __ATOMIC_RELAXED);
}

void
cumo_storage_dismiss_abandoned(cumo_storage *storage)
{
    if (!storage->abandoned_link) return;
    __atomic_store_n(storage->abandoned_link, storage->next_abandoned, __ATOMIC_RELAXED);
    if (storage->next_abandoned) storage->next_abandoned->abandoned_link = storage->abandoned_link;
    storage->abandoned_link = NULL;
}

static void
list_as_abandoned(cumo_storage *storage)
{
    storage->next_abandoned = abandoned;
    storage->abandoned_link = &abandoned;
    if (abandoned) abandoned->abandoned_link = &storage->next_abandoned;
    __atomic_store_n(&abandoned, storage, __ATOMIC_RELAXED);
}

static CUMO_APART void
count_as_pending(cumo_storage *storage, bool counts)
{
    counts = counts && cumo_storage_device(storage) != CUMO_TRACED;
    cumo_storage_dismiss_abandoned(storage);
    if (counts && cumo_storage_bytes(storage) >= CUMO_ABANDONED_BYTES) list_as_abandoned(storage);
    if (counts == storage->counted_as_pending) return;
    storage->counted_as_pending = counts;
    pending_bytes = counts ? pending_bytes + cumo_storage_bytes(storage) : pending_bytes - cumo_storage_bytes(storage);
}

void
cumo_storage_recount(cumo_storage *storage)
{
    bool counts = !storage->in_buffer && storage->reader_count > 0 &&
                  (storage->host_current || storage->device_current) && !storage->is_base;
    if (counts || storage->counted_as_pending) count_as_pending(storage, counts);
}

size_t
cumo_storage_pending_bytes(void)
{
    return pending_bytes;
}

static void
drop_host_copy(cumo_storage *storage)
{
    if (storage->host_block) cumo_pool_release(storage->host_block);
    storage->host_block = NULL;
    storage->host = NULL;
    storage->host_current = false;
}

static void
drop_device_copy(cumo_storage *storage)
{
    if (!storage->block) return;
    cumo_pool_release(storage->block);
    storage->block = NULL;
    storage->device_current = false;
    cumo_element_forget(storage);
}

static void
clear_storage(void *object)
{
    cumo_storage *storage = object;
    cumo_release(storage->node);
    cumo_storage_forget(storage);
    if (storage->pin) cumo_pin_clear(storage);
    drop_host_copy(storage);
    drop_device_copy(storage);
}

cumo_storage *
cumo_storage_new(cumo_call *call, cumo_dtype dtype, int64_t count)
{
    size_t room = (cumo_dtype_bytes(dtype, count) + 3) & ~(size_t)3;
    if (room > ROOM_BYTES || !cumo_setting.memory_pool) room = 0;
    cumo_storage *storage = cumo_new_with_tail(call, sizeof *storage, room, clear_storage);
    if (!storage) return NULL;
    storage->has_room = room > 0;
    storage->claim = call->number;
    storage->dtype = dtype;
    storage->count = count;
    storage->host_current = count == 0;
    return storage;
}

bool
cumo_upload(cumo_call *call, int place, void *target, const void *source, size_t bytes)
{
    if (place != CUMO_HOST && place != CUMO_TRACED) cumo_stats.bytes_to_device += bytes;
    return cumo_transport->upload(call, place, target, source, bytes);
}

/* Comes after a wait for the storage's device. */
static bool
check_faults(cumo_call *call, cumo_storage *storage)
{
    if (!cumo_fault_check(call, storage->depends_on)) return false;
    storage->depends_on = (cumo_launch_set){0};
    return true;
}

bool
cumo_storage_download(cumo_call *call, cumo_storage *storage, size_t start, size_t bytes, void *target)
{
    int device = cumo_storage_device(storage);
    if (!cumo_element_flush(call, storage)) return false;
    cumo_stats.syncs++;
    call->has_waited = true;
    cumo_stats.bytes_to_host += bytes;
    return cumo_transport->download(call, device, target, storage->block->address + start, bytes) &&
           check_faults(call, storage);
}

static void *
reserve_on_host(cumo_call *call, cumo_storage *storage)
{
    if (storage->has_room) storage->host = storage->room;
    if (storage->host || !cumo_memory_may_grow(call)) return storage->host;
    storage->host_block = cumo_memory_acquire(call, CUMO_HOST, cumo_storage_bytes(storage));
    return storage->host = storage->host_block ? storage->host_block->address : NULL;
}

void *
cumo_storage_reserve(cumo_call *call, cumo_storage *storage, int place)
{
    if (!cumo_call_claim(call, &storage->claim)) return NULL;
    if (cumo_is_explaining()) cumo_flow_read(&call->flow, storage->writer);
    if (storage->pin && place != storage->pin->place)
        return cumo_fail_null(call, CUMO_ERROR_RUNTIME, "cannot move an array that another library shares");
    if (place != CUMO_HOST && storage->block && storage->block->pool->device != place) {
        /* Ops refuse operands on two devices, but an index table or a saved operand may still have to move. */
        if (storage->device_current && !cumo_storage_read(call, storage, CUMO_HOST)) return NULL;
        drop_device_copy(storage);
    }
    if (place == CUMO_HOST) return reserve_on_host(call, storage);
    if (!storage->block && cumo_memory_may_grow(call))
        storage->block = cumo_memory_acquire(call, place, cumo_storage_bytes(storage));
    return storage->block ? storage->block->address : NULL;
}

void *
cumo_storage_reserve_mailbox(cumo_call *call, cumo_storage *storage, int device)
{
    storage->host_block = cumo_memory_acquire_mailbox(call, device, cumo_storage_bytes(storage));
    return storage->host = storage->host_block ? storage->host_block->address : NULL;
}

bool
cumo_wait_for(cumo_call *call, int device)
{
    cumo_stats.syncs++;
    call->has_waited = true;
    return cumo_transport->synchronize(call, device);
}

bool
cumo_storage_receive(cumo_call *call, cumo_storage *const *storages, int count, int device)
{
    if (!cumo_wait_for(call, device) || !cumo_fault_check(call, call->depends_on)) return false;
    for (int i = 0; i < count; i++) storages[i]->host_current = true;
    return true;
}

bool
cumo_storage_confirm(cumo_call *call, cumo_storage *storage)
{
    return !storage->depends_on.threads ||
           (cumo_wait_for(call, cumo_storage_device(storage)) && check_faults(call, storage));
}

void
cumo_storage_take_over(cumo_storage *storage, cumo_storage *from, int place)
{
    if (place != CUMO_HOST) {
        storage->block = from->block;
        from->block = NULL;
    } else if (!from->has_room) {
        storage->host_block = from->host_block;
        storage->host = from->host;
        storage->has_room = false;
        from->host_block = NULL;
    } else {
        memcpy(storage->host, from->host, cumo_storage_bytes(storage));
    }
    drop_host_copy(from);
    drop_device_copy(from);
    from->device_current = false;
    cumo_element_forget(from);
    cumo_storage_recount(from);
}

void
cumo_storage_unreserve(cumo_storage *storage)
{
    if (!storage->node) cumo_storage_forget(storage); /* A write that failed may have begun. */
    if (!storage->host_current) drop_host_copy(storage);
    if (!storage->device_current) drop_device_copy(storage);
}

void *
cumo_storage_read(cumo_call *call, cumo_storage *storage, int place)
{
    if (storage->pin) return cumo_pin_read(call, storage, NULL, place);
    void *address = cumo_storage_reserve(call, storage, place);
    if (!address) return NULL;
    size_t bytes = cumo_storage_bytes(storage);
    if (place == CUMO_HOST) {
        if (!storage->host_current && !cumo_storage_download(call, storage, 0, bytes, address)) return NULL;
        storage->host_current = true;
    } else if (storage->device_current) {
        if (!cumo_element_flush(call, storage)) return NULL;
        storage->logged_writes = 0;
        cumo_launch_set_add(&call->depends_on, storage->depends_on);
    } else {
        if (!cumo_upload(call, place, address, storage->host, bytes)) return NULL;
        storage->device_current = true;
    }
    return address;
}

void
cumo_storage_explain_write(cumo_call *call, cumo_storage *storage)
{
    cumo_flow_store(&call->flow, &storage->writer,
                    (cumo_fact){CUMO_FACT_STORE, .name = "immediate", .origin = call->origin, .cause = call->origin,
                                .dtype = storage->dtype, .number = storage->count});
}

void
cumo_storage_wrote(cumo_storage *storage, int place)
{
    if (cumo_is_explaining()) cumo_storage_explain_write(cumo_call_current(), storage);
    if (!storage->node) cumo_storage_forget(storage);
    storage->depends_on = place == CUMO_HOST ? (cumo_launch_set){0} : cumo_call_current()->depends_on;
    if (storage->pin) {
        storage->pin->stand_in = NULL;
    } else if (place == CUMO_HOST) {
        storage->host_current = true;
        drop_device_copy(storage);
    } else {
        storage->device_current = true;
        drop_host_copy(storage);
        cumo_element_forget(storage);
    }
    cumo_storage_recount(storage);
}

bool
cumo_storage_copy_out(cumo_call *call, cumo_storage *storage, size_t start, size_t bytes, void *target)
{
    if (!cumo_call_claim(call, &storage->claim)) return false;
    if (!storage->host_current && (storage->pin || cumo_storage_bytes(storage) > CUMO_WINDOW_BYTES)) {
        return cumo_storage_download(call, storage, start, bytes, target);
    }
    const char *source = cumo_storage_read(call, storage, CUMO_HOST);
    return source && cumo_transport->download(call, CUMO_HOST, target, source + start, bytes);
}
