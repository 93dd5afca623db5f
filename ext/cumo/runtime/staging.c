#include "runtime/staging.h"

#include "backend/backend.h"
#include "base/headroom.h"
#include "base/threads/workers.h"
#include "base/thresholds.h"
#include "schedule/cost.h"

/* Rough times on one core, in nanoseconds. */
#define LONG_WAIT 3e8
#define FRESH_BYTE 0.5 /* To touch a byte of new memory, and copy it. */
#define WORK_UNIT 0.25 /* Of schedule/cost.h. */

static double
time_of(const cumo_node *node)
{
    return (double)node->shape->size * cumo_node_work(node) * WORK_UNIT;
}

static bool
is_worth_staging(double time, int threads, size_t bytes)
{
    return time >= LONG_WAIT * threads && time >= FRESH_BYTE * (double)bytes &&
           2 * (double)bytes <= cumo_host_headroom();
}

bool
cumo_stages_node(cumo_node *node)
{
    int64_t size = node->shape->size;
    return size >= CUMO_LONG_WORK_ELEMENTS && cumo_is_done_at_once(node->place) &&
           is_worth_staging(cumo_node_total(node, time_of), cumo_worker_count(),
                            cumo_dtype_bytes(node->operation.result, size));
}

/* It counts on one thread, since there may be only one channel to share out. */
bool
cumo_stages_job(double time, int place, size_t bytes)
{
    return bytes > 0 && cumo_is_done_at_once(place) && is_worth_staging(time, 1, bytes);
}

bool
cumo_staging_gives_way(cumo_call *call)
{
    if (!cumo_error_lacks_memory(&call->error)) return false;
    call->error.kind = CUMO_OK;
    return true;
}
