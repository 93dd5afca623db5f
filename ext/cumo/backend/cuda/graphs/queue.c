#include "backend/cuda/graphs/queue.h"

#include <pthread.h>
#include <string.h>

#include "base/stats.h"

#define LONGEST 64
#define WORDS (4 * CUMO_MAX_PARAMETER_WORDS)
#define MOST_ACCESSES ((int64_t)1 << 25) /* Of elements. So much work should not be kept waiting. */
#define RUNS 128
#define SIGHTINGS 3 /* Making a graph costs as much as two launches of its kernels. */

/* A sequence of kernels that has been seen. Their grids and parameters may differ each time. */
typedef struct {
    int sightings, count;
    uint64_t last_use;
    const cumo_device *device;
    CUgraph graph;
    CUgraphExec executable;
    cumo_loaded_kernel kernels[LONGEST];
    CUgraphNode nodes[LONGEST];
} run;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_launches;

static struct {
    const cumo_device *device;
    int first, count; /* Those before the first have been launched. */
    int64_t accesses;
    uint64_t hash;
    uint64_t *end;
    cumo_kernel_launch launches[LONGEST];
    uint64_t words[WORDS];
} queue;

static uint64_t hashes[RUNS], uses;
static run runs[RUNS];

static void
forget_run(run *r)
{
    if (r->graph) cumo_driver.cuCtxSetCurrent(r->device->context);
    if (r->executable) cumo_driver.cuGraphExecDestroy(r->executable);
    if (r->graph) cumo_driver.cuGraphDestroy(r->graph);
    for (int i = 0; i < r->count; i++) r->kernels[i].module->users--;
    r->graph = NULL;
    r->executable = NULL;
    r->sightings = r->count = 0;
}

static run *
find_run(void)
{
    int at = 0;
    while (at < RUNS && hashes[at] != queue.hash) at++;
    if (at == RUNS) {
        at = 0;
        for (int i = 1; i < RUNS; i++) at = runs[i].last_use < runs[at].last_use ? i : at;
        forget_run(&runs[at]);
        hashes[at] = queue.hash;
    }
    runs[at].last_use = ++uses;
    return &runs[at];
}

static bool
make_graph(run *r, cumo_error *error)
{
    r->device = queue.device;
    if (!CUMO_DRIVER(error, cuGraphCreate, &r->graph, 0)) return false;
    for (int i = 0; i < queue.count; i++) {
        r->kernels[r->count++] = queue.launches[i].kernel;
        r->kernels[i].module->users++;
        if (!cumo_node_add(r->graph, &queue.launches[i], &r->nodes[i], error) ||
            (i > 0 && !cumo_node_follow(r->device, r->graph, r->nodes[i - 1], r->nodes[i], true, error)))
            return false;
    }
    return CUMO_DRIVER(error, cuGraphInstantiateWithFlags, &r->executable, r->graph, 0);
}

static bool
update_graph(const run *r, cumo_error *error)
{
    if (r->count != queue.count) return false;
    for (int i = 0; i < r->count; i++) {
        if (r->kernels[i].function != queue.launches[i].kernel.function ||
            !cumo_node_update(r->executable, r->nodes[i], &queue.launches[i], error))
            return false;
    }
    return true;
}

/* A graph only saves time, so whatever goes wrong with it is left for the plain launches to meet. */
static bool
launch_as_graph(run *r)
{
    cumo_error ignored;
    ignored.kind = CUMO_OK;
    if (!r->executable && ++r->sightings < SIGHTINGS) return false;
    if ((r->executable ? update_graph(r, &ignored) : make_graph(r, &ignored)) &&
        CUMO_DRIVER(&ignored, cuGraphLaunch, r->executable, queue.device->stream)) {
        __atomic_add_fetch(&cumo_stats.graph_launches, 1, __ATOMIC_RELAXED);
        return true;
    }
    forget_run(r);
    cumo_driver.cuCtxSetCurrent(queue.device->context);
    return false;
}

static bool
launch_all(cumo_error *error)
{
    if (queue.count == 0) return true;
    run *known = queue.first == 0 && queue.count > 1 ? find_run() : NULL;
    if (!CUMO_DRIVER(error, cuCtxSetCurrent, queue.device->context)) return false;
    if (known && launch_as_graph(known)) queue.first = queue.count;
    for (; queue.first < queue.count; queue.first++) {
        if (!cumo_launch_alone(queue.device, &queue.launches[queue.first], error)) return false;
    }
    queue.first = queue.count = 0;
    atomic_store_explicit(&has_launches, false, memory_order_release);
    return true;
}

bool
cumo_queue_empty(cumo_error *error)
{
    if (!atomic_load_explicit(&has_launches, memory_order_acquire)) return true;
    pthread_mutex_lock(&lock);
    bool emptied = launch_all(error);
    pthread_mutex_unlock(&lock);
    return emptied;
}

static void
empty_before_unlocking(void)
{
    cumo_error later;
    later.kind = CUMO_OK;
    cumo_queue_empty(&later);
}

static bool
is_full(void)
{
    return queue.count == LONGEST || queue.accesses >= MOST_ACCESSES ||
           queue.end + CUMO_MAX_PARAMETER_WORDS > queue.words + WORDS;
}

static void
append(const cumo_device *device, const cumo_kernel_launch *launch)
{
    if (queue.count == 0) {
        queue.device = device;
        queue.accesses = 0;
        queue.hash = 1;
        queue.end = queue.words;
    }
    cumo_kernel_launch *copy = &queue.launches[queue.count++];
    const uint64_t *words = launch->parameters[0];
    *copy = *launch;
    memcpy(queue.end, words, (size_t)launch->word_count * sizeof *words);
    for (int i = 0; i < CUMO_MOST_PHASES && launch->parameters[i]; i++)
        copy->parameters[i] = queue.end + ((const uint64_t *)launch->parameters[i] - words);
    queue.end += launch->word_count;
    queue.hash = (queue.hash ^ (uintptr_t)launch->kernel.function) * UINT64_C(0x9E3779B97F4A7C15);
    queue.hash ^= queue.hash >> 32;
    queue.accesses += launch->accesses;
    atomic_store_explicit(&has_launches, true, memory_order_release);
}

bool
cumo_queue_add(cumo_call *call, const cumo_device *device, const cumo_kernel_launch *launch)
{
    pthread_mutex_lock(&lock);
    bool has_room = queue.count == 0 || (queue.device == device && !is_full()) || launch_all(&call->error);
    if (has_room) append(device, launch);
    bool should_empty = has_room && is_full();
    pthread_mutex_unlock(&lock);
    call->before_unlocking = empty_before_unlocking;
    if (should_empty) empty_before_unlocking();
    return has_room;
}

void
cumo_queue_forget(void)
{
    pthread_mutex_init(&lock, NULL);
    queue.first = queue.count = 0;
    has_launches = false;
}
