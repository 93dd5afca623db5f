#include "runtime/plan_cache.h"

#include <stdlib.h>
#include <string.h>

#include "backend/profile.h"
#include "base/arithmetic.h"
#include "base/list.h"
#include "base/stats.h"
#include "runtime/space.h"

#define BUCKETS 1024
#define SIGHTINGS 4096

/* Where in a window one of a kernel's values comes from, and where it goes in the program. Bits are part of the key,
 * since packing them into words rewrites their scalars and offsets. */
typedef struct {
    enum { OPERAND, RESULT, BASE, GOAL, SCALAR, CONVERSION, TABLE } source;
    int item, operand; /* For a goal, `operand` is the number of its result. */
    int input;         /* From whose origin `offset` counts. */
    int slot, axis;    /* An access, a scalar, or a pattern and its axis. */
    int64_t offset;
    cumo_dtype dtype; /* Of a goal's result. */
} link;

typedef struct {
    cumo_kernel kernel;
    int job;             /* Its item, or -1. */
    int first, end;      /* Among the links. */
    int64_t spare_reach; /* Its program reaches no further than this and the furthest origin. */
} kept_kernel;

struct cumo_kept_plan {
    cumo_kept_plan *next, *older, *newer;
    uint64_t hash, *key;
    size_t key_length, bytes;
    bool is_in_use; /* Its programs hold a call's addresses. */

    int kernel_count;
    kept_kernel *kernels;
    cumo_kernel **list;
    cumo_lowered *lowered; /* In the order of running. */
    CUMO_LIST(link) links;
};

static cumo_kept_plan *buckets[BUCKETS];
static cumo_kept_plan *newest, *oldest;
static size_t kept_bytes;
static uint64_t sightings[SIGHTINGS];

static void
free_plan(cumo_kept_plan *kept)
{
    if (!kept) return;
    free(kept->key);
    free(kept->kernels);
    free((void *)kept->list);
    free(kept->lowered);
    free(kept->links.items);
    free(kept);
}

static void
delist(cumo_kept_plan *kept)
{
    *(kept->newer ? &kept->newer->older : &newest) = kept->older;
    *(kept->older ? &kept->older->newer : &oldest) = kept->newer;
}

static void
enlist(cumo_kept_plan *kept)
{
    kept->newer = NULL;
    kept->older = newest;
    *(newest ? &newest->newer : &oldest) = kept;
    newest = kept;
}

static void
shrink_to(size_t bytes)
{
    for (cumo_kept_plan *kept = oldest, *newer; kept && kept_bytes > bytes; kept = newer) {
        newer = kept->newer;
        if (kept->is_in_use) continue;
        cumo_kept_plan **entry = &buckets[kept->hash % BUCKETS];
        while (*entry != kept) entry = &(*entry)->next;
        *entry = kept->next;
        delist(kept);
        kept_bytes -= kept->bytes;
        free_plan(kept);
    }
}

void
cumo_plan_cache_trim(void)
{
    shrink_to(0);
}

static cumo_kept_plan *
find(const cumo_key *key)
{
    cumo_kept_plan *kept = buckets[key->hash % BUCKETS];
    while (kept && (kept->hash != key->hash || kept->key_length != key->length ||
                    memcmp(kept->key, key->words, key->length * sizeof *key->words) != 0))
        kept = kept->next;
    return kept;
}

/* NULL if it is too large, or memory is short. */
static cumo_kept_plan *
start_keeping(const cumo_plan *plan, const cumo_key *key)
{
    size_t count = (size_t)plan->kernel_count;
    size_t key_bytes = key->length * sizeof *key->words;
    size_t bytes = key_bytes + count * (sizeof(kept_kernel) + sizeof(cumo_lowered));
    cumo_kept_plan *kept = bytes <= CUMO_KEPT_PLAN_BYTES / 4 ? malloc(sizeof *kept) : NULL;
    if (!kept) return NULL;
    *kept = (cumo_kept_plan){.hash = key->hash,
                             .key = malloc(key_bytes),
                             .key_length = key->length,
                             .bytes = bytes,
                             .kernel_count = plan->kernel_count,
                             .kernels = malloc(count * sizeof(kept_kernel)),
                             .list = (cumo_kernel **)malloc(count * sizeof(cumo_kernel *)),
                             .lowered = malloc(count * sizeof(cumo_lowered))};
    if (!kept->key || !kept->kernels || !kept->list || !kept->lowered) return free_plan(kept), NULL;
    memcpy(kept->key, key->words, key_bytes);
    for (int i = 0; i < plan->kernel_count; i++) {
        const cumo_kernel *own = plan->kernels[i];
        kept->kernels[i] = (kept_kernel){
            {.reduces = own->reduces, .updates = own->updates, .place = own->place, .phases = own->phases},
            .job = own->job ? (int)(own->outputs[0]->item - plan->items) : -1};
        kept->list[i] = &kept->kernels[i].kernel;
    }
    return kept;
}

static void
recall(cumo_planning *planning, cumo_kept_plan *kept)
{
    cumo_plan *plan = planning->plan;
    planning->kept = kept;
    planning->is_recalled = kept->is_in_use = true;
    delist(kept);
    enlist(kept);
    plan->kernels = kept->list;
    plan->kernel_count = kept->kernel_count;
    for (kept_kernel *own = kept->kernels; own < kept->kernels + kept->kernel_count; own++) {
        if (own->job >= 0) own->kernel.job = plan->items[own->job].node;
    }
}

/* The profiler asks more of a plan than is kept, and a trace is scheduled once anyway. */
bool
cumo_planning_start(cumo_planning *planning, cumo_plan *plan)
{
    planning->plan = plan;
    planning->kept = NULL;
    planning->is_recalled = false;
    cumo_key *key = &planning->key;
    key->words = NULL;
    if (!cumo_collect_window(plan) || (!cumo_is_profiling() && !plan->call->tape && !cumo_find_key(plan, key)))
        return false;
    cumo_kept_plan *kept = key->words ? find(key) : NULL;
    if (kept && !kept->is_in_use) return recall(planning, kept), true;

    cumo_stats.schedules++;
    if (!cumo_schedule(plan)) return false;
    if (!key->words || kept) return true;
    if (sightings[key->hash % SIGHTINGS] == key->hash) planning->kept = start_keeping(plan, key);
    sightings[key->hash % SIGHTINGS] = key->hash;
    return true;
}

static int64_t
origin_of(const cumo_key *key, int input)
{
    return input == CUMO_NO_INPUT ? 0 : key->inputs[input].origin;
}

static bool
add_link(const cumo_planning *planning, link made)
{
    link *entry = cumo_list_add(planning->plan->call, &planning->kept->links);
    if (entry) *entry = made;
    if (entry) entry->offset -= origin_of(&planning->key, made.input);
    return entry != NULL;
}

static link
link_of_access(const cumo_plan *plan, const cumo_lowered *lowered, int access)
{
    const cumo_binding *binding = &lowered->bindings[access];
    link made = {GOAL, .item = -1, .input = CUMO_NO_INPUT, .slot = access, .offset = binding->layout->offset};
    if (binding->role == CUMO_READS) {
        made.source = OPERAND;
        made.item = (int)(binding->source.item - plan->items);
        made.operand = binding->source.operand;
        made.input = binding->source.item->inputs_of_operands[made.operand];
    } else if (binding->item) {
        made.source = binding->storage == binding->item->storage ? RESULT : BASE;
        made.item = (int)(binding->item - plan->items);
        made.input = binding->item->input;
    } else {
        while (plan->goal->results[made.operand] != binding->storage) made.operand++;
        made.dtype = binding->storage->dtype;
    }
    return made;
}

/* The step was laid out from one of the pattern's indexed axes. */
static bool
link_table(const cumo_planning *planning, const cumo_lowered *lowered, int pattern, int axis)
{
    const cumo_layout *layout = lowered->patterns[pattern];
    for (const cumo_axis *own = layout->axes; own < layout->axes + layout->rank; own++) {
        const int64_t *entries =
            own->index ? cumo_storage_read(planning->plan->call, own->index->table, lowered->kernel->place) : NULL;
        if (!entries || entries + own->index->start != lowered->program.patterns[pattern][axis].table) continue;
        return add_link(planning, (link){TABLE, .input = cumo_key_input_of(&planning->key, own->index->table),
                                         .slot = pattern, .axis = axis, .offset = own->index->start});
    }
    return cumo_fail(planning->plan->call, CUMO_ERROR_RUNTIME, "a kernel has lost an index table");
}

static bool
find_links(const cumo_planning *planning, const cumo_lowered *lowered)
{
    const cumo_plan *plan = planning->plan;
    const cumo_program *program = &lowered->program;
    for (int i = 0; i < lowered->binding_count; i++) {
        if (!add_link(planning, link_of_access(plan, lowered, i))) return false;
    }
    for (const cumo_scalar_source *own = lowered->scalars; own < lowered->scalars + lowered->scalar_count; own++) {
        link made = {SCALAR, (int)(own->source.item - plan->items), own->source.operand, CUMO_NO_INPUT,
                     .slot = own->slot};
        if (program->scalars[own->slot].dtype != CUMO_BIT && !add_link(planning, made)) return false;
    }
    for (int i = 0; i < program->scalar_count; i++) {
        link made = {CONVERSION, .input = CUMO_NO_INPUT, .slot = i};
        if (program->converted_from[i] != i && !add_link(planning, made)) return false;
    }
    for (int i = 0; i < program->pattern_count; i++) {
        for (int axis = 0; axis < program->rank; axis++) {
            if (program->patterns[i][axis].table && !link_table(planning, lowered, i, axis)) return false;
        }
    }
    return true;
}

static bool
follow_goal(cumo_plan *plan, const link *own, cumo_lowered *lowered)
{
    const cumo_node *node = plan->goal->node;
    cumo_storage *result =
        cumo_storage_new(plan->call, own->dtype, (node->reducing ? node->reducing->kept : node->shape)->size);
    lowered->bindings[own->slot].storage = plan->goal->results[own->operand] = result;
    plan->goal->result_count = own->operand + 1;
    return result != NULL;
}

static bool
follow_link(const cumo_planning *planning, const link *own, cumo_lowered *lowered)
{
    cumo_plan *plan = planning->plan;
    cumo_program *program = &lowered->program;
    int64_t offset = own->offset + origin_of(&planning->key, own->input);
    if (own->source == GOAL) return follow_goal(plan, own, lowered);
    if (own->source == CONVERSION) {
        cumo_scalar *scalar = &program->scalars[own->slot];
        *scalar = cumo_scalar_cast(program->scalars[program->converted_from[own->slot]], scalar->dtype);
        return true;
    }
    if (own->source == TABLE) {
        const int64_t *entries =
            cumo_storage_read(plan->call, planning->key.inputs[own->input].storage, lowered->kernel->place);
        program->patterns[own->slot][own->axis].table = entries ? entries + offset : NULL;
        return entries != NULL;
    }

    const cumo_item *item = &plan->items[own->item];
    const cumo_operand *operand = &item->node->operands[own->operand];
    if (own->source == SCALAR) {
        cumo_scalar *scalar = &program->scalars[own->slot];
        *scalar = cumo_scalar_cast((cumo_scalar){operand->dtype, operand->value}, scalar->dtype);
        return true;
    }
    cumo_binding *binding = &lowered->bindings[own->slot];
    binding->storage = own->source == OPERAND  ? operand->storage
                       : own->source == RESULT ? item->storage
                                               : cumo_update_base(item->node)->storage;
    binding->layout = item->node->region;
    if (own->source != OPERAND) binding->item = item;
    if (!binding->storage || binding->storage->dtype != CUMO_BIT) program->accesses[own->slot].offset = offset;
    return true;
}

static int64_t
furthest_origin(const cumo_planning *planning, const kept_kernel *own)
{
    int64_t furthest = 0;
    for (const link *l = planning->kept->links.items + own->first; l < planning->kept->links.items + own->end; l++)
        furthest = cumo_max(furthest, l->source == TABLE ? 0 : llabs(origin_of(&planning->key, l->input)));
    return furthest;
}

static bool
lower(cumo_planning *planning, int number, cumo_lowered *lowered)
{
    cumo_kept_plan *kept = planning->kept;
    kept_kernel *own = kept ? &kept->kernels[number] : NULL;
    if (kept && planning->is_recalled) {
        lowered->kernel = &own->kernel;
        for (const link *l = kept->links.items + own->first; l < kept->links.items + own->end; l++) {
            if (!follow_link(planning, l, lowered)) return false;
        }
        lowered->program.reach = own->spare_reach + furthest_origin(planning, own);
        return true;
    }
    if (!cumo_lower(planning->plan, number, lowered) || !cumo_lay_out_kernel(planning->plan->call, lowered))
        return false;
    if (!kept) return true;
    own->first = kept->links.count;
    if (!find_links(planning, lowered)) return false;
    own->end = kept->links.count;
    own->spare_reach = lowered->program.reach + furthest_origin(planning, own);
    return true;
}

cumo_lowered *
cumo_planning_lower(cumo_planning *planning, int first, int count, cumo_lowered *room)
{
    cumo_lowered *lowered = planning->kept ? &planning->kept->lowered[planning->kept->kernel_count - 1 - first] : room;
    for (int i = 0; lowered && i < count; i++) {
        if (!lower(planning, first - i, &lowered[i])) return NULL;
    }
    return lowered;
}

/* Another thread may have kept the same plan meanwhile. */
void
cumo_planning_end(cumo_planning *planning, bool has_run)
{
    cumo_kept_plan *kept = planning->kept;
    if (planning->is_recalled) {
        kept->is_in_use = false;
    } else if (kept && has_run && !find(&planning->key)) {
        kept->next = buckets[kept->hash % BUCKETS];
        buckets[kept->hash % BUCKETS] = kept;
        enlist(kept);
        kept_bytes += kept->bytes;
        shrink_to(CUMO_KEPT_PLAN_BYTES);
    } else {
        free_plan(kept);
    }
}
