#include "runtime/execute.h"

#include "backend/backend.h"
#include "backend/profile.h"
#include "base/headroom.h"
#include "base/threads/workers.h"
#include "graph/range.h"
#include "kernel/wordwise.h"
#include "memory/pin.h"
#include "runtime/explain.h"
#include "runtime/job.h"
#include "runtime/look_ahead.h"
#include "runtime/plan_cache.h"
#include "schedule/cost.h"
#include "schedule/lower.h"

/* Rough times on one core, in nanoseconds. */
#define LONG_WAIT 3e8
#define FRESH_BYTE 0.5 /* To touch a byte of new memory, and copy it. */
#define WORK_UNIT 0.25 /* Of schedule/cost.h. */

/* Kernels that are launched as one: a lone kernel, or phases. */
typedef struct {
    cumo_plan *plan;
    const cumo_goal *goal; /* NULL unless the last of them does it. */
    cumo_lowered *kernels;
    int count, place;
    int first_source; /* Where its own begin in the call's flow. */
    int next;         /* The kernel that follows them, if it is yet to be lowered. */
    bool is_recalled; /* Its lists of nodes are stale, so a profile that has opened since must not read them. */
} launch;

/* The storage whose memory an update writes. Pending bases are earlier updates in the same kernel. */
static cumo_storage *
owner_of_memory(cumo_storage *storage)
{
    while (storage->node && cumo_update_base(storage->node)->storage)
        storage = cumo_update_base(storage->node)->storage;
    return storage;
}

static void *
bind(cumo_call *call, const cumo_binding *binding, int place)
{
    cumo_storage *storage = binding->storage;
    if (binding->role == CUMO_UPDATES) {
        storage = owner_of_memory(storage);
        bool is_copied = place == CUMO_HOST && storage->has_room && storage != binding->storage;
        if (is_copied && !cumo_storage_reserve(call, binding->storage, place)) return NULL;
    }
    if (storage->pin) return cumo_pin_read(call, storage, binding->layout, place);
    if (binding->role == CUMO_SENDS) return cumo_storage_reserve_mailbox(call, storage, place);

    /* What is read while it is pending is filled by an earlier phase. */
    return (binding->role == CUMO_FILLS || storage->node ? cumo_storage_reserve : cumo_storage_read)(call, storage,
                                                                                                     place);
}

static bool
bind_memory(const launch *l)
{
    for (int phase = 0; phase < l->count; phase++) {
        cumo_lowered *k = &l->kernels[phase];
        for (int i = 0; i < k->binding_count; i++) {
            if (!k->bindings[i].storage) continue;
            k->program.accesses[i].data = bind(l->plan->call, &k->bindings[i], l->place);
            if (!k->program.accesses[i].data) return false;
        }
    }
    return true;
}

static cumo_origin
origin_of(const cumo_node *node)
{
    return cumo_profiled_origin(node->origin, node->last_profile);
}

static void
find_authors(const launch *l, cumo_authors *authors)
{
    for (int phase = 0; phase < l->count; phase++) {
        cumo_lowered *k = &l->kernels[phase];
        for (int i = 0; i < k->node_count; i++) {
            cumo_origin origin = origin_of(k->nodes[i]);
            if (authors->count <= CUMO_FUSE_MAX_OPS) authors->count++;
            authors->origins[authors->count - 1] = origin ? origin : l->plan->call->origin;
        }
    }
}

static void
note_flushes(const cumo_call *call, const cumo_lowered *lowered)
{
    for (int i = 0; i < lowered->binding_count; i++) {
        const cumo_item *item = lowered->bindings[i].item;
        if (item && !item->node->reducing && !item->node->region)
            cumo_profile_note_flush(call, origin_of(item->node), item->reason);
    }
    const cumo_kernel *kernel = lowered->kernel;
    for (int i = 0; i < kernel->output_count; i++) {
        const cumo_use *output = kernel->outputs[i];
        const cumo_node *node = output->item->node;
        for (int j = 0; j < node->arity && (kernel->reduces || kernel->updates || !output->is_stored); j++) {
            const cumo_use *use = output->operands[j].use;
            if (!use || !use->operands || use->is_stored || cumo_operand_repeats(node->operands, j)) continue;
            cumo_profile_note_flush(call, origin_of(use->item->node),
                                    kernel->reduces ? CUMO_FLUSH_REDUCED : CUMO_FLUSH_ASSIGNED);
        }
    }
}

/* Those who still read the base need nothing from the region, so they follow the memory. */
static void
settle_update(const cumo_binding *binding, int place)
{
    cumo_storage *result = cumo_retain(binding->item->storage);
    cumo_storage *base = cumo_retain(cumo_update_base(binding->item->node)->storage);
    if (base && base != binding->storage) cumo_storage_take_over(result, base, place);
    cumo_storage_wrote(binding->storage, place);
    if (base == binding->storage) cumo_range_inherit(base, binding->layout, result);
    cumo_node_retire(result);
    if (base && base != binding->storage) cumo_move_readers(base, result);
    cumo_release(base);
    cumo_release(result);
}

/* Stores were emitted operands first, so retiring a node frees only what has already been settled. */
static void
settle(const cumo_lowered *lowered, int place, bool ran)
{
    for (int i = 0; i < lowered->binding_count; i++) {
        const cumo_binding *binding = &lowered->bindings[i];
        if (binding->role == CUMO_READS || binding->role == CUMO_SENDS) continue;
        if (!ran) {
            cumo_storage_unreserve(binding->storage);
        } else if (binding->role == CUMO_UPDATES) {
            settle_update(binding, place);
        } else {
            cumo_storage_wrote(binding->storage, place);
            if (binding->item) cumo_node_retire(binding->storage);
        }
    }
}

/* Who could see a kernel's updates half done. */
typedef enum { NOBODY, PENDING_READERS, USERS } witness;

static witness
find_witness(const cumo_lowered *last)
{
    witness found = NOBODY;
    for (int i = 0; last->kernel->updates && i < last->binding_count; i++) {
        if (last->bindings[i].role != CUMO_UPDATES) continue;
        const cumo_storage *owner = owner_of_memory(last->bindings[i].storage);
        if (owner->node) continue;
        if (owner->in_buffer) return USERS;
        if (owner->reader_count > 1) found = PENDING_READERS;
    }
    return found;
}

static void
look_ahead(void *context)
{
    const launch *l = context;
    l->plan->call->before_compiling = NULL;
    cumo_look_ahead(l->plan, l->next, l->place);
}

static bool
start(const launch *l)
{
    cumo_call *call = l->plan->call;
    cumo_phases phases = {.count = l->count, .rows = l->count > 1 ? l->kernels->program.order.kept_size : 1};
    for (int i = 0; i < l->count; i++) phases.programs[i] = &l->kernels[i].program;
    cumo_authors authors;
    authors.count = 0;
    if (!l->is_recalled && (cumo_is_profiling() || call->tape)) find_authors(l, &authors);

    /* A GPU writes nothing before its kernel is queued, so an interrupt may still end the compile. */
    witness seen_by = find_witness(&l->kernels[l->count - 1]);
    bool was_committed = call->is_committed;
    call->is_committed |= seen_by != NOBODY && cumo_is_done_at_once(l->place);
    call->authors = &authors;
    call->before_compiling = look_ahead;
    call->compiling_context = (void *)l;
    const cumo_backend *backend = cumo_backend_for_launch(l->place);
    bool ran =
        l->count > 1 ? backend->run_phases(call, l->place, &phases) : backend->run(call, l->place, *phases.programs);
    call->authors = NULL;
    call->before_compiling = NULL;
    call->is_committed = was_committed || (seen_by == USERS && (ran || call->is_committed));
    return ran;
}

static bool
run(const launch *l)
{
    cumo_call *call = l->plan->call;
    const cumo_goal *goal = l->goal;
    bool ran = bind_memory(l);
    bool folds = goal && goal->node->reducing && goal->node->reducing->folding;
    if (ran && l->count == 1 && !folds) cumo_program_pack_bits(&l->kernels->program);
    ran = ran && start(l);
    if (ran && goal && goal->source) *goal->source = cumo_cuda_listing(&l->kernels->program);
    for (int i = 0; ran && !l->is_recalled && cumo_is_profiling() && i < l->count; i++)
        note_flushes(call, &l->kernels[i]);
    if (ran && !l->is_recalled && (cumo_is_explaining() || l->place == CUMO_TRACED))
        cumo_explain_kernels(l->plan, l->kernels, l->count, l->first_source);
    for (int i = 0; i < l->count; i++) settle(&l->kernels[i], l->place, ran);
    return ran &&
           (!goal || !cumo_goal_sends(goal) || cumo_storage_receive(call, goal->results, goal->result_count, l->place));
}

static size_t
filled_bytes(const launch *l)
{
    size_t bytes = 0;
    for (int phase = 0; phase < l->count; phase++) {
        const cumo_lowered *k = &l->kernels[phase];
        for (int i = 0; i < k->binding_count; i++)
            bytes += k->bindings[i].role == CUMO_FILLS ? cumo_storage_bytes(k->bindings[i].storage) : 0;
    }
    return bytes;
}

/* Once Ruby's dead temporaries are gone, each that a long plan stores is freed by its last reader. What is left is then
 * scheduled anew, perhaps into other kernels, so this waits until the plan has stored much. */
static bool
may_go_on(cumo_call *call, size_t filled)
{
    return filled < CUMO_PENDING_BYTES_LIMIT || !call->may_collect_midway || call->is_committed ||
           !cumo_memory_collection_is_overdue() ||
           cumo_fail(call, CUMO_ERROR_COLLECTION_DUE, "garbage must be collected first");
}

static bool
run_kernels(cumo_planning *planning)
{
    cumo_plan *plan = planning->plan;
    cumo_call *call = plan->call;
    cumo_launch_set earlier = call->depends_on;
    cumo_lowered *several = NULL;
    size_t filled = 0;
    for (int next = plan->kernel_count - 1; next >= 0;) {
        if (plan->kernels[next]->job) {
            bool ran = cumo_job_execute(call, plan->kernels[next--]->job);
            call->depends_on = earlier;
            if (!ran) return false;
            continue;
        }
        cumo_lowered lone;
        launch l = {plan, .count = plan->kernels[next]->phases, .place = plan->kernels[next]->place,
                    .first_source = call->flow.source_count, .is_recalled = planning->is_recalled};
        if (l.count > 1 && !several && !planning->kept)
            several = cumo_scratch(call, CUMO_MOST_PHASES * sizeof *several);
        l.kernels = cumo_planning_lower(planning, next, l.count, l.count > 1 ? several : &lone);
        if (!l.kernels) return false;
        next -= l.count;
        l.next = planning->is_recalled ? -1 : next;
        l.goal = next < 0 ? plan->goal : NULL;
        filled += next > 0 ? filled_bytes(&l) : 0;
        bool ran = run(&l);

        /* One call may compute unrelated nodes, and the next must not depend on what this one read. */
        if (!l.goal) call->depends_on = earlier;
        if (!ran || (next > 0 && !may_go_on(call, filled))) return false;
    }
    return true;
}

bool
cumo_execute(cumo_plan *plan)
{
    cumo_planning planning;
    bool has_run = cumo_planning_start(&planning, plan) && run_kernels(&planning);
    cumo_planning_end(&planning, has_run);
    return has_run;
}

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
