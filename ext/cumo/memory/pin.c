#include "memory/pin.h"

#include "base/overlap.h"
#include "memory/element.h"
#include "memory/transport.h"

/* A copy starts at a multiple of this, so that its elements are aligned as the original's are. */
#define COPY_ALIGNMENT ((size_t)256)

cumo_inbox cumo_idle_lenders;

/* The copy in which a job at another place reads and writes pinned storage. */
typedef struct cumo_stand_in {
    cumo_object object;
    cumo_call *call;
    cumo_pin *pin;
    cumo_storage *copy;
    int place;
    char *address;
} cumo_stand_in;

typedef struct {
    size_t start, end;
} byte_range;

/* Exact, since imported memory need not end with a whole word. */
static byte_range
range_of(const cumo_storage *storage, const cumo_layout *part)
{
    cumo_span span = part ? cumo_layout_span(part) : (cumo_span){0, storage->count - 1};
    return (byte_range){cumo_dtype_bytes(storage->dtype, span.low), cumo_dtype_bytes(storage->dtype, span.high + 1)};
}

static cumo_pin *
new_pin(cumo_call *call, int place, char *address)
{
    cumo_pin *pin = address ? cumo_retain(cumo_new(call, sizeof *pin, NULL)) : NULL;
    if (!pin) return NULL;
    pin->place = place;
    pin->address = address;
    return pin;
}

bool
cumo_pin_storage(cumo_call *call, cumo_storage *storage, int place)
{
    if (call->tape) return cumo_fail_untraceable(call, "sharing memory with another library");

    /* The other library's reads are out of sight. */
    if (!cumo_storage_confirm(call, storage)) return false;
    if (!storage->pin) {
        cumo_pin *pin = new_pin(call, place, cumo_storage_read(call, storage, place));
        if (!pin) return false;
        cumo_storage_wrote(storage, place);
        storage->pin = pin;
    }
    storage->pin->holders++;
    return true;
}

void
cumo_unpin_storage(cumo_storage *storage)
{
    if (--storage->pin->holders > 0) return;
    cumo_release(storage->pin);
    storage->pin = NULL;
}

cumo_storage *
cumo_pin_import(cumo_call *call, cumo_dtype dtype, int64_t count, int place, char *address)
{
    if (call->tape) return cumo_fail_untraceable(call, "sharing memory with another library"), NULL;
    cumo_storage *storage = cumo_memory_may_grow(call) ? cumo_storage_new(call, dtype, count) : NULL;
    cumo_pin *pin = storage ? new_pin(call, place, address) : NULL;
    if (!pin) return NULL;
    pin->holders = 1;
    pin->is_imported = true;
    pin->block =
        (cumo_block){.address = address, .bytes = range_of(storage, NULL).end, .pool = cumo_memory_pool(place)};
    storage->pin = pin;
    storage->has_room = false;
    storage->host_current = place == CUMO_HOST;
    storage->device_current = place != CUMO_HOST;
    storage->host = place == CUMO_HOST ? address : NULL;
    storage->block = place == CUMO_HOST ? NULL : &pin->block;
    cumo_memory_count_imported(place, (int64_t)pin->block.bytes);
    return storage;
}

void
cumo_pin_clear(cumo_storage *storage)
{
    cumo_pin *pin = storage->pin;
    if (pin->is_imported) {
        storage->block = NULL;
        cumo_memory_count_imported(pin->place, -(int64_t)pin->block.bytes);
    }
    if (pin->lender) cumo_inbox_post(&cumo_idle_lenders, &pin->lender->letter);
    cumo_release(pin);
}

/* Copies bytes of storage that is current at one place to another. */
static bool
transfer(cumo_call *call, cumo_storage *source, byte_range range, int place, char *target)
{
    size_t bytes = range.end - range.start;
    if (source->host_current) return cumo_upload(call, place, target, source->host + range.start, bytes);
    if (place == CUMO_HOST) return cumo_storage_download(call, source, range.start, bytes, target);
    cumo_crossing crossing = {target, source->block->address + range.start, cumo_storage_device(source), bytes};
    return cumo_transport->copy_across(call, place, &crossing);
}

/* Returns where the storage's first byte would be, if the copy held it all. */
static char *
copy_range(cumo_call *call, cumo_storage *storage, byte_range range, int place, cumo_storage **copy)
{
    range.start &= ~(COPY_ALIGNMENT - 1);
    *copy = cumo_storage_new(call, CUMO_UINT8, (int64_t)(range.end - range.start));
    char *address = *copy ? cumo_storage_reserve(call, *copy, place) : NULL;
    if (!address || !transfer(call, storage, range, place, address)) return NULL;
    cumo_storage_wrote(*copy, place);
    return (char *)((uintptr_t)address - range.start);
}

char *
cumo_pin_read(cumo_call *call, cumo_storage *storage, const cumo_layout *part, int place)
{
    if (!cumo_call_claim(call, &storage->claim)) return NULL;
    if (cumo_is_explaining()) cumo_flow_read(&call->flow, storage->writer);
    const cumo_pin *pin = storage->pin;
    if (place != CUMO_HOST) cumo_launch_set_add(&call->depends_on, storage->depends_on);
    if (place == pin->place) return pin->address;
    if (pin->stand_in && pin->stand_in->place == place) return pin->stand_in->address;
    return copy_range(call, storage, range_of(storage, part), place, &(cumo_storage *){NULL});
}

static void
clear_stand_in(void *object)
{
    cumo_stand_in *stand_in = object;
    if (stand_in->pin->stand_in == stand_in) stand_in->pin->stand_in = NULL;
    cumo_release(stand_in->pin);
}

char *
cumo_pin_start_writing(cumo_call *call, cumo_storage *storage, int place)
{
    cumo_pin *pin = storage->pin;
    if (place != pin->place && (!pin->stand_in || pin->stand_in->place != place)) {
        cumo_storage *copy;
        char *address = copy_range(call, storage, range_of(storage, NULL), place, &copy);
        cumo_stand_in *stand_in = address ? cumo_new(call, sizeof *stand_in, clear_stand_in) : NULL;
        if (!stand_in) return NULL;
        *stand_in = (cumo_stand_in){stand_in->object, call, cumo_retain(pin), copy, place, address};
        pin->stand_in = stand_in;
    }
    return cumo_pin_read(call, storage, NULL, place);
}

void
cumo_pin_finish_writing(cumo_storage *storage, const cumo_layout *part, int place)
{
    const cumo_pin *pin = storage->pin;
    if (place == pin->place) {
        cumo_storage_wrote(storage, place);
        return;
    }
    byte_range range = range_of(storage, part);
    cumo_storage_wrote(pin->stand_in->copy, place);
    if (pin->place != CUMO_HOST) cumo_launch_set_add(&storage->depends_on, pin->stand_in->copy->depends_on);
    (void)transfer(pin->stand_in->call, pin->stand_in->copy, range, pin->place, pin->address + range.start);
}

static bool
find_addresses(const cumo_storage *storage, const cumo_layout *part, byte_range *addresses)
{
    if (!storage || !storage->pin || part->size == 0) return false;
    byte_range range = range_of(storage, part);
    size_t base = (uintptr_t)storage->pin->address;
    *addresses = (byte_range){base + range.start, base + range.end};
    return true;
}

/* The host and the devices share one address space. */
bool
cumo_pins_overlap(const cumo_storage *a, const cumo_layout *a_part, const cumo_storage *b, const cumo_layout *b_part)
{
    byte_range first;
    byte_range second;
    return find_addresses(a, a_part, &first) && find_addresses(b, b_part, &second) && first.start < second.end &&
           second.start < first.end;
}
