/* The elements behind arrays: a block on a numbered device, a host copy or both,
 * with a record of which is current. Until it is computed, storage holds the
 * node that will produce it instead. */
#ifndef CUMO_STORAGE_H
#define CUMO_STORAGE_H
#include "base/layout.h"
#include "base/scalar.h"
#include "base/threads/call.h"
#include "memory/memory.h"

/* What is known of the elements of integer storage, until they change. See graph/range.h. */
typedef struct {
    int64_t low, high; /* For UInt64, their bits. */
    bool has_range, is_exact, lacks_zero;
    uint32_t part_uses; /* How often a part has served as indices on its own. */
    cumo_index *index;  /* A copy of all of it as coordinates, which index views share. */
} cumo_known;

typedef struct cumo_storage {
    cumo_object object;
    cumo_claim claim;
    cumo_dtype dtype;
    cumo_launch_number writer; /* For Cumo.explain. */
    int64_t count;

    char *host; /* In `host_block`, or in `room`. */
    cumo_block *host_block, *block;
    bool host_current;
    bool device_current; /* Once the write log is applied. */
    struct cumo_window *window;
    struct cumo_write_log *log;
    int64_t logged_writes; /* Since a kernel last used it. */

    /* The checked launches behind its values, until the host has read some: see memory/fault.h. */
    cumo_launch_set depends_on;

    cumo_known known;

    struct cumo_node *node;       /* NULL once computed. */
    struct cumo_pin *pin;         /* While another library knows its address. */
    struct cumo_operand *readers; /* Operands of pending nodes that will read it. */
    int64_t reader_count;
    bool in_buffer;
    bool is_base; /* A pending update will take over its memory, so it is as good as in a buffer. */
    bool counted_as_pending;
    struct cumo_storage *next_abandoned, **abandoned_link;

    /* A few elements need no block from the pool. */
    bool has_room;
    _Alignas(16) char room[];
} cumo_storage;

/* Storage with no memory yet. */
cumo_storage *cumo_storage_new(cumo_call *call, cumo_dtype dtype, int64_t count);

/* Copies host memory to `place`, and counts it. */
bool cumo_upload(cumo_call *call, int place, void *target, const void *source, size_t bytes);

/* Whole 32-bit words, because kernels access Bit by the word. */
size_t cumo_storage_bytes(const cumo_storage *storage);

/* The device that holds current data, or CUMO_HOST. */
int cumo_storage_device(const cumo_storage *storage);

/* Makes computed storage current at `place` and returns its address there. For pinned storage, see memory/pin.h. */
void *cumo_storage_read(cumo_call *call, cumo_storage *storage, int place);

/* Returns memory at `place` for a kernel that will write every element. */
void *cumo_storage_reserve(cumo_call *call, cumo_storage *storage, int place);

/* The same, but in host memory that the device can write, for a result that is about to be read.
 * It is current on the host once cumo_storage_receive has waited for the kernel. */
void *cumo_storage_reserve_mailbox(cumo_call *call, cumo_storage *storage, int device);
bool cumo_storage_receive(cumo_call *call, cumo_storage *const *storages, int count, int device);

/* Waits for the device's queue, and counts that. */
bool cumo_wait_for(cumo_call *call, int device);

/* Waits, and fails as a read would, if the values depend on checked launches. */
bool cumo_storage_confirm(cumo_call *call, cumo_storage *storage);

/* Must come with every change to the elements of computed storage. It needs the engine lock, and no call. */
static inline void
cumo_storage_forget(cumo_storage *storage)
{
    cumo_release(storage->known.index);
    storage->known = (cumo_known){0};
}

/* Records that a kernel wrote at `place`. Every other copy is stale, and so is what was known of computed storage. */
void cumo_storage_wrote(cumo_storage *storage, int place);

/* The part of that which tells Cumo.explain that the latest launch has stored it. */
void cumo_storage_explain_write(cumo_call *call, cumo_storage *storage);

/* Hands the memory of computed storage at `place` to pending storage of the same size, and leaves it with no values.
 * On the host, storage with room of its own is copied, so the other must have been reserved there. */
void cumo_storage_take_over(cumo_storage *storage, cumo_storage *from, int place);

/* Gives back the memory reserved for a kernel that did not run. */
void cumo_storage_unreserve(cumo_storage *storage);

/* Copies a range of the device's block to the host. */
bool cumo_storage_download(cumo_call *call, cumo_storage *storage, size_t start, size_t bytes, void *target);

/* Copies a range of computed storage to the host, and keeps no copy of a large one. */
bool cumo_storage_copy_out(cumo_call *call, cumo_storage *storage, size_t start, size_t bytes, void *target);

/* Call after changing `in_buffer`, `is_base` or `reader_count`. */
void cumo_storage_recount(cumo_storage *storage);

/* The bytes that nothing but pending expressions keeps alive. */
size_t cumo_storage_pending_bytes(void);

/* The head of a list of the large storage among those bytes, or NULL. Testing it needs no lock.
 * Storage that has been dismissed from the list comes back when its readers change. */
cumo_storage *cumo_storage_first_abandoned(void);
void cumo_storage_dismiss_abandoned(cumo_storage *storage);

#endif
