/* Puts each node of a window into kernels. */
#include "base/overlap.h"
#include "schedule/compose.h"
#include "schedule/cost.h"
#include "schedule/plan.h"

#define SIBLING_REACH 8 /* How many of the latest kernels a stored node tries to join. */

/* What a recipe may add to a program, and what emitting a function may add to its own constants. */
#define RECIPE_INSTRUCTIONS 12
#define RECIPE_SCALARS 6
#define CONVERTED_SCALARS 28

static bool
fits(const cumo_kernel_size *size)
{
    return size->ops <= CUMO_FUSE_MAX_OPS && size->accesses <= CUMO_FUSE_MAX_ACCESSES &&
           size->instructions <= CUMO_MAX_INSTRUCTIONS && size->scalars <= CUMO_MAX_SCALARS - CONVERTED_SCALARS &&
           size->patterns <= CUMO_MAX_PATTERNS && size->accumulators <= CUMO_MAX_ACCUMULATORS &&
           size->stores <= CUMO_KERNEL_OUTPUTS;
}

static void
count_access(cumo_kernel *kernel, const cumo_layout *layout)
{
    kernel->size.accesses++;
    kernel->size.instructions++;
    for (int i = 0; i < kernel->size.patterns && i < CUMO_MAX_PATTERNS; i++) {
        if (cumo_layouts_move_alike(kernel->patterns[i], layout)) return;
    }
    if (kernel->size.patterns < CUMO_MAX_PATTERNS) kernel->patterns[kernel->size.patterns] = layout;
    kernel->size.patterns++;
}

static void
count_store(cumo_kernel *kernel, const cumo_layout *layout)
{
    kernel->size.stores++;
    count_access(kernel, layout);
}

/* A half goes through SFloat on its way in and out. */
static int
casts_between(cumo_dtype from, cumo_dtype to)
{
    return (from != to) + cumo_dtype_is_half(from) + cumo_dtype_is_half(to);
}

static void
count_op(cumo_kernel_size *size, const cumo_node *node)
{
    int weight = node->weight;
    size->ops += cumo_node_is_light(node) ? weight : 2 * weight;
    if (node->function) {
        size->instructions += CUMO_INSTRUCTIONS_AN_OP * weight;
        size->scalars += node->function->constant_count;
    } else if (!node->reducing) {
        cumo_operation operation = node->operation;
        size->instructions += 1 + casts_between(cumo_op_result(operation.op, operation.dtype), operation.result);
    }
    const cumo_reducing *reducing = node->reducing;
    if (!reducing) return;
    size->accumulators += reducing->accumulators;
    size->instructions += RECIPE_INSTRUCTIONS * reducing->accumulators;
    size->scalars += RECIPE_SCALARS * reducing->accumulators;
    if (reducing->folding)
        size->scalars += reducing->folding->combine->constant_count + reducing->folding->finish->constant_count;
}

/* Finds how the use's kernel would see the node's operands, and counts what computing it there adds to the kernel.
 * The edges are left NULL if a layout cannot be composed. */
static bool
expand(cumo_plan *plan, cumo_use *use)
{
    const cumo_node *node = use->item->node;
    cumo_kernel *kernel = plan->kernels[use->kernel];
    cumo_edge *edges = cumo_plan_allocate(plan, (size_t)node->arity * sizeof *edges);
    if (!edges) return false;
    count_op(&kernel->size, node);
    for (int i = 0; i < node->arity; i++) {
        const cumo_operand *operand = &node->operands[i];
        edges[i].use = NULL;
        if (i < cumo_node_inputs(node)) {
            kernel->size.instructions += casts_between(operand->dtype, cumo_node_operand_dtype(node, i));
        } else if (cumo_operand_is_base(operand) || !cumo_operand_node(operand)) {
            continue;
        }
        if (operand->source == CUMO_FROM_SCALAR) {
            kernel->size.instructions++;
            kernel->size.scalars++;
            continue;
        }
        if (!cumo_compose(plan->call, use->layout, node->shape, operand->layout, &edges[i].layout)) return false;
        if (!edges[i].layout) return true;
        count_access(kernel, edges[i].layout);
    }
    use->operands = edges;
    return true;
}

static cumo_use *
new_use(cumo_plan *plan, cumo_item *item, int kernel, const cumo_layout *layout)
{
    cumo_use *use = cumo_plan_allocate(plan, sizeof *use);
    if (use) *use = (cumo_use){.item = item, .kernel = kernel, .layout = layout, .value = -1};
    return use;
}

/* Makes an expanded use a consumer of its pending operands. */
static bool
link_operands(cumo_plan *plan, cumo_use *use)
{
    const cumo_node *node = use->item->node;
    for (int i = 0; i < node->arity; i++) {
        cumo_item *source = cumo_item_of(plan, cumo_operand_node(&node->operands[i]));
        if (!source) continue;
        if (node->job || i >= cumo_node_inputs(node)) {
            source->needs_memory = true;
            if (!source->is_root) source->reason = node->job ? CUMO_FLUSH_DEMANDED : CUMO_FLUSH_WRITTEN;
        }
        if (cumo_operand_is_base(&node->operands[i])) {
            source->successor = use->item;
            continue;
        }
        cumo_edge *edge = &use->operands[i];
        cumo_use *known = source->uses;
        while (known && !(known->kernel == use->kernel && cumo_layouts_coincide(known->layout, edge->layout)))
            known = known->next;
        edge->use = known ? known : new_use(plan, source, use->kernel, edge->layout);
        if (!edge->use) return false;
        if (known) {
            plan->kernels[use->kernel]->size.accesses--;
            plan->kernels[use->kernel]->size.instructions--;
        } else {
            edge->use->next = source->uses;
            source->uses = edge->use;
        }
    }
    return true;
}

static void
note_store(cumo_plan *plan, const cumo_use *use)
{
    use->item->kernel = use->kernel;
    plan->kernels[use->kernel]->stores_bits |= use->item->storage->dtype == CUMO_BIT;
}

static const cumo_layout *
stored_layout(const cumo_use *use)
{
    const cumo_node *node = use->item->node;
    return node->reducing ? node->reducing->kept : node->region ? node->region : use->layout;
}

typedef enum { FAILED, REFUSED, PLACED } outcome;

/* Has each of `count` uses, from `first` on, compute the item in its kernel, or else changes nothing. */
static outcome
compute_in_place(cumo_plan *plan, cumo_use *first, int count, cumo_flush_reason *refusal)
{
    cumo_kernel_size *before = cumo_plan_allocate(plan, (size_t)count * sizeof *before);
    if (!before) return FAILED;
    cumo_use *use = first;
    for (int i = 0; i < count; i++, use = use->next) before[i] = plan->kernels[use->kernel]->size;

    bool succeeds = true;
    use = first;
    for (int i = 0; succeeds && i < count; i++, use = use->next) {
        cumo_kernel *kernel = plan->kernels[use->kernel];
        kernel->size.accesses--;
        kernel->size.instructions--;
        if (use->is_stored) count_store(kernel, stored_layout(use));
        if (!expand(plan, use)) return FAILED;
        succeeds = use->operands && fits(&kernel->size);
        if (!succeeds) *refusal = use->operands ? CUMO_FLUSH_TOO_LARGE : CUMO_FLUSH_VIEWED;
    }
    use = first;
    for (int i = 0; i < count; i++, use = use->next) {
        if (succeeds && !link_operands(plan, use)) return FAILED;
        if (succeeds && use->is_stored) note_store(plan, use);
        if (succeeds) continue;
        plan->kernels[use->kernel]->size = before[i];
        use->operands = NULL;
        use->is_stored = false;
    }
    return succeeds ? PLACED : REFUSED;
}

/* The use that meets each of the item's elements once and in order, if it is the only one in the earliest kernel that
 * needs the item. That kernel can store it along the way. A reduction's threads are not neighbours in a word of bits.
 */
static cumo_use *
find_host(const cumo_plan *plan, const cumo_item *item, int earliest)
{
    cumo_use *host = NULL;
    for (cumo_use *use = item->uses; use; use = use->next) {
        if (use->kernel != earliest) continue;
        if (host) return NULL;
        host = use;
    }
    if (!host || item->node->reducing || item->node->region || plan->kernels[earliest]->job ||
        (item->successor && item->successor->kernel == earliest))
        return NULL;
    const cumo_kernel *kernel = plan->kernels[earliest];
    int64_t size = item->storage->count;
    bool is_aligned = host->layout->dense && host->layout->size == size && kernel->shape->size == size;
    bool can_store = kernel->place == item->node->place && !(kernel->reduces && item->storage->dtype == CUMO_BIT);
    return is_aligned && can_store ? host : NULL;
}

static bool
follows_same_order(const cumo_node *a, const cumo_node *b)
{
    if (a->region || b->region) return a->region && b->region && cumo_layouts_move_alike(a->region, b->region);
    if (!a->reducing || !b->reducing) return !a->reducing && !b->reducing;
    return a->reducing->axes == b->reducing->axes && cumo_layouts_move_alike(a->reducing->guide, b->reducing->guide) &&
           cumo_dtype_size(a->reducing->recipe.dtypes[0]) == cumo_dtype_size(b->reducing->recipe.dtypes[0]);
}

/* The host has one loop for all of a joint reduction's accumulators, but only if it is alone. The CPU loads without
 * copying, so nothing may use a saved region after its update has stored over it. Updates of bits may meet in a word.
 */
static bool
stays_alone(const cumo_plan *plan, const cumo_node *node)
{
    if (!node->region) return node->place == CUMO_HOST && node->reducing && node->reducing->is_joint;
    const cumo_item *saved = cumo_item_of(plan, cumo_operand_node(cumo_update_saved(node)));
    return (saved && saved->consumers > 1) || node->storage->dtype == CUMO_BIT;
}

/* Whether an update can write into the same memory side by side with the later ones that the kernel has. */
static bool
can_join_successors(const cumo_item *item, int number)
{
    if (!item->node->region || !item->successor || item->successor->kernel != number) return false;
    for (const cumo_use *use = item->uses; use; use = use->next) {
        if (use->kernel == number) return false;
    }
    for (const cumo_item *later = item->successor; later && later->kernel == number; later = later->successor) {
        if (cumo_layouts_may_overlap(item->node->region, later->node->region)) return false;
    }
    return true;
}

/* Kernels over one shape gain from sharing a pass if they read the same large input, or write the same array. */
static bool
is_sibling(cumo_plan *plan, const cumo_item *item, int number)
{
    const cumo_kernel *kernel = plan->kernels[number];
    const cumo_node *node = item->node;
    const cumo_node *first = kernel->outputs[0]->item->node;
    if ((plan->goal && number == 0) || kernel->job || kernel->place != node->place ||
        kernel->output_count == CUMO_KERNEL_OUTPUTS || !cumo_layout_same_shape(kernel->shape, node->shape) ||
        !follows_same_order(first, node) || stays_alone(plan, first) || stays_alone(plan, node))
        return false;
    if (item->successor && item->successor->kernel == number) return true;
    cumo_estimate(plan);
    uint64_t inputs = 0;
    for (int i = 0; i < kernel->output_count; i++) inputs |= kernel->outputs[i]->item->inputs;
    double shared = cumo_input_bytes(plan, inputs & item->inputs);
    return shared > 0 && 4 * shared >= cumo_input_bytes(plan, item->inputs);
}

static outcome
join_sibling(cumo_plan *plan, cumo_item *item, int earliest)
{
    int last = can_join_successors(item, earliest) ? earliest : earliest + 1;
    for (int number = plan->kernel_count - 1; number >= last && number >= plan->kernel_count - SIBLING_REACH;
         number--) {
        if (!is_sibling(plan, item, number)) continue;
        cumo_kernel *kernel = plan->kernels[number];
        cumo_use *use = new_use(plan, item, number, item->node->shape);
        if (!use) return FAILED;
        use->is_stored = true;
        kernel->size.accesses++; /* As if the kernel had been going to load it. */
        kernel->size.instructions++;
        outcome result = compute_in_place(plan, use, 1, &(cumo_flush_reason){0});
        if (result == PLACED) kernel->outputs[kernel->output_count++] = use;
        if (result != REFUSED) return result;
        kernel->size.accesses--;
        kernel->size.instructions--;
    }
    return REFUSED;
}

/* A job reads each operand from memory. */
static bool
link_job(cumo_plan *plan, cumo_use *use)
{
    const cumo_node *node = use->item->node;
    use->operands = cumo_plan_allocate(plan, (size_t)node->arity * sizeof *use->operands);
    for (int i = 0; use->operands && i < node->arity; i++)
        use->operands[i] = (cumo_edge){node->operands[i].layout, NULL};
    return use->operands && link_operands(plan, use);
}

/* One node always fits, even a user's function that leaves no room for another. */
static bool
start_kernel(cumo_plan *plan, cumo_item *item, const cumo_goal *goal)
{
    const cumo_node *node = item->node;
    const cumo_reducing *reducing = node->reducing;
    cumo_kernel *kernel = cumo_plan_allocate(plan, sizeof *kernel);
    cumo_use *use = kernel ? new_use(plan, item, plan->kernel_count, node->shape) : NULL;
    if (!use) return false;
    const cumo_layout *result = stored_layout(use);
    kernel->job = node->job ? item->node : NULL;
    kernel->shape = node->shape;
    kernel->guide = reducing ? reducing->guide : result;
    kernel->reduces = reducing != NULL;
    kernel->updates = node->region != NULL;
    kernel->reduced = reducing ? reducing->axes : 0;
    kernel->place = node->place;
    kernel->outputs[0] = use;
    kernel->output_count = 1;
    kernel->stores_bits = false;
    kernel->phases = 1;
    kernel->size = (cumo_kernel_size){0};
    plan->kernels[plan->kernel_count++] = kernel;

    use->is_stored = !goal;
    note_store(plan, use);
    if (node->job) return link_job(plan, use);
    count_store(kernel, result);
    if (goal) kernel->size.instructions += CUMO_FUNCTION_RESULTS;
    return expand(plan, use) && use->operands && link_operands(plan, use);
}

/* A consumer outside the window has computed it before, or will. */
static bool
is_wanted_elsewhere(cumo_plan *plan, const cumo_item *item)
{
    return item->node->consumers > item->consumers && !cumo_node_is_generator(item->node) &&
           !cumo_is_inflated(plan, item);
}

/* Whether the item has to be stored. If so, this says why. */
static bool
must_store(cumo_plan *plan, cumo_item *item, bool is_hosted)
{
    const cumo_node *node = item->node;
    if (item->is_root || item->needs_memory) return true;
    item->reason = CUMO_FLUSH_DEMANDED;
    if (node->reducing || node->region) return true;
    if (cumo_node_is_generator(node)) return false;
    item->reason = CUMO_FLUSH_MOVED;
    for (const cumo_use *use = item->uses; use; use = use->next) {
        if (plan->kernels[use->kernel]->place != node->place) return true;
    }
    item->reason = CUMO_FLUSH_SHARED;
    if (is_wanted_elsewhere(plan, item)) return true;
    if (!is_hosted) item->reason = CUMO_FLUSH_VIEWED;
    return !cumo_recomputing_pays(plan, item, is_hosted);
}

static bool
place(cumo_plan *plan, cumo_item *item)
{
    if (item->node->job) return start_kernel(plan, item, NULL);
    int earliest = item->successor ? item->successor->kernel : -1;
    int use_count = 0;
    for (const cumo_use *use = item->uses; use; use = use->next, use_count++)
        earliest = use->kernel > earliest ? use->kernel : earliest;
    cumo_use *host = find_host(plan, item, earliest);

    outcome result = REFUSED;
    if (!must_store(plan, item, host != NULL)) result = compute_in_place(plan, item->uses, use_count, &item->reason);
    if (result == REFUSED && host) {
        host->is_stored = true;
        result = compute_in_place(plan, host, 1, &(cumo_flush_reason){0});
    }
    if (result == REFUSED) result = join_sibling(plan, item, earliest);
    return result == REFUSED ? start_kernel(plan, item, NULL) : result == PLACED;
}

bool
cumo_schedule(cumo_plan *plan)
{
    plan->kernels = (cumo_kernel **)cumo_plan_allocate(plan, (size_t)plan->item_count * sizeof(cumo_kernel *));
    if (!plan->kernels) return false;
    int goal_number = plan->goal ? plan->goal->node->note : -1;
    if (plan->goal && !start_kernel(plan, &plan->items[goal_number], plan->goal)) return false;
    for (int i = plan->item_count - 1; i >= 0; i--) {
        if (i != goal_number && !place(plan, &plan->items[i])) return false;
    }
    if (plan->kernel_count > 1) cumo_find_phases(plan);
    return true;
}
